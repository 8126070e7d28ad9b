//! What the specifications ask of a client: fall-backs, subscriptions, tasks, event streams, redirects and OAuth.

use std::io::{Read as _, Write as _};
use std::net::{TcpListener, TcpStream};

use serde_json::{Value, json};

use crate::http::deployed;
use crate::support::*;

const NEW: &str = "2026-07-28";

#[track_caller]
fn assert_speaks(project: &Project, words: &str, protocol: &str) {
    assert_eq!(project.run(words).exits(0).report["servers"][0]["protocol"], protocol);
}

/// Runs `check` on the script over stdio, and over HTTP in event streams.
fn over_both(script: &Value, check: impl Fn(&Project)) {
    check(&Project::calling(script.clone()));
    let (project, _server) = deployed(with(json!({"http": "sse"}), script.clone()), "");
    check(&project);
}

fn notification(method: &str) -> String {
    json!({"jsonrpc": "2.0", "method": format!("notifications/{method}")}).to_string()
}

/// A server whose one tool returns a string from its second list on.
fn changing(listen: Value) -> Value {
    let list = |kind: &str| {
        let declared = |name| json!({"name": name, "inputSchema": object(json!({})), "outputSchema": object(json!({"n": {"type": kind}}))});
        json!({"result": {"resultType": "complete", "ttlMs": 0, "cacheScope": "private", "tools": [declared("slow"), declared("t")]}})
    };
    json!({
        "protocol": NEW,
        "capabilities": {"tools": {"listChanged": true}},
        "methods": {"subscriptions/listen": listen, "tools/list": {"sequence": [list("integer"), list("string")]}},
        "tools": [with(sound("slow"), json!({"delay_ms": 2500})), drifting("t")],
    })
}

#[test]
fn a_subscription_tells_of_changed_tools_and_so_does_its_end() {
    let acknowledged = json!({"before": notification("subscriptions/acknowledged"), "pause_ms": 1500});
    let tells = with(acknowledged.clone(), json!({"line": notification("tools/list_changed"), "stays_open": true}));
    let ends = json!({"sequence": [with(acknowledged.clone(), json!({"result": {}})), with(acknowledged, json!({"fault": "hang"}))]});
    std::thread::scope(|scope| {
        for (listen, subscriptions) in [(tells, 1), (ends, 2)] {
            scope.spawn(move || {
                over_both(&changing(listen), |project| {
                    project.run("run").exits(0);
                    let asked = project.messages("subscriptions/listen");
                    assert_eq!(asked.len(), subscriptions);
                    assert_eq!(asked[0]["params"]["notifications"], json!({"toolsListChanged": true}));
                });
            });
        }
    });
}

#[test]
fn a_subscription_is_asked_for_once_and_only_where_it_is_offered() {
    for (protocol, offered, asked) in [(NEW, true, 1), (NEW, false, 0), ("2025-11-25", true, 0)] {
        let changes = with(sound("a"), json!({"before": notification("tools/list_changed")}));
        let script = json!({"protocol": protocol, "capabilities": {"tools": {"listChanged": offered}}, "tools": [changes, sound("b")]});
        over_both(&script, |project| {
            project.run("run").exits(0).finds(&[]);
            assert_eq!(project.messages("subscriptions/listen").len(), asked);
        });
    }
}

