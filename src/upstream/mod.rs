//! The stand-in for the HTTP APIs that a server wraps: it answers from files, or records.
//!
//! `reach` makes a server send its requests here, `net` takes them, `lane.rs` decides what becomes
//! of each, and `files.rs` answers.

mod change;
mod description;
mod download;
mod files;
mod har;
mod lane;
mod message;
mod net;
mod reach;
mod source;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use crate::base::Result;
use crate::config::{Server, ServerFlags, Suite};
use har::Tape;
use reach::Reach;
use source::Source;

pub use files::Files;
pub use har::Asker;
pub use net::StandIn;
pub use source::Upstream;

/// What stands in for the API of each server that has a stand-in, over one run.
#[derive(Default)]
pub struct Upstreams {
    by_server: BTreeMap<String, Arc<Upstream>>,
    tape: Option<Arc<Tape>>,
}

impl Upstreams {
    /// Reads the files. `record_command` gives the command that would record one of them again.
    pub fn prepare(suite: &Suite, flags: &ServerFlags, record_command: &dyn Fn(&Path) -> String) -> Result<Self> {
        let tape = flags.record.as_deref().map(Tape::new).transpose()?.map(Arc::new);
        let mut by_server = BTreeMap::new();
        for server in suite.servers.iter().filter(|server| tape.is_some() || !server.upstream.is_empty()) {
            let Some(launch) = server.endpoint.as_ref().ok().and_then(|endpoint| endpoint.launch.as_ref()) else {
                continue;
            };
            // With one server, its name may differ between the recording and the replay.
            let name = (suite.servers.len() > 1).then(|| server.name.clone());
            let source = match &tape {
                Some(tape) => Source::Api(tape.clone()),
                None => Source::Files(Box::new(Files::read(&server.upstream, name.as_deref(), record_command)?)),
            };
            let reach = Reach::new(launch, flags.ca_bundle.as_deref().map(Path::new))?;
            by_server.insert(
                server.name.clone(),
                Arc::new(Upstream { server: name, source, reach, was_reached: false.into(), was_called: false.into() }),
            );
        }
        Ok(Self { by_server, tape })
    }

    pub fn of(&self, server: &Server) -> Option<&Arc<Upstream>> {
        self.by_server.get(&server.name)
    }

    pub fn is_recording(&self) -> bool {
        self.tape.is_some()
    }

    /// Writes the recording, if there is one, and returns what to tell the user.
    pub fn finish(self, was_interrupted: bool) -> Result<Vec<String>> {
        let warnings = || self.by_server.values().filter_map(|upstream| upstream.warning()).collect();
        self.tape.map_or_else(|| Ok(warnings()), |tape| tape.save(was_interrupted))
    }
}
