use crate::model::{Cause,  Level, Sink, Tool};
use crate::base::{json};
use super::{Check, Rule};
use crate::schema::{walk};

pub const RULE: Rule = Rule {
    id: "PORT-003",
    name: "regex-dialect",
    level: Level::Warning,
    summary: "A pattern does not compile in JavaScript with the `u` flag.",
    help: "The TypeScript client 1.32.3 loses the whole tool list, and 2.6.0 refuses the call (both \
        reproduced). Typical are Python's `(?P<name>...)`, an inline flag such as `(?i)`, and a needless \
        escape such as `\\:`.",
    causes: &[&CAUSE],
    in_source: true,
    checks: &[Check::Declaration(check)],
};

const CAUSE: Cause = Cause {
    name: "regex-dialect",
    fix: "Write the pattern in JavaScript's syntax: `(?<name>...)` or a plain group, no inline flags, and no \
        escape before a character that needs none.",
    worded: &[],
};

fn check(tool: &Tool, sink: &mut dyn Sink) {
    for (at, keywords) in tool.output_subschemas() {
        for (at, pattern) in walk::patterns(&at, keywords) {
            if let Err(error) = regress::Regex::with_flags(pattern, "u") {
                let message = format!(
                    "JavaScript refuses the pattern ({error}); the TypeScript client 1.32.3 loses the tool list, and 2.6.0 refuses the call (reproduced)"
                );
                sink.push(RULE.in_schema(tool, at, message).declared(json::brief(&pattern.into())));
            }
        }
    }
}
