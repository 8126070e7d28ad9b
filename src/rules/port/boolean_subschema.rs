use crate::base::json::pointer;
use crate::model::Language::{CSharp, Go, Rust};
use crate::model::{Cause, Level, Side, Sink, Tool};
use crate::rules::property::Property;
use crate::rules::rule::{Check, Rule};
use crate::schema::Schema;

pub const RULE: Rule = Rule {
    id: "PORT-005",
    name: "boolean-subschema",
    level: Level::Warning,
    summary: "A property at the root of a schema is `true` or `false`.",
    help: "That is valid JSON Schema, but the TypeScript client 1.32.3 loses the whole tool list \
        (reproduced). Generators write `true` for a field of any type. Deeper in the schema it does no \
        harm.",
    causes: &[&CAUSE],
    properties: &[Property::FixedInSource],
    checks: &[Check::Listing(check)],
};

const CAUSE: Cause = Cause {
    name: "boolean-subschema",
    fix: "Write `{}` for `true`, and `{\"not\": {}}` for `false`.",
    worded: &[
        (
            Go,
            "An `any` field becomes `true`. Give it a concrete type such as `map[string]any`, or a description \
        in its `jsonschema` tag.",
        ),
        (
            Rust,
            "A `serde_json::Value` field becomes `true`. Give it a concrete type, or a doc comment, which makes \
        its schema an object.",
        ),
        (CSharp, "An `object` member becomes `true`. Give it a concrete type, or write `{}` for it in the schema."),
    ],
};

fn check(tool: &Tool, sink: &mut dyn Sink) {
    let schemas =
        [(Side::Output, tool.output().map(Schema::document)), (Side::Input, tool.declaration.input_schema.as_ref())];
    for (side, schema) in schemas {
        let properties = schema.and_then(|schema| schema.get("properties")?.as_object());
        for (key, schema) in properties.into_iter().flatten().filter(|(_, schema)| schema.is_boolean()) {
            let message = format!(
                "the schema of `{key}` is `{schema}`; the TypeScript client 1.32.3 loses the tool list (reproduced)"
            );
            sink.push(
                RULE.finding(message)
                    .side(side)
                    .in_schema(pointer::join("/properties", key))
                    .declared(schema.to_string()),
            );
        }
    }
}
