//! A schema as a graph of subschemas, with references followed and dialects levelled out.

use std::collections::HashMap;
use std::ops::Index;
use std::sync::OnceLock;

use jsonschema::{Draft, JsonType, JsonTypeSet};
use serde_json::{Map, Value};

use super::walk::Targets;
use crate::base::json::pointer;

/// Keywords that constrain a value in ways that the graph does not model.
const OPAQUE: &[&str] = &[
    "$dynamicRef",
    "$recursiveRef",
    "contains",
    "dependencies",
    "dependentRequired",
    "dependentSchemas",
    "else",
    "if",
    "maxContains",
    "minContains",
    "not",
    "then",
    "unevaluatedItems",
    "unevaluatedProperties",
];

pub type Id = usize;
pub const ROOT: Id = 0;

pub struct Graph {
    nodes: Vec<Subschema>,
    ids: HashMap<String, Id>,
    value_pointers: OnceLock<Vec<Option<String>>>,
}

pub struct Subschema {
    pub pointer: String,
    /// Empty for the schema `false`. `number` brings `integer` with it.
    pub types: JsonTypeSet,
    /// The keywords that hold no subschema, in their 2020-12 form, with `const` as an `enum`.
    pub keywords: Map<String, Value>,
    pub opaque: Map<String, Value>,
    /// What also applies to the same value: the target of `$ref`, and `allOf`.
    pub conjuncts: Vec<Id>,
    pub unions: Vec<Union>,
    pub properties: Vec<(String, Id)>,
    by_key: HashMap<String, Id>,
    pub pattern_properties: Vec<(String, Id)>,
    pub property_names: Option<Id>,
    pub additional_properties: Option<Id>,
    pub prefix_items: Vec<Id>,
    pub items: Option<Id>,
}

pub struct Union {
    pub branches: Vec<Id>,
    /// `oneOf` rather than `anyOf`.
    pub exclusive: bool,
}

impl Subschema {
    pub fn property(&self, key: &str) -> Option<Id> {
        self.by_key.get(key).copied()
    }

    /// Whether it only stands for one other subschema.
    pub fn is_mere_reference(&self) -> bool {
        self.conjuncts.len() == 1 && self.unions.is_empty() && !self.has_demands()
    }

    /// Whether it says anything of a value by itself, apart from its conjuncts and unions.
    pub fn has_demands(&self) -> bool {
        let has_parts =
            !self.properties.is_empty() || !self.pattern_properties.is_empty() || !self.prefix_items.is_empty();
        let has_rules = self.types != JsonTypeSet::all() || !self.keywords.is_empty() || !self.opaque.is_empty();
        has_parts || has_rules || self.items.or(self.additional_properties).or(self.property_names).is_some()
    }
}

impl Index<Id> for Graph {
    type Output = Subschema;

    fn index(&self, id: Id) -> &Subschema {
        &self.nodes[id]
    }
}

impl Graph {
    pub(super) fn new(document: &Value, draft: Draft, targets: &Targets) -> Self {
        let mut builder = Builder { draft, targets, pointers: Vec::new(), ids: HashMap::new() };
        builder.id(String::new());
        let mut nodes = Vec::new();
        while let Some(at) = builder.pointers.get(nodes.len()).cloned() {
            nodes.push(builder.subschema(document.pointer(&at).unwrap_or(&Value::Bool(true)), at));
        }
        Self { nodes, ids: builder.ids, value_pointers: OnceLock::new() }
    }

    pub fn find(&self, pointer: &str) -> Option<Id> {
        self.ids.get(pointer).copied()
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    /// The schemas that every value of `id` is also held to, `id` first. Unions are not entered.
    pub fn with_conjuncts(&self, id: Id) -> Vec<Id> {
        let (mut found, mut open) = (Vec::new(), vec![id]);
        while let Some(id) = open.pop() {
            if !found.contains(&id) {
                found.push(id);
                open.extend(self[id].conjuncts.iter().rev());
            }
        }
        found
    }

    /// The pointer into a value for a pointer into the schema, by the shortest way there.
    pub fn value_pointer(&self, schema_pointer: &str) -> Option<String> {
        let mut enclosing =
            std::iter::successors(Some(schema_pointer), |at| (!at.is_empty()).then(|| pointer::parent(at)));
        let wanted = enclosing.find_map(|at| self.find(at))?;
        self.value_pointers()[wanted].clone()
    }

    /// For each subschema, the first place in a value that it applies to.
    pub fn value_pointers(&self) -> &[Option<String>] {
        self.value_pointers.get_or_init(|| self.first_places())
    }

    fn first_places(&self) -> Vec<Option<String>> {
        let mut pointers = vec![None; self.len()];
        let mut open = std::collections::VecDeque::from([(ROOT, String::new())]);
        while let Some((id, at)) = open.pop_front() {
            if pointers[id].is_some() {
                continue;
            }
            let node = &self[id];
            let in_place = node.conjuncts.iter().chain(node.unions.iter().flat_map(|union| &union.branches));
            let each = node
                .items
                .iter()
                .chain(&node.additional_properties)
                .chain(node.pattern_properties.iter().map(|(_, id)| id));
            open.extend(in_place.map(|id| (*id, at.clone())));
            open.extend(node.properties.iter().map(|(key, id)| (*id, pointer::join(&at, key))));
            open.extend(node.prefix_items.iter().enumerate().map(|(index, id)| (*id, format!("{at}/{index}"))));
            open.extend(each.map(|id| (*id, pointer::join(&at, pointer::EACH))));
            pointers[id] = Some(at);
        }
        pointers
    }
}

struct Builder<'a> {
    draft: Draft,
    targets: &'a Targets,
    pointers: Vec<String>,
    ids: HashMap<String, Id>,
}

