//! The stand-in's own way to a host: through the user's proxy, and with the user's roots.

use std::error::Error;
use std::sync::Arc;

use bytes::Bytes;
use futures::StreamExt as _;
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt as _, Full, StreamBody};
use hyper::body::Frame;
use hyper::header::{ACCEPT_ENCODING, CONTENT_LENGTH, EXPECT, HeaderValue, IF_MODIFIED_SINCE, IF_NONE_MATCH};
use hyper::{StatusCode, Uri};
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::{SocksV5, Tunnel};
use hyper_util::client::proxy::matcher::Matcher;
use reqwest::{NoProxy, Proxy};
use tokio::net::TcpStream;
use tower_service::Service as _;
use url::Url;

use crate::upstream::har::RecordedRequest;
use crate::upstream::message::{Request, Response, end_to_end, is_loopback};
use crate::upstream::redirect::Redirect;

const LOOPBACK: &str = "localhost,127.0.0.0/8,::1,0.0.0.0";

type Cause = Box<dyn Error + Send + Sync>;
pub type Outgoing = hyper::Response<UnsyncBoxBody<Bytes, Cause>>;

pub struct Outside {
    client: reqwest::Client,
    /// A local service's certificate is often its own, which the server was told to accept.
    local_client: reqwest::Client,
    proxies: Matcher,
}

impl Outside {
    pub fn new(redirect: &Redirect) -> Result<Self, String> {
        let variable = |name: &str| redirect.users(name).or_else(|| redirect.users(&name.to_uppercase()));
        let [http, https] = ["http_proxy", "https_proxy"].map(|name| variable(name).or_else(|| variable("all_proxy")));
        let direct = format!("{},{LOOPBACK}", variable("no_proxy").unwrap_or_default());
        let mut builder = reqwest::Client::builder()
            .no_proxy()
            .redirect(reqwest::redirect::Policy::none())
            .tls_backend_preconfigured(redirect.roots.client_config().map_err(|error| error.to_string())?);
        for proxy in [http.map(Proxy::http), https.clone().map(Proxy::https)].into_iter().flatten() {
            // The value is not quoted: it may hold a password.
            let proxy = proxy.map_err(|_| "HTTP_PROXY, HTTPS_PROXY or ALL_PROXY is no URL")?;
            builder = builder.proxy(proxy.no_proxy(NoProxy::from_string(&direct)));
        }
        let proxies = Matcher::builder().all(https.unwrap_or_default()).no(direct).build();
        #[allow(deprecated, reason = "unlike aws-lc, ring builds on every release target with a C compiler alone")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let local = reqwest::Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none());
        let [client, local_client] = [builder, local.tls_danger_accept_invalid_certs(true)]
            .map(|builder| builder.build().map_err(|error| root_cause(&error)));
        Ok(Self { client: client?, local_client: local_client?, proxies })
    }

    /// A connection whose bytes the stand-in does not look at.
    pub async fn connect(&self, target: &Url) -> Result<TcpStream, Cause> {
        let uri: Uri = target.as_str().parse()?;
        let mut tcp = HttpConnector::new();
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        let Some(proxy) = self.proxies.intercept(&uri) else { return Ok(tcp.call(uri).await?.into_inner()) };
        let stream = match proxy.uri().scheme_str() {
            Some("http") => {
                let tunnel = Tunnel::new(proxy.uri().clone(), tcp);
                proxy.basic_auth().cloned().into_iter().fold(tunnel, Tunnel::with_auth).call(uri).await?
            }
            Some("socks5" | "socks5h") => {
                let log_in = |socks: SocksV5<_>, (user, word): (&str, &str)| socks.with_auth(user.into(), word.into());
                proxy.raw_auth().into_iter().fold(SocksV5::new(proxy.uri().clone(), tcp), log_in).call(uri).await?
            }
            _ => return Err("only an http:// or socks5:// proxy can carry what passes through".into()),
        };
        Ok(stream.into_inner())
    }

    /// The reply is streamed: it may be a large package, or have no end.
    pub async fn forward(
        &self,
        request: Request,
        recorded: Option<Arc<RecordedRequest>>,
    ) -> Result<Outgoing, Response> {
        let Request { method, url, mut headers, body } = request;
        headers.remove(EXPECT);
        let length = headers.remove(CONTENT_LENGTH);
        let mut headers = end_to_end(headers);
        headers.extend(length.map(|length| (CONTENT_LENGTH, length)));
        if recorded.is_some() {
            // A recording must be readable, and of use to a server with an empty cache.
            headers.insert(ACCEPT_ENCODING, HeaderValue::from_static("identity"));
            headers.remove(IF_NONE_MATCH);
            headers.remove(IF_MODIFIED_SINCE);
        }
        let client = if is_loopback(&url) { &self.local_client } else { &self.client };
        let sent = client.request(method, url.clone()).headers(headers).body(body).send().await;
        let reply = sent.map_err(|error| {
            let cause = root_cause(&error.without_url());
            if let Some(recorded) = &recorded {
                recorded.fail(&cause);
            }
            unreached(&url, &cause)
        })?;
        let (status, mut headers) = (reply.status(), end_to_end(reply.headers().clone()));
        if let Some(recorded) = &recorded {
            recorded.begin_reply(status, &headers);
        }
        headers.extend(reply.headers().get(CONTENT_LENGTH).map(|length| (CONTENT_LENGTH, length.clone())));
        let frames = reply.bytes_stream().map(move |chunk| {
            let chunk = chunk?;
            if let Some(recorded) = &recorded {
                recorded.extend_reply(&chunk);
            }
            Ok(Frame::data(chunk))
        });
        let mut outgoing = Outgoing::new(StreamBody::new(frames).boxed_unsync());
        (*outgoing.status_mut(), *outgoing.headers_mut()) = (status, headers);
        Ok(outgoing)
    }
}

pub fn whole(response: Response) -> Outgoing {
    let mut outgoing = Outgoing::new(Full::new(response.body).map_err(Cause::from).boxed_unsync());
    (*outgoing.status_mut(), *outgoing.headers_mut()) = (response.status, response.headers);
    outgoing
}

fn unreached(url: &Url, cause: &str) -> Response {
    Response::error(StatusCode::BAD_GATEWAY, &format!("cannot reach {}: {cause}", url.host_str().unwrap_or_default()))
}

fn root_cause(error: &(dyn Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| (*error).source()).last().unwrap_or(error).to_string()
}
