//! Where the replies to one server's requests come from. All its lanes share this.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::Value;

use super::files::Files;
use super::har::Recorder;
use super::redirect::Redirect;

pub struct Upstream {
    /// Its name, if the run has several servers.
    pub(super) server: Option<String>,
    pub(super) backend: Backend,
    pub(super) redirect: Redirect,
    pub(super) was_reached: AtomicBool,
    pub(super) was_called: AtomicBool,
}

pub(super) enum Backend {
    Files(Box<Files>),
    Recorder(Arc<Recorder>),
}

impl Upstream {
    /// `None` while recording.
    pub fn files(&self) -> Option<&Files> {
        if let Backend::Files(files) = &self.backend { Some(files) } else { None }
    }

    /// Whether the server's requests have been seen to end here, and not at the API.
    pub fn is_standing_in(&self) -> bool {
        self.was_reached.load(Ordering::Relaxed)
    }

    pub(super) fn warning(&self) -> Option<String> {
        let is_idle = self.files().is_some() && self.was_called.load(Ordering::Relaxed) && !self.is_standing_in();
        let server = self.server.as_ref().map_or("the server".to_owned(), |name| format!("`{name}`"));
        is_idle.then(|| format!("warning: the upstream files answered no request of {server}. If its HTTP client ignores the proxy variables, it has tried the real API"))
    }

    /// The tool and the arguments of each call that the recordings were made for, in their order.
    pub fn recorded_calls(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.files().into_iter().flat_map(|files| files.recording.repeatable_calls())
    }
}
