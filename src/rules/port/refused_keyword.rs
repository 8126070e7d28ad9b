use jsonschema::Draft;

use crate::model::{Cause, Level, Sink, Tool};
use crate::rules::property::Property;
use crate::rules::rule::{Check, Rule};

pub const RULE: Rule = Rule {
    id: "PORT-012",
    name: "refused-keyword",
    level: Level::Warning,
    summary: "The output schema has an `id` keyword, or an empty `enum`.",
    help: "Both are legal, but the validator of the TypeScript clients will not compile them: 1.32.3 loses the \
        whole tool list, and 2.6.0 refuses the call (both reproduced). A property that is named `id` does no harm.",
    causes: &[&CAUSE],
    properties: &[Property::FixedInSource],
    checks: &[Check::Declaration(check)],
};

const CAUSE: Cause = Cause {
    name: "refused-keyword",
    fix: "Drop `id`, or write `$id` or `title` for it. For an `enum` that may be empty, leave the keyword or the \
        property out when there are no values.",
    worded: &[],
};

fn check(tool: &Tool, sink: &mut dyn Sink) {
    // There `id` is right, and the dialect itself is reported.
    let is_draft_4 = tool.output().is_some_and(|schema| schema.draft() == Draft::Draft4);
    for (at, keywords) in tool.output_subschemas() {
        let has_id = keywords.contains_key("id") && !is_draft_4;
        let has_empty_enum = keywords.get("enum").and_then(|values| values.as_array()).is_some_and(Vec::is_empty);
        let faults =
            [(has_id, "id", "the schema has the keyword `id`"), (has_empty_enum, "enum", "the `enum` is empty")];
        for (_, keyword, fault) in faults.into_iter().filter(|(is_there, ..)| *is_there) {
            let message = format!(
                "{fault}; the TypeScript client 1.32.3 loses the tool list, and 2.6.0 refuses the call (reproduced)"
            );
            sink.push(RULE.in_schema(tool, format!("{at}/{keyword}"), message));
        }
    }
}
