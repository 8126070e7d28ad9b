//! Whether a made-up value is itself at fault, which no repeat of the call may be able to show.

use std::collections::HashSet;

use jsonschema::JsonType;
use serde_json::Value;

use super::fault::{Fault, Nature, key_of};
use crate::base::json::{bare_name, pointer};
use crate::generate::control::control;
use crate::generate::other_values::{shapes_at, takes_any_text};
use crate::generate::reply::ANY_VALUE;
use crate::model::{AnsweredBy, Edit, HttpExchange, Placeholder, UpstreamEvidence};
use crate::schema::Schema;

/// What a call's replies held.
pub struct Suspects {
    pub placeholders: Vec<Placeholder>,
    /// The scalars that were not made up, each with its nearest key.
    given: HashSet<(String, Value)>,
    /// A request whose reply was made the last page.
    last_page: Option<String>,
}

impl Suspects {
    pub fn new(http: &[HttpExchange], placeholders: Vec<Placeholder>) -> Self {
        let (mut given, mut seen) = (HashSet::new(), HashSet::new());
        for exchange in http.iter().filter(|exchange| seen.insert((&exchange.request, exchange.url.query()))) {
            let made_up: HashSet<&String> = exchange.placeholders.iter().collect();
            let mut open = Vec::from_iter(exchange.body.as_deref().map(|body| (String::new(), body)));
            for change in &exchange.changes {
                if let Edit::Set { pointer, value } = &change.edit {
                    given.insert((key_of(pointer), value.clone()));
                }
            }
            while let Some((at, value)) = open.pop() {
                match value {
                    _ if made_up.contains(&at) => {}
                    Value::Object(members) => {
                        open.extend(members.iter().map(|(key, inner)| (pointer::join(&at, key), inner)))
                    }
                    Value::Array(items) => {
                        open.extend(items.iter().enumerate().map(|(index, item)| (format!("{at}/{index}"), item)))
                    }
                    scalar => _ = given.insert((key_of(&at), scalar.clone())),
                }
            }
        }
        let ends_paging = |at: &String| control(&pointer::last(pointer::parent(at)), &pointer::last(at)).is_some();
        let mut described = http.iter().filter(|exchange| exchange.answered_by == AnsweredBy::Description);
        let last_page = described.find(|exchange| exchange.placeholders.iter().any(ends_paging));
        Self { placeholders, given, last_page: last_page.map(|exchange| exchange.request.clone()) }
    }

    /// `schema` is the tool's. Unless the call `was_repeated` with other values, a value that may have been worked out
    /// from a placeholder counts too.
    pub fn behind(&self, fault: &Fault, schema: &Schema, was_repeated: bool) -> Option<UpstreamEvidence> {
        let key = fault.key();
        if fault.found.as_ref().is_some_and(|found| self.given.contains(&(key.clone(), found.clone()))) {
            return None;
        }
        let placeholder = match fault.nature {
            Nature::NoContent => None,
            Nature::Absent | Nature::Null => self.behind_lack(fault, schema, was_repeated),
            // The keys and their types are the description's word, whatever the values.
            Nature::WrongType => self.find(|own| own.value == ANY_VALUE && is_shown(own, fault)),
            Nature::ExtraKey => self.find(|own| own.value.as_str().is_some_and(|text| bare_name(text) == key)),
            Nature::BadValue | Nature::BadFormat => self.behind_value(fault, was_repeated),
            Nature::Unknown if was_repeated => self.find(|own| own.is_free && is_shown(own, fault)),
            Nature::Unknown => self.behind_value(fault, false),
        };
        if let Some(placeholder) = placeholder.or_else(|| self.open_around(fault)) {
            return Some(placeholder.evidence());
        }
        if matches!(fault.nature, Nature::Absent | Nature::Null) && control("", &key).is_some() {
            return Some(UpstreamEvidence::new(self.last_page.as_ref()?, "the reply was made the last page"));
        }
        None
    }

    fn find(&self, test: impl Fn(&Placeholder) -> bool) -> Option<&Placeholder> {
        self.placeholders.iter().find(|placeholder| test(placeholder))
    }

    fn is_given(&self, key: &str) -> bool {
        self.given.iter().any(|(name, _)| name == key)
    }

