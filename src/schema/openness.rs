//! What an output schema leaves open, so that a result which conforms to it has shown little.

use jsonschema::{JsonType, JsonTypeSet};

use super::Schema;
use super::graph::{Graph, Id, ROOT};
use super::shape::Shape;

/// The key under which SDKs put a result that is no object.
pub const WRAPPER_KEY: &str = "result";
const NARROWING: [&str; 3] = ["enum", "pattern", "format"];

impl Schema {
    /// Whether it is the SDKs' wrapper around a string, or an open object, or a wrapper or a list of those.
    pub fn says_little(&self) -> bool {
        is_loose(self.graph(), &[ROOT], 0)
    }

    /// Whether every conforming value has something under this key.
    pub fn always_has(&self, key: &str) -> bool {
        let alternatives = |ids: &[Id]| Shape::alternatives(self.graph(), ids).unwrap_or_default();
        let is_filled = |shape: &Shape<'_>| {
            alternatives(&shape.property(key)).iter().all(|value| !value.types().contains(JsonType::Null))
        };
        let shapes = alternatives(&[ROOT]);
        !shapes.is_empty() && shapes.iter().all(|shape| shape.required().contains(&key) && is_filled(shape))
    }

    /// The places in a value that hold an object of whose members nothing is said.
    pub fn open_maps(&self) -> Vec<String> {
        let graph = self.graph();
        let children = (0..graph.len()).flat_map(|id| {
            let node = &graph[id];
            node.properties.iter().map(|(_, child)| *child).chain(node.items).chain(node.additional_properties)
        });
        let is_open = |id: &Id| {
            let is_object =
                |shape: &Shape<'_>| shape.types() != JsonTypeSet::all() && shape.types().contains(JsonType::Object);
            Shape::alternatives(graph, &[*id])
                .is_some_and(|shapes| shapes.iter().any(|shape| is_object(shape) && is_open(shape)))
        };
        let places =
            [ROOT].into_iter().chain(children).filter(is_open).filter_map(|id| graph.value_pointers()[id].clone());
        places.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
    }
}

fn is_open(shape: &Shape<'_>) -> bool {
    let allows_anything = |id: &Id| {
        let members = shape.graph().with_conjuncts(*id).into_iter().map(|id| &shape.graph()[id]);
        members.into_iter().all(|member| {
            member.types == JsonTypeSet::all() && member.unions.is_empty() && member.properties.is_empty()
        })
    };
    shape.keys().is_empty() && is_plain(shape) && shape.other_properties().iter().all(allows_anything)
}

fn is_plain(shape: &Shape<'_>) -> bool {
    shape.members().all(|member| member.opaque.is_empty() && member.pattern_properties.is_empty())
        && NARROWING.iter().all(|keyword| shape.all(keyword).next().is_none())
}

fn is_loose(graph: &Graph, ids: &[Id], depth: usize) -> bool {
    let is_loose = |shape: &Shape<'_>| match shape.types().remove(JsonType::Null) {
        _ if !is_plain(shape) => false,
        types if types.contains(JsonType::Object) => {
            is_open(shape)
                || (depth == 0 && shape.keys() == [WRAPPER_KEY] && is_loose(graph, &shape.property(WRAPPER_KEY), 1))
        }
        types if types == JsonType::Array.into() => {
            depth < 2 && shape.tuple_length() == 0 && is_loose(graph, &shape.item(0), 2)
        }
        types => types.is_empty() || (depth < 2 && types == JsonType::String.into()),
    };
    Shape::alternatives(graph, ids).is_some_and(|shapes| !shapes.is_empty() && shapes.iter().all(is_loose))
}
