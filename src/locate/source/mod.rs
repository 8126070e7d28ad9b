//! Finds the line of a server's source that declares a tool, or a field of its schema.
//!
//! The files are indexed by their words (`walk`, `index`), and only the files that a query
//! leads to are parsed (`syntax`, `outline`). The search starts where the tool is
//! named (`anchor`), follows the names used there (`reach`), and takes the shape whose fields agree
//! with the listed schema (`listed`, `choose`).

mod anchor;
mod choose;
mod definitions;
mod evidence;
mod index;
mod listed;
mod outline;
mod project;
mod reach;
mod registration;
mod resolve;
mod seeds;
mod shapes;
mod sides;
mod syntax;
#[cfg(test)]
mod tests;
mod uses;
mod walk;
mod words;

use std::collections::HashMap;
use std::path::PathBuf;

use self::choose::Tool;
use self::project::Project;
pub use crate::model::Side;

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
pub fn find(roots: &[PathBuf], queries: &[Query<'_>]) -> Vec<Option<Found>> {
    if queries.is_empty() {
        return Vec::new();
    }
    let levels: Vec<_> = queries.iter().map(listed::levels).collect();
    let keys = levels.iter().flatten().flat_map(listed::Level::keys);
    let names: Vec<_> =
        queries.iter().flat_map(|query| [Some(query.tool), anchor::unprefixed(query.tool)]).flatten().collect();
    let project = Project::scan(roots, &names, keys);
    let mut tools = HashMap::new();
    queries
        .iter()
        .zip(&levels)
        .map(|(query, levels)| {
            let tool = tools.entry(query.tool).or_insert_with(|| Tool::new(&project, query.tool));
            let (place, precision) = match tool.field(query.side, levels) {
                Some(place) => (place, Precision::Field),
                None => (tool.name(query)?, Precision::Tool),
            };
            Some(Found {
                file: project.path(place.file).to_owned(),
                line: project.file(place.file).syntax.line(place.token),
                precision,
            })
        })
        .collect()
}
