//! What came of the generated calls to one server, outside the sandbox or in it.

use super::context::ExploreContext;
use super::tool_state::{GeneratedCall, ToolState};
use crate::judge::ServerInfo;
use crate::model::{Failure, Hindrance};

pub struct Part<'a> {
    pub explored: Result<Explored<'a>, NoStart>,
    pub info: ServerInfo,
}

pub struct Explored<'a> {
    pub context: ExploreContext<'a>,
    pub tools: Vec<ToolState>,
    pub log: Vec<GeneratedCall>,
    /// It was offline, and reached for its API before it listed its tools.
    pub asked_at_start: bool,
}

/// The server gave no list of tools.
pub struct NoStart {
    pub failure: Failure,
    /// What excuses that.
    pub hindrance: Option<Hindrance>,
}
