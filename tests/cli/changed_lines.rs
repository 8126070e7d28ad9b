//! `--changed-since` against real repositories, and a finding's other lines in each report.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::*;

const SOUND: &str = r#"server.registerTool("list_bases", {
  outputSchema: {
    bases: z.array(z.string()),
    count: z.number(),
  },
}, async () => {
  const bases = await load();
  return json({ bases, count: bases.length });
});
"#;
const DECLARED: &str = "server.ts:4";
const CHANGED: &str = "server.ts:8";

fn faulty() -> String {
    SOUND.replace("bases.length", "bases.length || null")
}

fn uncommitted(count: Value) -> Project {
    let schema = object(json!({"bases": {"type": "array"}, "count": {"type": "number"}}));
    let project =
        Project::calling(json!({"tools": [tool("list_bases", schema, json!({"bases": [], "count": count}))]}));
    // The script is a declaration of the tool too, and is no part of the server's source.
    project.write(".gitignore", "*.json\n*.log\n");
    project.write("server.ts", SOUND);
    project
}

/// With the sound source on `main`. None on a machine without git.
fn committed(count: Value) -> Option<Project> {
    Command::new("git").arg("--version").output().inspect_err(|_| eprintln!("skipped: no git")).ok()?;
    let project = uncommitted(count);
    git(&project, "init --initial-branch main; add .; commit -m Sound");
    Some(project)
}

fn git(project: &Project, commands: &str) {
    for words in commands.split("; ") {
        let mut command = Command::new("git");
        command.args(["-c", "user.name=Ada", "-c", "user.email=ada@example.com", "-c", "commit.gpgSign=false"]);
        let output = command.args(words.split(' ')).current_dir(project.path("")).output().unwrap();
        assert!(output.status.success(), "git {words}: {}", String::from_utf8_lossy(&output.stderr));
    }
}

fn roles(run: &Run) -> Vec<String> {
    let brief = |at: &Value| format!("{} {}:{}", at["role"], at["file"], at["line"]).replace('"', "");
    run.findings()[0]["locations"].as_array().unwrap().iter().map(brief).collect()
}

#[test]
fn without_the_flag_the_handler_is_a_related_location() {
    let run = uncommitted(Value::Null).run("run");
    assert_eq!(roles(&run), ["declaration server.ts:4", "handler server.ts:8", "suite mcpvouch.yml:5"]);
    run.says("count: z.number(),\n  |     ^^^^^ declared").says("----- produced");
}

#[test]
fn every_report_has_the_changed_line_first_and_the_declaration_beside_it() {
    let Some(project) = committed(Value::Null) else { return };
    project.write("server.ts", &faulty());
    let run = project.run("run --changed-since main --sarif out.sarif --markdown out.md --annotations always");
    assert_eq!(roles(run.exits(1)), ["change server.ts:8", "declaration server.ts:4", "suite mcpvouch.yml:5"]);
    assert_eq!(run.findings()[0]["related"], json!({"file": "mcpvouch.yml", "line": 5}));
    run.says("^^^^^ changed").says("----- declared").says("file=server.ts,line=8,").says("declared at: server.ts:4");
    assert!(project.read("out.md").contains("declared at <code>server.ts:4</code>"));

    let result = |file| serde_json::from_str::<Value>(&project.read(file)).unwrap()["runs"][0]["results"][0].clone();
    let line = |at: &Value| at["physicalLocation"]["region"]["startLine"].clone();
    let moved = result("out.sarif");
    assert_eq!(line(&moved["locations"][0]), 8);
    assert_eq!(moved["relatedLocations"].as_array().unwrap().iter().map(line).collect::<Vec<_>>(), [4, 5]);
    // An alert is the same one after the merge, when no line is changed any more.
    project.run("run --sarif plain.sarif");
    assert!(moved["partialFingerprints"].is_object());
    assert_eq!(moved["partialFingerprints"], result("plain.sarif")["partialFingerprints"]);
}

#[test]
fn commits_the_index_and_the_working_tree_all_count() {
    let Some(project) = committed(Value::Null) else { return };
    assert_eq!(project.run("run --changed-since main").lines(), [DECLARED]);
    project.write("server.ts", &faulty());
    for step in ["switch -c topic", "add .", "commit -m Fault"] {
        git(&project, step);
        assert_eq!(project.run("run --changed-since main").lines(), [CHANGED], "{step}");
    }
    assert_eq!(project.run("check --changed-since main -- FIXTURE").lines(), [CHANGED]);
}

