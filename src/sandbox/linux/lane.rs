//! The starts of one server over a run. What the first has written by its handshake, such as downloads and
//! builds, lies beneath all later ones.

use std::io;
use std::net::SocketAddr;
use std::os::fd::OwnedFd;
use std::process::Command;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use tokio::net::{TcpSocket, TcpStream};
use tokio::sync::mpsc::UnboundedSender;
use tracing::debug;

use super::running::Running;
use super::start::{Parts, Start, Started};
use super::step::Result;
use super::{files, network};
use crate::sandbox::types::{Network, OwnFile, Program};

/// What the lanes of one server share.
pub struct Sandbox {
    own_files: Vec<OwnFile>,
    own_ports: Vec<u16>,
    /// The namespaces that hold the kept files.
    kept: Mutex<Option<Arc<[OwnedFd]>>>,
    /// Whether the first start is over. It holds the lock until then.
    is_first_over: tokio::sync::Mutex<bool>,
}

/// Starts one sandbox at a time.
pub struct Lane {
    sandbox: Arc<Sandbox>,
    networks: UnboundedSender<Network>,
    latest: Mutex<Option<Arc<Start>>>,
}

impl Sandbox {
    /// A connection to one of `own_ports` is refused until the server listens there.
    pub fn new(mut own_files: Vec<OwnFile>, own_ports: Vec<u16>) -> Result<Self> {
        own_files.extend(network::resolver_files());
        Ok(Self { own_files, own_ports, kept: Mutex::default(), is_first_over: false.into() })
    }
}

impl Lane {
    /// `networks` is sent the sockets of each start.
    pub fn new(sandbox: Arc<Sandbox>, networks: UnboundedSender<Network>) -> Self {
        Self { sandbox, networks, latest: Mutex::default() }
    }

    /// Runs `opening`, which starts the server and shakes hands. Other lanes wait for the first that does so,
    /// or each would download and compile for itself.
    pub async fn in_turn<T, E>(
        &self,
        opening: impl Future<Output = std::result::Result<T, E>>,
    ) -> std::result::Result<T, E> {
        let mut is_first_over = self.sandbox.is_first_over.lock().await;
        if std::mem::replace(&mut *is_first_over, true) {
            drop(is_first_over);
        }
        // The files of a start that failed are of no use.
        *lock(&self.latest) = None;
        let opened = opening.await?;
        self.keep_files();
        Ok(opened)
    }

    /// `spawn` is given the command that makes the sandbox, and decides on the program's stdout and stderr.
    pub fn start<Child>(
        &self,
        program: Program,
        spawn: impl FnOnce(Command) -> io::Result<Child>,
    ) -> Result<(Child, Running)> {
        // A handshake may take a second start, when the first has shown which revision the server speaks.
        self.keep_files();
        let began = Instant::now();
        let kept = lock(&self.sandbox.kept).clone();
        let parts = Parts {
            program: Some(&program),
            own_files: &self.sandbox.own_files,
            own_ports: &self.sandbox.own_ports,
            namespaces: kept.as_deref().unwrap_or_default(),
        };
        let Started { child, start, network, control, stdin } = Start::make(&parts, spawn)?;
        debug!("the sandbox was set up in {:.1?}", began.elapsed());
        let start = Arc::new(start);
        *lock(&self.latest) = Some(start.clone());
        let _ = self.networks.send(network);
        Ok((child, Running::new(start, control, stdin.into())?))
    }

    /// Connects to an address as a process in the latest sandbox would.
    pub async fn connect(&self, address: SocketAddr) -> io::Result<TcpStream> {
        let start = lock(&self.latest).clone().ok_or(io::ErrorKind::ConnectionRefused)?;
        let socket = std::net::TcpStream::from(start.socket(address.is_ipv6()).map_err(io::Error::other)?);
        socket.set_nonblocking(true)?;
        TcpSocket::from_std_stream(socket).connect(address).await
    }

    fn keep_files(&self) {
        let Some(start) = lock(&self.latest).clone() else { return };
        let mut kept = lock(&self.sandbox.kept);
        if kept.is_some() {
            return;
        }
        let copied = files::keep(&start.changes, &start.store);
        match copied.and_then(|()| start.namespaces.iter().map(OwnedFd::try_clone).collect()) {
            Ok(namespaces) => *kept = Some(namespaces),
            Err(error) => debug!("the files of the start are not kept, so a restart makes them again: {error}"),
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
