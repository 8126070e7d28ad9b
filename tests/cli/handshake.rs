//! The handshake's shape, and replies that official clients refuse or lose.

use serde_json::{Value, json};

use crate::api::undeclared;
use crate::support::*;

fn greeting(more: Value) -> Run {
    let sound_one = json!({"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": {"name": "s", "version": "1"}});
    let mut hello = with(sound_one, more);
    hello.as_object_mut().unwrap().retain(|_, member| member != "ABSENT");
    Project::calling(json!({"methods": {"initialize": {"result": hello}}, "tools": [sound("t")]})).run("run")
}

#[test]
fn a_handshake_that_clients_refuse_is_an_error_and_the_tools_are_still_checked() {
    for (more, said) in [
        (json!({"serverInfo": "ABSENT"}), "`serverInfo` is missing"),
        (json!({"serverInfo": {"name": "s"}}), "`serverInfo.version` is missing"),
        (json!({"serverInfo": {"name": "s", "version": 1.5}}), "`serverInfo.version` is a number"),
        (json!({"capabilities": "ABSENT"}), "`capabilities` is missing"),
        (json!({"capabilities": []}), "`capabilities` is an array"),
        (json!({"capabilities": {"tools": true}}), "`capabilities.tools` is a boolean"),
        (json!({"capabilities": {"tools": null}}), "`capabilities.tools` is null"),
        (json!({"capabilities": {"tools": {"listChanged": null}}}), "`capabilities.tools.listChanged` is null"),
        (json!({"capabilities": {"tools": {}, "experimental": {"x": 1}}}), "`capabilities.experimental.*`"),
        (json!({"capabilities": {"prompts": {}}}), "lacks the `tools` capability"),
        (json!({"instructions": null}), "`instructions` is null"),
    ] {
        let run = greeting(more);
        run.exits(1).says("error[WIRE-008]").says(said).has_statuses("passed");
        assert_eq!(run.findings().len(), 1, "{}", run.text);
    }
    let script = json!({"protocol": "2026-07-28", "capabilities": {}, "tools": [sound("t")]});
    Project::calling(script).run("run").exits(1).finds(&["WIRE-008 undeclared-tools undeclared-tools"]);
}

#[test]
fn what_the_revision_does_not_know_may_be_anything() {
    for more in [
        json!({"extra": null, "capabilities": {"tools": {"own": 1}, "own": null, "experimental": {}}}),
        json!({"protocolVersion": "2025-06-18", "serverInfo": {"name": "", "version": "", "websiteUrl": 1}}),
    ] {
        greeting(more).exits(0).finds(&[]);
    }
    let run = Project::new(json!({"capabilities": {}})).run("check -- FIXTURE");
    assert!(!run.text.contains("WIRE-008"), "{}", run.text);
}

#[test]
fn structured_content_is_an_object_where_the_revision_says_so() {
    let run = |protocol: &str, tool: Value| {
        let script = json!({"protocol": protocol, "tools": [tool, sound("u")]});
        Project::new(script).run("check -- FIXTURE")
    };
    let listing = || with(sound("t"), json!({"result": result(json!([1]))}));
    let failing = || with(sound("t"), json!({"result": with(error_result("no"), json!({"structuredContent": "no"}))}));
    let wrong = ["WIRE-005 wrong-value structured-content-not-object"];
    for protocol in ["2025-06-18", "2025-11-25"] {
        run(protocol, undeclared(listing())).exits(1).finds(&wrong);
        run(protocol, undeclared(failing())).finds(&wrong);
        run(protocol, failing()).finds(&wrong);
        let declared = run(protocol, listing());
        assert!(
            declared.exits(1).findings().iter().all(|finding| finding["rule"] == "SCHEMA-006"),
            "{}",
            declared.text
        );
    }
    for protocol in ["2025-03-26", "2026-07-28"] {
        run(protocol, undeclared(listing())).exits(0).finds(&[]);
    }
}

#[test]
fn a_reply_over_10_mib_is_a_warning_on_stdio_alone() {
    let sized = |bytes: usize| {
        let content = json!({"content": [{"type": "text", "text": "x".repeat(bytes)}]});
        Project::calling(
            json!({"http": "json", "tools": [with(sound("t"), json!({"result": with(result(json!({"n": 1})), content)}))]}),
        )
    };
    sized((10 << 20) - 200).run("run").exits(0).finds(&[]);
    let mut project = sized(10 << 20);
    project.run("run").exits(0).finds(&["PORT-013 too-large reply-too-large"]);
    let _server = project.serve();
    project.write("mcpvouch.yml", &format!("servers: {{s: {{url: '${{URL}}'}}}}\n{}", calls(&["t"])));
    project.run("run").exits(0).finds(&[]);
}

#[test]
fn a_time_needs_its_zone_and_a_reply_no_further_member() {
    let modified = |time: &str| {
        let content = json!({"content": [{"type": "text", "text": "1", "annotations": {"lastModified": time}}]});
        run_tools(json!([with(sound("t"), json!({"result": with(result(json!({"n": 1})), content)}))]))
    };
    for time in ["2026-04-02T09:15:30.123456", "2026-04-02", "2026-04-02 09:15:30Z", "2026-04-02T09:15:30+0200"] {
        modified(time).exits(0).finds(&["PORT-013 last-modified time-without-zone"]);
    }
    for time in ["2026-04-02T09:15:30.123456+02:00", "2026-04-02T09:15:30Z"] {
        modified(time).finds(&[]);
    }
    let line = format!(r#"{{"jsonrpc":"2.0","id":@ID@,"result":{},"elapsed":1}}"#, result(json!({"n": 1})));
    let run = run_tools(json!([with(sound("t"), json!({"line": line})), sound("u")]));
    run.exits(0).finds(&["PORT-013 unknown-member unknown-member"]).says("`elapsed`");
}
