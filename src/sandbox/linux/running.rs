//! A program that runs in a sandbox.

use std::os::fd::OwnedFd;
use std::os::unix::process::ExitStatusExt as _;
use std::process::ExitStatus;
use std::sync::Arc;

use rustix::process::Signal;
use tokio::io::AsyncReadExt as _;
use tokio::net::UnixStream;
use tokio::process::ChildStdin;

use super::channel::Channel;
use super::start::Start;
use super::step::{Result, Step as _};

/// Dropping it ends every process in the sandbox.
pub struct Running {
    start: Arc<Start>,
    control: UnixStream,
    stdin: Option<ChildStdin>,
    status: Option<ExitStatus>,
}

impl Running {
    pub(super) fn new(start: Arc<Start>, control: Channel, stdin: OwnedFd) -> Result<Self> {
        const ACTION: &str = "watch the sandbox";
        control.0.set_nonblocking(true).step(ACTION)?;
        let control = UnixStream::from_std(control.0).step(ACTION)?;
        let stdin = ChildStdin::from_std(stdin.into()).step(ACTION)?;
        Ok(Self { start, control, stdin: Some(stdin), status: None })
    }

    pub fn take_stdin(&mut self) -> Option<ChildStdin> {
        self.stdin.take()
    }

    /// Resolves when the program exits. What it has started runs on, as it would outside.
    pub async fn exited(&mut self) -> Option<ExitStatus> {
        if self.status.is_none() {
            let mut word = [0; size_of::<i32>()];
            // With no word from the program's parent, the whole sandbox was killed.
            let raw = match self.control.read(&mut word).await {
                Ok(length) if length == word.len() => i32::from_ne_bytes(word),
                _ => Signal::KILL.as_raw(),
            };
            self.status = Some(ExitStatus::from_raw(raw));
        }
        self.status
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.start.end();
    }
}
