use std::sync::LazyLock;

use regex::bytes::Regex;
use serde_json::Value;

use crate::model::{ Level, Sink};
use super::output_schema::{rejection};
use super::{Call, Check, Rule};
use crate::base::json::{self, pointer};

pub const RULE: Rule = Rule {
    id: "CALL-003",
    name: "failed-validation",
    level: Level::Warning,
    summary: "A generated call made the tool's own validation fail on a field of its output.",
    help: "A tool that builds its result with zod's `parse` or with a pydantic model throws when the data has \
        drifted, and the caller gets an error in place of the result. This rule fires when such an error \
        names a field that the output schema declares, and the call had no argument of that name. It is \
        a warning because the value may still have come from an invented argument. In a suite, the same \
        reply is CALL-001.",
    causes: &[],
    in_source: true,
    checks: &[Check::Call(check)],
};

fn check(call: &Call<'_>, sink: &mut dyn Sink) {
    // zod's list of issues, and pydantic's heading.
    static FORM: LazyLock<Regex> = LazyLock::new(|| {
        json::byte_regex(
            r#"(?-u)^(MCP error -?\d+: |Error \w+ tool [^:]+: )*(\[\s*\{\s*"|\d+ validation errors? for )"#,
        )
    });
    let Some(schema) = call.schema().filter(|_| call.expectation.is_none() && call.rejection().is_none()) else {
        return;
    };
    let text = call.error_excerpt().filter(|text| FORM.is_match(text.as_bytes()));
    let Some(at) = text.as_ref().and_then(|text| rejection::named_place(text, schema)) else { return };
    if !pointer::segments(&at).any(|key| has_key(call.arguments, &key)) {
        let finding = RULE
            .finding("the tool's own validation refused this field, and an error was sent")
            .fix("Convert the value to what is declared, or declare what the data really holds.");
        sink.push(finding.at(at).detail(text));
    }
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
