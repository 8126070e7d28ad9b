//! Takes a connection in any form that a client gives it: `CONNECT` with TLS or plain text inside,
//! requests with absolute URLs, or a socket that a preload has redirected.

use std::convert::Infallible;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use futures::future::{BoxFuture, FutureExt as _};
use http_body_util::{BodyExt as _, Limited};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, StatusCode};
use hyper_util::rt::TokioIo;
use regex::bytes::Regex;
use tokio::io::{AsyncBufReadExt as _, AsyncRead, AsyncWrite, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio_rustls::LazyConfigAcceptor;
use url::Url;

use super::outside::{Outgoing, Outside, whole};
use crate::base::json::byte_regex;
use crate::upstream::message::{Request, Response, header, is_loopback};
use crate::upstream::proxy_session::{ProxySession, Routing};

const TLS_HANDSHAKE: u8 = 0x16;
const MAX_REQUEST_BYTES: usize = 64 << 20;
/// With no file descriptor left, `accept` fails at once and for as long as that lasts.
const ACCEPT_PAUSE: Duration = Duration::from_millis(20);

trait Stream: AsyncRead + AsyncWrite + Unpin + Send + 'static {}
impl<T: AsyncRead + AsyncWrite + Unpin + Send + 'static> Stream for T {}

pub struct Listener {
    pub session: ProxySession,
    pub outside: Outside,
    pub port: u16,
    pub ended: watch::Receiver<()>,
}

impl Listener {
    fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        let mut ended = self.ended.clone();
        tokio::spawn(async move {
            tokio::select! {
                () = task => {}
                _ = ended.changed() => {}
            }
        });
    }

    pub fn accept(self: &Arc<Self>, socket: TcpListener) {
        let listener = self.clone();
        self.spawn(async move {
            loop {
                match socket.accept().await {
                    Ok((stream, peer)) => listener.spawn(listener.clone().take(stream, peer.port())),
                    Err(_) => tokio::time::sleep(ACCEPT_PAUSE).await,
                }
            }
        });
    }

    async fn take(self: Arc<Self>, stream: TcpStream, peer_port: u16) {
        let _ = stream.set_nodelay(true);
        // A preload has left its note by the time that the first byte is sent.
        let _ = stream.peek(&mut [0]).await;
        let meant = self.session.upstream.redirect.meant_destination(self.port, peer_port);
        self.open(Box::new(stream), meant).await;
    }

    /// A connection that is kept alive must not carry requests past the stand-in after the handshake.
    async fn splice(&self, mut near: impl Stream, target: &Url) {
        let Ok(mut far) = self.outside.connect(target).await else { return };
        let mut has_shaken_hands = self.session.has_shaken_hands.subscribe();
        tokio::select! {
            biased;
            _ = has_shaken_hands.wait_for(|has| *has), if !is_loopback(target) => {}
            _ = tokio::io::copy_bidirectional(&mut near, &mut far) => {}
        }
    }

    /// `meant` is the host and port that the client believes it has reached.
    fn open(self: Arc<Self>, stream: Box<dyn Stream>, meant: Option<String>) -> BoxFuture<'static, ()> {
        async move {
            let mut stream = BufReader::new(stream);
            let Ok(start @ [_, ..]) = stream.fill_buf().await else { return };
            let is_tls = start[0] == TLS_HANDSHAKE;
            if let Some(target) = meant.as_deref().and_then(|authority| origin("https", authority)) {
                let is_opaque = !is_tls && !is_plain_http(start);
                if self.session.is_for_downloads(&target)
                    || is_opaque && self.session.lets_pass(&Method::CONNECT, &target)
                {
                    return self.splice(stream, &target).await;
                }
            }
            if !is_tls {
                return self.serve(Box::new(stream), "http", meant).await;
            }
            let Ok(hello) = LazyConfigAcceptor::new(rustls::server::Acceptor::default(), stream).await else { return };
            // A client that asks for an IP address sends no name.
            let name = hello.client_hello().server_name().map(str::to_owned).or(meant.clone());
            let Some(target) = name.and_then(|name| origin("https", &name)) else { return };
            let Some(config) = self.session.upstream.redirect.authority.server_config(&target) else { return };
            match hello.into_stream(config).await {
                Ok(stream) => self.serve(Box::new(stream), "https", meant).await,
                Err(error) if error.kind() == std::io::ErrorKind::InvalidData => self.session.note_distrust(target),
                Err(_) => {}
            }
        }
        .boxed()
    }

    async fn serve(self: Arc<Self>, stream: Box<dyn Stream>, scheme: &'static str, meant: Option<String>) {
        let service = service_fn(move |request: hyper::Request<Incoming>| {
            let (listener, meant) = (self.clone(), meant.clone());
            async move {
                let answered = match *request.method() {
                    Method::CONNECT => listener.tunnel(request).await,
                    _ => listener.respond(request, scheme, meant.as_deref()).await,
                };
                Ok::<_, Infallible>(answered.unwrap_or_else(whole))
            }
        });
        let mut builder = http1::Builder::new();
        let _ = builder.auto_date_header(false).serve_connection(TokioIo::new(stream), service).with_upgrades().await;
    }

    async fn tunnel(self: Arc<Self>, request: hyper::Request<Incoming>) -> Result<Outgoing, Response> {
        let authority = request.uri().authority().map(ToString::to_string).unwrap_or_default();
        origin("https", &authority).ok_or_else(no_host)?;
        let listener = self.clone();
        self.spawn(async move {
            if let Ok(near) = hyper::upgrade::on(request).await {
                listener.open(Box::new(TokioIo::new(near)), Some(authority)).await;
            }
        });
        Ok(whole(Response { status: StatusCode::OK, headers: Default::default(), body: Default::default() }))
    }

    async fn respond(
        &self,
        request: hyper::Request<Incoming>,
        scheme: &str,
        meant: Option<&str>,
    ) -> Result<Outgoing, Response> {
        let (head, body) = request.into_parts();
        let host = Some(header(&head.headers, "host")).filter(|host| !host.is_empty()).or(meant);
        let url = match head.uri.scheme() {
            Some(_) => head.uri.to_string(),
            None => format!("{scheme}://{}{}", host.ok_or_else(no_host)?, head.uri),
        };
        let url = Url::parse(&url).map_err(|_| no_host())?;
        let body = Limited::new(body, MAX_REQUEST_BYTES).collect().await.map_err(|_| {
            let message = format!("the request is cut short, or larger than {} MiB", MAX_REQUEST_BYTES >> 20);
            Response::error(StatusCode::PAYLOAD_TOO_LARGE, &message)
        })?;
        let request = Request { method: head.method, url, headers: head.headers, body: body.to_bytes() };
        match self.session.route(&request) {
            Routing::Answer(response) => Ok(whole(response)),
            Routing::Forward(recorded) => self.outside.forward(request, recorded).await,
        }
    }
}

/// Whether a connection that starts so carries requests that the stand-in can answer: no HTTP/2 and no WebSocket.
fn is_plain_http(start: &[u8]) -> bool {
    static FORMS: LazyLock<[Regex; 2]> =
        LazyLock::new(|| [r"^[A-Z]+ [/h]", r"(?i-u)\r\nupgrade: *websocket"].map(byte_regex));
    let [request_line, websocket] = &*FORMS;
    request_line.is_match(start) && !websocket.is_match(start)
}

fn origin(scheme: &str, authority: &str) -> Option<Url> {
    Url::parse(&format!("{scheme}://{authority}/")).ok()
}

fn no_host() -> Response {
    Response::error(StatusCode::BAD_REQUEST, "the request names no host")
}
