//! `oneOf` refuses a value that two of its branches accept, so a branch that allows more can break its neighbour.

use jsonschema::json::cmp;
use jsonschema::{JsonType, JsonTypeSet};
use serde_json::{Value, json};

use super::ChangeKind;
use super::compare::Comparer;
use super::difference::{Difference, Place};
use super::objects::is_map;
use super::scalars::{alone, covers, may_have};
use crate::generate::{Fill, Sampler};
use crate::schema::Schema;
use crate::schema::coverage::without_implied;
use crate::schema::graph::Id;
use crate::schema::shape::Shape;

/// How deep into two objects a field is looked for that tells them apart.
const TELLING_DEPTH: usize = 3;
/// How many pairs of branches are searched for a witness.
const SEARCHED: usize = 20;

impl<'a> Comparer<'a> {
    /// Whether a value of `shape`, one of `sent`, can meet two branches of a `oneOf` of the consumer.
    pub(super) fn overlap(
        &mut self,
        place: &Place,
        shape: &Shape<'a>,
        types: JsonTypeSet,
        sent: &[Shape<'a>],
        expected: &[Shape<'a>],
    ) -> Option<Difference> {
        // Listed values, null and booleans have each been tried.
        if self.is_literal || shape.values().is_some() || !expected.iter().any(Shape::is_exclusive) {
            return None;
        }
        let kinds = without_implied(shape.types().intersect(types)).remove(JsonType::Null).remove(JsonType::Boolean);
        let mut is_in_doubt = false;
        for kind in kinds.iter() {
            let mut met: Vec<&Shape<'a>> = expected
                .iter()
                .filter(|other| may_have(other, kind) && !self.never_meets(shape, other, kind))
                .collect();
            if met.len() > 1 {
                // What lies within a rival of this shape was never one of its values.
                let rivals: Vec<&Shape<'a>> =
                    sent.iter().filter(|own| shape.rivalry(own).is_some() && may_have(own, kind)).collect();
                met.retain(|other| !rivals.iter().any(|rival| self.lies_within(place, other, rival, kind)));
            }
            let pairs =
                met.iter().enumerate().flat_map(|(index, one)| met[..index].iter().map(move |other| (*one, *other)));
            let open = pairs.filter_map(|(one, other)| Some((one.rivalry(other)?, [one, other])));
            for (branches, pair) in open.filter(|(_, [one, other])| !are_apart(one, other, kind, 0)).take(SEARCHED) {
                let in_both = |value: &Value| self.consumer.accepts_at(&branches, value) == Some(true);
                if let Some(witness) =
                    self.witness(place, self.likely_overlaps(shape, kind, pair).into_iter().filter(in_both))
                {
                    let difference = self.wider(
                        place,
                        "a value may now match two branches of `oneOf`".into(),
                        "a value now matches two branches of `oneOf`".into(),
                    );
                    return Some(difference.shown_by(Some(witness)));
                }
                is_in_doubt |= pair.iter().all(|other| other.values().is_none());
            }
        }
        is_in_doubt.then(|| {
            place.difference(
                ChangeKind::Undecided,
                "it cannot be decided whether a value matches two branches of `oneOf`",
            )
        })
    }

    fn never_meets(&self, shape: &Shape<'a>, other: &Shape<'a>, kind: JsonType) -> bool {
        // Nobody sends a key that they were not told of.
        let needs_strange_key = || {
            let keys = shape.keys();
            !keys.is_empty() && !is_map(self.producer, shape) && other.required().iter().any(|key| !keys.contains(key))
        };
        (kind == JsonType::Object && needs_strange_key()) || are_apart(shape, other, kind, 0)
    }

    /// Whether the producer's `wide` allows every value of the consumer's `narrow`.
    fn lies_within(&mut self, place: &Place, narrow: &Shape<'a>, wide: &Shape<'a>, kind: JsonType) -> bool {
        let place = Place { producer: place.consumer.clone(), consumer: place.producer.clone() };
        let reversed = self.reversed();
        match kind {
            JsonType::Object | JsonType::Array => {
                wide.values().is_none()
                    && reversed
                        .containers(&place, kind, narrow, wide)
                        .iter()
                        .all(|difference| difference.kind == ChangeKind::Harmless)
            }
            _ => {
                let [own, theirs] = [narrow, wide].map(|shape| alone(shape, kind));
                (own == theirs || covers(&theirs, &own) == Some(true))
                    && reversed.opaque_difference(&place, narrow, wide).is_none()
            }
        }
    }

    /// Values of the producer's shape, as they are and with what the two branches want.
    fn likely_overlaps(&self, shape: &Shape<'a>, kind: JsonType, pair: [&Shape<'a>; 2]) -> Vec<Value> {
        let samples = |schema: &'a Schema, shape: &Shape<'a>| {
            let listed = shape.values().unwrap_or_default().into_iter().cloned();
            let made = [Fill::Required, Fill::All]
                .into_iter()
                .flat_map(|fill| Sampler::new(schema).of_type(shape, kind, "", fill, 0));
            listed.chain(made).collect::<Vec<_>>()
        };
        let (mut values, wanted) =
            (samples(self.producer, shape), pair.map(|other| samples(self.consumer, other)).concat());
        match kind {
            JsonType::Object => {
                let (keys, base) = (shape.keys(), values.first().cloned().unwrap_or(json!({})));
                values.extend(wanted.iter().filter_map(Value::as_object).map(|members| {
                    let mut object = base.clone();
                    members
                        .iter()
                        .filter(|(key, _)| keys.is_empty() || keys.contains(&key.as_str()))
                        .for_each(|(key, value)| object[key] = value.clone());
                    object
                }));
            }
            JsonType::Array => values.extend(wanted),
            _ => values.extend(wanted.into_iter().chain(self.likely_witnesses(shape, kind, &pair))),
        }
        values.extend(pair.iter().flat_map(|other| other.values().unwrap_or_default()).cloned());
        values
    }
}

/// Whether it is certain that no value of `kind` has both shapes, which may be of different schemas.
fn are_apart(one: &Shape<'_>, other: &Shape<'_>, kind: JsonType, depth: usize) -> bool {
    if let Some((own, theirs)) = one.values().zip(other.values()) {
        return !own.iter().any(|value| theirs.iter().any(|other| cmp::equal(value, other)));
    }
    let parts_are_apart = |own: Vec<Id>, theirs: Vec<Id>| {
        let shapes = Shape::alternatives(one.graph(), &own).zip(Shape::alternatives(other.graph(), &theirs));
        depth < TELLING_DEPTH
            && shapes.is_some_and(|(own, theirs)| {
                own.iter().all(|one| {
                    theirs.iter().all(|other| {
                        without_implied(one.types().intersect(other.types()))
                            .iter()
                            .all(|kind| are_apart(one, other, kind, depth + 1))
                    })
                })
            })
    };
    match kind {
        JsonType::Object => [one.required(), other.required()]
            .concat()
            .iter()
            .any(|key| parts_are_apart(one.property(key), other.property(key))),
        JsonType::Array => {
            let [(least, most), (their_least, their_most)] =
                [one.size_range("minItems", "maxItems"), other.size_range("minItems", "maxItems")];
            let (least, most) = (least.max(their_least), most.min(their_most));
            least > most || (least > 0 && parts_are_apart(one.item(0), other.item(0)))
        }
        JsonType::Null | JsonType::Boolean => false,
        _ => covers(&json!(false), &json!({"allOf": [alone(one, kind), alone(other, kind)]})) == Some(true),
    }
}
