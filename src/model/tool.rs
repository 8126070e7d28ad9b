//! A tool as a server declares it.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use indexmap::IndexMap;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::finding::Side;
use super::revision::Revision;
use crate::base::json;
use crate::schema::{Fault, FaultKind, Formats, Schema, walk};

/// The part of a tool's listing that callers rely on.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Declaration {
    pub annotations: Option<Value>,
    pub input_schema: Option<Value>,
    pub output_schema: Option<Value>,
}

impl Declaration {
    pub fn schema(&self, side: Side) -> Option<&Value> {
        match side {
            Side::Input => self.input_schema.as_ref(),
            Side::Output => self.output_schema.as_ref(),
        }
    }

    pub fn hint(&self, name: &str) -> Option<bool> {
        self.annotations.as_ref()?.get(name)?.as_bool()
    }

    pub fn is_read_only(&self) -> bool {
        self.hint("readOnlyHint") == Some(true)
    }
}

/// By the names of the server and the tool.
pub type Declarations = HashMap<(String, String), Declaration>;

/// A server's tools by name, in the order of its list.
pub type Catalog = IndexMap<String, Arc<Tool>>;

/// An entry of the tool list that has an output schema, and that no call can reach.
#[derive(Clone, Debug)]
pub enum Unreachable {
    /// The start of the entry.
    Nameless(String),
    /// An earlier tool has this name, and another declaration.
    Shadowed(String),
    /// The protocol has HTTP clients drop the tool of this name, for an invalid `x-mcp-header`.
    Dropped(String),
}

/// What a tool's results are held to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HeldTo {
    Nothing,
    /// Its own `outputSchema`, usable or not.
    Declared,
}

pub struct Tool {
    pub name: String,
    pub title: Option<String>,
    pub description: Option<String>,
    pub declaration: Declaration,
    pub held_to: HeldTo,
    /// The server refuses a call that does not ask for a task.
    pub needs_task: bool,
    /// Up to 2025-11-25, the output schema and the structured content must be objects.
    pub object_root: bool,
    /// The one in which it was listed.
    pub revision: Revision,
    /// Its entry in the list, with its schemas left empty. Null if it comes from no list.
    pub outline: Value,
    input: OnceLock<Option<Result<Schema, Fault>>>,
    output: OnceLock<Option<Result<Schema, Fault>>>,
}

impl Tool {
    /// Reads one entry of `tools/list`, however odd. `None` if it has no name to call it by.
    pub fn from_listing(entry: &RawValue, revision: Revision) -> Option<Self> {
        let members = json::members(entry.get().as_bytes()).ok()?;
        let read = |key: &str| members.get(key).map(|raw| json::to_value(raw));
        let member = |key| read(key)?.ok().filter(|value| !value.is_null());
        let text = |key| member(key)?.as_str().map(str::to_owned);
        let too_deep = read("outputSchema").is_some_and(|schema| schema.is_err()).then(|| {
            let reason = format!("it is nested more than {} levels deep", json::MAX_DEPTH);
            Fault { kind: FaultKind::Unsupported, pointer: String::new(), reason }
        });
        Some(Self {
            name: text("name")?,
            title: text("title"),
            description: text("description"),
            held_to: if members.get("outputSchema").is_some_and(|schema| schema.get() != "null") {
                HeldTo::Declared
            } else {
                HeldTo::Nothing
            },
            declaration: Declaration {
                annotations: member("annotations"),
                input_schema: member("inputSchema"),
                output_schema: member("outputSchema"),
            },
            needs_task: member("execution").is_some_and(|execution| execution["taskSupport"] == "required"),
            object_root: revision < Revision::V2026_07_28,
            revision,
            outline: json::outline(&members, &["inputSchema", "outputSchema"]),
            input: OnceLock::new(),
            output: too_deep.map_or_else(OnceLock::new, |fault| Some(Err(fault)).into()),
        })
    }

