//! One call made again, with or without changes to a reply, and what the changes did to it.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use serde_json::Value;

use super::super::course::Course;
use super::super::lane::Lane;
use super::super::probe::Probe;
use super::Fault;
use crate::base::Text;
use crate::expect::template::Captured;
use crate::judge::{CallJudge, Judged, Origin, Usage};
use crate::model::{
    AnsweredBy, Edit, FailureKind, Finding, HttpExchange, Level, Policy, UpstreamEvidence, Variation, VariationKind,
};
use crate::rules::made_up_reply::{self, Kind};
use crate::rules::{Property, rejection};

/// What the changes of bodies may cost for one tool, in calls. It is no time, so that every run tries the same.
const BUDGET: usize = 1000;
const COST_OF_A_START: usize = 20;
const COST_OF_NO_REPLY: usize = 100;
/// A changed call is given up after this many times the unchanged one, or after the least wait.
const PATIENCE: u32 = 10;
const LEAST_WAIT_ON_A_FAILURE: Duration = Duration::from_secs(2);
const LEAST_WAIT: Duration = Duration::from_secs(5);

pub enum Verdict {
    Stands,
    /// It gave an error, as it may. That can hide what other changes do.
    Excused,
    Breaks(Vec<Finding>),
}

pub struct Repeater<'r, 'a> {
    lane: &'r mut Lane<'a>,
    course: &'r Course<'r>,
    probe: &'r mut Probe,
    arguments: &'r Value,
    base: Base,
    /// The text of the last call's result, if that reads as an error.
    complaint: Option<String>,
}

/// What the call does with no change.
#[derive(Default)]
struct Base {
    /// The place and the message of each finding.
    faults: HashSet<(Text, Text)>,
    unanswered: usize,
    complains: bool,
    duration: Duration,
}

impl<'r, 'a> Repeater<'r, 'a> {
    pub fn new(lane: &'r mut Lane<'a>, course: &'r Course<'r>, probe: &'r mut Probe, arguments: &'r Value) -> Self {
        Self { lane, course, probe, arguments, base: Base::default(), complaint: None }
    }

    pub fn variations(&self, served: &HttpExchange) -> Vec<Variation> {
        self.course.files().map(|files| files.variations(served)).unwrap_or_default()
    }

    /// The call's requests, if it succeeds and makes `request`, if need be after a restart.
    pub async fn unchanged(&mut self, request: Option<&str>) -> Option<Vec<HttpExchange>> {
        let has_made_it =
            |judged: &Judged| request.is_none_or(|request| judged.http.iter().any(|served| served.request == request));
        let timeout = self.course.plan.timeout(self.course.server);
        let mut judged = self.call(&[], timeout).await?;
        let is_as_before = judged.is_success && has_made_it(&judged);
        if !is_as_before && !self.probe.varied.is_caching {
            self.probe.varied.is_caching = judged.is_success;
            self.lane.connection.disconnect(true).await;
            judged = self.call(&[], timeout).await?;
        }
        let faults = judged.batch.findings.iter().map(fault).collect();
        self.base = Base {
            faults,
            unanswered: unanswered(&judged),
            complains: self.complaint.is_some(),
            duration: judged.duration,
        };
        (judged.is_success && has_made_it(&judged)).then_some(judged.http)
    }

    /// `None` if that cannot be told.
    pub async fn changed(&mut self, set: &[&Variation]) -> Option<Verdict> {
        let status = set.iter().find_map(|variation| variation.change.edit.status());
        let is_due = match status {
            Some(status) => !self.course.retried_statuses.borrow().contains(&status),
            None => self.probe.varied.spent < BUDGET,
        };
        let least = if status.is_some() { LEAST_WAIT_ON_A_FAILURE } else { LEAST_WAIT };
        let limit = least.max(PATIENCE * self.base.duration).min(self.course.plan.timeout(self.course.server));
        let is_applied = |judged: &Judged| judged.http.iter().any(|served| !served.changes.is_empty());
        is_due.then_some(())?;
        let mut judged = self.call(set, limit).await?;
        if !is_applied(&judged) && !std::mem::replace(&mut self.probe.varied.is_caching, true) {
            judged = self.call(set, limit).await?;
        }
        if judged.failure == Some(FailureKind::Timeout) {
            self.probe.varied.spent += COST_OF_NO_REPLY;
            // It may go on retrying, and those requests would be taken for another call's.
            self.lane.connection.disconnect(false).await;
            if let Some(status) = status {
                self.course.abandon(status, &self.probe.record.name.to_string());
                return None;
            }
        }
        is_applied(&judged).then(|| self.verdict(set, judged))
    }

