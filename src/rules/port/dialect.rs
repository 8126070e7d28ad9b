use jsonschema::Draft;

use crate::model::{Cause, Level, Sink, Tool};
use crate::rules::property::Property;
use crate::rules::rule::{Check, Rule};

pub const RULE: Rule = Rule {
    id: "PORT-002",
    name: "dialect",
    level: Level::Warning,
    summary: "The output schema declares a dialect that clients refuse.",
    help: "Results are validated by the declared dialect. With draft-04, the TypeScript client 2.6.0 refuses \
        the call, and 1.32.3 loses the whole tool list if the schema has an `id` or a boolean bound (both \
        reproduced). 2.6.0 also refuses `http://json-schema.org/schema#`, which names no version. Draft-07, \
        which most TypeScript servers declare, is accepted by current clients and is not reported.",
    causes: &[&CAUSE],
    properties: &[Property::FixedInSource, Property::ServerHabit],
    checks: &[Check::Declaration(check)],
};

const CAUSE: Cause = Cause {
    name: "dialect",
    fix: "Emit JSON Schema 2020-12: remove `$schema`, write `$id` for `id`, and make `exclusiveMinimum` the \
        bound itself.",
    worded: &[],
};

fn check(tool: &Tool, sink: &mut dyn Sink) {
    let Some(schema) = tool.output() else { return };
    let declared = schema.document()["$schema"].as_str().unwrap_or_default();
    let fault = match schema.draft() {
        Draft::Draft4 => "the schema is draft-04",
        _ if declared.trim_end_matches('#').ends_with("//json-schema.org/schema") => "`$schema` names no version",
        _ => return,
    };
    let message = format!("{fault}; the TypeScript client 2.6.0 refuses the call (reproduced)");
    sink.push(RULE.in_schema(tool, "/$schema".into(), message));
}
