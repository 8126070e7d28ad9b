use crate::contract::ChangeKind;
use crate::model::Level;
use crate::rules::property::Property;
use crate::rules::rule::{Check, Rule};

pub const RULE: Rule = Rule {
    id: "BREAK-005",
    name: "no-longer-read-only",
    level: Level::Warning,
    summary: "A tool has lost its `readOnlyHint`, or has become destructive.",
    help: "Clients that called it without asking will now ask, or refuse, and `check` calls it only in the sandbox \
        (kind `no-longer-read-only`). A tool that gains `destructiveHint: true`, or loses `destructiveHint: false`, \
        may now destroy data under an approval that was given before (kind `made-destructive`).",
    causes: &[],
    properties: &[Property::FixedInSource, Property::AboutAnnotations],
    checks: &[Check::Changes(&[ChangeKind::NoLongerReadOnly, ChangeKind::MadeDestructive])],
};
