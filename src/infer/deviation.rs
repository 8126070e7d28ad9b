//! Where a payload, or a later inference, departs from an inferred schema in a way that breaks a caller.
//!
//! The schema rests on a few samples, so this is more lenient than validation: a null, an empty list and a
//! new key are always welcome.

use std::borrow::Cow;

use jsonschema::{JsonType, JsonTypeSet};

use super::inferred::Inferred;
use super::keys;
use crate::base::json::pointer::{self, EACH};
use crate::base::json::{self, Node};
use crate::schema::type_names;

/// How alike two names must be to count as a rename, where several keys have come or gone.
const ALIKE: f64 = 0.75;
/// Among more new keys, only another spelling is looked for.
const FEW: usize = 32;

#[derive(Clone, Debug, PartialEq)]
pub enum Difference {
    Gone,
    /// It is there in some of the later samples.
    Optional,
    Renamed(String),
    Retyped {
        old: JsonTypeSet,
        new: JsonTypeSet,
    },
}

pub struct Deviation<'a> {
    pub pointer: String,
    /// The subschema that it departs from.
    pub schema_pointer: String,
    pub observed: &'a Inferred,
    /// It is worked out only for a deviation that is reported.
    pub difference: &'a dyn Fn() -> Difference,
    /// The value, or the object that lacks the key; or the later schema.
    pub actual: &'a dyn Fn() -> String,
}

impl Difference {
    pub fn message(&self, at: &str) -> String {
        let key = json::cut(&pointer::last(at), 80);
        match self {
            Self::Gone => format!("`{key}` was always there, and is gone"),
            Self::Optional => format!("`{key}` was always there, and now is not always"),
            Self::Renamed(new) => format!("`{key}` is gone, and seems to be `{new}` now"),
            Self::Retyped { old, new } => {
                format!("the value was {}, and is {} now", type_names(*old), type_names(*new))
            }
        }
    }
}

/// The way from the root, which becomes text only at a deviation.
enum Way<'a> {
    Root,
    Field(&'a Self, &'a str),
    Entry(&'a Self, &'a str),
    Item(&'a Self, Option<usize>),
}

impl Way<'_> {
    /// In the value, and in the schema.
    fn pointers(&self) -> (String, String) {
        let (outer, key, keyword) = match *self {
            Self::Root => return Default::default(),
            Self::Field(outer, key) => (outer, Cow::from(key), pointer::join("/properties", key)),
            Self::Entry(outer, key) => (outer, key.into(), "/additionalProperties".into()),
            Self::Item(outer, index) => (outer, index.map_or(EACH.into(), |at| at.to_string().into()), "/items".into()),
        };
        let (at, in_schema) = outer.pointers();
        (pointer::join(&at, &key), in_schema + &keyword)
    }

    fn deviates<'a>(
        &self,
        observed: &'a Inferred,
        difference: &'a dyn Fn() -> Difference,
        actual: &'a dyn Fn() -> String,
    ) -> Deviation<'a> {
        let (pointer, schema_pointer) = self.pointers();
        Deviation { pointer, schema_pointer, observed, difference, actual }
    }
}

