use std::sync::LazyLock;

use regex::bytes::Regex;
use serde_json::Value;

use super::output_schema::rejection;
use super::{Call, Check, Rule};
use crate::base::json::{self, pointer};
use crate::model::{Level, Sink};
use crate::schema::{Formats, Schema};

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
    in_source: true,
    checks: &[Check::Call(check)],
};

pub(super) const FIX: &str = "Convert the value to what is declared, or declare what the data really holds.";

fn check(call: &Call<'_>, sink: &mut dyn Sink) {
    if let Some(at) = (call.expectation.is_none() && call.shape.is_none()).then(|| refused_field(call)).flatten() {
        let finding = RULE.finding("the tool's own validation refused this field, and an error was sent");
        sink.push(finding.fix(FIX).at(at).detail(call.error_excerpt()));
    }
}

/// The field of the output that the error's text says was refused.
pub fn refused_field(call: &Call<'_>) -> Option<String> {
    // zod's list of issues and pydantic's heading, after whatever the server puts before them.
    static FORM: LazyLock<Regex> =
        LazyLock::new(|| json::byte_regex(r#"(?s-u)\[\s*\{\s*"\w+":.*"path":\s*\[|\d+ validation errors? for "#));
    static OF_INPUT: LazyLock<Regex> = LazyLock::new(|| {
        json::byte_regex(
            r"(?-u)Input validation error|Invalid arguments for|parameter validation failed|errors? for (\w+Arguments|call\[)",
        )
    });
    (!call.has_data() && call.rejection().is_none()).then_some(())?;
    // The list may be inside a JSON string.
    let texts = call.error_texts().map(|text| json::cut(&text, 20_000).replace("\\\"", "\"").replace("\\n", "\n"));
    let mut texts = texts.filter(|text| FORM.is_match(text.as_bytes()) && !OF_INPUT.is_match(text.as_bytes()));
    let observed = || Schema::compile(&call.shape?.to_value(), Formats::Annotate).ok();
    let at = texts.find_map(|text| {
        observed().as_ref().or(call.schema()).and_then(|schema| rejection::named_place(&text, schema))
    })?;
    Some(at).filter(|at| !pointer::segments(at).any(|key| has_key(call.arguments, &key)))
}

fn has_key(value: &Value, key: &str) -> bool {
    match value {
        Value::Object(members) => {
            members.iter().any(|(name, inner)| json::bare_name(name) == json::bare_name(key) || has_key(inner, key))
        }
        Value::Array(items) => items.iter().any(|item| has_key(item, key)),
        _ => false,
    }
}
