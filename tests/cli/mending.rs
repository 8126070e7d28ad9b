//! Replies that are changed until the server accepts them.

use serde_json::{Value, json};

use crate::api::*;
use crate::support::*;

const UNVARIED: &str = "check --vary none --upstream api.json -- FIXTURE";
const OFFLINE: &str = "check --offline -- FIXTURE";
pub const NO_LIST: &str = r#"[{"code":"invalid_type","expected":"array","received":"object","path":[],"message":"Expected array, received object"}]"#;

/// A tool with no schema that asks for `/NAME`. Each of `insists` is a pointer, a pattern for the JSON there, and the
/// error to give otherwise.
pub fn insisting(name: &str, insists: Value) -> Value {
    with(undeclared(wrapper(name, json!(format!("/{name}")))), json!({"insists": insists}))
}

fn worked(run: &Run) -> Vec<&str> {
    let tools = run.report["tools"].as_array().unwrap().iter();
    tools.filter(|tool| tool["successes"] != 0).map(|tool| tool["name"].as_str().unwrap()).collect()
}

fn refusals(run: &Run) -> Vec<&Value> {
    run.findings().iter().filter(|finding| finding["rule"] == "UPSTREAM-004").collect()
}

fn pydantic(path: &str, message: &str, code: &str, input: &str) -> String {
    format!(
        "Error executing tool t: 1 validation error for Item\n{path}  {message} [type={code}, input_value=..., input_type={input}]\n    \
         For further information visit https://errors.pydantic.dev/2.14/v/{code}"
    )
}

/// One tool for each case, whose operation gives the same item.
fn described(cases: &[Value]) -> Project {
    let tags = json!({"type": "array", "items": object(json!({"n": {"type": "string"}}))});
    let item = object(json!({"id": {"type": "integer"}, "name": {"type": "string"}, "tags": tags}));
    let names = || (0..cases.len()).map(|index| format!("t{index}"));
    let tools: Value = names().zip(cases).map(|(name, case)| insisting(&name, json!([case]))).collect();
    let paths: Value = names().map(|name| (format!("/{name}"), getting(item.clone()))).collect();
    Project::new(json!({"tools": tools})).description(json!({"paths": paths}))
}

