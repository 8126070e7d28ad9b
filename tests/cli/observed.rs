//! Tools that declare no schema, or one that says little, held to what they were seen to return.

use serde_json::{Value, json};

use crate::support::*;

const OBSERVE: &str = "snapshot --observe --output seen.json -- FIXTURE";
const CHECK: &str = "check --baseline seen.json -- FIXTURE";

fn replying(name: &str, result: Value) -> Value {
    json!({"name": name, "annotations": {"readOnlyHint": true}, "result": result})
}

fn prose(name: &str, text: &str) -> Value {
    replying(name, json!({"content": [{"type": "text", "text": text}]}))
}

fn as_text(name: &str, payload: Value) -> Value {
    prose(name, &payload.to_string())
}

fn wrapped(name: &str, payload: Value) -> Value {
    tool(name, object(json!({"result": {"type": "string"}})), json!({"result": payload.to_string()}))
}

fn failing(name: &str, error: &str) -> Value {
    replying(name, error_result(error))
}

fn observed(tools: Value) -> Project {
    let project = Project::new(json!({"tools": tools}));
    project.run(OBSERVE).exits(0);
    project
}

fn after(project: &Project, tools: Value) -> Run {
    project.script(json!({"tools": tools}));
    project.run(CHECK)
}

fn diffed(project: &Project) -> Run {
    project.run("snapshot --observe --output later.json -- FIXTURE").exits(0);
    project.run("diff seen.json later.json")
}

fn order() -> Value {
    json!({"id": 4711, "customer": "Ada Lovelace", "next": null, "tags": [], "lines": [{"sku": "tea", "price": 3}],
        "by_day": {"2026-01-02": {"sold": 1}}})
}

#[test]
fn a_changed_shape_is_found_wherever_the_payload_is_and_by_diff_too() {
    let structured = |name: &str, payload: Value| replying(name, result(payload));
    let open =
        |name: &str, payload: Value| tool(name, json!({"type": "object", "additionalProperties": true}), payload);
    for carrier in [as_text, wrapped, structured, open] {
        let project = observed(json!([carrier("t", order())]));
        let saved = project.read("seen.json");
        assert!(["4711", "Ada", "tea", "2026-01"].iter().all(|value| !saved.contains(value)), "{saved}");
        project.run(CHECK).exits(0).finds(&[]).says("1 tool compared");

        let mut changed = with(
            order(),
            json!({"id": "4711", "lines": [{"sku": "tea", "unit_price": 3}], "by_day": {"2026-03-04": {}}}),
        );
        changed.as_object_mut().unwrap().remove("tags");
        let run = after(&project, json!([carrier("t", changed)]));
        run.exits(0).says("seems to be `unit_price` now").finds(&[
            "SHAPE-001 retyped /id",
            "SHAPE-001 key-gone /by_day/2026-03-04/sold",
            "SHAPE-001 key-renamed /lines/0/price",
            "SHAPE-001 key-gone /tags",
        ]);
        project.run("check --fail-on warning --baseline seen.json -- FIXTURE").exits(1);
        diffed(&project).finds(&[
            "SHAPE-001 key-gone /by_day/*/sold",
            "SHAPE-001 retyped /id",
            "SHAPE-001 key-renamed /lines/*/price",
            "SHAPE-001 key-gone /tags",
        ]);
    }
}

#[test]
fn other_data_new_keys_nulls_and_empty_lists_are_no_finding() {
    let project = observed(json!([as_text("t", order())]));
    for other in [
        json!({"id": 0.5, "next": {"page": 2}, "tags": ["a", 1], "more": true, "by_day": {"2027-05-06": {"sold": 2}, "total": 2}}),
        json!({"id": null, "customer": null, "lines": [], "by_day": {}}),
        json!({"lines": [null], "by_day": null}),
    ] {
        after(&project, json!([as_text("t", with(order(), other))])).exits(0).finds(&[]);
        diffed(&project).exits(0).finds(&[]);
    }
}

#[test]
fn a_list_sent_as_blocks_keeps_its_shape_at_any_length() {
    let blocks = |items: &[Value]| {
        let content: Value = items.iter().map(|item| json!({"type": "text", "text": item.to_string()})).collect();
        json!([replying("t", json!({"content": content})), as_text("u", json!({}))])
    };
    let project = observed(blocks(&[json!({"n": 1}), json!({"n": 2})]));
    after(&project, blocks(&[json!({"n": 3})])).exits(0).finds(&[]);
    after(&project, blocks(&[])).exits(0).finds(&[]);
    after(&project, blocks(&[json!({"n": 3}), json!({"n": "4"})])).finds(&["SHAPE-001 retyped /n"]);
}

