//! Each PORT and WIRE rule: a case that fires, and a near miss that does not.

use serde_json::{Value, json};

use crate::support::*;

#[track_caller]
fn fires_on(finding: &str, (schema, value): (Value, Value), (near_schema, near_value): (Value, Value)) {
    run_value(object(json!({"x": schema})), json!({"x": value})).exits(0).finds(&[finding]).says("(reproduced)");
    run_value(object(json!({"x": near_schema})), json!({"x": near_value})).exits(0).finds(&[]);
}

#[test]
fn format_violation() {
    let time = json!({"anyOf": [{"type": "string", "format": "date-time"}, {"type": "null"}]});
    fires_on(
        "PORT-001 /x format-violation",
        (time.clone(), json!("2026-04-02T09:15:30")),
        (time, json!("2026-04-02 09:15:30+0200")),
    );
    fires_on(
        "PORT-001 /x format-violation",
        (json!({"format": "uuid"}), json!("7")),
        (json!({"format": "uint64"}), json!("7")),
    );
}

#[test]
fn dialect() {
    let of = |draft: &str| {
        run_value(json!({"$schema": format!("http://json-schema.org/{draft}/schema#"), "type": "object"}), json!({}))
    };
    of("draft-04").exits(0).finds(&["PORT-002 dialect"]);
    of("draft-07").finds(&[]);
    run_value(json!({"$schema": "http://json-schema.org/schema#", "type": "object"}), json!({}))
        .finds(&["PORT-002 dialect"]);
}

#[test]
fn regex_dialect() {
    fires_on(
        "PORT-003 regex-dialect",
        (json!({"pattern": "^(?P<n>a)$"}), json!("a")),
        (json!({"pattern": "^(?<n>a)$"}), json!("a")),
    );
    fires_on(
        "PORT-003 regex-dialect",
        (json!({"patternProperties": {"a\\:": {}}}), json!({})),
        (json!({"const": {"pattern": "a\\:"}}), json!({"pattern": "a\\:"})),
    );
}

#[test]
fn shared_id() {
    let named = |name: &str, key: &str| {
        tool(name, json!({"$id": "urn:out", "type": "object", "properties": {key: {}}}), json!({}))
    };
    run_tools(json!([named("a", "x"), named("b", "y")])).finds(&["PORT-004 shared-id"]);
    run_tools(json!([named("a", "x"), named("b", "x")])).finds(&[]);
}

#[test]
fn boolean_subschema() {
    fires_on(
        "PORT-005 boolean-subschema",
        (json!(true), json!(1)),
        (json!({"properties": {"deeper": true}}), json!({})),
    );
    let untyped = json!({"name": "t", "inputSchema": object(json!({"x": true})), "result": {"content": []}});
    Project::new(json!({"tools": [untyped]}))
        .suite("tools: [{name: t, tool: t, args: {x: 1}}]")
        .run("run")
        .finds(&["PORT-005 boolean-subschema"]);
}

#[test]
fn tuple_keywords() {
    fires_on(
        "PORT-006 tuple-keywords",
        (json!({"prefixItems": [{}], "items": false}), json!([1])),
        (json!({"prefixItems": [{}], "maxItems": 1}), json!([1])),
    );
}

#[test]
fn nullable_without_type() {
    fires_on(
        "PORT-007 nullable-without-type",
        (json!({"nullable": true}), json!(1)),
        (json!({"type": "object", "nullable": true, "properties": {"nullable": {}}}), json!({})),
    );
}

#[test]
fn error_with_payload() {
    let run = |payload| {
        let result = with(error_result("no"), json!({"structuredContent": payload}));
        Project::new(json!({"tools": [with(sound("t"), json!({"result": result}))]}))
            .suite("tools: [{name: t, tool: t, expect: [{target: result.isError, matcher: {exact: true}}]}]")
            .run("run")
    };
    run(json!({"code": 7})).exits(0).finds(&["PORT-008 error-with-payload"]);
    run(json!({"n": 7})).finds(&[]);
}

#[test]
fn big_integer() {
    fires_on(
        "PORT-009 /x/0 big-integer",
        (json!({}), json!([-9007199254740993_i64])),
        (json!({}), json!([9007199254740992_i64, 1.5e300, "9007199254740993"])),
    );
    let past_64_bits =
        r#"{"content":[{"type":"text","text":"x"}],"structuredContent":{"n":123456789012345678901234567890}}"#;
    run_tools(json!([with(sound("t"), json!({"raw": past_64_bits}))])).finds(&["PORT-009 /n big-integer"]);
}

#[test]
fn empty_content() {
    let run = |content| {
        run_tools(json!([with(sound("t"), json!({"result": {"content": content, "structuredContent": {"n": 1}}}))]))
    };
    run(json!([{"type": "text", "text": " "}])).finds(&["PORT-010 empty-content"]);
    let empty_file = json!({"content": [{"type": "text", "text": ""}], "structuredContent": {"text": ""}});
    run_tools(json!([{"name": "t", "outputSchema": {"type": "object"}, "result": empty_file}])).finds(&[]);
    run(json!([{"type": "image", "data": "iVBORw0KGgo=", "mimeType": "image/png"}])).finds(&[]);
}

