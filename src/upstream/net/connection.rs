//! Takes a connection in any form that a client gives it: `CONNECT` with TLS or plain text inside,
//! requests with absolute URLs, or a socket that a preload or a sandbox has redirected.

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
use tokio::net::{TcpListener, TcpStream, UdpSocket};
use tokio::sync::{mpsc, watch};
use tokio_rustls::LazyConfigAcceptor;
use url::Url;

use super::names::Names;
use super::outside::{Outgoing, Outside, whole};
use crate::base::json::byte_regex;
use crate::sandbox::Network;
use crate::upstream::message::{Request, Response, header, is_loopback};
use crate::upstream::proxy_session::{ProxySession, Routing};

const TLS_HANDSHAKE: u8 = 0x16;
const MAX_REQUEST_BYTES: usize = 64 << 20;
/// With no file descriptor left, `accept` fails at once and for as long as that lasts.
const ACCEPT_PAUSE: Duration = Duration::from_millis(20);
/// A client that is silent for this long waits for a greeting, which no HTTP client does.
const SILENCE: Duration = Duration::from_secs(3);
/// FTP, SSH, mail, MySQL and NATS, whose clients are known to.
const GREETING_PORTS: [u16; 11] = [21, 22, 25, 110, 143, 465, 587, 993, 995, 3306, 4222];

trait Stream: AsyncRead + AsyncWrite + Unpin + Send + 'static {}
impl<T: AsyncRead + AsyncWrite + Unpin + Send + 'static> Stream for T {}

enum Opening {
    Tls,
    Http,
    /// Another protocol, or silence.
    Other,
}

pub struct Listener {
    pub session: ProxySession,
    pub outside: Outside,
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

    pub fn accept(self: &Arc<Self>, socket: TcpListener, port: u16) {
        let listener = self.clone();
        self.spawn(async move {
            loop {
                match socket.accept().await {
                    Ok((stream, peer)) => listener.spawn(listener.clone().take(stream, port, peer.port())),
                    Err(_) => tokio::time::sleep(ACCEPT_PAUSE).await,
                }
            }
        });
    }

    async fn take(self: Arc<Self>, stream: TcpStream, own_port: u16, peer_port: u16) {
        let _ = stream.set_nodelay(true);
        // A preload has left its note by the time that the first byte is sent.
        let _ = stream.peek(&mut [0]).await;
        let meant = self.session.upstream.redirect.meant_destination(own_port, peer_port);
        self.open(Box::new(stream), meant).await;
    }

    /// Each start has a network of its own, and ends the one before.
    pub fn serve_sandboxes(self: &Arc<Self>, mut networks: mpsc::UnboundedReceiver<Network>) {
        let listener = self.clone();
        self.spawn(async move {
            let mut next = networks.recv().await;
            while let Some(network) = next {
                next = tokio::select! {
                    next = networks.recv() => next,
                    Err(_) = listener.serve_sandbox(network) => networks.recv().await,
                };
            }
        });
    }

    async fn serve_sandbox(self: &Arc<Self>, network: Network) -> std::io::Result<Infallible> {
        network.queries.set_nonblocking(true)?;
        network.connections.set_nonblocking(true)?;
        let (queries, connections) =
            (UdpSocket::from_std(network.queries)?, TcpListener::from_std(network.connections)?);
        let (names, mut query) = (Names::default(), [0; 512]);
        loop {
            tokio::select! {
                received = queries.recv_from(&mut query) => {
                    if let Ok((length, client)) = received && let Some(reply) = names.reply(&query[..length]) {
                        let _ = queries.send_to(&reply, client).await;
                    }
                }
                accepted = connections.accept() => match accepted {
                    Ok((stream, _)) => {
                        let _ = stream.set_nodelay(true);
                        let meant = stream.local_addr().ok().map(|dialled| names.meant(dialled));
                        self.spawn(self.clone().open(Box::new(stream), meant));
                    }
                    Err(_) => tokio::time::sleep(ACCEPT_PAUSE).await,
                },
            }
        }
    }

    /// With `ends_at_handshake`, a connection that is kept alive carries no later request past the stand-in.
    async fn splice(&self, mut near: impl Stream, target: &Url, ends_at_handshake: bool) {
        let Ok(mut far) = self.outside.connect(target).await else { return };
        let mut has_shaken_hands = self.session.has_shaken_hands.subscribe();
        tokio::select! {
            biased;
            _ = has_shaken_hands.wait_for(|has| *has), if ends_at_handshake => {}
            _ = tokio::io::copy_bidirectional(&mut near, &mut far) => {}
        }
    }

