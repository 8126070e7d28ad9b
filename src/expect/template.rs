//! Text with `${...}` in it. A suite's variables are filled in when it is loaded, and its
//! captures when the test runs.

use std::collections::BTreeMap;

use serde_json::Value;

pub const CAPTURE_PREFIX: &str = "capture:";

/// Captured values by name.
pub type Captured = BTreeMap<String, Value>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Piece<'a> {
    Literal(&'a str),
    /// What stands between the braces, without padding.
    Reference(&'a str),
}

/// `$$` is `$`. Braces that do not start with a name, such as `${a.b}`, stay as they are.
pub fn pieces(mut text: &str) -> impl Iterator<Item = Piece<'_>> {
    std::iter::from_fn(move || {
        let (piece, rest) = match text.find('$') {
            _ if text.is_empty() => return None,
            None => (Piece::Literal(text), ""),
            Some(0) if text.starts_with("$$") => (Piece::Literal("$"), &text[2..]),
            Some(0) => reference(text).unwrap_or((Piece::Literal("$"), &text[1..])),
            Some(dollar) => (Piece::Literal(&text[..dollar]), &text[dollar..]),
        };
        text = rest;
        Some(piece)
    })
}

fn reference(text: &str) -> Option<(Piece<'_>, &str)> {
    let inside = text.strip_prefix("${")?.trim_start();
    let (name, after) = inside.split_at(inside.find(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_')?);
    let goes_on = is_name(name) && after.trim_start().starts_with([':', '}']);
    let (body, rest) = goes_on.then(|| inside.split_once('}'))??;
    Some((Piece::Reference(body.trim_end()), rest))
}

pub fn is_name(text: &str) -> bool {
    text.starts_with(|first: char| !first.is_ascii_digit())
        && text.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
}

/// Text that reads back as `text` itself.
pub fn escape(text: &str) -> String {
    text.replace('$', "$$")
}

pub fn capture_reference(name: &str) -> String {
    format!("${{{CAPTURE_PREFIX}{name}}}")
}

/// The names of the captures that the strings of `value` refer to.
pub fn captures_in(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => pieces(text).filter_map(capture_name).collect(),
        Value::Array(items) => items.iter().flat_map(captures_in).collect(),
        Value::Object(members) => members.values().flat_map(captures_in).collect(),
        _ => Vec::new(),
    }
}

fn capture_name(piece: Piece<'_>) -> Option<&str> {
    let Piece::Reference(body) = piece else { return None };
    body.strip_prefix(CAPTURE_PREFIX).map(str::trim)
}

/// Fills in the captures. A string that is one reference and nothing else keeps the value's type.
pub fn fill(template: &Value, captured: &Captured) -> Value {
    let value_of = |piece| capture_name(piece).and_then(|name| captured.get(name));
    let text_of = |piece| match (piece, value_of(piece)) {
        (_, Some(Value::String(text))) => text.clone(),
        (_, Some(value)) => value.to_string(),
        (Piece::Literal(text) | Piece::Reference(text), None) => text.to_owned(),
    };
    match template {
        Value::String(text) => match pieces(text).collect::<Vec<_>>().as_slice() {
            [only] if let Some(value) = value_of(*only) => value.clone(),
            pieces => pieces.iter().copied().map(text_of).collect::<String>().into(),
        },
        Value::Array(items) => items.iter().map(|item| fill(item, captured)).collect(),
        Value::Object(members) => members.iter().map(|(key, member)| (key, fill(member, captured))).collect(),
        other => other.clone(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn escaped_text_is_never_expanded(before in "[${}:a é]{0,10}", after in "(\\$|\\{|\\}|capture:|id){0,6}") {
            let template = format!("{}-{}{}", escape(&before), capture_reference("id"), escape(&after));
            let filled = fill(&json!(template), &Captured::from([("id".into(), json!("${capture:id}"))]));
            prop_assert_eq!(filled, json!(format!("{before}-${{capture:id}}{after}")));
        }

        #[test]
        fn text_with_no_reference_and_no_double_dollar_stays(text in "(\\$\\{a\\.b\\}|\\$\\{a-b\\}|\\$x|\\$\\{1\\}|[a-z{} ]){0,8}") {
            prop_assert_eq!(fill(&json!(text), &Captured::new()), json!(text));
        }
    }
}
