//! What both HTTP transports share: the client, credentials, rate limits and the naming of errors.

mod events;
pub mod legacy;
mod oauth;
mod redirects;
pub mod streamable;
pub mod way_in;

use std::error::Error as _;
use std::sync::Arc;

use std::time::Duration;

use bytes::Bytes;
use futures::{Stream, StreamExt as _, TryStreamExt as _, stream};
use reqwest::header::{HeaderMap, RETRY_AFTER, WWW_AUTHENTICATE};
use reqwest::{RequestBuilder, Response, StatusCode, redirect};
use url::Url;

use super::tap::Tap;
use crate::base::json::start_of;
use crate::model::{Failure, FailureKind, Readiness, Remote};
use events::{Event, Parser};
use redirects::Redirecting;

pub const JSON: &str = "application/json";
pub const EVENT_STREAM: &str = "text/event-stream";
const POLL: Duration = Duration::from_millis(50);

#[derive(Clone)]
pub struct Http {
    transport: Redirecting,
    pub url: Url,
    headers: HeaderMap,
    tokens: Option<Arc<oauth::Tokens>>,
    limit: usize,
}

impl Http {
    /// `is_ours`: we start the server on this machine, so no proxy stands between but the way into its sandbox.
    pub fn new(remote: &Remote, limit: usize, is_ours: bool, way_in: Option<reqwest::Proxy>) -> Result<Self, Failure> {
        #[allow(deprecated, reason = "unlike aws-lc, ring builds on every release target with a C compiler alone")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let url = &remote.url;
        let has_credentials = !remote.headers.is_empty()
            || remote.client_credentials.is_some()
            || !url.username().is_empty()
            || url.password().is_some();
        let mut builder = reqwest::Client::builder()
            .user_agent(&remote.user_agent)
            .connect_timeout(remote.connect_timeout)
            .redirect(redirect::Policy::none())
            .tls_danger_accept_invalid_certs(remote.tls.skip_verify)
            .tls_version_min(remote.tls.min_version.unwrap_or(reqwest::tls::Version::TLS_1_2));
        let roots = remote.tls.extra_roots.iter().cloned();
        // The system's roots take long to load, and a slim container has none.
        let is_plain_and_local =
            url.scheme() == "http" && matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"));
        builder = if is_plain_and_local && remote.client_credentials.is_none() {
            builder.tls_certs_only(roots)
        } else {
            builder.tls_certs_merge(roots)
        };
        builder = if is_ours { builder.no_proxy() } else { builder };
        if let Some(proxy) = way_in {
            builder = builder.proxy(proxy);
        }
        let client = builder
            .build()
            .map_err(|error| Failure::new(FailureKind::Tls, format!("cannot set up TLS: {}", causes(&error))))?;
        let transport = Redirecting { client, most: remote.max_redirects, has_credentials };
        let tokens = remote
            .client_credentials
            .clone()
            .map(|credentials| Arc::new(oauth::Tokens::new(&transport, url, credentials)));
        Ok(Self { transport, url: url.clone(), headers: remote.headers.clone(), tokens, limit })
    }

    /// Sends a request with our credentials, and waits out each 429, of which `waiting` is told. The
    /// caller's deadline ends that.
    async fn send(
        &self,
        waiting: Option<&Tap>,
        request: impl Fn(&reqwest::Client) -> RequestBuilder,
    ) -> Result<Response, Failure> {
        loop {
            let mut request = request(&self.transport.client).headers(self.headers.clone());
            if let Some(tokens) = &self.tokens {
                request = request.bearer_auth(tokens.current().await?);
            }
            let response = self.execute(request).await.map_err(|error| self.unreached(&error))?;
            if response.status() != StatusCode::TOO_MANY_REQUESTS {
                return Ok(response);
            }
            let wait = retry_after(response.headers()).max(POLL);
            if let Some(tap) = waiting {
                tap.hold_up(self.refusal(&response, &[]));
            }
            drop(response);
            tokio::time::sleep(wait).await;
        }
    }

    async fn execute(&self, request: RequestBuilder) -> reqwest::Result<Response> {
        self.transport.execute(request.build()?).await
    }

    /// Whether something takes connections at the URL.
    pub async fn is_listening(&self) -> bool {
        let addresses = self.url.socket_addrs(|| None).unwrap_or_default();
        tokio::net::TcpStream::connect(addresses.as_slice()).await.is_ok()
    }

    pub async fn until_ready(&self, readiness: &Readiness) {
        let client = &self.transport.client;
        loop {
            let request = match readiness {
                Readiness::Answers => client.request(reqwest::Method::OPTIONS, self.url.clone()),
                Readiness::Healthy(url) if url.origin() == self.url.origin() => {
                    client.get(url.clone()).headers(self.headers.clone())
                }
                Readiness::Healthy(url) => client.get(url.clone()),
            };
            let ready = match (self.execute(request.timeout(Duration::from_secs(5))).await, readiness) {
                (Ok(response), Readiness::Answers) => !matches!(response.status().as_u16(), 502..=504),
                (Ok(response), Readiness::Healthy(_)) => response.status().is_success(),
                // Waiting does not mend a certificate.
                (Err(error), _) => self.unreached(&error).kind == FailureKind::Tls,
            };
            if ready {
                return;
            }
            tokio::time::sleep(POLL).await;
        }
    }

