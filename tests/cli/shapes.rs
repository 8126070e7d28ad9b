//! Lists and results that break the protocol's own schema, and those that only look as if they did.

use serde_json::{Value, json};

use crate::support::*;

const NEW: &str = "2025-11-25";

/// The messages of the errors and warnings, but for the one that nothing was checked.
fn alarms(run: &Run) -> Vec<&str> {
    let loud = run.findings().iter().filter(|finding| finding["level"] != "note" && finding["rule"] != "COVER-002");
    loud.map(|finding| finding["message"].as_str().unwrap()).collect()
}

/// Runs one untyped tool for each case, and holds each to the words of its one finding, or to none.
#[track_caller]
fn each_gets(protocol: &str, cases: &[(Value, &str)]) {
    let tool = |(index, (more, _)): (usize, &(Value, &str))| {
        with(json!({"name": format!("t{index}"), "result": {"content": []}}), more.clone())
    };
    let run =
        Project::calling(json!({"protocol": protocol, "tools": cases.iter().enumerate().map(tool).collect::<Value>()}))
            .run("run");
    for (index, (case, words)) in cases.iter().enumerate() {
        let own = run.findings().iter().filter(|finding| {
            finding["tool"] == format!("t{index}") && finding["level"] == "error" && finding["rule"] != "CALL-001"
        });
        let messages: Vec<&str> = own.map(|finding| finding["message"].as_str().unwrap()).collect();
        let fits =
            if words.is_empty() { messages.is_empty() } else { messages.len() == 1 && messages[0].contains(words) };
        assert!(fits, "{case} under {protocol}: wanted `{words}`, got {messages:?}");
    }
}

fn block(block: Value) -> Value {
    json!({"result": {"content": [{"type": "text", "text": "first"}, block]}})
}

#[test]
fn each_member_of_a_result_has_its_shape() {
    let audio = |data: &str| block(json!({"type": "audio", "mimeType": "audio/wav", "data": data}));
    let resource = |more: Value| block(json!({"type": "resource", "resource": with(json!({"uri": "a:b"}), more)}));
    let text = |more: Value| block(with(json!({"type": "text", "text": ""}), more));
    each_gets(
        NEW,
        &[
            (json!({"result": {"rows": []}}), "`content` is missing"),
            (json!({"result": {"content": null}}), "`content` is null, not an array"),
            (json!({"result": {"content": [], "_meta": []}}), "`_meta` is an array, not an object"),
            (json!({"result": {"content": [], "isError": false, "extra": null, "resultType": 1}}), ""),
            (json!({"result": {"isError": true}}), "`content` is missing"),
            (json!({"error": {"code": "E_DOWN", "message": "down"}}), "the error's `code` is a string, not an integer"),
            (json!({"error": {"code": 1}}), "`message` is missing"),
            (block(json!("hello")), "`content[]` is a string, not an object"),
            (block(json!({"text": "hello"})), "`content[].type` is missing"),
            (block(json!({"type": "json"})), "is not one of `text`, `image`, `audio`, `resource_link`, `resource`"),
            (block(json!({"type": "image", "data": ""})), "`content[].mimeType` is missing"),
            (block(json!({"type": "resource_link", "uri": "a:b"})), "`content[].name` is missing"),
            (block(json!({"type": "resource_link", "uri": "a:b", "name": "b", "size": 2.0})), ""),
            (block(json!({"type": "resource_link", "uri": "a:b", "name": "b", "size": 2.5})), "is not an integer"),
            (text(json!({"annotations": null})), "`content[].annotations` is null"),
            (text(json!({"annotations": {"priority": 5}})), "is not a number from 0 to 1"),
            (text(json!({"annotations": {"audience": ["model"]}})), "`content[].annotations.audience[]` is not one of"),
            (text(json!({"annotations": {"priority": 1, "audience": []}, "mimeType": null})), ""),
            (resource(json!({})), "`content[].resource.text` is missing"),
            (resource(json!({"blob": "a b"})), "`content[].resource.blob` is not base64"),
            (resource(json!({"text": null, "blob": "QQ=="})), ""),
            (resource(json!({"text": "a", "blob": null})), ""),
            (audio("data:audio/wav;base64,QQ=="), "a whole `data:` URL"),
            (audio("-_8="), "URL-safe"),
            (audio("QQ"), "padding"),
            (audio("QUJD\r\nQQ==\n"), ""),
        ],
    );
}

