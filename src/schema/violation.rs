//! The validator's errors, each turned into one place to fix.

use std::sync::Arc;

use jsonschema::error::{TypeKind, ValidationErrorKind as Kind};
use jsonschema::paths::Location;
use jsonschema::{JsonType, JsonTypeSet, ValidationError};
use serde_json::Value;

use super::{Schema, respell, union};
use crate::base::json::{self, Finder, Node, pointer};

#[derive(Clone, Debug, PartialEq)]
pub struct Violation {
    /// The place in the value. For a missing or forbidden key, that key's own.
    pub pointer: String,
    pub schema_pointer: Location,
    pub breach: Breach,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Breach {
    Type(JsonTypeSet),
    MissingKey,
    ExtraKey,
    /// `enum` or `const`.
    NotAmong(Arc<Value>),
    Pattern(String),
    Format(String),
    /// Any other keyword, in words that quote no part of the value.
    Other(String),
    /// A pattern was given up, so the value may or may not conform.
    Undecided,
}

impl Violation {
    pub(super) fn unlocated(words: &str) -> Self {
        Self { pointer: String::new(), schema_pointer: Location::new(), breach: Breach::Other(words.into()) }
    }

    /// What is wrong, with no part of the value but its type and keys.
    pub fn message(&self, found: Option<Node<'_>>) -> String {
        let key = || json::cut(&pointer::last(&self.pointer), 80);
        match &self.breach {
            Breach::Type(types) => {
                let found = found.map_or("nothing", |value| value.kind().as_str());
                let fraction =
                    if found == "number" && types.contains(JsonType::Integer) { " with a fraction" } else { "" };
                format!("expected {}, got {found}{fraction}", type_names(*types))
            }
            Breach::MissingKey => format!("the required key `{}` is missing", key()),
            Breach::ExtraKey => format!("the key `{}` is not declared, and the object is closed", key()),
            Breach::NotAmong(options) => match options.as_array().map(Vec::as_slice) {
                Some([only]) => format!("expected {}", json::brief(only)),
                _ => format!("expected one of {}", json::brief(options)),
            },
            Breach::Pattern(pattern) => format!("the string does not match `{}`", json::cut(pattern, 120)),
            Breach::Format(format) => {
                format!("the {} is not a valid `{format}`", found.map_or(JsonType::String, Node::kind))
            }
            Breach::Other(words) => words.clone(),
            Breach::Undecided => "a pattern is too costly to evaluate".into(),
        }
    }

    /// The keyword that was broken, as the schema has it.
    pub fn declared(&self, schema: &Schema) -> Option<String> {
        let at = self.schema_pointer.as_str();
        let value = schema.document().pointer(at).filter(|_| !at.is_empty())?;
        Some(format!("{}: {}", Value::from(pointer::last(at)), json::brief(value)))
    }
}

pub fn type_names(types: JsonTypeSet) -> String {
    let mut names: Vec<&str> = types.iter().map(JsonType::as_str).collect();
    names.sort_by_key(|name| *name == "null");
    names.join(" or ")
}

pub(super) fn collect<'a>(
    schema: &Schema,
    value: Node<'_>,
    errors: impl IntoIterator<Item = ValidationError<'a>>,
) -> Vec<Violation> {
    let mut collector = Collector { schema, finder: Finder::new(value) };
    let mut violations = Vec::new();
    errors.into_iter().for_each(|error| collector.add(&error, &mut violations));
    violations.sort_by(|left, right| {
        pointer::compare(&left.pointer, &right.pointer)
            .then_with(|| left.schema_pointer.as_str().cmp(right.schema_pointer.as_str()))
    });
    // A value of the wrong type breaks its `enum` too, and `allOf` may state a demand twice.
    violations.dedup_by(|later, earlier| {
        let same_place = later.pointer == earlier.pointer;
        if same_place && matches!((&earlier.breach, &later.breach), (Breach::NotAmong(_), Breach::Type(_))) {
            std::mem::swap(later, earlier);
        }
        let implied =
            matches!((&earlier.breach, &later.breach), (Breach::Type(_), Breach::NotAmong(_) | Breach::Type(_)));
        same_place && (implied || later.breach == earlier.breach)
    });
    violations
}

