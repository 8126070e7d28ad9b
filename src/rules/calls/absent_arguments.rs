use crate::model::Language::{Go, Python, TypeScript};
use crate::model::{Cause, Finding, Level};
use crate::rules::property::Property;
use crate::rules::rule::Rule;

pub const RULE: Rule = Rule {
    id: "CALL-007",
    name: "absent-arguments",
    level: Level::Warning,
    summary: "A tool that works with `{}` fails when the call has no `arguments` member.",
    help: "The protocol makes `arguments` optional, so a client may leave it out when it has none to send. `check` makes \
        that call once for each tool that succeeded with `{}`. If it gives an error or no reply, both calls are made \
        again, so that a tool which only works now and then is not blamed.",
    causes: &[&CAUSE],
    properties: &[Property::FixedInSource, Property::SpansTools],
    // It takes several calls to tell, so `check` makes the findings.
    checks: &[],
};

const CAUSE: Cause = Cause {
    name: "absent-arguments",
    fix: "Treat a missing `arguments` as `{}`, where the server dispatches calls.",
    worded: &[
        (
            TypeScript,
            "Read `request.params.arguments ?? {}` where the server dispatches calls. If the SDK refuses the call, update it.",
        ),
        (Python, "Read `arguments or {}` where the server dispatches calls."),
        (Go, "Unmarshal `Arguments` only if it is not empty, and use an empty map otherwise."),
    ],
};

/// `error` is what the call with no `arguments` gave.
pub fn finding(error: String) -> Finding {
    let message = "the tool works with `{}`, but fails when the call has no `arguments`";
    RULE.finding(message).problem("a call with no `arguments` fails".to_owned()).detail(error)
}
