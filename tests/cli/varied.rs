//! `check` against changed replies, and a test's `upstream` key.

use serde_json::{Value, json};

use crate::api::*;
use crate::support::*;

const SUITE: &str = "    upstream: api.json\n";

fn untyped(name: &str, url: &str, more: Value) -> Value {
    with(undeclared(wrapper(name, json!(url))), more)
}

fn nullable() -> Value {
    object(json!({"n": {"type": "integer", "nullable": true}}))
}

fn of_tool(more: Value, described: Value) -> Project {
    Project::new(json!({"tools": [with(wrapper("t", json!("/n")), more)]})).describing("/n", described)
}

/// Each error and warning, as its rule, its tool and its change.
fn changes(run: &Run) -> Vec<String> {
    let brief = |finding: &Value| {
        [&finding["rule"], &finding["tool"], &finding["upstream"]["change"]]
            .map(|part| part.as_str().unwrap_or("-"))
            .join(" ")
    };
    run.findings().iter().filter(|finding| finding["level"] != "note").map(brief).collect()
}

#[test]
fn each_kind_of_change_is_tried_when_asked_for() {
    let text = json!({"type": "string"});
    let described = json!({"type": "object", "required": ["n", "state", "size", "loose"], "properties": {
        "n": {"type": "integer", "nullable": true},
        "state": {"enum": ["open", "shut"], "example": "open"},
        "size": {"oneOf": [{"type": "integer"}, text]},
        "note": text,
        "id": {"type": "string", "readOnly": true},
        "loose": {"properties": {"a": text}},
    }});
    let declared = object(
        json!({"n": {"type": "integer"}, "state": {"const": "open"}, "size": {"type": "integer"}, "note": {}, "id": {}, "loose": {"required": ["a"]}}),
    );
    let project = of_tool(json!({"outputSchema": with(declared, json!({"additionalProperties": false}))}), described);
    let run = project.run(DESCRIBED);
    let likely = [
        "the body has a new key",
        "`/n` is null",
        "`/state` is \"shut\"",
        "`/size` is \"example\"",
        "`/note` is absent",
    ];
    let mut found = changes(run.exits(0));
    found.sort();
    let mut wanted = likely.map(|change| format!("UPSTREAM-001 t {change}"));
    wanted.sort();
    assert_eq!(found, wanted);

    let all = changes(project.run("check --vary all --upstream api.json -- FIXTURE").exits(0));
    for change in ["`/id` is absent", "`/loose/a` is absent", "`/size` is null"] {
        assert!(all.contains(&format!("UPSTREAM-001 t {change}")), "{change}: {all:#?}");
    }
    project.run("check --vary none --upstream api.json -- FIXTURE").exits(0).finds(&[]);
    project.run("check --fail-on warning --upstream api.json -- FIXTURE").exits(1);

    let state = object(json!({"state": {"type": "string", "enum": ["open", "shut"]}}));
    let project = of_tool(json!({"outputSchema": state}), state);
    project.run(DESCRIBED).finds(&[]);
    let all = changes(&project.run("check --vary all --upstream api.json -- FIXTURE"));
    assert!(all.iter().any(|change| change.ends_with("`/state` is a string that its enum does not list")), "{all:?}");
}

