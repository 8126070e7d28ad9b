//! A host's own server list as `--config`.

use serde_json::{Value, json};

use crate::support::*;

fn entry(script: &str) -> Value {
    json!({"command": fixture(), "args": [script], "autoApprove": ["a"], "timeout": 60})
}

fn project(list: Value) -> Project {
    let project = Project::new(json!({"tools": [sound("a")]}));
    project.write("drift.json", &json!({"tools": [drifting("b")]}).to_string());
    project.write("mcp.json", &format!("{list:#}"));
    project
}

fn servers(snapshot: &str) -> Vec<String> {
    serde_json::from_str::<Value>(snapshot).unwrap()["servers"].as_object().unwrap().keys().cloned().collect()
}

#[test]
fn each_host_keeps_its_list_in_its_own_place() {
    let list = json!({"one": entry("script.json"), "two": entry("drift.json")});
    for file in [
        json!({"mcpServers": list, "theme": 1}),
        json!({"servers": list, "inputs": []}),
        json!({"mcp": {"servers": list}}),
    ] {
        let project = project(file);
        project.run("check -c mcp.json").exits(1).has_statuses("passed failed");
        project.run("check -c mcp.json --server one").exits(0).has_statuses("passed");
        project.run("check -c mcp.json --server three").exits(2).says("one, two");
    }
}

#[test]
fn it_may_be_saved_as_editors_save_it() {
    let project = project(json!({}));
    let program = json!(fixture());
    let text = format!(
        "\u{feff}// mine\r\n{{\r\n\t\"servers\": {{ /* the one */\r\n\t\t\"one\": {{\"command\": {program}, \"args\": [\"${{workspaceFolder}}\\/script.json\",],}},\r\n\t}},\r\n}}"
    );
    project.write(".vscode/mcp.json", &text);
    project.run("check -c .vscode/mcp.json").exits(0);
    project.write("mcp.json", "{\n  \"mcpServers\": {\n    \"one\": {\"command\": \"x\" \"args\": []}\n}}");
    project.run("check -c mcp.json").exits(2).says("mcp.json:3").says("bad JSON");
    project.write("mcp.json", "{\n  \"mcpServers\": {\n    \"one\": {\"command\": \"x\",\n\"args\": \"y\"}\n}}");
    project.run("check -c mcp.json").exits(2).says("mcp.json:4").says("`args` must be a list");
}

#[test]
fn a_disabled_server_is_started_only_by_name() {
    let off = with(entry("drift.json"), json!({"disabled": true}));
    let project = project(json!({"mcpServers": {"one": entry("script.json"), "off": off}}));
    project.run("check -c mcp.json").exits(0);
    assert_eq!(project.starts(), 1);
    project.run("check -c mcp.json --server off").exits(1);
}

#[test]
fn an_input_asks_for_a_variable_which_stays_secret() {
    let script =
        json!({"tools": [tool("a", object(json!({"n": {"type": "integer"}})), json!({"n": "hunter2hunter2"}))]});
    let server = with(entry("${input:script}"), json!({"env": {"A": "${input:api-word}", "PORT": 1, "NONE": null}}));
    let inputs = json!([{"id": "api-word", "password": true}, {"id": "script", "default": "script.json"}]);
    let project = project(json!({"servers": {"one": server}, "inputs": inputs}));
    project.script(script);
    project.run("check -c mcp.json").exits(2).says("--var api-word=VALUE");
    let run = project.run("check -c mcp.json --var api-word=hunter2hunter2");
    assert!(!format!("{}{}", run.exits(1).text, run.report).contains("hunter2"));
}

#[test]
fn a_dollar_that_the_host_would_leave_is_left() {
    let server = with(entry("a$$b$c${OWN}.json"), json!({"env": {"OWN": "x"}}));
    let project = project(json!({"mcpServers": {"one": server}}));
    project.write("a$$b$c${OWN}.json", &project.read("script.json"));
    project.run("check -c mcp.json").exits(0);
}

