//! What is legal, but a host rejects.

use serde_json::{Value, json};

use crate::support::*;

fn taking(name: &str, properties: Value) -> Value {
    json!({"name": name, "inputSchema": object(properties)})
}

/// Each HOST finding as its level, rule, pointer and hosts.
fn verdicts(tool: Value) -> Vec<String> {
    let run = Project::new(json!({"tools": [with(sound("t"), tool), sound("other")]})).run("check -- FIXTURE");
    let brief = |finding: &Value| {
        let (_, hosts) = finding["message"].as_str()?.split_once("; rejected by ")?;
        Some(format!(
            "{} {} {}: {hosts}",
            finding["level"].as_str()?,
            finding["rule"].as_str()?,
            finding["pointer"].as_str().unwrap_or("-")
        ))
    };
    run.exits(0).findings().iter().filter_map(brief).collect()
}

#[test]
fn a_finding_names_just_the_hosts_that_reject_it_and_the_evidence() {
    let parameter = |schema: Value| verdicts(taking("t", json!({"p": schema})));
    assert_eq!(verdicts(json!({"name": "3d_view"})), ["warning HOST-002 -: Gemini API (documented)"]);
    assert_eq!(
        verdicts(json!({"name": "a".repeat(65)})),
        ["warning HOST-001 -: OpenAI Chat Completions, Bedrock Converse (documented) and Claude apps (reported)"]
    );
    assert_eq!(
        parameter(json!({"anyOf": [{"type": "array"}, {"type": "null"}]})),
        ["warning HOST-004 /p: VS Code (read in its source) and OpenAI API (reported)"]
    );
    assert_eq!(parameter(json!({"type": ["array", "null"]})), ["warning HOST-004 /p: OpenAI API (reported)"]);
    assert_eq!(
        parameter(json!({"type": "array", "prefixItems": [{}], "items": false})),
        ["warning HOST-004 /p: VS Code (read in its source)"]
    );
    let defined = with(
        object(json!({"p": {"$ref": "#/$defs/a"}})),
        json!({"$defs": {"a": {"type": "array"}, "unused": {"type": "array"}}}),
    );
    assert_eq!(verdicts(json!({"inputSchema": defined})), ["warning HOST-004 /p: OpenAI API (reported)"]);
    assert_eq!(
        verdicts(taking("t", json!({"definitions": {"enum": []}}))),
        ["warning HOST-008 /definitions: VS Code (read in its source)"]
    );
    assert_eq!(
        verdicts(json!({"inputSchema": with(object(json!({})), json!({"not": {"required": ["a"]}, "if": {}}))})),
        ["warning HOST-005 -: OpenAI API (reported)"]
    );
}

#[test]
fn what_few_users_meet_is_a_note() {
    let older = "Gemini API (documented), but only in its older `parameters` field";
    assert_eq!(
        verdicts(taking("t", json!({"page-size": {"enum": [10, 20]}}))),
        ["HOST-006", "HOST-008"].map(|rule| format!("note {rule} /page-size: {older}"))
    );
    assert_eq!(
        verdicts(taking("t", json!({"a".repeat(65): {}}))),
        [format!("warning HOST-006 /{}: Anthropic API (reported)", "a".repeat(65))]
    );
}

#[test]
fn the_schema_rules_read_only_the_input_schema_s_keywords() {
    let odd = json!({"anyOf": [{}], "properties": {"a b": {"type": "array"}, "n": {"enum": [1]}}, "type": "object"});
    assert_eq!(verdicts(json!({"outputSchema": odd})), [""; 0]);
    assert_eq!(verdicts(taking("t", json!({"p": {"default": odd, "examples": [{"type": "array"}]}}))), [""; 0]);
}

