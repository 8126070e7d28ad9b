//! Merges payloads. Only counts and sets are kept, so their order makes no difference.

use std::collections::HashMap;

use jsonschema::{JsonType, JsonTypeSet};
use serde_json::Value;

use super::inferred::Inferred;
use super::keys;
use crate::base::json::Node;
use crate::base::secrets;

/// What lies deeper is unknown. A schema is twice as deep as its values, and must still be read back.
const MAX_DEPTH: usize = 24;
/// An object with more distinct keys is a map.
const MAX_FIELDS: usize = 1000;
/// A larger schema, such as that of a syntax tree, loses its deepest levels.
const MAX_PLACES: usize = 5000;
/// How many keys it takes for their likeness alone to make a map.
const MANY: usize = 6;
/// How many it takes if they have no more in common than, nearly all, their type.
const VERY_MANY: usize = 64;

/// What the successful calls of one tool have returned.
#[derive(Default)]
pub struct Samples {
    root: Place,
    pub results: usize,
    /// How many of them had a payload.
    pub with_payload: usize,
    /// How many had words in its place.
    pub prose: usize,
    /// How many were an empty text or null, or an empty list.
    pub empty: usize,
    /// A result had several, each in a text block of its own.
    pub has_blocks: bool,
}

/// The values at one place of the payloads.
struct Place {
    types: JsonTypeSet,
    items: Option<Box<Place>>,
    objects: Option<Box<Objects>>,
}

#[derive(Default)]
struct Objects {
    count: usize,
    empty: usize,
    /// How many had keys that suggest a map.
    maps: usize,
    /// There were too many fields, so every key counts as data.
    has_overflowed: bool,
    fields: HashMap<String, Field>,
    /// The values under keys that are data.
    entries: Option<Place>,
}

#[derive(Default)]
struct Field {
    count: usize,
    /// The last object that had it, since one may repeat a key.
    last: usize,
    values: Place,
}

impl Samples {
    pub fn add(&mut self, payloads: &[Node<'_>], arguments: &Value) {
        self.results += 1;
        self.with_payload += usize::from(!payloads.is_empty());
        self.has_blocks |= payloads.len() > 1;
        payloads.iter().for_each(|payload| self.root.add(*payload, arguments, 0));
    }

    /// `None` if no result had a payload.
    pub fn into_schema(self) -> Option<Inferred> {
        (self.with_payload > 0).then(|| self.root.conclude().within(MAX_PLACES))
    }
}

impl Default for Place {
    fn default() -> Self {
        Self { types: JsonTypeSet::empty(), items: None, objects: None }
    }
}

impl Place {
    fn add(&mut self, value: Node<'_>, arguments: &Value, depth: usize) {
        let kind = value.kind();
        self.types = self.types.insert(kind);
        match kind {
            _ if depth == MAX_DEPTH => {}
            JsonType::Array => {
                let items = self.items.get_or_insert_default();
                value.items().for_each(|item| items.add(item, arguments, depth + 1));
            }
            JsonType::Object => self.objects.get_or_insert_default().add(value, arguments, depth + 1),
            _ => {}
        }
    }

    fn absorb(&mut self, other: Self) {
        self.types = self.types.union(other.types);
        other.items.into_iter().for_each(|items| self.items.get_or_insert_default().absorb(*items));
        other.objects.into_iter().for_each(|objects| self.objects.get_or_insert_default().absorb(*objects));
    }

    fn is_empty_list(&self) -> bool {
        self.items.as_ref().is_some_and(|items| items.types.is_empty())
    }

    /// Its objects, or those in its lists.
    fn record(&self) -> Option<&Objects> {
        self.objects.as_deref().or_else(|| self.items.as_ref()?.objects.as_deref())
    }

