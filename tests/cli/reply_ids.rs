//! Replies that bear the wrong id, and replies to notifications.

use serde_json::{Value, json};

use crate::support::*;

const REFUSAL: &str = r#"{"jsonrpc":"2.0","id":null,"error":{"code":-32603,"message":"feed down"}}"#;

/// Runs the script over stdio and each HTTP transport. No run may have waited for a time-out.
fn over_each_transport(script: Value, check: impl Fn(&Run)) {
    for transport in ["stdio", "json", "sse", "legacy"] {
        let mut project = Project::calling(with(script.clone(), json!({"http": transport})));
        let server = (transport != "stdio").then(|| project.serve());
        let run = project.run(&server.as_ref().map_or("run".into(), |server| format!("run --url {}", server.url)));
        assert_eq!(run.report["complete"], true, "{transport}: {}", run.text);
        check(&run);
    }
}

fn kinds(run: &Run, rule: &str) -> Vec<String> {
    let own = run.findings().iter().filter(|finding| finding["rule"] == rule);
    own.map(|finding| {
        format!("{} {}", finding["tool"].as_str().unwrap_or("-"), finding["kind"].as_str().unwrap_or("-"))
    })
    .collect()
}

#[test]
fn a_reply_with_a_wrong_id_is_reported_at_once_and_still_judged() {
    let ids =
        [("\"@ID@\"", "retyped"), ("null", "no-id"), ("\"abc\"", "other-id"), ("0", "other-id"), ("1@ID@", "other-id")];
    for (id, kind) in ids {
        // The probe's id is out of reach of `reply_id`, so that no run waits for its answer.
        let methods = json!({"server/discover": {"line": REFUSAL}});
        over_each_transport(json!({"reply_id": id, "methods": methods, "tools": [sound("a"), drifting("b")]}), |run| {
            assert_eq!(
                kinds(run, "WIRE-006"),
                ["a", "b", "-"].map(|tool| format!("{tool} {kind}")),
                "{id}: {}",
                run.text
            );
            assert_eq!(kinds(run, "SCHEMA-006"), ["b mismatch"]);
            assert_eq!(run.text.matches("[WIRE-006]").count(), 1, "{}", run.text);
        });
    }
}

#[test]
fn an_error_without_an_id_fails_its_own_call_alone() {
    over_each_transport(json!({"tools": [with(sound("a"), json!({"line": REFUSAL})), sound("b")]}), |run| {
        run.has_statuses("failed passed")
            .finds(&["WIRE-006 no-id id-mismatch", "CALL-001 rpc-error"])
            .says("feed down");
    });
}

#[test]
fn a_null_id_is_right_for_a_request_that_could_not_be_read() {
    let unreadable = REFUSAL.replace("-32603", "-32700");
    let methods = json!({"server/discover": {"line": REFUSAL}});
    over_each_transport(json!({"methods": methods, "tools": [with(sound("a"), json!({"line": unreadable}))]}), |run| {
        run.finds(&["CALL-001 rpc-error"]);
    });
}

#[test]
fn a_reply_to_a_notification_is_never_taken_for_the_list_s() {
    for reply in
        [json!({"line": REFUSAL}), json!({"result": {}}), json!({"line": r#"{"jsonrpc":"2.0","result":null}"#})]
    {
        // The list is slow, so the stray reply comes while it is open.
        let list = json!({"delay_ms": 200, "result": {"tools": [{"name": "t", "inputSchema": object(json!({}))}]}});
        let methods = json!({"notifications/initialized": reply, "tools/list": list});
        over_each_transport(json!({"methods": methods, "tools": [sound("t")]}), |run| {
            run.exits(1).has_statuses("passed").finds(&["WIRE-007 reply-to-notification"]);
        });
    }
}

#[test]
fn a_list_that_is_refused_without_an_id_is_not_taken_for_a_notification_s_reply() {
    let project = Project::calling(json!({"methods": {"tools/list": {"line": REFUSAL}}, "tools": [sound("t")]}));
    project.run("run").exits(3).finds(&["CALL-002 protocol", "WIRE-006 no-id id-mismatch"]).says("feed down");
}

#[test]
fn a_second_reply_is_never_judged_as_the_next_call_s() {
    let reply = format!(r#"{{"jsonrpc":"2.0","id":@ID@,"result":{}}}"#, result(json!({"n": 1})));
    let next = tool("next", object(json!({"m": {}})), json!({"m": 1}));
    // The padding keeps the second reply in the pipe while the next call goes out.
    let twice = format!("{reply}\n{}{reply}", " ".repeat(1 << 20));
    run_tools(json!([with(sound("twice"), json!({"line": twice})), with(next, json!({"delay_ms": 400}))]))
        .has_statuses("passed passed")
        .finds(&["WIRE-006 second-reply id-mismatch"]);
}

#[test]
fn shards_report_a_stray_reply_once() {
    let slow = |name| with(sound(name), json!({"delay_ms": 200}));
    let project = Project::calling(
        json!({"methods": {"notifications/initialized": {"result": {}}}, "tools": [slow("a"), slow("b")]}),
    );
    project.run("run --shard 1/2 --json 1.json").exits(1);
    project.run("run --shard 2/2 --json 2.json").exits(1);
    project.run("merge 1.json 2.json").finds(&["WIRE-007 reply-to-notification"]);
}
