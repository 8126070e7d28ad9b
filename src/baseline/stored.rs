//! The files of a baseline folder, format 1. These types are the format's own, so that the engine's can change.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::call::{self, ReplySource};
use super::known::{Conditions, Warning};
use super::link::Link;
use super::view;
use crate::base::digest;

pub const VERSION: u64 = 1;

/// By their ids.
pub type Replies = BTreeMap<String, Arc<call::Reply>>;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Index {
    pub version: u64,
    pub servers: BTreeMap<String, Server>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Server {
    pub made_with: Conditions,
    /// In the folder `tools`.
    pub files: Vec<String>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub background_hosts: BTreeSet<String>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub not_fully_tried: BTreeSet<String>,
    pub known_warnings: BTreeSet<Warning>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RepliesFile {
    pub version: u64,
    /// By server.
    pub outside_calls: BTreeMap<String, Vec<Request>>,
    pub replies: BTreeMap<String, Reply>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ToolFile {
    pub version: u64,
    pub tool: String,
    pub calls: Vec<Call>,
}

#[serde_with::skip_serializing_none]
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Call {
    call: usize,
    api_gives: Option<String>,
    arguments: Map<String, Value>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    takes: BTreeMap<String, Link>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    after_writes: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    requests: Vec<Request>,
    result: Option<Map<String, Value>>,
    error: Option<Map<String, Value>>,
    /// In the place of either: the number of an earlier call in the file that ended alike.
    ends_like_call: Option<usize>,
}

#[serde_with::skip_serializing_none]
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Request {
    method: String,
    host: String,
    path: String,
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    query: Map<String, Value>,
    body: Option<Value>,
    reply: Option<String>,
}

#[serde_with::skip_serializing_none]
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Reply {
    from: ReplySource,
    status: u16,
    headers: Vec<String>,
    body: Option<String>,
    base64: Option<String>,
}

impl ToolFile {
    pub fn new(tool: &str, calls: &[&call::Call], replies: &mut Replies) -> Self {
        let mut stored = Vec::new();
        for (index, call) in calls.iter().enumerate() {
            let like =
                calls[..index].iter().find(|earlier| (earlier.fails, &earlier.result) == (call.fails, &call.result));
            let mut ending = call.result.as_object().cloned().unwrap_or_default();
            if view::repeats_itself(&call.result) {
                ending.shift_remove("content");
            }
            let (result, error) = match like {
                Some(_) => (None, None),
                None if call.fails => (None, Some(ending)),
                None => (Some(ending), None),
            };
            stored.push(Call {
                call: call.number,
                api_gives: call.api.clone(),
                arguments: call.arguments.as_object().cloned().unwrap_or_default(),
                takes: call.takes.clone(),
                after_writes: call.after_writes,
                requests: call.requests.iter().map(|request| Request::new(request, replies)).collect(),
                result,
                error,
                ends_like_call: like.map(|earlier| earlier.number),
            });
        }
        Self { version: VERSION, tool: tool.to_owned(), calls: stored }
    }

    /// The error is the number of a call, with what is wrong with it.
    pub fn into_calls(self, replies: &Replies) -> Result<Vec<call::Call>, (usize, String)> {
        let mut calls: Vec<call::Call> = Vec::new();
        for stored in self.calls {
            let like = calls.iter().find(|earlier| Some(earlier.number) == stored.ends_like_call);
            let (fails, mut result) = match (stored.result, stored.error, like) {
                (Some(result), None, None) => (false, Value::from(result)),
                (None, Some(error), None) => (true, Value::from(error)),
                (None, None, Some(like)) => (like.fails, like.result.clone()),
                _ => {
                    return Err((
                        stored.call,
                        "it needs a `result`, an `error`, or an earlier call to end like".into(),
                    ));
                }
            };
            if result.get("content").is_none() {
                result["content"] = view::content_for(&result["structuredContent"]);
            }
            let requests = stored.requests.into_iter().map(|request| request.into_request(replies));
            calls.push(call::Call {
                number: stored.call,
                tool: self.tool.clone(),
                api: stored.api_gives,
                arguments: stored.arguments.into(),
                takes: stored.takes,
                after_writes: stored.after_writes,
                requests: requests.collect::<Result<_, _>>().map_err(|fault| (stored.call, fault))?,
                fails,
                lacks_reply: false,
                result,
                line: None,
            });
        }
        Ok(calls)
    }
}

impl Request {
    pub fn new(request: &call::Request, replies: &mut Replies) -> Self {
        let call::Request { method, host, path, query, body, reply, .. } = request.clone();
        let id = reply.map(|reply| {
            let text = serde_json::json!(Reply::new(&reply)).to_string();
            let id = format!("{:08x}{:04x}", digest(0, &text), digest(1, &text) >> 16);
            replies.insert(id.clone(), reply);
            id
        });
        Self { method, host, path, query, body, reply: id }
    }

    pub fn into_request(self, replies: &Replies) -> Result<call::Request, String> {
        let Self { method, host, path, query, body, reply } = self;
        let reply =
            reply.map(|id| replies.get(&id).cloned().ok_or(format!("its reply `{id}` is not among the replies")));
        Ok(call::Request { method, host, path, query, body, reply: reply.transpose()?, is_undescribed: false })
    }
}

impl Reply {
    pub fn new(reply: &call::Reply) -> Self {
        let (body, base64) = match std::str::from_utf8(&reply.body) {
            Ok(text) => (Some(text.to_owned()), None),
            Err(_) => (None, Some(STANDARD.encode(&reply.body))),
        };
        let headers = reply.headers.iter().map(|(name, value)| format!("{name}: {value}")).collect();
        Self { from: reply.source, status: reply.status, headers, body, base64 }
    }

    /// `None` if it is no HTTP reply.
    pub fn into_reply(self) -> Option<call::Reply> {
        let body = match (self.body, self.base64) {
            (Some(text), None) => text.into_bytes(),
            (None, Some(encoded)) => STANDARD.decode(encoded).ok()?,
            _ => return None,
        };
        let split = |line: &String| line.split_once(": ").map(|(name, value)| (name.to_owned(), value.to_owned()));
        let headers = self.headers.iter().map(split).collect::<Option<_>>()?;
        let status = hyper::StatusCode::from_u16(self.status).ok()?.as_u16();
        Some(call::Reply { source: self.from, status, headers, body: body.into() })
    }
}
