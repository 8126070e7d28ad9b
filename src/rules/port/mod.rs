//! The PORT rules: what is legal but breaks an official client.

pub mod big_integer;
pub mod boolean_subschema;
pub mod dialect;
pub mod empty_content;
pub mod error_with_payload;
pub mod format_violation;
pub mod leftover_tag;
pub mod lost_reply;
pub mod nullable_without_type;
pub mod refused_keyword;
pub mod regex_dialect;
pub mod shared_id;
pub mod tuple_keywords;
