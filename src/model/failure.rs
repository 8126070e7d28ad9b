//! The ways in which a request can get no reply.

use std::time::Duration;

use bytes::Bytes;
use serde::Serialize;

#[derive(Clone, Debug)]
pub struct Failure {
    pub kind: FailureKind,
    pub message: String,
    /// Text from the server: the tail of its stderr, or an error's body.
    pub detail: Option<String>,
    /// The tool list, if that is what could not be read.
    pub unreadable: Option<Box<Broken>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum FailureKind {
    Start,
    /// Its entry in a host's list cannot be used.
    Unusable,
    PortTaken,
    Timeout,
    Crash,
    Closed,
    Limit,
    Unauthorized,
    Forbidden,
    Tls,
    Refused,
    Network,
    Http,
    SessionExpired,
    Protocol,
    GivenUp,
    Interrupted,
    #[serde(skip)]
    HttpStatus(u16),
}

impl FailureKind {
    pub fn name(self) -> String {
        let kind = if let Self::HttpStatus(_) = self { Self::Http } else { self };
        serde_json::to_value(kind).ok().and_then(|name| name.as_str().map(str::to_owned)).unwrap_or_default()
    }
}

impl Failure {
    pub fn new(kind: FailureKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), detail: None, unreadable: None }
    }

    pub fn timeout(limit: Duration) -> Self {
        Self::new(FailureKind::Timeout, format!("no reply within {}", humantime::format_duration(limit)))
    }

    pub fn too_large(what: &str, limit: usize) -> Self {
        Self::new(
            FailureKind::Limit,
            format!("{what} is larger than {} MiB; --max-reply-mib raises the limit", limit >> 20),
        )
    }

    /// Adds what the server wrote, if it wrote anything.
    pub fn detail(self, text: &str) -> Self {
        let parts: Vec<&str> =
            self.detail.as_deref().into_iter().chain([text.trim_end()]).filter(|part| !part.is_empty()).collect();
        Self { detail: (!parts.is_empty()).then(|| parts.join("\n")), ..self }
    }

    /// Says which step failed.
    pub fn during(self, step: &str) -> Self {
        Self { message: format!("{step}: {}", self.message), ..self }
    }
}

impl std::fmt::Display for Failure {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Failure {}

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

impl Broken {
    /// The text from a little before the fault on. It starts at a token, never inside a secret.
    pub fn around_fault(&self) -> &[u8] {
        let before = &self.text[..self.offset.saturating_sub(40)];
        &self.text[before.iter().rposition(|byte| b"{,".contains(byte)).unwrap_or(0)..]
    }
}
