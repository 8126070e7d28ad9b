//! What a server's error says of one value in a reply, in one form for all validators and runtimes.

use jsonschema::JsonType;
use serde_json::{Value, json};

use crate::generate::by_name::{self, kind_of};

/// A longer value is never made to meet a least length.
const MAX_LENGTH: usize = 1000;

#[derive(Clone, Debug, PartialEq)]
pub struct Complaint {
    /// It starts wherever the server began to read, and may hold names that are no keys, such as a union's branch.
    pub path: Vec<String>,
    pub found: Found,
    pub wanted: Wanted,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Found {
    Absent,
    /// Absent, and the error does not name the key. The path is empty.
    UnnamedKey,
    Kind(JsonType),
    Value(Value),
    Present,
    /// Absent or present.
    Unknown,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Wanted {
    Kind(JsonType),
    /// The likeliest first.
    OneOf(Vec<Value>),
    Either(Vec<JsonType>),
    Absence,
    Unknown,
}

impl Complaint {
    pub fn new(path: &[String], found: Found, wanted: Wanted) -> Self {
        Self { path: path.to_vec(), found, wanted }
    }

    /// About the key `key` of the object at `path`.
    pub fn of_key(path: &[String], key: &str, found: Found, wanted: Wanted) -> Self {
        Self { path: [path, &[key.to_owned()]].concat(), found, wanted }
    }
}

/// The steps of `a.b[0].c` or `a/b/0/c`.
pub fn path(text: &str) -> Vec<String> {
    text.split(['.', '/', '[', ']', '?']).filter(|step| !step.is_empty()).map(str::to_owned).collect()
}

/// A type as zod, Python, Go's `encoding/json` or Jackson names it.
pub fn kind(name: &str) -> Option<JsonType> {
    Some(match name.to_lowercase().as_str() {
        "object" | "record" | "dict" | "map" | "mapping" | "model" | "dataclass" => JsonType::Object,
        "array" | "list" | "tuple" | "set" | "iterable" => JsonType::Array,
        "string" | "str" | "bytes" => JsonType::String,
        "number" | "int" | "integer" | "float" | "bigint" | "decimal" | "floating-point" => JsonType::Number,
        "boolean" | "bool" => JsonType::Boolean,
        "null" | "nonetype" | "none" => JsonType::Null,
        _ => return None,
    })
}

impl Found {
    pub fn named(name: &str) -> Self {
        if name == "undefined" { Self::Absent } else { kind(name).map_or(Self::Unknown, Self::Kind) }
    }

    pub fn fits(&self, value: Option<&Value>) -> bool {
        match (self, value) {
            (Self::Unknown, _) | (Self::Absent | Self::UnnamedKey, None) | (Self::Present, Some(_)) => true,
            (Self::Kind(kind), Some(value)) => kind_of(value) == *kind,
            (Self::Value(found), Some(value)) => found == value,
            _ => false,
        }
    }
}

impl Wanted {
    /// A type or a format.
    pub fn named(name: &str) -> Self {
        if let Some(kind) = kind(name) {
            return Self::Kind(kind);
        }
        let name = name.to_lowercase();
        let formats = [
            ("datetime", "date-time"),
            ("timezone", "date-time"),
            ("date", "date"),
            ("duration", "duration"),
            ("time_delta", "duration"),
            ("time", "time"),
            ("url", "uri"),
            ("uri", "uri"),
            ("email", "email"),
            ("uid", "uuid"),
            ("ipv6", "ipv6"),
            ("ip", "ipv4"),
            ("base64", "byte"),
        ];
        let format = formats.iter().find(|(word, _)| name.contains(word));
        match format.and_then(|(_, format)| by_name::of_format(format)) {
            Some(sample) => Self::OneOf(vec![sample]),
            None if name.contains("json") => Self::OneOf(vec![json!("{}"), json!("[]")]),
            None => Self::Unknown,
        }
    }

    pub fn matching(pattern: &str) -> Self {
        Self::OneOf(by_name::matching(pattern))
    }

    /// A value of that kind at a bound, or just inside it. `inwards` is 1 for a lower bound and -1 for an upper one.
    pub fn bounded(kind: Option<JsonType>, bound: f64, inwards: f64) -> Self {
        let at = |limit: f64| match kind {
            Some(JsonType::String) => json!("a".repeat((limit as usize).min(MAX_LENGTH))),
            Some(JsonType::Array) => json!(vec![json!({}); (limit as usize).min(MAX_LENGTH)]),
            _ => crate::generate::number(limit),
        };
        Self::OneOf(vec![at(bound), at(bound + inwards)])
    }
}