#[test]
fn an_image_s_bytes_must_bear_out_its_type() {
    let image = |label: &str, data: &str| {
        let run = run_tools(
            json!([{"name": "t", "result": {"content": [{"type": "image", "mimeType": label, "data": data}]}}]),
        );
        let own = run.findings().iter().filter(|finding| finding["rule"] == "HOST-010");
        own.map(|finding| ["level", "kind", "actual"].map(|key| finding[key].as_str().unwrap()).join(" "))
            .collect::<String>()
    };
    assert_eq!(image("image/png", "iVBO\nRw0KGgoAAAANSUhEUg=="), "");
    assert_eq!(image("image/webp", "UklGRhoAAABXRUJQ"), "");
    assert_eq!(image("image/png", "/9j/4AAQ"), "warning contradicted image/png, with the bytes of image/jpeg");
    assert_eq!(image("image/png", ""), "warning contradicted image/png, with bytes of no format that models take");
    assert_eq!(image("image/svg+xml", "PHN2Zz4="), "warning unsupported image/svg+xml");
    assert_eq!(image("image/gif", "R0lGODlh"), "note unsupported image/gif");
    assert_eq!(image("image/png", "data:image/png;base64,iVBO"), "");
}

#[test]
fn every_listed_tool_is_judged_by_every_command_and_one_fault_is_one_problem() {
    let odd = |index: usize| {
        with(taking(&format!("t{index}"), json!({format!("p{index}"): {"type": "array"}})), json!({"title": null}))
    };
    // The last one is hidden by its namesake.
    let tools: Vec<Value> =
        (0..30).map(odd).chain([sound("called"), with(odd(30), json!({"name": "called"}))]).collect();
    let project = Project::new(json!({"tools": tools, "page_size": 7})).suite(&calls(&["called"]));
    for (command, code) in [("run", 1), ("check", 1), ("snapshot --output tools.json", 0)] {
        let run = project.run(command);
        run.exits(code).says("t0 (input) /p0: the array has no `items`").says("t1 (input) /p1").says("and 22 more");
        for rule in ["HOST-003", "HOST-004", "WIRE-004"] {
            assert_eq!(run.text.matches(&format!("[{rule}]")).count(), 1, "{}", run.text);
        }
    }
    assert!(project.read("tools.json").contains("p29"));
    assert_eq!(project.run("run").findings().iter().filter(|finding| finding["rule"] == "HOST-004").count(), 31);
    let stdout = project.command("snapshot").output().unwrap().stdout;
    assert_eq!(String::from_utf8(stdout).unwrap(), project.read("tools.json"));
}

#[test]
fn a_finding_lands_on_the_parameter_or_on_the_tool() {
    let source = "server.registerTool(\n  \"list.loans\",\n  {\n    inputSchema: {\n      branch: z.string(),\n      shelves: z.array(z.any()),\n    },\n  },\n  handler,\n);\n";
    let tool = with(
        taking("list.loans", json!({"branch": {"type": "string"}, "shelves": {"type": "array"}})),
        json!({"result": {"content": [{"type": "text"}]}}),
    );
    let project = Project::new(json!({"tools": [tool]}))
        .suite("tools: [{name: a, tool: list.loans, args: {branch: a, shelves: []}}]");
    project.write(".git/HEAD", "");
    project.write(".gitignore", "*.json\n");
    project.write("server.ts", source);
    let run = project.run("run");
    run.finds(&[
        "WIRE-005 missing-member malformed-content",
        "HOST-002 tool-name-characters",
        "HOST-004 /shelves array-without-items",
    ]);
    assert_eq!(run.lines(), ["server.ts:2", "server.ts:2", "server.ts:6"]);
}

#[test]
fn the_manual_s_table_is_the_data() {
    let table = Project::new(json!({})).run("explain --hosts").text;
    assert!(table.contains("| HOST-001 `tool-name-too-long` | Bedrock Converse | at most 64 characters |"), "{table}");
    let manual = include_str!("../../docs/hosts.md").replace("\r\n", "\n");
    assert!(manual.contains(&format!("\n\n{table}\n")), "put the output of `explain --hosts` in docs/hosts.md");
}
