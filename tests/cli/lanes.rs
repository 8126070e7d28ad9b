//! `check --parallel`, and failures that are not worth another call.

use serde_json::{Value, json};

use crate::support::*;

/// Each `get_N` succeeds only with the id that the one before gives, and drifts in one corner.
fn chain() -> Vec<Value> {
    let link = |index: usize| {
        let input = object(json!({format!("k{index}Id"): {"type": "string"}, "mode": {"enum": ["a", "b"]}}));
        let reply = |mode: &str, n: Value| json!({"args": {format!("k{index}Id"): format!("x{index}"), "mode": mode}, "result": result(json!({"n": n, format!("k{}Id", index + 1): format!("x{}", index + 1)}))});
        with(
            sound(&format!("get_{index}")),
            json!({"inputSchema": input, "result": error_result("unknown"), "when": [reply("a", json!(1)), reply("b", json!("one"))]}),
        )
    };
    (0..4)
        .rev()
        .map(link)
        .chain([with(sound("list"), json!({"result": result(json!({"n": 1, "k0Id": "x0"}))}))])
        .collect()
}

#[test]
fn lanes_make_the_same_calls_and_give_the_same_findings_as_one() {
    let explore = |lanes: usize| {
        let project = Project::new(json!({"tools": chain()}));
        let run = project.run(&format!("check --parallel {lanes} -- FIXTURE"));
        let mut calls = project.calls();
        calls.sort();
        project.assert_no_process_left();
        (run.exits(1).findings().to_vec(), calls, project.starts())
    };
    let ((findings, calls, one), (in_lanes, calls_in_lanes, several)) = (explore(1), explore(3));
    assert_eq!((findings.len(), one, several), (4, 1, 3));
    assert_eq!((findings, calls), (in_lanes, calls_in_lanes));
}

#[test]
fn a_failure_that_other_arguments_cannot_mend_is_not_tried_again() {
    for (error, key, is_tried_again) in [
        ("fetch failed", "query", false),
        ("Get \"https://api.example.com\": dial tcp: lookup api.example.com: no such host", "query", false),
        ("Request failed with status code 401", "query", false),
        ("fetch failed", "url", true),
        ("no order 401", "query", true),
        ("403 Forbidden", "query", true),
    ] {
        let input = object(json!({key: {"type": "string"}, "mode": {"enum": ["a", "b"]}}));
        let project = Project::new(
            json!({"tools": [with(sound("t"), json!({"inputSchema": input, "result": error_result(error)}))]}),
        );
        project.run("check -- FIXTURE").exits(1);
        assert_eq!(project.calls().len() > 1, is_tried_again, "{error}");
    }
}

#[test]
fn a_long_wait_for_nothing_is_announced_and_a_log_shows_progress() {
    let failing =
        |name| with(sound(name), json!({"result": error_result("getaddrinfo EAI_AGAIN api"), "delay_ms": 2700}));
    let run = Project::new(json!({"tools": (["a", "b", "c", "d"].map(failing))})).run("check -- FIXTURE");
    run.says("3 slow calls in a row have failed because the server cannot reach the network").says("progress: 10 s, ");
}

#[cfg(unix)]
#[test]
fn a_signal_is_one_error_however_many_tools_are_left() {
    let hanging = (0..20).map(|index| with(sound(&format!("t{index}")), json!({"fault": "hang"})));
    let project = Project::new(json!({"tools": hanging.collect::<Vec<_>>()}));
    let child = project.command("check -- FIXTURE").spawn().unwrap();
    while project.calls().is_empty() {
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    std::process::Command::new("kill").arg(child.id().to_string()).status().unwrap();
    let run = project.finished(child.wait_with_output().unwrap());
    assert_eq!(run.exits(3).says("the run was interrupted").findings().len(), 1, "{}", run.text);
}
