//! The parts of a HAR file that a replay reads. Members that start with `_` are mcpvouch's own.

use std::path::Path;

use serde::de::{self, Deserializer};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::DefaultOnNull;

use crate::base::{Error, Line, Result, json};
use crate::model::Returned;

pub const MAX_BYTES: usize = 256 << 20;
pub const CREATOR: &str = "mcpvouch";

/// The call on whose behalf the server makes requests.
#[derive(Clone, Copy)]
pub struct CallContext<'a> {
    pub tool: &'a str,
    pub arguments: &'a Value,
    /// The name of a suite's test.
    pub test: Option<&'a str>,
    /// Its place in the run, whichever lane it is in.
    pub turn: usize,
    /// The server is to get the replies that it got for this call last time.
    pub is_repeat: bool,
}

#[derive(Deserialize)]
struct Har {
    log: Option<Log>,
}

#[derive(Deserialize)]
#[serde(expecting = "an object with `entries`")]
pub struct Log {
    #[serde(default)]
    pub creator: Value,
    pub entries: Vec<Entry>,
}

#[derive(Deserialize)]
#[serde(expecting = "an entry with a `request` and a `response`")]
pub struct Entry {
    pub request: Request,
    pub response: Option<Response>,
    #[serde(rename = "_server")]
    pub server: Option<String>,
    #[serde(rename = "_call")]
    pub call: Option<Call>,
    /// What a repeat knows it by.
    #[serde(rename = "_id")]
    pub id: Option<String>,
    #[serde(rename = "_repeats", default)]
    pub repeats: Vec<Repeat>,
}

/// A request that came after its entry's, and was the same as an earlier one, with the same reply.
#[derive(Deserialize)]
#[serde(expecting = "a repeat with the `_id` that it is `of`")]
pub struct Repeat {
    pub of: String,
    #[serde(rename = "_server")]
    pub server: Option<String>,
    #[serde(rename = "_call")]
    pub call: Option<Call>,
}

#[serde_with::skip_serializing_none]
#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(expecting = "a call with a `tool`, its `arguments` and `succeeded`")]
pub struct Call {
    pub tool: String,
    pub arguments: Value,
    pub succeeded: bool,
    pub returned: Option<Returned>,
    /// Whether it fails on the masked replies. `None` unless that was tried.
    pub needs_secret: Option<bool>,
    pub test: Option<String>,
    /// How often the same call had been made before, if ever.
    pub repeat: Option<usize>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a request with a `method` and a `url`")]
pub struct Request {
    pub method: String,
    pub url: String,
    pub post_data: Option<Content>,
}

#[derive(Deserialize)]
#[serde(expecting = "a response with a `status`")]
pub struct Response {
    /// 0 or less if there was none.
    pub status: i64,
    #[serde(default, with = "serde_with::As::<DefaultOnNull>")]
    pub headers: Vec<Pair>,
    #[serde(default, with = "serde_with::As::<DefaultOnNull>")]
    pub content: Content,
    /// What stands in it in the place of secrets.
    #[serde(rename = "_masks", default)]
    pub masks: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a body with a `text`")]
pub struct Content {
    pub mime_type: Option<String>,
    pub size: Option<i64>,
    /// How many bytes the compression saved.
    pub compression: Option<i64>,
    pub text: Option<RawText>,
    #[serde(alias = "_encoding")]
    pub encoding: Option<String>,
    pub params: Option<Vec<Pair>>,
    /// Playwright's: the file that holds the body.
    #[serde(rename = "_file")]
    pub file: Option<String>,
    /// Polly.js 5's: the text is in hex.
    #[serde(rename = "_isBinary", default)]
    pub is_binary: bool,
}

#[derive(Deserialize)]
#[serde(expecting = "a `name` and a `value`")]
pub struct Pair {
    pub name: String,
    /// Polly.js writes a list for a header that repeats, and whatever type the program gave.
    #[serde(default)]
    value: Value,
}

/// A JSON string as bytes, since mitmproxy writes lone surrogates, which no `String` can hold.
#[derive(Default)]
pub struct RawText(pub Vec<u8>);

impl<'de> Deserialize<'de> for RawText {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        deserializer.deserialize_bytes(Self::default())
    }
}

impl de::Visitor<'_> for RawText {
    type Value = Self;

    fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("a body's `text` as a string")
    }

    fn visit_bytes<E: de::Error>(self, bytes: &[u8]) -> std::result::Result<Self, E> {
        Ok(Self(bytes.to_vec()))
    }
}

impl Pair {
    pub fn values(&self) -> Vec<String> {
        match &self.value {
            Value::Null => vec![String::new()],
            Value::Array(values) => values.iter().map(json::text_of).collect(),
            value => vec![json::text_of(value)],
        }
    }
}

/// `None` if the text is of another format.
pub fn read(path: &Path, text: &str) -> Result<Option<Log>> {
    if !text.trim_start().starts_with('{') {
        return Ok(None);
    }
    let unreadable = |error: serde_json::Error| {
        let fault = match error.classify() {
            serde_json::error::Category::Eof => "is cut short",
            serde_json::error::Category::Data => "is not a HAR file",
            _ => "is not valid JSON",
        };
        Error::new(format!("{} {fault}: {}", path.display(), json::cut(&error.to_string(), 200)))
            .at(Line::new(path, error.line().max(1)))
    };
    serde_json::from_str::<Har>(text).map(|har| har.log).map_err(unreadable)
}
