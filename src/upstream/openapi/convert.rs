//! From a reply's schema, in any of OpenAPI's dialects, to a JSON Schema 2020-12 that stands alone.
//!
//! OpenAPI files are written by hand and seldom validated, so a keyword that makes no sense is dropped.

use std::collections::{HashMap, HashSet, VecDeque};

use jsonschema::JsonType;
use serde_json::{Map, Value, json};

use super::documents::Part;
use crate::generate::described;
use crate::schema::{Formats, Schema};

/// In some APIs every object leads to every other. Past these, the farthest schemas allow no value.
const MAX_REFERENCES: usize = 4000;
const MAX_SUBSCHEMAS: usize = 30_000;
/// What says nothing against null, and still counts beside a `$ref` before OpenAPI 3.1.
const ANNOTATIONS: &[&str] = &["default", "examples", "readOnly", "xml"];
/// Segments of a reference that are no part of a component's name.
const STRUCTURE: &[&str] = &["", "components", "schemas", "definitions", "$defs", "properties", "allOf", "schema"];

/// `has_siblings`: keywords beside a `$ref` apply, as they do from OpenAPI 3.1.
/// `content` gives a value for a `contentSchema`.
pub fn standalone<'a>(schema: Part<'a>, has_siblings: bool, content: &'a dyn Fn(Part<'_>) -> Option<Value>) -> Value {
    let mut converter = Converter {
        has_siblings,
        content,
        names: HashMap::new(),
        taken: HashSet::new(),
        waiting: VecDeque::new(),
        references: 0,
        subschemas: 0,
    };
    let root = converter.schema(schema);
    let mut definitions = Map::new();
    while let Some((name, part, is_extended)) = converter.waiting.pop_front() {
        definitions.insert(name, converter.part(part, is_extended));
    }
    json!({"allOf": [root], "$defs": definitions})
}

struct Converter<'a> {
    has_siblings: bool,
    content: &'a dyn Fn(Part<'_>) -> Option<Value>,
    /// A closed object is converted once more where it is extended.
    names: HashMap<(*const Value, bool), String>,
    taken: HashSet<String>,
    waiting: VecDeque<(String, Part<'a>, bool)>,
    references: usize,
    subschemas: usize,
}

impl<'a> Converter<'a> {
    fn schema(&mut self, part: Part<'a>) -> Value {
        self.part(part, false)
    }

    /// `is_extended`: the schemas around it declare more keys of the same object.
    fn part(&mut self, part: Part<'a>, is_extended: bool) -> Value {
        self.subschemas += 1;
        if part.value == false || self.references >= MAX_REFERENCES || self.subschemas > MAX_SUBSCHEMAS {
            return json!(false);
        }
        let is_mere_reference = part.reference().is_some() && !self.has_siblings;
        let mut keywords: Map<String, Value> =
            part.members().filter_map(|(keyword, value)| self.keyword(part, keyword, value, is_extended)).collect();
        // Read to the letter, such an object would forbid the keys that the other schemas give it.
        if is_closed(part) && (is_extended || branches(part).any(has_keys)) {
            keywords.remove("additionalProperties");
        }
        keywords
            .retain(|keyword, _| !is_mere_reference || keyword == "$ref" || ANNOTATIONS.contains(&keyword.as_str()));
        // A `oneOf` is read as an `anyOf`: its branches so often overlap that no reply would conform.
        let unions =
            ["anyOf", "oneOf"].map(|keyword| keywords.remove(keyword).map(|branches| json!({"anyOf": branches})));
        for union in unions.into_iter().flatten() {
            keywords.entry("allOf").or_insert(json!([])).as_array_mut().expect("a list").push(union);
        }
        for (flag, bound) in [("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")] {
            if part.value[flag] == true
                && let Some(limit) = keywords.remove(bound)
            {
                keywords.insert(flag.to_owned(), limit);
            }
        }
        if part.value["nullable"] != true && part.value["x-nullable"] != true {
            return keywords.into();
        }
        let mut outer: Map<String, Value> = ANNOTATIONS.iter().filter_map(|key| keywords.remove_entry(*key)).collect();
        outer.insert("anyOf".into(), json!([keywords, {"type": "null"}]));
        outer.into()
    }

