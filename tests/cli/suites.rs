//! Loading a suite, its variables, and choosing its tests.

use serde_json::json;

use crate::support::*;

fn project(rest: &str) -> Project {
    Project::new(json!({"tools": [sound("t"), drifting("d")]})).suite(rest)
}

#[test]
fn a_wrong_suite_exits_2_with_its_line_before_any_server_starts() {
    let test = "tools:\n  - name: a\n    tool: t\n";
    let assertion = |target: &str, matcher: &str| {
        format!("{test}    expect:\n      - target: {target}\n        matcher: {matcher}\n")
    };
    for (rest, line, words) in [
        (format!("{test}    arg: {{}}\n"), 7, "did you mean `args`?"),
        (format!("    comand: [x]\n{test}"), 4, "did you mean `command`?"),
        (format!("{test}    tool: t\n"), 7, "the key `tool` is repeated"),
        (format!("{test}  - name: a\n    tool: t\n"), 7, "two tests are named `a`"),
        (format!("{test}    server: fixtur\n"), 7, "did you mean `fixture`?"),
        (format!("{test}    skip: true\n"), 7, "give the reason"),
        (format!("{test}    timeout_ms: 0\n"), 7, "at least 1"),
        (format!("{test}    args: [\n"), 8, "bad YAML"),
        (format!("{test}    args: {{a: .nan}}\n"), 7, "JSON"),
        (format!("{test}    args: {{a: !secret x}}\n"), 7, "the tag `!secret`"),
        (format!("{test}    args:\n      a: ${{NOT_SET_ANYWHERE}}\n"), 8, "`NOT_SET_ANYWHERE` is not set"),
        (format!("{test}    args: {{a: '${{capture:id}}'}}\n"), 7, "no earlier test captures `id`"),
        (format!("{test}    fuzz: {{}}\n"), 7, "mcptest's `fuzz` is not supported"),
        (format!("{test}evals: []\n"), 7, "uses no model"),
        ("tools:\n  - tool: t\n".into(), 5, "`name` is missing"),
        (
            format!("{test}    expect:\n      - traget: result\n        matcher: {{exact: 1}}\n"),
            8,
            "did you mean `target`?",
        ),
        (assertion("content[0]", "{exact: 1}"), 8, "did you mean `result.content[0]`?"),
        (assertion("result.a[*]", "{exact: 1}"), 8, "no wildcards"),
        (assertion("result", "{not: {regex: '('}}"), 9, "not a regular expression"),
        (assertion("result", "{schema: {type: text}}"), 9, "invalid at /type"),
        (assertion("result", "{exactly: 1}"), 9, "did you mean `exact`?"),
        (assertion("result", "{cel: 'true'}"), 9, "mcptest's matcher `cel`"),
        (assertion("result", "{exact: 1, regex: a}"), 9, "exactly one key"),
        (format!("{test}rules: {{CALL-002: off}}\n"), 7, "cannot be ignored"),
        (format!("{test}ignore:\n  - {{rule: SCHEMA-006}}\n"), 8, "`reason` is missing"),
        ("tools: []\n".into(), 1, "no test to run"),
        (format!("{test}    skip: later\n"), 1, "no test to run"),
    ] {
        let project = project(&rest);
        let run = project.run("run");
        run.exits(2).says(&format!("mcpvouch.yml:{line}\n")).says(words);
        assert!(run.report.is_null() && project.starts() == 0, "{rest}");
    }
    project("").run("run --config absent.yml").exits(2).says("absent.yml");
}

#[test]
fn a_suite_gives_the_same_findings_however_it_is_saved() {
    let clean = format!("{SERVER}tools:\n  - name: a\n    tool: t\n  - name: b\n    tool: d\n");
    let merged =
        format!("{SERVER}tools:\n  - &first {{name: a, tool: t}} # shared\n  - <<: *first\n    name: b\n    tool: d\n");
    let flow = "{\"servers\": {\"fixture\": {\"command\": [\"${FIXTURE}\", \"script.json\"]}},\n \"tools\": [{\"name\": \"a\", \"tool\": \"t\"},\n  {\"name\": \"b\", \"tool\": \"d\"}]}";
    for (text, line) in [
        (clean.clone(), 7),
        (format!("\u{feff}{}", clean.replace('\n', "\r\n")), 7),
        (format!("---\n# ü\n{clean}"), 9),
        (merged, 6),
        (flow.to_owned(), 3),
    ] {
        let project = project("");
        project.write("mcpvouch.yml", &text);
        let run = project.run("run");
        run.has_statuses("passed failed").finds(&["SCHEMA-006 mismatch /n wrong-type"]);
        assert_eq!(run.lines(), [format!("mcpvouch.yml:{line}")]);
    }
}

#[test]
fn a_suite_past_a_limit_is_refused() {
    let laughs: String = (1..12)
        .map(|level| format!("a{level}: &a{level} [{}]\n", vec![format!("*a{}", level - 1); 9].join(", ")))
        .collect();
    project(&format!("a0: &a0 [x]\n{laughs}")).run("run").exits(2).says("aliases expand past the limit");
    project(&format!("a: &a {}\nb: [{}]\n", "x".repeat(1 << 20), "*a, ".repeat(500)))
        .run("run")
        .exits(2)
        .says("aliases expand past the limit");
    project(&format!("tools: {}", "[".repeat(3 << 20))).run("run").exits(2).says("nested too deeply");
    project(&"# padding\n".repeat(2 << 20)).run("run").exits(2).says("limit of 16 MiB");
}

