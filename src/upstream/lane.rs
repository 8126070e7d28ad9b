//! What becomes of the requests of one connection's server, and which call each belongs to.

use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hyper::{Method, StatusCode};
use tokio::sync::watch;
use url::Url;

use super::download::is_download;
use super::har::{Asker, CallNote, Progress, Take};
use super::message::{Request, Response, is_loopback};
use super::source::{Source, Upstream};
use crate::model::{AnsweredBy, Change, Recorded, Served};

/// A server that polls without end must not fill the memory.
const MAX_SERVED: usize = 10_000;

pub struct Lane {
    pub(super) upstream: Arc<Upstream>,
    pub(super) has_shaken_hands: watch::Sender<bool>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The requests of the call that is under way, if one is.
    served: Option<Vec<Served>>,
    /// While recording: that call, or the last one.
    note: Option<Arc<CallNote>>,
    progress: Progress,
    /// What is to be changed in the replies to the call under way.
    changes: Vec<Change>,
}

pub(super) enum Course {
    Answer(Response),
    /// It goes to its host. The take, if any, is to hold the reply.
    Forward(Option<Arc<Take>>),
}

impl Lane {
    pub(super) fn new(upstream: Arc<Upstream>) -> Self {
        Self { upstream, has_shaken_hands: watch::Sender::new(false), state: Mutex::default() }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// To be told before each start of the server, and again after its handshake.
    pub fn set_shaken_hands(&self, has: bool) {
        self.has_shaken_hands.send_replace(has);
        if let (true, Source::Api(tape)) = (has, &self.upstream.source) {
            tape.note_handshake();
        }
    }

    pub fn begin_call(&self, asker: Asker<'_>, changes: &[Change]) -> Recorded {
        self.upstream.was_called.store(true, Ordering::Relaxed);
        let mut state = self.state();
        (state.served, state.changes) = (Some(Vec::new()), changes.to_vec());
        match &self.upstream.source {
            Source::Files(files) => files.recording.begin(asker, &mut state.progress),
            Source::Api(tape) => {
                state.note = Some(tape.note(asker));
                Recorded::default()
            }
        }
    }

    /// Its requests, in an order that does not depend on which of two came first.
    pub fn end_call(&self) -> Vec<Served> {
        let mut state = self.state();
        state.progress.end_call();
        state.changes.clear();
        let mut served = state.served.take().unwrap_or_default();
        served.sort_by(|left, right| left.request.cmp(&right.request));
        served
    }

    /// Follows [`Self::end_call`], once the reply has been read.
    pub fn note_outcome(&self, is_success: bool) {
        self.state().note.take().inspect(|note| note.set_outcome(is_success));
    }

    /// Whether what goes to this host is none of the stand-in's business, for now.
    pub(super) fn lets_pass(&self, url: &Url) -> bool {
        let is_open = is_loopback(url) || !*self.has_shaken_hands.borrow();
        is_open && self.upstream.files().is_some_and(|files| !files.name(url))
    }

    pub(super) fn course(&self, request: &Request) -> Course {
        // A registry may also be the API that the server wraps.
        if self.lets_pass(&request.url) || (!*self.has_shaken_hands.borrow() && is_download(request)) {
            return Course::Forward(None);
        }
        let mut state = self.state();
        match &self.upstream.source {
            Source::Api(tape) => {
                let note = state.note.clone().filter(|_| state.served.is_some());
                Course::Forward(Some(tape.take(self.upstream.server.as_deref(), note, request)))
            }
            Source::Files(files) => {
                let State { progress, served, changes, .. } = &mut *state;
                let (response, served) =
                    files.answer(request, progress, served.as_deref().unwrap_or_default(), changes);
                // Telemetry may come by a client that is redirected, and the API's requests by one that is not.
                if files.name(&request.url) || !matches!(served.answered_by, AnsweredBy::Nothing { .. }) {
                    self.upstream.was_reached.store(true, Ordering::Relaxed);
                }
                state.add(served);
                Course::Answer(response)
            }
        }
    }

    /// The server broke off TLS with the stand-in, so its request is unknown.
    pub(super) fn note_distrust(&self, origin: Url) {
        match &self.upstream.source {
            Source::Api(tape) => tape.note_distrust(&origin),
            Source::Files(_) => {
                let request = Request::bare(Method::CONNECT, origin);
                self.state().add(request.served(AnsweredBy::Nothing { nearest: None }, StatusCode::BAD_REQUEST));
            }
        }
    }
}

impl State {
    fn add(&mut self, served: Served) {
        if let Some(so_far) = self.served.as_mut().filter(|so_far| so_far.len() < MAX_SERVED) {
            so_far.push(served);
        }
    }
}
