//! Answers requests from HAR files.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::Path;
use std::sync::{Mutex, OnceLock, PoisonError};

use indexmap::{IndexMap, IndexSet};
use serde_json::Value;
use url::Url;

use super::body::BodyReader;
use super::entry::{self, Entry, Read};
use super::format::{self, Call, CallContext};
use super::index::{Index, Used};
use super::matching::{Given, Parameters, fits, fits_value, is_wildcard};
use crate::base::secrets::urls::mask_path;
use crate::base::{Error, Result, json};
use crate::model::{AnsweredBy, HttpExchange, Recorded};
use crate::upstream::message::{Request, site, without_credentials};
use crate::upstream::source::{Answer, Source};

/// How much of two requests is compared to find the nearest, and with how many on each side of it in the alphabet.
const COMPARED: usize = 200;
const NEIGHBOURS: usize = 32;

#[derive(Default)]
pub struct Recording {
    entries: Vec<Entry>,
    /// Made on first use, when all files have been added.
    index: OnceLock<Index>,
    sites: HashSet<String>,
    /// The first entry of each method and path.
    by_heading: BTreeMap<String, usize>,
    /// The methods and paths of the entries whose body was not saved.
    unsaved: HashSet<String>,
    /// By the index of its file and its note, the entries of each call.
    calls: IndexMap<(usize, Call), Vec<usize>>,
    /// The indices of the calls by their tool and arguments, which are `None` if they hold a mask.
    calls_by_input: HashMap<(String, Option<Value>), Vec<usize>>,
    /// For each file, the command that records it again.
    commands: Vec<String>,
    /// All lanes share this, since a call may come again in another.
    replayed_calls: Mutex<HashSet<usize>>,
}

/// How far one lane has come through the recording.
#[derive(Default)]
pub struct Progress {
    used: Used,
    /// By tool and arguments, the entries that the call got when it was last made.
    last_served: HashMap<(String, Value), Vec<usize>>,
    turn: Turn,
}

/// The call that is under way.
#[derive(Default)]
struct Turn {
    /// `None` for a repeat, which leaves no trace.
    key: Option<(String, Value)>,
    is_repeat: bool,
    given: Given,
    /// The entries that were recorded for it.
    own: Vec<usize>,
    own_index: Index,
    used: Used,
    served: Vec<usize>,
}

/// A recording, from where one lane has come to in it.
pub struct Replay<'a> {
    pub recording: &'a Recording,
    pub progress: &'a mut Progress,
}

impl Source for Replay<'_> {
    fn answer(&mut self, request: &Request) -> Option<Answer> {
        self.recording.answer(request, self.progress)
    }
}

impl Progress {
    pub fn end_call(&mut self) {
        let Turn { key, served, .. } = std::mem::take(&mut self.turn);
        if let Some(key) = key
            && !served.is_empty()
        {
            self.last_served.insert(key, served);
        }
    }
}

impl Recording {
    /// Says whether the text is a HAR file. With a `server`, the entries of other servers are left out.
    /// `command` gives the command that records it again, from the tools whose generated calls it holds.
    pub fn add(
        &mut self,
        path: &Path,
        text: &str,
        server: Option<&str>,
        command: impl FnOnce(&[&str]) -> String,
    ) -> Result<bool> {
        let Some(log) = format::read(path, text)? else { return Ok(false) };
        let mut bodies = BodyReader::new(path, log.creator["name"].as_str().unwrap_or_default());
        let is_wanted = |its: &Option<String>| server.is_none() || its.is_none() || its.as_deref() == server;
        let (had, mut has_unusable, mut by_id) = (self.entries.len(), false, HashMap::new());
        for (number, written) in (1..).zip(log.entries) {
            let unreadable =
                |fault: String| Error::new(format!("entry {number} of {} cannot be read: {fault}", path.display()));
            let mut index = None;
            if let Some(response) = written.response
                && is_wanted(&written.server)
            {
                index = self.add_entry(Entry::read(written.request, response, &mut bodies).map_err(unreadable)?);
                has_unusable |= index.is_none();
            }
            self.add_to_call(written.call, index);
            if let Some(id) = written.id {
                by_id.insert(id, index);
            }
            for repeat in written.repeats {
                let Some(index) = by_id.get(&repeat.of) else {
                    return Err(unreadable(format!(
                        "it repeats the `_id` {:?}, which no earlier entry has",
                        json::cut(&repeat.of, 40)
                    )));
                };
                if is_wanted(&repeat.server) {
                    self.add_to_call(repeat.call, *index);
                }
            }
        }
        if has_unusable && self.entries.len() == had {
            return Err(Error::new(format!("{} holds no reply that can be replayed", path.display()))
                .help("save it with the replies' content, or make one with `--record`"));
        }
        let generated = self.calls.keys().filter(|(file, call)| *file == self.commands.len() && call.test.is_none());
        let tools: IndexSet<&str> = generated.map(|(_, call)| call.tool.as_str()).collect();
        self.commands.push(command(&Vec::from_iter(tools)));
        Ok(true)
    }

