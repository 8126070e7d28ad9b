//! The HOST rules: what hosts and model APIs refuse.

pub mod array_without_items;
pub mod duplicate_tool_name;
pub mod empty_description;
pub mod enum_values;
pub mod image_type;
pub mod limits;
pub mod missing_properties;
pub mod older_dialect;
pub mod property_name_characters;
pub mod root_combinator;
pub mod tool_name_characters;
pub mod tool_name_too_long;
