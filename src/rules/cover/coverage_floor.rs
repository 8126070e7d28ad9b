use super::unchecked_tool;
use crate::base::json;
use crate::contract::ChangeKind;
use crate::model::{Command, Finding, Floors, Guard, HeldTo, Level, Outcome, Sink, ToolRecord, Unchecked};
use crate::rules::breaking::stopped_working;
use crate::rules::departure::Unplayed;
use crate::rules::environment;
use crate::rules::property::Property;
use crate::rules::rule::{Check, Rule};

pub const RULE: Rule = Rule {
    id: "COVER-002",
    name: "coverage-floor",
    level: Level::Error,
    summary: "The run checked less than it must.",
    help: "The share of the output schemas that results reached is below `--min-coverage` or the suite's \
        `coverage.schema` (kind `schema`), or the share of listed tools that were called is below \
        `coverage.tools` (kind `tools`). A `check` that could check no tool at all fails too (kind \
        `nothing`): it has shown nothing about the server. So does a test that is skipped for want of a capture, \
        where the failure of the test that was to make it is ignored (kind `skipped`). In GitHub Actions, so do calls of \
        the baseline that are skipped for want of a closed sandbox, unless `sandbox: off` is set.\n\n\
        With a snapshot from `snapshot --observe`, a result that was compared with an observed shape counts as \
        checked. If tools that worked then now lack the network or their credentials, the run fails once, with that \
        cause (kind `obstructed`).",
    causes: &[&environment::NO_NETWORK, &environment::NO_CREDENTIALS],
    properties: &[Property::EnforcesFloor],
    checks: &[
        Check::Run(check),
        Check::Unrun(unrun),
        Check::Unplayed(unplayed),
        Check::Changes(&[ChangeKind::NoNetwork, ChangeKind::NoCredentials]),
    ],
};

const ALLOW: &str =
    "Set `readOnlyHint: true` on the tools that change nothing, or pass `--allow TOOL` or `--allow-writes`.";
const WITHOUT_SCHEMA: &str = "`mcpvouch init` saves what the tools do today as a baseline, which needs no schema. For \
    the tools that return JSON, `mcpvouch infer` writes one. If the server wraps an API, `--upstream FILE` finds the \
    replies that break a tool.";

fn unrun(reason: &str, sink: &mut dyn Sink) {
    let fix = "Fix the test that captures, or give the tests that need it a `skip`.";
    sink.push(RULE.finding(reason).kind("skipped").fix(fix));
}

fn unplayed(unplayed: &Unplayed<'_>, sink: &mut dyn Sink) {
    if unplayed.is_required {
        let fix = "Run the job where a sandbox can be made, such as on `ubuntu-latest` outside a container, and with no \
            `connect`. Or set `sandbox: off`, to guard the other calls alone.";
        sink.push(RULE.finding(unplayed.message()).kind("skipped").fix(fix));
    }
}

fn check(outcome: &Outcome, sink: &mut dyn Sink) {
    let obstructed: Vec<_> =
        outcome.tools.iter().filter_map(|tool| Some((tool, stopped_working::obstacle(tool, outcome)?))).collect();
    if let Some((tool, obstacle)) = obstructed.iter().find(|(tool, _)| tool.obstacle.is_some()) {
        let names: Vec<&str> = obstructed.iter().map(|(tool, _)| tool.name.raw()).collect();
        let message = format!(
            "{}, so tools that worked when they were observed gave no result: {}",
            obstacle.words(),
            json::cut(&names.join(", "), 200)
        );
        return sink.push(
            RULE.finding(message)
                .kind(ChangeKind::NoNetwork.name())
                .caused_by(obstacle.cause())
                .detail(tool.first_error.shown()),
        );
    }
    let tally = outcome.coverage();
    let was_varied = outcome.tools.iter().any(|tool| tool.changes > 0);
    // A call that succeeds is guarded against failing, whatever it returns.
    let is_guarded = |tool: &ToolRecord| tool.guard.is_some_and(|guard| guard > Guard::Nothing || tool.successes > 0);
    let is_explained = outcome
        .findings
        .iter()
        .any(|finding| finding.rule == stopped_working::RULE.id && finding.level == Level::Error);
    if outcome.command == Command::Check
        && outcome.complete
        && tally.checked_tools + tally.compared_tools == 0
        && !was_varied
        && !outcome.tools.iter().any(is_guarded)
        && !is_explained
    {
        sink.push(nothing(outcome).kind("nothing"));
    }
    let Floors { tools, schema } = outcome.policy.coverage;
    for (kind, floor, share, what) in [
        ("schema", schema, tally.schema_percent, "of the output schemas was reached"),
        ("tools", tools, tally.tools_percent, "of the listed tools were called"),
    ] {
        if let Some(floor) = floor.filter(|floor| share < *floor) {
            let fix = "Add tests for what the coverage report lists as not reached, or lower the minimum.";
            sink.push(RULE.finding(format!("{share}% {what}, and the minimum is {floor}%")).kind(kind).fix(fix));
        }
    }
}

fn nothing(outcome: &Outcome) -> Finding {
    let has_shape = |tool: &&ToolRecord| tool.observed.as_ref().is_some_and(|since| since.has_shape);
    let checkable = || outcome.tools.iter().filter(|tool| tool.held_to != HeldTo::Nothing || has_shape(tool));
    let is_left_out = |tool: &ToolRecord| tool.unchecked == Some(Unchecked::NotReadOnly);
    let is_of_start = |finding: &Finding| {
        finding.rule == unchecked_tool::RULE.id && finding.kind.as_deref() == Some(unchecked_tool::START)
    };
    let (message, fix) = match checkable().find_map(|tool| tool.obstacle) {
        _ if outcome.tools.is_empty() && outcome.findings.iter().any(is_of_start) => {
            ("no tool was checked, since the server cannot start offline", "Give it what it lacks, as COVER-001 says.")
        }
        _ if checkable().next().is_none() => {
            let called_none = !outcome.tools.is_empty() && outcome.tools.iter().all(is_left_out);
            let first = if called_none { format!("No tool was called. {ALLOW} ") } else { String::new() };
            return RULE
                .finding("no tool declares an `outputSchema`, so there is nothing to check")
                .fix(first + WITHOUT_SCHEMA);
        }
        _ if checkable().all(|tool| tool.unchecked == Some(Unchecked::Disabled)) => {
            ("no tool was checked, since the host's list disables them", "Enable one there, or name another server.")
        }
        _ if checkable().all(is_left_out) => ("no tool was checked, since none is marked read-only", ALLOW),
        Some(obstacle) => {
            return RULE
                .finding(format!("no tool was checked, since {}", obstacle.words()))
                .caused_by(obstacle.cause());
        }
        None if checkable().any(|tool| tool.unchecked == Some(Unchecked::NoFile)) => {
            ("no tool was checked, since no file gives the replies of the server's API", environment::GIVE_A_FILE)
        }
        None => (
            "no result of any tool could be checked",
            "Supply values that the tools accept with `--arg NAME=VALUE`, or write a suite.",
        ),
    };
    RULE.finding(message).fix(fix)
}
