use crate::contract::ChangeKind;
use crate::model::Level;
use crate::rules::property::Property;
use crate::rules::rule::{Check, Rule};

pub const RULE: Rule = Rule {
    id: "BREAK-002",
    name: "output-field-lost",
    level: Level::Error,
    summary: "An output field is removed or renamed, or may now be absent or null.",
    help: "Code made from the schema reads the field. That holds for an optional one too: code that reads it still \
        compiles, and never sees a value again. The kinds are `field-removed`, `field-renamed`, \
        `made-optional` and `made-nullable`.",
    causes: &[],
    properties: &[Property::FixedInSource],
    checks: &[Check::Changes(&[
        ChangeKind::FieldRemoved,
        ChangeKind::FieldRenamed,
        ChangeKind::MadeOptional,
        ChangeKind::MadeNullable,
    ])],
};
