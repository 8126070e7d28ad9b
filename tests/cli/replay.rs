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
    assert_eq!(
        project.entries()[0]["_call"],
        json!({"tool": "t", "arguments": {}, "succeeded": true, "returned": "object"})
    );

    let run = project.run(REPLAY);
    assert_eq!(run.exits(0).finds(&[]).report["tools"][0]["successes"], 1);
    project.script(json!({"tools": [with(wrapper("t", json!("/n")), json!({"outputSchema": object(json!({"n": {"type": "string"}}))}))]}));
    assert_eq!(project.run(REPLAY).exits(1).findings()[0]["rule"], "SCHEMA-006");
    assert!(api.take_requests().is_empty());
}

#[cfg(unix)]
#[test]
fn the_authority_s_key_is_in_no_file_and_the_files_are_removed() {
    let project = Project::new(json!({"tools": [wrapper("t", json!("/n"))]}));
    let temporary = project.path("temporary");
    std::fs::create_dir(&temporary).unwrap();
    let project = project.har(json!([entry("GET /n", json!({"n": 1}))])).env("TMPDIR", temporary.to_str().unwrap());
    let server = r#"sh -c 'cat "$TMPDIR"/*/* >seen; env >>seen; exec "$FIXTURE" script.json'"#;
    project.run(&format!("check --upstream api.har -- {server}")).exits(0);
    let seen = std::fs::read(project.path("seen")).unwrap();
    let holds = |bytes: &[u8]| seen.windows(bytes.len()).any(|window| window == bytes);
    let start_of_pkcs8 = b"\x02\x01\x00\x30\x13\x06\x07\x2a\x86\x48\xce\x3d";
    assert!(holds(b"BEGIN CERTIFICATE") && !holds(b"PRIVATE KEY") && !holds(start_of_pkcs8));
    assert_eq!(temporary.read_dir().unwrap().count(), 0);
}

