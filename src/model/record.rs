//! What a run records of its servers, tests and tools.

use serde::{Deserialize, Serialize};

use super::tool::HeldTo;
use crate::base::{Data, Line, Text};
use crate::schema::coverage::Part;

#[derive(Clone)]
pub struct ServerRecord {
    pub name: Text,
    /// The revision that it spoke, if it was reached.
    pub protocol: Option<Text>,
    pub location: Option<Line>,
}

#[derive(Clone, Default)]
pub struct TestRecord {
    /// Its place in the whole run, all shards together.
    pub index: usize,
    pub name: Text,
    pub server: Text,
    pub tool: Text,
    pub status: Status,
    /// Why it has that status, if no finding of its own says so.
    pub reason: Option<Text>,
    /// The number of calls, if it is not one: retries, or those that `check` generated.
    pub calls: Option<usize>,
    /// It passed, but only when it was retried.
    pub flaky: Option<bool>,
    pub duration_ms: u64,
    pub location: Option<Line>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Passed,
    Failed,
    Errored,
    #[default]
    Skipped,
}

#[derive(Clone)]
pub struct ToolRecord {
    pub server: Text,
    pub name: Text,
    pub held_to: HeldTo,
    pub called: bool,
    /// How many of its results were judged against that schema.
    pub results: usize,
    /// How many of its replies were no error, whether or not it has a schema.
    pub successes: usize,
    /// It was called in a sandbox, and no call outside one succeeded.
    pub is_sandboxed: bool,
    /// The request that no upstream file answered, or the refused `HOST:PORT`, that left it without a result.
    pub unanswered: Data,
    /// Why no result could be judged.
    pub unchecked: Option<Unchecked>,
    /// Its first error, if no call succeeded.
    pub first_error: Data,
    /// Of the call that gave that error.
    pub first_arguments: Data,
    /// What that error says that the server lacks.
    pub obstacle: Option<Obstacle>,
    pub coverage: Vec<Part>,
    /// How many changed replies of its API it was called on, and how many were left out.
    pub changes: usize,
    pub untried_changes: usize,
    /// It has no output schema, or one that constrains nothing that matters.
    pub says_little: bool,
    /// The objects of whose members its schema says nothing.
    pub open_maps: Vec<Text>,
    /// `None` unless it gave a result when the baseline observed it.
    pub observed: Option<SinceObserved>,
    /// `None` unless the run has a baseline of calls.
    pub guard: Option<Guard>,
}

/// What of a tool cannot change without failing the run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Guard {
    Nothing,
    Requests,
    Results,
}

/// How a tool that gave a result when it was observed has done in this run.
#[derive(Clone)]
pub struct SinceObserved {
    pub has_shape: bool,
    /// It did not always return JSON then.
    pub had_prose: bool,
    pub results: usize,
    /// How many of them were compared with the shape.
    pub compared: usize,
    /// How many had words in the place of JSON.
    pub prose: usize,
    /// Those that no test expected.
    pub errors: usize,
    /// The field of the output that its first error names.
    pub refused_field: Option<Text>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Unchecked {
    NotReadOnly,
    /// Its host's list disables it.
    Disabled,
    NoArguments,
    /// It may write, and did not succeed with what may be given to such a tool.
    Withheld,
    /// It may write, and the server's requests do not reach the stand-in.
    Bypassed,
    /// It answered the replies of a description with an error.
    RefusedReply,
    /// Its recorded call needs a secret that the recording has masked.
    NeedsSecret,
    /// What it gave rests on a reply that was made with no file.
    NoFile,
    /// The sandbox refused a connection that it needs.
    RefusedConnection,
    InvalidSchema,
}

/// What keeps a tool from working, whatever its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Obstacle {
    Network,
    Credentials,
}

#[derive(Clone, Copy, Default)]
pub struct Coverage {
    pub typed_tools: usize,
    pub checked_tools: usize,
    /// Of the tools with a schema, those whose schema says little.
    pub loose_tools: usize,
    /// Those of which a result was compared with an observed shape.
    pub compared_tools: usize,
    /// Of the listed tools, those that were called.
    pub tools_percent: f64,
    /// Of the parts of the output schemas, those that results reached.
    pub schema_percent: f64,
}

impl Coverage {
    pub fn of(tools: &[ToolRecord]) -> Self {
        let count = |test: fn(&ToolRecord) -> bool| tools.iter().filter(|tool| test(tool)).count();
        let typed = || tools.iter().filter(|tool| tool.held_to == HeldTo::Declared);
        Self {
            typed_tools: typed().count(),
            checked_tools: count(|tool| tool.results > 0),
            loose_tools: typed().filter(|tool| tool.says_little).count(),
            compared_tools: count(|tool| tool.compared() > 0),
            tools_percent: percent(count(|tool| tool.called), tools.len()),
            schema_percent: percent(
                typed().map(ToolRecord::parts_reached).sum(),
                typed().map(|tool| tool.coverage.len().max(1)).sum(),
            ),
        }
    }
}

impl ToolRecord {
    pub fn compared(&self) -> usize {
        self.observed.as_ref().map_or(0, |since| since.compared)
    }

    /// It gave a result when it was observed, and now only errors.
    pub fn has_stopped(&self) -> bool {
        self.observed.as_ref().is_some_and(|since| since.results == 0 && since.errors > 0)
    }

    pub fn is_hindered(&self) -> bool {
        matches!(self.unchecked, Some(Unchecked::NoFile | Unchecked::RefusedConnection))
    }

    pub fn parts_reached(&self) -> usize {
        self.coverage.iter().filter(|part| part.reached).count()
    }
}

/// Rounded down to a tenth, so that only everything is 100. A share of nothing is 0.
fn percent(part: usize, whole: usize) -> f64 {
    (part * 1000).checked_div(whole).unwrap_or(0) as f64 / 10.0
}

/// One of several runs that share the tests out among them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    /// From 1.
    pub index: usize,
    pub count: usize,
    /// The number of tests in the whole run.
    pub tests: usize,
    /// A hash of their names and of the suite, by which `merge` knows shards of one run.
    pub run: u32,
}
