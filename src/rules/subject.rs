//! What there is to judge, and which checks see it.

use std::sync::Arc;

use super::call::Call;
use super::departure::{Departure, Unplayed};
use super::registry::{self, ALL};
use super::rule::Check;
use crate::contract::ContractChange;
use crate::model::{
    Catalog, Failure, Handshake, HeldTo, Hindrance, ListRemainder, LoggedSecrets, Noise, Outcome, Sink, Stray, Tool,
    ToolRecord, Traffic, Unreachable,
};

#[derive(Clone, Copy)]
pub enum Subject<'a> {
    Declaration(&'a Tool, &'a [Arc<Tool>]),
    Unlisted(&'a str, &'a Catalog, Option<&'a str>),
    Call(&'a Call<'a>),
    Failure(&'a Failure),
    ExcusedStart(&'a Failure, Option<&'a Hindrance>),
    /// A tool that is listed, but cannot be called.
    LeftOut(&'a Tool),
    /// The handshake, and whether the server lists any tool.
    Handshake(&'a Handshake, bool),
    LoggedSecrets(&'a LoggedSecrets),
    List(&'a ListRemainder),
    Stray(&'a Stray),
    Noise(&'a Noise),
    Unreachable(&'a Unreachable),
    Traffic(&'a Traffic),
    /// A tool that gave results, and whose recorded calls the write policy kept from it.
    Unreplayed,
    /// A change, and how to accept it.
    Change(&'a ContractChange, &'a str),
    Departure(&'a Departure<'a>),
    /// Why the baseline's calls are out of date though nothing is broken, and the command that writes them anew.
    Outdated(&'a str, &'a str),
    Unplayed(&'a Unplayed<'a>),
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
                if let Some(missed) = call.unanswered() {
                    check(call, missed, sink);
                }
            }
            (Check::Failure(check), Subject::Failure(failure)) => check(failure, sink),
            (Check::ExcusedStart(check), Subject::ExcusedStart(failure, hindrance)) => check(failure, hindrance, sink),
            (Check::Handshake(check), Subject::Handshake(handshake, has_tools)) => check(handshake, has_tools, sink),
            (Check::LoggedSecrets(check), Subject::LoggedSecrets(secrets)) => check(secrets, sink),
            (Check::List(check), Subject::List(list)) => check(list, sink),
            (Check::Stray(check), Subject::Stray(stray)) => check(stray, sink),
            (Check::Noise(check), Subject::Noise(noise)) => check(noise, sink),
            (Check::Unreachable(check), Subject::Unreachable(entry)) => check(entry, sink),
            (Check::Changes(kinds), Subject::Change(change, accept)) if kinds.contains(&change.kind) => {
                sink.push(rule.change(change, accept))
            }
            (Check::Traffic(check), Subject::Traffic(traffic)) => check(traffic, sink),
            (Check::Unreplayed(check), Subject::Unreplayed) => check(sink),
            (Check::Departure(check), Subject::Departure(departure)) => check(departure, sink),
            (Check::Outdated(check), Subject::Outdated(reason, accept)) => check(reason, accept, sink),
            (Check::Unplayed(check), Subject::Unplayed(unplayed)) => check(unplayed, sink),
            (Check::Unrun(check), Subject::Unrun(reason)) => check(reason, sink),
            (Check::Tool(check), Subject::Tool(tool, outcome)) => check(tool, outcome, sink),
            (Check::Run(check), Subject::Run(outcome)) => check(outcome, sink),
            (Check::Ignore(check), Subject::Run(outcome)) => {
                for entry in &outcome.policy.ignore {
                    check(entry, registry::by_id(&entry.rule), outcome, sink);
                }
            }
            _ => {}
        }
    }
}
