//! Where the replies to one server's requests come from. All its lanes share this.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde_json::Value;
use url::Url;

use super::files::Files;
use super::har::Recorder;
use super::message::{is_same_service, site};
use super::redirect::Redirect;
use super::registries::Registries;
use crate::base::secrets::urls::mask_path;
use crate::base::{Error, Result, json};
use crate::config::{Service, Settings, Target};
use crate::model::{AnsweredBy, HttpExchange, Launch, Traffic, is_write, service};
use crate::sandbox::{Homes, Sandbox};

/// How many of the requests that pass through are kept for the report.
const MAX_PASSED: usize = 100;
/// A client may sign in by one HTTP library, and write by another.
const SIGNING_IN: [&str; 8] = ["token", "accesstoken", "login", "signin", "auth", "authenticate", "oauth", "oauth2"];
/// The last segments of the paths that are read with a POST.
const READING: [&str; 7] = ["search", "query", "lookup", "find", "list", "get", "batchget"];

pub struct Upstream {
    /// Its name, if the run has several servers.
    pub(super) server: Option<String>,
    pub(super) backend: Backend,
    pub(super) redirect: Redirect,
    pub(super) registries: Registries,
    pub(super) sandbox: Option<Arc<Sandbox>>,
    /// `None` if the server keeps its `HOME`.
    pub(super) homes: Option<Homes>,
    /// What `--connect` names.
    services: Vec<Url>,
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
    pub(super) fn new(
        settings: &Settings,
        (target, launch): (Target<'_>, &Launch),
        backend: Backend,
        is_sandboxed: bool,
    ) -> Result<Self> {
        let redirect = Redirect::new(launch, settings.ca_bundle.as_deref())?;
        let sandbox = is_sandboxed.then(|| Sandbox::new(redirect.system_bundles(), target.endpoint.own_ports()));
        let is_offline = target.server.is_offline;
        let needs_home = settings.empties_home && is_offline && launch.env.iter().all(|(name, _)| name != "HOME");
        let homes = needs_home.then(Homes::new).transpose();
        let services = if is_offline { &target.server.connect[..] } else { &[] };
        let mut seen = Seen::default();
        seen.traffic.can_escape = !is_sandboxed && !target.server.upstream.is_empty();
        Ok(Self {
            server: name_in_recordings(settings, target),
            backend,
            redirect,
            registries: Registries::of(launch),
            sandbox: sandbox.transpose().map_err(Error::new)?.map(Arc::new),
            homes: homes.map_err(|error| Error::new(format!("cannot make an empty home folder: {error}")))?,
            services: services.iter().filter_map(Service::url).collect(),
            seen: Mutex::new(seen),
        })
    }

    pub fn is_sandboxed(&self) -> bool {
        self.sandbox.is_some()
    }

    /// Whether nothing that the server does can reach anything real, so that any call is safe.
    pub fn is_in_closed_sandbox(&self) -> bool {
        self.is_sandboxed() && self.services.is_empty()
    }

    /// The service that `--connect` names for this host and port, if it names one.
    pub(super) fn connected(&self, url: &Url) -> Option<Url> {
        self.services.iter().find(|service| is_same_service(service, url)).cloned()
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

    /// Whether upstream files are given, and no request has arrived for them so far.
    pub fn is_idle(&self) -> bool {
        self.traffic().is_some_and(|traffic| traffic.may_have_escaped())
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
        let only_reads = |exchange: &HttpExchange| {
            let last = json::bare_name(exchange.url.path().rsplit(['/', ':', '.']).next().unwrap_or_default());
            let is_query = last == "graphql" && !exchange.sent.body_holds("mutation");
            exchange.method == "POST" && (is_query || READING.contains(&last.as_str()))
        };
        let writes = || http.iter().filter(|exchange| is_write(&exchange.method));
        // What goes to a service of `--connect` is not looked at, so it may be a write too.
        self.services.is_empty()
            && writes().all(|write| write.answered_by != AnsweredBy::Api)
            && writes().any(|write| self.is_api(&write.url) && !signs_in(write) && !only_reads(write))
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

    pub(super) fn note_refused(&self, url: &Url) {
        let refused = &mut self.seen().traffic.refused;
        if refused.len() < MAX_PASSED {
            refused.insert(service(url));
        }
    }

    /// The tool and the arguments of each call that the recordings were made for, in their order.
    pub fn recorded_calls(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.files().into_iter().flat_map(|files| files.recording.repeatable_calls())
    }
}

/// With one server, its name may differ between the recording and the replay.
pub(super) fn name_in_recordings(settings: &Settings, target: Target<'_>) -> Option<String> {
    (settings.suite.servers.len() > 1).then(|| target.server.name.clone())
}
