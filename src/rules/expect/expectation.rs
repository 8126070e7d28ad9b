use crate::model::{Level, Sink};
use crate::rules::call::Call;
use crate::rules::property::Property;
use crate::rules::rule::{Check, Rule};

pub const RULE: Rule = Rule {
    id: "EXPECT-001",
    name: "unmet-expectation",
    level: Level::Error,
    summary: "An `expect` entry or a capture of the test does not hold.",
    help: "Every entry that fails is reported, on its own line of the suite. The kinds are `assertion`, \
        `schema` (one for each violation of a `schema:` matcher), `duration`, `header` and `capture`. With \
        a `threshold`, the failed assertions are reported only if the score is below it.",
    causes: &[],
    properties: &[Property::MayBlameChangedLine, Property::DeclaredLabel("expected")],
    checks: &[Check::Call(check)],
};

fn check(call: &Call<'_>, sink: &mut dyn Sink) {
    // An error in place of the result fails every assertion, and only the error is worth reading.
    if call.rejection().is_some() || (call.is_error() && !call.looks_at_errors()) {
        return;
    }
    let excerpt = call.error_excerpt();
    for unmet in call.unmet {
        let finding = RULE.finding(&unmet.message).kind(unmet.kind).on(Some(&unmet.location));
        let finding = finding.at(unmet.pointer.clone()).in_schema(unmet.schema_pointer.clone());
        let finding = finding.declared(unmet.declared.clone()).actual(unmet.actual.clone()).detail(excerpt.clone());
        sink.push(finding.problem(format!("{} {}", unmet.location.line, unmet.message)));
    }
}
