//! The data in a result, wherever the server has put it.

use std::borrow::Cow;

use jsonschema::JsonType;
use serde_json::Value;

use super::keys;
use crate::base::json::{self, Document, Node};
use crate::schema::openness::WRAPPER_KEY;

const ERROR_KEYS: [&str; 6] = ["error", "err", "errormessage", "errormsg", "errordescription", "exception"];
const MESSAGE_KEYS: [&str; 6] = ["message", "msg", "detail", "details", "reason", "errors"];
/// What may stand beside an error, and is no data.
const COMPANIONS: &str = "code errorcode errortype errordetails statuscode type hint help suggestion suggestions \
    retryable retryafter stack stacktrace traceback timestamp requestid";

/// The string of `{"result": "…"}`, in which SDKs send what a tool returned as text.
fn wrapped(structured: Node<'_>) -> Option<Cow<'_, str>> {
    (structured.count() == 1).then(|| structured.text(WRAPPER_KEY))?
}

/// The texts that may hold the payload, or else the structured content that is the payload.
pub fn texts(result: Node<'_>) -> Result<Vec<Cow<'_, str>>, Node<'_>> {
    match result.get("structuredContent").filter(|structured| !structured.is_null()) {
        Some(structured) => wrapped(structured).map(|text| vec![text]).ok_or(structured),
        None => {
            Ok(result.get("content").into_iter().flat_map(Node::items).filter_map(|block| block.text("text")).collect())
        }
    }
}

/// Calls `read` with the JSON inside a wrapper's string, or else the structured content, or else the JSON of each
/// text block. Python's SDK sends a list as one block for each item, so blocks are not joined into one value.
pub fn with<T>(result: Node<'_>, read: impl FnOnce(&[Node<'_>]) -> T) -> T {
    let mut texts = match texts(result) {
        Ok(texts) => texts,
        Err(structured) => return read(&[structured]),
    };
    // A bare number or word is as likely to be prose.
    texts.retain(|text| text.trim_start().starts_with(['{', '[']));
    let mut spares = vec![Vec::new(); texts.len()];
    let parsed = texts.iter().zip(&mut spares).map(|(text, spare)| Document::of_well_formed(text.as_bytes(), spare));
    let documents: Vec<Document<'_>> = parsed.flatten().collect();
    read(&documents.iter().map(Document::root).collect::<Vec<_>>())
}

/// The texts of a result that has no other data, also where its text blocks are wrapped in JSON.
pub fn words<'a>(result: Node<'a>, payloads: &[Node<'a>]) -> Option<Vec<Cow<'a, str>>> {
    let [only] = payloads else {
        return if payloads.is_empty() { texts(result).ok() } else { None };
    };
    let inner = unwrapped(*only);
    let inner = inner.get("content").filter(|blocks| blocks.kind() == JsonType::Array).unwrap_or(inner);
    let text = |block: Node<'a>| if block.text("type")? == "text" { block.text("text") } else { None };
    match inner.kind() {
        JsonType::Array if inner.count() > 0 => inner.items().map(text).collect(),
        _ => text(inner).map(|text| vec![text]),
    }
}

/// The value inside `{"result": …}`, or else the payload itself.
pub fn unwrapped(payload: Node<'_>) -> Node<'_> {
    match payload.get(WRAPPER_KEY) {
        Some(inner) if payload.count() == 1 => inner,
        _ => payload,
    }
}

/// What the payload says, if it is nothing but an error.
pub fn error(payload: Node<'_>, arguments: &Value) -> Option<String> {
    let (mut is_error, mut said) = (false, Vec::new());
    // `{"id": …, "status": "failed", "error": …}` is a job that was asked about.
    let may_echo = || payload.get("status").is_none_or(|status| status.as_str().is_some_and(|word| word == "error"));
    for (key, value) in payload.members() {
        let (name, text) = (json::bare_name(&key), value.as_str());
        let has_content = value.count() > 0 || text.as_ref().is_some_and(|text| !text.trim().is_empty());
        let is_blank = !has_content && !matches!(value.kind(), JsonType::Number | JsonType::Boolean);
        match name.as_str() {
            _ if is_blank => {}
            name if ERROR_KEYS.contains(&name) && has_content => {
                is_error = true;
                said.insert(0, value);
            }
            "error" | "iserror" if value.as_bool() == Some(true) => is_error = true,
            "success" | "ok" if value.as_bool() == Some(false) => is_error = true,
            "status" => match text.map(|text| text.to_lowercase()).as_deref() {
                Some("error") => is_error = true,
                Some("failed" | "failure" | "fail") => {}
                None if value.as_number()?.as_u64()? >= 400 => {}
                _ => return None,
            },
            // By itself, a list of errors is what a linter is asked for.
            "errors" if payload.get("data").is_some_and(Node::is_null) => {
                is_error = true;
                said.push(value);
            }
            name if MESSAGE_KEYS.contains(&name) => said.push(value),
            name if COMPANIONS.split_whitespace().any(|companion| companion == name) => {}
            _ if text.is_some_and(|text| keys::is_among(&text, arguments)) && may_echo() => {}
            _ => return None,
        }
    }
    let words = |value: &Node<'_>| value.as_str().map_or_else(|| value.to_value().to_string(), Cow::into_owned);
    // A bare `{"ok": false}` is an answer.
    (is_error && !said.is_empty()).then(|| said.iter().map(words).collect::<Vec<_>>().join("\n"))
}
