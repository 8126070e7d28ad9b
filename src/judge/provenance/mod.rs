//! Whether a finding depends on something in an API's reply that mcpvouch made up.

mod fault;
mod inquiry;
mod issues;
mod suspects;
mod symptoms;
mod trials;

use std::collections::HashSet;

use crate::model::{AnsweredBy, Edit, Failure, FailureKind, Finding, HttpExchange, Sink, UpstreamEvidence};
use crate::rules::made_up_reply::{self, Kind};
use crate::rules::{self, Call, Property};

pub use fault::Fault;
pub use inquiry::{Inquiry, Provenance};
pub use symptoms::Symptoms;

/// A generated call that ran out of time while it asked again and again may wait for what a description cannot give.
pub fn endless(call: &Call<'_>, failure: &Failure) -> Option<Finding> {
    if failure.kind != FailureKind::Timeout || call.expectation.is_some() || !call.changes.is_empty() {
        return None;
    }
    let mut seen = HashSet::new();
    let mut described = call.http.iter().filter(|exchange| exchange.answered_by == AnsweredBy::Description);
    let repeated = described.find(|exchange| !seen.insert((&exchange.method, &exchange.url)))?;
    Some(made_up_reply::endless(&repeated.request))
}

/// Passes findings on, and those that depend on something made up as UPSTREAM-001.
pub struct ProvenanceSink<'a> {
    call: Call<'a>,
    provenance: &'a Provenance,
    sink: &'a mut dyn Sink,
}

impl<'a> ProvenanceSink<'a> {
    pub fn new(call: Call<'a>, provenance: &'a Provenance, sink: &'a mut dyn Sink) -> Self {
        Self { call, provenance, sink }
    }

    fn edits(&self) -> impl Iterator<Item = &'a Edit> {
        self.call.http.iter().flat_map(|exchange| &exchange.changes).map(|change| &change.edit)
    }

    /// What a finding depends on. `at` is its place in the structured result, if one came.
    fn dependence(&self, rule: &str, at: Option<&str>) -> Option<(Kind, UpstreamEvidence)> {
        if !rules::has(rule, Property::AboutResultValues) {
            return None;
        }
        let is_borrowed =
            |exchange: &&HttpExchange| exchange.answered_by == AnsweredBy::Recording { is_same_request: false };
        if self.edits().next().is_none()
            && !self.call.is_replayed()
            && let Some(exchange) = self.call.http.iter().find(is_borrowed)
        {
            let evidence = UpstreamEvidence::new(&exchange.request, "the reply was recorded for another request");
            return Some((Kind::OtherRequest, evidence));
        }
        let evidence = self.provenance.0.get(&at.map(str::to_owned))?;
        Some((Kind::Placeholder, evidence.clone()))
    }

    /// The only values that are made up in a recording are its masks, which say nothing of what the API may send.
    fn is_of_a_mask(&self, (kind, evidence): &(Kind, UpstreamEvidence)) -> bool {
        let is_blamed = |exchange: &&HttpExchange| exchange.request == evidence.request.raw();
        let blamed: Vec<&HttpExchange> = self.call.http.iter().filter(is_blamed).collect();
        matches!(kind, Kind::Placeholder)
            && !blamed.is_empty()
            && blamed.iter().all(|exchange| matches!(exchange.answered_by, AnsweredBy::Recording { .. }))
    }
}

impl Sink for ProvenanceSink<'_> {
    fn offer(&mut self, rule: &str, pointer: &str, place: &str, describe: &mut dyn FnMut() -> Finding) {
        match self.dependence(rule, Some(pointer)) {
            Some(dependence) if self.is_of_a_mask(&dependence) => {}
            Some(dependence) => made_up_reply::offer(self.sink, pointer, place, dependence, describe),
            None => self.sink.offer(rule, pointer, place, describe),
        }
    }

    fn push(&mut self, finding: Finding) {
        let has_failed = self.edits().any(|edit| matches!(edit, Edit::Status(400..)));
        if has_failed && finding.has(Property::ExcusedByApiFailure) {
            return;
        }
        match self.dependence(&finding.rule, None) {
            Some(dependence) if self.is_of_a_mask(&dependence) => {}
            Some((kind, upstream)) => self.sink.push(made_up_reply::recast(finding, kind, upstream)),
            None => self.sink.push(finding),
        }
    }
}
