//! What answers where the user has given no file: a success that looks like the tool's own result, or else `{}`.

use std::sync::Arc;

use bytes::Bytes;
use hyper::StatusCode;
use hyper::header::{CONTENT_TYPE, HeaderMap, HeaderValue};
use serde_json::{Value, json};

use super::message::{Request, Response};
use super::source::{Answer, Source};
use crate::generate::reply::full;
use crate::model::{AnsweredBy, HttpExchange, Tool};
use crate::schema::graph::ROOT;
use crate::schema::openness::WRAPPER_KEY;

pub struct NoFile<'a> {
    /// That of the generated call under way.
    pub tool: Option<&'a Tool>,
    /// The requests of that call so far.
    pub earlier: &'a [HttpExchange],
}

impl Source for NoFile<'_> {
    fn answer(&mut self, request: &Request) -> Option<Answer> {
        let exchange = request.exchange(AnsweredBy::NoFile, StatusCode::OK);
        let mut body = self.tool.and_then(like_result).unwrap_or_else(|| json!({}));
        // Who asks the same again is likely to wait for a job.
        let is_polling =
            self.earlier.iter().any(|other| (&other.method, &other.url) == (&exchange.method, &exchange.url));
        if is_polling && self.tool.is_some() && body.is_object() {
            body["status"] = json!("completed");
        }
        let headers = HeaderMap::from_iter([(CONTENT_TYPE, HeaderValue::from_static("application/json"))]);
        let response = Response { status: StatusCode::OK, headers, body: Bytes::from(body.to_string()) };
        Some(Answer { response, exchange: HttpExchange { body: Some(Arc::new(body)), ..exchange } })
    }
}

/// Many tools hand on their API's reply, or parts of it under the same names.
fn like_result(tool: &Tool) -> Option<Value> {
    let mut value = full(tool.output()?, &[ROOT], None)?.value;
    if value.as_object().is_some_and(|members| members.len() == 1 && members.contains_key(WRAPPER_KEY)) {
        value = value[WRAPPER_KEY].take();
    }
    (value.is_object() || value.is_array()).then_some(value)
}
