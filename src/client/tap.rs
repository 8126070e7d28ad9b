//! Sits between a transport and rmcp: keeps the reply to the one open request as bytes, and gives
//! rmcp a small stand-in, since rmcp would tidy, drop or refuse the very faults that we report.

use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use bytes::Bytes;
use regex::bytes::Regex;
use reqwest::StatusCode;
use reqwest::header::HeaderMap;
use rmcp::model::{
    ClientJsonRpcMessage, ClientRequest, DiscoverResult, ErrorCode, ErrorData, InitializeResult, ListToolsResult,
    RequestId, ServerCapabilities, ServerJsonRpcMessage, ServerResult,
};
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokio::sync::Notify;

use super::reply_ids::{self, Method, Open, Reading, ReplyIds};
use crate::base::json::{self, Members, start_of};
use crate::model::{Body, Broken, Envelope, Failure, FailureKind, Noise, Reply, Stray, StrayKind};

/// The id of our own `server/discover`, far from those that rmcp counts up from zero.
pub const PROBE_ID: i64 = 1_000_000_000;

#[derive(Clone, Default)]
pub struct Tap(Arc<Shared>);

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    changed: Notify,
}

#[derive(Default)]
struct State {
    open: Option<Open>,
    outcome: Option<Result<Body, Failure>>,
    headers: HeaderMap,
    envelope: Envelope,
    /// Of the HTTP response to the last request.
    status: Option<StatusCode>,
    /// The rate limit that the open request has met.
    held_up: Option<Failure>,
    subscription: Subscription,
    reply_ids: ReplyIds,
    /// Why no further reply can come.
    lost: Option<Failure>,
    probe: Option<Body>,
    noise: Option<Noise>,
    tools_changed: bool,
    /// rmcp needs the input schemas to send `Mcp-Param` headers.
    lists_inputs: bool,
}

/// The one request that stays open beside the others: `subscriptions/listen`, with its id.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Subscription {
    #[default]
    Absent,
    Asked(i64),
    Acknowledged(i64),
    Refused,
}

/// Where a message came from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    /// A stream that all requests share.
    Shared,
    /// Such a stream that can be resumed, and may then repeat itself.
    Resumable,
    /// The whole HTTP response to the request with this id.
    ResponseTo(i64),
    /// One of the events in such a response.
    StreamOf(i64),
}