    /// Judges by no policy, which is applied once the change that matters is known.
    async fn call(&mut self, set: &[&Variation], limit: Duration) -> Option<Judged> {
        if self.course.deadline.is_some_and(|deadline| deadline <= Instant::now()) {
            self.course.ran_out_of_time.set(true);
            return None;
        }
        (self.course.plan.progress)(self.probe.record.name.raw());
        if self.probe.varied.is_caching {
            self.lane.connection.disconnect(true).await;
        }
        let (connection, tool) = (&mut self.lane.connection, &self.probe.tool);
        self.probe.varied.spent += if connection.is_open() { 1 } else { COST_OF_A_START };
        connection.ready(None).await.ok()?;
        // The tool must still be one that may be called, should the list have changed.
        connection.catalog.get(&tool.name).filter(|now| now.declaration.annotations == tool.declaration.annotations)?;
        let terms = CallJudge {
            expectation: None,
            captured: &Captured::new(),
            policy: &Policy::default(),
            recorded: None,
            origin: Origin::default(),
        };
        connection.is_repeat = true;
        connection.changes = set.iter().map(|variation| variation.change.clone()).collect();
        let mut complaint = None;
        let judged =
            connection.make(&tool.name, self.arguments, limit, &terms, |call| complaint = call.error_in_prose()).await;
        self.complaint = complaint;

        self.probe.calls += 1;
        self.probe.record.duration_ms += judged.duration.as_millis() as u64;
        (judged.failure != Some(FailureKind::Interrupted)).then_some(judged)
    }

    fn verdict(&mut self, set: &[&Variation], mut judged: Judged) -> Verdict {
        let edits = || set.iter().map(|variation| &variation.change.edit);
        let words: Vec<&str> = set.iter().map(|variation| variation.words.as_str()).collect();
        let upstream = UpstreamEvidence::new(&set[0].change.request, words.join(" and "));
        let kind = match set[0].kind {
            VariationKind::Described => Kind::Described,
            VariationKind::Likely => Kind::Likely,
            VariationKind::Possible => Kind::Possible,
        };
        let complaint = self.complaint.take().filter(|_| !self.base.complains);
        let has_failed = !judged.is_success || complaint.is_some();
        let error = judged.usage.as_ref().and_then(|usage| usage.error.clone()).or(complaint);
        let usage = judged.usage.take().filter(|usage| usage.reached.is_some());
        self.probe.varied.usages.extend(usage.map(Usage::for_coverage_only));
        let is_new = |finding: &Finding| {
            finding.level > Level::Note
                && !finding.has(Property::RestatesToolError)
                && !self.base.faults.contains(&fault(finding))
        };
        let has_led_astray = unanswered(&judged) > self.base.unanswered;
        let mut findings: Vec<Finding> = judged.batch.findings.into_iter().filter(is_new).collect();

        // That an API can fail is not made up, so those findings stay what they are.
        if edits().all(|edit| edit.status().is_none()) {
            let is_grave = |finding: &Finding| finding.level == Level::Error;
            if has_led_astray || has_failed && !findings.iter().any(is_grave) && edits().any(Edit::empties_list) {
                return Verdict::Excused;
            }
            if has_failed && !findings.iter().any(is_grave) {
                let at = self
                    .probe
                    .tool
                    .output()
                    .zip(error.as_ref())
                    .and_then(|(schema, text)| rejection::named_place(text, schema));
                findings = vec![made_up_reply::broken("gives an error", kind, upstream.clone()).at(at).detail(error)];
            }
            let origins: Vec<&str> = set.iter().map(|variation| variation.origin.as_str()).collect();
            let recast = |finding: Finding| match finding.has(Property::LeavesRunIncomplete) {
                true => {
                    let detail = [Some(finding.message.to_string()), finding.evidence.detail.shown()];
                    let detail = detail.into_iter().flatten().collect::<Vec<_>>().join("\n");
                    made_up_reply::broken("gives no reply", kind, upstream.clone()).detail(detail)
                }
                false if is_grave(&finding) => made_up_reply::recast(finding, kind, upstream.clone()),
                false => finding,
            };
            findings = findings.into_iter().map(|finding| recast(finding).problem(origins.join(" and "))).collect();
        }
        findings.iter_mut().for_each(|finding| _ = finding.evidence.upstream.get_or_insert(upstream.clone()));
        if findings.is_empty() { Verdict::Stands } else { Verdict::Breaks(findings) }
    }

    pub fn report(&mut self, set: &[&Variation], findings: Vec<Finding>) {
        let Probe { tool, record, varied, .. } = &mut *self.probe;
        let origin =
            Origin { tool: Some(&tool.name), test: Some(record.name.raw()), ..Origin::of_server(self.course.server) };
        let terms = CallJudge {
            expectation: None,
            captured: &Captured::new(),
            policy: &self.course.plan.suite.policy,
            recorded: None,
            origin,
        };
        let changes = set.iter().map(|variation| variation.change.clone()).collect();
        varied.faults.push(Fault { arguments: self.arguments.clone(), changes, batch: terms.admit(findings) });
    }
}

/// What a finding has in common with itself, whether or not a placeholder has made it a warning.
fn fault(finding: &Finding) -> (Text, Text) {
    let identity = finding.identity();
    (identity.place, identity.message)
}

fn unanswered(judged: &Judged) -> usize {
    judged.http.iter().filter(|served| matches!(served.answered_by, AnsweredBy::Nothing { .. })).count()
}
