//! The report formats, and that foreign text stays text in each.

use serde_json::{Value, json};

use crate::support::*;

const HOSTILE: &str =
    "\u{1b}[2J\0\u{ffff}]]><script>\n::error::x\r##[add-mask]y @octocat [a](https://evil.test) `|` %0A";

fn mixed() -> Project {
    let tools = json!([
        sound("fine"),
        drifting("drifts"),
        with(sound("dies"), json!({"fault": "exit"})),
        tool("odd", json!({"type": "object", "required": 1}), json!({})),
        sound("idle")
    ]);
    Project::new(json!({"tools": tools}))
        .suite(&(calls(&["fine", "drifts", "dies"]) + "  - {name: later, tool: fine, skip: not yet}\n"))
}

#[test]
fn the_terminal_shows_a_finding_as_a_compiler_would() {
    let project = Project::calling(json!({"tools": [drifting("count")]}));
    let wanted = r#"error[SCHEMA-006]: count /n: expected integer, got string
 --> mcpvouch.yml:5:3
  |
5 |   - {name: count, tool: count}
  |   ^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  |
  = declared: "type": "integer"
  = actual: "one"
  = cause: wrong-type
  = fix: Convert the value to the declared type, or declare the type that is sent.

failed: 1 error
1 test: 1 failed
1 of 1 tool with an output schema checked, reaching 100% of what they declare
"#;
    assert_eq!(project.run("run").text, wanted);
    assert!(project.run("run --color always").text.contains('\u{1b}'));
    assert!(!project.env("CLICOLOR_FORCE", "1").env("NO_COLOR", "1").run("run").text.contains('\u{1b}'));
}

#[test]
fn junit_is_red_whenever_the_exit_code_is() {
    let cases = |project: &Project, flags: &str| {
        let run = project.run(&format!("run --junit out/deep/r.xml {flags}"));
        let text = project.read("out/deep/r.xml");
        assert_eq!(text.contains("<failure") || text.contains("<error"), run.code != 0, "{text}");
        let document = roxmltree::Document::parse(&text).unwrap();
        let case = |case: roxmltree::Node<'_, '_>| {
            let verdict =
                case.first_element_child().map(|child| child.tag_name().name()).filter(|name| *name != "system-out");
            format!(
                "{}: {}{}",
                case.attribute("name").unwrap(),
                verdict.unwrap_or("ok"),
                case.attribute("line").unwrap_or_default()
            )
        };
        document.descendants().filter(|node| node.has_tag_name("testcase")).map(case).collect::<Vec<_>>()
    };
    let project = mixed();
    assert_eq!(
        cases(&project, ""),
        [
            "fine: ok",
            "drifts: failure",
            "dies: error",
            "later: skipped",
            "SCHEMA-006 odd: failure",
            "COVER-001 dies: ok",
            "COVER-001 idle: ok"
        ]
    );
    assert!(project.read("out/deep/r.xml").contains("SCHEMA-006 drifts /n"));
    assert_eq!(cases(&project, "--fail-on note --junit-locations")[6], "COVER-001 idle: failure2");
    let noted = Project::new(json!({"tools": [sound("t"), sound("idle")]})).suite(&calls(&["t"]));
    assert_eq!(cases(&noted, ""), ["t: ok", "COVER-001 idle: ok"]);
    assert_eq!(cases(&noted, "--fail-on note"), ["t: ok", "COVER-001 idle: failure"]);
}

#[test]
fn a_fingerprint_survives_a_renamed_test_and_a_moved_item_but_not_another_fault() {
    let fingerprint = |test: &str, rows: Value| {
        let schema =
            object(json!({"rows": {"items": {"properties": {"a": {"type": "integer"}, "b": {"type": "integer"}}}}}));
        let project = Project::new(json!({"tools": [tool("t", schema, json!({"rows": rows}))]}))
            .suite(&format!("tools: [{{name: {test}, tool: t}}]"));
        project.run("run --sarif r.sarif").exits(1);
        let sarif: Value = serde_json::from_str(&project.read("r.sarif")).unwrap();
        sarif["runs"][0]["results"][0]["partialFingerprints"]["mcpvouch/v2"].as_str().unwrap().to_owned()
    };
    let first = fingerprint("one", json!([{"a": "x"}]));
    assert_eq!(first, fingerprint("two", json!([{"a": 1}, {"a": "y"}])));
    assert_ne!(first, fingerprint("one", json!([{"b": "x"}])));
}

