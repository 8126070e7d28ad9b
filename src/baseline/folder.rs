//! Reads and writes a baseline folder.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::call::{Call, Calls};
use super::known::Known;
use super::stored::{self, Index, Replies, RepliesFile, ToolFile, VERSION};
use crate::base::{Error, Line, Result, digest, files, json};

const INDEX: &str = "index.json";
const REPLIES: &str = "replies.json";
const SNAPSHOT: &str = "snapshot.json";
const TOOLS: &str = "tools";
const MAX_BYTES: usize = 256 << 20;
const LONGEST_NAME: usize = 80;
const DAMAGED: &str = "restore the folder from version control, or remove it and run `mcpvouch run --accept`";

pub struct Folder {
    pub path: PathBuf,
    pub servers: BTreeMap<String, Kept>,
    /// In the folder of tools.
    files: Vec<String>,
}

/// What it holds of one server, beside the snapshot.
#[derive(Clone, Default)]
pub struct Kept {
    pub calls: Calls,
    pub known: Known,
}

impl Folder {
    pub fn snapshot_in(path: &Path) -> PathBuf {
        path.join(SNAPSHOT)
    }

    /// One with no server, if there is nothing at the path yet.
    pub fn read(path: &Path) -> Result<Self> {
        let mut folder = Self { path: path.to_owned(), servers: BTreeMap::new(), files: Vec::new() };
        if std::fs::read_dir(path).map_or(!path.exists(), |mut entries| entries.next().is_none()) {
            return Ok(folder);
        }
        if !path.join(INDEX).exists() {
            let message = format!("{} is no baseline: it has no {INDEX}", path.display());
            return Err(Error::new(message).help(format!("name a folder of its own; or if it was one, {DAMAGED}")));
        }
        let (index, _): (Index, _) = read_file(&path.join(INDEX))?;
        let (RepliesFile { mut outside_calls, replies: written, .. }, _) = read_file(&path.join(REPLIES))?;
        let damaged = |file: &Path, line: usize, fault: String| {
            Error::new(format!("the baseline is damaged: {fault}")).at(Line::new(file, line)).help(DAMAGED)
        };
        let mut replies = Replies::new();
        for (id, reply) in written {
            let fault = || damaged(&path.join(REPLIES), 1, format!("`{id}` is no HTTP reply"));
            replies.insert(id.clone(), Arc::new(reply.into_reply().ok_or_else(fault)?));
        }
        for (name, server) in index.servers {
            let mut calls = Vec::new();
            for file_name in server.files {
                if !file_name.strip_suffix(".json").is_some_and(|stem| stem.chars().all(is_safe)) {
                    return Err(damaged(&path.join(INDEX), 1, format!("`{file_name}` is no name of a tool's file")));
                }
                let file = std::path::absolute(path.join(TOOLS).join(&file_name)).map_err(Error::new)?;
                let (tool, text): (ToolFile, _) = read_file(&file)?;
                let of_tool = tool.into_calls(&replies).map_err(|(number, fault)| {
                    damaged(&file, line_of(&text, number), format!("call {number}: {fault}"))
                })?;
                for call in of_tool {
                    calls.push(Call { line: Some(Line::new(&file, line_of(&text, call.number))), ..call });
                }
                folder.files.push(file_name);
            }
            // Two branches may have given one number to two calls.
            calls.sort_by(|one, other| (one.number, &one.tool).cmp(&(other.number, &other.tool)));
            let others =
                outside_calls.remove(&name).into_iter().flatten().map(|request| request.into_request(&replies));
            let other_requests = others
                .collect::<std::result::Result<_, _>>()
                .map_err(|fault| damaged(&path.join(REPLIES), 1, format!("a request: {fault}")))?;
            let calls = Calls { calls, other_requests, background_hosts: server.background_hosts };
            let known = Known {
                conditions: server.made_with,
                warnings: server.known_warnings,
                untried: server.not_fully_tried,
            };
            folder.servers.insert(name, Kept { calls, known });
        }
        Ok(folder)
    }

    /// What it holds of the server `name`, one of `count` in the run. One on each side is the same, by any name.
    pub fn of_server(&self, name: &str, count: usize) -> Option<&Kept> {
        if count == 1 && self.servers.len() == 1 { self.servers.values().next() } else { self.servers.get(name) }
    }

