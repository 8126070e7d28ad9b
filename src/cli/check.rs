use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use globset::Glob;

use super::reports::Reports;
use super::target::{Checks, Job, Target};
use crate::base::{Exit, Result, flags, secrets};
use crate::generate::Hints;
use crate::judge::Collector;
use crate::report;
use crate::run::{self, Exploration, Made, Plan};

#[derive(clap::Args)]
pub struct Args {
    /// Take the servers, the ignore entries and the starting points from this suite [default: mcpvouch.yml,
    /// unless a server is named]
    #[arg(long, short, value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(flatten)]
    calls: Calls,
    #[command(flatten)]
    checks: Checks,
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    reports: Reports,
}

/// What `check` and `init` both take.
#[derive(clap::Args)]
#[command(next_help_heading = "Generated calls")]
pub struct Calls {
    /// Also call the tools that match this glob, though they are not marked read-only
    #[arg(long, value_name = "TOOL")]
    allow: Vec<Glob>,
    /// Call every tool, with invented arguments: only for a server whose data may be lost
    #[arg(long)]
    allow_writes: bool,
    /// The value of each argument of this name, or of TOOL.NAME, as JSON or text
    #[arg(long = "arg", value_name = "NAME=VALUE", value_parser = flags::pair)]
    arguments: Vec<(String, String)>,
    /// The most calls of one tool
    #[arg(long, value_name = "N", default_value = "25")]
    max_calls: NonZeroUsize,
    /// Make no call after this time
    #[arg(long, value_name = "SECONDS", value_parser = flags::duration)]
    max_time: Option<Duration>,
    /// Another seed gives other values, and tries the corners in another order
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

impl Calls {
    pub fn explore(&self, plan: &Plan<'_>) -> Result<(Collector, Vec<Made>)> {
        self.arguments.iter().for_each(|(name, value)| secrets::add_named(name, value));
        let globs: Vec<_> = self.allow.iter().map(Glob::compile_matcher).collect();
        let is_allowed = |tool: &str| self.allow_writes || globs.iter().any(|glob| glob.is_match(tool));
        let hints = Hints::new(self.arguments.clone(), self.seed);
        let settings = Exploration {
            is_allowed: &is_allowed,
            hints,
            calls_per_tool: self.max_calls.get(),
            max_time: self.max_time,
        };
        let (collector, made) = run::explore(plan, &settings)?;

        let tools = &collector.declarations;
        let inputs: Vec<_> = tools.values().filter_map(|tool| tool.input_schema.as_ref()).collect();
        let idle_values = settings
            .hints
            .unknown_names(&inputs)
            .into_iter()
            .map(|name| format!("`--arg {name}` names no argument of any tool"));
        let idle_globs = globs
            .iter()
            .filter(|glob| !tools.keys().any(|(_, tool)| glob.is_match(tool)))
            .map(|glob| format!("`--allow {}` matches no tool", glob.glob()));
        idle_values
            .chain(idle_globs)
            .filter(|_| !tools.is_empty())
            .for_each(|warning| anstream::eprintln!("warning: {}", report::inert(&warning)));
        Ok((collector, made))
    }
}

impl Args {
    pub fn run(&self) -> Result<Exit> {
        let config = self.config.as_deref();
        let job = Job {
            suite: self.target.suite_or_server(config)?,
            config,
            target: &self.target,
            checks: &self.checks,
            reports: &self.reports,
        };
        job.run(None, |plan| Ok(self.calls.explore(plan)?.0))
    }
}
