//! One difference, and how much it weighs.

use std::sync::LazyLock;

use regex::bytes::Regex;
use serde_json::Value;

use crate::base::json::{byte_regex, text_of};
use crate::baseline::{marks, view};

#[derive(Clone, Debug, PartialEq)]
pub struct Difference {
    pub kind: Kind,
    pub part: Part,
    /// A pointer into the result's data, or into the request's `query` and `body`.
    pub at: String,
    pub old: Option<Value>,
    pub new: Option<Value>,
    /// It followed a request for which there was no real reply.
    pub is_unsure: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Part {
    Result,
    /// With its method, host and path.
    Request(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    NowFails,
    NowSucceeds,
    /// Of an error.
    Wording,
    RequestGone,
    NewRequest,
    /// A request has another method, host or path.
    Moved,
    StructureGone,
    KeyGone,
    KeyRenamed(String),
    /// The key is gone, and its members stand where it stood.
    Unwrapped,
    /// The value is now inside this key.
    Wrapped(String),
    NewKey,
    Retyped,
    Value,
    Version,
    Line,
    LineGone,
    NewLine,
    Shorter,
    Longer,
    Reordered,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Weight {
    /// The baseline is out of date, and nothing else.
    Outdates,
    Warns,
    Breaks,
}

impl Kind {
    pub fn name(&self) -> &'static str {
        match self {
            Self::NowFails => "baseline",
            Self::NowSucceeds => "now-succeeds",
            Self::Wording => "wording",
            Self::RequestGone => "request-gone",
            Self::NewRequest => "new-request",
            Self::Moved => "request-moved",
            Self::StructureGone | Self::KeyGone | Self::Unwrapped | Self::Wrapped(_) => "key-gone",
            Self::KeyRenamed(_) => "key-renamed",
            Self::NewKey => "new-key",
            Self::Retyped => "retyped",
            Self::Value => "value",
            Self::Version => "version",
            Self::Line | Self::LineGone => "line",
            Self::NewLine => "new-line",
            Self::Shorter => "shorter",
            Self::Longer => "longer",
            Self::Reordered => "reordered",
        }
    }

    /// Whether other data could cause it, with no change to the code.
    pub fn is_of_data(&self) -> bool {
        matches!(self, Self::Value | Self::Line | Self::LineGone | Self::Shorter | Self::Reordered)
    }
}

impl Difference {
    pub(super) fn new(kind: Kind, at: &str, old: Option<&Value>, new: Option<&Value>) -> Self {
        Self { kind, part: Part::Result, at: at.to_owned(), old: old.cloned(), new: new.cloned(), is_unsure: false }
    }

    pub fn weight(&self) -> Weight {
        match self.kind {
            Kind::Wording | Kind::Version => Weight::Outdates,
            Kind::NewKey | Kind::NewLine if self.part == Part::Result => Weight::Outdates,
            Kind::NewKey | Kind::NewLine | Kind::NewRequest | Kind::Longer | Kind::NowSucceeds => Weight::Warns,
            _ if self.is_unsure => Weight::Warns,
            _ => Weight::Breaks,
        }
    }

    /// Whether two texts differ in the server's own version number alone. `inputs` are the call's.
    pub(super) fn is_version(&self, inputs: &str) -> bool {
        static VERSION: LazyLock<Regex> =
            LazyLock::new(|| byte_regex(r"(?-u)\d+\.\d+\.\d+([-+.]?[a-z][0-9a-z.+-]*[0-9a-z])?(\.\d+)?"));
        let (Kind::Value | Kind::Line, Some(Value::String(old)), Some(Value::String(new))) =
            (&self.kind, &self.old, &self.new)
        else {
            return false;
        };
        let without = |text: &str| {
            let (mut rest, mut done) = (String::new(), 0);
            for found in VERSION.find_iter(text.as_bytes()) {
                let version = &text[found.range()];
                if !inputs.contains(version) && version.parse::<std::net::Ipv4Addr>().is_err() {
                    rest += &text[done..found.start()];
                    done = found.end();
                }
            }
            rest + &text[done..]
        };
        marks::fits(&without(old), &without(new))
    }

    /// The old and the new side for a reader.
    pub fn sides(&self) -> [Option<String>; 2] {
        let is_text = matches!(self.kind, Kind::RequestGone | Kind::NewRequest | Kind::Moved);
        let shown = |value: &Value| if is_text { text_of(value) } else { plain(value).to_string() };
        [&self.old, &self.new].map(|side| side.as_ref().map(shown))
    }
}

/// Without the objects that stand for texts.
fn plain(value: &Value) -> Value {
    match (view::inside(value), value) {
        (Some((view::LINES, lines)), _) => {
            let lines = marks::items(lines).map_or(&[][..], |(lines, _)| lines);
            lines.iter().map(|line| text_of(&plain(line))).collect::<Vec<_>>().join("\n").into()
        }
        (Some((_, inner)), _) => plain(inner),
        _ if let Some((items, _)) = marks::items(value) => items.iter().map(plain).collect(),
        (None, Value::Object(members)) => members.iter().map(|(key, member)| (key, plain(member))).collect(),
        _ => value.clone(),
    }
}
