use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::base::json;
use crate::model::{Cause, Level, Side, Sink, Tool};
use crate::rules::property::Property;
use crate::rules::rule::{Check, Rule};
use crate::schema::walk;

pub const RULE: Rule = Rule {
    id: "PORT-011",
    name: "leftover-tag",
    level: Level::Note,
    summary: "A description is a struct tag that Go's schema generator did not act on.",
    help: "mcp-go takes its schemas from google/jsonschema-go, for which the whole `jsonschema` tag is the \
        description. The older `jsonschema:\"required\"` becomes that word and requires nothing \
        (reproduced with mcp-go 0.48.0 and 1.10.0), so every client shows its model a description that \
        says nothing. Both schemas are searched, if the tool has an `outputSchema`.",
    causes: &[&CAUSE],
    properties: &[Property::FixedInSource],
    checks: &[Check::Declaration(check)],
};

const CAUSE: Cause = Cause {
    name: "leftover-tag",
    fix: "Write the description itself in the `jsonschema` tag. A field is required unless its `json` tag \
        has `omitempty` or `omitzero`; constraints need `WithRawInputSchema`, `WithRawOutputSchema` or the \
        builder.",
    worded: &[],
};

fn check(tool: &Tool, sink: &mut dyn Sink) {
    static TAG: LazyLock<Regex> = LazyLock::new(|| {
        json::byte_regex(
            r"(?-u)^(required$|required,[a-zA-Z]+=|(description|enum|default|title|format|pattern|m(in|ax)(imum|Length|Items))=)",
        )
    });
    for side in [Side::Output, Side::Input] {
        for (at, keywords) in tool.declaration.schema(side).map(walk::subschemas).unwrap_or_default() {
            let description = keywords.get("description").and_then(|description| description.as_str());
            if let Some(tag) =
                description.filter(|text| (*text == "required" || text.contains('=')) && TAG.is_match(text.as_bytes()))
            {
                let finding = RULE.finding("the description is a leftover struct tag, which constrains nothing in mcp-go 0.48.0 and later (reproduced)");
                sink.push(finding.side(side).in_schema(format!("{at}/description")).declared(json::brief(&tag.into())));
            }
        }
    }
}
