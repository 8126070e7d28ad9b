//! Go's `encoding/json`, which gives one fault at a time, and leaves indexes out of its path.

use std::sync::LazyLock;

use jsonschema::JsonType;
use regex::bytes::Regex;
use serde_json::json;

use super::group;
use crate::base::json::byte_regex;
use crate::upstream::mend::complaint::{Complaint, Found, Wanted, path};

pub fn read(text: &str) -> Vec<Complaint> {
    static FORM: LazyLock<Regex> = LazyLock::new(|| {
        byte_regex(concat!(
            r"(?-u)json: cannot unmarshal (?<found>\w+)(?: \S+)? into Go (?:value|struct field [^\s.]*\.(?<path>\S+)) of type \*?(?<type>\S+)",
            r#"|json: unknown field "(?<unknown>[^"]+)"|parsing time "(?<time>[^"]*)" as "2006-01-02(?<clock>T)?"#
        ))
    });
    let Some(found) = FORM.captures(text.as_bytes()) else { return Vec::new() };
    let part = |name: &str| group(&found, name);
    vec![if found.name("time").is_some() {
        let format = if part("clock").is_empty() { "date" } else { "datetime" };
        Complaint::new(&[], Found::Value(part("time").into()), Wanted::named(format))
    } else if found.name("unknown").is_some() {
        Complaint::of_key(&[], part("unknown"), Found::Present, Wanted::Absence)
    } else {
        Complaint::new(&path(part("path")), Found::named(part("found")), wanted(part("type")))
    }]
}

fn wanted(name: &str) -> Wanted {
    let starts = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
    if starts(&["["]) {
        Wanted::Kind(JsonType::Array)
    } else if starts(&["map[", "struct"]) {
        Wanted::Kind(JsonType::Object)
    } else if name.contains('.') {
        // A named type is most often a struct.
        Wanted::Either(vec![JsonType::Object, JsonType::Array, JsonType::String, JsonType::Number])
    } else if starts(&["int", "uint", "float"]) {
        Wanted::OneOf(vec![json!(1)])
    } else {
        Wanted::named(name.trim_end_matches(|sign: char| !sign.is_alphanumeric()))
    }
}
