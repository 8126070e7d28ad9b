//! Walks two schemas in step, and finds what the producer may send that the consumer does not expect.

use std::collections::HashMap;

use jsonschema::JsonType;
use serde_json::Value;

use super::ChangeKind;
use crate::base::json::{self, pointer};
use crate::generate::{Fill, Sampler};
use crate::model::Side;
use crate::schema::Schema;
use crate::schema::coverage::without_implied;
use crate::schema::graph::{Id, ROOT};
use crate::schema::shape::Shape;

const MAX_STEPS: usize = 100_000;
const MAX_DEPTH: usize = 200;
/// A definition that is used in many places would otherwise repeat its changes without bound.
const MAX_DIFFERENCES: usize = 200;

#[derive(Clone)]
pub struct Difference {
    pub kind: ChangeKind,
    /// Relative to the place that was compared.
    pub pointer: String,
    pub message: String,
    pub producer: Option<Id>,
    pub consumer: Option<Id>,
    /// What to show for the consumer and the producer, if not their subschemas.
    pub declarations: Option<[String; 2]>,
    /// A value for the place that was compared, which only this party should allow.
    pub witness: Option<(Value, Party)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Party {
    Producer,
    Consumer,
}

/// The subschemas of one place in both schemas.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Place {
    pub producer: Vec<Id>,
    pub consumer: Vec<Id>,
}

impl Place {
    pub fn difference(&self, kind: ChangeKind, message: impl Into<String>) -> Difference {
        let (producer, consumer) = (self.producer.first().copied(), self.consumer.first().copied());
        Difference {
            kind,
            pointer: String::new(),
            message: message.into(),
            producer,
            consumer,
            declarations: None,
            witness: None,
        }
    }
}

impl Difference {
    pub fn breaks(&self) -> bool {
        !matches!(self.kind, ChangeKind::Harmless | ChangeKind::Undecided)
    }

    pub fn shown_by(self, value: Option<Value>) -> Self {
        Self { witness: value.map(|value| (value, Party::Producer)), ..self }
    }

    /// The same difference, seen from the parent. `wrap` puts a value into one for the parent.
    pub fn under(self, segment: &str, wrap: impl FnOnce(Value, Party) -> Option<Value>) -> Self {
        let witness = self.witness.and_then(|(value, party)| Some((wrap(value, party)?, party)));
        Self { pointer: pointer::join("", segment) + &self.pointer, witness, ..self }
    }
}

pub struct Comparer<'a> {
    pub producer: &'a Schema,
    pub consumer: &'a Schema,
    pub side: Side,
    wants_witnesses: bool,
    /// A place that is still being compared stands here as having no difference, which ends recursion.
    known: HashMap<Place, Vec<Difference>>,
    /// The places found to have no difference, in order. Each may rest on that assumption.
    assumed: Vec<Place>,
    steps: usize,
    depth: usize,
}

impl<'a> Comparer<'a> {
    pub fn new(producer: &'a Schema, consumer: &'a Schema, side: Side, wants_witnesses: bool) -> Self {
        Self {
            producer,
            consumer,
            side,
            wants_witnesses,
            known: HashMap::new(),
            assumed: Vec::new(),
            steps: 0,
            depth: 0,
        }
    }

    pub fn run(mut self) -> Vec<Difference> {
        self.compare(&Place { producer: vec![ROOT], consumer: vec![ROOT] })
    }

    /// "The producer may send more", in the words of this side.
    pub fn wider(&self, place: &Place, as_output: String, as_input: String) -> Difference {
        match self.side {
            Side::Output => place.difference(ChangeKind::OutputWidened, as_output),
            Side::Input => place.difference(ChangeKind::InputNarrowed, as_input),
        }
    }

    /// Small values of one type for a shape of either party.
    pub fn samples(&self, party: Party, shape: &Shape<'a>, kind: JsonType) -> Vec<Value> {
        let sampler = Sampler::new(if party == Party::Producer { self.producer } else { self.consumer });
        if self.wants_witnesses { sampler.of_type(shape, kind, "", Fill::Required, 0) } else { Vec::new() }
    }

    pub fn value_for(&self, party: Party, ids: &[Id]) -> Option<Value> {
        let sampler = Sampler::new(if party == Party::Producer { self.producer } else { self.consumer });
        self.wants_witnesses.then(|| sampler.values(ids, "", Fill::Required, 0).into_iter().next())?
    }

