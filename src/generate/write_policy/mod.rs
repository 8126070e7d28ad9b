//! The one place that decides which tools get generated calls, and what a tool that may write is sent.

mod arguments;

use globset::{Glob, GlobMatcher};

use super::names::Role;
use crate::model::{Catalog, Tool};

pub use arguments::Writer;

#[derive(Clone, Default)]
pub struct WritePolicy {
    allow: Vec<GlobMatcher>,
    allow_writes: bool,
    /// The server's requests have been seen to end at the stand-in, and not at the API.
    is_stood_in_for: bool,
}

/// Whose data a value names.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Owner {
    /// One of the run's own calls made it.
    Run,
    /// An OpenAPI file gave it.
    File,
    /// It was there before the run.
    User,
}

impl WritePolicy {
    pub fn new(allow: &[Glob], allow_writes: bool) -> Self {
        Self { allow: allow.iter().map(Glob::compile_matcher).collect(), allow_writes, ..Self::default() }
    }

    pub fn may_call(&self, tool: &Tool) -> bool {
        tool.declaration.is_read_only() || self.allow_writes || self.allow.iter().any(|glob| glob.is_match(&tool.name))
    }

    /// Whether what was decided for the tool holds for the one that the server lists now.
    pub fn still_holds(&self, tool: &Tool, listed: &Catalog) -> bool {
        listed.get(&tool.name).is_some_and(|now| now.declaration.annotations == tool.declaration.annotations)
    }

    /// Whether its arguments must be harmless, as [`Writer`] has it.
    pub fn restricts(&self, tool: &Tool) -> bool {
        Role::of(tool) != Role::Reader
    }

    pub fn may_have(&self, tool: &Tool, owner: Owner) -> bool {
        !self.restricts(tool) || owner != Owner::User
    }

    /// Whether it may get its recorded calls, which name real things.
    pub fn may_replay(&self, tool: &Tool) -> bool {
        !self.restricts(tool) || self.is_stood_in_for
    }

    pub fn note_stand_in(&mut self, was_reached: bool) {
        self.is_stood_in_for = was_reached;
    }

    /// The globs that match none of these names.
    pub fn idle_globs(&self, tools: &[&str]) -> Vec<&Glob> {
        let idle = self.allow.iter().filter(|glob| !tools.iter().any(|tool| glob.is_match(tool)));
        idle.map(GlobMatcher::glob).collect()
    }
}
