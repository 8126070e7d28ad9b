//! A server's process: started in a group of its own, watched, and ended with all that it started.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod platform;

use std::collections::VecDeque;
use std::process::{ExitStatus, Stdio};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use process_wrap::tokio::{ChildWrapper, CommandWrap};
use tokio::io::AsyncRead;
use tokio::process::{ChildStdin, ChildStdout, Command};
use tokio::task::JoinSet;
use tokio::time::timeout;

use super::lines::{Line, Lines};
use super::own_secrets::OwnSecrets;
use crate::base::json::start_of;
use crate::model::{Failure, FailureKind, Launch};
use crate::sandbox::{Program, Running};

pub use platform::Orphans;

/// How long a server has to exit after its stdin closes, and again after SIGTERM.
const EXIT_GRACE: Duration = Duration::from_secs(1);
/// How long the output of a server that has exited may take to arrive.
pub const DRAIN: Duration = Duration::from_millis(300);
const TAIL_LINES: usize = 20;
const TAIL_WIDTH: usize = 300;

pub struct Process {
    /// The leader of its group: the server, or the sandbox around it.
    child: Box<dyn ChildWrapper>,
    sandboxed: Option<Running>,
    pub command_line: String,
    pub secrets: Arc<OwnSecrets>,
    tail: Arc<Mutex<VecDeque<String>>>,
    log_readers: JoinSet<()>,
    killed: bool,
}

impl Process {
    pub fn start(launch: &Launch) -> Result<Self, Failure> {
        let command_line = launch.command_line();
        let failed =
            |reason: String| Failure::new(FailureKind::Start, format!("cannot start `{command_line}`: {reason}"));
        let cwd = std::path::absolute(launch.cwd.as_deref().unwrap_or(".".as_ref()))
            .map_err(|error| failed(error.to_string()))?;
        if !cwd.is_dir() {
            return Err(failed(format!("the folder {} does not exist", cwd.display())));
        }
        // The same search on every system, which also finds `npx.cmd` on Windows.
        let own_path = launch.env.iter().rfind(|(name, _)| name == "PATH").map(|(_, path)| path.into());
        let program = which::which_in(&launch.command[0], own_path.or_else(|| std::env::var_os("PATH")), &cwd)
            .map_err(|_| failed(format!("`{}` was not found, or is not executable", launch.command[0])))?;
        let spawn = |command: std::process::Command| {
            let mut command = Command::from(command);
            command.stdout(Stdio::piped()).stderr(Stdio::piped());
            platform::grouped(CommandWrap::from(command)).spawn()
        };
        let program = Program {
            path: program.into(),
            arguments: launch.command[1..].to_vec(),
            cwd: cwd.into(),
            added_variables: launch.env.clone(),
            removed_variables: launch.unset.clone(),
        };
        let (child, sandboxed) = match &launch.sandbox {
            Some(lane) => lane.start(program, spawn).map(|(child, running)| (child, Some(running))).map_err(failed)?,
            None => (spawn(program.command(Stdio::piped())).map_err(|error| failed(error.to_string()))?, None),
        };
        let secrets = Arc::new(OwnSecrets::of(launch));
        let mut process = Self {
            child,
            sandboxed,
            command_line,
            secrets,
            tail: Arc::default(),
            log_readers: JoinSet::new(),
            killed: false,
        };
        let stderr = process.child.stderr().take();
        stderr.into_iter().for_each(|stderr| process.keep_tail_of(stderr));
        Ok(process)
    }

    pub fn take_stdio(&mut self) -> Option<(ChildStdin, ChildStdout)> {
        let stdout = self.child.stdout().take()?;
        // With a wider pipe, a long reply takes fewer turns of the two processes.
        #[cfg(target_os = "linux")]
        let _ = nix::fcntl::fcntl(&stdout, nix::fcntl::FcntlArg::F_SETPIPE_SZ(256 << 10));
        let stdin = match &mut self.sandboxed {
            Some(running) => running.take_stdin(),
            None => self.child.stdin().take(),
        };
        Some((stdin?, stdout))
    }

    /// For a server that speaks HTTP, stdout is one more log.
    pub fn log_stdout(&mut self) {
        let stdout = self.child.stdout().take();
        stdout.into_iter().for_each(|stdout| self.keep_tail_of(stdout));
    }

    fn keep_tail_of(&mut self, stream: impl AsyncRead + Unpin + Send + 'static) {
        let (tail, secrets) = (self.tail.clone(), self.secrets.clone());
        self.log_readers.spawn(async move {
            // Only the start of a long line is kept: a piece from its middle might begin inside a secret.
            let (mut lines, mut inside_long_line) = (Lines::new(stream, 1 << 16), false);
            loop {
                let line = lines.next().await;
                let (Line::Whole(text) | Line::TooLong(text) | Line::End(text)) = &line;
                secrets.note_logged(text);
                if !inside_long_line && !text.trim_ascii().is_empty() {
                    let mut tail = tail.lock().unwrap_or_else(PoisonError::into_inner);
                    tail.push_back(start_of(text, TAIL_WIDTH));
                    let excess = tail.len().saturating_sub(TAIL_LINES);
                    tail.drain(..excess);
                }
                inside_long_line = matches!(line, Line::TooLong(_));
                if matches!(line, Line::End(_)) {
                    return;
                }
                // A flood of short lines is served from the buffer, and would starve the calls.
                tokio::task::coop::consume_budget().await;
            }
        });
    }

    /// The last lines that the server logged.
    pub fn tail(&self) -> String {
        self.tail.lock().unwrap_or_else(PoisonError::into_inner).make_contiguous().join("\n")
    }

    /// Resolves when the first process exits, whatever its children do.
    pub async fn exited(&mut self) -> Option<ExitStatus> {
        match &mut self.sandboxed {
            Some(running) => running.exited().await,
            None => self.child.inner_mut().wait().await.ok(),
        }
    }

    /// The failure to report if the process has exited, or does so in a moment.
    pub async fn crash(&mut self) -> Option<Failure> {
        let status = timeout(DRAIN, self.exited()).await.ok()??;
        self.read_last_lines().await;
        let message = format!("`{}` ended ({status})", self.command_line);
        Some(Failure::new(FailureKind::Crash, message).detail(&self.tail()))
    }

    async fn read_last_lines(&mut self) {
        let _ = timeout(DRAIN, async { while self.log_readers.join_next().await.is_some() {} }).await;
    }

    /// Ends the whole group. With `stdin_closed`, the server first has time to leave by itself.
    pub async fn end(mut self, stdin_closed: bool) {
        let left = stdin_closed && timeout(EXIT_GRACE, self.exited()).await.is_ok();
        if !left {
            platform::ask_to_end(self.child.as_mut());
            let _ = timeout(EXIT_GRACE, self.exited()).await;
        }
        self.kill();
        let _ = timeout(EXIT_GRACE, self.exited()).await;
        if !self.secrets.is_empty() {
            self.read_last_lines().await;
        }
    }

    fn kill(&mut self) {
        if !std::mem::replace(&mut self.killed, true) {
            let _ = self.child.start_kill();
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}
