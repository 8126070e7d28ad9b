//! Looks in a repository for the OpenAPI files of the APIs that a server asks.

use std::collections::BTreeMap;
use std::io::Read as _;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::explore::GeneratedCall;
use crate::base::json::byte_regex;
use crate::config::Settings;
use crate::model::HttpExchange;
use crate::upstream::Files;

/// How much of a file is read to see whether it is one. With sorted keys, `openapi` comes after `components`.
const HEAD_BYTES: u64 = 16 << 20;
const MAX_FILES: usize = 20;

/// Those that git does not ignore, in the order of their paths.
pub fn candidates(root: &Path) -> Vec<PathBuf> {
    static VERSION: LazyLock<Regex> = LazyLock::new(|| byte_regex(r#"(?-u)(openapi|swagger)["']?\s*:\s*["']?[23]\."#));
    let is_own =
        |entry: &ignore::DirEntry| !["node_modules", "site-packages"].iter().any(|name| entry.file_name() == *name);
    let walk =
        ignore::WalkBuilder::new(root).filter_entry(is_own).sort_by_file_name(Ord::cmp).require_git(false).build();
    let mut found = Vec::new();
    for path in walk.flatten().map(ignore::DirEntry::into_path) {
        if found.len() < MAX_FILES
            && path.extension().is_some_and(|ending| ["json", "yaml", "yml"].iter().any(|known| ending == *known))
        {
            let mut head = Vec::new();
            let _ = std::fs::File::open(&path).and_then(|file| file.take(HEAD_BYTES).read_to_end(&mut head));
            if VERSION.is_match(&head) {
                found.push(path);
            }
        }
    }
    found
}

/// The fewest of `candidates` that have the server's requests. None, unless together they have at least half.
pub fn choose(candidates: &[PathBuf], calls: &[GeneratedCall], settings: &Settings) -> Vec<PathBuf> {
    // The first request of each tool to each host: a later one may rest on a reply that was made up.
    let mut first: BTreeMap<(&str, Option<&str>), &HttpExchange> = BTreeMap::new();
    for call in calls {
        for request in &call.record.http {
            first.entry((&call.tool.name, request.url.host_str())).or_insert(request);
        }
    }
    // Telemetry asks for one thing, during however many tools' calls.
    let mut left = BTreeMap::from_iter(first.into_iter().map(|((_, host), first)| ((host, first.url.path()), first)));
    let all = left.len();
    let readable = candidates
        .iter()
        .filter_map(|path| Some((path, Files::read(std::slice::from_ref(path), None, settings).ok()?)));
    let (readable, mut chosen): (Vec<_>, Vec<PathBuf>) = (readable.collect(), Vec::new());
    loop {
        let matches = |files: &Files| left.values().filter(|request| files.has_operation(request)).count();
        let best = readable.iter().rev().max_by_key(|(_, files)| matches(files));
        let Some((path, files)) = best.filter(|(_, files)| matches(files) > 0) else { break };
        left.retain(|_, request| !files.has_operation(request));
        chosen.push((*path).clone());
    }
    if 2 * left.len() > all { Vec::new() } else { chosen }
}