    /// Makes the folder hold these, and returns the files that this has changed. A file that says the same already
    /// keeps its bytes, however it is laid out.
    pub fn replace(&self, servers: &BTreeMap<String, Kept>, snapshot: Value) -> Result<Vec<String>> {
        let (mut replies, mut outside_calls, mut taken) = (Replies::new(), BTreeMap::new(), HashSet::new());
        let mut index = Index { version: VERSION, servers: BTreeMap::new() };
        let mut documents = Vec::new();
        for (name, Kept { calls, known }) in servers {
            let mut by_tool: BTreeMap<&str, Vec<&Call>> = BTreeMap::new();
            for call in &calls.calls {
                by_tool.entry(&call.tool).or_default().push(call);
            }
            let mut file_names = Vec::new();
            for (tool, calls) in by_tool {
                let whole_name = if servers.len() > 1 { format!("{name}--{tool}") } else { tool.to_owned() };
                let file_name = file_name(&whole_name, &mut taken);
                documents.push((format!("{TOOLS}/{file_name}"), json!(ToolFile::new(tool, &calls, &mut replies))));
                file_names.push(file_name);
            }
            let others = calls.other_requests.iter().map(|request| stored::Request::new(request, &mut replies));
            outside_calls.insert(name.clone(), others.collect());
            let server = stored::Server {
                made_with: known.conditions.clone(),
                files: file_names,
                background_hosts: calls.background_hosts.clone(),
                not_fully_tried: known.untried.clone(),
                known_warnings: known.warnings.clone(),
            };
            index.servers.insert(name.clone(), server);
        }
        let replies = replies.into_iter().map(|(id, reply)| (id, stored::Reply::new(&reply))).collect();
        documents.push((REPLIES.into(), json!(RepliesFile { version: VERSION, outside_calls, replies })));
        documents.extend([(SNAPSHOT.into(), snapshot), (INDEX.into(), json!(index))]);

        let mut gone = Vec::from_iter(self.files.iter().map(|file| format!("{TOOLS}/{file}")));
        gone.retain(|name| documents.iter().all(|(kept, _)| kept != name));
        let (respelt, stale): (Vec<String>, Vec<String>) =
            gone.into_iter().partition(|name| documents.iter().any(|(kept, _)| kept.eq_ignore_ascii_case(name)));
        let remove = |name: &String| {
            std::fs::remove_file(self.path.join(name))
                .map_err(|error| Error::new(format!("cannot remove {name}: {error}")))
        };
        documents.retain(|(name, document)| {
            let text = files::read_text(&self.path.join(name), MAX_BYTES).unwrap_or_default();
            serde_json::from_str(&text).ok().as_ref() != Some(document)
        });
        for (name, _) in &documents {
            files::check_writable(&self.path.join(name))?;
        }
        // Where case does not count, the old file of a tool whose case has changed is the new one too.
        for name in &respelt {
            remove(name)?;
        }
        for (name, document) in &documents {
            files::write_whole(&self.path.join(name), &json::pretty(document))?;
        }
        for name in &stale {
            remove(name)?;
        }
        Ok(documents.into_iter().map(|(name, _)| name).chain(respelt).chain(stale).collect())
    }
}

/// With its text.
fn read_file<T: DeserializeOwned>(path: &Path) -> Result<(T, String)> {
    let advise = |error: Error| Error { help: error.help.or(Some(DAMAGED.into())), ..error };
    let text = files::read_text(path, MAX_BYTES).map_err(advise)?;
    Ok((files::parse_versioned(path, &text, "baseline", VERSION).map_err(advise)?, text))
}

fn line_of(text: &str, number: usize) -> usize {
    let start = format!("\"call\": {number},");
    1 + text.lines().position(|line| line.trim() == start).unwrap_or(0)
}

fn is_safe(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_' || letter == '-'
}

/// A name that is one plain file on every system, and that no other tool has, even where case does not count.
fn file_name(tool: &str, taken: &mut HashSet<String>) -> String {
    let stem: String =
        tool.chars().take(LONGEST_NAME).map(|letter| if is_safe(letter) { letter } else { '_' }).collect();
    let device = stem.to_lowercase();
    let is_device = ["", "con", "prn", "aux", "nul", "com", "lpt"].contains(&device.trim_end_matches(char::is_numeric));
    let mut name = format!("{stem}.json");
    let mut is_usable = stem == tool && !is_device;
    for salt in 0.. {
        if is_usable && taken.insert(name.to_lowercase()) {
            break;
        }
        (name, is_usable) = (format!("{stem}-{:08x}.json", digest(salt, tool)), true);
    }
    name
}
