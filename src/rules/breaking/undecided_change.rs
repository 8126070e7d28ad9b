use crate::contract::ChangeKind;
use crate::model::Level;
use crate::rules::property::Property;
use crate::rules::rule::{Check, Rule};

pub const RULE: Rule = Rule {
    id: "BREAK-006",
    name: "undecided-change",
    level: Level::Warning,
    summary: "A schema has changed in a way that could not be judged.",
    help: "The change touches something that the comparison does not model (`if`, `not`, `contains`, \
        `patternProperties`, a `format`, one pattern for another), or a schema is invalid or too large to \
        unfold. Read the two declarations and judge for yourself.",
    causes: &[],
    properties: &[Property::FixedInSource],
    checks: &[Check::Changes(&[ChangeKind::Undecided])],
};
