//! An API's reply: a value with every key that its schema declares, and an example laid over it.

use indexmap::IndexSet;
use jsonschema::JsonType;
use serde_json::{Map, Value, json};

use super::control::control;
use super::sample::{Fill, Sampler};
use super::{by_name, fit, names, scalars};
use crate::base::json::pointer;
use crate::schema::Schema;
use crate::schema::graph::Id;
use crate::schema::shape::{Shape, type_of};

/// The depths down to which optional parts are filled in. The next is tried if the value gets too large.
const GENEROUS_DEPTHS: [usize; 6] = [10, 6, 4, 3, 2, 0];
const MAX_DEPTH: usize = 32;
const MAX_VALUES: usize = 5000;
const MAX_EXAMPLE_ITEMS: usize = 10;
/// What stands where a schema allows any value, so that it can be told from a string that is described.
pub const ANY_VALUE: &str = "any value";
/// The last words of the keys that hold a moment, such as `created_at`.
const MOMENTS: &[&str] = &["at", "time", "timestamp", "datetime", "created", "updated", "modified"];

pub struct Full {
    pub value: Value,
    /// The pointers of the values that were made up.
    pub placeholders: Vec<String>,
}

/// A value for the subschemas `ids`. The parts of `example` that they refuse are replaced.
pub fn full(schema: &Schema, ids: &[Id], example: Option<&Value>) -> Option<Full> {
    bounded(schema, |filler| filler.value(ids, &Place::default(), example))
}

/// A value of one shape and type, for the place `at` in a reply.
pub fn full_of_type(schema: &Schema, shape: &Shape<'_>, kind: JsonType, at: &str) -> Option<Value> {
    let name = pointer::segments(at).rfind(|key| key != pointer::EACH).unwrap_or_default();
    let is_in_list = pointer::segments(at).any(|key| key == pointer::EACH);
    let place = Place { name: &name, is_in_list, ..Place::default() };
    bounded(schema, |filler| filler.of_type(shape, kind, &place)).map(|full| full.value)
}

/// The types that a value of the shape is meant to have, the one that says most first.
pub fn meant_types(shape: &Shape<'_>) -> Vec<JsonType> {
    use JsonType::{Array, Boolean, Integer, Null, Number, Object, String};
    if !fit::is_untyped(shape) {
        let types = [Object, Array, String, Integer, Number, Boolean, Null].into_iter();
        types.filter(|kind| shape.types().contains(*kind) && (*kind != Number || shape.values().is_some())).collect()
    } else if !shape.keys().is_empty() || !shape.other_properties().is_empty() {
        vec![Object]
    } else if !shape.item(0).is_empty() {
        vec![Array]
    } else {
        vec![String]
    }
}

fn bounded<'a>(schema: &'a Schema, fill: impl Fn(&mut Filler<'a>) -> Option<Value>) -> Option<Full> {
    GENEROUS_DEPTHS.into_iter().find_map(|generous_depth| {
        let mut filler =
            Filler { schema, generous_depth, values_left: MAX_VALUES, open: Vec::new(), placeholders: Vec::new() };
        let value = fill(&mut filler)?;
        if filler.values_left == 0 {
            return None;
        }
        Some(Full { value, placeholders: filler.placeholders })
    })
}

#[derive(Default)]
struct Place<'a> {
    pointer: String,
    /// The nearest key.
    name: &'a str,
    depth: usize,
    is_in_list: bool,
}

impl Place<'_> {
    fn member<'k>(&self, key: &'k str) -> Place<'k> {
        Place { pointer: pointer::join(&self.pointer, key), name: key, depth: self.depth + 1, ..*self }
    }

    fn item(&self, index: usize) -> Self {
        Self { pointer: format!("{}/{index}", self.pointer), depth: self.depth + 1, is_in_list: true, ..*self }
    }
}

struct Filler<'a> {
    schema: &'a Schema,
    generous_depth: usize,
    values_left: usize,
    /// The subschemas of each object that is being made up, so that none comes to hold itself.
    open: Vec<Vec<String>>,
    placeholders: Vec<String>,
}

