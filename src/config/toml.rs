//! TOML to values, with the line of each.

use std::path::Path;

use serde_json::Value;
use toml::de::{DeTable, DeValue};

use super::yaml::{File, Lines};
use crate::base::{Error, Line, Result};

pub fn parse(path: &Path, text: &str) -> Result<(Value, File)> {
    let line_feeds: Vec<usize> = memchr::memchr_iter(b'\n', text.as_bytes()).collect();
    let line = |offset: usize| 1 + line_feeds.partition_point(|feed| *feed < offset);
    // The error's own text quotes the line, which may hold a secret.
    let bad = |error: toml::de::Error| {
        let at = Line::new(path, line(error.span().map_or(0, |span| span.start)));
        Error::new(format!("bad TOML: {}", error.message())).at(at)
    };
    let root = DeValue::Table(DeTable::parse(text).map_err(bad)?.into_inner());
    let value: Value = toml::from_str(text).map_err(bad)?;
    let file = File::new(path, &value, lines(&root, 0, &line));
    Ok((value, file))
}

/// `start` is where the value's key is, if it has one.
fn lines(value: &DeValue<'_>, start: usize, line: &impl Fn(usize) -> usize) -> Lines {
    let children = match value {
        DeValue::Table(table) => (table.iter())
            .map(|(key, member)| (key.get_ref().as_ref().into(), lines(member.get_ref(), key.span().start, line)))
            .collect(),
        DeValue::Array(items) => {
            items.iter().map(|item| (Box::default(), lines(item.get_ref(), item.span().start, line))).collect()
        }
        _ => Vec::new(),
    };
    Lines::new(line(start), children)
}
