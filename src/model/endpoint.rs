//! A server to start or to reach.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use reqwest::header::HeaderMap;
use rmcp::model::ProtocolVersion;
use url::Url;

use crate::base::Error;
use crate::sandbox;

/// How to reach a server. With both a command and a URL, the command is started and the URL used.
#[derive(Clone)]
pub struct Endpoint {
    pub launch: Option<Launch>,
    pub remote: Option<Remote>,
    /// The only revision to speak.
    pub protocol: Option<ProtocolVersion>,
    pub startup_timeout: Duration,
    pub max_reply_bytes: usize,
    /// Why it has neither a command nor a URL.
    pub fault: Option<Error>,
}

#[derive(Clone)]
pub struct Launch {
    /// Never empty.
    pub command: Vec<String>,
    pub cwd: Option<PathBuf>,
    pub env: Vec<(String, String)>,
    /// The variables that it is not to have, whoever sets them.
    pub unset: Vec<String>,
    /// Where it is started, if not on the machine itself.
    pub sandbox: Option<Arc<sandbox::Lane>>,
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

impl Endpoint {
    /// One that fails to start, for this reason.
    pub fn unusable(fault: Error) -> Self {
        let (launch, remote, protocol, startup_timeout, max_reply_bytes) = Default::default();
        Self { launch, remote, protocol, startup_timeout, max_reply_bytes, fault: Some(fault) }
    }

    /// Whether we start it on a port, so that it cannot be started twice.
    pub fn takes_a_port(&self) -> bool {
        self.launch.is_some() && self.remote.is_some()
    }

    pub fn sandbox(&self) -> Option<&Arc<sandbox::Lane>> {
        self.launch.as_ref()?.sandbox.as_ref()
    }

    /// The ports at which mcpvouch expects the server that it starts.
    pub fn own_ports(&self) -> Vec<u16> {
        let Some(remote) = &self.remote else { return Vec::new() };
        let mut urls = vec![&remote.url];
        if let Some(Readiness::Healthy(url)) = &remote.readiness {
            urls.push(url);
        }
        urls.into_iter().filter_map(Url::port_or_known_default).collect()
    }
}

impl Launch {
    /// The value that the server gets. An empty one counts as none.
    pub fn variable(&self, name: &str) -> Option<String> {
        let value = self.env.iter().rfind(|(known, _)| known == name).map(|(_, value)| value.clone());
        value.or_else(|| std::env::var(name).ok()).filter(|value| !value.is_empty())
    }

    pub fn command_line(&self) -> String {
        // Masked first, since quoting may split a secret.
        let words: Vec<String> = self.command.iter().map(|word| crate::base::secrets::mask(word)).collect();
        let quoted = |word: &String| {
            if word.is_empty() || word.contains(char::is_whitespace) { format!("'{word}'") } else { word.clone() }
        };
        crate::base::json::cut(&words.iter().map(quoted).collect::<Vec<_>>().join(" "), 300)
    }
}
