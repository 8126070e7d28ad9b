//! What a run is told, and what it starts from.

use super::shards::ShardChoice;
use crate::config::{Server, Settings, Suite};
use crate::contract::{Baseline, Tools};
use crate::judge::{Collector, Origin, ServerRun};
use crate::model::{Command, Scope};
use crate::rules::Subject;
use crate::upstream::Upstreams;

#[derive(Clone, Copy)]
pub struct Plan<'a> {
    pub settings: &'a Settings,
    /// That of the settings.
    pub suite: &'a Suite,
    pub upstreams: &'a Upstreams,
    pub shard: Option<ShardChoice>,
    pub baseline: Option<&'a Baseline>,
    /// Called with the name of each test as it starts.
    pub progress: &'a dyn Fn(&str),
    /// Tells the user something at once.
    pub notice: &'a dyn Fn(&str),
}

impl<'a> Plan<'a> {
    /// What the baseline holds of the server.
    pub(super) fn recorded(&self, server: &Server) -> Option<&'a Tools> {
        self.baseline?.tools_of(&server.name, self.suite.servers.len())
    }

    /// One for each server of the suite, with nothing in it yet.
    pub(super) fn server_runs(&self) -> Vec<ServerRun<'a>> {
        let server_run = |server| {
            let (info, usages, callers, unchecked) = Default::default();
            ServerRun { server, info, usages, callers, is_ours: ShardChoice::owns(self.shard, 0), unchecked }
        };
        self.suite.servers.iter().map(server_run).collect()
    }

    /// Hands on what the run has learned of a server apart from its calls.
    pub(super) fn enter(&self, server_run: &ServerRun<'_>, collector: &mut Collector) {
        collector.enter(server_run, self.baseline, self.suite.servers.len());
        self.enter_traffic(server_run.server, collector);
    }

    pub(super) fn enter_traffic(&self, server: &Server, collector: &mut Collector) {
        if let Some(traffic) = self.upstreams.of(server).and_then(|upstream| upstream.traffic()) {
            collector.judge(Origin::of_server(server), Subject::Traffic(&traffic));
        }
    }

    pub(super) fn collector(&self, command: Command, scope: Scope) -> Collector {
        let is_partial = scope.is_partial || self.suite.servers.iter().any(|server| !server.is_selected);
        let scope = Scope { has_baseline: self.baseline.is_some(), is_partial, ..scope };
        let mut collector = Collector::new(command, self.suite.policy.clone(), scope);
        collector.accept = self.baseline.map(|baseline| baseline.accept.clone());
        if let Some(baseline) = self.baseline
            && ShardChoice::owns(self.shard, 0)
        {
            let names: Vec<&str> = self.suite.servers.iter().map(|server| server.name.as_str()).collect();
            collector.judge_changes(&baseline.of_absent_servers(&names));
        }
        collector
    }
}
