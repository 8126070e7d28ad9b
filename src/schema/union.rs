//! Picks, from the branches of a failed union, the one that the value was meant to be.

use std::sync::Arc;

use jsonschema::JsonTypeSet;
use jsonschema::paths::Location;
use serde_json::Value;

use super::graph::{Graph, Id};
use super::shape::Shape;
use super::{Breach, Schema, Violation};
use crate::base::json::{Node, pointer};

/// How far a value is from a branch. The fields are in order of weight.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Distance {
    wrong_type: bool,
    wrong_tag: bool,
    no_matching_tag: bool,
    /// Keys that the branch misses or refuses, less those that it knows.
    strange_keys: isize,
    violations: usize,
}

/// `branches` holds the violations of each branch of the union at `keyword`, for the value at `at`.
pub fn intended(
    schema: &Schema,
    keyword: &Location,
    at: &str,
    value: Option<Node<'_>>,
    mut branches: Vec<Vec<Violation>>,
) -> Vec<Violation> {
    let undecided = |branch: &Vec<Violation>| branch.iter().all(|violation| violation.breach == Breach::Undecided);
    if let Some(index) = branches.iter().position(undecided) {
        return branches.swap_remove(index);
    }
    let graph = schema.graph();
    let distances: Vec<Distance> = (branches.iter().enumerate())
        .map(|(index, branch)| distance(graph, graph.find(&format!("{keyword}/{index}")), at, value, branch))
        .collect();
    let Some((nearest, least)) = distances.iter().enumerate().min_by_key(|(_, distance)| **distance) else {
        return Vec::new();
    };
    let merged = |pointer: &str, breach| {
        vec![Violation { pointer: pointer.to_owned(), schema_pointer: keyword.clone(), breach }]
    };

    if least.wrong_type {
        let types = branches.iter().filter_map(|branch| wanted_types(branch, at));
        return merged(at, Breach::Type(types.fold(JsonTypeSet::empty(), JsonTypeSet::union)));
    }
    // If every branch of the right type wants another constant in one place, that place is the fault.
    let rivals: Vec<&Vec<Violation>> =
        branches.iter().zip(&distances).filter(|(_, d)| !d.wrong_type).map(|(b, _)| b).collect();
    for place in branches[nearest].iter().map(|violation| violation.pointer.as_str()) {
        if rivals.len() > 1
            && (place == at || (least.wrong_tag && pointer::parent(place) == at))
            && let Some(options) = rivals.iter().map(|branch| wanted_values(branch, place)).collect::<Option<Vec<_>>>()
        {
            return merged(place, Breach::NotAmong(Arc::new(options.concat().into())));
        }
    }
    branches.swap_remove(nearest)
}

fn wanted_types(branch: &[Violation], at: &str) -> Option<JsonTypeSet> {
    branch.iter().find_map(|violation| match violation.breach {
        Breach::Type(types) if violation.pointer == at => Some(types),
        _ => None,
    })
}

fn wanted_values<'a>(branch: &'a [Violation], at: &str) -> Option<&'a [Value]> {
    branch.iter().find_map(|violation| match &violation.breach {
        Breach::NotAmong(options) if violation.pointer == at => options.as_array().map(Vec::as_slice),
        _ => None,
    })
}

fn distance(
    graph: &Graph,
    branch: Option<Id>,
    at: &str,
    value: Option<Node<'_>>,
    violations: &[Violation],
) -> Distance {
    let own_keys =
        || violations.iter().filter(|violation| violation.pointer != at && pointer::parent(&violation.pointer) == at);
    let shapes = branch.and_then(|id| Shape::alternatives(graph, &[id])).unwrap_or_default();
    let is_tag = |key: &str| shapes.iter().any(|shape| shape.tag(key).is_some());
    let is_sound = |key: &str| own_keys().all(|violation| pointer::last(&violation.pointer) != key);
    let keys = || value.into_iter().flat_map(Node::members).map(|(key, _)| key);
    let known = keys().filter(|key| shapes.iter().any(|shape| shape.declares(key))).count();
    let strange =
        own_keys().filter(|violation| matches!(violation.breach, Breach::MissingKey | Breach::ExtraKey)).count();
    let other_constant = |violation: &Violation| matches!(violation.breach, Breach::NotAmong(_));
    Distance {
        wrong_type: wanted_types(violations, at).is_some(),
        wrong_tag: violations.iter().any(|violation| violation.pointer == at && other_constant(violation))
            || own_keys().any(|violation| other_constant(violation) && is_tag(&pointer::last(&violation.pointer))),
        no_matching_tag: !keys().any(|key| is_tag(&key) && is_sound(&key)),
        strange_keys: strange.cast_signed() - known.cast_signed(),
        violations: violations.len(),
    }
}
