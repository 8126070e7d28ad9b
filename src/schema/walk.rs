//! Where a schema keeps its subschemas, and what their references point to.

use std::collections::{HashMap, HashSet};

use jsonschema::{Draft, Registry, uri};
use serde_json::{Map, Value};

use super::{Fault, FaultKind};
use crate::base::json::pointer;

const BASE_URI: &str = "json-schema:///";
/// Keywords that hold one subschema or a list of them.
const DIRECT: &[&str] = &[
    "additionalItems",
    "additionalProperties",
    "allOf",
    "anyOf",
    "contains",
    "else",
    "if",
    "items",
    "not",
    "oneOf",
    "prefixItems",
    "propertyNames",
    "then",
    "unevaluatedItems",
    "unevaluatedProperties",
];
/// Keywords that hold subschemas by name.
const NAMED: &[&str] = &["$defs", "definitions", "dependencies", "dependentSchemas", "patternProperties", "properties"];

pub fn holds_schemas(keyword: &str) -> bool {
    DIRECT.contains(&keyword) || NAMED.contains(&keyword)
}

/// Whether the way to the subschema at `at` leads through one of `keywords`. A property of that name is none.
pub fn is_under(at: &str, keywords: &[String]) -> bool {
    let mut segments = pointer::segments(at);
    while let Some(keyword) = segments.next() {
        if keywords.iter().any(|wanted| *wanted == keyword) {
            return true;
        }
        if NAMED.contains(&&*keyword) {
            segments.next();
        }
    }
    false
}

/// The subschemas directly inside `schema`, which is at the pointer `at`.
pub fn children<'a>(schema: &'a Value, at: &str) -> Vec<(String, &'a Value)> {
    let mut found = Vec::new();
    for (keyword, value) in schema.as_object().into_iter().flatten() {
        let here = || pointer::join(at, keyword);
        match value {
            Value::Object(named) if NAMED.contains(&keyword.as_str()) => {
                found.extend(named.iter().map(|(name, child)| (pointer::join(&here(), name), child)));
            }
            _ if !DIRECT.contains(&keyword.as_str()) => {}
            Value::Array(listed) => {
                found.extend(listed.iter().enumerate().map(|(index, child)| (format!("{}/{index}", here()), child)));
            }
            child => found.push((here(), child)),
        }
    }
    found.retain(|(_, child)| child.is_object() || child.is_boolean());
    found
}

/// Every subschema that is an object, the root first, with its pointer.
pub fn subschemas(root: &Value) -> Vec<(String, &Map<String, Value>)> {
    let (mut found, mut open) = (Vec::new(), vec![(String::new(), root)]);
    while let Some((at, schema)) = open.pop() {
        open.extend(children(schema, &at).into_iter().rev());
        found.extend(schema.as_object().map(|keywords| (at, keywords)));
    }
    found
}

/// Calls `change` with every subschema that is an object.
pub fn edit(schema: &mut Value, change: &impl Fn(&mut Map<String, Value>)) {
    let Some(keywords) = schema.as_object_mut() else { return };
    change(keywords);
    for (keyword, value) in keywords {
        match value {
            Value::Object(named) if NAMED.contains(&keyword.as_str()) => {
                named.values_mut().for_each(|child| edit(child, change))
            }
            _ if !DIRECT.contains(&keyword.as_str()) => {}
            Value::Array(listed) => listed.iter_mut().for_each(|child| edit(child, change)),
            child => edit(child, change),
        }
    }
}

/// The patterns of one subschema, each with its pointer.
pub fn patterns<'a>(at: &str, keywords: &'a Map<String, Value>) -> Vec<(String, &'a str)> {
    let own = keywords.get("pattern").and_then(Value::as_str).map(|pattern| (format!("{at}/pattern"), pattern));
    let keys = keywords.get("patternProperties").and_then(Value::as_object).into_iter().flat_map(Map::keys);
    own.into_iter()
        .chain(keys.map(|key| (pointer::join(&format!("{at}/patternProperties"), key), key.as_str())))
        .collect()
}

/// From the pointer of each subschema with a `$ref` to that of its target, if in this document.
pub type Targets = HashMap<String, Option<String>>;

/// Resolves every reference, also those that no value would reach. Nothing is fetched.
pub fn resolve_references(root: &Value, draft: Draft) -> Result<Targets, Fault> {
    let references: Vec<(String, &str)> =
        subschemas(root).into_iter().filter_map(|(at, keywords)| Some((at, keywords.get("$ref")?.as_str()?))).collect();
    let Some(first) = references.first() else { return Ok(Targets::new()) };
    let blame_external = |error: jsonschema::ReferencingError| {
        let complaint = error.to_string();
        let external = || references.iter().filter(|(_, reference)| !reference.starts_with('#'));
        let named =
            external().find(|(_, reference)| complaint.contains(reference.split('#').next().unwrap_or_default()));
        let (at, reference) = named.or(external().next()).unwrap_or(first);
        unresolved(at, reference)
    };
    let registry = Registry::new()
        .draft(draft)
        .add(BASE_URI, draft.create_resource_ref(root))
        .and_then(jsonschema::RegistryBuilder::prepare)
        .map_err(blame_external)?;
    let resolver = registry.resolver(uri::from_str(BASE_URI).map_err(blame_external)?);

    let mut pointers = HashMap::new();
    index(root, String::new(), &mut pointers);
    let (mut targets, mut seen) = (Targets::new(), HashSet::new());
    // Targets wait until the tree is done: only one under an unknown keyword is new by then.
    let (mut open, mut referred) = (vec![(String::new(), root, resolver)], Vec::new());
    while let Some((at, schema, outer)) = open.pop().or_else(|| referred.pop()) {
        if !seen.insert(at.clone()) {
            continue;
        }
        let resolver = outer.in_subresource(draft.create_resource_ref(schema)).unwrap_or(outer);
        if let Some(reference) = schema.get("$ref").and_then(Value::as_str) {
            let (target, its_resolver, _) =
                resolver.lookup(reference).map_err(|_| unresolved(&at, reference))?.into_inner();
            let target_pointer = pointers.get(&std::ptr::from_ref(target)).cloned();
            referred.extend(target_pointer.clone().map(|at| (at, target, its_resolver)));
            targets.insert(at.clone(), target_pointer);
        }
        open.extend(children(schema, &at).into_iter().rev().map(|(at, child)| (at, child, resolver.clone())));
    }
    Ok(targets)
}

fn index(value: &Value, at: String, pointers: &mut HashMap<*const Value, String>) {
    match value {
        Value::Object(members) => {
            members.iter().for_each(|(key, child)| index(child, pointer::join(&at, key), pointers))
        }
        Value::Array(items) => {
            items.iter().enumerate().for_each(|(i, child)| index(child, format!("{at}/{i}"), pointers))
        }
        Value::Bool(_) => {}
        _ => return,
    }
    pointers.insert(value, at);
}

fn unresolved(at: &str, reference: &str) -> Fault {
    let shown = crate::base::json::cut(&percent_encoding::percent_decode_str(reference).decode_utf8_lossy(), 200);
    let reason = match reference.starts_with('#') {
        true => format!("the reference `{shown}` has no target"),
        false => format!("the reference `{shown}` has no target in the schema, and references are never fetched"),
    };
    Fault { kind: FaultKind::UnresolvedRef, pointer: format!("{at}/$ref"), reason }
}
