//! The traffic of a run that is being recorded, and the file that it becomes.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::io::Read as _;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use base64::Engine as _;
use hyper::StatusCode;
use hyper::header::HeaderMap;
use serde_json::{Value, json};
use url::Url;

use super::format::{Asker, CREATOR, Call, MAX_BYTES};
use super::likeness::{Given, Parameters, steady};
use super::redact::{IsGiven, Learned, Redactor, is_secret_header, mask_name};
use crate::base::{Error, Result, files, json, secrets};
use crate::upstream::message::{Request, header, site};

/// Parts of the names of headers that differ in every reply, or that only a browser reads.
const IDLE_HEADERS: [&str; 14] = [
    "cookie",
    "request-id",
    "requestid",
    "trace",
    "correlation",
    "cf-",
    "x-amz-cf-",
    "x-cache",
    "timing",
    "x-timer",
    "x-runtime",
    "x-served-by",
    "report",
    "security",
];
const IDLE_NAMES: [&str; 7] = ["date", "age", "expires", "via", "nel", "alt-svc", "content-encoding"];

pub struct Tape {
    path: PathBuf,
    takes: Mutex<Vec<Arc<Take>>>,
    calls: AtomicUsize,
    bytes: Arc<AtomicUsize>,
    has_shaken_hands: AtomicBool,
    distrusted: Mutex<BTreeSet<String>>,
}

pub struct CallNote {
    /// Tests come first, and no lane can overtake another.
    order: (bool, usize, usize),
    call: Call,
    succeeded: AtomicBool,
}

/// A request, and as much of its reply as has come.
pub struct Take {
    server: Option<String>,
    note: Option<Arc<CallNote>>,
    request: Request,
    reply: Mutex<Reply>,
    bytes: Arc<AtomicUsize>,
}

#[derive(Default)]
struct Reply {
    status: Option<StatusCode>,
    headers: HeaderMap,
    body: Vec<u8>,
    failure: Option<String>,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl CallNote {
    pub fn set_outcome(&self, is_success: bool) {
        self.succeeded.store(is_success, Relaxed);
    }
}

impl Take {
    pub fn fail(&self, cause: &str) {
        locked(&self.reply).failure = Some(cause.to_owned());
    }

    pub fn begin_reply(&self, status: StatusCode, headers: &HeaderMap) {
        *locked(&self.reply) = Reply { status: Some(status), headers: headers.clone(), ..Reply::default() };
    }

