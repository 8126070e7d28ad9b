use crate::model::{Level, Sink};
use crate::rules::call::Call;
use crate::rules::property::Property;
use crate::rules::refusal;
use crate::rules::rule::{Check, Rule};

pub const RULE: Rule = Rule {
    id: "CALL-003",
    name: "failed-validation",
    level: Level::Warning,
    summary: "A generated call made the tool's own validation fail on a field of its output.",
    help: "A tool that builds its result with zod's `parse` or with a pydantic model throws when the data has \
        drifted, and the caller gets an error in place of the result. This rule fires when such an error \
        names a field that the output schema declares, and the call had no argument of that name. It is \
        a warning because the value may still have come from an invented argument. In a suite, the same \
        reply is CALL-001, with this pointer and fix.",
    causes: &[],
    properties: &[Property::FixedInSource, Property::AboutResultValues, Property::RestatesToolError],
    checks: &[Check::Call(check)],
};

fn check(call: &Call<'_>, sink: &mut dyn Sink) {
    if call.expectation.is_some() || call.shape.is_some() {
        return;
    }
    if let Some(at) = refusal::refused_field(call) {
        let finding = RULE.finding("the tool's own validation refused this field, and an error was sent");
        sink.push(finding.fix(refusal::FIX).at(at).detail(call.error_excerpt()));
    }
}
