//! What a rule reports, and where it puts it.

use std::fmt;
use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::json::pointer;
use crate::base::{Data, Line, Text};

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

/// Which of a tool's two schemas something is about.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    #[default]
    Output,
    Input,
}

/// A language, or one SDK of a language that has several.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Go,
    TypeScript,
    Python,
    Java,
    Rust,
    CSharp,
    /// mark3labs/mcp-go.
    McpGo,
    /// modelcontextprotocol/go-sdk.
    GoSdk,
    /// The `fastmcp` package for Python, not the class of that name in the official SDK.
    FastMcp,
}

impl Language {
    pub fn without_sdk(self) -> Self {
        match self {
            Self::McpGo | Self::GoSdk => Self::Go,
            Self::FastMcp => Self::Python,
            _ => self,
        }
    }
}

/// A root cause, with its fix in neutral words and in those of each language that has its own.
#[derive(Debug, PartialEq)]
pub struct Cause {
    pub name: &'static str,
    pub fix: &'static str,
    pub worded: &'static [(Language, &'static str)],
}

#[derive(Clone, Debug, Default)]
pub struct Finding {
    pub rule: String,
    pub level: Level,
    pub kind: Option<String>,
    /// It never quotes a result.
    pub message: Text,
    pub about: About,
    pub evidence: Evidence,
    pub advice: Advice,
    /// The line to edit comes first.
    pub locations: Vec<Location>,
    /// What the changed line behind it has or had, the strongest first: a key, a value, a path, a line of prose.
    /// Any spelling of a name counts. No report shows them.
    pub search_words: Vec<Text>,
    /// Live data may have caused it, with no change to the code.
    pub may_be_data: bool,
    /// Shared by the findings of a tool that have one root cause.
    pub problem: Option<Text>,
    /// How many more like this one the cap left out.
    pub omitted: Option<usize>,
    /// The `reason` of the ignore entry that has accepted it.
    pub ignore_reason: Option<Text>,
    /// `None` unless it is a warning that a baseline folder could list.
    pub novelty: Option<Novelty>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Novelty {
    Known,
    New,
}

#[derive(Clone, Debug, Default)]
pub struct About {
    pub server: Option<Text>,
    pub tool: Option<Text>,
    pub test: Option<Text>,
    pub side: Side,
    pub pointer: Option<Text>,
    pub schema_pointer: Option<Text>,
}

#[derive(Clone, Debug, Default)]
pub struct Evidence {
    pub declared: Option<Text>,
    /// For a change: what the baseline declared.
    pub previous: Option<Text>,
    pub witness: Option<Witness>,
    /// What a call of the baseline had, where `actual` is what it has now.
    pub kept: Data,
    /// The request that those are a part of.
    pub request: Data,
    pub actual: Data,
    /// Of the call, where no test shows them.
    pub arguments: Data,
    /// Text from the server, such as an error message or the tail of its stderr.
    pub detail: Data,
    /// A test that shows the fault, as YAML.
    pub reproduce: Data,
    pub upstream: Option<UpstreamEvidence>,
}

/// The reply of the API that a finding depends on. It is a part of the JSON report.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct UpstreamEvidence {
    /// Such as `GET /repos/{owner}`.
    pub request: Text,
    /// Such as "`/user` is null".
    pub change: Text,
}

impl UpstreamEvidence {
    pub fn new(request: &str, change: impl Into<Text>) -> Self {
        Self { request: request.into(), change: change.into() }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Advice {
    pub cause: Option<String>,
    pub fix: Option<Text>,
    pub worded: &'static [(Language, &'static str)],
}

impl Advice {
    /// Takes the SDK's own wording, or else its language's, or else keeps the neutral one.
    pub fn word_for(&mut self, language: Language) {
        let worded = |wanted| self.worded.iter().find(|(language, _)| *language == wanted);
        if let Some((_, fix)) = worded(language).or_else(|| worded(language.without_sdk())) {
            self.fix = Some((*fix).into());
        }
    }
}

/// A value that one version of a schema allows and the other refuses.
#[derive(Clone, Debug)]
pub struct Witness {
    /// As JSON.
    pub value: Text,
    pub allowed_by: Version,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Version {
    Old,
    New,
}

#[derive(Clone, Debug)]
pub struct Location {
    pub role: Role,
    pub line: Line,
    /// The bytes that matter in the line's text, which has its secrets masked.
    pub span: Option<(Range<usize>, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// The changed line that most likely made the fault.
    Change,
    /// Where the server's source declares the field or the tool.
    Declaration,
    /// Where the tool's code gives the key its value.
    Handler,
    /// The test, the server or the entry in a suite.
    Suite,
    Snapshot,
    /// It has nothing to do with the finding, but SARIF needs a line.
    Fallback,
}

impl Role {
    pub fn is_in_source(self) -> bool {
        matches!(self, Self::Change | Self::Declaration | Self::Handler)
    }

