//! Text that came from outside. It can be shown only in the form that is safe to show.

use std::fmt;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use serde::{Deserialize, Serialize, Serializer};

use super::{json, secrets};

static HIDES_DATA: AtomicBool = AtomicBool::new(false);
static HIDES_PATHS: AtomicBool = AtomicBool::new(false);

/// Text that a server or a suite has a part in. It is printed and serialised with its secrets masked.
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
        formatter.write_str(&secrets::mask(&self.0))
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

    /// To be told before the run, since a message may name a request.
    pub fn hide_paths() {
        HIDES_PATHS.store(true, Ordering::Relaxed);
    }

    /// A request such as `GET /users/7`, whose path may hold data. A template such as `GET /users/{id}` holds none.
    pub fn request(request: &str) -> String {
        match request.split_once(' ') {
            Some((method, target)) if HIDES_PATHS.load(Ordering::Relaxed) && !is_template(target) => {
                format!("{method} {}", secrets::MASK)
            }
            _ => request.to_owned(),
        }
    }

    pub fn shown(&self) -> Option<String> {
        self.0.as_ref().filter(|_| !HIDES_DATA.load(Ordering::Relaxed)).map(Text::to_string)
    }
}

/// The path of a real URL has its braces escaped.
fn is_template(target: &str) -> bool {
    target.starts_with('/') && target.contains('{')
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
