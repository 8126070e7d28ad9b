//! An error reply gets its real cause.

use serde_json::{Value, json};

use crate::support::*;

fn failing(name: &str, schema: Value, text: &str) -> Value {
    with(tool(name, schema, json!({})), json!({"result": error_result(text)}))
}

fn reviews() -> Value {
    object(json!({"reviews": {"type": "array", "items": object(json!({"user": {"type": "object"}}))}}))
}

#[test]
fn a_framework_s_refusal_of_the_output_is_known_by_its_words_and_the_schema_s_title() {
    let python =
        |model: &str| format!("Error executing tool t: 1 validation error for {model}\nother\n  Field required");
    for (title, text, wanted) in [
        (
            "",
            "Tool 't' structured output validation failed: reviews.0.user: Required. Please check".into(),
            "SCHEMA-006 server-rejected /reviews/0/user server-rejected",
        ),
        (
            "",
            "Error calling tool 't': structured_content must be a dict or None. Got list".into(),
            "SCHEMA-006 server-rejected server-rejected",
        ),
        ("rowsOutput", python("rowsOutput"), "SCHEMA-006 server-rejected server-rejected"),
        ("rowsDictOutput", python("DictModel"), "SCHEMA-006 server-rejected server-rejected"),
        ("Summary", python("CommandOutput"), "CALL-001 tool-error"),
        ("", "Tool 't' parameter validation failed: reviews: Required".into(), "CALL-001 tool-error"),
    ] {
        run_tools(json!([failing("t", with(reviews(), json!({"title": title})), &text)])).finds(&[wanted]);
    }
}

#[test]
fn a_refusal_by_the_sdk_has_the_fix_of_the_cause_that_it_names_first() {
    let zod = "MCP error -32602: Output validation error: Invalid structured content for tool t: ";
    let pydantic = "Error executing tool t: 1 validation error for tOutput\nn\n  ";
    let python = "Output validation error: ";
    let go = "validating tool output: validating root: validating /properties/n: ";
    let mcp_go = "output schema validation failed: /n: ";
    let java = "Tool (t) output validation failed: Validation failed: JSON schema validation errors: [/n: ";
    let (null, missing, extra) = ("allow null", "Always write the key", "Declare the key or strip it");
    let (kind, option, pattern) =
        ("Convert the value to the declared", "Add the value to the enum", "widen the pattern");
    let issues =
        format!("{:#}", json!([{"code": "invalid_type", "expected": "string", "received": "null", "path": ["n"]}]));
    let cases = [
        (zod, "Invalid input: expected string, received null at n", null),
        (zod, &issues, null),
        (zod, "Invalid input: expected string, received undefined at n", missing),
        (zod, "Required at n", missing),
        (
            zod,
            "n: Invalid input: expected string, received number, m: Invalid input: expected string, received null",
            kind,
        ),
        (zod, "Invalid input: expected number, received NaN at n", "JSON has no NaN"),
        (zod, "Unrecognized key: \"debug\"", extra),
        (zod, "Invalid option: expected one of \"a\"|\"b\" at n", option),
        (zod, "Too small: expected number to be >=0 at n", "Keep the value within"),
        (zod, "it is cursed", "Fix the fault that the server's message names"),
        (python, "Tool t has an output schema but no structured content was provided", "Set `structuredContent`"),
        (pydantic, "Input should be a valid integer [type=int_type, input_value=None, input_type=NoneType]", null),
        (pydantic, "Input should be a valid string [type=string_type, input_value=1, input_type=int]", kind),
        (pydantic, "Field required [type=missing, input_value={'m': None}, input_type=dict]", missing),
        (
            pydantic,
            "Extra inputs are not permitted [type=extra_forbidden, input_value=None, input_type=NoneType]",
            extra,
        ),
        (python, "None is not of type 'string'", null),
        (python, "'n' is a required property", missing),
        (python, "'4.50' is not of type 'number'", "The number is sent as a string"),
        (python, "'x' does not match '^a'", pattern),
        (go, "type: <invalid reflect.Value> has type \"null\", want \"object\"", "A nil slice, map or pointer"),
        (go, "type: 7 has type \"string\", want \"integer\"", "Remove the `,string` tag option"),
        (mcp_go, "got string, want array; /m: got null, want array", kind),
        (java, "null found, string expected]", null),
        (java, "does not have a value in the enumeration [\"a\"]]", option),
    ];
    let tools = cases.iter().enumerate().map(|(index, (start, complaint, _))| {
        failing(&format!("t{index}"), json!({"type": "object", "title": "tOutput"}), &format!("{start}{complaint}"))
    });
    let run = run_tools(tools.collect());
    assert_eq!(run.findings().len(), cases.len(), "{}", run.text);
    for (finding, (_, complaint, fix)) in run.findings().iter().zip(cases) {
        assert!(finding["fix"].as_str().unwrap().contains(fix), "{complaint}: {}", finding["fix"]);
        assert_eq!(finding["cause"], "server-rejected");
    }
}

