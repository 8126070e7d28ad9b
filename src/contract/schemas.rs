//! The changes between two versions of one schema.

use serde_json::Value;

use super::compare::Comparer;
use super::difference::{Difference, Party};
use super::{ChangeKind, ContractChange, bare};
use crate::base::json::{self, pointer};
use crate::model::{Side, Version, Witness};
use crate::schema::{Formats, Schema};

pub fn schema_changes(tool: &str, side: Side, old: &Value, new: &Value) -> Vec<ContractChange> {
    let change = |kind, message: String| ContractChange { side, ..ContractChange::new(Some(tool), kind, message) };
    let Some((old, new)) = (old != new).then(|| (bare(old), bare(new))).filter(|(old, new)| old != new) else {
        return Vec::new();
    };
    let (old, new) = match (Schema::compile(&old, Formats::Annotate), Schema::compile(&new, Formats::Annotate)) {
        (Ok(old), Ok(new)) => (old, new),
        (Err(fault), _) | (_, Err(fault)) => {
            let message = format!(
                "the schema has changed, and one version cannot be read at {}: {}",
                pointer::shown(&fault.pointer),
                fault.reason
            );
            return vec![ContractChange {
                old: Some(json::brief(&old)),
                new: Some(json::brief(&new)),
                ..change(ChangeKind::Undecided, message)
            }];
        }
    };
    // Results flow from the new server to old callers, and arguments the other way.
    let (producer, consumer, producer_version) =
        if side == Side::Output { (&new, &old, Version::New) } else { (&old, &new, Version::Old) };
    let mut differences = Comparer::new(producer, consumer, side, true).run();
    // A type that is used at several depths is reported by its first use, so that must be the plainest.
    differences.sort_by_cached_key(|difference| pointer::segments(&difference.pointer).count());
    if differences.is_empty() {
        let differs_backwards = !Comparer::new(consumer, producer, side, false).run().is_empty();
        return differs_backwards.then(|| change(ChangeKind::Harmless, String::new())).into_iter().collect();
    }
    let describe = |difference: Difference| {
        let mut places = [(consumer, difference.consumer), (producer, difference.producer)];
        places.rotate_left(usize::from(side == Side::Input));
        let witness = difference.witness.map(|(value, party)| match (party, producer_version) {
            (Party::Producer, Version::New) | (Party::Consumer, Version::Old) => (value, Version::New, &new, &old),
            _ => (value, Version::Old, &old, &new),
        });
        let confirmed = witness.filter(|(value, _, allowing, refusing)| {
            allowing.accepts(value) == Some(true) && refusing.accepts(value) == Some(false)
        });
        let schema_pointers = places.map(|(schema, id)| Some(schema.graph()[id?].pointer.clone()));
        let [old, new] = places.map(|(schema, id)| id.map_or("(not declared)".to_owned(), |id| excerpt(schema, id)));
        let [old, new] = difference.declarations.map_or([old, new], |[consumer, producer]| {
            if side == Side::Output { [consumer, producer] } else { [producer, consumer] }
        });
        ContractChange {
            pointer: Some(difference.pointer),
            old: Some(old),
            new: Some(new),
            witness: confirmed.map(|(value, allowed_by, ..)| Witness { value: value.to_string().into(), allowed_by }),
            schema_pointers,
            ..change(difference.kind, difference.message)
        }
    };
    differences.into_iter().map(describe).collect()
}

/// A subschema as it is declared, through a `$ref` that stands alone.
fn excerpt(schema: &Schema, id: crate::schema::graph::Id) -> String {
    let declared = schema
        .graph()
        .with_conjuncts(id)
        .into_iter()
        .filter_map(|id| schema.document().pointer(&schema.graph()[id].pointer));
    let is_reference =
        |value: &&Value| value.as_object().is_some_and(|keywords| keywords.len() == 1 && keywords.contains_key("$ref"));
    declared.clone().find(|value| !is_reference(value)).or(declared.last()).map(json::brief).unwrap_or_default()
}
