use serde_json::Value;

use super::limits::Demand;
use crate::model::{Cause, Level, Sink, Tool};
use crate::rules::property::Property;
use crate::rules::rule::{Check, Rule};
use crate::schema::walk;

pub const RULE: Rule = Rule {
    id: "HOST-008",
    name: "enum-values",
    level: Level::Warning,
    summary: "An `enum` in the `inputSchema` is empty, or has values that a host does not take.",
    help: "An empty `enum` (kind `empty`) most often comes from a list that is filled at run time, and costs the tool. \
        The kinds `not-strings` and `empty-string` are notes.",
    causes: &[&CAUSE],
    properties: &[Property::FixedInSource, Property::SpansTools],
    checks: &[Check::Listing(check)],
};

const CAUSE: Cause = Cause {
    name: "enum-values",
    fix: "List one or more strings, none of them empty. Where there are no values, leave out `enum` or the parameter.",
    worded: &[],
};

fn check(tool: &Tool, sink: &mut dyn Sink) {
    for (at, keywords) in tool.input_subschemas() {
        let Some(values) = keywords.get("enum").and_then(Value::as_array) else { continue };
        let (kind, fault) = match values.as_slice() {
            [] => ("empty", "the `enum` is empty"),
            _ if !values.iter().all(Value::is_string) => ("not-strings", "the `enum` has a value that is no string"),
            _ if values.iter().any(|value| value == "") => ("empty-string", "the `enum` has the empty string"),
            _ => continue,
        };
        let is_broken = |demand: &Demand| match demand {
            Demand::SomeChoice { except_under } => kind == "empty" && !walk::is_under(&at, except_under),
            Demand::StringChoices => kind == "not-strings",
            Demand::NoEmptyChoice => kind == "empty-string",
            _ => false,
        };
        if let Some(finding) = RULE.rejected(fault, is_broken) {
            sink.push(finding.kind(kind).in_input(tool, &format!("{at}/enum")));
        }
    }
}
