//! The traffic of a run that is being recorded, and the file that it becomes.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use serde_json::json;
use url::Url;

use super::format::{self, Asker, CREATOR, Call, MAX_BYTES};
use super::take::{CallNote, Take, locked};
use super::write::entries;
use crate::base::{Error, Result, files, json};
use crate::upstream::message::{Request, site};

pub struct Tape {
    path: PathBuf,
    takes: Mutex<Vec<Arc<Take>>>,
    calls: AtomicUsize,
    bytes: Arc<AtomicUsize>,
    has_shaken_hands: AtomicBool,
    distrusted: Mutex<BTreeSet<String>>,
}

impl Tape {
    /// A file that cannot be written is refused before the API is called for nothing.
    pub fn new(path: &Path) -> Result<Self> {
        files::check_writable(path)?;
        let is_replaceable = |text: String| text.trim().is_empty() || matches!(format::read(path, &text), Ok(Some(_)));
        if path.is_file() && !files::read_text(path, MAX_BYTES).is_ok_and(is_replaceable) {
            return Err(Error::new(format!("{} is not a HAR file, and `--record` would replace it", path.display()))
                .help("name another file, or remove this one"));
        }
        let (takes, calls, bytes, has_shaken_hands, distrusted) = Default::default();
        Ok(Self { path: path.to_owned(), takes, calls, bytes, has_shaken_hands, distrusted })
    }

    pub fn note_handshake(&self) {
        self.has_shaken_hands.store(true, Relaxed);
    }

    pub fn note_distrust(&self, origin: &Url) {
        locked(&self.distrusted).insert(site(origin));
    }

    pub fn note(&self, asker: Asker<'_>) -> Arc<CallNote> {
        let Asker { tool, arguments, test, turn, .. } = asker;
        let (order, test) = ((test.is_none(), turn, self.calls.fetch_add(1, Relaxed)), test.map(str::to_owned));
        let call = Call { tool: tool.to_owned(), arguments: arguments.clone(), succeeded: false, test, repeat: None };
        Arc::new(CallNote { order, call, succeeded: AtomicBool::new(false) })
    }

    pub fn take(&self, server: Option<&str>, note: Option<Arc<CallNote>>, request: &Request) -> Arc<Take> {
        let (server, request) = (server.map(str::to_owned), request.clone());
        let is_within_limit = self.bytes.fetch_add(request.body.len(), Relaxed) <= MAX_BYTES;
        let take = Arc::new(Take { server, note, request, reply: Mutex::default(), bytes: self.bytes.clone() });
        locked(&self.takes).extend(is_within_limit.then(|| take.clone()));
        take
    }

    /// Returns what to tell the user. A run that went wrong leaves an earlier recording as it was.
    pub fn save(&self, was_interrupted: bool) -> Result<Vec<String>> {
        let (name, takes) = (self.path.display(), locked(&self.takes));
        let failures =
            takes.iter().filter_map(|take| Some((site(&take.request.url), locked(&take.reply).failure.clone()?)));
        let unreached = failures.map(|(site, cause)| format!("warning: {site} could not be reached: {cause}"));
        let mut lines = Vec::from_iter(BTreeSet::from_iter(unreached));
        let distrusted = locked(&self.distrusted);
        lines.extend(
            distrusted.iter().map(|site| format!("warning: the server refused mcpvouch's certificate for {site}")),
        );
        let obstacle = match takes.iter().any(|take| locked(&take.reply).status.is_some()) {
            _ if was_interrupted => Some("the run was interrupted"),
            _ if !self.has_shaken_hands.load(Relaxed) => Some("no server started"),
            true => None,
            false if takes.is_empty() => Some("no request of the server reached mcpvouch"),
            false => Some("no request got a reply"),
        };
        if let Some(obstacle) = obstacle {
            lines.push(format!("warning: {name} was not written: {obstacle}"));
            return Ok(lines);
        }
        let too_large = || {
            Error::new(format!("{name} was not written: it would be larger than the limit of {} MiB", MAX_BYTES >> 20))
                .help("record fewer calls, with `--max-calls` or `--filter`")
        };
        let entries = (self.bytes.load(Relaxed) <= MAX_BYTES).then(|| entries(&takes)).ok_or_else(too_large)??;
        let count = format!("{} request{}", entries.len(), if entries.len() == 1 { "" } else { "s" });
        let creator = json!({"name": CREATOR, "version": env!("CARGO_PKG_VERSION")});
        let text = json::pretty(&json!({"log": {"version": "1.2", "creator": creator, "entries": entries}}));
        (text.len() <= MAX_BYTES).then(|| files::write_whole(&self.path, &text)).ok_or_else(too_large)??;
        lines.push(format!("wrote {name} with {count}; it holds the API's data, so read it before you commit it"));
        Ok(lines)
    }
}
