//! Where the replies to one server's requests come from. All its lanes share this.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde_json::Value;
use url::Url;

use super::files::Files;
use super::har::Recorder;
use super::message::site;
use super::redirect::Redirect;
use crate::base::json;
use crate::base::secrets::urls::mask_path;
use crate::model::{AnsweredBy, HttpExchange, Traffic, is_write};

/// How many of the requests that pass through are kept for the report.
const MAX_PASSED: usize = 100;
/// A client may sign in by one HTTP library, and write by another.
const SIGNING_IN: [&str; 8] = ["token", "accesstoken", "login", "signin", "auth", "authenticate", "oauth", "oauth2"];

pub struct Upstream {
    /// Its name, if the run has several servers.
    pub(super) server: Option<String>,
    pub(super) backend: Backend,
    pub(super) redirect: Redirect,
    seen: Mutex<Seen>,
}

#[derive(Default)]
struct Seen {
    traffic: Traffic,
    /// The sites that no file names, but of which one has answered a request.
    answered_sites: HashSet<String>,
}

pub(super) enum Backend {
    Files(Box<Files>),
    Recorder(Arc<Recorder>),
}

impl Upstream {
    pub(super) fn new(server: Option<String>, backend: Backend, redirect: Redirect) -> Self {
        Self { server, backend, redirect, seen: Mutex::default() }
    }

    fn seen(&self) -> MutexGuard<'_, Seen> {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `None` while recording.
    pub fn files(&self) -> Option<&Files> {
        if let Backend::Files(files) = &self.backend { Some(files) } else { None }
    }

    /// `None` while recording.
    pub fn traffic(&self) -> Option<Traffic> {
        self.files().map(|_| self.seen().traffic.clone())
    }

    /// Whether the files are for this host, so that none of its requests goes on.
    pub(super) fn is_api(&self, url: &Url) -> bool {
        self.files().is_some_and(|files| files.name(url)) || self.seen().answered_sites.contains(&site(url))
    }

    /// Whether a call with these requests has shown that the writes of its tool end here.
    pub fn has_taken_write(&self, http: &[HttpExchange]) -> bool {
        let signs_in = |exchange: &HttpExchange| {
            let mut segments = exchange.url.path().split('/').map(json::bare_name);
            segments.any(|segment| SIGNING_IN.contains(&segment.as_str()))
        };
        let writes = || http.iter().filter(|exchange| is_write(&exchange.method));
        writes().all(|write| write.answered_by != AnsweredBy::Api)
            && writes().any(|write| self.is_api(&write.url) && !signs_in(write))
    }

    pub(super) fn note_call(&self) {
        self.seen().traffic.was_called = true;
    }

    /// Telemetry may come by a client that is redirected, and the API's requests by one that is not.
    pub(super) fn note_arrival(&self, url: &Url, was_answered: bool) {
        if was_answered {
            self.seen().answered_sites.insert(site(url));
        }
        if self.is_api(url) {
            self.seen().traffic.was_reached = true;
        }
    }

    pub(super) fn note_passed(&self, method: &str, url: &Url) {
        let Traffic { passed_reads, passed_writes, .. } = &mut self.seen().traffic;
        let passed = if is_write(method) { passed_writes } else { passed_reads };
        if passed.len() < MAX_PASSED {
            passed.insert(format!("{method} {}{}", site(url), mask_path(url.path())));
        }
    }

    /// The tool and the arguments of each call that the recordings were made for, in their order.
    pub fn recorded_calls(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.files().into_iter().flat_map(|files| files.recording.repeatable_calls())
    }
}
