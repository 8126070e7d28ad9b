//! One way in which two schemas differ at a place.

use std::collections::HashSet;

use serde_json::Value;

use super::ChangeKind;
use crate::base::json::pointer;
use crate::schema::graph::Id;

/// How many further uses of changed definitions are listed. Definitions that use each other have no end of them.
const MAX_REPEATS: usize = 1000;
const UNLISTED: &str = "a changed definition is used in more places than can be listed";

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

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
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

    /// Whether it says that the producer allows a value which the consumer does not.
    pub fn is_widening(&self) -> bool {
        matches!(self.kind, ChangeKind::OutputWidened | ChangeKind::InputNarrowed | ChangeKind::MadeNullable)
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

/// Each difference once, the breaks first. Repeats past the limit become one difference of their kind,
/// so that accepting the listed ones hides nothing.
pub fn tidied(place: &Place, mut differences: Vec<Difference>) -> Vec<Difference> {
    let mut seen = HashSet::new();
    differences.retain(|difference| {
        difference.message == UNLISTED || seen.insert((difference.pointer.clone(), difference.message.clone()))
    });
    differences.sort_by_key(|difference| (!difference.breaks(), difference.kind == ChangeKind::Harmless));
    let (mut origins, mut repeats, mut unlisted) = (HashSet::new(), 0, Vec::new());
    differences.retain(|difference| {
        let is_first = origins.insert((difference.producer, difference.consumer, difference.message.clone()));
        repeats += usize::from(!is_first);
        let is_kept = difference.message != UNLISTED && (is_first || repeats <= MAX_REPEATS);
        if !is_kept && !unlisted.contains(&difference.kind) {
            unlisted.push(difference.kind);
        }
        is_kept
    });
    unlisted.retain(|kind| *kind != ChangeKind::Harmless);
    differences.extend(unlisted.into_iter().map(|kind| place.difference(kind, UNLISTED)));
    differences
}