    /// How the client begins. `None` if it leaves first.
    async fn opening(&self, stream: &mut BufReader<impl Stream>, target: Option<&Url>) -> Option<Opening> {
        let upstream = &self.session.upstream;
        let patience = match target.map(|url| (url, url.port_or_known_default().unwrap_or_default())) {
            Some((url, port)) if upstream.is_sandboxed() && !matches!(port, 80 | 443) && !upstream.is_api(url) => {
                if GREETING_PORTS.contains(&port) {
                    SILENCE / 10
                } else {
                    SILENCE
                }
            }
            _ => Duration::MAX,
        };
        match tokio::time::timeout(patience, stream.fill_buf()).await {
            Ok(Ok([]) | Err(_)) => None,
            Ok(Ok([TLS_HANDSHAKE, ..])) => Some(Opening::Tls),
            Ok(Ok(start)) if is_plain_http(start) => Some(Opening::Http),
            _ => Some(Opening::Other),
        }
    }

    /// `meant` is the host and port that the client believes it has reached.
    fn open(self: Arc<Self>, stream: Box<dyn Stream>, meant: Option<String>) -> BoxFuture<'static, ()> {
        async move {
            let (session, mut stream) = (&self.session, BufReader::new(stream));
            let target = meant.as_deref().and_then(|authority| origin("https", authority));
            if let Some(service) = target.as_ref().and_then(|target| session.upstream.connected(target)) {
                return self.splice(stream, &service, false).await;
            }
            let Some(opening) = self.opening(&mut stream, target.as_ref()).await else { return };
            match (opening, target) {
                (Opening::Tls, Some(target))
                    if session.is_for_downloads(&target) && session.upstream.registries.leaves_unopened(&target) =>
                {
                    self.splice(stream, &target, true).await
                }
                (Opening::Tls, target) => self.open_tls(stream, meant, target).await,
                (Opening::Other, Some(target)) if session.upstream.is_sandboxed() => session.refuse(target),
                (Opening::Other, Some(target)) if session.lets_pass(&Method::CONNECT, &target) => {
                    self.splice(stream, &target, !is_loopback(&target)).await
                }
                _ => self.serve(Box::new(stream), "http", meant).await,
            }
        }
        .boxed()
    }

    async fn open_tls(self: Arc<Self>, stream: impl Stream, meant: Option<String>, target: Option<Url>) {
        let Ok(hello) = LazyConfigAcceptor::new(rustls::server::Acceptor::default(), stream).await else { return };
        let refusable = if self.session.upstream.is_sandboxed() { target } else { None };
        // Such as gRPC, which offers HTTP/2 alone.
        let lacks_http = hello.client_hello().alpn().is_some_and(|mut all| !all.any(|one| one.starts_with(b"http/1")));
        if lacks_http && let Some(target) = refusable {
            return self.session.refuse(target);
        }
        // A client that asks for an IP address sends no name.
        let name = hello.client_hello().server_name().map(str::to_owned).or(meant.clone());
        let Some(named) = name.and_then(|name| origin("https", &name)) else { return };
        let Some(config) = self.session.upstream.redirect.authority.server_config(&named) else { return };
        let mut stream = match hello.into_stream(config).await {
            Ok(stream) => BufReader::new(stream),
            Err(error) if error.kind() == std::io::ErrorKind::InvalidData => {
                return self.session.note_distrust(refusable.unwrap_or(named));
            }
            Err(_) => return,
        };
        match (self.opening(&mut stream, refusable.as_ref()).await, refusable) {
            (None, _) => {}
            (Some(Opening::Tls | Opening::Other), Some(target)) => self.session.refuse(target),
            _ => self.serve(Box::new(stream), "https", meant).await,
        }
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
        LazyLock::new(|| [r"^([A-Z]+ [/h]|CONNECT \S+ HTTP/)", r"(?i-u)\r\nupgrade: *websocket"].map(byte_regex));
    let [request_line, websocket] = &*FORMS;
    request_line.is_match(start) && !websocket.is_match(start)
}

fn origin(scheme: &str, authority: &str) -> Option<Url> {
    Url::parse(&format!("{scheme}://{authority}/")).ok()
}

fn no_host() -> Response {
    Response::error(StatusCode::BAD_REQUEST, "the request names no host")
}
