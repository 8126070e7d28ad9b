use std::num::NonZeroUsize;
use std::path::PathBuf;

use super::check::Calls;
use super::reports::Reports;
use super::target::{Checks, Job, Target};
use crate::base::{Error, Exit, Line, Result, files, secrets};
use crate::config::{Filter, Selection};
use crate::report;
use crate::run::{self, Exploration, Pace, Vary};

#[derive(clap::Args)]
#[command(mut_group("Calls", |calls| calls.requires("explore")))]
pub struct Args {
    /// The suite [default: mcpvouch.yml]
    #[arg(long, short, alias = "suite", value_name = "FILE")]
    config: Option<PathBuf>,
    /// The suite, as with --config
    #[arg(conflicts_with = "config", value_name = "SUITE")]
    file: Option<PathBuf>,
    /// Print the names of the selected tests, and run none
    #[arg(long, alias = "collect-only")]
    list_tests: bool,
    /// Skip the rest after the first test that fails
    #[arg(long, short = 'x')]
    bail: bool,
    /// Skip the rest after N tests have failed
    #[arg(long, value_name = "N", conflicts_with = "bail")]
    maxfail: Option<NonZeroUsize>,
    /// Run N tests at once, each on a connection of its own; 0 is one for each processor [default: 1]
    #[arg(long, value_name = "N")]
    parallel: Option<usize>,
    /// Repeat a call up to N times after an unexpected error or no reply, never after drift
    #[arg(long, value_name = "N", default_value_t = 0)]
    retry: u32,
    /// After the tests, also make the calls that `check` would
    #[arg(long)]
    explore: bool,
    /// With `--explore` and `--upstream`: which changed replies of the API to try
    #[arg(long, value_name = "WHICH", value_enum, default_value_t, requires = "explore")]
    vary: Vary,
    #[command(flatten)]
    calls: Calls,
    #[command(flatten)]
    filter: Filter,
    #[command(flatten)]
    checks: Checks,
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    reports: Reports,
}

impl Args {
    pub fn run(&self) -> Result<Exit> {
        let config = self.config.as_deref().or(self.file.as_deref());
        let suite = self.target.suite(config)?;
        let selection = match self.filter.select(&suite) {
            Err(_) if self.explore && suite.tests.iter().all(|test| !suite.servers[test.server].is_selected) => {
                Selection::default()
            }
            selection => selection
                .map_err(|error| Error { location: suite.path.as_ref().map(|path| Line::new(path, 1)), ..error })?,
        };
        let to_run = selection.to_run();
        if self.list_tests {
            files::print(
                &to_run.map(|index| report::inert(&secrets::mask(&suite.tests[index].name)) + "\n").collect::<String>(),
            )?;
            return Ok(Exit::Success);
        }

        let pace = Pace {
            lanes: crate::base::flags::lanes(self.parallel.or(suite.parallel)),
            max_failures: self.maxfail.map(NonZeroUsize::get).or(self.bail.then_some(1)),
            retries: self.retry,
        };
        let job = Job { suite, config, target: &self.target, checks: &self.checks, reports: &self.reports };
        if !self.explore {
            return job.run(Some(to_run.count()), |plan| run::run_suite(plan, &selection, pace, None));
        }
        job.run(None, |plan| {
            let both = |settings: Exploration<'_>| match selection.tests.is_empty() {
                true => run::explore(plan, &settings),
                false => {
                    let settings = Exploration { after: Some(&selection), ..settings };
                    Ok((run::run_suite(plan, &selection, pace, Some(&settings))?, Vec::new()))
                }
            };
            Ok(self.calls.with_settings(Some(pace.lanes), self.vary, plan, both)?.0)
        })
    }
}
