//! A call and what came back, as it was on the wire.

use std::collections::BTreeMap;
use std::time::Duration;

use bytes::Bytes;
use reqwest::header::HeaderMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::failure::{Broken, Failure};
use super::hindrance::Hindrance;
use super::http_exchange::HttpExchange;
use super::reply_edit::ReplyEdit;
use super::revision::Revision;

pub struct Exchange<'a> {
    pub arguments: &'a Value,
    pub reply: Result<Reply, Failure>,
    pub duration: Duration,
    pub revision: Revision,
    /// The reply was taken for this call's, though its id says otherwise.
    pub wrong_id: Option<Stray>,
    pub envelope: Envelope,
    /// The variables of the server's environment whose secret the reply holds.
    pub leaked: Vec<String>,
    /// The requests that the server made of the stand-in meanwhile.
    pub http: Vec<HttpExchange>,
    pub recorded: Recorded,
    /// A stand-in answers the server, or records it.
    pub has_stand_in: bool,
    /// What explains that no reply came, so that the server is not to blame.
    pub excuse: Option<Hindrance>,
    /// What the stand-in was to change in its replies.
    pub changes: Vec<ReplyEdit>,
}

impl<'a> Exchange<'a> {
    pub fn new(arguments: &'a Value, reply: Result<Reply, Failure>, duration: Duration) -> Self {
        Self {
            arguments,
            reply,
            duration,
            revision: Revision::default(),
            wrong_id: None,
            envelope: Envelope::default(),
            leaked: Vec::new(),
            http: Vec::new(),
            recorded: Recorded::default(),
            has_stand_in: false,
            excuse: None,
            changes: Vec::new(),
        }
    }
}

/// What the recordings that are being replayed say of a call.
#[derive(Clone, Debug, Default)]
pub struct Recorded {
    /// `None` unless one was made for this call.
    pub succeeded: Option<bool>,
    /// `None` too if the file does not say.
    pub returned: Option<Returned>,
    /// Whether it failed on the masked replies when it was recorded. `None` if that was not tried.
    pub needs_secret: Option<bool>,
    /// The hosts that it asked.
    pub hosts: Vec<String>,
    /// The command that records again. `None` if there is no recording.
    pub command: Option<String>,
}

/// The form of a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Returned {
    /// An empty text, or null.
    Nothing,
    /// No block at all, which is also how Python's SDK sends an empty list.
    NoContent,
    EmptyList,
    List,
    Object,
    /// Prose, a number, an image and the like.
    Other,
}

/// What a server sent in answer to a request.
#[derive(Clone, Debug)]
pub struct Reply {
    pub body: Body,
    pub headers: HeaderMap,
    /// The body is a part of a task's state, not a reply of its own.
    pub is_inside_task: bool,
}

#[derive(Clone, Debug)]
pub enum Body {
    /// The `result` member: a well-formed JSON object.
    Result(Bytes),
    /// The `error` member: a well-formed JSON object.
    Error(Bytes),
    Broken(Broken),
}

/// The JSON-RPC message around a result or an error.
#[derive(Clone, Debug, Default)]
pub struct Envelope {
    /// The length of its line, if it came over stdio.
    pub stdio_bytes: Option<usize>,
    /// The first member that JSON-RPC does not give a reply.
    pub unknown_member: Option<String>,
}

/// The first line of a server's log that holds each secret of its environment, by the variable. The secret is masked.
pub type LoggedSecrets = BTreeMap<String, String>;

/// The first line on stdout that was not protocol.
#[derive(Clone, Debug)]
pub struct Noise(pub String);

/// A reply that does not bear the id of an open request.
#[derive(Clone, Debug)]
pub struct Stray {
    pub kind: StrayKind,
    /// The start of its `error`, if it has one.
    pub error: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum StrayKind {
    /// The request's number came back as a string.
    RetypedId,
    /// Null or absent.
    NoId,
    OtherId,
    /// The request of that id has had its reply.
    SecondReply,
    ToNotification,
}
