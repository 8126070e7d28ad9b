//! Where a lane's requests arrive: at a listener on loopback, or at the sockets of a sandbox.

mod connection;
mod names;
mod outside;

use std::sync::Arc;

use tokio::net::TcpListener;
use tokio::sync::{mpsc, watch};

use super::api::Upstream;
use super::proxy_session::ProxySession;
use crate::model::{Endpoint, Failure, FailureKind};
use crate::sandbox::{Homes, Lane};
use connection::Listener;
use outside::Outside;

/// Else the machine's zone would be in each time that a server writes out, and its user and host in each commit.
const ON_ANY_MACHINE: [(&str, &str); 5] = [
    ("TZ", "UTC"),
    ("GIT_AUTHOR_NAME", "mcpvouch"),
    ("GIT_AUTHOR_EMAIL", "mcpvouch@example.com"),
    ("GIT_COMMITTER_NAME", "mcpvouch"),
    ("GIT_COMMITTER_EMAIL", "mcpvouch@example.com"),
];

/// It listens until it is dropped.
pub struct StandIn {
    listener: Arc<Listener>,
    entrance: Entrance,
    _alive: watch::Sender<()>,
}

enum Entrance {
    Port(u16),
    Sandbox(Arc<Lane>),
}

impl StandIn {
    /// Its tasks run on the caller's runtime.
    pub async fn start(upstream: Arc<Upstream>) -> Result<Self, Failure> {
        let outside = Outside::new(&upstream.redirect).map_err(failed)?;
        let ((alive, ended), sandbox) = (watch::channel(()), upstream.sandbox.clone());
        let listener = Arc::new(Listener { session: ProxySession::new(upstream), outside, ended });
        let entrance = if let Some(sandbox) = sandbox {
            let (sender, networks) = mpsc::unbounded_channel();
            listener.serve_sandboxes(networks);
            Entrance::Sandbox(Arc::new(Lane::new(sandbox, sender)))
        } else {
            let socket = TcpListener::bind("127.0.0.1:0").await.map_err(failed)?;
            let port = socket.local_addr().map_err(failed)?.port();
            listener.accept(socket, port);
            Entrance::Port(port)
        };
        Ok(Self { listener, entrance, _alive: alive })
    }

    pub fn session(&self) -> &ProxySession {
        &self.listener.session
    }

    /// The same server, for one start, with what sends its requests here.
    pub fn redirected(&self, endpoint: &Endpoint) -> Result<Endpoint, Failure> {
        let (mut endpoint, upstream) = (endpoint.clone(), &self.session().upstream);
        let Some(launch) = &mut endpoint.launch else { return Ok(endpoint) };
        if let Some(homes) = &upstream.homes {
            let home = homes.for_start(upstream.is_sandboxed()).map_err(failed)?;
            let is_inherited = |name: &&str| launch.env.iter().all(|(own, _)| own != name);
            launch.unset.extend(Homes::rival_variables().into_iter().filter(is_inherited).map(str::to_owned));
            launch.env.splice(0..0, ON_ANY_MACHINE.map(|(name, value)| (name.to_owned(), value.to_owned())));
            launch.env.push(("HOME".to_owned(), home.to_string_lossy().into_owned()));
        }
        match &self.entrance {
            Entrance::Port(port) => upstream.redirect.steer(launch, *port),
            Entrance::Sandbox(lane) => {
                upstream.redirect.add_trust(launch);
                launch.sandbox = Some(lane.clone());
            }
        }
        Ok(endpoint)
    }
}

fn failed(reason: impl std::fmt::Display) -> Failure {
    Failure::new(FailureKind::Start, format!("cannot start the stand-in: {reason}"))
}
