//! Compares listed values, strings and numbers.

use jsonschema::JsonType;
use jsonschema::canonical::Containment;
use jsonschema::json::cmp;
use serde_json::{Value, json};

use super::ChangeKind;
use super::compare::Comparer;
use super::difference::{Difference, Party, Place};
use crate::base::json;
use crate::generate;
use crate::model::Side;
use crate::schema::shape::{Shape, type_of};

const OF_STRINGS: &[&str] = &["enum", "minLength", "maxLength", "pattern"];
const OF_NUMBERS: &[&str] = &["enum", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"];
const LONGEST_WITNESS: usize = 300;

impl<'a> Comparer<'a> {
    /// The producer sends one of `values`, so each can simply be tried.
    pub(super) fn listed_values(
        &self,
        place: &Place,
        sent: &Shape<'a>,
        values: &[&Value],
        expected: &[Shape<'a>],
    ) -> Vec<Difference> {
        let is_plainly_expected = |value: &Value| {
            let kind = type_of(value);
            let allows = |shape: &Shape<'a>| match shape.values() {
                Some(listed) => {
                    listed.iter().any(|other| cmp::equal(value, other)) && constraints(shape, kind).len() == 1
                }
                None => {
                    shape.types().contains(kind)
                        && constraints(shape, kind).is_empty()
                        && !value.is_object()
                        && !value.is_array()
                }
            };
            let of_kind: Vec<_> = expected.iter().filter(|shape| shape.types().contains(kind)).collect();
            matches!(of_kind[..], [only] if allows(only) && self.opaque_difference(place, sent, only).is_none())
        };
        let refused: Vec<Value> = values
            .iter()
            .filter(|value| !is_plainly_expected(value))
            .filter_map(|value| self.witness(place, [(*value).clone()]))
            .collect();
        let (nulls, others): (Vec<Value>, Vec<Value>) = refused.into_iter().partition(Value::is_null);
        let nullable = nulls.into_iter().map(|null| match self.side {
            Side::Output => {
                place.difference(ChangeKind::MadeNullable, "the value may now be null").shown_by(Some(null))
            }
            Side::Input => {
                place.difference(ChangeKind::InputNarrowed, "null is no longer accepted").shown_by(Some(null))
            }
        });
        let listed = json::cut(&others.iter().map(Value::to_string).collect::<Vec<_>>().join(", "), 120);
        let gained =
            || self.wider(place, format!("the value may now be {listed}"), format!("{listed} is no longer accepted"));
        nullable.chain(others.into_iter().next().map(|first| gained().shown_by(Some(first)))).collect()
    }

    /// A string or a number with no list of values.
    pub(super) fn scalar(
        &self,
        place: &Place,
        sent: &Shape<'a>,
        kind: JsonType,
        expected: &[Shape<'a>],
    ) -> Option<Difference> {
        let candidates: Vec<&Shape<'a>> = expected.iter().filter(|other| may_have(other, kind)).collect();
        let own = constraints(sent, kind);
        let demands_no_more = |other: &&Shape<'a>| {
            other.types().contains(kind) && constraints(other, kind).iter().all(|constraint| own.contains(constraint))
        };
        let verdict = match candidates.iter().any(demands_no_more) {
            true => Some(true),
            false => {
                let branches: Vec<_> =
                    candidates.iter().map(|other| alone(other, kind)).chain([json!(false)]).collect();
                covers(&json!({"anyOf": branches}), &alone(sent, kind))
            }
        };

        let tried = (verdict != Some(true)).then(|| self.likely_witnesses(sent, kind, &candidates));
        // `covers` knows nothing of formats, so where one rules values out, only a witness is proof.
        let (sendable, malformed) = split_by_format(sent, tried.unwrap_or_default());
        let witness = self.witness(place, sendable);
        if witness.is_some() || (verdict == Some(false) && malformed.is_empty()) {
            let (as_output, as_input) =
                match candidates.iter().any(|other| other.types().contains(kind) && other.values().is_none()) {
                    true => (
                        format!("the {kind} is less constrained than it was"),
                        format!("the {kind} is more constrained than it was"),
                    ),
                    false if candidates.iter().any(|other| other.values().is_some()) => (
                        format!("the value may now be any {kind}, not only a listed one"),
                        format!("only listed values are accepted now, not any {kind}"),
                    ),
                    false => (
                        format!("the value may now be of type {kind}"),
                        format!("a value of type {kind} is no longer accepted"),
                    ),
                };
            return Some(self.wider(place, as_output, as_input).shown_by(witness));
        }
        if verdict != Some(true) {
            return Some(place.difference(
                ChangeKind::Undecided,
                format!(
                    "the constraints of the {kind} have changed, and it cannot be decided whether one covers the other"
                ),
            ));
        }
        // A format is no constraint to a validator, but it is a type to generated code.
        let keeps_format = |other: &Shape<'a>| {
            other
                .text("format")
                .is_none_or(|format| sent.text("format").map_or(kind != JsonType::String, |own| own == format))
        };
        let doubt = |other: &&Shape<'a>| match keeps_format(other) {
            true => self.opaque_difference(place, sent, other),
            false => Some(place.difference(
                ChangeKind::Undecided,
                "the `format` has changed, which may change the type in generated code",
            )),
        };
        candidates.iter().map(doubt).collect::<Option<Vec<_>>>()?.pop()
    }

    /// The producer's own samples, and values just outside what the consumer allows.
    pub(super) fn likely_witnesses(&self, sent: &Shape<'a>, kind: JsonType, expected: &[&Shape<'a>]) -> Vec<Value> {
        let mut values = self.samples(Party::Producer, sent, kind);
        for shape in expected.iter().copied().chain([sent]) {
            if kind == JsonType::String {
                let (shortest, longest) = shape.size_range("minLength", "maxLength");
                let lengths = [shortest.saturating_sub(1), shortest, longest.saturating_add(1)]
                    .into_iter()
                    .filter(|length| *length <= LONGEST_WITNESS);
                values.extend(
                    lengths
                        .map(|length| "a".repeat(length))
                        .chain(["other", "A 1!", "1"].map(String::from))
                        .map(Value::from),
                );
            } else {
                values.extend(generate::edges(shape).chain([0.5, 1.5, 3.0, -1.0, 1e6 + 1.0]).map(generate::number));
            }
        }
        values
    }
}

