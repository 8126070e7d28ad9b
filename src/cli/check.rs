use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use globset::{Glob, GlobMatcher};

use super::reports::Reports;
use super::target::{Checks, Job, Target};
use crate::base::{Exit, Result, flags, secrets};
use crate::generate::ArgumentGenerator;
use crate::judge::Collector;

use crate::run::{self, Exploration, Made, Plan, Vary};

const LONG_WAIT_SECONDS: u64 = 20;

#[derive(clap::Args)]
pub struct Args {
    /// Take the servers, the ignore entries and the starting points from this suite, or the servers from a
    /// host's list such as .mcp.json [default: mcpvouch.yml, unless a server is named]
    #[arg(long, short, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Explore N read-only tools at once, each lane with a server of its own; 0 is one for each processor [default: 1]
    #[arg(long, value_name = "N")]
    parallel: Option<usize>,
    /// With `--upstream`: which changed replies of the API to try
    #[arg(long, value_name = "WHICH", value_enum, default_value_t)]
    vary: Vary,
    #[command(flatten)]
    calls: Calls,
    #[command(flatten)]
    checks: Checks,
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    reports: Reports,
}

/// What every command that generates calls takes.
#[derive(clap::Args)]
#[command(next_help_heading = "Generated calls")]
pub struct Calls {
    /// Also call the tools that match this glob, though they are not marked read-only
    #[arg(long, value_name = "TOOL")]
    allow: Vec<Glob>,
    /// Call every tool, with invented arguments: only for a server whose data may be lost
    #[arg(long)]
    allow_writes: bool,
    /// The value of each argument of this name, or of TOOL.NAME or OUTER.NAME, as JSON or text
    #[arg(long = "arg", value_name = "NAME=VALUE", value_parser = flags::pair)]
    arguments: Vec<(String, String)>,
    /// The most calls of one tool
    #[arg(long, value_name = "N", default_value = "25")]
    max_calls: NonZeroUsize,
    /// Make no call after this time
    #[arg(long, value_name = "SECONDS", value_parser = flags::duration)]
    max_time: Option<Duration>,
    /// Another seed gives other values, in another order
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

impl Calls {
    pub fn generator(&self) -> ArgumentGenerator {
        ArgumentGenerator::new(self.arguments.clone(), self.seed)
    }

    /// `parallel` is the value of that flag.
    pub fn explore(&self, parallel: Option<usize>, vary: Vary, plan: &Plan<'_>) -> Result<(Collector, Vec<Made>)> {
        self.with_settings(parallel, vary, plan, |settings| run::explore(plan, &settings))
    }

    pub fn with_settings<T>(
        &self,
        parallel: Option<usize>,
        vary: Vary,
        plan: &Plan<'_>,
        work: impl FnOnce(Exploration<'_>) -> Result<(Collector, T)>,
    ) -> Result<(Collector, T)> {
        self.arguments.iter().for_each(|(name, value)| secrets::add_named(name, value));
        let globs: Vec<_> = self.allow.iter().map(Glob::compile_matcher).collect();
        let is_allowed = |tool: &str| self.allow_writes || globs.iter().any(|glob| glob.is_match(tool));

        let settings = Exploration {
            is_allowed: &is_allowed,
            generator: self.generator(),
            lanes: flags::lanes(parallel),
            calls_per_tool: self.max_calls.get(),
            max_time: self.max_time,
            after: None,
            vary,
            is_observing: false,
        };
        let (collector, made) = work(settings)?;

        let tools = &collector.declarations;
        let is_idle = |glob: &&GlobMatcher| !tools.is_empty() && !tools.keys().any(|(_, tool)| glob.is_match(tool));
        globs
            .iter()
            .filter(is_idle)
            .for_each(|glob| (plan.notice)(&format!("`--allow {}` matches no tool", glob.glob())));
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
        job.run(None, |plan| {
            let (collector, made) = self.calls.explore(self.parallel, self.vary, plan)?;
            let times = || collector.outcome.tests.iter().map(|test| test.duration_ms);
            let (whole, longest) = (times().sum::<u64>() / 1000, times().max().unwrap_or(0) / 1000);
            let only_read = made.iter().all(|call| call.tool.declaration.is_read_only());
            if self.parallel.is_none() && only_read && whole >= LONG_WAIT_SECONDS.max(2 * longest) {
                (plan.notice)(&format!(
                    "the calls took {whole} s, one after another. If several copies of the server can run at once, \
                     `--parallel 8` is faster."
                ));
            }
            Ok(collector)
        })
    }
}
