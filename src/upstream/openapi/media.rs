//! Media types: how a body of each is written, and which of several a request asks for.

use std::cmp::Reverse;

use crate::base::json;
use crate::upstream::message::{Request, header};

pub const JSON: &str = "application/json";
pub const FORM: &str = "application/x-www-form-urlencoded";

/// In the order of preference.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Format {
    Json,
    Xml,
    /// A JSON value on each line, after this mark.
    Lines(&'static str),
    Events,
    Yaml,
    Form,
    /// It says nothing of its structure, so an object is sent as JSON.
    Plain,
    /// Only a text of the file's can stand for it.
    Other,
}

impl Format {
    pub fn of(media_type: &str) -> Self {
        let name = essence(media_type);
        let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
        match name.as_str() {
            "text/event-stream" => Self::Events,
            FORM => Self::Form,
            "text/plain" | "text/html" | "application/octet-stream" => Self::Plain,
            _ if has(&["json-seq"]) => Self::Lines("\u{1e}"),
            _ if has(&["ndjson", "/jsonl", "/x-jsonl", "json-lines", "stream+json"]) => Self::Lines(""),
            _ if has(&["json"]) => Self::Json,
            _ if name.ends_with("/xml") || name.ends_with("+xml") => Self::Xml,
            _ if has(&["yaml"]) => Self::Yaml,
            _ => Self::Other,
        }
    }
}

/// Without its parameters, in lower case.
pub fn essence(media_type: &str) -> String {
    media_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase()
}

/// A type that a header can hold, for a range that a file declares.
pub fn concrete(media_type: &str) -> &str {
    match media_type {
        "*/*" | "application/*" | "application/*+json" => JSON,
        "application/*+xml" => "application/xml",
        "text/*" => "text/plain",
        name if name.contains(|letter: char| letter == '*' || !matches!(letter, ' '..='~')) => {
            "application/octet-stream"
        }
        name => name,
    }
}

/// The index of the type to answer in. A request that accepts none gets the usual one, as from most APIs.
pub fn choose(offered: &[String], request: Option<&Request>) -> usize {
    if offered.len() == 1 {
        return 0;
    }
    let accept = request.iter().flat_map(|request| request.headers.get_all("accept"));
    let ranges: Vec<&str> = accept.filter_map(|value| value.to_str().ok()).flat_map(|value| value.split(',')).collect();
    let wants_stream = request.is_some_and(wants_stream);
    let rank = |index: &usize| {
        let (name, format) = (&offered[*index], Format::of(&offered[*index]));
        let is_stream = matches!(format, Format::Events | Format::Lines(_));
        (Reverse((wants_stream && is_stream, acceptance(&ranges, name))), format, essence(name) != JSON)
    };
    (0..offered.len()).min_by_key(rank).unwrap_or(0)
}

/// The quality in thousandths that the most exact range gives the type, and how exact that is.
fn acceptance(ranges: &[&str], media_type: &str) -> (u16, u8) {
    let name = essence(media_type);
    let parameters = |text: &str| -> Vec<String> {
        text.split(';').skip(1).map(|pair| pair.replace([' ', '"'], "").to_lowercase()).collect()
    };
    let weigh = |range: &&str| {
        let (wanted, own) = (essence(range), parameters(range));
        let exactness = match wanted.strip_suffix('*') {
            None if wanted == name => 3 + u8::from(own.iter().any(|pair| parameters(media_type).contains(pair))),
            None if [&wanted, &name].iter().all(|either| either.ends_with("/xml")) => 2,
            Some("*/") => 1,
            Some(kind) if name.starts_with(kind) => 2,
            _ => return None,
        };
        let quality = own.iter().find_map(|pair| pair.strip_prefix("q=")?.parse::<f32>().ok()).unwrap_or(1.0);
        Some((exactness, (quality * 1000.0) as u16))
    };
    match ranges.iter().filter_map(weigh).max() {
        Some((_, 0)) => (0, 0),
        Some((exactness, quality)) => (quality, exactness),
        None => (0, 1),
    }
}

/// The clients of model APIs ask for a stream by a parameter, whatever their `Accept` says.
fn wants_stream(request: &Request) -> bool {
    let is_in_body =
        || json::members(&request.body).is_ok_and(|members| json::member(&members, "stream") == Some(true));
    request.url.query_pairs().any(|(name, value)| matches!((&*name, &*value), ("stream", "true") | ("alt", "sse")))
        || (header(&request.headers, "content-type").contains("json") && is_in_body())
}
