//! A call with its requests and its result, as a baseline keeps it or as it was just made.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::link::Link;
use super::marks;
use crate::base::Line;

/// What a baseline holds of one server.
#[derive(Clone, Default)]
pub struct Calls {
    /// In the order in which they are made.
    pub calls: Vec<Call>,
    /// What the server asked while it started, or between calls. They are answered, and not compared.
    pub other_requests: Vec<Request>,
    /// The hosts whose requests have nothing to do with any call, such as those of telemetry.
    pub background_hosts: BTreeSet<String>,
}

#[derive(Clone, Default)]
pub struct Call {
    /// Its place among the calls of its server.
    pub number: usize,
    pub tool: String,
    /// What is unusual about the API's reply, such as "the status 404".
    pub api: Option<String>,
    pub arguments: Value,
    /// By pointer, the arguments that are another in each run, and come from an earlier result.
    pub takes: BTreeMap<String, Link>,
    /// Its result is another without the writes before it.
    pub after_writes: bool,
    pub requests: Vec<Request>,
    pub fails: bool,
    /// The server crashed or hung. A baseline keeps no such call.
    pub lacks_reply: bool,
    /// As [`super::view`] has it.
    pub result: Value,
    /// Where its file has it.
    pub line: Option<Line>,
}

#[derive(Clone, Default, PartialEq)]
pub struct Request {
    pub method: String,
    /// With no port, which on loopback is another in each run.
    pub host: String,
    pub path: String,
    pub query: Map<String, Value>,
    pub body: Option<Value>,
    /// `None` if a real service gave it.
    pub reply: Option<Arc<Reply>>,
    /// Of one that was just made: the OpenAPI file of its host has no such operation.
    pub is_undescribed: bool,
}

#[derive(Clone, PartialEq)]
pub struct Reply {
    pub source: ReplySource,
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Bytes,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ReplySource {
    Recording,
    #[serde(rename = "openapi")]
    OpenApi,
    /// No file had the request, and mcpvouch made it.
    MadeUp,
}

impl Call {
    /// The text of its arguments and of the replies that it got.
    pub fn inputs(&self) -> String {
        let mut text = self.arguments.to_string();
        for reply in self.requests.iter().filter_map(|request| request.reply.as_ref()) {
            text += &String::from_utf8_lossy(&reply.body);
        }
        text
    }

    /// Whether the protocol's own mark says that it failed, and not only its words.
    pub fn is_marked_as_error(&self) -> bool {
        self.result.get("isError").is_some()
    }
}

impl Request {
    /// Whether `live` has its method, host and path.
    pub fn has_target_of(&self, live: &Self) -> bool {
        self.method == live.method && marks::fits(&self.host, &live.host) && marks::fits(&self.path, &live.path)
    }

    pub fn is_answered_by(&self, source: ReplySource) -> bool {
        self.reply.as_ref().is_some_and(|reply| reply.source == source)
    }

    /// Such as `GET api.test/rooms`.
    pub fn target(&self) -> String {
        format!("{} {}{}", self.method, self.host, self.path)
    }

    /// Its query and its body as one value.
    pub fn parameters(&self) -> Value {
        let mut parameters = Map::from_iter([("query".to_owned(), Value::Object(self.query.clone()))]);
        if let Some(body) = &self.body {
            parameters.insert("body".into(), body.clone());
        }
        parameters.into()
    }

    /// All but its reply as one value, for what treats every value alike.
    pub fn to_value(&self) -> Value {
        let mut value = self.parameters();
        value["host"] = self.host.as_str().into();
        value["path"] = self.path.as_str().into();
        value
    }

    /// The reverse of [`Self::to_value`].
    pub fn set_value(&mut self, mut value: Value) {
        self.host = value["host"].as_str().unwrap_or(&self.host).to_owned();
        self.path = value["path"].as_str().unwrap_or(&self.path).to_owned();
        self.query = value["query"].as_object().cloned().unwrap_or_default();
        self.body = value.get_mut("body").map(Value::take);
    }
}