    fn conclude(self) -> Inferred {
        let mut inferred = self.objects.map(|objects| objects.conclude()).unwrap_or_default();
        inferred.items = self.items.map(|items| Box::new(items.conclude()));
        inferred.pool_with_items();
        inferred.types = if self.types == JsonType::Null.into() { JsonTypeSet::empty() } else { self.types };
        inferred
    }
}

impl Objects {
    fn add(&mut self, object: Node<'_>, arguments: &Value, depth: usize) {
        self.count += 1;
        self.empty += usize::from(object.count() == 0);
        self.maps += usize::from(keys::suggest_a_map(object, arguments));
        for (key, value) in object.members() {
            let field = match self.fields.get_mut(key.as_ref()) {
                Some(field) => field,
                None if self.has_overflowed || keys::is_data(&key) => {
                    self.entries.get_or_insert_default().add(value, arguments, depth);
                    continue;
                }
                None => self.fields.entry(key.into_owned()).or_default(),
            };
            field.count += usize::from(std::mem::replace(&mut field.last, self.count) != self.count);
            field.values.add(value, arguments, depth);
            self.keep_small();
        }
    }

    fn absorb(&mut self, other: Self) {
        self.count += other.count;
        self.empty += other.empty;
        self.maps += other.maps;
        self.has_overflowed |= other.has_overflowed;
        other.entries.into_iter().for_each(|entries| self.entries.get_or_insert_default().absorb(entries));
        for (key, theirs) in other.fields {
            let field = self.fields.entry(key).or_default();
            field.count += theirs.count;
            field.values.absorb(theirs.values);
        }
        self.keep_small();
    }

    fn keep_small(&mut self) {
        self.has_overflowed |= self.fields.len() > MAX_FIELDS;
        if self.has_overflowed {
            self.take_for_data(|_| true);
        }
    }

    fn take_for_data(&mut self, is_data: impl Fn(&str) -> bool) {
        for (_, field) in self.fields.extract_if(|key, _| is_data(key)) {
            self.entries.get_or_insert_default().absorb(field.values);
        }
    }

    fn is_map(&self) -> bool {
        let (filled, fields) = (self.count - self.empty, || self.fields.values());
        let Some(one) = fields().next() else { return true };
        let types = |field: &Field| field.values.types.remove(JsonType::Null);
        let are_alike = self.fields.len() >= MANY && fields().all(|field| types(field) == types(one));
        let come_and_go = || fields().all(|field| 2 * field.count <= filled);
        let hold_one_record = || {
            let filled = fields().filter(|field| !field.values.is_empty_list());
            let records: Vec<&Objects> =
                filled.map(|field| field.values.record()).collect::<Option<_>>().unwrap_or_default();
            records.len() >= MANY && records.iter().all(|record| record.has_the_fields_of(records[0]))
        };
        2 * self.maps > filled || (are_alike && (come_and_go() || hold_one_record())) || self.is_wide_and_uniform()
    }

    fn has_the_fields_of(&self, other: &Self) -> bool {
        self.fields.len() == other.fields.len() && self.fields.keys().all(|key| other.fields.contains_key(key))
    }

    /// A record as wide has names, numbers and flags side by side.
    fn is_wide_and_uniform(&self) -> bool {
        let having = |kind| self.fields.values().filter(|field| field.values.types.contains(kind)).count();
        let mut kinds = JsonTypeSet::all().remove(JsonType::Null).iter();
        self.fields.len() >= VERY_MANY && kinds.any(|kind| 10 * having(kind) >= 9 * self.fields.len())
    }

    fn conclude(mut self) -> Inferred {
        let is_map = self.is_map();
        let without_secrets = |key: &str| {
            secrets::replace(key, |secret| if secrets::is_common_word(secret) { secret.into() } else { String::new() })
        };
        self.take_for_data(|key| is_map || without_secrets(key) != key);
        let always = self.fields.iter().filter(|(_, field)| field.count == self.count);
        Inferred {
            required: always.map(|(key, _)| key.clone()).collect(),
            properties: self.fields.into_iter().map(|(key, field)| (key, field.values.conclude())).collect(),
            additional_properties: self.entries.map(|entries| Box::new(entries.conclude())),
            ..Inferred::default()
        }
    }
}
