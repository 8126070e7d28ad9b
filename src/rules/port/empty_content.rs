use jsonschema::JsonType;

use crate::base::json::Node;
use crate::model::Language::{FastMcp, GoSdk, McpGo, Python, TypeScript};
use crate::model::{Cause, Level, Sink};
use crate::rules::call::Call;
use crate::rules::property::Property;
use crate::rules::rule::{Check, Rule};

pub const RULE: Rule = Rule {
    id: "PORT-010",
    name: "empty-content",
    level: Level::Warning,
    summary: "A result has `structuredContent`, but nothing in `content`.",
    help: "Claude Desktop and the LangChain adapters read only `content`, and show nothing (reported). The \
        protocol says that the JSON should be repeated in a text block; prose that sums it up is fine too.",
    causes: &[&CAUSE],
    properties: &[Property::FixedInSource, Property::ServerHabit],
    checks: &[Check::Call(check)],
};

const CAUSE: Cause = Cause {
    name: "empty-content",
    fix: "Add the JSON, or a summary of it, as a text block.",
    worded: &[
        (
            GoSdk,
            "Add a `&mcp.TextContent{...}` to `Content`, or register with `mcp.AddTool`, which fills in a nil `Content`.",
        ),
        (
            FastMcp,
            "FastMCP writes no block for an empty list or `None`. Return a model that holds the value, or a `ToolResult` with `content`.",
        ),
        (McpGo, "Pass a fall-back text to `NewToolResultStructured`, or use `NewToolResultStructuredOnly`."),
        (TypeScript, "Add `content: [{ type: \"text\", text: JSON.stringify(value) }]`."),
        (
            Python,
            "Add a `TextContent` block. The SDK writes no block for an empty list or `None`, so return a model \
        that holds the list.",
        ),
    ],
};

fn check(call: &Call<'_>, sink: &mut dyn Sink) {
    let is_blank = |block: Node<'_>| {
        block.text("type").is_some_and(|kind| kind == "text")
            && block.text("text").is_some_and(|text| text.trim().is_empty())
    };
    // Without a list of blocks the result is malformed, which is an error of its own.
    if call.result().and_then(|result| result.get("content")).is_none_or(|content| content.kind() != JsonType::Array) {
        return;
    }
    let Some((_, value)) = call.checked().filter(|_| call.content().all(is_blank)) else { return };
    // The text of an empty file is blank in both places, and the client loses nothing.
    let is_blank_itself = value.count() > 0
        && value.members().all(|(_, member)| member.as_str().is_some_and(|text| text.trim().is_empty()));
    if !is_blank_itself || call.content().next().is_none() {
        sink.push(
            RULE.finding("the result has no content block with anything in it; Claude Desktop and the LangChain adapters show nothing (reported)"),
        );
    }
}
