//! Compares objects, key by key.

use std::collections::HashMap;

use indexmap::IndexSet;
use jsonschema::JsonType;
use serde_json::{Value, json};

use super::ChangeKind;
use super::compare::Comparer;
use super::difference::{Difference, Party, Place};
use crate::base::json::{self, pointer};
use crate::model::Side;
use crate::schema::Schema;
use crate::schema::graph::{Id, Subschema};
use crate::schema::shape::Shape;

/// A key that no schema declares.
const OTHER_KEY: &str = "undeclared-key";

/// The keys that only one of two objects has.
struct Unmatched<'a> {
    /// The producer's, by what is left of a name in any naming style.
    gained: HashMap<String, &'a str>,
    lost: usize,
}

impl<'a> Comparer<'a> {
    pub(super) fn objects(&mut self, place: &Place, sent: &Shape<'a>, expected: &Shape<'a>) -> Vec<Difference> {
        let (sent_keys, expected_keys) = (present_keys(self.producer, sent), present_keys(self.consumer, expected));
        let [always_sent, needed] = [sent, expected].map(|shape| IndexSet::<&str>::from_iter(shape.required()));
        let gained: Vec<&str> = sent_keys.difference(&expected_keys).copied().collect();
        let unmatched = Unmatched {
            gained: gained.iter().rev().map(|key| (json::bare_name(key), *key)).collect(),
            lost: expected_keys.difference(&sent_keys).count(),
        };
        let mut differences = Vec::new();
        let mut required_lists = None;
        // A key may be required though it is not allowed, and then no object is.
        for key in expected_keys.union(&needed) {
            let inner = Place { producer: sent.property(key), consumer: expected.property(key) };
            let is_lacking = needed.contains(key) && !always_sent.contains(key);
            let mut found = match (sent_keys.contains(key), self.side) {
                _ if !expected_keys.contains(key) => Vec::new(),
                (true, _) => self.compare(&inner),
                (false, Side::Output) => vec![self.lost_field(key, &inner, sent, &unmatched)],
                (false, Side::Input) if is_map(self.producer, sent) => self.compare(&inner),
                (false, Side::Input) => vec![inner.difference(ChangeKind::Harmless, "")],
            };
            if is_lacking && (sent_keys.contains(key) || self.side == Side::Input || found.is_empty()) {
                let (kind, message) = match self.side {
                    Side::Output => (ChangeKind::MadeOptional, format!("the field `{key}` is no longer required")),
                    Side::Input => (ChangeKind::MadeRequired, format!("the argument `{key}` is now required")),
                };
                let lists = required_lists.get_or_insert_with(|| {
                    [&needed, &always_sent].map(|keys| format!("\"required\": {}", json::brief(&json!(keys))))
                });
                found.insert(0, Difference { declarations: Some(lists.clone()), ..inner.difference(kind, message) });
            }
            for difference in found {
                let is_absence = is_lacking && difference.pointer.is_empty() && !difference.is_widening();
                differences.push(match is_absence {
                    true => difference.under(key, |_, _| None).shown_by(self.object(Party::Producer, sent)),
                    false => self.inside_object(difference, key, sent, expected),
                });
            }
        }
        let (is_map, lists_properties) = (is_map(self.consumer, expected), lists_properties(self.consumer, expected));
        for key in gained {
            let inner = Place { producer: sent.property(key), consumer: expected.property(key) };
            let undeclared = |difference: Difference| Difference { consumer: None, ..difference };
            let found = match (is_closed(self.consumer, &inner.consumer), self.side) {
                (true, side) if side == Side::Input || self.is_literal => {
                    let refused = inner
                        .difference(ChangeKind::InputNarrowed, format!("the argument `{key}` is no longer accepted"));
                    vec![undeclared(refused.shown_by(self.value_for(Party::Producer, &inner.producer)))]
                }
                (false, _) if is_map => {
                    self.compare(&inner).into_iter().chain([inner.difference(ChangeKind::Harmless, "")]).collect()
                }
                (false, Side::Input) if lists_properties => {
                    vec![undeclared(inner.difference(
                        ChangeKind::Undecided,
                        format!(
                            "the argument `{key}` is no longer declared: it is still accepted, but may now be ignored"
                        ),
                    ))]
                }
                _ => vec![inner.difference(ChangeKind::Harmless, "")],
            };
            differences.extend(found.into_iter().map(|difference| self.inside_object(difference, key, sent, expected)));
        }
        differences.extend(self.other_keys(place, sent, expected));
        differences.extend(self.key_names(sent, &sent_keys, expected));
        differences.extend(self.sizes(place, sent, expected, ["minProperties", "maxProperties"], always_sent.len()));
        differences
    }

    /// An output field that the producer no longer declares.
    fn lost_field(
        &mut self,
        key: &str,
        inner: &Place,
        sent: &Shape<'a>,
        Unmatched { gained, lost }: &Unmatched<'a>,
    ) -> Difference {
        let mut has_same_type = |new: &str| {
            self.compare(&Place { producer: sent.property(new), consumer: inner.consumer.clone() }).is_empty()
        };
        let only = || gained.values().next().filter(|only| gained.len() == 1 && *lost == 1 && has_same_type(only));
        let successor = gained.get(&json::bare_name(key)).or_else(only);
        let difference = match successor {
            Some(new) => Difference {
                producer: sent.property(new).first().copied(),
                ..inner.difference(
                    ChangeKind::FieldRenamed,
                    format!("the field `{key}` is gone, and seems to be `{new}` now"),
                )
            },
            None => Difference {
                producer: None,
                ..inner.difference(ChangeKind::FieldRemoved, format!("the field `{key}` is gone"))
            },
        };
        Difference {
            witness: self.value_for(Party::Consumer, &inner.consumer).map(|value| (value, Party::Consumer)),
            ..difference
        }
    }

