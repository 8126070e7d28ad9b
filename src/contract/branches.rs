//! Finds, for each object or array of a union, the branch of the other schema that it is meant to be.

use std::cmp::Reverse;
use std::collections::{BTreeSet, VecDeque};

use jsonschema::JsonType;

use super::ChangeKind;
use super::compare::Comparer;
use super::difference::{Difference, Party, Place};
use crate::base::json::pointer;
use crate::model::Side;
use crate::schema::coverage::shape_name;
use crate::schema::shape::Shape;

/// How many objects and arrays of a branch are looked into for its outline.
const OUTLINED: usize = 40;

struct Branch<'s, 'a> {
    /// Among all the shapes of its place.
    index: usize,
    shape: &'s Shape<'a>,
    keys: Vec<&'a str>,
    /// The pointers of its first fields, by which it is known after a change.
    outline: BTreeSet<String>,
}

/// A branch of the consumer, and how one of the producer differs from it.
struct Match<'s, 'a> {
    other: &'s Branch<'s, 'a>,
    differences: Vec<Difference>,
    breaks: usize,
    shared_keys: usize,
}

impl<'a> Comparer<'a> {
    /// The differences of each shape in `sent` that has values of `kind`, with its index.
    pub(super) fn branches(
        &mut self,
        place: &Place,
        kind: JsonType,
        sent: &[Shape<'a>],
        expected: &[Shape<'a>],
    ) -> Vec<(usize, Vec<Difference>)> {
        let count = |shapes: &[Shape<'a>]| shapes.iter().filter(|shape| shape.types().contains(kind)).count();
        if count(expected) == 0 {
            return Vec::new();
        }
        let is_union = count(sent) > 1 || count(expected) > 1;
        let [sent, expected] = [sent, expected].map(|shapes| branches_of(shapes, kind, is_union));
        let matches: Vec<_> = sent.iter().map(|own| self.matches(place, kind, own, &expected, is_union)).collect();
        let forerunners = if self.side == Side::Output { forerunners(&sent, &matches) } else { vec![None; sent.len()] };
        let judge = |((own, matches), forerunner): ((&Branch<'_, 'a>, Vec<_>), _)| {
            let differences = self.against_best(place, own, matches, forerunner, is_union).unwrap_or_else(|| {
                let member = shape_name(own.shape);
                let difference = self.wider(
                    place,
                    format!("the union has gained the member {member}"),
                    format!("the member {member} of the union is no longer accepted"),
                );
                vec![difference.shown_by(self.witness(place, self.samples(Party::Producer, own.shape, kind)))]
            });
            (own.index, differences)
        };
        sent.iter().zip(matches).zip(forerunners).map(judge).collect()
    }

    /// Compares two objects, or two arrays.
    pub(super) fn containers(
        &mut self,
        place: &Place,
        kind: JsonType,
        sent: &Shape<'a>,
        expected: &Shape<'a>,
    ) -> Vec<Difference> {
        let mut differences = if kind == JsonType::Object {
            self.objects(place, sent, expected)
        } else {
            self.arrays(place, sent, expected)
        };
        differences.extend(self.opaque_difference(place, sent, expected));
        differences
    }

    fn matches<'s>(
        &mut self,
        place: &Place,
        kind: JsonType,
        own: &Branch<'_, 'a>,
        expected: &'s [Branch<'s, 'a>],
        is_union: bool,
    ) -> Vec<Match<'s, 'a>> {
        let tags: Vec<_> =
            own.keys.iter().filter(|_| is_union).filter_map(|key| Some((key, own.shape.tag(key)?))).collect();
        let has_other_tag =
            |other: &Shape<'a>| tags.iter().any(|(key, tag)| other.enums(key).any(|theirs| !theirs.contains(tag)));
        let compare = |other: &'s Branch<'s, 'a>| {
            let differences = self.containers(place, kind, own.shape, other.shape);
            let breaks = differences.iter().filter(|difference| difference.breaks()).count();
            Match {
                other,
                differences,
                breaks,
                shared_keys: own.keys.iter().filter(|key| other.shape.declares(key)).count(),
            }
        };
        expected.iter().filter(|other| !has_other_tag(other.shape)).map(compare).collect()
    }

    /// `None` if the branch is like none of the consumer's.
    fn against_best(
        &self,
        place: &Place,
        own: &Branch<'_, 'a>,
        mut matches: Vec<Match<'_, 'a>>,
        forerunner: Option<usize>,
        is_union: bool,
    ) -> Option<Vec<Difference>> {
        // A branch that merely does not know the changed field is no excuse: callers read it by the one that does.
        if let Some(forerunner) = forerunner.map(|index| matches[index].other) {
            matches.retain(|found| found.other.outline.is_superset(&forerunner.outline));
        }
        let others: Vec<&Shape<'a>> = matches.iter().map(|found| found.other.shape).collect();
        let best = matches
            .into_iter()
            .min_by_key(|found| (found.breaks, Reverse(found.shared_keys), found.differences.len()))?;
        if is_union && best.breaks > 0 && is_stranger(own, &best) {
            return None;
        }
        let mut differences = best.differences;
        // Several branches may together allow what none does alone.
        for difference in differences.iter_mut().filter(|difference| others.len() > 1 && difference.is_widening()) {
            let is_allowed = |value| {
                self.consumer.accepts_at(&place.consumer, value) == Some(true)
                    && others.iter().any(|other| self.consumer.accepts_at(other.ids(), value) == Some(true))
            };
            if difference.witness.as_ref().is_some_and(|(value, _)| is_allowed(value)) {
                (difference.kind, difference.message) =
                    (ChangeKind::Undecided, "the branches of the union are divided differently".into());
            }
        }
        Some(differences)
    }
}

fn branches_of<'s, 'a>(shapes: &'s [Shape<'a>], kind: JsonType, is_union: bool) -> Vec<Branch<'s, 'a>> {
    let of_kind =
        shapes.iter().enumerate().filter(|(_, shape)| shape.types().contains(kind) && shape.values().is_none());
    of_kind
        .map(|(index, shape)| Branch {
            index,
            shape,
            keys: shape.keys(),
            outline: if is_union { outline(shape) } else { BTreeSet::new() },
        })
        .collect()
}

