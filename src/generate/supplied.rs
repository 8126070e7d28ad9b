//! The values of `--arg`. Each is in every call that has a place for it, or else it is refused.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::sample::{Fill, GENEROUS_DEPTH, Sampler};
use crate::base::{Error, Result, json};
use crate::model::Tool;
use crate::schema::Schema;
use crate::schema::graph::{Id, ROOT};

#[derive(Clone, Default)]
pub struct Supplied {
    /// `NAME`, `OUTER.NAME` or either after `TOOL.`, and the value as it was typed.
    given: Vec<(String, String)>,
    /// By tool.
    pins: HashMap<String, Vec<Pin>>,
}

#[derive(Clone)]
struct Pin {
    place: Place,
    value: Value,
}

/// An argument, however deep.
#[derive(Clone)]
struct Place {
    /// The keys that lead to it, each with its subschemas. Arrays on the way are passed through.
    keys: Vec<(String, Vec<Id>)>,
    /// The same keys, each after a dot.
    path: String,
}

impl Supplied {
    pub fn new(given: Vec<(String, String)>) -> Self {
        Self { given, pins: HashMap::new() }
    }

    /// Finds the places of the values in a tool that is to be called.
    pub fn place_in(&mut self, tool: &Tool) -> Result<()> {
        if self.given.is_empty() {
            return Ok(());
        }
        let Some(schema) = tool.input() else { return Ok(()) };
        let mut pins: Vec<Pin> = Vec::new();
        let mut misfits = Vec::new();
        for place in places(schema) {
            // The fullest name wins, and of equal ones the last.
            let fitting = self.given.iter().filter(|(name, _)| place.is_named(tool, name));
            let Some((name, text)) = fitting.max_by_key(|(name, _)| name.len()) else { continue };
            let ids = &place.keys[place.keys.len() - 1].1;
            let readings = serde_json::from_str(text).into_iter().chain([json!(text), json!([text])]);
            match Sampler::new(schema).conforming(ids, readings, 1).pop() {
                Some(value) => pins.push(Pin { place, value }),
                None => misfits.push((name, place)),
            }
        }
        // Each branch of a union is a place of its own, and one is enough.
        if let Some((name, place)) =
            misfits.iter().find(|(_, misfit)| pins.iter().all(|pin| pin.place.path != misfit.path))
        {
            let at = place.keys[place.keys.len() - 1].1.first().map_or("", |id| &schema.graph()[*id].pointer);
            let declared = schema.document().pointer(at).map(json::brief).unwrap_or_default();
            return Err(Error::new(format!(
                "the value of `--arg {name}` does not fit `{}{}`, which takes {declared}",
                tool.name, place.path
            ))
            .help("write it as JSON or as text, in the schema's spelling; `TOOL.NAME=VALUE` is for one tool alone"));
        }
        self.pins.insert(tool.name.clone(), pins);
        Ok(())
    }

    /// The names that have no place in any of the tools, each with an error that says so.
    pub fn idle<'a>(&'a self, tools: &[&Tool]) -> Vec<(&'a str, Error)> {
        if self.given.is_empty() {
            return Vec::new();
        }
        let inputs = tools.iter().filter_map(|tool| Some((*tool, places(tool.input()?))));
        let all: Vec<(&Tool, Place)> =
            inputs.flat_map(|(tool, places)| places.into_iter().map(move |place| (tool, place))).collect();
        let idle = self.given.iter().filter(|(name, _)| !all.iter().any(|(tool, place)| place.is_named(tool, name)));
        let refusal = |name: &str| {
            let spelling = |(tool, place): &(&Tool, Place)| {
                if name.contains('.') { tool.name.clone() + &place.path } else { place.path[1..].to_owned() }
            };
            let known: indexmap::IndexSet<String> = all.iter().map(spelling).collect();
            Error::new(format!("`--arg {name}` names no argument of any tool"))
                .suggest(name, known.iter().map(String::as_str))
        };
        idle.map(|(name, _)| (name.as_str(), refusal(name))).collect()
    }

    fn of(&self, tool: &str) -> &[Pin] {
        self.pins.get(tool).map_or(&[], Vec::as_slice)
    }

    pub(super) fn is_pinned(&self, tool: &str, path: &str) -> bool {
        self.of(tool).iter().any(|pin| pin.place.path == path)
    }

    /// The values for the places with these subschemas under the key `name`.
    pub(super) fn at(&self, tool: &str, name: &str, ids: &[Id]) -> Option<&Value> {
        let is_here = |pin: &&Pin| pin.place.keys.last().is_some_and(|(key, own)| key == name && own == ids);
        self.of(tool).iter().find(is_here).map(|pin| &pin.value)
    }

    /// Puts every value in its place, and makes the objects on the way.
    pub(super) fn put(&self, tool: &str, sampler: &Sampler<'_>, mut arguments: Value) -> Value {
        for pin in self.of(tool) {
            put(sampler, &pin.place.keys, &pin.value, &mut arguments);
        }
        arguments
    }
}

fn put(sampler: &Sampler<'_>, keys: &[(String, Vec<Id>)], value: &Value, within: &mut Value) {
    match (keys, within) {
        ([_, ..], Value::Array(items)) => {
            for item in items {
                put(sampler, keys, value, item);
            }
        }
        ([(key, _)], Value::Object(members)) => {
            members.insert(key.clone(), value.clone());
        }
        ([(key, ids), rest @ ..], Value::Object(members)) => {
            if members.get(key).is_none_or(Value::is_null) {
                let made = sampler.values(ids, key, Fill::Required, 1).into_iter().find(Value::is_object);
                members.extend(made.map(|made| (key.clone(), made)));
            }
            if let Some(inner) = members.get_mut(key) {
                put(sampler, rest, value, inner);
            }
        }
        _ => {}
    }
}

impl Place {
    fn is_named(&self, tool: &Tool, name: &str) -> bool {
        let ends_in = |name: &str| self.path.strip_suffix(name).is_some_and(|before| before.ends_with('.'));
        ends_in(name) || name.strip_prefix(&tool.name).and_then(|rest| rest.strip_prefix('.')).is_some_and(ends_in)
    }
}

fn places(schema: &Schema) -> Vec<Place> {
    let sampler = Sampler::new(schema);
    let mut found = vec![Place { keys: Vec::new(), path: String::new() }];
    let mut next = 0;
    while let Some(outer) = found.get(next).filter(|place| place.keys.len() <= GENEROUS_DEPTH).cloned() {
        let mut shapes = sampler.shapes(outer.keys.last().map_or(&[ROOT], |(_, ids)| ids));
        let items = shapes.iter().map(|shape| shape.item(0)).filter(|ids| !ids.is_empty());
        shapes.extend(items.flat_map(|ids| sampler.shapes(&ids)).collect::<Vec<_>>());
        for (shape, key) in shapes.iter().flat_map(|shape| shape.keys().into_iter().map(move |key| (shape, key))) {
            let step = (key.to_owned(), shape.property(key));
            if !outer.keys.contains(&step) {
                found.push(Place {
                    keys: [outer.keys.as_slice(), &[step]].concat(),
                    path: format!("{}.{key}", outer.path),
                });
            }
        }
        next += 1;
    }
    found.split_off(1)
}
