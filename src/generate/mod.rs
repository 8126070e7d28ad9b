//! Arguments from an `inputSchema`. Whatever leaves this module is valid under that schema.

mod corners;
mod names;
mod pattern;
mod pool;
mod sample;
mod scalars;
#[cfg(test)]
mod tests;

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::base::json::{self, Node};
use crate::model::Tool;
use crate::schema::graph::ROOT;
use crate::schema::{Formats, Schema};
use pool::Pool;

pub use names::Role;
pub use pool::{Borrowed, Source};
pub use sample::{Fill, Sampler};
pub use scalars::{edges, number};

/// What is known beyond the schema.
#[derive(Clone, Default)]
pub struct Hints {
    /// From `--arg`: a name, or `TOOL.NAME`, and the value as it was typed.
    supplied: Vec<(String, String)>,
    seed: u64,
    /// The server's working directory, as an absolute path.
    folder: Option<String>,
    pool: Pool,
}

impl Hints {
    pub fn new(supplied: Vec<(String, String)>, seed: u64) -> Self {
        Self { supplied, seed, ..Self::default() }
    }

    /// `folder` is where the server is started, if we start it.
    pub fn for_server(&self, folder: Option<PathBuf>) -> Self {
        let folder = folder.and_then(|folder| dunce::canonicalize(folder).ok()?.into_os_string().into_string().ok());
        Self { folder, ..self.clone() }
    }

    /// Arguments that the tool may well accept, the likeliest first.
    pub fn guesses(&self, tool: &Tool) -> Vec<Value> {
        let Some(schema) = tool.input() else { return vec![json!({})] };
        let sampler = Sampler::for_tool(schema, self, tool);
        let [required, all] = [Fill::Required, Fill::All].map(|fill| sampler.arguments(fill));
        valid(schema, interleave(vec![required, all]))
    }

    /// Arguments that reach corners, each one step away from `base` or from a call with every argument.
    pub fn corners(&self, tool: &Tool, base: Option<&Value>) -> Vec<Value> {
        let Some(schema) = tool.input() else { return Vec::new() };
        let sampler = Sampler::for_tool(schema, self, tool);
        let [required, mut full] = [Fill::Required, Fill::All].map(|fill| sampler.arguments(fill).into_iter().next());
        let Some(base) = base.or(required.as_ref()) else { return Vec::new() };
        if let (Some(Value::Object(full)), Value::Object(base)) = (&mut full, base) {
            full.extend(base.clone());
        }
        let around = |arguments: &Value| sampler.corners(&[ROOT], "", arguments, 0);
        valid(schema, required.iter().chain(&full).cloned().chain(around(base)).chain(full.iter().flat_map(around)))
    }

    /// Notes the values of a successful call. `call` is its number.
    pub fn learn(&mut self, tool: &Tool, arguments: &Value, result: Node<'_>, call: usize) {
        self.pool.learn(tool, arguments, result, call);
    }

    /// An error often says what the tool would have accepted.
    pub fn learn_from_error(&mut self, tool: &Tool, arguments: &Value, error: &str) {
        self.pool.learn_from_error(tool, arguments, error);
    }

    /// Which of the arguments came out of earlier results.
    pub fn borrowed(&self, tool: &Tool, arguments: &Value) -> Vec<Borrowed> {
        let mut borrowed = self.pool.borrowed(tool, arguments);
        borrowed.retain(|borrowed| self.supplied(&tool.name, &borrowed.name).is_empty());
        borrowed
    }

    /// The value that `--arg` gives: as JSON if it is JSON, and as text.
    fn supplied(&self, tool: &str, name: &str) -> Vec<Value> {
        let given = |wanted: &str| self.supplied.iter().rfind(|(key, _)| key == wanted);
        let Some((_, text)) = given(&format!("{tool}.{name}")).or_else(|| given(name)) else { return Vec::new() };
        serde_json::from_str(text).into_iter().chain([json!(text), json!([text])]).collect()
    }

    /// The `--arg` names that no input schema among `schemas` has.
    pub fn unknown_names<'a>(&'a self, schemas: &[&Value]) -> Vec<&'a str> {
        let subschemas: Vec<_> = schemas.iter().flat_map(|schema| crate::schema::walk::subschemas(schema)).collect();
        let is_declared = |name: &str| {
            subschemas.iter().any(|(_, keywords)| {
                keywords.get("properties").is_some_and(|properties| properties.get(name).is_some())
            })
        };
        let names = self.supplied.iter().map(|(name, _)| name.as_str());
        names
            .filter(|name| !is_declared(name) && !name.rsplit_once('.').is_some_and(|(_, name)| is_declared(name)))
            .collect()
    }
}

/// The required arguments with placeholders for values, for an author to fill in.
pub fn outline(input_schema: &Value) -> Option<Value> {
    Sampler::new(&Schema::compile(input_schema, Formats::Annotate).ok()?).arguments(Fill::Required).into_iter().next()
}

pub fn required_count(tool: &Tool) -> usize {
    tool.declaration.input_schema.as_ref().and_then(|schema| schema["required"].as_array()).map_or(0, Vec::len)
}

fn valid(schema: &Schema, candidates: impl IntoIterator<Item = Value>) -> Vec<Value> {
    let distinct: indexmap::IndexSet<Value> = candidates.into_iter().filter(Value::is_object).collect();
    let verdicts = distinct
        .into_iter()
        .map_while(|arguments| Some((json::with_node(&arguments, |node| schema.conforms(node))??, arguments)));
    verdicts.filter_map(|(is_valid, arguments)| is_valid.then_some(arguments)).collect()
}

/// The first of each list, then the second of each, so that a budget is spread over all of them.
fn interleave(lists: Vec<Vec<Value>>) -> Vec<Value> {
    let mut ranked: Vec<(usize, Value)> = lists.into_iter().flat_map(|list| list.into_iter().enumerate()).collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, value)| value).collect()
}
