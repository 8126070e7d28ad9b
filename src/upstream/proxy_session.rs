//! What becomes of the requests of one connection's server, and which call each belongs to.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hyper::{Method, StatusCode};
use tokio::sync::watch;
use tracing::debug;
use url::Url;

use super::api::{Backend, Upstream};
use super::download;
use super::har::{CallContext, CallNote, CallOutcome, Progress, RecordedRequest};
use super::hindrances::Hindrances;
use super::mend::{Caller, Mended};
use super::message::{Request, Response, is_loopback, site};
use super::playback::Playback;
use super::source::{Answer, Source as _};
use crate::baseline;
use crate::model::{AnsweredBy, Edit, Hindrance, HttpExchange, HttpMessage, Recorded, ReplyEdit, is_write, service};

/// What the record of one call holds at most. A server that polls without end must not fill the memory.
const MAX_EXCHANGES: usize = 10_000;
const MAX_BODY_BYTES: usize = 1 << 20;
const MAX_OTHER_REQUESTS: usize = 200;

pub struct ProxySession {
    pub(super) upstream: Arc<Upstream>,
    pub(super) has_shaken_hands: watch::Sender<bool>,
    hindrances: watch::Sender<Hindrances>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    call: Option<OpenCall>,
    /// While recording: the call under way, or the last one.
    note: Option<Arc<CallNote>>,
    progress: Progress,
    /// The replies of a baseline, which come before those of any file.
    playback: Option<Playback>,
    /// With a playback: the requests that came outside any call.
    other_requests: Vec<HttpExchange>,
    is_api_failing: bool,
}

/// The call that is under way.
#[derive(Default)]
struct OpenCall {
    /// What is to be changed in its replies.
    changes: Vec<ReplyEdit>,
    caller: Option<Caller>,
    answered: Vec<HttpExchange>,
    /// While recording. Their replies may still be coming.
    forwarded: Vec<Arc<RecordedRequest>>,
    /// How many more bytes of bodies its record may hold.
    room: usize,
}

pub(super) enum Routing {
    Answer(Response),
    /// It goes to its host. The recorded request, if any, is to hold the reply.
    Forward(Option<Arc<RecordedRequest>>),
}

