//! Values as server-sent events.

use serde_json::{Map, Value};

const FIELDS: [&str; 4] = ["event", "id", "retry", "data"];

/// Whether an example is a stream already.
pub fn is_written(text: &str) -> bool {
    text.lines().any(|line| line.starts_with("data:"))
}

/// A file describes either the data of an event, or the event with its fields.
pub fn event(value: &Value) -> String {
    let is_event = |members: &&Map<String, Value>| {
        members.contains_key("data") && members.keys().all(|key| FIELDS.contains(&key.as_str()))
    };
    match value.as_object().filter(is_event) {
        Some(members) => {
            FIELDS.iter().filter_map(|name| Some(field(name, members.get(*name)?))).collect::<String>() + "\n"
        }
        None => field("data", value) + "\n",
    }
}

fn field(name: &str, value: &Value) -> String {
    match value {
        Value::String(text) => text.split(['\n', '\r']).map(|line| format!("{name}: {line}\n")).collect(),
        Value::Null if name != "data" => String::new(),
        other => format!("{name}: {other}\n"),
    }
}
