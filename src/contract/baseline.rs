//! A snapshot as it was read from its file, and the changes since, each with its line.

use std::collections::{BTreeMap, HashMap};

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use serde_json::value::RawValue;

use super::snapshot::{self, Snapshot, Tools};
use super::{ChangeKind, ContractChange, changes};
use crate::base::json::{self, pointer};
use crate::base::{Error, Line, Result};
use crate::model::{Catalog, Declarations, Side};

const MAX_BYTES: usize = 256 << 20;

/// From a pointer to its place in the text.
type Offsets = HashMap<String, usize>;

pub struct Baseline {
    servers: BTreeMap<String, Tools>,
    path: PathBuf,
    text: String,
    line_feeds: Vec<usize>,
    /// Where each tool's entry is in the text. Its parts are indexed when they are first needed.
    offsets: HashMap<(String, String), (Range<usize>, OnceLock<Offsets>)>,
    /// How to write it anew, which accepts a change.
    pub accept: String,
}

/// A change of one server's tools, with the line of the snapshot that it is about.
pub struct Located<'a> {
    pub server: &'a str,
    pub change: ContractChange,
    pub location: Line,
    /// The command that accepts it.
    pub accept: &'a str,
}

impl Baseline {
    /// `command` gives the command that writes it anew, with `--observe` or without.
    pub fn read(path: &Path, command: impl FnOnce(bool) -> String) -> Result<Self> {
        let text = crate::base::files::read_text(path, MAX_BYTES)
            .map_err(|error| Error { help: error.help.or(Some("`mcpvouch snapshot` writes one".into())), ..error })?;

        let snapshot: Snapshot = crate::base::files::parse_versioned(path, &text, "snapshot", snapshot::VERSION)?;
        let servers = snapshot.into_servers();
        let accept = format!("`{}`", command(is_observed(&servers)));
        let mut offsets = HashMap::new();
        for (server, entry) in member(&text, "servers").into_iter().flat_map(children) {
            for (tool, declaration) in member(entry, "tools").into_iter().flat_map(children) {
                let start = declaration.as_ptr().addr() - text.as_ptr().addr();
                offsets.insert((server.clone(), tool), (start..start + declaration.len(), OnceLock::new()));
            }
        }
        let path = dunce::canonicalize(path).or_else(|_| std::path::absolute(path)).map_err(Error::new)?;
        Ok(Self {
            servers,
            path,
            line_feeds: memchr::memchr_iter(b'\n', text.as_bytes()).collect(),
            text,
            offsets,
            accept,
        })
    }

    pub fn is_observed(&self) -> bool {
        is_observed(&self.servers)
    }

    pub fn into_declarations(self) -> Declarations {
        let servers = self.servers.into_iter();
        servers
            .flat_map(|(server, entry)| {
                entry.into_iter().map(move |(tool, entry)| ((server.clone(), tool), entry.into_declaration()))
            })
            .collect()
    }

    /// The recorded server that is the one called `name` among `count`. One on each side is the same, by any name.
    fn counterpart(&self, name: &str, count: usize) -> Option<(&String, &Tools)> {
        let servers = &self.servers;
        if count == 1 && servers.len() == 1 { servers.first_key_value() } else { servers.get_key_value(name) }
    }

    /// What is recorded of the server `name`, one of `count` in the run.
    pub fn tools_of(&self, name: &str, count: usize) -> Option<&Tools> {
        self.counterpart(name, count).map(|(_, tools)| tools)
    }

    /// `count` is the number of servers in the run.
    pub fn against_live<'a>(&'a self, server: &'a str, count: usize, listed: &Catalog) -> Vec<Located<'a>> {
        self.compare(server, count, &snapshot::listed(listed), None)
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
        let locate = |change: ContractChange| {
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
    fn location(&self, server: &str, change: &ContractChange, schema_pointer: Option<&str>) -> Option<Line> {
        let (span, offsets) = self.offsets.get(&(server.to_owned(), change.tool.clone()?))?;
        let offsets = offsets.get_or_init(|| {
            let (mut offsets, mut open) = (HashMap::new(), vec![(String::new(), &self.text[span.clone()])]);
            while let Some((at, text)) = open.pop() {
                open.extend(children(text).into_iter().map(|(key, child)| (pointer::join(&at, &key), child)));
                offsets.insert(at, text.as_ptr().addr() - self.text.as_ptr().addr());
            }
            offsets
        });
        let part = match (change.kind, change.side) {
            (ChangeKind::TitleChanged, _) => Some("/title".to_owned()),
            (ChangeKind::DescriptionChanged, _) => Some("/description".to_owned()),
            (ChangeKind::KeyGone | ChangeKind::KeyRenamed | ChangeKind::Retyped, _) => {
                schema_pointer.map(|at| format!("/observed/shape{at}"))
            }
            (_, Side::Output) => schema_pointer.map(|at| format!("/outputSchema{at}")),
            (_, Side::Input) => schema_pointer.map(|at| format!("/inputSchema{at}")),
        };
        let offset = part.and_then(|part| offsets.get(&part).copied()).unwrap_or(span.start);
        Some(Line::new(&self.path, 1 + self.line_feeds.partition_point(|feed| *feed < offset)))
    }
}

fn is_observed(servers: &BTreeMap<String, Tools>) -> bool {
    servers.values().flat_map(Tools::values).any(|entry| entry.observed.is_some())
}

fn member<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    json::members(text.as_bytes()).ok()?.get(key).map(|member| member.get())
}

/// The members or items, as slices of the same text.
fn children(text: &str) -> Vec<(String, &str)> {
    let members = json::members(text.as_bytes()).into_iter().flatten();
    let items = serde_json::from_str::<Vec<&RawValue>>(text).into_iter().flatten().enumerate();
    members.chain(items.map(|(index, item)| (index.to_string(), item))).map(|(key, child)| (key, child.get())).collect()
}
