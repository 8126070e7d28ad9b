//! An advised command guards as much as the run that advised it, and calls no more.

use serde_json::{Value, json};

use crate::api::*;
use crate::support::*;

fn writer(name: &str) -> Value {
    let fetch = json!({"method": "POST", "url": format!("{API}/{name}")});
    with(undeclared(wrapper(name, fetch)), json!({"annotations": {}}))
}

/// The command at the end of the rule's fix, without the program's name.
fn advised(run: &Run, rule: &str) -> String {
    let finding =
        run.findings().iter().find(|finding| finding["rule"] == rule).unwrap_or_else(|| panic!("{}", run.text));
    finding["fix"].as_str().unwrap().rsplit_once("mcpvouch ").unwrap().1.trim_end_matches('`').to_owned()
}

#[test]
fn the_advice_to_record_keeps_the_arguments_and_writes_only_what_was_recorded() {
    let reader = |path: &str| taking(wrapper("t", json!(path)), json!({"shop": {"type": "string"}}));
    let script = |path: &str| json!({"tools": [reader(path), writer("add_a"), writer("wipe")]});
    let mut project = Project::new(script("/v1/{shop}"));
    let api = project.api(|_| json!({"n": 1}));
    project.run("check --record api.har --ca-bundle ca.pem --allow add_a --arg shop=north -- FIXTURE").exits(0);
    project.script(script("/v2/{shop}"));
    for (leave, requests) in
        [("--allow-writes", &["GET /v2/north"][..]), ("--allow *", &["GET /v2/north", "POST /add_a"])]
    {
        let run =
            project.run(&format!("check --upstream api.har --ca-bundle ca.pem {leave} --arg shop=north -- FIXTURE"));
        api.take_requests();
        project.run(&advised(&run, "UPSTREAM-002").replace("api.har", "new.har")).exits(0);
        assert_eq!(
            std::collections::BTreeSet::from_iter(api.take_requests()).into_iter().collect::<Vec<_>>(),
            requests
        );
    }
}

#[test]
fn the_advice_to_snapshot_keeps_the_stand_in_and_what_may_be_called() {
    let flags = "--upstream api.json --allow add_a --arg shop=north --var MODE=x --vary none -- FIXTURE";
    let reader = taking(undeclared(wrapper("t", json!("/{shop}"))), json!({"shop": {"type": "string"}}));
    let describe = |project: Project, key: &str| {
        let schema = object(json!({key: {"type": "integer"}}));
        project.description(
            json!({"paths": {"/north": getting(schema.clone()), "/add_a": {"post": getting(schema)["get"]}}}),
        )
    };
    let mut project = describe(Project::new(json!({"tools": [reader, writer("add_a"), writer("wipe")]})), "n");
    let api = project.api(|_| json!({}));
    project.run(&format!("snapshot --observe -o tools.json {}", flags.replace("--vary none", ""))).exits(0);
    let (before, project) = (project.read("tools.json"), describe(project, "m"));
    let run = project.run(&format!("check --baseline tools.json {flags}"));
    project.run(&advised(&run, "SHAPE-001")).exits(0);
    assert_eq!(project.read("tools.json"), before.replace(r#""n""#, r#""m""#));
    assert_eq!(api.take_requests(), [""; 0]);
    assert!(project.calls().iter().all(|call| !call.starts_with("wipe")));
}

#[test]
fn the_advice_to_record_keeps_the_choice_of_tests() {
    let script = |path: &str| json!({"tools": [wrapper("t", json!(path)), writer("wipe")]});
    let mut project = Project::new(script("/v1")).suite(&calls(&["t", "wipe"]));
    let api = project.api(|_| json!({"n": 1}));
    project.run("run --filter re:^t --record api.har --ca-bundle ca.pem").exits(0);
    project.script(script("/v2"));
    let run = project.run("run --filter re:^t --upstream api.har --ca-bundle ca.pem");
    project.run(&advised(&run, "UPSTREAM-002")).exits(0);
    assert_eq!(api.take_requests(), ["GET /v1", "GET /v2"]);
}
