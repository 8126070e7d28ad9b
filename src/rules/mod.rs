//! The rules: pure functions from a declaration, a reply or a finished run to findings.
//!
//! A rule is one file, declared and listed below.

mod call;
pub mod manual;

use std::sync::Arc;

use crate::client::{Failure, Noise};
use crate::contract::{Change, ChangeKind};
use crate::error::{Error, Result};
use crate::finding::{Cause, Finding, Level, Side, Sink};
use crate::outcome::Outcome;
use crate::tool::{Tool, Unreachable};

pub use call::{Answer, Call};

pub mod big_integer;
pub mod boolean_subschema;
pub mod call_failed;
pub mod coverage_floor;
pub mod dialect;
pub mod empty_content;
pub mod error_with_payload;
pub mod expectation;
pub mod failed_validation;
pub mod format_violation;
pub mod input_narrowed;
pub mod input_schema;
pub mod leftover_tag;
pub mod no_longer_read_only;
pub mod no_reply;
pub mod nullable_without_type;
pub mod output_field_lost;
pub mod output_schema;
pub mod output_widened;
pub mod regex_dialect;
pub mod shared_id;
pub mod snapshot_out_of_date;
pub mod stale_ignore;
pub mod stdout_noise;
pub mod tool_removed;
pub mod tuple_keywords;
pub mod unchecked_tool;
pub mod undecided_change;
pub mod unreachable_tool;
pub mod unreadable_reply;

/// In the order of the manual.
pub const ALL: &[&Rule] = &[
    &output_schema::RULE,
    &expectation::RULE,
    &call_failed::RULE,
    &no_reply::RULE,
    &failed_validation::RULE,
    &input_schema::RULE,
    &unreadable_reply::RULE,
    &stdout_noise::RULE,
    &unreachable_tool::RULE,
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
    &tool_removed::RULE,
    &output_field_lost::RULE,
    &output_widened::RULE,
    &input_narrowed::RULE,
    &no_longer_read_only::RULE,
    &undecided_change::RULE,
    &snapshot_out_of_date::RULE,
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
    /// The declaration of a tool with an output schema, and the tools listed before it.
    Declaration(fn(&Tool, &[Arc<Tool>], &mut dyn Sink)),
    Call(fn(&Call<'_>, &mut dyn Sink)),
    Failure(fn(&Failure, &mut dyn Sink)),
    Noise(fn(&Noise, &mut dyn Sink)),
    Unreachable(fn(&Unreachable, &mut dyn Sink)),
    /// It reports these kinds of difference from a snapshot.
    Changes(&'static [ChangeKind]),
    /// The whole run, all shards together.
    Run(fn(&Outcome, &mut dyn Sink)),
}

/// What there is to judge.
#[derive(Clone, Copy)]
pub enum Subject<'a> {
    Declaration(&'a Tool, &'a [Arc<Tool>]),
    Call(&'a Call<'a>),
    Failure(&'a Failure),
    Noise(&'a Noise),
    Unreachable(&'a Unreachable),
    /// A change, and how to accept it.
    Change(&'a Change, &'a str),
    Run(&'a Outcome),
}

pub fn judge(subject: Subject<'_>, sink: &mut dyn Sink) {
    for (rule, check) in ALL.iter().flat_map(|rule| rule.checks.iter().map(move |check| (rule, check))) {
        match (check, subject) {
            (Check::Declaration(check), Subject::Declaration(tool, earlier)) if tool.is_typed() => {
                check(tool, earlier, sink)
            }
            (Check::Call(check), Subject::Call(call)) => check(call, sink),
            (Check::Failure(check), Subject::Failure(failure)) => check(failure, sink),
            (Check::Noise(check), Subject::Noise(noise)) => check(noise, sink),
            (Check::Unreachable(check), Subject::Unreachable(entry)) => check(entry, sink),
            (Check::Changes(kinds), Subject::Change(change, accept)) if kinds.contains(&change.kind) => {
                sink.push(rule.change(change, accept))
            }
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

impl Rule {
    /// A finding with the rule's cause, if it has exactly one.
    pub fn finding(&self, message: impl Into<String>) -> Finding {
        let finding =
            Finding { rule: self.id.to_owned(), level: self.level, message: message.into(), ..Finding::default() };
        match self.causes {
            [only] => finding.caused_by(only),
            _ => finding,
        }
    }

    /// A finding about the place `at` in a tool's output schema.
    fn in_schema(&self, tool: &Tool, at: String, message: impl Into<String>) -> Finding {
        let declared =
            tool.declaration.output_schema.as_ref().and_then(|schema| schema.pointer(&at)).map(crate::json::brief);
        Finding { schema_pointer: Some(at), declared, ..self.finding(message) }
    }

    fn change(&self, change: &Change, accept: &str) -> Finding {
        let fix = match change.kind {
            ChangeKind::Harmless => format!("Record the new declarations, so that they are protected too: {accept}"),
            _ => format!("Undo the change, or if it is intended, accept it: {accept}"),
        };
        Finding {
            tool: change.tool.clone(),
            side: (change.side == Side::Input).then_some(Side::Input),
            pointer: change.pointer.clone(),
            schema_pointer: change.schema_pointers[1].clone().filter(|_| change.kind == ChangeKind::FieldRenamed),
            previous: change.old.clone(),
            declared: change.new.clone(),
            witness: change.witness.clone(),
            ..self.finding(&change.message).kind(change.kind.name()).fix(fix)
        }
    }
}
