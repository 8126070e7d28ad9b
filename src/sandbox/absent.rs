//! Other systems have no sandbox. Its types have no values there, so their callers need no `cfg`.

use std::io;
use std::net::SocketAddr;
use std::process::{Command, ExitCode, ExitStatus};
use std::sync::Arc;

use tokio::net::TcpStream;
use tokio::process::ChildStdin;
use tokio::sync::mpsc::UnboundedSender;

use super::types::{Network, OwnFile, Program};

const REASON: &str = "only Linux has the namespaces that it is made of";

pub enum Sandbox {}
pub enum Lane {}
pub enum Running {}

pub fn probe() -> Result<(), String> {
    Err(REASON.to_owned())
}

pub fn run_if_stage() -> Option<ExitCode> {
    None
}

impl Sandbox {
    pub fn new(_: Vec<OwnFile>, _: Vec<u16>) -> Result<Self, String> {
        Err(REASON.to_owned())
    }
}

impl Lane {
    pub fn new(sandbox: Arc<Sandbox>, _: UnboundedSender<Network>) -> Self {
        match *sandbox {}
    }

    pub async fn in_turn<T, E>(&self, _: impl Future<Output = Result<T, E>>) -> Result<T, E> {
        match *self {}
    }

    pub fn start<C>(&self, _: Program, _: impl FnOnce(Command) -> io::Result<C>) -> Result<(C, Running), String> {
        match *self {}
    }

    pub async fn connect(&self, _: SocketAddr) -> io::Result<TcpStream> {
        match *self {}
    }
}

impl Running {
    pub fn take_stdin(&mut self) -> Option<ChildStdin> {
        match *self {}
    }

    pub async fn exited(&mut self) -> Option<ExitStatus> {
        match *self {}
    }
}
