//! One call made again, with or without changes to a reply.

use std::time::Duration;

use indexmap::IndexSet;
use serde_json::Value;

use super::verdict::{Unchanged, Verdict};
use crate::judge::Usage;
use crate::model::{Edit, FailureKind, Finding, HttpExchange, Level, ReplyEdit, UpstreamEvidence, Variation};
use crate::run::executor::{CallRecord, PATIENCE, Phase};
use crate::run::explore::caller::ToolCaller;

/// What the changes of bodies may cost for one tool, in calls. It is no time, so that every run tries the same.
const BUDGET: usize = 1000;
const COST_OF_A_START: usize = 20;
const COST_OF_NO_REPLY: usize = 100;
const LEAST_WAIT_ON_A_FAILURE: Duration = Duration::from_secs(2);
const FAILURE: u16 = 500;

pub struct Trial<'t, 'r, 'a> {
    caller: &'t mut ToolCaller<'r, 'a>,
    arguments: &'t Value,
    unchanged: Unchanged,
    /// The mended replies of the unchanged call, each as a change that gives the same.
    mended: Vec<ReplyEdit>,
}

impl<'t, 'r, 'a> Trial<'t, 'r, 'a> {
    pub fn new(caller: &'t mut ToolCaller<'r, 'a>, arguments: &'t Value) -> Self {
        Self { caller, arguments, unchanged: Unchanged::default(), mended: Vec::new() }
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
        let whole = |exchange: &HttpExchange| {
            let edit = Edit::Set { pointer: String::new(), value: exchange.body.as_deref()?.clone() };
            Some(ReplyEdit { request: exchange.request.clone(), edit })
        };
        self.mended = repeat.http.iter().filter(|exchange| exchange.is_mended()).filter_map(whole).collect();
        is_as_before(&repeat).then_some(repeat.http)
    }

    /// `None` if that cannot be told.
    pub async fn changed(&mut self, set: &[&Variation]) -> Option<Verdict> {
        let context = self.caller.context;
        let status = set.iter().find_map(|variation| variation.change.edit.status());
        let (is_due, limit) = match status {
            Some(status) => {
                (!context.progress.retried_statuses.borrow().contains(&status), self.patience_on_a_failure())
            }
            None => (self.caller.state.variation.spent < BUDGET, self.caller.patience(self.unchanged.duration)),
        };
        if !is_due {
            return None;
        }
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

    /// Lets every request of the call fail, unless the failure of a single one has come to the same.
    pub async fn fail_all(&mut self) {
        let context = self.caller.context;
        if context.progress.retried_statuses.borrow().contains(&FAILURE) {
            return;
        }
        let Some(http) = self.unchanged(None).await else { return };
        let requests: IndexSet<&String> = http.iter().map(|exchange| &exchange.request).collect();
        if requests.len() < 2 && http.iter().all(HttpExchange::may_vary) {
            return;
        }
        let fail = |request: &String| ReplyEdit { request: request.clone(), edit: Edit::Status(FAILURE) };
        let changes: Vec<ReplyEdit> = requests.into_iter().map(fail).collect();
        let Some(repeat) = self.call(&changes, self.patience_on_a_failure()).await else { return };
        if repeat.judged.failure == Some(FailureKind::Timeout) {
            context.abandon(FAILURE, &self.caller.state.record.name.to_string());
            return self.caller.restart(false).await;
        }
        // No test can repeat this call, so an error could not be shown to be fixed.
        for mut finding in self.unchanged.new_findings(&self.caller.state.tool, repeat) {
            if finding.level == Level::Warning {
                let evidence = UpstreamEvidence::new(&changes[0].request, format!("the status is {FAILURE}"));
                finding.evidence.upstream.get_or_insert(evidence);
                self.caller.report(finding);
            }
        }
    }

    fn patience_on_a_failure(&self) -> Duration {
        LEAST_WAIT_ON_A_FAILURE.max(PATIENCE * self.unchanged.duration).min(self.caller.context.timeout())
    }

    async fn call(&mut self, changes: &[ReplyEdit], limit: Duration) -> Option<CallRecord> {
        let context = self.caller.context;
        if self.caller.state.variation.is_caching && context.time_left() != Some(Duration::ZERO) {
            self.caller.restart(true).await;
        }
        let is_open = self.caller.lane.connection(context.target).is_open();
        self.caller.state.variation.spent += if is_open { 1 } else { COST_OF_A_START };
        self.caller.try_aside(Phase::Variation, self.arguments, changes, limit, |_| ()).await
    }

    pub fn report(&mut self, set: &[&Variation], findings: Vec<Finding>) {
        let batch = self.caller.admit(findings);
        // A test gets no mended reply, and can change the reply to one request only.
        let mut changes = changes(set);
        if self.mended.iter().any(|mended| mended.request != changes[0].request) {
            return self.caller.state.untestable.push(batch);
        }
        if changes[0].edit.status().is_none() {
            changes.splice(0..0, self.mended.first().cloned());
        }
        self.caller.state.variation.unsettled.push((self.arguments.clone(), changes, batch));
    }
}

fn changes(set: &[&Variation]) -> Vec<ReplyEdit> {
    set.iter().map(|variation| variation.change.clone()).collect()
}
