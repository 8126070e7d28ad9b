//! The reply that an operation gives before any change.

use std::sync::Arc;

use hyper::header::{CONTENT_TYPE, HeaderMap};
use serde_json::{Value, json};
use url::Url;

use super::made::Made;
use super::media::Format;
use super::response::{Body, Response};
use super::xml::{self, Dialect};
use super::{events, headers};
use crate::base::json::{bare_name, pointer, text_of};
use crate::generate::control::control;
use crate::generate::fit;
use crate::generate::reply::Full;
use crate::schema::Schema;
use crate::schema::graph::ROOT;

#[derive(Clone, Debug, Default)]
pub struct BaseReply {
    pub status: u16,
    pub headers: HeaderMap,
    pub json: Option<Arc<Value>>,
    /// The body as it is sent, whether or not it is JSON.
    pub text: String,
    /// The pointers of the values that were made up.
    pub placeholders: Arc<[String]>,
}

/// What is worked out for a media type of an operation when it is first asked for.
#[derive(Default)]
pub struct Replies {
    /// Of a JSON body.
    pub schema: Option<Schema>,
    first_page: BaseReply,
    pub later_page: BaseReply,
    /// Why they cannot be given.
    pub obstacle: Option<String>,
    /// The file shows the first page as a whole, or each of its values.
    pub is_example: bool,
}

impl Replies {
    /// `index` is that of the body.
    pub fn new(response: &Response<'_>, index: usize, has_siblings: bool, dialect: Dialect<'_>) -> Self {
        if response.obstacle.is_some() {
            return Self { obstacle: response.obstacle.clone(), ..Self::default() };
        }
        let mut head = BaseReply {
            status: response.status,
            headers: headers::declared(response, has_siblings),
            ..BaseReply::default()
        };
        let Some(body) = response.bodies.get(index) else { return Self::always(head) };
        if let Ok(name) = body.media_type.parse() {
            let _ = head.headers.try_insert(CONTENT_TYPE, name);
        }
        let format = Format::of(body.media_type);
        if let Some(text) = written_example(body, format) {
            return Self::always(BaseReply { text, ..head });
        }
        // An example of a JSON body is often written as text.
        let parsed = match body.example {
            Some(Value::String(text)) => serde_json::from_str(text).ok(),
            _ => None,
        };
        let example = parsed.as_ref().filter(|value: &&Value| value.is_object() || value.is_array()).or(body.example);
        // Where the schema is that of an item, the example is still that of the whole stream.
        let example = example.and_then(|all| if body.is_of_items && all.is_array() { all.get(0) } else { Some(all) });
        let Made { schema, full } = Made::of(body.schema, example, has_siblings, format == Format::Events);
        let is_text = matches!(format, Format::Plain | Format::Other);
        let Full { value, placeholders } = full.unwrap_or_else(|| Full {
            value: if is_text { json!("example") } else { json!({}) },
            placeholders: vec![String::new()],
        });
        if format == Format::Other && value.as_object().map_or(value.is_array(), |members| !members.is_empty()) {
            let obstacle =
                format!("mcpvouch cannot write `{}`, and the file has no example of it as text", body.media_type);
            return Self { obstacle: Some(obstacle), ..Self::default() };
        }
        let reply = |value: Value| BaseReply {
            text: written(&value, body, schema.as_ref(), dialect),
            placeholders: placeholders
                .iter()
                .filter(|at| value.pointer(at).is_some() || is_cursor(at))
                .cloned()
                .collect(),
            json: (format == Format::Json).then(|| Arc::new(value)),
            ..head.clone()
        };
        let emptied = without_items(&value, schema.as_ref());
        let later_page = if emptied == value {
            reply(emptied)
        } else {
            BaseReply { placeholders: Arc::new([String::new()]), ..reply(emptied) }
        };
        let first_page = reply(value);
        let has_example = |schema: &Schema| {
            fit::shapes(schema.graph(), &[ROOT]).iter().any(|shape| shape.all("examples").next().is_some())
        };
        let is_example = example.is_some() || placeholders.is_empty() || schema.as_ref().is_some_and(has_example);
        Self {
            schema: if format == Format::Json { schema } else { None },
            first_page,
            later_page,
            obstacle: None,
            is_example,
        }
    }

    fn always(reply: BaseReply) -> Self {
        Self { first_page: reply.clone(), later_page: reply, ..Self::default() }
    }

    pub fn to(&self, url: &Url) -> &BaseReply {
        if asks_for_later_page(url) { &self.later_page } else { &self.first_page }
    }

    /// Whether this very value is the body of one of them.
    pub fn gave(&self, body: &Value) -> bool {
        [&self.first_page, &self.later_page]
            .iter()
            .any(|page| page.json.as_deref().is_some_and(|own| std::ptr::eq(own, body)))
    }
}

/// The example, if it is the body as it is sent.
fn written_example(body: &Body<'_>, format: Format) -> Option<String> {
    let text = body.example?.as_str()?;
    match format {
        Format::Json => None,
        Format::Xml => text.trim_start().starts_with('<').then(|| text.trim_start().to_owned()),
        Format::Events => events::is_written(text).then(|| format!("{}\n\n", text.trim_end())),
        Format::Lines(_) => Some(format!("{}\n", text.trim_end())),
        Format::Yaml | Format::Form | Format::Plain | Format::Other => Some(text.to_owned()),
    }
}

fn written(value: &Value, body: &Body<'_>, schema: Option<&Schema>, dialect: Dialect<'_>) -> String {
    let items = match value {
        Value::Array(items) if !body.is_of_items => items.as_slice(),
        _ => std::slice::from_ref(value),
    };
    match (Format::of(body.media_type), value) {
        (Format::Json, _) => value.to_string(),
        (Format::Xml, _) => {
            let component = body.schema.reference().and_then(|reference| reference.rsplit('/').next());
            xml::document(value, schema, component.unwrap_or("root"), dialect)
        }
        (Format::Lines(mark), _) => items.iter().map(|item| format!("{mark}{item}\n")).collect(),
        (Format::Events, _) => items.iter().map(events::event).collect(),
        (Format::Yaml, Value::Object(_) | Value::Array(_)) => serde_yaml::to_string(value).unwrap_or_default(),
        (Format::Form, Value::Object(members)) => {
            let pairs = members.iter().map(|(key, member)| (key, text_of(member)));
            url::form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish()
        }
        _ => text_of(value),
    }
}

/// Some clients heed no flag, and ask on until a page is empty.
pub fn asks_for_later_page(url: &Url) -> bool {
    url.query_pairs().any(|(name, value)| match bare_name(&name.replace(['[', ']', '$'], "")).as_str() {
        "page" | "pagenumber" | "pagenum" | "pageno" => value.parse::<u64>().is_ok_and(|page| page > 1),
        "offset" | "pageoffset" | "skip" | "startat" => value.parse::<u64>().is_ok_and(|offset| offset > 0),
        "startingafter" | "afterid" | "sinceid" => !value.is_empty(),
        _ => false,
    })
}

/// The value with its outermost lists empty, as far as the schema allows that.
pub fn without_items(value: &Value, schema: Option<&Schema>) -> Value {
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

/// One that was left out, to end the list, is made up too.
fn is_cursor(at: &str) -> bool {
    control(&pointer::last(pointer::parent(at)), &pointer::last(at)).is_some()
}
