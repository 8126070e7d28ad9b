//! The COVER rules: what a run has left unchecked.

pub mod coverage_floor;
pub mod unchecked_tool;
