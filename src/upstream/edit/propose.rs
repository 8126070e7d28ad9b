//! The changes that can be made at one place in a reply.

use indexmap::IndexSet;
use jsonschema::JsonType;
use serde_json::{Value, json};

use super::place::{Place, Slot};
use crate::base::json::{self, pointer};
use crate::generate::fit;
use crate::generate::reply::{full_of_type, meant_types};
use crate::model::{Edit, VariationKind};
use crate::schema::Schema;
use crate::schema::graph::Id;
use crate::schema::shape::{Shape, type_of};

pub const OTHER_MEMBER: &str = "is another member of its enum";
const NEW_KEY: &str = "mcpvouch_new_key";
const UNKNOWN_MEMBER: &str = "mcpvouch_unknown";
const MAX_MEMBERS: usize = 100;
const MAX_BRANCHES: usize = 32;

pub struct Proposal {
    pub edit: Edit,
    pub kind: VariationKind,
    /// What is said of the place, such as "is null".
    pub predicate: String,
    /// The same, without what tells changes of one cause apart.
    pub cause: &'static str,
    /// The component, and the property in it, that describes the place.
    pub component: Option<String>,
}

pub fn proposals(place: &Place<'_>, schema: Option<&Schema>) -> Vec<Proposal> {
    let mut proposals: Vec<Proposal> = null(place).into_iter().chain(absent(place, schema)).collect();
    if let Some(schema) = schema
        && !place.is_control
    {
        proposals.extend(members(place).into_iter().chain(branches(place, schema)).chain(unknown_member(place)));
    }
    proposals.extend(new_key(place).into_iter().chain(empty_list(place)));
    proposals
}

fn set(place: &Place<'_>, value: Value, kind: VariationKind, cause: &'static str) -> Proposal {
    let component =
        place.slots.iter().find_map(|slot| component(&slot.shapes.first()?.graph()[*slot.ids.first()?].pointer));
    Proposal {
        edit: Edit::Set { pointer: place.pointer.clone(), value },
        kind,
        predicate: cause.to_owned(),
        cause,
        component,
    }
}

fn described_if(is_described: bool) -> VariationKind {
    if is_described { VariationKind::Described } else { VariationKind::Possible }
}

/// A schema that allows anything says nothing, so it does not count.
fn is_described(place: &Place<'_>, value: &Value) -> bool {
    let describes = |shape: &Shape<'_>| !fit::is_untyped(shape) && fit::allows(shape, value);
    place.slots.iter().all(|slot| slot.shapes.iter().any(describes))
}

fn null(place: &Place<'_>) -> Option<Proposal> {
    let is_described = is_described(place, &Value::Null);
    if place.values().all(Value::is_null) || (place.pointer.is_empty() && !is_described) {
        return None;
    }
    Some(set(place, Value::Null, described_if(is_described), "is null"))
}

fn absent(place: &Place<'_>, schema: Option<&Schema>) -> Option<Proposal> {
    let key = place.key?;
    let is_optional = |slot: &Slot<'_>| {
        slot.parent.as_ref().zip(schema).is_some_and(|(parent, schema)| {
            // A schema that requests share leaves out of `required` what only replies have.
            let is_read_only = slot.shapes.iter().flat_map(Shape::members).any(|member| {
                schema.document().pointer(&member.pointer).is_some_and(|keywords| keywords["readOnly"] == true)
            });
            let has_list = parent.all("required").next().is_some();
            has_list && parent.declares(key) && !parent.required().contains(&key) && !is_read_only
        })
    };
    let kind = described_if(place.slots.iter().filter(|slot| slot.value.is_some()).all(is_optional));
    Some(Proposal {
        edit: Edit::Remove { pointer: place.pointer.clone() },
        ..set(place, Value::Null, kind, "is absent")
    })
}

/// The shapes of the place, taking the slots that have the same subschemas once.
fn distinct_shapes<'p, 'a>(place: &'p Place<'a>) -> impl Iterator<Item = (&'p [Id], usize, &'p Shape<'a>)> {
    let mut seen = IndexSet::new();
    let slots = place.slots.iter().filter(move |slot| seen.insert(&slot.ids));
    slots.flat_map(|slot| slot.shapes.iter().enumerate().map(|(branch, shape)| (&slot.ids[..], branch, shape)))
}

