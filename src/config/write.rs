//! Tests as YAML, for `init` and for pasting into a suite.

use serde_json::{Map, Value};

use crate::expect::template;

/// The value with every string written so that it reads back as itself.
pub fn literal(value: &Value) -> Value {
    match value {
        Value::String(text) if text.contains("${") || text.contains("$$") => template::escape(text).into(),
        Value::Array(items) => items.iter().map(literal).collect(),
        Value::Object(members) => members.iter().map(|(key, member)| (key, literal(member))).collect(),
        other => other.clone(),
    }
}

/// The members that every test starts with. `server` is left out if there is only one.
pub fn test(name: &str, server: Option<&str>, tool: &str) -> Map<String, Value> {
    let members = [("name", Some(name)), ("server", server), ("tool", Some(tool))];
    members.into_iter().filter_map(|(key, text)| Some((key.to_owned(), literal(&text?.into())))).collect()
}

/// `value` as YAML, with each line indented by `indent` spaces.
pub fn yaml(value: &Value, indent: usize) -> String {
    let text = serde_yaml::to_string(value).unwrap_or_else(|_| format!("{value}\n"));
    text.lines().map(|line| format!("{:indent$}{line}\n", "")).collect()
}
