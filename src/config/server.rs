//! From a server as it is written to an endpoint.

use std::path::PathBuf;
use std::time::Duration;

use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderName, HeaderValue};
use rmcp::model::ProtocolVersion;
use url::Url;

use super::format::{self, Header, Paths};
use super::isolation::Isolation;
use super::server_options::ServerOptions;
use super::service::Service;
use super::variables::{Variables, dotenv};
use super::yaml::At;
use crate::base::{Line, Result, files, secrets};
use crate::model::{ClientCredentials, Endpoint, Launch, Readiness, Remote, Tls, ToolFilter};

const STARTUP_TIMEOUT: Duration = Duration::from_secs(120);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_REPLY_MIB: u16 = 64;
const MAX_REDIRECTS: usize = 5;
const MAX_CA_BUNDLE_BYTES: usize = 16 << 20;

pub struct Server {
    pub name: String,
    /// An error only matters once the server is needed, so that a run against a local server
    /// does not need the token of a deployed one.
    pub endpoint: Result<Endpoint>,
    pub is_remote: bool,
    /// `--server` does not leave it out, nor has its host disabled it.
    pub is_selected: bool,
    /// The limit of a call, where a test has none.
    pub timeout: Option<Duration>,
    pub source: Vec<PathBuf>,
    /// The files that stand in for its API.
    pub upstream: Vec<PathBuf>,
    /// The stand-in answers its requests, from those files or with none.
    pub is_offline: bool,
    /// What it may really reach while it is offline.
    pub connect: Vec<Service>,
    pub location: Option<Line>,
    /// It is from a host's list.
    pub is_listed: bool,
    pub tools: ToolFilter,
}

#[derive(Clone, Copy)]
pub struct Builder<'a> {
    pub isolation: Isolation,
    pub variables: &'a Variables,
    pub flags: &'a ServerOptions,
    pub default_auth: Option<(&'a format::Auth, At<'a>)>,
}

