use super::limits::Demand;
use crate::model::{Cause, Level, Sink, Tool};
use crate::rules::property::Property;
use crate::rules::rule::{Check, Rule};

pub const RULE: Rule = Rule {
    id: "HOST-011",
    name: "missing-properties",
    level: Level::Note,
    summary: "The root of the `inputSchema` has no `properties`.",
    help: "The protocol does not ask for it, and most hosts add it. The form that the protocol recommends for a tool without \
        parameters, with `\"additionalProperties\": false`, is not reported.",
    causes: &[&CAUSE],
    properties: &[Property::FixedInSource, Property::SpansTools],
    checks: &[Check::Listing(check)],
};

const CAUSE: Cause = Cause { name: "missing-properties", fix: "Add `\"properties\": {}`.", worded: &[] };

fn check(tool: &Tool, sink: &mut dyn Sink) {
    let Some(root) = tool.declaration.input_schema.as_ref().filter(|root| root["type"] == "object") else { return };
    let is_bare = root.get("properties").is_none() && root["additionalProperties"] != false;
    if let Some(finding) =
        RULE.rejected("the `inputSchema` has no `properties`", |demand| is_bare && matches!(demand, Demand::Properties))
    {
        sink.push(finding.in_input(tool, ""));
    }
}