    /// Gives its index, if it can be replayed.
    fn add_entry(&mut self, read: Read) -> Option<usize> {
        match read {
            Read::Usable(entry) => {
                let index = self.entries.len();
                self.sites.insert(site(&entry.request.url));
                self.by_heading.entry(heading(&entry.request)).or_insert(index);
                self.entries.push(*entry);
                Some(index)
            }
            Read::Unsaved(request) => {
                self.sites.insert(site(&request.url));
                self.unsaved.insert(heading(&request));
                None
            }
            Read::Useless => None,
        }
    }

    fn add_to_call(&mut self, call: Option<Call>, entry: Option<usize>) {
        let (Some(call), Some(entry)) = (call, entry) else { return };
        let key = (self.commands.len(), call);
        if !self.calls.contains_key(&key) {
            let Call { tool, arguments, .. } = &key.1;
            let arguments = if has_wildcard(arguments) { None } else { Some(arguments.clone()) };
            self.calls_by_input.entry((tool.clone(), arguments)).or_default().push(self.calls.len());
        }
        self.calls.entry(key).or_default().push(entry);
    }

    /// The ports on loopback that it was made against.
    pub fn loopback_ports(&self) -> BTreeSet<u16> {
        self.sites.iter().filter_map(|site| site.strip_prefix("localhost:")?.parse().ok()).collect()
    }

    pub fn names(&self, url: &Url) -> bool {
        let site = site(url);
        self.sites.contains(&site) || self.sites.iter().any(|known| fits(known, &site))
    }

    /// A call whose arguments held a secret of the user's cannot be made again from the file alone.
    pub fn repeatable_calls(&self) -> impl Iterator<Item = (&str, &Value)> {
        let calls = self.calls.keys().map(|(_, call)| (call.tool.as_str(), &call.arguments));
        calls.filter(|(_, arguments)| !has_wildcard(arguments))
    }

    pub fn begin(&self, context: CallContext<'_>, progress: &mut Progress) -> Recorded {
        let chosen = self.choose_call(context).and_then(|index| self.calls.get_index(index));
        let key = (context.tool.to_owned(), context.arguments.clone());
        let own = match (progress.last_served.get(&key), chosen) {
            (Some(last_time), _) if context.is_repeat => last_time.clone(),
            (_, Some((_, entries))) => entries.clone(),
            _ => Vec::new(),
        };
        progress.turn = Turn {
            own_index: Index::of(&self.entries, &own, true),
            own,
            key: if context.is_repeat { None } else { Some(key) },
            is_repeat: context.is_repeat,
            given: Given::of(context.arguments),
            ..Turn::default()
        };
        let Some(((file, call), entries)) = chosen else {
            return Recorded { command: self.commands.first().cloned(), ..Recorded::default() };
        };
        Recorded {
            succeeded: Some(call.succeeded),
            returned: call.returned,
            needs_secret: call.needs_secret,
            hosts: self.hosts(entries),
            command: self.commands.get(*file).cloned(),
        }
    }

    /// Of several recordings of one call, a test gets its own, and otherwise each comes in its turn.
    fn choose_call(&self, context: CallContext<'_>) -> Option<usize> {
        let mut replayed = self.replayed_calls.lock().unwrap_or_else(PoisonError::into_inner);
        let mut ranked = Vec::new();
        for arguments in [Some(context.arguments.clone()), None] {
            for &index in self.calls_by_input.get(&(context.tool.to_owned(), arguments)).into_iter().flatten() {
                let ((_, call), _) = self.calls.get_index(index)?;
                if fits_value(&call.arguments, context.arguments) {
                    let is_anothers = call.test.as_deref() != context.test;
                    ranked.push((is_anothers, turn_of(index, context.is_repeat || replayed.contains(&index)), index));
                }
            }
        }
        let (.., index) = ranked.into_iter().min()?;
        if !context.is_repeat {
            replayed.insert(index);
        }
        Some(index)
    }

