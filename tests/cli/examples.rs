//! The examples and the generated docs are true of this build.

use serde_json::{Value, json};

use crate::support::*;

fn run(words: &str) -> Run {
    Project::new(json!({})).run(&words.replace("ROOT", &shlex::try_quote(env!("CARGO_MANIFEST_DIR")).unwrap()))
}

#[test]
fn the_conformance_example_passes_and_asserts_the_declared_schema() {
    run("run --config ROOT/examples/output-schema-conformance.yml").exits(0).finds(&[]);
    let snapshot: Value =
        serde_json::from_str(&run("snapshot --config ROOT/examples/output-schema-conformance.yml").text).unwrap();
    let suite: Value = serde_yaml::from_str(include_str!("../../examples/output-schema-conformance.yml")).unwrap();
    let mut asserted = suite["tools"][0]["expect"][0]["matcher"]["schema"].clone();
    asserted["required"].as_array_mut().unwrap().sort_by_key(Value::to_string);
    assert_eq!(asserted, snapshot["servers"]["weather"]["tools"]["get_weather"]["outputSchema"]);
}

#[test]
fn the_drift_example_shows_each_kind_on_the_server_s_own_lines() {
    let run = run("run --config ROOT/examples/output-schema-drift.yml");
    run.exits(1).finds(&[
        "SCHEMA-006 mismatch /alerts null-not-allowed",
        "SCHEMA-006 mismatch /station extra-property",
        "SCHEMA-006 mismatch /temperature wrong-type",
        "SCHEMA-006 missing missing-structured-content",
        "SCHEMA-006 invalid-schema invalid-schema",
    ]);
    assert!(run.says("alerts: Vec<String>,").lines().iter().all(|line| line.contains("src/demo/mod.rs:")));
}

#[test]
fn the_generated_docs_are_current() {
    assert!(
        run("explain --all").text == include_str!("../../docs/rules.md"),
        "run `mcpvouch explain --all > docs/rules.md`"
    );
    assert!(
        run("suite-schema").text == include_str!("../../docs/suite.schema.json"),
        "run `mcpvouch suite-schema > docs/suite.schema.json`"
    );
    assert!(include_str!("../../docs/rules.md").contains(&run("explain port-009").exits(0).text));
    run("explain SCHEMA-06").exits(2).says("did you mean `SCHEMA-006`?");
}

#[test]
fn completions_know_the_flags() {
    run("completions bash").exits(0).says("--allow-writes");
}

#[test]
fn further_arguments_are_split_without_a_shell() {
    let listed =
        run("run --config ROOT/examples/output-schema-drift.yml --more-args '--list-tests --filter \"current w\"'");
    assert_eq!(listed.exits(0).text, "current weather\n");
}
