//! The keys that stand for flags, and a file that applies to a server on the command line.

use serde_json::{Value, json};

use crate::api::*;
use crate::support::*;

fn writer(name: &str) -> Value {
    taking(
        with(sound(name), json!({"annotations": {}})),
        json!({"shop": {"type": "string"}, "size": {"type": "integer"}}),
    )
}

fn called(project: &Project) -> Vec<String> {
    let mut names: Vec<String> = project.calls().iter().map(|call| call.split(' ').next().unwrap().into()).collect();
    names.sort();
    names.dedup();
    project.write("calls.log", "");
    names
}

#[test]
fn with_explore_set_run_needs_no_test() {
    let project = Project::new(json!({"tools": [drifting("a")]})).suite("explore: true\n");
    project.run("run").exits(1).says("SCHEMA-006");
    project.run("run --no-explore").exits(2).says("no test to run");
    let project = project.suite("explore: false\n");
    project.run("run").exits(2);
    project.run("run --seed 1").exits(2).says("--explore");
    project.run("run --no-explore --explore").exits(1);
}

#[test]
fn a_flag_replaces_only_its_own_key() {
    let keys = "explore: {allow: [add_*], args: {shop: '${SHOP}', size: 3}, max_calls: 1}\n";
    let project = Project::new(json!({"tools": [writer("add_a"), writer("put_b")]})).suite(keys).env("SHOP", "north");
    for command in ["run", "check", "infer", "snapshot --observe"] {
        project.run(command).exits(0);
        assert_eq!(project.calls(), [r#"add_a {"shop":"north","size":3}"#], "{command}");
        called(&project);
    }
    project.run("run --allow put_b --arg size=4").exits(0);
    assert_eq!(project.calls(), [r#"put_b {"shop":"north","size":4}"#]);
    called(&project);
    project.run("snapshot").exits(0);
    assert_eq!(called(&project), [""; 0]);
}

#[test]
fn seed_vary_and_max_time_are_keys() {
    let tool = taking(wrapper("t", json!("/n")), json!({"word": {"type": "string"}}));
    let project = Project::new(json!({"tools": [tool]})).describing("/n", object(json!({"n": {"type": "integer"}})));
    let calls = |project: &Project, command: &str| {
        project.write("calls.log", "");
        project.run(&format!("{command} --upstream api.json")).exits(0);
        project.calls()
    };
    let project = project.suite("explore: {seed: 7, vary: none, max_time: 1m}\n");
    let by_keys = calls(&project, "run");
    assert!(calls(&project, "run --vary likely").len() > by_keys.len());
    let project = project.suite("");
    assert_eq!(calls(&project, "check --seed 7 --vary none"), by_keys);
    assert_ne!(calls(&project, "check --vary none"), by_keys);
    project.suite("explore: {max_time: 1ns}\n").run("run").exits(3).says("ran out");
}

#[test]
fn fail_on_and_baseline_are_keys() {
    let project = Project::new(json!({"tools": [sound("a"), sound("b")]}));
    project.run("snapshot --output ci/tools.json -- FIXTURE").exits(0);
    project.script(json!({"tools": [sound("a")]}));
    project.run("snapshot --output now.json -- FIXTURE").exits(0);
    project.write("ci/suite.yml", &format!("{SERVER}explore: true\nbaseline: tools.json\nfail_on: never\n"));
    let run = project.run("run -c ci/suite.yml");
    run.exits(0).says("BREAK-001").says("`mcpvouch snapshot --output ci/tools.json --config ci/suite.yml`");
    project.run("run -c ci/suite.yml --fail-on error").exits(1);
    project.run("run -c ci/suite.yml --fail-on error --baseline now.json").exits(0);
    project.run("diff -c ci/suite.yml ci/tools.json now.json").exits(0);
}

#[test]
fn a_wrong_key_is_named_with_its_line() {
    for (keys, words) in [
        ("explore:\n  alow: [a]\n", "did you mean `allow`"),
        ("explore:\n  allow: ['a[']\n", "glob"),
        ("explore:\n  max_calls: 0\n", "max_calls"),
        ("explore:\n  vary: some\n", "vary"),
        ("explore:\n  max_time: soon\n", "not a length of time"),
        ("explore:\n  args: {a.nosuch: 1}\n", "names no argument"),
        ("explore: true\nfail_on: warn\n", "fail_on"),
    ] {
        let project = Project::new(json!({"tools": [sound("a")]})).suite(keys);
        project.run("run").exits(2).says(words).says("mcpvouch.yml:5");
        assert_eq!(project.calls(), [""; 0]);
    }
}

#[test]
fn a_file_with_no_server_applies_to_the_one_on_the_command_line() {
    let project = Project::new(json!({"tools": [drifting("a"), writer("add_b")]}));
    let ignore = "ignore: [{rule: SCHEMA-006, tool: a, reason: known}]\n";
    project.write(".env", "not a dotenv line\n");
    project.write("mcpvouch.yml", &format!("{ignore}explore: {{allow: [add_b]}}\n"));
    for command in ["check -- FIXTURE", "run -- FIXTURE", "check --config mcpvouch.yml -- FIXTURE"] {
        assert_eq!(project.run(command).exits(0).report["ignored"][0]["reason"], "known");
        assert_eq!(called(&project), ["a", "add_b"]);
    }
    project.run("check").exits(2).says("declares no server");
    project.write("mcpvouch.yml", "rules: {SCHEMA-006: warning}\n");
    project.run("check -- FIXTURE").exits(0).says("warning[SCHEMA-006]");

    // A suite for other servers has no say, whatever is wrong with it.
    project.write("mcpvouch.yml", &format!("{SERVER}{ignore}nonsense: 1\n"));
    project.run("check -- FIXTURE").exits(1);
}

#[test]
fn record_takes_no_leave_to_write_from_the_file() {
    let mut project = Project::new(json!({"tools": [wrapper("t", json!("/n")), writer("add_a"), writer("put_b")]}));
    let _api = project.api(|_| json!({"n": 1}));
    let project = project.suite("explore: {allow: [add_a], allow_writes: true}\n");
    project.run("run --record api.har --ca-bundle ca.pem").exits(0);
    assert_eq!(called(&project), ["t"]);
    project.run("run --record api.har --ca-bundle ca.pem --allow put_b").exits(0);
    assert_eq!(called(&project), ["put_b", "t"]);
}
