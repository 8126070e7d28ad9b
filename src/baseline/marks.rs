//! What a baseline holds in the place of a value that is not compared.

use serde_json::Value;

use super::{times, view};
use crate::base::fits_wildcards;
use crate::base::secrets::MASK;

/// Any text, or any part of one. As a key: the object has further keys.
pub const VARIES: &str = "<varies>";
pub const PATH: &str = "<path>";
pub const NUMBER: &str = "<number>";
pub const BOOLEAN: &str = "<boolean>";
pub const LIST: &str = "<list>";
pub const ANYTHING: &str = "<anything>";
/// The one key of an object that holds a list whose order is not compared.
pub const UNORDERED: &str = "$unordered";

/// Whether they are equal, where the marks in `kept` stand for what they may.
pub fn fits(kept: &str, live: &str) -> bool {
    if kept == live {
        return true;
    }
    if !kept.contains(['<', '*']) {
        return false;
    }
    let (kept, live) = times::aligned(kept, live);
    fits_wildcards(&kept.replace(PATH, VARIES).replace(MASK, VARIES), VARIES, &live)
}

/// Whether it lacks a secret or a path of this machine, so that it cannot be sent as it is.
pub fn is_incomplete(arguments: &Value) -> bool {
    let text = arguments.to_string();
    text.contains(MASK) || text.contains(PATH)
}

/// The path of a request, with a mark for each segment that may be a random id.
pub fn without_ids(path: &str) -> String {
    let is_id = |segment: &str| segment.len() >= 6 && segment.contains(|letter: char| letter.is_ascii_digit());
    path.split('/').map(|segment| if is_id(segment) { VARIES } else { segment }).collect::<Vec<_>>().join("/")
}

/// If `kept` is a mark for a whole value: whether `live` has its type.
pub fn covers(kept: &Value, live: &Value) -> Option<bool> {
    Some(match kept.as_str()? {
        _ if kept == live => true,
        ANYTHING | MASK => true,
        VARIES => live.is_string() || view::inside(live).is_some(),
        NUMBER => live.is_number(),
        BOOLEAN => live.is_boolean(),
        LIST => live.is_array(),
        _ => return None,
    })
}

/// The mark for any value of this one's type.
pub fn like(value: &Value) -> &'static str {
    match value {
        Value::String(text) if let Some(mark) = [NUMBER, BOOLEAN, LIST].iter().find(|mark| *mark == text) => mark,
        Value::String(_) => VARIES,
        Value::Object(_) if view::inside(value).is_some() => VARIES,
        Value::Number(_) => NUMBER,
        Value::Bool(_) => BOOLEAN,
        _ if items(value).is_some() => LIST,
        _ => ANYTHING,
    }
}

/// The items of a list, and whether their order counts.
pub fn items(value: &Value) -> Option<(&[Value], bool)> {
    match value {
        Value::Array(items) => Some((items, true)),
        _ => Some((value.get(UNORDERED)?.as_array()?, false)),
    }
}
