//! Text that came from outside. It can be shown only in the form that is safe to show.

use std::fmt;
use std::path::Path;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};

use regex::bytes::Regex;
use serde::{Deserialize, Serialize, Serializer};

use super::{json, secrets};

static HIDES_DATA: AtomicBool = AtomicBool::new(false);

/// Text that a server or a suite has a part in. It is printed and serialised with its secrets masked, and
/// under `--values hide` without the paths of requests.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
pub struct Text(String);

impl Text {
    /// To compare or to look up, never to show.
    pub fn raw(&self) -> &str {
        &self.0
    }

    /// The JSON value that it spells, with the secrets in its strings masked.
    pub fn to_json(&self) -> serde_json::Value {
        let mut value = serde_json::from_str(&self.0).unwrap_or_default();
        json::rewrite_texts(&mut value, &secrets::mask);
        value
    }
}

impl<T: Into<String>> From<T> for Text {
    fn from(text: T) -> Self {
        Self(text.into())
    }
}

impl fmt::Display for Text {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = secrets::mask(&self.0);
        if HIDES_DATA.load(Ordering::Relaxed) {
            formatter.write_str(&without_paths(&text))
        } else {
            formatter.write_str(&text)
        }
    }
}

impl Serialize for Text {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// Data of a call, which may be private. It may be absent, and under `--values hide` it seems to be.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Data(Option<Text>);

impl Data {
    pub fn new(text: impl Into<Option<String>>) -> Self {
        Self(text.into().map(Text))
    }

    pub fn hide_all() {
        HIDES_DATA.store(true, Ordering::Relaxed);
    }

    pub fn shown(&self) -> Option<String> {
        self.0.as_ref().filter(|_| !HIDES_DATA.load(Ordering::Relaxed)).map(Text::to_string)
    }
}

/// The path in `GET /users/7` may hold data. That in `GET /users/{id}` holds none: a real path has its braces escaped.
fn without_paths(text: &str) -> String {
    static REQUEST: LazyLock<Regex> = LazyLock::new(|| {
        let methods = "GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS|TRACE|QUERY|PROPFIND|PROPPATCH|MKCOL|COPY|MOVE|LOCK|UNLOCK|REPORT|SEARCH";
        json::byte_regex(&format!(r"(?-u)\b(?:{methods}) (?<target>[\w.:\[\]-]*/[^\s`]*[^\s`:,.])"))
    });
    let (mut shown, mut done) = (String::new(), 0);
    for target in REQUEST.captures_iter(text.as_bytes()).filter_map(|request| request.name("target")) {
        let path = &text[target.range()];
        if !(path.starts_with('/') && path.contains('{')) {
            shown = shown + &text[done..target.start()] + secrets::MASK;
            done = target.end();
        }
    }
    shown + &text[done..]
}

/// A line of a file. The path is absolute until `locate` makes it relative to the repository.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Line {
    pub file: String,
    pub line: usize,
}

impl Line {
    pub fn new(file: &Path, line: usize) -> Self {
        Self { file: file.to_string_lossy().into_owned(), line }
    }
}

impl fmt::Display for Line {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}", self.file, self.line)
    }
}
