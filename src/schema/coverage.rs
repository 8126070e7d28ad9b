//! Which of a schema's properties, union branches and array items the results have reached.

use jsonschema::{JsonType, JsonTypeSet};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Schema;
use super::graph::{Graph, Id, ROOT};
use super::shape::Shape;
use super::violation::type_names;
use crate::base::Text;
use crate::base::json::{self, Node, pointer};

/// Values of one result that are looked at. What only a later one reaches counts as not reached.
pub const VALUES_PER_RESULT: usize = 50_000;

/// Something that a schema declares, and that a result may or may not have shown.
#[derive(Clone, Debug)]
pub struct Part {
    pub kind: PartKind,
    /// The place in a value, with `*` for the items of an array.
    pub pointer: Text,
    pub schema_pointer: Text,
    /// Which branch of a union this is.
    pub branch: Option<Text>,
    pub reached: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PartKind {
    Root,
    Property,
    Items,
    Branch,
}

/// For each subschema, the types of the values that it was applied to.
#[derive(Clone, Default)]
pub struct Reached(Vec<JsonTypeSet>);

impl Reached {
    pub fn of(schema: &Schema, value: Node<'_>) -> Self {
        let graph = schema.graph();
        let mut walk = Walk { schema, graph, seen: vec![JsonTypeSet::empty(); graph.len()], budget: VALUES_PER_RESULT };
        walk.visit(ROOT, value, &mut Vec::new(), 0);
        Self(walk.seen)
    }

    pub fn absorb(&mut self, other: &Self) {
        self.0.resize(self.0.len().max(other.0.len()), JsonTypeSet::empty());
        self.0.iter_mut().zip(&other.0).for_each(|(own, theirs)| *own = own.union(*theirs));
    }

    /// Every part of `schema`, in an order that depends on the schema alone.
    pub fn parts(&self, schema: &Schema) -> Vec<Part> {
        let graph = schema.graph();
        let seen = |id: Id| self.0.get(id).copied().unwrap_or(JsonTypeSet::empty());
        let part = |kind, id: Id, pointer: String, branch: Option<String>| Part {
            kind,
            pointer: pointer.into(),
            schema_pointer: graph[id].pointer.as_str().into(),
            branch: branch.map(Text::from),
            reached: !seen(id).is_empty(),
        };
        let mut parts = vec![part(PartKind::Root, ROOT, String::new(), None)];
        let of_sdk = in_content_blocks(graph);
        for (id, at) in graph.value_pointers().iter().enumerate().filter_map(|(id, at)| Some((id, at.as_deref()?))) {
            if of_sdk[id] {
                continue;
            }
            let node = &graph[id];
            let possible = |id: &Id| !graph[*id].types.is_empty();
            for (key, child) in node.properties.iter().filter(|(_, child)| possible(child)) {
                parts.push(part(PartKind::Property, *child, pointer::join(at, key), None));
            }
            for (index, child) in node.prefix_items.iter().enumerate().filter(|(_, child)| possible(child)) {
                parts.push(part(PartKind::Items, *child, format!("{at}/{index}"), None));
            }
            let map_values = node
                .additional_properties
                .filter(|id| graph.with_conjuncts(*id).iter().any(|id| graph[*id].types != JsonTypeSet::all()));
            for child in node.items.into_iter().chain(map_values).filter(possible) {
                parts.push(part(PartKind::Items, child, pointer::join(at, pointer::EACH), None));
            }
            for branch in node.unions.iter().flat_map(|union| &union.branches).filter(|id| possible(id)) {
                if !graph.with_conjuncts(*branch).iter().any(|id| of_sdk[*id]) {
                    parts.push(part(PartKind::Branch, *branch, at.to_owned(), Some(branch_name(graph, *branch))));
                }
            }
            // A list of types is a union too.
            let listed = without_implied(node.types);
            for kind in listed.iter().filter(|_| node.types != JsonTypeSet::all() && listed.len() > 1) {
                let reached = seen(id).contains(if kind == JsonType::Integer { JsonType::Number } else { kind });
                parts.push(Part { reached, ..part(PartKind::Branch, id, at.to_owned(), Some(kind.to_string())) });
            }
        }
        parts.sort_by(|left, right| pointer::compare(left.pointer.raw(), right.pointer.raw()));
        parts
    }
}

/// For each subschema, whether it is one of the protocol's content blocks or lies in one. The SDK declares
/// those, so that no result has an image or a `_meta` says nothing of the server.
fn in_content_blocks(graph: &Graph) -> Vec<bool> {
    let is_block = |id: &Id| {
        let has = |key| graph[*id].property(key).is_some();
        let shapes =
            if has("annotations") && (has("_meta") || has("meta")) { Shape::alternatives(graph, &[*id]) } else { None };
        match shapes.unwrap_or_default().first().and_then(|shape| shape.tag("type")?.as_str()) {
            Some("text") => has("text"),
            Some("image" | "audio") => has("data") && (has("mimeType") || has("mime_type")),
            Some("resource") => has("resource"),
            Some("resource_link") => has("uri"),
            _ => false,
        }
    };
    let mut is_inside = vec![false; graph.len()];
    let mut open: Vec<Id> = (0..graph.len()).filter(is_block).collect();
    while let Some(id) = open.pop() {
        if !std::mem::replace(&mut is_inside[id], true) {
            let node = &graph[id];
            open.extend(node.properties.iter().map(|(_, child)| *child));
            open.extend(node.unions.iter().flat_map(|union| &union.branches).chain(&node.conjuncts));
            open.extend(node.items.into_iter().chain(node.additional_properties));
        }
    }
    is_inside
}

pub fn without_implied(types: JsonTypeSet) -> JsonTypeSet {
    if types.contains(JsonType::Number) { types.remove(JsonType::Integer) } else { types }
}

fn branch_name(graph: &Graph, branch: Id) -> String {
    let shapes = Shape::alternatives(graph, &[branch]).unwrap_or_default();
    match shapes.as_slice() {
        [only] => shape_name(only),
        _ => format!("branch {}", pointer::last(&graph[branch].pointer)),
    }
}

/// A few words that tell a shape from the other branches of its union.
pub fn shape_name(shape: &Shape<'_>) -> String {
    let tagged = shape.keys().into_iter().find_map(|key| Some(format!("{key} = {}", json::brief(shape.tag(key)?))));
    let listed =
        || shape.values().map(|values| values.into_iter().map(Value::to_string).collect::<Vec<_>>().join(" or "));
    let keyed = || (!shape.keys().is_empty()).then(|| format!("{{{}}}", shape.keys().join(", ")));
    json::cut(&tagged.or_else(listed).or_else(keyed).unwrap_or_else(|| type_names(without_implied(shape.types()))), 60)
}

struct Walk<'s> {
    schema: &'s Schema,
    graph: &'s Graph,
    seen: Vec<JsonTypeSet>,
    budget: usize,
}

