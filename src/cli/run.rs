use std::num::NonZeroUsize;
use std::path::PathBuf;

use super::call_args::{CallArgs, VaryArg};
use super::gate::GateArgs;
use super::reports::Reports;
use super::server_args::TargetArgs;
use crate::base::{Error, Exit, Line, Result, files, secrets};
use crate::config::{Filter, Flags, Options, Purpose, Selection, Settings};
use crate::run::{self, Pace};
use crate::{report, rules};

#[derive(clap::Args)]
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
    #[arg(long, overrides_with = "no_explore")]
    explore: bool,
    /// Run the tests alone, whatever the suite's `explore` says
    #[arg(long)]
    no_explore: bool,
    /// With `--explore` and `--upstream`: which changed replies of the API to try [default: likely]
    #[arg(long, value_name = "WHICH")]
    vary: Option<VaryArg>,
    #[command(flatten)]
    calls: CallArgs,
    #[command(flatten)]
    selection: SelectionArgs,
    #[command(flatten)]
    gate: GateArgs,
    #[command(flatten)]
    target: TargetArgs,
    #[command(flatten)]
    reports: Reports,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Selection")]
struct SelectionArgs {
    /// Run the tests whose name contains TEXT, or matches `re:REGEX`
    #[arg(long, value_name = "TEXT")]
    filter: Option<String>,
    /// Run the tests that have any of these tags
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    /// Leave out the tests that have this tag
    #[arg(long = "skip-tag", value_name = "TAG")]
    skip_tags: Vec<String>,
}

impl Args {
    pub fn run(self) -> Result<Exit> {
        let options = Options {
            explores: (self.explore || self.no_explore).then_some(self.explore),
            explore: self.calls.options(self.vary),
            parallel: self.parallel,
            ..self.gate.options(&self.reports)
        };
        let flags = self.target.flags(Purpose::Run, self.config.or(self.file).as_deref(), options);
        let SelectionArgs { filter: name, tags, skip_tags } = self.selection;
        let is_filtered = name.is_some() || !tags.is_empty() || !skip_tags.is_empty();
        let filter = Filter { name, tags, skip_tags };
        let settings = Settings::load(Flags { filter: filter.clone(), ..flags }, rules::adjustable)?;
        let (suite, explores) = (&settings.suite, settings.explore.is_some());
        let max_failures = self.maxfail.map(NonZeroUsize::get).or(self.bail.then_some(1));
        if self.gate.accepts() && (is_filtered || max_failures.is_some()) {
            let help = if is_filtered { "leave out the filter" } else { "leave out `--bail` and `--maxfail`" };
            return Err(Error::new("`--accept` needs the whole run, to know all of its warnings").help(help));
        }
        let needs_no_test = explores || settings.has_baseline_folder() || self.gate.accepts();
        let selection = match filter.select(suite) {
            Ok(selection) => selection,
            Err(_) if needs_no_test && suite.tests.iter().all(|test| !suite.servers[test.server].is_selected) => {
                Selection::default()
            }
            Err(error) => return Err(Error { location: suite.path.as_ref().map(|path| Line::new(path, 1)), ..error }),
        };
        if self.list_tests {
            let line = |index: usize| report::inert(&secrets::mask(&suite.tests[index].name)) + "\n";
            files::print(&selection.to_run().map(line).collect::<String>())?;
            return Ok(Exit::Success);
        }

        let pace = Pace { max_failures, retries: self.retry };
        let total = (!needs_no_test).then(|| selection.to_run().count());
        self.gate.run(settings, &self.reports, total, |plan| {
            if explores && selection.tests.is_empty() {
                Ok(run::explore(plan)?.0)
            } else {
                run::run_suite(plan, &selection, pace)
            }
        })
    }
}