#[test]
fn a_slow_answer_over_http_does_not_decide_the_revision() {
    let discovered = json!({"result": {"supportedVersions": [NEW], "capabilities": {"tools": {}}}});
    let info = json!({"name": "fixture", "version": "1"});
    let old = json!({"result": {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": info}});
    let cases = [
        (NEW, with(discovered.clone(), json!({"delay_ms": 5500})), "run", 0),
        (NEW, json!({"sequence": [{"fault": "hang"}, discovered]}), "run --startup-timeout 8", 1),
        (
            NEW,
            json!({"sequence": [{"status": 429, "headers": {"retry-after": "5"}}, discovered]}),
            "run --startup-timeout 9",
            0,
        ),
        ("2025-11-25", json!({"fault": "hang"}), "run --startup-timeout 9", 1),
    ];
    std::thread::scope(|scope| {
        for (protocol, discover, words, initializations) in cases {
            let script = json!({"protocol": protocol, "methods": {"server/discover": discover, "initialize": old}});
            scope.spawn(move || {
                let (project, _server) = deployed(script, "");
                assert_speaks(&project, words, protocol);
                assert_eq!(project.messages("initialize").len(), initializations);
            });
        }
    });
}

#[test]
fn any_refusal_of_the_probe_leads_to_the_old_handshake() {
    for status in [400, 401, 403, 404, 422, 500] {
        let (project, _server) = deployed(json!({"methods": {"server/discover": {"status": status}}}), "");
        assert_speaks(&project, "run", "2025-11-25");
    }
    let forbidden = json!({"status": 403});
    let (project, _server) = deployed(json!({"methods": {"server/discover": forbidden, "initialize": forbidden}}), "");
    project.run("run").exits(3).finds(&["CALL-002 forbidden"]);
}

#[test]
fn only_a_modern_error_stops_the_fall_back_to_the_event_stream() {
    for (status, code, exit) in
        [(400, -32000, 0), (404, -32601, 0), (405, -32600, 0), (400, -32020, 3), (500, -32000, 3)]
    {
        let error = json!({"jsonrpc": "2.0", "id": null, "error": {"code": code, "message": "no"}});
        let (project, _server) = deployed(json!({"http": "legacy", "refusal": [status, error]}), "");
        project.run("run").exits(exit);
    }
}

#[test]
fn the_newest_revision_that_both_sides_know_is_chosen() {
    let offering = |versions: Value| {
        let refusal = json!({"error": {"code": -32022, "message": "no", "data": {"supported": versions}}});
        json!({"protocol": "2025-06-18", "methods": {"server/discover": refusal}, "tools": [sound("t")]})
    };
    over_both(&offering(json!(["2099-01-01", "2025-03-26", "2025-06-18", "DRAFT-2026-v1"])), |project| {
        assert_speaks(project, "run", "2025-06-18");
        assert_eq!(project.messages("initialize")[0]["params"]["protocolVersion"], "2025-06-18");
    });
    over_both(&offering(json!(["2099-01-01"])), |project| {
        _ = project.run("run").exits(3).says("it offers [\"2099-01-01\"]")
    });
}

#[test]
fn the_secret_goes_where_the_authorization_server_reads_it() {
    let methods = |methods: Value| json!({"token_endpoint_auth_methods_supported": methods});
    for (metadata, secret_in, requests) in [
        (methods(json!(null)), "header", 1),
        (methods(json!(null)), "body", 2),
        (methods(json!(["client_secret_basic"])), "header", 1),
        (methods(json!(["client_secret_post"])), "body", 1),
        (json!({"authorization_endpoint": null}), "body", 1),
    ] {
        let (project, _server) = deployed(
            json!({"bearer": "earned-token", "oauth": "right-secret", "metadata": metadata, "secret_in": secret_in}),
            "auth: {client_credentials: {client_id: ci, client_secret_env: S}}",
        );
        project.run("run --var S=right-secret").exits(0);
        assert_eq!(project.read("requests.log").matches("POST /token").count(), requests, "{metadata}");
    }
}

#[test]
fn no_line_of_an_event_stream_is_an_error() {
    let frame = "trace: 1\rretry: soon\r\nid: 1\nid: 2\nevent: other\nevent: message\nalone\ndata\ndata:%s\r\r";
    for http in ["sse", "legacy"] {
        let (project, _server) =
            deployed(json!({"http": http, "tools": [with(drifting("t"), json!({"frame": frame}))]}), "");
        project.run("run").finds(&["SCHEMA-006 mismatch /n wrong-type"]);
    }
}

#[test]
fn a_lasting_rate_limit_is_named_and_not_asked_again_early() {
    let limited = json!({"status": 429, "headers": {"retry-after": "3600"}});
    for method in ["server/discover", "initialize", "tools/list", "tools/call"] {
        let (project, _server) = deployed(json!({"methods": {method: limited}}), "");
        let run = project.run(if method == "tools/call" { "run --timeout 1" } else { "run --startup-timeout 2" });
        run.exits(3).finds(&["CALL-002 http"]).says("HTTP 429").says("Retry-After: 3600");
        assert_eq!(project.messages(method).len(), 1);
    }
}

#[test]
fn a_redirect_that_would_lose_the_message_is_named_with_its_target() {
    for (http, status, is_followed) in [
        ("json", 301, false),
        ("json", 302, false),
        ("json", 303, false),
        ("json", 307, true),
        ("json", 308, true),
        ("legacy", 301, true),
    ] {
        let (project, server) =
            deployed(json!({"http": http, "redirect": "/moved?key=1", "redirect_status": status}), "");
        let run = project.run("run");
        run.exits(if is_followed { 0 } else { 3 });
        let named = format!("a redirect to {}: a POST", server.url.replace("/mcp", "/moved"));
        assert_eq!(run.text.contains(&named), !is_followed, "{}", run.text);
    }
    let (project, _server) = deployed(json!({"redirect": "/mcp"}), "http: {max_redirects: 2}");
    project.run("run --protocol-version 2025-11-25").exits(3).says("one too many");
    assert_eq!(project.read("requests.log").lines().count(), 3);
}

/// A SOCKS5 proxy that takes every connection to `server`, whatever was asked for.
fn socks_proxy(server: String) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let relay = move |mut client: TcpStream| -> std::io::Result<()> {
        for answer in [&[5, 0][..], &[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]] {
            assert!(client.read(&mut [0; 512])? > 0);
            client.write_all(answer)?;
        }
        let mut server = TcpStream::connect(&server)?;
        let (mut from, mut to) = (client.try_clone()?, server.try_clone()?);
        std::thread::spawn(move || std::io::copy(&mut from, &mut to));
        std::io::copy(&mut server, &mut client)?;
        client.shutdown(std::net::Shutdown::Both)
    };
    std::thread::spawn(move || listener.incoming().map_while(Result::ok).for_each(|client| _ = relay(client)));
    port
}

#[test]
fn a_socks_proxy_is_used() {
    let (mut project, server) = deployed(json!({}), "");
    let port = socks_proxy(server.url.trim_start_matches("http://").trim_end_matches("/mcp").to_owned());
    let proxy = format!("socks5://127.0.0.1:{port}");
    for name in ["ALL_PROXY", "all_proxy", "HTTP_PROXY", "http_proxy"] {
        project = project.env(name, if name.eq_ignore_ascii_case("all_proxy") { &proxy } else { "" });
    }
    // Only through the proxy does this URL lead to the server.
    let unserved = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/mcp", unserved.local_addr().unwrap());
    project.env("NO_PROXY", "").run(&format!("run --startup-timeout 10 --server-url {url}")).exits(0);
}

#[test]
fn no_task_is_asked_of_a_server_that_declares_none() {
    let project =
        Project::calling(json!({"tools": [with(sound("t"), json!({"execution": {"taskSupport": "required"}}))]}));
    project.run("run").exits(0);
    assert_eq!(project.messages("tools/call")[0]["params"].get("task"), None);
}

#[test]
fn a_task_that_is_given_up_is_cancelled() {
    let working = json!({"resultType": "task", "taskId": "job", "status": "working"});
    for (protocol, created) in [("2025-11-25", json!({"task": working})), (NEW, working.clone())] {
        let script = json!({
            "protocol": protocol,
            "capabilities": {"tools": {}, "tasks": {"requests": {"tools": {"call": {}}}}},
            "methods": {"tasks/result": {"fault": "hang"}, "tasks/get": {"result": working}},
            "tools": [with(sound("t"), json!({"execution": {"taskSupport": "required"}, "result": created}))],
        });
        over_both(&script, |project| {
            project.run("run --timeout 1").finds(&["CALL-002 timeout"]);
            assert_eq!(project.messages("tasks/cancel")[0]["params"]["taskId"], "job");
        });
    }
}
