use crate::base::json::Node;
use crate::base::suggestion;
use crate::model::{Catalog, Level, Obstacle, Sink};
use crate::rules::breaking::stopped_working;
use crate::rules::call::{Answer, Call};
use crate::rules::environment;
use crate::rules::property::Property;
use crate::rules::refusal;
use crate::rules::rule::{Check, Rule};

pub const RULE: Rule = Rule {
    id: "CALL-001",
    name: "call-failed",
    level: Level::Error,
    summary: "The tool is unknown, or it answered with an error that the test does not expect.",
    help: "An error reply is exempt from the output schema, so a tool that always fails would never be \
        checked and would stay green. A test that wants an error must say so, with an assertion on \
        `result.isError` (kind `tool-error`) or on `result.error` (kind `rpc-error`).\n\n\
        A tool that the server does not list (kind `unknown-tool`) is called only if the test expects an \
        error. Over HTTP, a tool with an invalid `x-mcp-header` counts as not listed, as the protocol \
        demands. An error reply to arguments that `check` invented is no finding.",
    causes: &[&environment::NO_NETWORK, &environment::NO_CREDENTIALS],
    properties: &[
        Property::FixedInSourceIfAtField,
        Property::MayBlameChangedLine,
        Property::AboutFailedCall,
        Property::ExcusedByApiFailure,
        Property::MayPassOnRetry,
        Property::LeavesCallUnchecked,
    ],
    checks: &[Check::Unlisted(unknown_tool), Check::Call(check)],
};

fn unknown_tool(name: &str, listed: &Catalog, successor: Option<&str>, sink: &mut dyn Sink) {
    if let Some(successor) = successor {
        let finding = RULE.finding(format!(
            "the server lists no tool `{name}`: since the snapshot, it seems to be renamed to `{successor}`"
        ));
        return sink.push(
            finding.kind("unknown-tool").fix(format!("Call `{successor}`, or give the tool its old name back.")),
        );
    }
    let fix =
        suggestion(name, listed.keys().map(String::as_str)).unwrap_or_else(|| "the server lists no tool at all".into());
    sink.push(RULE.finding(format!("the server lists no tool `{name}`")).kind("unknown-tool").fix(fix));
}

fn check(call: &Call<'_>, sink: &mut dyn Sink) {
    let Some(expectation) = call.expectation else { return };

    let (kind, member, message, assertion) = match call.answer {
        Answer::Error(error) => {
            let code = error.get("code").and_then(Node::as_number).map_or("null".into(), |code| code.to_string());
            (
                "rpc-error",
                "error",
                format!("the server answered with the JSON-RPC error {code}"),
                ("result.error.code", code),
            )
        }
        _ if call.is_error() => {
            ("tool-error", "isError", "the tool answered with an error".into(), ("result.isError", "true".into()))
        }
        _ => return,
    };
    // `isError` is not true in a JSON-RPC error either, so an assertion on it alone may hold. And a
    // threshold may forgive the very assertion that there is no error.
    let is_expected = expectation.looks_at(member)
        && !expectation.forbids_error()
        && (!expectation.has_threshold() || expectation.wants_error());
    let is_accounted_for = is_expected || (call.looks_at_errors() && !call.unmet.is_empty());
    if !is_accounted_for && call.rejection().is_none() && !stopped_working::has_stopped(call) {
        let (target, value) = assertion;
        let finding = RULE.finding(message).kind(kind).detail(call.error_excerpt());
        let obstacle = call.error_excerpt().and_then(|error| Obstacle::of(&error));
        sink.push(match (refusal::refused_field(call), obstacle) {
            (Some(at), _) => {
                finding.at(at).fix(format!("The tool's own validation refused this field. {}", refusal::FIX))
            }
            (None, Some(obstacle)) => finding.caused_by(obstacle.cause()),
            (None, None) => finding.fix(format!(
                "Fix the tool or the arguments. If the test is meant to get this error, add:\n\
                 expect:\n  - target: {target}\n    matcher: {{exact: {value}}}"
            )),
        });
    }
}
