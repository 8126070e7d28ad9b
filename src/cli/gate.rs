//! What `run` and `check` share: their flags, and the way from the settings to the reports.

use std::path::PathBuf;
use std::time::Duration;

use super::baseline::{self, Opened};
use super::job;
use super::reports::Reports;
use crate::base::{Exit, Result, flags};
use crate::config::{Options, Settings};
use crate::judge::Collector;
use crate::report;
use crate::run::{Plan, ShardChoice};

#[derive(clap::Args)]
#[command(next_help_heading = "Checks")]
pub struct GateArgs {
    /// The limit of each call, unless its test has one [default: 60]
    #[arg(long, value_name = "SECONDS", value_parser = flags::duration)]
    timeout: Option<Duration>,
    /// Compare with this baseline: a folder of calls, or a snapshot file of declarations
    #[arg(long, value_name = "PATH")]
    baseline: Option<PathBuf>,
    /// Write the baseline again, after a change that was meant
    #[arg(long, conflicts_with = "shard")]
    accept: bool,
    /// Fail unless the results reach this share of the output schemas
    #[arg(long, value_name = "PERCENT", value_parser = flags::percent)]
    min_coverage: Option<f64>,
    /// Do only part I of N; `merge` joins the JSON reports
    #[arg(long, value_name = "I/N")]
    shard: Option<ShardChoice>,
}

impl GateArgs {
    pub fn accepts(&self) -> bool {
        self.accept
    }

    pub fn options(&self, reports: &Reports) -> Options {
        Options {
            baseline: self.baseline.clone(),
            fail_on: reports.fail_on(),
            min_coverage: self.min_coverage,
            timeout: self.timeout,
            ..Options::default()
        }
    }

    /// `total` is the number of tests, if it is known.
    pub fn run(
        &self,
        mut settings: Settings,
        reports: &Reports,
        total: Option<usize>,
        work: impl FnOnce(&Plan<'_>) -> Result<Collector>,
    ) -> Result<Exit> {
        reports.check()?;
        let diff = reports.diff(settings.suite.path.as_deref())?;
        let baseline = Opened::open(&settings, self.accept)?;
        let total = if self.shard.is_none() { total } else { None };
        let (collector, written) = job::with_upstreams(&settings, &reports.paths(), |upstreams| {
            job::with_plan(&settings, upstreams, total, |plan| {
                let plan = Plan { shard: self.shard, baseline: baseline.snapshot(), ..plan };
                let mut collector = work(&plan)?;
                let written = baseline.finish(&plan, &mut collector)?;
                Ok((collector, written))
            })
        })?;
        // The tests are done with, and a long suite's take more memory than its reports.
        settings.suite.tests = Vec::new();
        let outcome = reports.publish(collector, &settings.suite, diff.as_ref())?;
        if self.accept {
            for text in written.into_iter().chain(baseline::entries_to_paste(&outcome)) {
                anstream::eprintln!("\n{}", report::inert(text.trim_end()));
            }
        }
        Ok(outcome.exit())
    }
}
