//! The traffic of a run that is being recorded, and whether it may replace the earlier file.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

use serde_json::Value;
use url::Url;

use super::captured::Captured;
use super::draft::{Draft, Trial, too_large};
use super::format::{self, Call, CallContext, MAX_BYTES};
use super::merge::{Merge, Merged, Part, Visit};
use super::recorded_request::{CallNote, RecordedRequest, locked};
use super::{repeats, write};
use crate::base::secrets;
use crate::base::{Error, Result, files};
use crate::config::Suite;
use crate::upstream::message::{Request, site};

pub struct Recorder {
    path: PathBuf,
    requests: Mutex<Vec<Arc<RecordedRequest>>>,
    /// Each with its server.
    calls: Mutex<Vec<(Option<String>, Arc<CallNote>)>>,
    bytes: Arc<AtomicUsize>,
    started_servers: Mutex<HashSet<Option<String>>>,
    distrusted: Mutex<BTreeSet<String>>,
    /// Why the run ended before it had made all its calls.
    cut_short: OnceLock<&'static str>,
}

impl Recorder {
    /// A file that cannot be written is refused before the API is called for nothing.
    pub fn new(path: &Path) -> Result<Self> {
        files::check_writable(path)?;
        earlier_entries(path)?;
        let (requests, calls, bytes, started_servers, distrusted, cut_short) = Default::default();
        Ok(Self { path: path.to_owned(), requests, calls, bytes, started_servers, distrusted, cut_short })
    }

    pub fn note_handshake(&self, server: Option<&str>) {
        locked(&self.started_servers).insert(server.map(str::to_owned));
    }

    pub fn note_distrust(&self, origin: &Url) {
        locked(&self.distrusted).insert(site(origin));
    }

    pub fn note_cut_short(&self, reason: &'static str) {
        self.cut_short.get_or_init(|| reason);
    }

    pub fn note(&self, server: Option<&str>, context: CallContext<'_>) -> Arc<CallNote> {
        let CallContext { tool, arguments, test, turn, .. } = context;
        let mut calls = locked(&self.calls);
        let call = Call {
            tool: tool.to_owned(),
            arguments: arguments.clone(),
            test: test.map(str::to_owned),
            ..Call::default()
        };
        let note = Arc::new(CallNote { order: (test.is_none(), turn, calls.len()), call, outcome: Mutex::default() });
        calls.push((server.map(str::to_owned), note.clone()));
        note
    }

    pub fn record(&self, server: Option<&str>, note: Option<Arc<CallNote>>, request: &Request) -> Arc<RecordedRequest> {
        let (server, request) = (server.map(str::to_owned), request.clone());
        let is_within_limit = self.bytes.fetch_add(request.body.len(), Relaxed) <= MAX_BYTES;
        let recorded =
            Arc::new(RecordedRequest { server, note, request, reply: Mutex::default(), bytes: self.bytes.clone() });
        if is_within_limit {
            locked(&self.requests).push(recorded.clone());
        }
        recorded
    }

    /// `None` if the run went wrong, so that an earlier recording stays as it was. `tell` gets the warnings.
    pub fn draft(&self, suite: &Suite, was_interrupted: bool, tell: &mut dyn FnMut(String)) -> Result<Option<Draft>> {
        let requests = locked(&self.requests);
        let captured: Vec<Captured<'_>> = requests.iter().map(|recorded| Captured::of(recorded)).collect();
        // First, since it also keeps the traffic's secrets out of the reports.
        let entries = write::entries(&captured);
        for warning in self.warnings(&captured) {
            tell(format!("warning: {warning}"));
        }
        let (name, earlier) = (self.path.display(), earlier_entries(&self.path)?);
        let obstacle = if was_interrupted { Some("the run was interrupted") } else { self.obstacle(&captured) };
        if let Some(obstacle) = obstacle {
            tell(format!("warning: {name} was not written: {obstacle}"));
            return Ok(None);
        }
        let not_replaced =
            |why: &str| format!("warning: {name} was not replaced: {why}; remove it to record this run all the same");
        if let Some(reason) = self.cut_short.get()
            && !earlier.is_empty()
        {
            tell(not_replaced(reason));
            return Ok(None);
        }
        if self.bytes.load(Relaxed) > MAX_BYTES {
            return Err(too_large(&self.path));
        }
        let (trials, visits) = (Trial::all(&entries), self.visits(&captured));
        let tests = suite.tests.iter().map(|test| secrets::mask(&test.name)).collect();
        let only_server = if let [only] = &suite.servers[..] { Some(only.name.as_str()) } else { None };
        let new = entries.into_iter().map(|(entry, _)| entry).collect();
        let Merged { entries, kept, failed } =
            Merge { visits: &visits, only_server, tests: &tests }.apply(earlier, new);
        if failed.len() == visits.len() {
            tell(not_replaced("no call that made a request succeeded"));
            return Ok(None);
        }
        for server in failed.iter().flatten() {
            tell(format!("warning: no call of `{server}` that made a request succeeded, so its earlier entries stay"));
        }
        Ok(Some(Draft { path: self.path.clone(), entries, kept, trials }))
    }

