use super::limits::Demand;
use crate::model::{Cause, Level, Sink, Tool};
use crate::rules::property::Property;
use crate::rules::rule::{Check, Rule};

pub const RULE: Rule = Rule {
    id: "HOST-002",
    name: "tool-name-characters",
    level: Level::Warning,
    summary: "A tool's name has a character that hosts do not take.",
    help: "One such name makes a model API refuse the whole request. The protocol allows a dot, but most APIs do not.",
    causes: &[&CAUSE],
    properties: &[Property::FixedInSource, Property::SpansTools],
    checks: &[Check::Listing(check)],
};

const CAUSE: Cause = Cause {
    name: "tool-name-characters",
    fix: "Use only ASCII letters, digits, `_` and `-`, and start with a letter. A name for people goes in `title`.",
    worded: &[],
};

fn check(tool: &Tool, sink: &mut dyn Sink) {
    let fault =
        if tool.name.is_empty() { "the name is empty" } else { "the name has a character that is not allowed there" };
    if let Some(finding) =
        RULE.rejected(fault, |demand| matches!(demand, Demand::Matching(pattern) if !pattern.is_match(&tool.name)))
    {
        sink.push(finding);
    }
}
