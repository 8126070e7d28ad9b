//! Makes the calls of a baseline again, and hands on how they differ.

use std::collections::{BTreeMap, HashSet};

use super::confirm::{Found, confirmed};
use super::pass::{Made, Pass, Player, Step, Twist};
use super::{conditions, outdated};
use crate::base::json::{self, leaves, pointer};
use crate::base::{Result, Text};
use crate::baseline::{Call, Calls, Folder, Kept, ReplySource, Weight, marks, view};
use crate::config::{SandboxMode, Server};
use crate::judge::{Collector, KnownOfServer, Origin, ServerRun};
use crate::model::{Failure, Guard, Level};
use crate::rules::{Departure, Subject, Unplayed};
use crate::run::executor::CallRecord;
use crate::run::plan::Plan;
use crate::run::shards::ShardChoice;

/// Tells the collector which warnings the baseline knows, and what its calls guard.
pub fn enter_known(plan: &Plan<'_>, folder: &Folder, collector: &mut Collector) -> Result<()> {
    for target in plan.suite.targets()? {
        let Some(kept) = folder.of_server(&target.server.name, plan.suite.servers.len()) else { continue };
        let known = KnownOfServer {
            known: kept.known.clone(),
            now: conditions::of(&Player::new(plan, target)),
            tools: kept.calls.calls.iter().map(|call| call.tool.clone()).collect(),
        };
        collector.known.insert(target.server.name.clone(), known);
    }
    collector.outcome.baseline = Some(folder.path.to_string_lossy().into_owned());
    Ok(())
}

/// If so, a run that has no other call for the server leaves it to [`replay`], which saves a start.
pub fn will_replay(plan: &Plan<'_>, server: &Server) -> bool {
    let has_calls = plan.settings.has_baseline_folder() && plan.recorded(server).is_some();
    has_calls && server.is_offline && plan.settings.record.is_none() && ShardChoice::owns(plan.shard, 0)
}

pub fn replay(plan: &Plan<'_>, folder: &Folder, collector: &mut Collector) -> Result<()> {
    for target in plan.suite.targets()? {
        let server = target.server;
        let record = collector.outcome.servers.iter().find(|record| record.name.raw() == server.name);
        let (is_entered, has_not_started) = (record.is_some(), record.is_some_and(|record| record.protocol.is_none()));
        if has_not_started || !will_replay(plan, server) {
            continue;
        }
        let no_calls = Kept::default();
        let kept = folder.of_server(&server.name, plan.suite.servers.len()).unwrap_or(&no_calls);
        if plan.upstreams.is_in_closed_sandbox(server) && !kept.known.conditions.closed_sandbox {
            let reason = "it was made without a sandbox, where tools that may write get few calls or none";
            collector.judge(Origin::of_server(server), Subject::Outdated(reason, &plan.settings.accept_command()));
        }
        let (player, kept) = (Player::new(plan, target), &kept.calls);
        let steps: Vec<Step> = kept.calls.iter().map(Step::kept).collect();
        let (pass, info) = player.play_and_list(kept, &steps, &Twist { stops_at_lost_write: true, ..Twist::default() });
        if !is_entered {
            plan.enter(&ServerRun { info, ..plan.server_runs().swap_remove(target.index) }, collector);
        }
        match pass {
            Ok(mut pass) => {
                let mut found = confirmed(&player, kept, &steps, &pass);
                let outdated = outdated::take(&player, kept, &steps, &mut found);
                enter_differences(&player, kept, &found, &outdated, collector);
                enter_skipped(&player, kept, &pass, collector);
                enter_guards(&player, kept, &pass.made, collector);
                enter_verdicts(server, &mut pass, collector);
            }
            Err(failure) => enter_failure(server, &failure, collector),
        }
    }
    Ok(())
}

/// Unless an earlier part of the run has met the same.
pub(super) fn enter_failure(server: &Server, failure: &Failure, collector: &mut Collector) {
    if collector.findings().all(|finding| finding.kind != Some(failure.kind.name())) {
        collector.judge(Origin::of_server(server), Subject::Failure(failure));
    }
}

