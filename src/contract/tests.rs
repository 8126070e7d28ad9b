use proptest::prelude::*;
use serde_json::{Value, json};

use super::ChangeKind;
use super::schemas::schema_changes;
use crate::generate::{Fill, Sampler};
use crate::model::{Side, Version};
use crate::schema::graph::ROOT;
use crate::schema::{Formats, Schema, arbitrary, walk};

/// The same meaning in draft-07, with each property in `definitions` and everything in another order.
fn respelt(schema: &Value) -> Value {
    let mut schema: Value = serde_json::from_str(&schema.to_string().replace("$defs", "definitions")).unwrap();
    walk::edit(&mut schema, &|keywords| {
        if let Some(Value::Array(types)) = keywords.get("type").cloned() {
            keywords.remove("type");
            keywords.insert("anyOf".into(), types.into_iter().map(|kind| json!({"type": kind})).collect());
        }
        if let Some(value) = keywords.remove("const") {
            keywords.insert("enum".into(), json!([value]));
        }
        keywords.retain(|keyword, value| keyword != "additionalProperties" || *value != true);
        keywords.values_mut().filter_map(Value::as_array_mut).for_each(|list| list.reverse());
        keywords.insert("description".into(), "Reworded.".into());
    });
    for (key, property) in schema["properties"].as_object().unwrap().clone() {
        schema["definitions"][&key] = property;
        schema["properties"][&key] = json!({"$ref": format!("#/definitions/{key}")});
    }
    schema["$schema"] = "http://json-schema.org/draft-07/schema#".into();
    schema
}

fn accepts(schema: &Value, value: &Value) -> bool {
    jsonschema::options().should_validate_formats(false).build(schema).unwrap().is_valid(value)
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn a_schema_never_differs_from_itself_or_a_respelling(schema in arbitrary::schema(), side in prop::sample::select(vec![Side::Output, Side::Input])) {
        for (old, new) in [(&schema, &schema), (&schema, &respelt(&schema)), (&respelt(&schema), &schema)] {
            let changes = schema_changes("t", side, old, new);
            prop_assert!(changes.is_empty(), "{changes:?}");
        }
    }

    #[test]
    fn every_witness_is_true(old in arbitrary::schema(), new in arbitrary::schema(), side in prop::sample::select(vec![Side::Output, Side::Input])) {
        for witness in schema_changes("t", side, &old, &new).into_iter().filter_map(|change| change.witness) {
            let (allowing, refusing) = if witness.allowed_by == Version::Old { (&old, &new) } else { (&new, &old) };
            let value = serde_json::from_str(witness.value.raw()).unwrap();
            prop_assert!(accepts(allowing, &value) && !accepts(refusing, &value));
        }
    }

    #[test]
    fn an_input_that_refuses_an_old_call_is_never_passed(old in arbitrary::schema(), other in arbitrary::schema()) {
        // Only the types change: a key that a caller was not told of is not one that it sends.
        let mut new = old.clone();
        for (property, replacement) in new["properties"].as_object_mut().unwrap().values_mut().zip(other["properties"].as_object().unwrap().values()) {
            *property = replacement.clone();
        }
        let compiled = Schema::compile(&old, Formats::Annotate).unwrap();
        let is_refused = Sampler::new(&compiled).values(&[ROOT], "", Fill::All, 0).iter().any(|call| !accepts(&new, call));
        prop_assert!(!is_refused || schema_changes("t", Side::Input, &old, &new).iter().any(|change| change.kind != ChangeKind::Harmless));
    }
}