    /// A tool of which only the declaration is known.
    pub fn declared(name: &str, declaration: Declaration) -> Self {
        let held_to = if declaration.output_schema.is_some() { HeldTo::Declared } else { HeldTo::Nothing };
        let (input, output) = Default::default();
        Self {
            name: name.to_owned(),
            title: None,
            description: None,
            declaration,
            held_to,
            needs_task: false,
            object_root: false,
            revision: Revision::default(),
            outline: Value::Null,
            input,
            output,
        }
    }

    /// Why the output schema cannot be judged, if it is past a limit.
    pub fn past_limit(&self) -> Option<&str> {
        let fault = self.declared_output()?.as_ref().err()?;
        (fault.kind == FaultKind::Unsupported).then_some(&fault.reason)
    }

    /// The input schema, unless it is absent or unusable.
    pub fn input(&self) -> Option<&Schema> {
        self.declared_input()?.as_ref().ok()
    }

    /// The input schema, or what is wrong with it.
    pub fn declared_input(&self) -> Option<&Result<Schema, Fault>> {
        self.input
            .get_or_init(|| self.declaration.input_schema.as_ref().map(|document| self.compile_input(document)))
            .as_ref()
    }

    /// Each subschema that the input schema uses, with its pointer. Of an invalid one, each that it has.
    pub fn input_subschemas(&self) -> Vec<(String, &Map<String, Value>)> {
        let as_written = || self.declaration.input_schema.as_ref().map(walk::subschemas).unwrap_or_default();
        self.input().map_or_else(as_written, Schema::subschemas_in_use)
    }

    fn compile_input(&self, document: &Value) -> Result<Schema, Fault> {
        Schema::compile(document, Formats::Annotate).or_else(|fault| {
            // Before 2025-11-25 the protocol names no default dialect, and is itself written in draft-07.
            let may_be_draft_7 = self.revision < Revision::V2025_11_25 && document.get("$schema").is_none();
            let mut keywords = match document {
                Value::Object(keywords) if may_be_draft_7 => keywords.clone(),
                _ => return Err(fault),
            };
            keywords.insert("$schema".into(), "http://json-schema.org/draft-07/schema#".into());
            Schema::compile(&keywords.into(), Formats::Annotate)
        })
    }

    /// The output schema, or what is wrong with it. `None` for an untyped tool.
    pub fn declared_output(&self) -> Option<&Result<Schema, Fault>> {
        self.output
            .get_or_init(|| self.declaration.output_schema.as_ref().map(|document| self.compile_output(document)))
            .as_ref()
    }

    /// Whether callers know no more of its results than they would with no schema.
    pub fn says_little(&self) -> bool {
        self.held_to == HeldTo::Nothing || self.output().is_some_and(Schema::says_little)
    }

    pub fn output(&self) -> Option<&Schema> {
        self.declared_output()?.as_ref().ok()
    }

    /// Each subschema that a valid output schema uses, with its pointer.
    pub fn output_subschemas(&self) -> Vec<(String, &Map<String, Value>)> {
        self.output().map(Schema::subschemas_in_use).unwrap_or_default()
    }

    fn compile_output(&self, document: &Value) -> Result<Schema, Fault> {
        let fault =
            |kind, pointer: &str, reason: &str| Err(Fault { kind, pointer: pointer.into(), reason: reason.into() });
        if !document.is_object() {
            let kind = if document.is_boolean() { FaultKind::NonObjectRoot } else { FaultKind::Invalid };
            return fault(kind, "", "it is not a JSON object");
        }
        let schema = Schema::compile(document, Formats::Annotate)?;
        match document.get("type") {
            declared if !self.object_root || declared.is_some_and(|declared| declared == "object") => Ok(schema),
            declared => {
                let at = if declared.is_some() { "/type" } else { "" };
                fault(
                    FaultKind::NonObjectRoot,
                    at,
                    "up to protocol 2025-11-25 its root must have `\"type\": \"object\"`",
                )
            }
        }
    }
}
