//! Finds the transport and the protocol revision that a server speaks, by the protocol's fall-backs.

use std::time::Duration;

use rmcp::RoleClient;
use rmcp::model::{ClientCapabilities, ClientConfig, Implementation, ProtocolVersion};
use rmcp::service::{ClientInitializeError, ClientLifecycleMode, ClientServiceExt as _, RunningService};
use rmcp::transport::Transport;
use serde_json::{Value, json};
use tokio::time::timeout;

use super::http::{Http, legacy, streamable};
use super::pipe::Pipe;
use super::process::Process;
use super::tap::{PROBE_ID, Tap};
use super::wire::Wire;
use crate::base::json;
use crate::base::json::start_of;
use crate::model::{Body, Endpoint, Failure, FailureKind, Launch, Readiness, Remote};

const NEWEST: ProtocolVersion = ProtocolVersion::V_2026_07_28;
/// Some old servers never answer `server/discover`. A slow new one is recognised later all the same.
const PROBE_WAIT: Duration = Duration::from_secs(5);
const TASKS_EXTENSION: &str = "io.modelcontextprotocol/tasks";
/// Errors that only a server of the revisions without a handshake sends.
const NEW_ERRORS: std::ops::RangeInclusive<i64> = -32022..=-32020;

pub type Service = RunningService<RoleClient, ClientConfig>;
type Connected = (Service, ProtocolVersion);

/// A handshake that did not succeed.
struct Refusal {
    failure: Failure,
    /// What the server answered, if it did.
    body: Option<Body>,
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
    let (service, version) = match (&endpoint.remote, &endpoint.launch) {
        (Some(remote), _) => over_http(endpoint, remote, wanted, wire).await?,
        (None, Some(launch)) => over_stdio(endpoint, launch, wanted, wire).await?,
        (None, None) => return Err(Failure::new(FailureKind::Start, "the server has neither a command nor a URL")),
    };
    match &endpoint.protocol {
        Some(pinned) if *pinned != version => Err(Failure::new(
            FailureKind::Protocol,
            format!("`protocol_version` is {pinned}, but the server chose {version}"),
        )),
        _ => Ok((service, version)),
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
    pipe.send_raw(&probe()).await;
    let tap = wire.tap.clone();
    let _ = timeout(probe_wait(endpoint), wire.watch(tap.probe_answered())).await;
    let is_new = || tap.probe().is_some_and(|body| is_new_era(&body));
    if is_new() {
        return Ok(shake(pipe, &NEWEST, wire).await?);
    }
    let old = ProtocolVersion::LATEST_WITH_INITIALIZE;
    match shake(pipe.clone(), &old, wire).await {
        Err(refusal) if refusal.body.as_ref().is_some_and(|body| is_new() || is_new_era(body)) => {
            Ok(shake(pipe, &NEWEST, wire).await?)
        }
        // It was slow and speaks both. The revision must not depend on how slow.
        Ok(_) if is_new() => Ok(shake(start(endpoint, launch, wire).await?, &NEWEST, wire).await?),
        // Some old servers exit at a method that they do not know.
        Err(refusal) if refusal.failure.kind == FailureKind::Crash => {
            Ok(shake(start(endpoint, launch, wire).await?, &old, wire).await?)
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
    let http = Http::new(remote, endpoint.max_reply_bytes, endpoint.launch.is_some())?;
    if let Some(launch) = &endpoint.launch {
        if http.is_listening().await {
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
    let attempt = async |version: &ProtocolVersion, wire: &mut Wire| {
        wire.tap = Tap::default();
        shake(streamable::transport(&http, &wire.tap), version, wire).await
    };
    if wanted.is_none() {
        match timeout(probe_wait(endpoint), attempt(&NEWEST, wire)).await {
            Ok(Ok(connected)) => return Ok(connected),
            Ok(Err(refusal)) if !may_be_old(&refusal) => return Err(refusal.into()),
            _ => {}
        }
    }
    let version = wanted.cloned().unwrap_or(ProtocolVersion::LATEST_WITH_INITIALIZE);
    match attempt(&version, wire).await {
        Err(refusal) if wanted.is_none() && refusal.body.as_ref().is_some_and(is_new_era) => {
            Ok(attempt(&NEWEST, wire).await?)
        }
        Err(refusal)
            if version.has_initialize() && matches!(refusal.failure.kind, FailureKind::HttpStatus(400 | 404 | 405)) =>
        {
            wire.tap = Tap::default();
            let pipe = legacy::open(&http, &wire.tap, &mut wire.readers).await?.ok_or(refusal)?;
            Ok(shake(pipe, &version, wire).await?)
        }
        other => Ok(other?),
    }
}

fn may_be_old(refusal: &Refusal) -> bool {
    // Old servers meet an unknown method with any error or status, or by hanging up.
    let may_be_about_the_method = matches!(refusal.failure.kind, FailureKind::HttpStatus(_) | FailureKind::Closed);
    refusal.body.as_ref().map_or(may_be_about_the_method, |body| !is_new_era(body))
}

/// Whether an answer shows a server that speaks without a handshake, and does not ask for an older one.
fn is_new_era(body: &Body) -> bool {
    let (Body::Result(text) | Body::Error(text)) = body else { return false };
    let answer: Value = serde_json::from_slice(text).unwrap_or_default();
    let offered = answer["supportedVersions"].as_array().or(answer["data"]["supported"].as_array());
    match offered {
        Some(versions) => versions.iter().filter_map(Value::as_str).any(|version| version >= NEWEST.as_str()),
        None => answer["code"].as_i64().is_some_and(|code| NEW_ERRORS.contains(&code)),
    }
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
        (Some(Ok(service)), _) => {
            let version = service.peer_info().map_or(version.clone(), |info| info.protocol_version.clone());
            return Ok((service, version));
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