#[test]
fn a_message_is_held_to_the_revision_that_is_spoken() {
    let cases = [
        (
            "2025-03-26",
            block(json!({"type": "audio", "mimeType": "audio/wav", "data": ""})),
            "came with 2025-03-26",
            false,
        ),
        (
            "2025-06-18",
            block(json!({"type": "resource_link", "uri": "a:b", "name": "b"})),
            "came with 2025-06-18",
            false,
        ),
        ("2025-03-26", json!({"annotations": {"readOnlyHint": null}}), "`annotations.readOnlyHint` is null", true),
        ("2025-06-18", json!({"outputSchema": null}), "`outputSchema` is null", true),
        ("2025-06-18", json!({"_meta": null}), "`_meta` is null", true),
        (NEW, json!({"icons": [{"src": "a:b", "sizes": "48x48"}]}), "`icons[].sizes` is a string", true),
        (NEW, json!({"inputSchema": object(json!({"p": {"items": [{}]}}))}), "invalid at /properties/p/items", true),
        ("2026-07-28", json!({"raw": r#"{"content":[]}"#}), "`resultType` is missing", true),
    ];
    for protocol in ["2024-11-05", "2025-03-26", "2025-06-18", NEW, "2026-07-28"] {
        let wanted = |(since, tool, words, is_fault_since): &(&str, Value, &'static str, bool)| {
            (tool.clone(), if (protocol >= *since) == *is_fault_since { *words } else { "" })
        };
        each_gets(protocol, &cases.each_ref().map(wanted));
    }
}

#[test]
fn an_input_schema_is_a_valid_object_schema() {
    let input = |schema: Value| json!({"inputSchema": schema});
    let root = |more: Value| input(with(object(json!({})), more));
    let deep = (0..70).fold(json!({}), |inner, _| json!({"properties": {"p": inner}}));
    each_gets(
        NEW,
        &[
            (input(Value::Null), "is null"),
            (input(json!(true)), "not a JSON object"),
            (input(json!({})), "lacks `\"type\": \"object\"`"),
            (input(json!({"type": ["object", "null"]})), "lacks"),
            (input(json!({"type": "dict"})), "lacks"),
            (root(json!({"required": null})), "invalid at /required"),
            (root(json!({"$defs": {"unused": {"$ref": "#/$defs/gone"}}})), "has no target"),
            (root(json!({"$schema": "https://example.com/own-dialect"})), ""),
            (
                root(json!({"$schema": "http://json-schema.org/draft-07/schema#", "properties": {"p": {"enum": []}}})),
                "",
            ),
            (
                root(
                    json!({"properties": {"p": {"pattern": "(?P<year>\\d+)\\Z", "nullable": true, "default": {"$ref": "#/x"}}}}),
                ),
                "",
            ),
        ],
    );
    // One that is past mcpvouch's own limit is no fault of the server's, and costs no other tool.
    let list =
        json!({"tools": [{"name": "deep", "inputSchema": with(deep, json!({"type": "object"}))}, {"name": "bare"}]});
    let run = Project::new(json!({"methods": {"tools/list": {"raw": list.to_string()}}})).run("check -- FIXTURE");
    run.exits(1)
        .finds(&["INPUT-002 input-root-not-object input-root-not-object", "COVER-002 nothing"])
        .says("bare (input): the tool has no `inputSchema`");
}

#[test]
fn a_page_s_own_members_are_judged_once() {
    let listing = |protocol: &str, raw: &str| {
        Project::new(json!({"protocol": protocol, "methods": {"tools/list": {"raw": raw}}})).run("check -- FIXTURE")
    };
    assert_eq!(
        alarms(&listing(NEW, r#"{"tools":null,"nextCursor":null}"#)),
        ["the tool list's `tools` is null, not an array", "the tool list's `nextCursor` is null, not a string"]
    );
    assert_eq!(
        alarms(&listing("2026-07-28", r#"{"tools":[],"resultType":"complete","ttlMs":0}"#)),
        ["the tool list's `cacheScope` is missing"]
    );
    // An empty cursor brings the first page again, which repeats no name.
    let page = json!({"tools": [{"name": "t", "inputSchema": object(json!({}))}], "nextCursor": ""});
    listing(NEW, &page.to_string()).finds(&["COVER-002 nothing"]);
}

#[test]
fn a_fault_in_every_block_is_one_finding_that_quotes_no_hidden_value() {
    let blocks = vec![json!({"type": "private-type", "private-key": "private-value"}); 5000];
    let project = Project::calling(json!({"tools": [{"name": "t", "result": {"content": blocks}}]}));
    project.run("run").finds(&["WIRE-005 wrong-value unknown-content-type"]).says("private-value");
    let hidden = project.run("run --values hide");
    assert!(!(hidden.text + &project.read("report.json")).contains("private"));
}

#[test]
fn a_server_s_own_output_check_is_recognised_inside_its_error_envelope() {
    let run = |envelope: Value| {
        Project::new(json!({"tools": [with(sound("t"), json!({"result": error_result(&envelope.to_string())}))]}))
            .run("check -- FIXTURE")
    };
    run(json!({"error": {"message": "Output validation failed: n: not a number"}})).exits(1).says("server-rejected");
    run(json!({"error": {"message": "Input validation failed: n"}})).finds(&["COVER-002 nothing"]);
    run(json!({"error": "the job failed", "log": ["output validation failed: n"]})).finds(&["COVER-002 nothing"]);
}
