//! Revisions, handshakes, lists and interim results, over stdio.

use serde_json::{Value, json};

use crate::support::*;

#[test]
fn every_revision_is_spoken_and_every_page_is_listed() {
    for protocol in ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"] {
        let run = Project::calling(
            json!({"protocol": protocol, "page_size": 1, "tools": [sound("a"), {"name": 7}, drifting("b")]}),
        )
        .run("run");
        run.has_statuses("passed failed");
        assert_eq!(run.report["servers"][0]["protocol"], protocol);
    }
}

#[test]
fn an_old_server_may_exit_or_stay_silent_at_discover() {
    for reply in [json!({"fault": "exit"}), json!({"fault": "hang"}), json!({"result": {}})] {
        Project::calling(json!({"methods": {"server/discover": reply}, "tools": [sound("t")]}))
            .run("run --startup-timeout 8")
            .exits(0);
    }
}

#[test]
fn a_slow_start_is_taken_neither_for_an_old_server_nor_for_a_hung_call() {
    std::thread::scope(|scope| {
        for protocol in ["2025-06-18", "2026-07-28"] {
            scope.spawn(move || {
                let project =
                    Project::calling(json!({"protocol": protocol, "start_delay_ms": 6000, "tools": [sound("t")]}));
                assert_eq!(project.run("run --timeout 3").exits(0).report["servers"][0]["protocol"], protocol);
                assert_eq!(project.starts(), 1);
            });
        }
    });
}

#[test]
fn a_pinned_revision_is_enforced() {
    for (spoken, pinned, code) in [
        ("2025-06-18", "2025-06-18", 0),
        ("2025-06-18", "2025-11-25", 3),
        ("2025-06-18", "2026-07-28", 3),
        ("2026-07-28", "2025-11-25", 3),
        ("2025-06-18", "1999", 2),
    ] {
        let project = Project::new(json!({"protocol": spoken, "tools": [sound("t")]}))
            .suite(&format!("    protocol_version: '{pinned}'\n{}", calls(&["t"])));
        project.run("run").exits(code).says(if code == 0 { "passed" } else { pinned });
    }
}

#[test]
fn a_ping_is_answered_and_a_batch_is_read() {
    let batch = format!(
        r#"[{{"jsonrpc":"2.0","method":"notifications/message"}},{{"jsonrpc":"2.0","id":@ID@,"result":{}}}]"#,
        result(json!({"n": 1}))
    );
    run_tools(json!([with(sound("a"), json!({"ping": true})), with(sound("b"), json!({"line": batch}))]))
        .exits(0)
        .finds(&[]);
}

#[test]
fn a_changed_list_is_read_again() {
    let changed = r#"{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}"#;
    let list = |kind: &str| json!({"result": {"tools": [{"name": "t", "inputSchema": object(json!({})), "outputSchema": object(json!({"n": {"type": kind}}))}]}});
    let script = json!({"methods": {"tools/list": {"sequence": [list("integer"), list("string")]}}, "tools": [with(sound("t"), json!({"before": changed}))]});
    Project::new(script)
        .suite("tools: [{name: a, tool: t}, {name: b, tool: t}]")
        .run("run")
        .has_statuses("passed failed");
}

#[test]
fn interim_results_are_followed_to_the_final_one() {
    let interim = json!({"result": {"resultType": "input_required", "requestState": "opaque"}});
    let task = json!({"resultType": "task", "taskId": "1", "status": "working", "pollIntervalMs": 1});
    let done =
        json!({"resultType": "complete", "taskId": "1", "status": "completed", "result": drifting("t")["result"]});
    let project = Project::calling(json!({
        "protocol": "2026-07-28",
        "methods": {"tasks/get": {"sequence": [{"result": task}, {"result": done}]}},
        "tools": [with(sound("stateful"), json!({"sequence": [interim, sound("t")]})), with(sound("task"), json!({"result": task})), with(sound("endless"), interim)],
    }));
    project
        .run("run --timeout 2")
        .has_statuses("passed failed errored")
        .finds(&["SCHEMA-006 mismatch /n wrong-type", "CALL-002 timeout"]);
    assert_eq!(project.calls()[1], r#"stateful "opaque""#);
}

#[test]
fn a_tool_that_requires_a_task_is_called_as_one() {
    let tool = with(
        sound("t"),
        json!({"execution": {"taskSupport": "required"}, "result": {"task": {"taskId": "1", "status": "working"}}}),
    );
    Project::calling(json!({"capabilities": {"tools": {}, "tasks": {"requests": {"tools": {"call": {}}}}}, "methods": {"tasks/result": drifting("t")}, "tools": [tool]}))
        .run("run")
        .finds(&["SCHEMA-006 mismatch /n wrong-type"]);
}

#[test]
fn a_typed_entry_that_no_call_can_reach_is_reported_and_costs_no_other() {
    let other = tool("t", object(json!({"m": {}})), json!({}));
    let tools = json!([sound("t"), sound("t"), other, {"outputSchema": {"type": "object"}}, {"title": "untyped"}]);
    Project::new(json!({"tools": tools})).suite(&calls(&["t"])).run("run").has_statuses("passed").finds(&[
        "WIRE-003 shadowed unreachable-tool",
        "WIRE-003 nameless unreachable-tool",
        "WIRE-004 missing-member malformed-list",
        "WIRE-004 missing-member malformed-list",
        "HOST-003 duplicate-tool-name",
    ]);
}

#[test]
fn a_tool_list_that_cannot_be_followed_is_no_pass() {
    let listing = |raw: &str| Project::new(json!({"methods": {"tools/list": {"raw": raw}}})).run("check -- FIXTURE");
    listing(r#"{"tools": [], "nextCursor": 2}"#).exits(3).says("`nextCursor` is not a string");
    listing(r#"{"tools": [{"name": "t", "inputSchema": {"maximum": Infinity}}]}"#)
        .exits(3)
        .finds(&["CALL-002 protocol", "WIRE-001 not-json non-finite-number"]);
}

#[test]
fn a_result_s_own_members_must_have_their_types() {
    let replying =
        |more: Value| run_tools(json!([with(sound("t"), json!({"result": with(result(json!({"n": 1})), more)}))]));
    replying(json!({"isError": "true"})).exits(1).says("`isError` is malformed: expected boolean, got string");
    replying(json!({"content": "hi"})).exits(1).says("`content` is malformed: expected array, got string");
    replying(json!({"isError": null})).exits(1).says("`isError` is null, not a boolean");
}
