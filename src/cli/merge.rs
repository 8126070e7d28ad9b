use std::path::PathBuf;

use super::reports::Reports;
use crate::base::{Error, Exit, Result, flags};
use crate::config::Suite;
use crate::judge;
use crate::report::json;

#[derive(clap::Args)]
pub struct Args {
    /// The JSON report of every shard
    #[arg(required = true, value_name = "REPORT")]
    shards: Vec<PathBuf>,
    /// Fail unless the results reach this share of the output schemas [default: as in the shards]
    #[arg(long, value_name = "PERCENT", value_parser = flags::percent)]
    min_coverage: Option<f64>,
    #[command(flatten)]
    reports: Reports,
}

impl Args {
    pub fn run(&self) -> Result<Exit> {
        if self.reports.changed_since.is_some() {
            return Err(Error::new("`merge` keeps the lines that the shards found")
                .help("give `--changed-since` to each shard"));
        }
        let read = |path: &PathBuf| Ok((path.display().to_string(), json::read(path)?));
        let mut merged = judge::merge(self.shards.iter().map(read).collect::<Result<_>>()?)?;
        let outcome = &mut merged.outcome;
        outcome.policy.coverage.schema = self.min_coverage.or(outcome.policy.coverage.schema);
        outcome.policy.fail_on = self.reports.fail_on().unwrap_or(outcome.policy.fail_on);
        self.reports.check()?;
        // A finding about the whole run lands on the suite, as it would in a single run.
        let path = outcome.servers.iter().find_map(|server| Some(PathBuf::from(&server.location.as_ref()?.file)));
        Ok(self.reports.publish(merged, &Suite { path, ..Suite::default() }, None)?.exit())
    }
}
