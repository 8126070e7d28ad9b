//! Chooses, from all the calls of an exploration, those that a baseline may keep, and adds those that it never makes.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Duration;

use indexmap::IndexMap;
use serde_json::{Value, json};

use super::pass::{Player, Step};
use crate::base::json::{self, leaves, pointer, text_of};
use crate::baseline::{Call, Features, Link, variants, view};
use crate::generate::{Role, Source};
use crate::model::{Edit, HttpExchange, ReplyEdit, Tool};
use crate::run::explore::{self, GeneratedCall};

/// A slower call is kept only if its tool has no other.
const SLOW: Duration = Duration::from_secs(2);
/// How many readers are called again after a write, and how often in all.
const READERS_AFTER_A_WRITE: usize = 8;
const MAX_READS_AFTER_WRITES: usize = 500;

pub struct Candidate {
    pub step: Step,
    pub purpose: Purpose,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// It shows something of its tool.
    Feature,
    /// A later call rests on it.
    Source,
    /// It may show what a write before it has done.
    ReadAgain,
}

/// How a candidate differs from the call in the log that it is made from.
enum Change {
    Arguments(Value),
    /// With what the API gives, in words.
    Reply(&'static str, ReplyEdit),
}

struct Log<'a> {
    made: &'a [GeneratedCall],
    calls: Vec<Call>,
}

/// `kept` are the calls that the baseline has already, as they go now. Only `open` tools get calls for their own sake.
/// The numbers start at `first`.
pub fn of(
    player: &Player<'_>,
    made: &[GeneratedCall],
    kept: &[&Call],
    open: &BTreeSet<String>,
    first: usize,
) -> Vec<Candidate> {
    let log = Log { made, calls: made.iter().map(|call| player.sample(&call.tool.name, &call.record)).collect() };
    let chosen = log.most_telling(kept, open);
    let mut purposes: BTreeMap<usize, Purpose> = chosen.iter().map(|index| (*index, Purpose::Feature)).collect();
    for index in (0..made.len()).rev() {
        if purposes.contains_key(&index) {
            purposes.extend(log.sources(index).0.into_iter().map(|source| (source, Purpose::Source)));
        }
    }
    let mut variants = log.variants(player, &chosen);
    // By the index in the log.
    let mut planned: Vec<(usize, Purpose, Option<Change>)> = Vec::new();
    let mut reads = 0;
    for (index, purpose) in &purposes {
        let others = variants.remove(index).unwrap_or_default().into_iter();
        let others = others.map(|arguments| (Purpose::Feature, Some(Change::Arguments(arguments))));
        let readers = if log.is_local_write(*index) { log.readers_after(*index, &purposes) } else { Vec::new() };
        for (purpose, change) in [(*purpose, None)].into_iter().chain(others) {
            planned.push((*index, purpose, change));
            if reads < MAX_READS_AFTER_WRITES {
                reads += readers.len();
                planned.extend(readers.iter().map(|reader| (*reader, Purpose::ReadAgain, None)));
            }
        }
    }
    // They come last, since a server may keep a changed reply.
    let mut of_tools = BTreeSet::new();
    for index in chosen.iter().copied().filter(|index| !log.calls[*index].fails) {
        let changes = changes(&made[index].record.http);
        if !changes.is_empty() && of_tools.insert(&log.calls[index].tool) {
            planned.extend(changes.into_iter().map(|change| (index, Purpose::Feature, Some(change))));
        }
    }

    let (mut numbers, mut candidates) = (BTreeMap::new(), Vec::new());
    for ((index, purpose, change), number) in planned.into_iter().zip(first..) {
        let mut takes = log.sources(index).1;
        takes.retain(|_, link| numbers.contains_key(&link.call));
        for link in takes.values_mut() {
            link.call = numbers[&link.call];
        }
        if purpose != Purpose::ReadAgain && change.is_none() {
            numbers.insert(index, number);
        }
        let mut call = Call { number, takes, requests: Vec::new(), ..log.calls[index].clone() };
        let mut changes = Vec::new();
        match change {
            Some(Change::Arguments(arguments)) => call.arguments = arguments,
            Some(Change::Reply(words, edit)) => (call.api, changes) = (Some(words.to_owned()), vec![edit]),
            None => {}
        }
        player.machine.mask_arguments(&mut call.arguments);
        candidates.push(Candidate { step: Step { call, is_new: true, changes }, purpose });
    }
    candidates
}

