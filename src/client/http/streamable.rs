//! Streamable HTTP: rmcp keeps the session, the headers and resumption; the bytes pass our tap.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures::stream::{self, BoxStream, StreamExt as _};
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Response, StatusCode};
use rmcp::model::ClientJsonRpcMessage;
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::{
    SseError, StreamableHttpClient, StreamableHttpClientTransportConfig, StreamableHttpError,
    StreamableHttpPostResponse,
};
use sse_stream::Sse;

use super::{EVENT_STREAM, Http, JSON, is_event_stream};
use crate::base::json;
use crate::client::tap::{Source, Tap};
use crate::model::{Failure, FailureKind};

const SESSION: HeaderName = HeaderName::from_static("mcp-session-id");
const LAST_EVENT: HeaderName = HeaderName::from_static("last-event-id");
/// Only the revisions without a handshake send it, and they cannot resume a stream.
const METHOD: HeaderName = HeaderName::from_static("mcp-method");
/// How long the response to a notification, which should be empty, is read.
const UNASKED_BODY: Duration = Duration::from_millis(500);

type Headers = HashMap<HeaderName, HeaderValue>;
type Events = BoxStream<'static, Result<Sse, SseError>>;
type Outcome<T> = Result<T, StreamableHttpError<Failure>>;

#[derive(Clone)]
pub struct Tapped {
    http: Http,
    tap: Tap,
}

pub fn transport(http: &Http, tap: &Tap) -> StreamableHttpClientTransport<Tapped> {
    // Otherwise rmcp would repeat a call on a new session without a word.
    let config = StreamableHttpClientTransportConfig::with_uri(http.url.as_str()).reinit_on_expired_session(false);
    StreamableHttpClientTransport::with_client(Tapped { http: http.clone(), tap: tap.clone() }, config)
}

fn header_map(headers: Headers, session: Option<&str>, last_event: Option<&str>) -> HeaderMap {
    let own = [(SESSION, session), (LAST_EVENT, last_event)].into_iter();
    own.filter_map(|(name, value)| Some((name, value?.parse().ok()?))).chain(headers).collect()
}

impl Tapped {
    async fn post(
        &self,
        id: Option<i64>,
        is_notification: bool,
        body: Vec<u8>,
        headers: HeaderMap,
    ) -> Result<StreamableHttpPostResponse, Failure> {
        let request = |client: &reqwest::Client| {
            let request = client.post(self.http.url.clone()).headers(headers.clone());
            request.header(ACCEPT, format!("{JSON}, {EVENT_STREAM}")).header(CONTENT_TYPE, JSON).body(body.clone())
        };
        let mut response = self.http.send(Some(&self.tap), request).await?;
        // Nothing waits on a notification or an answer, and the next request will show any fault.
        let Some(id) = id else {
            // With an error status, the protocol lets a server say why it refuses a notification.
            if is_notification && response.status().is_success() {
                let text = tokio::time::timeout(UNASKED_BODY, self.first_message(response)).await;
                self.tap.notification_answered(&text.ok().flatten().unwrap_or_default());
            }
            return Ok(StreamableHttpPostResponse::Accepted);
        };
        let status = response.status();
        let session = response.headers().get(SESSION).and_then(|session| session.to_str().ok()).map(str::to_owned);
        self.tap.responded(id, status, response.headers());
        if is_event_stream(&response) {
            return Ok(StreamableHttpPostResponse::Sse(
                self.tapped(response, Some(id), !headers.contains_key(METHOD)),
                session,
            ));
        }
        if status == StatusCode::NOT_FOUND && headers.contains_key(SESSION) {
            return Err(Failure::new(FailureKind::SessionExpired, "the session has expired (HTTP 404)"));
        }
        let body = self.http.body(&mut response).await?;
        let is_protocol_error = || {
            let has_error = json::members(&body)
                .is_ok_and(|message| message.contains_key("jsonrpc") && message.contains_key("error"));
            has_error && !matches!(status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN)
        };
        if !status.is_success() && !is_protocol_error() {
            return Err(self.http.refusal(&response, &body));
        }
        match self.tap.received(&body, Source::ResponseTo(id)).pop() {
            Some(stand_in) => Ok(StreamableHttpPostResponse::Json(stand_in, session)),
            None => {
                Err(Failure::new(FailureKind::Closed, format!("the server answered HTTP {status} with no reply in it")))
            }
        }
    }

