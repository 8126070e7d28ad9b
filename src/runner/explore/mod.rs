//! Calls each server's tools with generated arguments, for `check` and `init`.

mod explorer;
mod probe;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::ledger::{Account, Finished};
use super::{Plan, ShardChoice, block_on, leaving_no_process};
use crate::client::Endpoint;
use crate::error::Result;
use crate::generate::{Borrowed, Hints};
use crate::outcome::{Command, Outcome, Scope};
use crate::schema::coverage::Reached;
use crate::tool::Tool;
use explorer::Explorer;
use probe::Probe;

pub struct Exploration<'a> {
    /// Whether a tool that is not marked read-only may be called.
    pub is_allowed: &'a dyn Fn(&str) -> bool,
    pub hints: Hints,
    pub calls_per_tool: usize,
    pub max_time: Option<Duration>,
}

/// A call that got a reply, as `init` needs it.
pub struct Made {
    pub tool: Arc<Tool>,
    pub arguments: Value,
    /// The arguments that came out of earlier results.
    pub borrowed: Vec<Borrowed>,
    pub is_success: bool,
    pub reached: Option<Reached>,
    pub is_faulty: bool,
}

/// Also returns the calls made to the last server.
pub fn explore(plan: &Plan<'_>, settings: &Exploration<'_>) -> Result<(Finished, Vec<Made>)> {
    let suite = plan.suite;
    let endpoints: Vec<&Endpoint> =
        suite.servers.iter().map(|server| server.endpoint.as_ref().map_err(Clone::clone)).collect::<Result<_>>()?;
    let scope =
        Scope { has_baseline: plan.baseline.is_some(), owns_ignores: suite.tests.is_empty(), ..Scope::default() };
    let mut finished =
        Finished { outcome: Outcome::new(Command::Check, suite.policy.clone(), scope), declarations: HashMap::new() };
    let (mut names, mut made, mut deadline) = (Vec::new(), Vec::new(), None);
    for (index, (server, endpoint)) in suite.servers.iter().zip(endpoints).enumerate() {
        let work = async {
            let mut explorer = Explorer::new(plan, settings, server, endpoint, &mut finished.outcome, deadline);
            explorer.run(index, names.len()).await;
            (deadline, made) = (explorer.deadline, explorer.made);
            (explorer.link.finish().await, explorer.probes, explorer.usages)
        };
        let (visit, probes, usages) = leaving_no_process(|| block_on(work));
        let unchecked =
            probes.iter().filter_map(|probe| Some((probe.tool.name.as_str(), probe.unchecked()?))).collect();
        finished.enter(
            plan,
            &Account {
                server,
                visit,
                usages,
                callers: probes.iter().map(Probe::caller).collect(),
                is_ours: ShardChoice::owns(plan.shard, 0),
                unchecked,
            },
        );
        names.extend(probes.iter().map(|probe| probe.record.name.clone()));
        probes.into_iter().filter(|probe| probe.is_ours).for_each(|probe| probe.enter(&mut finished.outcome));
    }
    finished.outcome.shard = plan.shard.map(|shard| shard.of_run(names.iter().map(String::as_str)));
    finished.close(plan);
    Ok((finished, made))
}
