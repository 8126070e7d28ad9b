use std::path::Path;

use proptest::prelude::*;
use serde_json::{Value, json};

use super::{BaseReply, Description};
use crate::schema::arbitrary;

fn read(document: &Value) -> Description {
    Description::read(Path::new("api.json"), &document.to_string()).unwrap().unwrap()
}

fn answering(media: Value) -> Value {
    json!({"get": {"responses": {"200": {"content": {"application/json": media}}}}})
}

/// A description whose one operation, `GET /it`, answers with `schema`.
pub fn of_schema(version: &str, schema: &Value, example: Option<&Value>) -> Description {
    let media = json!({"schema": schema, "example": example});
    read(&json!({"openapi": version, "paths": {"/it": answering(media)}, "$defs": schema["$defs"]}))
}

pub fn reply_to(description: &Description, path: &str) -> BaseReply {
    let url: url::Url = format!("https://api.example.com{path}").parse().unwrap();
    description.operation("GET", url.path()).unwrap().replies().to(&url).clone()
}

fn body(version: &str, schema: Value, example: Option<Value>) -> Value {
    (*reply_to(&of_schema(version, &schema, example.as_ref()), "/it").json.unwrap()).clone()
}

fn names(description: &Description, url: &str) -> bool {
    description.servers.name(&url.parse().unwrap())
}

fn any_json() -> impl Strategy<Value = Value> {
    let scalar = prop::sample::select(vec![json!(null), json!(true), json!(7), json!(0.5), json!("a"), json!("")]);
    scalar.prop_recursive(3, 12, 3, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::btree_map("[abcd]", inner, 0..4).prop_map(|members| members.into_iter().collect()),
        ]
    })
}

proptest! {
    #![proptest_config(proptest::test_runner::Config { cases: 192, ..crate::seeded() })]

    #[test]
    fn a_base_reply_conforms_whatever_the_example(schema in arbitrary::schema(), example in prop::option::of(any_json())) {
        let description = of_schema("3.1.0", &schema, example.as_ref());
        let validator = jsonschema::options().should_validate_formats(false).build(&schema).unwrap();
        for path in ["/it", "/it?page=2"] {
            let reply = reply_to(&description, path);
            let body = reply.json.unwrap();
            prop_assert!(validator.is_valid(&body), "{body}");
            prop_assert!(reply.placeholders.iter().all(|at| body.pointer(at).is_some()));
        }
    }
}

#[test]
fn the_example_lies_over_a_full_value_and_only_the_rest_is_made_up() {
    let text = json!({"type": "string"});
    let properties = json!({"id": {"type": "integer"}, "name": text, "city": {"type": "string", "example": "Oslo"},
        "created_at": text, "password": {"type": "string", "writeOnly": true}});
    let schema = json!({"type": "object", "properties": properties, "required": ["password"]});
    let reply = reply_to(&of_schema("3.0.3", &schema, Some(&json!({"id": "seven", "name": "Ada"}))), "/it");
    let wanted = json!({"id": 1, "name": "Ada", "city": "Oslo", "created_at": "2024-01-15T12:00:00Z"});
    assert_eq!(*reply.json.unwrap(), wanted);
    assert_eq!(*reply.placeholders, ["/id", "/created_at"]);
}

#[test]
fn a_reply_is_the_last_page() {
    let properties = json!({"more": {"type": "boolean"}, "next": {"type": "string", "nullable": true},
        "items": {"type": "array", "items": {"type": "integer"}}});
    let example = json!({"more": true, "next": "abc", "items": [4]});
    let description = of_schema("3.0.3", &json!({"properties": properties}), Some(&example));
    assert_eq!(*reply_to(&description, "/it").json.unwrap(), json!({"more": false, "next": null, "items": [4]}));
    assert_eq!(reply_to(&description, "/it?offset=25").json.unwrap()["items"], json!([]));
}

#[test]
fn cycles_end() {
    let (node, knot) = (json!({"$ref": "#/$defs/node"}), json!({"$ref": "#/$defs/knot"}));
    let properties = json!({"id": {"type": "integer"}, "parent": node, "children": {"type": "array", "items": node}});
    let definitions = json!({"node": {"properties": properties, "required": ["children"]}, "knot": knot});
    let tree = body("3.0.3", json!({"allOf": [node], "$defs": definitions}), None);
    assert_eq!(tree, json!({"id": 1, "children": []}));
    let knotted = of_schema("3.0.3", &json!({"allOf": [knot], "$defs": definitions}), None);
    assert_eq!(reply_to(&knotted, "/it").status, 200);
}

#[test]
fn a_discriminator_names_its_branch() {
    let union = json!({"oneOf": [{"$ref": "#/$defs/cat"}],
        "discriminator": {"propertyName": "kind", "mapping": {"feline": "#/$defs/cat"}},
        "$defs": {"cat": {"properties": {"kind": {"type": "string"}}}}});
    assert_eq!(body("3.0.3", union, None), json!({"kind": "feline"}));
}

#[test]
fn the_most_exact_path_wins_below_any_base() {
    let paths = ["/users/{id}", "/users/me", "/repos/{repo}/git/refs/{ref}", "/files/{name}.json", "/{any}/me"];
    let paths: Value = paths.into_iter().map(|path| (path, answering(json!({})))).collect();
    let server = json!({"url": "https://{region}.example.com/api/{v}", "variables": {"v": {"enum": ["v1", "v2"]}}});
    let description = read(&json!({"openapi": "3.0.3", "servers": [server], "paths": paths}));
    let request = |method: &str, path: &str| description.operation(method, path).map(|operation| operation.request());
    for (path, wanted) in [
        ("/api/v2/users/me", Some("GET /users/me")),
        ("/api/v1/users/7/", Some("GET /users/{id}")),
        ("/users/a%2Fb", Some("GET /users/{id}")),
        ("/api/v1/repos/r/git/refs/heads/main", Some("GET /repos/{repo}/git/refs/{ref}")),
        ("/files/a.b.json", Some("GET /files/{name}.json")),
        ("/api/v1/users/7/teams", None),
    ] {
        assert_eq!(request("GET", path), wanted, "{path}");
    }
    assert_eq!(request("POST", "/users/me"), None);
    assert!(names(&description, "https://EU.example.com:8443") && !names(&description, "https://example.org"));
}

#[test]
fn swagger_is_read() {
    let text = "swagger: 2.0\nhost: api.example.com\nbasePath: /v1\npaths:\n  /it:\n    get:\n      responses:\n        \
        404: {}\n        201: {schema: {$ref: '#/definitions/it'}, examples: {application/json: {n: 4}}}\n\
        definitions:\n  it: {properties: {n: {type: integer}, on: {type: boolean}}}\n";
    let description = Description::read(Path::new("api.yaml"), text).unwrap().unwrap();
    let reply = reply_to(&description, "/v1/it");
    assert_eq!((reply.status, reply.text.as_str()), (201, r#"{"n":4,"on":false}"#));
    assert!(names(&description, "https://api.example.com"));
}

#[test]
fn on_loopback_the_port_tells_the_api_from_other_services() {
    let description = read(
        &json!({"openapi": "3.1.0", "servers": [{"url": "http://localhost:8080/v1"}], "paths": {"/it": answering(json!({}))}}),
    );
    assert!(names(&description, "http://127.0.0.1:8080") && !names(&description, "http://localhost:5432"));
}
