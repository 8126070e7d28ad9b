//! From a declared document to a validator, or to the reason why it is not a schema.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use jsonschema::error::ValidationErrorKind;
use jsonschema::{Draft, PatternOptions, PatternSyntax, Retrieve, ValidationError, ValidationOptions, Validator};

use serde_json::Value;

use super::meter::Metered;
use super::{Schema, formats, respell, walk};
use crate::base::json::{self, pointer};

/// The compiler follows references by recursion.
const MAX_REFERENCES: usize = 5_000;

/// Why a document cannot be used as a schema.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub kind: FaultKind,
    /// The place in the document.
    pub pointer: String,
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultKind {
    Invalid,
    UnresolvedRef,
    UnknownDialect,
    NonObjectRoot,
    /// It may well be valid, but it is past what this program can evaluate.
    Unsupported,
}

/// Whether `format` can fail a value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Formats {
    Annotate,
    /// Asserted up to draft-07, as those dialects have it.
    ByDialect,
}

#[derive(Clone, Copy)]
pub(super) struct Settings {
    pub draft: Draft,
    syntax: PatternSyntax,
    mends_patterns: bool,
    assert_formats: bool,
}

impl Settings {
    pub fn options(self) -> ValidationOptions<'static, Arc<dyn Retrieve>, Metered> {
        jsonschema::options_for::<Metered>()
            .offline()
            .with_draft(self.draft)
            .should_validate_formats(self.assert_formats)
            .with_pattern_options(PatternOptions::fancy_regex().syntax(self.syntax))
            .without_content_media_type_support("application/json")
            .without_content_encoding_support("base64")
    }

    /// The document as the validator is to read it.
    pub fn readable(self, document: &Value) -> Cow<'_, Value> {
        let mut document = respell::with_encoded_references(document);
        let is_respelt = |pattern: &str| self.pattern(pattern) != pattern;
        let subschemas = walk::subschemas(&document);
        if subschemas
            .iter()
            .flat_map(|(at, keywords)| walk::patterns(at, keywords))
            .any(|(_, pattern)| is_respelt(pattern))
        {
            walk::edit(document.to_mut(), &|keywords| {
                if let Some(Value::String(pattern)) = keywords.get_mut("pattern") {
                    *pattern = self.pattern(pattern);
                }
                if let Some(Value::Object(by_pattern)) = keywords.get_mut("patternProperties") {
                    *by_pattern = std::mem::take(by_pattern)
                        .into_iter()
                        .map(|(key, inner)| (self.pattern(&key), inner))
                        .collect();
                }
            });
        }
        document
    }

    fn pattern(self, declared: &str) -> String {
        let pattern = if self.mends_patterns { respell::mended(declared) } else { declared.to_owned() };
        if matches!(self.syntax, PatternSyntax::Ecma262) { respell::with_ascii_boundaries(&pattern) } else { pattern }
    }

    /// Where a place of the declared document is in the [readable](Self::readable) one.
    pub fn readable_pointer(self, at: &str) -> Cow<'_, str> {
        if !at.contains("/patternProperties/") {
            return at.into();
        }
        let step = |at: String, segment: Cow<'_, str>| match at.ends_with("/patternProperties") {
            true => pointer::join(&at, &self.pattern(&segment)),
            false => pointer::join(&at, &segment),
        };
        pointer::segments(at).fold(String::new(), step).into()
    }

    /// A validator that treats formats as Ajv does; `None` if the document has no such format.
    pub fn asserting_client_formats(self, document: &Value) -> Option<Validator<Metered>> {
        let subschemas = walk::subschemas(document);
        let declared = subschemas.iter().filter_map(|(_, keywords)| keywords.get("format")?.as_str());
        let (known, others): (Vec<&str>, Vec<&str>) = declared.partition(|format| formats::is_asserted(format));
        known.first()?;
        let options = Self { assert_formats: true, ..self }.options();
        let options =
            formats::OF_STRINGS.iter().fold(options, |options, (name, check)| options.with_format(*name, *check));
        let options = formats::OF_NUMBERS
            .iter()
            .fold(options, |options, (name, check)| options.with_number_format(*name, *check));
        others
            .iter()
            .fold(options, |options, format| options.with_format(*format, |_: &str| true))
            .build(&self.readable(document))
            .ok()
    }
}

impl Schema {
    pub fn compile(document: &Value, formats: Formats) -> Result<Self, Fault> {
        let draft = dialect(document)?;
        let assert_formats = formats == Formats::ByDialect && draft <= Draft::Draft7;
        let targets = walk::resolve_references(&respell::with_encoded_references(document), draft)?;
        if targets.len() > MAX_REFERENCES {
            let reason = format!("it has more than {MAX_REFERENCES} references");
            return Err(Fault { kind: FaultKind::Unsupported, pointer: String::new(), reason });
        }
        let build = |syntax, mends_patterns| {
            let settings = Settings { draft, syntax, mends_patterns, assert_formats };
            settings.options().build(&settings.readable(document)).map(|validator| (settings, validator))
        };
        // A pattern in the syntax of the server's own language is PORT-003's concern, not a fault.
        let likely = if respell::has_posix_class(document) { PatternSyntax::Engine } else { PatternSyntax::Ecma262 };
        let (settings, validator) = build(likely, false)
            .or_else(|_| build(PatternSyntax::Ecma262, true))
            .or_else(|error| build(PatternSyntax::Engine, true).map_err(|_| explain(&error)))?;
        Ok(Self {
            document: document.clone(),
            settings,
            targets,
            validator,
            graph: OnceLock::new(),
            subschemas: OnceLock::new(),
            asserting_formats: OnceLock::new(),
        })
    }
}

fn dialect(document: &Value) -> Result<Draft, Fault> {
    let Some(uri) = document.get("$schema").and_then(Value::as_str) else { return Ok(Draft::Draft202012) };
    match Draft::from_schema_uri(uri) {
        Draft::Unknown => Err(Fault {
            kind: FaultKind::UnknownDialect,
            pointer: "/$schema".into(),
            reason: format!("`{}` is not a supported dialect (draft-04 to 2020-12 are)", json::cut(uri, 200)),
        }),
        draft => Ok(draft),
    }
}

fn explain(error: &ValidationError<'_>) -> Fault {
    let at = error.instance_path().to_string();
    let found = json::brief(error.instance());
    let keyword = pointer::last(&at).into_owned();
    let (kind, reason) = match error.kind() {
        ValidationErrorKind::Referencing(error) => (FaultKind::UnresolvedRef, error.to_string()),
        ValidationErrorKind::Format { format } if format == "regex" => {
            match error.instance().as_str().is_some_and(|pattern| regress::Regex::new(pattern).is_ok()) {
                true => (FaultKind::Unsupported, format!("the pattern {found} cannot be evaluated")),
                false => (FaultKind::Invalid, format!("{found} is not a regular expression")),
            }
        }
        ValidationErrorKind::AnyOf { .. } if keyword == "type" => {
            (FaultKind::Invalid, format!("{found} is not a JSON Schema type"))
        }
        ValidationErrorKind::AnyOf { .. } => (FaultKind::Invalid, format!("`{keyword}` cannot be {found}")),
        _ => (FaultKind::Invalid, json::cut(&error.masked_with(found).to_string(), 300)),
    };
    Fault { kind, pointer: at, reason }
}
