//! `snapshot`, `diff` and `--baseline`.

use serde_json::{Value, json};

use crate::support::*;

pub fn diff(old: Value, new: Value) -> Run {
    let project = Project::new(json!({}));
    for (file, tools) in [("old.json", old), ("new.json", new)] {
        project.write(file, &format!("{:#}", json!({"version": 1, "servers": {"server": {"tools": tools}}})));
    }
    project.run("diff old.json new.json")
}

pub fn schemas(side: &str, old: Value, new: Value) -> Run {
    let tools = |schema| json!({"t": {format!("{side}Schema"): schema}});
    diff(tools(old), tools(new))
}

pub const OUT_OF_DATE: &str = "BREAK-007 harmless";

#[test]
fn a_change_of_one_field_is_judged_by_the_side_that_it_is_on() {
    let (string, nullable) = (json!({"type": "string"}), json!({"type": ["string", "null"]}));
    let tagged = |tags: &[&str]| json!({"oneOf": tags.iter().map(|tag| object(json!({"kind": {"const": tag}}))).collect::<Vec<_>>()});
    // Each wider schema breaks an output, and the way back breaks an input.
    for (narrow, wide, kind, at) in [
        (string.clone(), nullable, "BREAK-002 made-nullable", "/x"),
        (json!({"type": "integer"}), json!({"type": "number"}), "BREAK-003 output-widened", "/x"),
        (json!({"enum": ["a"]}), json!({"enum": ["a", "b"]}), "BREAK-003 output-widened", "/x"),
        (json!({"enum": ["a"]}), string.clone(), "BREAK-003 output-widened", "/x"),
        (
            json!({"type": "number", "maximum": 5}),
            json!({"type": "number", "maximum": 9}),
            "BREAK-003 output-widened",
            "/x",
        ),
        (json!({"type": "string", "pattern": "^[0-9]+$"}), string.clone(), "BREAK-003 output-widened", "/x"),
        (tagged(&["cat"]), tagged(&["cat", "dog"]), "BREAK-003 output-widened", "/x"),
        (json!({"type": "array", "minItems": 1}), json!({"type": "array"}), "BREAK-003 output-widened", "/x"),
        (
            json!({"type": "array", "items": string}),
            json!({"type": "array", "items": {"type": ["string", "integer"]}}),
            "BREAK-003 output-widened",
            "/x/*",
        ),
        (
            json!({"type": "object", "additionalProperties": string}),
            json!({"type": "object", "additionalProperties": {"type": ["string", "boolean"]}}),
            "BREAK-003 output-widened",
            "/x/*",
        ),
    ] {
        let (narrow, wide) = (object(json!({"x": narrow})), object(json!({"x": wide})));
        let widened = schemas("output", narrow.clone(), wide.clone());
        assert_eq!(
            widened.exits(1).finds(&[&format!("{kind} {at}")]).findings()[0]["witness"]["allowed_by"],
            "new",
            "{wide}"
        );
        let narrowed = schemas("input", wide.clone(), narrow.clone());
        assert_eq!(
            narrowed.exits(1).finds(&[&format!("BREAK-004 input-narrowed {at}")]).findings()[0]["witness"]["allowed_by"],
            "old",
            "{wide}"
        );
        schemas("output", wide.clone(), narrow.clone()).exits(0).finds(&[OUT_OF_DATE]);
        schemas("input", narrow, wide).exits(0).finds(&[OUT_OF_DATE]);
    }
}

#[test]
fn fields_come_and_go() {
    let closed = |keys: &[&str], required: &[&str]| json!({"type": "object", "properties": keys.iter().map(|key| (*key, json!({"type": "string"}))).collect::<Value>(), "required": required, "additionalProperties": false});
    for (side, old, new, wanted) in [
        ("output", closed(&["a", "b"], &[]), closed(&["a"], &[]), "BREAK-002 field-removed /b"),
        (
            "output",
            closed(&["userId"], &["userId"]),
            closed(&["user_id"], &["user_id"]),
            "BREAK-002 field-renamed /userId",
        ),
        ("output", closed(&["a"], &["a"]), closed(&["a"], &[]), "BREAK-002 made-optional /a"),
        ("output", closed(&["a"], &[]), closed(&["a", "b"], &["a", "b"]), OUT_OF_DATE),
        ("input", closed(&["a"], &[]), closed(&["a"], &["a"]), "BREAK-004 made-required /a"),
        ("input", closed(&["a"], &[]), closed(&["a", "b"], &["b"]), "BREAK-004 made-required /b"),
        ("input", closed(&["a", "b"], &[]), closed(&["a"], &[]), "BREAK-004 input-narrowed /b"),
        ("input", closed(&["a"], &["a"]), closed(&["a", "b"], &[]), OUT_OF_DATE),
    ] {
        let run = schemas(side, old, new);
        assert_eq!(run.finds(&[wanted]).findings()[0].get("witness").is_some(), wanted != OUT_OF_DATE, "{}", run.text);
    }
}

