//! The one JSON Schema matcher, behind SCHEMA-006, INPUT-001, the `schema:` matcher and `diff`.

#[cfg(test)]
pub mod arbitrary;
mod compile;
pub mod coverage;
pub mod formats;
pub mod graph;
pub mod large_result;
mod meter;
pub mod openness;
pub mod respell;
pub mod shape;
mod union;
mod violation;
pub mod walk;

use std::collections::HashSet;
use std::sync::OnceLock;

use jsonschema::paths::Location;
use jsonschema::{Draft, JsonType, Validator, ValidatorMap};
use serde_json::{Map, Value};

use crate::base::json::{self, Node};
use compile::Settings;
use graph::Graph;
use meter::{Metered, metered};

pub use compile::{Fault, FaultKind, Formats};
pub use meter::TooCostly;
pub use violation::{Breach, Violation, type_names};

/// A valid schema, ready to check values.
pub struct Schema {
    document: Value,
    settings: Settings,
    targets: walk::Targets,
    validator: Validator<Metered>,
    graph: OnceLock<Graph>,
    subschemas: OnceLock<Option<ValidatorMap<Metered>>>,
    asserting_formats: OnceLock<Option<Validator<Metered>>>,
}

impl Schema {
    pub fn document(&self) -> &Value {
        &self.document
    }

    pub fn draft(&self) -> Draft {
        self.settings.draft
    }

    pub fn graph(&self) -> &Graph {
        self.graph.get_or_init(|| Graph::new(&self.document, self.draft(), &self.targets))
    }

    /// The place that the `$ref` of the subschema at `pointer` leads to, if it is in this document.
    pub fn target(&self, pointer: &str) -> Option<&str> {
        self.targets.get(pointer)?.as_deref()
    }

    /// The subschemas that can apply to a value, with their pointers. An unused definition is not one.
    pub fn subschemas_in_use(&self) -> Vec<(String, &Map<String, Value>)> {
        let (mut found, mut seen, mut open) = (Vec::new(), HashSet::new(), vec![String::new()]);
        while let Some(at) = open.pop() {
            let Some(schema) = self.document.pointer(&at).filter(|_| seen.insert(at.clone())) else { continue };
            let is_definition =
                |child: &String| ["/$defs/", "/definitions/"].iter().any(|list| child[at.len()..].starts_with(list));
            open.extend(self.target(&at).map(str::to_owned));
            open.extend(
                walk::children(schema, &at)
                    .into_iter()
                    .rev()
                    .map(|(child, _)| child)
                    .filter(|child| !is_definition(child)),
            );
            found.extend(schema.as_object().map(|keywords| (at, keywords)));
        }
        found
    }

    /// Every way in which `value` breaks the schema, in the order of the pointers.
    pub fn check(&self, value: Node<'_>) -> Result<Vec<Violation>, TooCostly> {
        self.check_with(&self.validator, value)
    }

    /// [`Self::check`], with the protocol's demand for an object, which draft-07 drops beside a `$ref`.
    pub fn check_root(&self, value: Node<'_>, must_be_object: bool) -> Result<Vec<Violation>, TooCostly> {
        let mut violations = self.check(value)?;
        if must_be_object && violations.is_empty() && value.kind() != JsonType::Object {
            let schema_pointer = Location::new().join("type");
            violations.push(Violation {
                pointer: String::new(),
                schema_pointer,
                breach: Breach::Type(JsonType::Object.into()),
            });
        }
        Ok(violations)
    }

    /// The strings of a conforming `value` that break a `format` which clients assert.
    pub fn check_formats(&self, value: Node<'_>) -> Vec<Violation> {
        let validator = self.asserting_formats.get_or_init(|| self.settings.asserting_client_formats(&self.document));
        let mut violations =
            validator.as_ref().and_then(|validator| self.check_with(validator, value).ok()).unwrap_or_default();
        violations.retain(|violation| matches!(violation.breach, Breach::Format(_)));
        violations
    }

    fn check_with(&self, validator: &Validator<Metered>, value: Node<'_>) -> Result<Vec<Violation>, TooCostly> {
        if metered(value, |value| validator.is_valid(value))? {
            return Ok(Vec::new());
        }
        // Listing the errors can cost far more than the verdict did, and so can finding the first.
        let all = metered(value, |node| violation::collect(self, value, validator.iter_errors(node)));
        let is_whole = all.is_ok();
        let first = |_| metered(value, |node| violation::collect(self, value, validator.validate(node).err()));
        let mut violations = match all.or_else(first) {
            Err(TooCostly::Spent) => Vec::new(),
            listed => listed?,
        };
        let found = violations.len();
        violations.retain(|violation| violation.breach != Breach::Undecided);
        let rest = match violations.len() {
            0 if found > 0 => return Err(TooCostly::NoVerdict),
            0 => "the value does not conform, and the schema is too costly to say where",
            listed if is_whole && listed == found => return Ok(violations),
            // Without this, ignoring the listed violations would hide the others.
            _ => "the value may have more violations, which are too many or too costly to list",
        };
        violations.push(Violation::unlocated(rest));
        Ok(violations)
    }

    /// Whether `value` conforms; `None` if that is too costly to say.
    pub fn conforms(&self, value: Node<'_>) -> Option<bool> {
        metered(value, |value| self.validator.is_valid(value)).ok()
    }

    /// [`Self::conforms`] for a value that was built rather than received.
    pub fn accepts(&self, value: &Value) -> Option<bool> {
        json::with_node(value, |value| self.conforms(value))?
    }

    /// Whether a value that was built conforms to all of the subschemas `ids`.
    pub fn accepts_at(&self, ids: &[graph::Id], value: &Value) -> Option<bool> {
        let all = |value: Node<'_>| {
            ids.iter().try_fold(true, |all, id| Some(all && self.conforms_at(&self.graph()[*id].pointer, value)?))
        };
        json::with_node(value, all)?
    }

    /// Whether `value` conforms to the subschema at `pointer`.
    pub fn conforms_at(&self, pointer: &str, value: Node<'_>) -> Option<bool> {
        let subschemas = self
            .subschemas
            .get_or_init(|| self.settings.options().build_map(&self.settings.readable(&self.document)).ok());
        let validator = subschemas.as_ref()?.get(&format!("#{}", self.settings.readable_pointer(pointer)))?;
        metered(value, |value| validator.is_valid(value)).ok()
    }
}
