//! pydantic 2: under a heading, each path on a line of its own, and an indented message below it.

use std::sync::LazyLock;

use jsonschema::JsonType;
use regex::bytes::Regex;

use super::group;
use super::zod::literals;
use crate::base::json::byte_regex;
use crate::upstream::mend::complaint::{Complaint, Found, Wanted, kind};

pub fn read(text: &str) -> Vec<Complaint> {
    static ISSUE: LazyLock<Regex> = LazyLock::new(|| {
        byte_regex(
            r"(?m-u)^(?<path>\S.*)\n  (?<message>\S.*?) \[type=(?<code>\w+)(?:, input_value=.*, input_type=(?<input>\w+))?\]",
        )
    });
    let mut complaints = Vec::new();
    for found in ISSUE.captures_iter(text.as_bytes()) {
        let (line, message, code) = (group(&found, "path"), group(&found, "message"), group(&found, "code"));
        let at: Vec<String> =
            if line.contains(" validation error") { Vec::new() } else { line.split('.').map(str::to_owned).collect() };
        let input = kind(group(&found, "input"));
        let was = input.map_or(Found::Present, Found::Kind);
        let after = |words: &str| message.split_once(words).map_or("", |(_, rest)| rest);
        let bound = || literals(message).iter().find_map(serde_json::Value::as_f64).unwrap_or_default();
        let tag = || after("using ").split('\'').nth(1).unwrap_or_default();
        complaints.push(match code {
            "missing" => Complaint::new(&at, Found::Absent, Wanted::Unknown),
            "extra_forbidden" => Complaint::new(&at, was, Wanted::Absence),
            "union_tag_not_found" => Complaint::of_key(&at, tag(), Found::Absent, Wanted::Kind(JsonType::String)),
            "union_tag_invalid" => {
                Complaint::of_key(&at, tag(), Found::Present, Wanted::OneOf(literals(after("tags: "))))
            }
            "enum" | "literal_error" => Complaint::new(&at, was, Wanted::OneOf(literals(message))),
            "string_pattern_mismatch" => {
                Complaint::new(&at, was, Wanted::matching(after("pattern ").trim_matches('\'')))
            }
            "greater_than" | "greater_than_equal" | "too_short" | "string_too_short" => {
                Complaint::new(&at, was, Wanted::bounded(input, bound(), 1.0))
            }
            "less_than" | "less_than_equal" | "too_long" | "string_too_long" => {
                Complaint::new(&at, was, Wanted::bounded(input, bound(), -1.0))
            }
            "value_error" if message.contains("email address") => Complaint::new(&at, was, Wanted::named("email")),
            "time_delta_type" | "time_delta_parsing" => Complaint::new(&at, was, Wanted::named("duration")),
            // Such as `int_parsing`, `list_type` and `datetime_from_date_parsing`.
            _ => Complaint::new(&at, was, Wanted::named(code.split('_').next().unwrap_or_default())),
        });
    }
    complaints
}
