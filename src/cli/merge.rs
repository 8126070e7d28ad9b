use std::path::PathBuf;

use super::reports::Reports;
use crate::error::Result;
use crate::exit::Exit;
use crate::runner::Finished;
use crate::suite::Suite;
use crate::{files, flags, outcome};

const MAX_REPORT_BYTES: usize = 1 << 30;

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
        let read = |path: &PathBuf| {
            let text = files::read_text(path, MAX_REPORT_BYTES)?;
            Ok((path.display().to_string(), files::parse_versioned(path, &text, "report", outcome::VERSION)?))
        };
        let mut outcome = outcome::merge(self.shards.iter().map(read).collect::<Result<_>>()?)?;
        outcome.policy.coverage.schema = self.min_coverage.or(outcome.policy.coverage.schema);
        self.reports.apply(&mut outcome.policy)?;
        // A finding about the whole run lands on the suite, as it would in a single run.
        let path = outcome.servers.iter().find_map(|server| Some(PathBuf::from(&server.location.as_ref()?.file)));
        self.reports.publish(
            Finished { outcome, declarations: std::collections::HashMap::new() },
            &Suite { path, ..Suite::default() },
        )
    }
}
