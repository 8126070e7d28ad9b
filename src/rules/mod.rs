//! The rules: pure functions from a declaration, a reply or a finished run to findings.
//!
//! A rule is one file, listed below.

mod call;
pub mod environment;
pub mod hosts;
pub mod manual;
mod shapes;

use std::sync::Arc;

use crate::base::{Error, Result};
use crate::contract::{Change, ChangeKind};
use crate::model::{Catalog, Cause, Failure, Finding, HeldTo, Level, ListRemainder, Noise, Outcome, Served, Side, Sink, Stray, Tool, Unreachable};

pub use call::{Answer, Call};

macro_rules! rules {
    ($($file:ident)*) => {
        $(pub mod $file;)*
        /// In the order of the manual.
        pub const ALL: &[&Rule] = &[$(&$file::RULE),*];
    };
}

rules! {
    output_schema expectation blind_assertion call_failed no_reply failed_validation input_schema
    invalid_input_schema
    unreadable_reply stdout_noise unreachable_tool malformed_list malformed_result wrong_id reply_to_notification
    tool_name_too_long tool_name_characters duplicate_tool_name array_without_items root_combinator
    property_name_characters empty_description enum_values older_dialect image_type missing_properties
    format_violation dialect regex_dialect
    shared_id boolean_subschema tuple_keywords nullable_without_type error_with_payload big_integer
    empty_content leftover_tag refused_keyword tool_removed output_field_lost output_widened input_narrowed
    no_longer_read_only undecided_change snapshot_out_of_date stopped_working guidance_changed made_up_reply stale_recording
    unchecked_tool coverage_floor stale_ignore
}

