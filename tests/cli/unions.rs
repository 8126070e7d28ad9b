//! Changes that are easy to overlook: in one branch of a union, of keys, and among very many.

use serde_json::{Value, json};

use crate::contract::{OUT_OF_DATE, schemas};
use crate::support::*;

fn field(schema: Value) -> Value {
    object(json!({"x": schema}))
}

#[test]
fn a_branch_that_lacks_a_field_does_not_excuse_its_change_in_another() {
    let (text, number) = (json!({"type": "string"}), json!({"type": "number"}));
    type Wrap = fn(Value) -> Value;
    let wraps: [(Wrap, &str); 3] = [
        (|item| item, "/x"),
        (|item| object(json!({"item": item})), "/x/item"),
        (|item| json!({"type": "array", "items": item}), "/x/*"),
    ];
    for (wrap, at) in wraps {
        let summary = wrap(object(json!({"id": text})));
        let full = |more: Value| wrap(object(with(json!({"id": text}), more)));
        let old = field(json!({"anyOf": [full(json!({"price": number})), summary]}));
        for (more, wanted) in [
            (json!({"price": text}), format!("BREAK-003 output-widened {at}/price")),
            (json!({"cost": number}), format!("BREAK-002 field-renamed {at}/price")),
            (json!({"price": {"type": ["number", "null"]}}), format!("BREAK-002 made-nullable {at}/price")),
            (json!({}), format!("BREAK-002 field-removed {at}/price")),
            (json!({"price": number, "tax": number}), OUT_OF_DATE.into()),
            (json!({"price": {"type": "integer"}}), OUT_OF_DATE.into()),
        ] {
            for branches in [json!([full(more.clone()), summary]), json!([summary, full(more.clone())])] {
                schemas("output", old.clone(), field(json!({"anyOf": branches}))).finds(&[&wanted]);
            }
        }
        schemas("output", old, field(summary)).finds(&[OUT_OF_DATE]);
    }
}

#[test]
fn a_branch_may_be_split_in_two() {
    let union = |one: Value, other: Value| field(json!({"anyOf": [field(one), field(other)]}));
    let old = union(json!({"type": "string"}), json!({"type": "integer"}));
    let new = union(json!({"type": "string", "maxLength": 2}), json!({"type": "string", "minLength": 5}));
    schemas("output", old, new).finds(&[OUT_OF_DATE]);
}

#[test]
fn an_argument_that_is_required_without_being_declared_is_a_break() {
    for is_open in [true, false] {
        let input = |required: &[&str]| json!({"type": "object", "properties": {"a": {}}, "required": required, "additionalProperties": is_open});
        schemas("input", input(&[]), input(&["b"])).exits(1).finds(&["BREAK-004 made-required /b"]);
    }
}

#[test]
fn branches_of_one_of_that_come_to_overlap_refuse_an_old_call() {
    let one_of = |branches: Value| field(json!({"oneOf": branches}));
    let needing = |key: &str| json!({"type": "object", "properties": {"a": {"type": "string"}, "b": {"type": "string"}}, "required": [key]});
    let short = |most: u8| json!({"type": "string", "maxLength": most});
    let long = json!({"type": "string", "minLength": 5});
    let tagged =
        |tags: Value, key: &str| with(object(json!({"kind": {"enum": tags}, key: {}})), json!({"required": ["kind"]}));
    for (old, new) in [
        (one_of(json!([short(4), long])), one_of(json!([short(5), long]))),
        (one_of(json!([{"type": "integer"}, long])), one_of(json!([{"type": "integer"}, long, {"type": "number"}]))),
        (field(json!({"anyOf": [needing("a"), needing("b")]})), one_of(json!([needing("a"), needing("b")]))),
        (
            one_of(json!([needing("a"), needing("b")])),
            one_of(json!([needing("a"), with(needing("b"), json!({"required": []}))])),
        ),
        (
            one_of(json!([tagged(json!([1]), "a"), tagged(json!([2]), "b")])),
            one_of(json!([tagged(json!([1]), "a"), tagged(json!([1, 2]), "b")])),
        ),
    ] {
        let run = schemas("input", old, new);
        assert_eq!(run.exits(1).says("two branches").findings()[0]["witness"]["allowed_by"], "old", "{}", run.text);
    }
    let apart = json!([tagged(json!([1]), "a"), tagged(json!([2]), "b"), short(4), long]);
    schemas("input", field(json!({"anyOf": apart})), one_of(apart)).finds(&[]);
    let overlapping = one_of(json!([needing("a"), needing("b")]));
    schemas("input", overlapping.clone(), with(overlapping, json!({"required": []}))).finds(&[OUT_OF_DATE]);
}

