//! A schema with its unions multiplied out: a list of shapes, each a plain description of values.

use jsonschema::json::cmp;
use jsonschema::{JsonType, JsonTypeSet};
use serde_json::Value;

use super::graph::{Graph, Id, Subschema, Union};

/// Unions inside `allOf` multiply; past this many steps a schema is not unfolded.
const MAX_STEPS: usize = 4096;

/// Subschemas that all apply to one value, with a branch chosen in each of their unions.
#[derive(Clone)]
pub struct Shape<'g> {
    graph: &'g Graph,
    members: Vec<Id>,
    /// Each `oneOf` on the way, with the branch that was chosen.
    choices: Vec<(&'g Union, Id)>,
}

/// The least or greatest number that a shape allows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bound {
    pub limit: f64,
    pub exclusive: bool,
}

impl<'g> Shape<'g> {
    /// The shapes of the values that conform to all of `ids`; `None` if there are too many.
    pub fn alternatives(graph: &'g Graph, ids: &[Id]) -> Option<Vec<Self>> {
        let start = Self { graph, members: Vec::new(), choices: Vec::new() };
        let (mut done, mut open) =
            (Vec::new(), vec![(start, ids.iter().rev().copied().collect::<Vec<_>>(), Vec::new())]);
        for _ in 0..MAX_STEPS {
            let Some((mut shape, mut pending, mut unions)) = open.pop() else { return Some(done) };
            while let Some(id) = pending.pop() {
                if !shape.members.contains(&id) {
                    shape.members.push(id);
                    pending.extend(graph[id].conjuncts.iter().rev());
                    unions.extend(&graph[id].unions);
                }
            }
            match unions.pop() {
                _ if shape.types().is_empty() => {}
                None => done.push(shape),
                Some(union) => open.extend(union.branches.iter().rev().map(|branch| {
                    let mut shape = shape.clone();
                    shape.choices.extend(union.exclusive.then_some((union, *branch)));
                    (shape, vec![*branch], unions.clone())
                })),
            }
        }
        None
    }

