use crate::model::{Cause, Level, Sink, Unreachable};
use crate::rules::rule::{Check, Rule};

pub const RULE: Rule = Rule {
    id: "WIRE-003",
    name: "unreachable-tool",
    level: Level::Warning,
    summary: "The tool list has an entry with an output schema that no call can reach.",
    help: "The entry has no name (kind `nameless`), or the name of an earlier tool that is declared otherwise (kind \
        `shadowed`), or an invalid `x-mcp-header`, for which the protocol has HTTP clients drop it (kind `dropped`). \
        No result is checked against its schema. The other tools are checked as usual.",
    causes: &[&CAUSE],
    properties: &[],
    checks: &[Check::Unreachable(check)],
};

const CAUSE: Cause = Cause {
    name: "unreachable-tool",
    fix: "Give each tool a name of its own. An `x-mcp-header` is a unique HTTP token, on a string, integer or boolean property.",
    worded: &[],
};

fn check(entry: &Unreachable, sink: &mut dyn Sink) {
    let (kind, tool, detail, message) = match entry {
        Unreachable::Nameless(text) => ("nameless", None, Some(text), "an entry of the tool list has no `name`"),
        Unreachable::Shadowed(name) => {
            ("shadowed", Some(name), None, "two tools have this name, and only the first is checked")
        }
        Unreachable::Dropped(name) => {
            ("dropped", Some(name), None, "the tool has an invalid `x-mcp-header`, so HTTP clients drop it")
        }
    };
    sink.push(RULE.finding(message).kind(kind).of(None, tool.map(Into::into)).detail(detail.cloned()));
}
