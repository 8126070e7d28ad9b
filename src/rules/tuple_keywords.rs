use crate::model::{Cause, Level, Sink, Tool};
use super::{Check, Rule};

pub const RULE: Rule = Rule {
    id: "PORT-006",
    name: "tuple-keywords",
    level: Level::Warning,
    summary: "A tuple is closed with `prefixItems` and `items: false`.",
    help: "The TypeScript client 1.32.3 validates by draft-07, so it ignores `prefixItems`, applies `items: \
        false` to every element and refuses the call (reproduced). The same is reported of Cursor.",
    causes: &[&CAUSE],
    in_source: true,
    checks: &[Check::Declaration(check)],
};

const CAUSE: Cause = Cause {
    name: "tuple-keywords",
    fix: "Drop `items: false` and fix the length with `minItems` and `maxItems`, or use an object in place \
        of the tuple.",
    worded: &[],
};

fn check(tool: &Tool, sink: &mut dyn Sink) {
    for (at, keywords) in tool.output_subschemas() {
        if keywords.contains_key("prefixItems") && keywords.get("items").is_some_and(|items| items == false) {
            let message = "`items: false` stands beside `prefixItems`; the TypeScript client 1.32.3 refuses every element (reproduced)";
            sink.push(RULE.in_schema(tool, at, message));
        }
    }
}
