//! `MCPVOUCH_LOG`.

use serde_json::json;

use crate::api::*;
use crate::support::*;

#[test]
fn it_tells_why_each_call_was_made_and_where_each_request_went() {
    let tools = json!([wrapper("known", json!("/n")), wrapper("lost", json!("/m")), {"name": "wipe"}]);
    let project = Project::new(json!({"tools": tools})).describing("/n", object(json!({"n": {"type": "integer"}})));
    let project = project.suite(&calls(&["known"]));
    let command = "run --explore --upstream api.json";
    assert!(!project.run(command).text.contains("calling"));
    project.write("calls.log", "");
    let project = project.env("MCPVOUCH_LOG", "debug");
    let run = project.run(command);
    run.says("calling known {} for the test `known`").says("calling lost {} to find arguments");
    run.says("again, with the status 404 in the reply to GET /n").says("wipe is not called");
    run.says("GET https://api.test/n gets 200 from the OpenAPI file").says("api.test/m gets 400 from no file");
    assert_eq!(run.text.matches("calling ").count(), project.calls().len());
    project.env("MCPVOUCH_LOG", "loud").run(command).exits(2).says("MCPVOUCH_LOG");
}

#[test]
fn it_shows_whole_exchanges_in_order_and_no_secret() {
    let secrets = ["key-of-the-user", "header-in-the-code", "granted-by-the-api", "cookie-of-the-api"];
    let log_in = json!({"url": "https://auth.test/token", "method": "POST", "body": "who=me&client_secret={API_KEY}"});
    let read = json!({"url": format!("{API}/a/{{access_token}}"), "headers": {"x-api-key": secrets[1]}});
    let mut project = Project::new(json!({"tools": [wrapper("t", json!([log_in, read]))]}));
    let _api = project.api(move |request| match request.starts_with("POST") {
        true => json!({"status": 200, "headers": {"set-cookie": format!("s={}", secrets[3])}, "body": {"access_token": secrets[2]}}),
        false => json!({"n": 1, "echo": secrets.join(" "), "bell": "\u{7}"}),
    });
    let project = project.env("API_KEY", secrets[0]).env("MCPVOUCH_LOG", "trace");
    let run = project.run("check --record api.har --ca-bundle ca.pem -- FIXTURE");
    run.exits(0).says("who=me").says(r#""n":1"#);
    assert!(
        run.text.find("> POST https://auth.test/token").unwrap() < run.text.find("> GET https://api.test/a/").unwrap()
    );
    assert!(secrets.iter().all(|secret| !run.text.contains(secret)), "{}", run.text);
}

#[test]
fn a_large_body_or_reply_is_not_kept() {
    let large = json!({"n": 1, "text": "x".repeat(2 << 20)});
    let project = Project::new(json!({"tools": [wrapper("t", json!("/n"))]})).har(json!([entry("GET /n", large)]));
    let run = project.env("MCPVOUCH_LOG", "trace").run("check --vary none --upstream api.har -- FIXTURE");
    run.exits(0).says("bytes, not kept").says("no reply is kept");
    assert!(run.text.len() < 10_000);
}
