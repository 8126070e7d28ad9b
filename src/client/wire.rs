//! The process, the streams and the tap of one connection.

use std::time::Duration;

use tokio::task::JoinSet;
use tokio::time::{Instant, sleep};

use super::process::{DRAIN, Process};
use super::tap::Tap;
use crate::model::{Envelope, Failure, FailureKind, Noise, Reply};

/// What lies beneath rmcp.
#[derive(Default)]
pub struct Wire {
    pub tap: Tap,
    pub process: Option<Process>,
    pub is_stdio: bool,
    /// Holds the server's stdin open.
    pub writer: JoinSet<()>,
    pub readers: JoinSet<()>,
}

/// When a piece of work must be done, and the limit to name if it is not.
#[derive(Clone, Copy)]
pub struct Deadline {
    pub at: Instant,
    pub limit: Duration,
}

impl Deadline {
    pub fn after(limit: Duration) -> Self {
        const YEAR: Duration = Duration::from_secs(365 * 24 * 3600);
        Self { at: Instant::now() + limit.min(YEAR), limit }
    }
}

impl Wire {
    /// Runs `work` until it is done, or the server can no longer answer. `None` in that case.
    pub async fn watch<T>(&mut self, work: impl Future<Output = T>) -> Option<T> {
        let exited = async {
            let Some(process) = &mut self.process else { return std::future::pending().await };
            // A launcher such as `docker compose up -d` exits while its server runs on.
            if process.exited().await.is_some_and(|status| status.success()) && !self.is_stdio {
                return std::future::pending().await;
            }
            // A child that it left may hold stdout open for ever.
            sleep(DRAIN).await;
        };
        tokio::select! {
            biased;
            done = work => Some(done),
            () = self.tap.failed() => None,
            () = exited => None,
        }
    }

    /// The reply to the open request, or the best account of why there is none.
    pub async fn outcome(&mut self, otherwise: Option<Failure>) -> Result<Reply, Failure> {
        match self.tap.take() {
            Some(Ok(reply)) => Ok(reply),
            Some(Err(failure)) => Err(self.explain(failure).await),
            None => Err(self
                .explain(otherwise.unwrap_or_else(|| Failure::new(FailureKind::Closed, "the connection closed")))
                .await),
        }
    }

    pub fn take_envelope(&self) -> Envelope {
        let envelope = self.tap.take_envelope();
        if self.is_stdio { envelope } else { Envelope { stdio_bytes: None, ..envelope } }
    }

    /// Adds what the process shows: that it has ended, or what it last wrote.
    pub async fn explain(&mut self, failure: Failure) -> Failure {
        if let Some(limit) = self.tap.held_up().filter(|_| failure.kind == FailureKind::Timeout) {
            return Failure { message: format!("{limit}, and then {failure}"), ..limit };
        }
        let Some(process) = &mut self.process else { return failure };
        if matches!(failure.kind, FailureKind::Closed | FailureKind::Refused)
            && let Some(crash) = process.crash().await
        {
            return crash;
        }
        // Text with no line feed of its own swallows the reply that follows it.
        let noise = self.tap.noise().filter(|_| failure.kind == FailureKind::Timeout);
        failure
            .detail(&process.tail())
            .detail(&noise.map(|Noise(line)| format!("on stdout: {line}")).unwrap_or_default())
    }

    pub async fn close(mut self, gently: bool) {
        self.writer.shutdown().await;
        if let Some(process) = self.process.take() {
            process.end(gently && self.is_stdio).await;
        }
    }
}