#[test]
fn variables_come_from_flags_then_the_environment_then_files_then_the_suite() {
    let declared: String = ["A", "B", "C", "D", "E"].map(|name| format!("  {name}: {{value: suite}}\n")).concat();
    let args = "'${A} ${B} ${C} ${D} ${ E } ${F} ${UNSET_HERE:-fallback} $${A} $A ${a.b}'";
    let project = project(&format!(
        "variables:\n{declared}  F: {{from_env: D}}\ntools: [{{name: t, tool: t, args: {{all: {args}}}}}]"
    ))
    .env("A", "env")
    .env("B", "env")
    .env("C", "env");
    project.write(".env", "\u{feff}C=dotenv\r\nexport D=dotenv # why\r\n");
    project.write("more.env", "A=file\nB='file'\n");
    project.run("run --var A=flag --env-file more.env").exits(0);
    assert_eq!(project.calls(), [r#"t {"all":"flag file env dotenv suite dotenv fallback ${A} $A ${a.b}"}"#]);
    project.write(".env", "OK=1\nTOKEN=hunter two\n");
    project.run("run --no-env-file --var D=flag").exits(0);
    let run = project.run("run");
    assert!(!run.exits(2).says(".env:2").text.contains("hunter"));
}

#[test]
fn imports_add_their_tests_first_and_keep_their_own_lines() {
    let project = project(
        "imports: [parts/more.yml]\ndefaultTest: {expect: [{target: result.content.length, matcher: {exact: 1}}]}\ntools: [{name: own, tool: t}]",
    );
    project.write("parts/more.yml", "tools:\n  - {name: imported, tool: d}\n");
    assert_eq!(project.run("run").has_statuses("failed passed").lines(), ["parts/more.yml:2"]);
    project.write("parts/more.yml", "imports: [../mcpvouch.yml]\n");
    project.run("run").exits(2).says("leads back");
    project.write("parts/more.yml", "imports: [gone.yml]\n");
    project.run("run").exits(2).says("cannot import `gone.yml`");
}

#[test]
fn flags_select_tests() {
    let project = project(
        "tools:\n  - {name: one, tool: t, tags: [a]}\n  - {name: two, tool: t, tags: [a, b]}\n  - {name: three, tool: t}\n  - {name: four, tool: t, skip: later}\n",
    );
    let listed = |flags: &str| project.run(&format!("run --list-tests {flags}")).exits(0).text.replace('\n', " ");
    assert_eq!(listed(""), "one two three ");
    assert_eq!(listed("--filter t"), "two three ");
    assert_eq!(listed("--filter 're:e$'"), "one three ");
    assert_eq!(listed("--tag a --skip-tag b"), "one ");
    assert_eq!(project.starts(), 0);
    project.run("run --filter nothing").exits(2);
    assert_eq!(project.run("run").has_statuses("passed passed passed skipped").report["exhaustive"], true);
    assert_eq!(project.run("run --filter one").exits(0).report["exhaustive"], false);
}

#[test]
fn only_skips_the_others_and_is_refused_in_ci() {
    let project = project("tools: [{name: a, tool: d}, {name: b, tool: t, only: true}]");
    project.run("run").exits(0).has_statuses("skipped passed");
    project.env("CI", "true").run("run").exits(2).says("`only` is refused");
}

#[test]
fn bail_skips_the_rest_and_fail_on_moves_the_bar() {
    let project = project(&calls(&["d", "t"]));
    assert_eq!(project.run("run --bail").exits(1).has_statuses("failed skipped").report["exhaustive"], false);
    project.run("run --fail-on never").exits(0).has_statuses("failed passed");
    let unchecked = project.suite(&calls(&["t"]));
    unchecked.run("run --fail-on warning").exits(0).says("COVER-001");
    unchecked.run("run --fail-on note").exits(1);
}

#[test]
fn a_server_has_its_own_folder_and_is_started_only_if_a_selected_test_needs_it() {
    let project = project("");
    project.write("inner/script.json", &json!({"tools": [sound("t")]}).to_string());
    let servers = "servers:\n  near: {command: ['${FIXTURE}', script.json], cwd: '${CONFIG_DIR}/inner'}\n  far: {url: 'http://localhost:1/', auth: {bearer_token_env: NOT_SET_ANYWHERE}}\n";
    project.write(
        "mcpvouch.yml",
        &format!("{servers}tools: [{{name: near, server: near, tool: t}}, {{name: far, server: far, tool: t}}]"),
    );
    project.run("run").exits(2).says("NOT_SET_ANYWHERE");
    project.run("run --filter near").exits(0);
    assert_eq!(project.read("inner/calls.log"), "t {}\n");
}

#[test]
fn a_server_that_no_test_names_is_noted() {
    let project = Project::new(json!({"tools": [sound("t")]}))
        .suite("  idle: {command: [no-such-program]}\ntools: [{name: t, server: fixture, tool: t}]");
    project.run("run").exits(0).says("the server `idle` was not started");
    project.run("run --fail-on note").exits(1);
}
