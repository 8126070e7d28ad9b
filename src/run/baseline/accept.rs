//! Writes a baseline folder anew, after a run that has shown today's warnings.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;

use super::make::{Remade, make};
use super::pass::Player;
use super::{conditions, gate};
use crate::base::Result;
use crate::baseline::{Conditions, Folder, Kept, Known, Warning};
use crate::contract::{self, Baseline, Snapshot, Tools};
use crate::judge::Collector;
use crate::model::{Catalog, Failure, Level};
use crate::run::listing;
use crate::run::plan::Plan;

pub struct Accepted {
    pub folder: Folder,
    /// The files that were written or removed.
    pub changed: Vec<String>,
}

/// `snapshot` is that of the `old` folder. It is left as it is, and `None` returned, if a server does not start.
pub fn accept(
    plan: &Plan<'_>,
    old: &Folder,
    snapshot: Option<&Baseline>,
    collector: &mut Collector,
) -> Result<Option<Accepted>> {
    let (mut servers, mut listed, count) = (BTreeMap::new(), serde_json::Map::new(), plan.suite.servers.len());
    for (index, server) in plan.suite.servers.iter().enumerate() {
        let kept = old.of_server(&server.name, count).cloned();
        let recorded = snapshot.and_then(|snapshot| snapshot.tools_of(&server.name, count));
        let entry = |tools: Tools| json!(Snapshot::new([(server.name.clone(), tools)]))["servers"][&server.name].take();
        if !server.is_selected {
            if let Some((kept, tools)) = kept.zip(recorded) {
                servers.insert(server.name.clone(), kept);
                listed.insert(server.name.clone(), entry(tools.clone()));
            }
            continue;
        }
        let player = Player::new(plan, plan.suite.target(index)?);
        match of_server(&player, kept, recorded, collector) {
            Ok((kept, catalog)) => {
                let mut tools = entry(contract::listed(&catalog));
                player.machine.mask_snapshot(&mut tools);
                listed.insert(server.name.clone(), tools);
                servers.insert(server.name.clone(), kept);
            }
            Err(failure) => {
                gate::enter_failure(server, &failure, collector);
                return Ok(None);
            }
        }
    }
    let mut snapshot = json!(Snapshot::new([]));
    listed.sort_keys();
    snapshot["servers"] = listed.into();
    let changed = old.replace(&servers, snapshot)?;
    Ok(Some(Accepted { folder: Folder::read(&old.path)?, changed }))
}

fn of_server(
    player: &Player<'_>,
    old: Option<Kept>,
    recorded: Option<&Tools>,
    collector: &mut Collector,
) -> std::result::Result<(Kept, Catalog), Failure> {
    let (server, now) = (player.target.server, conditions::of(player));
    // What a sandbox has found must outlast an `--accept` on a machine with none.
    let sees_less = old.as_ref().is_some_and(|old| old.known.conditions.closed_sandbox && !now.closed_sandbox);
    let old = old.unwrap_or_default();
    let now = Conditions { closed_sandbox: now.closed_sandbox || sees_less, ..now };
    let Remade { calls, catalog, open } = if server.is_offline {
        make(player, &old.calls, &|tool| {
            now != old.known.conditions || recorded.is_none_or(|tools| contract::has_changed(tools, tool))
        })?
    } else {
        let (info, failure) = listing::list(player.target, player.plan.upstreams);
        failure.map_or(Ok(()), Err)?;
        Remade { calls: old.calls.clone(), catalog: info.first_listed.unwrap_or_default(), open: BTreeSet::new() }
    };
    if server.is_offline {
        gate::enter_guards(player, &calls, &[], collector);
    }

    let mut known = Known { conditions: now, ..Known::default() };
    let of_server = collector
        .findings()
        .filter(|finding| finding.about.server.as_ref().is_some_and(|name| name.raw() == server.name));
    known
        .warnings
        .extend(of_server.filter(|finding| finding.level == Level::Warning && finding.can_be_known()).map(Warning::of));
    let outcome = &collector.outcome;
    for tool in outcome.tools.iter().filter(|tool| tool.server.raw() == server.name) {
        if tool.untried_changes > 0 || outcome.scope.ran_out_of_time {
            known.untried.insert(tool.name.to_string());
        }
    }
    if sees_less {
        let has_calls = |tool: &String| calls.calls.iter().any(|call| call.tool == *tool);
        let changed: BTreeSet<String> = open.into_iter().filter(has_calls).collect();
        known.warnings.retain(|warning| warning.tool.as_ref().is_some_and(|tool| changed.contains(tool)));
        known.untried = old.known.untried.union(&changed).cloned().collect();
    }
    // `check` leaves out a suite's tests, and so their warnings.
    let has_seen_all = collector.is_complete() && outcome.scope.owns_ignores && !outcome.scope.ran_out_of_time;
    if sees_less || !has_seen_all {
        known.warnings.extend(old.known.warnings);
    }
    Ok((Kept { calls, known }, catalog))
}
