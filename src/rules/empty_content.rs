use super::{Call, Check, Rule};
use crate::finding::Language::{Go, Python, TypeScript};
use crate::finding::{Cause, Level, Sink};
use crate::json::Node;

pub const RULE: Rule = Rule {
    id: "PORT-010",
    name: "empty-content",
    level: Level::Warning,
    summary: "A result has `structuredContent`, but nothing in `content`.",
    help: "Claude Desktop and the LangChain adapters read only `content`, and show nothing (reported). The \
        protocol says that the JSON should be repeated in a text block; prose that sums it up is fine too.",
    causes: &[&CAUSE],
    in_source: true,
    checks: &[Check::Call(check)],
};

const CAUSE: Cause = Cause {
    name: "empty-content",
    fix: "Add the JSON, or a summary of it, as a text block.",
    worded: &[
        (Go, "Pass a fall-back text to `NewToolResultStructured`, or use `NewToolResultStructuredOnly`."),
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
            && block.text("text").is_none_or(|text| text.trim().is_empty())
    };
    if call.checked().is_some() && call.content().all(is_blank) {
        sink.push(
            RULE.finding("`content` is empty; Claude Desktop and the LangChain adapters show nothing (reported)"),
        );
    }
}