type Report<'r> = &'r mut dyn FnMut(Deviation<'_>);

impl Inferred {
    pub fn deviations_of(&self, payload: Node<'_>, report: Report<'_>) {
        self.visit(payload, &Way::Root, report);
    }

    pub fn deviations_of_later(&self, later: &Self, report: Report<'_>) {
        self.compare(later, &Way::Root, report);
    }

    fn visit(&self, value: Node<'_>, way: &Way<'_>, report: Report<'_>) {
        let kind = value.kind();
        if let Some(retyped) = self.retyped(kind.into()).filter(|_| kind != JsonType::Array || value.count() > 0) {
            return report(way.deviates(self, &|| retyped.clone(), &|| value.brief()));
        }
        for (items, (index, item)) in self.items.iter().cycle().zip(value.items().enumerate()) {
            items.visit(item, &Way::Item(way, Some(index)), report);
        }
        if kind == JsonType::Object {
            self.visit_object(value, way, report);
        }
    }

    fn visit_object(&self, object: Node<'_>, way: &Way<'_>, report: Report<'_>) {
        // Beside fields or ids, any other key is a new field.
        let is_all_entries = self.additional_properties.is_some()
            && self.properties.is_empty()
            && !object.members().any(|(key, _)| keys::is_data(&key));
        let mut present = Vec::with_capacity(self.required.len());
        for (key, member) in object.members() {
            if let Some((key, field)) = self.properties.get_key_value(key.as_ref()) {
                present.push(key);
                field.visit(member, &Way::Field(way, key), report);
            } else if let Some(entries) =
                self.additional_properties.as_ref().filter(|_| is_all_entries || keys::is_data(&key))
            {
                entries.visit(member, &Way::Entry(way, &key), report);
            }
        }
        present.sort_unstable();
        let missing: Vec<&String> = self.required.iter().filter(|key| present.binary_search(key).is_err()).collect();
        for (key, field) in missing.iter().filter_map(|key| self.properties.get_key_value(*key)) {
            let members = || object.members().map(|(key, member)| (key, member.kind().into()));
            let difference = || self.fate(key, missing.len(), members());
            report(Way::Field(way, key).deviates(field, &difference, &|| object.brief()));
        }
    }

    fn compare(&self, later: &Self, way: &Way<'_>, report: Report<'_>) {
        let brief = |schema: &Self| json::brief(&schema.to_value());
        let is_empty_list = later.items.as_ref().is_some_and(|items| items.types.is_empty());
        let types = if is_empty_list { later.types.remove(JsonType::Array) } else { later.types };
        if let Some(retyped) = self.retyped(types) {
            report(way.deviates(self, &|| retyped.clone(), &|| brief(later)));
        }
        if let Some((old, new)) = self.items.as_ref().zip(later.items.as_ref()) {
            old.compare(new, &Way::Item(way, None), report);
        }
        if let Some((old, new)) = self.additional_properties.as_ref().zip(later.additional_properties.as_ref()) {
            old.compare(new, &Way::Entry(way, EACH), report);
        }
        let missing = self.required.iter().filter(|key| !later.properties.contains_key(*key)).count();
        for (key, field) in &self.properties {
            let (way, was_always) = (Way::Field(way, key), self.required.contains(key));
            match later.properties.get(key) {
                Some(new) if was_always && !later.required.contains(key) => {
                    report(way.deviates(field, &|| Difference::Optional, &|| brief(new)));
                }
                Some(new) => field.compare(new, &way, report),
                // The keys of a map are not kept, so this one may be among them.
                None if was_always
                    && later.types.contains(JsonType::Object)
                    && later.additional_properties.is_none() =>
                {
                    let members = || later.properties.iter().map(|(key, field)| (key.into(), field.types));
                    report(way.deviates(field, &|| self.fate(key, missing, members()), &|| brief(later)));
                }
                None => {}
            }
        }
    }

    fn retyped(&self, types: JsonTypeSet) -> Option<Difference> {
        let [old, new] = [self.types, types].map(|types| types.remove(JsonType::Null));
        (!old.is_empty() && old.union(new) != old).then_some(Difference::Retyped { old, new })
    }

    /// What has become of `key`, one of `missing` keys that an object with these members lacks.
    fn fate<'k>(
        &self,
        key: &str,
        missing: usize,
        members: impl Iterator<Item = (Cow<'k, str>, JsonTypeSet)>,
    ) -> Difference {
        let new = members.filter(|(name, _)| !self.properties.contains_key(name.as_ref()) && !keys::is_data(name));
        let (new, bare): (Vec<_>, _) = (new.collect(), json::bare_name(key));
        let likeness = |(name, types): &(Cow<'_, str>, JsonTypeSet)| match json::bare_name(name) {
            same if same == bare => 2.0,
            _ if new.len() > FEW || self.properties[key].retyped(*types).is_some() => 0.0,
            other if (missing, new.len()) == (1, 1) || other.contains(&bare) || bare.contains(&other) => 1.0,
            other => strsim::jaro(&bare, &other),
        };
        let best = new.iter().map(|member| (likeness(member), &member.0)).max_by(|a, b| a.0.total_cmp(&b.0));
        best.filter(|(likeness, _)| *likeness >= ALIKE)
            .map_or(Difference::Gone, |(_, name)| Difference::Renamed(name.to_string()))
    }
}
