//! Puts a finished run in order, judges it as a whole, and gives each test its status.

use std::collections::{HashMap, HashSet};

use super::policy_sink::{Origin, PolicySink};
use super::{Collector, known};
use crate::base::Text;
use crate::model::{Declarations, Finding, Identity, Level, Outcome, Status};
use crate::rules::{self, Property, Subject};

impl Collector {
    /// How many of the tests so far have a finding that fails the run.
    pub fn failed_tests(&self) -> usize {
        let failing = self.findings().filter(|finding| self.outcome.policy.fail_on.is_reached_by(finding.level));
        failing.filter_map(|finding| finding.about.test.as_ref()).collect::<HashSet<_>>().len()
    }

    /// Whether nothing so far has kept a test from its verdict.
    pub fn is_complete(&self) -> bool {
        self.findings().all(|finding| !finding.has(Property::LeavesRunIncomplete))
    }

    pub fn conclude(mut self) -> (Outcome, Declarations) {
        self.outcome.complete = self.is_complete();
        let outcome = &mut self.outcome;
        // What a suite's test has shown is not reported again for a generated call.
        let mut repeats = Vec::new();
        if !self.distinct.is_empty() {
            let known: HashSet<Identity> = outcome.findings.iter().map(Finding::identity).collect();
            for (identity, (_, finding)) in self.distinct.drain(..) {
                if known.contains(&identity) {
                    repeats.push(finding);
                } else {
                    outcome.findings.push(finding);
                }
            }
        }
        known::mark_novelty(outcome, &self.known);
        outcome.tests.sort_by_key(|test| test.index);
        outcome.tools.sort_by(|left, right| left.server.cmp(&right.server));
        let places: HashMap<&Text, usize> = outcome.tests.iter().map(|test| (&test.name, test.index)).collect();
        let order = |finding: &Finding| match finding.about.test.as_ref().and_then(|test| places.get(test)) {
            Some(place) => (*place, None, false),
            None => (usize::MAX, finding.about.server.clone(), finding.has(Property::ListedLast)),
        };
        outcome.findings.sort_by_cached_key(order);
        outcome.ignored_findings.sort_by_cached_key(order);
        if outcome.shard.is_none() {
            self.judge_tools();
            drop_restatements(&mut self.outcome.findings);
            point_at_refused_fields(&mut self.outcome.findings);
            let batch = PolicySink::new(&self.outcome.policy, Origin::default()).judge(Subject::Run(&self.outcome));
            self.add(batch);
        }
        if let Some(accept) = &self.accept {
            for finding in self.outcome.findings.iter_mut().filter(|finding| finding.has(Property::AcceptedBySnapshot))
            {
                finding.advice.fix = finding.advice.fix.as_ref().map(|fix| format!("{}: {accept}", fix.raw()).into());
            }
        }
        settle_statuses(&mut self.outcome, &repeats);
        (self.outcome, self.declarations)
    }

    fn judge_tools(&mut self) {
        let outcome = &self.outcome;
        let mut sink = PolicySink::new(&outcome.policy, Origin::default());
        for tool in outcome.tools.iter().filter(|tool| tool.observed.is_some()) {
            let mut tests =
                outcome.tests.iter().filter(|test| (&test.server, &test.tool) == (&tool.server, &tool.name));
            // Which of a suite's tests to blame, only their own findings say.
            let test = self.generated_test(tool.server.raw(), tool.name.raw());
            let location = tests.find_map(|test| test.location.as_ref());
            sink.origin = Origin {
                server: Some(tool.server.raw()),
                tool: Some(tool.name.raw()),
                test: test.map(Text::raw),
                location,
            };
            rules::judge(Subject::Tool(tool, outcome), &mut sink);
        }
        self.add(sink.batch);
    }
}

/// One failure of a tool is one problem, and so is one changed request.
fn drop_restatements(findings: &mut Vec<Finding>) {
    let tool = |finding: &Finding| (finding.about.server.clone(), finding.about.tool.clone());
    let (mut failed_tools, mut rejected_tools, mut changed_tests) = (HashSet::new(), HashSet::new(), HashSet::new());
    for error in findings.iter().filter(|finding| finding.level == Level::Error) {
        if error.has(Property::AboutFailedCall) && !error.has(Property::YieldsToFailedCall) {
            failed_tools.insert(tool(error));
        }
        if error.kind.as_deref() == Some(rules::output_schema::SERVER_REJECTED) {
            rejected_tools.insert(tool(error));
        }
        if error.has(Property::AboutChangedRequest) && error.about.test.is_some() {
            changed_tests.insert(error.about.test.clone());
        }
    }
    findings.retain(|finding| {
        let restates_failure = finding.has(Property::YieldsToFailedCall) && failed_tools.contains(&tool(finding));
        let restates_change =
            finding.has(Property::YieldsToChangedRequest) && changed_tests.contains(&finding.about.test);
        let restates_rejection = is_failed_kept_call(finding) && rejected_tools.contains(&tool(finding));
        !restates_failure && !restates_change && !restates_rejection
    });
}

/// A kept call that now fails is about the field that the tool's own validation is newly seen to refuse.
fn point_at_refused_fields(findings: &mut [Finding]) {
    let tool = |finding: &Finding| (finding.about.server.clone(), finding.about.tool.clone());
    let is_refusal = |finding: &&Finding| {
        finding.is_new() && finding.has(Property::RestatesToolError) && finding.has(Property::AboutResultValues)
    };
    let refused: HashMap<_, _> =
        findings.iter().filter(is_refusal).map(|finding| (tool(finding), finding.about.pointer.clone())).collect();
    for finding in findings {
        if is_failed_kept_call(finding)
            && let Some(at) = refused.get(&tool(finding))
        {
            finding.about.pointer = at.clone();
            // The field leads to the line, and the other words of the error would mislead.
            finding.search_words.clear();
        }
    }
}

fn is_failed_kept_call(finding: &Finding) -> bool {
    finding.has(Property::AboutFailedCall) && finding.evidence.kept.shown().is_some()
}

fn settle_statuses(Outcome { findings, tests, policy, .. }: &mut Outcome, repeats: &[Finding]) {
    let failing = || findings.iter().filter(|finding| policy.fail_on.fails_test(finding.level) && !finding.is_known());
    let failed: HashSet<&Text> = failing().filter_map(|finding| finding.about.test.as_ref()).collect();
    let is_unusable = |finding: &&Finding| finding.kind.as_deref() == Some(rules::output_schema::INVALID_SCHEMA);
    let unusable: HashSet<_> = failing()
        .filter(is_unusable)
        .filter_map(|finding| finding.about.server.as_ref().zip(finding.about.tool.as_ref()))
        .collect();
    for test in tests.iter_mut().filter(|test| test.status != Status::Errored) {
        if failed.contains(&test.name) {
            (test.status, test.reason) = (Status::Failed, None);
        } else if repeats
            .iter()
            .any(|finding| finding.about.test.as_ref() == Some(&test.name) && policy.fail_on.fails_test(finding.level))
        {
            (test.status, test.reason) = (Status::Failed, Some("a test of the suite shows the same fault".into()));
        } else if test.status != Status::Skipped {
            (test.status, test.reason) = if unusable.contains(&(&test.server, &test.tool)) {
                (Status::Failed, Some("the tool's `outputSchema` is invalid (SCHEMA-006)".into()))
            } else {
                (Status::Passed, None)
            };
        }
    }
}
