//! zod 3 and 4: the list of issues as JSON, or their English messages, each with its path before or after it.

use std::sync::LazyLock;

use jsonschema::JsonType;
use regex::bytes::{Captures, Regex};
use serde_json::Value;

use super::group;
use crate::base::json::{byte_regex, text_of};
use crate::upstream::mend::complaint::{Complaint, Found, Wanted, kind, path};

const MESSAGES: &[&str] = &[
    r"(?:Invalid input: e|E)xpected (?<expected>\w+), received (?<received>\w+)",
    concat!(
        r"Invalid (?:enum value\. Expected|discriminator value\. Expected|option: expected one of|literal value, expected|input: expected)",
        r#" (?<values>(?:(?:"[^"]*"|'[^']*'|-?[\d.]*\d|true|false|null)(?: ?\| ?)?)+)"#
    ),
    r#"Unrecognized key(?:s|\(s\) in object)?: (?<keys>(?:(?:, )?(?:"[^"]*"|'[^']*'))+)"#,
    r"(?:Too small: expected (?<small>\w+) to \w+ >=?|(?<small3>\w+) must (?:contain at least|be greater than(?: or equal to)?) )(?<least>-?\d+)(?: characters| items| \w+\(s\))?",
    r"(?:Too big: expected (?<big>\w+) to \w+ <=?|(?<big3>\w+) must (?:contain at most|be less than(?: or equal to)?) )(?<most>-?\d+)(?: characters| items| \w+\(s\))?",
    r"Invalid string: must match pattern /(?<pattern>\S+)/",
    r"Invalid (?:ISO )?(?<format>(?i:url|email|uuid|guid|datetime|date|time|duration))(?: address)?\b",
    r"(?<bare>Required|Invalid input)\b",
];

pub fn issues(text: &str) -> Vec<Complaint> {
    let list = text.match_indices('[').take(10).find_map(|(start, _)| {
        let issues: Vec<Value> = serde_json::Deserializer::from_str(&text[start..]).into_iter().next()?.ok()?;
        (!issues.is_empty() && issues.iter().all(|issue| issue["path"].is_array())).then_some(issues)
    });
    list.iter().flatten().flat_map(|issue| of_issue(issue, &[])).collect()
}

fn of_issue(issue: &Value, outer: &[String]) -> Vec<Complaint> {
    let list = |key: &str| issue[key].as_array().into_iter().flatten();
    let text = |key: &str| issue[key].as_str().unwrap_or_default();
    let steps = list("path").map(text_of);
    let at: Vec<String> = outer.iter().cloned().chain(steps).collect();
    let sized = kind(text("origin")).or_else(|| kind(text("type")));
    let bound = |key: &str| issue[key].as_f64().unwrap_or_default();
    let (found, wanted) = match text("code") {
        "invalid_type" => {
            let said = text("message").rsplit_once("received ").map_or("", |(_, received)| received);
            (Found::named(issue["received"].as_str().unwrap_or(said)), expected(text("expected")))
        }
        "invalid_literal" => (Found::Unknown, Wanted::OneOf(vec![issue["expected"].clone()])),
        _ if list("options").chain(list("values")).next().is_some() => {
            (Found::Unknown, Wanted::OneOf(list("options").chain(list("values")).cloned().collect()))
        }
        "invalid_format" if text("format") == "regex" => {
            (Found::Present, Wanted::matching(text("pattern").trim_matches('/')))
        }
        "invalid_format" => (Found::Present, Wanted::named(text("format"))),
        "invalid_string" => (Found::Present, Wanted::named(text("validation"))),
        "too_small" => (Found::Present, Wanted::bounded(sized, bound("minimum"), 1.0)),
        "too_big" => (Found::Present, Wanted::bounded(sized, bound("maximum"), -1.0)),
        "unrecognized_keys" => return unrecognized(&at, list("keys")),
        "invalid_union" => {
            // The paths in a branch start at the root in zod 3, and at the union in zod 4.
            let of_3 = list("unionErrors").map(|branch| (&branch["issues"], outer));
            let branches = of_3.chain(list("errors").map(|branch| (branch, &at[..])));
            let read = |(issues, outer): (&Value, &[String])| -> Vec<Complaint> {
                issues.as_array().into_iter().flatten().flat_map(|issue| of_issue(issue, outer)).collect()
            };
            // A branch that refuses only what is inside the value is the one that it was meant for.
            let refuses_whole = |branch: &Vec<Complaint>| branch.iter().any(|complaint| complaint.path == at);
            match branches.map(read).min_by_key(refuses_whole) {
                Some(branch) => return branch,
                None => (Found::Unknown, Wanted::Unknown),
            }
        }
        _ => (Found::Unknown, Wanted::Unknown),
    };
    vec![Complaint::new(&at, found, wanted)]
}