    async fn first_message(&self, mut response: Response) -> Option<Bytes> {
        if !is_event_stream(&response) {
            return self.http.body(&mut response).await.ok();
        }
        let mut events = Box::pin(self.http.events(response));
        while let Some(event) = events.next().await {
            if let Some(text) = event.ok().and_then(|event| event.into_message())
                && !text.is_empty()
            {
                return Some(text);
            }
        }
        None
    }

    /// The events with stand-ins for their data. `id` is the request that the stream is to answer.
    fn tapped(&self, response: Response, id: Option<i64>, may_resume: bool) -> Events {
        let tap = self.tap.clone();
        let mut is_resumable = false;
        let ended = Failure::new(FailureKind::Closed, "the event stream ended before the reply");
        let events = self.http.events(response).chain(stream::iter([Err(ended)]));
        let stand_ins = events.scan((), move |(), event| {
            std::future::ready(match event {
                Ok(mut event) => {
                    is_resumable = event.id.as_ref().map_or(is_resumable, |id| may_resume && !id.is_empty());
                    let retry = event.retry.and_then(|retry| retry.as_millis().try_into().ok());
                    let resumption = Sse { id: event.id.take(), retry, ..Sse::default() };
                    let data = event.into_message().unwrap_or_default();
                    let source = id.map_or(Source::Resumable, Source::StreamOf);
                    let messages = tap.received(&data, source).into_iter();
                    let data =
                        messages.map(|message| Sse { data: serde_json::to_string(&message).ok(), ..Sse::default() });
                    Some(stream::iter([resumption].into_iter().chain(data).map(Ok).collect::<Vec<_>>()))
                }
                Err(failure) => {
                    let is_final = !is_resumable || failure.kind != FailureKind::Closed;
                    id.filter(|_| is_final).into_iter().for_each(|id| tap.fail(id, failure.clone()));
                    None
                }
            })
        });
        stand_ins.flatten().boxed()
    }
}

impl StreamableHttpClient for Tapped {
    type Error = Failure;

    async fn post_message(
        &self,
        _: Arc<str>,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        _: Option<String>,
        headers: Headers,
    ) -> Outcome<StreamableHttpPostResponse> {
        let id = self.tap.sending(&message);
        let is_notification = matches!(message, ClientJsonRpcMessage::Notification(_));
        let posted = self
            .post(id, is_notification, serde_json::to_vec(&message)?, header_map(headers, session.as_deref(), None))
            .await;
        posted.map_err(|failure| {
            id.into_iter().for_each(|id| self.tap.fail(id, failure.clone()));
            StreamableHttpError::Client(failure)
        })
    }

    async fn delete_session(&self, _: Arc<str>, session: Arc<str>, _: Option<String>, headers: Headers) -> Outcome<()> {
        let headers = header_map(headers, Some(&session), None);
        let sent = self.http.send(None, |client| client.delete(self.http.url.clone()).headers(headers.clone())).await;
        sent.map(drop).map_err(StreamableHttpError::Client)
    }

    async fn get_stream(
        &self,
        _: Arc<str>,
        session: Option<Arc<str>>,
        last_event: Option<String>,
        _: Option<String>,
        headers: Headers,
    ) -> Outcome<Events> {
        let headers = header_map(headers, session.as_deref(), last_event.as_deref());
        let request = |client: &reqwest::Client| {
            client.get(self.http.url.clone()).headers(headers.clone()).header(ACCEPT, EVENT_STREAM)
        };
        let failure = match self.http.send(None, request).await {
            Ok(response) if is_event_stream(&response) => return Ok(self.tapped(response, None, true)),
            Ok(response) => self.http.refused(response).await,
            Err(failure) => failure,
        };
        if let Some(id) = self.tap.open_id().filter(|_| last_event.is_some()) {
            self.tap.fail(
                id,
                Failure { kind: FailureKind::Closed, ..failure }
                    .during("the event stream ended and could not be resumed"),
            );
        }
        Err(StreamableHttpError::ServerDoesNotSupportSse)
    }
}
