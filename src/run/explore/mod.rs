//! Calls each server's tools with generated arguments, for `check` and `init`.

mod course;
mod explorer;
mod lane;
mod probe;
mod vary;

use std::collections::hash_map::Entry;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::Value;

use super::connection::Connection;
use super::{Plan, block_on, leaving_no_process, list_tools};
use crate::base::{Result, Text};
use crate::config::Selection;
use crate::generate::{ArgumentGenerator, Borrowed};
use crate::judge::{Collector, Origin, ServerRun};
use crate::model::{Catalog, Command, Scope, Tool};
use crate::rules::Subject;
use crate::schema::coverage::Reached;
use course::Course;
use explorer::Explorer;
use lane::Lane;
use probe::Probe;

pub use vary::Vary;

pub struct Exploration<'a> {
    /// Whether a tool that is not marked read-only may be called.
    pub is_allowed: &'a dyn Fn(&str) -> bool,
    pub generator: ArgumentGenerator,
    pub calls_per_tool: usize,
    pub lanes: usize,
    pub max_time: Option<Duration>,
    pub vary: Vary,
    /// The suite's tests that have run before it, if any have. No other test is followed then.
    pub after: Option<&'a Selection>,
    pub is_observing: bool,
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
    /// If it got an error: the target and the value by which a test expects that.
    pub error: Option<(&'static str, Value)>,
}

impl Exploration<'_> {
    fn may_call(&self, tool: &Tool) -> bool {
        tool.declaration.is_read_only() || (self.is_allowed)(&tool.name)
    }

    /// As [`Self::check_supplied`], where calls would come before all servers have listed their tools.
    pub(super) fn check_supplied_ahead(&self, plan: &Plan<'_>) -> Result<()> {
        let endpoints = plan.suite.endpoints()?;
        if self.generator.supplied.is_empty() {
            return Ok(());
        }
        let catalogs: Vec<Catalog> = endpoints
            .iter()
            .flat_map(|(_, server, endpoint)| list_tools(endpoint, plan.upstreams.of(server)))
            .collect();
        self.check_supplied(plan, &catalogs.iter().flat_map(Catalog::values).map(Arc::as_ref).collect::<Vec<_>>())
    }

    /// Refuses an `--arg` that would not be obeyed, before any call. `tools` are those of all servers.
    fn check_supplied(&self, plan: &Plan<'_>, tools: &[&Tool]) -> Result<()> {
        self.generator.for_server(None, tools.iter().map(|tool| (*tool, self.may_call(tool))))?;
        let may_write = tools.iter().any(|tool| !tool.declaration.is_read_only() && self.may_call(tool));
        for (name, error) in self.generator.supplied.idle(tools) {
            // A spare name does no harm to readers, and a script may pass the same ones to several servers.
            if may_write || name.contains('.') {
                return Err(error);
            }
            (plan.notice)(&error.message);
        }
        Ok(())
    }
}

/// Also returns the calls made to the last server.
pub fn explore(plan: &Plan<'_>, settings: &Exploration<'_>) -> Result<(Collector, Vec<Made>)> {
    let suite = plan.suite;
    if suite.endpoints()?.len() > 1 {
        settings.check_supplied_ahead(plan)?;
    }
    let scope = Scope { owns_ignores: suite.tests.is_empty(), ..Scope::default() };
    let (mut collector, mut names) = (plan.collector(Command::Check, scope), Vec::new());
    let made = into(plan, settings, plan.server_runs(), &mut names, &mut collector)?;
    collector.outcome.shard = plan.shard.map(|shard| shard.of_run(suite, names.iter().map(Text::raw)));
    Ok((collector, made))
}

/// Goes on from what a run has so far: what is known of each server, and the names of its tests.
pub(super) fn into(
    plan: &Plan<'_>,
    settings: &Exploration<'_>,
    server_runs: Vec<ServerRun<'_>>,
    names: &mut Vec<Text>,
    collector: &mut Collector,
) -> Result<Vec<Made>> {
    let suite = plan.suite;
    let endpoints = suite.endpoints()?;
    let is_unchecked = endpoints.len() == 1 && settings.after.is_none();
    let (mut made, mut deadline) = (Vec::new(), None);
    let selected = server_runs.into_iter().filter(|server_run| server_run.server.is_selected);
    for ((index, server, endpoint), mut server_run) in endpoints.into_iter().zip(selected) {
        let work = async {
            let connect = || Connection::new(endpoint, plan.upstreams.of(server));
            let mut connection = connect();
            if let Err(failure) = connection.ready(None).await {
                // The suite's tests have said so, if they could not start it either.
                if server_run.callers.is_empty() || server_run.info.first_listed.is_some() {
                    collector.judge(Origin::of_server(server), Subject::Failure(&failure));
                }
                return Ok((connection.finish().await, Vec::new(), Vec::new()));
            }
            let catalog = connection.catalog.clone();
            let tools: Vec<&Tool> = catalog.values().map(Arc::as_ref).collect();
            if let Some(Err(refusal)) = is_unchecked.then(|| settings.check_supplied(plan, &tools)) {
                connection.finish().await;
                return Err(refusal);
            }
            deadline = deadline.or_else(|| Instant::now().checked_add(settings.max_time?));
            let folder = endpoint.launch.as_ref().map(|launch| launch.cwd.clone().unwrap_or(".".into()));
            let generator =
                settings.generator.for_server(folder, tools.iter().map(|tool| (*tool, settings.may_call(tool))))?;
            let course = Course::new(plan, settings, server, deadline, generator);
            let probes =
                catalog.values().zip(names.len()..).map(|(tool, place)| Probe::new(&course, place, tool)).collect();
            // A server that we start on a port cannot be started twice.
            let lanes = if endpoint.launch.is_some() && endpoint.remote.is_some() { 1 } else { settings.lanes };
            let connections = [connection].into_iter().chain((1..lanes).map(|_| connect()));
            let mut explorer = Explorer::new(course, connections.map(Lane::new).collect(), probes, collector);
            explorer.run(index).await;
            let info = explorer.disconnect().await;
            made = explorer.made;
            Ok((info, explorer.probes, explorer.usages))
        };
        let (info, probes, usages): (_, Vec<Probe>, _) = leaving_no_process(|| block_on(work))?;
        server_run.info.absorb(info);
        server_run.usages.extend(usages);
        let mut server_run = ServerRun { ..server_run };
        for probe in &probes {
            let (name, caller) = probe.caller();
            if let Entry::Vacant(place) = server_run.callers.entry(name) {
                place.insert(caller);
                server_run.unchecked.extend(probe.unchecked().map(|reason| (name, reason)));
            }
        }
        collector.enter(&server_run, plan.baseline, suite.servers.len());
        names.extend(probes.iter().map(|probe| probe.record.name.clone()));
        probes.into_iter().filter(|probe| probe.is_ours).for_each(|probe| probe.enter(collector));
    }
    Ok(made)
}
