//! Tells a tool that was renamed from one that was removed.

use std::collections::HashMap;

use serde_json::Value;

use super::{Entry, Tools, bare};

/// How alike two names must be where the schemas are too plain to tell one tool from another.
const ALIKE: f64 = 0.8;

/// The new name of each removed tool whose schemas an added one has.
pub fn renames<'a>(old: &'a Tools, new: &'a Tools) -> HashMap<&'a str, &'a str> {
    let schemas = |entry: &Entry| [&entry.input_schema, &entry.output_schema].map(|schema| schema.as_ref().map(bare));
    let mut added: HashMap<_, Vec<&String>> = HashMap::new();
    new.iter()
        .filter(|(name, _)| !old.contains_key(*name))
        .for_each(|(name, entry)| added.entry(schemas(entry)).or_default().push(name));
    let mut pairs = Vec::new();
    for (name, entry) in old.iter().filter(|(name, _)| !new.contains_key(*name)) {
        let schemas = schemas(entry);
        let has_fields = |schema: &Value| {
            schema["properties"].as_object().is_some_and(|fields| !fields.is_empty()) || schema.get("$ref").is_some()
        };
        let is_telling = schemas.iter().flatten().any(has_fields);
        for successor in added.get(&schemas).into_iter().flatten() {
            let says_the_same =
                matches!(&entry.description, Some(Some(_))) && entry.description == new[*successor].description;
            let likeness = strsim::jaro(name, successor).max(strsim::sorensen_dice(name, successor));
            pairs.extend((is_telling || says_the_same || likeness >= ALIKE).then_some((
                f64::from(says_the_same) + likeness,
                name,
                *successor,
            )));
        }
    }
    pairs.sort_by(|left, right| right.0.total_cmp(&left.0));
    let (mut renames, mut taken) = (HashMap::new(), std::collections::HashSet::new());
    for (_, name, successor) in pairs {
        if !renames.contains_key(name.as_str()) && taken.insert(successor) {
            renames.insert(name.as_str(), successor.as_str());
        }
    }
    renames
}
