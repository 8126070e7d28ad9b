//! One difference, and how much it weighs.

use std::sync::LazyLock;

use regex::bytes::Regex;
use serde_json::Value;

use crate::base::json::{byte_regex, text_of};
use crate::baseline::{marks, times, view};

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
    /// The call now gives what it gave before the writes in between, so one of those has lost its effect.
    pub is_of_lost_write: bool,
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
        Self {
            kind,
            part: Part::Result,
            at: at.to_owned(),
            old: old.cloned(),
            new: new.cloned(),
            is_unsure: false,
            is_of_lost_write: false,
        }
    }

    pub fn weight(&self) -> Weight {
        match self.kind {
            Kind::Wording | Kind::Version => Weight::Outdates,
            Kind::Longer | Kind::NowSucceeds if self.is_of_lost_write => Weight::Breaks,
            Kind::NewKey | Kind::NewLine if self.part == Part::Result => Weight::Outdates,
            Kind::NewKey | Kind::NewLine | Kind::NewRequest | Kind::Longer | Kind::NowSucceeds => Weight::Warns,
            _ if self.is_unsure => Weight::Warns,
            _ => Weight::Breaks,
        }
    }

    /// Whether a list, or a text, has the same parts in another order.
    pub fn is_of_order(&self) -> bool {
        let words = |side: &Option<Value>| {
            let text = side.as_ref().and_then(Value::as_str).unwrap_or_default();
            let mut words = Vec::from_iter(text.split(|sign: char| !sign.is_alphanumeric()).map(str::to_owned));
            words.sort();
            words
        };
        let is_text = matches!(self.kind, Kind::Value | Kind::Line) && self.old.as_ref().is_some_and(Value::is_string);
        self.kind == Kind::Reordered || (is_text && words(&self.old) == words(&self.new))
    }

    /// Whether it may be noise, if it is another in each start too. A new random id would have no such likeness to the
    /// old value, and a reading of the clock would have been masked.
    pub fn may_be_noise(&self) -> bool {
        let [old, new] = [&self.old, &self.new].map(|side| side.as_ref().map(Value::to_string).unwrap_or_default());
        let without_digits = |text: &str| text.replace(|letter: char| letter.is_ascii_digit() || letter == '.', "");
        let has_new_time = times::replaced(&new, |_, time| !old.contains(time)) != new && !old.contains(times::TIME);
        match self.kind {
            _ if self.is_of_order() => true,
            Kind::Value | Kind::Line => without_digits(&old) == without_digits(&new) && !has_new_time,
            _ => false,
        }
    }

    /// Whether two texts differ in the server's own version number alone. `inputs` are the call's.
    pub(super) fn is_version(&self, inputs: &str) -> bool {
        static NUMBER: LazyLock<Regex> =
            LazyLock::new(|| byte_regex(r"(?-u)\d+\.\d+(\.\d+([-+.]?[a-z][0-9a-z.+-]*[0-9a-z])?(\.\d+)?)?"));
        static LABEL: LazyLock<Regex> = LazyLock::new(|| byte_regex(r"(?i-u)(\bv|version\W{0,4})$"));
        let (Kind::Value | Kind::Line, Some(Value::String(old)), Some(Value::String(new))) =
            (&self.kind, &self.old, &self.new)
        else {
            return false;
        };
        let general = |text: &str| {
            let (mut rest, mut done) = (String::new(), 0);
            for found in NUMBER.find_iter(text.as_bytes()) {
                let number = &text[found.range()];
                // With two parts it may be any number, and in a request it is likely the API's version.
                let is_labelled = || {
                    let before = if found.start() == 0 { &self.at } else { &text[..found.start()] };
                    self.part == Part::Result && LABEL.is_match(before.as_bytes())
                };
                let is_other = inputs.contains(number)
                    || number.parse::<std::net::Ipv4Addr>().is_ok()
                    || jiff::civil::Date::strptime("%d.%m.%Y", number).is_ok_and(|date| date.year() >= 1900);
                if !is_other && (number.matches('.').count() > 1 || is_labelled()) {
                    rest += &text[done..found.start()];
                    rest += "<version>";
                    done = found.end();
                }
            }
            rest + &text[done..]
        };
        marks::fits(&general(old), &general(new))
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
