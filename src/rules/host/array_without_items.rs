use serde_json::Value;

use super::limits::Demand;
use crate::model::Language::{Go, Python};
use crate::model::{Cause, Level, Sink, Tool};
use crate::rules::property::Property;
use crate::rules::rule::{Check, Rule};
use crate::schema::walk;

pub const RULE: Rule = Rule {
    id: "HOST-004",
    name: "array-without-items",
    level: Level::Warning,
    summary: "An array in the `inputSchema` has no `items`.",
    help: "That is valid JSON Schema, but one such array fails every request that offers the tool. `prefixItems` \
        does not stand in for it.",
    causes: &[&CAUSE],
    properties: &[Property::FixedInSource, Property::SpansTools],
    checks: &[Check::Listing(check)],
};

const CAUSE: Cause = Cause {
    name: "array-without-items",
    fix: "Add `items` with the schema of an element, or `\"items\": {}` for any value.",
    worded: &[
        (
            Go,
            "Say what an element is: `mcp.WithStringItems()` or `mcp.Items(...)` in mcp-go, or a slice of a concrete type.",
        ),
        (
            Python,
            "Use `list[T]` with the type of an element. A `tuple[...]` has no `items`, so use a list or a model for it.",
        ),
    ],
};

fn check(tool: &Tool, sink: &mut dyn Sink) {
    for (at, keywords) in tool.input_subschemas() {
        let is_in_list = match keywords.get("type") {
            Some(Value::String(kind)) if kind == "array" => false,
            Some(Value::Array(kinds)) if kinds.iter().any(|kind| kind == "array") => true,
            _ => continue,
        };
        let (fault, is_false) = match keywords.get("items") {
            None => ("the array has no `items`", false),
            Some(Value::Bool(false)) => ("the array's `items` is `false`", true),
            Some(_) => continue,
        };
        let is_broken = |demand: &Demand| {
            matches!(demand, Demand::Items { except_under, in_type_lists, not_false }
                if !walk::is_under(&at, except_under) && (*in_type_lists || !is_in_list) && (*not_false || !is_false))
        };
        if let Some(finding) = RULE.rejected(fault, is_broken) {
            sink.push(finding.in_input(tool, &at));
        }
    }
}
