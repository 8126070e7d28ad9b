//! A request and a response, held whole.

use std::sync::Arc;

use bytes::Bytes;
use hyper::header::{CONTENT_TYPE, HeaderMap, HeaderValue};
use hyper::{Method, StatusCode};
use serde_json::json;
use url::{Host, Url};

use crate::base::secrets;
use crate::model::{AnsweredBy, HttpExchange, HttpMessage};

/// They are about one connection, or about bytes as they were on it.
const OF_THE_CONNECTION: [&str; 10] = [
    "connection",
    "content-length",
    "keep-alive",
    "proxy-authenticate",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
];

#[derive(Clone)]
pub struct Request {
    pub method: Method,
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Bytes,
}

#[derive(Clone)]
pub struct Response {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl Request {
    pub fn bare(method: Method, url: Url) -> Self {
        Self { method, url, headers: HeaderMap::new(), body: Bytes::new() }
    }

    /// Such as `GET /users/7`. A part of the path that may be a token is `***`.
    pub fn name(&self) -> String {
        format!("{} {}", self.method, secrets::urls::mask_path(self.url.path()))
    }

    /// What to tell the rules of it, so far with no body.
    pub fn exchange(&self, answered_by: AnsweredBy, status: StatusCode) -> HttpExchange {
        HttpExchange {
            request: self.name(),
            method: self.method.to_string(),
            url: without_credentials(&self.url),
            answered_by,
            differences: Vec::new(),
            is_undescribed: false,
            obstacle: None,
            status: status.as_u16(),
            body: None,
            placeholders: Arc::default(),
            changes: Vec::new(),
            mending: None,
            sent: HttpMessage::default(),
            received: HttpMessage::default(),
        }
    }
}

impl Response {
    /// One of the stand-in's own.
    pub fn error(status: StatusCode, message: &str) -> Self {
        let headers = HeaderMap::from_iter([(CONTENT_TYPE, HeaderValue::from_static("application/json"))]);
        Self { status, headers, body: json!({"message": format!("mcpvouch: {message}")}).to_string().into() }
    }
}

pub fn header<'a>(headers: &'a HeaderMap, name: &str) -> &'a str {
    headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
}

pub fn end_to_end(mut headers: HeaderMap) -> HeaderMap {
    for name in OF_THE_CONNECTION {
        headers.remove(name);
    }
    headers
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback() || address.is_unspecified(),
        Some(Host::Ipv6(address)) => address.to_canonical().is_loopback() || address.is_unspecified(),
        None => false,
    }
}

/// The host. Loopback has several names, and there it is the port that tells one service from another.
pub fn site(url: &Url) -> String {
    match is_loopback(url) {
        true => format!("localhost:{}", url.port_or_known_default().unwrap_or_default()),
        false => url.host_str().unwrap_or_default().to_owned(),
    }
}

/// Whether both have one host and port.
pub fn is_same_service(one: &Url, other: &Url) -> bool {
    site(one) == site(other) && one.port_or_known_default() == other.port_or_known_default()
}

/// A key may be written into the server's code, where no variable or flag gives it away.
pub fn without_credentials(url: &Url) -> Url {
    let masked = |pair: &str| match pair.split_once('=') {
        Some((name, value)) if secrets::is_secret_parameter(name, value) => format!("{name}={}", secrets::MASK),
        _ => pair.to_owned(),
    };
    let mut shown = url.clone();
    let _ = (shown.set_username(""), shown.set_password(None));
    shown.set_query(url.query().map(|query| query.split('&').map(masked).collect::<Vec<_>>().join("&")).as_deref());
    shown
}
