//! Results and other values in the form in which they are kept and compared. JSON, a Python repr or several lines inside
//! a string become an object with one key that says so.

use serde_json::{Map, Value, json};

use super::python;
use crate::base::digest;
use crate::base::json::{leaves, text_of};

pub const JSON: &str = "$json";
pub const PYTHON: &str = "$python";
pub const LINES: &str = "$lines";
pub(super) const FORM: &str = "$form";

const MAX_DEPTH: usize = 60;
const MAX_ITEMS: usize = 50;
const MAX_LINES: usize = 300;
/// A longer word, such as an image, is kept as its digest.
const MAX_WORD: usize = 500;
/// How many brackets of one text may turn out to start no value.
const MAX_FALSE_STARTS: usize = 200;

/// `reply` is a result, or the `error` member of a JSON-RPC error.
pub fn of_reply(reply: &Value) -> Value {
    if reply.get("content").is_none()
        && let Some(message) = reply["message"].as_str()
    {
        return of_failure(message);
    }
    let block = |block: &Value| match block["text"].as_str() {
        Some(text) if block["type"] == "text" => of_text(text, 2),
        _ => {
            let mut block = block.clone();
            if let Some(members) = block.as_object_mut() {
                members.shift_remove("_meta");
            }
            of_value(&block, 2)
        }
    };
    let mut view = Map::new();
    if reply["isError"] == true {
        view.insert("isError".into(), true.into());
    }
    view.insert("content".into(), cut(reply["content"].as_array().into_iter().flatten().map(block), MAX_ITEMS));
    if !reply["structuredContent"].is_null() {
        view.insert("structuredContent".into(), of_value(&reply["structuredContent"], 1));
    }
    view.into()
}

pub fn of_failure(message: &str) -> Value {
    json!({"isError": true, "content": [of_text(message, 2)]})
}

pub(super) fn of_value(value: &Value, depth: usize) -> Value {
    match value {
        Value::String(text) => of_text(text, depth),
        Value::Array(_) | Value::Object(_) if depth > MAX_DEPTH => shortened(&value.to_string()),
        Value::Array(items) => cut(items.iter().map(|item| of_value(item, depth + 1)), MAX_ITEMS),
        Value::Object(members) => members.iter().map(|(key, member)| (key, of_value(member, depth + 1))).collect(),
        scalar => scalar.clone(),
    }
}

pub(super) fn of_text(text: &str, depth: usize) -> Value {
    let (mut parts, mut done, mut false_starts) = (Vec::new(), 0, 0);
    for (start, _) in text.match_indices(['{', '[']) {
        if start < done || false_starts > MAX_FALSE_STARTS || depth > MAX_DEPTH {
            continue;
        }
        let Some((form, value, length)) = value_at(&text[start..]) else {
            false_starts += 1;
            continue;
        };
        let is_all = text.trim().len() == length;
        // `[1]` in a sentence is as likely to be a footnote.
        if is_all || value.is_object() || value[0].is_object() || value[0].is_string() {
            add_lines(&mut parts, &text[done..start]);
            parts.push(json!({form: of_value(&value, depth + 3)}));
            done = start + length;
        }
    }
    if parts.is_empty() && !text.contains('\n') {
        return line(text);
    }
    add_lines(&mut parts, &text[done..]);
    match parts.len() {
        0 => "".into(),
        1 => parts.remove(0),
        _ => json!({LINES: cut(parts.into_iter(), MAX_LINES)}),
    }
}

/// With the key of its form and its length in bytes.
fn value_at(text: &str) -> Option<(&'static str, Value, usize)> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter();
    match values.next() {
        Some(Ok(value)) => Some((JSON, value, values.byte_offset())),
        _ => python::parse(text).map(|(value, length)| (PYTHON, value, length)),
    }
}

fn add_lines(parts: &mut Vec<Value>, text: &str) {
    parts.extend(text.lines().map(str::trim_end).filter(|text| !text.is_empty()).map(line));
}

fn line(text: &str) -> Value {
    if text.len() > MAX_WORD && !text.contains(' ') { shortened(text) } else { text.into() }
}

pub(super) fn shortened(text: &str) -> Value {
    format!("<{} bytes, digest {:08x}>", text.len(), digest(0, text)).into()
}

/// The first `limit` items, and then one that counts the rest.
fn cut(mut items: impl Iterator<Item = Value>, limit: usize) -> Value {
    let mut kept: Vec<Value> = items.by_ref().take(limit).collect();
    let more = items.count();
    if more > 0 {
        kept.push(format!("<and {more} more>").into());
    }
    kept.into()
}

/// The items that a list has kept, and how many it had.
pub fn uncut(items: &[Value]) -> (&[Value], usize) {
    let more = |last: &Value| last.as_str()?.strip_prefix("<and ")?.strip_suffix(" more>")?.parse::<usize>().ok();
    match items.split_last() {
        Some((last, kept)) if let Some(more) = more(last) => (kept, kept.len().saturating_add(more)),
        _ => (items, items.len()),
    }
}

/// The key and the value of an object that stands for a text.
pub fn inside(value: &Value) -> Option<(&str, &Value)> {
    let (key, inner) = value.as_object().filter(|members| members.len() == 1)?.iter().next()?;
    [JSON, PYTHON, LINES, FORM].contains(&key.as_str()).then_some((key, inner))
}

/// The content that SDKs send beside this structured content.
pub fn content_for(structured: &Value) -> Value {
    let as_text = |value: &Value| match value {
        Value::String(_) => value.clone(),
        Value::Object(_) if inside(value).is_some() => value.clone(),
        Value::Object(_) | Value::Array(_) => json!({JSON: value}),
        scalar => scalar.to_string().into(),
    };
    match structured.get("result").filter(|_| structured.as_object().is_some_and(|members| members.len() == 1)) {
        Some(Value::Array(items)) => items.iter().map(as_text).collect(),
        Some(wrapped) => json!([as_text(wrapped)]),
        None => json!([as_text(structured)]),
    }
}

/// Whether the content of a result only says again what its structured content does.
pub fn repeats_itself(result: &Value) -> bool {
    result.get("structuredContent").is_some_and(|structured| result["content"] == content_for(structured))
}

/// Whether the value is among the leaves, as a string or not.
pub fn holds(within: &Value, value: &Value) -> bool {
    let mut is_found = false;
    leaves(within, &mut |_, leaf| is_found |= text_of(leaf) == text_of(value));
    is_found
}
