//! From values to a schema: what a tool returned, for a tool whose declaration says little.

pub mod buried_error;
mod deviation;
mod inferred;
mod keys;
pub mod payload;
mod samples;
#[cfg(test)]
mod tests;

pub use deviation::{Deviation, Difference};
pub use inferred::Inferred;
pub use samples::Samples;
