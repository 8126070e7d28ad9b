//! Walks two schemas in step, and finds what the producer may send that the consumer does not expect.

use std::collections::{HashMap, HashSet};

use jsonschema::{JsonType, JsonTypeSet};
use serde_json::Value;

use super::ChangeKind;
use super::difference::{Difference, Party, Place, tidied};
use crate::base::json::{self, pointer};
use crate::generate::{Fill, Sampler};
use crate::model::Side;
use crate::schema::Schema;
use crate::schema::coverage::without_implied;
use crate::schema::graph::{Id, ROOT, Subschema};
use crate::schema::shape::Shape;

const MAX_STEPS: usize = 100_000;
const MAX_DEPTH: usize = 200;
/// Each witness repeats the required part of its objects. Past this many bytes of that, differences go without one.
const WITNESS_BYTES: usize = 1 << 20;

/// A value, and its size in bytes.
type Sample = (Value, usize);

pub struct Comparer<'a> {
    pub producer: &'a Schema,
    pub consumer: &'a Schema,
    pub side: Side,
    wants_witnesses: bool,
    /// A closed output refuses a new field, as it does to a validator.
    pub is_literal: bool,
    /// The literal comparison the other way round, once it is needed.
    reversed: Option<Box<Self>>,
    /// The smallest object of each shape.
    objects: HashMap<(Party, Vec<Id>), Option<Sample>>,
    witness_bytes: usize,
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
            is_literal: false,
            reversed: None,
            objects: HashMap::new(),
            witness_bytes: 0,
            known: HashMap::new(),
            assumed: Vec::new(),
            steps: 0,
            depth: 0,
        }
    }

    pub fn run(mut self) -> Vec<Difference> {
        self.compare(&Place { producer: vec![ROOT], consumer: vec![ROOT] })
    }

    pub fn reversed(&mut self) -> &mut Self {
        let literal = || Self { is_literal: true, ..Self::new(self.consumer, self.producer, Side::Output, false) };
        self.reversed.get_or_insert_with(|| Box::new(literal()))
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

    pub fn object(&mut self, party: Party, shape: &Shape<'a>) -> Option<Value> {
        let key = (party, shape.ids().to_vec());
        if !self.objects.contains_key(&key) {
            let smallest = self.samples(party, shape, JsonType::Object).into_iter().next();
            self.objects.insert(key.clone(), smallest.map(|object| (object.clone(), object.to_string().len())));
        }
        let (object, size) = self.objects[&key].as_ref()?;
        self.witness_bytes += size;
        (self.witness_bytes <= WITNESS_BYTES).then(|| object.clone())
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
        let differences =
            if place.consumer.is_empty() { Vec::new() } else { self.compare_shapes(place, &sent, &expected) };
        self.depth -= 1;
        let mut differences = tidied(place, differences);
        if differences.iter().all(|difference| difference.kind == ChangeKind::Harmless) {
            differences.truncate(1);
            self.assumed.push(place.clone());
        } else {
            self.assumed.drain(assumptions..).for_each(|unfounded| _ = self.known.remove(&unfounded));
        }
        self.known.insert(place.clone(), differences.clone());
        differences
    }

    fn compare_shapes(&mut self, place: &Place, sent: &[Shape<'a>], expected: &[Shape<'a>]) -> Vec<Difference> {
        // The arguments of a call are an object, whatever else their schema would allow.
        let is_arguments = self.side == Side::Input && self.depth == 1;
        let types = if is_arguments { JsonType::Object.into() } else { JsonTypeSet::all() };
        let mut found: Vec<_> = sent.iter().map(|shape| self.leaves(place, shape, types, expected)).collect();
        for kind in [JsonType::Object, JsonType::Array].into_iter().filter(|kind| types.contains(*kind)) {
            for (index, differences) in self.branches(place, kind, sent, expected) {
                found[index].extend(differences);
            }
        }
        for (shape, differences) in sent.iter().zip(&mut found) {
            differences.extend(self.overlap(place, shape, types, sent, expected));
            // What the producer's `not` or `if` rules out is not modelled, so only a witness is proof.
            let is_unproven = |difference: &&mut Difference| {
                has_opaque(shape) && difference.witness.is_none() && difference.is_widening()
            };
            differences.iter_mut().filter(is_unproven).for_each(|difference| difference.kind = ChangeKind::Undecided);
        }
        found.concat()
    }

    /// Compares what a shape has of `types`, but for the inside of objects and arrays.
    fn leaves(&self, place: &Place, shape: &Shape<'a>, types: JsonTypeSet, expected: &[Shape<'a>]) -> Vec<Difference> {
        if let Some(values) = shape.values() {
            return self.listed_values(place, shape, &values, expected);
        }
        let (mut differences, mut strange_types) = (Vec::new(), JsonTypeSet::empty());
        for kind in without_implied(shape.types().intersect(types)).iter() {
            let is_strange = !expected.iter().any(|other| other.types().contains(kind));
            match kind {
                JsonType::Null => differences.extend(self.listed_values(place, shape, &[&Value::Null], expected)),
                _ if is_strange && kind != JsonType::Number => strange_types = strange_types.insert(kind),
                JsonType::Boolean => differences.extend(self.listed_values(
                    place,
                    shape,
                    &[&Value::Bool(false), &Value::Bool(true)],
                    expected,
                )),
                JsonType::Object | JsonType::Array => {}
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
        differences
    }

    /// The consumer's `if`, `not` and their like can be taken for granted only if the producer has the same.
    pub fn opaque_difference(&self, place: &Place, shape: &Shape<'a>, other: &Shape<'a>) -> Option<Difference> {
        let is_shared = |theirs: &Subschema, keyword: &str| {
            shape.members().filter(|own| own.opaque.contains_key(keyword)).any(|own| {
                let [own, theirs] = [own, theirs].map(|member| pointer::join(&member.pointer, keyword));
                self.is_spelt_alike(&own, &theirs, &mut HashSet::new())
            })
        };
        let keyword =
            other.members().find_map(|member| member.opaque.keys().find(|keyword| !is_shared(member, keyword)))?;
        Some(place.difference(
            ChangeKind::Undecided,
            format!("the change involves `{}`, whose effect cannot be decided", json::cut(keyword, 40)),
        ))
    }

    /// Whether two places in the documents hold the same, once references are followed.
    fn is_spelt_alike(&self, own: &str, theirs: &str, seen: &mut HashSet<[String; 2]>) -> bool {
        let [own, theirs] = [past_lone_references(self.producer, own), past_lone_references(self.consumer, theirs)];
        if !seen.insert([own, theirs].map(str::to_owned)) {
            return true;
        }
        let mut is_alike = |key: &str| match self.producer.target(own).zip(self.consumer.target(theirs)) {
            Some((own, theirs)) if key == "$ref" => self.is_spelt_alike(own, theirs, seen),
            _ => self.is_spelt_alike(&pointer::join(own, key), &pointer::join(theirs, key), seen),
        };
        match (self.producer.document().pointer(own), self.consumer.document().pointer(theirs)) {
            (Some(Value::Object(own)), Some(Value::Object(theirs))) => {
                own.len() == theirs.len() && own.keys().all(|key| is_alike(key))
            }
            (Some(Value::Array(own)), Some(Value::Array(theirs))) => {
                own.len() == theirs.len() && (0..own.len()).all(|index| is_alike(&index.to_string()))
            }
            (own, theirs) => own == theirs,
        }
    }
}

fn past_lone_references<'s>(schema: &'s Schema, at: &'s str) -> &'s str {
    let is_alone =
        |at: &str| schema.document().pointer(at).and_then(Value::as_object).is_some_and(|keywords| keywords.len() == 1);
    std::iter::successors(Some(at), |at| schema.target(at).filter(|_| is_alone(at)))
        .take(MAX_DEPTH)
        .last()
        .unwrap_or(at)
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
