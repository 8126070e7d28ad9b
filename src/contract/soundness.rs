//! A break that the validator can witness is never called harmless.
//!
//! The values come from a generator of this file, so that they share no blind spot with the comparison's own.

use fastrand::Rng;
use proptest::prelude::*;
use serde_json::{Map, Value, json};

use super::ChangeKind;
use super::schemas::schema_changes;
use crate::model::Side;
use crate::schema::{arbitrary, walk};

const VALUES: usize = 60;

/// One edit of the kind that a pull request makes, to some subschema. `other` lends the new parts.
fn edited(schema: &Value, other: &Value, rng: &mut Rng) -> Value {
    let pick = |schema: &Value, rng: &mut Rng| {
        let places = walk::subschemas(schema).into_iter().map(|(at, _)| at).filter(|at| !at.starts_with("/$defs"));
        rng.choice(places.collect::<Vec<_>>()).unwrap()
    };
    let (at, mut edited) = (pick(schema, rng), schema.clone());
    let mut part = other.pointer(&pick(other, rng)).unwrap().clone();
    part.as_object_mut().unwrap().remove("$defs");
    let target = edited.pointer_mut(&at).unwrap();
    let (key, before) = (rng.choice(["a", "b", "c"]).unwrap(), target.clone());
    let keywords = target.as_object_mut().unwrap();
    let union = ["anyOf", "oneOf"].into_iter().find(|keyword| keywords.contains_key(*keyword));
    match (rng.u8(..9), union) {
        (0 | 1, Some(union)) => {
            let branches = keywords.remove(union).unwrap();
            keywords.insert(if union == "anyOf" { "oneOf" } else { "anyOf" }.into(), branches);
        }
        (2 | 3, Some(union)) => keywords[union].as_array_mut().unwrap().push(part),
        (0 | 1, None) if keywords.contains_key("required") => {
            let required = keywords["required"].as_array_mut().unwrap();
            match required.iter().position(|name| name == key) {
                Some(index) => drop(required.remove(index)),
                None => required.push(key.into()),
            }
        }
        (2, None) if keywords.contains_key("properties") => {
            drop(keywords["properties"].as_object_mut().unwrap().remove(key))
        }
        (3, None) if before["type"] == "object" => {
            drop(keywords.insert("propertyNames".into(), json!({"enum": [key, "k"]})))
        }
        _ if at.is_empty() => drop(keywords.insert("additionalProperties".into(), false.into())),
        (4 | 5, _) => *target = json!({rng.choice(["anyOf", "oneOf"]).unwrap(): [before, part]}),
        (6, _) => {
            drop(rng.choice(keywords.keys().cloned().collect::<Vec<_>>()).map(|keyword| keywords.remove(&keyword)))
        }
        _ => *target = part,
    }
    edited
}

/// A value that may conform. Like a caller or a server, it has no key that its schema does not name.
fn value(schema: &Value, root: &Value, rng: &mut Rng, depth: usize) -> Value {
    if let Some(target) = schema["$ref"].as_str() {
        return value(root.pointer(&target[1..]).unwrap(), root, rng, depth);
    }
    let mut one_of = |keyword: &str| rng.choice(schema[keyword].as_array()?);
    if let Some(branch) = one_of("anyOf").or_else(|| one_of("oneOf")) {
        return value(branch, root, rng, depth);
    }
    if let Some(listed) = one_of("enum").or(schema.get("const")) {
        return listed.clone();
    }
    let kind = one_of("type").unwrap_or(&schema["type"]).as_str();
    match kind.or_else(|| rng.choice(["string", "number", "boolean", "null", "array", "object"])).unwrap() {
        "object" => {
            let is_required = |key: &str| schema["required"].as_array().is_some_and(|keys| keys.contains(&key.into()));
            let mut members = Map::new();
            for key in ["a", "b", "c", "children", "k"] {
                let of_map = schema.get("additionalProperties").filter(|values| key == "k" && values.is_object());
                let declared = schema["properties"].get(key).or(of_map);
                if is_required(key) || (declared.is_some() && rng.bool()) {
                    members.insert(key.into(), value(declared.unwrap_or(&Value::Null), root, rng, depth + 1));
                }
            }
            members.into()
        }
        "array" => (0..rng.usize(..if depth < 4 { 3 } else { 1 }))
            .map(|_| value(&schema["items"], root, rng, depth + 1))
            .collect(),
        "string" => match rng.choice(["", "a", "b", "cat", "dogs", "ABC-12", "17", "beef", "long"]).unwrap() {
            "long" => "x".repeat(rng.usize(..22)).into(),
            word => word.into(),
        },
        "integer" => (schema["minimum"].as_i64().unwrap_or(-2) + rng.i64(0..12)).into(),
        "number" => (schema["exclusiveMinimum"].as_f64().unwrap_or(0.0) + f64::from(rng.u8(..5)) / 2.0).into(),
        "boolean" => rng.bool().into(),
        _ => Value::Null,
    }
}

/// A new output field is harmless though a closed object refuses it.
fn opened(schema: &Value) -> Value {
    let mut opened = schema.clone();
    walk::edit(&mut opened, &|keywords| {
        keywords.retain(|keyword, value| keyword != "additionalProperties" || *value != false)
    });
    opened
}

/// Holds a value to the keys of a branch that really takes it, which need not be the one that it was made for.
fn naming_every_key(schema: &Value) -> Value {
    let mut closed = serde_json::from_str(&schema.to_string().replace("oneOf", "anyOf")).unwrap();
    walk::edit(&mut closed, &|keywords| {
        if keywords.get("type").is_some_and(|kind| kind == "object")
            && !keywords.get("additionalProperties").is_some_and(Value::is_object)
        {
            keywords.insert("additionalProperties".into(), false.into());
        }
    });
    closed
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3 * crate::seeded().cases, max_shrink_iters: 200, ..crate::seeded() })]

    #[test]
    fn a_break_that_the_validator_can_witness_is_never_harmless(base in arbitrary::schema(), other in arbitrary::schema(), seed: u64) {
        let rng = &mut Rng::with_seed(seed);
        let one = edited(&base, &other, rng);
        let two = edited(&one, &other, rng);
        let validator = |schema: &Value| jsonschema::options().should_validate_formats(false).build(schema).unwrap();
        for (producer, consumer) in [(&one, &two), (&two, &one)] {
            let (sends, takes, reads) = (validator(producer), validator(consumer), validator(&opened(consumer)));
            let names = validator(&naming_every_key(producer));
            let refused: Vec<Value> = (0..VALUES)
                .map(|_| value(producer, producer, rng, 0))
                .filter(|value| sends.is_valid(value) && !takes.is_valid(value) && names.is_valid(value))
                .collect();
            let unread = refused.iter().find(|value| !reads.is_valid(value));
            for (side, old, new, witness) in [(Side::Input, producer, consumer, refused.first()), (Side::Output, consumer, producer, unread)] {
                let is_reported = || schema_changes("t", side, old, new).iter().any(|change| change.kind != ChangeKind::Harmless);
                prop_assert!(witness.is_none() || is_reported(), "{side:?} {}\nold {old}\nnew {new}", witness.unwrap());
            }
        }
    }
}
