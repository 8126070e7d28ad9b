//! Gathers the findings and the records of a whole run.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;

use super::known::KnownOfServer;
use super::policy_sink::{Batch, Origin, PolicySink};
use crate::base::{Data, Text};
use crate::contract::Located;
use crate::infer::Samples;
use crate::model::{Command, Declarations, Finding, Identity, Outcome, Policy, Scope};
use crate::rules::{self, Subject};

#[derive(Default)]
pub struct Collector {
    pub outcome: Outcome,
    /// What `locate` goes by.
    pub declarations: Declarations,
    /// By the names of the server and the tool, in a run that observes.
    pub samples: HashMap<(Text, Text), Samples>,
    /// The command that writes the baseline anew.
    pub accept: Option<String>,
    /// By the name of the server, in a run with a baseline folder.
    pub known: HashMap<String, KnownOfServer>,
    /// Each fault that generated calls showed, with the size of the call that showed it.
    pub(super) distinct: IndexMap<Identity, (usize, Finding)>,
    /// The ignored faults that generated calls showed.
    pub(super) distinct_ignored: HashSet<Identity>,
}

impl Collector {
    pub fn new(command: Command, policy: Policy, scope: Scope) -> Self {
        Self { outcome: Outcome { command, policy, scope, ..Outcome::default() }, ..Self::default() }
    }

    pub fn add(&mut self, batch: Batch) {
        self.outcome.findings.extend(batch.findings);
        self.outcome.ignored += batch.ignored;
        self.outcome.ignored_findings.extend(batch.ignored_findings);
        self.outcome.scope.is_partial |= batch.went_unchecked;
        for (entry, count) in batch.matched {
            self.outcome.policy.ignore[entry].matched += count;
        }
    }

    /// Keeps one finding of each identity: that of the call with the least `size`, which `test` repeats.
    /// Of an ignored one, it keeps the first.
    pub fn add_distinct(&mut self, mut batch: Batch, size: usize, test: Option<String>) {
        for mut finding in std::mem::take(&mut batch.findings) {
            let identity = finding.identity();
            if self.distinct.get(&identity).is_none_or(|(smallest, _)| size < *smallest) {
                (finding.evidence.reproduce, finding.omitted) = (Data::new(test.clone()), None);
                self.distinct.insert(identity, (size, finding));
            }
        }
        for finding in std::mem::take(&mut batch.ignored_findings) {
            if self.distinct_ignored.insert(finding.identity()) {
                self.outcome.ignored_findings.push(Finding { omitted: None, ..finding });
            }
        }
        self.add(batch);
    }

    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.outcome.findings.iter().chain(self.distinct.values().map(|(_, finding)| finding))
    }

    /// The name of the test that stands for the tool's generated calls, if the run has one.
    pub fn generated_test(&self, server: &str, tool: &str) -> Option<&Text> {
        let mut tests = self.outcome.tests.iter().filter(|test| (test.server.raw(), test.tool.raw()) == (server, tool));
        tests.rfind(|test| test.calls.is_some() && test.name.raw().ends_with(tool)).map(|test| &test.name)
    }

    pub fn judge(&mut self, origin: Origin<'_>, subject: Subject<'_>) {
        self.add(PolicySink::new(&self.outcome.policy, origin).judge(subject));
    }

    pub fn judge_changes(&mut self, changes: &[Located<'_>]) {
        for of_server in changes.chunk_by(|one, next| one.server == next.server) {
            let mut sink = PolicySink::new(&self.outcome.policy, Origin::default());
            for Located { server, change, location, accept } in of_server {
                sink.origin = Origin { server: Some(server), location: Some(location), ..Origin::default() };
                rules::judge(Subject::Change(change, accept), &mut sink);
            }
            self.add(sink.batch);
        }
    }
}