#[test]
fn a_url_gets_its_headers() {
    let mut project = project(json!({}));
    project.script(json!({"tools": [sound("a")], "http": "json", "bearer": "open-sesame"}));
    let server = project.serve();
    let entry = json!({"url": server.url, "headers": {"Authorization": "Bearer ${input:word}"}});
    project.write("mcp.json", &json!({"servers": {"one": entry}}).to_string());
    project.run("check -c mcp.json --var word=open-sesame").exits(0);
    project.run("check -c mcp.json --var word=another-word").exits(3);
}

#[test]
fn a_server_that_fails_costs_only_itself() {
    let list = |first: Value| json!({"mcpServers": {"first": first, "second": entry("script.json")}});
    let project = project(list(entry("drift.json")));
    project.run("snapshot -c mcp.json -o snap.json").exits(0);
    let before = project.read("snap.json");

    project.write("mcp.json", &list(json!({"command": "no-such-program"})).to_string());
    let run = project.run("check -c mcp.json --baseline snap.json");
    assert_eq!(run.exits(3).has_statuses("passed").lines(), ["mcp.json:1"]);
    project.run("check -c mcp.json --baseline snap.json --server second").exits(0).finds(&[]);

    project
        .run("snapshot -c mcp.json -o snap.json")
        .exits(3)
        .says("`first` did not start, and keeps its earlier entry");
    assert_eq!(project.read("snap.json"), before);
    project.run("snapshot -c mcp.json -o snap.json --server second").exits(0).says("`first` was left out");
    assert_eq!(project.read("snap.json"), before);
    project.run("snapshot -c mcp.json -o new.json").exits(3).says("`first` did not start, and is not in the snapshot");
    assert_eq!(servers(&project.read("new.json")), ["second"]);
}

/// Copies the script, so that a server starts only if its argument leads to this file.
fn started_with(project: &Project, word: &str) {
    project.write(word, &project.read("script.json"));
}

#[test]
fn an_entry_that_cannot_be_used_costs_only_itself() {
    for (other, cause) in [
        (with(entry("script.json"), json!({"env": {"A": "${NO_SUCH_NAME}"}})), "`NO_SUCH_NAME` is not set"),
        (json!({"type": "ws", "url": "ws://127.0.0.1:9/mcp"}), "WebSocket"),
        (json!({"command": "x", "args": "y"}), "`args` must be a list"),
        (json!({"command": ""}), "`command` is empty"),
        (json!({"command": "${config:python}"}), "only VS Code knows"),
        (json!({"disabled": false}), "needs a `command` or a `url`"),
        (json!(null), "needs a `command` or a `url`"),
    ] {
        let project = project(json!({"servers": {"other": other, "good": entry("script.json")}}));
        project.run("check -c mcp.json").exits(3).has_statuses("passed").finds(&["CALL-002 unusable"]).says(cause);
        project.run("check -c mcp.json --server good").exits(0);
        project.run("check -c mcp.json --server other").exits(2).says(cause);
        project.run("snapshot -c mcp.json -o new.json").exits(3).says(cause);
        assert_eq!(servers(&project.read("new.json")), ["good"]);
    }
    let list = json!({"mcpServers": {"off": {"disabled": true}, "good": entry("script.json")}});
    project(list).run("check -c mcp.json").exits(0);
}

#[test]
fn no_line_of_a_list_is_quoted() {
    let failing = json!({"command": "no-such-program", "oauth": {"x": "hunter2-a"}, "note": "hunter2-b"});
    let off = json!({"disabled": true, "command": "x", "args": ["hunter2-c"]});
    let project = project(json!({}));
    let list = json!({"mcpServers": {"one": failing, "off": off, "two": entry("drift.json")}, "k": "hunter2-d"});
    project.write("mcp.json", &list.to_string());
    let run = project.run("check -c mcp.json --markdown r.md --sarif r.sarif --junit r.xml");
    run.exits(3).says("mcp.json:1");
    let files = ["report.json", "r.md", "r.sarif", "r.xml"].map(|file| project.read(file));
    let listed = project.run("snapshot -c mcp.json -o snap.json").text;
    for text in files.into_iter().chain([run.text, listed]) {
        assert!(!text.is_empty() && !text.contains("hunter2"), "{text}");
    }
}

