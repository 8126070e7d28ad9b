//! Masks what differs between two starts of an unchanged server. A mask covers a value, never whether its key is there.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value, json};

use super::call::Call;
use super::compare::{is_reordered, is_same, pairs};
use super::marks::{self, ANYTHING, LIST, UNORDERED, VARIES};
use super::view::{self, LINES};
use crate::base::json::pointer::{self, EACH};

/// How much is masked around a difference.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    Word,
    /// The whole text or list, where one more change of the same kind would shift all of it.
    Whole,
}

/// Masks in `call` what differs in `again`, and drops the requests that `again` has not made.
pub fn learn(call: &mut Call, again: &Call, extent: Extent) {
    mask(&mut call.result, &again.result, extent);
    let mut requests = Vec::new();
    for (own, other) in pairs(&call.requests, &again.requests) {
        let (Some(own), Some(other)) = (own, other) else { continue };
        let (mut request, other) = (call.requests[own].clone(), &again.requests[other]);
        let segments = |path: &str| path.matches('/').count();
        let is_alike = (&request.method, &request.host, segments(&request.path))
            == (&other.method, &other.host, segments(&other.path));
        // A mask may stand for several segments.
        if is_alike || request.has_target_of(other) {
            let mut value = request.to_value();
            mask(&mut value, &other.to_value(), extent);
            request.set_value(value);
            requests.push(request);
        }
    }
    call.requests = requests;
}

fn mask(value: &mut Value, other: &Value, extent: Extent) {
    if is_same(value, other) {
        return;
    }
    let mark = if marks::like(value) == marks::like(other) { marks::like(value) } else { ANYTHING };
    let forms = [&*value, other].map(|side| view::inside(side).map(|(form, _)| form.to_owned()));
    let is_list = marks::items(value).is_some();
    match (&mut *value, other) {
        (Value::String(text), Value::String(later)) if extent == Extent::Word && mark == VARIES => {
            *text = common(text, later);
        }
        (Value::Object(members), Value::Object(later)) if forms[0] == forms[1] && !is_list => {
            mask_members(members, later, extent);
            if value[LINES] == LIST {
                *value = VARIES.into();
            }
        }
        (Value::Array(items), Value::Array(later)) if extent == Extent::Word && items.len() == later.len() => {
            if is_reordered(items, later) {
                *value = unordered(std::mem::take(items));
            } else {
                for (item, later) in items.iter_mut().zip(later) {
                    mask(item, later, extent);
                }
            }
        }
        // The one block of a result is no list to a reader.
        (Value::Array(items), Value::Array(later)) if items.len() == 1 && later.len() == 1 => {
            mask(&mut items[0], &later[0], extent);
        }
        _ => *value = mark.into(),
    }
}

fn mask_members(members: &mut Map<String, Value>, later: &Map<String, Value>, extent: Extent) {
    let has_other_keys = members.len() != later.len() || members.keys().any(|key| !later.contains_key(key));
    members.retain(|key, _| later.contains_key(key));
    for (key, member) in members.iter_mut() {
        mask(member, &later[key], extent);
    }
    if has_other_keys {
        members.insert(VARIES.into(), VARIES.into());
    }
}

fn unordered(mut items: Vec<Value>) -> Value {
    items.sort_by_cached_key(Value::to_string);
    json!({UNORDERED: items})
}

/// The words of a text, and between them what parts them. Joined, they are the text.
fn pieces(text: &str) -> Vec<&str> {
    let parts = |letter: char| letter.is_whitespace() || ",;()[]{}\"'=&?/#".contains(letter);
    let (mut pieces, mut start) = (Vec::new(), 0);
    for (at, sign) in text.match_indices(parts) {
        pieces.extend([&text[start..at], sign]);
        start = at + sign.len();
    }
    pieces.push(&text[start..]);
    pieces
}

/// The text with a mask for each word in which the other differs.
fn common(text: &str, other: &str) -> String {
    // In one long word, such as base64, a slash parts nothing.
    if !text.contains([' ', '?']) && !text.starts_with(['/', '<']) && !text.contains("://") {
        return VARIES.to_owned();
    }
    let (own, theirs) = (pieces(text), pieces(other));
    if own.len() == theirs.len() {
        return own
            .iter()
            .zip(&theirs)
            .map(|(own, their)| if marks::fits(own, their) { own } else { VARIES })
            .collect();
    }
    let [own, theirs] = [text, other].map(|text| text.split_inclusive(' ').collect::<Vec<_>>());
    let start = own.iter().zip(&theirs).take_while(|(own, their)| own == their).count();
    let ends = own[start..].iter().rev().zip(theirs[start..].iter().rev());
    let end = ends.take_while(|(own, their)| own == their).count();
    [own[..start].concat(), VARIES.to_owned(), own[own.len() - end..].concat()].concat()
}

