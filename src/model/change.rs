//! What a change of a reply is about, and how a finding names it.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Edit;
use crate::base::json::pointer::{self, EACH};
use crate::base::{Text, json};

/// The reply of the API that a finding depends on. It is a part of the JSON report.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Upstream {
    /// Such as `GET /repos/{owner}`.
    pub request: Text,
    /// Such as "`/user` is null".
    pub change: Text,
}

impl Upstream {
    pub fn new(request: &str, change: impl Into<Text>) -> Self {
        Self { request: request.into(), change: change.into() }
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
