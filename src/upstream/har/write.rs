//! The entries of a HAR file, from what was recorded.

use std::collections::{HashMap, HashSet};
use std::io::Read as _;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use base64::Engine as _;
use hyper::header::HeaderMap;
use serde_json::{Value, json};

use super::format::{Call, MAX_BYTES};
use super::matching::{Given, Parameters, steady};
use super::recorded_request::{RecordedRequest, locked};
use crate::base::secrets::traffic::{IsGiven, Learned, Redactor, is_secret_header, mask_name};
use crate::base::{Error, Result, secrets};
use crate::upstream::message::{Request, header, site};

/// Parts of the names of headers that only a browser reads.
const IDLE_HEADERS: [&str; 8] =
    ["cookie", "x-cache", "timing", "x-timer", "x-runtime", "x-served-by", "report", "security"];
const IDLE_NAMES: [&str; 6] = ["age", "expires", "via", "nel", "alt-svc", "content-encoding"];
/// Parts of the names of headers that differ in every reply. A tool may return one, so it stays, with a steady value.
const ID_HEADERS: [&str; 5] = ["request-id", "requestid", "trace", "correlation", "cf-"];

/// A body as text. One that is not UTF-8 has a character for each byte, so that it can be masked too.
struct Body {
    text: String,
    is_binary: bool,
}

impl Body {
    /// Some APIs compress unasked. What cannot be unpacked cannot be masked, and is left out.
    fn of(bytes: &[u8], headers: &HeaderMap) -> Self {
        let mut reader: Box<dyn std::io::Read> = match &*header(headers, "content-encoding").to_lowercase() {
            "" | "identity" | "utf-8" => Box::new(bytes),
            "gzip" | "x-gzip" => Box::new(flate2::read::MultiGzDecoder::new(bytes)),
            "deflate" => Box::new(flate2::read::ZlibDecoder::new(bytes)),
            _ => Box::new(std::io::empty()),
        };
        let mut plain = Vec::new();
        let _ = reader.by_ref().take(MAX_BYTES as u64 + 1).read_to_end(&mut plain);
        match String::from_utf8(plain) {
            Ok(text) => Self { text, is_binary: false },
            Err(error) => Self { text: error.as_bytes().iter().copied().map(char::from).collect(), is_binary: true },
        }
    }

    fn written(
        &self,
        headers: &HeaderMap,
        encoding_key: &str,
        redactor: &Redactor,
        is_given: IsGiven<'_>,
    ) -> (Value, usize) {
        let text = redactor.body(&self.text, is_given);
        let mut content = json!({"mimeType": redactor.plain(header(headers, "content-type"), is_given)});
        let size = if self.is_binary { text.chars().count() } else { text.len() };
        content["text"] = if self.is_binary {
            content[encoding_key] = "base64".into();
            base64::engine::general_purpose::STANDARD.encode(Vec::from_iter(text.chars().map(|byte| byte as u8))).into()
        } else {
            text.into()
        };
        (content, size)
    }
}

