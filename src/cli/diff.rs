use std::path::PathBuf;

use super::reports::Reports;
use crate::contract::Baseline;
use crate::error::{Error, Result};
use crate::exit::Exit;
use crate::outcome::{Command, Floors, Outcome, Scope};
use crate::runner::Finished;
use crate::suite::Suite;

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
        let mut policy = self.config.as_deref().map(Suite::load_policy).transpose()?.unwrap_or_default();
        // No tool is called, so there is no coverage to hold to a floor.
        policy.coverage = Floors::default();
        self.reports.apply(&mut policy)?;
        let (old, new) = (Baseline::read(&self.old, " ...")?, Baseline::read(&self.new, " ...")?);
        let mut outcome = Outcome::new(Command::Diff, policy, Scope { has_baseline: true, ..Scope::default() });
        outcome.judge_changes(&old.against_snapshot(&new));
        let suite = Suite { path: Some(std::path::absolute(&self.new).map_err(Error::new)?), ..Suite::default() };
        self.reports.publish(Finished { outcome, declarations: new.into_declarations() }, &suite)
    }
}
