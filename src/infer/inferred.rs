//! The small part of JSON Schema that inference writes. It holds no value of a result.

use std::collections::{BTreeMap, BTreeSet};

use jsonschema::{JsonType, JsonTypeSet};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use crate::base::json::pointer::{self, EACH};
use crate::schema::openness::WRAPPER_KEY;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Inferred {
    /// Empty if the value is unknown. A whole number is a `number`, since the next may be a fraction.
    #[serde(rename = "type", skip_serializing_if = "is_unknown", serialize_with = "write", deserialize_with = "read")]
    pub(super) types: JsonTypeSet,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) properties: BTreeMap<String, Self>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub(super) required: BTreeSet<String>,
    /// The values of a map.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) additional_properties: Option<Box<Self>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) items: Option<Box<Self>>,
}

fn is_unknown(types: &JsonTypeSet) -> bool {
    types.is_empty()
}

fn write<S: Serializer>(types: &JsonTypeSet, serializer: S) -> Result<S::Ok, S::Error> {
    let mut names: Vec<String> = types.iter().map(|kind| kind.to_string()).collect();
    names.sort_by_key(|name| name == "null");
    if let [only] = names.as_slice() { only.serialize(serializer) } else { names.serialize(serializer) }
}

fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<JsonTypeSet, D::Error> {
    let names = Value::deserialize(deserializer)?;
    let names = names.as_array().map_or(std::slice::from_ref(&names), Vec::as_slice);
    names.iter().try_fold(JsonTypeSet::empty(), |types, name| match name.as_str().map(str::parse) {
        Some(Ok(JsonType::Integer)) => Ok(types.insert(JsonType::Number)),
        Some(Ok(kind)) => Ok(types.insert(kind)),
        _ => Err(D::Error::custom(format!("{name} is no JSON type"))),
    })
}

impl Default for Inferred {
    fn default() -> Self {
        let (properties, required, additional_properties, items) = Default::default();
        Self { types: JsonTypeSet::empty(), properties, required, additional_properties, items }
    }
}

impl Inferred {
    pub fn to_value(&self) -> Value {
        serde_json::to_value(self).expect("every key is text")
    }

    pub fn is_object(&self) -> bool {
        self.types == JsonType::Object.into()
    }

    /// The schema of a list of such values.
    pub fn listed(self) -> Self {
        Self { types: JsonType::Array.into(), items: Some(Box::new(self)), ..Self::default() }
    }

    /// The schema of `{"result": VALUE}`.
    pub fn wrapped(self) -> Self {
        let (properties, required) = ([(WRAPPER_KEY.into(), self)].into(), [WRAPPER_KEY.into()].into());
        Self { types: JsonType::Object.into(), properties, required, ..Self::default() }
    }

    /// The places of which the samples said nothing, each with the reason.
    pub fn unknowns(&self) -> Vec<String> {
        let (mut found, mut open) = (Vec::new(), vec![(String::new(), self)]);
        while let Some((at, place)) = open.pop() {
            let (shown, has) = (pointer::shown(&at), |kind| place.types.contains(kind));
            let has_keys = !place.properties.is_empty() || place.additional_properties.is_some();
            found.extend(match () {
                () if place.types.is_empty() && at.ends_with(EACH) => {
                    Some(format!("the items of {} (always empty or null)", pointer::shown(pointer::parent(&at))))
                }
                () if place.types.is_empty() => Some(format!("{shown} (always null)")),
                () if has(JsonType::Array) && place.items.is_none() => Some(format!("the items of {shown} (too deep)")),
                () if has(JsonType::Object) && !has_keys => {
                    Some(format!("the keys of {shown} (always empty, or too deep)"))
                }
                () => None,
            });
            open.extend(place.children().rev().map(|(key, child)| (pointer::join(&at, key), child)));
        }
        found
    }

    fn children(&self) -> impl DoubleEndedIterator<Item = (&str, &Self)> {
        let each = self.additional_properties.iter().chain(&self.items).map(|child| (EACH, child.as_ref()));
        self.properties.iter().map(|(key, child)| (key.as_str(), child)).chain(each)
    }

    /// A place that holds now one record and now a list of them is two views of one kind of thing. What either
    /// lacked, the other may lack too.
    pub(super) fn pool_with_items(&mut self) {
        let Some(mut items) = self.items.take() else { return };
        let shared = items.properties.keys().filter(|key| self.properties.contains_key(*key)).count();
        if 2 * shared > items.properties.len().max(self.properties.len()) {
            self.pool(&mut items);
        }
        self.items = Some(items);
    }

    fn pool(&mut self, other: &mut Self) {
        if !self.properties.is_empty() && !other.properties.is_empty() {
            self.required.retain(|key| other.required.contains(key));
            other.required.clone_from(&self.required);
        }
        for (key, field) in &mut self.properties {
            other.properties.get_mut(key).into_iter().for_each(|theirs| field.pool(theirs));
        }
        self.items.as_mut().zip(other.items.as_mut()).into_iter().for_each(|(own, theirs)| own.pool(theirs));
    }

    /// Without the levels that would take it past `most` places.
    pub(super) fn within(mut self, most: usize) -> Self {
        let (mut level, mut places, mut depth) = (vec![&self], 0, 0);
        while !level.is_empty() && places + level.len() <= most {
            (places, depth) = (places + level.len(), depth + 1);
            level = level.into_iter().flat_map(Self::children).map(|(_, child)| child).collect();
        }
        self.keep_levels(depth);
        self
    }

    fn keep_levels(&mut self, levels: usize) {
        if levels <= 1 {
            *self = Self { types: self.types, ..Self::default() };
        }
        let each = self.additional_properties.iter_mut().chain(&mut self.items).map(Box::as_mut);
        self.properties.values_mut().chain(each).for_each(|child| child.keep_levels(levels - 1));
    }
}
