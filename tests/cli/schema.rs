//! SCHEMA-006: its kinds, its pointers and its causes.

use serde_json::{Value, json};

use crate::support::*;

fn field(schema: Value, value: Value) -> Run {
    run_value(object(json!({"x": schema})), json!({"x": value}))
}

#[test]
fn a_conforming_result_passes_and_an_untyped_tool_is_silent() {
    let untyped =
        json!({"name": "untyped", "result": {"content": [], "structuredContent": {"id": 9007199254740999_u64}}});
    let run = run_tools(json!([sound("typed"), untyped]));
    run.exits(0).says("1 of 1 tool with an output schema checked");
    assert_eq!(run.findings(), [] as [Value; 0]);
}

#[test]
fn each_violation_has_a_pointer_of_its_own() {
    let schema =
        with(object(json!({"a": {"type": "string"}, "b": {"type": "array"}})), json!({"additionalProperties": false}));
    let run = run_value(schema, json!({"b": null, "c/d": 1, "e~": 2}));
    run.exits(1).has_statuses("failed").finds(&[
        "SCHEMA-006 mismatch /a required-omitted",
        "SCHEMA-006 mismatch /b null-not-allowed",
        "SCHEMA-006 mismatch /c~1d extra-property",
        "SCHEMA-006 mismatch /e~0 extra-property",
    ]);
    assert_eq!(run.findings()[1]["schema_pointer"], "/properties/b/type");
    assert_eq!(run.findings()[1]["message"], "expected array, got null");
}

#[test]
fn an_object_with_no_properties_names_each_extra_key() {
    field(json!({"type": "object", "additionalProperties": false}), json!({"a": 1, "b": 2}))
        .finds(&["SCHEMA-006 mismatch /x/a extra-property", "SCHEMA-006 mismatch /x/b extra-property"]);
    field(json!({"properties": {"a": {}}, "unevaluatedProperties": false}), json!({"a": 1, "b": 2}))
        .finds(&["SCHEMA-006 mismatch /x/b extra-property"]);
}

