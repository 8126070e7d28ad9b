//! What each release wrote still opens, and the same runs still give the same reports.
//!
//! A folder of `tests/released` holds a server's script, a suite, and what one release made of them: `0.1` is the
//! commit ae98f7b. Those files never change. The snapshots are today's reports of the same runs.

use regex::Regex;
use serde_json::{Value, json};

use crate::support::*;

const STORED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/released");
const REPORTS: &str = "--sarif r.sarif --junit r.xml --markdown r.md --annotations always --github-output counts";

fn stored(release: &str) -> Project {
    let project = Project::new(json!({})).env("SHOP_TOKEN", "tok-5d1c9e0b77");
    for entry in std::fs::read_dir(format!("{STORED}/{release}")).unwrap().map(Result::unwrap) {
        project.write(entry.file_name().to_str().unwrap(), &std::fs::read_to_string(entry.path()).unwrap());
    }
    project.write(".git/HEAD", "");
    project.write(".gitignore", "*.json\n");
    project
}

fn project() -> Project {
    let project = stored("0.1");
    // The server lists what it did then.
    project.write("script.json", &project.read("script.json").replacen('{', r#"{"bare_inputs": true,"#, 1));
    project
}

fn without_times(text: &str) -> String {
    let times = Regex::new(r#"("duration_ms": |"today": | time=)[^, \n>]+"#).unwrap();
    times.replace_all(text, "${1}0").into_owned()
}

/// The rules' help is the manual's, and has a test of its own.
fn sarif_results(project: &Project) -> String {
    let mut sarif: Value = serde_json::from_str(&project.read("r.sarif")).unwrap();
    let rules = sarif["runs"][0]["tool"]["driver"]["rules"].take();
    for result in sarif["runs"][0]["results"].as_array_mut().unwrap() {
        let index = result.as_object_mut().unwrap().shift_remove("ruleIndex").unwrap();
        assert_eq!(rules[index.as_u64().unwrap() as usize]["id"], result["ruleId"]);
    }
    format!("{:#}", json!([sarif["runs"][0]["invocations"], sarif["runs"][0]["results"]]))
}

/// The places at which `stored` has a field, and `now` has none or one of another type.
fn lost_fields(stored: &Value, now: &Value, at: &str) -> Vec<String> {
    match (stored, now) {
        (Value::Object(stored), Value::Object(_)) => {
            stored.iter().flat_map(|(key, field)| lost_fields(field, &now[key], &format!("{at}/{key}"))).collect()
        }
        (Value::Array(stored), Value::Array(now)) => {
            let of_item = |item| now.iter().map(|other| lost_fields(item, other, at)).min_by_key(Vec::len);
            stored.iter().flat_map(|item| of_item(item).unwrap_or_else(|| vec![at.to_owned()])).collect()
        }
        _ if std::mem::discriminant(stored) == std::mem::discriminant(now) => Vec::new(),
        _ => vec![at.to_owned()],
    }
}

#[test]
fn a_run_gives_the_same_reports() {
    let project = project();
    let run = project.run(&format!("run --baseline earlier.json {REPORTS}"));
    insta::assert_snapshot!("run.txt", run.exits(1).text);
    insta::assert_snapshot!("run.json", without_times(&project.read("report.json")));
    insta::assert_snapshot!("run.sarif", sarif_results(&project));
    insta::assert_snapshot!("run.xml", without_times(&project.read("r.xml")));
    insta::assert_snapshot!("run.md", project.read("r.md") + &project.read("counts"));
    let stored = serde_json::from_str(&project.read("run.json")).unwrap();
    assert_eq!(lost_fields(&stored, &run.report, ""), [""; 0]);
}

#[test]
fn a_check_gives_the_same_report() {
    insta::assert_snapshot!("check.txt", project().run("check -- FIXTURE").exits(1).text);
}

#[test]
fn stored_shards_merge_into_the_whole_run() {
    let project = project();
    let merged = project.run("merge shard-1.json shard-2.json");
    let stored: Value = serde_json::from_str(&project.read("run.json")).unwrap();
    assert_eq!(
        merged.exits(1).report["findings"].as_array().unwrap().len(),
        stored["findings"].as_array().unwrap().len()
    );
    assert_eq!(lost_fields(&stored, &merged.report, ""), [""; 0]);
    insta::assert_snapshot!("merge.txt", merged.text);
}

#[test]
fn a_stored_snapshot_still_describes_its_server() {
    let project = project();
    project.run("snapshot --output now.json").exits(0);
    project.run("diff snapshot.json now.json --fail-on note").exits(0);
    project.run("diff now.json snapshot.json --fail-on note").exits(0);
    insta::assert_snapshot!("diff.txt", project.run("diff earlier.json snapshot.json").exits(1).text);
}

#[test]
fn a_suite_from_init_still_runs() {
    let project = project();
    let run = project.run(&format!("run --config init.yml --command '{} script.json'", fixture().display()));
    insta::assert_snapshot!("init.txt", run.exits(1).text);
}

#[test]
fn a_stored_recording_an_observed_snapshot_and_changed_replies_give_the_same_report() {
    let run = stored("950c5fa").run("run --explore --baseline snapshot.json");
    insta::assert_snapshot!("recorded.txt", run.exits(1).text);
}

#[test]
fn a_suite_from_init_still_runs_on_its_recording() {
    let run = stored("950c5fa").run(&format!("run --config init.yml --command '{} script.json'", fixture().display()));
    run.exits(0).has_statuses("passed passed passed skipped");
}

#[test]
fn a_stored_observed_snapshot_still_holds_its_shape() {
    let project = stored("950c5fa");
    project.run("snapshot --observe --output now.json").exits(0);
    project.run("diff snapshot.json now.json --fail-on note").exits(0);
    project.write("api.har", &project.read("api.har").replace("sku", "article"));
    let run = project.run("check --baseline snapshot.json --vary none");
    assert!(run.exits(0).findings().iter().any(|finding| finding["rule"] == "SHAPE-001"), "{}", run.text);
}
