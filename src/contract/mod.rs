//! Snapshots of tools' declarations, and what has changed between two of them for a typed caller.

mod baseline;
mod compare;
mod containers;
mod scalars;
mod snapshot;
#[cfg(test)]
mod tests;

use serde_json::Value;

use crate::base::json::{self, pointer};
use crate::model::{Declaration, Side, Version, Witness};
use crate::schema::{Formats, Schema, walk};
use compare::{Comparer, Difference, Party};

pub use baseline::{Baseline, Located};
pub use snapshot::{Snapshot, Tools};

/// Keywords that say nothing of which values conform.
const ANNOTATIONS: [&str; 7] = ["description", "title", "default", "examples", "example", "$comment", "deprecated"];
const HINTS: [&str; 4] = ["readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"];

#[derive(Clone, Debug)]
pub struct Change {
    /// `None` for the summary of the harmless changes.
    pub tool: Option<String>,
    pub side: Side,
    pub kind: ChangeKind,
    pub pointer: Option<String>,
    pub message: String,
    pub old: Option<String>,
    pub new: Option<String>,
    pub witness: Option<Witness>,
    /// The place in the old and in the new schema.
    pub schema_pointers: [Option<String>; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChangeKind {
    ToolRemoved,
    SchemaRemoved,
    FieldRemoved,
    FieldRenamed,
    MadeOptional,
    MadeNullable,
    OutputWidened,
    MadeRequired,
    InputNarrowed,
    NoLongerReadOnly,
    Undecided,
    Harmless,
}

impl ChangeKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::ToolRemoved => "tool-removed",
            Self::SchemaRemoved => "schema-removed",
            Self::FieldRemoved => "field-removed",
            Self::FieldRenamed => "field-renamed",
            Self::MadeOptional => "made-optional",
            Self::MadeNullable => "made-nullable",
            Self::OutputWidened => "output-widened",
            Self::MadeRequired => "made-required",
            Self::InputNarrowed => "input-narrowed",
            Self::NoLongerReadOnly => "no-longer-read-only",
            Self::Undecided => "undecided",
            Self::Harmless => "harmless",
        }
    }
}

impl Change {
    fn new(tool: Option<&str>, kind: ChangeKind, message: impl Into<String>) -> Self {
        let (pointer, old, new, witness, schema_pointers) = Default::default();
        Self {
            tool: tool.map(str::to_owned),
            side: Side::Output,
            kind,
            pointer,
            message: message.into(),
            old,
            new,
            witness,
            schema_pointers,
        }
    }
}

/// The changes from one server's tools to another's. The harmless ones come last, as one.
pub fn changes(old: &Tools, new: &Tools) -> Vec<Change> {
    let mut all = Vec::new();
    let mut harmless: Vec<&str> = new.keys().filter(|name| !old.contains_key(*name)).map(String::as_str).collect();
    for (name, before) in old {
        let mut found = match new.get(name) {
            Some(after) if after == before => continue,
            Some(after) => tool_changes(name, before, after),
            None => vec![Change::new(Some(name), ChangeKind::ToolRemoved, "the tool is gone")],
        };
        let count = found.len();
        found.retain(|change| change.kind != ChangeKind::Harmless);
        harmless.extend((count > 0 && found.is_empty()).then_some(name.as_str()));
        all.extend(found);
    }
    harmless.sort_unstable();
    let summary =
        || format!("the snapshot is out of date: harmless changes in {}", json::cut(&harmless.join(", "), 200));
    all.extend((!harmless.is_empty()).then(|| Change::new(None, ChangeKind::Harmless, summary())));
    all
}

fn tool_changes(name: &str, old: &Declaration, new: &Declaration) -> Vec<Change> {
    let change = |kind, message| Change::new(Some(name), kind, message);
    let mut found = match (&old.output_schema, &new.output_schema) {
        (Some(old), Some(new)) => schema_changes(name, Side::Output, old, new),
        (Some(old), None) => vec![Change {
            old: Some(json::brief(&bare(old))),
            ..change(ChangeKind::SchemaRemoved, "the `outputSchema` is gone")
        }],
        (None, Some(_)) => vec![change(ChangeKind::Harmless, "")],
        (None, None) => Vec::new(),
    };
    let any_object = serde_json::json!({"type": "object"});
    found.extend(schema_changes(
        name,
        Side::Input,
        old.input_schema.as_ref().unwrap_or(&any_object),
        new.input_schema.as_ref().unwrap_or(&any_object),
    ));
    // An absent hint has its default: only the second and the last are true.
    let hints = |declaration: &Declaration| {
        HINTS
            .into_iter()
            .zip([false, true, false, true])
            .map(|(hint, default)| declaration.hint(hint).unwrap_or(default))
            .collect::<Vec<_>>()
    };
    if old.is_read_only() && !new.is_read_only() {
        found.push(change(ChangeKind::NoLongerReadOnly, "the tool is no longer marked `readOnlyHint: true`"));
    } else if hints(old) != hints(new) {
        found.push(change(ChangeKind::Harmless, ""));
    }
    found
}

fn schema_changes(tool: &str, side: Side, old: &Value, new: &Value) -> Vec<Change> {
    let change = |kind, message: String| Change { side, ..Change::new(Some(tool), kind, message) };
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
            return vec![Change {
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
        Change {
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

/// The schema without its annotations.
fn bare(schema: &Value) -> Value {
    let mut bare = schema.clone();
    walk::edit(&mut bare, &|keywords| keywords.retain(|keyword, _| !ANNOTATIONS.contains(&keyword.as_str())));
    bare
}
