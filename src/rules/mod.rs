//! The rules: pure functions from a declaration, a reply or a finished run to findings.
//!
//! A rule is one file, listed below.

pub mod array_without_items;
pub mod big_integer;
pub mod blind_assertion;
pub mod boolean_subschema;
mod call;
pub mod call_failed;
pub mod coverage_floor;
pub mod dialect;
pub mod duplicate_tool_name;
pub mod empty_content;
pub mod empty_description;
pub mod enum_values;
pub mod environment;
pub mod error_as_success;
pub mod error_with_payload;
pub mod expectation;
pub mod failed_validation;
pub mod format_violation;
pub mod guidance_changed;
pub mod hosts;
pub mod image_type;
pub mod input_narrowed;
pub mod input_schema;
pub mod invalid_input_schema;
pub mod leftover_tag;
pub mod made_up_reply;
pub mod malformed_list;
pub mod malformed_result;
pub mod manual;
pub mod missing_properties;
pub mod no_longer_read_only;
pub mod no_reply;
pub mod nullable_without_type;
pub mod older_dialect;
pub mod output_field_lost;
pub mod output_schema;
pub mod output_widened;
pub mod property_name_characters;
pub mod refused_keyword;
pub mod regex_dialect;
pub mod reply_to_notification;
pub mod root_combinator;
pub mod shape_changed;
mod shapes;
pub mod shared_id;
pub mod snapshot_out_of_date;
pub mod stale_ignore;
pub mod stale_recording;
pub mod stdout_noise;
pub mod stopped_working;
pub mod tool_name_characters;
pub mod tool_name_too_long;
pub mod tool_removed;
pub mod tuple_keywords;
pub mod unchecked_tool;
pub mod undecided_change;
pub mod unreachable_tool;
pub mod unreadable_reply;
pub mod wrong_id;

use std::sync::Arc;

use crate::base::{Error, Result};
use crate::contract::{ChangeKind, ContractChange};
use crate::model::{
    Catalog, Cause, Failure, Finding, HeldTo, HttpExchange, Level, ListRemainder, Noise, Outcome, Side, Sink, Stray,
    Tool, ToolRecord, Unreachable,
};

pub use call::{Answer, Call};

/// In the order of the manual.
pub const ALL: &[&Rule] = &[
    &output_schema::RULE,
    &expectation::RULE,
    &blind_assertion::RULE,
    &call_failed::RULE,
    &no_reply::RULE,
    &failed_validation::RULE,
    &error_as_success::RULE,
    &input_schema::RULE,
    &invalid_input_schema::RULE,
    &unreadable_reply::RULE,
    &stdout_noise::RULE,
    &unreachable_tool::RULE,
    &malformed_list::RULE,
    &malformed_result::RULE,
    &wrong_id::RULE,
    &reply_to_notification::RULE,
    &tool_name_too_long::RULE,
    &tool_name_characters::RULE,
    &duplicate_tool_name::RULE,
    &array_without_items::RULE,
    &root_combinator::RULE,
    &property_name_characters::RULE,
    &empty_description::RULE,
    &enum_values::RULE,
    &older_dialect::RULE,
    &image_type::RULE,
    &missing_properties::RULE,
    &format_violation::RULE,
    &dialect::RULE,
    &regex_dialect::RULE,
    &shared_id::RULE,
    &boolean_subschema::RULE,
    &tuple_keywords::RULE,
    &nullable_without_type::RULE,
    &error_with_payload::RULE,
    &big_integer::RULE,
    &empty_content::RULE,
    &leftover_tag::RULE,
    &refused_keyword::RULE,
    &tool_removed::RULE,
    &output_field_lost::RULE,
    &output_widened::RULE,
    &input_narrowed::RULE,
    &no_longer_read_only::RULE,
    &undecided_change::RULE,
    &snapshot_out_of_date::RULE,
    &stopped_working::RULE,
    &guidance_changed::RULE,
    &made_up_reply::RULE,
    &stale_recording::RULE,
    &shape_changed::RULE,
    &unchecked_tool::RULE,
    &coverage_floor::RULE,
    &stale_ignore::RULE,
];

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
    Unanswered(fn(&Call<'_>, &HttpExchange, &mut dyn Sink)),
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
    /// All the calls of one tool, all shards together.
    Tool(fn(&ToolRecord, &Outcome, &mut dyn Sink)),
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
    Change(&'a ContractChange, &'a str),
    Unrun(&'a str),
    Tool(&'a ToolRecord, &'a Outcome),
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
            (Check::Tool(check), Subject::Tool(tool, outcome)) => check(tool, outcome, sink),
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

    fn change(&self, change: &ContractChange, accept: &str) -> Finding {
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
            _ => finding,
        };
        let new_name = change.schema_pointers[1]
            .clone()
            .filter(|_| matches!(change.kind, ChangeKind::FieldRenamed | ChangeKind::KeyRenamed));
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