    pub fn graph(&self) -> &'g Graph {
        self.graph
    }

    pub fn ids(&self) -> &[Id] {
        &self.members
    }

    /// It is a branch of a `oneOf`, so it holds only the values that the other branches refuse.
    pub fn is_exclusive(&self) -> bool {
        !self.choices.is_empty()
    }

    /// The two branches of one `oneOf` that this shape and `other` have taken, if they part there.
    pub fn rivalry(&self, other: &Self) -> Option<[Id; 2]> {
        self.choices.iter().find_map(|(union, own)| {
            let parting = other.choices.iter().find(|(same, theirs)| std::ptr::eq(*union, *same) && own != theirs);
            parting.map(|(_, theirs)| [*own, *theirs])
        })
    }

    pub fn members(&self) -> impl Iterator<Item = &'g Subschema> + '_ {
        self.members.iter().map(|id| &self.graph[*id])
    }

    /// Each member's value for `keyword`.
    pub fn all(&self, keyword: &'static str) -> impl Iterator<Item = &'g Value> + '_ {
        self.members().filter_map(move |member| member.keywords.get(keyword))
    }

    pub fn text(&self, keyword: &'static str) -> Option<&'g str> {
        self.all(keyword).find_map(Value::as_str)
    }

    fn declared_types(&self) -> JsonTypeSet {
        self.members().fold(JsonTypeSet::all(), |types, member| types.intersect(member.types))
    }

    /// The types that values of this shape can have. `number` brings `integer` with it.
    pub fn types(&self) -> JsonTypeSet {
        match self.values() {
            Some(values) => values.into_iter().map(type_of).fold(JsonTypeSet::empty(), JsonTypeSet::insert),
            None => self.declared_types(),
        }
    }

    /// The only values allowed, if `enum` or `const` lists them.
    pub fn values(&self) -> Option<Vec<&'g Value>> {
        let mut lists = self.all("enum").filter_map(Value::as_array);
        let types = self.declared_types();
        let first = lists.next()?.iter().filter(|value| types.contains(type_of(value))).collect();
        Some(lists.fold(first, |mut kept: Vec<&Value>, list| {
            kept.retain(|value| list.iter().any(|other| cmp::equal(value, other)));
            kept
        }))
    }

    /// The one value that the property `key` can have, by which it tells this shape from others.
    pub fn tag(&self, key: &str) -> Option<&'g Value> {
        self.enums(key).find(|values| values.len() == 1)?.first()
    }

    /// Each list of values that the property `key` is confined to.
    pub fn enums<'k>(&'k self, key: &'k str) -> impl Iterator<Item = &'g Vec<Value>> + 'k {
        let members = self.declarations(key).flat_map(|id| self.graph.with_conjuncts(id));
        members.filter_map(|id| self.graph[id].keywords.get("enum")?.as_array())
    }

    fn declarations<'k>(&'k self, key: &'k str) -> impl Iterator<Item = Id> + 'k {
        self.members().filter_map(move |member| member.property(key))
    }

    pub fn declares(&self, key: &str) -> bool {
        self.declarations(key).next().is_some()
    }

    pub fn required(&self) -> Vec<&'g str> {
        distinct(self.all("required").filter_map(Value::as_array).flatten().filter_map(Value::as_str))
    }

    /// The keys that are declared or required, in the schema's order.
    pub fn keys(&self) -> Vec<&'g str> {
        let declared = self.members().flat_map(|member| &member.properties).map(|(key, _)| key.as_str());
        distinct(declared.chain(self.required()))
    }

    /// The subschemas for the value under `key`. None at all allows any value.
    pub fn property(&self, key: &str) -> Vec<Id> {
        let matches = |pattern: &str| regex::Regex::new(pattern).is_ok_and(|pattern| pattern.is_match(key));
        let of_member = |member: &Subschema| {
            let patterned = member.pattern_properties.iter().filter(|(pattern, _)| matches(pattern));
            let ids: Vec<Id> = member.property(key).into_iter().chain(patterned.map(|(_, id)| *id)).collect();
            if ids.is_empty() { member.additional_properties.into_iter().collect() } else { ids }
        };
        self.members().flat_map(of_member).collect()
    }

    /// The subschemas for the values under keys that nothing else describes.
    pub fn other_properties(&self) -> Vec<Id> {
        self.members().filter_map(|member| member.additional_properties).collect()
    }

    /// The subschemas for the keys themselves.
    pub fn property_names(&self) -> Vec<Id> {
        self.members().filter_map(|member| member.property_names).collect()
    }

    /// The number of leading items that have a subschema of their own.
    pub fn tuple_length(&self) -> usize {
        self.members().map(|member| member.prefix_items.len()).max().unwrap_or(0)
    }

    pub fn item(&self, index: usize) -> Vec<Id> {
        self.members().filter_map(|member| member.prefix_items.get(index).copied().or(member.items)).collect()
    }

    /// The range that a pair such as `minItems` and `maxItems` allows.
    pub fn size_range(&self, least: &'static str, most: &'static str) -> (usize, usize) {
        let sizes = |keyword| self.all(keyword).filter_map(Value::as_f64).map(|size| size as usize);
        (sizes(least).max().unwrap_or(0), sizes(most).min().unwrap_or(usize::MAX))
    }

    pub fn lower_bound(&self) -> Option<Bound> {
        self.bounds("minimum", "exclusiveMinimum")
            .max_by(|a, b| a.limit.total_cmp(&b.limit).then(a.exclusive.cmp(&b.exclusive)))
    }

    pub fn upper_bound(&self) -> Option<Bound> {
        self.bounds("maximum", "exclusiveMaximum")
            .min_by(|a, b| a.limit.total_cmp(&b.limit).then(b.exclusive.cmp(&a.exclusive)))
    }

    fn bounds(&self, inclusive: &'static str, exclusive: &'static str) -> impl Iterator<Item = Bound> + '_ {
        let of = |keyword, exclusive| {
            self.all(keyword).filter_map(Value::as_f64).map(move |limit| Bound { limit, exclusive })
        };
        of(inclusive, false).chain(of(exclusive, true))
    }
}

/// The narrowest type of a value: a whole number is an `integer`.
pub fn type_of(value: &Value) -> JsonType {
    match value.as_f64() {
        Some(number) if number.fract() == 0.0 => JsonType::Integer,
        _ => JsonType::from(value),
    }
}

fn distinct<'a>(keys: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut seen = std::collections::HashSet::new();
    keys.filter(|key| seen.insert(*key)).collect()
}