/// What came outside any call is first. Within a call, requests may race, so they are sorted.
pub fn entries(requests: &[Arc<RecordedRequest>]) -> Result<Vec<Value>> {
    let mut requests: Vec<&RecordedRequest> = requests.iter().map(Arc::as_ref).collect();
    requests.sort_by_cached_key(|recorded| {
        let Request { method, url, .. } = &recorded.request;
        let parameters = Parameters::of(&recorded.request);
        let request = (site(url), steady(url.path()), method.to_string(), format!("{:?}", parameters.steady()));
        (recorded.note.as_ref().map(|note| note.order), recorded.server.clone(), request)
    });
    let mut learned = Learned::default();
    let mut prepared = Vec::new();
    for recorded in requests {
        let (request, reply) = (&recorded.request, locked(&recorded.reply));
        let given = recorded.note.as_ref().map(|note| Given::of(&note.call.arguments)).unwrap_or_default();
        let bodies = [Body::of(&request.body, &request.headers), Body::of(&reply.body, &reply.headers)];
        [&request.headers, &reply.headers].into_iter().for_each(|headers| learned.add_headers(headers));
        for text in [request.url.as_str(), &bodies[0].text, &bodies[1].text] {
            learned.add_text(text, &|value| given.has(value));
        }
        prepared.push((recorded, given, bodies));
    }
    learned.keep_out_of_reports();
    let redactor = learned.redactor().map_err(|_| Error::new("the recording has too many secrets to mask"))?;
    let mut turns: HashMap<_, Vec<_>> = HashMap::new();
    let mut outside_calls = HashSet::new();
    let mut entries = Vec::new();
    for (recorded, given, bodies) in prepared {
        let is_given = |value: &str| given.has(value);
        let mut entry = json!({});
        recorded.server.iter().for_each(|server| entry["_server"] = server.as_str().into());
        if let Some(note) = &recorded.note {
            let turns = turns.entry((&recorded.server, &note.call)).or_default();
            turns.extend((turns.last() != Some(&note.order)).then_some(note.order));
            let arguments = serde_json::from_str(&redactor.body(&note.call.arguments.to_string(), &is_given));
            entry["_call"] = json!(Call {
                tool: note.call.tool.clone(),
                arguments: arguments.unwrap_or_default(),
                succeeded: note.succeeded.load(Relaxed),
                returned: *locked(&note.returned),
                test: note.call.test.as_deref().map(secrets::mask),
                repeat: Some(turns.len() - 1).filter(|earlier| *earlier > 0),
            });
        }
        write_exchange(&mut entry, recorded, &bodies, &redactor, &is_given);
        // Each start of the server makes the same requests again.
        if recorded.note.is_some()
            || outside_calls.insert((
                recorded.server.clone(),
                entry["request"].clone(),
                entry["response"]["content"].clone(),
            ))
        {
            entries.push(entry);
        }
    }
    Ok(entries)
}

/// HAR demands times. They are all zero, so that a new recording differs only where the API did.
fn write_exchange(
    entry: &mut Value,
    recorded: &RecordedRequest,
    [sent, got]: &[Body; 2],
    redactor: &Redactor,
    is_given: IsGiven<'_>,
) {
    let (request, reply) = (&recorded.request, locked(&recorded.reply));
    let pair = |name: &str, value: &str| json!({"name": name, "value": value});
    let origin = mask_name(&request.url.origin().ascii_serialization());
    let target = redactor.plain(&request.url[url::Position::BeforePath..url::Position::AfterQuery], is_given);
    let query = url::form_urlencoded::parse(target.split_once('?').unwrap_or_default().1.as_bytes());
    entry["request"] = json!({
        "method": request.method.as_str(), "url": origin + &target, "httpVersion": "HTTP/1.1", "cookies": [], "headers": [],
        "queryString": Value::from_iter(query.map(|(name, value)| pair(&name, &value))), "headersSize": -1, "bodySize": -1,
    });
    if !request.body.is_empty() {
        entry["request"]["postData"] = sent.written(&request.headers, "_encoding", redactor, is_given).0;
    }
    let is_idle = |name: &str| IDLE_NAMES.contains(&name) || IDLE_HEADERS.iter().any(|part| name.contains(part));
    let value = |name: &str, value: &[u8]| match name {
        "date" => "Thu, 01 Jan 1970 00:00:00 GMT".to_owned(),
        _ if is_secret_header(name) => secrets::MASK.to_owned(),
        _ if ID_HEADERS.iter().any(|part| name.contains(part)) => "00000000-0000-4000-8000-000000000000".to_owned(),
        _ => redactor.plain(&String::from_utf8_lossy(value), is_given),
    };
    let mut headers = Vec::from_iter(reply.headers.iter().map(|(name, text)| (name.as_str(), text.as_bytes())));
    headers.retain(|(name, _)| !is_idle(name));
    headers.sort_by_key(|(name, _)| *name);
    let (mut content, size) = got.written(&reply.headers, "encoding", redactor, is_given);
    content["size"] = size.into();
    entry["response"] = json!({
        "status": reply.status.map_or(0, |status| status.as_u16()),
        "statusText": reply.status.and_then(|status| status.canonical_reason()).unwrap_or_default(),
        "httpVersion": "HTTP/1.1", "cookies": [],
        "headers": Value::from_iter(headers.into_iter().map(|(name, text)| pair(name, &value(name, text)))),
        "content": content, "redirectURL": value("location", header(&reply.headers, "location").as_bytes()),
        "headersSize": -1, "bodySize": -1,
    });
    (entry["startedDateTime"], entry["time"]) = ("1970-01-01T00:00:00.000Z".into(), 0.into());
    (entry["cache"], entry["timings"]) = (json!({}), json!({"send": 0, "wait": 0, "receive": 0}));
}
