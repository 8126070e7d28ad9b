//! A reply's body while it is mended, and the changes that can be made to it.

use std::collections::BTreeMap;
use std::sync::Arc;

use jsonschema::JsonType;
use serde_json::Value;

use crate::base::json::pointer;
use crate::generate::by_name::kind_of;
use crate::model::{HttpExchange, Mending};

/// The mended replies of one tool, by their keys.
#[derive(Clone, Default)]
pub struct Drafts(pub(super) BTreeMap<String, Arc<Draft>>);

#[derive(Clone, Debug)]
pub struct Draft {
    pub body: Arc<Value>,
    /// The pointers of the values that were made up.
    pub placeholders: Vec<String>,
    pub mending: Mending,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Fix {
    /// That of the reply's [`Mending`].
    pub key: String,
    pub at: String,
    pub change: Change,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    Set(Value),
    Remove,
    /// The value becomes the one item of a list.
    Wrap,
    /// The value gives way to its part at this pointer.
    Lift(String),
}

impl Drafts {
    /// Equal where the server would get the same replies.
    pub fn text(&self) -> String {
        self.0.iter().map(|(key, draft)| format!("{key} {}\n", draft.body)).collect()
    }
}

impl Draft {
    /// `None` if its reply may not be mended.
    pub fn of(exchange: &HttpExchange) -> Option<Self> {
        let mending = exchange.mending.as_deref()?.clone();
        Some(Self { body: exchange.body.clone()?, placeholders: exchange.placeholders.to_vec(), mending })
    }

    /// Does nothing if an earlier fix has taken its place away.
    pub fn apply(&mut self, Fix { at, change, .. }: &Fix) {
        let is_made_up = self.placeholders.iter().any(|outer| is_within(at, outer));
        let body = Arc::make_mut(&mut self.body);
        let old = body.pointer(at).cloned();
        let new = match (change, &old) {
            (Change::Set(value), _) => Some(value.clone()),
            (Change::Wrap, Some(old)) => Some(Value::Array(vec![old.clone()])),
            (Change::Lift(inner), Some(old)) if old.pointer(inner).is_some() => old.pointer(inner).cloned(),
            (Change::Remove, Some(_)) => None,
            _ => return,
        };
        let words = match (&old, &new) {
            (_, None) => "is left out",
            (None, _) => "is added",
            (Some(old), Some(new)) if kind_of(old) == kind_of(new) => "has another value",
            (_, Some(new)) => is_a(kind_of(new)),
        };
        if !put(body, at, new) {
            return;
        }
        let moved = |placeholder: String| match change {
            _ if !is_within(&placeholder, at) => Some(placeholder),
            Change::Wrap => Some(format!("{at}/0{}", &placeholder[at.len()..])),
            Change::Lift(inner) if is_within(&placeholder[at.len()..], inner) => {
                Some(format!("{at}{}", &placeholder[at.len() + inner.len()..]))
            }
            _ => None,
        };
        self.placeholders = std::mem::take(&mut self.placeholders).into_iter().filter_map(moved).collect();
        if matches!(change, Change::Set(_)) {
            self.placeholders.push(at.clone());
        }
        self.mending.contradicts_example |= self.mending.is_example && !is_made_up;
        self.mending.latest.push(at.clone());
        let subject = if at.is_empty() { "the body".to_owned() } else { format!("`{}`", pointer::generalised(at)) };
        let words = format!("{subject} {words}");
        if !self.mending.changes.contains(&words) {
            self.mending.changes.push(words);
        }
    }
}

pub fn is_within(inner: &str, outer: &str) -> bool {
    inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

fn put(body: &mut Value, at: &str, new: Option<Value>) -> bool {
    if let (Some(place), Some(new)) = (body.pointer_mut(at), &new) {
        place.clone_from(new);
        return true;
    }
    let Some(members) = body.pointer_mut(pointer::parent(at)).and_then(Value::as_object_mut) else { return false };
    let key = pointer::last(at).into_owned();
    match new {
        Some(new) => members.insert(key, new).is_none(),
        None => members.shift_remove(&key).is_some(),
    }
}

fn is_a(kind: JsonType) -> &'static str {
    match kind {
        JsonType::Object => "is an object",
        JsonType::Array => "is a list",
        JsonType::String => "is a string",
        JsonType::Integer | JsonType::Number => "is a number",
        JsonType::Boolean => "is a boolean",
        JsonType::Null => "is null",
    }
}
