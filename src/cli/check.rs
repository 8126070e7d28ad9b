use std::path::PathBuf;

use super::call_args::{CallArgs, VaryArg};
use super::gate::GateArgs;
use super::reports::Reports;
use super::server_args::TargetArgs;
use crate::base::{Exit, Result};
use crate::config::{Options, Purpose, Settings};
use crate::{rules, run};

const LONG_WAIT_SECONDS: u64 = 20;

#[derive(clap::Args)]
pub struct Args {
    /// Take the servers, the settings and the starting points from this suite, or the servers from a
    /// host's list such as .mcp.json [default: mcpvouch.yml, unless both it and the command line name a server]
    #[arg(long, short, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Call N read-only tools at once, each on its own copy of the server; 0 is one for each processor [default: 1, or 0 in the sandbox]
    #[arg(long, value_name = "N")]
    parallel: Option<usize>,
    /// With `--upstream`: which changed replies of the API to try [default: likely]
    #[arg(long, value_name = "WHICH")]
    vary: Option<VaryArg>,
    #[command(flatten)]
    calls: CallArgs,
    #[command(flatten)]
    gate: GateArgs,
    #[command(flatten)]
    target: TargetArgs,
    #[command(flatten)]
    reports: Reports,
}

impl Args {
    pub fn run(self) -> Result<Exit> {
        let explore = self.calls.options(self.vary);
        let options = Options { explore, parallel: self.parallel, ..self.gate.options(&self.reports) };
        let flags = self.target.flags(Purpose::Check, self.config.as_deref(), options);
        self.gate.run(Settings::load(flags, rules::adjustable)?, &self.reports, None, |plan| {
            let (collector, calls) = run::explore(plan)?;
            let times = || collector.outcome.tests.iter().map(|test| test.duration_ms);
            let (whole, longest) = (times().sum::<u64>() / 1000, times().max().unwrap_or(0) / 1000);
            let only_read = calls.iter().all(|call| call.tool.declaration.is_read_only());
            let had_sandbox = collector.outcome.tools.iter().any(|tool| tool.is_sandboxed);
            if plan.settings.lanes.is_none() && only_read && !had_sandbox && whole >= LONG_WAIT_SECONDS.max(2 * longest)
            {
                (plan.notice)(&format!(
                    "the calls took {whole} s, one after another. If several copies of the server can run at once, \
                     `--parallel 8` is faster."
                ));
            }
            Ok(collector)
        })
    }
}
