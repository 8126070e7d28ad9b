use std::sync::Arc;

use crate::model::{Cause, Level, Sink, Tool};
use crate::rules::property::Property;
use crate::rules::rule::{Check, Rule};

pub const RULE: Rule = Rule {
    id: "PORT-004",
    name: "shared-id",
    level: Level::Warning,
    summary: "Two tools have different output schemas under one `$id`.",
    help: "The TypeScript clients 1.32.3 and 2.6.0 cache validators by `$id`, so they check the later tool's \
        results against the earlier tool's schema and refuse the call (reproduced).",
    causes: &[&CAUSE],
    properties: &[Property::FixedInSource],
    checks: &[Check::Neighbours(check)],
};

const CAUSE: Cause = Cause { name: "shared-id", fix: "Remove `$id`, or give each schema its own.", worded: &[] };

fn check(tool: &Tool, earlier: &[Arc<Tool>], sink: &mut dyn Sink) {
    let Some(id) = root_id(tool) else { return };
    let differs =
        |other: &Tool| other.name != tool.name && other.declaration.output_schema != tool.declaration.output_schema;
    if let Some(first) = earlier.iter().find(|other| root_id(other) == Some(id)).filter(|first| differs(first)) {
        let message = format!(
            "`{}` has another schema under the same `$id`; the TypeScript clients 1.32.3 and 2.6.0 check this tool against that one (reproduced)",
            first.name
        );
        sink.push(RULE.in_schema(tool, "/$id".into(), message));
    }
}

fn root_id(tool: &Tool) -> Option<&str> {
    Some(tool.declaration.output_schema.as_ref()?.get("$id")?.as_str()?.trim_end_matches('#'))
}
