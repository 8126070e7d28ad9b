//! Order, concurrency, restarts and shards. There is one way to make a call and judge it:
//! `suite_run` feeds it a suite's tests, and `explore` feeds it generated calls.

mod connection;
mod explore;
mod first_suite;
mod shards;
mod stop;
mod suite_run;

use std::sync::Arc;
use std::time::Duration;

use crate::client::Orphans;
use crate::config::{Server, Suite};
use crate::contract::{Baseline, Tools};
use crate::judge::{Collector, ServerRun};
use crate::model::{Catalog, Command, Endpoint, Failure, Scope};
use crate::upstream::{Upstream, Upstreams};

pub use explore::{Exploration, Made, Vary, explore};
pub use first_suite::FirstSuite;
pub use shards::ShardChoice;
pub use stop::Stop;
pub use suite_run::{Pace, run_suite};

const CALL_TIMEOUT: Duration = Duration::from_secs(60);

/// What `run` and `check` are both told.
pub struct Plan<'a> {
    pub suite: &'a Suite,
    pub upstreams: &'a Upstreams,
    pub shard: Option<ShardChoice>,
    /// The limit of a call whose test sets none.
    pub timeout: Option<Duration>,
    pub baseline: Option<&'a Baseline>,
    /// Called with the name of each test as it starts.
    pub progress: &'a (dyn Fn(&str) + Sync),
    /// Tells the user something at once.
    pub notice: &'a (dyn Fn(&str) + Sync),
}

impl Plan<'_> {
    fn timeout(&self, server: &Server) -> Duration {
        self.timeout.or(server.timeout).or(self.suite.timeout).unwrap_or(CALL_TIMEOUT)
    }

    fn recorded(&self, server: &Server) -> Option<&Tools> {
        self.baseline?.tools_of(&server.name, self.suite.servers.len())
    }

    /// One for each server of the suite, with nothing in it yet.
    fn server_runs(&self) -> Vec<ServerRun<'_>> {
        let server_run = |server| {
            let (info, usages, callers, unchecked) = Default::default();
            ServerRun { server, info, usages, callers, is_ours: ShardChoice::owns(self.shard, 0), unchecked }
        };
        self.suite.servers.iter().map(server_run).collect()
    }

    fn collector(&self, command: Command, scope: Scope) -> Collector {
        let is_partial = scope.is_partial || self.suite.servers.iter().any(|server| !server.is_selected);
        let scope = Scope { has_baseline: self.baseline.is_some(), is_partial, ..scope };
        let mut collector = Collector::new(command, self.suite.policy.clone(), scope);
        if let Some(baseline) = self.baseline.filter(|_| ShardChoice::owns(self.shard, 0)) {
            let names: Vec<&str> = self.suite.servers.iter().map(|server| server.name.as_str()).collect();
            collector.judge_changes(&baseline.of_absent_servers(&names));
        }
        collector
    }
}

pub fn list_tools(endpoint: &Endpoint, upstream: Option<&Arc<Upstream>>) -> Result<Catalog, Failure> {
    let (info, failure) = leaving_no_process(|| block_on(connection::info(endpoint, upstream)));
    failure.map_or_else(|| Ok(info.first_listed.unwrap_or_default()), Err)
}

/// [`list_tools`], with the findings about the list.
pub fn list_and_judge(
    server: &Server,
    endpoint: &Endpoint,
    upstream: Option<&Arc<Upstream>>,
    collector: &mut Collector,
) -> Result<Catalog, Failure> {
    let (info, failure) = leaving_no_process(|| block_on(connection::info(endpoint, upstream)));
    let (usages, callers, unchecked) = Default::default();
    let server_run = ServerRun { server, info, usages, callers, is_ours: true, unchecked };
    collector.enter(&server_run, None, 1);
    failure.map_or_else(|| Ok(server_run.info.first_listed.unwrap_or_default()), Err)
}

/// Runs `work` on a runtime of this thread's own.
fn block_on<T>(work: impl Future<Output = T>) -> T {
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_all().build().expect("the system can give a runtime");
    let done = runtime.block_on(work);
    // A name lookup that hangs must not keep the program.
    runtime.shutdown_background();
    done
}

/// Runs `work`, and then ends every process that it has left.
fn leaving_no_process<T>(work: impl FnOnce() -> T) -> T {
    let _orphans = Orphans::adopt();
    work()
}
