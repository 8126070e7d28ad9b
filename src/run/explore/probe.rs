//! One tool, and how far its exploration has come.

use std::collections::HashSet;
use std::sync::Arc;

use serde_json::Value;

use super::Made;
use super::course::Course;
use super::vary::Varied;
use crate::base::Text;
use crate::generate::{self, Lesson, Role};
use crate::infer::Samples;
use crate::judge::{Caller, Collector, Judged};
use crate::model::{HeldTo, Status, TestRecord, Tool, ToolRecord, Unchecked};
use crate::rules::environment::Obstacle;
use crate::run::ShardChoice;
use crate::run::stop::Stop;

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
    has_findings: bool,
    /// Its error was one that no other arguments can mend.
    pub is_obstructed: bool,
    /// It may write, so it was not given what it might need.
    is_withheld_from: bool,
    /// It gave a result when the baseline observed it.
    was_observed: bool,
    pub samples: Samples,
    pub unsettled: Vec<Attempt>,
    pub varied: Varied,
}

/// A call that does not count yet for the choice of others.
pub struct Attempt {
    pub made: Made,
    pub judged: Judged,
    pub lesson: Option<Lesson>,
    pub was_sent: bool,
}

impl Probe {
    pub fn new(Course { plan, settings, server, generator, .. }: &Course<'_>, index: usize, tool: &Arc<Tool>) -> Self {
        let name =
            if plan.suite.servers.len() > 1 { format!("{}: {}", server.name, tool.name) } else { tool.name.clone() };
        let name = if settings.after.is_some() { format!("explore: {name}") } else { name };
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
            is_allowed: settings.may_call(tool),
            calls: 0,
            tried: HashSet::new(),
            base: None,
            has_findings: false,
            is_obstructed: false,
            is_withheld_from: generator.withholds_from(tool),
            was_observed: plan
                .recorded(server)
                .and_then(|tools| tools.get(&tool.name)?.observed.as_ref())
                .is_some_and(|observed| observed.result),
            samples: Samples::default(),
            unsettled: Vec::new(),
            varied: Varied::default(),
        }
    }

    pub fn note(&mut self, course: &Course<'_>, attempt: Attempt) {
        let Attempt { made, judged, .. } = &attempt;
        self.calls += 1;
        self.record.duration_ms += judged.duration.as_millis() as u64;
        self.has_findings |= made.is_faulty;
        if judged.is_success {
            self.record.status = Status::Passed;
            self.varied.note(&made.arguments, &judged.http);
            self.base = self.base.take().filter(|_| !course.is_learning).or_else(|| Some(made.arguments.clone()));
        } else if judged.failure.is_some() {
            self.record.status = Status::Errored;
        }
        let obstacle =
            judged.usage.as_ref().and_then(|usage| Obstacle::of(usage.error.as_ref()?)).filter(|_| self.base.is_none());
        self.is_obstructed = obstacle.is_some() && !generate::takes_an_address(&self.tool);
        course.watch(obstacle, judged.duration);
        self.unsettled.push(attempt);
    }

    /// The same arguments are worth another call once the state has changed, unless it makes things.
    pub fn attempt(&self, epoch: usize, arguments: &Value) -> (usize, Value) {
        (if self.role == Role::Creator { 0 } else { epoch }, arguments.clone())
    }

    /// There is something to hold its results to, so a run in which it gives none has a gap.
    pub fn is_checkable(&self) -> bool {
        self.tool.held_to != HeldTo::Nothing || self.was_observed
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
            true if !self.is_ours || Stop::is_signalled() || self.record.status != Status::Skipped => None,
            true if self.is_withheld_from && !self.is_obstructed => Some(Unchecked::Withheld),
            true => (self.calls == 0).then_some(Unchecked::NoArguments),
        }
    }

    pub fn enter(self, Collector { outcome, samples, .. }: &mut Collector) {
        let reason = match self.unchecked() {
            _ if self.record.status != Status::Skipped => None,
            Some(Unchecked::NotReadOnly) => {
                Some("not marked read-only; `--allow TOOL` or `--allow-writes` includes such a tool")
            }

            Some(Unchecked::Withheld) => Some("it may write, so the ids of existing data were withheld from it"),
            Some(_) => Some("no valid arguments could be made"),
            None if Stop::is_signalled() => Some("the run was interrupted"),
            None => Some("no call succeeded"),
        };
        outcome.scope.is_partial |= reason.is_some() && self.is_allowed && self.is_checkable() && !self.has_findings;
        let is_it = |tool: &&mut ToolRecord| (&tool.server, &tool.name) == (&self.record.server, &self.record.tool);
        if let Some(tool) = outcome.tools.iter_mut().find(is_it) {
            (tool.changes, tool.untried_changes) = (self.varied.tried, self.varied.untried);
        }
        samples.insert((self.record.server.clone(), self.record.tool.clone()), self.samples);
        outcome.tests.push(TestRecord { reason: reason.map(Text::from), calls: Some(self.calls), ..self.record });
    }
}
