//! Follows many pointers into one value without scanning its long arrays and maps each time.

use std::borrow::Cow;
use std::collections::HashMap;

use jsonschema::JsonType;
use jsonschema::json::NodeIdentity;

use super::{Node, pointer};

/// Up to this many children, a scan is quicker than an index.
const SHORT: usize = 32;

pub struct Finder<'a> {
    root: Node<'a>,
    arrays: HashMap<Option<NodeIdentity>, Vec<Node<'a>>>,
    objects: HashMap<Option<NodeIdentity>, HashMap<Cow<'a, str>, Node<'a>>>,
}

impl<'a> Finder<'a> {
    pub fn new(root: Node<'a>) -> Self {
        Self { root, arrays: HashMap::new(), objects: HashMap::new() }
    }

    pub fn at(&mut self, pointer: &str) -> Option<Node<'a>> {
        pointer::segments(pointer).try_fold(self.root, |parent, segment| self.child(parent, &segment))
    }

    fn child(&mut self, parent: Node<'a>, segment: &str) -> Option<Node<'a>> {
        match (parent.kind() == JsonType::Array, parent.count() > SHORT) {
            (true, false) => parent.items().nth(segment.parse().ok()?),
            (false, false) => parent.get(segment),
            (true, true) => {
                let items = self.arrays.entry(parent.identity()).or_insert_with(|| parent.items().collect());
                items.get(segment.parse::<usize>().ok()?).copied()
            }
            (false, true) => {
                let members = self.objects.entry(parent.identity()).or_insert_with(|| parent.members().collect());
                members.get(segment).copied()
            }
        }
    }
}