#[test]
fn in_a_suite_a_tool_s_own_validation_gets_the_field_its_line_and_a_fix_that_hides_nothing() {
    let issues = json!([{"code": "invalid_type", "expected": "object", "received": "null", "path": [0, "user"]}]);
    let project =
        Project::calling(json!({"tools": [failing("get_reviews", reviews(), &format!("Invalid input: {issues}"))]}));
    project.write("index.ts", "server.registerTool(\"get_reviews\", {\n  outputSchema: {\n    reviews: z.array(z.object({\n      user: z.object({}),\n    })),\n  },\n}, handler);\n");
    let run = project.run("run");
    run.exits(1).finds(&["CALL-001 tool-error /reviews/*/user"]).says("declare what the data really holds");
    assert!(run.lines()[0] == "index.ts:4" && !run.text.contains("result.isError"), "{}", run.text);
}

#[test]
fn a_missing_network_is_named_once_with_the_arguments_that_were_sent() {
    let offline = |name: &str, text| {
        with(failing(name, reviews(), text), json!({"inputSchema": object(json!({"city": {"type": "string"}}))}))
    };
    let project = Project::calling(
        json!({"tools": [offline("a", "fetch failed"), offline("b", "[Errno -3] Temporary failure in name resolution")]}),
    );
    let run = project.run("check -- FIXTURE");
    run.exits(1).says("cannot reach the network").says(r#"sent: {"city":"London"}"#).says("also: b");
    assert!(run.text.matches("note[COVER-001]").count() == 1 && !run.text.contains("--arg"), "{}", run.text);
    assert!(!project.run("check --values hide -- FIXTURE").text.contains("London"));
    project
        .run("run --filter re:^a")
        .finds(&["INPUT-001 /city", "CALL-001 tool-error no-network"].into_iter().rev().collect::<Vec<_>>());
}

#[test]
fn a_list_under_an_object_schema_has_one_cause_in_every_revision() {
    for protocol in ["2025-11-25", "2026-07-28"] {
        let project = Project::calling(
            json!({"protocol": protocol, "tools": [tool("t", json!({"type": "object"}), json!([1]))]}),
        );
        project.run("run").finds(&["SCHEMA-006 mismatch non-object-root"]);
    }
}

#[test]
fn one_fault_in_several_tools_is_one_problem() {
    let closed = json!({"type": "array", "items": {"type": "object", "additionalProperties": false}});
    let graph = |name| {
        tool(
            name,
            object(json!({"entities": closed, "relations": closed})),
            json!({"entities": [{"type": "entity"}], "relations": [{"type": "relation"}]}),
        )
    };
    let run = Project::new(json!({"tools": [graph("read_graph"), graph("search_nodes"), graph("open_nodes")]}))
        .run("check -- FIXTURE");
    assert_eq!((run.findings().len(), run.text.matches("error[").count()), (6, 1), "{}", run.text);
}

#[test]
fn odd_indentation_is_named() {
    for (indent, words) in [("\t", "a tab"), ("  \t", "a tab"), ("\u{a0}\u{a0}", "U+00A0"), ("   \u{a0}", "U+00A0")] {
        let project = Project::new(json!({})).suite(&format!("tools:\n  - name: t\n{indent}tool: t\n"));
        project.run("run").exits(2).says(words).says("mcpvouch.yml:6");
    }
}
