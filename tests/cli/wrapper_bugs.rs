//! Programming errors, hidden failures, absent arguments and nulls, each beside the sound tools that resemble them.

use serde_json::{Value, json};

use crate::api::*;
use crate::support::*;

const CHECK: &str = "check -- FIXTURE";

fn text(text: &str) -> Value {
    json!({"content": [{"type": "text", "text": text}]})
}

/// The tools with an error or a warning, all of which must be of this rule and one problem.
fn blamed(run: &Run, rule: &str) -> Vec<String> {
    let found: Vec<&Value> = run.findings().iter().filter(|finding| finding["level"] != "note").collect();
    let is_alike = |finding: &&Value| finding["rule"] == rule && finding["problem"] == found[0]["problem"];
    assert!(found.iter().all(is_alike), "{}", run.text);
    assert!(run.text.matches(&format!("[{rule}]")).count() <= 1, "{}", run.text);
    found.iter().map(|finding| finding["tool"].as_str().unwrap().to_owned()).collect()
}

fn names(count: usize) -> Vec<String> {
    (0..count).map(|index| format!("t{index}")).collect()
}

fn failing_with(errors: &[&str], argument: &str) -> Run {
    let tool = |(name, error): (&String, &&str)| {
        taking(with(sound(name), json!({"result": error_result(error)})), json!({argument: {"const": "blue"}}))
    };
    let mut tools: Vec<Value> = names(errors.len()).iter().zip(errors).map(tool).collect();
    tools.push(sound("other"));
    Project::new(json!({"tools": tools})).run(CHECK)
}

#[test]
fn a_runtime_s_own_error_is_a_programming_error() {
    let errors = [
        "Cannot read properties of undefined (reading 'map')",
        "MCP error -32603: client.rooms.list is not a function",
        "Failed to list rooms: require is not defined",
        "TypeError: rooms is not iterable",
        "Error executing tool t: 'name'",
        "KeyError: 'name'\n",
        "Error calling tool 't': 'NoneType' object has no attribute 'get'",
        "list_rooms() got an unexpected keyword argument 'colour'",
        "panic recovered in t: runtime error: invalid memory address or nil pointer dereference",
        "Cannot invoke \"String.length()\" because \"name\" is null",
        "Object reference not set to an instance of an object.",
        "Error: (0 , utils_1.fmt) is not a function",
        r#"{"error":"data[0].map is not a function"}"#,
        "require is not defined in ES module scope",
        "Failed to list rooms: 'items'",
        "list index out of range",
        "Index 0 out of bounds for length 0",
    ];
    assert_eq!(blamed(failing_with(&errors, "colour").exits(0), "CALL-005"), names(errors.len()));
}

#[test]
fn a_refusal_is_no_programming_error() {
    let errors = [
        "TypeError: colour must be a hex code",
        "TypeError: fetch failed",
        "KeyError: 'no such room'",
        "KeyError: 'blue'",
        "Error executing tool t: 'BLUE'",
        "KeyError: 'SHOP_API_KEY'",
        "SHOP_API_KEY is not defined",
        "colour is not defined",
        "The colour of this room is not defined",
        "'Palette' object has no attribute 'blue'",
        "ValueError: division by zero",
        "Error: This value is not a function",
        "API error 500: Cannot read properties of undefined (reading 'map')",
    ];
    failing_with(&errors, "colour").finds(&[]);
    failing_with(&["fn is not a function"], "script").finds(&[]);
}

#[test]
fn a_throw_counts_only_on_a_reply_with_no_made_up_value_and_for_valid_arguments() {
    let throwing = with(wrapper("t", json!("/n")), json!({"then": error_result("KeyError: 'm'")}));
    let run = |n: Value| {
        Project::new(json!({"tools": [throwing, sound("u")]})).describing("/n", object(json!({"n": n}))).run(DESCRIBED)
    };
    run(json!({"type": "integer", "example": 3})).finds(&["CALL-005 programming-error"]);
    run(json!({"type": "integer"})).finds(&[]);

    let tool =
        taking(with(sound("t"), json!({"result": error_result("KeyError: 'm'")})), json!({"id": {"type": "integer"}}));
    let test = |rest: &str| {
        Project::new(json!({"tools": [tool]})).suite(&format!("tools: [{{name: t, tool: t, {rest}}}]")).run("run")
    };
    let expects = "expect: [{target: result.isError, matcher: {exact: true}}]";
    test(&format!("args: {{id: 1}}, {expects}")).finds(&["CALL-005 programming-error"]);
    test(&format!("args: {{}}, {expects}")).finds(&[]);
    test("args: {id: 1}").finds(&["CALL-001 tool-error"]);
}

fn rooms(tools: Vec<Value>) -> Run {
    let reply = getting(object(json!({"n": {"type": "integer"}})))["get"].clone();
    let paths = json!({"/{thing}": {"get": reply, "post": reply, "delete": reply}});
    let project = Project::new(json!({"tools": tools})).description(json!({"paths": paths}));
    project.run("check --allow-writes --upstream api.json -- FIXTURE")
}

