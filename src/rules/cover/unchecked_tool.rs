use std::time::Duration;

use crate::model::{
    Command, Failure, FailureKind, Finding, Guard, HeldTo, Hindrance, Level, Outcome, Sink, ToolRecord, Unchecked,
    UpstreamEvidence,
};
use crate::rules::departure::Unplayed;
use crate::rules::environment;
use crate::rules::property::Property;
use crate::rules::rule::{Check, Rule};
use crate::rules::shape::shape_changed;

pub const RULE: Rule = Rule {
    id: "COVER-001",
    name: "unchecked-tool",
    level: Level::Note,
    summary: "No result of a tool was checked.",
    help: "No test calls it, every call gave an error, or `check` left it out. Its drift would go unseen. \
        The note gives the tool's error, or the request that no upstream file answers. `check` gives it for a tool \
        with no schema too, if no call succeeded. \
        With `--fail-on note`, or with this rule set to `error`, a new tool cannot be merged without a \
        test.\n\n\
        A server that no test names is not started, so its tools are unknown (kind `server`). Calls of \
        the baseline that may write are skipped outside a closed sandbox (kind `skipped`).\n\n\
        A server may fail to start offline, after a refused connection or a reply that was made with no file. One that \
        cannot start for want of its real API is checked in the sandbox alone. Both are of the kind `start`.\n\n\
        A call that only the sandbox has allowed may get no reply from a server that still answers other requests. The \
        tool may be waiting by design, so that is a warning (kind `waiting`), and not CALL-002.",
    causes: &[&environment::NO_NETWORK, &environment::NO_CREDENTIALS],
    properties: &[Property::ShownInToolTable],
    checks: &[Check::Run(tools), Check::Run(servers), Check::Unplayed(unplayed), Check::ExcusedStart(start)],
};

fn unplayed(unplayed: &Unplayed<'_>, sink: &mut dyn Sink) {
    if !unplayed.is_required {
        let fix = "A run on Linux with no `connect` makes them, as the action does on `ubuntu-latest`.";
        sink.push(RULE.finding(unplayed.message()).kind("skipped").fix(fix));
    }
}

const NO_FILE: &str = "the reply was made with no file";
pub const START: &str = "start";

pub fn waiting(limit: Duration) -> Finding {
    let message = format!("{}, though the server still answers other requests", Failure::timeout(limit));
    let fix =
        "If the tool is not meant to wait for something, it hangs. If it is, bound the wait with `--arg NAME=VALUE`.";
    Finding { level: Level::Warning, ..RULE.finding(message).kind("waiting").fix(fix) }
}

fn start(failure: &Failure, hindrance: Option<&Hindrance>, sink: &mut dyn Sink) {
    let finding = match hindrance {
        None => RULE
            .finding(format!("the server was checked only in the sandbox, since it lacks its API outside: {failure}"))
            .fix(environment::GIVE_A_FILE),
        Some(Hindrance::Refused(service)) => RULE
            .finding(format!("the server did not start after the sandbox had kept it from {service}: {failure}"))
            .fix(environment::connect_to([service.as_str()])),
        Some(Hindrance::NoFile(request)) => {
            let mut finding =
                RULE.finding(format!("the server did not start after a reply made with no file: {failure}"));
            finding.evidence.upstream = Some(UpstreamEvidence::new(request, NO_FILE));
            finding.fix(environment::GIVE_A_FILE)
        }
    };
    sink.push(finding.kind(START).detail(failure.detail.clone()));
}

fn servers(outcome: &Outcome, sink: &mut dyn Sink) {
    for server in outcome.servers.iter().filter(|server| server.protocol.is_none() && outcome.is_exhaustive()) {
        let finding =
            RULE.finding(format!("the server `{}` was not started, since no test that ran names it", server.name));
        let finding = finding.kind("server").fix("Add a test for it, or try `mcpvouch check`, which needs none.");
        sink.push(finding.of(Some(server.name.clone()), None).on(server.location.as_ref()));
    }
}

