//! Arguments from an `inputSchema`. Whatever leaves this module is valid under that schema.

pub mod by_name;
pub mod control;
mod corners;
pub mod described;
pub mod fit;
pub mod names;
mod optional;
pub mod other_values;
mod paging;
mod pattern;
mod pool;
pub mod reply;
mod sample;
mod scalars;
mod sql;
mod supplied;
#[cfg(test)]
mod tests;
mod unlikely;
mod write_policy;

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::base::{Error, Result, json};
use crate::model::Tool;
use crate::schema::Schema;
use crate::schema::graph::ROOT;
use pool::Pool;
use write_policy::Writer;

pub use corners::MATCHES_NOTHING;
pub use names::Role;
pub use pool::{Borrowed, Lesson, Source};
pub use supplied::Supplied;
pub use write_policy::WritePolicy;

pub use sample::{Fill, Sampler};
pub use scalars::{edges, number};

/// It goes by the schema, by the values that the user gave, and by what earlier calls have shown.
#[derive(Clone, Default)]
pub struct ArgumentGenerator {
    pub supplied: Supplied,
    pub policy: WritePolicy,
    tool_names: Vec<String>,
    seed: u64,
    /// The server's working directory, as an absolute path.
    folder: Option<String>,
    pool: Pool,
}

impl ArgumentGenerator {
    pub fn new(supplied: Vec<(String, String)>, seed: u64, policy: WritePolicy) -> Self {
        Self { supplied: Supplied::new(supplied), seed, policy, ..Self::default() }
    }

    /// `folder` is where the server is started, if we start it.
    pub fn for_server(&self, folder: Option<PathBuf>, tools: &[&Tool]) -> Result<Self> {
        let (generator, misfit) = self.placed(folder, tools);
        misfit.map_or(Ok(generator), Err)
    }

    /// The same, where a supplied value may have been meant for other tools only.
    pub fn for_server_where_args_fit(&self, folder: Option<PathBuf>, tools: &[&Tool]) -> Self {
        self.placed(folder, tools).0
    }

    /// Also gives the first supplied value that does not fit a tool.
    fn placed(&self, folder: Option<PathBuf>, tools: &[&Tool]) -> (Self, Option<Error>) {
        let folder = folder.and_then(|folder| dunce::canonicalize(folder).ok()?.into_os_string().into_string().ok());
        let (mut generator, mut misfit) = (Self { folder, ..self.clone() }, None);
        for tool in tools {
            generator.tool_names.push(tool.name.clone());
            if self.policy.may_call(tool) {
                misfit = misfit.or(generator.supplied.place_in(tool).err());
            }
        }
        (generator, misfit)
    }

    /// Arguments that the tool may well accept, the likeliest first.
    pub fn guesses(&self, tool: &Tool) -> Vec<Value> {
        let Some(schema) = tool.input() else { return vec![json!({})] };
        let sampler = Sampler::for_tool(schema, self, tool);
        let [required, all] = [Fill::Required, Fill::All].map(|fill| sampler.arguments(fill));
        let properties = schema.document()["properties"].as_object();
        let own = tool.description.as_deref().unwrap_or_default();
        let rivals = properties.map(|properties| described::rivals(own, properties)).unwrap_or_default();
        let mut guesses = match (rivals.first(), required.first(), all.first()) {
            (Some(group), Some(required), Some(all)) => optional::with_one_of(group, required, all),
            _ => Vec::new(),
        };
        guesses.truncate(2);
        guesses.extend(interleave(vec![required, all]));
        self.usable(tool, schema, guesses.into_iter().map(|arguments| paging::rewound(schema, arguments)))
    }

    /// Guesses with the optional arguments that an error names, as "give exactly one of `a` or `b`" does.
    pub fn guesses_after(&self, tool: &Tool, refused: &Value, error: &str) -> Vec<Value> {
        let Some(schema) = tool.input() else { return Vec::new() };
        let sampler = Sampler::for_tool(schema, self, tool);
        let [required, all] = [Fill::Required, Fill::All].map(|fill| sampler.arguments(fill).into_iter().next());
        let (Some(required), Some(all)) = (required, all) else { return Vec::new() };
        let mut guesses = optional::named_by(error, refused, &required, &all);
        // Some tools take all their arguments in one object, such as `params`.
        for (key, inner) in all.as_object().into_iter().flatten().filter(|(_, inner)| inner.is_object()) {
            let [of_refused, of_required] =
                [refused, &required].map(|whole| whole.get(key).cloned().unwrap_or(json!({})));
            for guess in optional::named_by(error, &of_refused, &of_required, inner) {
                let mut whole = refused.clone();
                whole[key] = guess;
                guesses.push(whole);
            }
        }
        self.usable(tool, schema, guesses.into_iter().map(|arguments| paging::rewound(schema, arguments)))
    }

