//! `--upstream` with descriptions: the file, the match and the base reply.

use serde_json::{Value, json};

use crate::api::*;
use crate::support::*;

const BASE: &str = "check --vary none --upstream api.json -- FIXTURE";

fn counted(n: i64) -> Value {
    object(json!({"n": {"type": "integer", "example": n}}))
}

fn demanding(name: &str, url: &str, n: Value) -> Value {
    with(wrapper(name, json!(url)), json!({"outputSchema": object(json!({"n": n}))}))
}

#[test]
fn each_dialect_gives_the_same_verdict_however_it_is_saved() {
    let reply = "content: {application/json: {schema: {$ref: 'parts/a%20node.yaml#/node'}}}";
    let dialects = [
        ("openapi: 3.0.3", reply, "type: integer, nullable: true"),
        ("openapi: 3.1.0", reply, "type: [integer, 'null']"),
        ("swagger: '2.0'", "schema: {$ref: 'parts/a%20node.yaml#/node'}", "type: integer, x-nullable: true"),
    ];
    for (version, reply, number) in dialects {
        let project = Project::new(json!({"tools": [wrapper("t", json!("/n"))]}));
        let text = format!(
            "# ours\n{version}\nx-ok: &ok\n  {reply}\npaths:\n  /n:\n    get:\n      responses:\n        200: *ok\n"
        );
        project.write(
            "spec/parts/a node.yaml",
            &format!("node: {{required: [n], properties: {{n: {{{number}}}, up: {{$ref: '#/node'}}}}}}"),
        );
        for text in [format!("\u{feff}{}", text.replace('\n', "\r\n")), text] {
            project.write("spec/api.yaml", &text);
            project
                .run("check --upstream spec/api.yaml -- FIXTURE")
                .exits(0)
                .finds(&["UPSTREAM-001 described /n null-not-allowed"]);
        }
    }
}