#[test]
fn the_names_of_keys_are_compared_by_their_meaning() {
    let keyed = |names: Value| {
        with(
            field(json!({"type": "object", "propertyNames": names})),
            json!({"$defs": {"key": {"type": "string", "enum": ["a", "b"]}}}),
        )
    };
    let referring = keyed(json!({"$ref": "#/$defs/key"}));
    for side in ["input", "output"] {
        schemas(side, keyed(json!({"enum": ["b", "a"]})), referring.clone()).finds(&[]);
        schemas(side, keyed(json!({"type": "string"})), field(json!({"type": "object"}))).finds(&[]);
    }
    schemas("output", keyed(json!({"enum": ["a"]})), referring.clone()).finds(&["BREAK-003 output-widened /x/*"]);
    schemas("input", keyed(json!({"enum": ["a"]})), referring).finds(&[OUT_OF_DATE]);

    let refusing = |not: Value, a: Value| object(json!({"a": a, "x": {"not": not}}));
    let (by_reference, text) = (json!({"$ref": "#/properties/a"}), json!({"type": "string"}));
    schemas("input", refusing(text.clone(), text.clone()), refusing(by_reference.clone(), text.clone())).finds(&[]);
    schemas("input", refusing(by_reference.clone(), text), refusing(by_reference, json!({})))
        .exits(1)
        .says("involves `not`");
}

fn diff_accepting(old: Value, new: Value, pointer: &str) -> Run {
    let project =
        Project::new(json!({})).suite(&format!("ignore: [{{rule: BREAK-003, pointer: '{pointer}', reason: agreed}}]"));
    for (file, schema) in [("old.json", old), ("new.json", new)] {
        project.write(
            file,
            &json!({"version": 1, "servers": {"s": {"tools": {"t": {"outputSchema": schema}}}}}).to_string(),
        );
    }
    project.run("diff old.json new.json --config mcpvouch.yml")
}

#[test]
fn accepted_breaks_never_hide_the_next() {
    let wide = |kind: &str, each: Value| {
        let keys =
            (0..1500).map(|index| (format!("agreed{index}"), each.clone())).chain([("last".into(), each.clone())]);
        json!({"type": "object", "properties": keys.collect::<Value>(), "$defs": {"shared": {"type": kind}}})
    };
    let inline = |kind| wide(kind, json!({"type": kind}));
    let run = diff_accepting(inline("string"), inline("integer"), "/agreed*");
    assert_eq!(run.exits(1).finds(&["BREAK-003 output-widened /last"]).report["summary"]["ignored"], 1500);
    let shared = |kind| wide(kind, json!({"$ref": "#/$defs/shared"}));
    diff_accepting(shared("string"), shared("integer"), "/agreed*").exits(1).says("more places than can be listed");
}

#[test]
fn definitions_that_double_at_each_level_still_end() {
    let doubling = |kind: &str| {
        let next = |level: usize| json!({"$ref": format!("#/$defs/d{}", level + 1)});
        let level = |level| {
            (format!("d{level}"), json!({"type": "object", "properties": {"a": next(level), "b": next(level)}}))
        };
        json!({"$ref": "#/$defs/d0", "$defs": (0..40).map(level).chain([("d40".into(), json!({"type": kind}))]).collect::<Value>()})
    };
    schemas("output", doubling("string"), doubling("integer")).exits(1);
}
