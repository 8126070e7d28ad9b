//! One tool, and how far its exploration has come.

use std::collections::HashSet;
use std::sync::Arc;

use indexmap::IndexMap;
use serde_json::Value;

use super::Exploration;
use crate::finding::Finding;
use crate::generate::Role;
use crate::outcome::{Outcome, Status, TestRecord, Unchecked};
use crate::runner::ledger::Caller;
use crate::runner::{Plan, ShardChoice};
use crate::suite::Server;
use crate::tool::Tool;

pub struct Probe {
    pub tool: Arc<Tool>,
    pub role: Role,
    pub record: TestRecord,
    pub is_ours: bool,
    pub is_allowed: bool,
    pub calls: usize,
    /// The arguments so far, each with the number of rounds in which the state had changed by then.
    pub tried: HashSet<(usize, Value)>,
    /// The arguments of its last success in the first part.
    pub base: Option<Value>,
    /// Each distinct fault, with the size of the arguments that showed it.
    faults: IndexMap<String, (usize, Finding)>,
}

impl Probe {
    pub fn new(plan: &Plan<'_>, settings: &Exploration<'_>, server: &Server, index: usize, tool: &Arc<Tool>) -> Self {
        let name =
            if plan.suite.servers.len() > 1 { format!("{}: {}", server.name, tool.name) } else { tool.name.clone() };
        Self {
            tool: tool.clone(),
            role: Role::of(tool),
            record: TestRecord {
                index,
                name,
                server: server.name.clone(),
                tool: tool.name.clone(),
                location: server.location.clone(),
                ..TestRecord::default()
            },
            is_ours: ShardChoice::owns(plan.shard, index),
            is_allowed: tool.declaration.is_read_only() || (settings.is_allowed)(&tool.name),
            calls: 0,
            tried: HashSet::new(),
            base: None,
            faults: IndexMap::new(),
        }
    }

    /// The same arguments are worth another call once the state has changed, unless it makes things.
    pub fn attempt(&self, epoch: usize, arguments: &Value) -> (usize, Value) {
        (if self.role == Role::Creator { 0 } else { epoch }, arguments.clone())
    }

    /// Keeps, of each distinct fault, the finding with the smallest arguments. `size` is that of these.
    pub fn keep_smallest(&mut self, findings: Vec<Finding>, size: usize, test: Option<String>) {
        for finding in findings {
            let place = finding
                .schema_pointer
                .clone()
                .or_else(|| finding.pointer.as_deref().map(crate::json::pointer::generalised));
            let key = format!("{} {place:?} {}", finding.rule, finding.message);
            if self.faults.get(&key).is_none_or(|(smallest, _)| size < *smallest) {
                self.faults.insert(key, (size, Finding { reproduce: test.clone(), omitted: None, ..finding }));
            }
        }
    }

    pub fn caller(&self) -> (&str, Caller<'_>) {
        (
            &self.tool.name,
            Caller { test: &self.record.name, location: self.record.location.as_ref(), is_ours: self.is_ours },
        )
    }

    pub fn unchecked(&self) -> Option<Unchecked> {
        match self.is_allowed {
            false => Some(Unchecked::NotReadOnly),
            true => (self.is_ours && self.calls == 0 && self.record.status != Status::Errored)
                .then_some(Unchecked::NoArguments),
        }
    }

    pub fn enter(self, outcome: &mut Outcome) {
        let reason = match self.unchecked() {
            _ if self.record.status != Status::Skipped => None,
            Some(Unchecked::NotReadOnly) => {
                Some("not marked read-only; `--allow TOOL` or `--allow-writes` includes such a tool")
            }
            Some(_) if !self.tool.is_typed() => Some("no `outputSchema`"),
            Some(_) => Some("no valid arguments could be made"),
            None => Some("no call succeeded"),
        };
        outcome.scope.is_partial |=
            reason.is_some() && self.is_allowed && self.tool.is_typed() && self.faults.is_empty();
        outcome.findings.extend(self.faults.into_values().map(|(_, finding)| finding));
        outcome.tests.push(TestRecord { reason: reason.map(str::to_owned), calls: Some(self.calls), ..self.record });
    }
}
