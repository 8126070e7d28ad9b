//! MCP over rmcp. rmcp runs the life cycle; a tap beneath it keeps each reply as it was sent.

mod call;
mod failure;
mod handshake;
mod http;
mod lines;
mod listing;
mod pipe;
mod process;
mod session;
mod tap;

use std::path::PathBuf;
use std::time::Duration;

use bytes::Bytes;
use reqwest::header::HeaderMap;
use rmcp::model::ProtocolVersion;
use url::Url;

pub use failure::{Failure, FailureKind};
pub use process::Orphans;
pub use session::Session;
pub use tap::{Noise, start_of};

/// How to reach a server. With both a command and a URL, the command is started and the URL used.
#[derive(Clone)]
pub struct Endpoint {
    pub launch: Option<Launch>,
    pub remote: Option<Remote>,
    /// The only revision to speak.
    pub protocol: Option<ProtocolVersion>,
    pub startup_timeout: Duration,
    pub max_reply_bytes: usize,
}

#[derive(Clone)]
pub struct Launch {
    /// Never empty.
    pub command: Vec<String>,
    pub cwd: Option<PathBuf>,
    pub env: Vec<(String, String)>,
}

#[derive(Clone)]
pub struct Remote {
    pub url: Url,
    pub headers: HeaderMap,
    pub client_credentials: Option<ClientCredentials>,
    /// What to wait for before the handshake.
    pub readiness: Option<Readiness>,
    pub connect_timeout: Duration,
    pub max_redirects: usize,
    pub user_agent: String,
    pub tls: Tls,
}

#[derive(Clone)]
pub enum Readiness {
    /// The server's own URL gives any answer but that of a gateway with nothing behind it.
    Answers,
    /// This URL answers with a success.
    Healthy(Url),
}

#[derive(Clone, Default)]
pub struct Tls {
    pub extra_roots: Vec<reqwest::Certificate>,
    pub skip_verify: bool,
    pub min_version: Option<reqwest::tls::Version>,
}

#[derive(Clone)]
pub struct ClientCredentials {
    pub client_id: String,
    pub client_secret: String,
    pub scopes: Vec<String>,
}

/// What a server sent in answer to a request.
#[derive(Clone, Debug)]
pub struct Reply {
    pub body: Body,
    pub headers: HeaderMap,
}

#[derive(Clone, Debug)]
pub enum Body {
    /// The `result` member: a well-formed JSON object.
    Result(Bytes),
    /// The `error` member: a well-formed JSON object.
    Error(Bytes),
    Broken(Broken),
}

/// A reply that no client can read.
#[derive(Clone, Debug)]
pub struct Broken {
    /// False if it is JSON, but not a JSON-RPC reply.
    pub not_json: bool,
    pub reason: String,
    pub text: Bytes,
    /// Where in `text` reading stopped.
    pub offset: usize,
}

impl Launch {
    pub fn command_line(&self) -> String {
        // Masked first, since quoting may split a secret.
        let words: Vec<String> = self.command.iter().map(|word| crate::secrets::mask(word)).collect();
        let quoted = |word: &String| {
            if word.is_empty() || word.contains(char::is_whitespace) { format!("'{word}'") } else { word.clone() }
        };
        crate::json::cut(&words.iter().map(quoted).collect::<Vec<_>>().join(" "), 300)
    }
}

impl Broken {
    /// The text from a little before the fault on. It starts at a token, never inside a secret.
    pub fn around_fault(&self) -> &[u8] {
        let before = &self.text[..self.offset.saturating_sub(40)];
        &self.text[before.iter().rposition(|byte| b"{,".contains(byte)).unwrap_or(0)..]
    }
}
