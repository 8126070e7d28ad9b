//! What became of a server's requests over a whole run, where `--upstream` was to answer them.

use std::collections::BTreeSet;

#[derive(Clone, Default)]
pub struct Traffic {
    pub was_called: bool,
    /// A request to its API has ended at the stand-in.
    pub was_reached: bool,
    /// The requests that went on to a real host, each as its method, host and path. Downloads are left out.
    pub passed_reads: BTreeSet<String>,
    pub passed_writes: BTreeSet<String>,
}
