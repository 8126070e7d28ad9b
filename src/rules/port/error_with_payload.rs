use jsonschema::JsonType;

use crate::model::{Cause, Level, Revision, Sink};
use crate::rules::call::Call;
use crate::rules::property::Property;
use crate::rules::rule::{Check, Rule};

pub const RULE: Rule = Rule {
    id: "PORT-008",
    name: "error-with-payload",
    level: Level::Warning,
    summary: "An error result carries `structuredContent` that breaks the output schema.",
    help: "The protocol does not say whether the schema applies to errors. The TypeScript client 1.32.3 \
        applies it, refuses the call, and so hides the real error (reproduced).",
    causes: &[&CAUSE],
    properties: &[Property::FixedInSource, Property::ServerHabit],
    checks: &[Check::Call(check)],
};

const CAUSE: Cause = Cause {
    name: "error-with-payload",
    fix: "Leave `structuredContent` out of errors, or admit the error's shape in the schema.",
    worded: &[],
};

fn check(call: &Call<'_>, sink: &mut dyn Sink) {
    let Some((schema, payload)) = call.schema().zip(call.structured()).filter(|_| call.is_error()) else { return };
    // That is WIRE-005.
    let is_malformed =
        payload.kind() != JsonType::Object && (Revision::V2025_06_18..=Revision::V2025_11_25).contains(&call.revision);
    if !is_malformed && schema.conforms(payload) == Some(false) {
        let message = "the error's `structuredContent` breaks the schema; the TypeScript client 1.32.3 hides the error behind its own (reproduced)";
        sink.push(RULE.finding(message).actual(payload.brief()));
    }
}
