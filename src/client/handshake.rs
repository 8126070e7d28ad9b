//! Finds the transport and the protocol revision that a server speaks, by the protocol's fall-backs.

use std::time::Duration;

use rmcp::RoleClient;
use rmcp::model::{ClientCapabilities, ClientConfig, Implementation, ProtocolVersion};
use rmcp::service::{ClientInitializeError, ClientLifecycleMode, ClientServiceExt as _, RunningService};
use rmcp::transport::Transport;
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};

use super::http::{Http, legacy, streamable, way_in};
use super::pipe::Pipe;
use super::process::Process;
use super::tap::{PROBE_ID, Tap};
use super::wire::Wire;
use crate::base::json;
use crate::base::json::start_of;
use crate::model::{Body, Endpoint, Failure, FailureKind, Handshake, Launch, Readiness, Remote, Revision};

const NEWEST: ProtocolVersion = ProtocolVersion::V_2026_07_28;
const NEWEST_OLD: ProtocolVersion = ProtocolVersion::LATEST_WITH_INITIALIZE;
/// Some old servers never answer `server/discover`. A new one that starts slowly is recognised later.
const PROBE_WAIT: Duration = Duration::from_secs(5);
const TASKS_EXTENSION: &str = "io.modelcontextprotocol/tasks";
/// Errors that only a server of the revisions without a handshake sends.
const NEW_ERRORS: std::ops::RangeInclusive<i64> = -32022..=-32020;

pub type Service = RunningService<RoleClient, ClientConfig>;

pub struct Connected {
    pub service: Service,
    pub version: ProtocolVersion,
    pub handshake: Handshake,
}

/// A handshake that did not succeed.
struct Refusal {
    failure: Failure,
    /// What the server answered, if it did.
    body: Option<Body>,
}

impl Refusal {
    fn asks_for(&self) -> Option<ProtocolVersion> {
        self.body.as_ref().and_then(asked_for)
    }
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        refusal.failure
    }
}

pub async fn connect(
    endpoint: &Endpoint,
    known: Option<&ProtocolVersion>,
    wire: &mut Wire,
) -> Result<Connected, Failure> {
    let wanted = endpoint.protocol.as_ref().or(known);
    let connected = match (&endpoint.remote, &endpoint.launch) {
        (Some(remote), _) => over_http(endpoint, remote, wanted, wire).await?,
        (None, Some(launch)) => over_stdio(endpoint, launch, wanted, wire).await?,
        (None, None) => return Err(unusable(endpoint.fault.as_ref())),
    };
    match &endpoint.protocol {
        Some(pinned) if *pinned != connected.version => Err(Failure::new(
            FailureKind::Protocol,
            format!("`protocol_version` is {pinned}, but the server chose {}", connected.version),
        )),
        _ => Ok(connected),
    }
}

async fn over_stdio(
    endpoint: &Endpoint,
    launch: &Launch,
    wanted: Option<&ProtocolVersion>,
    wire: &mut Wire,
) -> Result<Connected, Failure> {
    let pipe = start(endpoint, launch, wire).await?;
    if let Some(version) = wanted {
        return Ok(shake(pipe, version, wire).await?);
    }
    wire.tap.probing();
    pipe.send_raw(&probe()).await;
    let tap = wire.tap.clone();
    let _ = timeout(probe_wait(endpoint), wire.watch(tap.probe_answered())).await;
    let probed = || tap.probe().as_ref().and_then(asked_for);
    if let Some(version) = probed() {
        return Ok(shake(pipe, &version, wire).await?);
    }
    match shake(pipe.clone(), &NEWEST_OLD, wire).await {
        Err(refusal)
            if refusal.body.is_some()
                && let Some(version) = probed().or_else(|| refusal.asks_for()) =>
        {
            Ok(shake(pipe, &version, wire).await?)
        }
        // It was slow and speaks both. The revision must not depend on how slow.
        Ok(_) if probed() == Some(NEWEST) => Ok(shake(start(endpoint, launch, wire).await?, &NEWEST, wire).await?),
        // Some old servers exit at a method that they do not know.
        Err(refusal) if refusal.failure.kind == FailureKind::Crash => {
            Ok(shake(start(endpoint, launch, wire).await?, &NEWEST_OLD, wire).await?)
        }
        other => Ok(other?),
    }
}