/// Each once for a tool, with the first call that shows it.
fn enter_differences(player: &Player<'_>, kept: &Calls, found: &Found, outdated: &[&str], collector: &mut Collector) {
    let (plan, server) = (player.plan, player.target.server);
    let accept = plan.settings.accept_command();
    let is_live = !plan.upstreams.is_in_closed_sandbox(server);
    let mut outdated = BTreeMap::from_iter(outdated.iter().map(|tool| (*tool, "reads more of a reply".to_owned())));
    let (mut seen, mut reported) = (HashSet::new(), HashSet::new());
    let mut found = Vec::from_iter(found);
    // The usual reply and few arguments make the plainest example.
    found.sort_by_key(|(index, _)| (kept.calls[*index].api.is_some(), kept.calls[*index].arguments.to_string().len()));
    for (index, difference) in found {
        let call = &kept.calls[*index];
        let departure = Departure { call, difference, is_live, accept: &accept };
        if difference.weight() == Weight::Outdates {
            outdated.entry(&call.tool).or_insert_with(|| departure.harmless_change());
        } else if seen.insert((
            &call.tool,
            departure.problem(),
            pointer::generalised(&difference.at),
            difference.weight(),
        )) {
            reported.insert(call.tool.as_str());
            let test = collector.generated_test(&server.name, &call.tool).cloned();
            let (tool, test, location) = (Some(call.tool.as_str()), test.as_ref().map(Text::raw), call.line.as_ref());
            collector
                .judge(Origin { tool, test, location, ..Origin::of_server(server) }, Subject::Departure(&departure));
        }
    }
    outdated.retain(|tool, _| !reported.contains(tool));
    if !outdated.is_empty() {
        let changes = Vec::from_iter(outdated.iter().map(|(tool, change)| format!("{tool} {change}")));
        let reason = json::cut(&changes.join("; "), 300);
        collector.judge(Origin::of_server(server), Subject::Outdated(&reason, &accept));
    }
}

fn enter_skipped(player: &Player<'_>, kept: &Calls, pass: &Pass, collector: &mut Collector) {
    let withheld = kept.calls.iter().zip(&pass.made).filter(|(_, made)| matches!(made, Made::Withheld));
    let tools: Vec<&str> = withheld.map(|(call, _)| call.tool.as_str()).collect();
    if !tools.is_empty() {
        let (plan, server) = (player.plan, player.target.server);
        let is_in_action = std::env::var("GITHUB_ACTIONS").is_ok_and(|value| value == "true");
        let is_required = is_in_action && plan.suite.isolation.sandbox != SandboxMode::Off;
        collector.outcome.scope.is_partial = true;
        collector.judge(Origin::of_server(server), Subject::Unplayed(&Unplayed { tools, is_required }));
    }
}

/// What the kept calls show of the schemas and the protocol. Where a reply was not the API's own, only exploration
/// can tell what a breach rests on, so such a call counts only if it has none.
fn enter_verdicts(server: &Server, pass: &mut Pass, collector: &mut Collector) {
    for made in &mut pass.made {
        let Made::Sample(sample) = made else { continue };
        let (call, CallRecord { judged, .. }) = &mut **sample;
        let is_real =
            call.api.is_none() && call.requests.iter().all(|request| request.is_answered_by(ReplySource::Recording));
        if judged.failure.is_some() || (!is_real && judged.is_faulty()) {
            continue;
        }
        if let Some(usage) = &judged.usage {
            collector.count_result(&server.name, usage);
        }
        let mut batch = std::mem::take(&mut judged.batch);
        batch.findings.retain(|finding| finding.level == Level::Error && !finding.is_since_baseline());
        (batch.ignored, batch.went_unchecked) = (0, false);
        collector.add_distinct(batch, usize::MAX, None);
    }
}

/// `made` is empty if the calls have just been kept, and none was skipped.
pub(super) fn enter_guards(player: &Player<'_>, kept: &Calls, made: &[Made], collector: &mut Collector) {
    let server = player.target.server;
    let is_live = !player.plan.upstreams.is_in_closed_sandbox(server);
    for tool in collector.outcome.tools.iter_mut().filter(|tool| tool.server.raw() == server.name) {
        let mut guard = Guard::Nothing;
        for (index, call) in kept.calls.iter().enumerate().filter(|(_, call)| call.tool == tool.name.raw()) {
            let live = made.get(index).map_or(Some(call), |made| made.sample().map(|(live, _)| live));
            let Some(live) = live else { continue };
            tool.called = true;
            tool.successes += usize::from(!live.fails);
            guard = guard.max(guard_of(call, is_live));
        }
        tool.guard = Some(guard);
    }
}

/// With live data only keys and types can fail a run, and prose has neither.
fn guard_of(call: &Call, is_live: bool) -> Guard {
    let mut is_compared = false;
    leaves(&call.result, &mut |at, leaf| {
        let has_keys = at.starts_with("/structuredContent") || at.contains(view::JSON) || at.contains(view::PYTHON);
        let is_prose = leaf.is_string() && (!has_keys || at.starts_with("/structuredContent/result"));
        is_compared |= if is_prose { !is_live && leaf != marks::VARIES } else { true };
    });
    if is_compared && !call.fails && call.api.is_none() {
        Guard::Results
    } else if call.requests.is_empty() {
        Guard::Nothing
    } else {
        Guard::Requests
    }
}
