//! A report or a snapshot never replaces one of the run's inputs.

use serde_json::json;

use crate::api::*;
use crate::support::*;

#[test]
fn an_output_that_is_an_input_is_refused_before_any_call() {
    let project = Project::new(json!({"tools": [sound("t")]})).suite("imports: [more.yml]\n").har(json!([]));
    let project = project.description(json!({"paths": {"/n": {"$ref": "part.json"}}}));
    project.write("part.json", &getting(json!({})).to_string());
    project.write("more.yml", &calls(&["t"]));
    project.write("keys.env", "A=1\n");
    project.run("snapshot -o tools.json").exits(0);
    project.run("run --shard 1/1 --json shard.json").exits(0);
    project.write("calls.log", "");
    for (file, command) in [
        ("mcpvouch.yml", "run --json ./mcpvouch.yml"),
        ("more.yml", "run --junit more.yml"),
        ("keys.env", "run --env-file keys.env --github-output keys.env"),
        ("tools.json", "check --baseline tools.json --sarif tools.json"),
        ("api.json", "check --upstream api.json --reporter json --output api.json"),
        ("part.json", "check --upstream api.json --markdown part.json"),
        ("api.har", "check --record api.har --json api.har"),
        ("new.har", "check --record new.har --json ./new.har"),
        ("script.json", "check --json script.json"),
        ("mcpvouch.yml", "snapshot -o mcpvouch.yml"),
        ("api.har", "infer --upstream api.har -o api.har"),
        ("tools.json", "diff tools.json tools.json --json tools.json"),
        ("shard.json", "merge shard.json --json shard.json"),
    ] {
        let before = project.read(file);
        project.run(command).exits(2).says(file);
        assert_eq!((project.read(file), project.calls()), (before, vec![]), "{command}");
    }
    project.run("snapshot -o tools.json").exits(0);
    let project = project.suite("    upstream: api.json\nexplore: true\n");
    project.run("run --record new.har --json api.json").exits(2).says("api.json");
}