#[test]
fn a_failed_union_reports_the_branch_that_was_meant() {
    let tagged = |tag: &str, key: &str| object(json!({"kind": {"const": tag}, key: {"type": "string"}}));
    let union = json!({"oneOf": [tagged("cat", "lives"), tagged("dog", "breed"), {"type": "null"}]});
    field(union.clone(), json!({"kind": "dog", "lives": "9"}))
        .finds(&["SCHEMA-006 mismatch /x/breed required-omitted"]);
    field(union.clone(), json!({"kind": "eel"}))
        .finds(&["SCHEMA-006 mismatch /x/kind enum-value"])
        .says(r#"expected one of ["cat","dog"]"#);
    field(union, json!(3)).finds(&["SCHEMA-006 mismatch /x wrong-type"]).says("expected object or null, got number");
    let untagged = json!({"anyOf": [object(json!({"error": {"type": "string"}})), object(json!({"a": {"type": "string"}, "b": {"type": "string"}, "c": {}}))]});
    field(untagged, json!({"a": 1, "b": 2, "c": 3}))
        .finds(&["SCHEMA-006 mismatch /x/a wrong-type", "SCHEMA-006 mismatch /x/b wrong-type"]);
}

#[test]
fn a_cause_is_recognised_anywhere_in_a_value() {
    let record = object(json!({"userId": {"type": "integer"}}));
    for (schema, value, wanted) in [
        (record.clone(), json!(r#"{"userId": 1}"#), " double-encoded"),
        (record.clone(), json!("[1]"), " wrong-type"),
        (record.clone(), json!({"result": {"userId": 1}}), "/userId wrapped-result"),
        (record.clone(), json!({"result": {"other": 1}}), "/userId required-omitted"),
        (object(json!({"result": {"type": "array"}})), json!([1]), " wrapped-result"),
        (record.clone(), json!({"user_id": 1}), "/userId key-spelling"),
        (json!({"type": "string", "enum": ["a"]}), json!("A"), " enum-value"),
        (json!({"type": "string", "enum": ["a"]}), json!(null), " null-not-allowed"),
        (json!({"pattern": "^(?!0)\\d+$"}), json!("07"), " pattern-mismatch"),
        (json!({"maximum": 1}), json!(2), ""),
    ] {
        let map = json!({"type": "object", "additionalProperties": {"anyOf": [{"type": "array", "items": {"$ref": "#/$defs/it"}}, {"type": "null"}]}, "$defs": {"it": schema}});
        let run = run_value(map, json!({"k": [value]}));
        run.finds(&[&format!("SCHEMA-006 mismatch /k/0{wanted}")]);
        assert!(run.findings()[0]["fix"].is_string());
    }
}

#[test]
fn a_null_is_put_down_to_nan_only_where_the_text_shows_one() {
    for (text, cause) in [
        (r#"{"x": NaN}"#, "non-finite-number"),
        ("x is -Infinity", "non-finite-number"),
        (r#"{"x": null, "y": "NaN"}"#, "null-not-allowed"),
    ] {
        let result = json!({"content": [{"type": "text", "text": text}], "structuredContent": {"x": null}});
        let schema = object(json!({"x": {"type": "number"}}));
        run_tools(json!([{"name": "t", "outputSchema": schema, "result": result}]))
            .finds(&[&format!("SCHEMA-006 mismatch /x {cause}")]);
    }
}

#[test]
fn one_root_cause_reads_as_one_problem() {
    let run = run_value(object(json!({"firstName": {}, "lastName": {}})), json!({"first_name": "a", "last_name": "b"}));
    run.finds(&["SCHEMA-006 mismatch /firstName key-spelling", "SCHEMA-006 mismatch /lastName key-spelling"])
        .says("/lastName");
    assert_eq!(run.text.matches("= fix:").count(), 1);
}

#[test]
fn a_success_without_structured_content_is_missing() {
    for result in [json!({"content": []}), json!({"content": [], "structuredContent": null})] {
        run_tools(json!([with(sound("t"), json!({"result": result}))]))
            .exits(1)
            .finds(&["SCHEMA-006 missing missing-structured-content"]);
    }
}

#[test]
fn an_invalid_schema_fails_even_if_no_test_calls_its_tool() {
    for (schema, cause, place) in [
        (object(json!({"a": {"type": "float"}})), "invalid-schema", "/properties/a/type"),
        (object(json!({"a": {"pattern": "("}})), "invalid-schema", "/properties/a/pattern"),
        (
            json!({"type": "object", "$defs": {"unused": {"$ref": "#/$defs/gone"}}}),
            "unresolved-ref",
            "/$defs/unused/$ref",
        ),
        (object(json!({"a": {"$ref": "file:///etc/hostname"}})), "unresolved-ref", "/properties/a/$ref"),
        (json!({"type": "object", "$schema": "urn:mine"}), "dialect", "/$schema"),
        (json!({"type": "array"}), "non-object-root", "/type"),
        (json!("object"), "invalid-schema", ""),
    ] {
        let run = Project::new(json!({"tools": [tool("odd", schema, json!({})), sound("t")]}))
            .suite(&calls(&["t"]))
            .run("run");
        run.exits(1).has_statuses("passed").finds(&[&format!("SCHEMA-006 invalid-schema {cause}")]);
        assert_eq!(run.findings()[0]["schema_pointer"], place);
        assert_eq!(run.lines(), ["mcpvouch.yml:2"]);
    }
}

#[test]
fn every_test_of_a_tool_with_an_invalid_schema_fails_on_one_finding() {
    let project = Project::new(json!({"tools": [tool("t", json!({"type": "object", "required": true}), json!({}))]}));
    project
        .suite("tools: [{name: a, tool: t}, {name: b, tool: t}]")
        .run("run")
        .has_statuses("failed failed")
        .finds(&["SCHEMA-006 invalid-schema invalid-schema"]);
}

#[test]
fn the_revision_decides_whether_the_root_must_be_an_object() {
    let tools = json!([
        tool("list", json!({"type": "array"}), json!([1])),
        tool("nothing", json!({"type": "null"}), json!(null))
    ]);
    Project::calling(json!({"protocol": "2026-07-28", "tools": tools})).run("run").exits(0);
    run_value(json!({"type": "object"}), json!([1])).finds(&["SCHEMA-006 mismatch non-object-root"]);
    let beside_a_reference = json!({"$schema": "http://json-schema.org/draft-07/schema#", "type": "object", "$ref": "#/definitions/any", "definitions": {"any": {}}});
    run_value(beside_a_reference, json!([1])).finds(&["SCHEMA-006 mismatch non-object-root"]);
}

#[test]
fn an_sdk_s_own_rejection_is_drift_even_where_an_error_is_expected() {
    let expecting = "tools: [{name: t, tool: t, expect: [{target: result.isError, matcher: {exact: true}}]}]";
    let run = |text: &str| {
        Project::new(json!({"tools": [with(sound("t"), json!({"result": error_result(text)}))]}))
            .suite(expecting)
            .run("run")
    };
    for text in [
        "MCP error -32602: Output validation error: Invalid structured content for tool t: Expected number at n",
        "Error executing tool t: 1 validation error for tOutput\nn\n  Input should be a valid integer",
        "output schema validation failed: /n: wrong",
        "Tool (t) output validation failed: Validation failed: JSON schema validation errors: [/n: null found]",
    ] {
        run(text).exits(1).finds(&["SCHEMA-006 server-rejected /n server-rejected"]);
    }
    for text in [
        "Input validation error: n",
        "Error executing tool t: 1 validation error for tArguments",
        "the log has `Output validation error: x`",
    ] {
        run(text).exits(0).finds(&[]);
    }
    let error =
        json!({"code": 0, "message": "validating tool output: validating root: validating /properties/n: type: null"});
    run_tools(json!([with(sound("t"), json!({"error": error}))]))
        .finds(&["SCHEMA-006 server-rejected /n server-rejected"]);
}

#[test]
fn a_fault_in_every_row_is_capped_and_counted() {
    let run = field(json!({"items": object(json!({"a": {"type": "string"}}))}), vec![json!({"a": 1}); 500].into());
    assert_eq!(run.findings().len(), 20);
    assert_eq!((&run.findings()[19]["pointer"], &run.findings()[19]["omitted"]), (&json!("/x/19/a"), &json!(480)));
    run.says("480 more");
}

#[test]
fn a_list_that_is_checked_in_slices_is_checked_to_its_last_row() {
    let schema = json!({"items": object(json!({"n": {"type": "integer"}, "text": {"type": "string"}}))});
    let ending_in = |n: Value| {
        let mut rows = vec![json!({"n": 1, "text": "x".repeat(60)}); 60_000];
        rows[59_999]["n"] = n;
        assert!(json!(rows).to_string().len() > 4 << 20, "long enough to be sliced");
        field(schema.clone(), rows.into())
    };
    ending_in(json!(2)).exits(0).finds(&[]).says("100%");
    ending_in(json!(null)).exits(1).finds(&["SCHEMA-006 mismatch /x/59999/n null-not-allowed"]);
    assert_eq!(ending_in(json!(1_u64 << 60)).findings()[0]["pointer"], "/x/59999/n");
}

#[test]
fn legal_json_at_the_edges_is_judged_like_any_other() {
    let schema = object(
        json!({"text": {"type": "string", "maxLength": 1}, "big": {"type": "number"}, "odd": {"anyOf": [{"type": "string"}, {"type": "null"}]}}),
    );
    let raw = r#"{"content":[{"type":"text","text":"x"}],"structuredContent":{"text":"\ud800","big":1e400,"odd":{"$serde_json::private::RawValue":1}}}"#;
    run_tools(json!([{"name": "t", "outputSchema": schema, "raw": raw}]))
        .exits(1)
        .finds(&["SCHEMA-006 mismatch /odd wrong-type"]);
}

#[test]
fn patterns_of_each_language_are_evaluated_rather_than_blamed() {
    for (pattern, good) in [
        (r"^[\w-.]+$", "a-b.c"),
        (r"^\p{L}+$", "é"),
        (r"^(?<a>x)\k<a>$", "xx"),
        (r"^[^]$", "\n"),
        (r"(?i)^abc\z", "ABC"),
        (r"^\u0041\/$", "A/"),
        (r"^a{2}\Z", "aa"),
        (r"^[[\]]$", "["),
        (r"^[[:alpha:]_]+$", "a_b"),
    ] {
        field(json!({"pattern": pattern}), json!(good)).exits(0);
        field(json!({"pattern": pattern}), json!("!!")).exits(1).says("pattern-mismatch");
        let by_key = json!({"patternProperties": {pattern: {"type": "integer"}}});
        field(by_key.clone(), json!({good: 1, "!!": ""})).exits(0);
        field(by_key, json!({good: ""})).exits(1).says("expected integer");
    }
}

#[test]
fn a_word_ends_at_the_last_ascii_letter() {
    let run = |pattern: &str, text: &str| run_value(object(json!({"x": {"pattern": pattern}})), json!({"x": text}));
    run(r"^caf\b", "café").finds(&[]);
    run(r"^caf\B", "cafe").finds(&[]);
    run(r"^[\b]$", "\u{8}").finds(&[]);
    run(r"^café\b", "café").exits(1).says(r"does not match `^café\b`");
    let keyed =
        json!({"type": "object", "patternProperties": {r"^caf\b": {"anyOf": [{"type": "string"}, {"type": "null"}]}}});
    run_value(keyed, json!({"café": 1})).exits(1);
}

#[test]
fn a_reference_is_followed_though_it_is_not_percent_encoded() {
    for key in ["home address", "größe", "Page[Item]", "a#b"] {
        let schema = json!({"type": "object", "properties": {key: {"type": "string"}, "x": {"$ref": format!("#/properties/{key}")}}});
        run_value(schema.clone(), json!({"x": "a"})).finds(&[]);
        let run = run_value(schema, json!({"x": 1}));
        assert_eq!([&run.findings()[0]["kind"], &run.findings()[0]["pointer"]], ["mismatch", "/x"], "{}", run.text);
        assert_eq!(run.findings()[0]["declared"], r#""type": "string""#);
    }
}
