//! `ignore`, `rules` and coverage floors.

use serde_json::json;

use crate::support::*;

fn project(policy: &str) -> Project {
    let schema =
        object(json!({"rows": {"items": object(json!({"old": {"type": "string"}, "new": {"type": "string"}}))}}));
    let rows: Vec<_> =
        (0..30).map(|index| json!({"old": 1, "new": if index == 29 { json!(2) } else { json!("") }})).collect();
    Project::new(json!({"tools": [tool("list_rows", schema, json!({"rows": rows})), sound("other")]}))
        .suite(&(calls(&["list_rows", "other"]) + policy))
}

#[test]
fn a_known_finding_is_accepted_and_new_drift_still_fails() {
    let run = project("ignore: [{rule: SCHEMA-006, tool: 'list_*', pointer: /rows/*/old, reason: known}]").run("run");
    run.exits(1).finds(&["SCHEMA-006 mismatch /rows/29/new wrong-type"]).says("30 ignored");
    project("ignore: [{rule: SCHEMA-006, pointer: /rows/**, reason: known, until: 2999-01-01}]")
        .run("run")
        .exits(0)
        .has_statuses("passed passed")
        .finds(&[]);
}

#[test]
fn an_ignored_finding_does_not_use_up_the_cap() {
    let run = project("ignore: [{rule: SCHEMA-006, pointer: /rows/1*/old, reason: a}, {rule: SCHEMA-006, pointer: '/rows/*/new', reason: b}]").run("run");
    assert_eq!((run.findings().len(), &run.findings()[18]["pointer"]), (19, &json!("/rows/29/old")));
}

#[test]
fn an_entry_that_has_expired_or_matches_nothing_warns() {
    let all = "ignore:\n  - {rule: SCHEMA-006, reason: known}\n";
    let unused = project(&format!(
        "{all}  - {{rule: SCHEMA-006, pointer: /rows/*, reason: mended}}\n  - {{rule: BREAK-001, reason: for diff}}\n"
    ));
    assert_eq!(unused.run("run").exits(0).finds(&["IGNORE-001 unused"]).lines(), ["mcpvouch.yml:9"]);
    unused.run("run --filter other").finds(&[]);
    project("ignore: [{rule: SCHEMA-006, tool: list_rws, reason: known}]").run("run").says("did you mean `list_rows`");
    project(&all.replace("known", "known, until: 2001-01-01")).run("run").exits(1).says("expired after 2001-01-01");
}

#[test]
fn a_suite_sets_a_rule_s_level_or_switches_it_off() {
    let run = |setting: &str| {
        Project::new(json!({"tools": [tool("t", object(json!({"a": true})), json!({"a": 1}))]}))
            .suite(&format!("{}rules: {{PORT-005: {setting}}}", calls(&["t"])))
            .run("run")
    };
    run("error").exits(1).has_statuses("failed");
    assert!(run("off").exits(0).findings().is_empty());
}

#[test]
fn coverage_says_what_no_result_reached_and_a_floor_fails_the_run() {
    let pet = |kind: &str| object(json!({"kind": {"const": kind}}));
    let schema = json!({"type": "object", "properties": {"tags": {"items": pet("tag")}, "note": {"type": ["string", "null"]}, "pet": {"oneOf": [pet("cat"), pet("dog")]}, "rare": {}}});
    let script = json!({"tools": [tool("t", schema, json!({"tags": [], "note": null, "pet": {"kind": "dog"}})), {"name": "untyped"}]});
    let project = Project::new(script).suite(&calls(&["t"]));
    project
        .run("run")
        .exits(0)
        .says("(7 of 13 reached): /note as string, /pet as kind = \"cat\", /rare, the items of /tags (always empty");
    project.run("run --min-coverage 53").exits(0);
    project.run("run --min-coverage 54").exits(1).finds(&["COVER-002 schema"]);
    project.suite(&(calls(&["t"]) + "coverage: {tools: 51}")).run("run").finds(&["COVER-002 tools"]);
}

#[test]
fn ignoring_the_one_listed_violation_does_not_hide_those_that_were_too_many_to_list() {
    let schema = object(json!({"rows": {"items": {"type": "string"}}, "total": {"type": "integer"}}));
    let value = json!({"rows": vec![0; 250_000], "total": "many"});
    Project::new(json!({"tools": [tool("t", schema, value)]}))
        .suite(&(calls(&["t"]) + "ignore: [{rule: SCHEMA-006, pointer: /rows/*, reason: known}]"))
        .run("run")
        .exits(1)
        .says("may have more violations");
}

#[test]
fn an_ignored_error_reply_still_leaves_its_test_unchecked() {
    let run = Project::new(json!({"tools": [with(sound("t"), json!({"result": error_result("down")}))]}))
        .suite(&(calls(&["t"]) + "ignore: [{rule: CALL-001, reason: known}]"))
        .run("run");
    assert_eq!(run.exits(0).report["exhaustive"], false);
}
