//! Offline runs: which tools are called, and what counts when the stand-in has no file or a connection is refused.

use serde_json::{Value, json};

use crate::api::*;
use crate::support::*;

const OFFLINE: &str = "check --offline -- FIXTURE";

pub fn project(tools: Value) -> Project {
    Project::new(json!({"tools": tools})).sandboxed()
}

pub fn unmarked(tool: Value) -> Value {
    with(tool, json!({"annotations": {}}))
}

pub fn database() -> Value {
    json!({"attempts": {"a": ["tcp", "db.test:5432", "\0"]}})
}

/// It fails its schema once `add` has been called.
pub fn store() -> [Value; 2] {
    let schema = object(json!({"store": {"const": "failed"}}));
    let list = with(attempting("list", json!({"store": ["read", "store.txt"]})), json!({"outputSchema": schema}));
    [attempting("add", json!({"a": ["append", "store.txt", "x"]})), list]
}

#[test]
fn every_tool_is_called_in_a_closed_sandbox_and_only_there() {
    if lacks_sandbox() {
        return;
    }
    let project = project(json!([sound("reader"), unmarked(drifting("writer"))]));
    for flags in ["--offline", "--sandbox on"] {
        project.run(&format!("check {flags} -- FIXTURE")).exits(1).has_statuses("passed failed");
    }
    for flags in ["--offline --sandbox off", "--offline --connect db.test:5432", "--sandbox on --record api.har"] {
        project.run(&format!("check {flags} -- FIXTURE")).exits(0).has_statuses("passed skipped");
    }
    project.run("check --offline --connect db.test:5432 --allow writer -- FIXTURE").has_statuses("passed failed");
}

#[test]
fn the_variable_ranks_between_the_flag_and_the_key() {
    if lacks_sandbox() {
        return;
    }
    let project = project(json!([sound("reader"), unmarked(sound("writer"))])).suite("offline: true\nsandbox: off\n");
    project.run("check").has_statuses("passed skipped");
    let project = project.env("MCPVOUCH_SANDBOX", "auto");
    project.run("check").has_statuses("passed passed");
    project.run("check --sandbox off").has_statuses("passed skipped");
    let project = project.suite("    connect: [db.test:5432]\noffline: true\n");
    project.run("check").has_statuses("passed skipped");
}

#[test]
fn wrong_settings_are_named() {
    let project = Project::new(json!({"tools": []}));
    for value in ["db.test", "db.test:0", "http://db.test:80", ":80", "*.test:80"] {
        project.run(&format!("check --offline --connect '{value}' -- FIXTURE")).exits(2).says("--connect");
    }
    project
        .run("check --offline --url http://127.0.0.1:1/mcp")
        .exits(2)
        .says("`--offline` needs a server that mcpvouch starts");
    let project = project.suite("    connect: [db.test]\n");
    project.run("check").exits(2).says("mcpvouch.yml:4").says("HOST:PORT");
    project.env("MCPVOUCH_SANDBOX", "yes").run("check").exits(2).says("write auto, on or off");
}

#[test]
fn a_writer_gets_defaults_and_the_ids_of_any_result() {
    if lacks_sandbox() {
        return;
    }
    let list = tool("list_users", json!({"type": "object"}), json!({"users": [{"id": "u-77"}]}));
    let arguments = json!({"id": {"type": "string"}, "scope": {"type": "string", "default": "all"}});
    let when = json!([{"args": {"id": "u-77", "scope": "all"}, "result": result(json!({"n": "gone"}))}]);
    let delete = with(taking(unmarked(sound("delete_user")), arguments), json!({"when": when}));
    let project = project(json!([list, delete]));
    project.run(OFFLINE).has_statuses("passed failed");
    project.run("check --offline --sandbox off --allow-writes -- FIXTURE").has_statuses("passed passed");
}

#[test]
fn a_violation_counts_only_if_it_also_shows_when_the_api_fails() {
    let careless = with(wrapper("careless", json!("/a")), json!({"careless": true}));
    let tools = json!([wrapper("trusting", json!("/b")), careless, drifting("local"), sound("sound")]);
    for sandbox in ["off", "auto"] {
        let run = project(tools.clone()).run(&format!("check --offline --sandbox {sandbox} -- FIXTURE"));
        run.exits(1).has_statuses("passed failed failed passed").says("GET /a: the status is 400");
        let results: Vec<&Value> =
            run.report["tools"].as_array().unwrap().iter().map(|tool| &tool["results"]).collect();
        assert_eq!(json!(results), json!([0, 1, 1, 1]), "{}", run.text);
    }
}

