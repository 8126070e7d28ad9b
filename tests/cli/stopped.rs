//! A tool that worked when it was recorded or observed, and what may change without its being blamed.

use serde_json::{Value, json};

use crate::api::*;
use crate::support::*;

const REPLAY: &str = "check --vary none --upstream api.har -- FIXTURE";

fn text(text: &str) -> Value {
    json!({"content": [{"type": "text", "text": text}]})
}

fn untyped(fetch: Value) -> Value {
    undeclared(wrapper("t", fetch))
}

fn answering(result: &Value) -> Value {
    json!({"tools": [with(untyped(json!("/n")), json!({"then": result})), sound("other")]})
}

fn recorded(script: Value, reply: Value) -> Project {
    let mut project = Project::new(script);
    project.api(move |_| reply.clone());
    project.run("check --record api.har --ca-bundle ca.pem -- FIXTURE").exits(0);
    project
}

fn lapses() -> [Value; 9] {
    let blocks = json!([{"type": "text", "text": "Error: no key `name`"}]);
    [
        text("Error: no key `name`"),
        text("Failed to get the shop"),
        text("API error: boom"),
        text("**Error**: boom"),
        text(&blocks.to_string()),
        with(text("done"), json!({"structuredContent": {"result": blocks}})),
        text(""),
        text("null"),
        text("[]"),
    ]
}