pub fn messages(text: &str) -> Vec<Complaint> {
    static FORM: LazyLock<Regex> = LazyLock::new(|| {
        let path = r"[\w.\[\]$@/-]";
        let after = format!(r#"(?:, received '[^']*')?(?:\s+(?:\xE2\x86\x92 )?at "?(?<after>{path}+))?"#);
        byte_regex(&format!(r"(?-u)(?:(?<before>{path}*)(?<colon>: ))?(?:{}){after}", MESSAGES.join("|")))
    });
    FORM.captures_iter(text.as_bytes()).flat_map(|found| of_message(&found)).collect()
}

fn of_message(found: &Captures<'_>) -> Vec<Complaint> {
    let part = |name: &str| group(found, name);
    let has = |name: &str| found.name(name).is_some();
    let at = path(if has("after") { part("after") } else { part("before") });
    let bounded = |sized: String, bound: &str, inwards| {
        Wanted::bounded(kind(&sized), part(bound).parse().unwrap_or_default(), inwards)
    };
    let (was, wanted) = if has("expected") {
        (Found::named(part("received")), expected(part("expected")))
    } else if has("values") {
        (Found::Unknown, Wanted::OneOf(literals(part("values"))))
    } else if has("keys") {
        return unrecognized(&at, literals(part("keys")).iter());
    } else if has("least") {
        (Found::Present, bounded([part("small"), part("small3")].concat(), "least", 1.0))
    } else if has("most") {
        (Found::Present, bounded([part("big"), part("big3")].concat(), "most", -1.0))
    } else if has("pattern") {
        (Found::Present, Wanted::matching(part("pattern")))
    } else if !has("colon") && !has("after") {
        // With no path, anyone may have written these words.
        return Vec::new();
    } else if has("format") {
        (Found::Kind(JsonType::String), Wanted::named(part("format")))
    } else {
        (if part("bare") == "Required" { Found::Absent } else { Found::Unknown }, Wanted::Unknown)
    };
    vec![Complaint::new(&at, was, wanted)]
}

/// zod 3 gives the members of an enum in the place of a type.
fn expected(name: &str) -> Wanted {
    if name.starts_with('\'') { Wanted::OneOf(literals(name)) } else { Wanted::named(name) }
}

fn unrecognized<'v>(at: &[String], keys: impl Iterator<Item = &'v Value>) -> Vec<Complaint> {
    keys.filter_map(Value::as_str).map(|key| Complaint::of_key(at, key, Found::Present, Wanted::Absence)).collect()
}

/// The quoted texts, numbers and booleans in a list of them.
pub fn literals(list: &str) -> Vec<Value> {
    static LITERAL: LazyLock<Regex> =
        LazyLock::new(|| byte_regex(r#"(?-u)"(?<a>[^"]*)"|'(?<b>[^']*)'|(?<json>-?[\d.]*\d|(?i:true|false)|null)"#));
    let value = |found: Captures<'_>| {
        serde_json::from_str(&group(&found, "json").to_lowercase())
            .unwrap_or_else(|_| Value::from([group(&found, "a"), group(&found, "b")].concat()))
    };
    LITERAL.captures_iter(list.as_bytes()).map(value).collect()
}