    /// The first of the candidates that the producer allows at the place and the consumer refuses.
    pub fn witness(&self, place: &Place, candidates: impl IntoIterator<Item = Value>) -> Option<Value> {
        let verdicts = |value: Value| {
            Some((
                self.producer.accepts_at(&place.producer, &value)?
                    && !self.consumer.accepts_at(&place.consumer, &value)?,
                value,
            ))
        };
        candidates.into_iter().map_while(verdicts).find_map(|(tells, value)| tells.then_some(value))
    }

    pub fn compare(&mut self, place: &Place) -> Vec<Difference> {
        let place = &Place {
            producer: past_references(self.producer, &place.producer),
            consumer: past_references(self.consumer, &place.consumer),
        };
        if let Some(known) = self.known.get(place) {
            return known.clone();
        }
        self.steps += 1;
        let shapes = Shape::alternatives(self.producer.graph(), &place.producer)
            .zip(Shape::alternatives(self.consumer.graph(), &place.consumer));
        let Some((sent, expected)) = shapes.filter(|_| self.steps < MAX_STEPS && self.depth < MAX_DEPTH) else {
            return vec![place.difference(ChangeKind::Undecided, "the schemas are too large to compare here")];
        };
        self.known.insert(place.clone(), Vec::new());
        let assumptions = self.assumed.len();
        self.depth += 1;
        let mut differences = Vec::new();
        for shape in sent.iter().filter(|_| !place.consumer.is_empty()) {
            differences.extend(self.compare_shape(place, shape, &sent, &expected));
        }
        self.depth -= 1;
        let mut seen = std::collections::HashSet::new();
        differences.retain(|difference| seen.insert((difference.pointer.clone(), difference.message.clone())));
        differences.sort_by_key(|difference| (!difference.breaks(), difference.kind == ChangeKind::Harmless));
        differences.truncate(MAX_DIFFERENCES);
        if differences.iter().all(|difference| difference.kind == ChangeKind::Harmless) {
            differences.truncate(1);
            self.assumed.push(place.clone());
        } else {
            self.assumed.drain(assumptions..).for_each(|unfounded| _ = self.known.remove(&unfounded));
        }
        self.known.insert(place.clone(), differences.clone());
        differences
    }