#[test]
fn tools_schemas_and_hints_come_and_go() {
    let typed = json!({"outputSchema": {"type": "object"}, "annotations": {"readOnlyHint": true}});
    diff(json!({"t": typed}), json!({})).exits(1).finds(&["BREAK-001 tool-removed"]);
    diff(json!({"t": typed}), json!({"t": {}})).finds(&["BREAK-001 schema-removed", "BREAK-005 no-longer-read-only"]);
    diff(json!({"t": {}}), json!({"t": typed, "new": typed})).exits(0).finds(&[OUT_OF_DATE]).says("new, t");
    diff(
        json!({"t": typed}),
        json!({"t": with(typed.clone(), json!({"annotations": {"readOnlyHint": true, "title": "T"}}))}),
    )
    .finds(&[]);
}

#[test]
fn a_respelling_is_silent_and_recursion_is_followed() {
    let tree = |leaf: Value| json!({"$ref": "#/$defs/node", "$defs": {"node": object(json!({"leaf": leaf, "children": {"type": "array", "items": {"$ref": "#/$defs/node"}}}))}});
    let unrolled = json!({"$schema": "http://json-schema.org/draft-07/schema#", "description": "A tree.", "type": "object", "required": ["children", "leaf"],
        "properties": {"children": {"type": "array", "items": {"$ref": "#"}}, "leaf": {"anyOf": [{"type": "null"}, {"type": "string"}]}}});
    schemas("output", tree(json!({"type": ["string", "null"]})), unrolled.clone()).exits(0).finds(&[]);
    schemas("output", tree(json!({"type": "string"})), unrolled).finds(&["BREAK-002 made-nullable /leaf"]);
}

#[test]
fn the_shallowest_use_of_a_changed_type_comes_first() {
    let shelf = |title: Value| {
        let book = json!({"$ref": "#/$defs/book"});
        with(
            object(json!({"archive": object(json!({"oldest": book})), "newest": book})),
            json!({"$defs": {"book": object(json!({"title": title}))}}),
        )
    };
    let run = schemas("output", shelf(json!({"type": "string"})), shelf(json!({"type": ["string", "null"]})));
    let pointers: Vec<_> = run.findings().iter().map(|finding| &finding["pointer"]).collect();
    assert_eq!(pointers, ["/newest/title", "/archive/oldest/title"]);
}

#[test]
fn what_cannot_be_decided_is_a_warning() {
    let conditional = |key: &str| json!({"type": "object", "if": {"required": ["a"]}, "then": {"required": [key]}});
    schemas("output", conditional("b"), conditional("c")).exits(0).finds(&["BREAK-006 undecided"]);
    schemas(
        "output",
        conditional("b"),
        with(conditional("b"), json!({"$schema": "https://json-schema.org/draft/2020-12/schema"})),
    )
    .finds(&[]);
    schemas("output", conditional("b"), json!({"type": "thing"})).finds(&["BREAK-006 undecided"]);
}

#[test]
fn no_break_rests_on_a_value_that_was_never_sent() {
    // Arguments are an object, even if the schema forgot to say so.
    schemas("input", json!({}), json!({"type": "object"})).finds(&[]);
    schemas("input", json!({}), object(json!({"x": {}}))).finds(&["BREAK-004 made-required /x"]);
    schemas("input", object(json!({"x": {}})), object(json!({"x": {"type": "object"}}))).exits(1);

    let field = |keywords| object(json!({"x": with(json!({"type": "string"}), keywords)}));
    for (old, new, wanted) in [
        (json!({"format": "uri"}), json!({"minLength": 1}), "BREAK-006 undecided /x"),
        (json!({"format": "uuid"}), json!({"format": "uuid", "pattern": "^[0-9a-fA-F-]+$"}), "BREAK-006 undecided /x"),
        (json!({"format": "uri"}), json!({"format": "uri", "maxLength": 5}), "BREAK-004 input-narrowed /x"),
        (json!({"format": "path"}), json!({"format": "path", "maxLength": 4096}), "BREAK-004 input-narrowed /x"),
    ] {
        schemas("input", field(old), field(new)).finds(&[wanted]);
    }
}

#[test]
fn an_object_that_becomes_a_union_has_gained_a_member() {
    let media = object(json!({"type": {"enum": ["image", "audio"]}, "data": {"type": "string"}}));
    let link = object(json!({"type": {"const": "link"}, "uri": {"type": "string"}}));
    schemas("output", object(json!({"x": media})), object(json!({"x": {"anyOf": [media, link]}})))
        .finds(&["BREAK-003 output-widened /x"])
        .says("gained the member");
}

