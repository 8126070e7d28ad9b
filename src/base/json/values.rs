//! Ways through a parsed value.

use serde_json::Value;

use super::pointer;

/// A string as it is, and any other value as JSON.
pub fn text_of(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// Visits each value that holds no other, with its pointer.
pub fn leaves<'a>(value: &'a Value, visit: &mut dyn FnMut(&str, &'a Value)) {
    leaves_below(value, &mut String::new(), visit);
}

fn leaves_below<'a>(value: &'a Value, at: &mut String, visit: &mut dyn FnMut(&str, &'a Value)) {
    let mut descend = |step: &str, inner: &'a Value| {
        let length = at.len();
        at.push_str(&pointer::join("", step));
        leaves_below(inner, at, visit);
        at.truncate(length);
    };
    match value {
        Value::Object(members) if !members.is_empty() => {
            for (key, inner) in members {
                descend(key, inner);
            }
        }
        Value::Array(items) if !items.is_empty() => {
            for (index, inner) in items.iter().enumerate() {
                descend(&index.to_string(), inner);
            }
        }
        leaf => visit(at, leaf),
    }
}

/// Passes every string and key through `change`.
pub fn rewrite_texts(value: &mut Value, change: &dyn Fn(&str) -> String) {
    match value {
        Value::String(text) => *text = change(text),
        Value::Array(items) => {
            for item in items {
                rewrite_texts(item, change);
            }
        }
        Value::Object(members) => {
            for (key, mut member) in std::mem::take(members) {
                rewrite_texts(&mut member, change);
                members.insert(change(&key), member);
            }
        }
        _ => {}
    }
}
