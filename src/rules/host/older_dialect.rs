use serde_json::Value;

use super::limits::Demand;
use crate::model::{Cause, Level, Sink, Tool};
use crate::rules::property::Property;
use crate::rules::rule::{Check, Rule};
use crate::schema::walk;

pub const RULE: Rule = Rule {
    id: "HOST-009",
    name: "older-dialect",
    level: Level::Warning,
    summary: "The `inputSchema` is valid in its own dialect, but not as 2020-12.",
    help: "A host that reads every schema as 2020-12 refuses the whole request for a draft-07 tuple, whose `items` is a \
        list, or for a draft-04 bound, whose `exclusiveMinimum` or `exclusiveMaximum` is a boolean.",
    causes: &[&CAUSE],
    properties: &[Property::FixedInSource, Property::SpansTools],
    checks: &[Check::Listing(check)],
};

const CAUSE: Cause = Cause {
    name: "invalid-input-schema",
    fix: "Write what both dialects read alike: an object, or an array with one `items` schema, in place of a tuple, and \
        the number itself as an exclusive bound.",
    worded: &[],
};

fn check(tool: &Tool, sink: &mut dyn Sink) {
    // A host validates the whole document, with the definitions that nothing uses.
    for (at, keywords) in tool.input().map(|schema| walk::subschemas(schema.document())).unwrap_or_default() {
        for (keyword, value) in keywords {
            let fault = match (keyword.as_str(), value) {
                ("items", Value::Array(_)) => "`items` is a list, which 2020-12 does not allow",
                ("exclusiveMinimum" | "exclusiveMaximum", Value::Bool(_)) => {
                    "an exclusive bound is a boolean, which 2020-12 does not allow"
                }
                _ => continue,
            };
            if let Some(finding) = RULE.rejected(fault, |demand| matches!(demand, Demand::Dialect2020)) {
                sink.push(finding.in_input(tool, &format!("{at}/{keyword}")));
            }
        }
    }
}