/// Whether a shape has any value of `kind`. A whole number is a number.
pub(super) fn may_have(shape: &Shape<'_>, kind: JsonType) -> bool {
    shape.types().contains(kind) || (kind == JsonType::Number && shape.types().contains(JsonType::Integer))
}

/// The values that have the shape's `format`, and those that do not.
fn split_by_format(shape: &Shape<'_>, values: Vec<Value>) -> (Vec<Value>, Vec<Value>) {
    let format = shape.text("format").filter(|_| !values.is_empty());
    let validator = format
        .and_then(|format| jsonschema::options().should_validate_formats(true).build(&json!({"format": format})).ok());
    values.into_iter().partition(|value| validator.as_ref().is_none_or(|validator| validator.is_valid(value)))
}

/// The keywords of a shape that bear on values of one type.
fn constraints<'a>(shape: &Shape<'a>, kind: JsonType) -> Vec<(&'static str, &'a Value)> {
    let keywords = match kind {
        JsonType::String => OF_STRINGS,
        JsonType::Integer | JsonType::Number => OF_NUMBERS,
        _ => &["enum"],
    };
    keywords.iter().flat_map(|keyword| shape.all(keyword).map(|value| (*keyword, value))).collect()
}

/// A schema of its own for a shape's values of one type.
pub(super) fn alone(shape: &Shape<'_>, kind: JsonType) -> Value {
    let kind = if shape.types().contains(kind) { kind } else { JsonType::Integer };
    let parts = constraints(shape, kind).into_iter().map(|(keyword, value)| json!({keyword: value}));
    json!({"allOf": parts.chain([json!({"type": kind.as_str()})]).collect::<Vec<_>>()})
}

/// Whether `wide` allows all that `narrow` does, if the library can tell.
pub(super) fn covers(wide: &Value, narrow: &Value) -> Option<bool> {
    match jsonschema::canonicalize(wide).ok()?.covers(&jsonschema::canonicalize(narrow).ok()?).ok()? {
        Containment::Yes => Some(true),
        Containment::No => Some(false),
        Containment::Unknown(_) => None,
    }
}
