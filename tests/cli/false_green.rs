//! Ways in which a run could pass without having held.

use serde_json::json;

use crate::support::*;

#[test]
fn a_test_that_lacks_its_capture_fails_the_run_though_the_cause_is_ignored() {
    let tools = json!([with(sound("make"), json!({"result": error_result("no")})), sound("use")]);
    let tests = "tools:\n- {name: a, tool: make, capture: {id: result.structuredContent.n}}\n- {name: b, tool: use, args: {id: '${capture:id}'}}\n";
    let project = Project::new(json!({"tools": tools})).suite(tests);
    project.run("run").exits(1).finds(&["CALL-001 tool-error"]);
    for leniency in ["ignore: [{rule: CALL-001, reason: known}]", "rules: {CALL-001: 'off'}", "rules: {CALL-001: note}"]
    {
        project.write("mcpvouch.yml", &format!("{SERVER}{tests}{leniency}"));
        project.run("run").exits(1).finds(&["COVER-002 skipped"]).has_statuses("passed skipped");
    }
}

#[test]
fn no_other_assertion_excuses_an_error_where_one_says_that_there_is_none() {
    let expecting = |assertions: &str| {
        let tool = with(sound("t"), json!({"error": {"code": -32603, "message": "broken"}}));
        Project::new(json!({"tools": [tool]}))
            .suite(&format!("tools: [{{name: t, tool: t, expect: [{assertions}]}}]"))
            .run("run")
    };
    for matcher in ["{not: {contains: secret}}", "{contains: broken}"] {
        let on_message = format!("{{target: result.error.message, matcher: {matcher}}}");
        expecting(&on_message).exits(0);
        expecting(&format!("{on_message}, {{target: result.isError, matcher: {{not: {{exact: true}}}}}}"))
            .exits(1)
            .finds(&["CALL-001 rpc-error"]);
    }
}

#[test]
fn a_negation_that_cannot_fail_keeps_its_verdict_and_gets_a_warning() {
    for (target, matcher, is_blind) in [
        (".roles", "{not: {contains: admin}}", true),
        ("", "{not: {regex: admin}}", true),
        ("", "{allOf: [{not: {anyOf: [{contains: {roles: admin}}]}}]}", true),
        (".roles[0]", "{not: {regex: root}}", false),
        (".absent", "{not: {contains: admin}}", false),
        ("", "{not: {contains: {roles: [root]}}}", false),
    ] {
        let project =
            Project::new(json!({"tools": [tool("t", json!({"type": "object"}), json!({"roles": ["admin"]}))]}));
        let run = project.suite(&format!("tools: [{{name: t, tool: t, expect: [{{target: 'result.structuredContent{target}', matcher: {matcher}}}]}}]")).run("run");
        assert_eq!(run.exits(0).text.contains("EXPECT-002"), is_blind, "{matcher}");
    }
}

#[test]
fn merge_fails_where_a_shard_did_and_refuses_one_from_another_version_of_the_suite() {
    let project = Project::calling(json!({"tools": [sound("a"), with(sound("b"), json!({"before": "noise"}))]}));
    project.run("run --shard 1/2 --json 1.json").exits(0);
    project.run("run --shard 2/2 --json 2.json --fail-on warning").exits(1);
    project.run("merge 1.json 2.json").exits(1);
    project.run("merge 1.json 2.json --fail-on error").exits(0);
    let suite = project.read("mcpvouch.yml");
    project.write("mcpvouch.yml", &format!("# saved anew\n{suite}").replace('\n', "\r\n"));
    project.run("run --shard 2/2 --json 2.json").exits(0);
    project.run("merge 1.json 2.json").exits(0);
    project.write("mcpvouch.yml", &suite.replace("tool: b", "tool: b, args: {x: 1}"));
    project.run("run --shard 2/2 --json 2.json").exits(0);
    project.run("merge 1.json 2.json").exits(2).says("different runs");
}

#[cfg(target_os = "linux")]
#[test]
fn output_that_cannot_be_written_is_no_pass() {
    let project = Project::calling(json!({"tools": [sound("t")]}));
    for words in ["run", "run --json -", "run --reporter sarif", "snapshot", "explain --all", "suite-schema"] {
        let full = std::fs::File::create("/dev/full").unwrap();
        project.finished(project.command(words).stdout(full).output().unwrap()).exits(2).says("cannot write to stdout");
    }
}

#[test]
fn a_suite_from_init_hides_no_empty_result_from_check() {
    let input = object(json!({"query": {"type": "string"}}));
    let search = with(sound("search"), json!({"inputSchema": input}));
    let create = with(
        sound("create_item"),
        json!({"annotations": {}, "inputSchema": object(json!({"title": {"type": "string"}}))}),
    );
    let list = with(sound("list"), json!({"sequence": [drifting(""), sound("")]}));
    let mut project = Project::new(json!({"tools": [create, search, list]}));
    project.init_by_url("--allow-writes").exits(0);
    project.write("calls.log", "");
    project.run("check --allow-writes").exits(1);
    let calls = project.calls();
    let titles: Vec<&str> =
        calls.iter().filter_map(|call| call.strip_prefix("create_item ")?.split('"').nth(3)).collect();
    let unmatched = |call: &&String| {
        call.split('"').nth(3).is_some_and(|query| query.len() > 8 && titles.iter().all(|title| !title.contains(query)))
    };
    assert!(
        calls[0].starts_with("list ")
            && calls.iter().filter(|call| call.starts_with("search ")).any(|call| unmatched(&call)),
        "{calls:#?}"
    );
}
