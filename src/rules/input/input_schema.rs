use crate::base::json::{self, Finder};
use crate::model::{Level, Side, Sink, Tool};
use crate::rules::call::Call;
use crate::rules::rule::{Check, Rule};

pub const RULE: Rule = Rule {
    id: "INPUT-001",
    name: "invalid-arguments",
    level: Level::Warning,
    summary: "A test's arguments break the tool's `inputSchema`.",
    help: "The call is still made. Either the test is out of date, or the schema is stricter than the tool, \
        and a client that validates would refuse the call. A test that expects an error is exempt. The \
        pointer is relative to the arguments.",
    causes: &[],
    properties: &[],
    checks: &[Check::Call(check)],
};

fn check(call: &Call<'_>, sink: &mut dyn Sink) {
    let (Some(expectation), Some(schema)) = (call.expectation, call.tool.and_then(Tool::input)) else { return };
    json::with_node(call.arguments, |arguments| {
        let mut finder = Finder::new(arguments);
        let violations =
            schema.check(arguments).ok().filter(|violations| !violations.is_empty() && !expectation.wants_error());
        for violation in violations.into_iter().flatten() {
            let found = finder.at(&violation.pointer);
            let message = format!("the arguments break the `inputSchema`: {}", violation.message(found));
            let finding = RULE
                .finding(message)
                .fix("Correct the test's `args`, or the `inputSchema` if the tool is meant to take them.");
            sink.push(finding.side(Side::Input).of_violation(schema, &violation, found));
        }
    });
}
