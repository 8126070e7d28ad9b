use crate::contract::ChangeKind;
use crate::model::{Finding, Level, Sink};
use crate::rules::rule::{Check, Rule};

pub const RULE: Rule = Rule {
    id: "BREAK-007",
    name: "snapshot-out-of-date",
    level: Level::Warning,
    summary: "The server has changed harmlessly since the baseline.",
    help: "No caller breaks. But a tool or field that was never recorded is not protected, so write the \
        baseline again. There is one such warning for a server, however many declarations have changed.\n\n\
        A new key or line in the result of a baseline's call, an error's new wording and a new version number give \
        one note (kind `calls`). So does a baseline that was made without a sandbox, in a run that has one.",
    causes: &[],
    properties: &[],
    checks: &[Check::Changes(&[ChangeKind::Harmless]), Check::Outdated(calls)],
};

fn calls(reason: &str, accept: &str, sink: &mut dyn Sink) {
    let finding = RULE.finding(format!("the baseline is out of date: {reason}"));
    let finding = finding.kind("calls").fix(format!("Write it again, so that it guards more: `{accept}`"));
    sink.push(Finding { level: Level::Note, ..finding });
}