/// Starts the server afresh.
async fn start(endpoint: &Endpoint, launch: &Launch, wire: &mut Wire) -> Result<Pipe, Failure> {
    std::mem::take(wire).close(true).await;
    wire.is_stdio = true;
    let stdio = wire.process.insert(Process::start(launch)?).take_stdio();
    let stdio = stdio.ok_or_else(|| Failure::new(FailureKind::Start, "the server has no stdin or stdout"))?;
    Ok(Pipe::over_stdio(&wire.tap, stdio, endpoint.max_reply_bytes, &mut wire.writer, &mut wire.readers))
}

async fn over_http(
    endpoint: &Endpoint,
    remote: &Remote,
    wanted: Option<&ProtocolVersion>,
    wire: &mut Wire,
) -> Result<Connected, Failure> {
    let way_in = match endpoint.sandbox() {
        Some(lane) => Some(way_in::open(lane, remote, endpoint.own_ports(), &mut wire.readers).await?),
        None => None,
    };
    let http = Http::new(remote, endpoint.max_reply_bytes, endpoint.launch.is_some(), way_in)?;
    if let Some(launch) = &endpoint.launch {
        if launch.sandbox.is_none() && http.is_listening().await {
            let message = format!(
                "something listens at {} already, and would be checked in place of `{}`",
                http.shown_url(),
                launch.command_line()
            );
            return Err(Failure::new(FailureKind::PortTaken, message));
        }
        wire.process.insert(Process::start(launch)?).log_stdout();
    }
    if let Some(readiness) = remote.readiness.as_ref().or(endpoint.launch.as_ref().map(|_| &Readiness::Answers))
        && wire.watch(http.until_ready(readiness)).await.is_none()
    {
        return Err(wire.explain(Failure::new(FailureKind::Closed, "the server ended")).await);
    }
    if let Some(version) = wanted {
        return Ok(either_transport(endpoint, &http, version, wire).await?);
    }
    // Only a refusal shows an old server here, so silence gets far more patience than on stdio.
    let tap = wire.tap.clone();
    let silence = async {
        sleep(endpoint.startup_timeout / 2).await;
        if tap.held_up().is_some() {
            std::future::pending::<()>().await;
        }
    };
    let (version, was_silent) = tokio::select! {
        probed = shake(streamable::transport(&http, &tap), &NEWEST, wire) => match probed {
            Err(refusal) if may_be_old(&refusal) => (refusal.asks_for().unwrap_or(NEWEST_OLD), false),
            other => return Ok(other?),
        },
        () = silence => (NEWEST_OLD, true),
    };
    match either_transport(endpoint, &http, &version, wire).await {
        Err(refusal) if let Some(other) = refusal.asks_for().filter(|other| *other != version) => {
            Ok(either_transport(endpoint, &http, &other, wire).await?)
        }
        // It is awake now, and the revision must not depend on how slowly it woke.
        Ok(old) if was_silent => {
            let old_tap = wire.tap.clone();
            match timeout(probe_wait(endpoint), either_transport(endpoint, &http, &NEWEST, wire)).await {
                Ok(Ok(new)) => Ok(new),
                _ => {
                    wire.tap = old_tap;
                    Ok(old)
                }
            }
        }
        other => Ok(other?),
    }
}

/// Streamable HTTP, or else HTTP+SSE.
async fn either_transport(
    endpoint: &Endpoint,
    http: &Http,
    version: &ProtocolVersion,
    wire: &mut Wire,
) -> Result<Connected, Refusal> {
    wire.tap = Tap::default();
    let refusal = match shake(streamable::transport(http, &wire.tap), version, wire).await {
        Err(refusal) if version.has_initialize() && refusal.asks_for().is_none() => refusal,
        other => return other,
    };
    // Unlike a POST, the GET for the event stream can follow any redirect.
    if !wire.tap.status().is_some_and(|status| matches!(status.as_u16(), 301..=303 | 400 | 404 | 405)) {
        return Err(refusal);
    }
    wire.tap = Tap::default();
    // A server that refused in JSON-RPC may be a Streamable one, whose stream names no endpoint.
    let wait = if refusal.body.is_some() { probe_wait(endpoint) } else { endpoint.startup_timeout };
    match timeout(wait, legacy::open(http, &wire.tap, &mut wire.readers)).await {
        Ok(Ok(Some(pipe))) => shake(pipe, version, wire).await,
        Ok(Err(failure)) if matches!(refusal.failure.kind, FailureKind::HttpStatus(400..)) => {
            Err(Refusal { failure, body: None })
        }
        _ => Err(refusal),
    }
}

fn may_be_old(refusal: &Refusal) -> bool {
    // Old servers, and gateways in front of them, meet an unknown method with any error or status, or hang up.
    let may_be_about_the_method = matches!(
        refusal.failure.kind,
        FailureKind::HttpStatus(_) | FailureKind::Unauthorized | FailureKind::Forbidden | FailureKind::Closed
    );
    refusal.body.as_ref().map_or(may_be_about_the_method, |body| asked_for(body) != Some(NEWEST))
}

