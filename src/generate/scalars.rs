//! Plausible strings and numbers for a place in a schema.

use std::sync::LazyLock;

use regex::bytes::Regex;
use serde_json::{Value, json};

use super::{described, names, pattern};
use crate::schema::formats;
use crate::schema::shape::Shape;

pub const LONGEST_STRING: usize = 10_000;

const BY_FORMAT: &[(&str, &str)] = &[
    ("date-time", "2024-01-15T12:00:00Z"),
    ("date", "2024-01-15"),
    ("time", "12:00:00Z"),
    ("duration", "PT1S"),
    ("email", "user@example.com"),
    ("idn-email", "user@example.com"),
    ("hostname", "example.com"),
    ("idn-hostname", "example.com"),
    ("ipv4", "192.0.2.1"),
    ("ipv6", "2001:db8::1"),
    ("uri", "https://example.com/"),
    ("url", "https://example.com/"),
    ("iri", "https://example.com/"),
    ("uri-reference", "https://example.com/"),
    ("uuid", "3f2b8c1e-5d47-4a9b-8c36-1e7f0a9d2b54"),
    ("json-pointer", "/example"),
    ("regex", "example"),
    ("byte", "ZXhhbXBsZQ=="),
];

/// By a word of the argument's name.
const BY_WORD: &[(&[&str], &[&str])] = &[
    (&["timezone", "tz", "zone"], &["UTC", "Europe/London"]),
    (&["url", "uri", "link", "href"], &["https://example.com/"]),
    (&["email"], &["user@example.com"]),
    (&["date", "since", "until", "day"], &["2024-01-15", "2024-01-15T12:00:00Z"]),
    (&["time", "timestamp", "datetime"], &["12:00", "2024-01-15T12:00:00Z"]),
    (&["city", "location", "place", "address"], &["London", "New York"]),
    (&["country"], &["US"]),
    (&["currency"], &["USD"]),
    (&["language", "lang", "locale"], &["en", "python"]),
    (&["host", "hostname", "domain"], &["example.com"]),
    (&["ip"], &["192.0.2.1"]),
    (&["color", "colour", "hex"], &["#336699"]),
    (&["version"], &["1.0.0"]),
    (&["branch", "ref", "revision", "commit"], &["HEAD", "main"]),
    (&["sql"], &["SELECT 1"]),
    (&["expression", "formula", "equation"], &["1 + 2", "x"]),
    (&["json"], &[r#"{"a":1}"#]),
    (&["glob", "pattern"], &["*", "a"]),
    (&["query", "q", "search", "keyword", "term"], &["a", "example"]),
    (&["range", "cell"], &["A1"]),
    (&["id"], &["1"]),
];

/// A string of that format, however an API's description spells it.
pub fn of_format(format: &str) -> Option<Value> {
    let sample = match formats::usual_name(format).as_str() {
        "iso-date-time" => "2024-01-15T12:00:00Z",
        "iso-time" => "12:00:00Z",
        "json-pointer-uri-fragment" => "#/example",
        "relative-json-pointer" => "0/example",
        usual => BY_FORMAT.iter().find(|(name, _)| *name == usual)?.1,
    };
    Some(sample.into())
}

pub fn has_format(shape: &Shape<'_>) -> bool {
    shape.text("format").is_some_and(|format| BY_FORMAT.iter().any(|(name, _)| *name == format))
}

/// `reader` is the tool's name if it only reads, and `folder` the server's working directory.
pub fn strings(shape: &Shape<'_>, name: &str, reader: Option<&str>, folder: Option<&str>, seed: u64) -> Vec<Value> {
    let description = shape.text("description").unwrap_or_default();
    let (shortest, longest) = shape.size_range("minLength", "maxLength");
    let formatted = BY_FORMAT
        .iter()
        .filter(|(format, _)| shape.text("format") == Some(format))
        .map(|(_, sample)| (*sample).to_owned());
    let mut texts: Vec<String> = formatted.collect();
    match reader {
        _ if !texts.is_empty() => {}

        Some(tool) if names::is_path(name, description) => {
            let wants_folder = names::has_any(
                &format!("{name} {tool}"),
                &["dir", "directory", "folder", "list", "search", "tree", "repo"],
            );
            let paths = if wants_folder || !names::has_any(&format!("{name} {tool}"), &["file", "read"]) {
                [".", "README.md"]
            } else {
                ["README.md", "."]
            };
            let absolute = |path: &str| Some(format!("{}{}", folder?, if path == "." { "" } else { "/README.md" }));
            texts.extend(paths.into_iter().flat_map(|path| [Some(path.to_owned()), absolute(path)]).flatten());
        }
        _ => {
            texts.extend(described::json_texts(shape));
            texts.extend(quoted_examples(description));
            texts.extend(described::listed_values(description));
            let name = if names::is_query(name) && description.contains("SQL") {
                "sql"
            } else if names::has_any(description, &["commit"])
                && names::has_any(description, &["branch", "hash", "tag"])
            {
                "commit"
            } else if speaks_of_time(name, description) {
                texts.push("2024-01-15T12:00:00Z".into());
                "date"
            } else {
                name
            };
            let by_word =
                BY_WORD.iter().filter(|(words, _)| names::has_any(name, words)).flat_map(|(_, samples)| *samples);
            texts.extend(by_word.map(|sample| (*sample).to_owned()));
            texts.extend(names::quoted(description).into_iter().take(3));
            texts.push(if seed == 0 { "example".into() } else { format!("example{}", seed % 1000) });
        }
    }
    texts.extend(
        shape.all("pattern").filter_map(Value::as_str).flat_map(|pattern| pattern::samples(pattern, shortest, seed)),
    );
    let sized = |text: &String| {
        text.chars()
            .chain(std::iter::repeat('a'))
            .take(text.chars().count().max(shortest.min(LONGEST_STRING)).min(longest))
            .collect::<String>()
    };
    texts.iter().cloned().chain(texts.iter().map(sized)).map(Value::from).collect()
}

/// `start` and `end` are mostly moments, where they are text.
fn speaks_of_time(name: &str, description: &str) -> bool {
    static FORM: LazyLock<Regex> =
        LazyLock::new(|| crate::base::json::byte_regex(r"(?i-u)rfc ?3339|iso.?8601 (date.?time|time)|iso timestamp"));
    matches!(name, "start" | "end") || FORM.is_match(description.as_bytes())
}

/// What a description gives as an example: `e.g. 'Oslo'`, `such as "en"`, `(e.g., AAPL)`.
fn quoted_examples(description: &str) -> Vec<String> {
    static EXAMPLE: LazyLock<Regex> = LazyLock::new(|| {
        crate::base::json::byte_regex(
            r#"(?i-u)(?:e\.g\.|examples?|such as|like|one of|default)[^'"`\n]{0,12}['"`]([^'"`\n]{1,80})['"`]|(?:e\.g\.|example:),? ([^\s,;)'"`]*[^\s,;).'"`])"#,
        )
    });
    let examples = EXAMPLE.captures_iter(description.as_bytes()).filter_map(|found| found.get(1).or(found.get(2)));
    examples.take(2).map(|example| String::from_utf8_lossy(example.as_bytes()).into_owned()).collect()
}

/// Small numbers first, then ones at and between the bounds.
pub fn numbers(shape: &Shape<'_>, name: &str) -> Vec<Value> {
    let usual: &[f64] = if names::has_any(name, &["offset", "skip", "start", "index", "cursor"]) {
        &[0.0, 1.0]
    } else if names::has_any(name, &["limit", "max", "size", "top"]) {
        &[5.0, 1.0]
    } else if names::has_any(name, &["year"]) {
        &[2024.0]
    } else {
        &[1.0, 2.0, 4.0, 0.0]
    };
    let (low, high) = (shape.lower_bound().map(|bound| bound.limit), shape.upper_bound().map(|bound| bound.limit));
    let between = low.zip(high).map(|(low, high)| low.midpoint(high));
    let near: Vec<f64> = usual.iter().copied().chain(edges(shape)).chain(between).collect();
    let multiples = shape
        .all("multipleOf")
        .filter_map(Value::as_f64)
        .flat_map(|step| near.iter().flat_map(move |near| [(near / step).ceil() * step, (near / step).floor() * step]));
    near.iter().copied().chain(multiples).map(number).collect()
}

/// The numbers at each bound and just to either side of it.
pub fn edges(shape: &Shape<'_>) -> impl Iterator<Item = f64> + use<> {
    let around = |limit: f64, inwards: f64| {
        [limit, (limit + inwards).round(), limit + inwards / 2.0, limit - inwards, limit - inwards / 2.0]
    };
    let low = shape.lower_bound().map(|bound| around(bound.limit, 1.0));
    low.into_iter().chain(shape.upper_bound().map(|bound| around(bound.limit, -1.0))).flatten()
}

/// A whole number is written without a fraction, which typed servers insist on.
pub fn number(number: f64) -> Value {
    if number.fract() == 0.0 && number.abs() < 9e18 { json!(number as i64) } else { json!(number) }
}
