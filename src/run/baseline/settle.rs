//! Turns the calls that a new baseline is to keep into what it stores: with their replies, and without their noise.

use std::collections::{BTreeMap, HashMap};

use super::background::{self, without_background};
use super::pass::{Made, Pass, Player, Step, Twist};
use crate::baseline::noise::{self, Extent};
use crate::baseline::{Call, Calls, Request, clock, differences, marks, redact};
use crate::config::Target;
use crate::model::{Catalog, Endpoint, Failure};

/// What the next pull request will do to the checkout. It runs in the sandbox, so nothing of it lasts.
const NEXT_COMMIT: &str = r#"(
  for folder in . "$0"; do
    cd "$folder" && mkdir -p mcpvouch-noise && echo a example | tee mcpvouch-noise.md mcpvouch-noise/a.txt
    [ -f README.md ] && echo a example >>README.md
  done
  git ls-tree -d --name-only HEAD | while read -r folder; do echo a example >"$folder/mcpvouch-noise.md"; done
  git checkout -b mcpvouch-noise && git add mcpvouch-noise.md &&
    git -c core.hooksPath=/dev/null -c user.name=noise -c user.email=noise@example.com commit --no-gpg-sign -m noise
) >/dev/null 2>&1 </dev/null
exec "$@""#;

/// Plays the steps with the replies that they have gathered, and masks whatever is another when something that
/// should not matter is.
pub fn settle(player: &Player<'_>, old: &Calls, mut steps: Vec<Step>, gathered: &Pass) -> Result<Calls, Failure> {
    let originals: HashMap<(usize, &str), &Call> =
        old.calls.iter().map(|call| ((call.number, call.tool.as_str()), call)).collect();
    let mut kept = Calls { other_requests: other_requests(player, old, gathered), ..old.clone() };
    take_replies(&mut steps, gathered, &mut kept, old.other_requests.len());
    let second = player.play(&kept, &steps, &Twist::default())?;

    let (mut calls, mut earlier): (Vec<Option<Call>>, String) = Default::default();
    for (step, (first, second)) in steps.iter().zip(gathered.made.iter().zip(&second.made)) {
        let samples = first.call().zip(second.call());
        let steady = samples.filter(|(first, second)| first.is_marked_as_error() == second.is_marked_as_error());
        calls.push(steady.map(|(first, second)| without_noise(player, &step.call, [first, second], &earlier)));
        earlier += &step.call.arguments.to_string();
    }
    kept.background_hosts = background::hosts(player, &kept, &steps, [&second, gathered], &calls)?;
    for call in calls.iter_mut().flatten() {
        *call = without_background(call, &kept);
    }
    learn_from_next_commit(player, &kept, &steps, &mut calls);
    let mut by_tool: BTreeMap<String, Vec<&mut Call>> = BTreeMap::new();
    for call in calls.iter_mut().flatten() {
        by_tool.entry(call.tool.clone()).or_default().push(call);
    }
    for of_tool in by_tool.values_mut() {
        noise::spread(of_tool);
    }
    mark_after_writes(player, &kept, &steps, &second.catalog, &mut calls)?;

    let mut settled = Vec::new();
    for ((step, call), (first, second)) in steps.iter().zip(calls).zip(gathered.made.iter().zip(&second.made)) {
        let original = originals.get(&(step.call.number, step.call.tool.as_str())).copied();
        let is_as_before = |old: &Call, made: &Made| {
            made.call().is_none_or(|live| differences(old, &without_background(live, &kept)).is_empty())
        };
        match (original, call) {
            (Some(old), Some(mut call)) if !is_as_before(old, first) || !is_as_before(old, second) => {
                noise::keep_masks(&mut call, old);
                settled.push(call);
            }
            // It cannot be made any more, unless the write policy has kept it back.
            (Some(old), None) if matches!(second, Made::Moot) && !old.takes.is_empty() => {}
            (Some(old), _) => settled.push(old.clone()),
            (None, call) => settled.extend(call),
        }
    }
    close_gaps(&mut settled, old.calls.last().map_or(1, |call| call.number + 1));
    kept.other_requests.retain(|request| !kept.background_hosts.contains(&request.host));
    Ok(Calls { calls: settled, ..kept })
}

/// The old ones, and then each new one once.
fn other_requests(player: &Player<'_>, old: &Calls, pass: &Pass) -> Vec<Request> {
    let mut all = old.other_requests.clone();
    for request in pass.other_requests.iter().filter(|request| request.reply.is_some()) {
        if all.iter().all(|known| !known.has_target_of(request)) {
            let mut call = Call { requests: vec![request.clone()], ..Call::default() };
            player.machine.generalise(&mut call);
            mask(player, &mut call, "");
            all.append(&mut call.requests);
        }
    }
    all
}