#[test]
fn what_the_base_changed_after_the_branch_left_it_does_not_count() {
    let Some(project) = committed(Value::Null) else { return };
    project.write("server.ts", &SOUND.replace("z.number()", "z.int()"));
    git(&project, "branch topic; commit -am Later; switch topic");
    project.write("server.ts", &faulty());
    assert_eq!(project.run("run --changed-since main").lines(), [CHANGED]);
}

#[test]
fn a_moved_file_new_line_ends_and_the_user_s_git_settings_change_nothing() {
    let Some(project) = committed(Value::Null) else { return };
    let name = "caf\u{e9} one.ts";
    std::fs::remove_file(project.path("server.ts")).unwrap();
    project.write(name, &faulty().replace("    count", "\tcount").replace('\n', "\r\n"));
    git(&project, "add .; config color.ui always; config diff.external false; config diff.mnemonicPrefix true");
    git(&project, "config diff.interHunkContext 9; config diff.renames false; config diff.context 9");
    assert_eq!(project.run("run --changed-since main").lines(), [format!("{name}:8")]);
}

#[test]
fn a_file_that_is_marked_as_no_text_is_compared_too() {
    let Some(project) = committed(Value::Null) else { return };
    project.write(".gitattributes", "*.ts -diff\n");
    project.write("server.ts", &faulty());
    assert_eq!(project.run("run --changed-since main").lines(), [CHANGED]);
}

#[test]
fn a_change_inside_a_submodule_counts_whether_or_not_it_is_committed() {
    let Some(project) = committed(Value::Null) else { return };
    std::fs::remove_file(project.path("server.ts")).unwrap();
    project.write("my.lib/server.ts", SOUND);
    git(&project, "-C my.lib init; -C my.lib add .; -C my.lib commit -m Sound; add --all; commit -m Submodule");
    git(&project, "switch -c topic; config diff.ignoreSubmodules all; config diff.submodule diff");
    assert_eq!(project.run("run --changed-since main").lines(), ["my.lib/server.ts:4"]);
    project.write("my.lib/server.ts", &faulty());
    for step in ["status", "-C my.lib commit -am Fault", "-c diff.ignoreSubmodules=none commit -am Bump"] {
        git(&project, step);
        assert_eq!(project.run("run --changed-since main").lines(), ["my.lib/server.ts:8"], "{step}");
    }
    // As in a shallow checkout, the submodule lacks the earlier commit.
    std::fs::rename(project.path("my.lib/.git"), project.path(".git/earlier")).unwrap();
    git(&project, "-C my.lib init; -C my.lib add .; -C my.lib commit -m Only");
    assert_eq!(project.run("run --changed-since main").exits(1).lines(), ["my.lib/server.ts:4"]);
}

#[test]
fn another_user_s_checkout_is_read_only_as_the_workspace_of_a_job() {
    let Some(project) = committed(Value::Null) else { return };
    project.write("server.ts", &faulty());
    project.write("other/file", "");
    let [workspace, other] = ["", "other"].map(|folder| project.path(folder).display().to_string());
    let project = project.env("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1").env("GIT_CONFIG_NOSYSTEM", "1");
    let project = project.env("GIT_CONFIG_GLOBAL", "none").env("GITHUB_WORKSPACE", &other);
    project.run("run --changed-since main").exits(2).says("safe.directory");
    assert_eq!(project.env("GITHUB_WORKSPACE", &workspace).run("run --changed-since main").lines(), [CHANGED]);
}

#[test]
fn a_suite_has_the_same_lines_with_any_line_ends() {
    let project = Project::calling(json!({"tools": [sound("fine"), drifting("count")]}));
    let (suite, clean) = (project.read("mcpvouch.yml"), project.run("run"));
    assert_eq!(clean.lines(), ["mcpvouch.yml:6"]);
    for text in [suite.replace('\n', "\r"), suite.replace('\n', "\r\n"), suite.replacen('\n', "\r", 2)] {
        project.write("mcpvouch.yml", &text);
        assert_eq!(project.run("run").text, clean.text, "{text:?}");
    }
}

#[test]
fn a_file_that_git_does_not_know_yet_is_changed_throughout() {
    let Some(project) = committed(Value::Null) else { return };
    let source = SOUND.replace("json({ bases, count: bases.length })", "page(bases)");
    project.write("server.ts", &format!("import {{ page }} from './page.js';\n{source}"));
    project.write("page.ts", "export function page(bases) {\n  return json({ bases, count: null });\n}\n");
    assert_eq!(project.run("run --changed-since main").lines(), ["page.ts:2"]);
}

