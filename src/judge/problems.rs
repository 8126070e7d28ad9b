//! Which findings are one problem to the reader. It goes by their lines, so it comes after `locate`.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::HashMap;

use indexmap::IndexMap;

use crate::base::json::pointer;
use crate::base::{Data, Line, Text};
use crate::baseline::Kind;
use crate::model::{Finding, Identity, Level, Outcome, Role};
use crate::rules::output_schema::MISSING_CONTENT;
use crate::rules::output_schema::causes::{EXTRA_PROPERTY, KEY_SPELLING};
use crate::rules::{self, Property};

/// Equal for the findings of one problem.
#[derive(PartialEq, Eq, Hash)]
enum Key<'a> {
    RootCause(Identity),
    /// With no known cause, only what the server said and the call that it said it to tell errors apart.
    Error {
        identity: Identity,
        detail: &'a Data,
        reproduce: &'a Data,
    },
    Change {
        rule: &'a str,
        server: Option<&'a Text>,
        line: &'a Line,
        cause: Option<&'a str>,
    },
    Field {
        rule: &'a str,
        server: Option<&'a Text>,
        name: Cow<'a, str>,
        line: Option<&'a Line>,
        message: &'a Text,
        declared: Option<&'a Text>,
        cause: Option<&'a str>,
    },
}

/// The findings of each problem, the gravest problems first. No group is empty, and each starts with a finding
/// on a changed line if it has one.
pub fn problems(outcome: &Outcome) -> Vec<Vec<&Finding>> {
    let mut by_cause: IndexMap<((Level, bool), Key<'_>), Vec<&Finding>> = IndexMap::new();
    let is_breach = |finding: &&Finding| finding.level == Level::Error && finding.has(Property::AboutResultValues);
    let breaches: HashMap<_, &Finding> =
        outcome.findings.iter().filter(is_breach).filter_map(|breach| Some((value_of(breach)?, breach))).collect();
    let mut consequences = Vec::new();
    for finding in &outcome.findings {
        // A difference from a kept call goes with the breach that it is too, since `--accept` cannot take that in.
        match value_of(finding).and_then(|value| breaches.get(&value)) {
            Some(breach) if finding.evidence.kept.shown().is_some() => consequences.push((*breach, finding)),
            _ => by_cause.entry(group_of(finding)).or_default().push(finding),
        }
    }
    for findings in by_cause.values_mut() {
        findings.sort_by_key(|finding| finding.changed_line().is_none());
    }
    for (breach, finding) in consequences {
        by_cause.entry(group_of(breach)).or_default().push(finding);
    }
    let mut joined: IndexMap<((Level, bool), Key<'_>), Vec<&Finding>> = IndexMap::new();
    for ((level, cause), findings) in by_cause {
        let key = change_of(findings[0]).or_else(|| field_of(findings[0])).unwrap_or(cause);
        joined.entry((level, key)).or_default().extend(findings);
    }
    let mut problems: Vec<Vec<&Finding>> = joined.into_values().collect();
    problems.sort_by_key(|findings| Reverse(findings[0].level));
    problems
}

/// The gravest findings first, and among those the first of every problem, then the second of each.
pub fn by_rank(outcome: &Outcome) -> Vec<&Finding> {
    let mut ranked: Vec<(usize, &Finding)> =
        problems(outcome).into_iter().flat_map(|problem| problem.into_iter().enumerate()).collect();
    ranked.sort_by_key(|(rank, finding)| (Reverse(finding.level), *rank));
    ranked.into_iter().map(|(_, finding)| finding).collect()
}

fn group_of(finding: &Finding) -> ((Level, bool), Key<'_>) {
    ((finding.level, finding.is_known()), cause_of(finding))
}

/// The server, the tool and the pointer of the value that it is about.
fn value_of(Finding { about, kind, .. }: &Finding) -> Option<(Option<&Text>, &Text, String)> {
    let is_of_whole = kind.as_deref().is_some_and(|kind| [MISSING_CONTENT, Kind::StructureGone.name()].contains(&kind));
    let at = if is_of_whole { String::new() } else { pointer::generalised(about.pointer.as_ref()?.raw()) };
    Some((about.server.as_ref(), about.tool.as_ref()?, at))
}

fn cause_of(finding: &Finding) -> Key<'_> {
    let identity = finding.identity();
    let is_of_suite = || rules::find(&finding.rule).is_ok_and(|rule| !rule.has(Property::FixedInSource));
    let is_respelt = finding.advice.cause.as_deref() == Some(KEY_SPELLING.name);
    Key::RootCause(match finding.problem.clone() {
        // Each renamed key has a changed line of its own to fix.
        _ if is_respelt && finding.changed_line().is_some() => identity,
        Some(place) if finding.has(Property::SpansToolsByProblem) => {
            Identity { tool: None, place, message: Text::default(), ..identity }
        }
        problem if finding.has(Property::SpansTools) => {
            let message = problem.unwrap_or(identity.message);
            Identity { tool: None, place: Text::default(), message, ..identity }
        }
        _ if finding.has(Property::ServerHabit) => Identity { tool: None, ..identity },
        Some(place) => Identity { place, message: Text::default(), ..identity },
        // A server that cannot start is one problem, whichever tools it costs.
        None if finding.about.pointer.is_none() && is_of_suite() => {
            let identity = Identity { tool: None, ..identity };
            if finding.advice.cause.is_none() {
                return Key::Error {
                    identity,
                    detail: &finding.evidence.detail,
                    reproduce: &finding.evidence.reproduce,
                };
            }
            identity
        }
        None => identity,
    })
}

/// One changed line is one problem, in however many tools it has that effect.
fn change_of(finding: &Finding) -> Option<Key<'_>> {
    Some(Key::Change {
        rule: &finding.rule,
        server: finding.about.server.as_ref(),
        line: finding.changed_line()?,
        cause: finding.advice.cause.as_deref(),
    })
}

/// One fault of one field is one problem, in however many tools and places its type is used.
fn field_of(finding: &Finding) -> Option<Key<'_>> {
    if finding.has(Property::SpansTools) {
        return None;
    }
    let cause = finding.advice.cause.as_deref();
    // An undeclared key has no line of its own, and neither has a field whose source is unknown.
    let is_own_line = |role| !finding.is_in_source() || (role != Role::Suite && cause != Some(EXTRA_PROPERTY.name));
    Some(Key::Field {
        rule: &finding.rule,
        server: finding.about.server.as_ref(),
        name: pointer::last(finding.about.pointer.as_ref()?.raw()),
        line: finding.location().filter(|at| is_own_line(at.role)).map(|at| &at.line),
        message: &finding.message,
        declared: finding.evidence.declared.as_ref(),
        cause,
    })
}
