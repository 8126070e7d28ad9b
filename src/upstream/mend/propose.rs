//! The fixes that may answer complaints. An error does not say which reply it is about, nor where in that its paths
//! start, so each start that fits gives a proposal.

use std::cmp::Reverse;
use std::collections::VecDeque;

use indexmap::IndexMap;
use jsonschema::JsonType;
use serde_json::{Value, json};

use super::complaint::{Complaint, Found, Wanted};
use super::draft::{Change, Draft, Fix, is_within};
use crate::base::json::pointer;
use crate::generate::by_name::{self, kind_of};

/// Of each reply, the shallowest so many values are looked at.
const MAX_PLACES: usize = 300;
const MAX_STARTS: usize = 6;
/// So many of the likeliest starts also get each other value that might do.
const STARTS_WITH_ALTERNATIVES: usize = 2;
const MAX_ALTERNATIVES: usize = 7;
/// A list below this depth, or inside one of its own name, is made empty, or a type that holds itself would have no end.
const DEEPEST_ITEM: usize = 5;

pub struct Proposal {
    pub fixes: Vec<Fix>,
    /// Few of its fixes are needed, and trials must show which.
    pub is_broad: bool,
}

/// A start that fits, with the places there of the complaints.
struct Start<'a> {
    draft: &'a Draft,
    places: Vec<(String, &'a Complaint)>,
}

/// For complaints whose paths have one start. `drafts` has the latest reply first.
pub fn answering(complaints: &[Complaint], drafts: &[Draft]) -> Vec<Proposal> {
    let starts = starts(complaints, drafts);
    let mut proposals = Vec::new();
    for (index, start) in starts.iter().take(MAX_STARTS).enumerate() {
        let ranks = if index < STARTS_WITH_ALTERNATIVES { MAX_ALTERNATIVES } else { 1 };
        proposals.extend((0..ranks).map(|rank| Proposal { fixes: start.fixes(rank), is_broad: false }));
    }
    // With the same fault in several places, the error stays as it is until all are fixed.
    if let [Complaint { found: Found::Absent | Found::Value(_), .. } | Complaint { wanted: Wanted::Absence, .. }] =
        complaints
    {
        proposals.push(Proposal { fixes: starts.iter().flat_map(|start| start.fixes(0)).collect(), is_broad: true });
    }
    proposals
}

/// For a missing key that the error does not name: every one of `names` in each of the likeliest objects.
pub fn guessing_key(wanted: &Wanted, names: &[String], drafts: &[Draft]) -> Proposal {
    let any_object = [Complaint::new(&[], Found::Kind(JsonType::Object), Wanted::Unknown)];
    let mut fixes = Vec::new();
    for Start { draft, places } in starts(&any_object, drafts).into_iter().take(MAX_STARTS) {
        for at in places.iter().flat_map(|(at, _)| names.iter().map(|name| pointer::join(at, name))) {
            if draft.body.pointer(&at).is_none_or(Value::is_null) {
                let change = changes(wanted, &at, draft).into_iter().next();
                fixes.extend(change.map(|change| Fix { key: draft.mending.key.clone(), at, change }));
            }
        }
    }
    Proposal { fixes, is_broad: true }
}

/// For an error that says nothing: the signs of success that APIs send, a list, and nothing at all.
pub fn blind(draft: &Draft) -> Vec<Proposal> {
    let fix = |at: &str, change| Fix { key: draft.mending.key.clone(), at: at.to_owned(), change };
    let signs = [
        ("/success", json!(true)),
        ("/ok", json!(true)),
        ("/status", json!("OK")),
        ("/id", json!("1")),
        ("/data", json!({})),
    ];
    let lacking = signs.into_iter().filter(|(at, _)| draft.body.is_object() && draft.body.pointer(at).is_none());
    let mut proposals =
        vec![Proposal { fixes: lacking.map(|(at, sign)| fix(at, Change::Set(sign))).collect(), is_broad: true }];
    if draft.body.is_object() {
        let others = changes(&Wanted::Kind(JsonType::Array), "", draft).into_iter().chain([Change::Set(json!({}))]);
        proposals.extend(others.map(|change| Proposal { fixes: vec![fix("", change)], is_broad: false }));
    }
    proposals
}

/// The likeliest first.
fn starts<'a>(complaints: &'a [Complaint], drafts: &'a [Draft]) -> Vec<Start<'a>> {
    let mut ranked = Vec::new();
    for (age, draft) in drafts.iter().enumerate() {
        for (general, values) in places(&draft.body) {
            let (mut start, mut answered, mut skipped) = (Start { draft, places: Vec::new() }, 0, 0);
            for complaint in complaints {
                let found: Vec<(String, usize)> =
                    values.iter().flat_map(|(at, value)| find(complaint, &complaint.path, value, at)).collect();
                answered += usize::from(!found.is_empty());
                skipped += found.first().map_or(0, |(_, skipped)| *skipped);
                start.places.extend(found.into_iter().map(|(at, _)| (at, complaint)));
            }
            // What has just been put there is the likeliest to be refused next.
            let is_new = draft.mending.latest.iter().any(|at| is_within(&general, &pointer::generalised(at)));
            if answered > 0 {
                ranked.push(((Reverse(answered), skipped, age, !is_new), start));
            }
        }
    }
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, start)| start).collect()
}

