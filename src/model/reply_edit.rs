//! A change to an API's reply.

use serde_json::Value;

use crate::base::json;
use crate::base::json::pointer::{self, EACH};

#[derive(Clone, Debug, PartialEq)]
pub struct ReplyEdit {
    /// The method and the path of the request whose reply it changes.
    pub request: String,
    pub edit: Edit,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Edit {
    Status(u16),
    /// `*` in a pointer stands for every item.
    Set {
        pointer: String,
        value: Value,
    },
    Remove {
        pointer: String,
    },
}

/// A change that `check` may try.
#[derive(Clone, Debug)]
pub struct Variation {
    pub change: ReplyEdit,
    pub kind: VariationKind,
    /// The change for a reader: "`/user` is null".
    pub words: String,
    /// Equal for changes with one cause, such as a shared component.
    pub origin: String,
    /// It gives a status another of its listed values, by which the API may say that it has failed or is not done.
    pub is_other_status: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum VariationKind {
    Described,
    Likely,
    Possible,
    /// A possible null, for a key whose absence the tool is seen to cope with.
    NullForAbsent,
}

impl Variation {
    /// If it makes a key null, the change that leaves this key out.
    pub fn absence(&self) -> Option<Self> {
        let Edit::Set { pointer: at, value: Value::Null } = &self.change.edit else { return None };
        if at.is_empty() || pointer::last(at) == EACH {
            return None;
        }
        let change = ReplyEdit { request: self.change.request.clone(), edit: Edit::Remove { pointer: at.clone() } };
        Some(Self { change, words: format!("`{at}` is absent"), ..self.clone() })
    }
}

impl Edit {
    pub fn status(&self) -> Option<u16> {
        if let Self::Status(status) = self { Some(*status) } else { None }
    }

    pub fn pointer(&self) -> Option<&str> {
        match self {
            Self::Status(_) => None,
            Self::Set { pointer, .. } | Self::Remove { pointer } => Some(pointer),
        }
    }

    /// What it puts in the reply, such as "null at /user".
    pub fn words(&self) -> String {
        match self {
            Self::Status(status) => format!("the status {status}"),
            Self::Set { pointer, value } => {
                format!("{} at {}", json::cut(&value.to_string(), 40), pointer::shown(pointer))
            }
            Self::Remove { pointer } => format!("no {}", pointer::shown(pointer)),
        }
    }

    pub fn empties_list(&self) -> bool {
        matches!(self, Self::Set { value: Value::Array(items), .. } if items.is_empty())
    }

    /// Whether it replaces the value at that place in the body, or one around it.
    pub fn covers(&self, at: &str) -> bool {
        let mut inner = pointer::segments(at);
        let mut outer = pointer::segments(self.pointer().unwrap_or_default());
        outer.all(|segment| inner.next().is_some_and(|key| segment == key || segment == EACH))
    }
}
