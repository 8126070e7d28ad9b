//! How the evidence is weighed, in any language.

use super::*;

fn model(name: &str, fields: &[&str]) -> String {
    let lines: String = fields.iter().map(|field| format!("    {field}  # {name}\n")).collect();
    format!("class {name}(BaseModel):\n{lines}\n")
}

const UNTYPED: &str = "@mcp.tool(output_schema=lookup())\ndef room():\n    pass\n";
const FIELDS: [&str; 3] = ["a: int", "b: int", "c: int"];
const TOOL_LINE: &str = "tool server.py: def room():";

fn abc() -> Value {
    json!({"a": 0, "b": 0, "c": 0})
}

#[test]
fn siblings_identify_a_type_that_no_name_leads_to() {
    let models = model("Other", &["a: int", "x: int"]) + &model("Room", &FIELDS);
    let repository = Repository::new(&[("server.py", UNTYPED), ("models.py", &models)]);
    assert_eq!(repository.output("room", "/a", &abc()), "field models.py: a: int  # Room");
    assert_eq!(repository.output("room", "/x", &json!({"a": 0, "x": 0})), TOOL_LINE);
    assert_eq!(repository.output("foreign", "/a", &abc()), NOTHING);
}

#[test]
fn twins_fall_back_unless_a_title_or_a_description_decides() {
    let models =
        model("One", &FIELDS) + &model("Two", &["a: int = Field(description='How many beds')", "b: int", "c: int"]);
    let repository = Repository::new(&[("server.py", UNTYPED), ("models.py", &models)]);
    let ask = |schema: &Value| repository.ask(&[""], "room", Side::Output, "/a", Some(schema));
    assert_eq!(ask(&schema(&abc())), TOOL_LINE);
    assert!(ask(&json!({"$ref": "#/$defs/One", "$defs": {"One": schema(&abc())}})).ends_with("# One"));
    let described = json!({"properties": {"a": {"description": "How many beds"}, "b": {}, "c": {}}});
    assert!(ask(&described).ends_with("# Two"));
}

#[test]
fn a_field_of_a_library_s_type_falls_back_to_the_tool() {
    let server = model("Room", &["id: int", "owner: library.User"]) + "@mcp.tool()\ndef room() -> Room:\n    pass\n";
    let sketch = json!({"id": 0, "owner": {"id": 0, "login": 0}});
    assert_eq!(
        Repository::new(&[("server.py", &server)]).output("room", "/owner/id", &sketch),
        "tool server.py: def room() -> Room:"
    );
}

#[test]
fn names_alone_suffice_without_a_schema() {
    let server = model("Other", &FIELDS) + &model("Room", &FIELDS) + "@mcp.tool()\ndef room() -> Room:\n    pass\n";
    let repository = Repository::new(&[("server.py", &server)]);
    assert!(repository.ask(&[""], "room", Side::Output, "/b", None).ends_with("b: int  # Room"));
}

#[test]
fn cycles_in_types_and_schemas_end() {
    let server = "class Node(Tree):\n    next: 'Node'\nclass Tree(Node):\n    pass\n@mcp.tool()\ndef room() -> Node:\n    pass\n";
    let schema = json!({"anyOf": [{"$ref": "#"}, {"properties": {"next": {"$ref": "#"}}}]});
    assert_eq!(
        Repository::new(&[("a.py", server)]).ask(&[""], "room", Side::Output, "/next/next/next", Some(&schema)),
        "field a.py: next: 'Node'"
    );
}

#[test]
fn two_servers_with_one_tool_are_told_apart_by_the_schema_or_not_at_all() {
    let python = model("Room", &FIELDS) + "@mcp.tool()\ndef room() -> Room:\n    pass\n";
    let script = |keys: [&str; 3]| {
        let fields = keys.map(|key| format!("{key}: z.number(),\n")).concat();
        format!("server.registerTool('room', {{ outputSchema: {{\n{fields}}} }});")
    };
    let repository = Repository::new(&[("a/server.py", &python), ("b/server.ts", &script(["a", "x", "y"]))]);
    assert_eq!(repository.output("room", "/a", &abc()), "field a/server.py: a: int  # Room");
    assert_eq!(repository.output("room", "", &abc()), "tool a/server.py: def room() -> Room:");
    repository.write("b/server.ts", script(["a", "b", "c"]));
    assert_eq!(repository.output("room", "/a", &abc()), NOTHING);
}

#[test]
fn the_server_outranks_its_examples() {
    let repository = Repository::new(&[("server.py", UNTYPED), ("examples/server.py", UNTYPED)]);
    assert_eq!(repository.output("room", "", &abc()), TOOL_LINE);
}

#[test]
fn answers_keep_the_order_of_the_queries() {
    let repository = Repository::new(&[("server.py", UNTYPED)]);
    let query = |tool| Query {
        fault: Fault::Result,
        said: "",
        leads: Default::default(),
        tool,
        side: Side::Output,
        path: &[],
        schema: None,
    };
    let found = find(&[repository.0.path().to_owned()], &["", "room", "é.", "room"].map(query), Context::default());
    let lines: Vec<_> = found.iter().map(|found| found.as_ref().map(|found| found.line)).collect();
    assert_eq!(lines, [None, Some(2), None, Some(2)]);
}

#[test]
fn a_twin_does_not_stand_in_for_a_field_that_was_not_understood() {
    let own = model("Room", &["x: int = Field(alias=KEY)", "b: int", "c: int"]);
    let server = own + &model("Twin", &FIELDS) + "@mcp.tool()\ndef room() -> Room:\n    pass\n";
    assert_eq!(
        Repository::new(&[("server.py", &server)]).output("room", "/a", &abc()),
        "tool server.py: def room() -> Room:"
    );
}

#[test]
fn a_prefix_from_run_time_is_allowed_when_the_schema_agrees() {
    let python = model("Room", &FIELDS) + "@inn.tool()\ndef get_room() -> Room:\n    pass\n";
    let shape = "{ outputSchema: {\na: z.int(),\nb: z.int(), c: z.int() } }";
    for (file, text, line) in [
        ("a.py", python, "a: int  # Room"),
        ("a.ts", format!("registerTool(`${{prefix}}_get_room`, {shape})"), "a: z.int(),"),
        ("a.js", format!("registerTool(prefix + '_get_room', {shape})"), "a: z.int(),"),
    ] {
        let repository = Repository::new(&[(file, &text)]);
        assert_eq!(repository.output("inn_get_room", "/a", &abc()), format!("field {file}: {line}"));
        assert!(repository.output("inn_get_room", "", &abc()).starts_with("tool"));
        assert_eq!(repository.output("inn_get_room", "/a", &json!({"a": 0, "b": 0, "x": 0})), NOTHING);
    }
}
