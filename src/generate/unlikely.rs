//! Values that name nothing that could plausibly exist.

use jsonschema::JsonType;
use serde_json::{Value, json};

use super::{names, pattern, scalars};
use crate::base::json::bare_name;
use crate::schema::shape::Shape;

const WORDS: [&str; 6] =
    ["mcpvouch-example", "mcpvouch_example", "mcpvouchexample", "MCPVOUCHEXAMPLE", "zqxvjk", "ZQXVJK"];
/// It fits in 32 bits.
const NUMBER: f64 = 2_000_000_011.0;
/// Below this, a number may well be in use.
const LEAST_NUMBER: f64 = 1e6;

const BY_FORMAT: &[(&str, &str)] = &[
    ("email idn-email", "mcpvouch-example@example.com"),
    ("hostname idn-hostname host domain", "mcpvouch-example.invalid"),
    ("uri url iri uri-reference link href", "https://mcpvouch-example.invalid/"),
    ("uuid guid", "3f2b8c1e-5d47-4a9b-8c36-1e7f0a9d2b54"),
    ("ipv4 ip", "192.0.2.1"),
    ("ipv6", "2001:db8::1"),
    ("json-pointer", "/mcpvouch-example"),
];

/// Whether a value holds one of the words that only mcpvouch makes up.
pub fn is_marked(value: &Value) -> bool {
    value.as_str().map(bare_name).is_some_and(|text| WORDS.iter().any(|word| text.contains(word)))
}

/// Candidates for the argument `name`, which may not all conform.
pub fn values(shape: &Shape<'_>, name: &str, seed: u64) -> Vec<Value> {
    let (types, mut values) = (shape.types(), Vec::new());
    if types.contains(JsonType::String) {
        values.extend(strings(shape, name, seed).into_iter().map(Value::from));
    }
    if types.contains(JsonType::Integer) {
        let (low, high) = (shape.lower_bound().map(|bound| bound.limit), shape.upper_bound().map(|bound| bound.limit));
        let numbers = [NUMBER + low.unwrap_or(0.0).max(0.0)].into_iter().chain(high.map(|high| high.min(NUMBER) - 7.0));
        values.extend(numbers.filter(|number| *number >= LEAST_NUMBER).map(scalars::number));
    }
    if types.contains(JsonType::String) && names::ends_in(name, "id number") {
        values.push(json!(NUMBER.to_string()));
    }
    values
}

fn strings(shape: &Shape<'_>, name: &str, seed: u64) -> Vec<String> {
    let of_kind = |fits: &dyn Fn(&str) -> bool| BY_FORMAT.iter().find(|(kinds, _)| fits(kinds));
    let formatted = of_kind(&|kinds| shape.text("format").is_some_and(|format| names::is_among(format, kinds)));
    if let Some((_, text)) = formatted {
        return vec![(*text).to_owned()];
    }
    let suffix = if names::is_path(name, shape.text("description").unwrap_or_default()) {
        ".txt".to_owned()
    } else if seed > 0 {
        (seed % 1000).to_string()
    } else {
        String::new()
    };
    let (shortest, longest) = shape.size_range("minLength", "maxLength");
    let shortest = shortest.min(scalars::LONGEST_STRING);
    // The short words are for a place that has no room for the others.
    let words = WORDS.iter().map(|word| format!("{:x<shortest$}", format!("{word}{suffix}")));
    let is_free = shape.text("pattern").is_none() && longest > WORDS[0].len() + suffix.len();
    let named = of_kind(&|kinds| names::ends_in(name, kinds)).map(|(_, text)| (*text).to_owned());
    let patterned =
        shape.all("pattern").filter_map(Value::as_str).flat_map(|pattern| pattern::rare_samples(pattern, seed));
    named.into_iter().chain(words.take(if is_free { 2 } else { WORDS.len() })).chain(patterned).collect()
}
