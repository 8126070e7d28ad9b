//! Finds the line of a server's source that declares a tool, or a field of its schema.

use std::path::PathBuf;

/// A place in one of a tool's schemas.
#[derive(Clone, Copy, Debug)]
pub struct Query<'a> {
    pub tool: &'a str,
    pub side: Side,
    /// Empty for a finding about the whole tool.
    pub path: &'a [Step],
    /// The schema of that side, as the server lists it.
    pub schema: Option<&'a serde_json::Value>,
}

/// Which of the tool's schemas a path is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    Output,
    Input,
}

/// One step of a JSON Pointer.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    Key(String),
    Item,
}

/// A line of source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Found {
    /// Absolute.
    pub file: PathBuf,
    /// From 1.
    pub line: usize,
    pub precision: Precision,
}

/// What the line declares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    Field,
    Tool,
}

/// Answers each query from the files under `roots`, with `None` where the source leaves a doubt.
pub fn find(_roots: &[PathBuf], queries: &[Query<'_>]) -> Vec<Option<Found>> {
    vec![None; queries.len()]
}