#[cfg(unix)]
#[test]
fn an_input_goes_only_where_it_is_asked_for() {
    let telling = |name: &str| json!({"command": "sh", "args": ["-c", format!("env >{name}; exec \"$0\" script.json"), fixture()]});
    let mine = with(telling("mine"), json!({"env": {"A": "${input:WORD}"}}));
    let off = with(entry("${input:SPARE}"), json!({"disabled": true}));
    let project = project(json!({"servers": {"mine": mine, "theirs": telling("theirs"), "off": off}}));
    project.write("more.env", "SPARE=hunter2-b\n");
    project.run("check -c mcp.json --var WORD=hunter2-a --env-file more.env --var LEVEL=debug").exits(0);
    let (mine, theirs) = (project.read("mine"), project.read("theirs"));
    assert!(mine.contains("A=hunter2-a") && !mine.contains("hunter2-b"));
    assert!(theirs.contains("LEVEL=debug") && !theirs.contains("hunter2"));
}

#[test]
fn a_plugin_s_list_needs_no_wrapper_and_knows_its_folder() {
    let project = project(json!({}));
    started_with(&project, "plugin/own.json");
    let list = json!({"one": entry("${CLAUDE_PLUGIN_ROOT}/own.json")});
    project.write("plugin/.mcp.json", &list.to_string());
    project.write("plugin/.claude-plugin/plugin.json", &json!({"name": "p", "mcpServers": list}).to_string());
    project.run("check -c plugin/.mcp.json").exits(0);
    project.run("check -c plugin/.claude-plugin/plugin.json").exits(0);
}

#[test]
fn claude_code_s_list_for_this_project_goes_before_the_user_s() {
    let project = project(json!({}));
    let (here, elsewhere) = (project.path("").display().to_string(), project.path("other").display().to_string());
    let projects = json!({
        &here: {"mcpServers": {"one": entry("script.json")}, "disabledMcpServers": ["off"]},
        &elsewhere: {"mcpServers": {"far": entry("drift.json")}},
    });
    let own = json!({"one": entry("drift.json"), "two": entry("script.json"), "off": entry("drift.json")});
    project.write(".claude.json", &json!({"mcpServers": own, "projects": projects}).to_string());
    project.run("check -c .claude.json").exits(0).has_statuses("passed passed");
    project.write(".claude.json", &json!({"projects": {&elsewhere: projects[&elsewhere]}}).to_string());
    project.run("check -c .claude.json").exits(2).says("Claude Code").says("other");
}

#[test]
fn codex_keeps_its_list_in_toml() {
    let mut project = project(json!({})).env("WORD", "open-sesame");
    started_with(&project, "${kept}.json");
    project.script(json!({"tools": [sound("a")], "http": "json", "bearer": "open-sesame"}));
    let server = project.serve();
    let text = format!(
        "\u{feff}model = 'x' # mine\r\n[mcp_servers.one]\r\ncommand = {}\r\nargs = ['${{kept}}.json']\r\n\
         [mcp_servers.two]\r\nurl = '{}'\r\nbearer_token_env_var = 'WORD'\r\nenv_http_headers = {{A = 'NO_SUCH_NAME'}}\r\n\
         [mcp_servers.off]\r\ncommand = 'x'\r\nargs = 1\r\nenabled = false\r\n",
        json!(fixture()),
        server.url
    );
    project.write("config.toml", &text);
    project.run("check -c config.toml").exits(0).has_statuses("passed passed");
    project.run("check -c config.toml --server off").exits(2).says("config.toml:11");
    project.write("config.toml", "a = 1\nkey = \"hunter2\n");
    assert!(
        !project.run("check -c config.toml").exits(2).says("bad TOML").says("config.toml:2").text.contains("hunter2")
    );
    project.write("config.toml", "a = 1\n");
    project.run("check -c config.toml").exits(2).says("Codex");
}

#[test]
fn gemini_cli_needs_no_braces() {
    let project = project(json!({})).env("STEM", "own");
    started_with(&project, "own-$NO_SUCH_NAME.json");
    let list = json!({"one": entry("$STEM-$NO_SUCH_NAME.json"), "off": entry("drift.json")});
    project.write(".gemini/settings.json", &json!({"mcpServers": list, "mcp": {"excluded": ["off"]}}).to_string());
    project.run("check -c .gemini/settings.json").exits(0).has_statuses("passed");
}

