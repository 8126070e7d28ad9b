//! Plain `check`: the real run, and then the offline part in the sandbox.

use serde_json::{Value, json};

use crate::api::*;
use crate::offline::{database, project, store, unmarked};
use crate::support::*;

const PLAIN: &str = "check -- FIXTURE";

fn column(run: &Run, field: &str) -> Value {
    run.report["tools"].as_array().unwrap().iter().map(|tool| tool[field].clone()).collect()
}

#[test]
fn readers_see_the_real_api_and_no_write_reaches_it() {
    if lacks_sandbox() {
        return;
    }
    let writer = unmarked(wrapper("purge", json!({"method": "DELETE", "url": format!("{API}/all")})));
    let mut project = project(json!([wrapper("reader", json!("/n")), writer, unmarked(drifting("local"))]));
    let api = project.api(|_| json!({"n": null}));
    project.env.push(("SSL_CERT_FILE".into(), project.path("ca.pem").display().to_string()));
    let run = project.run(PLAIN);
    run.exits(1).has_statuses("failed passed failed").says("# made in the sandbox");
    run.says("2 tools gave results only in the sandbox; the results of 1 tool rest on replies made with no file");
    assert_eq!(api.take_requests(), ["GET /n", "GET /n"]);
    assert_eq!((column(&run, "sandboxed"), column(&run, "results")), (json!([false, true, true]), json!([1, 0, 2])));
    assert_eq!(column(&run, "unchecked"), json!([null, "no-file", null]));
}

#[test]
fn a_reader_that_worked_is_called_again_after_the_writers() {
    if lacks_sandbox() {
        return;
    }
    let [add, list] = store();
    let project = project(json!([add, with(list, json!({"annotations": {"readOnlyHint": true}}))]));
    project.run(PLAIN).exits(1).has_statuses("passed failed");
    assert!(!project.path("store.txt").exists());
    project.run("check --sandbox off -- FIXTURE").exits(0).has_statuses("skipped passed");
}

#[test]
fn it_follows_only_if_a_tool_is_left_and_only_in_a_gate() {
    if lacks_sandbox() {
        return;
    }
    let has_second_part = |project: &Project, words: &str| project.run(words).text.contains("the offline part begins");
    let project = project(json!([sound("a")])).env("MCPVOUCH_LOG", "info");
    assert!(!has_second_part(&project, PLAIN));
    project.script(json!({"tools": [sound("a"), unmarked(sound("b"))]}));
    for words in ["infer -- FIXTURE", "snapshot --observe -- FIXTURE", "check --record api.har -- FIXTURE"] {
        assert!(!has_second_part(&project, words), "{words}");
    }
    let project = project.suite(&calls(&["a"]));
    assert!(!has_second_part(&project, "run") && has_second_part(&project, "run --explore"));
}

#[test]
fn an_argument_for_readers_need_not_fit_the_other_tools() {
    if lacks_sandbox() {
        return;
    }
    let reader = taking(sound("reader"), json!({"id": {"type": "string"}}));
    let writer = unmarked(taking(sound("writer"), json!({"id": {"type": "integer"}})));
    project(json!([reader, writer])).run("check --arg id=seven -- FIXTURE").exits(0).has_statuses("passed passed");
}

#[test]
fn a_snapshot_is_compared_with_the_first_part_alone() {
    if lacks_sandbox() {
        return;
    }
    let mut project = project(json!([undeclared(wrapper("reader", json!("/n"))), unmarked(sound("writer"))]));
    project.api(|_| json!({"n": 1}));
    project.run("snapshot --observe --output old.json --record api.har --ca-bundle ca.pem -- FIXTURE").exits(0);
    // In the sandbox the reader returns `{}`, which is a result and has another shape.
    project.env.push(("SSL_CERT_FILE".into(), project.path("ca.pem").display().to_string()));
    project.run("check --baseline old.json -- FIXTURE").exits(0).finds(&[]).has_statuses("passed passed");
    project.api(|_| json!({"status": 410, "body": "gone"}));
    let run = project.run("check --baseline old.json -- FIXTURE");
    assert!(run.exits(1).findings().iter().any(|finding| finding["rule"] == "BREAK-008"), "{}", run.text);
}

