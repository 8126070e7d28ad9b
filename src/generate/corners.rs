//! Values at the corners of a schema, where drift hides: each one step away from a known value.

use jsonschema::JsonType;
use serde_json::{Value, json};

use super::sample::{Fill, GENEROUS_DEPTH, Sampler};
use super::{interleave, names, scalars};
use crate::schema::graph::Id;
use crate::schema::shape::Shape;

/// No tool that writes is given it, so that it stays true.
pub const MATCHES_NOTHING: &str = "qzjxwvqzjx";
/// A greater bound is a type's, not the tool's, and asking for that much may be real work.
const GREATEST_NUMBER: f64 = 10_000.0;
const LONGEST_STRING: usize = 1000;
const CORNERS_PER_PLACE: usize = 500;

impl<'a> Sampler<'a> {
    /// Other values for the place `ids` under the key `name`, which now has `current`.
    pub(super) fn corners(&self, ids: &[Id], name: &str, current: &Value, depth: usize) -> Vec<Value> {
        if depth > GENEROUS_DEPTH || self.supplied(name, ids).is_some() {
            return Vec::new();
        }
        let shapes = self.shapes(ids);
        let of_shape = |shape: &Shape<'a>| {
            let mut corners = Vec::new();
            if shapes.len() > 1 {
                corners = self.conforming(ids, self.of_shape(shape, name, Fill::Required, depth), 1);
            }
            corners.extend(self.corners_of(shape, name, current, depth));
            corners.retain(|value| value != current);
            corners
        };
        self.conforming(ids, interleave(shapes.iter().map(of_shape).collect()), CORNERS_PER_PLACE)
    }

    fn corners_of(&self, shape: &Shape<'a>, name: &str, current: &Value, depth: usize) -> Vec<Value> {
        if let Some(values) = shape.values() {
            return values.into_iter().cloned().collect();
        }
        let types = shape.types();
        let mut corners = match current {
            Value::Object(_) if depth == 0 => self.object_corners(shape, current, depth),
            Value::Object(_) => [json!({})].into_iter().chain(self.object_corners(shape, current, depth)).collect(),
            Value::Array(items) => self.array_corners(shape, name, items, depth),
            _ => Vec::new(),
        };
        if types == jsonschema::JsonTypeSet::all() {
            return corners;
        }

        if types.contains(JsonType::String) && !scalars::has_format(shape) {
            let (shortest, longest) = shape.size_range("minLength", "maxLength");
            let lengths = [shortest, longest].into_iter().filter(|length| *length <= LONGEST_STRING);
            if self.reader().is_some() {
                corners.push(MATCHES_NOTHING.into());
            }
            corners.extend(lengths.map(|length| Value::from("z".repeat(length))));
            corners
                .extend(self.of_shape(shape, name, Fill::Required, depth).into_iter().filter(Value::is_string).take(6));
        }
        if types.contains(JsonType::Integer) && !names::is_time_span(name) {
            let ends = [(shape.lower_bound(), 1.0), (shape.upper_bound(), -1.0)].into_iter();
            let ends = ends.filter_map(|(bound, inwards)| {
                bound.map(|bound| if bound.exclusive { bound.limit + inwards } else { bound.limit })
            });
            corners.extend(
                ends.chain([0.0, 1.0, -1.0, 0.5]).filter(|number| number.abs() <= GREATEST_NUMBER).map(scalars::number),
            );
        }
        corners
            .extend([json!(true), json!(false), Value::Null].into_iter().filter(|value| types.contains(value.into())));
        corners
    }

    fn object_corners(&self, shape: &Shape<'a>, current: &Value, depth: usize) -> Vec<Value> {
        let mut keys = shape.keys();
        if self.seed() > 0 {
            fastrand::Rng::with_seed(self.seed()).shuffle(&mut keys);
        }
        // Many options must not use up the budget before the arguments that the call rests on have had a turn.
        keys.sort_by_key(|key| current.get(key).is_none());
        let of_key = |key: &str| {
            let ids = shape.property(key);
            let added = match current.get(key) {
                Some(_) => None,
                None => self.values(&ids, key, Fill::Required, depth + 1).into_iter().next(),
            };
            let corners = current.get(key).or(added.as_ref()).map(|value| self.corners(&ids, key, value, depth + 1));
            let with = |value: Value| {
                let mut changed = current.clone();
                changed[key] = value;
                changed
            };
            added.into_iter().chain(corners.into_iter().flatten()).map(with).collect::<Vec<Value>>()
        };
        // A listed value or a switch selects a path of its own in the tool, so all of those go before the rest.
        let selects = |shape: &Shape<'a>| shape.values().is_some() || shape.types() == JsonType::Boolean.into();
        let is_listed = |key: &&str| self.shapes(&shape.property(key)).iter().any(selects);
        let (listed, others): (Vec<&str>, Vec<&str>) = keys.into_iter().partition(is_listed);
        let [listed, others] = [listed, others].map(|keys| interleave(keys.into_iter().map(of_key).collect()));
        let (early, late) = listed.split_at(listed.len().min(16));
        early.iter().cloned().chain(interleave(vec![others, late.to_vec()])).collect()
    }

    fn array_corners(&self, shape: &Shape<'a>, name: &str, items: &[Value], depth: usize) -> Vec<Value> {
        let ids = shape.item(0);
        let first =
            items.first().cloned().or_else(|| self.values(&ids, name, Fill::Required, depth + 1).into_iter().next());
        let others = first.iter().flat_map(|first| self.corners(&ids, name, first, depth + 1));
        let with_first = |first: Value| [first].into_iter().chain(items.iter().skip(1).cloned()).collect::<Value>();
        [json!([])].into_iter().chain(first.clone().into_iter().chain(others).map(with_first)).collect()
    }
}
