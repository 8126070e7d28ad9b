//! Reads the faults of a result out of the error that the server's validator sent in its place.

use std::sync::LazyLock;

use regex::bytes::Regex;
use serde_json::Value;

use super::fault::{Fault, Nature};
use crate::base::json::{self, byte_regex, pointer};
use crate::rules::rejection;
use crate::schema::Schema;

const MAX_TEXT: usize = 100_000;
const MAX_ISSUES: usize = 100;

/// As zod, pydantic, ajv and the validators of Python, Go and Java word it. The first that matches counts.
const NATURES: [(Nature, &str); 5] = [
    (
        Nature::Absent,
        r#"received"?:? ?"?undefined|field required|required propert|missing propert|required at |"required"|is required"#,
    ),
    (Nature::Null, r#"received"?:? ?"?null|input_value=None\b|\bNone is not|got:? "?null|has type "null"|null found"#),
    (Nature::ExtraKey, r"unrecognized.key|extra.(inputs|forbidden)|additional ?propert"),
    (
        Nature::BadValue,
        concat!(
            r"\bnan\b|infinity|invalid.(ur[li]|uuid|guid|e-?mail|iso|date|time|string|format|option|enum|value|literal)",
            r"|too.(small|big|short|long)|pattern|_parsing|\benum\b|literal_error|one of|is not a '|(greater|less) than",
            r"|minimum|maximum|m(in|ax)length|at (least|most)|multiple ?of|does not match '|was expected|\bconst\b"
        ),
    ),
    (
        Nature::WrongType,
        r#"invalid.type|expected \w+, (received|but got)|not of type|_type,|has type "|got \w+, want|found, \w+ expected|must be (string|number|integer|boolean|object|array)"#,
    ),
];

/// Also says whether the validator is one that lists every fault.
pub fn of(text: &str, schema: &Schema) -> (Vec<Fault>, bool) {
    // The list may be inside a JSON string.
    let text = json::cut(text, MAX_TEXT);
    let text = if text.trim_start().starts_with('{') { text.replace("\\\"", "\"").replace("\\n", "\n") } else { text };
    let listed = of_zod(&text).or_else(|| of_pydantic(&text)).or_else(|| of_lines(&text));
    let lists_all = listed.as_ref().is_some_and(|issues| issues.len() <= MAX_ISSUES);
    let issues = listed.unwrap_or_else(|| vec![text]);
    (issues.into_iter().take(MAX_ISSUES).map(|words| fault(words, schema)).collect(), lists_all)
}

fn fault(words: String, schema: &Schema) -> Fault {
    static FORMS: LazyLock<[Regex; 5]> =
        LazyLock::new(|| NATURES.map(|(_, form)| byte_regex(&format!("(?i-u){form}"))));
    static MISSING: LazyLock<Regex> = LazyLock::new(|| {
        byte_regex(r#"(?-u)'(\w+)' is a required|(?:missing propert\w+|required property):? \[?['"](\w+)"#)
    });
    static PLACE: LazyLock<Regex> =
        LazyLock::new(|| byte_regex(r#"(?m-u) at \S+$|"path":\[[^\]]*\]|errors? for \w+\n.*"#));
    // A key such as `pattern` says nothing of the fault.
    let said = PLACE.replace_all(words.as_bytes(), &b" at "[..]);
    let nature = FORMS.iter().position(|form| form.is_match(&said)).map_or(Nature::Unknown, |index| NATURES[index].0);
    let mut at = rejection::named_place(&words, schema);
    if let Some(key) = MISSING.captures(words.as_bytes()).and_then(|found| found.get(1).or(found.get(2))) {
        at = Some(pointer::join(&at.unwrap_or_default(), &String::from_utf8_lossy(key.as_bytes())));
    }
    Fault { nature, at, found: None, words: Some(words) }
}

/// A JSON list of objects, each with a `path`.
fn of_zod(text: &str) -> Option<Vec<String>> {
    text.match_indices('[').take(5).find_map(|(start, _)| {
        let issues: Vec<Value> = serde_json::Deserializer::from_str(&text[start..]).into_iter().next()?.ok()?;
        let is_list = !issues.is_empty() && issues.iter().all(|issue| issue["path"].is_array());
        is_list.then(|| issues.iter().map(Value::to_string).collect())
    })
}

/// A heading, then each place on a line of its own with indented lines below it.
fn of_pydantic(text: &str) -> Option<Vec<String>> {
    let (_, rest) = text.split_once(" validation error")?;
    let mut issues: Vec<String> = Vec::new();
    for line in rest.lines().skip(1) {
        if line.starts_with(' ') {
            *issues.last_mut()? += &format!("{line}\n");
        } else if !line.is_empty() {
            issues.push(format!("error for result\n{line}\n"));
        }
    }
    (!issues.is_empty()).then_some(issues)
}

/// A line for each, which ends in `at PLACE`.
fn of_lines(text: &str) -> Option<Vec<String>> {
    let has_place = |line: &str| line.rsplit_once(" at ").is_some_and(|(_, place)| !place.contains(' '));
    text.lines().all(has_place).then(|| text.lines().map(str::to_owned).collect())
}
