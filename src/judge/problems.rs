//! Which findings are one problem to the reader. It goes by their lines, so it comes after `locate`.

use std::borrow::Cow;
use std::cmp::Reverse;

use indexmap::IndexMap;

use crate::base::json::pointer;
use crate::base::{Data, Line, Text};
use crate::model::{Finding, Identity, Outcome, Role};
use crate::rules::output_schema::causes::EXTRA_PROPERTY;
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

/// The findings of each problem, the gravest problems first. No group is empty.
pub fn problems(outcome: &Outcome) -> Vec<Vec<&Finding>> {
    let mut by_cause: IndexMap<Key<'_>, Vec<&Finding>> = IndexMap::new();
    for finding in &outcome.findings {
        by_cause.entry(cause_of(finding)).or_default().push(finding);
    }
    let mut by_field: IndexMap<Key<'_>, Vec<&Finding>> = IndexMap::new();
    for (cause, findings) in by_cause {
        by_field.entry(field_of(findings[0]).unwrap_or(cause)).or_default().extend(findings);
    }
    let mut problems: Vec<Vec<&Finding>> = by_field.into_values().collect();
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

fn cause_of(finding: &Finding) -> Key<'_> {
    let identity = finding.identity();
    let is_of_suite = || rules::find(&finding.rule).is_ok_and(|rule| !rule.has(Property::FixedInSource));
    Key::RootCause(match finding.problem.clone() {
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
