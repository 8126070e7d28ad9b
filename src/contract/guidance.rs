//! Changes that break no caller but steer a model: a tool's title, its description and its defaults.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{ChangeKind, ContractChange, Entry};
use crate::base::json::{self, pointer};
use crate::model::Side;
use crate::schema::{Formats, Schema};

/// Characters of a description that are shown before the first one that differs.
const LEAD_IN: usize = 40;

pub fn changes(tool: &str, old: &Entry, new: &Entry) -> Vec<ContractChange> {
    // Older servers keep the title among the annotations.
    let title = |entry: &Entry| {
        let annotated = || entry.annotations.as_ref()?.get("title")?.as_str().map(str::to_owned);
        entry.title.clone().map(|title| title.or_else(annotated))
    };
    let texts = [
        (ChangeKind::TitleChanged, "title", title(old).zip(title(new))),
        (ChangeKind::DescriptionChanged, "description", old.description.clone().zip(new.description.clone())),
    ];
    let reworded = texts.into_iter().filter_map(|(kind, name, known)| {
        let (old, new) = known.filter(|(old, new)| !words(old).eq(words(new)))?;
        let [old, new] = from_first_difference(old.as_deref(), new.as_deref());
        Some(ContractChange {
            old: Some(old),
            new: Some(new),
            ..ContractChange::new(Some(tool), kind, format!("the {name} has changed"))
        })
    });
    reworded.chain(default_changes(tool, old, new).unwrap_or_default()).collect()
}

/// A text that is only wrapped or indented anew says the same.
fn words(text: &Option<String>) -> impl Iterator<Item = &str> {
    text.as_deref().unwrap_or_default().split_whitespace()
}

/// A sentence added to the end of a long text would otherwise be cut off.
fn from_first_difference(old: Option<&str>, new: Option<&str>) -> [String; 2] {
    let common =
        old.unwrap_or_default().char_indices().zip(new.unwrap_or_default().chars()).take_while(|((_, a), b)| a == b);
    let common: Vec<(usize, char)> = common.map(|(letter, _)| letter).collect();
    // It starts at a word, as half of a secret would not be masked.
    let start = common.iter().rev().skip(LEAD_IN).find(|(_, letter)| *letter == ' ').map_or(0, |(at, _)| *at);
    let shown = |text: &str| json::brief(&format!("{}{}", if start > 0 { "…" } else { "" }, &text[start..]).into());
    [old, new].map(|text| text.map_or("(none)".to_owned(), shown))
}

fn default_changes(tool: &str, old: &Entry, new: &Entry) -> Option<Vec<ContractChange>> {
    let (old, new) = old.input_schema.as_ref().zip(new.input_schema.as_ref()).filter(|(old, new)| old != new)?;
    let (old, new) = (defaults(old)?, defaults(new)?);
    let changed = |(at, (old_place, before)): (&String, &(String, Vec<Value>))| {
        let (new_place, after) = new.get(at)?;
        // A branch of a union that comes or goes brings its own default.
        let covers = |all: &[Value], some: &[Value]| {
            !some.is_empty()
                && some.iter().all(|value| all.iter().any(|other| jsonschema::json::cmp::equal(value, other)))
        };
        let shown = |values: &[Value]| Some(values.first().map_or("(none)".to_owned(), json::brief));
        (before != after && !covers(before, after) && !covers(after, before)).then(|| ContractChange {
            side: Side::Input,
            pointer: Some(at.clone()),
            old: shown(before),
            new: shown(after),
            schema_pointers: [Some(old_place.clone()), Some(new_place.clone())],
            ..ContractChange::new(
                Some(tool),
                ChangeKind::DefaultChanged,
                format!("the default of `{}` has changed", pointer::last(at)),
            )
        })
    };
    Some(old.iter().filter(|(at, _)| !at.is_empty()).filter_map(changed).collect())
}

/// For each place in the arguments, where it is declared and its defaults. Null is as good as none.
fn defaults(schema: &Value) -> Option<BTreeMap<String, (String, Vec<Value>)>> {
    let schema = Schema::compile(schema, Formats::Annotate).ok()?;
    let (graph, mut places) = (schema.graph(), BTreeMap::<_, (String, Vec<Value>)>::new());
    for (id, at) in graph.value_pointers().iter().enumerate().filter_map(|(id, at)| Some((id, at.clone()?))) {
        let declared = graph.with_conjuncts(id).into_iter().filter_map(|id| graph[id].keywords.get("default"));
        places
            .entry(at)
            .or_insert_with(|| (graph[id].pointer.clone(), Vec::new()))
            .1
            .extend(declared.filter(|value| !value.is_null()).cloned());
    }
    Some(places)
}
