use super::*;

#[test]
fn a_yaml_manifest_is_read() {
    let manifest = r##"
tools:
- name: other
  outputSchema:
    properties:
      rooms: {type: string}
- name: "list_rooms"
  description: |
    rooms: not a key

    # nor a comment {
  outputSchema:
    type: object
    properties:
      rooms: # listed
        type: array
        items:
          $ref: "#/$defs/room"
    $defs:
      room:
        properties:
          'id': {type: integer}
"##;
    let sketch = json!({"rooms": [{"id": 0}]});
    let at = |pointer| Repository::new(&[("tools.yaml", manifest)]).output("list_rooms", pointer, &sketch);
    assert_eq!(at("/rooms"), "field tools.yaml: rooms: # listed");
    assert_eq!(at("/rooms/0/id"), "field tools.yaml: 'id': {type: integer}");
    assert_eq!(at(""), r#"tool tools.yaml: - name: "list_rooms""#);
}

#[test]
fn a_schema_file_is_found_by_its_name_in_the_code() {
    let file = "{\n\"type\": \"object\",\n\"properties\": {\n\"id\": {}\n}\n}";
    let repository = Repository::new(&[
        ("server.py", r#"Tool(name="room", outputSchema=load("schemas/b.json"))"#),
        ("schemas/a.json", file),
        ("schemas/b.json", file),
    ]);
    assert_eq!(repository.output("room", "/id", &json!({"id": 0})), r#"field schemas/b.json: "id": {}"#);
}

#[test]
fn code_outranks_a_snapshot_of_it() {
    let snapshot = r#"{"tools": [{"name": "room", "outputSchema": {"properties": {"id": {}}}}]}"#;
    let server = "server.registerTool('room', {\noutputSchema: { id: z.string() },\n});";
    let repository = Repository::new(&[("contract.json", snapshot), ("server.js", server)]);
    assert!(repository.output("room", "/id", &json!({"id": 0})).starts_with("field server.js"));
    assert!(repository.output("room", "", &json!({"id": 0})).starts_with("tool server.js"));
}

#[test]
fn a_suite_is_not_source() {
    let suite = "tools:\n  - name: room\n    description: x\n    server: hotel\n    tool: room\n";
    assert_eq!(Repository::new(&[("suite.yaml", suite)]).output("room", "", &json!({})), NOTHING);
}

#[test]
fn json_schema_in_ruby_and_php_is_read() {
    let ruby = "MCP::Tool.define(\n  name: 'a', # it's {\n  output_schema: { properties: {\n    id: { type: 'string' }\n  } }\n)";
    let php = "<?php\n$s->addTool(name: 'b', outputSchema: ['type' => 'object', 'properties' => [\n'id' => ['type' => 'string'],\n]]);";
    let repository = Repository::new(&[("a.rb", ruby), ("b.php", php)]);
    assert_eq!(repository.output("a", "/id", &json!({"id": 0})), "field a.rb: id: { type: 'string' }");
    assert_eq!(repository.output("b", "/id", &json!({"id": 0})), "field b.php: 'id' => ['type' => 'string'],");
}

#[test]
fn a_snapshot_is_not_source() {
    let tools = json!({"room": {"name": "room", "outputSchema": schema(&json!({"id": 0}))}});
    let snapshot = json!({"version": 1, "servers": {"hotel": {"tools": tools}}});
    let repository = Repository::new(&[("tools.json", &snapshot.to_string())]);
    assert_eq!(repository.output("room", "/id", &json!({"id": 0})), NOTHING);
}