    /// Nothing is known of the inside of an object that its description leaves open, or of a string that is parsed.
    fn open_around(&self, fault: &Fault) -> Option<&Placeholder> {
        if fault.nature == Nature::NoContent {
            return None;
        }
        let (key, outer) = (fault.key(), pointer::parent(fault.at.as_deref().unwrap_or_default()));
        let is_around =
            |own: &Placeholder| pointer::segments(outer).any(|name| bare_name(&name) == key_of(&own.pointer));
        let is_lack = fault.found.as_ref().is_none_or(Value::is_null);
        let is_told_elsewhere = self.is_given(&key) || self.find(|own| key_of(&own.pointer) == key).is_some();
        self.find(|own| match own.pointer.as_str() {
            "" => key.is_empty() || !is_told_elsewhere,
            // An empty object leaves a value out, and gives none.
            _ => (own.is_free || (own.value.is_object() && is_lack)) && is_around(own),
        })
    }

    /// A text that cannot be parsed leaves a null or nothing, as `Number("example")` and a lookup in a table do.
    fn behind_lack(&self, fault: &Fault, schema: &Schema, was_repeated: bool) -> Option<&Placeholder> {
        let copied = self.find(|own| own.value.is_null() && (is_namesake(own, fault) || fault.at.is_none()));
        if copied.is_some() {
            return copied;
        }
        let Some(at) = &fault.at else {
            return self.find(|own| own.is_free && !was_repeated && fault.nature == Nature::Null);
        };
        let declared = shapes_at(schema, at, None);
        if takes_any_text(&declared) {
            return None;
        }
        let is_numeric = declared.iter().any(|shape| shape.types().contains(JsonType::Integer));
        let is_copy = self.is_given(&fault.key()) || self.find(|own| is_namesake(own, fault)).is_some();
        let may_be_nan = !was_repeated && fault.nature == Nature::Null && is_numeric && !is_copy;
        let is_source = |own: &Placeholder| {
            if was_repeated { key_of(&own.pointer) == fault.key() } else { is_namesake(own, fault) }
        };
        self.find(|own| own.is_free && is_source(own)).or_else(|| self.find(|own| own.is_free && may_be_nan))
    }

    fn behind_value(&self, fault: &Fault, was_repeated: bool) -> Option<&Placeholder> {
        let namesake = self.find(|own| is_namesake(own, fault));
        if fault.words.is_some() {
            // The refused value is not seen, so any placeholder may be it, unless the description gives that key.
            let same = self.find(|own| key_of(&own.pointer) == fault.key());
            let any = namesake.or_else(|| self.find(|own| own.is_free)).or(self.placeholders.first());
            return if self.is_given(&fault.key()) { same } else { same.or(any) };
        }
        let found = fault.found.as_ref()?;
        let copied = self.find(|own| own.value == *found && is_namesake(own, fault));
        if copied.is_none() && self.given.iter().any(|(_, value)| value == found) {
            return None;
        }
        copied
            .or_else(|| self.find(|own| own.value.is_string() && own.value == *found))
            .or(if was_repeated { None } else { namesake })
            .or_else(|| self.find(|own| !was_repeated && may_yield(&own.value, found)))
    }
}

/// Such as `price` and `priceInCents`.
pub fn is_namesake(placeholder: &Placeholder, fault: &Fault) -> bool {
    let (own, key) = (key_of(&placeholder.pointer), fault.key());
    let is_part = |part: &str, whole: &str| part.len() > 3 && (whole.starts_with(part) || whole.ends_with(part));
    !key.is_empty() && (own == key || is_part(&own, &key) || is_part(&key, &own))
}

/// Whether the result or the server's error shows this placeholder as the faulty value.
fn is_shown(placeholder: &Placeholder, fault: &Fault) -> bool {
    match &fault.words {
        Some(words) => {
            is_namesake(placeholder, fault) || placeholder.value.as_str().is_some_and(|text| words.contains(text))
        }
        None => fault.found.as_ref() == Some(&placeholder.value),
    }
}

fn may_yield(placeholder: &Value, found: &Value) -> bool {
    match (placeholder, found) {
        (Value::String(part), Value::String(whole)) => {
            !part.is_empty() && whole.to_lowercase().contains(&part.to_lowercase())
        }
        _ => placeholder.is_number() && found.is_number(),
    }
}
