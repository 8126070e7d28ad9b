//! Calls each server's tools with generated arguments, for `check` and `init`.

mod explorer;
mod probe;

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::{Plan, ShardChoice, block_on, leaving_no_process};
use crate::base::{Result, Text};
use crate::generate::{Borrowed, Hints};
use crate::judge::{Account, Collector};
use crate::model::{Command, Endpoint, Scope, Tool};
use crate::schema::coverage::Reached;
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
pub fn explore(plan: &Plan<'_>, settings: &Exploration<'_>) -> Result<(Collector, Vec<Made>)> {
    let suite = plan.suite;
    let endpoints: Vec<&Endpoint> =
        suite.servers.iter().map(|server| server.endpoint.as_ref().map_err(Clone::clone)).collect::<Result<_>>()?;
    let mut collector =
        plan.collector(Command::Check, Scope { owns_ignores: suite.tests.is_empty(), ..Scope::default() });
    let (mut names, mut made, mut deadline) = (Vec::new(), Vec::new(), None);
    for (index, (server, endpoint)) in suite.servers.iter().zip(endpoints).enumerate() {
        let work = async {
            let mut explorer = Explorer::new(plan, settings, server, endpoint, &mut collector, deadline);
            explorer.run(index, names.len()).await;
            (deadline, made) = (explorer.deadline, explorer.made);
            (explorer.connection.finish().await, explorer.probes, explorer.usages)
        };
        let (visit, probes, usages) = leaving_no_process(|| block_on(work));
        let unchecked =
            probes.iter().filter_map(|probe| Some((probe.tool.name.as_str(), probe.unchecked()?))).collect();
        let callers = probes.iter().map(Probe::caller).collect();
        let account = Account { server, visit, usages, callers, is_ours: ShardChoice::owns(plan.shard, 0), unchecked };
        collector.enter(&account, plan.baseline, suite.servers.len());
        names.extend(probes.iter().map(|probe| probe.record.name.clone()));
        probes.into_iter().filter(|probe| probe.is_ours).for_each(|probe| probe.enter(&mut collector.outcome));
    }
    collector.outcome.shard = plan.shard.map(|shard| shard.of_run(names.iter().map(Text::raw)));
    Ok((collector, made))
}