fn tools(outcome: &Outcome, sink: &mut dyn Sink) {
    let is_interrupted = outcome.findings.iter().any(|finding| finding.kind == Some(FailureKind::Interrupted.name()));
    let has_shape = |tool: &ToolRecord| tool.observed.as_ref().is_some_and(|since| since.has_shape);
    // A suite may have only tests that expect an error.
    let was_tried_in_vain = |tool: &ToolRecord| {
        outcome.command == Command::Check
            && tool.successes == 0
            && (tool.first_error.shown().is_some()
                || tool.is_hindered()
                || tool.unchecked == Some(Unchecked::NoArguments))
    };
    let is_unchecked = |tool: &&ToolRecord| {
        tool.results + tool.compared() == 0
            && tool.guard != Some(Guard::Results)
            && (tool.held_to != HeldTo::Nothing
                || has_shape(tool)
                || was_tried_in_vain(tool)
                || (tool.unanswered.shown().is_some() && !tool.is_hindered())
                || matches!(tool.unchecked, Some(Unchecked::RefusedReply | Unchecked::NeedsSecret)))
    };
    // What has become of an observed tool is said once.
    let is_said = |tool: &ToolRecord| {
        tool.has_stopped()
            || outcome.findings.iter().any(|finding| {
                finding.rule == shape_changed::RULE.id && finding.about.tool.as_ref() == Some(&tool.name)
            })
    };
    for tool in outcome.tools.iter().filter(is_unchecked).filter(|tool| !is_said(tool)) {
        let unanswered = tool.unanswered.shown().map(|request| format!("no upstream file answers {request}"));
        let connect = environment::connect_to([tool.unanswered.shown().as_deref().unwrap_or("HOST:PORT")]);
        let (reason, fix) = match tool.unchecked {
            Some(Unchecked::NoFile | Unchecked::RefusedConnection) if let Some(obstacle) = tool.obstacle => {
                (obstacle.words(), "")
            }
            Some(Unchecked::NoFile) => {
                ("the tool needs its API, and no upstream file was given", environment::GIVE_A_FILE)
            }
            Some(Unchecked::RefusedConnection) => {
                ("the sandbox refused a connection that the tool needs", connect.as_str())
            }
            None | Some(Unchecked::Withheld) if let Some(reason) = &unanswered => (
                reason.as_str(),
                "Record a call of this tool, or add an OpenAPI file that has this operation with one more `--upstream`.",
            ),
            Some(Unchecked::NotReadOnly) => (
                "the tool is not marked `readOnlyHint: true`",
                "Pass `--allow TOOL` or `--allow-writes`, if calls with invented arguments can do no harm there.",
            ),
            Some(Unchecked::NoArguments) => (
                "no arguments could be made that satisfy its `inputSchema`",
                "Supply values with `--arg NAME=VALUE`, or write a test for it.",
            ),
            Some(Unchecked::Withheld) => (
                "the tool may write, so the ids of existing data were withheld from it",
                "Allow a tool that creates what it acts on, or name something that it may change with `--arg TOOL.NAME=VALUE`.",
            ),
            Some(Unchecked::Bypassed) => (
                "the tool may write, and the server's requests do not reach the stand-in",
                "Make them reach it, as UPSTREAM-003 says.",
            ),
            Some(Unchecked::RefusedReply) => (
                "the tool gave an error on the reply from the OpenAPI file",
                "If the server misreads that reply, fix it. If the reply is unlike the API's, give the OpenAPI file an `example`, or record the call.",
            ),
            Some(Unchecked::NeedsSecret) => (
                "its recorded call needs a real secret from the API's reply, and a recording masks secrets",
                "Check this tool against the real API, in a run with no `--upstream` and no baseline folder. Or `ignore` this note.",
            ),
            Some(Unchecked::InvalidSchema | Unchecked::Disabled) => continue,
            None if tool.successes > 0 && tool.guard.is_some() => continue,
            None if tool.successes > 0 => (
                "none held JSON to compare with the observed shape",
                "Make a call that finds something, with `--arg NAME=VALUE` or a test.",
            ),
            None if let Some(obstacle) = tool.obstacle => (obstacle.words(), ""),

            // The run was cut short, which CALL-002 has said.
            None if is_interrupted && tool.first_error.shown().is_none() => continue,
            None if tool.called && tool.guard.is_some() => {
                ("no call succeeded", "Give it values that it accepts under `explore.args`, and run `--accept`.")
            }
            None if tool.called && outcome.command == Command::Check => {
                ("no call succeeded", "Supply values that it accepts with `--arg NAME=VALUE`, or write a test for it.")
            }
            None if tool.called => ("no call succeeded", "Add a test in which it succeeds."),

            None => ("nothing called it", "Add a test for it, or try `mcpvouch check`, which needs none."),
        };
        let finding = RULE.finding(format!("no result was checked: {reason}")).fix(fix);
        let finding = tool
            .obstacle
            .filter(|_| fix.is_empty())
            .iter()
            .fold(finding, |finding, obstacle| finding.caused_by(obstacle.cause()));
        let mut finding = finding.sent(tool.first_arguments.shown().filter(|_| outcome.command == Command::Check));
        if let (Some(Unchecked::NoFile), Some(request)) = (tool.unchecked, tool.unanswered.shown()) {
            finding.evidence.upstream = Some(UpstreamEvidence::new(&request, NO_FILE));
        }
        sink.push(finding.of(Some(tool.server.clone()), Some(tool.name.clone())).detail(tool.first_error.shown()));
    }
}
