//! The errors that SDKs send when their own check of a tool's output fails.

use std::sync::LazyLock;

use regex::bytes::Regex;
use serde_json::Value;

use crate::base::json::{self, pointer};
use crate::model::Tool;
use crate::schema::Schema;
use crate::schema::coverage::Reached;
use crate::schema::graph::ROOT;
use crate::schema::shape::Shape;

const MAX_ENVELOPE: usize = 100_000;

/// Each starts the text: a tool that merely quotes such a message has not drifted.
const FORMS: &[&str] = &[
    // TypeScript, and Python's low-level server
    r"Output validation error: ",
    r"Invalid structured content for tool ",
    r"Tool \S+ has an output schema but no structured content",
    // Python's decorated tools, and FastMCP
    r"Error executing tool [^:]+: Output validation error: ",
    r"(Error calling tool '[^']*': )?(structured_content must be a dict or None|Could not serialize the return value of tool )",
    // fastmcp on npm
    r"Tool '[^']*' structured output validation failed: ",
    // mcp-go and go-sdk
    r"output schema validation failed: ",
    r"validating tool output: ",
    // Java
    r"Tool \([^)]*\) output validation failed: ",
    r"Response missing structured content which is expected",
    r"Validation failed: structuredContent does not match tool outputSchema",
    // A server's own check
    r"(?i:(error: )?(tool \S+ )?(structured )?output (schema )?validation (failed|error))",
];

pub fn is_about_output(text: &str, tool: &Tool) -> bool {
    static FORM: LazyLock<Regex> =
        LazyLock::new(|| json::byte_regex(&format!(r"(?-u)^\s*(MCP error -?\d+: )*({})", FORMS.join("|"))));
    static MODEL: LazyLock<Regex> =
        LazyLock::new(|| json::byte_regex(r"(?-u)^\s*Error executing tool [^:]+: \d+ validation errors? for (\w+)"));
    // The Python SDK wraps a result in a model `{function}Output`, and gives the schema that title.
    let is_wrapper =
        |model: &[u8]| match tool.declaration.output_schema.as_ref().and_then(|schema| schema["title"].as_str()) {
            Some(title) => {
                (title.ends_with("Output") && model == title.as_bytes())
                    || (title.ends_with("DictOutput") && model == b"DictModel")
            }
            None => model.strip_suffix(b"Output") == Some(tool.name.as_bytes()),
        };
    // A server may wrap each of its errors in JSON of its own.
    let is_enveloped = || {
        let envelope = Some(text).filter(|text| text.trim_start().starts_with('{') && text.len() < MAX_ENVELOPE);
        envelope.and_then(|text| serde_json::from_str(text).ok()).is_some_and(|envelope| has_message(&envelope, &FORM))
    };
    FORM.is_match(text.as_bytes())
        || is_enveloped()
        || MODEL.captures(text.as_bytes()).is_some_and(|found| is_wrapper(&found[1]))
}

/// Lists are passed over: they hold records, such as the lines of a log.
fn has_message(envelope: &Value, form: &Regex) -> bool {
    match envelope {
        Value::String(text) => form.is_match(text.as_bytes()),
        Value::Object(members) => members.values().any(|member| has_message(member, form)),
        _ => false,
    }
}

/// Whether the SDK says that there was no structured content at all.
pub fn is_of_missing_content(text: &str) -> bool {
    ["no structured", "missing structured", "must be a dict or None"].iter().any(|words| text.contains(words))
}

/// The first place in the value that the message names, if the schema declares it.
pub fn named_place(text: &str, schema: &Schema) -> Option<String> {
    static PLACE: LazyLock<Regex> = LazyLock::new(|| {
        let path = r"[\w./\[\]-]+";
        let go_sdk = r"validating root:(?: validating (/[^\s:]+):)+";
        let places = format!(
            r#"{go_sdk}|(?:failed: |errors: \[)(/{path}):|"path":\s*\[([^\]]+)\]|output validation failed: ({path}): |for tool \S+ ({path}): |(?m: at ({path})$)|errors? for \w+\n({path})\n"#
        );
        json::byte_regex(&format!("(?-u){places}"))
    });
    PLACE.captures_iter(text.as_bytes()).take(20).find_map(|found| declared_place(&found, schema))
}

fn declared_place(found: &regex::bytes::Captures<'_>, schema: &Schema) -> Option<String> {
    let (group, place) = found
        .iter()
        .enumerate()
        .skip(1)
        .find_map(|(group, place)| Some((group, std::str::from_utf8(place?.as_bytes()).ok()?)))?;
    let graph = schema.graph();
    if group == 1 {
        return graph.value_pointer(place).filter(|at| !at.is_empty());
    }
    let segments = place.split(['/', '.', '[', ']', ',', '"', ' ', '\n']).filter(|segment| !segment.is_empty());
    let from_root = segments.clone().try_fold((vec![ROOT], String::new()), |(ids, at), segment| {
        let inner = |shape: &Shape<'_>| match segment.parse() {
            _ if shape.declares(segment) => Some(shape.property(segment)),
            Ok(index) => Some(shape.item(index)).filter(|ids| !ids.is_empty()),
            Err(_) => None,
        };
        Some((Shape::alternatives(graph, &ids)?.iter().find_map(inner)?, pointer::join(&at, segment)))
    });
    // What failed may be an API's reply, which the result holds further down.
    let deeper = || {
        let ending = pointer::generalised(&segments.fold(String::new(), |at, segment| pointer::join(&at, segment)));
        let places = Reached::default().parts(schema).into_iter().map(|part| part.pointer.raw().to_owned());
        let mut fitting: Vec<String> = places.filter(|at| ending.len() > 2 && at.ends_with(&ending)).collect();
        fitting.dedup();
        fitting.pop().filter(|_| fitting.is_empty())
    };
    from_root.map(|(_, at)| at).or_else(deeper)
}
