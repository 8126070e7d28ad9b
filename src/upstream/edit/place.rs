//! The places in a reply, each with all the values that one pointer reaches and what describes them.

use std::collections::VecDeque;

use indexmap::IndexSet;
use serde_json::{Map, Value};

use crate::base::json::pointer::{self, EACH};
use crate::generate::{control, fit};
use crate::schema::graph::{Graph, Id, ROOT};
use crate::schema::shape::Shape;

pub struct Place<'a> {
    /// With `*` for the items of a list and the members of a map.
    pub pointer: String,
    /// The key, unless this is the root or `*`.
    pub key: Option<&'a str>,
    pub slots: Vec<Slot<'a>>,
    /// Another value could tell the client of a failure, or of pages without end.
    pub is_control: bool,
}

/// Where a change of the place puts a value.
pub struct Slot<'a> {
    /// `None` in an object that lacks the key which others have.
    pub value: Option<&'a Value>,
    pub ids: Vec<Id>,
    /// All that the description allows here. Without a description, none.
    pub shapes: Vec<Shape<'a>>,
    /// The index of the shape that the value has.
    pub branch: Option<usize>,
    pub parent: Option<Shape<'a>>,
}

impl<'a> Slot<'a> {
    fn new(graph: Option<&'a Graph>, ids: Vec<Id>, value: Option<&'a Value>, parent: Option<&Shape<'a>>) -> Self {
        let shapes = graph.map(|graph| fit::shapes(graph, &ids)).unwrap_or_default();
        let branch = value.and_then(|value| fit::closest(&shapes, value));
        Self { value, ids, shapes, branch, parent: parent.cloned() }
    }

    pub fn shape(&self) -> Option<&Shape<'a>> {
        self.branch.map(|branch| &self.shapes[branch])
    }

    /// `describe` gives the subschemas of the part, by the shape of this value.
    fn part(&self, value: Option<&'a Value>, describe: impl Fn(&Shape<'a>) -> Vec<Id>) -> Self {
        let shape = self.shape();
        Self::new(shape.map(Shape::graph), shape.map(describe).unwrap_or_default(), value, shape)
    }

    /// Whether its keys are data rather than names of fields.
    pub fn is_map(&self) -> bool {
        self.shape().is_some_and(|shape| {
            let is_open = |id: &Id| !shape.graph()[*id].types.is_empty();
            shape.keys().is_empty() && shape.other_properties().iter().any(is_open)
        })
    }
}

impl<'a> Place<'a> {
    /// At most `limit` places, the shallow ones first.
    pub fn all(body: &'a Value, graph: Option<&'a Graph>, limit: usize) -> impl Iterator<Item = Self> {
        let slots = vec![Slot::new(graph, vec![ROOT], Some(body), None)];
        let mut open = VecDeque::from([Self { pointer: String::new(), key: None, slots, is_control: false }]);
        let mut room = limit - 1;
        std::iter::from_fn(move || {
            let place = open.pop_front()?;
            let inner = place.inner(room);
            room -= inner.len();
            open.extend(inner);
            Some(place)
        })
    }

    pub fn values(&self) -> impl Iterator<Item = &'a Value> {
        self.slots.iter().filter_map(|slot| slot.value)
    }

    pub fn objects(&self) -> impl Iterator<Item = (&Slot<'a>, &'a Map<String, Value>)> {
        self.slots.iter().filter_map(|slot| Some((slot, slot.value?.as_object()?)))
    }

    pub fn arrays(&self) -> impl Iterator<Item = (&Slot<'a>, &'a Vec<Value>)> {
        self.slots.iter().filter_map(|slot| Some((slot, slot.value?.as_array()?)))
    }

    fn inner(&self, room: usize) -> Vec<Self> {
        let items = self.arrays().flat_map(|(slot, items)| {
            items.iter().enumerate().map(|(index, item)| slot.part(Some(item), |shape| shape.item(index)))
        });
        let members = self.objects().flat_map(|(slot, members)| {
            members.iter().map(|(key, member)| slot.part(Some(member), |shape| shape.property(key)))
        });
        if self.objects().all(|(slot, _)| slot.is_map()) {
            let slots: Vec<Slot<'a>> = items.chain(members).collect();
            let each = Self { pointer: pointer::join(&self.pointer, EACH), key: None, slots, is_control: false };
            return [each].into_iter().filter(|each| !each.slots.is_empty()).take(room).collect();
        }
        // No pointer can name the key `*`, or tell the key `0` from the first item of a list.
        let has_lists = self.arrays().next().is_some();
        let keys = self.objects().flat_map(|(_, members)| members.keys().map(String::as_str));
        let keys: IndexSet<&str> = keys.filter(|key| *key != EACH && !(has_lists && pointer::is_index(key))).collect();
        let is_in_list = pointer::segments(&self.pointer).any(|segment| segment == EACH);
        let under = |key: &'a str| Self {
            pointer: pointer::join(&self.pointer, key),
            key: Some(key),
            slots: self
                .objects()
                .map(|(slot, members)| slot.part(members.get(key), |shape| shape.property(key)))
                .collect(),
            is_control: !is_in_list && control::control(self.key.unwrap_or_default(), key).is_some(),
        };
        keys.into_iter().take(room).map(under).collect()
    }
}
