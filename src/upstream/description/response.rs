//! Which of an operation's responses stands for success, and what the description says of its body.

use serde_json::Value;

use super::documents::Part;
use crate::base::Result;

const JSON: &str = "application/json";

pub struct Response<'a> {
    pub status: u16,
    pub body: Option<Body<'a>>,
}

pub struct Body<'a> {
    pub content_type: &'a str,
    pub schema: Part<'a>,
    pub example: Option<&'a Value>,
}

impl<'a> Response<'a> {
    /// The success with the lowest status, or else `default`. `root` is the whole description.
    pub fn of(operation: Part<'a>, root: Part<'a>) -> Result<Self> {
        let ranked =
            operation.get("responses").resolved()?.members().filter_map(|(code, response)| match code.parse() {
                Ok(status @ 200..300) => Some((status, status, response)),
                _ if code.eq_ignore_ascii_case("2xx") => Some((300, 200, response)),
                _ if code == "default" => Some((301, 200, response)),
                _ => None,
            });
        let Some((_, status, response)) = ranked.min_by_key(|(rank, ..)| *rank) else {
            return Ok(Self { status: 200, body: None });
        };
        let body = match response.resolved()? {
            _ if matches!(status, 204 | 205) => None,
            response if root.value.get("swagger").is_some() => swagger_body(response, operation, root),
            response => openapi_body(response)?,
        };
        Ok(Self { status, body })
    }
}

impl Body<'_> {
    pub fn is_json(&self) -> bool {
        self.content_type.contains("json")
    }
}

fn openapi_body(response: Part<'_>) -> Result<Option<Body<'_>>> {
    let content = response.get("content");
    let Some(media_type) = best(content.members().map(|(media_type, _)| media_type)) else { return Ok(None) };
    let media = content.get(media_type).resolved()?;
    // An example is only a help, so one that is missing is no error.
    let named = media.get("examples").members().filter_map(|(_, example)| example.resolved().ok()?.value.get("value"));
    let own = media.get("example").resolved().ok().map(|example| example.value);
    let example = own.into_iter().chain(named).find(|example| !example.is_null());
    Ok(Some(Body { content_type: concrete(media_type), schema: media.get("schema"), example }))
}

fn swagger_body<'a>(response: Part<'a>, operation: Part<'a>, root: Part<'a>) -> Option<Body<'a>> {
    let produced = |owner: Part<'a>| best(owner.get("produces").items().filter_map(|name| name.value.as_str()));
    let shown = best(response.get("examples").members().map(|(media_type, _)| media_type));
    let media_type = produced(operation).or(produced(root)).or(shown).unwrap_or(JSON);
    let (schema, example) = (response.get("schema"), response.value["examples"].get(media_type));
    if schema.value.is_null() && example.is_none() {
        return None;
    }
    Some(Body { content_type: concrete(media_type), schema, example })
}

fn best<'a>(media_types: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    media_types.min_by_key(|name| (!name.starts_with(JSON), !concrete(name).contains("json")))
}

fn concrete(media_type: &str) -> &str {
    match media_type {
        "*/*" | "application/*" | "application/*+json" => JSON,
        // It is to be the value of a header.
        name if name.contains(|letter: char| letter == '*' || !matches!(letter, ' '..='~')) => {
            "application/octet-stream"
        }
        name => name,
    }
}
