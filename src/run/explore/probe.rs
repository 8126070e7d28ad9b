//! One tool, and how far its exploration has come.

use std::collections::HashSet;
use std::sync::Arc;

use serde_json::Value;

use super::Exploration;
use crate::base::Text;
use crate::config::Server;
use crate::generate::Role;
use crate::judge::Caller;
use crate::model::{HeldTo, Outcome, Status, TestRecord, Tool, Unchecked};
use crate::run::{Plan, ShardChoice};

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
    pub has_findings: bool,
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
                name: name.into(),
                server: (&server.name).into(),
                tool: (&tool.name).into(),
                location: server.location.clone(),
                ..TestRecord::default()
            },
            is_ours: ShardChoice::owns(plan.shard, index),
            is_allowed: tool.declaration.is_read_only() || (settings.is_allowed)(&tool.name),
            calls: 0,
            tried: HashSet::new(),
            base: None,
            has_findings: false,
        }
    }

    /// The same arguments are worth another call once the state has changed, unless it makes things.
    pub fn attempt(&self, epoch: usize, arguments: &Value) -> (usize, Value) {
        (if self.role == Role::Creator { 0 } else { epoch }, arguments.clone())
    }

    /// Its results are checked. Any other tool is called only for what it may unlock.
    pub fn is_checkable(&self) -> bool {
        self.tool.held_to != HeldTo::Nothing
    }

    pub fn caller(&self) -> (&str, Caller<'_>) {
        (
            &self.tool.name,
            Caller { test: self.record.name.raw(), location: self.record.location.as_ref(), is_ours: self.is_ours },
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
            Some(_) if !self.is_checkable() => Some("no `outputSchema`"),
            Some(_) => Some("no valid arguments could be made"),
            None => Some("no call succeeded"),
        };
        outcome.scope.is_partial |= reason.is_some() && self.is_allowed && self.is_checkable() && !self.has_findings;
        outcome.tests.push(TestRecord { reason: reason.map(Text::from), calls: Some(self.calls), ..self.record });
    }
}
