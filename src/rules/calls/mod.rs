//! The CALL rules: a call that fails, or hides its failure.

pub mod absent_arguments;
pub mod call_failed;
pub mod error_as_success;
pub mod failed_validation;
pub mod hidden_failure;
pub mod no_reply;
pub mod programming_error;
