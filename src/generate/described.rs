//! What only words say of a value: a schema's `description`, or a tool's error.

use std::sync::LazyLock;

use regex::bytes::Regex;
use serde_json::Value;

use super::names;
use crate::base::json::{bare_name, byte_regex};
use crate::schema::shape::Shape;

const MAX_LISTED: usize = 8;

/// Whether a description lists the values of its string, or says that it holds JSON.
pub fn tells_form(description: &str) -> bool {
    speaks_of_json(description) || !listed_values(description).is_empty()
}

fn speaks_of_json(description: &str) -> bool {
    static FORM: LazyLock<Regex> = LazyLock::new(|| {
        byte_regex(concat!(
            r"(?i-u)\bjson[- ](string|encoded|formatted|seriali[sz]ed|stringified|array|list|object|dict|text|body|payload)",
            r"|\b(stringified|seriali[sz]ed|encoded|valid|as|as a|in|containing) json( format| ?[.,;:()]|$)|^json\b[^.]{0,20} of "
        ))
    });
    FORM.is_match(description.as_bytes())
}

/// JSON texts, if the string is to hold JSON.
pub fn json_texts(shape: &Shape<'_>) -> Vec<String> {
    let description = shape.text("description").unwrap_or_default();
    let is_declared =
        shape.text("contentMediaType").or(shape.text("format")).is_some_and(|name| name.ends_with("json"));
    if !is_declared && !speaks_of_json(description) {
        return Vec::new();
    }
    let mut plain = [r#"{"a":1}"#, r#"["example"]"#, "{}", "[]"];
    if names::has_any(description, &["array", "list"]) {
        plain = [r#"["example"]"#, r#"[{"a":1}]"#, "[]", "{}"];
    }
    let shown = example(shape).map(|example| example.to_string());
    shown.into_iter().chain(plain.map(str::to_owned)).collect()
}

/// A list or an object that the description gives as an example, as JSON or as Python writes it.
pub fn example(shape: &Shape<'_>) -> Option<Value> {
    let description = shape.text("description")?.replace('\'', "\"");
    let start = description.find(['{', '['])?;
    serde_json::Deserializer::from_str(&description[start..]).into_iter().next()?.ok()
}

/// The values that a description lists: "One of: a, b", "Can be `a` or `b`", "Order (asc|desc)".
pub fn listed_values(description: &str) -> Vec<String> {
    static LIST: LazyLock<Regex> = LazyLock::new(|| {
        let value = r#"['"`]?[\w/+-]+(?:\.\w+)*['"`]?(?: \([^()]{0,60}\))?"#;
        let lead =
            r"(?:one of(?: the following)?|either|can be|must be|(?:values?|options|choices)(?: are| include)?):? ";
        let list = format!(r"{value}(?:(?:,? or |, and |, ?| ?\| ?){value})+");
        byte_regex(&format!(r"(?i-u){lead}({list})|(?:: |\(|^)({list})(?:\)|\.|$)"))
    });
    static ASIDE: LazyLock<Regex> = LazyLock::new(|| byte_regex(r"(?-u) \([^()]*\)|\b(or|and) "));
    // Most descriptions list nothing, and groups are slow to find.
    if !LIST.is_match(description.as_bytes()) {
        return Vec::new();
    }
    let Some(list) = LIST.captures(description.as_bytes()).and_then(|found| found.get(1).or(found.get(2))) else {
        return Vec::new();
    };
    let list = String::from_utf8_lossy(&ASIDE.replace_all(list.as_bytes(), &b" "[..])).into_owned();
    let values = list.split([',', '|', ' ', '\'', '"', '`']).filter(|value| !value.is_empty());
    values.take(MAX_LISTED).map(str::to_owned).collect()
}

/// Those of `keys` that the text names, however it spells them.
pub fn named_keys<'k>(text: &str, keys: &[&'k str]) -> Vec<&'k str> {
    let words: Vec<String> = text.split(|sign: char| !sign.is_alphanumeric() && sign != '_').map(bare_name).collect();
    keys.iter().copied().filter(|key| words.contains(&bare_name(key))).collect()
}

/// The groups of arguments of which the descriptions say that a call has one. `own` is the tool's description.
pub fn rivals<'k>(own: &str, properties: &'k serde_json::Map<String, Value>) -> Vec<Vec<&'k str>> {
    static FORM: LazyLock<Regex> = LazyLock::new(|| {
        byte_regex(concat!(
            r"(?i-u)\bone of\b|\beither\b|mutually exclusive|not both|instead of|alternative to|\bunless\b",
            r"|(cannot|can't|not) be (used|combined) (together )?with|required if|if \S+ is not"
        ))
    });
    let keys: Vec<&str> = properties.keys().map(String::as_str).collect();
    let of_arguments =
        properties.iter().filter_map(|(key, schema)| Some((key.as_str(), schema["description"].as_str()?)));
    let mut groups = Vec::new();
    for (key, description) in [("", own)].into_iter().chain(of_arguments) {
        for sentence in description.split(['.', '\n']).filter(|sentence| FORM.is_match(sentence.as_bytes())) {
            let group = named_keys(&format!("{key} {sentence}"), &keys);
            if group.len() > 1 && !groups.contains(&group) {
                groups.push(group);
            }
        }
    }
    groups
}
