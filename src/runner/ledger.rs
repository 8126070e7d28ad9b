//! Enters into the outcome what a run has learned of a server apart from its calls.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexMap;

use super::call::Usage;
use super::link::{Link, Visit};
use super::{Plan, ShardChoice, block_on, leaving_no_process};
use crate::client::{Endpoint, Failure};
use crate::finding::Location;
use crate::outcome::{Origin, Outcome, ServerRecord, ToolRecord, Unchecked};
use crate::rules::Subject;
use crate::schema::coverage::Reached;
use crate::suite::Server;
use crate::tool::{Catalog, Declarations, Tool};

/// A run's outcome, still to be concluded, and the declarations that `locate` goes by.
pub struct Finished {
    pub outcome: Outcome,
    pub declarations: Declarations,
}

/// The test to which findings about a tool's declaration go.
pub struct Caller<'a> {
    pub test: &'a str,
    pub location: Option<&'a Location>,
    /// The test falls to this shard.
    pub is_ours: bool,
}

pub struct Account<'a> {
    pub server: &'a Server,
    pub visit: Visit,
    pub usages: Vec<Usage>,
    pub callers: HashMap<&'a str, Caller<'a>>,
    /// This shard reports what is found of the server outside any test.
    pub is_ours: bool,
    /// Why a tool was not called, by its name.
    pub unchecked: HashMap<&'a str, Unchecked>,
}

impl Finished {
    pub(super) fn enter(&mut self, plan: &Plan<'_>, account: &Account<'_>) {
        let Account { server, visit, .. } = account;
        let of_server = Origin { server: Some(&server.name), location: server.location.as_ref(), ..Origin::default() };
        for (index, tool) in visit.declared.iter().enumerate() {
            let caller = account.callers.get(tool.name.as_str());
            if caller.map_or(account.is_ours, |caller| caller.is_ours) {
                let (test, location) = (
                    caller.map(|caller| caller.test),
                    caller.and_then(|caller| caller.location).or(of_server.location),
                );
                self.outcome.judge(
                    Origin { tool: Some(&tool.name), test, location, ..of_server },
                    Subject::Declaration(tool, &visit.declared[..index]),
                );
            }
        }
        if let Some((baseline, listed)) = plan.baseline.zip(visit.first_listed.as_ref()).filter(|_| account.is_ours) {
            self.outcome.judge_changes(&baseline.against_live(&server.name, plan.suite.servers.len(), listed));
        }
        for entry in visit.unreachable.iter().filter(|_| account.is_ours) {
            self.outcome.judge(of_server, Subject::Unreachable(entry));
        }
        visit.noise.iter().for_each(|noise| self.outcome.judge(of_server, Subject::Noise(noise)));
        self.outcome.servers.push(ServerRecord {
            name: server.name.clone(),
            protocol: visit.version.as_ref().map(ToString::to_string),
            location: server.location.clone(),
        });

        let mut latest: IndexMap<&str, (&Arc<Tool>, Vec<&Usage>)> =
            visit.declared.iter().map(|tool| (tool.name.as_str(), (tool, Vec::new()))).collect();
        for usage in &account.usages {
            latest.entry(&usage.tool.name).and_modify(|(_, usages)| usages.push(usage));
        }
        for (name, (tool, usages)) in latest {
            self.outcome.tools.push(tool_record(server, tool, &usages, account.unchecked.get(name).copied()));
            self.declarations.insert((server.name.clone(), name.to_owned()), tool.declaration.clone());
        }
    }

    /// Follows the last [`Self::enter`].
    pub(super) fn close(&mut self, plan: &Plan<'_>) {
        if let Some(baseline) = plan.baseline.filter(|_| ShardChoice::owns(plan.shard, 0)) {
            let names: Vec<&str> = plan.suite.servers.iter().map(|server| server.name.as_str()).collect();
            self.outcome.judge_changes(&baseline.of_absent_servers(&names));
        }
    }
}

fn tool_record(server: &Server, tool: &Arc<Tool>, usages: &[&Usage], unchecked: Option<Unchecked>) -> ToolRecord {
    let results = usages.iter().filter(|usage| usage.reached.is_some()).count();
    let mut reached = Reached::default();
    let is_of_this_schema =
        |usage: &&&Usage| Arc::ptr_eq(&usage.tool, tool) || usage.tool.declaration == tool.declaration;
    usages
        .iter()
        .filter(is_of_this_schema)
        .filter_map(|usage| usage.reached.as_ref())
        .for_each(|more| reached.absorb(more));
    let is_invalid = tool.is_typed() && tool.output().is_none() && tool.past_limit().is_none();
    ToolRecord {
        server: server.name.clone(),
        name: tool.name.clone(),
        typed: tool.is_typed(),
        called: !usages.is_empty(),
        results,
        unchecked: is_invalid.then_some(Unchecked::InvalidSchema).or(unchecked),
        first_error: usages.iter().find_map(|usage| usage.error.clone()).filter(|_| tool.is_typed() && results == 0),
        coverage: tool.output().map(|schema| reached.parts(schema)).unwrap_or_default(),
    }
}

/// Connects only to list the tools.
pub(super) async fn visit(endpoint: &Endpoint) -> (Visit, Option<Failure>) {
    let mut link = Link::new(endpoint);
    let failure = link.ready(None).await.err();
    (link.finish().await, failure)
}

pub fn list_tools(endpoint: &Endpoint) -> Result<Catalog, Failure> {
    let (visit, failure) = leaving_no_process(|| block_on(visit(endpoint)));
    failure.map_or_else(|| Ok(visit.first_listed.unwrap_or_default()), Err)
}
