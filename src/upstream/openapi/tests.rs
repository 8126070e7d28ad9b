use std::path::Path;

use proptest::prelude::*;
use serde_json::{Value, json};

use super::reply::BaseReply;
use super::{OpenApiFile, Operation};
use crate::schema::arbitrary;
use crate::upstream::message::Request;

fn read(document: &Value) -> OpenApiFile {
    OpenApiFile::read(Path::new("api.json"), &document.to_string()).unwrap().unwrap()
}

fn answering(media: Value) -> Value {
    json!({"get": {"responses": {"200": {"content": {"application/json": media}}}}})
}

/// An OpenAPI file whose one operation, `GET /it`, answers with `schema`.
pub fn of_schema(version: &str, schema: &Value, example: Option<&Value>) -> OpenApiFile {
    let media = json!({"schema": schema, "example": example});
    read(&json!({"openapi": version, "paths": {"/it": answering(media)}, "$defs": schema["$defs"]}))
}

/// `text` is a method and a target, and may go on with headers and a body, as in HTTP.
fn request(text: &str) -> Request {
    let (head, body) = text.split_once("\n\n").unwrap_or((text, ""));
    let (method, target) = head.lines().next().unwrap().split_once(' ').unwrap();
    let url = url::Url::parse("https://api.example.com").unwrap().join(target).unwrap();
    let headers = head.lines().skip(1).filter_map(|line| line.split_once(": "));
    let headers = headers.map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect();
    Request { headers, body: body.to_owned().into(), ..Request::bare(method.parse().unwrap(), url) }
}

pub fn operation<'a>(file: &'a OpenApiFile, text: &str) -> Option<Operation<'a>> {
    file.operation(&request(text))
}

fn reply(file: &OpenApiFile, text: &str) -> BaseReply {
    let request = request(text);
    file.operation(&request).unwrap().replies(Some(&request)).to(&request.url).clone()
}

pub fn reply_to(file: &OpenApiFile, path: &str) -> BaseReply {
    reply(file, &format!("GET {path}"))
}

fn body(version: &str, schema: Value, example: Option<Value>) -> Value {
    (*reply_to(&of_schema(version, &schema, example.as_ref()), "/it").json.unwrap()).clone()
}

