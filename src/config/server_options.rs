//! What the command line says of a server: all of it, or what overrides a suite's.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::format::{self, Header, SandboxMode, Span};
use super::service::Service;
use super::variables::VariableOptions;
use crate::base::{Error, Result};
use crate::expect::template::escape;

#[derive(Clone, Default)]
pub struct ServerOptions {
    /// The words after `--`: the command, or more arguments for the suite's.
    pub trailing: Vec<String>,
    /// The suite's servers to take. None takes all.
    pub names: Vec<String>,
    pub url: Option<String>,
    pub command: Option<String>,
    /// Each as `NAME=VALUE`.
    pub headers: Vec<String>,
    pub header_variables: Vec<(String, String)>,
    pub bearer_env: Option<String>,
    pub ca_bundle: Option<String>,
    pub upstream: Vec<PathBuf>,
    pub record: Option<PathBuf>,
    pub is_offline: bool,
    pub sandbox: Option<SandboxMode>,
    pub connect: Vec<Service>,
    pub protocol_version: Option<String>,
    pub startup_timeout: Option<Duration>,
    pub waits_for_ready: bool,
    pub max_reply_mib: Option<u16>,
}

impl ServerOptions {
    pub fn selects(&self, name: &str, server: &format::Server) -> bool {
        if self.names.is_empty() { !server.is_disabled } else { self.names.iter().any(|wanted| wanted == name) }
    }

    /// Refuses a `--server` that is not among `known`.
    pub fn check_names(&self, known: &[&str]) -> Result<()> {
        let unknown = self.names.iter().find(|name| !known.contains(&name.as_str()));
        unknown.map_or(Ok(()), |name| {
            Err(Error::new(format!("`--server {name}` names no server"))
                .help(format!("the choices are {}", known.join(", "))))
        })
    }

    /// Whether a flag says something that only makes sense for one particular server.
    pub fn singles_out_a_server(&self) -> bool {
        self.names_a_server() || self.has_credentials()
    }

    pub fn names_a_server(&self) -> bool {
        !self.trailing.is_empty() || self.url.is_some() || self.command.is_some()
    }

    /// The flag that needs a server which mcpvouch starts, if one is given.
    pub(super) fn needing_a_command(&self) -> Option<&'static str> {
        let flags = [
            ("--record", self.record.is_some()),
            ("--upstream", !self.upstream.is_empty()),
            ("--offline", self.is_offline),
            ("--sandbox on", self.sandbox == Some(SandboxMode::On)),
        ];
        flags.into_iter().find(|(_, is_given)| *is_given).map(|(flag, _)| flag)
    }

    fn has_credentials(&self) -> bool {
        !self.headers.is_empty() || !self.header_variables.is_empty() || self.bearer_env.is_some()
    }

    /// The server that the flags describe, as a suite in `folder` would have it.
    pub fn written(&self, variables: &VariableOptions, folder: &Path) -> Result<serde_json::Value> {
        let mut server = format::Server::default();
        self.apply(&mut server)?;
        let files = self.upstream.iter().chain(&self.record).filter_map(|path| dunce::canonicalize(path).ok());
        let files: Vec<String> = files.map(|path| escape(&relative(&path, folder))).collect();
        server.upstream = (!files.is_empty()).then_some(format::Paths::Several(files));
        server.env = Some(variables.written()?).filter(|env| !env.is_empty() && server.command.is_some());
        Ok(serde_json::json!(server))
    }

    pub fn apply(&self, server: &mut format::Server) -> Result<()> {
        if self.url.is_some() || self.command.is_some() {
            let split = |line: &String| {
                shlex::split(line).ok_or_else(|| Error::new("`--command` has a quote that is not closed"))
            };
            let command = self.command.as_ref().map(split).transpose()?;
            *server = match &self.url {
                Some(url) if command.is_none() => {
                    format::Server { url: Some(escape(url)), cwd: None, env: None, connect: None, ..server.clone() }
                }
                Some(url) => format::Server { url: Some(escape(url)), ..server.clone() },
                None => format::Server {
                    url: None,
                    headers: None,
                    auth: None,
                    wait_for_ready: None,
                    http: None,
                    ..server.clone()
                },
            };
            server.command = command.map(|words| words.iter().map(|word| escape(word)).collect());
        }
        if let Some(first) = self.trailing.first() {
            // The suite's server would ignore it, and pass in place of the one that was meant.
            if self.command.is_none() && server.command.is_some() && which::which(first).is_ok() {
                return Err(Error::new(format!(
                    "`{first}` is a program, but what follows `--` is added to the suite's `command`"
                ))
                .help("to replace that command, use `--command \"PROGRAM ARGUMENTS\"`"));
            }
            server.command.get_or_insert_default().extend(self.trailing.iter().map(|word| escape(word)));
        }
        if self.has_credentials() && server.url.is_none() {
            return Err(Error::new("headers and tokens are for a server with a URL"));
        }
        for header in &self.headers {
            // Not split by clap, whose error would quote the value.
            let (name, value) =
                header.split_once(['=', ':']).ok_or_else(|| Error::new("`--header` takes NAME=VALUE"))?;
            set_header(server, name, Header::Text(escape(value.trim())));
        }
        self.header_variables
            .iter()
            .for_each(|(name, variable)| set_header(server, name, Header::FromEnvironment { env: variable.clone() }));
        if self.bearer_env.is_some() {
            server
                .headers
                .iter_mut()
                .for_each(|headers| headers.retain(|name, _| !name.eq_ignore_ascii_case("authorization")));
            server.auth = Some(format::Auth { bearer_token_env: self.bearer_env.clone(), client_credentials: None });
        }
        if let Some(path) = self.ca_bundle.as_ref().filter(|_| server.url.is_some()) {
            server.http.get_or_insert_default().tls.ca_bundle_path = Some(escape(path));
        }
        if !self.connect.is_empty() && server.command.is_some() {
            server.connect = Some(format::Paths::Several(self.connect.iter().map(Service::to_string).collect()));
        }
        server.protocol_version = self.protocol_version.clone().or(server.protocol_version.take());
        server.startup_timeout =
            self.startup_timeout.map(|limit| Span::Seconds(limit.as_secs_f64())).or(server.startup_timeout.take());
        Ok(())
    }
}

/// Both are absolute.
fn relative(path: &Path, folder: &Path) -> String {
    let shared = folder.ancestors().enumerate().find_map(|(ups, above)| Some((ups, path.strip_prefix(above).ok()?)));
    let (ups, rest) = shared.unwrap_or((0, path));
    "../".repeat(ups) + &rest.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

fn set_header(server: &mut format::Server, name: &str, value: Header) {
    let headers = server.headers.get_or_insert_default();
    headers.retain(|other, _| !other.eq_ignore_ascii_case(name.trim()));
    headers.insert(name.trim().to_owned(), value);
}
