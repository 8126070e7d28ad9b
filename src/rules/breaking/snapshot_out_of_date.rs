use crate::contract::ChangeKind;
use crate::model::Level;
use crate::rules::rule::{Check, Rule};

pub const RULE: Rule = Rule {
    id: "BREAK-007",
    name: "snapshot-out-of-date",
    level: Level::Warning,
    summary: "The server has changed harmlessly since the snapshot.",
    help: "No caller breaks. But a tool or field that was never recorded is not protected, so write the \
        snapshot anew. There is one such finding for a server, however many changes there are.",
    causes: &[],
    properties: &[],
    checks: &[Check::Changes(&[ChangeKind::Harmless])],
};
