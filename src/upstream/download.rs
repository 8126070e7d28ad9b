//! Tells the requests of `npx`, `uvx` and their like from those of the server that they start.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::message::{Request, header};
use crate::base::json::byte_regex;

/// Only for a request before the handshake: later ones are the server's, whatever they ask for.
pub fn is_download(request: &Request) -> bool {
    static AGENT: LazyLock<Regex> = LazyLock::new(|| {
        let programs = "npm|pnpm|yarn|pip|pipx|uv|poetry|pdm|conda|cargo|git|gocommand|apache-maven|gradle|jbang|nuget";
        byte_regex(&format!("(?i-u)^({programs})[/ ]"))
    });
    // The `go` command and Corepack have the user agent of any program in their language.
    static PATH: LazyLock<Regex> = LazyLock::new(|| {
        let go = r"/@v/|/@latest$|/sumdb/|^/lookup/.+@v|^/tile/8/";
        byte_regex(&format!(r"(?-u){go}|\.(tgz|tar\.(gz|xz|zst)|whl|whl\.metadata|jar|pom|crate|nupkg)$"))
    });
    let accepted = header(&request.headers, "accept");
    AGENT.is_match(header(&request.headers, "user-agent").as_bytes())
        || PATH.is_match(request.url.path().as_bytes())
        || request.url.query() == Some("go-get=1")
        || ["vnd.npm.install", "vnd.pypi.simple"].iter().any(|format| accepted.contains(format))
}
