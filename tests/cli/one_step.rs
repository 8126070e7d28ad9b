//! `run --explore`.

use serde_json::{Value, json};

use crate::support::*;

fn writer(tool: Value) -> Value {
    with(tool, json!({"annotations": {"readOnlyHint": false}}))
}

fn names(run: &Run) -> Vec<&str> {
    run.report["tests"].as_array().unwrap().iter().map(|test| test["name"].as_str().unwrap()).collect()
}

#[test]
fn one_report_has_the_assertions_and_the_generated_calls() {
    let tests = "tools:\n- {name: mine, tool: a, expect: [{target: result.isError, matcher: {exact: true}}]}\n";
    let project = Project::new(json!({"tools": [sound("a"), drifting("b")]})).suite(tests);
    let run = project.run("run --explore");
    let rules: Vec<_> = run.exits(1).findings().iter().map(|finding| finding["rule"].as_str().unwrap()).collect();
    assert_eq!(rules, ["EXPECT-001", "SCHEMA-006"]);
    assert_eq!(names(&run), ["mine", "explore: a", "explore: b"]);
    run.has_statuses("failed passed failed");
    assert_eq!(run.report["tools"].as_array().unwrap().len(), 2);
}

#[test]
fn a_fault_that_both_show_is_reported_once() {
    let project = Project::calling(json!({"tools": [drifting("a")]}));
    let run = project.run("run --explore");
    assert_eq!(run.exits(1).has_statuses("failed failed").findings().len(), 1);
}

#[test]
fn a_writer_gets_only_the_calls_of_the_selected_tests() {
    let tests = "tools:\n- {name: w, tool: w, args: {k: 1}}\n- {name: risky, tool: w, args: {k: 2}, tags: [risky]}\n";
    let project = Project::new(json!({"tools": [writer(sound("w")), sound("r")]})).suite(tests);
    project.run("run --explore --skip-tag risky").exits(0).finds(&[]);
    assert_eq!(project.calls().iter().filter(|call| call.starts_with("w ")).count(), 1);
    project.run("run --explore --skip-tag risky --allow-writes").exits(0);
    assert!(!project.calls().iter().any(|call| call.contains("\"k\":2")), "{:?}", project.calls());
}

#[test]
fn wrong_flags_are_refused_before_any_call() {
    let project = Project::calling(json!({"tools": [sound("a")]}));
    project.run("run --allow-writes").exits(2).says("--explore");
    project.run("run --explore --arg nosuch.key=1").exits(2);
    assert!(project.calls().is_empty());
}

#[test]
fn it_needs_no_tests_and_then_fails_if_nothing_is_checked() {
    Project::new(json!({"tools": [sound("a")]})).suite("").run("run --explore").exits(0);
    Project::new(json!({"tools": [writer(sound("a"))]})).suite("").run("run --explore").exits(1).says("COVER-002");
}

#[test]
fn bailing_out_makes_no_generated_call() {
    let project = Project::new(json!({"tools": [drifting("a"), sound("b")]})).suite(&calls(&["a"]));
    project.run("run --explore --bail").exits(1).has_statuses("failed");
    assert_eq!(project.calls().len(), 1);
}

#[test]
fn shards_add_up_to_the_whole() {
    let project = Project::new(json!({"tools": [sound("a"), drifting("b"), sound("c")]})).suite(&calls(&["a"]));
    let whole = project.run("run --explore");
    for shard in 1..=2 {
        project.run(&format!("run --explore --shard {shard}/2 --json {shard}.json"));
    }
    let merged = project.run("merge 1.json 2.json");
    assert_eq!(merged.exits(1).findings(), whole.findings());
    assert_eq!(names(&merged), names(&whole));
}
