//! The entries of a HAR file, from what was recorded.

use std::collections::HashMap;

use base64::Engine as _;
use hyper::header::HeaderMap;
use serde_json::{Value, json};

use super::captured::{Body, Captured};
use super::format::Call;
use super::masker::Masker;
use super::matching::{Parameters, steady};
use super::recorded_request::locked;
use crate::base::secrets;
use crate::upstream::message::{Request, header, site};

/// Parts of the names of headers that only a browser reads.
const IDLE_HEADERS: [&str; 7] = ["x-cache", "timing", "x-timer", "x-runtime", "x-served-by", "report", "security"];
const IDLE_NAMES: [&str; 6] = ["age", "expires", "via", "nel", "alt-svc", "content-encoding"];
/// Parts of the names of headers that differ in every reply. A tool may return one, so it stays, with a steady value.
const ID_HEADERS: [&str; 5] = ["request-id", "requestid", "trace", "correlation", "cf-"];

/// Each with the exchange that it is made from. What came outside any call is first. Within a call, requests may
/// race, so they are sorted.
pub fn entries<'a>(all: &'a [Captured<'a>]) -> Vec<(Value, &'a Captured<'a>)> {
    let mut masker = Masker::of(all);
    let mut sorted = Vec::from_iter(all);
    sorted.sort_by_cached_key(|Captured { recorded, .. }| {
        let Request { method, url, .. } = &recorded.request;
        let parameters = Parameters::of(&recorded.request);
        let path = steady(&masker.starred(url.path()).0);
        let request = (site(url), path, method.to_string(), format!("{:?}", parameters.steady()));
        (recorded.note.as_ref().map(|note| note.order), recorded.server.clone(), request)
    });
    let mut turns: HashMap<_, Vec<_>> = HashMap::new();
    let mut outside_calls: HashMap<_, Vec<String>> = HashMap::new();
    let mut entries = Vec::new();
    for captured in sorted {
        let (recorded, mut entry) = (captured.recorded, json!({}));
        if let Some(server) = &recorded.server {
            entry["_server"] = server.as_str().into();
        }
        if let Some(note) = &recorded.note {
            let turns = turns.entry((&recorded.server, &note.call)).or_default();
            if turns.last() != Some(&note.order) {
                turns.push(note.order);
            }
            let outcome = *locked(&note.outcome);
            entry["_call"] = json!(Call {
                tool: note.call.tool.clone(),
                arguments: serde_json::from_str(&masker.request(&captured.arguments(), false)).unwrap_or_default(),
                succeeded: outcome.is_success,
                returned: outcome.returned,
                needs_secret: None,
                test: note.call.test.as_deref().map(secrets::mask),
                repeat: Some(turns.len() - 1).filter(|earlier| *earlier > 0),
            });
        } else {
            // Each start of the server makes the same requests again, and may be given another token.
            let (reply, found) = masker.starred_reply(captured);
            let [url, sent] = [recorded.request.url.as_str(), &captured.sent.text].map(|text| masker.starred(text).0);
            let key = (&recorded.server, &recorded.request.method, url, sent, reply);
            if let Some(earlier) = outside_calls.get(&key) {
                masker.share(&found, earlier);
                continue;
            }
            outside_calls.insert(key, found);
        }
        entry["request"] = request(captured, &mut masker);
        entry["response"] = response(captured, &mut masker);
        // HAR demands times. They are all zero, so that a new recording differs only where the API did.
        (entry["startedDateTime"], entry["time"]) = ("1970-01-01T00:00:00.000Z".into(), 0.into());
        (entry["cache"], entry["timings"]) = (json!({}), json!({"send": 0, "wait": 0, "receive": 0}));
        entries.push((entry, captured));
    }
    entries
}

fn pair(name: &str, value: &str) -> Value {
    json!({"name": name, "value": value})
}

