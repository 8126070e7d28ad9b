//! Finds the lists of fields in a file. A value that merely has such keys is not one.

mod literal;
mod typed;

use super::definitions::{Definition, Signature};
use super::syntax::{Span, Syntax, alike};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// A schema written as a value: JSON Schema, a zod shape, calls to a builder.
    Schema,
    /// A struct, class or record.
    Type,
    /// A TypeScript type. It is gone at run time, so it seldom is what a schema is made from.
    Erased,
    Parameters,
}

#[derive(Debug)]
pub struct Shape {
    pub form: Form,
    /// In source order.
    pub fields: Vec<Field>,
    /// The names of the shapes whose fields it inherits, embeds or spreads, as tokens.
    pub bases: Vec<usize>,
}

#[derive(Debug)]
pub struct Field {
    /// The keys that it may have in JSON.
    pub keys: Vec<String>,
    /// Whether a convention declared elsewhere, such as `rename_all`, may respell the key.
    pub respelled: bool,
    /// The token of its name.
    pub name: usize,
    pub span: Span,
}

impl Field {
    fn exact(syntax: &Syntax, name: usize, span: Span) -> Self {
        Self { keys: vec![syntax.text(name).to_owned()], respelled: false, name, span }
    }

    pub fn spells(&self, key: &str) -> bool {
        self.keys.iter().any(|own| own == key)
    }

    pub fn matches(&self, key: &str) -> bool {
        self.spells(key) || (self.respelled && self.keys.iter().any(|own| alike(own, key)))
    }
}

impl Shape {
    fn new(form: Form) -> Self {
        Self { form, fields: Vec::new(), bases: Vec::new() }
    }

    /// Reads a group, given what the entry around it defines.
    pub fn read(
        syntax: &Syntax,
        group: usize,
        defined: Option<&Definition>,
        signature: Option<&Signature>,
    ) -> Option<Self> {
        typed::read(syntax, group, defined, signature)
            .or_else(|| literal::read(syntax, group, defined))
            .filter(|shape| !shape.fields.is_empty() || !shape.bases.is_empty())
    }
}
