//! Keeps secrets out of a snapshot, and out of the verdict: one side may hold `***` where the other has the text.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use indexmap::IndexSet;
use serde_json::Value;

use super::{ANNOTATIONS, Entry, Tools};
use crate::base::json::rewrite_texts;
use crate::base::secrets::{self, MASK};
use crate::schema::walk;

/// A longer name is no coincidence.
const LONGEST_FIELD_NAME: usize = 24;

/// The tools as a snapshot may hold them.
pub fn masked(tools: &Tools) -> Tools {
    let names = Masker::default();
    tools.iter().map(|(name, entry)| (names.name(name), masked_entry(entry))).collect()
}

fn masked_entry(entry: &Entry) -> Entry {
    let mut entry = entry.clone();
    let mut masker = Masker::default();
    for schema in entry.schemas_mut() {
        let declared =
            walk::subschemas(schema).into_iter().filter_map(|(_, keywords)| keywords.get("properties")?.as_object());
        masker
            .fields
            .extend(declared.flat_map(|properties| properties.keys()).filter(|key| is_plain_name(key)).cloned());
    }
    for schema in entry.schemas_mut() {
        walk::edit(schema, &|keywords| {
            let prose = keywords.iter_mut().filter(|(keyword, _)| ANNOTATIONS.contains(&keyword.as_str()));
            for (_, text) in prose {
                rewrite_texts(text, &secrets::mask);
            }
        });
        rewrite_texts(schema, &|text| masker.name(text));
    }
    if let Some(annotations) = &mut entry.annotations {
        rewrite_texts(annotations, &secrets::mask);
    }
    [&mut entry.title, &mut entry.description]
        .into_iter()
        .flatten()
        .flatten()
        .for_each(|text| *text = secrets::mask(text));
    entry
}

/// Such as `created_at`: a variable that holds it names the field, and is no credential.
fn is_plain_name(key: &str) -> bool {
    key.len() <= LONGEST_FIELD_NAME && key.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_')
}

#[derive(Default)]
struct Masker {
    fields: HashSet<String>,
    /// Each further secret gets one more star, so that two keys stay two.
    met: RefCell<IndexSet<String>>,
}

impl Masker {
    fn name(&self, text: &str) -> String {
        secrets::replace(text, |secret| match secrets::is_common_word(secret) || self.fields.contains(secret) {
            true => secret.to_owned(),
            false => MASK.to_owned() + &"*".repeat(self.met.borrow_mut().insert_full(secret.to_owned()).0),
        })
    }
}

/// `tools`, with each masked text replaced by the one that stands in its place in `other`.
pub fn revealed(tools: &Tools, other: &Tools) -> Tools {
    let [own, theirs] = [tools, other].map(|tools| tools.keys().map(String::as_str).collect::<Vec<_>>());
    let names = pairs(&own, &theirs, |_, _| true);
    let reveal = |(name, entry): (&String, &Entry)| {
        let name = names.get(name.as_str()).copied().unwrap_or(name);
        (
            name.to_owned(),
            other.get(name).and_then(|other| revealed_entry(entry, other)).unwrap_or_else(|| entry.clone()),
        )
    };
    tools.iter().map(reveal).collect()
}

fn revealed_entry(entry: &Entry, other: &Entry) -> Option<Entry> {
    let mut value = serde_json::to_value(entry).ok().filter(|value| value.to_string().contains(MASK))?;
    reveal(&mut value, &serde_json::to_value(other).ok()?, &HashMap::new());
    serde_json::from_value(value).ok()
}

/// `fields` are the masked properties beside this value, which its strings may name.
fn reveal(value: &mut Value, other: &Value, fields: &HashMap<String, String>) {
    match (value, other) {
        (Value::String(text), Value::String(theirs)) if fits(text, theirs) => text.clone_from(theirs),
        (Value::Array(items), Value::Array(theirs)) => {
            // Lists of strings are sets, and a mask sorts elsewhere than what it hides.
            let own = items.clone();
            let [own, texts] = [&own, theirs].map(|list| list.iter().filter_map(Value::as_str).collect::<Vec<_>>());
            let found = pairs(&own, &texts, |_, _| true);
            for (index, item) in items.iter_mut().enumerate() {
                match item {
                    Value::String(text) => {
                        let clear = fields.get(text).map(String::as_str).or(found.get(text.as_str()).copied());
                        clear.into_iter().for_each(|clear| clear.clone_into(text));
                    }
                    _ => reveal(item, theirs.get(index).unwrap_or(&Value::Null), &HashMap::new()),
                }
            }
        }
        (Value::Object(members), Value::Object(theirs)) => {
            let keys = masked_keys(members, theirs);
            let properties = members.get("properties").and_then(Value::as_object).zip(other["properties"].as_object());
            let fields = properties.map(|(own, theirs)| masked_keys(own, theirs)).unwrap_or_default();
            for (key, mut member) in std::mem::take(members) {
                let key = keys.get(&key).cloned().unwrap_or(key);
                reveal(&mut member, &other[&key], &fields);
                members.insert(key, member);
            }
        }
        _ => {}
    }
}

fn masked_keys(
    own: &serde_json::Map<String, Value>,
    theirs: &serde_json::Map<String, Value>,
) -> HashMap<String, String> {
    let [own_keys, their_keys] = [own, theirs].map(|members| members.keys().map(String::as_str).collect::<Vec<_>>());
    let found = pairs(&own_keys, &their_keys, |masked, clear| own[masked] == theirs[clear]);
    found.into_iter().map(|(masked, clear)| (masked.to_owned(), clear.to_owned())).collect()
}

/// For each masked text that `theirs` lacks, one that it may hide and that `own` lacks. A likely one is preferred.
fn pairs<'a, 'b>(
    own: &[&'a str],
    theirs: &[&'b str],
    is_likely: impl Fn(&str, &str) -> bool,
) -> HashMap<&'a str, &'b str> {
    let mut masked: Vec<&str> =
        own.iter().copied().filter(|text| text.contains(MASK) && !theirs.contains(text)).collect();
    masked.sort_unstable();
    let mut free: Vec<&str> = theirs.iter().copied().filter(|text| !masked.is_empty() && !own.contains(text)).collect();
    let pair = |text: &'a str| {
        let fitting = free.iter().enumerate().filter(|(_, clear)| fits(text, clear));
        let (index, _) = fitting.min_by_key(|(_, clear)| (secrets::mask(clear) == **clear, !is_likely(text, clear)))?;
        Some((text, free.remove(index)))
    };
    masked.into_iter().filter_map(pair).collect()
}

/// Whether `clear` is `masked` with some text for each mask.
fn fits(masked: &str, clear: &str) -> bool {
    let Some((start, masks)) = masked.split_once(MASK) else { return false };
    let mut parts: Vec<&str> = masks.split(MASK).map(|part| part.trim_start_matches('*')).collect();
    let end = parts.pop().unwrap_or_default();
    let middle = clear.strip_prefix(start).and_then(|rest| rest.strip_suffix(end));
    middle.and_then(|middle| parts.into_iter().try_fold(middle, |rest, part| Some(rest.split_once(part)?.1))).is_some()
}