struct Collector<'s, 'a> {
    schema: &'s Schema,
    finder: Finder<'a>,
}

impl Collector<'_, '_> {
    fn add(&mut self, error: &ValidationError<'_>, violations: &mut Vec<Violation>) {
        let at = error.instance_path().as_str();
        let violation =
            |pointer: String, breach| Violation { pointer, schema_pointer: error.schema_path().clone(), breach };
        let under = |key: &str, breach| violation(pointer::join(at, key), breach);
        match error.kind() {
            Kind::Required { property } => {
                violations.push(under(property.as_str().unwrap_or_default(), Breach::MissingKey))
            }
            Kind::AdditionalProperties { unexpected } | Kind::UnevaluatedProperties { unexpected } => {
                violations.extend(unexpected.iter().map(|key| under(key, Breach::ExtraKey)));
            }
            Kind::PropertyNames { error } if !matches!(error.kind(), Kind::BacktrackLimitExceeded { .. }) => {
                let breach = Breach::Other("the name of this key breaks `propertyNames`".into());
                violations.push(under(error.instance().as_str().unwrap_or_default(), breach));
            }
            Kind::AnyOf { context } | Kind::OneOfNotValid { context } if !context.is_empty() => {
                let mut branches = vec![Vec::new(); context.len()];
                for (branch, errors) in branches.iter_mut().zip(context) {
                    errors.iter().for_each(|error| self.add(error, branch));
                }
                violations.extend(union::intended(self.schema, error.schema_path(), at, self.finder.at(at), branches));
            }
            kind => violations.push(violation(at.to_owned(), breach(kind))),
        }
    }
}

fn breach(kind: &Kind) -> Breach {
    Breach::Other(match kind {
        Kind::Type { kind: TypeKind::Single(only) } => return Breach::Type(JsonTypeSet::from(*only)),
        Kind::Type { kind: TypeKind::Multiple(types) } => return Breach::Type(*types),
        Kind::Enum { options } => return Breach::NotAmong(options.clone()),
        Kind::Constant { expected_value } => {
            return Breach::NotAmong(Arc::new(vec![Value::clone(expected_value)].into()));
        }
        Kind::Pattern { pattern } => return Breach::Pattern(respell::as_declared(pattern)),
        Kind::Format { format } => return Breach::Format(format.clone()),
        Kind::BacktrackLimitExceeded { .. } | Kind::PropertyNames { .. } => return Breach::Undecided,
        Kind::Minimum { limit } => format!("expected at least {limit}"),
        Kind::Maximum { limit } => format!("expected at most {limit}"),
        Kind::ExclusiveMinimum { limit } => format!("expected more than {limit}"),
        Kind::ExclusiveMaximum { limit } => format!("expected less than {limit}"),
        Kind::MultipleOf { multiple_of } => format!("expected a multiple of {multiple_of}"),
        Kind::MinLength { limit } => format!("expected a length of at least {limit}"),
        Kind::MaxLength { limit } => format!("expected a length of at most {limit}"),
        Kind::MinItems { limit } => format!("expected at least {limit} item(s)"),
        Kind::MaxItems { limit } => format!("expected at most {limit} item(s)"),
        Kind::AdditionalItems { limit } => format!("expected at most {limit} item(s)"),
        Kind::MinProperties { limit } => format!("expected at least {limit} key(s)"),
        Kind::MaxProperties { limit } => format!("expected at most {limit} key(s)"),
        Kind::UniqueItems => "the items are not unique".into(),
        Kind::Contains => "no item matches `contains`".into(),
        Kind::UnevaluatedItems { .. } => "the array has items that the schema does not describe".into(),
        Kind::FalseSchema => "the schema allows no value here".into(),
        Kind::Not { .. } => "the value matches a schema that `not` rules out".into(),
        Kind::OneOfMultipleValid { .. } => "the value matches more than one branch of `oneOf`".into(),
        other => format!("the value breaks `{}`", other.keyword()),
    })
}
