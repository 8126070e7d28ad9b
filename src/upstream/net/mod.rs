//! A lane's listener on loopback.

mod connection;
mod outside;

use std::sync::Arc;

use tokio::net::TcpListener;
use tokio::sync::watch;

use super::api::Upstream;
use super::proxy_session::ProxySession;
use crate::model::{Endpoint, Failure, FailureKind};
use connection::Listener;
use outside::Outside;

/// It listens until it is dropped.
pub struct StandIn {
    listener: Arc<Listener>,
    _alive: watch::Sender<()>,
}

impl StandIn {
    /// Its tasks run on the caller's runtime.
    pub async fn start(upstream: Arc<Upstream>) -> Result<Self, Failure> {
        let failed = |reason: String| Failure::new(FailureKind::Start, format!("cannot start the stand-in: {reason}"));
        let socket = TcpListener::bind("127.0.0.1:0").await.map_err(|error| failed(error.to_string()))?;
        let port = socket.local_addr().map_err(|error| failed(error.to_string()))?.port();
        let outside = Outside::new(&upstream.redirect).map_err(failed)?;
        let (alive, ended) = watch::channel(());
        let listener = Arc::new(Listener { session: ProxySession::new(upstream), outside, port, ended });
        listener.accept(socket);
        Ok(Self { listener, _alive: alive })
    }

    pub fn session(&self) -> &ProxySession {
        &self.listener.session
    }

    /// The same server, with the environment that sends its requests here.
    pub fn redirected(&self, endpoint: &Endpoint) -> Endpoint {
        let mut endpoint = endpoint.clone();
        if let Some(launch) = &mut endpoint.launch {
            launch.env.extend(self.session().upstream.redirect.environment(self.listener.port));
        }
        endpoint
    }
}
