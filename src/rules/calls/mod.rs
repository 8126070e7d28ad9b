//! The CALL rules: a call that fails, or hides its failure.

pub mod call_failed;
pub mod error_as_success;
pub mod failed_validation;
pub mod no_reply;
