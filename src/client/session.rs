//! One connection to a server, with one request open at a time.

use std::sync::Arc;
use std::time::Duration;

use rmcp::RoleClient;
use rmcp::model::{
    ClientRequest, ProtocolVersion, ServerResult, SubscriptionFilter, SubscriptionsListenRequest,
    SubscriptionsListenRequestParams,
};
use rmcp::service::{PeerRequestOptions, RequestHandle, ServiceError};
use tokio::time::{Instant, timeout, timeout_at};

use super::handshake::{self, Connected, Service};
use super::own_secrets::OwnSecrets;
use super::tap::{Subscription, Tap};
use super::wire::{Deadline, Wire};
use crate::model::{Endpoint, Failure, FailureKind, Handshake, Noise, Reply, Revision, Stray};

/// Time for the HTTP request that ends a session.
const GOODBYE: Duration = Duration::from_secs(1);

/// How long the first list waits for a subscription to be acknowledged. One that comes later still counts.
const ACKNOWLEDGEMENT: Duration = Duration::from_secs(2);

pub struct Session {
    service: Service,
    pub(super) wire: Wire,
    pub version: ProtocolVersion,
    pub handshake: Handshake,
    subscription: Option<RequestHandle<RoleClient>>,
    pub(super) max_reply_bytes: usize,
}

impl Session {
    /// Starts the server if it is ours, and shakes hands. `known` is the revision of an earlier session.
    pub async fn open(endpoint: &Endpoint, known: Option<&ProtocolVersion>) -> Result<Self, Failure> {
        let opening = Box::pin(Self::open_now(endpoint, known));
        match endpoint.sandbox() {
            Some(lane) => lane.in_turn(opening).await,
            None => opening.await,
        }
    }

    async fn open_now(endpoint: &Endpoint, known: Option<&ProtocolVersion>) -> Result<Self, Failure> {
        let mut wire = Wire::default();
        let deadline = Deadline::after(endpoint.startup_timeout);
        let failure = match timeout_at(deadline.at, handshake::connect(endpoint, known, &mut wire)).await {
            Ok(Ok(Connected { service, version, handshake })) => {
                let max_reply_bytes = endpoint.max_reply_bytes;
                return Ok(Self { service, wire, version, handshake, subscription: None, max_reply_bytes });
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

    /// From 2026-07-28 on, only a client that listens is told when the tools change.
    pub(super) async fn listen(&mut self) {
        let tells_listeners =
            !self.version.has_initialize() && self.handshake.capabilities()["tools"]["listChanged"] == true;
        if !tells_listeners || self.tap().subscription() != Subscription::Absent {
            return;
        }
        let params = SubscriptionsListenRequestParams::new(SubscriptionFilter::builder().tools_list_changed().build());
        let request = ClientRequest::SubscriptionsListenRequest(SubscriptionsListenRequest::new(params));
        self.subscription = self.service.send_request_with_option(request, PeerRequestOptions::no_options()).await.ok();
        let _ = timeout(ACKNOWLEDGEMENT, self.wire.tap.subscription_answered()).await;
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

    /// `None` unless we have started the server. What it logs is noted until the session is closed.
    pub fn own_secrets(&self) -> Option<Arc<OwnSecrets>> {
        Some(self.wire.process.as_ref()?.secrets.clone())
    }

    /// The replies that belonged to no request, or to one that was no call.
    pub fn strays(&self) -> Vec<Stray> {
        self.wire.tap.strays()
    }

    pub(super) fn revision(&self) -> Revision {
        Revision::of(self.version.as_str())
    }

    /// Whether the server has said, since the last look, that its tools have changed.
    pub fn take_tools_changed(&self) -> bool {
        self.wire.tap.take_tools_changed()
    }

    /// Ends the session and the server's processes. `gently` lets a server exit by itself first.
    pub async fn close(self, gently: bool) {
        // An open subscription would keep a server from exiting when its stdin closes.
        let is_open = matches!(self.wire.tap.subscription(), Subscription::Asked(_) | Subscription::Acknowledged(_));
        if let Some(subscription) = self.subscription.filter(|_| is_open) {
            let _ = timeout(GOODBYE, subscription.cancel(None)).await;
        }
        let _ = timeout(GOODBYE, self.service.cancel()).await;
        self.wire.close(gently).await;
    }
}
