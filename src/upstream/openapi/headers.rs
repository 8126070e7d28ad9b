//! The headers that a response declares.

use hyper::header::{HeaderMap, HeaderName, HeaderValue, LOCATION};
use serde_json::Value;

use super::documents::Part;
use super::made::Made;
use super::response::{Response, example};
use crate::base::json::bare_name;
use crate::generate::control::control;
use crate::upstream::message::end_to_end;

/// They are about the very bytes, which no example can know.
const OF_THE_BODY: [&str; 2] = ["contenttype", "contentencoding"];
/// A client may check them, so they are sent only if they are required.
const CHECKSUMS: [&str; 4] = ["contentmd5", "digest", "checksum", "crc"];
/// The endings of the names of headers that hold a number, though many files call them strings.
const COUNTS: [&str; 9] = ["count", "total", "limit", "remaining", "reset", "page", "pages", "size", "after"];
const DATES: [&str; 3] = ["date", "modified", "expires"];
/// Where a redirect leads if the file gives no example.
const ELSEWHERE: &str = "/mcpvouch-redirected";

pub fn declared(response: &Response<'_>, has_siblings: bool) -> HeaderMap {
    let (mut headers, is_redirect) = (HeaderMap::new(), (300..400).contains(&response.status));
    for (name, header) in response.headers.members() {
        let (Ok(header), Ok(parsed)) = (header.resolved(), name.parse::<HeaderName>()) else { continue };
        let bare = bare_name(parsed.as_str().trim_start_matches("x-"));
        let is_required = header.value["required"] == true;
        let text = match made(header, has_siblings) {
            _ if OF_THE_BODY.iter().any(|word| bare.contains(word)) => continue,
            _ if !is_required && CHECKSUMS.iter().any(|word| bare.contains(word)) => continue,
            // The reply is the last page, and no reason to wait.
            _ if bare == "link" && is_required => "<>; rel=\"first\"".to_owned(),
            _ if control("headers", &bare).is_some() && is_required => String::new(),
            _ if bare == "link" || control("headers", &bare).is_some() => continue,
            _ if bare == "retryafter" => "0".to_owned(),
            (value, false) => spelled(&value),
            _ if parsed == LOCATION && is_redirect => continue,
            (Value::String(_), _) if COUNTS.iter().any(|ending| bare.ends_with(ending)) => "1".to_owned(),
            (Value::String(_), _) if DATES.iter().any(|ending| bare.ends_with(ending)) => {
                "Mon, 15 Jan 2024 12:00:00 GMT".to_owned()
            }
            (value, _) => spelled(&value),
        };
        if let Ok(value) = HeaderValue::from_str(text.trim()) {
            // It fails only past the number of headers that a map can hold.
            let _ = headers.try_insert(parsed, value);
        }
    }
    if is_redirect && !headers.contains_key(LOCATION) {
        let _ = headers.try_insert(LOCATION, HeaderValue::from_static(ELSEWHERE));
    }
    end_to_end(headers)
}

/// Its value, and whether that is made up. In Swagger, a header is its own schema.
fn made(header: Part<'_>, has_siblings: bool) -> (Value, bool) {
    let owner = header.get("content").members().next().map_or(header, |(_, media)| media);
    if let Some(example) = example(owner) {
        return (example.clone(), false);
    }
    let schema = if owner.value.get("schema").is_some() { owner.get("schema") } else { owner };
    let full = Made::of(schema, None, has_siblings, false).full;
    full.map_or(("example".into(), true), |full| (full.value, !full.placeholders.is_empty()))
}

/// In OpenAPI's `simple` style.
fn spelled(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => Vec::from_iter(items.iter().map(spelled)).join(","),
        Value::Object(members) => {
            Vec::from_iter(members.iter().map(|(key, member)| format!("{key},{}", spelled(member)))).join(",")
        }
        scalar => scalar.to_string(),
    }
}
