use super::limits::Demand;
use crate::model::Language::Python;
use crate::model::{Cause, Level, Sink, Tool};
use crate::rules::property::Property;
use crate::rules::rule::{Check, Rule};

pub const RULE: Rule = Rule {
    id: "HOST-007",
    name: "empty-description",
    level: Level::Warning,
    summary: "A tool's description is the empty string.",
    help: "Bedrock refuses the whole request. A tool with no description at all is not reported.",
    causes: &[&CAUSE],
    properties: &[Property::FixedInSource, Property::SpansTools],
    checks: &[Check::Listing(check)],
};

const CAUSE: Cause = Cause {
    name: "empty-description",
    fix: "Say what the tool does: a model chooses tools by their descriptions.",
    worded: &[(
        Python,
        "Give the function a docstring, or pass `description=`: a model chooses tools by their descriptions.",
    )],
};

fn check(tool: &Tool, sink: &mut dyn Sink) {
    let is_broken = |demand: &Demand| matches!(demand, Demand::SomeText) && tool.description.as_deref() == Some("");
    if let Some(finding) = RULE.rejected("the description is empty", is_broken) {
        sink.push(finding);
    }
}
