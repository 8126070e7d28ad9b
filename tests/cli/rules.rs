//! Every rule has a case that fires, a near miss, and a snapshot of its output. Listing a rule is what demands them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use regex::Regex;
use serde_json::{Value, json};

use crate::api::*;
use crate::support::*;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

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
        "BREAK-010" => {
            let listing = |query: &str| json!([wrapper("t", json!(format!("/n?{query}")))]);
            let project =
                Project::new(json!({})).describing("/n", object(json!({"n": {"type": "integer", "example": 1}})));
            project
                .accepted(listing("state=open&limit=5"), "    upstream: api.json\n")
                .after(listing(text("limit=5", "limit=5&state=open")))
        }
        "BREAK-011" => {
            let listing = |text: &str| json!([crate::baseline::saying("t", text)]);
            Project::new(json!({}))
                .accepted(listing(r#"{"total":96}"#), "")
                .after(listing(text(r#"{"sum":96}"#, r#"{"total": 96}"#)))
        }
        "CALL-005" => {
            let error = text("TypeError: Cannot read properties of undefined (reading 'id')", "TypeError: give an id");
            listed(json!([with(sound("t"), json!({"result": error_result(error)})), sound("u")]))
        }
        "CALL-006" => {
            let on_failure = pick(result(json!({"n": 0})), error_result("the API is down"));
            Project::new(json!({"tools": [with(wrapper("t", json!("/n")), json!({"on_failure": on_failure}))]}))
                .describing("/n", object(json!({"n": integer})))
                .run(DESCRIBED)
        }
        "CALL-007" => {
            let reply = pick(error_result("expected object, received undefined"), result(json!({"n": 1})));
            listed(json!([with(sound("t"), json!({"without_arguments": {"result": reply}}))]))
        }
        "REQUEST-001" => {
            let remove = json!({"url": format!("{API}/teams/{{team}}/guests"), "method": "DELETE"});
            let tool = taking(undeclared(wrapper("remove_guests", remove)), json!({"team": {"type": "string"}}));
            let tools = json!([with(tool, json!({"annotations": {}, "escapes": text("", "#?/")})), sound("t")]);
            Project::new(json!({"tools": tools})).sandboxed().run("check --offline -- FIXTURE")
        }
        "LEAK-001" => {
            Project::calling(json!({"tools": [with(sound("t"), json!({"logs": text("key: @ENV@", "key: set")}))]}))
                .env("API_KEY", "sk-test-1234567890")
                .env("ECHOED", "sk-test-1234567890 ")
                .run("run")
        }
        "WIRE-008" => {
            Project::calling(json!({"capabilities": {"tools": pick(json!([]), json!({}))}, "tools": [sound("t")]}))
                .run("run")
        }
        "PORT-013" => {
            let time = text("2026-04-02T09:15:30", "2026-04-02T09:15:30Z");
            block(json!({"type": "text", "text": "1", "annotations": {"lastModified": time}}))
        }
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
        "UPSTREAM-002" => replayed(wrapper("t", json!(text("/m", "/n?timestamp=1")))),
        "UPSTREAM-003" => replayed(pick(sound("t"), wrapper("t", json!("/n")))),
        "UPSTREAM-004" => {
            let item = object(json!({"n": {"type": "integer", "example": 3}}));
            let tool = crate::mending::insisting("t", json!([["", r"^\[", crate::mending::NO_LIST]]));
            Project::new(json!({"tools": [tool, sound("u")]}))
                .describing("/t", pick(item.clone(), json!({"type": "array", "items": item})))
                .run("check --vary none --upstream api.json -- FIXTURE")
        }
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

fn listed_rules() -> BTreeSet<String> {
    let listed = Project::new(json!({})).run("explain").text;
    let rules: BTreeSet<String> = listed.lines().filter_map(|line| line.split(' ').next()).map(str::to_owned).collect();
    assert!(rules.contains("SCHEMA-006"), "{listed}");
    rules
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

fn can_be_tried(rule: &str) -> bool {
    rule != "REQUEST-001" || !lacks_sandbox()
}

fn has_fired(rule: &str, run: &Run) -> bool {
    run.findings().iter().any(|finding| finding["rule"] == rule)
}

#[test]
fn every_listed_rule_fires_on_its_case_with_the_output_of_its_snapshot() {
    let rules = listed_rules();
    for rule in rules.iter().filter(|rule| can_be_tried(rule)) {
        let run = case(rule, true);
        assert!(has_fired(rule, &run), "{rule}:\n{}", run.text);
        let output = run.text.replace(fixture().to_str().unwrap(), "FIXTURE");
        insta::with_settings!({snapshot_path => "snapshots/rules", prepend_module_to_snapshot => false, omit_expression => true}, {
            insta::assert_snapshot!(rule.as_str(), output);
        });
    }
    let files = files_under(&Path::new(ROOT).join("tests/cli/snapshots/rules"));
    let stored = files.iter().filter_map(|file| file.file_name()?.to_str()?.strip_suffix(".snap"));
    assert_eq!(stored.map(str::to_owned).collect::<BTreeSet<_>>(), rules, "each rule has one snapshot");
}

#[test]
fn no_listed_rule_fires_on_its_near_miss() {
    for rule in listed_rules().into_iter().filter(|rule| can_be_tried(rule)) {
        let run = case(&rule, false);
        assert!(!has_fired(&rule, &run), "{rule}:\n{}", run.text);
    }
}

#[test]
fn every_rule_is_listed_and_lies_in_the_folder_of_its_family() {
    let folder = Path::new(ROOT).join("src/rules");
    let declaration = Regex::new(r#"Rule \{\s+id: "((\w+)-\d+)""#).unwrap();
    let mut declared = BTreeSet::new();
    for file in files_under(&folder) {
        if let Some(rule) = declaration.captures(&std::fs::read_to_string(&file).unwrap()) {
            let family = file.strip_prefix(&folder).unwrap().parent().unwrap().to_str().unwrap();
            assert!(family.starts_with(&rule[2].to_lowercase()), "{} is in {}", &rule[1], file.display());
            declared.insert(rule[1].to_owned());
        }
    }
    assert_eq!(declared, listed_rules());
}

#[test]
fn no_code_outside_the_rules_knows_a_rule_by_its_id() {
    let families: BTreeSet<String> = listed_rules().iter().map(|id| id.split('-').next().unwrap().to_owned()).collect();
    let families = Vec::from_iter(families).join("|");
    let by_id = Regex::new(&format!(r#"\bRULE\.id\b|::RULE\b|"({families})-\d*""#)).unwrap();
    let source = Path::new(ROOT).join("src");
    for file in files_under(&source).iter().filter(|file| !file.starts_with(source.join("rules"))) {
        let text = std::fs::read_to_string(file).unwrap();
        let line = text.lines().find(|line| by_id.is_match(line));
        assert_eq!(line, None, "{} should ask for a `Property`", file.display());
    }
}
