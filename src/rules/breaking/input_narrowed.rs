use crate::contract::ChangeKind;
use crate::model::Level;
use crate::rules::property::Property;
use crate::rules::rule::{Check, Rule};

pub const RULE: Rule = Rule {
    id: "BREAK-004",
    name: "input-narrowed",
    level: Level::Error,
    summary: "An input has become required, or accepts less.",
    help: "A call that the snapshot allows is now refused. The kinds are `made-required` and \
        `input-narrowed`. The pointer is relative to the arguments.",
    causes: &[],
    properties: &[Property::FixedInSource],
    checks: &[Check::Changes(&[ChangeKind::MadeRequired, ChangeKind::InputNarrowed])],
};