/// The revision to speak, if an answer says: the newest that both sides know.
fn asked_for(body: &Body) -> Option<ProtocolVersion> {
    let (Body::Result(text) | Body::Error(text)) = body else { return None };
    let answer: Value = serde_json::from_slice(text).unwrap_or_default();
    let Some(offered) = answer["supportedVersions"].as_array().or(answer["data"]["supported"].as_array()) else {
        return answer["code"].as_i64().is_some_and(|code| NEW_ERRORS.contains(&code)).then_some(NEWEST);
    };
    let is_offered = |known: &&ProtocolVersion| offered.iter().any(|version| version == known.as_str());
    let shared = ProtocolVersion::KNOWN_VERSIONS.iter().filter(is_offered).max_by_key(|known| known.as_str());
    // With nothing shared, the handshake of the server's own era is the one whose refusal says so.
    let is_newer = || offered.iter().filter_map(Value::as_str).any(|version| version > NEWEST.as_str());
    shared.cloned().or_else(|| is_newer().then_some(NEWEST))
}

fn probe_wait(endpoint: &Endpoint) -> Duration {
    PROBE_WAIT.min(endpoint.startup_timeout / 4)
}

fn probe() -> Value {
    let config = client_config(&NEWEST);
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": config.protocol_version,
        "io.modelcontextprotocol/clientCapabilities": config.capabilities,
        "io.modelcontextprotocol/clientInfo": config.client_info,
    });
    json!({"jsonrpc": "2.0", "id": PROBE_ID, "method": "server/discover", "params": {"_meta": meta}})
}

fn client_config(version: &ProtocolVersion) -> ClientConfig {
    let mut capabilities = ClientCapabilities::default();
    if !version.has_initialize() {
        capabilities.extensions = Some([(TASKS_EXTENSION.to_owned(), serde_json::Map::new())].into());
    }
    ClientConfig::new(capabilities, Implementation::new("mcpvouch", env!("CARGO_PKG_VERSION")))
        .with_protocol_version(version.clone())
}

/// Runs the handshake of `version`'s era.
async fn shake(
    transport: impl Transport<RoleClient> + 'static,
    version: &ProtocolVersion,
    wire: &mut Wire,
) -> Result<Connected, Refusal> {
    let mode = match version.has_initialize() {
        true => ClientLifecycleMode::Initialize,
        false => ClientLifecycleMode::Discover { preferred_versions: vec![version.clone()] },
    };
    let served = wire.watch(Box::pin(client_config(version).serve_with_lifecycle(transport, mode))).await;
    let body = wire.outcome(None).await.map_err(|failure| Refusal { failure, body: None })?.body;
    let refused = |message: String| Failure::new(FailureKind::Protocol, message);
    let failure = match (served, &body) {
        (Some(Ok(service)), Body::Result(result)) => {
            let version = service.peer_info().map_or(version.clone(), |info| info.protocol_version.clone());
            let handshake = Handshake {
                revision: Revision::of(version.as_str()),
                result: json::outline(&json::members(result).unwrap_or_default(), &[]),
                envelope: wire.take_envelope(),
            };
            return Ok(Connected { service, version, handshake });
        }
        (Some(Err(ClientInitializeError::NoCompatibleProtocolVersion { server_supported, .. })), _) => {
            refused(format!("the server does not speak {version}; it offers {}", json::brief(&json!(server_supported))))
        }
        (_, Body::Error(error)) => {
            refused(format!("the server refused the handshake of {version}")).detail(&start_of(error, 400))
        }
        (_, Body::Broken(broken)) => refused(format!("the reply to the handshake cannot be read: {}", broken.reason))
            .detail(&start_of(&broken.text, 400)),
        (Some(Err(ClientInitializeError::JsonRpcError(_))), Body::Result(result)) => {
            refused("the reply to the handshake names no protocol revision".into()).detail(&start_of(result, 400))
        }
        _ => Failure::new(FailureKind::Closed, "the connection closed during the handshake"),
    };
    Err(Refusal { failure: wire.explain(failure).await, body: Some(body) })
}

fn unusable(fault: Option<&crate::base::Error>) -> Failure {
    let reasons = fault.into_iter().flat_map(|fault| [Some(fault.message.as_str()), fault.help.as_deref()]).flatten();
    Failure::new(FailureKind::Unusable, format!("the entry cannot be used: {}", Vec::from_iter(reasons).join("; ")))
}