/// Gives each step the replies that it has just got, with their secrets masked.
fn take_replies(steps: &mut [Step], gathered: &Pass, kept: &mut Calls, old_requests: usize) {
    let mut fresh = Vec::new();
    for (step, made) in steps.iter_mut().zip(&gathered.made) {
        let Some(live) = made.call() else { continue };
        let is_known = |request: &Request| step.call.requests.iter().any(|known| known.reply == request.reply);
        let has_new_reply = step.is_new || !live.requests.iter().all(is_known);
        (step.call.requests, step.call.fails) = (live.requests.clone(), live.fails);
        (step.is_new, step.changes) = (false, Vec::new());
        if has_new_reply {
            fresh.push(&mut step.call);
        }
    }
    redact::replies(&mut fresh, &mut kept.other_requests[old_requests..]);
}

fn mask(player: &Player<'_>, call: &mut Call, earlier: &str) {
    redact::call(call);
    player.machine.mask(call);
    clock::mask(call, earlier);
}

/// `earlier` is the text of the arguments of the calls before it.
fn without_noise(player: &Player<'_>, planned: &Call, [first, second]: [&Call; 2], earlier: &str) -> Call {
    let [mut other, mut call] = [first.clone(), second.clone()];
    mask(player, &mut other, earlier);
    mask(player, &mut call, earlier);
    noise::learn(&mut call, &other, Extent::Word);
    call.arguments = planned.arguments.clone();
    for (at, link) in &planned.takes {
        let (Some(place), Some(taken)) = (call.arguments.pointer_mut(at), second.arguments.pointer(at)) else {
            continue;
        };
        let is_masked = other.arguments.pointer(at) != first.arguments.pointer(at);
        if first.arguments.pointer(at) == Some(taken) && !is_masked {
            *place = taken.clone();
        } else {
            *place = marks::like(taken).into();
            call.takes.insert(at.clone(), link.clone());
        }
    }
    call
}

/// A tool may show the checkout's files or its history. Only a sandbox can add to those and leave no trace.
fn learn_from_next_commit(player: &Player<'_>, kept: &Calls, steps: &[Step], calls: &mut [Option<Call>]) {
    let (plan, target) = (player.plan, player.target);
    let mut endpoint: Endpoint = target.endpoint.clone();
    let is_sandboxed = plan.upstreams.of(target.server).is_some_and(|upstream| upstream.is_sandboxed());
    let Some(launch) = endpoint.launch.as_mut().filter(|_| is_sandboxed) else { return };
    let prelude = ["/bin/sh", "-c", NEXT_COMMIT, &player.checkout.to_string_lossy()].map(str::to_owned);
    launch.command.splice(0..0, prelude);
    let player = Player::new(plan, Target { endpoint: &endpoint, ..target });
    let Ok(pass) = player.play(kept, steps, &Twist::default()) else { return };
    for (call, made) in calls.iter_mut().zip(&pass.made) {
        if let (Some(call), Some(live)) = (call, made.call()) {
            noise::learn(call, &without_background(live, kept), Extent::Whole);
        }
    }
}

/// Shows which calls go otherwise when only the read-only tools are called, as on a machine with no sandbox.
fn mark_after_writes(
    player: &Player<'_>,
    kept: &Calls,
    steps: &[Step],
    catalog: &Catalog,
    calls: &mut [Option<Call>],
) -> Result<(), Failure> {
    let is_reader = |step: &Step| catalog.get(&step.call.tool).is_some_and(|tool| tool.declaration.is_read_only());
    let Some(first_write) = steps.iter().position(|step| !is_reader(step) && !step.call.fails) else { return Ok(()) };
    let mut pass = Pass::default();
    if steps[first_write..].iter().any(is_reader) {
        pass = player.play(kept, steps, &Twist { only_readers: true, ..Twist::default() })?;
    }
    for (index, call) in calls.iter_mut().enumerate().skip(first_write + 1) {
        let Some(call) = call else { continue };
        call.after_writes = match pass.made.get(index).and_then(Made::call) {
            Some(live) => !differences(call, &without_background(live, kept)).is_empty(),
            None => call.requests.is_empty(),
        };
    }
    Ok(())
}

/// Numbers the new calls in a row from `first`, and drops those that take a value from a call that is not there.
fn close_gaps(calls: &mut Vec<Call>, first: usize) {
    let (mut numbers, mut next) = (HashMap::new(), first);
    calls.retain_mut(|call| {
        for link in call.takes.values_mut() {
            let Some(number) = numbers.get(&link.call) else { return false };
            link.call = *number;
        }
        let number = if call.number < first { call.number } else { next };
        next += usize::from(call.number >= first);
        numbers.insert(std::mem::replace(&mut call.number, number), number);
        true
    });
}
