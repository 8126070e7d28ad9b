//! Whatever a server does, the other tests run, the reports are written and no process is left.

use serde_json::{Map, Value, json};

use crate::support::*;

/// Runs `bad` between two sound tools, and returns its finding.
#[track_caller]
fn survives(bad: Value, flags: &str, kind: &str) -> Run {
    let project = Project::calling(json!({"tools": [sound("before"), with(sound("bad"), bad), drifting("after")]}));
    let run = project.run(&format!("run --sarif r.sarif --junit r.xml {flags}"));
    run.exits(3)
        .has_statuses("passed errored failed")
        .finds(&[&format!("CALL-002 {kind}"), "SCHEMA-006 mismatch /n wrong-type"]);
    assert_eq!(run.report["complete"], false);
    assert!(
        project.read("r.sarif").contains(r#""executionSuccessful": false"#) && project.read("r.xml").contains("<error")
    );
    project.assert_no_process_left();
    run
}

#[test]
fn a_hang_times_out() {
    survives(json!({"fault": "hang"}), "--timeout 1", "timeout").says("no reply within 1s");
}

#[test]
fn a_crash_shows_the_command_the_status_and_stderr() {
    survives(json!({"fault": "exit"}), "", "crash").says("script.json` ended").says(": 9)").says("out of cheese");
}

#[test]
fn half_a_reply_is_a_crash() {
    survives(json!({"fault": "truncate"}), "", "crash");
}

#[test]
fn an_endless_line_meets_the_limit_which_a_flag_raises() {
    survives(json!({"fault": "flood"}), "", "limit").says("64 MiB");
    let large = json!({"result": with(result(json!({"n": 1})), json!({"padding": "x".repeat(3 << 19)}))});
    survives(large.clone(), "--max-reply-mib 1", "limit");
    Project::calling(json!({"tools": [with(sound("t"), large)]})).run("run --max-reply-mib 2").exits(0);
}

#[test]
fn an_endless_stderr_is_cut_short() {
    assert!(survives(json!({"fault": "stderr-flood"}), "--timeout 2", "timeout").text.len() < 10_000);
}

#[test]
fn a_value_past_the_depth_is_refused() {
    survives(
        json!({"raw": format!(r#"{{"structuredContent":{}{}}}"#, "[".repeat(100_000), "]".repeat(100_000))}),
        "",
        "limit",
    )
    .says("127 levels");
}

/// A schema in which each level refers to the next one twice.
fn doubling(keyword: &str, last: Value) -> Value {
    let level = |level: usize| {
        (
            format!("d{level}"),
            json!({keyword: [{"$ref": format!("#/$defs/d{}", level + 1)}, {"$ref": format!("#/$defs/d{}", level + 1)}]}),
        )
    };
    let definitions: Map<String, Value> = (0..60).map(level).chain([("d60".into(), last)]).collect();
    json!({"type": "object", "properties": {"n": {"$ref": "#/$defs/d0"}}, "$defs": definitions})
}

#[test]
fn a_schema_of_exponential_cost_is_stopped() {
    std::thread::scope(|scope| {
        for (keyword, last) in [
            ("allOf", json!({"type": "integer"})),
            ("allOf", json!({})),
            ("oneOf", json!({"type": "string"})),
            ("anyOf", json!(false)),
        ] {
            scope.spawn(move || {
                let run = Project::calling(
                    json!({"tools": [tool("t", doubling(keyword, last.clone()), json!({"n": 1})), sound("after")]}),
                )
                .run("run");
                // The validator may see through one of them; it must never give the wrong verdict.
                let verdict = if keyword == "allOf" { "passed" } else { "failed" };
                let status = run.report["tests"][0]["status"].as_str().unwrap();
                assert!(status == verdict || run.findings()[0]["kind"] == "limit", "{keyword} {last}: {}", run.text);
                assert_eq!(run.report["tests"][1]["status"], "passed");
            });
        }
    });
}

#[test]
fn a_value_known_to_be_invalid_fails_though_its_errors_are_too_many_to_list() {
    let mut schema = doubling("anyOf", json!({"type": "string"}));
    schema["required"] = json!(["absent"]);
    run_value(schema, json!({"n": 1})).exits(1).has_statuses("failed");
}

#[test]
fn a_pattern_of_exponential_cost_is_stopped() {
    let schema = object(json!({"n": {"pattern": "^((?=a)a+)+(?=b)\\1$"}}));
    survives(json!({"outputSchema": schema, "result": result(json!({"n": "a".repeat(60)}))}), "", "limit");
}

#[test]
fn a_long_chain_of_references_does_not_overflow_the_stack() {
    let chain = |length: usize| {
        let link = |index: usize| {
            (format!("d{index}"), json!({"minProperties": 0, "$ref": format!("#/$defs/d{}", (index + 1) % length)}))
        };
        json!({"type": "object", "$ref": "#/$defs/d0", "$defs": (0..length).map(link).collect::<Map<_, _>>()})
    };
    assert!([0, 3].contains(&run_value(chain(4990), json!({})).code));
    survives(json!({"outputSchema": chain(5010)}), "", "limit").says("5000 references");
}

#[test]
fn a_late_reply_is_not_taken_for_the_next_call_s() {
    let project = Project::new(
        json!({"tools": [with(drifting("late"), json!({"delay_ms": 400})), with(sound("next"), json!({"delay_ms": 900}))]}),
    );
    let run = project.suite("tools: [{name: late, tool: late, timeout_ms: 100}, {name: next, tool: next}]").run("run");
    run.has_statuses("errored passed").finds(&["CALL-002 timeout"]);
}

#[test]
fn an_endless_tool_list_is_given_up() {
    Project::calling(json!({"endless_list": true, "page_size": 1, "tools": [sound("t")]}))
        .run("run")
        .exits(3)
        .finds(&["CALL-002 limit"]);
    let again = json!({"result": {"tools": [], "nextCursor": "again"}});
    Project::calling(json!({"methods": {"tools/list": again}, "tools": [sound("t")]}))
        .run("run")
        .exits(3)
        .says("a cursor came twice");
}

#[test]
fn a_server_that_does_not_start_fails_every_test() {
    let project = Project::calling(json!({"die_at_start": "no such database", "tools": [sound("a"), sound("b")]}));
    project.run("run").exits(3).has_statuses("errored errored").says("no such database").says(": 7)");
    assert!(project.starts() <= 3);
    project.run("run --command no-such-program").exits(3).says("`no-such-program` was not found");
    project.script(json!({"start_delay_ms": 60_000}));
    project.run("run --startup-timeout 300ms").exits(3).says("was not ready within 300ms");
    project.assert_no_process_left();
}

#[test]
fn a_server_that_keeps_dying_is_given_up_at_any_concurrency() {
    let tools: Vec<Value> = (0..5)
        .map(|index| with(sound(&format!("t{index}")), json!({"fault": "exit"})))
        .chain([sound("last")])
        .collect();
    let project = Project::calling(json!({"tools": tools}));
    let wanted = [["CALL-002 crash"; 3], ["CALL-002 given-up"; 3]].concat();
    project.run("run").finds(&wanted);
    assert_eq!(project.starts(), 3);
    project.run("run --parallel 4").finds(&wanted);
}

#[test]
fn a_server_that_ignores_sigterm_and_leaves_a_grandchild_is_ended() {
    let project = Project::calling(
        json!({"ignore_sigterm": true, "grandchild": cfg!(target_os = "linux"), "tools": [with(sound("dies"), json!({"fault": "exit"})), sound("t")]}),
    );
    project.run("run").has_statuses("errored passed").finds(&["CALL-002 crash"]);
    project.assert_no_process_left();
}

#[cfg(unix)]
#[test]
fn a_signal_ends_the_run_with_its_reports() {
    use nix::sys::signal::{Signal, kill};

    for (signal, command) in
        [(Signal::SIGINT, "run"), (Signal::SIGTERM, "run --parallel 2"), (Signal::SIGTERM, "check")]
    {
        let project = Project::calling(
            json!({"ignore_sigterm": true, "tools": [sound("a"), with(sound("hangs"), json!({"fault": "hang"})), sound("c"), sound("d")]}),
        );
        let child = project.command(command).spawn().unwrap();
        while !project.read("calls.log").contains("hangs") {
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
        kill(nix::unistd::Pid::from_raw(child.id().cast_signed()), signal).unwrap();
        let run = project.finished(child.wait_with_output().unwrap());
        assert_eq!(run.exits(3).says("interrupted").report["tests"][1]["status"], "errored");
        project.assert_no_process_left();
    }
}

/// `MCPVOUCH_SOAK_RUNS` makes this the long soak.
#[test]
fn mixed_faults_give_the_same_findings_at_any_concurrency() {
    let fault = |name: &str| with(sound(name), json!({"fault": name}));
    let tools = [
        sound("a"),
        fault("exit"),
        drifting("b"),
        fault("truncate"),
        with(sound("nan"), json!({"raw": "{\"n\":NaN}"})),
        fault("flood"),
        fault("hang"),
        sound("c"),
    ];
    let tests = calls(&tools.each_ref().map(|tool| tool["name"].as_str().unwrap()))
        .replace("tool: hang", "tool: hang, timeout_ms: 50");
    let mut first = None;
    for index in 0..std::env::var("MCPVOUCH_SOAK_RUNS").map_or(4, |runs| runs.parse().unwrap()) {
        let project = Project::new(json!({"grandchild": cfg!(target_os = "linux") && index % 25 == 3, "tools": tools}))
            .suite(&tests);
        let run = project.run(&format!(
            "run --max-reply-mib 1 --junit r.xml --sarif r.sarif --parallel {}",
            [1, 2, 8, 3][index % 4]
        ));
        run.exits(3).has_statuses("passed errored failed errored failed errored errored passed");
        let findings: Vec<_> = run
            .findings()
            .iter()
            .map(|finding| ["rule", "test", "pointer", "cause"].map(|key| finding[key].clone()))
            .collect();
        assert_eq!(&findings, first.get_or_insert(findings.clone()));
        roxmltree::Document::parse(&project.read("r.xml")).unwrap();
        serde_json::from_str::<Value>(&project.read("r.sarif")).unwrap();
        project.assert_no_process_left();
    }
}
