//! Every rule has a case that fires, and a near miss. Listing a rule is what demands them.

use serde_json::{Value, json};

use crate::api::*;
use crate::support::*;

/// The report of the rule's case, which differs from its near miss only where it says `pick`.
fn case(rule: &str, fires: bool) -> Run {
    let pick = |firing: Value, near_miss: Value| if fires { firing } else { near_miss };
    let text = |firing: &'static str, near_miss: &'static str| if fires { firing } else { near_miss };
    let field = |schema: Value, value: Value| run_value(object(json!({"n": schema})), json!({"n": value}));
    let one = |more: Value| run_tools(json!([with(sound("t"), more)]));
    let suite =
        |more: Value, rest: &str| Project::new(json!({"tools": [with(sound("t"), more)]})).suite(rest).run("run");
    let output = |schema: Value| json!({"outputSchema": object(json!({"n": schema}))});
    let changed = |old: Value, new: Value| {
        let project = Project::new(json!({"tools": [with(sound("t"), old)]}));
        project.run("snapshot --output old.json -- FIXTURE").exits(0);
        project.script(json!({"tools": [with(sound("t"), new)]}));
        project.run("snapshot --output new.json -- FIXTURE").exits(0);
        project.run("diff old.json new.json")
    };
    let replayed = |tool: Value| {
        let entries = json!([of_call(entry("GET /n", json!({"n": 1})), "t", json!({}))]);
        Project::new(json!({"tools": [tool]})).har(entries).run("check --upstream api.har -- FIXTURE")
    };
    let integer = json!({"type": "integer"});
    let listed = |tools: Value| Project::new(json!({"tools": tools})).run("check -- FIXTURE");
    let input = |schema: Value| listed(json!([with(sound("t"), json!({"inputSchema": schema}))]));
    let parameter = |schema: Value| input(object(json!({"p": schema})));
    let block = |block: Value| one(json!({"result": with(result(json!({"n": 1})), json!({"content": [block]}))}));
    match rule {
        "SCHEMA-006" => field(integer, pick(json!(1.5), json!(1.0))),
        "EXPECT-001" => suite(
            json!({}),
            &format!(
                "tools: [{{name: t, tool: t, expect: [{{target: result.structuredContent.n, matcher: {{exact: {}}}}}]}}]",
                text("2", "1")
            ),
        ),
        "EXPECT-002" => {
            let test = format!(
                "tools: [{{name: t, tool: t, expect: [{{target: result.structuredContent.roles, matcher: {{not: {{contains: {}}}}}}}]}}]",
                text("root", "[root]")
            );
            suite(json!({"result": result(json!({"n": 1, "roles": ["admin"]}))}), &test)
        }
        "CALL-001" => one(json!({"result": with(result(json!({"n": 1})), json!({"isError": fires}))})),
        "CALL-002" => one(pick(json!({"fault": "exit"}), json!({"delay_ms": 20}))),
        "CALL-003" => {
            let issues = json!([{"code": "invalid_type", "path": [text("n", "other")]}]);
            let tool = with(sound("t"), json!({"result": error_result(&format!("{issues:#}"))}));
            Project::new(json!({"tools": [tool]})).run("check -- FIXTURE")
        }
        "CALL-004" => run_value(json!({"type": "object"}), json!({"error": pick(json!("down"), Value::Null)})),
        "SHAPE-001" => {
            let listing = |n: Value| json!({"tools": [tool("t", json!({"type": "object"}), json!({"n": n}))]});
            let project = Project::new(listing(json!(1)));
            project.run("snapshot --observe --output old.json -- FIXTURE").exits(0);
            project.script(listing(pick(json!("1"), json!(1.5))));
            project.run("check --baseline old.json -- FIXTURE")
        }
        "INPUT-001" => suite(
            json!({"inputSchema": object(json!({"id": integer}))}),
            &format!("tools: [{{name: t, tool: t, args: {{id: {}}}}}]", text("'1'", "1")),
        ),
        "WIRE-001" => one(json!({"raw": format!(r#"{{"content":[],"x":{}}}"#, text("NaN", "\"NaN\""))})),
        "WIRE-002" => one(json!({"before": text("starting", r#"{"jsonrpc":"2.0","method":"notifications/message"}"#)})),
        "WIRE-003" => {
            Project::new(json!({"tools": [sound("t"), with(sound("t"), pick(output(json!({})), json!({})))]}))
                .run("check -- FIXTURE")
        }
        "INPUT-002" => parameter(json!({"type": text("int", "integer")})),
        "WIRE-004" => one(json!({"description": pick(Value::Null, json!("Counts."))})),
        "WIRE-005" => block(json!({"type": "text", "text": pick(json!(1), json!("1"))})),
        "WIRE-006" => {
            Project::calling(json!({"reply_id": text("\"@ID@\"", "@ID@.0"), "tools": [sound("t")]})).run("run")
        }
        "WIRE-007" => {
            let method = text("notifications/initialized", "notifications/unsent");
            Project::calling(
                json!({"methods": {method: {"result": {}}}, "tools": [with(sound("t"), json!({"delay_ms": 300}))]}),
            )
            .run("run")
        }
        "HOST-001" => listed(json!([sound(&"t".repeat(64 + usize::from(fires)))])),
        "HOST-002" => listed(json!([sound(text("a.b", "a-b"))])),
        "HOST-003" => listed(json!([sound("t"), sound(text("t", "T"))])),
        "HOST-004" => parameter(pick(json!({"type": "array"}), json!({"type": "array", "items": {}}))),
        "HOST-005" => input(with(object(json!({"anyOf": {}})), pick(json!({"anyOf": [{}]}), json!({})))),
        "HOST-006" => input(object(json!({text("$top", "top"): object(json!({"$inner": {}}))}))),
        "HOST-007" => one(pick(json!({"description": ""}), json!({}))),
        "HOST-008" => parameter(json!({"enum": pick(json!([]), json!(["a"]))})),
        "HOST-009" => {
            let items = json!({"p": {"items": pick(json!([{}]), json!({}))}});
            input(with(object(items), json!({"$schema": "http://json-schema.org/draft-07/schema#"})))
        }
        "HOST-010" => block(json!({"type": "image", "data": "/9j/4AAQ", "mimeType": text("image/jpg", "image/jpeg")})),
        "HOST-011" => input(json!({"type": "object", "additionalProperties": fires})),
        "PORT-001" => field(json!({"format": "date-time"}), json!(text("2026-04-02T09:15:30", "2026-04-02T09:15:30Z"))),
        "PORT-002" => {
            let dialect = format!("http://json-schema.org/draft-0{}/schema#", text("4", "7"));
            run_value(json!({"type": "object", "$schema": dialect}), json!({}))
        }
        "PORT-003" => field(json!({"pattern": text("(?P<x>a)", "(?<x>a)")}), json!("a")),
        "PORT-004" => {
            let schema = |id: &str, title: &str| json!({"type": "object", "$id": format!("urn:{id}"), "title": title});
            run_tools(json!([
                tool("a", schema("a", "A"), json!({})),
                tool("b", schema(text("a", "b"), "B"), json!({}))
            ]))
        }
        "PORT-005" => field(pick(json!(true), json!({})), json!(1)),
        "PORT-006" => field(json!({"prefixItems": [integer], "items": !fires}), json!([1])),
        "PORT-007" => field(with(json!({"nullable": true}), pick(json!({}), integer)), json!(1)),
        "PORT-008" => one(
            json!({"result": with(error_result("no"), json!({"structuredContent": {"n": pick(json!("1"), json!(1))}}))}),
        ),
        "PORT-009" => field(integer, json!((1_u64 << 53) + u64::from(fires))),
        "PORT-010" => one(
            json!({"result": {"structuredContent": {"n": 1}, "content": [{"type": "text", "text": text(" ", "1")}]}}),
        ),
        "PORT-011" => field(json!({"description": text("required", "required for paging")}), json!(1)),
        "PORT-012" => field(pick(json!({"id": "N"}), json!({"properties": {"id": {}}})), json!(1)),
        "BREAK-001" => changed(json!({}), json!({"name": text("u", "t")})),
        "BREAK-002" => {
            changed(json!({}), output(json!({"type": pick(json!(["integer", "null"]), json!(["integer"]))})))
        }
        "BREAK-003" => {
            changed(output(json!({"enum": [1, 2]})), output(json!({"enum": pick(json!([1, 2, 3]), json!([1]))})))
        }
        "BREAK-004" => {
            let input = |required: Value| json!({"inputSchema": with(object(json!({"id": {}})), json!({"required": required}))});
            changed(input(json!([])), input(pick(json!(["id"]), json!([]))))
        }
        "BREAK-005" => changed(json!({}), json!({"annotations": {"readOnlyHint": !fires, "idempotentHint": true}})),
        "BREAK-006" => changed(output(json!({"format": "date"})), output(json!({"format": text("time", "date")}))),
        "BREAK-007" => {
            changed(output(json!({"enum": [1, 2]})), output(json!({"enum": pick(json!([1]), json!([1, 2]))})))
        }
        "BREAK-008" => replayed(with(wrapper("t", json!("/n")), json!({"needs": [text("/m", "/n")]}))),
        "BREAK-009" => {
            changed(json!({"description": "Counts."}), json!({"description": text("Counts twice.", " Counts.\n")}))
        }
        "UPSTREAM-001" => Project::new(json!({"tools": [wrapper("t", json!("/n"))]}))
            .describing("/n", object(json!({"n": {"type": "integer", "nullable": fires}})))
            .run(DESCRIBED),
        "UPSTREAM-002" => replayed(wrapper("t", json!(text("/m", "/n?page=1")))),
        "COVER-001" => Project::new(
            json!({"tools": [sound("t"), with(sound("u"), pick(json!({}), json!({"outputSchema": null})))]}),
        )
        .suite(&calls(&["t"]))
        .run("run"),
        "COVER-002" => Project::new(json!({"tools": [sound("t"), sound("u")]}))
            .suite(&calls(&["t"]))
            .run(&format!("run --min-coverage {}", text("51", "50"))),
        "IGNORE-001" => {
            suite(pick(json!({}), drifting("t")), &(calls(&["t"]) + "ignore: [{rule: SCHEMA-006, reason: known}]"))
        }
        _ => panic!("{rule} is listed, and needs a case that fires and a near miss"),
    }
}

#[test]
fn every_listed_rule_fires_on_its_case_and_not_on_its_near_miss() {
    let listed = Project::new(json!({})).run("explain").text;
    let rules: Vec<&str> = listed.lines().filter_map(|line| line.split(' ').next()).collect();
    assert!(rules.contains(&"SCHEMA-006"), "{listed}");
    for (rule, fires) in rules.into_iter().flat_map(|rule| [(rule, true), (rule, false)]) {
        let run = case(rule, fires);
        assert_eq!(run.findings().iter().any(|finding| finding["rule"] == rule), fires, "{rule}:\n{}", run.text);
    }
}
