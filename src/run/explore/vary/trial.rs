//! One call made again, with or without changes to a reply.

use std::time::Duration;

use serde_json::Value;

use super::verdict::{Unchanged, Verdict};
use crate::expect::template::Captured;
use crate::judge::{CallJudge, Origin, Usage};
use crate::model::{FailureKind, Finding, HttpExchange, Policy, ReplyEdit, Variation};
use crate::run::executor::{CallRecord, Phase, PlannedCall, Repeats};
use crate::run::explore::caller::ToolCaller;

/// What the changes of bodies may cost for one tool, in calls. It is no time, so that every run tries the same.
const BUDGET: usize = 1000;
const COST_OF_A_START: usize = 20;
const COST_OF_NO_REPLY: usize = 100;
/// A changed call is given up after this many times the unchanged one, or after the least wait.
const PATIENCE: u32 = 10;
const LEAST_WAIT_ON_A_FAILURE: Duration = Duration::from_secs(2);
const LEAST_WAIT: Duration = Duration::from_secs(5);

pub struct Trial<'t, 'r, 'a> {
    caller: &'t mut ToolCaller<'r, 'a>,
    arguments: &'t Value,
    unchanged: Unchanged,
}

impl<'t, 'r, 'a> Trial<'t, 'r, 'a> {
    pub fn new(caller: &'t mut ToolCaller<'r, 'a>, arguments: &'t Value) -> Self {
        Self { caller, arguments, unchanged: Unchanged::default() }
    }

    /// The call's requests, if it succeeds and makes `request`, if need be after a restart.
    pub async fn unchanged(&mut self, request: Option<&str>) -> Option<Vec<HttpExchange>> {
        let is_as_before = |record: &CallRecord| {
            record.judged.is_success
                && request.is_none_or(|request| record.http.iter().any(|exchange| exchange.request == request))
        };
        let timeout = self.caller.context.timeout();
        let mut repeat = self.call(&[], timeout).await?;
        if !is_as_before(&repeat) && !self.caller.state.variation.is_caching {
            self.caller.state.variation.is_caching = repeat.judged.is_success;
            self.caller.restart(true).await;
            repeat = self.call(&[], timeout).await?;
        }
        self.unchanged = Unchanged::of(&repeat);
        is_as_before(&repeat).then_some(repeat.http)
    }

    /// `None` if that cannot be told.
    pub async fn changed(&mut self, set: &[&Variation]) -> Option<Verdict> {
        let context = self.caller.context;
        let status = set.iter().find_map(|variation| variation.change.edit.status());
        let (is_due, least_wait) = match status {
            Some(status) => (!context.progress.retried_statuses.borrow().contains(&status), LEAST_WAIT_ON_A_FAILURE),
            None => (self.caller.state.variation.spent < BUDGET, LEAST_WAIT),
        };
        if !is_due {
            return None;
        }
        let limit = least_wait.max(PATIENCE * self.unchanged.duration).min(context.timeout());
        let is_applied = |repeat: &CallRecord| repeat.http.iter().any(|exchange| !exchange.changes.is_empty());
        let mut repeat = self.call(&changes(set), limit).await?;
        if !is_applied(&repeat) && !self.caller.state.variation.is_caching {
            self.caller.state.variation.is_caching = true;
            repeat = self.call(&changes(set), limit).await?;
        }
        if repeat.judged.failure == Some(FailureKind::Timeout) {
            self.caller.state.variation.spent += COST_OF_NO_REPLY;
            // It may go on retrying, and those requests would be taken for another call's.
            self.caller.restart(false).await;
            if let Some(status) = status {
                context.abandon(status, &self.caller.state.record.name.to_string());
                return None;
            }
        }
        if !is_applied(&repeat) {
            return None;
        }
        let (state, usage) = (&mut *self.caller.state, repeat.judged.usage.take());
        let error = usage.as_ref().and_then(|usage| usage.error.clone());
        state.usages.extend(usage.filter(|usage| usage.reached.is_some()).map(Usage::for_coverage_only));
        Some(self.unchanged.compare(&state.tool, set, repeat, error))
    }

    /// Judges by no policy, which is applied once the change that matters is known.
    async fn call(&mut self, changes: &[ReplyEdit], limit: Duration) -> Option<CallRecord> {
        let (context, tool) = (self.caller.context, self.caller.state.tool.clone());
        if context.time_left() == Some(Duration::ZERO) {
            context.progress.ran_out_of_time.set(true);
            return None;
        }
        if self.caller.state.variation.is_caching {
            self.caller.restart(true).await;
        }
        let connection = self.caller.lane.connection(context.target);
        self.caller.state.variation.spent += if connection.is_open() { 1 } else { COST_OF_A_START };
        connection.ready(None).await.ok()?;
        let judge = CallJudge {
            expectation: None,
            captured: &Captured::new(),
            policy: &Policy::default(),
            recorded: None,
            origin: Origin::default(),
        };
        let arguments = self.arguments;
        let call = PlannedCall {
            phase: Phase::Variation,
            tool: &tool.name,
            arguments,
            changes,
            limit,
            repeats: Repeats::Never,
            judge: &judge,
        };
        let record = self.caller.send(call, |_| ()).await?;
        self.caller.state.count(&record);
        (record.judged.failure != Some(FailureKind::Interrupted)).then_some(record)
    }

    pub fn report(&mut self, set: &[&Variation], findings: Vec<Finding>) {
        let state = &mut *self.caller.state;
        let judge = CallJudge {
            expectation: None,
            captured: &Captured::new(),
            policy: &self.caller.context.plan.suite.policy,
            recorded: None,
            origin: state.origin(),
        };
        let batch = judge.admit(findings);
        state.variation.unsettled.push((self.arguments.clone(), changes(set), batch));
    }
}

fn changes(set: &[&Variation]) -> Vec<ReplyEdit> {
    set.iter().map(|variation| variation.change.clone()).collect()
}
