use super::limits::Demand;
use crate::model::{Cause, Level, Sink, Tool};
use crate::rules::property::Property;
use crate::rules::rule::{Check, Rule};

pub const RULE: Rule = Rule {
    id: "HOST-005",
    name: "root-combinator",
    level: Level::Warning,
    summary: "The root of the `inputSchema` has `anyOf`, `oneOf`, `allOf` or the like.",
    help: "A model API refuses the whole request. On a parameter, these keywords do no harm.",
    causes: &[&CAUSE],
    properties: &[Property::FixedInSource, Property::SpansTools],
    checks: &[Check::Listing(check)],
};

const CAUSE: Cause = Cause {
    name: "root-combinator",
    fix: "Make the root one plain object. Say in the description which parameters go together and check that in the \
        tool, or move the choice into a parameter.",
    worded: &[],
};

fn check(tool: &Tool, sink: &mut dyn Sink) {
    let Some(root) = tool.declaration.input_schema.as_ref().and_then(|schema| schema.as_object()) else { return };
    for keyword in root.keys() {
        let is_broken = |demand: &Demand| matches!(demand, Demand::NoneAtRoot(keywords) if keywords.contains(keyword));
        if let Some(finding) = RULE.rejected(&format!("the root of the `inputSchema` has `{keyword}`"), is_broken) {
            sink.push(finding.in_input(tool, &format!("/{keyword}")));
        }
    }
}
