//! The errors that SDKs send when their own check of a tool's output fails.

use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::base::json::{self, pointer};
use crate::schema::{Schema};
use crate::schema::graph::{ROOT};
use crate::schema::shape::{Shape};

/// Each starts the text: a tool that merely quotes such a message has not drifted.
const FORMS: &[&str] = &[
    // TypeScript, and Python's low-level server
    r"Output validation error: ",
    r"Invalid structured content for tool ",
    r"Tool \S+ has an output schema but no structured content",
    // Python's decorated tools. The model of the arguments ends in `Arguments`.
    r"Error executing tool [^:]+: (\d+ validation errors? for \w+Output\b|Output validation error: )",
    // mcp-go and go-sdk
    r"output schema validation failed: ",
    r"validating tool output: ",
    // Java
    r"Tool \([^)]*\) output validation failed: ",
    r"Response missing structured content which is expected",
    r"Validation failed: structuredContent does not match tool outputSchema",
];

pub fn is_about_output(text: &str) -> bool {
    static FORM: LazyLock<Regex> =
        LazyLock::new(|| json::byte_regex(&format!(r"(?-u)^\s*(MCP error -?\d+: )*({})", FORMS.join("|"))));
    FORM.is_match(text.as_bytes())
}

/// The first place in the value that the message names, if the schema declares it.
pub fn named_place(text: &str, schema: &Schema) -> Option<String> {
    static PLACE: LazyLock<Regex> = LazyLock::new(|| {
        let path = r"[\w./\[\]-]+";
        let go_sdk = r"validating root:(?: validating (/[^\s:]+):)+";
        let places = format!(
            r#"{go_sdk}|(?:failed: |errors: \[)(/{path}):|"path": \[([^\]]+)\]|for tool \S+ ({path}): |(?m: at ({path})$)|errors? for \w+\n({path})\n"#
        );
        json::byte_regex(&format!("(?-u){places}"))
    });
    let found = PLACE.captures(text.as_bytes())?;
    let (group, place) = found
        .iter()
        .enumerate()
        .skip(1)
        .find_map(|(group, place)| Some((group, std::str::from_utf8(place?.as_bytes()).ok()?)))?;
    let graph = schema.graph();
    if group == 1 {
        return graph.value_pointer(place).filter(|at| !at.is_empty());
    }
    let mut segments = place.split(['/', '.', '[', ']', ',', '"', ' ', '\n']).filter(|segment| !segment.is_empty());
    let (_, at) = segments.try_fold((vec![ROOT], String::new()), |(ids, at), segment| {
        let inner = |shape: &Shape<'_>| match segment.parse() {
            _ if shape.declares(segment) => Some(shape.property(segment)),
            Ok(index) => Some(shape.item(index)).filter(|ids| !ids.is_empty()),
            Err(_) => None,
        };
        Some((Shape::alternatives(graph, &ids)?.iter().find_map(inner)?, pointer::join(&at, segment)))
    })?;
    Some(at)
}
