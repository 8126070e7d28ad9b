//! The EXPECT rules: a test's own assertions.

pub mod blind_assertion;
pub mod expectation;