    pub fn shown_url(&self) -> String {
        shown(&self.url)
    }

    fn unreached(&self, error: &reqwest::Error) -> Failure {
        let mut chain = std::iter::successors(error.source(), |cause| unwrapped(*cause));
        let is_refused = |cause: &(dyn std::error::Error + 'static)| {
            cause.downcast_ref::<std::io::Error>().is_some_and(|io| io.kind() == std::io::ErrorKind::ConnectionRefused)
        };
        let (kind, what) = match error.is_connect() {
            _ if chain.clone().any(|cause| cause.is::<rustls::Error>()) => (FailureKind::Tls, "TLS failed with"),
            true if chain.any(is_refused) => (FailureKind::Refused, "the connection was refused by"),
            true => (FailureKind::Network, "cannot connect to"),
            false => (FailureKind::Closed, "the connection broke before a reply from"),
        };
        Failure::new(kind, format!("{what} {}: {}", self.shown_url(), causes(error)))
    }

    /// Names a status that is no success.
    fn refusal(&self, response: &Response, body: &[u8]) -> Failure {
        let status = response.status();
        let header = |name| response.headers().get(name).map(|value| start_of(value.as_bytes(), 300));
        let meaning = match (status, redirects::target(response)) {
            (StatusCode::UNAUTHORIZED, _) => ": the token is missing, invalid or expired".into(),
            (StatusCode::FORBIDDEN, _) => ": the credentials do not allow this".into(),
            (_, Some(target)) => {
                let why = match redirects::drops_the_body(status) {
                    true => "a POST cannot follow it",
                    false => "it is one too many, or would take credentials to another origin",
                };
                format!(", a redirect to {}: {why}", shown(&target))
            }
            _ => String::new(),
        };
        let kind = match status {
            StatusCode::UNAUTHORIZED => FailureKind::Unauthorized,
            StatusCode::FORBIDDEN => FailureKind::Forbidden,
            _ => FailureKind::HttpStatus(status.as_u16()),
        };
        Failure::new(kind, format!("{} answered HTTP {status}{meaning}", shown(response.url())))
            .detail(&header(WWW_AUTHENTICATE).unwrap_or_default())
            .detail(&header(RETRY_AFTER).map(|wait| format!("Retry-After: {wait}")).unwrap_or_default())
            .detail(&start_of(body, 300))
    }

    async fn refused(&self, mut response: Response) -> Failure {
        let body = self.body(&mut response).await.unwrap_or_default();
        self.refusal(&response, &body)
    }

    async fn body(&self, response: &mut Response) -> Result<Bytes, Failure> {
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(|error| broken(&error))? {
            if body.len() + chunk.len() > self.limit {
                return Err(Failure::too_large("the reply", self.limit));
            }
            body.extend_from_slice(&chunk);
        }
        Ok(body.into())
    }

    /// The events of a response, each within the limit.
    fn events(&self, response: Response) -> impl Stream<Item = Result<Event, Failure>> + Send + use<> {
        let (limit, mut parser) = (self.limit, Parser::default());
        let by_chunk = response.bytes_stream().map(move |chunk| {
            let events = parser.feed(&chunk.map_err(|error| broken(&error))?, limit);
            let events = events.ok_or_else(|| Failure::too_large("an event", limit))?;
            Ok::<_, Failure>(stream::iter(events.into_iter().map(Ok)))
        });
        by_chunk.try_flatten()
    }
}

/// A URL without credentials or query.
fn shown(url: &Url) -> String {
    format!("{}{}", url.origin().ascii_serialization(), url.path())
}

fn is_event_stream(response: &Response) -> bool {
    let kind = response.headers().get(reqwest::header::CONTENT_TYPE);
    response.status().is_success()
        && kind.is_some_and(|kind| kind.as_bytes().to_ascii_lowercase().starts_with(EVENT_STREAM.as_bytes()))
}

fn broken(error: &reqwest::Error) -> Failure {
    Failure::new(FailureKind::Closed, format!("the connection broke during the reply: {}", causes(error)))
}

/// An I/O error hides the error that it wraps from `source`.
fn unwrapped<'a>(error: &'a (dyn std::error::Error + 'static)) -> Option<&'a (dyn std::error::Error + 'static)> {
    let inner = error.downcast_ref::<std::io::Error>().and_then(std::io::Error::get_ref);
    inner.map(|inner| inner as &dyn std::error::Error).or_else(|| error.source())
}

/// The deepest cause. The error itself would quote the URL, credentials and all.
fn causes(error: &reqwest::Error) -> String {
    std::iter::successors(error.source(), |cause| (*cause).source())
        .last()
        .map_or_else(|| "no cause given".into(), ToString::to_string)
}

fn retry_after(headers: &HeaderMap) -> Duration {
    let text = headers.get(RETRY_AFTER).and_then(|value| value.to_str().ok()).unwrap_or_default().trim();
    let until_date = || {
        let date = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(text).ok()?;
        Some(date.duration_since(jiff::Timestamp::now()).try_into().unwrap_or_default())
    };
    text.parse::<u32>()
        .ok()
        .map(|seconds| Duration::from_secs(seconds.into()))
        .or_else(until_date)
        .unwrap_or(Duration::from_secs(1))
}
