//! Makes the calls of a server's new baseline: the old ones as they go now, and those that show what is new.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::background::without_background;
use super::candidates::{self, Candidate, Purpose};
use super::confirm::confirmed;
use super::pass::{Pass, Player, Step, Twist};
use super::settle::settle;
use crate::base::json;
use crate::baseline::{Call, Calls, Features, Kind, clock, differences, marks};
use crate::model::{Catalog, Failure, Tool};
use crate::run::explore;

/// Each start that gathers replies may show calls to drop, which changes the state for the others.
const MAX_GATHERINGS: usize = 4;
/// A call with more has no end of them, such as the pages of a list that is never over.
const MAX_REQUESTS: usize = 50;

pub struct Remade {
    pub calls: Calls,
    pub catalog: Catalog,
    /// The tools that have changed since the old baseline, or had no call in it.
    pub open: BTreeSet<String>,
}

/// `is_changed` says whether a tool is to get new calls although its old ones go as they did.
pub fn make(player: &Player<'_>, old: &Calls, is_changed: &dyn Fn(&Tool) -> bool) -> Result<Remade, Failure> {
    let mut steps: Vec<Step> = old.calls.iter().map(Step::kept).collect();
    let now = player.play(old, &steps, &Twist::default())?;
    let catalog = now.catalog.clone();
    let mut open = BTreeSet::new();
    for (name, tool) in &catalog {
        if is_changed(tool) || old.calls.iter().all(|call| call.tool != *name) {
            open.insert(name.clone());
        }
    }
    let (mut current, all_found) = (Vec::new(), confirmed(player, old, &steps, &now));
    for (index, (step, made)) in steps.iter_mut().zip(&now.made).enumerate() {
        let Some(live) = made.call().map(|live| without_background(live, old)) else { continue };
        let found = Vec::from_iter(all_found.iter().filter(|(own, _)| *own == index));
        if !found.is_empty() {
            open.insert(live.tool.clone());
        }
        // The server may have followed its API, which the upstream files know and the old reply does not.
        step.is_new = step.call.api.is_none() && found.iter().any(|(_, difference)| difference.kind == Kind::NowFails);
        if still_fits(&live, &catalog) {
            current.push(live);
        }
    }
    let mut fits =
        now.made.iter().zip(&old.calls).map(|(made, call)| still_fits(made.call().unwrap_or(call), &catalog));
    steps.retain(|_| fits.next().unwrap_or(true));

    let mut candidates = Vec::new();
    if !open.is_empty() {
        let log = explore::for_baseline(player.plan, player.target)?;
        let first = old.calls.last().map_or(1, |call| call.number + 1);
        candidates = candidates::of(player, &log, &Vec::from_iter(&current), &open, first);
    }
    let is_unchanged = open.iter().all(|tool| old.calls.iter().all(|call| call.tool != *tool));
    if is_unchanged && candidates.is_empty() && steps.len() == old.calls.len() {
        return Ok(Remade { calls: old.clone(), catalog, open });
    }
    let (steps, gathered) = gather(player, old, steps, candidates)?;
    Ok(Remade { calls: settle(player, old, steps, &gathered)?, catalog, open })
}

/// Whether the tool is still there, and still takes these arguments.
fn still_fits(call: &Call, catalog: &Catalog) -> bool {
    let Some(tool) = catalog.get(&call.tool) else { return false };
    let Some(schema) = tool.input().filter(|_| call.takes.is_empty() && !marks::is_incomplete(&call.arguments)) else {
        return true;
    };
    let declared = schema.document()["properties"].as_object().filter(|declared| !declared.is_empty());
    let mut names = call.arguments.as_object().into_iter().flatten().map(|(name, _)| name);
    let is_open = !schema.document()["additionalProperties"].as_object().is_none_or(|inner| inner.is_empty())
        || ["anyOf", "oneOf", "allOf", "patternProperties"]
            .iter()
            .any(|keyword| schema.document().get(keyword).is_some());
    (is_open || names.all(|name| declared.is_none_or(|declared| declared.contains_key(name))))
        && json::with_node(&call.arguments, |arguments| schema.conforms(arguments)).flatten() != Some(false)
}

/// Makes the old calls and then the candidates, and drops those that show nothing there.
fn gather(
    player: &Player<'_>,
    old: &Calls,
    kept: Vec<Step>,
    mut candidates: Vec<Candidate>,
) -> Result<(Vec<Step>, Pass), Failure> {
    for round in 1.. {
        let steps: Vec<Step> = kept.iter().chain(candidates.iter().map(|candidate| &candidate.step)).cloned().collect();
        let pass = player.play(old, &steps, &Twist::default())?;
        let useful = useful(&candidates, &pass, kept.len());
        if useful.len() == candidates.len() || round == MAX_GATHERINGS {
            return Ok((steps, pass));
        }
        candidates.retain(|candidate| useful.contains(&candidate.step.call.number));
    }
    unreachable!("the last round returns")
}

/// The numbers of the candidates to keep. The pass has `kept` old calls before them.
fn useful(candidates: &[Candidate], pass: &Pass, kept: usize) -> BTreeSet<usize> {
    let mut useful = BTreeSet::new();
    let mut by_tool: BTreeMap<&str, [Vec<&Call>; 2]> = BTreeMap::new();
    let mut latest: HashMap<(&str, String), &Call> = HashMap::new();
    for (index, made) in pass.made.iter().enumerate() {
        let (Some(call), Some((_, record))) = (made.call(), made.sample()) else { continue };
        let [shown, offered] = by_tool.entry(&call.tool).or_default();
        let before = latest.insert((&call.tool, call.arguments.to_string()), call);
        let Some(Candidate { step, purpose }) = index.checked_sub(kept).map(|place| &candidates[place]) else {
            shown.push(call);
            continue;
        };
        let is_whole = record.http.iter().all(|exchange| exchange.sent.is_whole() && exchange.received.is_whole());
        let is_changed = step.changes.is_empty() || record.http.iter().any(|exchange| !exchange.changes.is_empty());
        if !is_whole || !is_changed || call.requests.len() > MAX_REQUESTS {
            continue;
        }
        match purpose {
            Purpose::Feature => offered.push(call),
            Purpose::ReadAgain if before.is_some_and(|before| is_steady(before, call)) => {}
            Purpose::Source | Purpose::ReadAgain => {
                useful.insert(call.number);
                shown.push(call);
            }
        }
    }
    for (tool, [shown, offered]) in by_tool {
        if let Some(tool) = pass.catalog.get(tool) {
            useful.extend(
                Features::of_tool(tool).choose(&shown, &offered).into_iter().map(|index| offered[index].number),
            );
        }
    }
    useful
}

fn is_steady(before: &Call, after: &Call) -> bool {
    let mut before = before.clone();
    clock::mask(&mut before, "");
    differences(&before, after).is_empty()
}