    fn hosts(&self, entries: &[usize]) -> Vec<String> {
        let hosts: IndexSet<&str> =
            entries.iter().filter_map(|index| self.entries[*index].request.url.host_str()).collect();
        hosts.into_iter().map(str::to_owned).collect()
    }

    /// The same request in recorded order, the call's own first, or else the most alike on its path.
    fn answer(&self, request: &Request, progress: &mut Progress) -> Option<Answer> {
        let (place, parameters) = (entry::place(&request.url), Parameters::of(request));
        let Progress { used, turn, .. } = progress;
        let all = self.index.get_or_init(|| Index::of(&self.entries, &Vec::from_iter(0..self.entries.len()), false));
        // Only within one call is a date or a UUID in a path sure to stand for the same thing.
        let own = turn.own_index.candidates(&request.method, &place, &parameters, &mut turn.used);
        let others = all.candidates(&request.method, &place, &parameters, used);
        let rank = |&index: &usize| {
            let (entry, is_own) = (&self.entries[index], own.contains(&index));
            let mut difference = entry.parameters().difference(&parameters, &turn.given);
            difference.volatile += usize::from(!fits(&entry.place, &place));
            let is_used = if is_own { turn.used.contains(index) } else { used.contains(index) };
            let is_other = difference.telling > 0;
            // Another request's error says least of what this one would get.
            let is_anothers_error = is_other && !is_own && !entry.response.status.is_success();
            ((is_other, !is_own, is_anothers_error, difference, turn_of(index, is_used)), index)
        };
        let ((is_other, ..), index) = own.union(&others).map(rank).min()?;
        if !turn.is_repeat {
            used.insert(index);
        }
        if turn.used.insert(index) {
            turn.served.push(index);
        }
        let entry = &self.entries[index];
        let (body, placeholders) = entry.parsed().clone();
        let mut exchange =
            request.exchange(AnsweredBy::Recording { is_same_request: !is_other }, entry.response.status);
        if is_other {
            exchange.differences = entry.parameters().differences_in_words(&parameters, &turn.given);
        }
        Some(Answer { response: entry.response.clone(), exchange: HttpExchange { body, placeholders, ..exchange } })
    }

    /// What the call asked for when it was recorded and has not asked for now, or else the most alike.
    pub fn nearest(&self, request: &Request, progress: &Progress) -> Option<String> {
        let (asked, turn) = (heading(request), &progress.turn);
        if self.unsaved.contains(&asked) {
            return Some("this very request, but the file lacks the body of its reply".to_owned());
        }
        let mut candidates: Vec<&usize> =
            turn.own.iter().filter(|own| !turn.used.contains(**own)).take(2 * NEIGHBOURS).collect();
        if candidates.is_empty() {
            let before = self.by_heading.range(..asked.clone()).rev().take(NEIGHBOURS);
            let after = self.by_heading.range(asked.clone()..).take(NEIGHBOURS);
            candidates = before.chain(after).map(|(_, index)| index).collect();
            candidates.sort();
        }
        let start = |heading: &str| -> String { heading.chars().take(COMPARED).collect() };
        let requests = candidates.into_iter().map(|index| &self.entries[*index].request);
        let nearest = requests.min_by_key(|other| strsim::levenshtein(&start(&asked), &start(&heading(other))))?;
        Some(json::cut(&format!("{} {}", nearest.method, mask_path(without_credentials(&nearest.url).as_str())), 400))
    }
}

/// The method, the host and the path.
fn heading(request: &Request) -> String {
    format!("{} {}", request.method, entry::place(&request.url))
}

fn has_wildcard(value: &Value) -> bool {
    match value {
        Value::String(text) => is_wildcard(text),
        Value::Array(items) => items.iter().any(has_wildcard),
        Value::Object(members) => members.values().any(has_wildcard),
        _ => false,
    }
}

/// Sorts the first that is unused to the front, and once all are used, the last.
fn turn_of(index: usize, is_used: bool) -> usize {
    if is_used { usize::MAX - index } else { index }
}
