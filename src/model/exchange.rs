//! A call and what came back, as it was on the wire.

use std::time::Duration;

use bytes::Bytes;
use reqwest::header::HeaderMap;
use serde_json::Value;

use super::failure::{Broken, Failure};

pub struct Exchange<'a> {
    pub arguments: &'a Value,
    pub reply: Result<Reply, Failure>,
    pub duration: Duration,
}

/// What a server sent in answer to a request.
#[derive(Clone, Debug)]
pub struct Reply {
    pub body: Body,
    pub headers: HeaderMap,
}

#[derive(Clone, Debug)]
pub enum Body {
    /// The `result` member: a well-formed JSON object.
    Result(Bytes),
    /// The `error` member: a well-formed JSON object.
    Error(Bytes),
    Broken(Broken),
}

/// The first line on stdout that was not protocol.
#[derive(Clone, Debug)]
pub struct Noise(pub String);
