use crate::base::suggestion;
use crate::model::{Ignore, Level, Outcome, Sink};
use crate::rules::property::Property;
use crate::rules::rule::{Check, Rule};

pub const RULE: Rule = Rule {
    id: "IGNORE-001",
    name: "stale-ignore",
    level: Level::Warning,
    summary: "An `ignore` entry has expired, or matches nothing.",
    help: "An entry past its `until` date (kind `expired`) no longer applies. An entry that matched nothing \
        (kind `unused`) would hide the fault if it came back. That is judged only in a run that could have \
        given the finding: one with no filter and no unchecked test, and for a BREAK or SHAPE rule one with a \
        baseline.",
    causes: &[],
    properties: &[],
    checks: &[Check::Ignore(check)],
};

fn check(entry: &Ignore, rule: Option<&Rule>, outcome: &Outcome, sink: &mut dyn Sink) {
    let finding = match entry.until {
        Some(until) if entry.has_expired(outcome.policy.today) => RULE
            .finding(format!("the entry for {} expired after {until}", entry.rule))
            .kind("expired")
            .fix("Remove the entry, or move its `until`."),
        _ if entry.matched == 0 && could_have_fired(rule, outcome) => RULE
            .finding(format!("the entry for {} matches no finding", entry.rule))
            .kind("unused")
            .fix(advice(entry, outcome)),
        _ => return,
    };
    sink.push(finding.problem(entry.location.line.to_string()).on(Some(&entry.location)));
}

fn could_have_fired(rule: Option<&Rule>, outcome: &Outcome) -> bool {
    match rule {
        Some(Rule { checks: [Check::Departure(_)], .. }) => {
            outcome.baseline.is_some() && outcome.scope.has_baseline && outcome.is_exhaustive()
        }
        Some(Rule { checks: [Check::Changes(_), ..], .. }) => outcome.scope.has_baseline && outcome.complete,
        Some(rule)
            if rule.has(Property::NeedsObservation) && outcome.tools.iter().all(|tool| tool.observed.is_none()) =>
        {
            false
        }
        _ => outcome.scope.owns_ignores && outcome.is_exhaustive(),
    }
}

fn advice(entry: &Ignore, outcome: &Outcome) -> String {
    let tools: Vec<&str> = outcome.tools.iter().map(|tool| tool.name.raw()).collect();
    match entry.unknown_tool(&tools).and_then(|name| Some((name, suggestion(name, tools.iter().copied())?))) {
        Some((name, suggestion)) => format!("Remove or correct the entry. No tool matches `{name}`: {suggestion}"),
        None => "Remove the entry, so that the fault cannot come back unseen. If only `check` finds the fault, add \
            its test to the suite."
            .into(),
    }
}
