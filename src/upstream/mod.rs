//! The stand-in for the HTTP APIs that a server wraps: it answers from files, or records.
//!
//! `redirect` makes a server send its requests here, `net` takes them, `proxy_session.rs` decides what becomes
//! of each, and `files.rs` asks the sources for an answer.

mod api;
mod download;
mod edit;
mod files;
mod har;
mod message;
mod net;
mod openapi;
mod proxy_session;
mod redirect;
mod source;

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::base::Result;
use crate::config::{Server, Settings};
use api::Backend;
use har::Recorder;
use redirect::Redirect;

pub use api::Upstream;
pub use files::Files;
pub use har::{CallContext, CallOutcome, Draft, Trial};
pub use net::StandIn;

/// What stands in for the API of each server that has a stand-in, over one run.
#[derive(Default)]
pub struct Upstreams {
    by_server: BTreeMap<String, Arc<Upstream>>,
    recorder: Option<Arc<Recorder>>,
}

impl Upstreams {
    /// Reads the files.
    pub fn prepare(settings: &Settings) -> Result<Self> {
        let recorder = settings.record.as_deref().map(Recorder::new).transpose()?.map(Arc::new);
        let by_server = by_server(settings, |server, name| {
            Ok(match &recorder {
                Some(recorder) => Some(Backend::Recorder(recorder.clone())),
                None if server.upstream.is_empty() => None,
                None => Some(Backend::Files(Box::new(Files::read(&server.upstream, name, settings)?))),
            })
        })?;
        Ok(Self { by_server, recorder })
    }

    /// Answers from a recording that is not yet written.
    pub fn replaying(settings: &Settings, draft: &Draft) -> Result<Self> {
        let text = draft.text();
        let files = |name: Option<&str>| Files::of_draft(draft.path(), &text, name);
        let by_server = by_server(settings, |_, name| Ok(Some(Backend::Files(Box::new(files(name)?)))))?;
        Ok(Self { by_server, recorder: None })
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

/// `backend` is given each server that mcpvouch starts, with the name that it has in a recording.
fn by_server(
    settings: &Settings,
    backend: impl Fn(&Server, Option<&str>) -> Result<Option<Backend>>,
) -> Result<BTreeMap<String, Arc<Upstream>>> {
    let (servers, mut by_server) = (&settings.suite.servers, BTreeMap::new());
    for server in servers {
        let Some(launch) = server.endpoint.as_ref().ok().and_then(|endpoint| endpoint.launch.as_ref()) else {
            continue;
        };
        // With one server, its name may differ between the recording and the replay.
        let name = (servers.len() > 1).then(|| server.name.clone());
        let Some(backend) = backend(server, name.as_deref())? else { continue };
        let redirect = Redirect::new(launch, settings.ca_bundle.as_deref())?;
        by_server.insert(server.name.clone(), Arc::new(Upstream::new(name, backend, redirect)));
    }
    Ok(by_server)
}
