//! Finds the hosts that a server asks for its own ends, as with telemetry and checks for updates.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::pass::{Pass, Player, Step, Twist};
use crate::base::json::leaves;
use crate::baseline::{Call, Calls, Part, ReplySource, Weight, differences};
use crate::model::{Failure, is_telemetry, is_write};

/// A shorter argument may be in any request by chance.
const SHORTEST_TELLING: usize = 4;

/// A host belongs to the calls if a file answers for it, or if a result changes when it fails. So does one that is no
/// known telemetry, if each start asks it alike: with an argument, as a call's only host for several things, or for one tool's writes.
/// `masked` are the steps' calls, with what is known of their noise.
pub fn hosts(
    player: &Player<'_>,
    kept: &Calls,
    steps: &[Step],
    passes: [&Pass; 2],
    masked: &[Option<Call>],
) -> Result<BTreeSet<String>, Failure> {
    let [first, second] = passes.map(targets_by_host);
    let mut undecided: BTreeSet<String> = first.keys().chain(second.keys()).cloned().collect();
    let calls = Vec::from_iter(passes[0].made.iter().filter_map(|made| made.call()));
    for call in &calls {
        for request in &call.requests {
            let targets = &first[&request.host];
            let is_steady = second.get(&request.host).is_some_and(|again| again.len() == targets.len());
            let is_alone = call.requests.iter().all(|other| other.host == request.host);
            let is_varied = is_alone && targets.iter().map(|(_, target)| target).collect::<HashSet<_>>().len() > 1;
            let (sent, mut has_argument) = (request.to_value().to_string(), false);
            leaves(&call.arguments, &mut |_, leaf| {
                has_argument |= leaf.as_str().is_some_and(|text| text.len() >= SHORTEST_TELLING && sent.contains(text));
            });
            // What a server does once, it does in its first call.
            let is_own_write = is_write(&request.method)
                && second.get(&request.host) == Some(targets)
                && calls.iter().all(|other| {
                    let asks = other.requests.iter().any(|own| own.host == request.host);
                    !asks || (other.tool == call.tool && other.number != calls[0].number)
                });
            let is_meant = is_steady && (has_argument || is_varied || is_own_write);
            if !request.is_answered_by(ReplySource::MadeUp) || (is_meant && !is_telemetry(&request.host, &request.path))
            {
                undecided.remove(&request.host);
            }
        }
    }
    // What the baseline has decided stays so.
    for request in kept.calls.iter().flat_map(|call| &call.requests) {
        undecided.remove(&request.host);
    }
    let mut background = kept.background_hosts.clone();
    for host in undecided.difference(&kept.background_hosts) {
        let twist = Twist { failing_hosts: BTreeSet::from([host.clone()]), ..Twist::default() };
        let Ok(pass) = player.play(kept, steps, &twist) else { continue };
        let mut compared = masked.iter().zip(&pass.made).filter_map(|(call, made)| call.as_ref().zip(made.call()));
        let is_needed = compared.any(|(call, live)| {
            let of_result = differences(call, live).into_iter().filter(|difference| difference.part == Part::Result);
            of_result.into_iter().any(|difference| call.fails || difference.weight() > Weight::Outdates)
        });
        if !is_needed {
            background.insert(host.clone());
        }
    }
    Ok(background)
}

/// Each request as the number of its call, and its method and path.
fn targets_by_host(pass: &Pass) -> BTreeMap<String, Vec<(usize, String)>> {
    let mut by_host: BTreeMap<String, Vec<(usize, String)>> = BTreeMap::new();
    for call in pass.made.iter().filter_map(|made| made.call()) {
        for request in &call.requests {
            by_host.entry(request.host.clone()).or_default().push((call.number, request.target()));
        }
    }
    by_host
}

pub fn without_background(live: &Call, kept: &Calls) -> Call {
    let mut call = live.clone();
    call.requests.retain(|request| !kept.background_hosts.contains(&request.host));
    call
}
