//! `--shard` and `merge`.

use serde_json::{Value, json};

use crate::support::*;

fn project() -> Project {
    let optional = json!({"type": "object", "properties": {"a": {}, "b": {}}});
    let halves = with(
        tool("halves", optional, json!({"a": 1})),
        json!({"when": [{"args": {"b": 1}, "result": result(json!({"b": 1}))}]}),
    );
    let noisy = with(drifting("noisy"), json!({"before": "hello"}));
    let tools = json!([
        sound("create"),
        noisy,
        halves,
        drifting("known"),
        tool("odd", json!({"type": "object", "required": 1}), json!({})),
        sound("idle")
    ]);
    Project::new(json!({"tools": tools})).suite(
        "tools:
  - {name: create, tool: create, capture: {id: result.structuredContent.n}}
  - {name: a, tool: halves}
  - {name: use, tool: noisy, args: {id: '${capture:id}'}}
  - {name: b, tool: halves, args: {b: 1}}
  - {name: known, tool: known}
  - {name: again, tool: noisy}
  - {name: later, tool: idle, skip: not yet}
ignore: [{rule: SCHEMA-006, tool: known, reason: known}, {rule: PORT-001, reason: mended}]
coverage: {schema: 99}
",
    )
}

fn without_times(mut report: Value) -> Value {
    report["tests"].as_array_mut().unwrap().iter_mut().for_each(|test| test["duration_ms"] = Value::Null);
    report
}

#[test]
fn the_merged_report_is_that_of_one_run() {
    let project = project();
    for command in ["run", "check"] {
        let whole = project.run(command);
        for count in [1, 3, 9] {
            let files: Vec<String> = (1..=count).rev().map(|index| format!("{index}.json")).collect();
            (1..=count).for_each(|index| {
                assert!(project.run(&format!("{command} --shard {index}/{count} --json {index}.json")).code < 2)
            });
            let merged = project.run(&format!("merge {}", files.join(" ")));
            assert_eq!(merged.code, whole.code);
            assert_eq!(
                format!("{:#}", without_times(merged.report)),
                format!("{:#}", without_times(whole.report.clone())),
                "{command} in {count}"
            );
        }
    }
}

#[test]
fn a_set_that_is_not_one_whole_run_is_refused() {
    let project = project();
    for flags in [
        "--shard 1/2 --json 1.json",
        "--shard 2/2 --json 2.json",
        "--shard 2/2 --filter a --json other.json",
        "--json whole.json",
    ] {
        project.run(&format!("run {flags}"));
    }
    project.run("merge 1.json").exits(2).says("shard 2/2 is missing");
    project.run("merge 1.json 2.json 1.json").exits(2).says("shard 1/2 is repeated");
    project.run("merge 1.json other.json").exits(2).says("different runs");
    project.run("merge whole.json").exits(2).says("not the report of a shard");
    project.run("merge script.json").exits(2).says("not a mcpvouch report");
    project.run("run --shard 3/2").exits(2);
}