#[test]
fn a_server_that_cannot_start_without_its_api_is_checked_in_the_sandbox() {
    if lacks_sandbox() {
        return;
    }
    let script = |words: &str| {
        let at_start = json!({"fetch": format!("{API}/me"), "last_words": words});
        json!({"needs_at_start": at_start, "tools": [sound("t")]})
    };
    let mut project = project(json!([]));
    project.api(|_| json!({"status": 503, "body": "down"}));
    project.script(script("getaddrinfo ENOTFOUND api.test"));
    project.run(PLAIN).exits(0).has_statuses("passed").says("checked only in the sandbox").says("ENOTFOUND");
    project.script(script("TypeError: x is undefined"));
    project.run(PLAIN).exits(3).finds(&["CALL-002 crash"]);
}

#[test]
fn a_start_that_fails_after_a_hindrance_is_a_note_and_no_pass() {
    if lacks_sandbox() {
        return;
    }
    let tools = json!([sound("t")]);
    let project = project(tools.clone());
    project.script(json!({"attempts_at_start": database()["attempts"], "die_at_start": "no database", "tools": tools}));
    let run = project.run("check --offline -- FIXTURE");
    run.exits(1).finds(&["COVER-002 nothing"]).says("`--connect db.test:5432`").says("no database");
    // The test would not end if the start had the whole limit.
    project.script(json!({"fetch_at_start": format!("{API}/me"), "start_delay_ms": 86_400_000, "tools": tools}));
    let run = project.run("check --offline --startup-timeout 1d -- FIXTURE");
    run.exits(1).finds(&["COVER-002 nothing"]).says("GET https://api.test/me");
    project.script(json!({"die_at_start": "a bug", "tools": tools}));
    project.run("check --offline -- FIXTURE").exits(3).finds(&["CALL-002 crash"]).says("`--sandbox off`");
}

#[test]
fn lanes_and_shards_give_the_findings_of_one_lane() {
    if lacks_sandbox() {
        return;
    }
    let mut tools = Vec::from(store());
    tools.extend((0..6).map(|index| if index % 2 == 0 { sound } else { drifting }(&format!("get_{index}"))));
    tools.push(with(wrapper("careless", json!("/a")), json!({"careless": true})));
    let project = project(json!(tools));
    let one = project.run("check --offline --parallel 1 -- FIXTURE");
    for flags in ["", "--parallel 4"] {
        assert_eq!(project.run(&format!("check --offline {flags} -- FIXTURE")).findings(), one.exits(1).findings());
    }
    tools.pop();
    project.script(json!({"tools": tools}));
    let whole = project.run(PLAIN);
    for shard in ["1", "2"] {
        project.run(&format!("check --shard {shard}/2 --json {shard}.json -- FIXTURE"));
    }
    let merged = project.run("merge 1.json 2.json");
    assert_eq!((merged.findings(), column(&merged, "sandboxed")), (whole.findings(), column(&whole, "sandboxed")));
}

#[test]
fn an_unasked_call_that_waits_is_a_warning_and_an_asked_one_an_error() {
    if lacks_sandbox() {
        return;
    }
    let project = project(json!([sound("reader"), with(unmarked(sound("wait_for_build")), json!({"fault": "hang"}))]));
    for flags in ["", "--offline"] {
        project.run(&format!("check --timeout 3 {flags} -- FIXTURE")).exits(0).finds(&["COVER-001 waiting"]);
        project
            .run(&format!("check --timeout 3 --allow-writes {flags} -- FIXTURE"))
            .exits(3)
            .finds(&["CALL-002 timeout"]);
    }
}
