//! Tells the requests of `npx`, `uvx` and their like from those of the server that they start.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::message::{Request, header};
use crate::base::json::byte_regex;
use crate::model::is_write;

/// Whether a package manager has made it. Only before the handshake: later requests are the server's own.
pub fn is_of_a_manager(request: &Request) -> bool {
    static AGENT: LazyLock<Regex> = LazyLock::new(|| {
        let programs = "npm|pnpm|yarn|pip|pipx|uv|poetry|pdm|conda|cargo|git|gocommand|apache-maven|gradle|jbang|nuget";
        byte_regex(&format!("(?i-u)^({programs})[/ ]"))
    });
    let accepted = header(&request.headers, "accept");
    AGENT.is_match(header(&request.headers, "user-agent").as_bytes())
        || ["vnd.npm.install", "vnd.pypi.simple"].iter().any(|format| accepted.contains(format))
}

/// The `go` command and Corepack have the user agent of any program in their language.
pub fn is_for_a_package(request: &Request) -> bool {
    static PATH: LazyLock<Regex> = LazyLock::new(|| {
        let go = r"/@v/|/@latest$|/sumdb/|^/lookup/.+@v|^/tile/8/";
        byte_regex(&format!(r"(?-u){go}|\.(tgz|tar\.(gz|xz|zst)|whl|whl\.metadata|jar|pom|crate|nupkg)$"))
    });
    let is_read = !is_write(request.method.as_str());
    is_read && (PATH.is_match(request.url.path().as_bytes()) || request.url.query() == Some("go-get=1"))
}
