//! Reads what the listed schema says about each key on a path.

use serde_json::{Map, Value};

use super::{Query, Step};

type Node = Map<String, Value>;

/// Bounds the expansion of references and unions, which may be cyclic.
const MAX_NODES: usize = 256;

/// One declared key of a path.
#[derive(Debug, Default)]
pub struct Level<'a> {
    pub key: &'a str,
    /// The keys of each object that declares it: several in a union, none without a schema.
    pub siblings: Vec<Vec<&'a str>>,
    /// The titles and definition names of those objects, which generators take from the type.
    pub titles: Vec<&'a str>,
    pub description: Option<&'a str>,
}

impl<'a> Level<'a> {
    pub fn keys(&self) -> impl Iterator<Item = &'a str> {
        self.siblings.iter().flatten().copied().chain([self.key])
    }
}

/// The keys of the path that the schema declares. Map keys and extra keys are left out.
pub fn levels<'a>(query: &Query<'a>) -> Vec<Level<'a>> {
    let keys = query.path.iter().map(|step| match step {
        Step::Key(key) => Some(key.as_str()),
        Step::Item => None,
    });
    let Some(root) = query.schema else {
        return keys.flatten().map(|key| Level { key, ..Level::default() }).collect();
    };
    let mut levels = Vec::new();
    let mut values = vec![root];
    for key in keys {
        let nodes = expand(root, values);
        let (level, declared) = key.map(|key| declare(&nodes, key)).unwrap_or_default();
        values = if declared.is_empty() {
            nodes.iter().flat_map(|(node, _)| elements(node, key.is_some())).collect()
        } else {
            levels.push(level);
            declared
        };
    }
    levels
}

/// The first declared key of the schema, by which its outermost shape can be found.
pub fn outermost(schema: &Value) -> Option<Level<'_>> {
    let nodes = expand(schema, vec![schema]);
    let key = nodes.iter().find_map(|(node, _)| properties(node)?.keys().next())?;
    Some(declare(&nodes, key).0)
}

fn properties(node: &Node) -> Option<&Node> {
    node.get("properties")?.as_object()
}

fn declare<'a>(nodes: &[(&'a Node, Option<&'a str>)], key: &'a str) -> (Level<'a>, Vec<&'a Value>) {
    let mut level = Level { key, ..Level::default() };
    let mut declared = Vec::new();
    for (node, name) in nodes {
        if let Some(properties) = properties(node)
            && let Some(value) = properties.get(key)
        {
            level.siblings.push(properties.keys().map(String::as_str).collect());
            level.titles.extend(node.get("title").and_then(Value::as_str));
            level.titles.extend(name);
            level.description = level.description.or(value.get("description").and_then(Value::as_str));
            declared.push(value);
        }
    }
    (level, declared)
}

/// The schemas of a map's values, or of an array's items.
fn elements(node: &Node, of_map: bool) -> Vec<&Value> {
    if of_map {
        let patterns = node.get("patternProperties").and_then(Value::as_object);
        patterns.into_iter().flat_map(Map::values).chain(node.get("additionalProperties")).collect()
    } else {
        ["items", "prefixItems"].iter().flat_map(|keyword| listed(node.get(*keyword))).collect()
    }
}

fn listed(value: Option<&Value>) -> &[Value] {
    match value {
        Some(Value::Array(values)) => values,
        _ => value.map(std::slice::from_ref).unwrap_or_default(),
    }
}

/// Every schema that applies in the same place, with the name that it was referred to by.
fn expand<'a>(root: &'a Value, values: Vec<&'a Value>) -> Vec<(&'a Node, Option<&'a str>)> {
    let mut pending: Vec<_> = values.into_iter().rev().map(|value| (value, None)).collect();
    let mut nodes: Vec<(&Node, _)> = Vec::new();
    while let Some((value, name)) = pending.pop()
        && nodes.len() < MAX_NODES
    {
        let Some(node) = value.as_object() else {
            continue;
        };
        if nodes.iter().any(|(seen, _)| std::ptr::eq(*seen, node)) {
            continue;
        }
        nodes.push((node, name));
        if let Some(pointer) = node.get("$ref").and_then(|target| target.as_str()?.strip_prefix('#')) {
            pending.extend(root.pointer(pointer).map(|target| (target, pointer.rsplit('/').next())));
        }
        for keyword in ["allOf", "anyOf", "oneOf", "then", "else"] {
            pending.extend(listed(node.get(keyword)).iter().rev().map(|branch| (branch, None)));
        }
    }
    nodes
}
