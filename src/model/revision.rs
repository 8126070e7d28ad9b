//! The revisions of the protocol, in order.

use std::fmt;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Revision {
    V2024_11_05,
    V2025_03_26,
    V2025_06_18,
    V2025_11_25,
    #[default]
    V2026_07_28,
}

impl Revision {
    const NAMES: [(Self, &str); 5] = [
        (Self::V2024_11_05, "2024-11-05"),
        (Self::V2025_03_26, "2025-03-26"),
        (Self::V2025_06_18, "2025-06-18"),
        (Self::V2025_11_25, "2025-11-25"),
        (Self::V2026_07_28, "2026-07-28"),
    ];

    /// A version that is none of them is read as the last one before it.
    pub fn of(version: &str) -> Self {
        Self::NAMES.iter().rfind(|(_, name)| *name <= version).map_or(Self::V2024_11_05, |(revision, _)| *revision)
    }
}

impl fmt::Display for Revision {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(Self::NAMES[*self as usize].1)
    }
}
