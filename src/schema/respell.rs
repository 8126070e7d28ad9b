//! Respells the patterns and references that clients read in one way and our validator in another.

use std::borrow::Cow;
use std::sync::LazyLock;

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use regex::bytes::Regex;
use serde_json::Value;

use super::walk;
use crate::base::json;

/// `\b` and `\B` by way of `\w`, which the validator does read as ASCII.
const BOUNDARIES: [(&str, &str); 2] =
    [(r"\b", r"(?:(?<=\w)(?!\w)|(?<!\w)(?=\w))"), (r"\B", r"(?:(?<=\w)(?=\w)|(?<!\w)(?!\w))")];
/// What the fragment of a URI cannot hold as it is.
const NOT_IN_FRAGMENT: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'#')
    .add(b'<')
    .add(b'>')
    .add(b'[')
    .add(b'\\')
    .add(b']')
    .add(b'^')
    .add(b'`')
    .add(b'{')
    .add(b'|')
    .add(b'}');

/// Each character or escape of a pattern, and whether it is inside a class.
pub fn tokens(pattern: &str) -> impl Iterator<Item = (usize, &str, bool)> {
    let (mut letters, mut in_class) = (pattern.char_indices(), false);
    std::iter::from_fn(move || {
        let (start, letter) = letters.next()?;
        if letter == '\\' {
            letters.next();
        }
        let (token, was_in_class) = (&pattern[start..letters.offset()], in_class);
        in_class = token != "]" && (in_class || token == "[");
        Some((start, token, was_in_class))
    })
}

/// Respells what JavaScript, Go, Java or Python accept and our engine does not, such as `[\w-.]`.
pub fn mended(pattern: &str) -> String {
    let is_class_escape =
        |text: &str| text.strip_prefix('\\').is_some_and(|rest| rest.starts_with(['w', 'd', 's', 'W', 'D', 'S']));
    let (mut mended, mut previous) = (String::new(), "");
    for (start, token, in_class) in tokens(pattern) {
        let ahead = &pattern[start + token.len()..];
        mended += match token {
            "-" if in_class && (is_class_escape(previous) || is_class_escape(ahead)) => r"\-",
            "[" if !in_class && ahead.starts_with("^]") => r"[\s\S",
            "\\Z" => "$",
            other => other,
        };
        previous = token;
    }
    mended
}

/// To JavaScript a word is made of ASCII letters, and to our engine of any.
pub fn with_ascii_boundaries(pattern: &str) -> String {
    let respelt = |token| BOUNDARIES.iter().find(|(escape, _)| *escape == token).map(|(_, ascii)| *ascii);
    tokens(pattern).map(|(_, token, in_class)| respelt(token).filter(|_| !in_class).unwrap_or(token)).collect()
}

/// Undoes [`with_ascii_boundaries`], for a message.
pub fn as_declared(pattern: &str) -> String {
    BOUNDARIES.iter().fold(pattern.to_owned(), |pattern, (escape, ascii)| pattern.replace(ascii, escape))
}

/// Go and Rust know `[[:alpha:]]`. JavaScript's older syntax takes it too, but for something else.
pub fn has_posix_class(document: &Value) -> bool {
    static CLASS: LazyLock<Regex> = LazyLock::new(|| json::byte_regex(r"\[.*\[:\^?[a-z]{4,6}:\].*\]"));
    let subschemas = walk::subschemas(document);
    let mut patterns = subschemas.iter().flat_map(|(at, keywords)| walk::patterns(at, keywords));
    patterns.any(|(_, pattern)| CLASS.is_match(pattern.as_bytes()))
}

/// Generators leave a space or an umlaut in a `$ref` as it is, and clients follow it.
pub fn with_encoded_references(document: &Value) -> Cow<'_, Value> {
    let mut encoded = Cow::Borrowed(document);
    let mut open = vec![(String::new(), document)];
    while let Some((at, schema)) = open.pop() {
        if let Some((base, fragment)) = schema.get("$ref").and_then(|reference| reference.as_str()?.split_once('#'))
            && let Cow::Owned(fragment) = utf8_percent_encode(fragment, NOT_IN_FRAGMENT).into()
            && let Some(reference) = encoded.to_mut().pointer_mut(&format!("{at}/$ref"))
        {
            *reference = format!("{base}#{fragment}").into();
        }
        open.extend(walk::children(schema, &at));
        // A target may also lie under a keyword that is not JSON Schema's, such as `components`.
        let unknown = schema.as_object().into_iter().flatten().filter(|(keyword, value)| {
            value.is_object()
                && !walk::holds_schemas(keyword)
                && !matches!(keyword.as_str(), "const" | "default" | "example")
        });
        open.extend(unknown.map(|(keyword, value)| (json::pointer::join(&at, keyword), value)));
    }
    encoded
}
