use crate::model::{Command, Floors, Level, Outcome, Sink, Unchecked};
use super::{Check, Rule};

pub const RULE: Rule = Rule {
    id: "COVER-002",
    name: "coverage-floor",
    level: Level::Error,
    summary: "The run checked less than it must.",
    help: "The share of the output schemas that results reached is below `--min-coverage` or the suite's \
        `coverage.schema` (kind `schema`), or the share of listed tools that were called is below \
        `coverage.tools` (kind `tools`). A `check` that could check no tool at all fails too (kind \
        `nothing`): it has shown nothing about the server. So does a test that is skipped for want of a capture, \
        where the failure of the test that was to make it is ignored (kind `skipped`).",
    causes: &[],
    in_source: false,
    checks: &[Check::Run(check), Check::Unrun(unrun)],
};

fn unrun(reason: &str, sink: &mut dyn Sink) {
let fix = "Mend the test that captures, or give the tests that need it a `skip`.";
sink.push(RULE.finding(reason).kind("skipped").fix(fix));
}

fn check(outcome: &Outcome, sink: &mut dyn Sink) {
    let tally = outcome.coverage();
    let was_varied = outcome.tools.iter().any(|tool| tool.changes > 0);
if outcome.command == Command::Check && outcome.complete && tally.checked_tools == 0 && !was_varied {
        let obstacle = outcome.checkable_tools().find_map(|tool| tool.obstacle);
let (message, fix) = match tally.typed_tools {
            0 => (
                "no tool declares an `outputSchema`, so there is nothing to check",
                "Declare an `outputSchema` on the tools that return data.",
            ),
            _ if outcome.checkable_tools().all(|tool|  tool.unchecked == Some(Unchecked::NotReadOnly)) => (
                "no tool was checked, since none is marked read-only",
                "Set `readOnlyHint: true` on the tools that change nothing, or pass `--allow TOOL` or `--allow-writes`.",
            ),
            _ if let Some(obstacle) = obstacle => (&*format!("no tool was checked, since {}", obstacle.words()), obstacle.cause().fix),
_ => ( "no result of any tool could be checked",
                "Supply values that the tools accept with `--arg NAME=VALUE`, or write a suite.",
            ),
        };
        sink.push(RULE.finding(message).kind("nothing").fix(fix));
    }
    let Floors { tools, schema } = outcome.policy.coverage;
    for (kind, floor, share, what) in [
        ("schema", schema, tally.schema_percent, "of the output schemas was reached"),
        ("tools", tools, tally.tools_percent, "of the listed tools were called"),
    ] {
        if let Some(floor) = floor.filter(|floor| share < *floor) {
            let fix = "Add tests for what the coverage report lists as not reached, or lower the floor.";
            sink.push(RULE.finding(format!("{share}% {what}, and the floor is {floor}%")).kind(kind).fix(fix));
        }
    }
}
