//! A value for a key of an API's reply of which only the name, and perhaps the type, is known.

use jsonschema::JsonType;
use serde_json::{Value, json};

use super::control::control;
use super::{names, pattern, scalars};

/// The states of a job that its client stops polling at.
const FINISHED: &str = "completed complete succeeded success successful done finished ready ok";
const NUMBERS: &str = "id iid count total number size limit offset page score amount price lat lng latitude longitude";
/// The last words of a name, and the `format` that they suggest.
const FORMATS: [(&str, &str); 5] = [
    ("at time timestamp datetime created updated modified", "date-time"),
    ("date", "date"),
    ("url uri link href", "uri"),
    ("email", "email"),
    ("uuid guid", "uuid"),
];

/// With no `kind`, the name suggests one.
pub fn value(name: &str, kind: Option<JsonType>) -> Value {
    let choices = control("", name).into_iter().flat_map(|control| control.choices).flatten();
    let mut fitting = choices.filter(|choice| kind.is_none_or(|kind| kind_of(choice) == kind));
    if let Some(steering) = fitting.next() {
        return steering;
    }
    match kind.unwrap_or_else(|| likely_kind(name)) {
        JsonType::Object => json!({}),
        JsonType::Array => json!([{}]),
        JsonType::Integer | JsonType::Number => json!(1),
        JsonType::Boolean => json!(false),
        JsonType::Null => Value::Null,
        JsonType::String if names::ends_in(name, "id iid number") => json!("1"),
        JsonType::String => {
            let format = FORMATS.iter().find(|(words, _)| names::ends_in(name, words));
            format.and_then(|(_, format)| scalars::of_format(format)).unwrap_or_else(|| json!("example"))
        }
    }
}

/// Every number is a `Number`.
pub fn kind_of(value: &Value) -> JsonType {
    match value {
        Value::Object(_) => JsonType::Object,
        Value::Array(_) => JsonType::Array,
        Value::String(_) => JsonType::String,
        Value::Number(_) => JsonType::Number,
        Value::Bool(_) => JsonType::Boolean,
        Value::Null => JsonType::Null,
    }
}

fn likely_kind(name: &str) -> JsonType {
    let words = names::words(name);
    if names::ends_in(name, NUMBERS) && !name.ends_with('s') {
        JsonType::Number
    } else if words.first().is_some_and(|word| names::is_among(word, "i ha can")) {
        // `words` has taken the `s` off "is" and "has".
        JsonType::Boolean
    } else if name.ends_with('s') && !words.last().is_some_and(|word| word.ends_with('s')) {
        JsonType::Array
    } else {
        JsonType::String
    }
}

pub fn of_format(format: &str) -> Option<Value> {
    scalars::of_format(format)
}

pub fn matching(pattern: &str) -> Vec<Value> {
    pattern::samples(pattern, 0, 0).into_iter().map(Value::from).collect()
}

pub fn is_status(name: &str) -> bool {
    names::ends_in(name, "status state phase")
}

/// If the key holds a job's state, the values that end the wait for it come first.
pub fn put_finished_first(name: &str, values: &mut [Value]) {
    if is_status(name) {
        values.sort_by_key(|value| !value.as_str().is_some_and(|text| names::is_among(&text.to_lowercase(), FINISHED)));
    }
}