#[test]
fn each_validator_s_error_is_followed() {
    let jackson = |fault: &str, chain: &str| {
        format!("{fault}\n at [Source: REDACTED; line: 1] (through reference chain: {chain})")
    };
    let cases = [
        json!(["", r"^\[\{", NO_LIST]),
        json!(["", r"^\[\{", json!({"error": NO_LIST}).to_string()]),
        json!(["", r"^\[\{", "Invalid arguments: : Invalid input: expected array, received object"]),
        json!(["", r"^\[\{", "Cannot read the reply: Expected array, received object"]),
        json!([
            "/id",
            "^\"",
            r#"[{"expected":"string","code":"invalid_type","path":["id"],"message":"Invalid input: expected string, received number"}]"#
        ]),
        json!([
            "/name",
            "open",
            r#"[{"code":"invalid_value","values":["open","shut"],"path":["name"],"message":"no"}]"#
        ]),
        json!(["/name", "open", "name: Invalid enum value. Expected 'open' | 'shut', received 'example'"]),
        json!(["/name", "https", "\u{2716} Invalid URL\n  \u{2192} at name"]),
        json!(["/name", r"^\[\]", "Invalid arguments: name: Invalid input"]),
        json!(["/tags/0/m", "^true|false", r#"Validation error: Required at "tags[0].m""#]),
        json!(["/name", "absent", "Unrecognized key: \"name\""]),
        json!(["/id", "^7", "id: Too small: expected number to be >=7"]),
        json!(["/tags/0/m", "example", pydantic("m\n", "Field required", "missing", "dict")]),
        json!(["/name", "^1", pydantic("name.int\n", "Input should be a valid integer", "int_parsing", "str")]),
        json!(["/name", "open", pydantic("name\n", "Input should be 'open' or 'shut'", "literal_error", "str")]),
        json!([
            "/name",
            "T12",
            pydantic("name\n", "Input should be a valid datetime", "datetime_from_date_parsing", "str")
        ]),
        json!(["", r"^\[\{", pydantic("", "Input should be a valid list", "list_type", "dict")]),
        json!(["", r"^\[\{", "decoding: json: cannot unmarshal object into Go value of type []main.Item"]),
        json!(["/tags/0/n", "^1", "json: cannot unmarshal string into Go struct field Tag.tags.n of type int64"]),
        json!([
            "/name",
            "T12",
            r#"parsing time "example" as "2006-01-02T15:04:05Z07:00": cannot parse "example" as "2006""#
        ]),
        json!([
            "",
            r"^\[\{",
            "Cannot deserialize value of type `java.util.ArrayList<a.Item>` from Object value (token `JsonToken.START_OBJECT`)"
        ]),
        json!([
            "/tags/0/n",
            "^1",
            jackson(
                "Cannot deserialize value of type `int` from String \"example\": not a valid `int` value",
                r#"a.Item["tags"]->java.util.ArrayList[0]->a.Tag["n"]"#
            )
        ]),
        json!([
            "/id",
            "absent",
            jackson("Unrecognized field \"id\" (class a.Item), not marked as ignorable", r#"a.Item["id"]"#)
        ]),
    ];
    let run = described(&cases).run(UNVARIED);
    let all: Vec<String> = (0..cases.len()).map(|index| format!("t{index}")).collect();
    assert_eq!(worked(run.finds(&["COVER-002 nothing"])), all, "{}", run.text);
    assert_eq!(refusals(&run).len(), cases.len(), "{}", run.text);
    assert_eq!(refusals(&run)[0]["upstream"]["change"], "accepted once the body is a list");
}

#[test]
fn a_reply_from_a_file_follows_nothing_but_a_validator_that_it_can_satisfy() {
    let cases = [
        json!(["/m", "^[^a]", "KeyError: 'm'"]),
        json!(["", r"^\[", "data.map is not a function"]),
        json!(["/ok", "true", "the request failed"]),
        json!(["", "never", NO_LIST]),
    ];
    let run = described(&cases).run(UNVARIED);
    assert!(worked(&run).is_empty() && refusals(&run).is_empty(), "{}", run.text);

    let error = r#"Output validation error: [{"code":"invalid_type","expected":"number","received":"undefined","path":["n"],"message":"Required"}]"#;
    let tool = with(wrapper("t", json!("/n")), json!({"insists": [["/n", "1", error]]}));
    let project = Project::new(json!({"tools": [tool]})).describing("/n", object(json!({"m": {"const": 1}})));
    let run = project.run(UNVARIED);
    assert!(refusals(run.exits(1).says("SCHEMA-006")).is_empty());
}

#[test]
fn a_refused_example_is_a_warning_and_a_test_still_fails_on_it() {
    let project = Project::new(json!({"tools": [insisting("n", json!([["", r"^\[", NO_LIST]])), sound("u")]}))
        .describing("/n", with(object(json!({"a": {"type": "integer"}})), json!({"example": {"a": 3}})));
    project.run(UNVARIED).exits(0).finds(&["UPSTREAM-004 example"]);
    project.suite(&calls(&["n"])).run("run --explore --upstream api.json").exits(1).says("CALL-001");
}

#[test]
fn a_recorded_or_varied_reply_is_left_as_it_is() {
    let tools = json!([insisting("n", json!([["", r"^\[", NO_LIST]]))]);
    let project = Project::new(json!({"tools": tools})).har(json!([entry("GET /n", json!({"a": 1}))]));
    assert!(worked(&project.run("check --upstream api.har -- FIXTURE")).is_empty());

    let insists = json!([["", r"^\[", NO_LIST], ["/0/a", "^[^n]", "0.a: Expected number, received null"]]);
    let project = Project::new(json!({"tools": [insisting("n", insists)]}))
        .describing("/n", object(json!({"a": {"type": "integer"}})));
    let run = project.run(DESCRIBED);
    let varied = run
        .findings()
        .iter()
        .find(|finding| finding["rule"] == "UPSTREAM-001")
        .unwrap_or_else(|| panic!("{}", run.text));
    // Its test has the accepted reply too, or it would fail for another reason.
    let project = project.suite(&format!("tools:\n{}", varied["reproduce"].as_str().unwrap()));
    project.run("run --upstream api.json").exits(1).says("received null");
}

fn learners() -> Value {
    let two = json!({"fetch": [format!("{API}/me"), format!("{API}/cached")], "caches": true});
    json!([
        insisting(
            "keys",
            json!([
                ["/user", "^[^a]", "Error executing tool t: 'user'"],
                ["/user", r"^\{", "string indices must be integers, not 'str'"],
                ["/user/login", "^[^a]", "KeyError: 'login'"],
            ])
        ),
        insisting("own", json!([["/room", ".", r#"Expected the body to be a dictionary with a key "room""#]])),
        insisting("rooms", json!([["/rooms", r"^\[", "Cannot read properties of undefined (reading 'map')"]])),
        insisting("list", json!([["", r"^\[", "data.map is not a function"], ["/0/id", r"^\d", "0.id: Required"]])),
        insisting(
            "tree",
            json!([
                ["/children", "^[^a]", "children: Required"],
                ["/children", r"^\[", "children: Expected array, received string"],
                ["/children/0", r"^\{", "children.0: Expected object, received string"],
                ["/children/0/children", "^[^a]", "children.0.children: Required"],
                ["/children/0/children", r"^\[\]", "children.0.children: Expected array, received string"],
            ])
        ),
        insisting("signs", json!([["/ok", "true", "Slack said no"]])),
        with(insisting("cached", json!([["", r"^\[", NO_LIST]])), two),
        with(wrapper("typed", json!("/typed")), json!({"needs": ["/n"]})),
        insisting("hopeless", json!([["", "never", "the room is closed"]])),
    ])
}

#[test]
fn with_no_file_replies_are_learned_and_check_nothing() {
    let project = Project::new(json!({"tools": learners()}));
    let run = project.run(OFFLINE);
    assert_eq!(worked(&run), ["keys", "own", "rooms", "list", "tree", "signs", "cached", "typed"], "{}", run.text);
    assert!(run.report["tools"].as_array().unwrap().iter().all(|tool| tool["results"] == 0), "{}", run.text);
    assert!(refusals(&run).is_empty() && !run.text.contains("SCHEMA-006"), "{}", run.text);
    assert!(
        run.findings().iter().any(|finding| finding["tool"] == "hopeless" && finding["detail"] == "the room is closed")
    );
    assert!(project.calls().iter().filter(|call| call.starts_with("hopeless")).count() < 20);
    let counts = |run: &Run| run.report["tools"].to_string();
    assert_eq!(counts(&project.run("check --offline --parallel 3 -- FIXTURE")), counts(&run));
}

#[test]
fn a_baseline_whose_learned_reply_lacks_a_key_is_only_out_of_date() {
    let script = |more: Value| json!({"tools": [insisting("n", json!([["", r"^\[", NO_LIST], more]))]});
    let project = Project::new(script(json!(["/0/id", "1", "0.id: Required"])));
    project.run("check --offline --baseline kept --accept -- FIXTURE").exits(0);
    let gate = || project.run("check --offline --baseline kept -- FIXTURE");
    gate().exits(0).finds(&[]);
    project.script(script(json!(["/0/name", "example", "KeyError: 'name'"])));
    gate().exits(0).finds(&[]).says("out of date");
    // No guess may dodge a new fault, as an empty reply would.
    project.script(script(json!(["", r"^\[\]|^\{", "Assignment to constant variable."])));
    gate().exits(1).says("BREAK-008");
}