#[test]
fn a_failed_assertion_moves_to_the_change_unless_it_is_new_itself() {
    let Some(project) = committed(json!(7)) else { return };
    let test = "tools:\n  - name: t\n    tool: list_bases\n    expect:\n      - {target: result.structuredContent.count, matcher: {exact: 0}}\n";
    let project = project.suite(test);
    project.write("server.ts", &faulty());
    assert_eq!(project.run("run --changed-since main").lines(), ["mcpvouch.yml:8"]);
    git(&project, "commit -m Test mcpvouch.yml");
    assert_eq!(project.run("run --changed-since main").lines(), [CHANGED]);
    git(&project, "checkout server.ts");
    assert_eq!(project.run("run --changed-since main").lines(), ["mcpvouch.yml:8"]);
}

#[test]
fn a_call_that_now_fails_moves_to_the_change_unless_its_test_is_edited() {
    let Some(project) = committed(json!(0)) else { return };
    project.script(json!({"tools": [{"name": "list_bases", "result": error_result("fetchAll is not defined")}]}));
    project.write("server.ts", &SOUND.replace("load()", "fetchAll()"));
    assert_eq!(project.run("run --changed-since main").lines()[0], "server.ts:7");
    let project = project.suite("tools:\n  - {name: list_bases, tool: list_bases, args: {}}\n");
    assert_eq!(project.run("run --changed-since main").lines()[0], "mcpvouch.yml:5");
}

#[test]
fn a_tool_that_is_gone_is_reported_where_its_name_was() {
    let Some(project) = committed(json!(0)) else { return };
    project.run("snapshot --output tools.json").exits(0);
    project.write("script.json", &project.read("script.json").replace("list_bases", "get_bases"));
    project.write("server.ts", &format!("// Bases.\n{}", SOUND.replace("list_bases", "get_bases")));
    let run = project.run("run --baseline tools.json --changed-since main");
    let errors = run.findings().iter().zip(run.lines()).filter(|(finding, _)| finding["level"] == "error");
    assert_eq!(errors.map(|(_, line)| line).collect::<Vec<_>>(), ["server.ts:2", "server.ts:2"], "{}", run.text);
}

#[test]
fn merge_keeps_the_lines_of_its_shards() {
    let Some(project) = committed(Value::Null) else { return };
    project.write("server.ts", &faulty());
    project.run("run --changed-since main --shard 1/1 --json shard.json").exits(1);
    assert_eq!(roles(&project.run("merge shard.json"))[..2], ["change server.ts:8", "declaration server.ts:4"]);
    project.run("merge shard.json --changed-since main").exits(2).says("give `--changed-since` to each shard");
}

#[test]
fn a_ref_that_cannot_be_read_exits_2_before_the_server_starts() {
    let project = uncommitted(Value::Null).env("PATH", "");
    project.run("run --changed-since main").exits(2).says("git did not start");
    let Some(project) = committed(Value::Null) else { return };
    for reference in ["mian", "--output=out", "main:server.ts", ""] {
        project.run(&format!("run --changed-since={reference}")).exits(2).says("has no such commit");
    }
    std::fs::rename(project.path(".git"), project.path("history")).unwrap();
    project.run("run --changed-since main").exits(2).says("cannot compare with `main`");
    assert_eq!(project.starts(), 0);
}

#[test]
fn a_tool_that_stops_working_or_loses_its_content_is_traced_to_the_change() {
    let lost = "Output validation error: Tool list_bases has an output schema but no structured content was provided";
    let early = "await load();\n  if (!bases.length) return text(\"none\");";
    for (error, new, rule, line) in
        [("ReferenceError: loadAll is not defined", "await loadAll();", "BREAK-008", 7), (lost, early, "SCHEMA-006", 8)]
    {
        let Some(project) = committed(json!(1)) else { return };
        project.run("snapshot --observe --output seen.json").exits(0);
        let mut script: Value = serde_json::from_str(&project.read("script.json")).unwrap();
        script["tools"][0]["result"] = error_result(error);
        project.script(script);
        project.write("server.ts", &SOUND.replace("await load();", new));
        let run = project.run("check --baseline seen.json --changed-since main");
        assert_eq!(run.exits(1).findings()[0]["rule"], rule, "{}", run.text);
        assert_eq!(roles(&run)[0], format!("change server.ts:{line}"));
    }
}

