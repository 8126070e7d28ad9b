//! One connection to a server, with one request open at a time.

use std::time::Duration;

use rmcp::RoleClient;
use rmcp::model::{ClientConfig, ClientRequest, ProtocolVersion, ServerResult};
use rmcp::service::{PeerRequestOptions, RunningService, ServiceError};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::process::{DRAIN, Process};
use super::tap::{Noise, Tap};
use super::{Endpoint, Failure, FailureKind, Reply, handshake};

pub type Service = RunningService<RoleClient, ClientConfig>;

/// Time for the HTTP request that ends a session.
const GOODBYE: Duration = Duration::from_secs(1);

pub struct Session {
    service: Service,
    wire: Wire,
    pub version: ProtocolVersion,
    pub(super) max_reply_bytes: usize,
}

/// What lies beneath rmcp.
#[derive(Default)]
pub struct Wire {
    pub tap: Tap,
    pub process: Option<Process>,
    pub is_stdio: bool,
    /// Holds the server's stdin open.
    pub writer: JoinSet<()>,
    pub readers: JoinSet<()>,
}

/// When a piece of work must be done, and the limit to name if it is not.
#[derive(Clone, Copy)]
pub struct Deadline {
    pub at: Instant,
    pub limit: Duration,
}

impl Deadline {
    pub fn after(limit: Duration) -> Self {
        const YEAR: Duration = Duration::from_secs(365 * 24 * 3600);
        Self { at: Instant::now() + limit.min(YEAR), limit }
    }
}

impl Wire {
    /// Runs `work` until it is done, or the server can no longer answer. `None` in that case.
    pub async fn watch<T>(&mut self, work: impl Future<Output = T>) -> Option<T> {
        let exited = async {
            let Some(process) = &mut self.process else { return std::future::pending().await };
            // A launcher such as `docker compose up -d` exits while its server runs on.
            if process.exited().await.is_some_and(|status| status.success()) && !self.is_stdio {
                return std::future::pending().await;
            }
            // A child that it left may hold stdout open for ever.
            sleep(DRAIN).await;
        };
        tokio::select! {
            biased;
            done = work => Some(done),
            () = self.tap.failed() => None,
            () = exited => None,
        }
    }

    /// The reply to the open request, or the best account of why there is none.
    pub async fn outcome(&mut self, otherwise: Option<Failure>) -> Result<Reply, Failure> {
        match self.tap.take() {
            Some(Ok(reply)) => Ok(reply),
            Some(Err(failure)) => Err(self.explain(failure).await),
            None => Err(self
                .explain(otherwise.unwrap_or_else(|| Failure::new(FailureKind::Closed, "the connection closed")))
                .await),
        }
    }

    /// Adds what the process shows: that it has ended, or what it last wrote.
    pub async fn explain(&mut self, failure: Failure) -> Failure {
        let Some(process) = &mut self.process else { return failure };
        if matches!(failure.kind, FailureKind::Closed | FailureKind::Refused)
            && let Some(crash) = process.crash().await
        {
            return crash;
        }
        // Text with no line feed of its own swallows the reply that follows it.
        let noise = self.tap.noise().filter(|_| failure.kind == FailureKind::Timeout);
        failure
            .detail(&process.tail())
            .detail(&noise.map(|Noise(line)| format!("on stdout: {line}")).unwrap_or_default())
    }

    pub async fn close(mut self, gently: bool) {
        self.writer.shutdown().await;
        if let Some(process) = self.process.take() {
            process.end(gently && self.is_stdio).await;
        }
    }
}

impl Session {
    /// Starts the server if it is ours, and shakes hands. `known` is the revision of an earlier session.
    pub async fn open(endpoint: &Endpoint, known: Option<&ProtocolVersion>) -> Result<Self, Failure> {
        let mut wire = Wire::default();
        let deadline = Deadline::after(endpoint.startup_timeout);
        let failure = match timeout_at(deadline.at, handshake::connect(endpoint, known, &mut wire)).await {
            Ok(Ok((service, version))) => {
                return Ok(Self { service, wire, version, max_reply_bytes: endpoint.max_reply_bytes });
            }
            Ok(Err(failure)) => failure,
            Err(_) => {
                let server =
                    wire.process.as_ref().map_or("the server".into(), |process| format!("`{}`", process.command_line));
                let message = format!(
                    "{server} was not ready within {}; `startup_timeout` sets that limit",
                    humantime::format_duration(deadline.limit)
                );
                wire.explain(Failure::new(FailureKind::Timeout, message)).await
            }
        };
        wire.close(false).await;
        Err(failure)
    }

    /// Sends a request. Beside the reply, returns what rmcp made of its stand-in.
    pub(super) async fn request(
        &mut self,
        request: ClientRequest,
        deadline: Deadline,
    ) -> Result<(Reply, Option<ServerResult>), Failure> {
        // With a time-out of its own, rmcp tells the server that the request is cancelled.
        let options = PeerRequestOptions::with_timeout(deadline.at.saturating_duration_since(Instant::now()));
        let exchange = async { self.service.send_request_with_option(request, options).await?.await_response().await };
        let (stand_in, otherwise) = match self.wire.watch(exchange).await {
            Some(Ok(stand_in)) => (Some(stand_in), None),
            Some(Err(ServiceError::Timeout { .. })) => (None, Some(Failure::timeout(deadline.limit))),
            Some(Err(error @ ServiceError::TransportSend(_))) => {
                (None, Some(Failure::new(FailureKind::Closed, format!("the request was not sent: {error}"))))
            }
            _ => (None, None),
        };
        Ok((self.wire.outcome(otherwise).await?, stand_in))
    }

    pub(super) fn tap(&self) -> &Tap {
        &self.wire.tap
    }

    pub(super) fn is_stdio(&self) -> bool {
        self.wire.is_stdio
    }

    /// The first text on stdout that was not protocol.
    pub fn noise(&self) -> Option<Noise> {
        self.wire.tap.noise().filter(|_| self.wire.is_stdio)
    }

    /// Whether the server has said, since the last look, that its tools have changed.
    pub fn take_tools_changed(&self) -> bool {
        self.wire.tap.take_tools_changed()
    }

    /// Ends the session and the server's processes. `gently` lets a server exit by itself first.
    pub async fn close(self, gently: bool) {
        let _ = timeout(GOODBYE, self.service.cancel()).await;
        self.wire.close(gently).await;
    }
}