    fn warnings(&self, all: &[Captured<'_>]) -> BTreeSet<String> {
        let mut warnings = BTreeSet::new();
        for Captured { recorded, sent, received, .. } in all {
            let (request, site) = (&recorded.request, site(&recorded.request.url));
            if let Some(cause) = &locked(&recorded.reply).failure {
                warnings.insert(format!("{site} could not be reached: {cause}"));
            }
            for (what, body) in [("body of", sent), ("reply to", received)] {
                if let Some(fault) = &body.fault {
                    warnings.insert(format!("the {what} {} is not saved: it {fault}", request.name()));
                }
            }
        }
        for site in locked(&self.distrusted).iter() {
            warnings.insert(format!("the server refused mcpvouch's certificate for {site}"));
        }
        warnings
    }

    fn obstacle(&self, all: &[Captured<'_>]) -> Option<&'static str> {
        if locked(&self.started_servers).is_empty() {
            Some("no server started")
        } else if all.is_empty() {
            Some("no request of the server reached mcpvouch")
        } else if all.iter().all(|captured| captured.status.is_none()) {
            Some("no request got a reply")
        } else {
            None
        }
    }

    fn visits(&self, all: &[Captured<'_>]) -> HashMap<Option<String>, Visit> {
        let mut visits: HashMap<Option<String>, Visit> = HashMap::new();
        // A server may make a request and then fail to start.
        for server in all.iter().map(|captured| &captured.recorded.server) {
            visits.entry(server.clone()).or_default().made.insert(Part::OutsideCalls);
        }
        let started = locked(&self.started_servers);
        for server in started.iter() {
            visits.entry(server.clone()).or_default().made.insert(Part::OutsideCalls);
        }
        for (server, visit) in &mut visits {
            if !started.contains(server) {
                visit.broken.insert(Part::OutsideCalls);
            }
        }
        for (server, note) in locked(&self.calls).iter() {
            let part = Part::of_call(&note.call.tool, note.call.test.as_deref().map(secrets::mask).as_deref());
            let visit = visits.entry(server.clone()).or_default();
            if !locked(&note.outcome).has_reply {
                visit.broken.insert(part.clone());
            }
            visit.made.insert(part);
        }
        visits
    }
}

fn earlier_entries(path: &Path) -> Result<Vec<Value>> {
    if !path.is_file() {
        return Ok(Vec::new());
    }
    let refusal = || {
        Error::new(format!("{} is not a HAR file, and `--record` would replace it", path.display()))
            .help("name another file, or remove this one")
    };
    let text = files::read_text(path, MAX_BYTES).map_err(|_| refusal())?;
    if text.trim().is_empty() {
        return Ok(Vec::new());
    }
    if !matches!(format::read(path, &text), Ok(Some(_))) {
        return Err(refusal());
    }
    let mut har: Value = serde_json::from_str(&text).map_err(|_| refusal())?;
    let entries = serde_json::from_value(har["log"]["entries"].take()).map_err(|_| refusal())?;
    Ok(repeats::unfold(entries))
}
