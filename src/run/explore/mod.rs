//! Calls each server's tools with generated arguments, and enters what the run's shard is to report of that.

mod caller;
mod context;
mod escaping;
mod explorer;
mod no_arguments;
mod offline_part;
mod part;
mod replay;
mod tool_state;
mod vary;

use std::collections::hash_map::Entry;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use tracing::info;

use super::executor::Executor;
use super::listing;
use super::plan::Plan;
use super::shards::ShardChoice;
use super::stop::Stop;
use crate::base::{Error, Result, Text};
use crate::config::{ExploreSettings, Selection, Target};
use crate::generate::{ArgumentGenerator, WritePolicy};
use crate::judge::{Caller, Collector, Origin, ServerRun};
use crate::model::{Catalog, Command, Failure, FailureKind, Scope, Status, Tool};
use crate::rules::Subject;
use crate::upstream::Upstreams;
use context::{ExploreContext, Progress};
use explorer::Explorer;
use part::{Explored, NoStart, Part};
use tool_state::{Fault, ToolState};

pub use tool_state::GeneratedCall;

/// The generated calls of a run, over all its servers.
struct Exploration<'a> {
    plan: &'a Plan<'a>,
    settings: &'a ExploreSettings,
    /// The suite's tests that have run before it, if any have.
    after: Option<&'a Selection>,
    /// It counts from the first call.
    deadline: Option<Instant>,
    /// In the offline part: the tools that have had no reply in the first, and would have none again.
    silent_tools: Option<Vec<String>>,
}

pub fn generator(settings: &ExploreSettings) -> ArgumentGenerator {
    ArgumentGenerator::new(
        settings.args.clone(),
        settings.seed,
        WritePolicy::new(&settings.allow, settings.allow_writes),
    )
}

/// One for a server with these tools.
pub fn generator_for(
    plan: &Plan<'_>,
    settings: &ExploreSettings,
    target: Target<'_>,
    tools: &[&Tool],
) -> Result<ArgumentGenerator> {
    with_policy(plan, settings, target).for_server(folder(target), tools)
}

fn with_policy(plan: &Plan<'_>, settings: &ExploreSettings, target: Target<'_>) -> ArgumentGenerator {
    let mut generator = generator(settings);
    generator.policy.obey(&target.server.tools);
    if plan.upstreams.is_in_closed_sandbox(target.server) {
        generator.policy.lift();
    }
    generator
}

fn folder(target: Target<'_>) -> Option<PathBuf> {
    target.endpoint.launch.as_ref().map(|launch| launch.cwd.clone().unwrap_or(".".into()))
}

/// The calls that a baseline chooses among. What they find is for the run's own exploration to report.
pub fn for_baseline(plan: &Plan<'_>, target: Target<'_>) -> std::result::Result<Vec<GeneratedCall>, Failure> {
    let settings = &plan.settings.baseline_calls;
    let part = Exploration { plan, settings, after: None, deadline: None, silent_tools: None }.part(target, 0);
    let part = part.map_err(|error| Failure::new(FailureKind::Start, error.message))?;
    let mut log = part.explored.map_err(|no_start| no_start.failure)?.log;
    // Nothing excuses the lack of a reply when a baseline's call is made again.
    for call in log.iter_mut().filter(|call| call.record.judged.lacks_reply) {
        call.record.judged.failure.get_or_insert(FailureKind::Closed);
    }
    Ok(log)
}

/// A run of generated calls alone. Also returns those made to the last server.
pub fn explore(plan: &Plan<'_>) -> Result<(Collector, Vec<GeneratedCall>)> {
    let suite = plan.suite;
    if suite.targets()?.len() > 1 {
        check_args_ahead(plan)?;
    }
    let scope = Scope { owns_ignores: suite.tests.is_empty(), ..Scope::default() };
    let (mut collector, mut names) = (plan.collector(Command::Check, scope), Vec::new());
    let log = go_on(plan, None, plan.server_runs(), &mut names, &mut collector)?;
    collector.outcome.shard = plan.shard.map(|shard| shard.of_run(suite, names.iter().map(Text::raw)));
    Ok((collector, log))
}