#[test]
fn a_reply_that_the_server_has_kept_gives_no_finding_in_a_later_call() {
    let cached = |name: &str| with(wrapper(name, json!("/n")), json!({"caches": true}));
    for sandbox in ["off", "auto"] {
        let tools = json!([cached("first"), cached("second"), sound("sound")]);
        let run = project(tools).run(&format!("check --offline --parallel 1 --sandbox {sandbox} -- FIXTURE"));
        run.exits(0).finds(&[]).says("1 of 3 tools with an output schema checked");
    }
}

#[test]
fn a_fault_in_local_state_counts_though_the_server_has_asked_an_api() {
    if lacks_sandbox() {
        return;
    }
    let project = Project::new(json!({"fetch_at_start": "https://auth.test/ping", "tools": store()})).sandboxed();
    project.run(OFFLINE).exits(1).has_statuses("passed failed");
    assert!(!project.path("store.txt").exists());
}

#[test]
fn a_hang_or_crash_after_a_hindrance_is_no_finding_and_is_not_awaited() {
    if lacks_sandbox() {
        return;
    }
    let tools = json!([
        with(with(sound("hangs"), database()), json!({"fault": "hang"})),
        with(wrapper("polls", json!("/job")), json!({"polls_ms": 200})),
        with(with(sound("dies"), database()), json!({"fault": "crash"})),
        with(wrapper("dies_too", json!("/n")), json!({"needs": ["/m"], "fatal": true})),
        with(wrapper("dies_again", json!("/n")), json!({"needs": ["/m"], "fatal": true})),
        sound("sound"),
    ]);
    // The test would not end if a call had the whole limit.
    let run = project(tools).run("check --offline --timeout 1d -- FIXTURE");
    run.exits(0)
        .finds(&[])
        .has_statuses("skipped skipped skipped skipped skipped passed")
        .says("--connect db.test:5432");
}

#[test]
fn a_crash_that_needs_no_hindrance_counts_though_another_call_had_one() {
    if lacks_sandbox() {
        return;
    }
    let project = project(json!([wrapper("asks", json!("/n")), with(sound("dies"), json!({"fault": "crash"}))]));
    project.run("check --offline --parallel 1 -- FIXTURE").exits(3).finds(&["CALL-002 crash"]);
}

#[test]
fn a_suites_test_is_not_excused() {
    if lacks_sandbox() {
        return;
    }
    let dying = with(with(sound("dies"), database()), json!({"fault": "crash"}));
    let project = project(json!([wrapper("asks", json!("/n")), dying]));
    let project = project.suite(&calls(&["asks"]));
    project
        .run("run --offline")
        .exits(1)
        .finds(&["UPSTREAM-002 test"])
        .says("`--record`")
        .says("`--connect api.test:443`");
    let project = project.suite(&calls(&["dies"]));
    project
        .run("run --offline")
        .exits(3)
        .finds(&["CALL-002 crash", "UPSTREAM-002 test"])
        .says("`--connect db.test:5432`");
}

#[test]
fn with_a_file_a_client_that_ignores_proxies_is_answered_and_an_unknown_request_gets_400() {
    if lacks_sandbox() {
        return;
    }
    let direct =
        |name: &str, path: &str| unmarked(wrapper(name, json!({"url": format!("{API}{path}"), "direct": true})));
    let project = project(json!([direct("known", "/n"), direct("unknown", "/other")]));
    let run = project.har(json!([entry("GET /n", json!({"n": "one"}))])).run("check --upstream api.har -- FIXTURE");
    run.exits(1).has_statuses("failed skipped").says("no upstream file answers GET https://api.test/other");
}

#[test]
fn an_unset_or_empty_secret_is_made_up_only_offline() {
    let tool =
        with(attempting("t", json!({"key": ["variable", "KEY"]})), json!({"annotations": {"readOnlyHint": true}}));
    let tool = with(tool, json!({"outputSchema": object(json!({"key": {"type": "string", "minLength": 16}}))}));
    let project = Project::new(json!({"tools": [tool]})).suite("    env: {KEY: '${secret:SHOP_KEY}'}\n");
    project.run("check").exits(2).says("`SHOP_KEY` is not set");
    project.run("check --offline --record api.har").exits(2).says("`SHOP_KEY` is not set");
    project.run("check --offline").exits(0);
    let project = project.env("SHOP_KEY", "");
    project.run("check --offline").exits(0);
    project.env("SHOP_KEY", "too-short").run("check --offline").exits(1);
}

#[test]
fn advice_keeps_the_flags_of_an_offline_run() {
    let project = Project::new(json!({"tools": [sound("t")]}));
    project.run("snapshot --output old.json -- FIXTURE").exits(0);
    project.script(json!({"tools": [sound("u")]}));
    let run = project.run("check --baseline old.json --offline --sandbox off --connect db.test:5432 -- FIXTURE");
    run.says("mcpvouch snapshot --output old.json --offline --sandbox off --connect db.test:5432 --");
}
