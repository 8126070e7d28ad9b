//! The SCHEMA rules: results against their output schema.

pub mod output_schema;
