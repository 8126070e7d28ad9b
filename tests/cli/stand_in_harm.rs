//! With `--upstream` and no sandbox, a write that a file has never reaches the API, and the report names what went past.

use serde_json::{Value, json};

use crate::api::*;
use crate::support::*;

const WRITING: &str = "check --allow-writes --ca-bundle ca.pem --upstream api.json -- FIXTURE";

fn writer(name: &str, fetch: Value) -> Value {
    with(taking(wrapper(name, fetch), json!({"id": {"type": "integer"}})), json!({"annotations": {}}))
}

fn request(method: &str, url: &str) -> Value {
    json!({"method": method, "url": url})
}

fn direct(request: Value) -> Value {
    with(request, json!({"direct": true}))
}

/// Every operation answers with the example `{"n": 1, "id": 41}`. It names no host.
fn paths(requests: &[&str]) -> Value {
    let mut paths = json!({});
    for (method, path) in requests.iter().filter_map(|request| request.split_once(' ')) {
        let schema = object(json!({"n": {"type": "integer", "example": 1}, "id": {"type": "integer", "example": 41}}));
        paths[path][method.to_lowercase()] = getting(schema)["get"].take();
    }
    json!({"servers": [], "paths": paths})
}

fn kinds(run: &Run) -> Vec<&str> {
    let own = run.findings().iter().filter(|finding| finding["rule"] == "UPSTREAM-003");
    own.map(|finding| finding["kind"].as_str().unwrap()).collect()
}

#[test]
fn a_path_that_a_file_has_is_answered_on_loopback_and_its_host_is_the_apis_from_then_on() {
    let tools = json!([
        wrapper("list_notes", json!("{LOCAL_API}/notes")),
        writer("delete_note", request("DELETE", "{LOCAL_API}/notes/{id}")),
        writer("purge_note", request("DELETE", "{LOCAL_API}/trash/{id}")),
    ]);
    let recorded = [entry("GET http://localhost:9/notes", json!({"n": 1}))];
    let mut project = Project::new(json!({"tools": tools}))
        .description(paths(&["GET /notes", "DELETE /notes/{id}"]))
        .har(json!(recorded));
    let api = project.api(|_| json!({"n": 1}));
    for file in ["api.json", "api.har"] {
        let run = project.run(&WRITING.replace("api.json", file));
        assert_eq!((api.take_requests(), kinds(run.exits(0))), (vec![], vec![]), "{file}");
        assert_eq!(run.report["tools"][0]["successes"], 1);
    }
    assert!(project.fetches().iter().any(|fetch| fetch.starts_with("DELETE") && fetch.ends_with("/41 200")));
}

#[test]
fn before_the_handshake_only_a_read_that_no_file_has_goes_on() {
    for origin in [API, "http://api.test"] {
        let at_start = json!([
            request("POST", &format!("{origin}/hooks")),
            "https://registry.test/model.bin",
            request("POST", "https://auth.test/register"),
            request("DELETE", "https://auth.test/backups/old.tar.gz"),
            format!("{origin}/plugins/report.jar"),
        ]);
        let script = json!({"fetch_at_start": at_start, "tools": [wrapper("t", json!("/n"))]});
        let mut project = Project::new(script).description(paths(&["GET /n", "POST /hooks", "GET /plugins/{name}"]));
        let api = project.api(|_| json!({}));
        let run = project.run(WRITING);
        assert_eq!(kinds(run.exits(0).says("GET registry.test/model.bin")), ["passed-read"]);
        assert_eq!(api.take_requests(), ["GET /model.bin"]);
        assert_eq!(project.fetches()[0], format!("POST {origin}/hooks 200"));
    }
}

#[test]
fn a_write_to_a_local_service_that_no_file_has_is_named() {
    let tools = json!([wrapper("t", json!("/n")), writer("put_row", request("PUT", "{LOCAL_API}/rows/{id}"))]);
    let mut project = Project::new(json!({"tools": tools})).description(paths(&["GET /n"]));
    let api = project.api(|_| json!({"n": 1}));
    let run = project.run(WRITING);
    assert_eq!(kinds(run.exits(0).says("/rows/2000000011")), ["passed-write"]);
    assert!(api.take_requests().iter().all(|request| request == "PUT /rows/2000000011"));
    assert!(!project.run(&WRITING.replace("check", "check --values hide")).text.contains("/rows/"));
}

