use super::limits::Demand;
use crate::base::json::pointer;
use crate::model::{Cause, Level, Sink, Tool};
use crate::rules::property::Property;
use crate::rules::rule::{Check, Rule};

pub const RULE: Rule = Rule {
    id: "HOST-006",
    name: "property-name-characters",
    level: Level::Warning,
    summary: "A parameter's name is too long, or has a character that hosts do not take.",
    help: "A model API refuses the whole request. Names such as `filter[id]` and `$top` come from query strings. Only \
        the properties at the root of the `inputSchema` count.",
    causes: &[&CAUSE],
    properties: &[Property::FixedInSource, Property::SpansTools],
    checks: &[Check::Listing(check)],
};

const CAUSE: Cause = Cause {
    name: "property-name-characters",
    fix: "Rename the parameter with ASCII letters, digits and `_`, and map it back inside the tool.",
    worded: &[],
};

fn check(tool: &Tool, sink: &mut dyn Sink) {
    let properties = tool.declaration.input_schema.as_ref().and_then(|schema| schema.get("properties")?.as_object());
    for name in properties.into_iter().flat_map(|properties| properties.keys()) {
        let is_broken = |demand: &Demand| matches!(demand, Demand::Matching(pattern) if !pattern.is_match(name));
        if let Some(finding) =
            RULE.rejected("the parameter's name is too long or has a character that is not allowed", is_broken)
        {
            sink.push(
                finding.in_input(tool, &pointer::join("/properties", name)).at(pointer::join("", name)).declared(None),
            );
        }
    }
}
