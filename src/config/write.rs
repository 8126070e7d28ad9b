//! Tests as YAML, for `init` and for pasting into a suite.

use serde_json::{Map, Value};

use super::variables::SECRET_STORES;
use crate::base::json;
use crate::expect::template;

/// The value with every string written so that it reads back as itself.
pub fn literal(value: &Value) -> Value {
    match value {
        // Only at the start of a string is that refused, so an unset variable goes before it.
        Value::String(text) if SECRET_STORES.iter().any(|store| text.starts_with(store)) => {
            format!("${{MCPVOUCH_NOTHING:-}}{}", template::escape(text)).into()
        }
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
    let is_block = |value: &Value| {
        value.as_array().is_some_and(|items| !items.is_empty())
            || value.as_object().is_some_and(|members| !members.is_empty())
    };
    let member = |(key, member): (&String, &Value)| {
        let key = scalar(&key.as_str().into());
        match is_block(member) {
            true => {
                format!("{:indent$}{key}:\n{}", "", yaml(member, if member.is_array() { indent } else { indent + 2 }))
            }
            false => format!("{:indent$}{key}: {}\n", "", scalar(member)),
        }
    };
    match value {
        Value::Array(items) if is_block(value) => {
            items.iter().map(|item| format!("{:indent$}- {}", "", &yaml(item, indent + 2)[indent + 2..])).collect()
        }
        Value::Object(members) if is_block(value) => members.iter().map(member).collect(),
        _ => format!("{:indent$}{}\n", "", scalar(value)),
    }
}

/// On one line. The library's blocks, and its bare `<<`, would not read back once they are indented.
fn scalar(value: &Value) -> String {
    let as_json = json::pretty(value);
    let needs_escapes =
        value.as_str().is_some_and(|text| text == "<<" || text.contains(char::is_control) || as_json.contains("\\u"));
    serde_yaml::to_string(value).ok().filter(|_| !needs_escapes).unwrap_or(as_json).trim_end_matches('\n').to_owned()
}
