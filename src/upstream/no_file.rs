//! What answers where the user has given no file: a success with an empty object.

use std::sync::Arc;

use bytes::Bytes;
use hyper::StatusCode;
use hyper::header::{CONTENT_TYPE, HeaderMap, HeaderValue};
use serde_json::json;

use super::message::{Request, Response};
use super::source::{Answer, Source};
use crate::model::{AnsweredBy, HttpExchange};

pub struct NoFile;

impl Source for NoFile {
    fn answer(&mut self, request: &Request) -> Option<Answer> {
        let body = json!({});
        let headers = HeaderMap::from_iter([(CONTENT_TYPE, HeaderValue::from_static("application/json"))]);
        let response = Response { status: StatusCode::OK, headers, body: Bytes::from(body.to_string()) };
        let exchange = request.exchange(AnsweredBy::NoFile, StatusCode::OK);
        Some(Answer { response, exchange: HttpExchange { body: Some(Arc::new(body)), ..exchange } })
    }
}
