use crate::contract::ChangeKind;
use crate::model::Level;
use crate::rules::property::Property;
use crate::rules::rule::{Check, Rule};

pub const RULE: Rule = Rule {
    id: "BREAK-001",
    name: "tool-removed",
    level: Level::Error,
    summary: "A tool, or its output schema, is gone.",
    help: "Callers that were generated from the snapshot call a tool that is not there (kind `tool-removed`), \
        or read a result that nothing describes any more (kind `schema-removed`). A removed tool whose \
        schemas reappear under a new name is reported as that rename (kind `tool-renamed`).",
    causes: &[],
    properties: &[Property::FixedInSource],
    checks: &[Check::Changes(&[ChangeKind::ToolRemoved, ChangeKind::ToolRenamed, ChangeKind::SchemaRemoved])],
};
