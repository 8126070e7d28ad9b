//! The suite that `init --url` writes reads back, reaches the same server, and covers the paths that find nothing.

use serde_json::json;

use crate::support::*;

impl Project {
    /// `init` on the fixture over HTTP. The suite then starts it over stdio, so that a new script counts.
    pub fn init_by_url(&mut self, flags: &str) -> Run {
        self.script(with(serde_json::from_str(&self.read("script.json")).unwrap(), json!({"http": "json"})));
        let server = self.serve();
        let run = self.run(&format!("init --url {} {flags}", server.url));
        let command = r#"command: ["${FIXTURE}", script.json]"#;
        self.write("mcpvouch.yml", &self.read("mcpvouch.yml").replace(&format!("url: {}", server.url), command));
        run
    }
}

#[test]
fn every_value_reads_back_as_it_was_sent() {
    let texts = [
        "a\n\n",
        "\n",
        " a",
        "vault://kv/x",
        "a\u{2028}b",
        "\u{85}\u{feff}",
        "${X} $$",
        "a: b #c",
        "- a",
        "1e3",
        "null",
        "a\tb\r",
        "'\"\\",
    ];
    let value = json!({"<<": {"<<": 1}, "": [[], {}, [[1.5]], [{"a": null}]], "1": texts, "a\nb": true});
    let mut project = Project::new(
        json!({"tools": [with(sound("t"), json!({"inputSchema": object(json!({"v": {"const": value}}))})), sound("u")]}),
    );
    project.init_by_url("").exits(0);
    let sent = project.calls().into_iter().find(|call| call.starts_with("t ")).unwrap();
    project.write("calls.log", "");
    project.run("run").exits(0).finds(&[]);
    assert!(project.calls().contains(&sent), "{}", project.read("mcpvouch.yml"));
}

#[test]
fn the_suite_gives_the_server_the_variables_that_init_gave_it() {
    let echo = with(sound("t"), json!({"when": [], "result": result(json!({"n": "@ENV@"}))}));
    let project = Project::new(json!({"tools": [echo]})).env("ECHOED", "the-real-store");
    project.write("more.env", "REGION=north");
    let run = project.run("init --var ECHOED=scratch --var API_KEY=k-7f3a5c1e --env-file more.env -- FIXTURE");
    run.exits(0).says("mcpvouch run --env-file more.env").says("the value of API_KEY was not written");
    assert!(!project.read("mcpvouch.yml").contains("7f3a5c1e"));
    project.run("run --var API_KEY=other").exits(2).says("`REGION` is not set");
    project.run("run --var API_KEY=other --env-file more.env").says(r#"actual: "scratch""#);
}

#[test]
fn a_test_to_fill_in_has_the_supplied_arguments() {
    let writer = with(
        sound("deploy"),
        json!({"annotations": {}, "inputSchema": object(json!({"project": {"type": "string"}}))}),
    );
    let mut project = Project::new(json!({"tools": [writer, sound("t")]}));
    project.init_by_url("--arg project=sandbox").exits(0);
    assert!(project.read("mcpvouch.yml").contains("project: sandbox"));
}

#[test]
fn the_empty_and_the_not_found_path_get_a_test() {
    let by = |name: &str, key: &str, otherwise| {
        let known = with(sound(""), json!({"args": {key: "known"}}));
        with(
            sound(name),
            json!({"inputSchema": object(json!({key: {"type": "string", "examples": ["known"]}})), "when": [known], "result": otherwise}),
        )
    };
    let mut project = Project::new(
        json!({"tools": [by("search", "query", result(json!({"n": 0}))), by("get", "id", error_result("not found"))]}),
    );
    project.init_by_url("").exits(0).says("4 tests");
    project.run("run").exits(0);
    project.script(
        json!({"tools": [by("search", "query", result(json!({"n": null}))), by("get", "id", json!({"content": []}))]}),
    );
    project.run("run").exits(1).has_statuses("passed passed failed failed");
}
