use crate::contract::ChangeKind;
use crate::model::Level;
use crate::rules::property::Property;
use crate::rules::rule::{Check, Rule};

pub const RULE: Rule = Rule {
    id: "BREAK-009",
    name: "guidance-changed",
    level: Level::Note,
    summary: "A tool's title, description or input default has changed.",
    help: "No caller breaks, but these steer the model: when it picks the tool, and what happens to an argument that \
        it leaves out. The kinds are `title-changed`, `description-changed` and `default-changed`. If you depend on \
        another's server, set this rule to `error` under `rules`, so that new instructions to your model are read \
        first. A snapshot of format 1 holds no title or description, so none is compared.",
    causes: &[],
    properties: &[Property::FixedInSource],
    checks: &[Check::Changes(&[ChangeKind::TitleChanged, ChangeKind::DescriptionChanged, ChangeKind::DefaultChanged])],
};
