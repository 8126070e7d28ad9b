//! A recording that is masked, and not yet written.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::captured::Captured;
use super::format::{CREATOR, MAX_BYTES};
use super::recorded_request::locked;
use super::repeats;
use crate::base::secrets::MASK;
use crate::base::{Error, Result, files, json};

pub struct Draft {
    pub(super) path: PathBuf,
    pub(super) entries: Vec<Value>,
    /// How many of them are from the earlier file.
    pub(super) kept: usize,
    /// In their order, those of the servers that got a mask.
    pub trials: Vec<Trial>,
}

/// A call that went well on the real replies, and may not on the masked ones.
pub struct Trial {
    /// `None` in a run of one server.
    pub server: Option<String>,
    pub tool: String,
    pub arguments: Value,
    pub test: Option<String>,
    pub needs_secret: Option<bool>,
    /// What its entries say of it.
    note: Value,
}

impl Trial {
    pub(super) fn all(entries: &[(Value, &Captured<'_>)]) -> Vec<Self> {
        let masked = entries.iter().filter(|(entry, _)| entry["response"].get("_masks").is_some());
        let masked_servers: HashSet<_> = masked.map(|(_, captured)| &captured.recorded.server).collect();
        let (mut trials, mut seen) = (Vec::new(), HashSet::new());
        for (entry, Captured { recorded, .. }) in entries {
            let Some(note) = &recorded.note else { continue };
            if !masked_servers.contains(&recorded.server) || !locked(&note.outcome).is_clean || !seen.insert(note.order)
            {
                continue;
            }
            let written = &entry["_call"]["arguments"];
            trials.push(Self {
                server: recorded.server.clone(),
                tool: note.call.tool.clone(),
                arguments: if written.to_string().contains(MASK) { &note.call.arguments } else { written }.clone(),
                test: note.call.test.clone(),
                needs_secret: None,
                note: entry["_call"].clone(),
            });
        }
        trials
    }
}

impl Draft {
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn text(&self) -> String {
        text(&self.entries)
    }

    /// Returns what to tell the user.
    pub fn save(mut self) -> Result<Vec<String>> {
        let (mut verdicts, mut needy) = (HashMap::new(), BTreeSet::new());
        for trial in &self.trials {
            let Some(needs_secret) = trial.needs_secret else { continue };
            verdicts.insert((trial.server.as_deref(), &trial.note), needs_secret);
            if needs_secret {
                needy.insert(&trial.tool);
            }
        }
        for entry in &mut self.entries {
            let server = entry["_server"].as_str().map(str::to_owned);
            if let Some(needs_secret) = verdicts.get(&(server.as_deref(), &entry["_call"].clone())).copied() {
                entry["_call"]["needs_secret"] = needs_secret.into();
            }
        }
        let entries = repeats::fold(self.entries);
        let text = text(&entries);
        if text.len() > MAX_BYTES {
            return Err(too_large(&self.path));
        }
        files::write_whole(&self.path, &text)?;
        let mut lines = Vec::new();
        for tool in needy {
            lines.push(format!(
                "warning: a call of `{tool}` fails once the secrets in its replies are masked, so a replay cannot check it"
            ));
        }
        if self.kept > 0 {
            let kept = requests(self.kept);
            lines.push(format!("note: kept {kept} of servers, tests or tools that this run did not record"));
        }
        let (name, count) = (self.path.display(), requests(entries.len()));
        lines.push(format!("wrote {name} with {count}; it holds the API's data, so read it before you commit it"));
        Ok(lines)
    }
}

pub fn too_large(path: &Path) -> Error {
    let (name, limit) = (path.display(), MAX_BYTES >> 20);
    Error::new(format!("{name} was not written: it would be larger than the limit of {limit} MiB"))
        .help("record fewer calls, with `--max-calls` or `--filter`")
}

fn text(entries: &[Value]) -> String {
    let creator = json!({"name": CREATOR, "version": env!("CARGO_PKG_VERSION")});
    json::pretty(&json!({"log": {"version": "1.2", "creator": creator, "entries": entries}}))
}

fn requests(count: usize) -> String {
    format!("{count} request{}", if count == 1 { "" } else { "s" })
}