impl Builder<'_> {
    pub fn server(&self, name: &str, written: &format::Server, at: At<'_>) -> Result<Server> {
        let for_url = [
            ("headers", written.headers.is_some()),
            ("auth", written.auth.is_some()),
            ("wait_for_ready", written.wait_for_ready.is_some()),
            ("http", written.http.is_some()),
        ];
        let for_command = [
            ("cwd", written.cwd.is_some()),
            ("env", written.env.is_some()),
            ("upstream", written.upstream.is_some()),
            ("connect", written.connect.is_some()),
        ];
        let (idle, needed): (&[_], _) = match (&written.command, &written.url) {
            (None, None) if written.listed.is_some() => (&[], ""),
            (None, None) => return Err(at.error(format!("the server `{name}` needs a `command` or a `url`"))),
            (Some(command), _) if command.is_empty() => return Err(at.key("command").error("`command` is empty")),
            (Some(_), None) => (&for_url, "url"),
            (None, Some(_)) => (&for_command, "command"),
            (Some(_), Some(_)) => (&[], ""),
        };
        if let Some((key, _)) = idle.iter().find(|(_, is_set)| *is_set) {
            return Err(at.key(key).error(format!("`{key}` is for a server with a `{needed}`")));
        }
        let timeout = written.http.as_ref().and_then(|http| http.timeout.as_ref());
        let is_offline = self.isolation.covers(written, self.flags);
        let mut variables = self.variables.clone();
        variables.invents_secrets = is_offline;
        Ok(Server {
            name: name.to_owned(),
            endpoint: Builder { variables: &variables, ..*self }.endpoint(written, at),
            is_remote: written.url.is_some(),
            is_selected: self.flags.selects(name, written),
            timeout: self.variables.span(timeout, at.key("http").key("timeout"))?,
            source: self.existing("source", written.source.as_ref(), at.key("source"))?,
            upstream: self.upstream(written.upstream.as_ref(), at.key("upstream"))?,
            is_offline,
            connect: self.services(written.connect.as_ref(), at.key("connect"))?,
            location: at.known_location(),
            is_listed: written.listed.is_some(),
            tools: written.listed.as_ref().map(|listed| listed.tools.clone()).unwrap_or_default(),
        })
    }

    fn text(&self, text: Option<&String>, at: At<'_>) -> Result<Option<String>> {
        text.map(|text| self.variables.expand(text, at)).transpose()
    }

    /// A flag takes the place of the suite's files, which for `--record` need not exist yet.
    fn upstream(&self, paths: Option<&Paths>, at: At<'_>) -> Result<Vec<PathBuf>> {
        let own = self.existing("upstream file", paths, at);
        if self.flags.record.is_none() && self.flags.upstream.is_empty() {
            return own;
        }
        // No report may replace them, though this run does not read them.
        for path in own.iter().flatten() {
            files::note_input(path);
        }
        Ok(self.flags.upstream.clone())
    }

    fn services(&self, written: Option<&Paths>, at: At<'_>) -> Result<Vec<Service>> {
        let service = |text: &String| {
            let parsed = self.variables.expand(text, at)?.parse();
            parsed.map_err(|help| at.error("`connect` has an entry that is not a host and a port").help(help))
        };
        written.map(Paths::all).unwrap_or_default().iter().map(service).collect()
    }

    fn existing(&self, what: &str, paths: Option<&Paths>, at: At<'_>) -> Result<Vec<PathBuf>> {
        let paths = paths.map(Paths::all).unwrap_or_default();
        let existing = |path: &String| {
            let found = dunce::canonicalize(at.folder().join(self.variables.expand(path, at)?));
            found.map_err(|error| {
                at.error(format!("cannot find the {what} `{path}`: {error}")).help("the path is relative to the suite")
            })
        };
        paths.iter().map(existing).collect()
    }

    fn endpoint(&self, written: &format::Server, at: At<'_>) -> Result<Endpoint> {
        if let Some(fault) = written.listed.as_ref().and_then(|listed| listed.fault.clone()) {
            return Err(fault);
        }
        if let (None, Some(flag)) = (&written.command, self.flags.needing_a_command()) {
            return Err(at
                .error(format!("`{flag}` needs a server that mcpvouch starts, and this one has only a URL"))
                .help("the stand-in reaches a server through its environment; give the command that starts it too"));
        }
        let known = |text: String| {
            let version = ProtocolVersion::KNOWN_VERSIONS.iter().find(|version| version.as_str() == text).cloned();
            let names =
                || ProtocolVersion::KNOWN_VERSIONS.iter().map(ProtocolVersion::as_str).collect::<Vec<_>>().join(", ");
            version.ok_or_else(|| {
                at.key("protocol_version")
                    .error(format!("unknown protocol revision `{text}`"))
                    .help(format!("the choices are {}", names()))
            })
        };
        Ok(Endpoint {
            launch: written.command.as_ref().map(|command| self.launch(command, written, at)).transpose()?,
            remote: written.url.as_ref().map(|url| self.remote(url, written, at)).transpose()?,
            protocol: self
                .text(written.protocol_version.as_ref(), at.key("protocol_version"))?
                .map(known)
                .transpose()?,
            startup_timeout: self
                .variables
                .span(written.startup_timeout.as_ref(), at.key("startup_timeout"))?
                .unwrap_or(STARTUP_TIMEOUT),
            max_reply_bytes: usize::from(self.flags.max_reply_mib.unwrap_or(MAX_REPLY_MIB)) << 20,
            fault: None,
        })
    }

    fn launch(&self, command: &[String], written: &format::Server, at: At<'_>) -> Result<Launch> {
        let word = |(index, word): (usize, &String)| self.variables.expand(word, at.key("command").index(index));
        let command: Vec<String> = command.iter().enumerate().map(word).collect::<Result<_>>()?;
        secrets::add_arguments(&command);
        let mut env: Vec<(String, String)> = self.variables.added.clone().into_iter().collect();
        if let Some(path) = self.text(written.env_file.as_ref(), at.key("envFile"))? {
            let more = dotenv(path.as_ref()).map_err(|error| at.key("envFile").blame(error))?;
            more.iter().for_each(|(name, value)| secrets::add_named(name, value));
            env.extend(more);
        }
        for (name, value) in written.env.iter().flatten() {
            let value = self.variables.expand(value, at.key("env").key(name))?;
            secrets::add_named(name, &value);
            env.push((name.clone(), value));
        }
        let cwd = self.text(written.cwd.as_ref(), at.key("cwd"))?.map(PathBuf::from);
        Ok(Launch { command, cwd, env, unset: Vec::new(), sandbox: None })
    }

    fn remote(&self, url: &str, written: &format::Server, at: At<'_>) -> Result<Remote> {
        let url = http_url(Url::parse(&self.variables.expand(url, at.key("url"))?), at.key("url"))?;
        let mut headers = HeaderMap::new();
        for (name, value) in written.headers.iter().flatten() {
            let at = at.key("headers").key(name);
            let value = match value {
                Header::Text(text) => self.variables.expand(text, at)?,
                Header::FromEnvironment { env } => self.variables.secret(env, at)?,
            };
            headers.insert(header_name(name, at)?, header_value(name, &value, at)?);
        }
        for (name, variable) in written.listed.iter().flat_map(|listed| &listed.optional_headers) {
            if let Ok(value) = self.variables.secret(variable, at) {
                headers.insert(header_name(name, at)?, header_value(name, &value, at)?);
            }
        }
        let mut client_credentials = None;
        if let Some((auth, at)) = written
            .auth
            .as_ref()
            .map(|auth| (auth, at.key("auth")))
            .or(self.default_auth)
            .filter(|_| !headers.contains_key(AUTHORIZATION))
        {
            match (&auth.bearer_token_env, &auth.client_credentials) {
                (Some(variable), None) => {
                    let at = at.key("bearer_token_env");
                    headers.insert(
                        AUTHORIZATION,
                        header_value(
                            AUTHORIZATION.as_str(),
                            &format!("Bearer {}", self.variables.secret(variable, at)?.trim()),
                            at,
                        )?,
                    );
                }
                (None, Some(credentials)) => {
                    client_credentials = Some(self.client_credentials(credentials, at.key("client_credentials"))?)
                }
                (None, None) => {}
                (Some(_), Some(_)) => {
                    return Err(at.error("`auth` takes either `bearer_token_env` or `client_credentials`"));
                }
            }
        }
        let healthy = self
            .text(written.wait_for_ready.as_ref(), at.key("wait_for_ready"))?
            .map(|path| http_url(url.join(&path), at.key("wait_for_ready")));
        let (http, at) = (written.http.clone().unwrap_or_default(), at.key("http"));
        Ok(Remote {
            readiness: healthy
                .transpose()?
                .map(Readiness::Healthy)
                .or(self.flags.waits_for_ready.then_some(Readiness::Answers)),
            url,
            headers,
            client_credentials,
            connect_timeout: self
                .variables
                .span(http.connect_timeout.as_ref(), at.key("connect_timeout"))?
                .unwrap_or(CONNECT_TIMEOUT),
            max_redirects: http.max_redirects.unwrap_or(MAX_REDIRECTS),
            user_agent: self
                .text(http.user_agent_override.as_ref(), at.key("user_agent_override"))?
                .unwrap_or_else(|| format!("mcpvouch/{}", env!("CARGO_PKG_VERSION"))),
            tls: self.tls(&http.tls, at.key("tls"))?,
        })
    }

    fn client_credentials(&self, written: &format::ClientCredentials, at: At<'_>) -> Result<ClientCredentials> {
        Ok(ClientCredentials {
            client_id: self.variables.expand(&written.client_id, at.key("client_id"))?,
            client_secret: self.variables.secret(&written.client_secret_env, at.key("client_secret_env"))?,
            scopes: written
                .scopes
                .iter()
                .map(|scope| self.variables.expand(scope, at.key("scopes")))
                .collect::<Result<_>>()?,
        })
    }

    fn tls(&self, written: &format::Tls, at: At<'_>) -> Result<Tls> {
        let min_version = match written.min_version.as_deref() {
            None => None,
            Some(version) if version.ends_with("1.2") => Some(reqwest::tls::Version::TLS_1_2),
            Some(version) if version.ends_with("1.3") => Some(reqwest::tls::Version::TLS_1_3),
            Some(_) => return Err(at.key("min_version").error("`min_version` is \"1.2\" or \"1.3\"")),
        };
        let at = at.key("ca_bundle_path");
        let roots = |path: String| {
            let text = files::read_text(path.as_ref(), MAX_CA_BUNDLE_BYTES).map_err(|error| at.blame(error))?;
            let roots = reqwest::Certificate::from_pem_bundle(text.as_bytes()).ok().filter(|roots| !roots.is_empty());
            roots.ok_or_else(|| at.error(format!("{path} holds no PEM certificate")))
        };
        let extra_roots = self.text(written.ca_bundle_path.as_ref(), at)?.map(roots).transpose()?.unwrap_or_default();
        Ok(Tls { extra_roots, skip_verify: written.insecure_skip_verify, min_version })
    }
}

fn http_url(parsed: std::result::Result<Url, url::ParseError>, at: At<'_>) -> Result<Url> {
    let help = "write a URL such as http://localhost:8080/mcp";
    // The text is not quoted: credentials in a URL that does not parse cannot be masked.
    let url = parsed.map_err(|error| at.error(format!("the URL cannot be read: {error}")).help(help))?;
    secrets::add_server_url(&url);
    if matches!(url.scheme(), "http" | "https") {
        Ok(url)
    } else {
        Err(at.error("the URL must start with http:// or https://").help(help))
    }
}

pub fn header_name(name: &str, at: At<'_>) -> Result<HeaderName> {
    name.parse().map_err(|_| at.error(format!("`{name}` is not a header name")))
}

fn header_value(name: &str, text: &str, at: At<'_>) -> Result<HeaderValue> {
    secrets::add_header(name, text);
    let mut value = HeaderValue::from_str(text.trim())
        .map_err(|_| at.error("the header's value holds a line break or a control character"))?;
    value.set_sensitive(true);
    Ok(value)
}