impl Walk<'_> {
    /// `applied[from..]` are the subschemas that this very value has met, which a cycle would repeat.
    fn visit(&mut self, id: Id, value: Node<'_>, applied: &mut Vec<Id>, from: usize) {
        if self.budget == 0 || applied[from..].contains(&id) {
            return;
        }
        self.budget -= 1;
        applied.push(id);
        self.seen[id] = self.seen[id].insert(value.kind());
        let node = &self.graph[id];
        node.conjuncts.iter().for_each(|id| self.visit(*id, value, applied, from));
        for union in &node.unions {
            let fitting: Vec<Id> = union.branches.iter().copied().filter(|id| self.has_type(*id, value)).collect();
            for branch in &fitting {
                if fitting.len() == 1 || self.takes(*branch, value) {
                    self.visit(*branch, value, applied, from);
                }
            }
        }
        // A long array leaves half of the budget to what comes after it.
        let reserve = self.budget / 2;
        for (index, item) in value.items().enumerate() {
            match node.prefix_items.get(index).copied().or(node.items) {
                Some(child) if self.budget > reserve => self.descend(child, item, applied),
                _ => break,
            }
        }
        for (key, member) in value.members() {
            let declared = node.property(&key);
            let other =
                node.additional_properties.filter(|_| self.budget > reserve && node.pattern_properties.is_empty());
            declared.or(other).into_iter().for_each(|child| self.descend(child, member, applied));
        }
    }

    fn descend(&mut self, id: Id, value: Node<'_>, applied: &mut Vec<Id>) {
        let from = applied.len();
        self.visit(id, value, applied, from);
        applied.truncate(from);
    }

    fn has_type(&self, id: Id, value: Node<'_>) -> bool {
        let kind = if value.kind() == JsonType::Number { JsonType::Integer } else { value.kind() };
        self.graph.with_conjuncts(id).iter().all(|id| self.graph[*id].types.contains(kind))
    }

    fn takes(&mut self, branch: Id, value: Node<'_>) -> bool {
        let verdict = (self.budget > 0).then(|| self.schema.conforms_at(&self.graph[branch].pointer, value)).flatten();
        // Each further question could take as long as the one that was stopped.
        self.budget = verdict.map_or(0, |_| self.budget - 1);
        verdict == Some(true)
    }
}
