//! `check` and `init`: calls with no suite.

use serde_json::{Value, json};

use crate::support::*;

fn taking(tool: Value, input: Value) -> Value {
    with(tool, json!({"inputSchema": input}))
}

/// `get_order` succeeds only for the id that `list_orders` gives.
fn shop() -> Project {
    let orders = object(json!({"orders": {"type": "array", "items": object(json!({"id": {"type": "string"}}))}}));
    let get = with(
        sound("get_order"),
        json!({"result": error_result("unknown order"), "when": [with(sound(""), json!({"args": {"orderId": "ord_81"}}))]}),
    );
    let writes = with(sound("delete_order"), json!({"annotations": {}}));
    let by_id = object(json!({"orderId": {"type": "string"}}));
    Project::new(
        json!({"tools": [taking(get, by_id.clone()), taking(writes, by_id), tool("list_orders", orders, json!({"orders": [{"id": "ord_81"}]}))]}),
    )
}

#[test]
fn a_tool_that_is_not_marked_read_only_is_never_called_unasked() {
    let marked = |name: &str, annotations| with(sound(name), json!({"annotations": annotations}));
    let tools = json!([
        sound("safe"),
        marked("get_a", json!({"readOnlyHint": false})),
        marked("get_b", json!(null)),
        marked("get_c", json!({"readOnlyHint": "true"}))
    ]);
    let project = Project::calling(json!({"tools": tools}));
    project
        .run("check -- FIXTURE")
        .finds(&["WIRE-004 null-member null-member", "WIRE-004 wrong-value malformed-list"])
        .has_statuses("passed skipped failed failed")
        .says("also: get_b, get_c")
        .says("--allow-writes");
    project.run("check --config mcpvouch.yml").exits(1);
    project.run("init --output new.yml -- FIXTURE").exits(0);
    assert!(project.calls().iter().all(|call| call.starts_with("safe ")));
    let called = |flags: &str| -> Vec<bool> {
        let run = project.run(&format!("check {flags} -- FIXTURE"));
        run.report["tools"].as_array().unwrap().iter().map(|tool| tool["called"] == true).collect()
    };
    assert_eq!(called("--allow 'get_[ab]'"), [true, true, true, false]);
    assert_eq!(called("--allow-writes"), [true; 4]);
}

#[test]
fn checking_nothing_is_no_pass() {
    for tool in [
        with(sound("t"), json!({"annotations": {}})),
        with(sound("t"), json!({"result": error_result("no")})),
        json!({"name": "untyped", "annotations": {"readOnlyHint": true}, "result": {"content": []}}),
    ] {
        Project::new(json!({"tools": [tool]})).run("check -- FIXTURE").exits(1).finds(&["COVER-002 nothing"]);
    }
    let unmarked = Project::new(json!({"tools": [{"name": "t", "result": {"content": []}}]}));
    unmarked.run("check -- FIXTURE").exits(1).says("No tool was called. Set `readOnlyHint").says("mcpvouch infer");
    assert!(!unmarked.run("check --allow t -- FIXTURE").says("mcpvouch infer").text.contains("No tool was called"));
    Project::new(json!({"die_at_start": "no"})).run("check -- FIXTURE").exits(3).finds(&["CALL-002 crash"]);
}

