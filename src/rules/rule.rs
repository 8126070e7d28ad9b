//! What a rule is made of, and the findings that it starts from.

use std::sync::Arc;

use super::call::Call;
use super::departure::{Departure, Unplayed};
use super::environment;
use super::property::Property;
use crate::contract::{ChangeKind, ContractChange};
use crate::model::{
    Catalog, Cause, Failure, Finding, Handshake, Hindrance, HttpExchange, Ignore, Level, ListRemainder, LoggedSecrets,
    Noise, Outcome, Side, Sink, Stray, Tool, ToolRecord, Traffic, Unreachable,
};

pub struct Rule {
    pub id: &'static str,
    pub name: &'static str,
    pub level: Level,
    /// One sentence.
    pub summary: &'static str,
    /// Markdown, for `explain`, the manual and SARIF alike.
    pub help: &'static str,
    pub causes: &'static [&'static Cause],
    pub properties: &'static [Property],
    pub checks: &'static [Check],
}

/// What a rule looks at.
pub enum Check {
    /// The declaration of a tool with an output schema.
    Declaration(fn(&Tool, &mut dyn Sink)),
    /// The declaration of any tool.
    Listing(fn(&Tool, &mut dyn Sink)),
    /// That of a tool with an output schema, and the tools listed before it.
    Neighbours(fn(&Tool, &[Arc<Tool>], &mut dyn Sink)),
    /// A test's tool that is not in the list, with its new name if it was renamed.
    Unlisted(fn(&str, &Catalog, Option<&str>, &mut dyn Sink)),
    Call(fn(&Call<'_>, &mut dyn Sink)),
    /// A call with a request that no upstream file answers. No other check sees such a call.
    Unanswered(fn(&Call<'_>, &HttpExchange, &mut dyn Sink)),
    Failure(fn(&Failure, &mut dyn Sink)),
    /// A failed start that is not the server's fault: it got this offline, or with `None` it lacks its real API.
    ExcusedStart(fn(&Failure, Option<&Hindrance>, &mut dyn Sink)),
    /// The handshake, and whether the server lists any tool.
    Handshake(fn(&Handshake, bool, &mut dyn Sink)),
    LoggedSecrets(fn(&LoggedSecrets, &mut dyn Sink)),
    /// What the tool list holds beside its tools.
    List(fn(&ListRemainder, &mut dyn Sink)),
    Stray(fn(&Stray, &mut dyn Sink)),
    Noise(fn(&Noise, &mut dyn Sink)),
    Unreachable(fn(&Unreachable, &mut dyn Sink)),
    /// What became of all the requests of a server that has upstream files.
    Traffic(fn(&Traffic, &mut dyn Sink)),
    Unreplayed(fn(&mut dyn Sink)),
    /// It reports these kinds of difference from a snapshot.
    Changes(&'static [ChangeKind]),
    /// A difference from a call of the baseline.
    Departure(fn(&Departure<'_>, &mut dyn Sink)),
    /// Why the baseline's calls are out of date though nothing is broken, and the command that writes them anew.
    Outdated(fn(&str, &str, &mut dyn Sink)),
    Unplayed(fn(&Unplayed<'_>, &mut dyn Sink)),
    /// Why a test that was selected could not run, where nothing else has failed for it.
    Unrun(fn(&str, &mut dyn Sink)),
    /// All the calls of one tool, all shards together.
    Tool(fn(&ToolRecord, &Outcome, &mut dyn Sink)),
    /// The whole run, all shards together.
    Run(fn(&Outcome, &mut dyn Sink)),
    /// An ignore entry after the whole run, with the rule that it names.
    Ignore(fn(&Ignore, Option<&Rule>, &Outcome, &mut dyn Sink)),
}

impl Rule {
    pub fn has(&self, property: Property) -> bool {
        self.properties.contains(&property)
    }

    /// A finding with the rule's cause, if it has exactly one.
    pub fn finding(&self, message: impl Into<String>) -> Finding {
        let finding = Finding {
            rule: self.id.to_owned(),
            level: self.level,
            message: message.into().into(),
            ..Finding::default()
        };
        match self.causes {
            [only] => finding.caused_by(only),
            _ => finding,
        }
    }

    /// A finding about the place `at` in a tool's output schema.
    pub(super) fn in_schema(&self, tool: &Tool, at: String, message: impl Into<String>) -> Finding {
        let declared = tool
            .declaration
            .output_schema
            .as_ref()
            .and_then(|schema| schema.pointer(&at))
            .map(crate::base::json::brief);
        self.finding(message).in_schema(at).declared(declared)
    }

    pub(super) fn change(&self, change: &ContractChange, accept: &str) -> Finding {
        let fix = match change.kind {
            ChangeKind::Harmless => format!("Record the new declarations, so that they are protected too: {accept}"),
            ChangeKind::TitleChanged | ChangeKind::DescriptionChanged | ChangeKind::DefaultChanged => {
                format!("Read it as a model would. If it is as intended, record it: {accept}")
            }
            _ => format!("Undo the change, or if it is intended, accept it: {accept}"),
        };
        let mut finding = self.finding(&change.message).kind(change.kind.name()).fix(fix).declared(change.new.clone());
        (finding.evidence.previous, finding.evidence.witness) =
            (change.old.clone().map(Into::into), change.witness.clone());
        let finding = match change.kind {
            ChangeKind::NoNetwork => finding.caused_by(&environment::NO_NETWORK),
            ChangeKind::NoCredentials => finding.caused_by(&environment::NO_CREDENTIALS),
            ChangeKind::TitleChanged => finding.search_words(["title"]),
            _ => finding,
        };
        let new_name = match change.kind {
            ChangeKind::FieldRenamed | ChangeKind::KeyRenamed => change.schema_pointers[1].clone(),
            _ => None,
        };
        finding
            .of(None, change.tool.clone().map(Into::into))
            .side(change.side)
            .at(change.pointer.clone())
            .in_schema(new_name)
    }
}

impl Finding {
    /// Puts it at the place `at` in the tool's input schema, and at the argument that this is about.
    pub(super) fn in_input(self, tool: &Tool, at: &str) -> Self {
        let declared = tool.declaration.input_schema.as_ref().and_then(|schema| schema.pointer(at));
        let argument = tool.input().and_then(|schema| schema.graph().value_pointer(at)).filter(|at| !at.is_empty());
        self.side(Side::Input).at(argument).in_schema(at.to_owned()).declared(declared.map(crate::base::json::brief))
    }
}
