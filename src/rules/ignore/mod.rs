//! The IGNORE rules: the suite's `ignore` entries.

pub mod stale_ignore;
