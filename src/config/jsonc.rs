//! JSON with comments and trailing commas to values, with the line of each.

use std::path::Path;

use jsonc_parser::common::Ranged as _;
use jsonc_parser::{CollectOptions, ParseOptions, ast};
use serde_json::Value;

use super::yaml::{File, Lines};
use crate::base::{Error, Line, Result};

pub fn parse(path: &Path, text: &str) -> Result<(Value, File)> {
    let options = ParseOptions {
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        ..ParseOptions::default()
    };
    let root = jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &options)
        .map_err(|error| Error::new(format!("bad JSON: {}", error.kind())).at(Line::new(path, error.line_display())))?
        .value
        .ok_or_else(|| Error::new("the file holds no JSON").at(Line::new(path, 1)))?;
    let line_feeds: Vec<usize> = memchr::memchr_iter(b'\n', text.as_bytes()).collect();
    let lines = lines(&root, root.start(), &line_feeds);
    let value = Value::from(root);
    let file = File::new(path, &value, lines);
    Ok((value, file))
}

/// `start` is where the value's key is, if it has one.
fn lines(value: &ast::Value<'_>, start: usize, line_feeds: &[usize]) -> Lines {
    let children = match value {
        ast::Value::Object(object) => (object.properties.iter())
            .map(|member| (member.name.as_str().into(), lines(&member.value, member.start(), line_feeds)))
            .collect(),
        ast::Value::Array(array) => {
            array.elements.iter().map(|item| (Box::default(), lines(item, item.start(), line_feeds))).collect()
        }
        _ => Vec::new(),
    };
    Lines::new(1 + line_feeds.partition_point(|feed| *feed < start), children)
}
