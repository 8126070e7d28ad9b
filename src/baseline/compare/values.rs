//! Compares a kept value, which may hold marks, with a live one.

use serde_json::{Map, Number, Value, json};

use super::difference::{Difference, Kind, Weight};
use super::lines;
use crate::base::json::{bare_name, pointer};
use crate::baseline::marks::{self, VARIES};
use crate::baseline::view::{self, LINES};

/// Processors and maths libraries differ in the last digits.
const TOLERANCE: f64 = 1e-12;

pub fn is_same(old: &Value, new: &Value) -> bool {
    old == new || differences(old, new).is_empty()
}

/// Whether the lists hold the same items in another order.
pub fn is_reordered(old: &[Value], new: &[Value]) -> bool {
    old.len() == new.len() && old.len() > 1 && unmatched(old, new, is_same).0.is_empty()
}

pub(super) fn differences(old: &Value, new: &Value) -> Vec<Difference> {
    let mut found = Vec::new();
    compare(old, new, "", &mut found);
    found
}

fn is_kept(old: &Value, new: &Value) -> bool {
    differences(old, new).iter().all(|difference| difference.weight() < Weight::Breaks)
}

pub(super) fn compare(old: &Value, new: &Value, at: &str, found: &mut Vec<Difference>) {
    let differs = |kind| Difference::new(kind, at, Some(old), Some(new));
    if old == new {
        return;
    }
    if let Some(is_covered) = marks::covers(old, new) {
        if !is_covered {
            found.push(differs(Kind::Retyped));
        }
        return;
    }
    let is_text = |value: &Value| value.is_string() || view::inside(value).is_some();
    match (view::inside(old), view::inside(new)) {
        (Some((LINES, _)), _) | (_, Some((LINES, _))) if is_text(old) && is_text(new) => {
            return lines::compare(old, new, at, found, compare);
        }
        // A repr of nothing but numbers, or of nothing, reads as JSON.
        (Some((one, inner)), Some((other, later))) if one == other || !has_text(inner) || !has_text(later) => {
            return compare(inner, later, at, found);
        }
        (Some((one, _)), Some((other, _))) => {
            return found.push(Difference::new(Kind::Retyped, at, Some(&one[1..].into()), Some(&other[1..].into())));
        }
        (None, None) => {}
        _ if is_text(old) && is_text(new) => return found.push(differs(Kind::Value)),
        _ => return found.push(differs(Kind::Retyped)),
    }
    match (old, new) {
        (_, Value::Array(later)) if let Some((items, is_ordered)) = marks::items(old) => {
            compare_lists(items, later, is_ordered, at, found);
        }
        (Value::Object(members), Value::Object(later)) => compare_objects(members, later, at, found),
        (Value::String(text), Value::String(later)) if marks::fits(text, later) => {}
        (Value::Number(number), Value::Number(later)) if is_same_number(number, later) => {}
        _ if std::mem::discriminant(old) == std::mem::discriminant(new) => found.push(differs(Kind::Value)),
        _ => found.push(differs(Kind::Retyped)),
    }
}

fn has_text(value: &Value) -> bool {
    value.to_string().contains('"')
}

fn is_same_number(old: &Number, new: &Number) -> bool {
    let (one, other) = (old.as_f64().unwrap_or_default(), new.as_f64().unwrap_or_default());
    (old.is_f64() || new.is_f64()) && (one - other).abs() <= TOLERANCE * one.abs()
}