fn request(captured: &Captured<'_>, masker: &mut Masker) -> Value {
    let Request { method, url, headers, body } = &captured.recorded.request;
    let origin = secrets::mask_name(&url.origin().ascii_serialization());
    let target = masker.request(captured.target(), true);
    let query = url::form_urlencoded::parse(target.split_once('?').unwrap_or_default().1.as_bytes());
    let mut request = json!({
        "method": method.as_str(), "url": origin + &target, "httpVersion": "HTTP/1.1", "cookies": [], "headers": [],
        "queryString": Value::from_iter(query.map(|(name, value)| pair(&name, &value))), "headersSize": -1, "bodySize": -1,
    });
    if !body.is_empty() {
        let text = masker.request(&captured.sent.text, header(headers, "content-type").contains("urlencoded"));
        request["postData"] = content(&captured.sent, text, headers, "_encoding");
    }
    request
}

fn response(captured: &Captured<'_>, masker: &mut Masker) -> Value {
    let Captured { status, headers, received, .. } = captured;
    let text = masker.reply(None, &received.text);
    let size = match received {
        // A size with no text is how HAR says that a body was not saved.
        Body { fault: Some(_), .. } => locked(&captured.recorded.reply).body.len(),
        Body { is_binary: true, .. } => text.chars().count(),
        _ => text.len(),
    };
    let mut content = content(received, text, headers, "encoding");
    content["size"] = size.into();
    let mut kept = Vec::from_iter(headers.iter().map(|(name, value)| (name.as_str(), value.as_bytes())));
    kept.retain(|(name, _)| !IDLE_NAMES.contains(name) && !IDLE_HEADERS.iter().any(|part| name.contains(part)));
    kept.sort_by_key(|(name, _)| *name);
    let pairs = Value::from_iter(kept.into_iter().map(|(name, value)| pair(name, &header_value(name, value, masker))));
    let mut response = json!({
        "status": status.map_or(0, |status| status.as_u16()),
        "statusText": status.and_then(|status| status.canonical_reason()).unwrap_or_default(),
        "httpVersion": "HTTP/1.1", "cookies": [], "headers": pairs, "content": content,
        "redirectURL": masker.reply(Some("location"), header(headers, "location")), "headersSize": -1, "bodySize": -1,
    });
    let masks = masker.take_masks_in_replies();
    if !masks.is_empty() {
        response["_masks"] = masks.into();
    }
    response
}

/// `text` is the body's, masked.
fn content(body: &Body, text: String, headers: &HeaderMap, encoding_key: &str) -> Value {
    let mut content = json!({"mimeType": secrets::mask_name(header(headers, "content-type"))});
    if body.is_binary {
        let bytes: Vec<u8> = text.chars().map(|byte| byte as u8).collect();
        content[encoding_key] = "base64".into();
        content["text"] = base64::engine::general_purpose::STANDARD.encode(bytes).into();
    } else {
        content["text"] = text.into();
    }
    content
}

fn header_value(name: &str, value: &[u8], masker: &mut Masker) -> String {
    let value = String::from_utf8_lossy(value);
    match name {
        "date" => "Thu, 01 Jan 1970 00:00:00 GMT".to_owned(),
        "set-cookie" => masker.reply(Some(name), &without_expiry(&value)),
        _ if ID_HEADERS.iter().any(|part| name.contains(part)) => "00000000-0000-4000-8000-000000000000".to_owned(),
        _ => masker.reply(Some(name), &value),
    }
}

/// A client would drop the cookie once its day has come. One that expired in 1970 is meant to be dropped.
fn without_expiry(cookie: &str) -> String {
    let is_expiry = |part: &str| part.trim_start().to_lowercase().starts_with("expires=") && !part.contains("1970");
    let Some((first, attributes)) = cookie.split_once(';') else { return cookie.to_owned() };
    let lasting = attributes.split(';').filter(|part| !is_expiry(part));
    Vec::from_iter([first].into_iter().chain(lasting)).join(";")
}
