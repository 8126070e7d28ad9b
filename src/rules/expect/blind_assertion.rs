use crate::base::json;
use crate::model::{Level, Sink};
use crate::rules::call::Call;
use crate::rules::rule::{Check, Rule};

pub const RULE: Rule = Rule {
    id: "EXPECT-002",
    name: "blind-assertion",
    level: Level::Warning,
    summary: "A matcher under `not` cannot match the kind of value that it is given.",
    help: "`not: {contains: admin}` holds for `[\"admin\"]`, since a list contains only a list, and `not: {regex: ...}` \
        holds for every object. The assertion passes, as it does in mcptest, and guards nothing.",
    causes: &[],
    properties: &[],
    checks: &[Check::Call(check)],
};

fn check(call: &Call<'_>, sink: &mut dyn Sink) {
    let Some((expectation, result)) = call.expectation.zip(call.result()) else { return };
    for (assertion, found, fix) in expectation.blind_spots(result) {
        let message = format!("`{}`: what is under `not` can never match this {}", assertion.target, found.kind());
        let finding = RULE.finding(message).at(assertion.target.pointer()).on(Some(&assertion.location));
        sink.push(finding.declared(json::brief(&assertion.written)).actual(found.brief()).fix(fix));
    }
}