/// The masks of one tool, by where they are.
#[derive(Default)]
struct Masks {
    whole: BTreeMap<String, &'static str>,
    unordered: BTreeSet<String>,
    /// With the word before each.
    words: BTreeSet<(String, String)>,
}

/// What differed in one call of a tool may have been equal in another by chance. So each gets the masks of all.
pub fn spread(calls: &mut [&mut Call]) {
    let mut masks = Masks::default();
    for is_applying in [false, true] {
        for call in calls.iter_mut() {
            masks.visit(&mut call.result, if call.fails { "error" } else { "result" }, is_applying);
            for request in &mut call.requests {
                let at = format!("{} {}", request.method, request.path.matches('/').count());
                for (key, value) in request.query.iter_mut() {
                    masks.visit(value, &pointer::join(&at, key), is_applying);
                }
                if let Some(body) = &mut request.body {
                    masks.visit(body, &at, is_applying);
                }
            }
        }
    }
}

impl Masks {
    fn visit(&mut self, value: &mut Value, at: &str, is_applying: bool) {
        let like = marks::like(value);
        // Lines share one pointer, though each is a value of its own.
        let is_line = at.ends_with(&format!("{LINES}/{EACH}"));
        if !is_applying && *value == like && !is_line {
            self.whole.insert(at.to_owned(), like);
        } else if is_applying && self.whole.get(at) == Some(&like) {
            *value = like.into();
        } else if is_applying
            && self.unordered.contains(at)
            && let Value::Array(items) = value
        {
            *value = unordered(std::mem::take(items));
        }
        match value {
            Value::String(text) => *text = self.visit_words(text, at, is_applying),
            Value::Array(items) => {
                for item in items {
                    self.visit(item, &pointer::join(at, EACH), is_applying);
                }
            }
            Value::Object(members) if members.contains_key(UNORDERED) => {
                self.unordered.insert(at.to_owned());
                for item in members.values_mut().filter_map(Value::as_array_mut).flatten() {
                    self.visit(item, &pointer::join(at, EACH), is_applying);
                }
            }
            Value::Object(members) => {
                for (key, member) in members {
                    self.visit(member, &pointer::join(at, key), is_applying);
                }
            }
            _ => {}
        }
    }

    fn visit_words(&mut self, text: &str, at: &str, is_applying: bool) -> String {
        let (mut result, mut before) = (String::new(), "");
        for (index, piece) in pieces(text).into_iter().enumerate() {
            let is_word = index % 2 == 0 && !piece.is_empty();
            let place = (at.to_owned(), before.to_owned());
            let has_digit = piece.contains(|letter: char| letter.is_ascii_digit());
            if is_word && !is_applying && piece == VARIES && !before.is_empty() {
                self.words.insert(place);
            } else if is_word && is_applying && has_digit && self.words.contains(&place) {
                result += VARIES;
                before = VARIES;
                continue;
            }
            result += piece;
            before = if is_word { piece } else { before };
        }
        result
    }
}

/// Gives `fresh` the old call's masks and order wherever they still fit, so that only a change shows as one.
pub fn keep_masks(fresh: &mut Call, old: &Call) {
    keep(&mut fresh.result, &old.result);
    let mut requests = Vec::new();
    for (kept, own) in pairs(&old.requests, &fresh.requests) {
        let Some(mut request) = own.map(|own| fresh.requests[own].clone()) else { continue };
        if let Some(kept) = kept {
            let mut value = request.to_value();
            keep(&mut value, &old.requests[kept].to_value());
            request.set_value(value);
        }
        requests.push(request);
    }
    fresh.requests = requests;
}

fn keep(fresh: &mut Value, old: &Value) {
    match fresh {
        _ if is_same(old, fresh) => *fresh = old.clone(),
        Value::Object(members) => {
            for (key, member) in members.iter_mut() {
                if let Some(old) = old.get(key) {
                    keep(member, old);
                }
            }
        }
        Value::Array(items) => {
            for (item, old) in items.iter_mut().zip(old.as_array().into_iter().flatten()) {
                keep(item, old);
            }
        }
        _ => {}
    }
}