#[test]
fn json_that_turns_to_prose_is_a_change_unless_there_was_prose_before() {
    let project = observed(json!([as_text("t", order()), sound("u")]));
    after(&project, json!([prose("t", "Order 4711"), sound("u")])).finds(&["SHAPE-001 no-json"]);
    diffed(&project).finds(&["SHAPE-001 no-json"]);

    let input = json!({"inputSchema": object(json!({"all": {"type": "boolean"}}))});
    let none = with(prose("t", "Nothing found"), json!({"args": {"all": false}}));
    let project =
        observed(json!([with(with(as_text("t", order()), input.clone()), json!({"when": [none]})), sound("u")]));
    after(&project, json!([with(prose("t", "Nothing found"), input), sound("u")])).finds(&[]).says("COVER-001");
}

#[test]
fn a_tool_that_stops_working_fails_the_run_with_its_error() {
    let others = || [sound("other"), failing("never", "no such order")];
    let tools = |tool: Value| Value::from_iter([tool].into_iter().chain(others()));
    let thrown = "TypeError: Cannot read properties of undefined (reading 'map')";
    for working in [sound("t"), as_text("t", order()), prose("t", "It is noon.")] {
        let project = observed(tools(working.clone()));
        for reply in [failing("t", thrown), prose("t", &format!("Error: {thrown}"))]
            .iter()
            .take(if working["outputSchema"].is_null() { 2 } else { 1 })
        {
            let run = after(&project, tools(with(working.clone(), reply.clone())));
            run.exits(1)
                .finds(&["BREAK-008 observed handler-threw"])
                .says(thrown)
                .has_statuses("failed passed skipped");
            diffed(&project).exits(1).finds(&["BREAK-008 observed"]);
        }
    }

    let project = observed(json!([as_text("t", order())]));
    let issues = json!([{"code": "invalid_type", "path": ["lines", 0, "price"]}]);
    after(&project, json!([failing("t", &format!("{issues:#}"))]))
        .exits(1)
        .finds(&["BREAK-008 observed /lines/0/price"]);
    after(&project, json!([as_text("t", json!({"error": "out of tea"}))]))
        .exits(1)
        .says("out of tea")
        .finds(&["CALL-004 error-as-success", "BREAK-008 observed"]);
    // A tool that is not called has not stopped.
    let writer = with(failing("t", thrown), json!({"annotations": {}}));
    let project =
        Project::new(json!({"tools": [with(writer.clone(), json!({"result": result(order())})), sound("u")]}));
    project.run("snapshot --observe --allow t --output seen.json -- FIXTURE").exits(0);
    after(&project, json!([writer, sound("u")])).exits(0).finds(&[]).says("COVER-001");
}

#[test]
fn no_network_or_no_credentials_fails_the_run_once_and_blames_no_change() {
    let getter = |tool: Value| with(tool, json!({"inputSchema": object(json!({"id": {"type": "string"}}))}));
    let project = observed(json!([
        as_text("a", order()),
        sound("b"),
        getter(as_text("get", order())),
        as_text("local", order())
    ]));
    for (error, cause) in [("fetch failed", "no-network"), ("401 Unauthorized", "no-credentials")] {
        let tools = |local: Value| {
            json!([
                failing("a", error),
                with(sound("b"), failing("b", error)),
                getter(failing("get", "no such order")),
                local
            ])
        };
        let once = format!("COVER-002 obstructed {cause}");
        after(&project, tools(as_text("local", order()))).exits(1).finds(&[&once]);
        project.run("check --min-coverage 50 --baseline seen.json -- FIXTURE").finds(&[&once]);
        after(&project, tools(failing("local", "boom"))).finds(&["BREAK-008 observed", &once]);
        after(
            &project,
            json!([
                failing("a", error),
                with(sound("b"), failing("b", error)),
                getter(failing("get", error)),
                failing("local", error)
            ]),
        )
        .finds(&[&once]);
        diffed(&project).exits(1).finds(&[&once]);
    }
}

