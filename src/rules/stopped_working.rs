use super::{Call, Check, Rule};
use crate::model::{Level, Sink};

pub const RULE: Rule = Rule {
    id: "BREAK-008",
    name: "stopped-working",
    level: Level::Error,
    summary: "A tool that gave a result when it was observed or recorded gives none now.",
    help: "With `--upstream`, a call that succeeded when it was recorded was made again. The recording answered \
        each of its requests, and the tool gave an error (kind `recorded`). The API's replies are the same, so \
        it is the server that has changed.",
    causes: &[],
    in_source: true,
    checks: &[Check::Call(recorded)],
};

pub fn has_stopped(call: &Call<'_>) -> bool {
    call.recorded.succeeded == Some(true)
        && call.is_error()
        && call.rejection().is_none()
        && call.served.iter().all(|served| served.changes.is_empty())
        && call.expectation.is_none_or(|expectation| !expectation.wants_error())
}

fn recorded(call: &Call<'_>, sink: &mut dyn Sink) {
    if has_stopped(call) {
        let command = call.recorded.command.as_deref().unwrap_or_default();
        let finding = RULE.finding("the call succeeded when it was recorded, and now the tool answers with an error");
        let fix = format!("Mend the tool, or if the change is intended, record again: {command}");
        sink.push(finding.kind("recorded").fix(fix).detail(call.error_excerpt()));
    }
}
