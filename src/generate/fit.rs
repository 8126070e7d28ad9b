//! Which branch of a schema a value belongs to, even if it does not quite conform.

use jsonschema::json::cmp;
use jsonschema::{JsonType, JsonTypeSet};
use serde_json::{Map, Value};

use crate::schema::graph::{Graph, Id, Subschema};
use crate::schema::shape::{Shape, type_of};
use crate::schema::{Formats, Schema, formats};

/// Branches differ near their top, and each further level multiplies the work.
const COMPARED_LEVELS: usize = 2;
const SCALAR_RULES: &[&str] =
    &["minLength", "maxLength", "pattern", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"];

/// The shapes at a place, with the one that is only null last.
pub fn shapes<'g>(graph: &'g Graph, ids: &[Id]) -> Vec<Shape<'g>> {
    let mut shapes = Shape::alternatives(graph, ids).unwrap_or_default();
    shapes.sort_by_key(|shape| shape.types() == JsonType::Null.into());
    shapes
}

pub fn is_untyped(shape: &Shape<'_>) -> bool {
    shape.types() == JsonTypeSet::all()
}

/// Whether the shape allows the value, whatever is inside it.
pub fn allows(shape: &Shape<'_>, value: &Value) -> bool {
    let obeys = |member: &Subschema| {
        let rules = member.keywords.iter().filter(|(keyword, _)| SCALAR_RULES.contains(&keyword.as_str()));
        let rules: Map<String, Value> = rules.map(|(keyword, rule)| (keyword.clone(), rule.clone())).collect();
        rules.is_empty()
            || Schema::compile(&rules.into(), Formats::Annotate).is_ok_and(|rules| rules.accepts(value) == Some(true))
    };
    has_kind(shape, value) && (!(value.is_string() || value.is_number()) || shape.members().all(obeys))
}

/// The same, if it also has the shape's `format`, on which a server may rely.
pub fn suits(shape: &Shape<'_>, value: &Value) -> bool {
    allows(shape, value) && shape.all("format").filter_map(Value::as_str).all(|name| formats::is_kept_by(name, value))
}

fn has_kind(shape: &Shape<'_>, value: &Value) -> bool {
    match shape.values() {
        Some(listed) => listed.iter().any(|listed| cmp::equal(listed, value)),
        None => shape.types().contains(type_of(value)),
    }
}

/// The index of the shape that describes the value best, among those of its type.
pub fn closest(shapes: &[Shape<'_>], value: &Value) -> Option<usize> {
    let fitting: Vec<usize> = (0..shapes.len()).filter(|index| has_kind(&shapes[*index], value)).collect();
    match fitting[..] {
        [only] => Some(only),
        _ => fitting.into_iter().min_by_key(|index| distance(&shapes[*index], value, COMPARED_LEVELS)),
    }
}

/// The number of rules that the value breaks, and of its parts that the shape does not describe.
fn distance(shape: &Shape<'_>, value: &Value, levels: usize) -> (usize, usize) {
    if !has_kind(shape, value) {
        // A wrong tag says more than a few missing keys.
        return (if shape.values().is_some() { 100 } else { 1 }, 0);
    }
    let inner = |ids: Vec<Id>, value: &Value| {
        let distances = shapes(shape.graph(), &ids).into_iter().map(|shape| distance(&shape, value, levels - 1));
        distances.min().unwrap_or((1, 0))
    };
    let own = (0, usize::from(is_untyped(shape) && shape.keys().is_empty()));
    let add = |sum: (usize, usize), part: (usize, usize)| (sum.0 + part.0, sum.1 + part.1);
    match value {
        _ if levels == 0 => own,
        Value::Object(members) => {
            let missing = shape.required().into_iter().filter(|key| !members.contains_key(*key)).count();
            members.iter().map(|(key, value)| inner(shape.property(key), value)).fold((missing, own.1), add)
        }
        Value::Array(items) => items.first().map_or(own, |first| inner(shape.item(0), first)),
        _ => own,
    }
}