#[test]
fn a_bad_file_exits_2_with_its_name_and_the_cause() {
    let dangling = json!({"openapi": "3.0.3", "paths": {"/n": getting(json!({"$ref": "#/components/schemas/gone"}))}});
    let elsewhere = json!({"openapi": "3.0.3", "paths": {"/n": getting(json!({"$ref": "gone.json"}))}});
    let project = Project::new(json!({"tools": [sound("t")]}));
    for (text, cause) in [
        (&dangling.to_string()[..40], "is cut short"),
        (&dangling.to_string(), "`#/components/schemas/gone`, which does not exist"),
        (&elsewhere.to_string(), "there is no file"),
        ("openapi: 3.0.3\ninfo:\n  title: x\n", "describes no operation"),
        ("openapi: 3.0.3\npaths: {/n: [\n", "api.json:"),
        ("openapi: 4.0.0\n", "version"),
        (r#"{"kind": "discovery#restDescription", "discoveryVersion": "v1"}"#, "a Google Discovery document"),
        ("name: something else\n", "neither a HAR file nor an OpenAPI file"),
    ] {
        project.write("api.json", text);
        project.run(BASE).exits(2).says("api.json").says(cause);
    }
    assert_eq!(project.starts(), 0);
}

#[test]
fn any_host_is_answered_by_the_description_that_names_it_first_and_nothing_is_forwarded() {
    let tools = [
        demanding("ours", "/n", json!({"const": 1})),
        demanding("theirs", "https://auth.test/v2/n", json!({"const": 2})),
        demanding("named", "https://auth.test/n", json!({"const": 2})),
        demanding("unnamed", "https://registry.test/n", json!({"const": 1})),
        wrapper("missing", json!("/m")),
    ];
    let mut project = Project::new(json!({"tools": tools})).describing("/n", counted(1));
    let remote = json!({"allOf": [counted(2), {"$ref": "https://api.test/schema.json"}]});
    let other =
        json!({"openapi": "3.1.0", "servers": [{"url": "https://auth.test/v2"}], "paths": {"/n": getting(remote)}});
    project.write("other.json", &other.to_string());
    let api = project.api(|_| json!({"n": 3}));
    let run = project.run("check --upstream api.json --upstream other.json -- FIXTURE");
    run.exits(0).finds(&[]).has_statuses("passed passed passed passed skipped").says("GET https://api.test/m");
    assert!(api.take_requests().is_empty());
}

#[test]
fn a_violation_is_an_error_unless_it_rests_on_a_placeholder() {
    let verdict = |described: Value, declared: Value| {
        Project::new(json!({"tools": [demanding("t", "/n", declared)]}))
            .describing("/n", object(json!({"n": described})))
            .run(BASE)
    };
    let rule = |run: &Run| run.findings()[0]["rule"].clone();
    let (text, colours) = (json!({"type": "string"}), json!({"enum": ["red"]}));
    assert_eq!(rule(verdict(json!({"type": "string", "example": "blue"}), colours.clone()).exits(1)), "SCHEMA-006");
    assert_eq!(rule(verdict(text.clone(), json!({"type": "integer"})).exits(1)), "SCHEMA-006");
    let run = verdict(text, colours);
    assert_eq!(rule(run.exits(0)), "UPSTREAM-001");
    assert_eq!(run.findings()[0]["upstream"], json!({"request": "GET /n", "change": "the value of `/n` was made up"}));
}

#[test]
fn a_violation_on_the_reply_to_another_request_is_a_warning() {
    let replayed = |url: &str| {
        let entries = json!([entry("GET /n?kind=a&timestamp=1700000000", json!({"n": "one"}))]);
        Project::new(json!({"tools": [wrapper("t", json!(url))]}))
            .har(entries)
            .run("check --upstream api.har -- FIXTURE")
    };
    assert_eq!(replayed("/n?kind=a&timestamp=1800000000").exits(1).findings()[0]["rule"], "SCHEMA-006");
    assert_eq!(replayed("/n?kind=b").exits(0).findings()[0]["kind"], "other-request");
}

#[test]
fn a_recording_is_the_base_and_the_description_varies_it_and_fills_its_gaps() {
    let tools =
        [demanding("recorded", "/n/7", json!({"const": 5})), demanding("other", "/n/8", json!({"enum": [1, null]}))];
    let project = Project::new(json!({"tools": tools}))
        .har(json!([of_call(entry("GET /n/7", json!({"n": 5})), "recorded", json!({}))]))
        .describing("/n/{id}", object(json!({"n": {"type": "integer", "example": 1, "nullable": true}})));
    let both = "check --upstream api.har --upstream api.json -- FIXTURE";
    let run = project.run(both);
    assert_eq!(run.exits(0).has_statuses("passed passed").findings().len(), 1, "{}", run.text);
    assert_eq!(run.findings()[0]["upstream"], json!({"request": "GET /n/{id}", "change": "`/n` is null"}));

    project.script(json!({"tools": [with(wrapper("recorded", json!("/n/9")), json!({"needs": ["/m"]}))]}));
    project.run(both).exits(1).finds(&["UPSTREAM-002 recorded", "COVER-002 nothing"]);
}

#[test]
fn a_writer_needs_leave_and_then_gets_the_ids_that_the_description_gave() {
    let delete = json!({"url": format!("{API}/n/{{id}}"), "method": "DELETE"});
    let delete = with(
        taking(undeclared(wrapper("delete_thing", delete)), json!({"id": {"type": "integer"}})),
        json!({"annotations": {}}),
    );
    let list = undeclared(wrapper("list_things", json!("/n")));
    let paths = json!({"/n": getting(object(json!({"id": {"type": "integer", "example": 42}}))), "/n/{id}": {"delete": {"responses": {"204": {}}}}});
    let project = Project::new(json!({"tools": [list, delete]})).description(json!({"paths": paths}));
    project.run(DESCRIBED).exits(0);
    assert!(project.calls().iter().all(|call| call.starts_with("list_things")));
    project.run("check --allow-writes --upstream api.json -- FIXTURE").exits(0).has_statuses("passed passed");
    assert!(project.fetches().contains(&format!("DELETE {API}/n/42 204")), "{:?}", project.fetches());
}

#[test]
fn a_client_gets_a_token_from_the_url_that_the_description_names() {
    let steps = json!([{"url": "https://auth.test/token", "method": "POST"}, format!("{API}/n?with={{token_type}}")]);
    let flows = json!({"clientCredentials": {"tokenUrl": "https://auth.test/token"}});
    let members =
        json!({"paths": {"/n": getting(counted(1))}, "components": {"securitySchemes": {"oauth": {"flows": flows}}}});
    let project = Project::new(json!({"tools": [wrapper("t", steps)]})).description(members);
    project.run(DESCRIBED).exits(0).finds(&[]).has_statuses("passed");
    assert_eq!(project.fetches()[1], format!("GET {API}/n?with=Bearer 200"));
}

#[test]
fn a_tool_that_waits_for_the_reply_to_change_is_not_blamed() {
    let waiting = |pause: u64| {
        let tools = [sound("t"), with(wrapper("wait", json!("/n")), json!({"polls_ms": pause}))];
        Project::new(json!({"tools": tools})).describing("/n", counted(1))
    };
    waiting(0).run(DESCRIBED).exits(0).finds(&[]).has_statuses("passed skipped");
    waiting(100).run("check --timeout 2 --upstream api.json -- FIXTURE").exits(0).finds(&["UPSTREAM-001 placeholder"]);
}

#[test]
fn a_tool_that_refuses_the_base_reply_is_noted_with_its_error() {
    let picky = with(undeclared(wrapper("picky", json!("/n"))), json!({"needs": ["/m"]}));
    let run = Project::new(json!({"tools": [sound("t"), picky]})).describing("/n", counted(1)).run(DESCRIBED);
    run.exits(0).finds(&[]).says("gave an error on the reply from the OpenAPI file").says("cannot read /m");
}

#[test]
fn operations_on_one_path_get_their_own_replies_and_their_own_changes() {
    let asking = |target: &str| json!({"method": "POST", "url": API, "headers": {"X-Amz-Target": target}});
    let posting = |schema: Value| json!({"post": getting(schema)["get"]});
    let nullable = object(json!({"n": {"type": "integer", "example": 2, "nullable": true}}));
    let paths = json!({"/#X-Amz-Target=S.A": posting(counted(1)), "/#X-Amz-Target=S.B": posting(nullable)});
    let tools = [("a", "S.A", 1), ("b", "S.B", 2)]
        .map(|(name, target, n)| with(demanding(name, "/", json!({"const": n})), json!({"fetch": asking(target)})));
    let run = Project::new(json!({"tools": tools})).description(json!({"paths": paths})).run(DESCRIBED);
    run.exits(0).has_statuses("passed passed");
    let requests: Vec<&Value> = run.findings().iter().map(|finding| &finding["upstream"]["request"]).collect();
    assert_eq!(requests, [&json!("POST /#X-Amz-Target=S.B")]);
}

#[test]
fn a_redirect_leads_to_an_answer() {
    let moved = |headers: Value| json!({"get": {"responses": {"302": {"headers": headers}, "default": {}}}});
    let paths = json!({"/n": getting(counted(1)), "/old": moved(json!({"Location": {"example": "/n"}})), "/file": moved(json!({}))});
    let tools = [demanding("old", "/old", json!({"const": 1})), undeclared(wrapper("file", json!("/file")))];
    let project = Project::new(json!({"tools": tools})).description(json!({"paths": paths}));
    project.run(BASE).exits(0).finds(&[]).has_statuses("passed passed");
    assert!(project.fetches().iter().all(|fetch| fetch.ends_with(" 200")));
}

#[test]
fn a_reply_that_cannot_be_written_is_refused_by_name() {
    let responding = |response: Value| json!({"get": {"responses": {"200": response}}});
    for (path, cause) in [
        (
            responding(json!({"content": {"application/x-protobuf": {"schema": counted(1)}}})),
            "cannot write `application/x-protobuf`",
        ),
        (responding(json!({"$ref": "https://api.test/ok.json"})), "`https://api.test/ok.json` cannot be followed"),
        (json!({"$ref": "https://api.test/path.json"}), "`https://api.test/path.json` cannot be followed"),
        (json!({"get": {"responses": {"101": {}}}}), "another protocol"),
    ] {
        let project = Project::new(json!({"tools": [wrapper("t", json!("/n")), sound("u")]}));
        let project = project.description(json!({"paths": {"/n": path}}));
        project.run(BASE).exits(0).finds(&[]).has_statuses("skipped passed").says(cause);
    }
}
