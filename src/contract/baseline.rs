//! A snapshot as it was read from its file, and the changes since, each with its line.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde_json::value::RawValue;

use super::snapshot::{self, Snapshot, Tools};
use super::{Change, changes};
use crate::base::json::{self, pointer};
use crate::base::{Error, Line, Result};
use crate::model::{Catalog, Declarations, Side};

const MAX_BYTES: usize = 256 << 20;

pub struct Baseline {
    servers: BTreeMap<String, Tools>,
    path: PathBuf,
    text: String,
    line_feeds: Vec<usize>,
    /// Where each tool's declaration is in the text.
    spans: HashMap<(String, String), Range<usize>>,
    /// How to write it anew, which accepts a change.
    accept: String,
}

/// A change of one server's tools, with the line of the snapshot that it is about.
pub struct Located<'a> {
    pub server: &'a str,
    pub change: Change,
    pub location: Line,
    /// The command that accepts it.
    pub accept: &'a str,
}

impl Baseline {
    /// `source` is the part of the `snapshot` command that names the server.
    pub fn read(path: &Path, source: &str) -> Result<Self> {
        let text = crate::base::files::read_text(path, MAX_BYTES)
            .map_err(|error| Error { help: error.help.or(Some("`mcpvouch snapshot` writes one".into())), ..error })?;
        let accept = format!("`mcpvouch snapshot --output {}{source}`", path.display());
        let snapshot: Snapshot = crate::base::files::parse_versioned(path, &text, "snapshot", snapshot::VERSION)?;
        let mut spans = HashMap::new();
        for (server, entry) in children(child(&text, "servers")) {
            for (tool, declaration) in children(child(entry, "tools")) {
                let start = declaration.as_ptr().addr() - text.as_ptr().addr();
                spans.insert((server.clone(), tool), start..start + declaration.len());
            }
        }
        let path = dunce::canonicalize(path).or_else(|_| std::path::absolute(path)).map_err(Error::new)?;
        Ok(Self {
            servers: snapshot.into_servers(),
            path,
            line_feeds: memchr::memchr_iter(b'\n', text.as_bytes()).collect(),
            text,
            spans,
            accept,
        })
    }

    pub fn into_declarations(self) -> Declarations {
        let servers = self.servers.into_iter();
        servers
            .flat_map(|(server, entry)| {
                entry.into_iter().map(move |(tool, declaration)| ((server.clone(), tool), declaration))
            })
            .collect()
    }

    /// The recorded server that is the one called `name` among `count`. One on each side is the same, by any name.
    fn counterpart(&self, name: &str, count: usize) -> Option<(&String, &Tools)> {
        let servers = &self.servers;
        if count == 1 && servers.len() == 1 { servers.first_key_value() } else { servers.get_key_value(name) }
    }

    /// `count` is the number of servers in the run.
    pub fn against_live<'a>(&'a self, server: &'a str, count: usize, listed: &Catalog) -> Vec<Located<'a>> {
        self.compare(server, count, &snapshot::recorded(listed), None)
    }

    pub fn against_snapshot<'a>(&'a self, new: &'a Self) -> Vec<Located<'a>> {
        let servers = &new.servers;
        let of_present = servers.iter().flat_map(|(name, server)| self.compare(name, servers.len(), server, Some(new)));
        of_present.chain(self.of_absent_servers(&servers.keys().map(String::as_str).collect::<Vec<_>>())).collect()
    }

    /// A recorded server that is not among `present` has lost all of its tools.
    pub fn of_absent_servers(&self, present: &[&str]) -> Vec<Located<'_>> {
        let matched: Vec<&String> =
            present.iter().filter_map(|name| Some(self.counterpart(name, present.len())?.0)).collect();
        let absent = self.servers.keys().filter(|name| !matched.contains(name));
        absent.flat_map(|name| self.compare(name, 0, &Tools::new(), None)).collect()
    }

    fn compare<'a>(&'a self, server: &'a str, count: usize, tools: &Tools, new: Option<&Self>) -> Vec<Located<'a>> {
        let recorded = self.counterpart(server, count);
        let locate = |change: Change| {
            let [in_old, in_new] = &change.schema_pointers;
            let in_new = new.and_then(|new| new.location(server, &change, Some(in_new.as_ref()?)));
            let location = in_new
                .or_else(|| self.location(recorded?.0, &change, in_old.as_deref()))
                .unwrap_or_else(|| Line::new(&self.path, 1));
            Located { server, change, location, accept: &self.accept }
        };
        changes(recorded.map_or(&Tools::new(), |(_, tools)| tools), tools).into_iter().map(locate).collect()
    }

    /// The line of the changed subschema, or else of the tool.
    fn location(&self, server: &str, change: &Change, schema_pointer: Option<&str>) -> Option<Line> {
        let declaration = &self.text[self.spans.get(&(server.to_owned(), change.tool.clone()?))?.clone()];
        let schema = if change.side == Side::Output { "/outputSchema" } else { "/inputSchema" };
        let path = schema_pointer.map(|at| format!("{schema}{at}")).unwrap_or_default();
        let found = pointer::segments(&path)
            .try_fold(declaration, |text, segment| child(text, &segment))
            .unwrap_or(declaration);
        let offset = found.as_ptr().addr() - self.text.as_ptr().addr();
        Some(Line::new(&self.path, 1 + self.line_feeds.partition_point(|feed| *feed < offset)))
    }
}

/// The member or item `segment`, as a slice of the same text.
fn child<'a>(text: &'a str, segment: &str) -> Option<&'a str> {
    let item = || serde_json::from_str::<Vec<&RawValue>>(text).ok()?.get(segment.parse::<usize>().ok()?).copied();
    json::members(text.as_bytes())
        .ok()
        .and_then(|members| members.get(segment).copied())
        .or_else(item)
        .map(RawValue::get)
}

fn children(text: Option<&str>) -> impl Iterator<Item = (String, &str)> {
    text.and_then(|text| json::members(text.as_bytes()).ok())
        .into_iter()
        .flatten()
        .map(|(key, member)| (key, member.get()))
}
