//! `--upstream` with HAR files.

use serde_json::json;

use crate::api::*;
use crate::support::*;

const REPLAY: &str = "check --upstream api.har -- FIXTURE";

#[test]
fn a_recording_over_tls_is_replayed_with_no_api_and_shows_drift() {
    let mut project = Project::new(json!({"tools": [wrapper("t", json!("/n"))]}));
    let api = project.api(|_| json!({"n": 1}));
    project.run("check --record api.har --ca-bundle ca.pem -- FIXTURE").exits(0).says("wrote api.har with 1 request;");
    assert_eq!(api.take_requests(), ["GET /n"]);
    assert_eq!(project.entries()[0]["_call"], json!({"tool": "t", "arguments": {}, "succeeded": true}));

    let run = project.run(REPLAY);
    assert_eq!(run.exits(0).finds(&[]).report["tools"][0]["successes"], 1);
    project.script(json!({"tools": [with(wrapper("t", json!("/n")), json!({"outputSchema": object(json!({"n": {"type": "string"}}))}))]}));
    assert_eq!(project.run(REPLAY).exits(1).findings()[0]["rule"], "SCHEMA-006");
    assert!(api.take_requests().is_empty());
}

#[test]
fn an_invented_call_with_no_answer_is_refused_not_judged_and_named() {
    let careless =
        with(taking(wrapper("get", json!("/things/{id}")), json!({"id": {"enum": ["a"]}})), json!({"careless": true}));
    let untyped =
        with(wrapper("untyped", json!("https://auth.test/x?api_key=in-the-code")), json!({"outputSchema": null}));
    let mut project = Project::new(json!({"tools": [wrapper("t", json!("/n")), careless, untyped]}))
        .har(json!([entry("GET /n", json!({"n": 1}))]));
    let api = project.api(|_| json!({"n": 1}));
    let run = project.run(REPLAY);
    run.exits(0).finds(&[]).has_statuses("passed skipped skipped");
    let notes: Vec<_> = run.findings().iter().map(|finding| finding["message"].as_str().unwrap()).collect();
    let note = |url: &str| format!("no result was checked: no upstream file answers GET {url}");
    assert_eq!(notes, [note("https://api.test/things/a"), note("https://auth.test/x?api_key=***")]);
    assert!(project.fetches().contains(&format!("GET {API}/things/a 400")));
    assert!(api.take_requests().is_empty());
}
