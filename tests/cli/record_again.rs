//! `--record` over an earlier recording loses nothing, and repeats itself only where that matters.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use serde_json::{Value, json};

use crate::api::*;
use crate::support::*;

const FLAGS: &str = "--record api.har --ca-bundle ca.pem";

/// Each entry's path and the `n` of its reply.
fn replies(project: &Project) -> String {
    let brief = |entry: &Value| {
        let body: Value = serde_json::from_str(entry["response"]["content"]["text"].as_str().unwrap()).unwrap();
        format!("{}={}", &entry["request"]["url"].as_str().unwrap()[API.len() + 1..], body["n"])
    };
    Vec::from_iter(project.entries().iter().map(brief)).join(" ")
}

fn tools(names: &[&str]) -> Value {
    json!({"tools": Value::from_iter(names.iter().map(|name| wrapper(name, json!(format!("/{name}")))))})
}

/// The API gives the number as `n`. From 400 on it is also the status, for `/b` or with 401 for all.
fn counting(project: &mut Project) -> Arc<AtomicUsize> {
    let number = Arc::new(AtomicUsize::new(1));
    let read = number.clone();
    project.api(move |request| match read.load(Relaxed) {
        n if n == 401 || (n > 401 && request.contains("/b ")) => json!({"status": n, "body": {"n": n}}),
        n => json!({"n": n}),
    });
    number
}

#[test]
fn tests_and_tools_that_were_left_out_keep_their_entries_and_a_deleted_test_loses_them() {
    let mut project = Project::calling(tools(&["a", "b", "c"]));
    let number = counting(&mut project);
    project.run(&format!("run {FLAGS}")).exits(0);
    number.store(2, Relaxed);
    project.run(&format!("run --filter b {FLAGS}")).exits(0).says("kept 2 requests");
    assert_eq!(replies(&project), "a=1 b=2 c=1");
    project.run("run --upstream api.har").exits(0).has_statuses("passed passed passed");

    number.store(3, Relaxed);
    project.run(&format!("check {FLAGS}")).exits(0);
    number.store(4, Relaxed);
    let project = project.suite(&calls(&["a", "b"]));
    project.run(&format!("run {FLAGS}")).exits(0);
    assert_eq!(replies(&project), "a=4 b=4 a=3 b=3 c=3");
}

#[test]
fn a_server_that_was_left_out_or_whose_calls_all_fail_keeps_its_entries() {
    let mut project = Project::new(tools(&["a"])).suite("  other:\n    command: [\"${FIXTURE}\", other.json]\n");
    project.write("other.json", &tools(&["b"]).to_string());
    let number = counting(&mut project);
    project.run(&format!("check {FLAGS}")).exits(0);
    number.store(2, Relaxed);
    project.run(&format!("check --server other {FLAGS}")).exits(0);
    assert_eq!(replies(&project), "a=1 b=2");
    number.store(403, Relaxed);
    project.run(&format!("check {FLAGS}")).says("no call of `other` that made a request succeeded");
    assert_eq!(replies(&project), "a=403 b=2");
}

#[test]
fn a_run_that_is_cut_short_or_in_which_no_call_succeeds_replaces_nothing() {
    let mut project = Project::calling(tools(&["a", "b", "c"]));
    let number = counting(&mut project);
    project.run(&format!("run --explore {FLAGS}")).exits(0);
    let first = project.read("api.har");
    number.store(401, Relaxed);
    project.run(&format!("run {FLAGS}")).says("api.har was not replaced: no call that made a request succeeded");
    number.store(403, Relaxed);
    project.run(&format!("run --bail {FLAGS}")).says("api.har was not replaced: the run stopped at a failed test");
    let mut script = tools(&["a", "b", "c"]);
    script["tools"][1] = with(sound("b"), json!({"fault": "hang"}));
    project.script(script.clone());
    project.run(&format!("check --max-time 1s {FLAGS}")).says("api.har was not replaced: `--max-time` ran out");
    assert_eq!(project.read("api.har"), first);

    script["tools"][1] = with(wrapper("b", json!("/b")), json!({"fatal": true}));
    project.script(script);
    project.run(&format!("run {FLAGS}")).says("wrote api.har");
    assert!(replies(&project).starts_with("a=403 b=1 c=403"), "{}", replies(&project));
}

#[test]
fn a_graphql_refusal_with_the_status_200_replaces_nothing() {
    let tool = with(wrapper("a", json!("/graphql")), json!({"outputSchema": {"type": "object"}}));
    let mut project = Project::new(json!({"tools": [tool]}));
    let has_expired = Arc::new(AtomicBool::new(false));
    let read = has_expired.clone();
    project.api(move |_| match read.load(Relaxed) {
        true => json!({"errors": [{"message": "The key has expired"}]}),
        false => json!({"data": {"n": 1}}),
    });
    project.run(&format!("check {FLAGS} -- FIXTURE")).says("wrote api.har");
    let first = project.read("api.har");
    has_expired.store(true, Relaxed);
    project.run(&format!("check {FLAGS} -- FIXTURE")).says("api.har was not replaced");
    assert_eq!(project.read("api.har"), first);
}

#[cfg(unix)]
#[test]
fn the_file_keeps_its_mode() {
    use std::os::unix::fs::PermissionsExt as _;

    let mut project = Project::calling(tools(&["a"]));
    counting(&mut project);
    project.write("api.har", "");
    std::fs::set_permissions(project.path("api.har"), std::fs::Permissions::from_mode(0o600)).unwrap();
    project.run(&format!("run {FLAGS}")).says("wrote api.har");
    assert_eq!(project.path("api.har").metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn a_request_is_written_once_unless_its_reply_changes_and_each_call_is_still_replayed() {
    let fetching =
        |name: &str, paths: &[&str]| wrapper(name, paths.iter().map(|path| format!("{API}/{path}")).collect());
    let script = |needs: &[&str]| {
        let last = with(fetching("c", &["me"]), json!({"needs": needs}));
        json!({"tools": [fetching("a", &["me", "me", "job"]), fetching("b", &["me", "job", "job"]), last]})
    };
    let mut project = Project::calling(script(&[]));
    let count = AtomicUsize::new(0);
    project.api(
        move |request| json!({"n": if request.contains("/job") { count.fetch_add(1, Relaxed) / 2 % 2 } else { 7 }}),
    );
    project.run(&format!("run {FLAGS}")).exits(0).says("with 4 requests");
    assert_eq!(replies(&project), "job=0 me=7 job=0 job=1");
    let first = project.read("api.har");
    project.run(&format!("run --filter c {FLAGS}")).exits(0);
    assert_eq!(project.read("api.har"), first);

    project.script(script(&["/gone"]));
    let run = project.run("check --vary none --upstream api.har");
    assert_eq!(run.exits(1).finds(&["BREAK-008 recorded"]).findings()[0]["tool"], "c");
}
