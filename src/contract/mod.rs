//! Snapshots of tools' declarations, and what has changed between two of them for a typed caller.

mod arrays;
mod baseline;
mod branches;
mod compare;
mod contract_change;
mod difference;
mod guidance;
mod masks;
mod objects;
mod observed;
mod overlap;
mod renames;
mod scalars;
mod schemas;
mod snapshot;
#[cfg(test)]
mod soundness;
#[cfg(test)]
mod tests;

use serde_json::Value;

use crate::base::json;
use crate::model::{Catalog, Side, Tool};
use crate::schema::walk;
use schemas::schema_changes;

pub use baseline::{Baseline, Located};
pub use contract_change::{ChangeKind, ContractChange};
pub use observed::Observed;
pub use snapshot::{Entry, Snapshot, Tools, listed};

/// Keywords that say nothing of which values conform.
const ANNOTATIONS: [&str; 7] = ["description", "title", "default", "examples", "example", "$comment", "deprecated"];
/// Each with the value that it has when it is absent.
const HINTS: [(&str, bool); 4] =
    [("readOnlyHint", false), ("destructiveHint", true), ("idempotentHint", false), ("openWorldHint", true)];

impl ContractChange {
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
pub fn changes(old: &Tools, new: &Tools) -> Vec<ContractChange> {
    let old = &masks::revealed(old, new);
    let new = &masks::revealed(new, old);
    let renames = renames::renames(old, new);
    let is_added = |name: &&str| !old.contains_key(*name) && !renames.values().any(|successor| successor == name);
    let mut harmless: Vec<&str> = new.keys().map(String::as_str).filter(is_added).collect();
    let mut all = Vec::new();
    for (name, before) in old {
        let mut found = match (new.get(name), renames.get(name.as_str())) {
            (Some(after), _) if after == before => continue,
            (Some(after), _) => tool_changes(name, before, after),
            (None, Some(successor)) => {
                vec![ContractChange::new(
                    Some(name),
                    ChangeKind::ToolRenamed,
                    format!("the tool is gone, and seems to be `{successor}` now"),
                )]
            }
            (None, None) => vec![ContractChange::new(Some(name), ChangeKind::ToolRemoved, "the tool is gone")],
        };
        let count = found.len();
        found.retain(|change| change.kind != ChangeKind::Harmless);
        harmless.extend((count > 0 && found.is_empty()).then_some(name.as_str()));
        let mut notes = new.get(name).map(|after| guidance::changes(name, before, after)).unwrap_or_default();
        // An argument that is now required has lost its default, of course.
        notes.retain(|note| {
            note.pointer.is_none()
                || !found.iter().any(|change| change.kind == ChangeKind::MadeRequired && change.pointer == note.pointer)
        });
        all.extend(found.into_iter().chain(notes));
    }
    all.extend(observed::changes(old, new));
    harmless.sort_unstable();
    let summary =
        || format!("the snapshot is out of date: harmless changes in {}", json::cut(&harmless.join(", "), 200));
    all.extend((!harmless.is_empty()).then(|| ContractChange::new(None, ChangeKind::Harmless, summary())));
    all
}

/// Whether the tool is new since `recorded`, or has other schemas or annotations.
pub fn has_changed(recorded: &Tools, tool: &Tool) -> bool {
    let live = Tools::from([(tool.name.clone(), Entry::of(tool))]);
    let kept = masks::revealed(recorded, &live).remove(&tool.name);
    kept.map(Entry::into_declaration) != live.into_values().next().map(Entry::into_declaration)
}

/// The name under which a recorded tool is now listed, if it was renamed.
pub fn successor(name: &str, recorded: &Tools, catalog: &Catalog) -> Option<String> {
    let new = snapshot::listed(catalog);
    renames::renames(&masks::revealed(recorded, &new), &new).get(name).map(|successor| (*successor).to_owned())
}

fn tool_changes(name: &str, old: &Entry, new: &Entry) -> Vec<ContractChange> {
    let change = |kind, message| ContractChange::new(Some(name), kind, message);
    let mut found = match (&old.output_schema, &new.output_schema) {
        (Some(old), Some(new)) => schema_changes(name, Side::Output, old, new),
        (Some(old), None) => vec![ContractChange {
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
    let [before, after] = [old, new].map(|entry| HINTS.map(|(hint, default)| entry.hint(hint).unwrap_or(default)));
    found.extend(match (before, after) {
        ([true, ..], [false, ..]) => {
            Some(change(ChangeKind::NoLongerReadOnly, "the tool is no longer marked `readOnlyHint: true`"))
        }
        ([_, false, ..], [false, true, ..]) => {
            Some(change(ChangeKind::MadeDestructive, "the tool is no longer marked `destructiveHint: false`"))
        }
        _ if old.hint("destructiveHint") != Some(true) && new.hint("destructiveHint") == Some(true) => {
            Some(change(ChangeKind::MadeDestructive, "the tool is now marked `destructiveHint: true`"))
        }
        _ => (before != after).then(|| change(ChangeKind::Harmless, "")),
    });
    found
}

/// The schema without its annotations.
fn bare(schema: &Value) -> Value {
    let mut bare = schema.clone();
    walk::edit(&mut bare, &|keywords| keywords.retain(|keyword, _| !ANNOTATIONS.contains(&keyword.as_str())));
    bare
}
