//! What is wrong with the values of a result, in one form whether it arrived or the server refused it.

use serde_json::Value;

use crate::base::json::{bare_name, pointer};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Nature {
    NoContent,
    Absent,
    Null,
    WrongType,
    ExtraKey,
    /// The type is right, and the value breaks an enum, a pattern or a bound.
    BadValue,
    /// The same for a `format`, which is looked at only in a result that conforms.
    BadFormat,
    /// The server's error does not say.
    Unknown,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Fault {
    pub nature: Nature,
    /// Its place in the result, if that is known.
    pub at: Option<String>,
    /// The value there, if it has no parts.
    pub found: Option<Value>,
    /// What the server said of it, if it sent an error in the place of the result.
    pub words: Option<String>,
}

impl Fault {
    /// Its key in a `Provenance`.
    pub(super) fn place(&self) -> Option<String> {
        if self.words.is_some() { None } else { self.at.clone() }
    }

    pub(super) fn key(&self) -> String {
        key_of(self.at.as_deref().unwrap_or_default())
    }
}

/// The nearest key, without what naming rules differ in.
pub fn key_of(at: &str) -> String {
    let is_key = |segment: &str| !pointer::is_index(segment) && segment != pointer::EACH;
    pointer::segments(at).rfind(|segment| is_key(segment)).map(|key| bare_name(&key)).unwrap_or_default()
}
