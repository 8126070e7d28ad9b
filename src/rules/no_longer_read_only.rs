use super::{Check, Rule};
use crate::contract::ChangeKind;
use crate::model::Level;

pub const RULE: Rule = Rule {
    id: "BREAK-005",
    name: "no-longer-read-only",
    level: Level::Warning,
    summary: "A tool has lost its `readOnlyHint`, or has become destructive.",
    help: "Clients that called it without asking will now ask, or refuse, and `check` stops calling it \
        (kind `no-longer-read-only`). A tool that gains `destructiveHint: true`, or loses `destructiveHint: false`, \
        may now destroy data under an approval that was given before (kind `made-destructive`).",
    causes: &[],
    in_source: true,
    checks: &[Check::Changes(&[ChangeKind::NoLongerReadOnly, ChangeKind::MadeDestructive])],
};
