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
