//! What the stand-in for a server's HTTP API served, and how a reply can be changed.

use std::sync::Arc;

use serde_json::Value;

/// A request that the server made, and the reply that it got.
#[derive(Clone, Debug)]
pub struct Served {
    /// The method and the path, with a description's template where there is one: `GET /repos/{owner}`.
    pub request: String,
    pub method: String,
    pub url: url::Url,
    pub answered_by: AnsweredBy,
    pub status: u16,
    /// The JSON body before any change.
    pub body: Option<Arc<Value>>,
    /// The pointers of the values in it that were made up.
    pub placeholders: Arc<[String]>,
    /// The changes that were applied to the reply.
    pub changes: Vec<Change>,
}

impl Served {
    /// Whether a file answered it, and with a success.
    pub fn may_vary(&self) -> bool {
        matches!(self.answered_by, AnsweredBy::Description | AnsweredBy::Recording { .. })
            && (200..300).contains(&self.status)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AnsweredBy {
    /// `is_same_request` unless it differed in more than secrets and volatile values.
    Recording {
        is_same_request: bool,
    },
    Description,
    /// `nearest` is the most alike request of the recording.
    Nothing {
        nearest: Option<String>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    /// As in [`Served::request`].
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
    pub change: Change,
    pub kind: VariationKind,
    /// The change for a reader: "`/user` is null".
    pub words: String,
    /// Equal for changes with one cause, such as a shared component.
    pub origin: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum VariationKind {
    Described,
    Likely,
    Possible,
}
