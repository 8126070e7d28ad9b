//! Errors that come from where a server runs, and that no other arguments can mend.

use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::base::json::byte_regex;
use crate::model::Cause;
pub use crate::model::Obstacle;

pub const NO_NETWORK: Cause = Cause {
    name: "no-network",
    fix: "Let mcpvouch answer for the API: pass `--upstream` with its OpenAPI file, or with a HAR file \
        that `--record` wrote. Or run where the server can reach it.",
    worded: &[],
};

pub const NO_CREDENTIALS: Cause = Cause {
    name: "no-credentials",
    fix: "Give the server valid credentials, through its environment or `--var NAME=VALUE`. With `--upstream` and the \
        API's OpenAPI file or a recording, any made-up ones will do.",
    worded: &[],
};

pub const GIVE_A_FILE: &str =
    "Pass `--upstream` with the API's OpenAPI file, or with a HAR file that `--record` wrote.";

/// `services` are each `HOST:PORT`.
pub fn connect_to<'a>(services: impl IntoIterator<Item = &'a str>) -> String {
    let flag = |service| format!("--connect {}", shlex::try_quote(service).unwrap_or_default());
    let flags = Vec::from_iter(services.into_iter().map(flag)).join(" ");
    format!("If the server needs that, pass `{flags}` with `--offline`. Tools that may write then need `--allow`.")
}

/// As the HTTP clients and database drivers of Node, Python, Go, Java, Rust and .NET word it.
const NETWORK: &str = concat!(
    r"fetch failed|ENOTFOUND|EAI_AGAIN|ENETUNREACH|EHOSTUNREACH|ECONNREFUSED|getaddrinfo|no such host",
    r"|dial (tcp|udp)|name resolution|NameResolutionError|name or service not known|nodename nor servname|dns error",
    r"|(could not|failed to|cannot|unable to) resolve (the )?(host|')|network is unreachable|no route to host|connection refused",
    r"|all connection attempts failed|failed to establish a new connection|cannot connect to host|UnknownHostException",
    r"|UnresolvedAddressException|ConnectException|\bConnectError|error sending request for url|\bconnection error\b"
);
const CREDENTIALS: &str = concat!(
    r"(status|http|code|error)\W{0,3}(code\W{0,3})?401\b|\bunauthori[sz]ed\b|\bunauthenticated\b",
    r"|bad credentials|invalid_auth|not_authed|authentication (failed|required|error)|not authenticated",
    r"|(invalid|incorrect|missing|expired|no valid) ((api|access|auth|bearer)[ _-]?(key|token)|credentials)",
    r"|(api[ _-]?key|access[ _-]?token|_token|credentials)\W? (environment variable )?(is |are |was )?(required|invalid|missing|not (set|found|configured|provided|valid))"
);

impl Obstacle {
    /// What an error's text says that the server lacks.
    pub fn of(error: &str) -> Option<Self> {
        static FORMS: LazyLock<[Regex; 2]> =
            LazyLock::new(|| [NETWORK, CREDENTIALS].map(|form| byte_regex(&format!("(?i-u){form}"))));
        let mut obstacles = FORMS.iter().zip([Self::Network, Self::Credentials]);
        obstacles.find(|(form, _)| form.is_match(error.as_bytes())).map(|(_, obstacle)| obstacle)
    }

    pub fn cause(self) -> &'static Cause {
        match self {
            Self::Network => &NO_NETWORK,
            Self::Credentials => &NO_CREDENTIALS,
        }
    }

    pub fn words(self) -> &'static str {
        match self {
            Self::Network => "the server cannot reach the network",
            Self::Credentials => "the server's credentials are missing or refused",
        }
    }
}
