//! `--record`: what the file holds, and what it never does.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use crate::api::*;
use crate::support::*;

const RECORD: &str = "check --record api.har --ca-bundle ca.pem -- FIXTURE";

fn urls(project: &Project) -> Vec<String> {
    project.entries().iter().map(|entry| entry["request"]["url"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn no_header_cookie_key_or_token_reaches_the_file_or_a_report_and_another_key_replays() {
    let secrets =
        ["key-of-the-user", "header-in-the-code", "query-in-the-code", "granted-by-the-api", "cookie-of-the-api"];
    let log_in = json!({"url": "https://auth.test/token", "method": "POST", "body": "client_secret={API_KEY}"});
    let headers = json!({"authorization": "Bearer {access_token}", "x-api-key": secrets[1]});
    let read = json!({"url": format!("{API}/u/{{API_KEY}}?apikey={}", secrets[2]), "headers": headers});
    let mut project = Project::new(json!({"tools": [wrapper("t", json!([log_in, read]))]})).env("API_KEY", secrets[0]);
    let api = project.api(move |request| match request.starts_with("POST") {
        true => json!({"status": 200, "headers": {"set-cookie": format!("s={}; Path=/", secrets[4])}, "body": {"access_token": secrets[3]}}),
        false => json!({"n": secrets.join(" ")}),
    });
    let run = project.run(RECORD);
    run.exits(1).says("with 2 requests");
    for text in [project.read("api.har"), project.read("report.json"), run.text] {
        assert!(text.contains("***") && secrets.iter().all(|secret| !text.contains(secret)), "{text}");
    }
    assert!(project.entries().iter().all(|entry| entry["request"]["headers"] == json!([])));

    api.take_requests();
    let run = project.env("API_KEY", "a-key-for-forks").run("check --vary none --upstream api.har -- FIXTURE");
    assert_eq!(run.report["tools"][0]["successes"], 1, "{}", run.text);
    assert!(api.take_requests().is_empty());
}

#[test]
fn the_same_replies_give_the_same_bytes_in_any_number_of_lanes_and_none_is_varied() {
    let tools: Vec<Value> = ["a", "b", "c", "d"].map(|name| wrapper(name, json!(format!("/{name}")))).into();
    let mut project = Project::new(json!({"tools": tools}));
    let count = AtomicUsize::new(0);
    let api = project.api(move |_| {
        let n = count.fetch_add(1, Ordering::Relaxed);
        json!({"status": 200, "headers": {"date": format!("day {n}"), "x-request-id": format!("r{n}")}, "body": {"n": 1}})
    });
    project.run(RECORD).exits(0);
    assert_eq!(api.take_requests(), ["GET /a", "GET /b", "GET /c", "GET /d"]);
    let first = project.read("api.har");
    assert!(first.contains("x-request-id"));
    project.run(&RECORD.replace("check", "check --parallel 4")).exits(0);
    assert_eq!(project.read("api.har"), first);
}

#[test]
fn a_request_at_start_up_is_kept_and_a_download_is_not() {
    let download = json!({"url": "https://registry.test/wrapper", "headers": {"user-agent": "npm/11.0.0 node/v24"}});
    let at_start = json!([download, "https://registry.test/wrapper-1.0.0.tgz", format!("{API}/me")]);
    let mut project = Project::new(json!({"fetch_at_start": at_start, "tools": [wrapper("t", json!("/n"))]}));
    let api = project.api(|_| json!({"n": 1}));
    project.run(RECORD).exits(0);
    assert_eq!(urls(&project), [format!("{API}/me"), format!("{API}/n")]);

    api.take_requests();
    project.run("check --vary none --upstream api.har --ca-bundle ca.pem -- FIXTURE").exits(0);
    assert_eq!(api.take_requests(), ["GET /wrapper", "GET /wrapper-1.0.0.tgz"]);
}

#[test]
fn a_run_that_records_nothing_keeps_the_earlier_file() {
    let mut project = Project::new(json!({"tools": [wrapper("t", json!("/n"))]}));
    let _api = project.api(|_| json!({"n": 1}));
    project.run(RECORD).exits(0);
    let first = project.read("api.har");
    project
        .run("check --record api.har -- FIXTURE")
        .says("api.test could not be reached")
        .says("api.har was not written");
    project.run("check --record api.har -- no-such-program").exits(3).says("no server started");
    project.script(json!({"tools": [sound("t")]}));
    project.run(RECORD).says("no request of the server reached mcpvouch");
    assert_eq!(project.read("api.har"), first);
}

#[test]
fn a_wrong_use_is_refused_before_any_call() {
    let project = Project::new(json!({"tools": [sound("t")]})).har(json!([entry("GET /n", json!({}))]));
    project.write("openapi.yaml", "openapi: 3.0.3\n");
    project.run("check --record openapi.yaml -- FIXTURE").exits(2).says("`--record` would replace it");
    project.run("check --record new.har --upstream api.har -- FIXTURE").exits(2);
    for flag in ["--record new.har", "--upstream api.har"] {
        project.run(&format!("check {flag} --url http://127.0.0.1:9/mcp")).exits(2).says("start");
    }
    assert_eq!((project.starts(), project.read("openapi.yaml").as_str()), (0, "openapi: 3.0.3\n"));
}

#[test]
fn init_records_and_its_suite_runs_on_the_recording() {
    let mut project = Project::new(json!({"tools": [wrapper("t", json!("/n"))]}));
    let api = project.api(|_| json!({"n": 1}));
    project.run("init --record api.har --ca-bundle ca.pem -- FIXTURE").exits(0);
    api.take_requests();
    assert!(project.read("mcpvouch-baseline/replies.json").contains("recording"));
    project.run("run").exits(0).has_statuses("passed");
    assert!(api.take_requests().is_empty());
}