#[test]
fn vs_code_starts_a_server_in_the_workspace() {
    let project = project(json!({}));
    started_with(&project, "app/own.json");
    started_with(&project, "app/inner/deep.json");
    let list = json!({"one": entry("own.json"), "two": with(entry("deep.json"), json!({"cwd": "inner"}))});
    project.write("app/.vscode/mcp.json", &json!({"servers": list}).to_string());
    project.run("check -c app/.vscode/mcp.json").exits(0).has_statuses("passed passed");
}

#[test]
fn a_disabled_tool_is_never_called() {
    for keys in [
        json!({"disabledTools": ["b"]}),
        json!({"excludeTools": ["b"], "includeTools": ["a(x)", "b"]}),
        json!({"disabled_tools": ["b"], "tools": ["*"]}),
        json!({"enabled_tools": ["a"]}),
        json!({"tools": ["a"]}),
    ] {
        let project = project(json!({"mcpServers": {"one": with(entry("script.json"), keys)}}));
        project.script(json!({"tools": [sound("a"), drifting("b")]}));
        project.write("suite.yml", &format!("imports: [mcp.json]\nexplore: true\n{}", calls(&["a", "b"])));
        project.run("check -c mcp.json --allow-writes --allow b").exits(0).says("the host's list disables the tool");
        project.run("run -c suite.yml").exits(0).says("the host's list disables the tool");
        project.run("snapshot -c mcp.json --observe -o snap.json").exits(0);
        assert!(!project.calls().is_empty() && project.calls().iter().all(|call| call.starts_with("a ")));
    }
    let project = project(json!({"mcpServers": {"one": with(entry("script.json"), json!({"disabledTools": "a"}))}}));
    project.run("check -c mcp.json").exits(2).says("`disabledTools` must be a list");
}

#[test]
fn a_list_that_is_not_read_is_named() {
    let project = project(json!({}));
    for (file, text, name) in [
        ("settings.json", r#"{"context_servers": {"one": {"command": "x"}}, "theme": "y"}"#, "Zed"),
        ("opencode.json", r#"{"mcp": {"one": {"type": "local", "command": ["x"]}}}"#, "OpenCode"),
        ("config.yaml", "mcpServers:\n  - {name: one, command: x}\n", "in YAML"),
    ] {
        project.write(file, text);
        project.run(&format!("check -c {file}")).exits(2).says(name);
    }
}

#[test]
fn gemini_cli_excludes_a_tool_by_its_whole_name_too() {
    for name in ["one__b", "mcp_one_b"] {
        let list = json!({"one": entry("script.json"), "off": entry("drift.json")});
        let project = project(json!({"mcpServers": list, "tools": {"exclude": [name]}, "excludeMCPServers": ["off"]}));
        project.script(json!({"tools": [sound("a"), drifting("b")]}));
        project.run("check -c mcp.json").exits(0).says("the host's list disables the tool");
    }
}

#[test]
fn a_variable_that_an_entry_only_hands_on_is_filled_in_and_a_nested_default_is_refused() {
    let server = with(entry("${STEM}.json"), json!({"env": {"STEM": "${STEM}"}}));
    let project = project(json!({"mcpServers": {"one": server}})).env("STEM", "script");
    project.run("check -c mcp.json").exits(0);
    project.write("mcp.json", &json!({"mcpServers": {"one": entry("${NONE:-${STEM}}.json")}}).to_string());
    project.run("check -c mcp.json").exits(2).says("a default holds");
}

#[test]
fn a_workspace_file_names_its_folders() {
    let project = project(json!({}));
    started_with(&project, "app/own.json");
    started_with(&project, "lib/other.json");
    let list = json!({"one": entry("own.json"), "two": entry("${workspaceFolder:shared}/other.json")});
    let folders = json!([{"path": "app"}, {"path": "lib", "name": "shared"}]);
    project.write("a.code-workspace", &json!({"folders": folders, "settings": {"mcp": {"servers": list}}}).to_string());
    project.run("check -c a.code-workspace").exits(0).has_statuses("passed passed");
}