#[test]
fn an_error_goes_to_the_changed_line_that_names_its_key_where_no_name_leads() {
    let Some(project) = committed(Value::Null) else { return };
    let view = "views.page = (rows) => ({\n  rows,\n  count: rows.length,\n});\n";
    project.write("views/page.ts", view);
    git(&project, "add .; commit -m View");
    project.write("views/page.ts", &view.replace("  rows,", "  rows: rows.slice(),"));
    assert_eq!(project.run("run --changed-since main").lines(), [DECLARED]);
    project.write("views/page.ts", &view.replace("rows.length", "rows.size"));
    assert_eq!(
        roles(&project.run("run --changed-since main"))[..2],
        ["change views/page.ts:3", "declaration server.ts:4"]
    );
    // Nor need the tool itself be found.
    git(&project, "rm server.ts; commit -m Gone");
    assert_eq!(project.run("run --changed-since main").lines(), ["views/page.ts:3"]);
}

#[test]
fn in_a_hunk_that_renames_four_keys_each_finding_has_its_own_line() {
    let old = ["weightKg", "repCount", "setType", "restTime"];
    let script = |keys: [&str; 4]| {
        let value: Value = keys.iter().map(|key| (key.to_string(), json!(1))).collect();
        json!({"tools": [{"name": "list_bases", "annotations": {"readOnlyHint": true}, "result": result(value)}]})
    };
    let object = |keys: [&str; 4]| keys.map(|key| format!("  {key}: next(),\n")).concat();
    let in_handler = "server.registerTool(\"list_bases\", {}, () => json({\nKEYS}));\n";
    for new in [["weight_kg", "rep_count", "set_type", "rest_time"], ["mass", "times", "kind", "pause"]] {
        for source in [in_handler, "views.set = () => ({\nKEYS});\n"] {
            let Some(project) = committed(Value::Null) else { return };
            project.script(script(old));
            project.write("server.ts", &source.replace("KEYS", &object(old)));
            git(&project, "commit -am Old");
            project.run("snapshot --observe --output seen.json").exits(0);
            project.script(script(new));
            project.write("server.ts", &source.replace("KEYS", &object(new)));
            let run = project.run("run --baseline seen.json --changed-since main");
            for (index, key) in old.iter().enumerate() {
                let at = run.findings().iter().position(|finding| finding["pointer"] == format!("/{key}"));
                assert_eq!(run.lines()[at.expect(key)], format!("server.ts:{}", index + 2), "{source}{}", run.text);
            }
        }
    }
}

#[test]
fn one_changed_line_has_one_annotation_however_many_tools_it_breaks() {
    let Some(project) = committed(Value::Null) else { return };
    let schema = object(json!({"setType": {"type": "integer"}, "weightKg": {"type": "integer"}}));
    let tools = ["a", "b", "c"].map(|name| tool(name, schema.clone(), json!({"set_type": 1, "weight_kg": 1})));
    project.script(json!({"tools": tools}));
    let register = |name| format!("server.registerTool(\"{name}\", {{ outputSchema }}, () => json(view()));\n");
    let source = "const view = () => ({\n  setType: 1,\n  weightKg: 1,\n});\n".to_owned()
        + &["a", "b", "c"].map(register).concat();
    project.write("server.ts", &source);
    git(&project, "commit -am Tools");
    project.write("server.ts", &source.replace("setType", "set_type").replace("weightKg", "weight_kg"));
    let run = project.run("check --changed-since main --annotations always --markdown r.md -- FIXTURE");
    let annotations = run.text.lines().filter_map(|line| line.strip_prefix("::error ")?.split(",title").next());
    assert_eq!(annotations.collect::<Vec<_>>(), ["file=server.ts,line=2", "file=server.ts,line=3"], "{}", run.text);
    assert_eq!(run.text.matches("error[").count(), 2);
    assert!(project.read("r.md").contains("(and in 2 more tools), at <code>server.ts:3</code>\n"));
}

#[test]
fn a_new_fault_finds_its_change_outside_the_server_s_folder() {
    let Some(project) = committed(json!(1)) else { return };
    project.write("app/server.ts", SOUND);
    project.write("server.ts", "views.page = (rows) => ({\n  count: rows.length,\n});\n");
    let suite = project.read("mcpvouch.yml").replacen("    command:", "    cwd: app\n    command:", 1);
    project.write("mcpvouch.yml", &suite.replace("script.json", "../script.json"));
    git(&project, "add .; commit -m Move");
    project.run("snapshot --output tools.json").exits(0);
    project.write("script.json", &project.read("script.json").replace("\"count\"", "\"total\""));
    project.write("server.ts", &project.read("server.ts").replace("count", "total"));
    assert_eq!(project.run("run --baseline tools.json --changed-since main").exits(1).lines()[0], "server.ts:2");
}

