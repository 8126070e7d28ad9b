//! What JavaScript and Python say when code reads a key that is missing, or takes a value for another type.

use std::sync::LazyLock;

use jsonschema::JsonType::{Array, Number, Object, String as Text};
use regex::bytes::Regex;
use serde_json::json;

use super::group;
use crate::base::json::byte_regex;
use crate::generate::{by_name, names};
use crate::upstream::mend::complaint::{Complaint, Found, Wanted, kind, path};

const OF_LISTS: &str = "0 map forEach filter length find findIndex slice join some every reduce sort flatMap concat at \
    push append extend";
const OF_TEXTS: &str = "split toLowerCase toUpperCase trim startsWith endsWith replace replaceAll includes substring \
    match charAt padEnd localeCompare lower upper strip startswith endswith encode";
const OF_NUMBERS: &str = "toFixed toLocaleString toString";
const OF_DICTS: &str = "get items keys values pop";

const FORMS: &[&str] = &[
    r"Cannot read properties of (?:undefined|null) \(reading '(?<read>[^']+)'\)",
    r"Cannot destructure property '(?<destructured>[^']+)' of '(?<source>[^']+)' as it is",
    r"(?<callee>[\w$.?\[\]]*)\.(?<method>\w+) is not a function",
    r"(?<iterated>[\w$.?\[\]]+) is not (?:async )?iterable",
    r"(?<entries>Cannot convert undefined or null to object)",
    // Python's SDKs send a `KeyError` as the bare key.
    r#"(?:KeyError(?:: |\()|^|: )['"](?<key>[\w.@-]+)['"]\)?$"#,
    // A client's own check of its reply.
    r#"(?i:(?:with a|missing|no|lacks(?: the)?)(?: required)? (?:key|field|property):? )['"`](?<demanded>[\w@-]+)['"`]"#,
    r"(?<indexed>KeyError: 0|tool \S+: 0$|slice\(None, |unhashable type: 'slice')",
    r"'(?<owner>\w+)' object (?:has no attribute '(?<attribute>\w+)'|is not (?<ability>iterable|subscriptable))",
    r"(?<keyed>string|list) indices must be integers|must be a mapping, not (?<spread>\w+)",
];

pub fn read(text: &str) -> Vec<Complaint> {
    static FORM: LazyLock<Regex> = LazyLock::new(|| {
        // Python's "'int' object is not iterable" ends as JavaScript's error does, but begins earlier.
        byte_regex(&format!("(?m-u){}", FORMS.join("|")))
    });
    let Some(found) = FORM.captures(text.as_bytes()) else { return Vec::new() };
    let part = |name: &str| group(&found, name);
    let has = |name: &str| found.name(name).is_some();
    let unnamed = |wanted| Complaint::new(&[], Found::UnnamedKey, wanted);
    let retyped = |was, wanted| Complaint::new(&[], Found::Kind(was), wanted);
    let list_for_object = || retyped(Object, Wanted::Kind(Array));
    if has("read") {
        vec![unnamed(owner_of(part("read")))]
    } else if has("destructured") {
        let wanted = owner_of(part("destructured"));
        vec![Complaint::new(&path(part("source")), Found::Absent, wanted.clone()), unnamed(wanted)]
    } else if has("method") {
        vec![Complaint::new(&path(part("callee")), Found::Present, owner_of(part("method")))]
    } else if has("iterated") {
        let named = Complaint::new(&path(part("iterated")), Found::Unknown, Wanted::Kind(Array));
        vec![named, list_for_object(), unnamed(Wanted::Kind(Array))]
    } else if has("entries") {
        vec![unnamed(Wanted::Kind(Object))]
    } else if has("key") || has("demanded") {
        vec![Complaint::of_key(&[], &[part("key"), part("demanded")].concat(), Found::Absent, Wanted::Unknown)]
    } else if has("indexed") {
        vec![list_for_object()]
    } else {
        let wanted = match (part("attribute"), part("ability")) {
            ("", "iterable") => Wanted::Kind(Array),
            ("", _) => Wanted::Either(vec![Object, Array]),
            (attribute, _) if names::is_among(attribute, OF_DICTS) => Wanted::Kind(Object),
            (attribute, _) => owner_of(attribute),
        };
        match kind(&[part("owner"), part("keyed"), part("spread")].concat()) {
            Some(jsonschema::JsonType::Null) => vec![unnamed(wanted)],
            // A loop over an object gives its keys.
            Some(Text) => vec![retyped(Text, wanted), list_for_object()],
            Some(was) => vec![retyped(was, wanted)],
            None => Vec::new(),
        }
    }
}

/// A value that has this method or key.
fn owner_of(member: &str) -> Wanted {
    let owners = [(OF_LISTS, Array), (OF_TEXTS, Text), (OF_NUMBERS, Number)];
    match owners.into_iter().find(|(members, _)| names::is_among(member, members)) {
        Some((_, kind)) => Wanted::Kind(kind),
        None => Wanted::OneOf(vec![json!({member: by_name::value(member, None)})]),
    }
}
