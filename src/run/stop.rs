//! Signals. They end the calls, so that the servers are ended and the reports still written.

use std::sync::atomic::{AtomicBool, Ordering};

use futures::future::{BoxFuture, FutureExt as _};

use crate::model::{Failure, FailureKind};

static SIGNALLED: AtomicBool = AtomicBool::new(false);

pub struct Stop(BoxFuture<'static, ()>);

impl Stop {
    /// From here on, the signals no longer end the program.
    pub fn listen() -> Self {
        Self(signal())
    }

    pub fn is_signalled() -> bool {
        SIGNALLED.load(Ordering::Relaxed)
    }

    pub async fn unless_signalled<T>(&mut self, work: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
        if !Self::is_signalled() {
            tokio::select! {
                biased;
                () = &mut self.0 => SIGNALLED.store(true, Ordering::Relaxed),
                done = work => return done,
            }
        }
        Err(Self::interruption())
    }

    pub fn interruption() -> Failure {
        Failure::new(FailureKind::Interrupted, "the run was interrupted by a signal")
    }
}

#[cfg(unix)]
fn signal() -> BoxFuture<'static, ()> {
    use tokio::signal::unix::{SignalKind, signal};

    let listeners = [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup(), SignalKind::quit()]
        .into_iter()
        .flat_map(signal);
    let arrivals = listeners.map(|mut listener| async move { _ = listener.recv().await }.boxed());
    futures::future::select_all(arrivals.chain([std::future::pending().boxed()])).map(drop).boxed()
}

#[cfg(windows)]
fn signal() -> BoxFuture<'static, ()> {
    match tokio::signal::windows::ctrl_c() {
        Ok(mut listener) => async move { _ = listener.recv().await }.boxed(),
        Err(_) => std::future::pending().boxed(),
    }
}