#[test]
fn a_suite_is_held_to_the_baseline_but_for_the_errors_that_it_expects_and_shards_agree() {
    let input = json!({"inputSchema": object(json!({"id": {"type": "string"}}))});
    let expects =
        "  - {name: absent, tool: t, args: {id: x}, expect: [{target: result.isError, matcher: {exact: true}}]}\n";
    let finds = "  - {name: found, tool: t, args: {id: y}}\n";
    let project = observed(json!([with(as_text("t", order()), input.clone())]));
    let run = |tests: &str, flags: &str| {
        project.write("mcpvouch.yml", &format!("{SERVER}tools:\n{tests}"));
        project.run(&format!("run --baseline seen.json {flags}"))
    };
    project.script(json!({"tools": [with(failing("t", "boom"), input.clone())]}));
    run(expects, "").exits(0).finds(&[]);
    run(finds, "").exits(1).finds(&["CALL-001 tool-error", "BREAK-008 observed"]);
    let both = format!("{expects}{finds}");
    for shard in 1..=2 {
        run(&both, &format!("--shard {shard}/2 --json {shard}.json"));
    }
    project
        .run("merge 1.json 2.json")
        .finds(&["CALL-001 tool-error", "BREAK-008 observed"])
        .has_statuses("passed failed");

    project.script(json!({"tools": [with(as_text("t", with(order(), json!({"id": true}))), input)]}));
    run(finds, "").exits(0).finds(&["SHAPE-001 retyped /id"]);
    let ignoring = format!("{finds}ignore: [{{rule: SHAPE-001, pointer: /id, reason: known}}]\n");
    run(&ignoring, "").finds(&[]).says("1 ignored");
    project.run("run").finds(&[]);
}

#[test]
fn only_observe_calls_and_only_what_check_would() {
    let choice = json!({"inputSchema": object(json!({"unit": {"enum": ["c", "f", "k"]}}))});
    let writer = with(as_text("reset", order()), json!({"annotations": {}}));
    let project = Project::new(json!({"tools": [with(as_text("t", order()), choice), writer, sound("declared")]}));
    project.run("snapshot --output seen.json -- FIXTURE").exits(0);
    project.run("snapshot --allow-writes -- FIXTURE").exits(2).says("--observe");
    assert_eq!(project.calls(), [""; 0]);

    project.run(OBSERVE).exits(0).says("2 gave a result").says("1 shape").says("reset: not marked read-only");
    let (calls, saved) = (project.calls(), project.read("seen.json"));
    assert!(calls.len() == 4 && !calls.concat().contains("reset"), "{calls:?}");
    let tools = &serde_json::from_str::<Value>(&saved).unwrap()["servers"]["server"]["tools"];
    assert_eq!((&tools["declared"]["observed"], &tools["reset"]["observed"]), (&json!({"result": true}), &Value::Null));
    project.run(OBSERVE);
    assert_eq!(project.read("seen.json"), saved);
    project.write("calls.log", "");
    project.run("check -- FIXTURE");
    assert_eq!(Vec::from_iter(project.calls().into_iter().filter(|call| call != "declared null")), calls);

    after(&project, json!([sound("declared")])).says("mcpvouch snapshot --observe --output seen.json");
    project.run("snapshot --output seen.json -- FIXTURE").says("no longer holds a result of declared");
}

#[test]
fn a_secret_in_a_key_reaches_neither_the_snapshot_nor_the_schema() {
    let project = Project::new(json!({"tools": [as_text("t", json!({"n": 1, "@ENV@": true}))]}))
        .env("ECHOED", "sk-live-abcdefghijk")
        .env("API_KEY", "sk-live-abcdefghijk");
    project.run(OBSERVE).exits(0);
    let shown = project.read("seen.json") + &project.run("infer -- FIXTURE").text;
    assert!(shown.contains("\"n\"") && !shown.contains("abcdefghijk"), "{shown}");
    project.run(CHECK).exits(0).finds(&[]);
}

#[test]
fn infer_gives_schemas_that_pass_when_they_are_declared() {
    let tools =
        json!([as_text("get", order()), wrapped("list", json!([order()])), prose("time", "noon"), sound("declared")]);
    let project = Project::new(json!({"tools": tools}));
    let run = project.run("infer --output schemas.json -- FIXTURE");
    run.exits(0).says("get: from 1 result; unknown: /next (always null), the items of /tags").says("time: no schema");
    let schemas: Value = serde_json::from_str(&project.read("schemas.json")).unwrap();
    assert_eq!(schemas.as_object().unwrap().keys().collect::<Vec<_>>(), ["get", "list"]);
    let printed = project.command("infer -- FIXTURE").output().unwrap().stdout;
    assert_eq!(serde_json::from_slice::<Value>(&printed).unwrap(), schemas);

    let declared = [
        tool("get", schemas["get"].clone(), order()),
        tool("list", schemas["list"].clone(), json!({"result": [order()]})),
    ];
    run_tools(json!(declared)).exits(0).finds(&[]);
}

