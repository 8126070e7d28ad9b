//! The exit codes. Scripts rely on them.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// Every selected test ran, and no finding reaches `--fail-on`.
    Success = 0,
    /// The run finished, with findings.
    Findings = 1,
    /// The command line or the suite is wrong, or selects no test.
    Usage = 2,
    /// Some call got no reply. The reports are still written.
    Incomplete = 3,
}
