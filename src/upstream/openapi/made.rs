//! A value for a schema of the file.

use serde_json::Value;

use super::convert;
use super::documents::Part;
use crate::generate::reply::{Full, full};
use crate::schema::graph::ROOT;
use crate::schema::{Formats, Schema};

pub struct Made {
    pub schema: Option<Schema>,
    /// `None` if the file says nothing of it.
    pub full: Option<Full>,
}

impl Made {
    /// `opens_content`: a string with a `contentSchema` holds the JSON of such a value.
    pub fn of(written: Part<'_>, example: Option<&Value>, has_siblings: bool, opens_content: bool) -> Self {
        let content = |inner: Part<'_>| Self::of(inner, None, has_siblings, false).full.map(|full| full.value);
        let converted = convert::standalone(written, has_siblings, if opens_content { &content } else { &|_| None });
        let schema = Schema::compile(&converted, Formats::Annotate).ok();
        let is_described = example.is_some() || written.value.as_object().is_some_and(|keywords| !keywords.is_empty());
        let made = match &schema {
            Some(schema) if is_described => full(schema, &[ROOT], example),
            _ => None,
        };
        let shown = || example.map(|example| Full { value: example.clone(), placeholders: Vec::new() });
        Self { full: made.or_else(shown), schema }
    }
}
