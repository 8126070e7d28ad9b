//! Generated calls that get somewhere, and results that are none.

use serde_json::{Value, json};

use crate::api::*;
use crate::support::*;

/// A tool that gives `error` unless it has these arguments.
fn wanting(name: &str, input: Value, arguments: Value, error: &str) -> Value {
    let when = json!([{"args": arguments, "result": result(json!({"n": 1}))}]);
    with(sound(name), json!({"inputSchema": input, "when": when, "result": error_result(error)}))
}

fn text(description: &str) -> Value {
    json!({"type": "string", "description": description})
}

#[test]
fn arguments_follow_their_descriptions_and_the_tool_s_errors() {
    let one = |description: &str, value: &str| (object(json!({"x": text(description)})), json!({"x": value}));
    let optional = |a: &str| json!({"type": "object", "properties": {"doc_a": {"const": 1, "description": a}, "docB": {"const": 2}}});
    let cases = [
        one("A JSON string of fields", r#"{"a":1}"#),
        one("The labels, as a JSON array", r#"["example"]"#),
        one("The state. One of: open, closed, all.", "open"),
        one("Order (asc|desc)", "asc"),
        one("The first moment, in RFC 3339", "2024-01-15T12:00:00Z"),
        one("Job status: queued, running or done", "queued"),
        one("Note: this is slow, and it costs money.", "example"),
        one("The name of the JSON file", "example"),
        (optional("Give either this or docB."), json!({"doc_a": 1, "docB": null})),
    ];
    let mut tools: Vec<Value> = Vec::new();
    for (index, (input, arguments)) in cases.into_iter().enumerate() {
        tools.push(wanting(&format!("t{index}"), input, arguments, "no"));
    }
    Project::new(json!({"tools": tools})).run("check --max-calls 1 -- FIXTURE").has_statuses(&["passed"; 9].join(" "));

    let tool = wanting("t", optional(""), json!({"doc_a": null, "docB": 2}), "Provide exactly one of doc_a or doc_b");
    Project::new(json!({"tools": [tool]})).run("check --max-calls 3 -- FIXTURE").has_statuses("passed");

    let nested = json!({"type": "object", "properties": {"params": optional("")}});
    let tool = wanting("t", nested, json!({"params": {"docB": 2}}), "Provide exactly one of doc_a or doc_b");
    Project::new(json!({"tools": [tool]})).run("check --max-calls 3 -- FIXTURE").has_statuses("passed");

    let one = json!({"const": 1});
    let input = json!({"type": "object", "properties": {"url": one, "doc": one, "code": one, "prompt": one}});
    let when = json!([
        {"args": {"url": 1, "doc": null, "code": 1, "prompt": null}, "result": result(json!({"n": 1}))},
        {"args": {"url": 1, "doc": null}, "result": error_result("Give either `code` or `prompt`")},
    ]);
    let tool = with(wanting("t", input, json!({}), "Give either `url` or `doc`"), json!({"when": when}));
    Project::new(json!({"tools": [tool]})).run("check --max-calls 3 -- FIXTURE").has_statuses("passed");
}

#[test]
fn no_later_page_is_asked_for_until_the_first_has_worked() {
    let input = json!({"type": "object", "properties": {"page": {"type": "integer", "maximum": 9, "examples": [2]}, "cursor": {"type": "string"}}});
    let project = Project::new(json!({"tools": [wanting("t", input, json!({"page": 2}), "no")]}));
    project.run("check -- FIXTURE").has_statuses("skipped");
    assert!(project.calls().contains(&r#"t {"page":1}"#.to_owned()), "{:?}", project.calls());
    assert!(project.calls().iter().all(|call| !call.contains("cursor")), "{:?}", project.calls());
}

#[test]
fn a_reply_has_the_state_that_ends_a_wait_and_json_where_a_string_holds_it() {
    let insists = json!([["/status", "completed", "no"], ["/state", "done", "no"], ["/data", r#"^"\{"#, "no"]]);
    let reply = object(json!({
        "status": text("Can be `scraping`, `completed`, or `failed`."),
        "state": {"enum": ["queued", "done"]},
        "data": text("JSON-encoded settings"),
    }));
    let project = Project::new(json!({"tools": [crate::mending::insisting("n", insists)]})).describing("/n", reply);
    project.run("check --vary none --upstream api.json -- FIXTURE").has_statuses("passed");
}

#[test]
fn one_time_out_is_enough() {
    let tool = taking(with(wrapper("t", json!("/n")), json!({"polls_ms": 100})), json!({"id": {"type": "integer"}}));
    let project = Project::new(json!({"tools": [tool]})).describing("/n", object(json!({"n": {"type": "integer"}})));
    project.run("check --timeout 1s --upstream api.json -- FIXTURE");
    assert_eq!(project.calls().len(), 1);
}

#[test]
fn a_network_error_inside_a_result_is_no_result_unless_it_is_one_record_of_many() {
    let failed = json!({"title": "getaddrinfo ENOTFOUND api.example.com"});
    let giving = |name, value| tool(name, object(json!({"page": {}})), json!({"page": value}));
    let tools =
        [giving("t", failed.clone()), giving("log", json!([failed, failed])), giving("u", json!("What is ENOTFOUND?"))];
    let run = Project::new(json!({"tools": tools})).run("check -- FIXTURE");
    run.has_statuses("skipped passed passed").finds(&[]).says("cannot reach the network");
}

#[test]
fn a_tool_with_no_schema_and_no_result_says_why() {
    let failing = undeclared(with(sound("t"), json!({"result": error_result("no such room")})));
    let run = Project::new(json!({"tools": [failing, sound("u")]})).run("check -- FIXTURE");
    let note = run.exits(0).findings().iter().find(|finding| finding["rule"] == "COVER-001").unwrap();
    assert_eq!((&note["tool"], &note["detail"]), (&json!("t"), &json!("no such room")));
}