fn names(file: &OpenApiFile, url: &str) -> bool {
    file.servers.name(&url.parse().unwrap())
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
        let file = of_schema("3.1.0", &schema, example.as_ref());
        let validator = jsonschema::options().should_validate_formats(false).build(&schema).unwrap();
        for path in ["/it", "/it?page=2"] {
            let reply = reply_to(&file, path);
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
    let file = of_schema("3.0.3", &json!({"properties": properties}), Some(&example));
    assert_eq!(*reply_to(&file, "/it").json.unwrap(), json!({"more": false, "next": null, "items": [4]}));
    assert_eq!(reply_to(&file, "/it?offset=25").json.unwrap()["items"], json!([]));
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
    let file = read(&json!({"openapi": "3.0.3", "servers": [server], "paths": paths}));
    let request =
        |method: &str, path: &str| operation(&file, &format!("{method} {path}")).map(|operation| operation.request());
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
    assert!(names(&file, "https://EU.example.com:8443") && !names(&file, "https://example.org"));
}

#[test]
fn swagger_is_read() {
    let text = "swagger: 2.0\nhost: api.example.com\nbasePath: /v1\npaths:\n  /it:\n    get:\n      responses:\n        \
        404: {}\n        201: {schema: {$ref: '#/definitions/it'}, examples: {application/json: {n: 4}}}\n\
        definitions:\n  it: {properties: {n: {type: integer}, on: {type: boolean}}}\n";
    let file = OpenApiFile::read(Path::new("api.yaml"), text).unwrap().unwrap();
    let reply = reply_to(&file, "/v1/it");
    assert_eq!((reply.status, reply.text.as_str()), (201, r#"{"n":4,"on":false}"#));
    assert!(names(&file, "https://api.example.com"));
}

#[test]
fn on_loopback_the_port_tells_the_api_from_other_services() {
    let file = read(
        &json!({"openapi": "3.1.0", "servers": [{"url": "http://localhost:8080/v1"}], "paths": {"/it": answering(json!({}))}}),
    );
    assert!(names(&file, "http://127.0.0.1:8080") && !names(&file, "http://localhost:5432"));
}

fn with_paths(keys: &[&str], more: Value) -> OpenApiFile {
    let paths: Value = keys.iter().map(|key| (*key, json!({"get": more, "post": more}))).collect();
    read(&json!({"openapi": "3.0.3", "paths": paths}))
}

#[track_caller]
fn assert_routes(file: &OpenApiFile, cases: &[(&str, Option<&str>)]) {
    for (text, key) in cases {
        let name = operation(file, text).map(|operation| operation.request().split_once(' ').unwrap().1);
        assert_eq!(name, *key, "{text}");
    }
}

fn responding(version: &str, responses: Value, components: Value) -> OpenApiFile {
    read(&json!({"openapi": version, "paths": {"/it": {"get": {"responses": responses}}}, "$defs": components}))
}

fn offering(content: Value) -> OpenApiFile {
    responding("3.2.0", json!({"200": {"content": content}}), json!({}))
}

#[test]
fn operations_that_share_a_path_are_told_apart() {
    let keys = [
        "/#X-Amz-Target=S.A",
        "/#X-Amz-Target=S.B",
        "/#Action=C",
        "/b/{b}#acl",
        "/b/{b}",
        "/b/{b}#acl&id",
        "/s?type=a",
        "/s?type=b",
        "/f#label",
        "/f",
        "/w?lat={lat}",
        "/w?city={city}",
        "/only#label",
    ];
    let parameters = json!([{"name": "acl", "in": "query"}, {"name": "id", "in": "query"}]);
    assert_routes(
        &with_paths(&keys, json!({"parameters": parameters})),
        &[
            ("POST /\nx-amz-target: S.B", Some("/#X-Amz-Target=S.B")),
            ("POST /\nx-amz-target: S.Z", None),
            (
                "POST /\ncontent-type: application/x-www-form-urlencoded; charset=utf-8\n\nV=1&Action=C",
                Some("/#Action=C"),
            ),
            ("GET /?Action=C", Some("/#Action=C")),
            ("GET /b/x", Some("/b/{b}")),
            ("GET /b/x?acl", Some("/b/{b}#acl")),
            ("GET /b/x?id=1&acl=", Some("/b/{b}#acl&id")),
            ("GET /s?q=1&type=b", Some("/s?type=b")),
            ("GET /s", None),
            ("GET /f", Some("/f")),
            ("GET /w?city=Oslo", Some("/w?city={city}")),
            ("GET /only", Some("/only#label")),
        ],
    );
    let taking = |media_type: &str| json!({"post": {"consumes": [media_type]}});
    let more = json!({"/c?comp=list": {"get": {}}, "/c?overload=stream": taking("image/png")});
    let azure = read(&json!({"swagger": "2.0", "paths": {"/c": taking("application/json")}, "x-ms-paths": more}));
    assert_routes(
        &azure,
        &[
            ("GET /c?comp=list", Some("/c?comp=list")),
            ("POST /c", Some("/c")),
            ("POST /c\ncontent-type: image/png", Some("/c?overload=stream")),
        ],
    );
}

#[test]
fn a_path_is_read_in_its_file_s_spelling() {
    let keys = [
        "/p/{id}/(-/)search",
        "/p(/ref/{r}(/x))/go",
        "/Users({id})",
        "/v1/{name=shelves/*}/books",
        "/u/:id",
        "/raw/*rest",
        "/q{?page}",
    ];
    assert_routes(
        &with_paths(&keys, json!({})),
        &[
            ("GET /p/1/search", Some(keys[0])),
            ("GET /p/1/-/search", Some(keys[0])),
            ("GET /p/go", Some(keys[1])),
            ("GET /p/ref/a/x/go", Some(keys[1])),
            ("GET /Users(7)", Some(keys[2])),
            ("GET /Users", None),
            ("GET /v1/shelves/1/books", Some(keys[3])),
            ("GET /v1/racks/1/books", None),
            ("GET /u/7", Some(keys[4])),
            ("GET /raw/a/b", Some(keys[5])),
            ("GET /q?page=1", Some(keys[6])),
        ],
    );
}

#[test]
fn a_resource_name_holds_slashes_and_is_of_its_collection() {
    let get = |id: &str| json!({"get": {"operationId": id}});
    let paths = json!({"/v1/{name}": get("c.spaces.messages.get"), "/v1/{parent}/messages": get("c.spaces.messages.list"),
        "/v1/{name}:access": get("c.spaces.access"), "/v1/files/{fileId}": get("c.files.get")});
    assert_routes(
        &read(&json!({"openapi": "3.0.0", "servers": [{"url": "https://c.googleapis.com/"}], "paths": paths})),
        &[
            ("GET /v1/spaces/a/messages/b", Some("/v1/{name}")),
            ("GET /v1/spaces/a/messages", Some("/v1/{parent}/messages")),
            ("GET /v1/spaces/a:access", Some("/v1/{name}:access")),
            ("GET /v1/spaces/a", None),
            ("GET /v1/spaces/a/messages/b/reactions/c", None),
            ("GET /v1/files/a/b", None),
        ],
    );
    for (words, is_held) in
        [("Format: `spaces/{space}`", true), ("The resource name. See https://a.test/b/{c}, and/or ask", false)]
    {
        let parameters = json!([{"name": "it", "in": "path", "description": words}]);
        assert_eq!(
            operation(&with_paths(&["/{it}/x"], json!({"parameters": parameters})), "GET /a/b/x").is_some(),
            is_held
        );
    }
}

#[test]
fn a_reply_has_the_type_that_is_asked_for() {
    let object = |key: &str| json!({"schema": {"properties": {key: {"const": 1}}}});
    let file = offering(
        json!({"text/csv": {"example": "a,b"}, "text/event-stream": object("e"), "application/xml": object("x"),
        "application/vnd.star+json": object("star"), "application/json": object("j"), "application/x-ndjson": object("l"),
        "application/yaml": object("y"), "application/x-www-form-urlencoded": object("f")}),
    );
    for (more, text) in [
        ("", r#"{"j":1}"#),
        ("accept: image/png", r#"{"j":1}"#),
        ("accept: text/event-stream, application/json", r#"{"j":1}"#),
        ("accept: application/json;q=0.5, TEXT/CSV", "a,b"),
        ("accept: text/csv, */*", "a,b"),
        ("accept: application/json;q=0, */*", r#"{"star":1}"#),
        ("accept: text/event-stream", "data: {\"e\":1}\n\n"),
        ("accept: application/x-ndjson\ncontent-type: application/json\n\n{\"stream\": true}", "{\"l\":1}\n"),
        ("accept: application/yaml", "y: 1\n"),
        ("accept: application/x-www-form-urlencoded", "f=1"),
    ] {
        assert_eq!(reply(&file, &format!("GET /it\n{more}")).text, text, "{more}");
    }
    let starred = reply(&file, "GET /it\naccept: application/vnd.star+json").json;
    let schema = operation(&file, "GET /it").unwrap().schema(starred.as_deref()).unwrap();
    assert!(schema.document().to_string().contains("star"));
}

#[test]
fn a_reply_has_its_headers_and_they_tell_of_no_further_page() {
    let text = json!({"schema": {"type": "string"}});
    let headers = json!({"X-Total": text, "X-Ids": {"example": [1, 2]}, "ETag": {"schema": {"example": "abc"}}, "Last-Modified": text,
        "Link": {"example": "</it?page=2>; rel=\"next\""}, "X-Next-Page": text, "Content-Length": text, "Content-Encoding": text});
    let reply = reply_to(&responding("3.0.3", json!({"200": {"headers": headers}}), json!({})), "/it");
    let mut lines: Vec<String> =
        reply.headers.iter().map(|(name, value)| format!("{name}: {}", value.to_str().unwrap())).collect();
    lines.sort();
    assert_eq!(lines, ["etag: abc", "last-modified: Mon, 15 Jan 2024 12:00:00 GMT", "x-ids: 1,2", "x-total: 1"]);
}

#[test]
fn xml_obeys_its_keywords() {
    let tag = json!({"const": "a<b", "xml": {"name": "tag"}});
    let properties = json!({"id": {"const": 7, "xml": {"attribute": true}}, "tags": {"items": tag, "xml": {"wrapped": true}},
        "url": {"items": {"const": "u"}}, "own": {"const": true, "xml": {"prefix": "p"}}, "gone": {"type": "null"},
        "note": {"const": "n", "xml": {"nodeType": "text"}}});
    let pet = json!({"properties": properties, "xml": {"prefix": "p", "namespace": "urn:pets"}});
    let content = json!({"application/xml": {"schema": {"$ref": "#/$defs/Pet"}}});
    let text = reply_to(&responding("3.0.3", json!({"200": {"content": content}}), json!({"Pet": pet})), "/it").text;
    let wanted = r#"<p:Pet xmlns:p="urn:pets" id="7"><tags><tag>a&lt;b</tag></tags><url>u</url><p:own xmlns:p="urn:pets">true</p:own>n</p:Pet>"#;
    assert_eq!(text.lines().nth(1), Some(wanted));
    assert_eq!(reply_to(&offering(json!({"text/xml": {"schema": pet, "example": "<a/>"}})), "/it").text, "<a/>");
}

#[test]
fn aws_wraps_its_xml_and_keeps_a_bucket_in_the_host() {
    let schema = json!({"properties": {"Users": {"items": {"const": "a"}}}});
    let get =
        json!({"x-aws-operation-name": "List", "responses": {"200": {"content": {"text/xml": {"schema": schema}}}}});
    let paths = json!({"/": {"get": get}, "/{Bucket}": {"get": {}}});
    let file = read(&json!({"openapi": "3.0.0", "info": {"x-providerName": "amazonaws.com"}, "paths": paths}));
    let wanted = "<ListResponse><ListResult><Users><member>a</member></Users></ListResult></ListResponse>";
    assert_eq!(reply_to(&file, "/").text.lines().nth(1), Some(wanted));
    assert_routes(
        &file,
        &[
            ("GET https://a.b.s3.eu-west-1.amazonaws.com/", Some("/{Bucket}")),
            ("GET https://s3.amazonaws.com/", Some("/")),
        ],
    );
}

proptest! {
    #![proptest_config(proptest::test_runner::Config { cases: 64, ..crate::seeded() })]

    #[test]
    fn xml_is_well_formed(schema in arbitrary::schema(), key in "[ -~]{0,4}", text in "[\\x00-~]{0,6}") {
        let content = json!({"text/xml": {"schema": {"anyOf": [schema, {}]}, "example": {key: text}}});
        let reply = reply_to(&responding("3.1.0", json!({"200": {"content": content}}), schema["$defs"].clone()), "/it");
        prop_assert!(roxmltree::Document::parse(&reply.text).is_ok(), "{}", reply.text);
    }
}

#[test]
fn version_3_2_is_read() {
    let data = json!({"type": "string", "contentMediaType": "application/json", "contentSchema": {"properties": {"n": {"const": 1}}}});
    let item = json!({"properties": {"data": data, "event": {"const": "tick"}}});
    let stream = offering(json!({"text/event-stream": {"itemSchema": item}}));
    assert_eq!(reply_to(&stream, "/it").text, "event: tick\ndata: {\"n\":1}\n\n");

    let copy = &answering(json!({"schema": {"$ref": "#n"}, "examples": {"a": {"dataValue": {"n": 4}}}}))["get"];
    let named = json!({"$anchor": "n", "properties": {"n": {"type": "integer"}, "m": {"const": 5}}});
    let paths = json!({"/it": {"additionalOperations": {"COPY": copy}}});
    let file = read(&json!({"openapi": "3.2.0", "paths": paths, "components": {"schemas": {"N": named}}}));
    assert_eq!(reply(&file, "COPY /it").text, r#"{"n":4,"m":5}"#);
}

#[test]
fn a_cycle_through_a_list_ends_with_the_list() {
    let node = json!({"type": "object", "nullable": true, "properties": {"children": {"type": "array", "items": {"$ref": "#/$defs/node"}}}});
    let schema = json!({"allOf": [{"$ref": "#/$defs/node"}], "$defs": {"node": node}});
    assert_eq!(body("3.0.3", schema, None), json!({"children": []}));
}

#[test]
fn a_closed_object_has_the_keys_of_the_schemas_beside_it() {
    let with_key =
        |key: &str| json!({"type": "object", "properties": {key: {"type": "string"}}, "additionalProperties": false});
    let example = json!({"a": "x", "b": "y"});
    let mut union = with_key("a");
    union["oneOf"] = json!([{"properties": {"b": {"type": "string"}}}]);
    assert_eq!(body("3.0.3", union, Some(example.clone())), example);
    let extended = json!({"allOf": [{"$ref": "#/$defs/base"}, with_key("b")], "$defs": {"base": with_key("a")}});
    assert_eq!(body("3.0.3", extended, Some(example.clone())), example);
    assert_eq!(body("3.0.3", with_key("a"), Some(example)), json!({"a": "x"}));
}

#[test]
fn an_integer_past_64_bits_loses_only_precision() {
    let text = "openapi: 3.1.0\npaths: {/it: {get: {responses: {200: {content: {application/json: {schema: \
        {type: integer, minimum: -9223372036854776000, maximum: 18446744073709552000}}}}}}}}";
    let file = OpenApiFile::read(Path::new("api.yaml"), text).unwrap().unwrap();
    assert!(reply_to(&file, "/it").json.unwrap().is_number());
}
