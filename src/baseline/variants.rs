//! Arguments that tell more than the generated ones, which are alike wherever nothing sets them apart.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::call::Call;
use super::view;
use crate::base::json::{leaves, text_of};

/// Above the page sizes that servers allow, and below what would be much work.
pub const LARGE: u64 = 1000;
const EDITED_ENDING: &str = "-edited";
const EDITED_NUMBER: u64 = 37;
const MAX_EDITS: usize = 6;

/// With a value of its own for each argument and two items in each list, so that a swap or a lost item shows.
/// Each step is taken only if `is_valid` agrees.
pub fn distinct(arguments: &Value, is_valid: &dyn Fn(&Value) -> bool) -> Value {
    let mut varied = arguments.clone();
    let mut singles = Vec::new();
    find_singles(arguments, "", &mut singles);
    for at in singles.iter().rev() {
        let item = varied.pointer(at).map_or(Value::Null, |list| list[0].clone());
        set(&mut varied, at, json!([item, item]));
    }
    let mut seen = HashSet::new();
    for (at, value) in scalars(&varied) {
        let mut other = value.clone();
        while seen.contains(&text_of(&other)) {
            other = next(&other);
        }
        // Only the value is judged here, since a list may have to be unique and is not yet.
        let mut alone = arguments.clone();
        set(&mut alone, &in_first_items(&at, &singles), other.clone());
        if is_valid(&alone) {
            seen.insert(text_of(&other));
            set(&mut varied, &at, other);
        }
    }
    for at in singles.iter().rev() {
        if let Some(Value::Array(items)) = varied.pointer_mut(at) {
            items.dedup();
        }
    }
    if is_valid(&varied) { varied } else { arguments.clone() }
}

/// With a large number for each one that a request carries, which shows where the tool caps it.
pub fn large(call: &Call, is_valid: &dyn Fn(&Value) -> bool) -> Value {
    let mut varied = call.arguments.clone();
    for (at, value) in scalars(&call.arguments) {
        let mut larger = varied.clone();
        set(&mut larger, &at, LARGE.into());
        if value.is_number() && call.passes_on(&value) && is_valid(&larger) {
            varied = larger;
        }
    }
    varied
}

/// Each with one value that no earlier call has stored, so that a write which stores nothing shows.
pub fn edited(arguments: &Value, is_valid: &dyn Fn(&Value) -> bool) -> Vec<Value> {
    let edit = |(at, value): (String, Value)| {
        let mut varied = arguments.clone();
        set(
            &mut varied,
            &at,
            value.as_str().map_or(EDITED_NUMBER.into(), |text| format!("{text}{EDITED_ENDING}").into()),
        );
        varied
    };
    scalars(arguments).into_iter().map(edit).filter(is_valid).take(MAX_EDITS).collect()
}

pub(super) fn is_edited(value: &Value) -> bool {
    *value == EDITED_NUMBER || value.as_str().is_some_and(|text| text.ends_with(EDITED_ENDING))
}

impl Call {
    /// Whether the value is in the query or the body of a request.
    pub(super) fn passes_on(&self, value: &Value) -> bool {
        self.requests.iter().any(|request| view::holds(&request.parameters(), value))
    }
}

/// The strings and numbers, with their pointers.
fn scalars(arguments: &Value) -> Vec<(String, Value)> {
    let mut found = Vec::new();
    leaves(arguments, &mut |at, leaf| {
        if leaf.is_string() || leaf.is_i64() {
            found.push((at.to_owned(), leaf.clone()));
        }
    });
    found
}

/// The pointers of the lists of one item, but for those inside another such list.
fn find_singles(value: &Value, at: &str, found: &mut Vec<String>) {
    match value {
        Value::Array(items) if items.len() == 1 => found.push(at.to_owned()),
        Value::Object(members) => {
            for (key, member) in members {
                find_singles(member, &crate::base::json::pointer::join(at, key), found);
            }
        }
        _ => {}
    }
}

/// The pointer of the value that one in an added item is a copy of.
fn in_first_items(at: &str, singles: &[String]) -> String {
    let in_first = |list: &String| Some(format!("{list}/0{}", at.strip_prefix(&format!("{list}/1"))?));
    singles.iter().find_map(in_first).unwrap_or_else(|| at.to_owned())
}

fn set(arguments: &mut Value, at: &str, value: Value) {
    if let Some(old) = arguments.pointer_mut(at) {
        *old = value;
    }
}

/// Another value of the same form: a date stays a date, and an address an address.
fn next(value: &Value) -> Value {
    let Some(text) = value.as_str() else { return value.as_i64().unwrap_or_default().wrapping_add(1).into() };
    let is_digit = |letter: char| letter.is_ascii_digit();
    let Some(last) = text.rfind(is_digit) else {
        let (start, rest) = text.split_at(text.find('@').unwrap_or(text.len()));
        return format!("{start}2{rest}").into();
    };
    let digit = text[last..=last].parse::<u8>().unwrap_or_default() + 1;
    format!("{}{digit}{}", &text[..last], &text[last + 1..]).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_values_are_set_apart_and_keep_their_form() {
        let (day, mail) = ("2024-01-15", "user@example.com");
        let given = json!({"a": "x", "b": "x", "c": "1", "d": 1, "from": day, "to": day, "cc": [mail], "on": [true]});
        let wanted = json!({
            "a": "x", "b": "x2", "c": "1", "d": 2, "from": day, "to": "2024-01-16",
            "cc": [mail, "user2@example.com"], "on": [true],
        });
        assert_eq!(distinct(&given, &|_| true), wanted);
    }

    #[test]
    fn what_the_schema_fixes_stays() {
        let given = json!({"a": "x", "mode": "x", "items": [{"kind": "x", "name": "x"}]});
        let is_valid = |arguments: &Value| arguments["mode"] == "x" && arguments["items"][0]["kind"] == "x";
        let items = json!([{"kind": "x", "name": "x2"}, {"kind": "x", "name": "x3"}]);
        assert_eq!(distinct(&given, &is_valid), json!({"a": "x", "mode": "x", "items": items}));
    }
}
