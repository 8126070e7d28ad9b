//! `expect`, and the rules about a test's own call.

use serde_json::{Value, json};

use crate::support::*;

fn expecting(reply: Value, expect: &str) -> Run {
    Project::new(json!({"tools": [with(json!({"name": "t"}), reply)]}))
        .suite(&format!("tools:\n  - name: t\n    tool: t\n    {expect}\n"))
        .run("run")
}

#[test]
fn each_matcher_holds_and_fails() {
    let value = json!({"n": 1.0, "s": "Hello", "list": [1, 2, 2], "map": {"a": "bc", "d": 1}, "json": "{\"a\":1}", "call": {"name": "x", "arguments": {}}});
    let cases = [
        ("n", "{exact: 1}", "{exact: '1'}"),
        ("list.length", "{exact: 3}", "{exact: 2}"),
        ("absent", "{exact: null}", "{exact: false}"),
        ("list", "{contains: [2, 2]}", "{contains: [1, 1]}"),
        ("map", "{contains: {a: b}}", "{subset: {a: b}}"),
        ("map", "{subset: {d: 1}}", "{subset: {e: 1}}"),
        ("s", "{regex: '^H'}", "{regex: '^h'}"),
        (
            "s",
            "{schema: {format: email}}",
            "{schema: {$schema: 'http://json-schema.org/draft-07/schema#', format: email}}",
        ),
        ("s", "{contains-all: [H, o]}", "{contains-all: [H, x]}"),
        ("list", "{contains-any: [9, 1]}", "{contains-any: []}"),
        ("s", "{icontains: HELL}", "{starts-with: hell}"),
        ("json", "{is-json: {schema: {required: [a]}}}", "{is-json: {schema: {required: [b]}}}"),
        ("call", "{is-valid-tools-call: null}", "{is-valid-tools-call: {schema: {required: [a]}}}"),
        ("s", "{levenshtein: {value: Hallo, max: 1}}", "{levenshtein: {value: Hlelo, max: 1}}"),
        ("n", "{not: {regex: '1'}}", "{not: {anyOf: [{icontains: x}]}}"),
        ("s", "{oneOf: [{exact: Hello}, {exact: x}]}", "{oneOf: [{contains: H}, {contains: e}]}"),
        ("s", "{allOf: [{contains: H}, {anyOf: [{contains: e}]}]}", "{allOf: [{contains: H}, {contains: x}]}"),
    ];
    let test = |(index, (key, matcher)): (usize, (&&str, &&str))| {
        format!(
            "  - {{name: t{index}, tool: t, expect: [{{target: result.structuredContent.{key}, matcher: {matcher}}}]}}\n"
        )
    };
    let tests: String =
        cases.iter().flat_map(|(key, holds, fails)| [(key, holds), (key, fails)]).enumerate().map(test).collect();
    let run = Project::new(json!({"tools": [{"name": "t", "result": result(value)}]}))
        .suite(&format!("tools:\n{tests}"))
        .run("run");
    run.has_statuses(&vec!["passed failed"; cases.len()].join(" "));
}

#[test]
fn every_failed_assertion_is_shown_on_its_line_with_its_message() {
    let expect = "expect:\n      - {target: result.structuredContent.a, matcher: {exact: 2}, message: two please}\n      - {target: result.structuredContent, matcher: {schema: {required: [b, c]}}}";
    let run = expecting(json!({"result": result(json!({"a": 1}))}), expect);
    run.exits(1).finds(&["EXPECT-001 assertion /a", "EXPECT-001 schema /b", "EXPECT-001 schema /c"]).says("two please");
    assert_eq!(run.lines(), ["mcpvouch.yml:8", "mcpvouch.yml:9", "mcpvouch.yml:9"]);
}

