//! A made-up value excuses a fault only if the fault is shown to depend on it.

use serde_json::{Value, json};

use crate::api::*;
use crate::support::*;

const BASE: &str = "check --vary none --upstream api.json -- FIXTURE";

/// Both values of the API's reply are made up.
fn wrapping(tool: Value) -> Project {
    let reply = object(json!({"n": {"type": "integer"}, "label": {"type": "string"}}));
    Project::new(json!({"tools": [tool]})).describing("/n", reply)
}

fn tool_with(more: Value) -> Value {
    with(wrapper("t", json!("/n")), more)
}

fn refusal(issue: &str) -> String {
    format!("MCP error -32602: Output validation error: Invalid structured content for tool t: {issue}")
}

fn rules(run: &Run) -> Vec<&str> {
    let findings = run.findings().iter().filter(|finding| finding["level"] != "note");
    findings.map(|finding| finding["rule"].as_str().unwrap()).collect()
}

#[test]
fn a_fault_that_no_other_value_cures_is_an_error() {
    let pydantic =
        "Error executing tool t: 1 validation error for tOutput\nn\n  Field required [type=missing, input_value={}]";
    for reply in [
        result(json!({})),
        result(json!({"n": "one"})),
        result(json!({"n": null})),
        json!({"content": [{"type": "text", "text": "done"}]}),
        error_result(&refusal("Invalid input: expected number, received undefined at n")),
        error_result(&refusal("Invalid input: expected number, received string at n")),
        error_result(&refusal("Invalid input: expected number, received null at n")),
        error_result("Output validation error: outputSchema defined but no structured output returned"),
        error_result(pydantic),
    ] {
        let run = wrapping(tool_with(json!({"then": reply}))).run(BASE);
        assert_eq!(rules(run.exits(1)), ["SCHEMA-006"], "{}", run.text);
    }
}

#[test]
fn a_fault_that_goes_away_with_another_value_is_a_warning_even_behind_a_cache() {
    for caches in [false, true] {
        let parsing = json!({"numbers": ["/label"], "pick": "/label", "wrap": "n", "caches": caches});
        let run = wrapping(tool_with(parsing)).run(BASE);
        assert_eq!(rules(run.exits(0)), ["UPSTREAM-001"], "{}", run.text);
        assert_eq!(run.findings()[0]["upstream"]["change"], "the value of `/label` was made up");

        let otherwise = refusal("Invalid input: expected number, received undefined at n");
        let demands = json!({"at": "/label", "matches": r"^\d+$", "otherwise": otherwise});
        let run = wrapping(tool_with(json!({"demands": demands, "caches": caches}))).run(BASE);
        assert_eq!(rules(run.exits(0)), ["UPSTREAM-001"], "{}", run.text);
    }
}

#[test]
fn a_made_up_value_excuses_its_own_fault_and_no_other() {
    let declared = object(json!({"label": {"enum": ["red"]}, "count": {"type": "integer"}}));
    let run = wrapping(tool_with(json!({"outputSchema": declared}))).run(BASE);
    let mut found = rules(run.exits(1));
    found.sort();
    assert_eq!(found, ["SCHEMA-006", "UPSTREAM-001"], "{}", run.text);
}

#[test]
fn a_test_of_a_writer_is_repeated_only_if_its_write_ended_at_the_stand_in() {
    let calls_made = |method: &str| {
        let fetch = json!({"url": format!("{API}/n"), "method": method});
        let tool = with(wrapper("t", fetch), json!({"annotations": {}, "then": result(json!({}))}));
        let operation = getting(object(json!({"label": {"type": "string"}})))["get"].clone();
        let project = Project::new(json!({"tools": [tool]}))
            .description(json!({"paths": {"/n": {"get": operation, "post": operation}}}))
            .suite(&format!("    upstream: api.json\n{}", calls(&["t"])));
        assert_eq!(rules(project.run("run").exits(1)), ["SCHEMA-006"]);
        project.assert_no_process_left();
        project.calls().len()
    };
    assert_eq!(calls_made("GET"), 1);
    assert!(calls_made("POST") > 1);
}

#[test]
fn an_example_that_breaks_its_format_is_not_used() {
    for (format, example, declared) in [
        ("url", "https://<your-inn>/rooms/1", "uri"),
        ("date-time", "yesterday", "date-time"),
        ("dateTime", "2020-01-01 10:00", "date-time"),
        ("uuid", "abc-123", "uuid"),
        ("email", "nobody", "email"),
    ] {
        let tool = tool_with(json!({"outputSchema": object(json!({"v": {"type": "string", "format": declared}}))}));
        let own = object(json!({"v": {"type": "string", "format": format, "example": example}}));
        let whole =
            with(object(json!({"v": {"type": "string", "format": format}})), json!({"example": {"v": example}}));
        for reply in [own, whole] {
            Project::new(json!({"tools": [tool]})).describing("/n", reply).run(BASE).exits(0).finds(&[]);
        }
    }
    let link = "https://inn.test/rooms/1";
    let tool = tool_with(json!({"outputSchema": object(json!({"v": {"const": link}}))}));
    let reply = object(json!({"v": {"type": "string", "format": "url", "example": link}}));
    Project::new(json!({"tools": [tool]})).describing("/n", reply).run(BASE).exits(0).finds(&[]);
}

#[test]
fn a_constant_is_not_excused_by_a_made_up_value_of_a_like_name() {
    let reply = object(json!({"name": {"type": "string"}, "state": {"type": "string"}, "meta": {"type": "object"}}));
    for (declared, given) in [
        (json!({"state": {"enum": ["open"]}}), json!({"state": "OPEN"})),
        (json!({"name_count": {"type": "integer"}}), json!({"name_count": null})),
        (json!({"meta": object(json!({"n": {"type": "integer"}}))}), json!({"meta": {"n": "3"}})),
        (json!({"has_more": {"type": "boolean"}}), json!({})),
    ] {
        let tool = tool_with(json!({"outputSchema": object(declared), "then": result(given)}));
        let run = Project::new(json!({"tools": [tool]})).describing("/n", reply.clone()).run(BASE);
        assert_eq!(rules(run.exits(1)), ["SCHEMA-006"], "{}", run.text);
    }
}

#[test]
fn a_cursor_that_was_left_out_to_end_the_list_is_no_error() {
    let cursor = json!({"next_cursor": {"type": "string"}, "n": {"type": "integer", "example": 1}});
    let tool = tool_with(json!({"outputSchema": object(cursor.clone())}));
    let project =
        Project::new(json!({"tools": [tool]})).describing("/n", json!({"type": "object", "properties": cursor}));
    assert_eq!(rules(project.run(BASE).exits(0).says("the last page")), ["UPSTREAM-001"]);
}