    pub fn extend_reply(&self, chunk: &[u8]) {
        if self.bytes.fetch_add(chunk.len(), Relaxed) <= MAX_BYTES {
            locked(&self.reply).body.extend(chunk);
        }
    }
}

impl Tape {
    /// A file that cannot be written is refused before the API is called for nothing.
    pub fn new(path: &Path) -> Result<Self> {
        files::check_writable(path)?;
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

/// A body as text. One that is not UTF-8 has a character for each byte, so that it can be masked too.
struct Body {
    text: String,
    is_binary: bool,
}

impl Body {
    /// Some APIs compress unasked. What cannot be unpacked cannot be masked, and is left out.
    fn of(bytes: &[u8], headers: &HeaderMap) -> Self {
        let mut reader: Box<dyn std::io::Read> = match &*header(headers, "content-encoding").to_lowercase() {
            "" | "identity" | "utf-8" => Box::new(bytes),
            "gzip" | "x-gzip" => Box::new(flate2::read::MultiGzDecoder::new(bytes)),
            "deflate" => Box::new(flate2::read::ZlibDecoder::new(bytes)),
            _ => Box::new(std::io::empty()),
        };
        let mut plain = Vec::new();
        let _ = reader.by_ref().take(MAX_BYTES as u64 + 1).read_to_end(&mut plain);
        match String::from_utf8(plain) {
            Ok(text) => Self { text, is_binary: false },
            Err(error) => Self { text: error.as_bytes().iter().copied().map(char::from).collect(), is_binary: true },
        }
    }

    fn written(
        &self,
        headers: &HeaderMap,
        encoding_key: &str,
        redactor: &Redactor,
        is_given: IsGiven<'_>,
    ) -> (Value, usize) {
        let text = redactor.body(&self.text, is_given);
        let mut content = json!({"mimeType": redactor.plain(header(headers, "content-type"), is_given)});
        let size = if self.is_binary { text.chars().count() } else { text.len() };
        content["text"] = if self.is_binary {
            content[encoding_key] = "base64".into();
            base64::engine::general_purpose::STANDARD.encode(Vec::from_iter(text.chars().map(|byte| byte as u8))).into()
        } else {
            text.into()
        };
        (content, size)
    }
}

/// What came outside any call is first. Within a call, requests may race, so they are sorted.
fn entries(takes: &[Arc<Take>]) -> Result<Vec<Value>> {
    let mut takes: Vec<&Take> = takes.iter().map(Arc::as_ref).collect();
    takes.sort_by_cached_key(|take| {
        let Request { method, url, .. } = &take.request;
        let parameters = Parameters::of(&take.request);
        let request = (site(url), steady(url.path()), method.to_string(), format!("{:?}", parameters.steady()));
        (take.note.as_ref().map(|note| note.order), take.server.clone(), request)
    });
    let mut learned = Learned::default();
    let mut prepared = Vec::new();
    for take in takes {
        let (request, reply) = (&take.request, locked(&take.reply));
        let given = take.note.as_ref().map(|note| Given::of(&note.call.arguments)).unwrap_or_default();
        let bodies = [Body::of(&request.body, &request.headers), Body::of(&reply.body, &reply.headers)];
        [&request.headers, &reply.headers].into_iter().for_each(|headers| learned.add_headers(headers));
        for text in [request.url.as_str(), &bodies[0].text, &bodies[1].text] {
            learned.add_text(text, &|value| given.has(value));
        }
        prepared.push((take, given, bodies));
    }
    let redactor = learned.redactor().map_err(|_| Error::new("the recording has too many secrets to mask"))?;
    let mut turns: HashMap<_, Vec<_>> = HashMap::new();
    let mut outside_calls = HashSet::new();
    let mut entries = Vec::new();
    for (take, given, bodies) in prepared {
        let is_given = |value: &str| given.has(value);
        let mut entry = json!({});
        take.server.iter().for_each(|server| entry["_server"] = server.as_str().into());
        if let Some(note) = &take.note {
            let turns = turns.entry((&take.server, &note.call)).or_default();
            turns.extend((turns.last() != Some(&note.order)).then_some(note.order));
            let arguments = serde_json::from_str(&redactor.body(&note.call.arguments.to_string(), &is_given));
            entry["_call"] = json!(Call {
                tool: note.call.tool.clone(),
                arguments: arguments.unwrap_or_default(),
                succeeded: note.succeeded.load(Relaxed),
                test: note.call.test.as_deref().map(secrets::mask),
                repeat: Some(turns.len() - 1).filter(|earlier| *earlier > 0),
            });
        }
        write_exchange(&mut entry, take, &bodies, &redactor, &is_given);
        // Each start of the server makes the same requests again.
        if take.note.is_some()
            || outside_calls.insert((
                take.server.clone(),
                entry["request"].clone(),
                entry["response"]["content"].clone(),
            ))
        {
            entries.push(entry);
        }
    }
    Ok(entries)
}

/// HAR demands times. They are all zero, so that a new recording differs only where the API did.
fn write_exchange(entry: &mut Value, take: &Take, [sent, got]: &[Body; 2], redactor: &Redactor, is_given: IsGiven<'_>) {
    let (request, reply) = (&take.request, locked(&take.reply));
    let pair = |name: &str, value: &str| json!({"name": name, "value": value});
    let origin = mask_name(&request.url.origin().ascii_serialization());
    let target = redactor.plain(&request.url[url::Position::BeforePath..url::Position::AfterQuery], is_given);
    let query = url::form_urlencoded::parse(target.split_once('?').unwrap_or_default().1.as_bytes());
    entry["request"] = json!({
        "method": request.method.as_str(), "url": origin + &target, "httpVersion": "HTTP/1.1", "cookies": [], "headers": [],
        "queryString": Value::from_iter(query.map(|(name, value)| pair(&name, &value))), "headersSize": -1, "bodySize": -1,
    });
    if !request.body.is_empty() {
        entry["request"]["postData"] = sent.written(&request.headers, "_encoding", redactor, is_given).0;
    }
    let is_idle = |name: &str| IDLE_NAMES.contains(&name) || IDLE_HEADERS.iter().any(|part| name.contains(part));
    let value = |name: &str, value: &[u8]| match is_secret_header(name) {
        true => secrets::MASK.to_owned(),
        false => redactor.plain(&String::from_utf8_lossy(value), is_given),
    };
    let mut headers = Vec::from_iter(reply.headers.iter().map(|(name, text)| (name.as_str(), text.as_bytes())));
    headers.retain(|(name, _)| !is_idle(name));
    headers.sort_by_key(|(name, _)| *name);
    let (mut content, size) = got.written(&reply.headers, "encoding", redactor, is_given);
    content["size"] = size.into();
    entry["response"] = json!({
        "status": reply.status.map_or(0, |status| status.as_u16()),
        "statusText": reply.status.and_then(|status| status.canonical_reason()).unwrap_or_default(),
        "httpVersion": "HTTP/1.1", "cookies": [],
        "headers": Value::from_iter(headers.into_iter().map(|(name, text)| pair(name, &value(name, text)))),
        "content": content, "redirectURL": value("location", header(&reply.headers, "location").as_bytes()),
        "headersSize": -1, "bodySize": -1,
    });
    (entry["startedDateTime"], entry["time"]) = ("1970-01-01T00:00:00.000Z".into(), 0.into());
    (entry["cache"], entry["timings"]) = (json!({}), json!({"send": 0, "wait": 0, "receive": 0}));
}
