//! The errors that a tool sends when its own validation refuses a field of its output.

use std::sync::LazyLock;

use regex::bytes::Regex;
use serde_json::Value;

use super::call::Call;
use super::rejection;
use crate::base::json::{self, pointer};
use crate::schema::{Formats, Schema};

pub(super) const FIX: &str = "Convert the value to what is declared, or declare what the data really holds.";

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
    if call.has_data() || call.rejection().is_some() {
        return None;
    }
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