#[test]
fn a_tool_may_refuse_or_wait_on_another_status_but_not_trip_over_it() {
    let refusing = |name, at, error| untyped(name, "/n", json!({"insists": [[at, "OK|red", error]]}));
    let tools = [
        refusing("tells", "/status", "Geocoding failed: the quota is used up"),
        untyped("waits", "/n", json!({"polls_ms": 100, "polls_until": "OK"})),
        refusing("trips", "/status", "Cannot read properties of undefined (reading 'label')"),
        refusing("lacks", "/status", "'DENIED' is not a valid Status"),
        refusing("picky", "/colour", "No such colour"),
    ];
    let described = object(json!({"status": {"enum": ["OK", "DENIED"]}, "colour": {"enum": ["red", "blue"]}}));
    let run = Project::new(json!({"tools": tools})).describing("/n", described).run(DESCRIBED);
    let mut found = changes(run.exits(0));
    found.sort();
    let wanted = [r#"lacks `/status` is "DENIED""#, r#"picky `/colour` is "blue""#, r#"trips `/status` is "DENIED""#];
    assert_eq!(found, wanted.map(|change| format!("UPSTREAM-001 {change}")));
}

#[test]
fn one_change_of_many_is_found_in_few_calls_and_an_untyped_tool_counts_as_checked() {
    let fields = (0..200).map(|index| (format!("f{index}"), json!({"type": "integer", "nullable": true}))).collect();
    let project = Project::new(json!({"tools": [untyped("t", "/n", json!({"needs": ["/f137"]}))]}))
        .describing("/n", object(fields));
    let run = project.run(DESCRIBED);
    assert_eq!(changes(run.exits(0).says("203 changes")), ["UPSTREAM-001 t `/f137` is null"]);
    assert!(project.calls().len() < 30, "{}", project.calls().len());
    project.run("check --vary none --upstream api.json -- FIXTURE").exits(1).says("COVER-002");
}

#[test]
fn an_error_is_a_fair_answer_to_a_failure_or_an_empty_list_but_a_bad_result_or_a_crash_is_not() {
    let listed = object(json!({"n": {"type": "integer"}, "items": {"type": "array", "items": {"type": "integer"}}}));
    of_tool(json!({"needs": ["/items/0"]}), listed.clone()).run(DESCRIBED).exits(0).finds(&[]);
    let careless = of_tool(json!({"careless": true}), listed.clone()).run(DESCRIBED);
    assert_eq!(changes(careless.exits(1)), ["SCHEMA-006 t the status is 404"]);
    let fatal = of_tool(json!({"fatal": true}), listed).run(DESCRIBED);
    assert_eq!(changes(&fatal), ["CALL-002 t the status is 404"]);
    assert_ne!(fatal.code, 0);
}

#[test]
fn a_crash_on_a_change_is_a_warning() {
    let project = of_tool(json!({"fatal": true, "careless": true, "needs": ["/n"]}), nullable());
    assert!(changes(&project.run(DESCRIBED)).contains(&"UPSTREAM-001 t `/n` is null".to_owned()));
}

#[test]
fn a_cache_hides_no_change_and_keeps_none() {
    let tools = ["a", "b"].map(|name| with(wrapper(name, json!("/n")), json!({"caches": true})));
    let run = Project::new(json!({"tools": tools})).describing("/n", nullable()).run(DESCRIBED);
    assert_eq!(changes(run.exits(0)), ["UPSTREAM-001 a `/n` is null", "UPSTREAM-001 b `/n` is null"]);
}

#[test]
fn a_status_that_is_retried_is_abandoned_once_and_is_no_finding() {
    let tools = ["a", "b"].map(|name| with(wrapper(name, json!(format!("/{name}"))), json!({"retries": true})));
    let project =
        Project::new(json!({"tools": tools})).describing("/{name}", object(json!({"n": {"type": "integer"}})));
    project.run(DESCRIBED).exits(0).finds(&[]).has_statuses("passed passed").says("seems to retry the status 500");
    let got = |request: &str| project.fetches().contains(&format!("GET {API}{request}"));
    assert!(got("/a 500") && got("/b 404") && !got("/b 500"));
    project.assert_no_process_left();
}

#[test]
fn a_shared_component_is_one_problem_in_any_number_of_lanes_and_shards() {
    let user = json!({"$ref": "#/components/schemas/user"});
    let paths = json!({"/a": getting(object(json!({"author": user}))), "/b": getting(object(json!({"editor": user})))});
    let tools =
        [untyped("a", "/a", json!({"needs": ["/author/n"]})), untyped("b", "/b", json!({"needs": ["/editor/n"]}))];
    let project = Project::new(json!({"tools": tools}))
        .description(json!({"paths": paths, "components": {"schemas": {"user": nullable()}}}));
    let run = project.run(DESCRIBED);
    assert_eq!(changes(&run), ["UPSTREAM-001 a `/author/n` is null", "UPSTREAM-001 b `/editor/n` is null"]);
    assert_eq!(run.text.matches("[UPSTREAM-001]").count(), 1, "{}", run.text);
    assert_eq!(project.run("check --parallel 2 --upstream api.json -- FIXTURE").findings(), run.findings());
    for shard in [1, 2] {
        project.run(&format!("check --shard {shard}/2 --json {shard}.json --upstream api.json -- FIXTURE")).exits(0);
    }
    assert_eq!(changes(project.run("merge 1.json 2.json").exits(0)), changes(&run));
}

#[test]
fn varied_results_count_toward_coverage() {
    let project = of_tool(json!({"outputSchema": object(json!({"n": {"type": ["integer", "null"]}}))}), nullable());
    let reached = |flags: &str| {
        let run = project.run(&format!("check {flags} --upstream api.json -- FIXTURE"));
        run.finds(&[]).report["tools"][0]["coverage"].as_array().unwrap().iter().all(|part| part["reached"] == true)
    };
    assert!(reached("") && !reached("--vary none"));
}

#[test]
fn a_finding_reproduces_as_a_test_until_the_tool_is_mended() {
    let tool =
        |n: Value| with(wrapper("t", json!("/n")), json!({"outputSchema": object(json!({"n": n})), "caches": true}));
    let project = Project::new(json!({"tools": [tool(json!({"type": "integer"}))]})).describing("/n", nullable());
    let test = project.run(DESCRIBED).findings()[0]["reproduce"].as_str().unwrap().to_owned();
    let project =
        project.suite(&format!("{SUITE}tools:\n- {{name: before, tool: t}}\n{test}- {{name: after, tool: t}}\n"));
    project.run("run").exits(1).has_statuses("passed failed passed");
    project.script(json!({"tools": [tool(json!({"type": ["integer", "null"]}))]}));
    project.run("run").exits(0).has_statuses("passed passed passed");
}

#[test]
fn a_test_may_set_remove_or_fail_and_must_change_something() {
    let run = |change: &str| {
        let tests = format!("{SUITE}tools:\n  - {{name: t, tool: t, upstream: {{{change}}}}}\n");
        of_tool(json!({}), nullable()).suite(&tests).run("run")
    };
    run("request: GET /n, set: {/n: 2}").exits(0);
    run("request: GET /n, status: 503").exits(0);
    run("request: GET /n, remove: [/n]").exits(1).says("SCHEMA-006");
    run("request: GET /m, status: 404").exits(1).finds(&["UPSTREAM-002 change"]).says("requests made: GET /n");
    run("request: GET /n, remove: [/m]").exits(1).finds(&["UPSTREAM-002 change"]);
    for (change, cause) in [
        ("request: /n, status: 404", "not a method and a path"),
        ("request: GET /n", "changes nothing"),
        ("request: GET /n, status: 200", "from 400 to 599"),
        ("request: GET /n, set: {n: 1}", "not a JSON Pointer"),
        ("request: GET /n, status: 404, remove: [/n]", "excludes"),
    ] {
        run(change).exits(2).says(cause).says("mcpvouch.yml:6");
    }
    let tests = "tools: [{name: t, tool: t, upstream: {request: GET /n, status: 404}}]";
    of_tool(json!({}), nullable()).suite(tests).run("run").exits(2).says("no upstream file");
}

#[test]
fn recording_and_snapshot_vary_nothing() {
    let tests = "tools: [{name: plain, tool: t}, {name: changed, tool: t, upstream: {request: GET /n, status: 404}}]";
    let mut project = of_tool(json!({}), nullable());
    project.run("snapshot --upstream api.json -- FIXTURE").exits(0);
    project.api(|_| json!({"n": 1}));
    project.run("check --vary all --record api.har --ca-bundle ca.pem -- FIXTURE").exits(0).finds(&[]);
    let project = project.suite(tests);
    project.run("run --record api.har --ca-bundle ca.pem").has_statuses("passed skipped");
    assert_eq!(project.fetches(), vec![format!("GET {API}/n 200"); 2]);
}

#[test]
fn an_error_that_is_sent_as_a_success_is_no_result_with_a_change_or_without() {
    let run = |needs: &str| {
        Project::new(json!({"tools": [untyped("t", "/n", json!({"needs": [needs], "unflagged": true}))]}))
            .describing("/n", nullable())
            .run(DESCRIBED)
    };
    assert_eq!(changes(run("/n").says("Error: cannot read /n")), ["UPSTREAM-001 t `/n` is null"]);
    run("/m").finds(&["COVER-002 nothing"]);
}