#[test]
fn thresholds_weigh_assertions_and_sets() {
    let (holds, fails) = (
        "{target: result.structuredContent.n, matcher: {exact: 1}, weight: 3}",
        "{target: result.structuredContent.n, matcher: {exact: 2}}",
    );
    let run = |expect: String| expecting(json!({"result": result(json!({"n": 1}))}), &expect).code;
    assert_eq!(run(format!("threshold: 0.75\n    expect: [{holds}, {fails}]")), 0);
    assert_eq!(run(format!("threshold: 0.8\n    expect: [{holds}, {fails}]")), 1);
    assert_eq!(run(format!("expect: [{{assert-set: {{threshold: 0.7, assertions: [{holds}, {fails}]}}}}]")), 0);
    assert_eq!(run(format!("expect: [{{assert-set: {{threshold: 0.9, assertions: [{holds}, {fails}]}}}}]")), 1);
}

#[test]
fn a_slow_call_breaks_its_max_duration() {
    expecting(json!({"result": result(json!({"n": 1})), "delay_ms": 50}), "expect: {max_duration_ms: 10}")
        .finds(&["EXPECT-001 duration"]);
    expecting(json!({"result": result(json!({"n": 1}))}), "expect: {max_duration_ms: 60000}").exits(0);
}

#[test]
fn an_error_reply_fails_unless_the_test_looks_at_it() {
    let (tool_error, rpc_error) =
        (json!({"result": error_result("no such city")}), json!({"error": {"code": -32602, "message": "bad"}}));
    let on = |target: &str, matcher: &str| format!("expect: [{{target: {target}, matcher: {matcher}}}]");
    expecting(tool_error.clone(), &on("result.structuredContent", "{exact: 1}"))
        .exits(1)
        .finds(&["CALL-001 tool-error"])
        .says("no such city")
        .says("target: result.isError");
    expecting(rpc_error.clone(), "").finds(&["CALL-001 rpc-error"]).says("matcher: {exact: -32602}");
    expecting(tool_error.clone(), &on("result.isError", "{exact: true}")).exits(0);
    expecting(rpc_error.clone(), &on("result.error.code", "{exact: -32602}")).exits(0);
    expecting(tool_error, &on("result.isError", "{not: {exact: true}}")).finds(&["EXPECT-001 assertion"]);
    expecting(rpc_error, &on("result.isError", "{not: {exact: true}}")).finds(&["CALL-001 rpc-error"]);
}

#[test]
fn an_unknown_tool_is_named_with_a_suggestion() {
    let project = Project::new(json!({"tools": [sound("get_weather")]})).suite(&calls(&["get_wether"]));
    project.run("run").exits(1).finds(&["CALL-001 unknown-tool"]).says("did you mean `get_weather`?");
    project
        .suite("tools: [{name: t, tool: gone, expect: [{target: result.error.code, matcher: {exact: -32602}}]}]")
        .run("run")
        .exits(0);
}

#[test]
fn arguments_that_break_the_input_schema_warn_unless_an_error_is_expected() {
    let reply = |result| json!({"inputSchema": object(json!({"city": {"type": "string"}})), "result": result});
    expecting(reply(result(json!({"n": 1}))), "args: {city: 7}").exits(0).finds(&["INPUT-001 /city"]);
    expecting(reply(result(json!({"n": 1}))), "args: {city: Oslo}").finds(&[]);
    expecting(reply(result(json!({"n": 1}))), "expect: [{target: result.isError, matcher: {not: {exact: true}}}]")
        .finds(&["INPUT-001 /city"]);
    expecting(reply(error_result("no")), "expect: [{target: result.isError, matcher: {exact: true}}]").finds(&[]);
}

#[test]
fn a_threshold_does_not_forgive_an_error_that_the_test_did_not_want() {
    let project = |wanted: &str| {
        let expect = format!(
            "[{{target: result.isError, matcher: {wanted}}}, {{target: 'result.content[0].type', matcher: {{exact: text}}}}]"
        );
        Project::new(json!({"tools": [with(sound("t"), json!({"result": error_result("down")}))]}))
            .suite(&format!("tools: [{{name: t, tool: t, threshold: 0.5, expect: {expect}}}]"))
    };
    project("{not: {exact: true}}").run("run").exits(1).finds(&["CALL-001 tool-error"]);
    project("{exact: true}").run("run").exits(0);
}
