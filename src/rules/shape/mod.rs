//! The SHAPE rules: results against the shape that the baseline observed.

pub mod shape_changed;
