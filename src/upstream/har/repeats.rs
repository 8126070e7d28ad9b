//! Writes a request only once from when its reply no longer changes, since their order then tells nothing.
//!
//! Each later call that made it leaves a note under `_repeats` of the entry before, so the order of the calls is kept.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

use crate::base::digest;

/// The members that say whose request an entry is.
const OWNERS: [&str; 2] = ["_server", "_call"];

pub fn fold(entries: Vec<Value>) -> Vec<Value> {
    let request = |entry: &Value| format!("{}{}", entry["_server"], entry["request"]);
    // For each request, the entry from which on its reply stays the same.
    let mut settled: HashMap<String, usize> = HashMap::new();
    for (index, entry) in entries.iter().enumerate() {
        let since = settled.entry(request(entry)).or_insert(index);
        if entries[*since]["response"] != entry["response"] {
            *since = index;
        }
    }
    let (mut folded, mut firsts, mut made) = (Vec::<Value>::new(), HashMap::new(), HashSet::new());
    for (index, entry) in entries.into_iter().enumerate() {
        let request = request(&entry);
        if index < settled[&request] {
            folded.push(entry);
            continue;
        }
        let is_new_for_call = made.insert(format!("{request}{}", entry["_call"]));
        let first = *firsts.entry(request.clone()).or_insert(folded.len());
        if first == folded.len() {
            folded.push(entry);
        } else if is_new_for_call {
            let start = digest(0, &request);
            let id = format!("{start:08x}{:08x}", digest(start, &request));
            folded[first]["_id"] = id.as_str().into();
            let last = folded.len() - 1;
            let repeat = owned_like(&entry, json!({"of": id}));
            match &mut folded[last]["_repeats"] {
                Value::Array(repeats) => repeats.push(repeat),
                absent => *absent = json!([repeat]),
            }
        }
    }
    folded
}

/// An entry for each request again. A repeat whose entry was taken out of the file is dropped.
pub fn unfold(folded: Vec<Value>) -> Vec<Value> {
    let (mut entries, mut by_id) = (Vec::<Value>::new(), HashMap::new());
    for entry in folded {
        let Value::Object(mut entry) = entry else { continue };
        if let Some(id) = entry.shift_remove("_id") {
            by_id.insert(id, entries.len());
        }
        let repeats = entry.shift_remove("_repeats").unwrap_or_default();
        entries.push(entry.into());
        for repeat in repeats.as_array().into_iter().flatten() {
            let Some(first) = by_id.get(&repeat["of"]).and_then(|first| entries[*first].as_object()) else { continue };
            let mut entry = owned_like(repeat, json!({}));
            for (key, member) in first {
                if !OWNERS.contains(&key.as_str()) {
                    entry[key] = member.clone();
                }
            }
            entries.push(entry);
        }
    }
    entries
}

fn owned_like(model: &Value, mut value: Value) -> Value {
    for key in OWNERS {
        if let Some(owner) = model.get(key) {
            value[key] = owner.clone();
        }
    }
    value
}
