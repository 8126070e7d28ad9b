//! The INPUT rules: input schemas, and the arguments that tests send.

pub mod input_schema;
pub mod invalid_input_schema;
