use crate::generate::{Fill, Sampler};
use crate::model::{Cause, Level, Sink, Tool};
use crate::rules::property::Property;
use crate::rules::rule::{Check, Rule};
use crate::schema::Schema;

pub const RULE: Rule = Rule {
    id: "PORT-006",
    name: "tuple-keywords",
    level: Level::Warning,
    summary: "The `items` beside `prefixItems` refuses what the prefix allows.",
    help: "The TypeScript client 1.32.3 validates by draft-07, so it ignores `prefixItems`, applies `items` \
        to every element and refuses the call (reproduced). The same is reported of Cursor.",
    causes: &[&CAUSE],
    properties: &[Property::FixedInSource],
    checks: &[Check::Declaration(check)],
};

const CAUSE: Cause = Cause {
    name: "tuple-keywords",
    fix: "Drop `items` and fix the length with `minItems` and `maxItems`, or use an object in place \
        of the tuple.",
    worded: &[],
};

fn check(tool: &Tool, sink: &mut dyn Sink) {
    for (at, keywords) in tool.output_subschemas() {
        if keywords.contains_key("prefixItems") && keywords.get("items").is_some_and(|items| items == false) {
            let message = "`items: false` stands beside `prefixItems`; the TypeScript client 1.32.3 refuses every element (reproduced)";
            sink.push(RULE.in_schema(tool, at, message));
        } else if tool.output().and_then(|schema| refuses_its_prefix(schema, &at)) == Some(true) {
            let message = "`items` refuses a value that `prefixItems` allows; the TypeScript client 1.32.3 applies it to the prefix too, and refuses the call (reproduced)";
            sink.push(RULE.in_schema(tool, at, message));
        }
    }
}

fn refuses_its_prefix(schema: &Schema, at: &str) -> Option<bool> {
    // In an older dialect, `items` does apply to every element.
    schema.document().pointer(at)?.get("prefixItems").filter(|_| schema.draft() >= jsonschema::Draft::Draft202012)?;
    let tuple = &schema.graph()[schema.graph().find(at)?];
    let rest = tuple.items?;
    let mut allowed =
        tuple.prefix_items.iter().flat_map(|id| Sampler::new(schema).values(&[*id], "", Fill::Required, 0));
    Some(allowed.any(|value| schema.accepts_at(&[rest], &value) == Some(false)))
}