pub struct Rule {
    pub id: &'static str,
    pub name: &'static str,
    pub level: Level,
    /// One sentence.
    pub summary: &'static str,
    /// Markdown, for `explain`, the manual and SARIF alike.
    pub help: &'static str,
    pub causes: &'static [&'static Cause],
    /// Whether the line to edit is in the server's source rather than in the suite.
    pub in_source: bool,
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
    Unanswered(fn(&Call<'_>, &Served, &mut dyn Sink)),
    Failure(fn(&Failure, &mut dyn Sink)),
    /// What the tool list holds beside its tools.
    List(fn(&ListRemainder, &mut dyn Sink)),
    Stray(fn(&Stray, &mut dyn Sink)),
    Noise(fn(&Noise, &mut dyn Sink)),
    Unreachable(fn(&Unreachable, &mut dyn Sink)),
    /// It reports these kinds of difference from a snapshot.
    Changes(&'static [ChangeKind]),
    /// Why a test that was selected could not run, where nothing else has failed for it.
    Unrun(fn(&str, &mut dyn Sink)),
    /// The whole run, all shards together.
    Run(fn(&Outcome, &mut dyn Sink)),
}

/// What there is to judge.
#[derive(Clone, Copy)]
pub enum Subject<'a> {
    Declaration(&'a Tool, &'a [Arc<Tool>]),
    Unlisted(&'a str, &'a Catalog, Option<&'a str>),
    Call(&'a Call<'a>),
    Failure(&'a Failure),
    /// A tool that is listed, but cannot be called.
    LeftOut(&'a Tool),
    List(&'a ListRemainder),
    Stray(&'a Stray),
    Noise(&'a Noise),
    Unreachable(&'a Unreachable),
    /// A change, and how to accept it.
    Change(&'a Change, &'a str),
    Unrun(&'a str),
    Run(&'a Outcome),
}

pub fn judge(subject: Subject<'_>, sink: &mut dyn Sink) {
    for (rule, check) in ALL.iter().flat_map(|rule| rule.checks.iter().map(move |check| (rule, check))) {
        match (check, subject) {
            (Check::Listing(check), Subject::Declaration(tool, _) | Subject::LeftOut(tool)) => check(tool, sink),
            (_, Subject::Declaration(Tool { held_to: HeldTo::Nothing, .. }, _)) => {}
            (Check::Declaration(check), Subject::Declaration(tool, _)) => check(tool, sink),
            (Check::Neighbours(check), Subject::Declaration(tool, earlier)) => check(tool, earlier, sink),
            (Check::Unlisted(check), Subject::Unlisted(name, listed, successor)) => {
                check(name, listed, successor, sink)
            }
            (Check::Call(check), Subject::Call(call)) if call.unanswered().is_none() => check(call, sink),
            (Check::Unanswered(check), Subject::Call(call)) => {
                call.unanswered().into_iter().for_each(|missed| check(call, missed, sink))
            }
            (Check::Failure(check), Subject::Failure(failure)) => check(failure, sink),
            (Check::List(check), Subject::List(list)) => check(list, sink),
            (Check::Stray(check), Subject::Stray(stray)) => check(stray, sink),
            (Check::Noise(check), Subject::Noise(noise)) => check(noise, sink),
            (Check::Unreachable(check), Subject::Unreachable(entry)) => check(entry, sink),
            (Check::Changes(kinds), Subject::Change(change, accept)) if kinds.contains(&change.kind) => {
                sink.push(rule.change(change, accept))
            }
            (Check::Unrun(check), Subject::Unrun(reason)) => check(reason, sink),
            (Check::Run(check), Subject::Run(outcome)) => check(outcome, sink),
            _ => {}
        }
    }
}

/// The rule with this ID or name.
pub fn find(id: &str) -> Result<&'static Rule> {
    let found = ALL.iter().find(|rule| rule.id.eq_ignore_ascii_case(id) || rule.name == id);
    found.copied().ok_or_else(|| Error::new(format!("unknown rule `{id}`")).suggest(id, ALL.iter().map(|rule| rule.id)))
}

/// Whether the line to edit is in the server's source.
pub fn is_in_source(finding: &Finding) -> bool {
    let names_a_field = finding.rule == call_failed::RULE.id && finding.about.pointer.is_some();
    names_a_field || ALL.iter().any(|rule| rule.in_source && rule.id == finding.rule)
}

/// Whether the rule's findings with one message, or one `problem`, are one fault in however many tools.
pub fn spans_tools(id: &str) -> bool {
    let of_protocol = [&invalid_input_schema::RULE, &malformed_list::RULE, &malformed_result::RULE, &wrong_id::RULE];
    id.starts_with("HOST-") || of_protocol.iter().any(|rule| rule.id == id)
}

/// The ID of a rule that a suite may ignore or give a level.
pub fn adjustable(id: &str) -> Result<&'static str> {
    match find(id)?.id {
        id if id == no_reply::RULE.id => Err(Error::new(format!("{id} cannot be ignored or given a level"))
            .help("a test that got no reply has checked nothing; `skip` it instead")),
        id => Ok(id),
    }
}

impl Rule {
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
    fn in_schema(&self, tool: &Tool, at: String, message: impl Into<String>) -> Finding {
        let declared = tool
            .declaration
            .output_schema
            .as_ref()
            .and_then(|schema| schema.pointer(&at))
            .map(crate::base::json::brief);
        self.finding(message).in_schema(at).declared(declared)
    }

    fn change(&self, change: &Change, accept: &str) -> Finding {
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
        let new_name = change.schema_pointers[1].clone().filter(|_| change.kind == ChangeKind::FieldRenamed);
        finding
            .of(None, change.tool.clone().map(Into::into))
            .side(change.side)
            .at(change.pointer.clone())
            .in_schema(new_name)
    }
}

impl Finding {
    /// Puts it at the place `at` in the tool's input schema, and at the argument that this is about.
    fn in_input(self, tool: &Tool, at: &str) -> Self {
        let declared = tool.declaration.input_schema.as_ref().and_then(|schema| schema.pointer(at));
        let argument = tool.input().and_then(|schema| schema.graph().value_pointer(at)).filter(|at| !at.is_empty());
        self.side(Side::Input).at(argument).in_schema(at.to_owned()).declared(declared.map(crate::base::json::brief))
    }
}
