//! What decides how findings count: accepted ones, levels, floors, and the level that fails a run.

use std::collections::BTreeMap;

use jiff::civil::Date;
use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::finding::Level;
use crate::base::{Line, Text};

#[derive(Clone)]
pub struct Policy {
    pub fail_on: FailOn,
    pub rules: BTreeMap<String, RuleSetting>,
    pub ignore: Vec<Ignore>,
    pub coverage: Floors,
    /// The day by which `until` dates are judged, in UTC.
    pub today: Date,
}

impl Default for Policy {
    fn default() -> Self {
        let today = jiff::tz::Offset::UTC.to_datetime(jiff::Timestamp::now()).date();
        Self { fail_on: FailOn::Error, rules: BTreeMap::new(), ignore: Vec::new(), coverage: Floors::default(), today }
    }
}

// The greater is the stricter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum FailOn {
    Never,
    Error,
    Warning,
    Note,
}

impl FailOn {
    pub fn is_reached_by(self, level: Level) -> bool {
        match self {
            Self::Error => level >= Level::Error,
            Self::Warning => level >= Level::Warning,
            Self::Note => true,
            Self::Never => false,
        }
    }

    /// An error fails its test even where it does not fail the run.
    pub fn fails_test(self, level: Level) -> bool {
        level == Level::Error || self.is_reached_by(level)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum RuleSetting {
    Off,
    Note,
    Warning,
    Error,
}

impl RuleSetting {
    pub fn level(self) -> Option<Level> {
        match self {
            Self::Off => None,
            Self::Note => Some(Level::Note),
            Self::Warning => Some(Level::Warning),
            Self::Error => Some(Level::Error),
        }
    }
}

/// Percentages below which the run fails.
#[serde_with::skip_serializing_none]
#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Floors {
    /// Of the listed tools, those that were called.
    pub tools: Option<f64>,
    /// Of the properties, union branches and array items in the output schemas, those that results reached.
    pub schema: Option<f64>,
}

#[derive(Clone)]
pub struct Ignore {
    pub rule: String,
    pub server: Option<Text>,
    pub tool: Option<Wildcard<false>>,
    pub pointer: Option<Wildcard<true>>,
    pub reason: Text,
    pub until: Option<Date>,
    pub location: Line,
    /// How many findings it has accepted.
    pub matched: usize,
}

impl Ignore {
    pub fn has_expired(&self, today: Date) -> bool {
        self.until.is_some_and(|until| until < today)
    }

    /// The entry's `tool`, if it matches none of these.
    pub fn unknown_tool(&self, tools: &[&str]) -> Option<&str> {
        let unknown = self.tool.as_ref().filter(|pattern| !tools.iter().any(|tool| pattern.matches(Some(tool))));
        unknown.map(|pattern| pattern.text.as_str())
    }

    pub fn matches(&self, rule: &str, server: Option<&str>, tool: Option<&str>, pointer: Option<&str>) -> bool {
        self.rule == rule
            && self.server.as_ref().is_none_or(|wanted| server == Some(wanted.raw()))
            && self.tool.as_ref().is_none_or(|wanted| wanted.matches(tool))
            && self.pointer.as_ref().is_none_or(|wanted| wanted.matches(pointer))
    }
}

/// Text in which only `*` is special, since brackets and braces are common in keys.
/// If `SEGMENTED`, it stops at a `/`, and `/**` stands for any number of segments.
#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "String", into = "Text")]
pub struct Wildcard<const SEGMENTED: bool> {
    text: String,
    regex: Option<Regex>,
}

impl<const SEGMENTED: bool> Wildcard<SEGMENTED> {
    fn matches(&self, text: Option<&str>) -> bool {
        self.regex.as_ref().zip(text).is_some_and(|(regex, text)| regex.is_match(text))
    }
}

impl<const SEGMENTED: bool> From<String> for Wildcard<SEGMENTED> {
    fn from(text: String) -> Self {
        let pattern =
            regex::escape(&text).replace(r"/\*\*", "(/.*)?").replace(r"\*", if SEGMENTED { "[^/]*" } else { ".*" });
        Self { regex: Regex::new(&format!("(?s)^{pattern}$")).ok(), text }
    }
}

impl<const SEGMENTED: bool> From<Wildcard<SEGMENTED>> for Text {
    fn from(wildcard: Wildcard<SEGMENTED>) -> Self {
        wildcard.text.into()
    }
}

/// The tools of a server that a host's list lets be called. `*` stands for all.
#[derive(Clone, Default)]
pub struct ToolFilter {
    pub only: Option<Vec<String>>,
    pub disabled: Vec<String>,
}

impl ToolFilter {
    pub const REASON: &str = "the host's list disables the tool";

    pub fn disables(&self, tool: &str) -> bool {
        let is_in = |names: &[String]| names.iter().any(|name| name == tool || name == "*");
        is_in(&self.disabled) || self.only.as_ref().is_some_and(|only| !is_in(only))
    }
}
