use serde_json::Value;

use super::shapes::{self, Breach, Kind};
use crate::base::json;
use crate::model::Language::{CSharp, Go, Java, Python, Rust, TypeScript};
use crate::model::{Cause, Finding, Level, ListRemainder, Sink, Tool};
use crate::rules::property::Property;
use crate::rules::rule::{Check, Rule};

pub const RULE: Rule = Rule {
    id: "WIRE-004",
    name: "malformed-list",
    level: Level::Error,
    summary: "The tool list, or a tool in it, lacks the shape that the protocol gives it.",
    help: "Each page and each tool is checked against the schema of the revision that the server speaks. A member that \
        this revision does not know may be anything. For one null `nextCursor`, hint, `outputSchema` or `_meta`, the \
        TypeScript clients 1.32.3 and 2.6.0 lose the whole list (reproduced). mcpvouch goes on with every tool that has \
        a name. The kinds are `missing-member`, `null-member` and `wrong-value`.",
    causes: &[&NULL_MEMBER, &MALFORMED],
    properties: &[Property::FixedInSource, Property::SpansTools],
    checks: &[Check::Listing(tool), Check::List(list)],
};

pub(super) const NULL_MEMBER: Cause = Cause {
    name: "null-member",
    fix: "Leave out a member that has no value, and send `[]` for an empty list.",
    worded: &[
        (
            Go,
            "Tag an optional field `omitempty`, and make an empty list with `make([]T, 0)`, since a nil slice is sent as null.",
        ),
        (TypeScript, "Use `undefined` for a member that has no value, not `null`."),
        (Python, "Leave out a member that has no value: `model_dump(by_alias=True, exclude_none=True)`."),
        (Java, "Leave out a member that has no value: `@JsonInclude(JsonInclude.Include.NON_NULL)`."),
        (Rust, "Leave out a member that has no value: `#[serde(skip_serializing_if = \"Option::is_none\")]`."),
        (CSharp, "Leave out a member that has no value: `JsonIgnoreCondition.WhenWritingNull`."),
    ],
};

const MALFORMED: Cause = Cause {
    name: "malformed-list",
    fix: "Send the member as the protocol's schema has it, or build the list with the types of an MCP SDK.",
    worded: &[],
};

fn tool(tool: &Tool, sink: &mut dyn Sink) {
    if tool.outline != Value::Null {
        json::with_node(&tool.outline, |entry| {
            shapes::breaches(&shapes::TOOL, entry, tool.revision)
                .iter()
                .for_each(|breach| sink.push(finding("the tool's", breach)));
        });
    }
}

fn list(list: &ListRemainder, sink: &mut dyn Sink) {
    let mut seen = Vec::new();
    for page in &list.pages {
        json::with_node(page, |page| {
            for breach in shapes::breaches(&shapes::PAGE, page, list.revision) {
                if !seen.contains(&breach.place) {
                    sink.push(finding("the tool list's", &breach));
                    seen.push(breach.place);
                }
            }
        });
    }
    for entry in &list.nameless {
        let finding = RULE.finding("an entry of the tool list has no `name` that is a string");
        sink.push(finding.kind(Kind::Missing.name()).caused_by(&MALFORMED).declared(entry.clone()));
    }
}

fn finding(whose: &str, Breach { kind, place, fault, found }: &Breach<'_>) -> Finding {
    let finding = RULE.finding(format!("{whose} `{place}` {fault}")).kind(kind.name());
    let shown = (*kind == Kind::WrongValue).then(|| found.brief());
    finding.caused_by(if *kind == Kind::Null { &NULL_MEMBER } else { &MALFORMED }).declared(shown)
}