#[test]
fn an_invented_call_with_no_answer_is_refused_not_judged_and_named() {
    let careless =
        with(taking(wrapper("get", json!("/things/{id}")), json!({"id": {"enum": ["a"]}})), json!({"careless": true}));
    let untyped = undeclared(wrapper("untyped", json!("https://auth.test/x?api_key=in-the-code")));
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

fn recorded(request: &str) -> serde_json::Value {
    of_call(entry(request, json!({"n": 1})), "t", json!({}))
}

#[test]
fn a_recorded_call_with_a_new_request_is_stale_and_says_how_to_record_again() {
    let project = Project::new(json!({"tools": [wrapper("t", json!("/v2/n"))]})).har(json!([recorded("GET /v1/n")]));
    let run = project.run("check --seed 3 --upstream api.har -- FIXTURE");
    run.exits(1).says("UPSTREAM-002").says("request: GET https://api.test/v2/n");
    run.says("nearest recorded: GET https://api.test/v1/n").says("mcpvouch check --record api.har --seed 3 -- ");
    assert!(!run.text.contains("BREAK-008"), "{}", run.text);
}

#[test]
fn a_recorded_call_that_is_answered_and_fails_has_stopped_working() {
    let tools = json!([with(wrapper("t", json!("/n")), json!({"needs": ["/m"]})), sound("other")]);
    let project = Project::new(json!({"tools": tools})).har(json!([recorded("GET /n")]));
    project.run(REPLAY).exits(1).finds(&["BREAK-008 recorded"]).says("cannot read /m");
}

#[test]
fn another_time_does_no_harm_and_another_query_makes_a_violation_a_warning() {
    let drift = |query: &str| entry(&format!("GET /n?{query}"), json!({"n": "one"}));
    let project = Project::new(json!({"tools": [wrapper("t", json!("/n?q=a&since=2026-02-02T10:00:00Z"))]}));
    let project = project.har(json!([drift("q=a&since=2025-01-01T00:00:00Z")]));
    project
        .run("check --vary none --upstream api.har -- FIXTURE")
        .exits(1)
        .finds(&["SCHEMA-006 mismatch /n wrong-type"]);
    let run = project.har(json!([drift("q=b")])).run("check --vary none --upstream api.har -- FIXTURE");
    assert_eq!(run.exits(0).findings()[0]["kind"], "other-request");
}

#[test]
fn the_same_request_gets_its_replies_in_order() {
    let tests = [1, 2, 2].iter().enumerate().map(|(index, n)| {
        format!("  - {{name: t{index}, tool: t, expect: [{{target: result.structuredContent.n, matcher: {{exact: {n}}}}}]}}\n")
    });
    let project = Project::new(json!({"tools": [wrapper("t", json!("/n"))]}))
        .har(json!([entry("GET /n", json!({"n": 1})), entry("GET /n", json!({"n": 2}))]))
        .suite(&format!("    upstream: api.har\ntools:\n{}", tests.collect::<String>()));
    project.run("run").exits(0).has_statuses("passed passed passed");
}

#[test]
fn a_writer_needs_leave_and_gets_no_real_id_but_in_its_own_recorded_call() {
    let writer = |name: &str| {
        let fetch = json!({"url": format!("{API}/{name}/{{id}}"), "method": "POST"});
        with(taking(wrapper(name, fetch), json!({"id": {"type": "string"}})), json!({"annotations": {}}))
    };
    let tools = json!([wrapper("list_orders", json!("/orders")), writer("delete_order"), writer("update_order")]);
    let project = Project::new(json!({"tools": tools})).har(json!([
        entry("GET /orders", json!({"n": 1, "orders": [{"id": "real-1"}]})),
        of_call(entry("POST /delete_order/real-2", json!({"n": 1})), "delete_order", json!({"id": "real-2"})),
    ]));
    project.run(REPLAY).exits(0);
    assert!(project.calls().iter().all(|call| call.starts_with("list_orders")));
    project.run("check --allow-writes --upstream api.har -- FIXTURE").exits(0);
    let with_real_id = project.calls().into_iter().filter(|call| call.contains("real-"));
    let distinct: std::collections::BTreeSet<String> = with_real_id.collect();
    assert_eq!(Vec::from_iter(distinct), [r#"delete_order {"id":"real-2"}"#]);
}

#[test]
fn loopback_passes_through_unless_a_file_names_it() {
    let mut project = Project::new(json!({"tools": [wrapper("t", json!("{LOCAL_API}/n"))]}));
    let api = project.api(|_| json!({"n": 1}));
    let local = project.env.last().unwrap().1.clone();
    let project = project.har(json!([entry("GET /other", json!({}))]));
    project.run("check --max-calls 1 --upstream api.har -- FIXTURE").exits(0);
    assert_eq!(api.take_requests(), ["GET /n"]);
    project.har(json!([entry(&format!("GET {local}/n"), json!({"n": "one"}))])).run(REPLAY).exits(1);
    assert!(api.take_requests().is_empty());
}

#[test]
fn a_browsers_file_is_read_with_its_mark_its_base64_and_its_cached_reply() {
    let content = json!({"mimeType": "application/json", "encoding": "base64", "text": "eyJuIjoxfQ==", "size": 7});
    let headers = json!([{"name": ":status", "value": "304"}, {"name": "content-encoding", "value": "br"}]);
    let cached =
        with(entry("GET /n", json!({})), json!({"response": {"status": 304, "headers": headers, "content": content}}));
    let project = Project::new(json!({"tools": [wrapper("t", json!("/n"))]}))
        .har(json!([entry("GET data:text/plain,x", json!({})), cached]));
    project.write("api.har", &format!("\u{feff}{}\r\n", project.read("api.har")));
    assert_eq!(project.run(REPLAY).exits(0).finds(&[]).report["tools"][0]["successes"], 1);
}

#[test]
fn a_file_that_cannot_be_used_is_named_with_the_cause() {
    let project = Project::new(json!({"tools": [sound("t")]}));
    let lost = with(entry("GET /n", json!({})), json!({"response": {"status": 200, "content": {"size": 9}}}));
    for (text, cause) in [
        (r#"{"log": {"entries": [{"request": "#.to_owned(), "cut short"),
        (r#"{"name": "package"}"#.to_owned(), "neither a HAR file nor an OpenAPI file"),
        (json!({"log": {"entries": [lost]}}).to_string(), "holds no reply that can be replayed"),
    ] {
        project.write("api.har", &text);
        project.run(REPLAY).exits(2).says("api.har").says(cause);
    }
    std::fs::File::create(project.path("api.har")).unwrap().set_len(300 << 20).unwrap();
    project.run(REPLAY).exits(2).says("api.har").says("256 MiB");
    assert_eq!(project.starts(), 0);
}
