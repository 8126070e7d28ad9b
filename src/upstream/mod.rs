//! The stand-in for the HTTP APIs that a server wraps: it answers from files, or records.
//!
//! `redirect` makes a server send its requests here, `net` takes them, `proxy_session.rs` decides what becomes
//! of each, and `files.rs` asks the sources for an answer.

mod api;
mod description;
mod download;
mod edit;
mod files;
mod har;
mod message;
mod net;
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
pub use har::CallContext;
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
        let suite = &settings.suite;
        let recorder = settings.record.as_deref().map(Recorder::new).transpose()?.map(Arc::new);
        let mut by_server = BTreeMap::new();
        for server in suite.servers.iter().filter(|server| recorder.is_some() || !server.upstream.is_empty()) {
            let Some(launch) = server.endpoint.as_ref().ok().and_then(|endpoint| endpoint.launch.as_ref()) else {
                continue;
            };
            // With one server, its name may differ between the recording and the replay.
            let name = (suite.servers.len() > 1).then(|| server.name.clone());
            let backend = match &recorder {
                Some(recorder) => Backend::Recorder(recorder.clone()),
                None => Backend::Files(Box::new(Files::read(&server.upstream, name.as_deref(), settings)?)),
            };
            let redirect = Redirect::new(launch, settings.ca_bundle.as_deref())?;
            by_server.insert(server.name.clone(), Arc::new(Upstream::new(name, backend, redirect)));
        }
        Ok(Self { by_server, recorder })
    }

    pub fn of(&self, server: &Server) -> Option<&Arc<Upstream>> {
        self.by_server.get(&server.name)
    }

    pub fn is_recording(&self) -> bool {
        self.recorder.is_some()
    }

    /// Writes the recording, if there is one, and returns what to tell the user.
    pub fn finish(self, was_interrupted: bool) -> Result<Vec<String>> {
        self.recorder.map_or(Ok(Vec::new()), |recorder| recorder.save(was_interrupted))
    }
}