impl Builder<'_> {
    fn id(&mut self, at: String) -> Id {
        *self.ids.entry(at).or_insert_with_key(|at| {
            self.pointers.push(at.clone());
            self.pointers.len() - 1
        })
    }

    fn listed(&mut self, at: &str, value: &Value) -> Vec<Id> {
        (0..value.as_array().map_or(0, Vec::len)).map(|index| self.id(format!("{at}/{index}"))).collect()
    }

    fn named(&mut self, at: &str, value: &Value) -> Vec<(String, Id)> {
        let keys = value.as_object().into_iter().flat_map(Map::keys);
        keys.map(|key| (key.clone(), self.id(pointer::join(at, key)))).collect()
    }

    fn subschema(&mut self, schema: &Value, at: String) -> Subschema {
        let mut node = Subschema {
            pointer: at,
            types: if schema == false { JsonTypeSet::empty() } else { JsonTypeSet::all() },
            keywords: Map::new(),
            opaque: Map::new(),
            conjuncts: Vec::new(),
            unions: Vec::new(),
            properties: Vec::new(),
            by_key: HashMap::new(),
            pattern_properties: Vec::new(),
            property_names: None,
            additional_properties: None,
            prefix_items: Vec::new(),
            items: None,
        };
        let only_reference = self.draft <= Draft::Draft7 && schema.get("$ref").is_some();
        let is_old_tuple = schema.get("items").is_some_and(Value::is_array);
        for (keyword, value) in schema.as_object().into_iter().flatten() {
            let here = pointer::join(&node.pointer, keyword);
            match keyword.as_str() {
                "$ref" => match self.targets.get(&node.pointer) {
                    Some(Some(target)) => node.conjuncts.push(self.id(target.clone())),
                    _ => _ = node.opaque.insert(keyword.clone(), value.clone()),
                },
                "description" | "title" | "default" | "examples" | "example" => {
                    _ = node.keywords.insert(keyword.clone(), value.clone())
                }
                _ if only_reference || !self.draft.is_known_keyword(keyword) && !is_bound(keyword) => {}
                "$defs" | "definitions" | "$schema" | "$id" | "id" | "$anchor" => {}
                "type" => node.types = declared_types(value),
                "allOf" => node.conjuncts.extend(self.listed(&here, value)),
                "anyOf" | "oneOf" => {
                    node.unions.push(Union { branches: self.listed(&here, value), exclusive: keyword == "oneOf" })
                }
                "properties" => node.properties = self.named(&here, value),
                "patternProperties" => node.pattern_properties = self.named(&here, value),
                "additionalProperties" => node.additional_properties = Some(self.id(here)),
                "prefixItems" => node.prefix_items = self.listed(&here, value),
                "items" if is_old_tuple => node.prefix_items = self.listed(&here, value),
                "additionalItems" if !is_old_tuple => {}
                "items" | "additionalItems" => node.items = Some(self.id(here)),
                "const" => _ = node.keywords.insert("enum".into(), vec![value.clone()].into()),
                "enum" if schema.get("const").is_some() && self.draft > Draft::Draft4 => {}
                "propertyNames" => node.property_names = Some(self.id(here)),
                "not" if value == true || value.as_object().is_some_and(Map::is_empty) => {
                    node.unions.push(Union { branches: Vec::new(), exclusive: false })
                }
                "unevaluatedProperties" if stands_alone(schema) => node.additional_properties = Some(self.id(here)),
                name if OPAQUE.contains(&name) => _ = node.opaque.insert(keyword.clone(), value.clone()),
                _ => _ = node.keywords.insert(keyword.clone(), value.clone()),
            }
        }
        node.by_key = node.properties.iter().cloned().collect();
        for (flag, bound) in [("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")] {
            if let Some(exclusive) = node.keywords.get(flag).and_then(Value::as_bool) {
                node.keywords.remove(flag);
                let limit = exclusive.then(|| node.keywords.remove(bound)).flatten();
                node.keywords.extend(limit.map(|limit| (flag.to_owned(), limit)));
            }
        }
        node
    }
}

fn is_bound(keyword: &str) -> bool {
    keyword.starts_with("exclusiveM")
}

/// Whether no other keyword could evaluate a property, so that "unevaluated" means "additional".
fn stands_alone(schema: &Value) -> bool {
    let others = ["$ref", "$dynamicRef", "allOf", "anyOf", "oneOf", "if", "dependentSchemas", "additionalProperties"];
    others.iter().all(|keyword| schema.get(keyword).is_none())
}

fn declared_types(value: &Value) -> JsonTypeSet {
    let names = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    let types = names.iter().filter_map(|name| name.as_str()?.parse::<JsonType>().ok());
    let types = types.fold(JsonTypeSet::empty(), JsonTypeSet::insert);
    if types.contains(JsonType::Number) { types.insert(JsonType::Integer) } else { types }
}
