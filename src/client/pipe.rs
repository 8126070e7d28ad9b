//! A transport for rmcp over one stream each way: stdio, or the older HTTP+SSE.

use std::sync::Arc;

use bytes::Bytes;
use rmcp::RoleClient;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use tokio::io::AsyncWriteExt as _;
use tokio::process::{ChildStdin, ChildStdout};
use tokio::sync::{Mutex, mpsc};
use tokio::task::JoinSet;

use super::lines::{Line, Lines};
use super::tap::{Source, Tap};
use crate::base::json;
use crate::model::{Failure, FailureKind};

const QUEUE: usize = 64;

/// It can be cloned so that a second handshake can follow a refused one on the same streams.
#[derive(Clone)]
pub struct Pipe {
    tap: Tap,
    outgoing: mpsc::Sender<Vec<u8>>,
    incoming: Arc<Mutex<mpsc::Receiver<ServerJsonRpcMessage>>>,
}

/// The server's side of what it sends.
pub struct Inlet {
    tap: Tap,
    incoming: mpsc::Sender<ServerJsonRpcMessage>,
}

impl Inlet {
    pub async fn deliver(&self, text: Bytes) {
        for message in self.tap.received(&text, Source::Shared) {
            let _ = self.incoming.send(message).await;
        }
    }
}

impl Pipe {
    pub fn new(tap: &Tap) -> (Self, Inlet, mpsc::Receiver<Vec<u8>>) {
        let (outgoing, outlet) = mpsc::channel(QUEUE);
        let (inlet, incoming) = mpsc::channel(QUEUE);
        let pipe = Self { tap: tap.clone(), outgoing, incoming: Arc::new(Mutex::new(incoming)) };
        (pipe, Inlet { tap: tap.clone(), incoming: inlet }, outlet)
    }

    /// One message a line. `writer` holds stdin open; `readers` drains stdout until it ends.
    pub fn over_stdio(
        tap: &Tap,
        (mut stdin, stdout): (ChildStdin, ChildStdout),
        limit: usize,
        writer: &mut JoinSet<()>,
        readers: &mut JoinSet<()>,
    ) -> Self {
        let (pipe, inlet, mut outlet) = Self::new(tap);
        let write_tap = tap.clone();
        writer.spawn(async move {
            while let Some(mut line) = outlet.recv().await {
                line.push(b'\n');
                if stdin.write_all(&line).await.is_err() {
                    return write_tap.lose(Failure::new(FailureKind::Closed, "the server closed its stdin"));
                }
            }
        });
        readers.spawn(async move {
            let mut lines = Lines::new(stdout, limit);
            let failure = loop {
                match lines.next().await {
                    Line::Whole(line) => inlet.deliver(line.into()).await,
                    Line::TooLong(_) => break Failure::too_large("a line on stdout", limit),
                    Line::End(rest) if json::members(&rest).is_ok() => inlet.deliver(rest.into()).await,
                    Line::End(_) => break Failure::new(FailureKind::Closed, "the server closed its stdout"),
                }
            };
            inlet.tap.lose(failure);
        });
        pipe
    }

    /// Sends a message that rmcp is not to know of.
    pub async fn send_raw(&self, message: &serde_json::Value) {
        let _ = self.outgoing.send(message.to_string().into_bytes()).await;
    }
}

impl Transport<RoleClient> for Pipe {
    type Error = std::io::Error;

    fn send(&mut self, message: ClientJsonRpcMessage) -> impl Future<Output = std::io::Result<()>> + Send + 'static {
        self.tap.sending(&message);
        let outgoing = self.outgoing.clone();
        async move { outgoing.send(serde_json::to_vec(&message)?).await.map_err(std::io::Error::other) }
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        self.incoming.lock().await.recv().await
    }

    async fn close(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}