impl ProxySession {
    pub(super) fn new(upstream: Arc<Upstream>) -> Self {
        Self {
            upstream,
            has_shaken_hands: watch::Sender::new(false),
            hindrances: watch::Sender::default(),
            state: Mutex::default(),
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// To be told before each start of the server, and again after its handshake.
    pub fn set_shaken_hands(&self, has: bool) {
        self.has_shaken_hands.send_replace(has);
        if !has {
            self.hindrances.send_replace(Hindrances::default());
        }
        if let (true, Backend::Recorder(recorder)) = (has, &self.upstream.backend) {
            recorder.note_handshake(self.upstream.server.as_deref());
        }
    }

    /// Those of the server's latest process.
    pub fn hindrances(&self) -> watch::Receiver<Hindrances> {
        self.hindrances.subscribe()
    }

    /// From now on, every request that would be answered gets 400, which clients do not retry.
    pub fn let_api_fail(&self) {
        self.state().is_api_failing = true;
    }

    pub fn play_back(&self, playback: Playback) {
        self.state().playback = Some(playback);
    }

    /// As [`Playback::expect`].
    pub fn expect(&self, requests: Option<&[baseline::Request]>) {
        if let Some(playback) = &mut self.state().playback {
            playback.expect(requests);
        }
    }

    pub fn take_other_requests(&self) -> Vec<HttpExchange> {
        std::mem::take(&mut self.state().other_requests)
    }

    pub fn begin_call(&self, context: CallContext<'_>, changes: &[ReplyEdit], caller: Option<Caller>) -> Recorded {
        self.upstream.note_call();
        self.hindrances.send_modify(Hindrances::begin_call);
        let mut state = self.state();
        state.call = Some(OpenCall { changes: changes.to_vec(), caller, room: MAX_BODY_BYTES, ..OpenCall::default() });
        match &self.upstream.backend {
            Backend::Files(files) => files.recording.begin(context, &mut state.progress),
            Backend::Recorder(recorder) => {
                state.note = Some(recorder.note(self.upstream.server.as_deref(), context));
                Recorded::default()
            }
        }
    }

    /// Its requests, in the order in which they came.
    pub fn end_call(&self) -> Vec<HttpExchange> {
        let mut state = self.state();
        state.progress.end_call();
        let OpenCall { mut answered, forwarded, mut room, .. } = state.call.take().unwrap_or_default();
        answered.extend(forwarded.iter().map(|request| request.exchange(&mut room)));
        answered
    }

    /// Follows [`Self::end_call`], once the reply has been read.
    pub fn note_outcome(&self, outcome: CallOutcome) {
        if let Some(note) = self.state().note.take() {
            note.set_outcome(outcome);
        }
    }

    /// Whether a connection to this host is for downloads, and so none of the stand-in's business for now.
    pub(super) fn is_for_downloads(&self, url: &Url) -> bool {
        let is_replaying = self.upstream.files().is_some();
        is_replaying
            && !*self.has_shaken_hands.borrow()
            && self.upstream.registries.has(url)
            && !self.upstream.is_api(url)
    }

    /// Whether a request that no file answers goes on to its host. That may be a local service, or what the server
    /// fetches in order to start. It is noted for the report if so, and also if only the sandbox keeps it back.
    pub(super) fn lets_pass(&self, method: &Method, url: &Url) -> bool {
        let is_needed_to_start = !*self.has_shaken_hands.borrow() && !is_write(method.as_str());
        if self.upstream.files().is_none() || !(is_loopback(url) || is_needed_to_start) || self.upstream.is_api(url) {
            return false;
        }
        if self.upstream.is_sandboxed() {
            self.upstream.note_refused(url);
            return false;
        }
        debug!("{method} {} passes through: no upstream file has it", site(url));
        self.upstream.note_passed(method.as_str(), url);
        true
    }

    fn is_download(&self, request: &Request) -> bool {
        if *self.has_shaken_hands.borrow() {
            return false;
        }
        // An API may have paths that end in `.jar` too.
        let is_described = || self.upstream.files().is_some_and(|files| files.describes(request));
        let is_download = download::is_of_a_manager(request)
            || (download::is_for_a_package(request) && !self.upstream.is_api(&request.url) && !is_described());
        if is_write(request.method.as_str()) || !self.upstream.registries.has(&request.url) {
            return !self.upstream.is_sandboxed() && is_download;
        }
        // A registry may also be the API that the server wraps.
        is_download || self.is_for_downloads(&request.url)
    }

    pub(super) fn route(&self, request: &Request) -> Routing {
        if self.is_download(request) {
            debug!("{} {} is forwarded: it is a download", request.method, site(&request.url));
            return Routing::Forward(None);
        }
        if self.upstream.connected(&request.url).is_some() {
            debug!("{} {} is forwarded: `--connect` names it", request.method, site(&request.url));
            return Routing::Forward(None);
        }
        let State { call, note, progress, playback, other_requests, is_api_failing } = &mut *self.state();
        match &self.upstream.backend {
            Backend::Recorder(recorder) => {
                // Its path may hold a token that is known for one only once the call is over.
                debug!("{} {} is forwarded and recorded", request.method, site(&request.url));
                let note = if call.is_some() { note.clone() } else { None };
                let recorded = recorder.record(self.upstream.server.as_deref(), note, request);
                if let Some(call) = call.as_mut().filter(|call| call.forwarded.len() < MAX_EXCHANGES) {
                    call.forwarded.push(recorded.clone());
                }
                Routing::Forward(Some(recorded))
            }
            Backend::Files(files) => {
                let is_other = call.is_none() && playback.is_some() && other_requests.len() < MAX_OTHER_REQUESTS;
                let mut outside_calls = OpenCall { room: MAX_BODY_BYTES, ..OpenCall::default() };
                let call = call.as_mut().unwrap_or(&mut outside_calls);
                let failure = [ReplyEdit { request: request.name(), edit: Edit::Status(400) }];
                let changes = if *is_api_failing { &failure[..] } else { &call.changes };
                let (caller, earlier) = (call.caller.as_ref(), &call.answered[..]);
                let kept = playback.as_mut().and_then(|inner| {
                    let caller = caller.filter(|caller| caller.mends_kept);
                    Mended { inner, learned: &files.learned, caller, operation: None, earlier }.answer(request)
                });
                let answer = kept.or_else(|| files.answer(request, progress, earlier, changes, caller));
                if answer.is_none() && self.lets_pass(&request.method, &request.url) {
                    // Its reply is not looked at.
                    call.add(request.exchange(AnsweredBy::Api, StatusCode::CONTINUE));
                    return Routing::Forward(None);
                }
                self.upstream.note_arrival(&request.url, answer.is_some());
                let Answer { response, mut exchange } = answer.unwrap_or_else(|| files.refuse(request, progress));
                debug!("{} gets {} from {}", exchange.shown(), exchange.status, exchange.answered_by);
                exchange.sent = HttpMessage::new(&request.headers, &request.body, &mut call.room);
                exchange.received = HttpMessage::new(&response.headers, &response.body, &mut call.room);
                self.note_hindrance(&exchange);
                if is_other {
                    other_requests.push(exchange.clone());
                }
                call.add(exchange);
                Routing::Answer(response)
            }
        }
    }

    fn note_hindrance(&self, exchange: &HttpExchange) {
        if let Some(hindrance) = Hindrance::of(exchange) {
            self.hindrances.send_modify(|known| known.add(hindrance));
        }
    }

    /// The sandbox closes a connection that carries no HTTP.
    pub(super) fn refuse(&self, origin: Url) {
        debug!("the connection to {} is refused: it carries no HTTP", site(&origin));
        self.upstream.note_refused(&origin);
        let exchange = Request::bare(Method::CONNECT, origin).exchange(AnsweredBy::Refused, StatusCode::BAD_GATEWAY);
        self.note_hindrance(&exchange);
        if let Some(call) = &mut self.state().call {
            call.add(exchange);
        }
    }

    /// The server broke off TLS with the stand-in, so its request is unknown.
    pub(super) fn note_distrust(&self, origin: Url) {
        debug!("the server refused the certificate for {}", site(&origin));
        if self.upstream.is_sandboxed() {
            self.upstream.note_refused(&origin);
            self.hindrances.send_modify(|known| known.add(Hindrance::Refused(service(&origin))));
        }
        match (&self.upstream.backend, &mut self.state().call) {
            (Backend::Recorder(recorder), _) => recorder.note_distrust(&origin),
            (Backend::Files(_), Some(call)) => {
                let request = Request::bare(Method::CONNECT, origin);
                call.add(request.exchange(AnsweredBy::Nothing { nearest: None }, StatusCode::BAD_REQUEST));
            }
            (Backend::Files(_), None) => {}
        }
    }
}

impl OpenCall {
    fn add(&mut self, exchange: HttpExchange) {
        if self.answered.len() < MAX_EXCHANGES {
            self.answered.push(exchange);
        }
    }
}