    /// The values under keys that neither side declares.
    fn other_keys(&mut self, place: &Place, sent: &Shape<'a>, expected: &Shape<'a>) -> Vec<Difference> {
        let patterns = |shape: &Shape<'a>| {
            shape
                .members()
                .flat_map(|member| member.pattern_properties.iter().cloned())
                .collect::<std::collections::BTreeMap<_, _>>()
        };
        let (sent_patterns, expected_patterns) = (patterns(sent), patterns(expected));
        if !sent_patterns.keys().eq(expected_patterns.keys()) {
            return vec![place.difference(ChangeKind::Undecided, "the patterns of `patternProperties` have changed")];
        }
        let mut differences = Vec::new();
        for (sent, expected) in sent_patterns.values().zip(expected_patterns.values()) {
            let found = self.compare(&Place { producer: vec![*sent], consumer: vec![*expected] });
            differences.extend(found.into_iter().map(|difference| difference.under(pointer::EACH, |_, _| None)));
        }
        let inner = Place { producer: sent.other_properties(), consumer: expected.other_properties() };
        let found =
            match (is_closed(self.producer, &inner.producer), is_closed(self.consumer, &inner.consumer), self.side) {
                (true, ..) => Vec::new(),
                // A caller does not read a field that it does not know, so an open output is as good as a new field.
                (false, true, Side::Output) if !self.is_literal => vec![inner.difference(ChangeKind::Harmless, "")],
                (false, true, _) => {
                    let closed = inner
                        .difference(ChangeKind::InputNarrowed, "keys that are not declared are no longer accepted");
                    vec![closed.shown_by(self.value_for(Party::Producer, &inner.producer))]
                }
                (false, false, _) => self.compare(&inner),
            };
        let wrap = |difference: Difference| {
            difference.under(pointer::EACH, |value, party| self.object_with(party, sent, expected, OTHER_KEY, value))
        };
        differences.into_iter().chain(found.into_iter().map(wrap)).collect()
    }

    /// The keys themselves, where the consumer has `propertyNames`.
    fn key_names(&mut self, sent: &Shape<'a>, sent_keys: &IndexSet<&str>, expected: &Shape<'a>) -> Vec<Difference> {
        let names = Place { producer: sent.property_names(), consumer: expected.property_names() };
        if names.consumer.is_empty() {
            return Vec::new();
        }
        let shapes = Shape::alternatives(self.producer.graph(), &names.producer)
            .zip(Shape::alternatives(self.consumer.graph(), &names.consumer));
        let Some((own, theirs)) = shapes else {
            return vec![names.difference(ChangeKind::Undecided, "the schemas are too large to compare here")];
        };
        let has_patterns = sent.members().any(|member| !member.pattern_properties.is_empty());
        let has_only_these = !has_patterns && is_closed(self.producer, &sent.other_properties());
        let keys: Vec<Value> = sent_keys.iter().map(|key| json!(key)).collect();
        let of_shape = |shape: &Shape<'a>| match shape.values() {
            _ if has_only_these => self.listed_values(&names, shape, &keys.iter().collect::<Vec<_>>(), &theirs),
            Some(values) => self.listed_values(&names, shape, &values, &theirs),
            None => self.scalar(&names, shape, JsonType::String, &theirs).into_iter().collect(),
        };
        let found: Vec<Difference> =
            own.iter().filter(|shape| shape.types().contains(JsonType::String)).flat_map(of_shape).collect();
        let of_object = |difference: Difference| {
            let message = format!("`propertyNames` has changed: {}", difference.message.replace("the value", "a key"));
            Difference { message, ..difference }.under(pointer::EACH, |key, party| {
                let value = self.value_for(party, &sent.property(key.as_str()?))?;
                self.object_with(party, sent, expected, key.as_str()?, value)
            })
        };
        found.into_iter().map(of_object).collect()
    }

    fn inside_object(
        &mut self,
        difference: Difference,
        key: &str,
        sent: &Shape<'a>,
        expected: &Shape<'a>,
    ) -> Difference {
        difference.under(key, |value, party| self.object_with(party, sent, expected, key, value))
    }

    fn object_with(
        &mut self,
        party: Party,
        sent: &Shape<'a>,
        expected: &Shape<'a>,
        key: &str,
        value: Value,
    ) -> Option<Value> {
        let mut object = self.object(party, if party == Party::Producer { sent } else { expected })?;
        object[key] = value;
        Some(object)
    }
}

/// Whether no value at all conforms.
pub(super) fn is_closed(schema: &Schema, ids: &[Id]) -> bool {
    Shape::alternatives(schema.graph(), ids).is_some_and(|shapes| shapes.is_empty())
}

/// Whether keys that are not declared have a type of their own.
pub(super) fn is_map(schema: &Schema, shape: &Shape<'_>) -> bool {
    let values = Shape::alternatives(schema.graph(), &shape.other_properties()).unwrap_or_default();
    let says_something = |value: &Shape<'_>| value.members().any(Subschema::has_demands);
    values.iter().any(says_something) || shape.members().any(|member| !member.pattern_properties.is_empty())
}

/// Whether the shape says which keys it reads, even if that is none, rather than being any object.
fn lists_properties(schema: &Schema, shape: &Shape<'_>) -> bool {
    let has_list = |at: &str| schema.document().pointer(&pointer::join(at, "properties")).is_some();
    !shape.keys().is_empty() || shape.members().any(|member| has_list(&member.pointer))
}

/// The keys that the shape names and allows.
fn present_keys<'a>(schema: &Schema, shape: &Shape<'a>) -> IndexSet<&'a str> {
    shape.keys().into_iter().filter(|key| !is_closed(schema, &shape.property(key))).collect()
}