fn outline(shape: &Shape<'_>) -> BTreeSet<String> {
    let (mut pointers, mut open) = (BTreeSet::new(), VecDeque::from([(String::new(), shape.clone())]));
    for _ in 0..OUTLINED {
        let Some((at, shape)) = open.pop_front() else { break };
        let fields: Vec<_> =
            shape.keys().into_iter().map(|key| (pointer::join(&at, key), shape.property(key))).collect();
        pointers.extend(fields.iter().map(|(at, _)| at.clone()));
        let each = [shape.item(0), shape.other_properties()].map(|ids| (pointer::join(&at, pointer::EACH), ids));
        for (at, ids) in fields.into_iter().chain(each).filter(|(_, ids)| !ids.is_empty()) {
            let inner = Shape::alternatives(shape.graph(), &ids).unwrap_or_default().into_iter();
            let is_container =
                |inner: &Shape<'_>| inner.types().contains(JsonType::Object) || inner.types().contains(JsonType::Array);
            open.extend(inner.filter(is_container).take(OUTLINED).map(|inner| (at.clone(), inner)));
        }
    }
    pointers
}

fn is_stranger(own: &Branch<'_, '_>, found: &Match<'_, '_>) -> bool {
    found.shared_keys == 0 && !own.keys.is_empty() && !found.other.keys.is_empty()
}

/// For each new branch, which of its matches it grew out of. The most alike pair first, and each is taken once.
fn forerunners(sent: &[Branch<'_, '_>], matches: &[Vec<Match<'_, '_>>]) -> Vec<Option<usize>> {
    let mut pairs = Vec::new();
    for (own_index, (own, matches)) in sent.iter().zip(matches).enumerate() {
        for (index, found) in matches.iter().enumerate().filter(|(_, found)| !is_stranger(own, found)) {
            let distance = own.outline.symmetric_difference(&found.other.outline).count();
            pairs.push(((distance, found.breaks, found.differences.len()), own_index, index));
        }
    }
    pairs.sort_unstable();
    let (mut forerunners, mut taken) = (vec![None; sent.len()], BTreeSet::new());
    for (_, own, index) in pairs {
        if forerunners[own].is_none() && taken.insert(matches[own][index].other.index) {
            forerunners[own] = Some(index);
        }
    }
    forerunners
}
