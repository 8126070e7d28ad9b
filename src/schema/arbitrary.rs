//! Random schemas of the kinds that generators emit, for property tests.

use proptest::prelude::*;
use serde_json::{Map, Value, json};

fn scalar() -> impl Strategy<Value = Value> {
    let patterns = [r"^[A-Z]{3}-\d{2,4}$", r"^(?!0)\d+$", r"^(cat|dog)s?$", r"^[a-f0-9]+$"];
    prop_oneof![
        prop::sample::select(vec!["string", "integer", "number", "boolean", "null"]).prop_map(|kind| json!({"type": kind})),
        prop::sample::select(vec!["string", "integer"]).prop_map(|kind| json!({"type": [kind, "null"]})),
        prop::sample::select(vec!["date-time", "email", "uuid"]).prop_map(|format| json!({"type": "string", "format": format})),
        prop::sample::select(patterns.to_vec()).prop_map(|pattern| json!({"type": "string", "pattern": pattern})),
        (0..12_u32, 0..9_u32).prop_map(|(least, more)| json!({"type": "string", "minLength": least, "maxLength": least + more})),
        (-50..50_i32, 4..40_i32, 1..5_u32).prop_map(|(least, more, step)| json!({"type": "integer", "minimum": least, "maximum": least + more, "multipleOf": step})),
        (-5..5_i32).prop_map(|least| json!({"type": "number", "exclusiveMinimum": least, "exclusiveMaximum": least + 1})),
        prop::sample::subsequence(vec!["a", "b", "c"], 1..=3).prop_map(|values| json!({"enum": values})),
        (0..3_u8).prop_map(|value| json!({"const": value})),
        Just(json!({})),
        Just(json!({"$ref": "#/$defs/tree"})),
    ]
}

fn object(value: impl Strategy<Value = Value>) -> impl Strategy<Value = Value> {
    (prop::collection::btree_map("[abc]", (value, any::<bool>()), 0..=3), any::<bool>()).prop_map(
        |(members, is_open)| {
            let required: Vec<&String> =
                members.iter().filter(|(_, (_, is_required))| *is_required).map(|(key, _)| key).collect();
            let properties: Map<String, Value> =
                members.iter().map(|(key, (schema, _))| (key.clone(), schema.clone())).collect();
            json!({"type": "object", "properties": properties, "required": required, "additionalProperties": is_open})
        },
    )
}

/// An object schema that some value satisfies.
pub fn schema() -> impl Strategy<Value = Value> {
    let value = scalar().prop_recursive(3, 12, 3, |inner| {
        prop_oneof![
            object(inner.clone()),
            (inner.clone(), 0..3_u8)
                .prop_map(|(items, least)| json!({"type": "array", "items": items, "minItems": least})),
            inner.clone().prop_map(|values| json!({"type": "object", "additionalProperties": values})),
            prop::collection::vec(inner, 2..=3).prop_map(|branches| json!({"anyOf": branches})),
        ]
    });
    object(value).prop_map(|mut root| {
        let children = json!({"type": "array", "items": {"$ref": "#/$defs/tree"}});
        root["$defs"] =
            json!({"tree": {"type": "object", "properties": {"children": children}, "required": ["children"]}});
        root
    })
}
