use super::{Call, Check, Rule};
use crate::finding::{Finding, Gist, Level, Sink};

pub const RULE: Rule = Rule {
    id: "EXPECT-001",
    name: "unmet-expectation",
    level: Level::Error,
    summary: "An `expect` entry or a capture of the test does not hold.",
    help: "Every entry that fails is reported, on its own line of the suite. The kinds are `assertion`, \
        `schema` (one for each violation of a `schema:` matcher), `duration`, `header` and `capture`. With \
        a `threshold`, the failed assertions are reported only if the score is below it.",
    causes: &[],
    in_source: false,
    checks: &[Check::Call(check)],
};

fn check(call: &Call<'_>, sink: &mut dyn Sink) {
    // An error in place of the result fails every assertion, and only the error is worth reading.
    if call.rejection().is_some() || (call.is_error() && !call.looks_at_errors()) {
        return;
    }
    for unmet in call.unmet {
        let place = [unmet.schema_pointer.as_deref().unwrap_or(&unmet.message), unmet.kind];
        sink.offer(Gist { rule: RULE.id, pointer: unmet.pointer.as_deref(), place }, &mut || Finding {
            pointer: unmet.pointer.clone(),
            schema_pointer: unmet.schema_pointer.clone(),
            declared: unmet.declared.clone(),
            actual: unmet.actual.clone(),
            detail: call.error_excerpt(),
            problem: Some(format!("{} {}", unmet.location.line, unmet.message)),
            location: Some(unmet.location.clone()),
            ..RULE.finding(&unmet.message).kind(unmet.kind)
        });
    }
}