#[test]
fn no_writer_is_called_if_readers_give_results_and_no_request_arrives() {
    for reader in [wrapper("t", direct(request("GET", "{LOCAL_API}/n"))), {
        taking(wrapper("t", direct(request("GET", "{LOCAL_API}/n"))), json!({"word": {"type": "string"}}))
    }] {
        let tools = json!([writer("delete_note", direct(request("DELETE", "{LOCAL_API}/notes/{id}"))), reader]);
        let mut project = Project::new(json!({"tools": tools}))
            .description(paths(&["GET /n", "DELETE /notes/{id}"]))
            .suite("tools: [{name: d, tool: delete_note, args: {id: 7}}]\n");
        let api = project.api(|_| json!({"n": 1}));
        let run =
            project.run("check --allow-writes --upstream api.json --fail-on warning --sarif r.sarif --markdown r.md");
        assert_eq!(kinds(run.exits(1).says("do not reach the stand-in")), ["server"]);
        assert!(["r.sarif", "r.md"].iter().all(|file| project.read(file).contains("answered no request")));
        project.run("snapshot --observe --allow-writes --upstream api.json").exits(0).says("UPSTREAM-003");
        let requests = api.take_requests();
        assert!(!requests.is_empty() && requests.iter().all(|request| request == "GET /n"), "{requests:?}");
    }
}

/// Some writers are redirected. Others read, sign in or send telemetry that way, and then write past the stand-in.
#[test]
fn only_a_writer_whose_own_write_ends_at_the_stand_in_gets_a_files_ids_or_repeats() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut tools =
        vec![wrapper("list_notes", json!("/notes")), writer("create_note", request("POST", &format!("{API}/notes")))];
    let (mut entries, mut redirected) = (vec![], vec![]);
    for index in 0..24 {
        let name = format!("{}_note_by_{index}", random.choice(["delete", "update", "archive", "add"]).unwrap());
        let write = |origin: &str| request("POST", &format!("{origin}/notes/{{note}}/{name}"));
        let before = |method: &str, path: &str| Some(request(method, &format!("{API}{path}")));
        let first = [None, before("GET", "/notes"), before("POST", "/oauth/token"), before("POST", "/notes/search")];
        let escapes = random.bool();
        let last = if escapes { direct(write("{LOCAL_API}")) } else { write(API) };
        let fetch = Value::from_iter(random.choice(first).unwrap().into_iter().chain([last]));
        let input = json!({"inputSchema": object(json!({"note": {"type": "integer"}}))});
        tools.push(with(writer(&name, fetch), input));
        entries.push(of_call(
            entry(&format!("POST /notes/7001/{name}"), json!({"n": 1})),
            &name,
            json!({"note": 7001}),
        ));
        if !escapes {
            redirected.push(name);
        }
    }
    let operations =
        paths(&["GET /notes", "POST /notes", "POST /notes/search", "POST /oauth/token", "POST /notes/{id}/{verb}"]);
    let mut project = Project::new(json!({"tools": tools})).description(operations).har(entries.into());
    let api = project.api(|_| json!({"n": 1}));
    let run = project.run(&WRITING.replace("check", "check --upstream api.har"));

    let real = api.take_requests();
    assert!(real.len() > 5 && real.iter().all(|request| request.contains("/2000000011/")), "{real:#?}");
    assert!(real.iter().all(|request| real.iter().filter(|other| *other == request).count() <= 3), "{real:#?}");
    let calls = project.calls();
    for name in &redirected {
        for id in [7001, 41] {
            assert!(calls.contains(&format!(r#"{name} {{"note":{id}}}"#)), "{name} {id}: {calls:#?}");
        }
    }
    assert_eq!(kinds(&run), vec!["tool"; 24 - redirected.len()]);
}

#[test]
fn a_writer_that_may_reach_a_connected_service_gets_no_files_id() {
    let update = writer("update_note", request("POST", &format!("{API}/notes/{{id}}")));
    for (connect, gets_id) in [("", true), (" --connect db.test:5432", false)] {
        let project = Project::new(json!({"tools": [wrapper("list_notes", json!("/notes")), update]}))
            .description(paths(&["GET /notes", "POST /notes/{id}"]));
        project.run(&format!("check --allow-writes --upstream api.json{connect} -- FIXTURE"));
        let calls = project.calls();
        assert!(calls.iter().any(|call| call.starts_with("update_note")), "{calls:#?}");
        assert_eq!(calls.contains(&r#"update_note {"id":41}"#.to_owned()), gets_id, "{calls:#?}");
    }
}

#[test]
fn no_writer_is_called_if_a_reader_is_refused_for_its_key_and_no_request_arrives() {
    let reader = with(sound("get_shop"), json!({"result": error_result("HTTP 401 Unauthorized")}));
    let tools = json!([writer("delete_note", direct(request("DELETE", "{LOCAL_API}/notes/{id}"))), reader]);
    let mut project = Project::new(json!({"tools": tools})).description(paths(&["DELETE /notes/{id}"]));
    let api = project.api(|_| json!({"n": 1}));
    project.run(WRITING).says("do not reach the stand-in");
    assert_eq!(api.take_requests(), [""; 0]);
}