#[test]
fn what_live_data_may_have_caused_is_not_put_on_a_line_for_being_the_only_changed_one() {
    let Some(project) = committed(json!(1)) else { return };
    project.write("other.ts", "export const limit = 20;\n");
    git(&project, "add .; commit -m Other");
    project.run("run --accept --baseline kept").exits(0);
    project.write("other.ts", "export const limit = 50;\n");
    let script = project.read("script.json");
    let is_blamed = |count: &str| {
        project.write("script.json", &script.replace("\"count\":1", &format!("\"count\":{count}")));
        let run = project.run("run --baseline kept --changed-since main");
        let index = run.findings().iter().position(|finding| finding["rule"] == "BREAK-011").expect(&run.text);
        run.lines()[index] == "other.ts:1"
    };
    assert!(!is_blamed("7"));
    assert!(is_blamed("[]"));
}

/// The source has a harmless edit on line 7, and the cause on line 9.
fn with_two_edits(first: [&str; 2], tool_now: impl FnOnce(Value) -> Value) -> Option<Run> {
    let project = committed(json!(1))?;
    let source = SOUND.replace("  const bases", &format!("  {}\n  const bases", first[0]));
    project.write("server.ts", &source);
    git(&project, "commit -am Longer");
    let schema = object(json!({"bases": {"type": "array"}, "count": {"type": "number"}}));
    let sound = tool("list_bases", schema, json!({"bases": [1], "count": 1}));
    project.script(json!({"tools": [sound]}));
    project.run("check --offline --accept --baseline kept").exits(0);
    let cause = "{ bases: bases.slice(1), count: size(bases) }";
    project.write("server.ts", &source.replace(first[0], first[1]).replace("{ bases, count: bases.length }", cause));
    project.script(json!({"tools": [tool_now(sound)]}));
    Some(project.run("check --offline --baseline kept --changed-since main"))
}

#[test]
fn of_two_lines_that_have_the_key_s_word_the_one_that_gives_its_value_wins() {
    if lacks_sandbox() {
        return;
    }
    let emptied = |sound| with(sound, json!({"result": result(json!({"bases": [], "count": 1}))}));
    let edit = [r#"status.text = "Bases are loading";"#, r#"status.text = "Bases are coming";"#];
    let Some(run) = with_two_edits(edit, emptied) else { return };
    let shorter = run.findings().iter().position(|finding| finding["kind"] == "shorter").expect(&run.text);
    assert_eq!(run.lines()[shorter], "server.ts:9", "{}", run.text);
}

#[test]
fn a_kept_call_that_the_tool_s_own_validation_now_fails_is_one_problem_on_that_field() {
    if lacks_sandbox() {
        return;
    }
    let refusal =
        "wait 60 timeout: 1 validation error for Bases\ncount\n  Input should be a valid number [type=float_type]";
    let refusing = |sound| with(sound, json!({"result": error_result(refusal)}));
    let Some(run) = with_two_edits(["wait({ timeout: 30 });", "wait({ timeout: 60 });"], refusing) else { return };
    let failed = run.findings().iter().position(|finding| finding["rule"] == "BREAK-008").expect(&run.text);
    assert_eq!(run.lines()[failed], "server.ts:9", "{}", run.text);
    assert_eq!(run.text.matches("error[").count(), 1, "{}", run.text);
}

#[test]
fn lost_structured_content_is_one_problem_on_the_line_that_returns() {
    if lacks_sandbox() {
        return;
    }
    let in_text =
        |sound| with(sound, json!({"result": {"content": [{"type": "text", "text": r#"{"bases":[1],"count":1}"#}]}}));
    let Some(run) = with_two_edits(["wait({ bases: 1, count: 1 });", "wait({});"], in_text) else { return };
    let gone = run.findings().iter().position(|finding| finding["rule"] == "BREAK-011").expect(&run.text);
    assert_eq!(run.lines()[gone], "server.ts:9", "{}", run.text);
    assert_eq!(run.text.matches("error[").count(), 1, "{}", run.text);
}
