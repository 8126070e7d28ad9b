//! Compares objects and arrays, part by part.

use jsonschema::JsonType;
use serde_json::{Value, json};

use super::ChangeKind;
use super::compare::{Comparer, Difference, Party, Place};
use crate::base::json::{self, pointer};
use crate::model::Side;
use crate::schema::Schema;
use crate::schema::graph::Id;
use crate::schema::shape::Shape;

/// A key that no schema declares.
const OTHER_KEY: &str = "undeclared-key";
const LONGEST_WITNESS: usize = 20;

impl<'a> Comparer<'a> {
    pub(super) fn objects(&mut self, place: &Place, sent: &Shape<'a>, expected: &Shape<'a>) -> Vec<Difference> {
        let (sent_keys, expected_keys) = (present_keys(self.producer, sent), present_keys(self.consumer, expected));
        let (always_sent, needed) = (sent.required(), expected.required());
        let mut differences = Vec::new();
        for key in &expected_keys {
            let inner = Place { producer: sent.property(key), consumer: expected.property(key) };
            let is_lacking = needed.contains(key) && !always_sent.contains(key);
            let mut found = match (sent_keys.contains(key), self.side) {
                (true, _) => self.compare(&inner),
                (false, Side::Output) => {
                    let unmatched = |own: &[&'a str], theirs: &[&str]| {
                        own.iter().copied().filter(|key| !theirs.contains(key)).collect::<Vec<_>>()
                    };
                    vec![self.lost_field(
                        key,
                        &inner,
                        sent,
                        &unmatched(&sent_keys, &expected_keys),
                        unmatched(&expected_keys, &sent_keys).len(),
                    )]
                }
                (false, Side::Input) if is_map(self.producer, sent) => self.compare(&inner),
                (false, Side::Input) => vec![inner.difference(ChangeKind::Harmless, "")],
            };
            if is_lacking && (sent_keys.contains(key) || self.side == Side::Input) {
                let (kind, message) = match self.side {
                    Side::Output => (ChangeKind::MadeOptional, format!("the field `{key}` is no longer required")),
                    Side::Input => (ChangeKind::MadeRequired, format!("the argument `{key}` is now required")),
                };
                let declarations =
                    Some([&needed, &always_sent].map(|keys| format!("\"required\": {}", json::brief(&json!(keys)))));
                found.insert(0, Difference { declarations, ..inner.difference(kind, message) });
            }
            for difference in found {
                let is_absence = is_lacking
                    && difference.pointer.is_empty()
                    && !matches!(
                        difference.kind,
                        ChangeKind::OutputWidened | ChangeKind::InputNarrowed | ChangeKind::MadeNullable
                    );
                let difference = self.inside_object(difference, key, sent, expected);
                differences.push(if is_absence {
                    difference.shown_by(self.object(Party::Producer, sent))
                } else {
                    difference
                });
            }
        }
        for key in sent_keys.iter().filter(|key| !expected_keys.contains(key)) {
            let inner = Place { producer: sent.property(key), consumer: expected.property(key) };
            let undeclared = |difference: Difference| Difference { consumer: None, ..difference };
            let found = match (is_closed(self.consumer, &inner.consumer), self.side) {
                (true, Side::Input) => {
                    let refused = inner
                        .difference(ChangeKind::InputNarrowed, format!("the argument `{key}` is no longer accepted"));
                    vec![undeclared(refused.shown_by(self.value_for(Party::Producer, &inner.producer)))]
                }
                (false, _) if is_map(self.consumer, expected) => {
                    self.compare(&inner).into_iter().chain([inner.difference(ChangeKind::Harmless, "")]).collect()
                }
                (false, Side::Input) if lists_properties(self.consumer, expected) => {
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
        differences.extend(self.sizes(place, sent, expected, ["minProperties", "maxProperties"], always_sent.len()));
        differences
    }

    /// An output field that the producer no longer declares. `new_keys` are those that only it does.
    fn lost_field(&mut self, key: &str, inner: &Place, sent: &Shape<'a>, new_keys: &[&str], lost: usize) -> Difference {
        let respelt = new_keys.iter().find(|new| json::bare_name(new) == json::bare_name(key));
        let mut has_same_type = |new: &str| {
            self.compare(&Place { producer: sent.property(new), consumer: inner.consumer.clone() }).is_empty()
        };
        let successor =
            respelt.or(new_keys.first().filter(|only| new_keys.len() == 1 && lost == 1 && has_same_type(only)));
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
                (false, true, Side::Output) => vec![inner.difference(ChangeKind::Harmless, "")],
                (false, true, Side::Input) => {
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

    pub(super) fn arrays(&mut self, place: &Place, sent: &Shape<'a>, expected: &Shape<'a>) -> Vec<Difference> {
        let tuple_length = sent.tuple_length().max(expected.tuple_length());
        let (_, most_sent) = sent.size_range("minItems", "maxItems");
        let mut differences = Vec::new();
        for index in (0..=tuple_length).take(most_sent) {
            let segment = if index < tuple_length { index.to_string() } else { pointer::EACH.to_owned() };
            for difference in self.compare(&Place { producer: sent.item(index), consumer: expected.item(index) }) {
                differences.push(difference.under(&segment, |value, party| {
                    let shape = if party == Party::Producer { sent } else { expected };
                    let mut items =
                        self.array(party, shape, shape.size_range("minItems", "maxItems").0.max(index + 1))?;
                    items[index] = value;
                    Some(items)
                }));
            }
        }
        let is_unique = |shape: &Shape<'a>| shape.all("uniqueItems").any(|unique| unique == true);
        if is_unique(expected) && !is_unique(sent) && most_sent > 1 {
            let repeats =
                self.wider(place, "items may now repeat".into(), "repeated items are no longer accepted".into());
            differences.push(repeats.shown_by(self.array(Party::Producer, sent, 2)));
        }
        differences.extend(self.sizes(place, sent, expected, ["minItems", "maxItems"], 0));
        differences
    }

    /// `certain` is a size that the producer reaches whatever its keywords say.
    fn sizes(
        &self,
        place: &Place,
        sent: &Shape<'a>,
        expected: &Shape<'a>,
        [least, most]: [&'static str; 2],
        certain: usize,
    ) -> Option<Difference> {
        let ((fewest_sent, mut most_sent), (fewest, most_expected)) =
            (sent.size_range(least, most), expected.size_range(least, most));
        if most == "maxItems" && is_closed(self.producer, &sent.item(sent.tuple_length())) {
            most_sent = most_sent.min(sent.tuple_length());
        }
        let (keyword, size) = match () {
            () if fewest_sent.max(certain) < fewest => (least, fewest_sent),
            () if most_sent > most_expected => (most, most_expected + 1),
            () => return None,
        };
        let witness = if most == "maxItems" {
            self.array(Party::Producer, sent, size)
        } else {
            self.object(Party::Producer, sent)
        };
        Some(
            self.wider(place, format!("`{keyword}` has loosened"), format!("`{keyword}` has tightened"))
                .shown_by(witness),
        )
    }

    fn inside_object(&self, difference: Difference, key: &str, sent: &Shape<'a>, expected: &Shape<'a>) -> Difference {
        difference.under(key, |value, party| self.object_with(party, sent, expected, key, value))
    }

    fn object(&self, party: Party, shape: &Shape<'a>) -> Option<Value> {
        self.samples(party, shape, JsonType::Object).into_iter().next()
    }

    fn object_with(
        &self,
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

    fn array(&self, party: Party, shape: &Shape<'a>, length: usize) -> Option<Value> {
        (length <= LONGEST_WITNESS)
            .then(|| (0..length).map(|index| self.value_for(party, &shape.item(index))).collect())?
    }
}

/// Whether no value at all conforms.
fn is_closed(schema: &Schema, ids: &[Id]) -> bool {
    Shape::alternatives(schema.graph(), ids).is_some_and(|shapes| shapes.is_empty())
}

/// Whether keys that are not declared have a type of their own.
fn is_map(schema: &Schema, shape: &Shape<'_>) -> bool {
    let values = Shape::alternatives(schema.graph(), &shape.other_properties()).unwrap_or_default();
    values.iter().any(|value| value.types() != jsonschema::JsonTypeSet::all())
        || shape.members().any(|member| !member.pattern_properties.is_empty())
}

/// Whether the shape says which keys it reads, even if that is none, rather than being any object.
fn lists_properties(schema: &Schema, shape: &Shape<'_>) -> bool {
    let has_list = |at: &str| schema.document().pointer(&pointer::join(at, "properties")).is_some();
    !shape.keys().is_empty() || shape.members().any(|member| has_list(&member.pointer))
}

/// The keys that the shape names and allows.
fn present_keys<'a>(schema: &Schema, shape: &Shape<'a>) -> Vec<&'a str> {
    shape.keys().into_iter().filter(|key| !is_closed(schema, &shape.property(key))).collect()
}