fn compare_objects(old: &Map<String, Value>, new: &Map<String, Value>, at: &str, found: &mut Vec<Difference>) {
    let mut gone: Vec<&String> = old.keys().filter(|key| !new.contains_key(*key) && *key != VARIES).collect();
    let mut added: Vec<&String> = new.keys().filter(|key| !old.contains_key(*key)).collect();
    for (key, member) in old {
        if let Some(later) = new.get(key) {
            compare(member, later, &pointer::join(at, key), found);
        }
    }
    let member = |members: &Map<String, Value>, key: &str| json!({key: members[key]});
    let holds = |outer: &Value, keys: &[&String]| keys.iter().all(|key| outer.get(key.as_str()).is_some());
    if let Some(wrapper) = added.iter().find(|key| !gone.is_empty() && holds(&new[key.as_str()], &gone)) {
        let (kind, old) = (Kind::Wrapped((*wrapper).clone()), member(old, gone[0]));
        return found.push(Difference::new(kind, &pointer::join(at, gone[0]), Some(&old), Some(&member(new, wrapper))));
    }
    let is_one_for_one = gone.len() == 1 && added.len() == 1;
    for key in std::mem::take(&mut gone) {
        let (at, value) = (pointer::join(at, key), &old[key]);
        let inner: Vec<&String> = value.as_object().into_iter().flat_map(Map::keys).collect();
        if !inner.is_empty() && inner.iter().all(|key| added.contains(key)) {
            added.retain(|key| !inner.contains(key));
            found.push(Difference::new(Kind::Unwrapped, &at, Some(&member(old, key)), Some(&new.clone().into())));
            continue;
        }
        // A key may have had a mask in it.
        if let Some(index) = added.iter().position(|later| marks::fits(key, later)) {
            compare(value, &new[added.remove(index)], &at, found);
            continue;
        }
        let successor = added.iter().position(|later| bare_name(later) == bare_name(key));
        let successor = successor.or_else(|| added.iter().position(|later| is_kept(value, &new[later.as_str()])));
        let (kind, later) = match successor.or(is_one_for_one.then_some(0)).map(|index| added.remove(index)) {
            Some(later) => (Kind::KeyRenamed(later.clone()), Some(member(new, later))),
            None => (Kind::KeyGone, None),
        };
        found.push(Difference::new(kind, &at, Some(&member(old, key)), later.as_ref()));
    }
    if !old.contains_key(VARIES) {
        for key in added {
            found.push(Difference::new(Kind::NewKey, &pointer::join(at, key), None, Some(&member(new, key))));
        }
    }
}

fn compare_lists(old: &[Value], new: &[Value], is_ordered: bool, at: &str, found: &mut Vec<Difference>) {
    let differs = |kind| Difference::new(kind, at, Some(&old.into()), Some(&new.into()));
    let ((items, length), (later, new_length)) = (view::uncut(old), view::uncut(new));
    if new_length < length {
        found.push(differs(Kind::Shorter));
        return found.extend(lost_from_every_item(items, later, at));
    }
    if new_length > length {
        found.push(differs(Kind::Longer));
    }
    if !is_ordered || new_length > length {
        let (left, mut spare) = unmatched(items, later, is_same);
        for index in left {
            let nearest = (0..spare.len()).min_by_key(|other| differences(&items[index], &later[spare[*other]]).len());
            if let Some(other) = nearest.map(|other| spare.remove(other)) {
                compare(&items[index], &later[other], &format!("{at}/{index}"), found);
            }
        }
        return;
    }
    let mut in_items = Vec::new();
    for (index, (item, later)) in items.iter().zip(later).enumerate() {
        compare(item, later, &format!("{at}/{index}"), &mut in_items);
    }
    if !in_items.is_empty() && is_reordered(items, later) {
        return found.push(differs(Kind::Reordered));
    }
    found.extend(in_items);
}

/// The keys that all the old items had and no new one has. Other data would not explain that, as it would their number.
fn lost_from_every_item(old: &[Value], new: &[Value], at: &str) -> Vec<Difference> {
    let (Some(Value::Object(first)), Some(later)) = (old.first(), new.first()) else { return Vec::new() };
    let is_lost =
        |key: &str| old.iter().all(|item| item.get(key).is_some()) && new.iter().all(|item| item.get(key).is_none());
    let (item, mut found) = (format!("{at}/0"), Vec::new());
    compare(&old[0], later, &item, &mut found);
    found.retain(|difference| first.keys().any(|key| difference.at == pointer::join(&item, key) && is_lost(key)));
    found
}

/// The indices of the items on each side that have no counterpart on the other.
fn unmatched(old: &[Value], new: &[Value], fits: fn(&Value, &Value) -> bool) -> (Vec<usize>, Vec<usize>) {
    let (mut left, mut spare) = (Vec::new(), Vec::from_iter(0..new.len()));
    for (index, item) in old.iter().enumerate() {
        match spare.iter().position(|other| fits(item, &new[*other])) {
            Some(other) => _ = spare.remove(other),
            None => left.push(index),
        }
    }
    (left, spare)
}