impl Filler<'_> {
    fn value(&mut self, ids: &[Id], place: &Place<'_>, example: Option<&Value>) -> Option<Value> {
        if self.values_left == 0 || place.depth > MAX_DEPTH {
            return None;
        }
        self.values_left -= 1;
        let shapes = fit::shapes(self.schema.graph(), ids);
        let shown = example.and_then(|example| {
            let closest = &shapes[fit::closest(&shapes, example)?];
            let shape = [closest].into_iter().chain(&shapes).find(|shape| fit::suits(shape, example))?;
            self.attempt(|filler| filler.of_example(shape, place, example))
        });
        shown.or_else(|| shapes.iter().find_map(|shape| self.of_shape(shape, place)))
    }

    fn is_open(&self, shape: &Shape<'_>) -> bool {
        let identity = identity(shape);
        !identity.is_empty() && self.open.contains(&identity)
    }

    /// Forgets the placeholders of a value that comes to nothing.
    fn attempt(&mut self, make: impl FnOnce(&mut Self) -> Option<Value>) -> Option<Value> {
        let noted = self.placeholders.len();
        let value = make(self);
        if value.is_none() {
            self.placeholders.truncate(noted);
        }
        value
    }

    fn of_shape(&mut self, shape: &Shape<'_>, place: &Place<'_>) -> Option<Value> {
        let mut examples = shape.all("examples").filter_map(Value::as_array).flatten().chain(shape.all("default"));
        let is_usable = |example: &&Value| !example.is_null() && fit::suits(shape, example);
        let example = if self.is_open(shape) { None } else { examples.find(is_usable) };
        let shown = example.and_then(|example| self.attempt(|filler| filler.of_example(shape, place, example)));
        let mut types = meant_types(shape).into_iter();
        shown.or_else(|| types.find_map(|kind| self.attempt(|filler| filler.of_type(shape, kind, place))))
    }

    fn of_example(&mut self, shape: &Shape<'_>, place: &Place<'_>, example: &Value) -> Option<Value> {
        match example {
            _ if shape.values().is_some() => Some(example.clone()),
            Value::Object(members) => self.object(shape, place, Some(members)),
            Value::Array(items) => self.array(shape, place, items),
            scalar => Some(scalar.clone()),
        }
    }

    fn of_type(&mut self, shape: &Shape<'_>, kind: JsonType, place: &Place<'_>) -> Option<Value> {
        let mut candidates: Vec<Value> = match (shape.values(), kind) {
            (Some(listed), _) if listed.len() == 1 => return Some(listed[0].clone()),
            (Some(listed), _) => listed.into_iter().filter(|value| type_of(value) == kind).cloned().collect(),
            (None, JsonType::Object) if self.is_open(shape) => return None,
            (None, JsonType::Object) => return self.object(shape, place, None),
            (None, JsonType::Array) => return self.array(shape, place, &[]),
            (None, _) => self.scalars(shape, kind, place.name),
        };
        by_name::put_finished_first(place.name, &mut candidates);
        // A value that misses a pattern serves a client better than a reply with no such object.
        let suiting = candidates.iter().find(|value| fit::suits(shape, value));
        let value =
            suiting.or_else(|| candidates.iter().find(|value| fit::allows(shape, value))).or(candidates.first())?;
        self.placeholders.push(place.pointer.clone());
        Some(value.clone())
    }

    fn scalars(&self, shape: &Shape<'_>, kind: JsonType, name: &str) -> Vec<Value> {
        if fit::is_untyped(shape) && shape.text("format").or(shape.text("pattern")).is_none() {
            return vec![json!(ANY_VALUE)];
        }
        let is_moment = names::words(name).last().is_some_and(|word| MOMENTS.contains(&word.as_str()));
        let mut values = Vec::new();
        if is_moment && kind == JsonType::String && shape.text("format").is_none() {
            values.push(json!("2024-01-15T12:00:00Z"));
        }
        if kind == JsonType::String {
            values.extend(shape.text("format").and_then(scalars::of_format));
        }
        values.extend(Sampler::new(self.schema).of_type(shape, kind, name, Fill::All, 0));
        values
    }

    fn object(&mut self, shape: &Shape<'_>, place: &Place<'_>, example: Option<&Map<String, Value>>) -> Option<Value> {
        self.open.push(identity(shape));
        let members = self.members(shape, place, example);
        self.open.pop();
        if example.is_none() && members.as_ref().is_some_and(Map::is_empty) {
            self.placeholders.push(place.pointer.clone());
        }
        members.map(Value::Object)
    }

    fn members(
        &mut self,
        shape: &Shape<'_>,
        place: &Place<'_>,
        example: Option<&Map<String, Value>>,
    ) -> Option<Map<String, Value>> {
        let required = shape.required();
        let (fewest, most) = shape.size_range("minProperties", "maxProperties");
        let shown = example.into_iter().flat_map(Map::keys).map(String::as_str);
        let mut keys: IndexSet<&str> = shape.keys().into_iter().chain(shown).collect();
        let is_bare_map = keys.is_empty() && !shape.other_properties().is_empty();
        keys.extend(["example", "other"].into_iter().take(fewest.max(is_bare_map.into()).saturating_sub(keys.len())));
        let mut room = most.saturating_sub(required.len());
        let mut members = Map::new();
        for key in keys {
            let (ids, is_required) = (shape.property(key), required.contains(&key));
            let example = example.and_then(|example| example.get(key));
            let is_wanted = example.is_some() || place.depth < self.generous_depth || members.len() < fewest;
            if !(is_required || is_wanted && room > 0) {
                continue;
            }
            let value = match self.controlling(&ids, place, key, example, is_required) {
                Some(choice) => choice,
                None => self.value(&ids, &place.member(key), example),
            };
            match value {
                Some(value) => {
                    room -= usize::from(!is_required);
                    members.insert(key.to_owned(), value);
                }
                // A key that no value can have, such as a `writeOnly` one, is not required of a reply.
                None if is_required && !fit::shapes(shape.graph(), &ids).is_empty() => return None,
                None => {}
            }
        }
        Some(members)
    }

    /// The value, or the lack of one, that a key which steers the client must have.
    fn controlling(
        &mut self,
        ids: &[Id],
        parent: &Place<'_>,
        key: &str,
        example: Option<&Value>,
        is_required: bool,
    ) -> Option<Option<Value>> {
        if parent.is_in_list {
            return None;
        }
        let control = control(parent.name, key)?;
        let shapes = fit::shapes(self.schema.graph(), ids);
        let is_allowed = |choice: &&Option<Value>| match choice {
            Some(value) => shapes.iter().any(|shape| {
                fit::allows(shape, value) && (!value.is_array() || shape.size_range("minItems", "maxItems").0 == 0)
            }),
            None => !is_required,
        };
        let allowed = || control.choices.iter().filter(is_allowed);
        if let Some(shown) = allowed().find(|choice| example.is_some() && choice.as_ref() == example) {
            return Some(shown.clone());
        }
        if example.is_some() && !control.overrules_example {
            return None;
        }
        let choice = allowed().next()?;
        if choice.is_some() || control.overrules_example {
            self.placeholders.push(pointer::join(&parent.pointer, key));
        }
        Some(choice.clone())
    }

    fn array(&mut self, shape: &Shape<'_>, place: &Place<'_>, example: &[Value]) -> Option<Value> {
        let (fewest, most) = shape.size_range("minItems", "maxItems");
        let is_generous = place.depth < self.generous_depth && !shape.item(0).is_empty();
        let usual = if is_generous { shape.tuple_length().max(1) } else { 0 };
        let length = example.len().min(MAX_EXAMPLE_ITEMS).max(usual).max(fewest).min(most);
        let mut items = Vec::new();
        for index in 0..length {
            let (ids, example) = (shape.item(index), example.get(index));
            let may_be_more = |shape: &Shape<'_>| shape.types() != JsonType::Null.into();
            let item = self.attempt(|filler| match filler.value(&ids, &place.item(index), example)? {
                // A cycle ends with the list. Few clients expect a null in one.
                Value::Null if example.is_none() && index >= fewest => {
                    (!fit::shapes(shape.graph(), &ids).iter().any(may_be_more)).then_some(Value::Null)
                }
                item => Some(item),
            });
            let Some(item) = item else { break };
            items.push(item);
        }
        (items.len() >= fewest).then(|| items.into())
    }
}

/// The same for two objects of one kind, whatever references led to them.
fn identity(shape: &Shape<'_>) -> Vec<String> {
    let describing =
        shape.members().filter(|member| !member.properties.is_empty() || member.additional_properties.is_some());
    describing.map(|member| member.pointer.clone()).collect()
}