    fn compare_shape(
        &mut self,
        place: &Place,
        shape: &Shape<'a>,
        sent: &[Shape<'a>],
        expected: &[Shape<'a>],
    ) -> Vec<Difference> {
        if let Some(values) = shape.values() {
            return self.listed_values(place, shape, &values, expected);
        }
        let (mut differences, mut strange_types) = (Vec::new(), jsonschema::JsonTypeSet::empty());
        // The arguments of a call are an object, whatever else their schema would allow.
        let is_arguments = self.side == Side::Input && self.depth == 1;
        for kind in without_implied(shape.types()).iter().filter(|kind| !is_arguments || *kind == JsonType::Object) {
            let candidates: Vec<&Shape<'a>> = expected.iter().filter(|other| other.types().contains(kind)).collect();
            match kind {
                JsonType::Null => differences.extend(self.listed_values(place, shape, &[&Value::Null], expected)),
                _ if candidates.is_empty() && kind != JsonType::Number => strange_types = strange_types.insert(kind),
                JsonType::Boolean => differences.extend(self.listed_values(
                    place,
                    shape,
                    &[&Value::Bool(false), &Value::Bool(true)],
                    expected,
                )),
                JsonType::Object | JsonType::Array => {
                    let is_union =
                        candidates.len() > 1 || sent.iter().filter(|other| other.types().contains(kind)).count() > 1;
                    differences.extend(self.best_match(place, shape, kind, &candidates, is_union));
                }
                _ => differences.extend(self.scalar(place, shape, kind, expected)),
            }
        }
        if let Some(first) = strange_types.iter().next() {
            let names = crate::schema::type_names(strange_types);
            let difference = self.wider(
                place,
                format!("the value may now be of type {names}"),
                format!("a value of type {names} is no longer accepted"),
            );
            differences.push(difference.shown_by(self.witness(place, self.samples(Party::Producer, shape, first))));
        }
        // What the producer's `not` or `if` rules out is not modelled, so only a witness is proof.
        if has_opaque(shape) {
            let unproven = differences.iter_mut().filter(|difference| {
                difference.witness.is_none()
                    && matches!(difference.kind, ChangeKind::OutputWidened | ChangeKind::InputNarrowed)
            });
            unproven.for_each(|difference| difference.kind = ChangeKind::Undecided);
        }
        differences
    }

    /// Compares an object or array with the branch that it is meant to be.
    fn best_match(
        &mut self,
        place: &Place,
        shape: &Shape<'a>,
        kind: JsonType,
        candidates: &[&Shape<'a>],
        is_union: bool,
    ) -> Vec<Difference> {
        let keys = shape.keys();
        let has_other_tag = |other: &Shape<'a>| {
            keys.iter()
                .any(|key| shape.tag(key).is_some_and(|own| other.enums(key).any(|theirs| !theirs.contains(own))))
        };
        let shared_keys = |other: &Shape<'a>| keys.iter().filter(|key| other.declares(key)).count();
        let related: Vec<&Shape<'a>> = candidates
            .iter()
            .copied()
            .filter(|other| other.values().is_none() && !(is_union && has_other_tag(other)))
            .collect();
        let mut compared: Vec<(&Shape<'a>, Vec<Difference>)> = Vec::new();
        for other in &related {
            let mut differences = if kind == JsonType::Object {
                self.objects(place, shape, other)
            } else {
                self.arrays(place, shape, other)
            };
            differences.extend(self.opaque_difference(place, shape, other));
            compared.push((other, differences));
        }
        let breaks = |differences: &[Difference]| differences.iter().filter(|difference| difference.breaks()).count();
        let fitting = compared.iter().filter(|(_, differences)| breaks(differences) == 0).count();
        let best = compared.into_iter().min_by_key(|(other, differences)| {
            (breaks(differences), std::cmp::Reverse(shared_keys(other)), differences.len())
        });
        let is_stranger = |other: &Shape<'a>| {
            is_union && fitting == 0 && !keys.is_empty() && !other.keys().is_empty() && shared_keys(other) == 0
        };
        let Some((other, mut differences)) = best.filter(|(other, _)| !is_stranger(other)) else {
            let member = crate::schema::coverage::shape_name(shape);
            let difference = self.wider(
                place,
                format!("the union has gained the member {member}"),
                format!("the member {member} of the union is no longer accepted"),
            );
            return vec![difference.shown_by(self.witness(place, self.samples(Party::Producer, shape, kind)))];
        };
        // `oneOf` refuses an argument that two branches accept.
        if self.side == Side::Input && fitting > 1 && other.is_exclusive {
            let refused = self.witness(place, self.samples(Party::Producer, shape, kind));
            differences.extend(refused.map(|value| {
                place
                    .difference(ChangeKind::InputNarrowed, "a value now matches two branches of `oneOf`")
                    .shown_by(Some(value))
            }));
        }
        // Several branches may together allow what none does alone.
        for difference in differences.iter_mut().filter(|difference| {
            related.len() > 1 && matches!(difference.kind, ChangeKind::OutputWidened | ChangeKind::InputNarrowed)
        }) {
            if difference
                .witness
                .as_ref()
                .is_some_and(|(value, _)| self.consumer.accepts_at(&place.consumer, value) == Some(true))
            {
                (difference.kind, difference.message) =
                    (ChangeKind::Undecided, "the branches of the union are divided differently".into());
            }
        }
        differences
    }

    /// The consumer's `if`, `not` and their like can be taken for granted only if the producer has the same.
    pub fn opaque_difference(&self, place: &Place, shape: &Shape<'a>, other: &Shape<'a>) -> Option<Difference> {
        let same_definitions = || {
            ["$defs", "definitions"]
                .iter()
                .all(|keyword| self.producer.document().get(keyword) == self.consumer.document().get(keyword))
        };
        let is_shared = |keyword: &String, value: &Value| {
            let is_local = || !value.to_string().contains("\"$ref\"") || same_definitions();
            shape.members().any(|own| own.opaque.get(keyword) == Some(value)) && is_local()
        };
        let (keyword, _) =
            other.members().flat_map(|member| &member.opaque).find(|(keyword, value)| !is_shared(keyword, value))?;
        Some(place.difference(
            ChangeKind::Undecided,
            format!("the change involves `{}`, whose effect cannot be decided", json::cut(keyword, 40)),
        ))
    }
}

fn has_opaque(shape: &Shape<'_>) -> bool {
    shape.members().any(|member| !member.opaque.is_empty())
}

/// Follows each `$ref` that stands alone, so that a recursive definition is met as one place.
fn past_references(schema: &Schema, ids: &[Id]) -> Vec<Id> {
    let graph = schema.graph();
    ids.iter()
        .map(|id| graph.with_conjuncts(*id).into_iter().find(|id| !graph[*id].is_mere_reference()).unwrap_or(*id))
        .collect()
}