    fn keyword(
        &mut self,
        schema: Part<'a>,
        keyword: &str,
        part: Part<'a>,
        is_extended: bool,
    ) -> Option<(String, Value)> {
        let value = part.value;
        let kept = |is_sound: bool| is_sound.then(|| value.clone());
        let renamed = |keyword: &str, value: Value| Some((keyword.to_owned(), value));
        let converted = match keyword {
            "$ref" => self.reference(schema, is_extended)?,
            "type" => types(value)?,
            "properties" => part
                .members()
                .map(|(key, inner)| (key, if is_write_only(inner) { json!(false) } else { self.schema(inner) }))
                .collect(),
            "patternProperties" => part
                .members()
                .filter(|(key, _)| is_pattern(key))
                .map(|(key, inner)| (key, self.schema(inner)))
                .collect(),
            "dependentSchemas" => part.members().map(|(key, inner)| (key, self.schema(inner))).collect(),
            "dependentRequired" => {
                part.members().map(|(key, keys)| (key, names(keys.value).collect::<Value>())).collect()
            }
            "required" if value.is_array() => {
                names(value).filter(|key| !is_write_only(schema.get("properties").get(key))).collect()
            }
            "additionalProperties" if value == true || value.as_object().is_some_and(Map::is_empty) => return None,
            "items" if value.is_array() => return renamed("prefixItems", self.listed(part, |_, inner| inner)?),
            "items"
            | "additionalProperties"
            | "unevaluatedProperties"
            | "propertyNames"
            | "contains"
            | "not"
            | "if"
            | "then"
            | "else" => self.schema(part),
            "allOf" if value.as_array().is_some_and(|parts| !parts.is_empty()) => {
                let with_keys = part.items().filter(|inner| has_keys(*inner)).count();
                let is_extended = is_extended || with_keys + usize::from(schema.value["properties"].is_object()) > 1;
                part.items().map(|inner| self.part(inner, is_extended)).collect()
            }
            "prefixItems" => self.listed(part, |_, inner| inner)?,
            "anyOf" | "oneOf" => {
                self.listed(part, |branch, inner| tagged(schema.get("discriminator"), branch, inner))?
            }
            "enum" => kept(value.as_array().is_some_and(|values| !values.is_empty()))?,
            "const" | "default" => value.clone(),
            "example" | "x-example" => return renamed("examples", json!([value])),
            "contentSchema" => return renamed("examples", json!([(self.content)(part)?.to_string()])),
            "xml" => kept(value.is_object())?,
            "examples" => kept(value.is_array())?,
            "description" => {
                kept(schema.value["type"] == "string" && value.as_str().is_some_and(described::tells_form))?
            }
            "format" | "contentMediaType" => kept(value.is_string())?,
            "pattern" => kept(value.as_str().is_some_and(is_pattern))?,
            "readOnly" | "uniqueItems" => kept(value == true)?,
            "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" => kept(value.is_number())?,
            "multipleOf" => kept(value.as_f64().is_some_and(|step| step > 0.0))?,
            "minLength" | "maxLength" | "minItems" | "maxItems" | "minProperties" | "maxProperties" => {
                kept(value.is_u64())?
            }
            _ => return None,
        };
        renamed(keyword, converted)
    }

    fn listed(&mut self, list: Part<'a>, finish: impl Fn(Part<'a>, Value) -> Value) -> Option<Value> {
        let schemas: Vec<Value> = list.items().map(|inner| finish(inner, self.schema(inner))).collect();
        (!schemas.is_empty()).then(|| schemas.into())
    }

    fn reference(&mut self, schema: Part<'a>, is_extended: bool) -> Option<Value> {
        let (reference, target) = (schema.reference()?, schema.target().ok()??);
        self.references += 1;
        let is_extended = is_extended && target.resolved().is_ok_and(is_closed);
        let name = self.names.entry((target.value, is_extended)).or_insert_with(|| {
            let name = component_name(reference);
            let mut names = [name.clone()].into_iter().chain((2_u32..).map(|number| format!("{name}-{number}")));
            let name = names.find(|name| self.taken.insert(name.clone())).unwrap_or_default();
            self.waiting.push_back((name.clone(), target, is_extended));
            name
        });
        Some(format!("#/$defs/{name}").into())
    }
}

fn is_closed(schema: Part<'_>) -> bool {
    schema.value["additionalProperties"] == false
}

fn branches(schema: Part<'_>) -> impl Iterator<Item = Part<'_>> {
    ["allOf", "anyOf", "oneOf"].into_iter().flat_map(move |keyword| schema.get(keyword).items())
}

/// Whether it may declare keys, itself or through its own branches.
fn has_keys(schema: Part<'_>) -> bool {
    schema.resolved().is_ok_and(|schema| schema.value["properties"].is_object() || branches(schema).next().is_some())
}

/// `pet` for `#/components/schemas/pet` and for `models/pet.yaml`.
fn component_name(reference: &str) -> String {
    let (file, fragment) = reference.split_once('#').unwrap_or((reference, ""));
    let words: Vec<&str> = fragment.split('/').filter(|segment| !STRUCTURE.contains(segment)).collect();
    let stem = std::path::Path::new(file).file_stem().and_then(|stem| stem.to_str()).unwrap_or("schema");
    let name = if words.is_empty() { stem.to_owned() } else { words.join(".") };
    name.replace(|letter: char| !letter.is_ascii_alphanumeric() && !"._-".contains(letter), "_")
}

/// Gives a union's branch the value of the discriminator that selects it.
fn tagged(discriminator: Part<'_>, branch: Part<'_>, converted: Value) -> Value {
    let (Some(key), Some(reference)) = (discriminator.value["propertyName"].as_str(), branch.reference()) else {
        return converted;
    };
    let name = reference.rsplit('/').next().unwrap_or(reference);
    let mapped =
        discriminator.get("mapping").members().filter(|(_, target)| target.value == reference || target.value == name);
    let tags: Vec<&str> = mapped.map(|(tag, _)| tag).collect();
    // With no mapping the branch's own `enum` may know better than its name.
    let tag = if tags.is_empty() { json!({"examples": [name]}) } else { json!({"enum": tags}) };
    json!({"allOf": [{"properties": {key: tag}}, converted]})
}

fn types(declared: &Value) -> Option<Value> {
    let listed = declared.as_array().map_or(std::slice::from_ref(declared), Vec::as_slice);
    // YAML reads an unquoted `null` as no text at all.
    let names = listed.iter().filter_map(|name| name.as_str().or(name.is_null().then_some("null")));
    let known: indexmap::IndexSet<&str> = names.filter(|name| name.parse::<JsonType>().is_ok()).collect();
    (!known.is_empty() && !declared.is_null()).then(|| known.into_iter().collect())
}

fn names(list: &Value) -> impl Iterator<Item = &str> {
    let names = list.as_array().into_iter().flatten().filter_map(Value::as_str);
    names.collect::<indexmap::IndexSet<_>>().into_iter()
}

fn is_write_only(schema: Part<'_>) -> bool {
    schema.value["writeOnly"] == true || schema.resolved().is_ok_and(|target| target.value["writeOnly"] == true)
}

fn is_pattern(pattern: &str) -> bool {
    Schema::compile(&json!({"pattern": pattern}), Formats::Annotate).is_ok()
}
