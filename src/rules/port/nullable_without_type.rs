use crate::model::{Cause, Level, Sink, Tool};
use crate::rules::property::Property;
use crate::rules::rule::{Check, Rule};

pub const RULE: Rule = Rule {
    id: "PORT-007",
    name: "nullable-without-type",
    level: Level::Warning,
    summary: "`nullable` stands in a schema that has no `type`.",
    help: "`nullable` is from OpenAPI 3.0, and JSON Schema ignores it. Ajv does not, and refuses to compile \
        it without a `type`: the TypeScript client 1.32.3 loses the whole tool list, and 2.6.0 refuses the \
        call (both reproduced).",
    causes: &[&CAUSE],
    properties: &[Property::FixedInSource],
    checks: &[Check::Declaration(check)],
};

const CAUSE: Cause = Cause {
    name: "nullable-without-type",
    fix: "Remove `nullable`, and allow null through `type`, `enum` or `anyOf`.",
    worded: &[],
};

fn check(tool: &Tool, sink: &mut dyn Sink) {
    for (at, keywords) in tool.output_subschemas() {
        if keywords.contains_key("nullable") && !keywords.contains_key("type") {
            let message = "`nullable` has no `type` beside it; the TypeScript client 1.32.3 loses the tool list, and 2.6.0 refuses the call (reproduced)";
            sink.push(RULE.in_schema(tool, at, message));
        }
    }
}