impl Tap {
    fn state(&self) -> MutexGuard<'_, State> {
        self.0.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn change<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let result = change(&mut self.state());
        self.0.changed.notify_waiters();
        result
    }

    async fn wait<T>(&self, read: impl Fn(&State) -> Option<T>) -> T {
        loop {
            let changed = self.0.changed.notified();
            if let Some(value) = read(&self.state()) {
                return value;
            }
            changed.await;
        }
    }

    /// Notes a message on its way out. Returns its id if it is a request.
    pub fn sending(&self, message: &ClientJsonRpcMessage) -> Option<i64> {
        if let ClientJsonRpcMessage::Notification(_) = message {
            self.state().reply_ids.notified();
        }
        let ClientJsonRpcMessage::Request(request) = message else { return None };
        let RequestId::Number(id) = request.id else { return None };
        let mut state = self.state();
        let method = match request.request {
            ClientRequest::SubscriptionsListenRequest(_) => {
                state.subscription = Subscription::Asked(id);
                state.reply_ids.excuse(id);
                return Some(id);
            }
            ClientRequest::InitializeRequest(_) => Method::Initialize,
            ClientRequest::DiscoverRequest(_) => Method::Discover,
            ClientRequest::ListToolsRequest(_) => Method::List,
            _ => Method::Other,
        };
        (state.open, state.outcome, state.status, state.held_up) = (Some(Open { id, method }), None, None, None);
        Some(id)
    }

    /// Takes the outcome of the open request. From here on, a reply to it is late.
    pub fn take(&self) -> Option<Result<Reply, Failure>> {
        let mut state = self.state();
        if let Some(open) = state.open.take() {
            state.reply_ids.abandon(open);
        }
        let headers = std::mem::take(&mut state.headers);
        state
            .outcome
            .take()
            .or_else(|| state.lost.clone().map(Err))
            .map(|outcome| outcome.map(|body| Reply { body, headers, is_inside_task: false }))
    }

    /// Resolves when the open request can get no reply any more.
    pub async fn failed(&self) {
        self.wait(|state| match &state.outcome {
            Some(outcome) => outcome.is_err().then_some(()),
            None => state.lost.is_some().then_some(()),
        })
        .await;
    }

    /// Fails the request `id`, if it is still open.
    pub fn fail(&self, id: i64, failure: Failure) {
        self.change(|state| {
            state.end_subscription(Some(id));
            if state.open.take_if(|open| open.id == id).is_some() {
                state.reply_ids.excuse(id);
                state.outcome = Some(Err(failure));
            }
        });
    }

    pub fn open_id(&self) -> Option<i64> {
        self.state().open.map(|open| open.id)
    }

    /// Fails the open request and every later one.
    pub fn lose(&self, failure: Failure) {
        self.change(|state| _ = state.lost.get_or_insert(failure));
    }

    pub fn responded(&self, id: i64, status: StatusCode, headers: &HeaderMap) {
        let mut state = self.state();
        if state.open.is_some_and(|open| open.id == id) {
            (state.status, state.headers) = (Some(status), headers.clone());
        }
    }

    pub fn status(&self) -> Option<StatusCode> {
        self.state().status
    }

    pub fn hold_up(&self, rate_limit: Failure) {
        self.state().held_up = Some(rate_limit);
    }

    pub fn held_up(&self) -> Option<Failure> {
        self.state().held_up.clone()
    }

    pub fn subscription(&self) -> Subscription {
        self.state().subscription
    }

    pub async fn subscription_answered(&self) {
        let is_answered = |state: &State| {
            matches!(state.subscription, Subscription::Acknowledged(_) | Subscription::Refused) || state.lost.is_some()
        };
        self.wait(|state| is_answered(state).then_some(())).await;
    }

    pub fn list_inputs(&self) {
        self.state().lists_inputs = true;
    }

    pub fn probing(&self) {
        self.state().reply_ids.is_probing = true;
    }

    pub async fn probe_answered(&self) {
        self.wait(|state| (state.probe.is_some() || state.lost.is_some()).then_some(())).await;
    }

    pub fn probe(&self) -> Option<Body> {
        self.state().probe.clone()
    }

    pub fn noise(&self) -> Option<Noise> {
        self.state().noise.clone()
    }

    pub fn strays(&self) -> Vec<Stray> {
        self.state().reply_ids.strays.clone()
    }

    /// That of the last reply, with its length whatever the transport.
    pub fn take_envelope(&self) -> Envelope {
        std::mem::take(&mut self.state().envelope)
    }

    pub fn take_wrong_id(&self) -> Option<Stray> {
        self.state().reply_ids.wrong_id.take()
    }

    /// Whether the last `tools/list` was broken off, to learn what an error without an id was about.
    pub fn is_in_doubt(&self) -> bool {
        self.state().reply_ids.is_in_doubt()
    }

    /// Reads what came in the HTTP response to a notification.
    pub fn notification_answered(&self, text: &[u8]) {
        if let Some(message) = json::members(text).ok().filter(reply_ids::is_reply) {
            self.state().reply_ids.note(StrayKind::ToNotification, &message);
        }
    }

    pub fn take_tools_changed(&self) -> bool {
        std::mem::take(&mut self.state().tools_changed)
    }

    /// Reads one line, body or event, and returns what rmcp is to see of it.
    pub fn received(&self, text: &Bytes, source: Source) -> Vec<ServerJsonRpcMessage> {
        static RESERVED: LazyLock<Regex> = LazyLock::new(|| json::byte_regex(r#""\$serde_json::private::"#));
        let parsed = json::members(text);
        // serde_json refuses one key that it uses itself. The server is not to blame for that.
        if parsed.as_ref().is_err_and(serde_json::Error::is_data) && RESERVED.is_match(text) {
            let renamed = RESERVED.replace_all(text, regex::bytes::NoExpand(br#""$serde_json::PRIVATE::"#));
            return self.received(&renamed.into_owned().into(), source);
        }
        self.change(|state| match parsed {
            Ok(message) => {
                let was_waiting = state.outcome.is_none();
                let stand_in = state.message(text, &message, source);
                if was_waiting && matches!(state.outcome, Some(Ok(Body::Result(_) | Body::Error(_)))) {
                    state.envelope = envelope(text, &message);
                }
                stand_in.into_iter().collect()
            }
            Err(_) if text.trim_ascii().is_empty() => Vec::new(),
            Err(error) => match serde_json::from_slice::<Vec<Members<'_>>>(text) {
                Ok(batch) if !batch.is_empty() => {
                    batch.iter().filter_map(|message| state.message(text, message, source)).collect()
                }
                _ => state.unreadable(text, &error, source).into_iter().collect(),
            },
        })
    }
}

impl State {
    fn message(&mut self, text: &Bytes, message: &Members<'_>, source: Source) -> Option<ServerJsonRpcMessage> {
        let is_protocol = json::member::<&str>(message, "jsonrpc") == Some("2.0");
        if let Some(method) = json::member::<String>(message, "method").filter(|_| is_protocol) {
            self.notice(&method, message);
            // rmcp answers a ping, and refuses a method that it does not know.
            let method = if method == "ping" { "ping" } else { "unsupported" };
            let id = json::member::<RequestId>(message, "id")?;
            return serde_json::from_value(json!({"jsonrpc": "2.0", "id": id, "method": method})).ok();
        }
        let id = reply_ids::number(message);
        if self.end_subscription(id) {
            return None;
        }
        let body = || body(text, message, is_protocol);
        let is_reply = message.contains_key("jsonrpc") || (id.is_some() && message.contains_key("result"));
        match self.open {
            _ if is_reply && id == Some(PROBE_ID) => (self.probe, self.reply_ids.is_probing) = (Some(body()), false),
            Some(open) if is_reply && id == Some(open.id) => {
                self.reply_ids.check_id(message, open);
                return self.settle(body());
            }
            Some(open)
                if source == Source::ResponseTo(open.id)
                    || (source == Source::StreamOf(open.id) && is_protocol && reply_ids::is_reply(message)) =>
            {
                let is_refusal = id.is_none() && message.contains_key("error");
                if !(is_refusal || is_protocol && reply_ids::is_reply(message)) {
                    return self.settle(malformed(text, "it does not have the id of the request"));
                }
                // An HTTP error may be about the request as a whole, before its id was read.
                if is_protocol && self.status.is_some_and(|status| status.is_success()) {
                    self.reply_ids.check_id(message, open);
                }
                return self.settle(body());
            }
            _ if is_protocol
                && reply_ids::is_reply(message)
                && matches!(source, Source::Shared | Source::Resumable) =>
            {
                match self.reply_ids.read(message, self.open, source == Source::Resumable) {
                    Reading::Answer => return self.settle(body()),
                    Reading::Probe => self.probe = Some(body()),
                    Reading::Doubt => {
                        self.reply_ids.excuse(self.open.take()?.id);
                        self.outcome = Some(Err(Failure::new(FailureKind::Protocol, "an error came without an id")));
                    }
                    Reading::Ignore => {}
                }
            }
            _ if is_protocol => {}
            _ => self.overhear(text, source),
        }
        None
    }

    fn notice(&mut self, method: &str, message: &Members<'_>) {
        match (method, self.subscription) {
            ("notifications/tools/list_changed", _) => self.tools_changed = true,
            ("notifications/subscriptions/acknowledged", Subscription::Asked(id)) => {
                self.subscription = Subscription::Acknowledged(id);
            }
            ("notifications/cancelled", _) => {
                let params = json::member::<Value>(message, "params").unwrap_or_default();
                self.end_subscription(params["requestId"].as_i64());
            }
            _ => {}
        }
    }

    /// Whether `id` was the subscription's.
    fn end_subscription(&mut self, id: Option<i64>) -> bool {
        match self.subscription {
            Subscription::Asked(own) if id == Some(own) => self.subscription = Subscription::Refused,
            // A change may go unheard until there is a new one.
            Subscription::Acknowledged(own) if id == Some(own) => {
                (self.subscription, self.tools_changed) = (Subscription::Absent, true);
            }
            _ => return false,
        }
        true
    }

    fn unreadable(&mut self, text: &Bytes, error: &serde_json::Error, source: Source) -> Option<ServerJsonRpcMessage> {
        let is_ours = |open: Open| match source {
            Source::ResponseTo(id) => id == open.id,
            Source::StreamOf(id) => id == open.id && looks_like_reply(text).is_some(),
            Source::Shared | Source::Resumable => {
                looks_like_reply(text).is_some_and(|id| id.map_or(!self.reply_ids.has_abandoned, |id| id == open.id))
            }
        };
        if !self.open.is_some_and(is_ours) {
            self.overhear(text, source);
            return None;
        }
        if error.is_data() {
            return self.settle(malformed(text, "it is not an object"));
        }
        let line_start: usize =
            text.split(|byte| *byte == b'\n').take(error.line() - 1).map(|line| line.len() + 1).sum();
        let offset = (line_start + error.column()).saturating_sub(1).min(text.len());
        self.settle(Body::Broken(Broken { not_json: true, reason: error.to_string(), text: text.clone(), offset }))
    }

    fn overhear(&mut self, text: &[u8], source: Source) {
        if source == Source::Shared && self.noise.is_none() {
            self.noise = Some(Noise(start_of(text, 200)));
        }
    }

    fn settle(&mut self, body: Body) -> Option<ServerJsonRpcMessage> {
        let open = self.open.take()?;
        self.reply_ids.answered(open);
        let id = RequestId::Number(open.id);
        let stand_in = match self.stand_in(open.method, &body) {
            Ok(result) => ServerJsonRpcMessage::response(result, id),
            Err(error) => ServerJsonRpcMessage::error(error, Some(id)),
        };
        self.outcome = Some(Ok(body));
        Some(stand_in)
    }

    /// Only the little that rmcp acts on.
    fn stand_in(&self, method: Method, body: &Body) -> Result<ServerResult, ErrorData> {
        let unusable = || ErrorData::new(ErrorCode::INTERNAL_ERROR, "unusable", None);
        let result = match body {
            _ if method == Method::Other || (method == Method::List && !self.lists_inputs) => {
                return Ok(ServerResult::empty(()));
            }
            Body::Result(result) => json::members(result).map_err(|_| unusable())?,
            Body::Error(error) => return Err(serde_json::from_slice(error).unwrap_or_else(|_| unusable())),
            Body::Broken(_) => return Err(unusable()),
        };
        let capabilities = ServerCapabilities::default();
        Ok(match method {
            Method::Initialize => {
                let version = json::member(&result, "protocolVersion").ok_or_else(unusable)?;
                ServerResult::InitializeResult(InitializeResult::new(capabilities).with_protocol_version(version))
            }
            Method::Discover => {
                let versions = json::member(&result, "supportedVersions").ok_or_else(unusable)?;
                ServerResult::DiscoverResult(DiscoverResult::new(versions, capabilities))
            }
            Method::List | Method::Other => {
                let tools = json::member::<Vec<&RawValue>>(&result, "tools").unwrap_or_default();
                ServerResult::ListToolsResult(ListToolsResult::with_all_items(
                    tools.into_iter().filter_map(name_and_input).collect(),
                ))
            }
        })
    }
}

fn name_and_input(entry: &RawValue) -> Option<rmcp::model::Tool> {
    let entry = json::members(entry.get().as_bytes()).ok()?;
    let input: serde_json::Map<String, Value> = json::member(&entry, "inputSchema").unwrap_or_default();
    Some(rmcp::model::Tool::new(json::member::<String>(&entry, "name")?, "", input))
}

fn body(text: &Bytes, message: &Members<'_>, is_protocol: bool) -> Body {
    let part = |raw: &RawValue| text.slice_ref(raw.get().as_bytes());
    match (message.get("result"), message.get("error")) {
        _ if !is_protocol => malformed(text, "it lacks `\"jsonrpc\": \"2.0\"`"),
        (Some(result), None) if result.get().starts_with('{') => Body::Result(part(result)),
        (None, Some(error)) if error.get().starts_with('{') => Body::Error(part(error)),
        (Some(_), None) => malformed(text, "its `result` is not an object"),
        (None, Some(_)) => malformed(text, "its `error` is not an object"),
        _ => malformed(text, "it must have either `result` or `error`"),
    }
}

fn envelope(text: &Bytes, message: &Members<'_>) -> Envelope {
    let unknown = message.keys().find(|key| !matches!(key.as_str(), "jsonrpc" | "id" | "result" | "error"));
    Envelope { stdio_bytes: Some(text.len() + 1), unknown_member: unknown.map(|key| json::cut(key, 80)) }
}

pub fn malformed(text: &Bytes, reason: &str) -> Body {
    Body::Broken(Broken { not_json: false, reason: reason.to_owned(), text: text.clone(), offset: 0 })
}

/// Tells a broken reply from a log line. The inner option is its id, if that can be made out.
fn looks_like_reply(line: &[u8]) -> Option<Option<i64>> {
    static HEAD: LazyLock<Regex> = LazyLock::new(|| {
        let version = r#""jsonrpc"\s*:\s*"2\.0""#;
        json::byte_regex(&format!(
            r#"(?-u)^(?:\xEF\xBB\xBF)?\s*\{{\s*(?:(?:{version}|"id"\s*:\s*"?(\d+)"?)\s*,\s*)*"(?:result|error)"\s*:\s*\{{"#
        ))
    });
    static TAIL: LazyLock<Regex> =
        LazyLock::new(|| json::byte_regex(r#"(?-u)"id"\s*:\s*"?(\d+)"?\s*(?:,\s*"jsonrpc"\s*:\s*"2\.0"\s*)?\}\s*$"#));
    let id = HEAD.captures(line)?.get(1).or_else(|| TAIL.captures(&line[line.len().saturating_sub(100)..])?.get(1));
    Some(id.and_then(|id| std::str::from_utf8(id.as_bytes()).ok()?.parse().ok()))
}
