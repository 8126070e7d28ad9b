//! The flags that say which server to reach, and those that `run` and `check` share.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::misplaced_words;
use super::reports::Reports;
use crate::base::{Error, Exit, Result, flags, secrets};
use crate::config::{self, Flags, ServerFlags, Suite, VariableFlags};
use crate::contract::Baseline;
use crate::judge::Collector;
use crate::report::progress::Progress;
use crate::rules;
use crate::run::{Plan, ShardChoice};
use crate::upstream::Upstreams;

#[derive(clap::Args)]
pub struct Target {
    /// The command that starts the server, or more arguments for the one that a suite has
    #[arg(last = true, value_name = "COMMAND", help_heading = "Server")]
    pub trailing: Vec<String>,
    #[command(flatten)]
    pub server: ServerFlags,
    #[command(flatten)]
    pub variables: VariableFlags,
}

impl Target {
    fn flags(&self) -> Flags<'_> {
        misplaced_words::warn_of_late_flags(&self.trailing);
        Flags { server: &self.server, variables: &self.variables, trailing: &self.trailing }
    }

    pub fn names_a_server(&self) -> bool {
        !self.trailing.is_empty() || self.server.url.is_some() || self.server.command.is_some()
    }

    /// The suite that is named, or else the default one.
    pub fn suite(&self, config: Option<&Path>) -> Result<Suite> {
        let missing = || {
            Error::new(format!("there is no {} here", config::DEFAULT_FILES[0])).help("name a suite with `--config FILE`, write one with `mcpvouch init -- COMMAND`, or use `mcpvouch check -- COMMAND`, which needs none")
        };
        Suite::load(
            &config.map(Path::to_owned).or_else(config::default_file).ok_or_else(missing)?,
            self.flags(),
            rules::adjustable,
        )
    }

    /// The suite that is named, or else the server on the command line, or else the default suite.
    pub fn suite_or_server(&self, config: Option<&Path>) -> Result<Suite> {
        match config {
            None if self.names_a_server() => Suite::from_flags(self.flags()),
            None if config::default_file().is_none() => Err(no_server()),
            _ => self.suite(config),
        }
    }

    /// The flags by which `snapshot` would reach the same server.
    pub fn as_source(&self, config: Option<&Path>) -> String {
        let quoted = |word: &str| shlex::try_quote(&secrets::mask(word)).map(String::from).unwrap_or_default();
        let config = config.map(|path| path.to_string_lossy().into_owned());
        let named = [
            ("--config", &config),
            ("--url", &self.server.url),
            ("--command", &self.server.command),
            ("--bearer-env", &self.server.bearer_env),
        ];
        let named = named.into_iter().filter_map(|(flag, value)| Some(format!(" {flag} {}", quoted(value.as_ref()?))));
        let trailing = self
            .trailing
            .iter()
            .enumerate()
            .map(|(index, word)| format!("{} {}", if index == 0 { " --" } else { "" }, quoted(word)));
        let selected = self.server.names.iter().map(|name| format!(" --server {}", quoted(name)));
        named.chain(selected).chain(trailing).collect()
    }
}

pub fn no_server() -> Error {
    Error::new("no server is named")
        .help("put its command after `--`, as in `mcpvouch check -- npx my-server`, or give `--url URL`")
}

/// What `run` and `check` both take.
#[derive(clap::Args)]
#[command(next_help_heading = "Checks")]
pub struct Checks {
    /// The limit of each call, unless its test has one [default: 60]
    #[arg(long, value_name = "SECONDS", value_parser = flags::duration)]
    timeout: Option<Duration>,
    /// Also compare the tools' declarations with this snapshot
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Fail unless the results reach this share of the output schemas
    #[arg(long, value_name = "PERCENT", value_parser = flags::percent)]
    min_coverage: Option<f64>,
    /// Do only part I of N; `merge` joins the JSON reports
    #[arg(long, value_name = "I/N")]
    shard: Option<ShardChoice>,
}

/// A `run` or a `check` from its suite to its reports.
pub struct Job<'a> {
    pub suite: Suite,
    pub config: Option<&'a Path>,
    pub target: &'a Target,
    pub checks: &'a Checks,
    pub reports: &'a Reports,
}

impl Job<'_> {
    /// `total` is the number of tests, if it is known.
    pub fn run(mut self, total: Option<usize>, work: impl FnOnce(&Plan<'_>) -> Result<Collector>) -> Result<Exit> {
        self.reports.apply(&mut self.suite.policy)?;
        let diff = self.reports.diff(self.suite.path.as_deref())?;
        self.suite.policy.coverage.schema = self.checks.min_coverage.or(self.suite.policy.coverage.schema);
        let baseline = self
            .checks
            .baseline
            .as_deref()
            .map(|path| Baseline::read(path, &self.target.as_source(self.config)))
            .transpose()?;
        let collector = self.target.with_upstreams(&self.suite, self.config, |upstreams| {
            let (shard, timeout) = (self.checks.shard, self.checks.timeout);
            with_plan(&self.suite, upstreams, timeout, total.filter(|_| shard.is_none()), |plan| {
                work(&Plan { shard, baseline: baseline.as_ref(), ..plan })
            })
        })?;
        // The tests are done with, and a long suite's take more memory than its reports.
        self.suite.tests = Vec::new();
        self.reports.publish(collector, &self.suite, diff.as_ref())
    }
}

/// Gives `work` a plan with no shard and no baseline, and shows its progress towards `total` tests.
pub fn with_plan<T>(
    suite: &Suite,
    upstreams: &Upstreams,
    timeout: Option<Duration>,
    total: Option<usize>,
    work: impl FnOnce(Plan<'_>) -> T,
) -> T {
    let progress = Progress::start(total);
    let (step, notice) = (|name: &str| progress.step(name), |text: &str| progress.notice(text));
    work(Plan { suite, upstreams, shard: None, timeout, baseline: None, progress: &step, notice: &notice })
}