/// Goes on from what a run has so far: the tests that have run, what is known of each server, and the names of its tests.
pub fn go_on(
    plan: &Plan<'_>,
    after: Option<&Selection>,
    server_runs: Vec<ServerRun<'_>>,
    names: &mut Vec<Text>,
    collector: &mut Collector,
) -> Result<Vec<GeneratedCall>> {
    let Some(settings) = &plan.settings.explore else { return Ok(Vec::new()) };
    let (mut deadline, mut log) = (None, Vec::new());
    let selected = server_runs.into_iter().filter(|server_run| server_run.server.is_selected);
    for (target, mut server_run) in plan.suite.targets()?.into_iter().zip(selected) {
        let mut exploration = Exploration { plan, settings, after, deadline, silent_tools: None };
        let (upstreams, offline_plan);
        let mut part = exploration.part(target, names.len())?;
        if offline_part::is_due(plan, settings, target, &part) {
            info!("the offline part begins: every tool is called in a sandbox");
            upstreams = Upstreams::closed(plan.settings, target)?;
            offline_plan = Plan { upstreams: &upstreams, baseline: None, ..*plan };
            let tools = part.explored.iter().flat_map(|explored| &explored.tools);
            let silent = tools.filter(|state| state.record.status == Status::Errored);
            exploration.silent_tools = Some(silent.map(|state| state.tool.name.clone()).collect());
            exploration.plan = &offline_plan;
            part = offline_part::join(part, exploration.part(target, names.len())?, collector);
        }
        deadline = exploration.deadline;
        // The suite's tests have said so, if they could not start it either.
        let is_news = server_run.callers.is_empty() || server_run.info.first_listed.is_some();
        server_run.info.absorb(part.info);
        match part.explored {
            Ok(explored) => {
                names.extend(explored.tools.iter().map(|state| state.record.name.clone()));
                log = explored.log;
                enter(&explored.context, explored.tools, server_run, collector);
            }
            Err(NoStart { failure, hindrance }) => {
                if is_news {
                    let excused = hindrance.as_ref().map(|hindrance| Subject::ExcusedStart(&failure, Some(hindrance)));
                    collector.judge(Origin::of_server(target.server), excused.unwrap_or(Subject::Failure(&failure)));
                }
                collector.outcome.scope.is_partial |= hindrance.is_some();
                plan.enter(&server_run, collector);
            }
        }
    }
    let tools: Vec<&str> = collector.declarations.keys().map(|(_, tool)| tool.as_str()).collect();
    if !tools.is_empty() {
        for glob in generator(settings).policy.idle_globs(&tools) {
            (plan.notice)(&format!("`--allow {glob}` matches no tool"));
        }
    }
    Ok(log)
}

impl<'a> Exploration<'a> {
    /// `first` is the place of its first tool among the run's tests.
    fn part(&mut self, target: Target<'a>, first: usize) -> Result<Part<'a>> {
        let (explored, mut infos) =
            Executor::run(self.plan.upstreams, async |executor| self.of_server(executor, target, first).await);
        Ok(Part { explored: explored?, info: infos.remove(&target.index).unwrap_or_default() })
    }

    async fn of_server(
        &mut self,
        executor: &mut Executor<'a>,
        target: Target<'a>,
        first: usize,
    ) -> Result<std::result::Result<Explored<'a>, NoStart>> {
        let Self { plan, settings, after, .. } = *self;
        let connection = executor.first_lane().connection(target);
        // What is to be written or compared needs the list, so there nothing excuses its lack.
        let is_excusable = settings.is_gate && plan.baseline.is_none();
        let ready = if is_excusable { connection.ready_unless_hindered().await } else { connection.ready(None).await };
        let at_start = connection.hindrances().at_start;
        if let Err(failure) = ready {
            let is_excused = is_excusable && failure.kind != FailureKind::Interrupted;
            return Ok(Err(NoStart { failure, hindrance: if is_excused { at_start } else { None } }));
        }
        let catalog = connection.catalog.clone();
        let tools: Vec<&Tool> = catalog.values().map(Arc::as_ref).collect();
        let is_offline_part = self.silent_tools.is_some();
        if after.is_none() && !is_offline_part && plan.suite.targets()?.len() == 1 {
            check_args(plan, settings, &tools)?;
        }
        self.deadline = self.deadline.or_else(|| Instant::now().checked_add(settings.max_time?));
        let context = ExploreContext {
            plan,
            settings,
            target,
            deadline: self.deadline,
            generator: if is_offline_part {
                with_policy(plan, settings, target).for_server_where_args_fit(folder(target), &tools)
            } else {
                generator_for(plan, settings, target, &tools)?
            },
            epoch: 0,
            is_learning: true,
            is_offline_part,
            progress: Progress::default(),
        };
        let state =
            |(tool, index): (&Arc<Tool>, usize)| ToolState::new(&context, tool, self.test_name(target, tool), index);
        let mut states: Vec<ToolState> = catalog.values().zip(first..).map(state).collect();
        for state in &mut states {
            state.is_obstructed = self.silent_tools.iter().flatten().any(|name| *name == state.tool.name);
        }
        let wanted: Vec<usize> =
            (0..tools.len()).filter(|place| ShardChoice::owns(plan.shard, first + place)).collect();
        let mut explorer = Explorer::new(executor, context, states);
        explorer.run(after, &wanted).await;
        let Explorer { context, tools, log, .. } = explorer;
        Ok(Ok(Explored { context, tools, log, asked_at_start: at_start.is_some() }))
    }

