//! `ignore`, `rules` and coverage floors.

use serde_json::{Value, json};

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

fn ignored(run: &Run) -> &[Value] {
    run.report["ignored"].as_array().unwrap()
}

#[test]
fn an_ignored_finding_is_listed_with_its_reason_in_json_and_under_verbose_only() {
    let project = project(
        "ignore: [{rule: SCHEMA-006, pointer: /rows/*/new, reason: mended soon}, {rule: SCHEMA-006, reason: legacy}]",
    );
    let run = project.run("run --sarif r.sarif --junit r.xml --markdown r.md --annotations always");
    run.exits(0).has_statuses("passed passed").says("31 ignored");
    assert_eq!((run.findings().len(), &run.report["summary"]["omitted"]), (0, &json!(0)));
    let last = ignored(&run).last().unwrap();
    assert_eq!(
        json!([last["pointer"], last["level"], last["actual"], last["reason"], last["location"]["file"]]),
        json!(["/rows/29/new", "error", "2", "mended soon", "mcpvouch.yml"])
    );
    for report in [run.text, project.read("r.sarif"), project.read("r.xml"), project.read("r.md")] {
        assert!(!report.is_empty() && !report.contains("/rows/29/new"), "{report}");
    }
    insta::assert_snapshot!("verbose.txt", project.run("run --verbose").exits(0).text);
    assert_eq!(ignored(&project.run("run --values hide"))[0].get("actual"), None);
}

#[test]
fn few_ignored_findings_are_kept_and_all_are_counted() {
    let run = |schema: Value, value: Value| {
        Project::new(json!({"tools": [tool("t", schema, value)]}))
            .suite(&(calls(&["t"]) + "ignore: [{rule: SCHEMA-006, reason: known}]"))
            .run("run")
    };
    let rows = run(object(json!({"rows": {"items": {"type": "string"}}})), json!({"rows": vec![0; 5000]}));
    let keys = (0..300).map(|index| (format!("key{index}"), json!({})));
    let places = run(object(keys.collect()), json!({}));
    for (run, kept, all) in [(rows, 5, 5000), (places, 100, 300)] {
        let list = ignored(run.exits(0));
        assert_eq!(
            json!([list.len(), list[kept - 1]["omitted"], run.report["summary"]["ignored"]]),
            json!([kept, all - kept, all])
        );
    }
}

#[test]
fn generated_calls_keep_one_ignored_finding_for_each_fault() {
    let tool = with(drifting("t"), json!({"inputSchema": object(json!({"mode": {"enum": ["a", "b", "c"]}}))}));
    let run = Project::new(json!({"tools": [tool]})).suite("ignore: [{rule: SCHEMA-006, reason: known}]").run("check");
    assert_eq!(ignored(run.exits(0)).len(), 1);
    assert!(run.report["summary"]["ignored"].as_u64().unwrap() >= 3, "{}", run.text);
}

#[test]
fn ignored_findings_outlast_shards_and_a_server_s_noise_is_listed_once() {
    let noisy = |name: &str| with(drifting(name), json!({"before": "starting"}));
    let project = Project::new(json!({"tools": [noisy("a"), noisy("b")]}))
        .suite(&(calls(&["a", "b"]) + "ignore: [{rule: SCHEMA-006, reason: drift}, {rule: WIRE-002, reason: banner}]"));
    project.run("run --shard 1/2 --json 1.json").exits(0);
    project.run("run --shard 2/2 --json 2.json").exits(0);
    let merged = project.run("merge 2.json 1.json --verbose");
    merged.exits(0).says("ignored: banner\n- WIRE-002");
    let reasons: Vec<&Value> = ignored(&merged).iter().map(|finding| &finding["reason"]).collect();
    assert_eq!(reasons, ["drift", "drift", "banner"]);
    assert_eq!(ignored(&merged), ignored(&project.run("run")));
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
