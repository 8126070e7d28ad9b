use std::path::PathBuf;

use super::reports::Reports;
use crate::base::{Error, Exit, Result};
use crate::config::Suite;
use crate::contract::Baseline;
use crate::judge::Collector;
use crate::model::{Command, Floors, Scope};
use crate::rules;

#[derive(clap::Args)]
pub struct Args {
    /// The snapshot that callers were written against
    old: PathBuf,
    /// The later snapshot
    new: PathBuf,
    /// Take the ignore entries and the rules' levels from this suite
    #[arg(long, short, value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(flatten)]
    reports: Reports,
}

impl Args {
    pub fn run(&self) -> Result<Exit> {
        let mut policy = self
            .config
            .as_deref()
            .map(|path| Suite::load_policy(path, rules::adjustable))
            .transpose()?
            .unwrap_or_default();
        // No tool is called, so there is no coverage to hold to a floor.
        policy.coverage = Floors::default();
        policy.fail_on = self.reports.fail_on().unwrap_or(policy.fail_on);
        // How the server is reached is not known here.
        let accept = |observes: bool| {
            let observe = if observes { " --observe" } else { "" };
            format!("mcpvouch snapshot{observe} --output {} ...", self.old.display())
        };
        let (old, new) = (Baseline::read(&self.old, accept)?, Baseline::read(&self.new, accept)?);
        self.reports.check()?;
        let mut collector = Collector::new(Command::Diff, policy, Scope { has_baseline: true, ..Scope::default() });
        collector.judge_changes(&old.against_snapshot(&new));
        collector.declarations = new.into_declarations();
        let suite = Suite { path: Some(std::path::absolute(&self.new).map_err(Error::new)?), ..Suite::default() };
        Ok(self.reports.publish(collector, &suite, self.reports.diff(suite.path.as_deref())?.as_ref())?.exit())
    }
}