#[test]
fn leftover_tag() {
    let rules = |description: &str| {
        let input = json!({"type": "object", "properties": {"city": {"description": description}}});
        run_tools(json!([with(sound("t"), json!({"inputSchema": input}))]))
            .findings()
            .iter()
            .map(|finding| finding["rule"].clone())
            .collect::<Vec<_>>()
    };
    assert_eq!(rules("required"), ["PORT-011"]);
    assert_eq!(rules("required,description=A city"), ["PORT-011"]);
    assert!(rules("required for a forecast").is_empty());
}

#[test]
fn an_unreadable_reply_fails_at_once_and_the_run_goes_on() {
    let tools = json!([
        with(sound("nan"), json!({"raw": r#"{"structuredContent":{"n":-Infinity}}"#})),
        with(sound("id_last"), json!({"line": r#"{"result":{"a":'b'},"jsonrpc":"2.0","id":@ID@}"#})),
        with(sound("both"), json!({"line": r#"{"jsonrpc":"2.0","id":@ID@,"result":{},"error":null}"#})),
        with(sound("scalar"), json!({"raw": "7"})),
        sound("after"),
    ]);
    let run = run_tools(tools);
    run.exits(1).finds(&[
        "WIRE-001 not-json non-finite-number",
        "WIRE-001 not-json",
        "WIRE-001 malformed",
        "WIRE-001 malformed",
    ]);
    run.has_statuses("failed failed failed failed passed");
}

#[test]
fn stdout_noise() {
    let run = |line: &str| run_tools(json!([with(sound("t"), json!({"before": line}))]));
    for noise in ["listening", r#"{"level":"info","id":2}"#, r#"sent {"jsonrpc":"2.0","id":2,"result":{}}"#, "[1]"] {
        run(noise).exits(0).finds(&["WIRE-002 stdout-noise"]);
    }
    for protocol in ["", r#"{"jsonrpc":"2.0","method":"notifications/progress","params":{}}"#] {
        run(protocol).finds(&[]);
    }
}

#[test]
fn formats_are_as_strict_as_the_clients_have_them() {
    let cases = json!([
        ["email", "a@example.com", "root@localhost"],
        ["url", "https://example.com/a", "http://localhost/"],
        ["date-time", "2016-12-31T23:59:60Z", "2026-04-02T09:15:60Z"],
        ["time", "09:15:30+0200", "09:15:30+25:00"],
        ["uuid", "urn:uuid:123e4567-e89b-12d3-a456-426614174000", "123e4567"],
        ["duration", "PT1H30S", "PT"],
        ["hostname", "ab--c.example.", "-a.example"],
        ["uri", "mailto:a", "mailto:"],
        ["uri-reference", "a\"b", "a b"],
        ["uri-template", "{a}", "{a"],
        ["byte", "YQ==", "not base64!"],
        ["regex", "(a)", "("],
        ["int32", 2_000_000_000, 3_000_000_000_u32],
    ]);
    let cases = cases.as_array().unwrap();
    let by_format = |pick: &dyn Fn(&Value) -> Value| {
        cases.iter().map(|case| (case[0].as_str().unwrap(), pick(case))).collect::<Value>()
    };
    let schema = object(by_format(&|case| json!({"format": case[0]})));
    run_value(schema.clone(), by_format(&|case| case[1].clone())).finds(&[]);
    let refused = run_value(schema, by_format(&|case| case[2].clone()));
    assert_eq!(refused.exits(0).findings().len(), cases.len(), "{}", refused.text);
}

#[test]
fn what_the_clients_cannot_compile_or_misread() {
    let (text, number) = (json!({"type": "string"}), json!({"type": "number"}));
    let tuple = |rest: &Value| (json!({"prefixItems": [text], "items": rest}), json!(["a"]));
    fires_on("PORT-006 tuple-keywords", tuple(&number), tuple(&text));
    let matching = |pattern: &str| (json!({"pattern": pattern}), json!("a"));
    fires_on("PORT-003 regex-dialect", matching("(?i:a)"), matching("[(?i:a)]"));
    fires_on("PORT-003 regex-dialect", matching("(?<n>a)|(?<n>b)"), matching("(?<n>a)|(?<!m)(?<m>b)"));
    fires_on(
        "PORT-012 refused-keyword",
        (json!({"id": "X"}), json!(1)),
        (json!({"$defs": {"unused": {"id": "X"}}}), json!(1)),
    );
    let listing = |values: Value| (json!({"properties": {"y": {"enum": values}}}), json!({}));
    fires_on("PORT-012 refused-keyword", listing(json!([])), listing(json!([1])));
}
