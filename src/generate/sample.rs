//! Values that conform to a place in a schema, the most plausible first.

use std::cell::Cell;

use indexmap::IndexSet;
use jsonschema::JsonType;
use serde_json::{Map, Value, json};

use super::names::{self, Role};
use super::write_policy::Writer;
use super::{ArgumentGenerator, interleave, scalars, sql};
use crate::model::Tool;
use crate::schema::Schema;
use crate::schema::graph::{Id, ROOT};
use crate::schema::shape::Shape;

/// How many values are offered for one place.
const CHOICES: usize = 8;
/// Below this depth, only what is required is filled in.
pub const GENEROUS_DEPTH: usize = 4;
const MAX_DEPTH: usize = 16;
const MAX_PLACES: usize = 5000;
const MAX_ITEMS: usize = 1000;
/// The types in the order in which they are tried: null says least.
const TYPES: [JsonType; 6] =
    [JsonType::String, JsonType::Integer, JsonType::Boolean, JsonType::Object, JsonType::Array, JsonType::Null];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fill {
    Required,
    All,
}

pub struct Sampler<'a> {
    schema: &'a Schema,
    call: Option<(&'a ArgumentGenerator, &'a Tool)>,
    writer: Option<Writer<'a>>,
    places_left: Cell<usize>,
}

impl<'a> Sampler<'a> {
    /// One that goes by the schema alone.
    pub fn new(schema: &'a Schema) -> Self {
        Self { schema, call: None, writer: None, places_left: Cell::new(MAX_PLACES) }
    }

    pub(super) fn for_tool(schema: &'a Schema, generator: &'a ArgumentGenerator, tool: &'a Tool) -> Self {
        Self { call: Some((generator, tool)), writer: Writer::of(generator, tool), ..Self::new(schema) }
    }

    pub(super) fn arguments(&self, fill: Fill) -> Vec<Value> {
        self.places_left.set(MAX_PLACES);
        interleave(self.shapes(&[ROOT]).iter().map(|shape| self.objects(shape, fill, 0)).collect())
    }

    pub(super) fn seed(&self) -> u64 {
        self.call.map_or(0, |(generator, _)| generator.seed)
    }

    /// The tool's name, if it only reads.
    pub(super) fn reader(&self) -> Option<&str> {
        if self.writer.is_some() {
            return None;
        }
        self.call.map(|(_, tool)| tool.name.as_str())
    }

    pub(super) fn supplied(&self, name: &str, ids: &[Id]) -> Option<&Value> {
        self.call.and_then(|(generator, tool)| generator.supplied.at(&tool.name, name, ids))
    }