#[test]
fn an_error_as_text_or_nothing_fails_a_recorded_call() {
    let project = recorded(answering(&text(r#"{"n": 1}"#)), json!({"n": 1}));
    for lapse in lapses() {
        project.script(answering(&lapse));
        project.run(REPLAY).exits(1).finds(&["BREAK-008 recorded"]);
    }
}

#[test]
fn an_error_as_text_or_nothing_fails_an_observed_tool() {
    let project = Project::new(answering(&text(r#"{"n": 1}"#))).describing("/n", json!({"type": "object"}));
    project.run("snapshot --observe --upstream api.json --output seen.json -- FIXTURE").exits(0);
    for lapse in lapses() {
        project.script(answering(&lapse));
        let run = project.run("check --vary none --upstream api.json --baseline seen.json -- FIXTURE");
        run.exits(1).says("error[BREAK-008]: t");
    }
}

#[test]
fn what_a_tool_always_returned_is_no_lapse_and_neither_is_the_api_s_own_text() {
    for result in [text(""), text("null"), text("[]"), text("Error: no key `name`")] {
        recorded(answering(&result), json!({"n": 1})).run(REPLAY).exits(0).finds(&[]);
    }
    let line = "Error: the disk is full";
    let run = recorded(answering(&text(line)), json!({"log": line})).run(REPLAY);
    assert_eq!(run.exits(0).finds(&[]).report["tools"][0]["successes"], 1);
}

#[test]
fn a_server_whose_tools_all_give_errors_as_text_has_not_been_checked() {
    let tool = with(untyped(json!("/n")), json!({"then": text("Error: no such shop")}));
    let project = Project::new(json!({"tools": [tool]})).describing("/n", object(json!({"n": {"type": "integer"}})));
    project.run(DESCRIBED).exits(1).says("COVER-002");
}

#[test]
fn a_path_that_the_api_lacks_fails_an_observed_tool() {
    let script = |path: &str| json!({"tools": [wrapper("t", json!(path)), sound("other")]});
    let project = Project::new(script("/n")).describing("/n", object(json!({"n": {"type": "integer"}})));
    project.run("snapshot --observe --upstream api.json --output seen.json -- FIXTURE").exits(0);
    let check = "check --upstream api.json --baseline seen.json -- FIXTURE";
    project.run(check).exits(0);
    project.script(script("/m"));
    project.run(check).exits(1).finds(&["BREAK-008 observed"]).says("GET https://api.test/m");
}

#[test]
fn a_recorded_call_with_another_query_or_body_is_stale() {
    let posting = |query: &str, body: Value| {
        let fetch = json!({"url": format!("{API}/n?{query}"), "method": "POST", "body": body});
        json!({"tools": [wrapper("t", fetch), sound("other")]})
    };
    let body = |query: &str, id: u32| json!({"jsonrpc": "2.0", "id": id, "query": query});
    let project = recorded(posting("state=open&timestamp=1", body("name", 1)), json!({"n": 1}));
    project.script(posting("timestamp=2&state=open", body("name", 9)));
    project.run(REPLAY).exits(0).finds(&[]);
    for (script, difference) in [
        (posting("stat=open&timestamp=1", body("name", 1)), "was `open`, and is absent"),
        (posting("state=open&timstamp=1", body("name", 1)), "`?timestamp` was `1`, and is absent"),
        (posting("state=open&timestamp=1&sort_key=name", body("name", 1)), "`?sort_key` was absent"),
        (posting("state=open&timestamp=1", body("nmae", 1)), "`/query` was `name`, and is `nmae`"),
    ] {
        project.script(script);
        project.run(REPLAY).exits(1).finds(&["UPSTREAM-002 recorded"]).says(difference);
    }
}

#[test]
fn a_value_of_another_type_or_a_time_in_the_place_of_a_date_is_another_request() {
    let posting = |limit: Value, since: &str| {
        let fetch = json!({"url": format!("{API}/n"), "method": "POST", "body": {"limit": limit, "since": since}});
        json!({"tools": [wrapper("t", fetch), sound("other")]})
    };
    let project = recorded(posting(json!(5), "2024-01-01"), json!({"n": 1}));
    project.script(posting(json!(5), "2031-12-31"));
    project.run(REPLAY).exits(0).finds(&[]);
    for (script, difference) in [
        (posting(json!("5"), "2024-01-01"), r#"`/limit` was `5`, and is `"5"`"#),
        (posting(json!(5), "2024-01-01T00:00:00Z"), "`/since` was `2024-01-01`"),
    ] {
        project.script(script);
        project.run(REPLAY).exits(1).finds(&["UPSTREAM-002 recorded"]).says(difference);
    }
}

fn statistics(events: u32) -> Value {
    json!({"url": "https://auth.test/batch", "method": "POST", "body": {"events": events}, "optional": true})
}

/// Its first call has a further request, as when a timer fires meanwhile.
fn with_timer(project: &Project, tool: Value, own: &[Value], events: u32) {
    let first = with(tool.clone(), json!({"fetch": ([&[statistics(events)], own].concat())}));
    project.script(json!({"tools": [with(tool.clone(), json!({"sequence": [first, tool]}))]}));
    project.write("calls.log", "");
}

#[test]
fn a_timer_s_request_to_another_host_is_not_the_call_s() {
    let (tool, own) = (wrapper("t", json!("/n")), [json!(format!("{API}/n"))]);
    let project = recorded(json!({"tools": [tool]}), json!({"n": 1}));
    with_timer(&project, tool.clone(), &own, 1);
    project.run(REPLAY).exits(0).finds(&[]);

    with_timer(&project, tool.clone(), &own, 1);
    project.run("check --record api.har --ca-bundle ca.pem -- FIXTURE").exits(0).says("2 requests");
    with_timer(&project, tool, &own, 2);
    project.run(REPLAY).exits(0).finds(&[]);

    let project = project.suite(&format!("    upstream: api.har\n{}", calls(&["local"])));
    with_timer(&project, with(sound("local"), json!({"then": result(json!({"n": 1}))})), &[], 1);
    project.run("run").exits(0).finds(&[]);
}

#[test]
fn a_call_s_own_request_to_a_second_host_still_counts() {
    let script = |events: u32| {
        let tool = wrapper("t", json!([statistics(events), format!("{API}/n")]));
        json!({"tools": [tool, sound("other")]})
    };
    let project = recorded(script(1), json!({"n": 1}));
    project.script(script(2));
    project.run(REPLAY).exits(1).finds(&["UPSTREAM-002 recorded"]);
    project.script(json!({"tools": [wrapper("t", json!("https://registry.test/n")), sound("other")]}));
    project.run(REPLAY).exits(1).says("error[UPSTREAM-002]");
}