#[test]
fn what_real_generators_emit_gets_its_verdict() {
    let mut wrong = Vec::new();
    for entry in std::fs::read_dir("tests/data/generators").unwrap() {
        let file: Value = serde_json::from_slice(&std::fs::read(entry.unwrap().path()).unwrap()).unwrap();
        for pair in file["pairs"].as_array().unwrap() {
            let run = schemas(pair["side"].as_str().unwrap(), pair["old"].clone(), pair["new"].clone());
            let findings: Vec<_> = run.findings().iter().filter(|finding| finding["rule"] != "BREAK-009").collect();
            let verdict = match findings.as_slice() {
                _ if run.code == 1 => "breaks",
                [] => "silent",
                [only] if only["rule"] == "BREAK-007" => "harmless",
                _ => "undecided",
            };
            wrong.extend(
                (pair["verdict"] != verdict)
                    .then(|| format!("{} {}: {verdict}, not {}", file["generator"], pair["name"], pair["verdict"])),
            );
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
#[allow(dead_code, reason = "only the types' schemas are used")]
fn what_schemars_emits_gets_its_verdict() {
    macro_rules! schema {
        ($($field:ident: $type:ty),*; $($variant:tt)*) => {{
            #[derive(schemars::JsonSchema)]
            #[serde(tag = "kind")]
            enum State { $($variant)* }
            #[derive(schemars::JsonSchema)]
            struct Order { state: State, parts: Vec<Order>, $($field: $type),* }
            schemars::schema_for!(Order).to_value()
        }};
    }
    let base = schema!(id: u8; Open, Paid { by: String });
    schemas("output", base.clone(), schema!(id: u8; Paid { by: String }, Open)).finds(&[]);
    schemas("output", base.clone(), schema!(id: u8, note: Option<String>; Open, Paid { by: String }))
        .finds(&[OUT_OF_DATE]);
    schemas("output", base.clone(), schema!(id: Option<u8>; Open, Paid { by: String }))
        .finds(&["BREAK-002 made-optional /id", "BREAK-002 made-nullable /id"]);
    schemas("output", base.clone(), schema!(id: u16; Open, Paid { by: String }))
        .finds(&["BREAK-003 output-widened /id"]);
    schemas("output", base.clone(), schema!(id: u8; Open, Paid { by: String }, Lost))
        .finds(&["BREAK-003 output-widened /state"]);
    schemas("output", base.clone(), schema!(id: u8; Open, Paid { payer: String }))
        .finds(&["BREAK-002 field-renamed /state/by"]);
    schemas("input", base, schema!(id: u8; Paid { by: String })).exits(1);
}

#[test]
fn a_snapshot_is_the_same_bytes_in_any_order_and_calls_no_tool() {
    let forwards = json!({"type": "object", "required": ["a", "b"], "properties": {"a": {"description": "from-the-env"}, "b": {}}});
    let backwards = json!({"properties": {"b": {}, "a": {"description": "from-the-env"}}, "required": ["b", "a"], "type": "object"});
    let project =
        Project::new(json!({"tools": [tool("x", forwards, json!({})), sound("y")]})).env("SHOP_TOKEN", "from-the-env");
    project.run("snapshot --output one.json -- FIXTURE").exits(0).says("2 tools");
    project.script(json!({"tools": [sound("y"), tool("x", backwards, json!({}))]}));
    assert_eq!(project.run("snapshot -- FIXTURE").text, project.read("one.json"));
    assert!(project.calls().is_empty() && !project.read("one.json").contains("from-the-env"));

    project.script(json!({"die_at_start": "broken"}));
    project.run("snapshot --output one.json -- FIXTURE").exits(3).says("broken");
    project.write("crlf.json", &format!("\u{feff}{}", project.read("one.json").replace('\n', "\r\n")));
    project.run("diff one.json crlf.json").exits(0).finds(&[]);
    project.write("newer.json", r#"{"version": 3, "whatever": 1}"#);
    project.run("diff one.json newer.json").exits(2).says("format version 3").says("upgrade");
}

#[test]
fn a_baseline_catches_a_rename_that_the_schema_check_cannot() {
    let project = Project::calling(json!({"tools": [sound("t")]}));
    project.run("snapshot --output tools.json").exits(0);
    project.run("run --baseline tools.json").exits(0).finds(&[]);
    project.script(json!({"tools": [tool("t", object(json!({"count": {"type": "integer"}})), json!({"count": 1}))]}));
    project.write(".ignore", "script.json\nreport.json\n");
    for command in ["run --baseline tools.json", "check --baseline tools.json -- FIXTURE"] {
        let run = project.run(command);
        run.exits(1)
            .has_statuses("passed")
            .finds(&["BREAK-002 field-renamed /n"])
            .says("mcpvouch snapshot --output tools.json");
        let line = project.read("tools.json").lines().position(|line| line.contains("\"n\": {")).unwrap() + 1;
        assert_eq!(run.lines(), [format!("tools.json:{line}")]);
    }
    project
        .suite(&(calls(&["t"]) + "ignore: [{rule: BREAK-002, tool: t, pointer: /n, reason: agreed}]"))
        .run("run --baseline tools.json")
        .exits(0)
        .finds(&[]);
}

#[test]
fn losing_the_last_argument_is_as_doubtful_as_losing_any_other() {
    let old = json!({"type": "object", "properties": {"query": {"type": "string"}}});
    schemas("input", old.clone(), json!({"type": "object", "properties": {}})).finds(&["BREAK-006 undecided /query"]);
    schemas("input", old, json!({"type": "object"})).finds(&[OUT_OF_DATE]);
}