/// The values of a body, the shallow ones first, with the items of a list taken together.
fn places(body: &Value) -> IndexMap<String, Vec<(String, &Value)>> {
    let mut places = IndexMap::<String, Vec<(String, &Value)>>::new();
    let mut open = VecDeque::from([(String::new(), body)]);
    for _ in 0..MAX_PLACES {
        let Some((at, value)) = open.pop_front() else { break };
        match value {
            Value::Object(members) => {
                open.extend(members.iter().map(|(key, member)| (pointer::join(&at, key), member)))
            }
            Value::Array(items) => {
                open.extend(items.iter().enumerate().map(|(index, item)| (format!("{at}/{index}"), item)))
            }
            _ => {}
        }
        places.entry(pointer::generalised(&at)).or_default().push((at, value));
    }
    places
}

/// The places below `at` of which the complaint is true, each with the number of steps that were no keys.
fn find(complaint: &Complaint, path: &[String], value: &Value, at: &str) -> Vec<(String, usize)> {
    let in_items = |items: &[Value]| -> Vec<(String, usize)> {
        items
            .iter()
            .enumerate()
            .flat_map(|(index, item)| find(complaint, path, item, &format!("{at}/{index}")))
            .collect()
    };
    let Some((step, rest)) = path.split_first() else {
        return match value {
            _ if complaint.found.fits(Some(value)) => vec![(at.to_owned(), 0)],
            // Go names a list where it means an item.
            Value::Array(items) if !complaint.path.is_empty() => in_items(items),
            _ => Vec::new(),
        };
    };
    let may_be_absent = rest.is_empty() && complaint.found.fits(None);
    let below = match (value, step.parse::<usize>()) {
        (Value::Object(members), _) => {
            let in_any_case = || members.iter().find(|(key, _)| key.eq_ignore_ascii_case(step) && !may_be_absent);
            match members.get_key_value(step).or_else(in_any_case) {
                Some((key, member)) => return find(complaint, rest, member, &pointer::join(at, key)),
                None if may_be_absent => return vec![(pointer::join(at, step), 0)],
                None => Vec::new(),
            }
        }
        (Value::Array(items), Ok(index)) if index < items.len() => {
            return find(complaint, rest, &items[index], &format!("{at}/{index}"));
        }
        (Value::Array(items), Err(_)) => in_items(items),
        _ => Vec::new(),
    };
    let is_about_key = may_be_absent || (rest.is_empty() && complaint.wanted == Wanted::Absence);
    if is_about_key || below.iter().any(|(_, skipped)| *skipped == 0) {
        return below;
    }
    find(complaint, rest, value, at).into_iter().map(|(at, skipped)| (at, skipped + 1)).collect()
}

impl Start<'_> {
    /// With the change of that rank in each place, or the last that it has.
    fn fixes(&self, rank: usize) -> Vec<Fix> {
        let mut fixes: Vec<Fix> = Vec::new();
        for (at, complaint) in &self.places {
            let change = changes(&complaint.wanted, at, self.draft).into_iter().take(rank + 1).next_back();
            if let Some(change) = change
                && fixes.iter().all(|fix| fix.at != *at)
            {
                fixes.push(Fix { key: self.draft.mending.key.clone(), at: at.clone(), change });
            }
        }
        fixes
    }
}

/// What may make the value at `at` as it is wanted, the likeliest first.
fn changes(wanted: &Wanted, at: &str, draft: &Draft) -> Vec<Change> {
    let (name, old) =
        (pointer::segments(at).rfind(|key| !pointer::is_index(key)).unwrap_or_default(), draft.body.pointer(at));
    let is_item = pointer::is_index(&pointer::last(at));
    let is_deep =
        pointer::segments(at).count() >= DEEPEST_ITEM || pointer::segments(at).filter(|key| *key == name).count() > 1;
    let made = |kind: Option<JsonType>| match by_name::value(&name, kind) {
        Value::Array(_) if is_deep => json!([]),
        Value::Array(_) if is_item && kind.is_none() => json!("example"),
        value => value,
    };
    let of_kind = |kind: JsonType| match (kind, old) {
        (_, Some(old)) if kind_of(old) == kind && kind != JsonType::Number => Vec::new(),
        (JsonType::Array, Some(Value::Object(members))) if !draft.mending.is_from_file => {
            // A tool's result often wraps the list that its API sends bare.
            let list = members.iter().find(|(_, member)| member.get(0).is_some_and(Value::is_object));
            list.map(|(key, _)| Change::Lift(pointer::join("", key))).into_iter().chain([Change::Wrap]).collect()
        }
        (JsonType::Array, Some(old)) if !old.is_null() && (old.is_object() || !is_deep) => vec![Change::Wrap],
        (JsonType::Object, Some(old)) if old.get(0).is_some_and(Value::is_object) => vec![Change::Lift("/0".into())],
        (JsonType::String, Some(Value::Number(number))) => vec![Change::Set(number.to_string().into())],
        _ => vec![Change::Set(made(Some(kind)))],
    };
    let mut changes: Vec<Change> = match wanted {
        Wanted::Absence => vec![Change::Remove],
        Wanted::Kind(kind) => of_kind(*kind),
        Wanted::Either(kinds) => kinds.iter().flat_map(|kind| of_kind(*kind)).collect(),
        Wanted::OneOf(values) => {
            let mut values = values.clone();
            by_name::put_finished_first(&name, &mut values);
            values.into_iter().map(Change::Set).collect()
        }
        Wanted::Unknown => [made(None), json!([]), json!("example"), json!(1), json!({}), json!(true), Value::Null]
            .map(Change::Set)
            .into(),
    };
    changes.retain(|change| !matches!(change, Change::Set(value) if Some(value) == old));
    changes
}