    /// Arguments that reach corners, each one step away from `base` or from a call with every argument.
    pub fn corners(&self, tool: &Tool, base: Option<&Value>) -> Vec<Value> {
        let Some(schema) = tool.input() else { return Vec::new() };
        let sampler = Sampler::for_tool(schema, self, tool);
        let [required, mut full] = [Fill::Required, Fill::All].map(|fill| sampler.arguments(fill).into_iter().next());
        let has_worked = base.is_some();
        let base =
            base.filter(|base| Writer::of(self, tool).is_none_or(|writer| writer.is_harmless(schema.graph(), base)));
        let Some(base) = base.or(required.as_ref()) else { return Vec::new() };
        if let (Some(Value::Object(full)), Value::Object(base)) = (&mut full, base) {
            full.extend(base.clone());
        }
        let around = |arguments: &Value| sampler.corners(&[ROOT], "", arguments, 0);
        let corners = required.iter().chain(&full).cloned().chain(around(base)).chain(full.iter().flat_map(around));
        self.usable(
            tool,
            schema,
            corners.map(|arguments| if has_worked { arguments } else { paging::rewound(schema, arguments) }),
        )
    }

    fn usable(&self, tool: &Tool, schema: &Schema, candidates: impl IntoIterator<Item = Value>) -> Vec<Value> {
        let mut usable = valid(schema, candidates.into_iter().map(|arguments| self.obeying(tool, arguments)));
        if let Some(writer) = Writer::of(self, tool) {
            usable.retain(|arguments| writer.is_harmless(schema.graph(), arguments));
        }
        usable
    }

    /// Whether the write policy lets the tool have these arguments now, which something else has chosen.
    pub fn would_send(&self, tool: &Tool, arguments: &Value) -> bool {
        if !self.policy.is_lifted() && sql::names_the_table(arguments) {
            return false;
        }
        let is_harmless = match (Writer::of(self, tool), tool.input()) {
            (None, _) => true,
            (Some(writer), Some(schema)) => writer.is_harmless(schema.graph(), arguments),
            (Some(_), None) => *arguments == json!({}),
        };
        self.policy.may_call(tool) && !self.policy.holds_back(tool) && (is_harmless || self.policy.may_replay(tool))
    }

    /// The arguments with every value of `--arg` in its place.
    pub fn obeying(&self, tool: &Tool, arguments: Value) -> Value {
        match tool.input() {
            Some(schema) => self.supplied.put(&tool.name, &Sampler::for_tool(schema, self, tool), arguments),
            None => arguments,
        }
    }

    /// Whether the tool may write and takes an argument, so that existing data is kept from it.
    pub fn withholds_from(&self, tool: &Tool) -> bool {
        let takes_any =
            |schema: &Schema| Sampler::new(schema).shapes(&[ROOT]).iter().any(|shape| !shape.keys().is_empty());
        Writer::of(self, tool).is_some() && tool.input().is_some_and(takes_any)
    }

    /// What earlier calls have shown for the argument `name`, as far as the tool may have it.
    fn known_values(&self, tool: &Tool, name: &str) -> Vec<Value> {
        self.pool.values(tool, name, &self.policy)
    }

    /// Notes what a call has shown. `call` is its number.
    pub fn learn(&mut self, tool: &Tool, lesson: Lesson, call: usize) {
        self.pool.learn(tool, lesson, call);
    }

    /// An error often says what the tool would have accepted.
    pub fn learn_from_error(&mut self, tool: &Tool, arguments: &Value, error: &str) {
        self.pool.learn_from_error(tool, arguments, error);
    }

    /// Which of the arguments came out of earlier results.
    pub fn borrowed(&self, tool: &Tool, arguments: &Value) -> Vec<Borrowed> {
        let mut borrowed = self.pool.borrowed(tool, arguments, &self.policy);
        borrowed.retain(|borrowed| {
            let keys = json::pointer::segments(&borrowed.pointer).filter(|segment| !json::pointer::is_index(segment));
            !self.supplied.is_pinned(&tool.name, &keys.map(|key| format!(".{key}")).collect::<String>())
        });
        borrowed
    }

    /// The required arguments with placeholders for values, for an author to fill in.
    pub fn outline(&self, tool: &Tool) -> Option<Value> {
        let mut generator = self.clone();
        // A value that does not fit is refused only for a tool that is called.
        let _ = generator.supplied.place_in(tool);
        let required = Sampler::for_tool(tool.input()?, &generator, tool).arguments(Fill::Required).into_iter().next();
        Some(generator.obeying(
            tool,
            required.or_else(|| Sampler::new(tool.input()?).arguments(Fill::Required).into_iter().next())?,
        ))
    }
}

pub fn required_count(tool: &Tool) -> usize {
    tool.declaration.input_schema.as_ref().and_then(|schema| schema["required"].as_array()).map_or(0, Vec::len)
}

/// Whether an argument may say where the tool connects to.
pub fn takes_an_address(tool: &Tool) -> bool {
    let is_address = |(at, keywords): &(String, &serde_json::Map<String, Value>)| {
        let format = keywords.get("format").and_then(Value::as_str).unwrap_or_default();
        [&*json::pointer::last(at), format]
            .iter()
            .any(|name| names::has_any(name, &["url", "uri", "host", "hostname", "domain", "endpoint", "link"]))
    };
    tool.declaration.input_schema.iter().any(|schema| crate::schema::walk::subschemas(schema).iter().any(is_address))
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
