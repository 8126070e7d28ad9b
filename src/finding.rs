//! What a rule reports, and where it puts it.

use std::fmt;
use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Note,
    Warning,
    #[default]
    Error,
}

impl fmt::Display for Level {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// A line of a file. The path is absolute until `locate` makes it relative to the repository.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Location {
    pub file: String,
    pub line: usize,
    /// The line's text, for the terminal.
    #[serde(skip)]
    pub text: Option<String>,
    /// The line has nothing to do with the finding, but SARIF needs one.
    #[serde(skip)]
    pub is_stand_in: bool,
}

impl Location {
    pub fn new(file: &Path, line: usize) -> Self {
        Self { file: file.to_string_lossy().into_owned(), line, text: None, is_stand_in: false }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}", self.file, self.line)
    }
}

/// Which of a tool's two schemas something is about.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    #[default]
    Output,
    Input,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Go,
    TypeScript,
    Python,
    Java,
    Rust,
    CSharp,
}

/// A root cause, with its fix in neutral words and in those of each language that has its own.
#[derive(Debug, PartialEq)]
pub struct Cause {
    pub name: &'static str,
    pub fix: &'static str,
    pub worded: &'static [(Language, &'static str)],
}

/// One fault. Only the fields that [`Finding::hide_values`] clears may hold data of a call.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub rule: String,
    pub level: Level,
    pub kind: Option<String>,
    pub cause: Option<String>,
    pub server: Option<String>,
    pub tool: Option<String>,
    pub test: Option<String>,
    /// Absent for the output.
    pub side: Option<Side>,
    pub pointer: Option<String>,
    pub schema_pointer: Option<String>,
    pub message: String,
    pub declared: Option<String>,
    /// For a change: what the baseline declared.
    pub previous: Option<String>,
    /// For a change: a value that one of the schemas allows and the other refuses.
    pub witness: Option<Witness>,
    pub actual: Option<String>,
    /// Text from the server, such as an error message or the tail of its stderr.
    pub detail: Option<String>,
    /// A test that shows the fault, as YAML.
    pub reproduce: Option<String>,
    pub fix: Option<String>,
    /// Shared by the findings of a tool that are one problem to the reader.
    pub problem: Option<String>,
    /// How many more like this one the cap left out.
    pub omitted: Option<usize>,
    pub location: Option<Location>,
    /// The test's line, when `location` is in the server's source.
    pub related: Option<Location>,
    #[serde(skip)]
    pub worded_fixes: &'static [(Language, &'static str)],
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Witness {
    pub value: serde_json::Value,
    pub allowed_by: Version,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Version {
    Old,
    New,
}

impl Finding {
    pub fn kind(self, kind: &str) -> Self {
        Self { kind: Some(kind.to_owned()), ..self }
    }

    pub fn fix(self, fix: impl Into<String>) -> Self {
        Self { fix: Some(fix.into()), worded_fixes: &[], ..self }
    }

    pub fn caused_by(self, cause: &Cause) -> Self {
        Self { cause: Some(cause.name.to_owned()), fix: Some(cause.fix.to_owned()), worded_fixes: cause.worded, ..self }
    }

    pub fn hide_values(&mut self) {
        (self.actual, self.detail, self.reproduce) = (None, None, None);
    }

    /// Every text that a server or a suite has a part in.
    pub fn foreign_texts(&mut self) -> impl Iterator<Item = &mut String> {
        let lines = [&mut self.location, &mut self.related].into_iter().flatten().map(|location| &mut location.text);
        let optional = [
            &mut self.server,
            &mut self.tool,
            &mut self.test,
            &mut self.pointer,
            &mut self.schema_pointer,
            &mut self.declared,
            &mut self.previous,
            &mut self.actual,
            &mut self.detail,
            &mut self.reproduce,
            &mut self.fix,
            &mut self.problem,
        ];
        optional.into_iter().chain(lines).flatten().chain([&mut self.message])
    }

    /// Equal for findings that are one problem to the reader, in whichever test or array item.
    pub fn problem_key(&self) -> String {
        let place = self.pointer.as_deref().map(crate::json::pointer::generalised);
        let own = || format!("{:?} {place:?} {} {:?}", self.side, self.message, self.cause);
        format!("{:?}", (&self.rule, &self.server, &self.tool, self.problem.clone().unwrap_or_else(own)))
    }
}

/// What is known of a finding before the work of describing it.
pub struct Gist<'a> {
    pub rule: &'a str,
    pub pointer: Option<&'a str>,
    /// Equal for the repeats of one fault.
    pub place: [&'a str; 2],
}

/// Takes findings as rules make them, so that a fault in each of a million rows costs little.
pub trait Sink {
    /// Calls `describe` if the finding is to be kept.
    fn offer(&mut self, gist: Gist<'_>, describe: &mut dyn FnMut() -> Finding);

    fn push(&mut self, finding: Finding);
}
