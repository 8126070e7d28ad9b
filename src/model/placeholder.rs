//! A value in an API's reply that mcpvouch made up.

use serde_json::Value;

use super::finding::UpstreamEvidence;
use super::reply_edit::{Edit, ReplyEdit};

pub struct Placeholder {
    /// The method and the path of the request whose reply holds it.
    pub request: String,
    /// Empty for a whole body.
    pub pointer: String,
    pub value: Value,
    /// It is a string of whose form nothing is said, so the API may send a number, a date or JSON in it.
    pub is_free: bool,
    /// Other values that the description allows there.
    pub others: Vec<Value>,
}

impl Placeholder {
    pub fn replaced_by(&self, value: Value) -> ReplyEdit {
        ReplyEdit { request: self.request.clone(), edit: Edit::Set { pointer: self.pointer.clone(), value } }
    }

    pub fn evidence(&self) -> UpstreamEvidence {
        match self.pointer.as_str() {
            "" => UpstreamEvidence::new(&self.request, "the body was made up"),
            pointer => UpstreamEvidence::new(&self.request, format!("the value of `{pointer}` was made up")),
        }
    }
}