#[test]
fn a_value_from_one_result_unlocks_another_tool_but_never_reaches_one_that_deletes() {
    let project = shop();
    project.run("check --allow-writes -- FIXTURE").exits(0).has_statuses("passed passed passed").finds(&[]);
    assert!(!project.calls().contains(&r#"delete_order {"orderId":"ord_81"}"#.to_owned()));
}

#[test]
fn drift_is_found_in_each_kind_of_corner_and_reported_once_with_a_test_to_paste() {
    let input = json!({"type": "object", "required": ["query"], "properties": {
        "query": {"type": "string"}, "mode": {"enum": ["a", "b", "rare"]}, "verbose": {"type": "boolean"},
        "limit": {"type": "integer", "minimum": 2, "maximum": 50}, "tags": {"type": "array", "items": {"type": "string"}},
    }});
    for corner in [
        json!({"mode": "rare"}),
        json!({"verbose": true}),
        json!({"limit": 50}),
        json!({"limit": 2}),
        json!({"tags": []}),
        json!({"query": ""}),
    ] {
        let tool = with(
            taking(sound("search"), input.clone()),
            json!({"when": [with(drifting(""), json!({"args": corner}))]}),
        );
        let project = Project::new(json!({"tools": [tool]}));
        let run = project.run("check -- FIXTURE");
        let test =
            run.exits(1).finds(&["SCHEMA-006 mismatch /n wrong-type"]).findings()[0]["reproduce"].as_str().unwrap();
        assert!(test.lines().count() <= 5, "{test}");
        assert!(project.calls().len() <= 25);
        project.suite(&format!("tools:\n{test}")).run("run").finds(&["SCHEMA-006 mismatch /n wrong-type"]);
    }
}

#[test]
fn the_calls_depend_on_the_seed_alone_and_keep_to_the_budget() {
    let input = object(json!({"name": {"type": "string"}, "size": {"enum": [1, 2, 3, 4, 5, 6]}}));
    let calls = |flags: &str| {
        let project = Project::new(json!({"tools": [taking(sound("t"), input.clone())]}));
        project.run(&format!("check {flags} -- FIXTURE")).exits(0);
        project.calls()
    };
    assert_eq!(calls("--seed 1"), calls("--seed 1"));
    assert_ne!(calls("--seed 1"), calls("--seed 2"));
    assert_eq!(calls("--max-calls 3").len(), 3);
    assert!(calls("--arg name=42 --arg t.size=6").iter().all(|call| call == r#"t {"name":"42","size":6}"#));
}

#[test]
fn an_error_is_no_finding_but_a_rejection_or_a_crash_is() {
    let replying = |name: &str, reply| with(sound(name), reply);
    let tools = json!([
        replying("errs", json!({"error": {"code": -32602, "message": "no"}})),
        replying("rejects", json!({"result": error_result("Output validation error: x")})),
        replying("dies", json!({"fault": "exit"})),
        sound("t")
    ]);
    let run = Project::new(json!({"tools": tools})).run("check -- FIXTURE");
    run.exits(3)
        .has_statuses("skipped failed errored passed")
        .finds(&["SCHEMA-006 server-rejected server-rejected", "CALL-002 crash"]);
}

#[test]
fn a_tool_s_own_failed_validation_of_an_output_field_is_a_warning() {
    let zod = |key: &str| format!("{:#}", json!([{"code": "invalid_type", "path": [key], "message": "Invalid"}]));
    let pydantic = "Error executing tool t: 1 validation error for Count\nn\n  Input should be a valid integer";
    for (text, argument, wanted) in [
        (zod("n"), "q", &["CALL-003 /n"][..]),
        (pydantic.into(), "q", &["CALL-003 /n"]),
        (zod("n"), "n", &[]),
        (zod("other"), "q", &[]),
        (format!("Invalid input: {}", zod("n")), "q", &["CALL-003 /n"]),
        (json!({"error": format!("Failed: {}", zod("n"))}).to_string(), "q", &["CALL-003 /n"]),
        (format!("Invalid arguments for tool t: {}", zod("n")), "q", &[]),
    ] {
        let failing = taking(with(sound("t"), json!({"result": error_result(&text)})), object(json!({argument: {}})));
        Project::new(json!({"tools": [failing, sound("u")]})).run("check -- FIXTURE").exits(0).finds(wanted);
    }
}

#[test]
fn words_on_the_wrong_side_of_the_dashes_get_advice() {
    let project = Project::calling(json!({"tools": [sound("t")]}));
    project.run("check node index.js").exits(2).says("command goes after `--`");
    project.run("check http://localhost/mcp").exits(2).says("`--url`");
    assert!(!project.run("run --allow-writes").exits(2).text.contains("-- --allow-writes"));
    project.run("check -- FIXTURE --sarif out.sarif").exits(0).says("`--sarif` goes to the server");
    project.run("run -- FIXTURE").exits(2).says("is a program").says("--command");
    project.run("run -- --verbose").exits(0);
}

#[test]
fn running_out_of_time_is_no_pass_for_a_tool_without_a_result() {
    let project = Project::new(json!({"tools": [sound("a"), with(sound("b"), json!({"fault": "hang"}))]}));
    project.run("check --max-time 2 -- FIXTURE").exits(3).has_statuses("passed errored").says("`--max-time` ran out");
}

#[test]
fn running_out_of_time_ends_the_calls_but_does_not_excuse_a_hang() {
    let project = |reply: Value| {
        let modes = object(json!({"mode": {"enum": ["a", "b", "c", "d", "e", "f"]}}));
        Project::new(json!({"tools": [taking(with(sound("t"), json!({"sequence": [sound("t"), reply]})), modes)]}))
    };
    project(json!({"fault": "hang"})).run("check --max-time 1 -- FIXTURE").exits(3).says("while a call had no reply");
    let run = project(with(sound("t"), json!({"delay_ms": 300}))).run("check --max-time 1 -- FIXTURE");
    assert_eq!(run.exits(0).says("left some calls unmade").report["exhaustive"], false);
}

#[test]
fn a_suite_gives_starting_points_and_ignores() {
    let locked = with(
        sound("t"),
        json!({"result": error_result("no"), "when": [with(drifting(""), json!({"args": {"code": "open sesame"}}))]}),
    );
    let project = Project::new(json!({"tools": [taking(locked, object(json!({"code": {"type": "string"}})))]}))
        .suite("tools: [{name: t, tool: t, args: {code: open sesame}}]\n");
    project.run("check --config mcpvouch.yml").finds(&["SCHEMA-006 mismatch /n wrong-type"]);
    project.write("mcpvouch.yml", &(project.read("mcpvouch.yml") + "ignore: [{rule: SCHEMA-006, reason: known}]"));
    project.run("check").exits(0);
}

#[test]
fn init_writes_a_suite_that_passes_with_captures_in_place_of_seen_values() {
    let mut project = shop();
    project.init_by_url("").exits(0).says("3 tests, and 1 to fill in");
    let suite = project.read("mcpvouch.yml");
    assert!(
        suite.contains("orderId: ${capture:orderId}")
            && suite.contains("orderId: result.structuredContent.orders[0].id")
            && !suite.contains("ord_81"),
        "{suite}"
    );
    project.run("run").exits(0).has_statuses("passed passed passed skipped");
    project.run("init -- FIXTURE").exits(2).says("exists already");
    assert_eq!(project.read("mcpvouch.yml"), suite);
}

#[test]
fn init_writes_no_secret() {
    let mut project = Project::new(json!({"http": "json", "bearer": "the-real-token", "tools": [sound("t")]}))
        .env("SHOP_KEY", "held-in-a-variable");
    let server = project.serve();
    let run = project.run(&format!(
        "init --url {} --header 'Authorization=Bearer the-real-token' --header X-Key=held-in-a-variable",
        server.url
    ));
    let suite = project.read("mcpvouch.yml");
    assert!(!suite.contains("the-real-token") && suite.contains("X-Key: ${secret:SHOP_KEY}"), "{suite}");
    run.exits(0).says("MCP_AUTHORIZATION_1");
    project.run("run --var MCP_AUTHORIZATION_1=the-real-token").exits(0);
}

#[test]
fn many_options_do_not_crowd_out_the_query_that_matches_nothing() {
    let switches = (0..12).map(|n| (format!("flag{n}"), json!({"type": "boolean", "default": false})));
    let texts = (0..6).map(|n| (format!("option{n}"), json!({"type": "string"})));
    let properties = with(switches.chain(texts).collect(), json!({"query": {"type": "string"}}));
    let input = json!({"type": "object", "properties": properties, "required": ["query"]});
    let when = with(drifting(""), json!({"args": {"query": "qzjxwvqzjx"}}));
    let project =
        Project::new(json!({"tools": [with(sound("search"), json!({"inputSchema": input, "when": [when]}))]}));
    for seed in 0..3 {
        project.run(&format!("check --seed {seed} -- FIXTURE")).exits(1).finds(&["SCHEMA-006 mismatch /n wrong-type"]);
    }
}
