use super::limits::{self, Demand};
use crate::model::{Cause, Level, Sink, Tool};
use crate::rules::property::Property;
use crate::rules::rule::{Check, Rule};

pub const RULE: Rule = Rule {
    id: "HOST-001",
    name: "tool-name-too-long",
    level: Level::Warning,
    summary: "A tool's name is longer than hosts take.",
    help: "One such name makes a model API refuse the whole request. Hosts put a prefix before the name, such as \
        `mcp__SERVER__` in Claude Code, so a shorter one can break the limit too; that is not checked.",
    causes: &[&CAUSE],
    properties: &[Property::FixedInSource, Property::SpansTools],
    checks: &[Check::Listing(check)],
};

const CAUSE: Cause = Cause {
    name: "tool-name-too-long",
    fix: "Shorten the name, with room for a host's prefix. The long form can go in `title`.",
    worded: &[],
};

fn check(tool: &Tool, sink: &mut dyn Sink) {
    let length = tool.name.chars().count();
    if let Some(finding) =
        RULE.rejected("the name is too long", |demand| matches!(demand, Demand::AtMost(most) if length > *most))
    {
        let most = limits::demands(RULE.id)
            .filter_map(|demand| if let Demand::AtMost(most) = demand { Some(most) } else { None })
            .min();
        sink.push(finding.declared(most.map(|most| format!("{length} characters, where every host takes {most}"))));
    }
}
