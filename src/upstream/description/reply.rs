//! The reply that an operation gives before any change.

use std::sync::Arc;

use serde_json::{Value, json};
use url::Url;

use super::convert;
use super::response::Response;
use crate::base::json::{bare_name, pointer};
use crate::generate::reply::{Full, full};
use crate::schema::graph::ROOT;
use crate::schema::{Formats, Schema};

#[derive(Clone, Debug)]
pub struct BaseReply {
    pub status: u16,
    pub content_type: Option<String>,
    pub json: Option<Arc<Value>>,
    /// The body as it is sent, whether or not it is JSON.
    pub text: String,
    /// The pointers of the values that were made up.
    pub placeholders: Arc<[String]>,
}

/// What is worked out for an operation when it is first asked for.
pub struct Replies {
    /// Of a JSON body.
    pub schema: Option<Schema>,
    first_page: BaseReply,
    pub later_page: BaseReply,
}

impl Replies {
    pub fn new(response: &Response<'_>, has_siblings: bool) -> Self {
        let empty = BaseReply {
            status: response.status,
            content_type: None,
            json: None,
            text: String::new(),
            placeholders: Arc::new([]),
        };
        let Some(body) = &response.body else {
            return Self { schema: None, first_page: empty.clone(), later_page: empty };
        };
        let schema = Schema::compile(&convert::standalone(body.schema, has_siblings), Formats::Annotate).ok();
        // An example of a JSON body is often written as text.
        let parsed = match body.example {
            Some(Value::String(text)) if body.is_json() => serde_json::from_str(text).ok(),
            _ => None,
        };
        let example = parsed.as_ref().filter(|value: &&Value| value.is_object() || value.is_array()).or(body.example);
        let is_described =
            example.is_some() || body.schema.value.as_object().is_some_and(|keywords| !keywords.is_empty());
        let made = match &schema {
            Some(schema) if is_described => full(schema, &[ROOT], example),
            _ => None,
        };
        let Full { value, placeholders } = made.unwrap_or_else(|| match example {
            Some(example) => Full { value: example.clone(), placeholders: Vec::new() },
            None => Full {
                value: if body.is_json() { json!({}) } else { json!("example") },
                placeholders: vec![String::new()],
            },
        });
        let reply = |value: Value| BaseReply {
            content_type: Some(body.content_type.to_owned()),
            text: match &value {
                Value::String(text) if !body.is_json() => text.clone(),
                _ => value.to_string(),
            },
            placeholders: placeholders.iter().filter(|at| value.pointer(at).is_some()).cloned().collect(),
            json: body.is_json().then(|| Arc::new(value)),
            ..empty.clone()
        };
        let schema = if body.is_json() { schema } else { None };
        let emptied = without_items(&value, schema.as_ref());
        let later_page = if emptied == value {
            reply(emptied)
        } else {
            BaseReply { placeholders: Arc::new([String::new()]), ..reply(emptied) }
        };
        Self { schema, first_page: reply(value), later_page }
    }

    pub fn to(&self, url: &Url) -> &BaseReply {
        if asks_for_later_page(url) { &self.later_page } else { &self.first_page }
    }
}

/// Some clients heed no flag, and ask on until a page is empty.
fn asks_for_later_page(url: &Url) -> bool {
    url.query_pairs().any(|(name, value)| match bare_name(&name.replace(['[', ']', '$'], "")).as_str() {
        "page" | "pagenumber" | "pagenum" | "pageno" => value.parse::<u64>().is_ok_and(|page| page > 1),
        "offset" | "pageoffset" | "skip" | "startat" => value.parse::<u64>().is_ok_and(|offset| offset > 0),
        "startingafter" | "afterid" | "sinceid" => !value.is_empty(),
        _ => false,
    })
}

/// The value with its outermost lists empty, as far as the schema allows that.
fn without_items(value: &Value, schema: Option<&Schema>) -> Value {
    let below = |at: &String| -> Vec<String> {
        let members = value.pointer(at).and_then(Value::as_object).into_iter().flatten();
        members.map(|(key, _)| pointer::join(at, key)).collect()
    };
    let levels = std::iter::successors(Some(vec![String::new()]), |level| Some(level.iter().flat_map(below).collect()));
    let is_list = |at: &String| value.pointer(at).is_some_and(Value::is_array);
    let lists = levels.take(3).find(|level| level.iter().any(is_list)).into_iter().flatten().filter(is_list);
    let conforms = |value: &Value| schema.is_some_and(|schema| schema.accepts(value) == Some(true));
    lists.fold(value.clone(), |page, at| {
        let mut emptied = page.clone();
        if let Some(list) = emptied.pointer_mut(&at) {
            *list = json!([]);
        }
        if conforms(&emptied) || !conforms(&page) { emptied } else { page }
    })
}