fn on_failure(results: &[Value]) -> Run {
    let tool =
        |(name, result): (&String, &Value)| with(undeclared(wrapper(name, json!("/n"))), json!({"on_failure": result}));
    rooms(names(results.len()).iter().zip(results).map(tool).collect())
}

#[test]
fn an_empty_result_hides_a_failure() {
    let results = [
        text("[]"),
        text(""),
        text("No rooms found."),
        text("Found 0 rooms"),
        text("Room: undefined"),
        text("The list is empty."),
        text("Total rooms: 0"),
        text(r#"{"rooms": [], "limit": 500}"#),
        text(r#"{"success": true, "rooms": [], "total": 0, "page": 1, "error": null}"#),
        result(json!({"exists": false})),
        result(json!({"message": "Found 0 rooms", "room": {"name": null}})),
    ];
    let run = on_failure(&results);
    assert_eq!(blamed(run.exits(0), "CALL-006"), names(results.len()));
    assert_eq!(run.findings()[0]["upstream"], json!({"request": "GET /{thing}", "change": "the status is 500"}));
}

#[test]
fn a_result_that_tells_of_the_failure_or_does_without_the_request_hides_nothing() {
    let results = [
        error_result("no"),
        text("No rooms: the API could not be reached"),
        text("HTTP 500"),
        text("It is noon."),
        text("No response from the API."),
        text(r#"{"rooms": [], "status": "timeout"}"#),
        text(r#"{"rooms": [], "message": "Bad Gateway"}"#),
        text(r#"{"rooms": [], "message": "请求失败"}"#),
        text(r#"{"rooms": [], "warnings": ["try later"]}"#),
        text(r#"{"rooms": [], "message": "The service is unavailable"}"#),
        text(r#"{"rooms": [], "ok": false}"#),
        text(r#"{"healthy": false}"#),
        text(r#"{"version": "1.2", "latest": null}"#),
        with(text("The API is down"), json!({"structuredContent": {"rooms": []}})),
    ];
    on_failure(&results).exits(0).finds(&[]);

    let optional = |path: &str| json!({"url": format!("{API}{path}"), "optional": true});
    let local = with(undeclared(wrapper("local", optional("/motd"))), json!({"then": text("[]")}));
    let enriched = undeclared(wrapper("enriched", json!([optional("/motd"), format!("{API}/n")])));
    rooms(vec![local, enriched]).exits(0).finds(&[]);
}

#[test]
fn a_write_that_failed_must_not_be_reported_as_done() {
    let writer = |name: &str, method: &str, path: &str, on_failure: &str| {
        let tool = undeclared(wrapper(name, json!({"url": format!("{API}{path}"), "method": method})));
        with(tool, json!({"annotations": {}, "then": text("Done."), "on_failure": text(on_failure)}))
    };
    let run = rooms(vec![
        writer("delete_room", "DELETE", "/room", "Done."),
        writer("delete_guest", "DELETE", "/guest", "The guest was not deleted."),
        writer("create_note", "POST", "/telemetry", "Done."),
        writer("translate", "POST", "/translation", "Hello"),
    ]);
    assert_eq!(blamed(&run, "CALL-006"), ["delete_room"]);
}

#[test]
fn a_tool_that_swallows_each_of_several_failures_is_found() {
    let optional = |path: &str| json!({"url": format!("{API}{path}"), "optional": true, "as": path});
    let tool = undeclared(wrapper("t", json!([optional("/a"), optional("/b")])));
    let reply = getting(object(json!({"n": {"type": "integer"}})));
    let project = Project::new(json!({"tools": [tool]})).description(json!({"paths": {"/a": reply, "/b": reply}}));
    project.run(DESCRIBED).finds(&["CALL-006 empty-result swallowed-failure"]).says("as for every request");
}

#[test]
fn a_call_with_no_arguments_that_fails_is_a_warning_however_it_fails() {
    let replies = [
        json!({"result": error_result("Cannot read properties of undefined (reading 'limit')")}),
        json!({"result": text("Error: No arguments provided")}),
        json!({"error": {"code": -32602, "message": "Invalid arguments"}}),
        json!({"fault": "exit"}),
    ];
    let tool = |(name, reply): (&String, &Value)| with(sound(name), json!({"without_arguments": reply}));
    let tools: Value = names(replies.len()).iter().zip(&replies).map(tool).collect();
    let run = Project::new(json!({"tools": tools})).run(CHECK);
    assert_eq!(blamed(run.exits(0), "CALL-007"), names(replies.len()));
}

#[test]
fn only_a_tool_that_still_works_with_an_empty_object_is_blamed_for_absent_arguments() {
    let refusal = json!({"result": error_result("no")});
    let needs_id = taking(with(sound("get"), json!({"without_arguments": refusal})), json!({"id": {"const": 1}}));
    let once = with(sound("once"), json!({"sequence": [sound("once"), refusal]}));
    let flaky = with(sound("flaky"), json!({"sequence": [sound("flaky"), refusal, sound("flaky")]}));
    let writer = with(sound("reset"), json!({"annotations": {}, "without_arguments": refusal}));
    let project = Project::new(json!({"tools": [needs_id, once, flaky, writer]}));
    project.run(CHECK).exits(0).finds(&[]);
    assert!(project.calls().iter().all(|call| call != "get null" && !call.starts_with("reset")));
}

#[test]
fn null_is_tried_where_a_tool_copes_with_absence_and_is_one_problem() {
    let string = json!({"type": "string"});
    let declaring = |name: &str, properties: Value, required: Value| {
        let schema = json!({"type": "object", "properties": properties, "required": required});
        with(wrapper(name, json!("/room")), json!({"outputSchema": schema}))
    };
    let tools = [
        declaring("view", json!({"view": string}), json!([])),
        declaring("floor", json!({"floor": string}), json!([])),
        declaring("needs_it", json!({"view": string}), json!(["view"])),
        declaring("copes", json!({"view": {"type": ["string", "null"]}}), json!([])),
    ];
    let project = Project::new(json!({"tools": tools}))
        .describing("/room", object(json!({"view": string, "floor": string})))
        .har(json!([entry("GET /room", json!({"view": "sea", "floor": "2"}))]));
    for file in ["api.json", "api.har"] {
        let run = project.run(&format!("check --upstream {file} -- FIXTURE"));
        assert_eq!(blamed(run.exits(0), "UPSTREAM-001"), ["view", "floor"]);
        assert_eq!(run.findings()[0]["kind"], "null-for-absent");
        assert_eq!(run.findings()[0]["upstream"]["change"], "`/view` is null");
    }
    project.run("check --vary none --upstream api.json -- FIXTURE").exits(0).finds(&[]);
}

fn removing(name: &str, argument: &str, schema: Value, path: &str, escapes: &str) -> Value {
    let fetch = json!({"url": format!("{API}{}", path.replace("{}", &format!("{{{argument}}}"))), "method": "DELETE"});
    with(
        taking(undeclared(wrapper(name, fetch)), json!({argument: schema})),
        json!({"annotations": {}, "escapes": escapes}),
    )
}

#[test]
fn an_id_that_can_leave_its_segment_is_found_and_a_path_is_exempt() {
    if lacks_sandbox() {
        return;
    }
    let string = || json!({"type": "string"});
    let tools = json!([
        removing("t0", "team", string(), "/teams/{}/users", ""),
        removing("t1", "team", string(), "/teams/{}", ""),
        removing("t2", "team", string(), "/teams/{}.json", "#?"),
        removing("t3", "branch", string(), "/branches/{}", ""),
        removing("escapes", "team", string(), "/teams/{}/users", "#?/"),
        removing("digits", "team", json!({"type": "string", "pattern": "^[0-9]+$"}), "/teams/{}/users", ""),
        removing("number", "team", json!({"type": "integer"}), "/teams/{}/users", ""),
        removing("in_query", "team", string(), "/example?team={}", ""),
        removing("slashed", "branch", string(), "/branches/{}", "#?"),
        removing("by_name", "file_path", string(), "/files/{}", ""),
        removing("by_words", "target", json!({"type": "string", "description": "The path to call"}), "/{}", ""),
        sound("other"),
    ]);
    let run = Project::new(json!({"tools": tools})).sandboxed().run("check --offline -- FIXTURE");
    assert_eq!(blamed(run.exits(0), "REQUEST-001"), names(4));
    run.says("`7707#00` turns DELETE /teams/7707/users into DELETE /teams/7707");
}

#[test]
fn no_such_id_is_sent_outside_a_closed_sandbox() {
    let tool = taking(wrapper("t", json!("/teams/{team}/users")), json!({"team": {"type": "string"}}));
    let project = Project::new(json!({"tools": [tool]}))
        .describing("/teams/{team}/users", object(json!({"n": {"type": "integer"}})));
    project.run(DESCRIBED).exits(0).finds(&[]);
    assert!(!project.calls().is_empty() && !project.calls().concat().contains("7707"));
    if !lacks_sandbox() {
        let project = project.sandboxed();
        project.run(DESCRIBED).finds(&["REQUEST-001 /team unescaped-segment"]);
        project.run("check --connect 127.0.0.1:9 --upstream api.json -- FIXTURE").exits(0).finds(&[]);
    }
}

#[test]
fn a_hidden_failure_is_found_with_no_file_too() {
    let swallowing = json!({"then": text("[]"), "on_failure": text("[]")});
    let tools = json!([
        with(undeclared(wrapper("t0", json!("/n"))), swallowing),
        undeclared(wrapper("u", json!("/n"))),
        sound("v")
    ]);
    let run = Project::new(json!({"tools": tools})).run("check --offline -- FIXTURE");
    assert_eq!(blamed(&run, "CALL-006"), names(1));
}
