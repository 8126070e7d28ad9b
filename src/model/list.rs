//! What a tool list holds beside the tools that can be called.

use serde_json::Value;

use super::revision::Revision;
use super::tool::Tool;

#[derive(Default)]
pub struct ListRemainder {
    pub revision: Revision,
    /// Each page, without its tools.
    pub pages: Vec<Value>,
    /// The start of each entry that has no name.
    pub nameless: Vec<String>,
    /// A name for each time that it came again.
    pub repeated: Vec<String>,
    /// The tools that an earlier namesake hides, or that HTTP clients drop.
    pub left_out: Vec<Tool>,
}