#[test]
fn sarif_has_a_result_for_each_finding_relative_to_the_repository() {
    let project = mixed();
    project.write(".git/HEAD", "");
    project.write("my tests/suite.yml", &project.read("mcpvouch.yml").replace("script.json", "../script.json"));
    let output = project
        .command("run --config suite.yml --reporter sarif")
        .current_dir(project.path("my tests"))
        .output()
        .unwrap();
    let run = &serde_json::from_slice::<Value>(&output.stdout).unwrap()["runs"][0];
    let brief = |result: &Value| {
        let (rule, place) = (
            &run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize],
            &result["locations"][0]["physicalLocation"],
        );
        assert!(rule["id"] == result["ruleId"] && rule["help"]["markdown"].is_string());
        format!(
            "{} {} {}:{}",
            result["ruleId"], result["level"], place["artifactLocation"]["uri"], place["region"]["startLine"]
        )
        .replace('"', "")
    };
    let results: Vec<String> = run["results"].as_array().unwrap().iter().map(brief).collect();
    assert_eq!(
        results[..3],
        [
            "SCHEMA-006 error my%20tests/suite.yml:6",
            "CALL-002 error my%20tests/suite.yml:7",
            "SCHEMA-006 error my%20tests/suite.yml:2"
        ]
    );
}

#[test]
fn foreign_text_stays_text() {
    let tools = json!([
        tool("key", json!({"type": "object", "additionalProperties": false}), json!({HOSTILE: HOSTILE})),
        with(sound("text"), json!({"result": error_result(HOSTILE)})),
        sound(HOSTILE)
    ]);
    let project = Project::new(json!({"tools": tools})).suite(&calls(&["key", "text"])).env("GITHUB_ACTIONS", "true");
    let log = project.run("run --junit r.xml --markdown r.md --sarif -").text
        + &project.read("r.xml")
        + &project.read("r.md");
    assert!(!log.contains(['\u{1b}', '\0', '\r']) && !log.contains("##["), "{log}");
    let commands: Vec<&str> = log.lines().filter(|line| line.trim_start().starts_with("::")).collect();
    assert!(commands.len() == 6 && commands.iter().all(|line| line.contains(" file=mcpvouch.yml,")), "{commands:?}");
    roxmltree::Document::parse(&project.read("r.xml")).unwrap();
    let markdown = project.read("r.md");
    assert!(
        markdown.contains("octocat")
            && ["<script>", "@octocat", "](", "https://", "`"].iter().all(|active| !markdown.contains(active)),
        "{markdown}"
    );
}

fn annotations(project: Project) -> Vec<String> {
    assert!(!project.run("run").text.contains("::error"));
    let text = project.env("GITHUB_ACTIONS", "true").run("run").text;
    text.lines().filter(|line| line.starts_with("::")).map(String::from).collect()
}

#[test]
fn each_problem_has_one_annotation_which_names_its_other_findings() {
    let schema = object(json!({"rows": {"items": {"type": "string"}}, "total": {"type": "integer"}}));
    let lines = annotations(Project::calling(
        json!({"tools": [tool("t", schema, json!({"rows": vec![1; 15], "total": null}))]}),
    ));
    assert_eq!(lines.len(), 2, "{lines:#?}");
    assert!(lines[0].contains("%0Aalso: /rows/1, /rows/2,") && lines[0].ends_with("and 4 more"), "{}", lines[0]);
    assert!(lines[1].starts_with("::error file=mcpvouch.yml,line=5,title=SCHEMA-006 t /total::"), "{}", lines[1]);
}

#[test]
fn the_tenth_annotation_counts_the_rest() {
    let keys: Vec<String> = (0..16).map(|index| format!("key{index}")).collect();
    let lines = annotations(Project::calling(
        json!({"tools": [tool("t", json!({"type": "object", "required": keys}), json!({}))]}),
    ));
    assert_eq!(lines.len(), 10);
    assert!(lines[9].ends_with("The job summary holds 6 more errors."));
}

#[test]
fn a_payload_in_every_tool_s_error_is_one_problem() {
    let error = json!({"result": with(error_result("no"), json!({"structuredContent": {"error": "no"}}))});
    let tools: Value = ["a", "b", "c"].map(|name| with(sound(name), error.clone())).into_iter().collect();
    let run = Project::calling(json!({"tools": tools})).run("run --annotations always");
    let shown = ["warning[PORT-008]", "title=PORT-008"].map(|start| run.text.matches(start).count());
    assert_eq!(shown, [1, 1], "{}", run.says("also: b, c").text);
}

