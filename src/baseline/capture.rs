//! An HTTP request in the form in which it is kept and compared.

use std::sync::Arc;

use hyper::header::{CONTENT_TYPE, HeaderMap};
use serde_json::{Map, Value, json};
use url::Url;

use super::call::{Reply, ReplySource, Request};
use super::view::{FORM, of_text, of_value, shortened};
use crate::model::{AnsweredBy, HttpExchange};

/// With its reply. `None` for a connection that carried no request.
pub fn of_exchange(exchange: &HttpExchange) -> Option<Request> {
    let ((headers, body), (received, reply)) = (exchange.sent.unmasked(), exchange.received.unmasked());
    let request = of_request(&exchange.method, &exchange.url, headers, body);
    let source = match exchange.answered_by {
        _ if exchange.method == "CONNECT" => return None,
        AnsweredBy::Api => return Some(request),
        AnsweredBy::Recording { .. } => ReplySource::Recording,
        AnsweredBy::Description => ReplySource::OpenApi,
        _ => ReplySource::MadeUp,
    };
    let headers =
        received.iter().map(|(name, value)| (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into()));
    let reply = Reply { source, status: exchange.status, headers: headers.collect(), body: reply.clone() };
    Some(Request { reply: Some(Arc::new(reply)), is_undescribed: exchange.is_undescribed, ..request })
}

pub fn of_request(method: &str, url: &Url, headers: &HeaderMap, body: &[u8]) -> Request {
    let media_type = headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok()).unwrap_or_default();
    let body = match std::str::from_utf8(body) {
        Ok("") => None,
        Ok(text) if let Ok(value @ (Value::Object(_) | Value::Array(_))) = serde_json::from_str(text) => {
            Some(of_value(&value, 1))
        }
        Ok(text) if media_type.contains("urlencoded") => Some(json!({FORM: of_pairs(text)})),
        _ => {
            let text = String::from_utf8_lossy(body);
            Some(match media_type.split_once("boundary=") {
                Some((_, boundary)) => of_text(&text.replace(boundary.trim_matches('"'), "boundary"), 1),
                None if text.contains('\u{fffd}') => shortened(&text),
                None => of_text(&text, 1),
            })
        }
    };
    let host = match url.host_str().unwrap_or_default() {
        "127.0.0.1" | "[::1]" => "localhost",
        host => host,
    };
    let query = of_pairs(url.query().unwrap_or_default());
    Request {
        method: method.to_owned(),
        host: host.to_owned(),
        path: url.path().to_owned(),
        query,
        body,
        ..Request::default()
    }
}

/// A name that comes again has a list.
fn of_pairs(text: &str) -> Map<String, Value> {
    let mut pairs = Map::new();
    for (name, value) in url::form_urlencoded::parse(text.as_bytes()) {
        let value = of_text(&value, 2);
        match pairs.get_mut(&*name) {
            Some(Value::Array(values)) => values.push(value),
            Some(first) => *first = json!([first.take(), value]),
            None => _ = pairs.insert(name.into(), value),
        }
    }
    pairs
}
