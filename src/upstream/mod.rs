//! The stand-in for the HTTP APIs that a server wraps: it answers from files, or records.
//!
//! A sandbox or `redirect` makes a server send its requests here, `net` takes them, `proxy_session.rs` decides what becomes
//! of each, and `files.rs` asks the sources for an answer.

mod api;
mod download;
mod edit;
mod files;
mod har;
mod hindrances;
mod mend;
mod message;
mod net;
mod no_file;
mod openapi;
mod playback;
mod proxy_session;
mod redirect;
mod registries;
mod source;

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::base::{Error, Result};
use crate::config::{SandboxMode, Server, Settings, Target};
use crate::sandbox;
use api::Backend;
use har::Recorder;

pub use api::Upstream;
pub use files::Files;
pub use har::{CallContext, CallOutcome, Draft, Trial};
pub use hindrances::Hindrances;
pub use mend::{Caller, Drafts, Fix, Proposal, Refusal};
pub use net::StandIn;
pub use playback::Playback;

/// What stands in for the API of each server that has a stand-in, over one run.
#[derive(Default)]
pub struct Upstreams {
    by_server: BTreeMap<String, Arc<Upstream>>,
    recorder: Option<Arc<Recorder>>,
    why_no_sandbox: Option<String>,
}

impl Upstreams {
    /// Reads the files.
    pub fn prepare(settings: &Settings) -> Result<Self> {
        let recorder = settings.record.as_deref().map(Recorder::new).transpose()?.map(Arc::new);
        let mut upstreams = Self { recorder: recorder.clone(), ..Self::default() };
        upstreams.add_servers(settings, |server, name| {
            Ok(match &recorder {
                Some(recorder) => Some(Backend::Recorder(recorder.clone())),
                None if server.is_offline => {
                    Some(Backend::Files(Box::new(Files::read(&server.upstream, name, settings)?)))
                }
                None => None,
            })
        })?;
        Ok(upstreams)
    }

    /// `backend` is given each server that mcpvouch starts, with the name that it has in a recording.
    fn add_servers(
        &mut self,
        settings: &Settings,
        backend: impl Fn(&Server, Option<&str>) -> Result<Option<Backend>>,
    ) -> Result<()> {
        let suite = &settings.suite;
        for target in (0..suite.servers.len()).flat_map(|index| suite.target(index)) {
            let Some(launch) = &target.endpoint.launch else { continue };
            let name = api::name_in_recordings(settings, target);
            let Some(backend) = backend(target.server, name.as_deref())? else { continue };
            let is_sandboxed = target.server.is_offline && self.can_have_sandbox(suite.isolation.sandbox)?;
            let upstream = Upstream::new(settings, (target, launch), backend, is_sandboxed)?;
            self.by_server.insert(target.server.name.clone(), Arc::new(upstream));
        }
        Ok(())
    }

    /// For a server that is not offline: the same in a closed sandbox, with no file. It needs [`sandbox::availability`].
    pub fn closed(settings: &Settings, target: Target<'_>) -> Result<Self> {
        let mut upstreams = Self::default();
        if let Some(launch) = &target.endpoint.launch {
            let upstream = Upstream::new(settings, (target, launch), Backend::Files(Box::default()), true)?;
            upstreams.by_server.insert(target.server.name.clone(), Arc::new(upstream));
        }
        Ok(upstreams)
    }

    fn can_have_sandbox(&mut self, mode: SandboxMode) -> Result<bool> {
        if mode == SandboxMode::Off {
            return Ok(false);
        }
        match sandbox::availability() {
            Err(reason) if mode == SandboxMode::On => Err(Error::new(format!("no sandbox can be made here: {reason}"))
                .help("`--sandbox auto` runs without one, and calls only read-only and allowed tools")),
            availability => {
                self.why_no_sandbox = availability.err();
                Ok(self.why_no_sandbox.is_none())
            }
        }
    }

    /// `None` unless a server would have been in one.
    pub fn why_no_sandbox(&self) -> Option<&str> {
        self.why_no_sandbox.as_deref()
    }

    /// Whether nothing that the server does can reach anything real, so that any call is safe.
    pub fn is_in_closed_sandbox(&self, server: &Server) -> bool {
        self.of(server).is_some_and(|upstream| upstream.is_in_closed_sandbox())
    }

    /// Whether only one process of the server can run at a time. In a sandbox, each has its own ports.
    pub fn runs_alone(&self, target: Target<'_>) -> bool {
        target.endpoint.takes_a_port() && !self.of(target.server).is_some_and(|upstream| upstream.is_sandboxed())
    }

    /// Answers from a recording that is not yet written.
    pub fn replaying(settings: &Settings, draft: &Draft) -> Result<Self> {
        let text = draft.text();
        let files = |name: Option<&str>| Files::of_draft(draft.path(), &text, name);
        let mut upstreams = Self::default();
        upstreams.add_servers(settings, |_, name| Ok(Some(Backend::Files(Box::new(files(name)?)))))?;
        Ok(upstreams)
    }

    pub fn of(&self, server: &Server) -> Option<&Arc<Upstream>> {
        self.by_server.get(&server.name)
    }

    pub fn is_recording(&self) -> bool {
        self.recorder.is_some()
    }

    /// Keeps a recording from replacing an earlier one.
    pub fn note_cut_short(&self, reason: &'static str) {
        if let Some(recorder) = &self.recorder {
            recorder.note_cut_short(reason);
        }
    }

    /// The recording, if there is one to write. `tell` gets what to tell the user.
    pub fn finish(
        self,
        settings: &Settings,
        was_interrupted: bool,
        tell: &mut dyn FnMut(String),
    ) -> Result<Option<Draft>> {
        self.recorder.map_or(Ok(None), |recorder| recorder.draft(&settings.suite, was_interrupted, tell))
    }
}