#[test]
fn the_summary_opens_with_the_verdict_and_what_changed_and_folds_the_coverage() {
    let project = Project::calling(json!({"tools": [sound("t"), sound("u")]}));
    project.run("snapshot --output s.json").exits(0);
    project.run("run --baseline s.json --markdown r.md").exits(0);
    assert!(project.read("r.md").starts_with("## mcpvouch: passed\n\nNo difference from the baseline was found."));
    let renamed = |name| tool(name, object(json!({"total": {"type": "string"}})), json!({"total": "1"}));
    project.script(json!({"tools": [renamed("t"), renamed("u")]}));
    project.run("run --baseline s.json --markdown r.md").exits(1);
    let page = project.read("r.md");
    assert!(page.starts_with("## mcpvouch: failed\n\n**What changed**\n\n- error: t /n: "), "{page}");
    let (open, folded) = page.split_once("<details>\n<summary>Coverage: 2 of 2 tools").expect(&page);
    assert!(!open.contains("| Tool |") && folded.contains("| Tool |") && folded.ends_with("</details>\n"), "{page}");
}

#[test]
fn coverage_leaves_out_the_sdk_s_content_types() {
    let maybe = |schema: Value| json!({"anyOf": [schema, {"type": "null"}]});
    let block = |kind: &str, own: Value| {
        let common = json!({"type": {"const": kind}, "annotations": maybe(json!({"$ref": "#/$defs/Annotations"})), "_meta": maybe(json!({"type": "object"}))});
        json!({"type": "object", "properties": with(common, own)})
    };
    let defs = json!({
        "Annotations": {"type": "object", "properties": {"priority": maybe(json!({"type": "number"}))}},
        "TextContent": block("text", json!({"text": {"type": "string"}})),
        "ImageContent": block("image", json!({"data": {"type": "string"}, "mimeType": {"type": "string"}})),
        "Own": block("chart", json!({"points": {"type": "array"}})),
    });
    let branches = ["TextContent", "ImageContent", "Own"].map(|name| json!({"$ref": format!("#/$defs/{name}")}));
    let run = |branches: &[Value]| {
        let schema = object(json!({"result": {"type": "array", "items": {"anyOf": branches}}}));
        run_value(with(schema, json!({"$defs": defs})), json!({"result": [{"type": "text", "text": "hi"}]}))
    };
    assert!(!run(&branches[..2]).exits(0).says("reaching 100%").text.contains("unproven"));
    assert!(!run(&branches).says("/result/* as type = \"chart\"").text.contains("image"));
}

#[test]
fn the_summary_names_unchecked_tools_and_stays_under_github_s_limit() {
    let project = mixed();
    project.run("run --markdown r.md --github-output counts");
    assert!(
        project.read("r.md").starts_with("## mcpvouch: incomplete")
            && project.read("r.md").contains("| <code>idle</code> | **unchecked** |")
    );
    assert!(
        project.read("counts").contains("errors=3\n")
            && project.read("counts").ends_with("complete=false\nexhaustive=false\n")
    );

    let keys: Vec<String> = (0..900).map(|index| format!("{index}{}", "*".repeat(150))).collect();
    let large = Project::calling(json!({"tools": [tool("t", json!({"type": "object", "required": keys}), json!({}))]}));
    large.run("run --markdown r.md");
    assert!(large.read("r.md").len() < 1 << 20 && large.read("r.md").contains("more problems"));
}

#[test]
fn a_report_that_cannot_be_written_is_refused_before_the_run() {
    let project = mixed();
    project.run("run --sarif script.json/r.sarif").exits(2).says("cannot write");
    project.run("run --sarif same --junit same").exits(2).says("two reports");
    assert_eq!(project.starts(), 0);
}

#[test]
fn json_on_stdout_has_no_character_that_a_terminal_obeys() {
    let text = "\u{9b}31m\u{202e}x\u{2028}\u{7f}";
    let project = Project::calling(json!({"tools": [with(sound("t"), json!({"result": error_result(text)}))]}));
    let output = project.command("run --json -").output().unwrap();
    assert!(output.stdout.is_ascii());
    assert_eq!(serde_json::from_slice::<Value>(&output.stdout).unwrap()["findings"][0]["detail"], text);
}

#[test]
fn junit_always_has_a_case_and_sarif_no_placeholder() {
    let project =
        Project::calling(json!({"tools": [with(sound("t"), json!({"result": result(json!({"n": "{0}"}))}))]}));
    project.run("snapshot --output s.json").exits(0);
    project.run("diff s.json s.json --junit r.xml").exits(0);
    assert!(project.read("r.xml").contains("<testcase name=\"no findings\""));
    project.run("run --sarif r.sarif").exits(1);
    assert!(project.read("r.sarif").contains(r#"actual: \"{{0}}\""#));
}
