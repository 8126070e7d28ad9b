//! Captures, retries, restarts and order.

use serde_json::json;

use crate::support::*;

const ORDER: &str = "tools:
  - {name: create, tool: create, capture: {id: result.structuredContent.n}}
  - {name: other, tool: other}
  - name: fetch
    tool: fetch
    args: {id: '${capture:id}', path: '/orders/${capture:id}?$$${capture:id}'}
    expect: [{target: result.structuredContent.n, matcher: {exact: '${capture:id}'}}]
";

#[test]
fn a_capture_keeps_its_type_and_a_filter_keeps_its_source() {
    let project = Project::new(json!({"tools": [sound("create"), sound("other"), sound("fetch")]})).suite(ORDER);
    project.run("run --filter fetch").exits(0).has_statuses("passed passed");
    assert_eq!(project.calls(), ["create {}", r#"fetch {"id":1,"path":"/orders/1?$1"}"#]);
    project.run("run --parallel 3").exits(0);
}

#[test]
fn a_test_whose_capture_failed_is_skipped_with_the_reason() {
    let project = Project::new(
        json!({"tools": [{"name": "create", "result": result(json!({}))}, sound("other"), sound("fetch")]}),
    )
    .suite(ORDER);
    project
        .run("run")
        .exits(1)
        .has_statuses("failed passed skipped")
        .finds(&["EXPECT-001 capture /n"])
        .says("`create` did not capture `id`");
}

#[test]
fn tests_run_one_at_a_time_in_file_order() {
    let project =
        Project::calling(json!({"tools": [with(sound("slow"), json!({"delay_ms": 100})), sound("b"), sound("a")]}));
    project.run("run").exits(0);
    assert_eq!((project.calls(), project.starts()), (vec!["slow {}".into(), "b {}".into(), "a {}".into()], 1));
}

#[test]
fn only_errors_and_silence_are_retried_and_only_when_asked() {
    let recovering =
        with(sound("t"), json!({"sequence": [{"result": error_result("busy")}, {"fault": "exit"}, sound("t")]}));
    let project = Project::calling(json!({"tools": [recovering.clone(), drifting("d")]}));
    let run = project.run("run --retry 5 --junit r.xml");
    run.has_statuses("passed failed").says("flaky");
    assert_eq!((&run.report["tests"][0]["flaky"], &run.report["complete"]), (&json!(true), &json!(true)));
    assert_eq!(project.calls(), ["t {}", "t {}", "t {}", "d {}"]);
    assert!(project.read("r.xml").contains("<flakyFailure"));

    let unasked = Project::calling(json!({"tools": [recovering.clone()]}));
    unasked.run("run").finds(&["CALL-001 tool-error"]);
    assert_eq!(unasked.calls().len(), 1);
    Project::new(json!({"tools": [recovering]}))
        .suite("tools: [{name: t, tool: t, retries: 1}]")
        .run("run --retry 5")
        .exits(3);
}

#[test]
fn the_restart_policy_gives_each_test_a_fresh_server() {
    let project = Project::new(json!({"tools": [sound("a"), sound("b")]}))
        .suite(&format!("run_options: {{restart_policy: per_test}}\n{}", calls(&["a", "b"])));
    project.run("run").exits(0);
    assert_eq!(project.starts(), 2);
}
