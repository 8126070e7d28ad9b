//! Answers requests from HAR files.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use indexmap::{IndexMap, IndexSet};
use serde_json::Value;
use url::Url;

use super::entry::{self, Entry};
use super::format::{self, CREATOR, Call, CallContext};
use super::matching::{Given, Parameters, fits, fits_value, steady};
use crate::base::{Error, Result, json, secrets};
use crate::model::{AnsweredBy, HttpExchange, Recorded};
use crate::upstream::message::{Request, site, without_credentials};
use crate::upstream::source::{Answer, Source};

/// How much of two requests is compared to find the nearest.
const COMPARED: usize = 200;

#[derive(Default)]
pub struct Recording {
    entries: Vec<Entry>,
    sites: HashSet<String>,
    by_place: HashMap<String, Vec<usize>>,
    /// The entries with a secret in their path.
    masked: Vec<usize>,
    /// By the index of its file and its note, the entries of each call.
    calls: IndexMap<(usize, Call), Vec<usize>>,
    /// For each file, the command that records it again.
    commands: Vec<String>,
    /// All lanes share this, since a call may come again in another.
    replayed_calls: Mutex<HashSet<usize>>,
}

/// How far one lane has come through the recording.
#[derive(Default)]
pub struct Progress {
    used: HashSet<usize>,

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
        self.last_served.extend(key.filter(|_| !served.is_empty()).map(|key| (key, served)));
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
        let is_ours = log.creator["name"] == CREATOR;
        let (had, mut has_unusable) = (self.entries.len(), false);
        for (number, written) in (1..).zip(log.entries) {
            let is_anothers = server.zip(written.server.as_deref()).is_some_and(|(server, its)| server != its);
            let Some(response) = written.response.filter(|_| !is_anothers) else { continue };
            let entry = Entry::of(written.request, response, is_ours)
                .map_err(|fault| Error::new(format!("entry {number} of {} cannot be read: {fault}", path.display())))?;
            has_unusable |= entry.is_none();
            let (Some(entry), index) = (entry, self.entries.len()) else { continue };
            self.sites.insert(site(&entry.request.url));
            match entry.place.contains(secrets::MASK) {
                true => self.masked.push(index),
                false => self.by_place.entry(entry.place.clone()).or_default().push(index),
            }
            if let Some(call) = written.call {
                self.calls.entry((self.commands.len(), call)).or_default().push(index);
            }
            self.entries.push(entry);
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

    /// The ports on loopback that it was made against.
    pub fn loopback_ports(&self) -> BTreeSet<u16> {
        self.sites.iter().filter_map(|site| site.strip_prefix("localhost:")?.parse().ok()).collect()
    }

    pub fn names(&self, url: &Url) -> bool {
        let site = site(url);
        self.sites.contains(&site) || self.sites.iter().any(|known| fits(known, &site))
    }

    /// A call whose arguments held a secret cannot be made again from the file alone.
    pub fn repeatable_calls(&self) -> impl Iterator<Item = (&str, &Value)> {
        let calls = self.calls.keys().map(|(_, call)| (call.tool.as_str(), &call.arguments));
        calls.filter(|(_, arguments)| !arguments.to_string().contains(secrets::MASK))
    }

    /// Of several recordings of one call, a test gets its own, and otherwise each comes in its turn.
    pub fn begin(&self, context: CallContext<'_>, progress: &mut Progress) -> Recorded {
        let mut replayed = self.replayed_calls.lock().unwrap_or_else(PoisonError::into_inner);
        let same =
            self.calls.iter().enumerate().filter(|(_, ((_, call), _))| {
                call.tool == context.tool && fits_value(&call.arguments, context.arguments)
            });
        let chosen = same.min_by_key(|(index, ((_, call), _))| {
            let is_anothers = call.test.as_deref() != context.test;
            (is_anothers, turn_of(*index, context.is_repeat || replayed.contains(index)))
        });
        let key = (context.tool.to_owned(), context.arguments.clone());
        let last_time = progress.last_served.get(&key).filter(|_| context.is_repeat);
        progress.turn = Turn {
            own: last_time.or(chosen.map(|(_, (_, entries))| entries)).cloned().unwrap_or_default(),
            key: Some(key).filter(|_| !context.is_repeat),
            is_repeat: context.is_repeat,
            given: Given::of(context.arguments),
            served: Vec::new(),
        };
        replayed.extend(chosen.filter(|_| !context.is_repeat).map(|(index, _)| index));
        let noted = chosen.map(|(_, (noted, _))| noted);
        Recorded {
            succeeded: noted.map(|(_, call)| call.succeeded),
            returned: noted.and_then(|(_, call)| call.returned),
            hosts: chosen.map(|(_, (_, entries))| self.hosts(entries)).unwrap_or_default(),
            command: self.commands.get(noted.map_or(0, |(file, _)| *file)).cloned(),
        }
    }

    fn hosts(&self, entries: &[usize]) -> Vec<String> {
        let hosts: IndexSet<&str> =
            entries.iter().filter_map(|index| self.entries[*index].request.url.host_str()).collect();
        hosts.into_iter().map(str::to_owned).collect()
    }

    /// The same request in recorded order, the call's own first, or else the most alike on its path.
    fn answer(&self, request: &Request, progress: &mut Progress) -> Option<Answer> {
        let (place, parameters, turn) = (entry::place(&request.url), Parameters::of(request), &progress.turn);
        let on_path = self.by_place.get(&place).into_iter().flatten();
        let behind_mask = self.masked.iter().filter(|index| fits(&self.entries[**index].place, &place));
        // Only within one call is a date or a UUID in a path sure to stand for the same thing.
        let steady_place = steady(&place);
        let on_another_day = turn.own.iter().filter(|index| steady(&self.entries[**index].place) == steady_place);
        let candidates = on_path.chain(behind_mask).chain(on_another_day).copied();
        let ranked = candidates.filter(|index| self.entries[*index].request.method == request.method).map(|index| {
            let entry = &self.entries[index];
            let mut difference = entry.parameters().difference(&parameters, &turn.given);
            difference.volatile += usize::from(!fits(&entry.place, &place));
            let is_own = turn.own.contains(&index);
            let is_used = if is_own { turn.served.contains(&index) } else { progress.used.contains(&index) };
            // Another request's error says least of what this one would get.
            let is_anothers_error = difference.telling > 0 && !is_own && !entry.response.status.is_success();
            let is_other = difference.telling > 0;
            ((is_other, !is_own, is_anothers_error, difference, turn_of(index, is_used)), index)
        });
        let ((is_other, ..), index) = ranked.min()?;
        if !turn.is_repeat {
            progress.used.insert(index);
        }
        if !progress.turn.served.contains(&index) {
            progress.turn.served.push(index);
        }
        let entry = &self.entries[index];
        let (body, placeholders) = entry.parsed().clone();
        let mut exchange =
            request.exchange(AnsweredBy::Recording { is_same_request: !is_other }, entry.response.status);
        if is_other {
            exchange.differences = entry.parameters().differences_in_words(&parameters, &progress.turn.given);
        }
        Some(Answer { response: entry.response.clone(), exchange: HttpExchange { body, placeholders, ..exchange } })
    }

    /// What the call asked for when it was recorded and has not asked for now, or else the most alike.
    pub fn nearest(&self, request: &Request, progress: &Progress) -> Option<String> {
        let start = |request: &Request, place: &str| -> String {
            request.method.as_str().chars().chain(place.chars()).take(COMPARED).collect()
        };
        let asked = start(request, &entry::place(&request.url));
        let left: Vec<usize> =
            progress.turn.own.iter().copied().filter(|own| !progress.turn.served.contains(own)).collect();
        let candidates = if left.is_empty() { (0..self.entries.len()).collect() } else { left };
        let mut seen = HashSet::new();
        let entries = candidates.into_iter().map(|index| &self.entries[index]);
        let distinct = entries.filter(|entry| seen.insert((&entry.request.method, &entry.place)));
        let nearest = distinct.min_by_key(|entry| strsim::levenshtein(&asked, &start(&entry.request, &entry.place)))?;
        Some(json::cut(&format!("{} {}", nearest.request.method, without_credentials(&nearest.request.url)), 400))
    }
}

/// Sorts the first that is unused to the front, and once all are used, the last.
fn turn_of(index: usize, is_used: bool) -> usize {
    if is_used { usize::MAX - index } else { index }
}
