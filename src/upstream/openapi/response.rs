//! Which of an operation's responses stands for success, and what the file says of it.

use serde_json::Value;

use super::documents::Part;
use super::media::{JSON, concrete};
use crate::base::{Result, json};

pub struct Response<'a> {
    pub status: u16,
    pub headers: Part<'a>,
    /// One for each media type.
    pub bodies: Vec<Body<'a>>,
    /// Why no such reply can be given.
    pub obstacle: Option<String>,
}

pub struct Body<'a> {
    pub media_type: &'a str,
    pub schema: Part<'a>,
    /// The schema is that of each item of a stream.
    pub is_of_items: bool,
    pub example: Option<&'a Value>,
}

impl<'a> Response<'a> {
    /// The success with the lowest status, or else a redirect, or else `default`. `root` is the whole file.
    pub fn of(operation: Part<'a>, root: Part<'a>) -> Result<Self> {
        let responses = operation.get("responses").resolved()?;
        let ranked = responses.members().filter_map(|(code, response)| match code.parse() {
            Ok(status @ 200..=299) => Some((status, status, response)),
            _ if code.eq_ignore_ascii_case("2xx") => Some((300, 200, response)),
            Ok(status @ (300..=303 | 307 | 308)) => Some((status, status, response)),
            _ if code.eq_ignore_ascii_case("3xx") => Some((400, 302, response)),
            Ok(101) => Some((401, 101, response)),
            _ if code == "default" => Some((402, 200, response)),
            _ => None,
        });
        let (status, response) = match ranked.min_by_key(|(rank, ..)| *rank) {
            Some((_, status, response)) => (status, response.resolved()?),
            None => (200, root.beside(&Value::Null)),
        };
        let obstacle = match [operation, responses, response].into_iter().find_map(Part::reference) {
            Some(reference) => Some(format!("its `$ref` to `{}` cannot be followed", json::cut(reference, 200))),
            None => (status == 101).then(|| "it switches to another protocol".to_owned()),
        };
        let bodies = match status {
            204 | 205 => Vec::new(),
            _ if root.value.get("swagger").is_some() => swagger_bodies(response, operation, root),
            _ => response
                .get("content")
                .members()
                .map(|(name, media)| openapi_body(name, media))
                .collect::<Result<_>>()?,
        };
        Ok(Self { status, headers: response.get("headers"), bodies, obstacle })
    }
}

/// Of a media type or a header. It is only a help, so one that is missing is no error.
pub fn example(owner: Part<'_>) -> Option<&Value> {
    let named = owner.get("examples").members().filter_map(|(_, example)| example.resolved().ok());
    let named = named.flat_map(|example| ["dataValue", "value", "serializedValue"].map(|key| &example.value[key]));
    let own = owner.get("example").resolved().ok().map(|example| example.value);
    own.into_iter().chain(named).find(|example| !example.is_null())
}

fn openapi_body<'a>(media_type: &'a str, media: Part<'a>) -> Result<Body<'a>> {
    let media = media.resolved()?;
    let is_of_items = media.value.get("itemSchema").is_some();
    let schema = media.get(if is_of_items { "itemSchema" } else { "schema" });
    Ok(Body { media_type: concrete(media_type), schema, is_of_items, example: example(media) })
}

fn swagger_bodies<'a>(response: Part<'a>, operation: Part<'a>, root: Part<'a>) -> Vec<Body<'a>> {
    let produced = |owner: Part<'a>| owner.get("produces").items().filter_map(|name| name.value.as_str()).collect();
    let shown = response.get("examples").members().map(|(media_type, _)| media_type).collect();
    let lists: [Vec<&str>; 4] = [produced(operation), produced(root), shown, vec![JSON]];
    let mut bodies = Vec::new();
    for media_type in lists.into_iter().find(|list| !list.is_empty()).unwrap_or_default() {
        let (schema, example) = (response.get("schema"), response.value["examples"].get(media_type));
        if !schema.value.is_null() || example.is_some() {
            bodies.push(Body { media_type: concrete(media_type), schema, is_of_items: false, example });
        }
    }
    bodies
}