impl Log<'_> {
    fn is_usable(&self, index: usize) -> bool {
        let call = &self.made[index];
        call.was_sent && call.record.judged.failure.is_none() && call.record.arguments.is_object()
    }

    fn is_local_write(&self, index: usize) -> bool {
        let call = &self.calls[index];
        Role::of(&self.made[index].tool) != Role::Reader && !call.fails && call.requests.is_empty()
    }

    fn most_telling(&self, kept: &[&Call], open: &BTreeSet<String>) -> BTreeSet<usize> {
        let mut by_tool: IndexMap<&str, Vec<usize>> = IndexMap::new();
        for index in
            (0..self.calls.len()).filter(|index| self.is_usable(*index) && open.contains(&self.calls[*index].tool))
        {
            by_tool.entry(&self.calls[index].tool).or_default().push(index);
        }
        let mut chosen = BTreeSet::new();
        for (tool, mut indices) in by_tool {
            let is_quick = |index: &usize| self.made[*index].record.judged.duration < SLOW;
            if indices.iter().any(|index| is_quick(index) && !self.calls[*index].fails) {
                indices.retain(is_quick);
            } else if !indices.iter().any(is_quick) {
                indices.truncate(1);
            }
            let own: Vec<&Call> = kept.iter().copied().filter(|call| call.tool == tool).collect();
            let calls: Vec<&Call> = indices.iter().map(|index| &self.calls[*index]).collect();
            let features = Features::of_tool(&self.made[indices[0]].tool);
            chosen.extend(features.choose(&own, &calls).into_iter().map(|place| indices[place]));
        }
        chosen
    }

    /// Other arguments for the chosen call of each tool that has the most.
    fn variants(&self, player: &Player<'_>, chosen: &BTreeSet<usize>) -> BTreeMap<usize, Vec<Value>> {
        let rank = |index: usize| {
            let (call, mut given) = (&self.calls[index], 0);
            leaves(&call.arguments, &mut |_, leaf| given += usize::from(!leaf.is_null()));
            (!call.fails, !call.requests.is_empty(), given)
        };
        let mut fullest: BTreeMap<&str, usize> = BTreeMap::new();
        for index in chosen.iter().copied() {
            let best = fullest.entry(&self.calls[index].tool).or_insert(index);
            if rank(index) > rank(*best) {
                *best = index;
            }
        }
        let tools: IndexMap<&str, &Tool> = self.made.iter().map(|call| (&*call.tool.name, &*call.tool)).collect();
        let (plan, tools) = (player.plan, Vec::from_iter(tools.into_values()));
        let Ok(generator) = explore::generator_for(plan, &plan.settings.baseline_calls, player.target, &tools) else {
            return BTreeMap::new();
        };
        let mut all = BTreeMap::new();
        for index in fullest.into_values() {
            let (call, tool) = (&self.calls[index], &self.made[index].tool);
            let Some(schema) = tool.input() else { continue };
            let is_valid = |arguments: &Value| {
                let mut sent = arguments.clone();
                player.machine.localise(&mut sent);
                json::with_node(&sent, |node| schema.conforms(node)).flatten() == Some(true)
                    && generator.obeying(tool, sent.clone()) == sent
            };
            let mut varied = vec![variants::distinct(&call.arguments, &is_valid), variants::large(call, &is_valid)];
            if self.is_local_write(index) && Role::of(tool) == Role::Other {
                varied.extend(variants::edited(&call.arguments, &is_valid));
            }
            varied.retain(|arguments| *arguments != call.arguments);
            all.insert(index, varied);
        }
        all
    }

    /// The earlier calls that made what this one names, and the arguments that it takes from their results.
    fn sources(&self, index: usize) -> (Vec<usize>, BTreeMap<String, Link>) {
        let (mut sources, mut takes) = (Vec::new(), BTreeMap::new());
        for borrowed in &self.made[index].borrowed {
            let Some(value) = self.calls[index].arguments.pointer(&borrowed.pointer) else { continue };
            let link = |source: usize| Link::find(source, &self.calls[source].result, value);
            let was_given = |source: usize| view::holds(&self.calls[source].arguments, value);
            // What the API gave is kept with its reply, and is the same in every run.
            let is_local = |source: &usize| {
                let call = &self.calls[*source];
                !call.fails && (call.requests.is_empty() || !call.inputs().contains(&text_of(value)))
            };
            let maker = (0..index)
                .find(|source| self.is_local_write(*source) && (was_given(*source) || link(*source).is_some()));
            let teller = match borrowed.source {
                Source::Result(source, _) => Some(source).filter(is_local),
                Source::Text => (0..index).filter(is_local).find(|source| link(*source).is_some()),
                Source::Arguments => None,
            };
            sources.extend(maker.into_iter().chain(teller));
            if let Some(link) = teller.filter(|source| !was_given(*source)).and_then(link) {
                takes.insert(borrowed.pointer.clone(), link);
            }
        }
        (sources, takes)
    }

    /// For each reader, the call that is likeliest to show the write: one about the same thing, or else its first.
    fn readers_after(&self, write: usize, planned: &BTreeMap<usize, Purpose>) -> Vec<usize> {
        let mut best: IndexMap<&str, (usize, usize)> = IndexMap::new();
        for (index, call) in self.calls.iter().enumerate() {
            let is_reader = Role::of(&self.made[index].tool) == Role::Reader;
            if !is_reader || call.fails || !call.requests.is_empty() || self.made[index].record.judged.duration >= SLOW
            {
                continue;
            }
            let mut shared = 0;
            leaves(&call.arguments, &mut |_, leaf| {
                let written = &self.calls[write];
                shared += usize::from(view::holds(&written.arguments, leaf) || view::holds(&written.result, leaf));
            });
            let is_lister = call.arguments == json!({});
            let rank = if is_lister { usize::MAX } else { shared.min(2) };
            let is_better = best.get(call.tool.as_str()).is_none_or(|(known, _)| rank > *known);
            if is_better
                && self.sources(index).1.values().all(|link| link.call <= write && planned.contains_key(&link.call))
            {
                best.insert(&call.tool, (rank, index));
            }
        }
        best.sort_by(|_, (one, _), _, (other, _)| other.cmp(one));
        best.into_values().take(READERS_AFTER_A_WRITE).map(|(_, index)| index).collect()
    }
}

/// A 404 for the first request of a call, and an empty list in the last reply that has a list.
fn changes(http: &[HttpExchange]) -> Vec<Change> {
    let answered = || http.iter().filter(|exchange| (200..300).contains(&exchange.status));
    let edit = |exchange: &HttpExchange, edit| ReplyEdit { request: exchange.request.clone(), edit };
    let emptied = answered().rev().find_map(|exchange| {
        let pointer = first_list(exchange.body.as_deref()?)?;
        Some(Change::Reply("an empty list", edit(exchange, Edit::Set { pointer, value: json!([]) })))
    });
    let missing = answered().next().map(|exchange| Change::Reply("the status 404", edit(exchange, Edit::Status(404))));
    emptied.into_iter().chain(missing).collect()
}

/// The pointer of the shallowest list that has items.
fn first_list(body: &Value) -> Option<String> {
    let mut open = VecDeque::from([(String::new(), body)]);
    while let Some((at, value)) = open.pop_front() {
        match value {
            Value::Array(items) if !items.is_empty() => return Some(at),
            Value::Object(members) => {
                open.extend(members.iter().map(|(key, member)| (pointer::join(&at, key), member)))
            }
            _ => {}
        }
    }
    None
}
