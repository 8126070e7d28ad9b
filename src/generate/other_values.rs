//! What else a place in a value may hold.

use jsonschema::JsonType;
use serde_json::{Value, json};

use super::reply::{full_of_type, meant_types};
use super::{fit, scalars};
use crate::base::json::pointer;
use crate::schema::Schema;
use crate::schema::graph::ROOT;
use crate::schema::shape::Shape;

const MAX_MEMBERS: usize = 8;
/// In rising order. The last is a time in seconds.
const NUMBERS: [u32; 6] = [2, 3, 10, 200, 2024, 1_705_320_000];

/// The shapes that the schema has for that place. With the whole `value`, only those of the branches that it takes.
pub fn shapes_at<'s>(schema: &'s Schema, at: &str, mut value: Option<&Value>) -> Vec<Shape<'s>> {
    let mut shapes = fit::shapes(schema.graph(), &[ROOT]);
    for segment in pointer::segments(at) {
        let index = segment.parse::<usize>().ok();
        let inner = |shape: &Shape<'_>| match index {
            Some(index) if !shape.item(index).is_empty() => shape.item(index),
            _ => shape.property(&segment),
        };
        let ids = match value.and_then(|value| fit::closest(&shapes, value)) {
            Some(taken) => inner(&shapes[taken]),
            None => shapes.iter().map(inner).find(|ids| !ids.is_empty()).unwrap_or_default(),
        };
        shapes = fit::shapes(schema.graph(), &ids);
        value = value.and_then(|value| value.get(&*segment).or_else(|| value.get(index?)));
    }
    shapes
}

/// Whether any text at all would do there.
pub fn takes_any_text(shapes: &[Shape<'_>]) -> bool {
    shapes.iter().any(|shape| {
        shape.types().contains(JsonType::String)
            && shape.values().is_none()
            && shape.text("pattern").is_none()
            && shape.text("format").and_then(scalars::of_format).is_none()
    })
}

/// Scalars that the shapes allow in the place of `value`.
pub fn besides(shapes: &[Shape<'_>], value: &Value) -> Vec<Value> {
    let mut others = Vec::new();
    for shape in shapes {
        let candidates = match (shape.values(), value) {
            (Some(listed), _) => listed.into_iter().cloned().collect(),
            (None, Value::Bool(flag)) => vec![json!(!flag)],
            (None, Value::Number(_)) => {
                NUMBERS.into_iter().map(Value::from).chain(scalars::edges(shape).map(scalars::number)).collect()
            }
            (None, Value::Null) => vec![json!("example"), json!(2)],
            (None, _) => Vec::new(),
        };
        others.extend(
            candidates.into_iter().filter(|other| other != value && !other.is_null() && fit::suits(shape, other)),
        );
    }
    others.truncate(MAX_MEMBERS);
    others
}

/// Values that satisfy the schema at that place.
pub fn satisfying(schema: &Schema, at: &str) -> Vec<Value> {
    let mut values = Vec::new();
    for shape in shapes_at(schema, at, None) {
        match (shape.values(), meant_types(&shape).first()) {
            (Some(listed), _) => values.extend(listed.into_iter().cloned()),
            (None, Some(kind)) => values.extend(full_of_type(schema, &shape, *kind, &pointer::generalised(at))),
            (None, None) => {}
        }
    }
    values.retain(|value| !value.is_null());
    values
}