fn members(place: &Place<'_>) -> Vec<Proposal> {
    let listed: IndexSet<&Value> = distinct_shapes(place).filter_map(|(.., shape)| shape.values()).flatten().collect();
    let is_new = |member: &&Value| !member.is_null() && place.values().any(|value| value != *member);
    let propose = |member: &Value| Proposal {
        predicate: format!("is {}", json::brief(member)),
        ..set(place, member.clone(), VariationKind::Described, OTHER_MEMBER)
    };
    listed
        .into_iter()
        .filter(is_new)
        .take(MAX_MEMBERS)
        .filter(|member| is_described(place, member))
        .map(propose)
        .collect()
}

fn unknown_member(place: &Place<'_>) -> Option<Proposal> {
    let is_member =
        |slot: &Slot<'_>| slot.value.is_some_and(Value::is_string) && slot.shape().and_then(Shape::values).is_some();
    if !place.slots.iter().any(is_member) {
        return None;
    }
    Some(set(place, json!(UNKNOWN_MEMBER), VariationKind::Possible, "is a string that its enum does not list"))
}

fn branches(place: &Place<'_>, schema: &Schema) -> Vec<Proposal> {
    let is_alike = |ids: &[Id]| place.slots.iter().all(|slot| slot.ids == ids);
    let shapes = distinct_shapes(place).filter(|(ids, _, shape)| {
        is_alike(ids) && shape.values().is_none() && !(fit::is_untyped(shape) && shape.keys().is_empty())
    });
    let kinds =
        shapes.flat_map(|(_, branch, shape)| meant_types(shape).into_iter().map(move |kind| (branch, shape, kind)));
    let is_new = |(branch, _, kind): &(usize, &Shape<'_>, JsonType)| {
        let has_it = |slot: &Slot<'_>, value: &Value| {
            slot.branch == Some(*branch) && (type_of(value) == *kind || value.is_number() && *kind == JsonType::Integer)
        };
        *kind != JsonType::Null && !place.slots.iter().all(|slot| slot.value.is_none_or(|value| has_it(slot, value)))
    };
    let mut seen: IndexSet<Value> = IndexSet::new();
    let propose = |(_, shape, kind): (usize, &Shape<'_>, JsonType)| {
        let value = full_of_type(schema, shape, kind, &place.pointer)?;
        let predicate = match (kind, own_component(shape)) {
            (JsonType::Object, Some(name)) => format!("is a `{name}`"),
            _ => format!("is {}", json::brief(&value)),
        };
        if !fit::allows(shape, &value) || place.values().all(|old| *old == value) || !seen.insert(value.clone()) {
            return None;
        }
        Some(Proposal { predicate, ..set(place, value, VariationKind::Described, "is another branch of its union") })
    };
    kinds.filter(is_new).take(MAX_BRANCHES).filter_map(propose).collect()
}

fn new_key(place: &Place<'_>) -> Option<Proposal> {
    let (slot, members) = place.objects().max_by_key(|(_, members)| members.len())?;
    // Where all members are alike the object may be a map, whose new member is like the others.
    let kinds: IndexSet<JsonType> = members.values().map(JsonType::from).collect();
    let value = match members.values().next() {
        Some(first) if slot.is_map() || kinds.len() == 1 => first.clone(),
        None if slot.is_map() => return None,
        _ => json!("example"),
    };
    Some(Proposal {
        edit: Edit::Set { pointer: pointer::join(&place.pointer, NEW_KEY), value },
        component: slot.shape().and_then(own_component),
        ..set(place, Value::Null, VariationKind::Likely, "has a new key")
    })
}

fn empty_list(place: &Place<'_>) -> Option<Proposal> {
    let may_be_empty = |slot: &Slot<'_>| {
        slot.value.is_none_or(|value| value.is_array() || value.is_null())
            && slot.shape().is_none_or(|shape| shape.size_range("minItems", "maxItems").0 == 0)
    };
    if place.arrays().all(|(_, items)| items.is_empty()) || !place.slots.iter().all(may_be_empty) {
        return None;
    }
    Some(set(place, json!([]), VariationKind::Likely, "is an empty list"))
}

/// The component that declares the keys of an object of this shape.
fn own_component(shape: &Shape<'_>) -> Option<String> {
    let declaring = shape.members().filter(|member| !member.properties.is_empty());
    declaring.filter_map(|member| component(&member.pointer)).last()
}

/// `review.user` for `/$defs/review/properties/user`. `None` outside a component.
fn component(schema_pointer: &str) -> Option<String> {
    let mut segments = pointer::segments(schema_pointer.strip_prefix("/$defs")?);
    let mut name = segments.next()?.into_owned();
    while let Some(keyword) = segments.next() {
        match &*keyword {
            "properties" => name = format!("{name}.{}", segments.next()?),
            "items" | "additionalProperties" => name += ".*",
            _ => {}
        }
    }
    Some(name)
}