    pub fn at(self, line: Line) -> Location {
        Location { role: self, line, span: None }
    }
}

/// What makes findings the same fault, in whichever test, call or array item they show.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Identity {
    pub rule: String,
    pub server: Option<Text>,
    pub tool: Option<Text>,
    pub side: Side,
    pub place: Text,
    pub message: Text,
}

impl Identity {
    /// The broken keyword, or else the place in the value. It is known before a finding is described.
    pub fn place(at: Option<&str>, schema_pointer: Option<&str>) -> String {
        match (schema_pointer, at.unwrap_or_default()) {
            (Some(keyword), at) if keyword.ends_with("equired") => pointer::join(keyword, &pointer::last(at)),
            (Some(keyword), _) => keyword.to_owned(),
            (None, at) => pointer::generalised(at),
        }
    }
}

/// Methods that each set one part of a finding.
macro_rules! setters {
    ($($name:ident: $($field:ident).+ = $wrap:expr;)*) => {$(
        pub fn $name(mut self, text: impl Into<Option<String>>) -> Self {
            self.$($field).+ = $wrap(text.into());
            self
        }
    )*};
}

fn foreign(text: Option<String>) -> Option<Text> {
    text.map(Text::from)
}

impl Finding {
    setters! {
        at: about.pointer = foreign;
        in_schema: about.schema_pointer = foreign;
        declared: evidence.declared = foreign;
        actual: evidence.actual = Data::new;
        sent: evidence.arguments = Data::new;
        detail: evidence.detail = Data::new;
        problem: problem = foreign;
    }

    pub fn kind(self, kind: &str) -> Self {
        Self { kind: Some(kind.to_owned()), ..self }
    }

    pub fn search_words(self, words: impl IntoIterator<Item = impl Into<Text>>) -> Self {
        Self { search_words: words.into_iter().map(Into::into).collect(), ..self }
    }

    pub fn side(self, side: Side) -> Self {
        Self { about: About { side, ..self.about }, ..self }
    }

    pub fn of(self, server: Option<Text>, tool: Option<Text>) -> Self {
        Self { about: About { server, tool, ..self.about }, ..self }
    }

    /// Puts it on a line of the suite.
    pub fn on(self, line: Option<&Line>) -> Self {
        Self { locations: line.map(|line| Role::Suite.at(line.clone())).into_iter().collect(), ..self }
    }

    pub fn fix(self, fix: impl Into<Text>) -> Self {
        Self { advice: Advice { fix: Some(fix.into()), worded: &[], ..self.advice }, ..self }
    }

    pub fn caused_by(self, cause: &Cause) -> Self {
        Self {
            advice: Advice { cause: Some(cause.name.into()), fix: Some(cause.fix.into()), worded: cause.worded },
            ..self
        }
    }

    /// Whether the baseline lists it, so that it fails no run and is not shown in full.
    pub fn is_known(&self) -> bool {
        self.novelty == Some(Novelty::Known)
    }

    /// The line to edit, if one is known.
    pub fn location(&self) -> Option<&Location> {
        self.locations.first().filter(|location| location.role != Role::Fallback)
    }

    pub fn changed_line(&self) -> Option<&Line> {
        self.locations.first().filter(|location| location.role == Role::Change).map(|location| &location.line)
    }

    /// The line of the suite or the snapshot, if the finding has moved from there to the source.
    pub fn origin(&self) -> Option<&Location> {
        self.locations.iter().skip(1).find(|location| !location.role.is_in_source())
    }

    pub fn identity(&self) -> Identity {
        let About { server, tool, side, pointer, schema_pointer, .. } = self.about.clone();
        let place = Identity::place(pointer.as_ref().map(Text::raw), schema_pointer.as_ref().map(Text::raw)).into();
        Identity { rule: self.rule.clone(), server, tool, side, place, message: self.message.clone() }
    }
}

/// Takes findings as rules make them, so that a fault in each of a million rows costs little.
pub trait Sink {
    /// Calls `describe` if the finding is to be kept. `place` is that of its [`Identity`].
    fn offer(&mut self, rule: &str, pointer: &str, place: &str, describe: &mut dyn FnMut() -> Finding);

    fn push(&mut self, finding: Finding);
}
