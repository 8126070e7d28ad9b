//! The one place that decides which tools get generated calls, and what a tool that may write is sent.

mod arguments;

use std::collections::HashSet;

use globset::{Glob, GlobMatcher};

use super::names::Role;
use crate::model::{Catalog, Tool, ToolFilter};

pub use arguments::Writer;

#[derive(Clone, Default)]
pub struct WritePolicy {
    allow: Vec<GlobMatcher>,
    allow_writes: bool,
    filter: ToolFilter,
    /// The server is in a closed sandbox, where no call can do harm.
    is_lifted: bool,
    /// Upstream files are given, and no request has arrived for them.
    is_stand_in_idle: bool,
    has_reader_got_through: bool,
    /// The tools whose own write has ended at the stand-in. Another's proves nothing: it may use another client.
    stood_in_for: HashSet<String>,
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

    /// No flag lets a tool be called that its host's list disables.
    pub fn obey(&mut self, filter: &ToolFilter) {
        self.filter = filter.clone();
    }

    /// For a server in a closed sandbox: every tool is called, with any arguments.
    pub fn lift(&mut self) {
        self.is_lifted = true;
    }

    pub fn is_lifted(&self) -> bool {
        self.is_lifted
    }

    pub fn may_call(&self, tool: &Tool) -> bool {
        (self.is_lifted || self.is_asked_for(tool)) && !self.filter.disables(&tool.name)
    }

    /// Whether it would be called outside a closed sandbox too.
    pub fn is_asked_for(&self, tool: &Tool) -> bool {
        tool.declaration.is_read_only() || self.allow_writes || self.allow.iter().any(|glob| glob.is_match(&tool.name))
    }

    /// Whether it gets no call for now: readers get through to the API and no request arrives, so its write would be real.
    pub fn holds_back(&self, tool: &Tool) -> bool {
        self.restricts(tool) && self.is_stand_in_idle && self.has_reader_got_through
    }

    /// Whether what was decided for the tool holds for the one that the server lists now.
    pub fn still_holds(&self, tool: &Tool, listed: &Catalog) -> bool {
        listed.get(&tool.name).is_some_and(|now| now.declaration.annotations == tool.declaration.annotations)
    }

    /// Whether its arguments must be harmless, as [`Writer`] has it.
    pub fn restricts(&self, tool: &Tool) -> bool {
        !self.is_lifted && Role::of(tool) != Role::Reader
    }

    pub fn may_have(&self, tool: &Tool, owner: Owner) -> bool {
        match owner {
            Owner::Run => true,
            // An example's id may well be in use at the real API.
            Owner::File => self.may_replay(tool),
            Owner::User => !self.restricts(tool),
        }
    }

    /// Whether it may get its recorded calls, which name real things, and a call that it has had again and again.
    pub fn may_replay(&self, tool: &Tool) -> bool {
        !self.restricts(tool) || self.stood_in_for.contains(&tool.name)
    }

    pub fn note_stand_in(&mut self, is_idle: bool) {
        self.is_stand_in_idle = is_idle;
    }

    pub fn note_call(&mut self, tool: &Tool, got_through: bool, wrote_to_stand_in: bool) {
        self.has_reader_got_through |= got_through && !self.restricts(tool);
        if wrote_to_stand_in {
            self.stood_in_for.insert(tool.name.clone());
        }
    }

    /// The globs that match none of these names.
    pub fn idle_globs(&self, tools: &[&str]) -> Vec<&Glob> {
        let idle = self.allow.iter().filter(|glob| !tools.iter().any(|tool| glob.is_match(tool)));
        idle.map(GlobMatcher::glob).collect()
    }
}
