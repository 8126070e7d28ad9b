//! Deployed servers: the HTTP transports, credentials and their faults.

use serde_json::{Value, json};

use crate::support::*;

/// A project whose suite calls each tool at `${URL}`, with `settings` on the server.
pub fn deployed(script: Value, settings: &str) -> (Project, HttpServer) {
    let mut project = Project::calling(with(json!({"http": "json", "tools": [sound("t")]}), script));
    project.write(
        "mcpvouch.yml",
        &project
            .read("mcpvouch.yml")
            .replace(SERVER, &format!("servers:\n  fixture:\n    url: ${{URL}}\n    {settings}\n")),
    );
    let server = project.serve();
    (project, server)
}

fn free_port() -> u16 {
    std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

#[test]
fn each_transport_is_found_and_gives_the_same_findings() {
    let tools = json!([sound("a"), drifting("b"), with(sound("nan"), json!({"raw": "{\"n\":NaN}"})), sound("c")]);
    for (http, protocol) in [
        ("json", "2025-03-26"),
        ("sse", "2025-11-25"),
        ("json", "2026-07-28"),
        ("sse", "2026-07-28"),
        ("legacy", "2024-11-05"),
    ] {
        let (project, _server) = deployed(json!({"http": http, "protocol": protocol, "tools": tools}), "");
        let run = project.run("run");
        run.exits(1).finds(&["SCHEMA-006 mismatch /n wrong-type", "WIRE-001 not-json non-finite-number"]);
        assert_eq!(run.report["servers"][0]["protocol"], protocol);
        assert_eq!(project.read("requests.log").contains("DELETE"), protocol.starts_with("2025"));
    }
}

#[test]
fn a_ping_inside_an_event_stream_is_answered() {
    for http in ["sse", "legacy"] {
        let (project, _server) =
            deployed(json!({"http": http, "tools": [with(sound("t"), json!({"ping": true}))]}), "");
        project.run("run").exits(0);
    }
}

#[test]
fn arguments_are_mirrored_in_the_headers_that_the_tool_asks_for() {
    let input = json!({"type": "object", "properties": {"region": {"type": "string", "x-mcp-header": "Region", "const": "north"}}, "required": ["region"]});
    let (project, server) =
        deployed(json!({"protocol": "2026-07-28", "tools": [with(sound("t"), json!({"inputSchema": input}))]}), "");
    project.run(&format!("check --url {}", server.url)).exits(0);
    assert!(project.read("requests.log").contains("mcp-param-region: north"));
}

#[test]
fn a_tool_that_asks_for_an_invalid_header_is_dropped_with_a_warning() {
    let input = object(json!({"region": {"type": "string", "x-mcp-header": "two words"}}));
    let tools = json!([sound("t"), with(sound("odd"), json!({"inputSchema": input}))]);
    let (project, server) = deployed(json!({"protocol": "2026-07-28", "tools": tools}), "");
    project.run(&format!("check --url {}", server.url)).exits(0).finds(&["WIRE-003 dropped unreachable-tool"]);
}

#[test]
fn a_fault_costs_one_test_and_no_call_is_repeated() {
    for (http, fault, kind) in [
        ("json", json!({"fault": "hang"}), "timeout"),
        ("sse", json!({"fault": "close"}), "closed"),
        ("json", json!({"fault": "close"}), "closed"),
        ("json", json!({"fault": "flood"}), "limit"),
        ("sse", json!({"fault": "flood"}), "limit"),
        ("legacy", json!({"fault": "flood"}), "limit"),
        ("json", json!({"status": 404}), "session-expired"),
        ("json", json!({"status": 403}), "forbidden"),
        ("json", json!({"status": 502}), "http"),
        ("json", json!({"status": 429, "headers": {"retry-after": "3600"}}), "http"),
    ] {
        let (project, _server) =
            deployed(json!({"http": http, "tools": [with(sound("bad"), fault), sound("after")]}), "");
        project
            .run("run --timeout 2 --max-reply-mib 1")
            .exits(3)
            .has_statuses("errored passed")
            .finds(&[&format!("CALL-002 {kind}")]);
        assert_eq!(project.calls(), ["bad {}", "after {}"]);
    }
}

#[test]
fn a_rate_limit_is_waited_out() {
    let limited = |after: &str| json!({"status": 429, "headers": {"retry-after": after}});
    let sequence = json!({"sequence": [limited("1"), limited("Sun, 06 Nov 1994 08:49:37 GMT"), sound("t")]});
    let (project, _server) = deployed(json!({"tools": [with(sound("t"), sequence)]}), "");
    project.run("run").exits(0);
    assert_eq!(project.calls().len(), 3);
}

#[test]
fn a_bearer_token_comes_from_the_environment_and_must_be_set() {
    let (project, _server) = deployed(json!({"bearer": "right-token"}), "auth: {bearer_token_env: MY_TOKEN}");
    project.run("run").exits(2).says("`MY_TOKEN` is not set");
    project.run("run --var MY_TOKEN=").exits(2).says("`MY_TOKEN` is empty");
    project.run("run --var MY_TOKEN=wrong-token").exits(3).finds(&["CALL-002 unauthorized"]).says("401");
    project.run("run --var MY_TOKEN=right-token").exits(0);
    project.run("run --header 'Authorization=Bearer right-token'").exits(0);
}

#[test]
fn client_credentials_earn_a_token_that_no_report_shows() {
    let echo = with(sound("t"), json!({"result": error_result("@HEAD@")}));
    let (project, _server) = deployed(
        json!({"bearer": "earned-token", "oauth": "right-secret", "tools": [echo]}),
        "auth: {client_credentials: {client_id: ci, client_secret_env: S}}",
    );
    let run = project.run("run --var S=right-secret");
    assert!(!run.finds(&["CALL-001 tool-error"]).says("Bearer ***").text.contains("earned-token"));
    project.run("run --var S=wrong-secret").finds(&["CALL-002 unauthorized"]);
}

#[test]
fn credentials_never_follow_a_redirect_to_another_origin() {
    let (elsewhere, other) = deployed(json!({}), "");
    let (project, _server) = deployed(json!({"redirect": other.url}), "");
    project.run("run --header X-Key=private-key").exits(3).says("another origin");
    assert_eq!(elsewhere.read("requests.log"), "");
    project.run("run").exits(0);
}

#[test]
fn a_private_authority_is_trusted_only_when_it_is_named() {
    let (project, _server) = deployed(json!({"tls": true}), "");
    project.run("run").exits(3).finds(&["CALL-002 tls"]);
    project.run("run --ca-bundle ca.pem").exits(0);
    project.run("run --ca-bundle script.json").exits(2).says("holds no PEM certificate");
}

#[test]
fn the_proxy_variables_are_obeyed() {
    let (project, proxy) = deployed(json!({}), "");
    let url = format!("http://127.0.0.1:{}/mcp", free_port());
    project.run(&format!("run --server-url {url}")).exits(3).finds(&["CALL-002 refused"]);
    let proxy_url = proxy.url.trim_end_matches("/mcp");
    let project = project.env("NO_PROXY", "").env("HTTP_PROXY", proxy_url).env("http_proxy", proxy_url);
    project.run(&format!("run --server-url {url}")).exits(0);
}

#[test]
fn response_headers_can_be_expected() {
    let (project, _server) = deployed(json!({"tools": [with(sound("t"), json!({"headers": {"X-Cache": "hit"}}))]}), "");
    let expect = "expect: {response_headers: {x-cache: hit, Content-Type: {regex: xml}}, response_headers_absent: [X-Cache, X-Other]}";
    project.write("mcpvouch.yml", &project.read("mcpvouch.yml").replace("tool: t", &format!("tool: t, {expect}")));
    project
        .run("run")
        .finds(&["EXPECT-001 header", "EXPECT-001 header"])
        .says("must match `xml`")
        .says("`x-cache` must be absent");
}

#[test]
fn a_command_with_a_url_is_started_awaited_and_ended() {
    let suite = |port: u16| {
        format!(
            "servers: {{own: {{command: ['${{FIXTURE}}', script.json, '{port}'], url: 'http://127.0.0.1:{port}/mcp'}}}}\n{}",
            calls(&["dies", "t"])
        )
    };
    let project = Project::new(
        json!({"http": "sse", "start_delay_ms": 300, "tools": [with(sound("dies"), json!({"fault": "exit"})), sound("t")]}),
    );
    project.write("mcpvouch.yml", &suite(free_port()));
    project.run("run --parallel 2").has_statuses("errored passed").finds(&["CALL-002 crash"]);
    project.assert_no_process_left();

    let squatter = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    project.write("mcpvouch.yml", &suite(squatter.local_addr().unwrap().port()));
    project.run("run").exits(3).says("something listens");
}
