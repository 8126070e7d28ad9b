//! A recording holds no secret, and its masks break no sound server.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use crate::api::*;
use crate::support::*;

const RECORD: &str = "check --record api.har --ca-bundle ca.pem -- FIXTURE";
const REPLAY: &str = "check --vary none --upstream api.har -- FIXTURE";
const TOKEN: &str = "kq7Zx41w9Kv2Lm8P";

fn reply(project: &Project, index: usize) -> Value {
    serde_json::from_str(project.entries()[index]["response"]["content"]["text"].as_str().unwrap()).unwrap()
}

#[test]
fn no_secret_that_the_traffic_names_is_in_a_recording_a_report_or_a_log() {
    let replies = [
        json!({"page_access_token": "@"}),
        json!({"nextcloud_password": "@"}),
        json!({"smtpPass": "@"}),
        json!({"stripe_key": "@"}),
        json!({"keys": ["first", "@"]}),
        json!({"settings": [{"setting": "smtp_password", "value": "@"}]}),
        json!({"dsn": "app:@AT.tcp(db:3306)/shop"}),
        json!({"api_keys": ["first-key-0", "@"]}),
        json!({"client_secret": {"value": "@", "expires_at": 1}}),
        json!({"credentials": {"aws": {"key": "@"}}}),
        json!({"variables": [{"key": "DB_PASSWORD", "value": "@"}]}),
        json!({"headers": [["Authorization", "@"]]}),
        json!({"SecretString": r#"{"user":"a","pin":"@"}"#}),
        json!({"database_url": "postgres://app:@AT.db.test/app"}),
        json!({"database_url": "postgres://app:a/b#@AT.db.test/app"}),
        json!({"options": [{"option_name": "mailserver_pass", "option_value": "@"}]}),
        json!({"pairs": [{"k": "api_key", "v": "@"}]}),
        json!({"next": "https://api.test/n?access_token=@"}),
        json!({"status": 200, "body": "<a><Password>@</Password></a>"}),
        json!({"status": 200, "body": "data: {\"refresh_token\": \"@\"}\n\n"}),
        json!({"status": 200, "headers": {"set-cookie": "sid=@; Path=/"}, "body": {}}),
        json!({"status": 200, "headers": {"x-api-key": "@"}, "body": {}}),
    ];
    let requests = [
        json!({"url": format!("{API}/bot81:@/me")}),
        json!({"url": format!("{API}/x?api_key=@")}),
        json!({"url": format!("{API}/x"), "headers": {"authorization": "Bearer @"}}),
        json!({"url": format!("{API}/x"), "method": "POST", "body": "user[password]=@"}),
        json!({"url": format!("{API}/x"), "method": "POST", "body": {"auth": {"pin": "@"}}}),
    ];
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..3 {
        let mut fill = |form: &Value| -> Value {
            let secret = format!("q7Zx{}{}w9K", random.u32(100_000..), random.choice(["", "-", "_", "a1"]).unwrap());
            serde_json::from_str(&form.to_string().replace('@', &secret).replace("AT.", "@")).unwrap()
        };
        let replies: Vec<Value> = replies.iter().map(&mut fill).collect();
        let mut fetches: Vec<Value> = requests.iter().map(&mut fill).collect();
        fetches.extend((0..replies.len()).map(|index| json!(format!("/reply/{index}"))));
        random.shuffle(&mut fetches);
        // No reply has `n`, and no key is allowed, so each result is quoted in a finding.
        let closed = json!({"outputSchema": {"type": "object", "additionalProperties": false}});
        let tool = |(index, fetch): (usize, Value)| with(wrapper(&format!("t{index}"), fetch), closed.clone());
        let mut project = Project::new(json!({"tools": Value::from_iter(fetches.into_iter().enumerate().map(tool))}));
        let _api = project.api(move |request| match request.strip_prefix("GET /reply/") {
            Some(rest) => replies[rest.split(' ').next().unwrap().parse::<usize>().unwrap()].clone(),
            None => json!({"n": 1}),
        });
        let recorded = project.run(&RECORD.replace("check", "check -v --sarif r.sarif --markdown r.md"));
        recorded.exits(1).says("wrote api.har");
        let mut texts = Vec::from(["api.har", "report.json", "r.sarif", "r.md"].map(|file| project.read(file)));
        texts.push(recorded.text);
        let project = project.env("MCPVOUCH_LOG", "trace");
        texts.push(project.run(REPLAY).text);
        texts.push(project.har(json!([entry("GET /other", json!({}))])).run(REPLAY).text);
        for text in texts {
            assert_eq!(text.lines().find(|line| line.contains("q7Zx")), None);
        }
    }
}

#[test]
fn a_mask_has_the_form_of_its_secret_and_data_is_left() {
    let data = json!({"n": 1, "baseToken": "0x6b175474e89094c4", "next_page_token": "CgYI4a7Zx41w9K", "shop_id": "shop-48151623"});
    let secrets = json!({"invite_token": "9aa3d95b3bc440fa", "passcode": 483920});
    let body = with(data.clone(), secrets);
    let mut project =
        Project::new(json!({"tools": [wrapper("t", json!(["/login", "/shop"].map(|path| format!("{API}{path}"))))]}));
    let _api = project.api(move |request| {
        let cookie = match request.contains("/login") {
            true => format!("sid={TOKEN}; Expires=Wed, 01 Jan 2020 00:00:00 GMT; HttpOnly"),
            false => "shop=shop-48151623".to_owned(),
        };
        json!({"status": 200, "headers": {"set-cookie": cookie}, "body": body})
    });
    project.run(RECORD).exits(0);
    assert_eq!(reply(&project, 0), with(data, json!({"invite_token": "facade0000000001", "passcode": 100001})));
    let cookies = [0, 1].map(|index| project.entries()[index]["response"]["headers"][0]["value"].clone());
    assert_eq!(cookies, ["sid=maskedxxxxxxxxxb; HttpOnly", "shop=shop-48151623"]);
}

#[test]
fn a_token_that_the_server_sends_back_leads_to_its_own_reply() {
    let follow =
        |name: &str| wrapper(name, json!([format!("{API}/{name}"), format!("{API}/invites/{{invite_token}}")]));
    let mut project = Project::new(json!({"tools": [follow("a"), follow("b")]}));
    let _api = project.api(|request| match &request[4..6] {
        "/a" | "/b" => json!({"invite_token": format!("{TOKEN}{}", &request[5..6])}),
        _ => json!({"n": usize::from(request.contains(&format!("{TOKEN}b")))}),
    });
    project.run(RECORD).exits(0);
    let test = |tool: &str, n: u8| {
        format!(
            "  - {{name: {tool}, tool: {tool}, expect: [{{target: result.structuredContent.n, matcher: {{exact: {n}}}}}]}}\n"
        )
    };
    let project = project.suite(&format!("tools:\n{}{}", test("b", 1), test("a", 0)));
    project.run("run --upstream api.har").exits(0).has_statuses("passed passed");
}

#[test]
fn a_failure_on_a_mask_is_no_finding_and_any_other_still_is() {
    let needing =
        |name: &str, pointer: &str| with(wrapper(name, json!(format!("/{name}"))), json!({"needs": [pointer]}));
    let patterned = object(json!({"api_key": {"type": "string", "pattern": "^kq"}}));
    let tools = |pointer: &str| {
        let typed = with(wrapper("typed", json!("/typed")), json!({"outputSchema": patterned}));
        json!({"tools": [needing("verifies", &format!("/keys/{TOKEN}")), needing("reads", pointer), typed]})
    };
    let mut project = Project::new(tools("/n")).suite(&calls(&["verifies", "reads"]));
    let api = project.api(|_| json!({"n": 1, "api_key": TOKEN, "keys": {TOKEN: true}}));
    project.run(RECORD).exits(0).says("a call of `verifies` fails once the secrets in its replies are masked");
    assert_eq!(api.take_requests().len(), 3);
    project.run(REPLAY).exits(0).finds(&[]).says("a recording masks secrets").says("against the real API");
    project.run("run --record api.har --ca-bundle ca.pem").exits(0);
    project.run("run --upstream api.har").exits(0).has_statuses("skipped passed");

    project.script(tools("/gone"));
    let run = project.run(REPLAY);
    assert_eq!(run.exits(1).finds(&["BREAK-008 recorded"]).text.matches("cannot read /keys").count(), 0);
}

#[test]
fn recording_calls_a_writer_no_more_often_for_a_mask() {
    let writer =
        with(wrapper("add", json!({"url": format!("{API}/add"), "method": "POST"})), json!({"annotations": {}}));
    let mut project = Project::new(json!({"tools": [writer, wrapper("t", json!("/n"))]}));
    let api = project.api(|_| json!({"n": 1, "api_key": TOKEN}));
    project.run(&RECORD.replace("check", "check --allow add")).exits(0);
    let count = |tool: &str| project.calls().iter().filter(|call| call.starts_with(tool)).count();
    let reads = api.take_requests().iter().filter(|request| *request == "GET /n").count();
    assert_eq!((count("add"), count("t")), (1, 2 * reads));
}

#[test]
fn a_new_token_at_each_start_gives_the_same_bytes_in_any_number_of_lanes() {
    let tools: Vec<Value> = ["a", "b", "c"].map(|name| wrapper(name, json!(format!("/{name}")))).into();
    let mut project = Project::new(json!({"fetch_at_start": [format!("{API}/login")], "tools": tools}));
    let count = AtomicUsize::new(0);
    let _api = project.api(move |request| match request.contains("/login") {
        true => json!({"access_token": format!("{TOKEN}{:03}", count.fetch_add(1, Ordering::Relaxed))}),
        false => json!({"n": 1}),
    });
    project.run(RECORD).exits(0).says("with 4 requests");
    let first = project.read("api.har");
    project.run(&RECORD.replace("check", "check --parallel 3")).exits(0);
    assert_eq!(project.read("api.har"), first);
}

#[test]
fn a_secret_that_is_borrowed_from_a_result_is_in_no_report() {
    let issuer = tool("get_session", object(json!({"api_key": {"type": "string"}})), json!({"api_key": TOKEN}));
    let user = taking(drifting("get_usage"), json!({"api_key": {"type": "string"}}));
    let project = Project::new(
        json!({"tools": [issuer, with(user, json!({"result": error_result(&format!("no such key: {TOKEN}"))}))]}),
    );
    let run = project.env("MCPVOUCH_LOG", "debug").run("check -v -- FIXTURE");
    assert!(run.says("get_usage {\"api_key\":\"***\"}").text.lines().all(|line| !line.contains(TOKEN)), "{}", run.text);
    assert!(!run.report.to_string().contains(TOKEN));
}

#[test]
fn a_token_in_the_path_of_a_url_is_in_no_report() {
    for secret in [TOKEN, "3f2b8c1e-7a4d-4e9b-b1c2-5d6e7f8a9b0c"] {
        let mut project = Project::new(
            json!({"http": "json", "tools": [with(sound("t"), json!({"result": error_result("@HEAD@")}))]}),
        );
        let server = project.serve();
        let run = project.run(&format!("check -v --url {}/s/{secret}/mcp", server.url.trim_end_matches("/mcp")));
        assert!(
            !run.says("/s/***/mcp").text.contains(secret) && !run.report.to_string().contains(secret),
            "{}",
            run.text
        );
    }
}

#[test]
fn hidden_values_leave_no_path_of_a_request() {
    let needy = with(wrapper("t", json!("/users/private/n")), json!({"needs": ["/list/0"]}));
    let tools = json!([needy, wrapper("unanswered", json!("/private"))]);
    let project =
        Project::new(json!({"tools": tools})).har(json!([entry("GET /users/private/n", json!({"n": 1, "list": [1]}))]));
    let check = "check -v --vary all --sarif r.sarif --markdown r.md --junit r.xml --upstream api.har -- FIXTURE";
    project.run(check).says("GET /users/private/n").says("api.test/private");
    project.run(&check.replace("-v ", "--shard 1/1 "));
    project.write("shard.json", &project.read("report.json"));
    let merge = "merge shard.json -v --sarif r.sarif --markdown r.md --junit r.xml";
    for command in [check, merge] {
        let run = project.run(&command.replace("-v ", "-v --values hide "));
        let files = ["report.json", "r.sarif", "r.md", "r.xml"].map(|file| project.read(file));
        for text in files.iter().chain([&run.text]) {
            assert_eq!(text.lines().find(|line| line.contains("private")), None);
        }
        run.says("GET ***");
    }
}

#[test]
fn init_takes_a_databases_user_for_a_name_and_its_password_only_where_it_is_one() {
    let project = Project::new(json!({"tools": [sound("t")]}));
    project.run("init --var DATABASE_URI=postgresql://postgres@host/db -- FIXTURE --as=postgres-mcp").exits(0);
    let suite = project.read("mcpvouch.yml");
    assert!(suite.contains("postgresql://postgres@host/db") && suite.contains("postgres-mcp"), "{suite}");
    project.run(
        "init --output other.yml --var DATABASE_URI=postgresql://app:postgres@host/db -- FIXTURE --as=postgres-mcp",
    );
    let suite = project.read("other.yml");
    assert!(suite.contains("postgresql://app:${secret:") && suite.contains("postgres-mcp"), "{suite}");
    project.run("init --output third.yml --var DATABASE_URI=postgresql://app:q7Zx/w9K#1@host/db -- FIXTURE");
    let suite = project.read("third.yml");
    assert!(suite.contains("${secret:") && !suite.contains("q7Zx") && !suite.contains("w9K"), "{suite}");
}