    fn test_name(&self, target: Target<'_>, tool: &Tool) -> String {
        let phase = if self.after.is_some() { "explore: " } else { "" };
        let server =
            if self.plan.suite.servers.len() > 1 { format!("{}: ", target.server.name) } else { String::new() };
        format!("{phase}{server}{}", tool.name)
    }
}

/// Hands on what the calls have shown of the tools that fall to this shard.
fn enter(
    context: &ExploreContext<'_>,
    mut tools: Vec<ToolState>,
    server_run: ServerRun<'_>,
    collector: &mut Collector,
) {
    let (plan, mut server_run) = (context.plan, ServerRun { ..server_run });
    let is_ours = |state: &ToolState| ShardChoice::owns(plan.shard, state.record.index);
    collector.outcome.scope.ran_out_of_time |= context.progress.ran_out_of_time.get();
    for state in tools.iter_mut().filter(|state| is_ours(state)) {
        server_run.usages.append(&mut state.usages);
        for Fault { batch, size, test } in state.faults.drain(..) {
            collector.add_distinct(batch, size, test);
        }
        for batch in state.untestable.drain(..) {
            collector.add_distinct(batch, usize::MAX, None);
        }
        if state.lacks_recorded_calls && state.record.status == Status::Passed && !context.is_stand_in_idle() {
            collector.judge(state.origin(), Subject::Unreplayed);
        }
    }
    // The signal may have ended a call that is no part of this report.
    if Stop::is_signalled() && collector.findings().all(|finding| finding.kind != Some(FailureKind::Interrupted.name()))
    {
        collector.judge(Origin::of_server(context.target.server), Subject::Failure(&Stop::interruption()));
    }
    for state in &tools {
        let Origin { test, location, .. } = state.origin();
        if let Entry::Vacant(place) = server_run.callers.entry(&state.tool.name) {
            place.insert(Caller { test: test.unwrap_or_default(), location, is_ours: is_ours(state) });
            if let Some(reason) = state.unchecked(context)
                && (is_ours(state) || !context.generator.policy.may_call(&state.tool))
            {
                server_run.unchecked.insert(&state.tool.name, reason);
            }
        }
    }
    plan.enter(&server_run, collector);
    for state in tools.into_iter().filter(is_ours) {
        let unchecked = state.unchecked(context);
        state.enter(unchecked, collector);
    }
}

/// As [`check_args`], where calls would come before all servers have listed their tools.
pub fn check_args_ahead(plan: &Plan<'_>) -> Result<()> {
    let Some(settings) = &plan.settings.explore else { return Ok(()) };
    let targets = plan.suite.targets()?;
    if settings.args.is_empty() {
        return Ok(());
    }
    let lists = targets.into_iter().filter_map(|target| listing::list(target, plan.upstreams).0.first_listed);
    let catalogs: Vec<Catalog> = lists.collect();
    check_args(plan, settings, &Vec::from_iter(catalogs.iter().flat_map(Catalog::values).map(Arc::as_ref)))
}

/// Refuses an `--arg` that would not be obeyed, before any call. `tools` are those of all servers.
fn check_args(plan: &Plan<'_>, settings: &ExploreSettings, tools: &[&Tool]) -> Result<()> {
    let located = |error: Error| Error { location: settings.args_line.clone(), ..error };
    let generator = generator(settings).for_server(None, tools).map_err(located)?;
    let may_write = tools.iter().any(|tool| !tool.declaration.is_read_only() && generator.policy.may_call(tool));
    for (name, error) in generator.supplied.idle(tools) {
        // A spare name does no harm to readers, and a script may pass the same ones to several servers.
        if may_write || name.contains('.') {
            return Err(located(error));
        }
        (plan.notice)(&error.message);
    }
    Ok(())
}
