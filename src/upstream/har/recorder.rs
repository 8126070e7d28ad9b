//! The traffic of a run that is being recorded, and the file that it becomes.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use serde_json::json;
use url::Url;

use super::format::{self, CREATOR, Call, CallContext, MAX_BYTES};
use super::recorded_request::{CallNote, RecordedRequest, locked};
use super::write::entries;
use crate::base::{Error, Result, files, json};
use crate::upstream::message::{Request, site};

pub struct Recorder {
    path: PathBuf,
    requests: Mutex<Vec<Arc<RecordedRequest>>>,
    calls: AtomicUsize,
    bytes: Arc<AtomicUsize>,
    has_shaken_hands: AtomicBool,
    distrusted: Mutex<BTreeSet<String>>,
}

impl Recorder {
    /// A file that cannot be written is refused before the API is called for nothing.
    pub fn new(path: &Path) -> Result<Self> {
        files::check_writable(path)?;
        let is_replaceable = |text: String| text.trim().is_empty() || matches!(format::read(path, &text), Ok(Some(_)));
        if path.is_file() && !files::read_text(path, MAX_BYTES).is_ok_and(is_replaceable) {
            return Err(Error::new(format!("{} is not a HAR file, and `--record` would replace it", path.display()))
                .help("name another file, or remove this one"));
        }
        let (requests, calls, bytes, has_shaken_hands, distrusted) = Default::default();
        Ok(Self { path: path.to_owned(), requests, calls, bytes, has_shaken_hands, distrusted })
    }

    pub fn note_handshake(&self) {
        self.has_shaken_hands.store(true, Relaxed);
    }

    pub fn note_distrust(&self, origin: &Url) {
        locked(&self.distrusted).insert(site(origin));
    }

    pub fn note(&self, context: CallContext<'_>) -> Arc<CallNote> {
        let CallContext { tool, arguments, test, turn, .. } = context;
        let (order, test) = ((test.is_none(), turn, self.calls.fetch_add(1, Relaxed)), test.map(str::to_owned));
        let call = Call {
            tool: tool.to_owned(),
            arguments: arguments.clone(),
            succeeded: false,
            returned: None,
            test,
            repeat: None,
        };
        Arc::new(CallNote { order, call, succeeded: AtomicBool::new(false), returned: Mutex::default() })
    }

    pub fn record(&self, server: Option<&str>, note: Option<Arc<CallNote>>, request: &Request) -> Arc<RecordedRequest> {
        let (server, request) = (server.map(str::to_owned), request.clone());
        let is_within_limit = self.bytes.fetch_add(request.body.len(), Relaxed) <= MAX_BYTES;
        let recorded =
            Arc::new(RecordedRequest { server, note, request, reply: Mutex::default(), bytes: self.bytes.clone() });
        locked(&self.requests).extend(is_within_limit.then(|| recorded.clone()));
        recorded
    }

    /// Returns what to tell the user. A run that went wrong leaves an earlier recording as it was.
    pub fn save(&self, was_interrupted: bool) -> Result<Vec<String>> {
        let (name, requests) = (self.path.display(), locked(&self.requests));
        let failures = requests
            .iter()
            .filter_map(|recorded| Some((site(&recorded.request.url), locked(&recorded.reply).failure.clone()?)));
        let unreached = failures.map(|(site, cause)| format!("warning: {site} could not be reached: {cause}"));
        let mut lines = Vec::from_iter(BTreeSet::from_iter(unreached));
        let distrusted = locked(&self.distrusted);
        lines.extend(
            distrusted.iter().map(|site| format!("warning: the server refused mcpvouch's certificate for {site}")),
        );
        let obstacle = match requests.iter().any(|recorded| locked(&recorded.reply).status.is_some()) {
            _ if was_interrupted => Some("the run was interrupted"),
            _ if !self.has_shaken_hands.load(Relaxed) => Some("no server started"),
            true => None,
            false if requests.is_empty() => Some("no request of the server reached mcpvouch"),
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
        let entries = (self.bytes.load(Relaxed) <= MAX_BYTES).then(|| entries(&requests)).ok_or_else(too_large)??;
        let count = format!("{} request{}", entries.len(), if entries.len() == 1 { "" } else { "s" });
        let creator = json!({"name": CREATOR, "version": env!("CARGO_PKG_VERSION")});
        let text = json::pretty(&json!({"log": {"version": "1.2", "creator": creator, "entries": entries}}));
        (text.len() <= MAX_BYTES).then(|| files::write_whole(&self.path, &text)).ok_or_else(too_large)??;
        lines.push(format!("wrote {name} with {count}; it holds the API's data, so read it before you commit it"));
        Ok(lines)
    }
}