    /// The shapes at a place, or none once the work has gone on for too long.
    pub(super) fn shapes(&self, ids: &[Id]) -> Vec<Shape<'a>> {
        let left = self.places_left.get();
        if left == 0 {
            return Vec::new();
        }
        self.places_left.set(left - 1);
        let mut shapes = Shape::alternatives(self.schema.graph(), ids).unwrap_or_default();
        shapes.sort_by_key(|shape| shape.types() == JsonType::Null.into());
        shapes
    }

    /// The first `limit` distinct candidates that conform to all of `ids`.
    pub(super) fn conforming(
        &self,
        ids: &[Id],
        candidates: impl IntoIterator<Item = Value>,
        limit: usize,
    ) -> Vec<Value> {
        let distinct: IndexSet<Value> = candidates.into_iter().collect();
        let verdict = |value: &Value| {
            if self.places_left.get() == 0 {
                return false;
            }
            let verdict = self.schema.accepts_at(ids, value);
            // Each further question could take as long as the one that was stopped.
            if verdict.is_none() {
                self.places_left.set(0);
            }
            verdict == Some(true)
        };
        distinct.into_iter().filter(verdict).take(limit).collect()
    }

    /// Values for the place `ids`, which is under the key `name`.
    pub fn values(&self, ids: &[Id], name: &str, fill: Fill, depth: usize) -> Vec<Value> {
        let supplied: Vec<Value> = self.supplied(name, ids).cloned().into_iter().collect();
        if !supplied.is_empty() || depth > MAX_DEPTH {
            return supplied;
        }
        let shapes = self.shapes(ids);
        // Deep down one value is enough, and a recursive union must take its shortest way out.
        let is_leaf = |shape: &&Shape<'_>| shape.required().is_empty();
        let chosen: Vec<&Shape<'_>> = if depth > GENEROUS_DEPTH && shapes.iter().any(|shape| is_leaf(&shape)) {
            shapes.iter().filter(is_leaf).collect()
        } else {
            shapes.iter().collect()
        };
        let lists = chosen
            .into_iter()
            .take(CHOICES)
            .map(|shape| self.conforming(ids, self.of_shape(shape, name, fill, depth), CHOICES));
        interleave(lists.collect()).into_iter().take(CHOICES).collect()
    }

    /// Candidates for one shape, which may not all conform.
    pub fn of_shape(&self, shape: &Shape<'a>, name: &str, fill: Fill, depth: usize) -> Vec<Value> {
        let examples = shape.all("examples").filter_map(Value::as_array).flatten().chain(shape.all("example"));
        let declared: Vec<Value> =
            shape.all("default").chain(examples).filter(|value| !value.is_null()).cloned().collect();
        if let Some(values) = shape.values() {
            return declared.into_iter().chain(values.into_iter().cloned()).collect();
        }
        let is_container = [JsonType::Object, JsonType::Array].into_iter().any(|kind| shape.types().contains(kind));
        if let Some(writer) = self.writer.filter(|writer| writer.is_target(shape, name) && shape.keys().is_empty()) {
            return writer.targets(shape, name);
        }
        let seen = self.call.map(|(generator, tool)| generator.known_values(tool, name)).unwrap_or_default();
        // An identifier may be a number in one tool and a string in another.
        let retyped = seen.iter().filter(|value| value.is_number()).map(|number| json!(number.to_string()));
        // The schema's own values may be a long wait, or to a tool that writes, what exists.
        let is_risky = names::is_time_span(name) || (self.writer.is_some() && is_container);
        let (declared, described) =
            if is_risky { (Vec::new(), None) } else { (declared, super::described::example(shape)) };
        let (mut candidates, examples): (Vec<Value>, Vec<Value>) =
            declared.into_iter().partition(|value| shape.all("default").any(|default| default == value));
        if let Some((_, tool)) = self.call.filter(|(generator, _)| generator.policy.is_lifted()) {
            let description = shape.text("description").unwrap_or_default();
            candidates.extend(sql::statements(name, description, Role::of(tool) == Role::Reader));
        }
        // What was really seen beats an example, which may name nothing. A default beats both.
        if !names::is_time_span(name) {
            candidates.extend(seen.iter().cloned().chain(retyped).take(CHOICES / 2));
        }
        candidates.extend(examples);
        candidates.extend(described);
        let is_untyped = shape.types() == jsonschema::JsonTypeSet::all();
        let seems = |kind: &JsonType| match kind {
            JsonType::Object => !is_untyped || !shape.keys().is_empty(),
            JsonType::Array => !is_untyped || !shape.item(0).is_empty(),
            _ => !is_untyped || shape.keys().is_empty(),
        };
        for kind in TYPES.into_iter().filter(|kind| shape.types().contains(*kind)).filter(seems) {
            candidates.extend(self.of_type(shape, kind, name, fill, depth));
        }
        // A description often names the tool that would give the value.
        let names_a_tool = |text: &str| {
            text.ends_with("()")
                || self.call.is_some_and(|(generator, _)| {
                    text.contains(['_', '('])
                        && generator.tool_names.iter().any(|tool| text.split('(').next() == Some(tool))
                })
        };
        candidates
            .retain(|value| !value.as_str().is_some_and(names_a_tool) || names::ends_in(name, "tool name expression"));
        candidates
    }

    pub fn of_type(&self, shape: &Shape<'a>, kind: JsonType, name: &str, fill: Fill, depth: usize) -> Vec<Value> {
        match kind {
            JsonType::String => scalars::strings(
                shape,
                name,
                self.reader(),
                self.call.and_then(|(generator, _)| generator.folder.as_deref()),
                self.seed(),
            ),
            JsonType::Integer | JsonType::Number => scalars::numbers(shape, name),
            JsonType::Boolean => vec![json!(false), json!(true)],
            JsonType::Null => vec![Value::Null],
            JsonType::Object => self.objects(shape, fill, depth),
            JsonType::Array => self.arrays(shape, name, fill, depth),
        }
    }

    /// The first object has the first choice for each key, the second the second, and so on.
    fn objects(&self, shape: &Shape<'a>, fill: Fill, depth: usize) -> Vec<Value> {
        let required = shape.required();
        let (fewest, most) = shape.size_range("minProperties", "maxProperties");
        // An empty map rarely makes a tool do anything.
        let is_map = self.call.is_some()
            && (1..=GENEROUS_DEPTH).contains(&depth)
            && shape.keys().is_empty()
            && !shape.other_properties().is_empty();
        let fewest = fewest.max(usize::from(is_map));
        let mut keys = shape.keys();
        keys.sort_by_key(|key| !required.contains(key));
        keys.extend(["example", "other"].into_iter().take(fewest.saturating_sub(keys.len())));
        let mut choices: Vec<(&str, Vec<Value>)> = Vec::new();
        for key in keys {
            let is_wanted = (fill == Fill::All && depth < GENEROUS_DEPTH)
                || choices.len() < fewest
                || self.supplied(key, &shape.property(key)).is_some()
                || self.writer.is_some_and(|writer| writer.must_send(&self.shapes(&shape.property(key)), key));
            if required.contains(&key) || (is_wanted && choices.len() < most) {
                match self.values(&shape.property(key), key, fill, depth + 1) {
                    values if !values.is_empty() => choices.push((key, values)),
                    _ if required.contains(&key) => return Vec::new(),
                    _ => {}
                }
            }
        }
        let count = choices.iter().map(|(_, values)| values.len()).max().unwrap_or(1);
        let object = |rank: usize| {
            choices
                .iter()
                .map(|(key, values)| ((*key).to_owned(), values[rank % values.len()].clone()))
                .collect::<Map<_, _>>()
        };
        (0..count).map(|rank| object(rank).into()).collect()
    }

    fn arrays(&self, shape: &Shape<'a>, name: &str, fill: Fill, depth: usize) -> Vec<Value> {
        let (fewest, most) = shape.size_range("minItems", "maxItems");
        // An empty list rarely makes a tool do anything.
        let is_series = || {
            self.shapes(&shape.item(0))
                .first()
                .is_some_and(|item| item.types().contains(JsonType::Number) && !item.types().contains(JsonType::String))
        };
        let usual = match shape.tuple_length() {
            _ if self.call.is_none() || depth > GENEROUS_DEPTH => 0,
            0 if is_series() => 3,
            length => length.max(1),
        };
        let length = fewest.max(usual).min(most).min(MAX_ITEMS);
        let choices: Vec<Vec<Value>> = (0..length.min(shape.tuple_length() + 1))
            .map(|index| self.values(&shape.item(index), name, fill, depth + 1))
            .collect();
        if choices.iter().any(Vec::is_empty) {
            return vec![json!([])];
        }
        let item = |rank: usize, index: usize| {
            let values = &choices[index.min(choices.len() - 1)];
            values[(rank + index.saturating_sub(shape.tuple_length())) % values.len()].clone()
        };
        let count = choices.iter().map(Vec::len).max().unwrap_or(1);
        let arrays = (0..count).map(|rank| (0..length).map(|index| item(rank, index)).collect::<Value>());
        // Long lists of long lists would fill the memory.
        arrays.take_while(|array| length < 2 || array.to_string().len() < 1 << 16).collect()
    }
}
