use crate::base::json;
use crate::model::{Cause, Level, Sink, Tool};
use crate::rules::property::Property;
use crate::rules::rule::{Check, Rule};
use crate::schema::{respell, walk};

pub const RULE: Rule = Rule {
    id: "PORT-003",
    name: "regex-dialect",
    level: Level::Warning,
    summary: "A pattern does not compile in JavaScript with the `u` flag.",
    help: "The TypeScript client 1.32.3 loses the whole tool list, and 2.6.0 refuses the call (both \
        reproduced). Typical are Python's `(?P<name>...)`, an inline flag such as `(?i)`, and a needless \
        escape such as `\\:`. A group with flags, `(?i:...)`, and two groups of one name are newer than Node 20, \
        and fail there in the same way.",
    causes: &[&CAUSE],
    properties: &[Property::FixedInSource],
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
            let error = regress::Regex::with_flags(pattern, "u").err().map(|error| error.to_string());
            if let Some(error) = error.or_else(|| too_new(pattern)) {
                let message = format!(
                    "JavaScript refuses the pattern ({error}); the TypeScript client 1.32.3 loses the tool list, and 2.6.0 refuses the call (reproduced)"
                );
                sink.push(RULE.in_schema(tool, at, message).declared(json::brief(&pattern.into())));
            }
        }
    }
}

/// What only ECMAScript 2025 has in a valid pattern.
fn too_new(pattern: &str) -> Option<String> {
    let openings = respell::tokens(pattern).filter(|(_, token, in_class)| *token == "(" && !in_class);
    let mut names = std::collections::HashSet::new();
    openings.filter_map(|(start, ..)| pattern[start..].strip_prefix("(?")).find_map(|group| {
        if group.starts_with(['i', 'm', 's', '-']) {
            return Some("Node 20 knows no group with flags".to_owned());
        }
        let (name, _) = group.strip_prefix('<').filter(|rest| !rest.starts_with(['=', '!']))?.split_once('>')?;
        (!names.insert(name)).then(|| "Node 20 allows no two groups of one name".to_owned())
    })
}