#[test]
fn a_crash_makes_an_observation_incomplete() {
    let project =
        Project::new(json!({"tools": [as_text("t", order()), with(as_text("u", order()), json!({"fault": "exit"}))]}));
    project.run(OBSERVE).exits(3).says("CALL-002");
    project.run("infer -- FIXTURE").exits(3).says("CALL-002").says("\"customer\"");
}

#[test]
fn every_report_says_what_was_really_checked() {
    Project::new(json!({"tools": [as_text("t", order())]}))
        .run("check -- FIXTURE")
        .exits(1)
        .finds(&["COVER-002 nothing"])
        .says("mcpvouch infer")
        .says("mcpvouch init");

    let with_map = tool(
        "meta",
        object(json!({"n": {"type": "integer"}, "labels": {"type": "object"}})),
        json!({"n": 1, "labels": {"a": 1}}),
    );
    let project = Project::new(
        json!({"tools": [wrapped("w", order()), tool("open", json!({"type": "object"}), order()), with_map]}),
    );
    let run = project.run("check --markdown r.md --junit r.xml --sarif r.sarif --github-output r.txt -- FIXTURE");
    run.exits(0).says("3 of 3").says("meta: /labels");
    assert_eq!(
        (&run.report["summary"]["checked_tools"], &run.report["summary"]["loose_tools"]),
        (&json!(3), &json!(2))
    );
    assert_eq!(run.report["tools"][2]["open_maps"], json!(["/labels"]));
    for report in [run.text, project.read("r.md"), project.read("r.xml"), project.read("r.sarif")] {
        assert!(report.contains("2 of those schemas accept almost anything"), "{report}");
    }
    assert!(project.read("r.md").contains("/labels") && project.read("r.txt").contains("loose_tools=2"));
}

#[test]
fn an_error_sent_as_a_success_is_no_result() {
    let offline = json!({"error": "Could not resolve host: example.com", "error_code": "NETWORK"});
    let project = Project::new(json!({"tools": [wrapped("a", offline.clone()), wrapped("b", offline.clone())]}));
    let run = project.run("check -- FIXTURE");
    run.exits(1).says("0 of 2").finds(&[
        "CALL-004 error-as-success",
        "CALL-004 error-as-success",
        "COVER-002 nothing no-network",
    ]);
    assert_eq!((run.text.matches("[CALL-004]").count(), &run.report["tools"][0]["successes"]), (1, &json!(0)));
    project.run("infer -- FIXTURE").says("{}").says("cannot reach the network");

    run_value(object(json!({"error": {"type": "string"}})), json!({"error": "the last one logged"}))
        .exits(0)
        .finds(&[]);
}

#[test]
fn an_edited_shape_that_cannot_be_read_is_refused_with_its_line() {
    let project = observed(json!([as_text("t", json!({"n": 1}))]));
    project.write("seen.json", &project.read("seen.json").replace("\"number\"", "\"numeral\""));
    project.run(CHECK).exits(2).says("\"numeral\" is no JSON type").says("line");
}

#[test]
fn the_keys_that_one_object_has_lost_are_one_problem() {
    let project = observed(json!([as_text("t", order())]));
    let run = after(&project, json!([as_text("t", json!({}))]));
    assert_eq!((run.findings().len(), run.text.matches("warning[SHAPE-001]").count()), (6, 1), "{}", run.text);
    run.says("= observed:").says("/tags: `tags` was always there");
}

#[test]
fn the_error_that_is_quoted_is_not_the_one_for_an_invented_id() {
    let taking = |tool: Value| with(tool, json!({"inputSchema": object(json!({"id": {"enum": ["a", "b"]}}))}));
    let project = observed(json!([taking(as_text("t", order()))]));
    let when = json!({"when": [{"args": {"id": "b"}, "result": error_result("the pool is closed")}]});
    let run = after(&project, json!([with(taking(failing("t", "order not found")), when)]));
    run.exits(1).finds(&["BREAK-008 observed"]).says("the pool is closed");
}
