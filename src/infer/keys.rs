//! Tells the keys of a map, which are data, from the names of fields.

use jsonschema::JsonType;
use serde_json::Value;

use crate::base::json::Node;

const LONGEST_NAME: usize = 64;

/// Whether no field would have this name: a number, a date, a random id, an address or a path.
pub fn is_data(key: &str) -> bool {
    let is_numeric = key.trim_start_matches(['-', '+', '#']).starts_with(|first: char| first.is_ascii_digit())
        && (digits(key) >= 4 || !key.contains(char::is_alphabetic));
    let has_date = key.as_bytes().windows(7).any(|part| {
        part.iter().enumerate().all(|(at, byte)| if at == 4 { *byte == b'-' } else { byte.is_ascii_digit() })
    });
    let is_random = |word: &str| {
        let turns = word.as_bytes().windows(2).filter(|pair| pair[0].is_ascii_digit() != pair[1].is_ascii_digit());
        word.len() >= 6 && (turns.count() >= 4 || digits(word) >= 5)
    };
    let is_address = key.contains("://")
        || key.trim_start_matches(['.', '~']).starts_with('/')
        || key.split_once('@').is_some_and(|(user, host)| !user.is_empty() && host.contains('.'));
    is_numeric
        || has_date
        || is_address
        || key.len() > LONGEST_NAME
        || key.split(|letter: char| !letter.is_ascii_alphanumeric()).any(is_random)
}

/// Whether the keys, each of which might name a field, look like data when taken together.
pub fn suggest_a_map(object: Node<'_>, arguments: &Value) -> bool {
    let mut kinds = object.members().map(|(_, value)| value.kind()).filter(|kind| *kind != JsonType::Null);
    let Some(kind) = kinds.next().filter(|first| kinds.all(|kind| kind == *first)) else { return false };
    let (count, holds_more) = (object.count(), matches!(kind, JsonType::Object | JsonType::Array));
    let all = |test: &dyn Fn(&str) -> bool| object.members().all(|(key, _)| test(&key));
    let is_code = |key: &str| (2..=5).contains(&key.len()) && key.bytes().all(|byte| byte.is_ascii_uppercase());
    let repeats_its_key =
        |key: &str, value: Node<'_>| value.members().any(|(_, inner)| inner.as_str().is_some_and(|text| text == key));
    (all(&|key| digits(key) > 0) && (holds_more || are_ids(object)))
        || (count >= if holds_more { 2 } else { 3 } && all(&is_code))
        || (count >= 2 && all(&|key| key.contains(['/', '.']) && !key.contains(' ')))
        || all(&|key| is_among(key, arguments))
        || object.members().all(|(key, value)| repeats_its_key(&key, value))
        || 2 * object.members().filter(|(key, _)| is_data(key)).count() > count
}

/// As `user_17` and `user_42` are, and neither `line1` and `line2` nor `md5` and `sha256`.
fn are_ids(object: Node<'_>) -> bool {
    let stem = |key: &str| key.trim_end_matches(|letter: char| letter.is_ascii_digit()).to_owned();
    let Some((first, _)) = object.members().next() else { return false };
    let (shared, count) = (stem(&first), object.count());
    let number = |key: &str| key.strip_prefix(&shared)?.parse::<usize>().ok();
    let is_long = |key: &str| {
        digits(key) >= 3 && key.contains(|letter: char| !letter.is_ascii_lowercase() && !letter.is_ascii_digit())
    };
    match object.members().map(|(key, _)| number(&key)).collect::<Option<Vec<usize>>>() {
        Some(numbers) if count > 1 => numbers.iter().any(|number| *number > count),
        _ => object.members().all(|(key, _)| is_long(&key)),
    }
}

fn digits(text: &str) -> usize {
    text.bytes().filter(u8::is_ascii_digit).count()
}

/// Whether the call sent this string.
pub fn is_among(text: &str, arguments: &Value) -> bool {
    match arguments {
        Value::String(sent) => sent == text,
        Value::Array(items) => items.iter().any(|item| is_among(text, item)),
        Value::Object(members) => members.values().any(|member| is_among(text, member)),
        _ => false,
    }
}
