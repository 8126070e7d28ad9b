//! The matchers of mcptest 1.3.0 that need no model, parser or store of their own.

use std::sync::Arc;

use jsonschema::json::cmp::equal;
use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::base::json::{self, Document, Node, pointer};
use crate::base::{Error, Result};
use crate::schema::{Formats, Schema};

const NAMES: &[&str] = &[
    "exact",
    "contains",
    "subset",
    "regex",
    "schema",
    "contains-all",
    "contains-any",
    "icontains",
    "starts-with",
    "is-json",
    "is-valid-tools-call",
    "levenshtein",
    "not",
    "oneOf",
    "anyOf",
    "allOf",
];
const NEED_A_MODEL: &[&str] =
    &["llm-judge", "llm-jury", "similar", "citation", "factuality", "answer-relevance", "context-faithfulness"];
const NEED_A_PARSER: &[&str] = &["cel", "is-sql", "is-xml", "snapshot"];

/// A test of one value. It has exactly one key.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum Matcher {
    /// Deep equality.
    Exact(Value),
    /// A substring, some of an object's keys, or some of an array's items.
    Contains(Value),
    /// Some of an object's keys.
    Subset(Value),
    /// An unanchored search, in the syntax of Rust's regex crate.
    Regex(#[schemars(with = "String")] Pattern),
    /// An inline JSON Schema.
    Schema(#[schemars(with = "serde_json::Map<String, Value>")] Inline),
    ContainsAll(Vec<Value>),
    ContainsAny(Vec<Value>),
    Icontains(String),
    StartsWith(String),
    IsJson(Option<WithSchema>),
    IsValidToolsCall(Option<WithSchema>),
    Levenshtein {
        value: String,
        max: usize,
    },
    Not(#[schemars(with = "Matcher")] Nested),
    #[serde(rename = "oneOf")]
    OneOf(#[schemars(with = "Vec<Matcher>")] Several),
    #[serde(rename = "anyOf")]
    AnyOf(#[schemars(with = "Vec<Matcher>")] Several),
    #[serde(rename = "allOf")]
    AllOf(#[schemars(with = "Vec<Matcher>")] Several),
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WithSchema {
    #[schemars(with = "serde_json::Map<String, Value>")]
    schema: Inline,
}

#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct Pattern(Regex);

#[derive(Clone, Deserialize)]
#[serde(try_from = "serde_json::Map<String, Value>")]
pub struct Inline(pub Arc<Schema>);

#[derive(Clone, Deserialize)]
#[serde(try_from = "Value")]
pub struct Nested(Box<Matcher>);

#[derive(Clone, Deserialize)]
#[serde(try_from = "Vec<Nested>")]
pub struct Several(Vec<Nested>);

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(pattern: String) -> std::result::Result<Self, String> {
        // The library's last line is the reason; those before it draw the pattern.
        let reason = |error: regex::Error| error.to_string().lines().last().unwrap_or_default().replace("error: ", "");
        Regex::new(&pattern)
            .map(Self)
            .map_err(|error| format!("`{pattern}` is not a regular expression: {}", reason(error)))
    }
}

impl TryFrom<serde_json::Map<String, Value>> for Inline {
    type Error = String;

    fn try_from(document: serde_json::Map<String, Value>) -> std::result::Result<Self, String> {
        let schema = Schema::compile(&document.into(), Formats::ByDialect);
        schema
            .map(|schema| Self(Arc::new(schema)))
            .map_err(|fault| format!("the schema is invalid at {}: {}", pointer::shown(&fault.pointer), fault.reason))
    }
}

impl TryFrom<Value> for Nested {
    type Error = String;

    fn try_from(written: Value) -> std::result::Result<Self, String> {
        let words =
            |error: Error| [Some(error.message), error.help].into_iter().flatten().collect::<Vec<_>>().join("; ");
        Matcher::read(&written).map(|matcher| Self(Box::new(matcher))).map_err(words)
    }
}

impl TryFrom<Vec<Nested>> for Several {
    type Error = &'static str;

    fn try_from(matchers: Vec<Nested>) -> std::result::Result<Self, Self::Error> {
        if matchers.is_empty() { Err("the list is empty") } else { Ok(Self(matchers)) }
    }
}

/// The matcher does not apply to the value. That fails an assertion, and `not` does not invert it.
#[derive(Debug, PartialEq, Eq)]
pub struct Misfit(pub &'static str);

pub const TOO_COSTLY: Misfit = Misfit("the schema is too costly to evaluate");

impl Matcher {
    pub fn read(written: &Value) -> Result<Self> {
        let name = Self::name_of(written)?;
        Self::deserialize(written).map_err(|error| Error::new(format!("`{name}`: {error}")))
    }

    pub fn name_of(written: &Value) -> Result<&str> {
        let Some((name, _)) = written.as_object().filter(|keys| keys.len() == 1).and_then(|keys| keys.iter().next())
        else {
            return Err(Error::new("a matcher is a map with exactly one key")
                .help("write `matcher: {exact: 42}`, or join several with `allOf`"));
        };
        let lacking = |why| Err(Error::new(format!("mcptest's matcher `{name}` is not supported")).help(why));
        match name.as_str() {
            name if NEED_A_MODEL.contains(&name) => lacking("mcpvouch uses no model"),
            name if NEED_A_PARSER.contains(&name) => lacking("use `schema`, `subset` or `regex` instead"),
            name if !NAMES.contains(&name) => {
                Err(Error::new(format!("unknown matcher `{name}`")).suggest(name, NAMES.iter().copied()))
            }
            name => Ok(name),
        }
    }

    /// Why a matcher under a `not` cannot hold for any value of this kind, if there is one.
    pub fn blind_spot(&self, found: Node<'_>, is_negated: bool) -> Option<&'static str> {
        match self {
            Self::Not(Nested(matcher)) => matcher.blind_spot(found, !is_negated),
            Self::OneOf(Several(matchers)) | Self::AnyOf(Several(matchers)) | Self::AllOf(Several(matchers)) => {
                matchers.iter().find_map(|matcher| matcher.0.blind_spot(found, is_negated))
            }
            _ if !is_negated || found.is_null() => None,
            Self::Regex(_) if found.as_str().is_none() => {
                Some("`regex` matches only a string. Point the target at one, or use `schema`.")
            }
            Self::Contains(wanted) | Self::Subset(wanted) if is_of_another_kind(&found.to_value(), wanted) => Some(
                "Give a list for a list, as in `contains: [admin]`, a map for an object, and a string for a string.",
            ),
            _ => None,
        }
    }

    pub fn holds(&self, found: Node<'_>) -> std::result::Result<bool, Misfit> {
        let text = || found.as_str().ok_or(Misfit("the matcher needs a string"));
        let fits = |rule: &Option<WithSchema>, value| {
            rule.as_ref().map_or(Some(true), |rule| rule.schema.0.conforms(value)).ok_or(TOO_COSTLY)
        };
        let holding = |Several(matchers): &Several| {
            matchers.iter().try_fold(0, |count, matcher| Ok(count + usize::from(matcher.0.holds(found)?)))
        };
        Ok(match self {
            Self::Exact(wanted) => equal(&found.to_value(), wanted),
            Self::Contains(wanted) => contains(&found.to_value(), wanted),
            Self::Subset(wanted) => has_subset(&found.to_value(), wanted),
            Self::Regex(Pattern(pattern)) => found.as_str().is_some_and(|text| pattern.is_match(&text)),
            Self::Schema(Inline(schema)) => schema.conforms(found).ok_or(TOO_COSTLY)?,
            Self::ContainsAll(entries) => !has_entry_that(found, entries, false)?,
            Self::ContainsAny(entries) => has_entry_that(found, entries, true)?,
            Self::Icontains(part) => text()?.to_lowercase().contains(&part.to_lowercase()),
            Self::StartsWith(prefix) => text()?.starts_with(prefix),
            Self::IsJson(rule) => match Document::parse(text()?.as_bytes()) {
                Ok(document) => rule
                    .as_ref()
                    .map_or(Some(true), |rule| rule.schema.0.conforms(document.root()))
                    .ok_or(TOO_COSTLY)?,
                Err(_) => false,
            },
            Self::IsValidToolsCall(rule) => {
                match found.get("arguments").filter(|arguments| arguments.kind() == jsonschema::JsonType::Object) {
                    Some(arguments) => found.text("name").is_some() && fits(rule, arguments)?,
                    None => false,
                }
            }
            Self::Levenshtein { value, max } => {
                let text = found.as_str().map_or_else(|| json::sorted(found.to_value()).to_string(), Into::into);
                // The difference in length is a lower bound, and spares a huge reply the quadratic work.
                text.chars().count().abs_diff(value.chars().count()) <= *max
                    && strsim::levenshtein(&text, value) <= *max
            }
            Self::Not(Nested(matcher)) => !matcher.holds(found)?,
            Self::OneOf(matchers) => holding(matchers)? == 1,
            Self::AnyOf(matchers) => holding(matchers)? > 0,
            Self::AllOf(matchers) => holding(matchers)? == matchers.0.len(),
        })
    }
}

fn contains(found: &Value, wanted: &Value) -> bool {
    match (found, wanted) {
        (Value::String(found), Value::String(wanted)) => found.contains(wanted),
        (Value::Object(found), Value::Object(wanted)) => {
            wanted.iter().all(|(key, wanted)| found.get(key).is_some_and(|found| contains(found, wanted)))
        }
        (Value::Array(found), Value::Array(wanted)) => {
            let times = |list: &[Value], item: &Value| list.iter().filter(|other| equal(other, item)).count();
            wanted.iter().all(|item| times(found, item) >= times(wanted, item))
        }
        _ => equal(found, wanted),
    }
}

fn is_of_another_kind(found: &Value, wanted: &Value) -> bool {
    match (found, wanted) {
        (Value::Object(found), Value::Object(wanted)) => {
            wanted.iter().any(|(key, wanted)| found.get(key).is_some_and(|found| is_of_another_kind(found, wanted)))
        }
        (Value::Null, _) | (_, Value::Null) => false,
        _ => std::mem::discriminant(found) != std::mem::discriminant(wanted),
    }
}

fn has_subset(found: &Value, wanted: &Value) -> bool {
    match (found, wanted) {
        (Value::Object(found), Value::Object(wanted)) => {
            wanted.iter().all(|(key, wanted)| found.get(key).is_some_and(|found| has_subset(found, wanted)))
        }
        _ => equal(found, wanted),
    }
}

/// Whether some entry's presence in `found` is `present`. Entries after the first such are not read.
fn has_entry_that(found: Node<'_>, entries: &[Value], present: bool) -> std::result::Result<bool, Misfit> {
    let found = Some(found.to_value()).filter(|found| found.is_string() || found.is_array());
    let found = found.ok_or(Misfit("the matcher needs a string or an array"))?;
    for entry in entries {
        let is_present = match &found {
            Value::String(text) => text.contains(entry.as_str().ok_or(Misfit("a string can contain only strings"))?),
            list => list.as_array().into_iter().flatten().any(|item| equal(item, entry)),
        };
        if is_present == present {
            return Ok(true);
        }
    }
    Ok(false)
}
