//! Jackson, which gives one fault at a time, with its path as a "reference chain".

use std::sync::LazyLock;

use jsonschema::JsonType;
use regex::bytes::Regex;
use serde_json::Value;

use super::group;
use crate::base::json::byte_regex;
use crate::upstream::mend::complaint::{Complaint, Found, Wanted};

pub fn read(text: &str) -> Vec<Complaint> {
    static FORM: LazyLock<Regex> = LazyLock::new(|| {
        byte_regex(concat!(
            r"(?-u)Cannot (?:deserialize (?:value of type|instance of)|construct instance of|map `null` into type) `(?<type>[^`]+)`",
            r"(?:[^\n]*?(?:from|out of) (?:START_|VALUE_)?(?<found>[A-Za-z-]+))?(?:[^\n]*Enum class: \[(?<members>[^\]]*)\])?",
            r#"|Unrecognized (?:field|property) "(?<unknown>[^"]+)"|Missing required creator property '(?<missing>[^']+)'"#
        ))
    });
    static STEP: LazyLock<Regex> = LazyLock::new(|| byte_regex(r#"(?-u)\["?(?<step>[^"\[\]]+)"?\]"#));
    let Some(found) = FORM.captures(text.as_bytes()) else { return Vec::new() };
    let part = |name: &str| group(&found, name);
    let chain = text.split_once("through reference chain: ").and_then(|(_, rest)| rest.split([')', '\n']).next());
    let steps = STEP.captures_iter(chain.unwrap_or_default().as_bytes());
    let mut at: Vec<String> = steps.map(|step| group(&step, "step").to_owned()).collect();
    let key = [part("unknown"), part("missing")].concat();
    if !key.is_empty() && at.last() != Some(&key) {
        at.push(key);
    }
    let was = match Found::named(part("found")) {
        Found::Unknown if text.contains("Cannot map `null`") => Found::Unknown,
        Found::Unknown => Found::Present,
        named => named,
    };
    vec![if found.name("unknown").is_some() {
        Complaint::new(&at, Found::Present, Wanted::Absence)
    } else if found.name("missing").is_some() {
        Complaint::new(&at, Found::Absent, Wanted::Unknown)
    } else if found.name("members").is_some() {
        Complaint::new(&at, was, Wanted::OneOf(part("members").split(", ").map(Value::from).collect()))
    } else {
        Complaint::new(&at, was, wanted(part("type")))
    }]
}

fn wanted(class: &str) -> Wanted {
    let raw = class.split('<').next().unwrap_or_default();
    match raw.rsplit(['.', '$']).next().unwrap_or_default() {
        _ if raw.starts_with('[') || raw.ends_with("[]") => Wanted::Kind(JsonType::Array),
        "ArrayList" | "LinkedList" | "List" | "HashSet" | "Set" | "Collection" => Wanted::Kind(JsonType::Array),
        "int" | "long" | "double" | "float" | "short" | "Integer" | "Long" | "Double" | "Float" | "BigDecimal"
        | "BigInteger" => Wanted::Kind(JsonType::Number),
        "Instant" | "Date" | "OffsetDateTime" | "ZonedDateTime" => Wanted::named("datetime"),
        "LocalDateTime" => Wanted::OneOf(vec!["2024-01-15T12:00:00".into()]),
        name @ ("String" | "boolean" | "Boolean" | "LocalDate" | "Duration" | "UUID" | "URL" | "URI") => {
            Wanted::named(name)
        }
        _ => Wanted::Either(vec![JsonType::Object, JsonType::String, JsonType::Array]),
    }
}
