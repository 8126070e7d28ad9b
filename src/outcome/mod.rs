//! The finished run. Whatever holds for every report is applied here, once.

mod merge;
mod policy;
mod record;
mod sieve;

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

use crate::contract::Located;
use crate::exit::Exit;
use crate::finding::{Finding, Level};
use crate::rules::{self, Subject};
use crate::secrets;

pub use merge::merge;
pub use policy::{FailOn, Floors, Ignore, Policy, RuleSetting};
pub use record::{Coverage, ServerRecord, Shard, Status, TestRecord, ToolRecord, Unchecked};
pub use sieve::{Origin, Sieve, Sifted};

/// The version of the JSON report.
pub const VERSION: u64 = 1;

/// As it stands, it is the JSON report.
#[serde_with::skip_serializing_none]
#[derive(Clone, Serialize, Deserialize)]
pub struct Outcome {
    pub version: u64,
    pub command: Command,
    /// Every call got a reply.
    pub complete: bool,
    /// It is complete, nothing was filtered out, and no selected test went unchecked.
    pub exhaustive: bool,
    pub summary: Summary,
    pub tests: Vec<TestRecord>,
    pub findings: Vec<Finding>,
    pub servers: Vec<ServerRecord>,
    pub tools: Vec<ToolRecord>,
    pub policy: Policy,
    pub scope: Scope,
    pub shard: Option<Shard>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Command {
    Run,
    Check,
    Diff,
}

/// What the run was in a position to find.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Scope {
    /// Tests were filtered out, or gave nothing to check.
    pub is_partial: bool,
    /// `--max-time` left generated calls unmade.
    pub ran_out_of_time: bool,
    pub has_baseline: bool,
    /// The ignore entries were written for this kind of run.
    pub owns_ignores: bool,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Summary {
    pub errors: usize,
    pub warnings: usize,
    pub notes: usize,
    /// Repeats that the cap left out. They are in none of the counts above.
    pub omitted: usize,
    pub ignored: usize,
    pub passed: usize,
    pub failed: usize,
    pub errored: usize,
    pub skipped: usize,
    pub flaky: usize,
    #[serde(flatten)]
    pub coverage: Coverage,
}

impl Outcome {
    pub fn new(command: Command, policy: Policy, scope: Scope) -> Self {
        let (tests, findings, servers, tools, summary) = Default::default();
        Self {
            version: VERSION,
            command,
            complete: false,
            exhaustive: false,
            summary,
            tests,
            findings,
            servers,
            tools,
            policy,
            scope,
            shard: None,
        }
    }

    pub fn add(&mut self, sifted: Sifted) {
        self.findings.extend(sifted.findings);
        self.summary.ignored += sifted.ignored;
        self.scope.is_partial |= sifted.went_unchecked;
        sifted.matched.into_iter().for_each(|(entry, count)| self.policy.ignore[entry].matched += count);
    }

    /// Judges `subject`, and adds what the policy lets through.
    pub fn judge(&mut self, origin: Origin<'_>, subject: Subject<'_>) {
        let mut sieve = Sieve::new(&self.policy, origin);
        rules::judge(subject, &mut sieve);
        self.add(sieve.finish());
    }

    pub fn judge_changes(&mut self, changes: &[Located<'_>]) {
        for Located { server, change, location, accept } in changes {
            self.judge(
                Origin { server: Some(server), location: Some(location), ..Origin::default() },
                Subject::Change(change, accept),
            );
        }
    }

    /// Puts everything in order, and judges the run as a whole unless it is only a shard.
    pub fn conclude(&mut self) {
        self.tests.sort_by_key(|test| test.index);
        self.tools.sort_by(|left, right| left.server.cmp(&right.server));
        let places: HashMap<&str, usize> = self.tests.iter().map(|test| (test.name.as_str(), test.index)).collect();
        self.findings.sort_by_cached_key(|finding| match finding.test.as_deref().and_then(|test| places.get(test)) {
            Some(place) => (*place, None, false),
            None => (usize::MAX, finding.server.clone(), finding.rule == rules::stdout_noise::RULE.id),
        });
        if self.shard.is_none() {
            let mut sieve = Sieve::new(&self.policy, Origin::default());
            rules::judge(Subject::Run(self), &mut sieve);
            self.add(sieve.finish());
        }
        self.settle_statuses();
        self.complete = self.is_complete();
        self.exhaustive = self.is_exhaustive();
        self.summarise();
    }

    fn settle_statuses(&mut self) {
        let failing = || self.findings.iter().filter(|finding| self.policy.fail_on.fails_test(finding.level));
        let failed: HashSet<&str> = failing().filter_map(|finding| finding.test.as_deref()).collect();
        let is_unusable = |finding: &&Finding| finding.kind.as_deref() == Some(rules::output_schema::INVALID_SCHEMA);
        let unusable: HashSet<_> =
            failing().filter(is_unusable).map(|finding| (finding.server.as_deref(), finding.tool.as_deref())).collect();
        for test in self.tests.iter_mut().filter(|test| test.status != Status::Errored) {
            if failed.contains(test.name.as_str()) {
                (test.status, test.reason) = (Status::Failed, None);
            } else if test.status != Status::Skipped {
                test.reason = unusable
                    .contains(&(Some(&test.server), Some(&test.tool)))
                    .then(|| "the tool's `outputSchema` is invalid (SCHEMA-006)".into());
                test.status = if test.reason.is_some() { Status::Failed } else { Status::Passed };
            }
        }
    }

    fn summarise(&mut self) {
        let findings = |level| self.findings.iter().filter(|finding| finding.level == level).count();
        let tests = |status| self.tests.iter().filter(|test| test.status == status).count();
        self.summary = Summary {
            errors: findings(Level::Error),
            warnings: findings(Level::Warning),
            notes: findings(Level::Note),
            omitted: self.findings.iter().filter_map(|finding| finding.omitted).sum(),
            ignored: self.summary.ignored,
            passed: tests(Status::Passed),
            failed: tests(Status::Failed),
            errored: tests(Status::Errored),
            skipped: tests(Status::Skipped),
            flaky: self.tests.iter().filter(|test| test.flaky.is_some()).count(),
            coverage: self.coverage(),
        };
    }

    pub fn is_complete(&self) -> bool {
        !self.findings.iter().any(|finding| finding.rule == rules::no_reply::RULE.id)
    }

    pub fn is_exhaustive(&self) -> bool {
        self.is_complete() && !self.scope.is_partial && !self.scope.ran_out_of_time && self.shard.is_none()
    }

    pub fn coverage(&self) -> Coverage {
        Coverage::of(&self.tools)
    }

    pub fn exit(&self) -> Exit {
        match self.findings.iter().any(|finding| self.policy.fail_on.is_reached_by(finding.level)) {
            _ if !self.complete => Exit::Incomplete,
            true => Exit::Findings,
            false => Exit::Success,
        }
    }

    /// Masks the secrets, and with `hide_values` drops all data of calls.
    pub fn conceal(&mut self, hide_values: bool) {
        if hide_values {
            self.findings.iter_mut().for_each(Finding::hide_values);
            self.tools.iter_mut().for_each(|tool| tool.first_error = None);
        }
        let of_findings = self.findings.iter_mut().flat_map(Finding::foreign_texts);
        let of_tests = self
            .tests
            .iter_mut()
            .flat_map(|test| [&mut test.name, &mut test.server, &mut test.tool].into_iter().chain(&mut test.reason));
        let of_servers = self.servers.iter_mut().map(|server| &mut server.name);
        let of_tools = self.tools.iter_mut().flat_map(|tool| {
            let parts = tool
                .coverage
                .iter_mut()
                .flat_map(|part| [&mut part.pointer, &mut part.schema_pointer].into_iter().chain(&mut part.branch));
            [&mut tool.server, &mut tool.name].into_iter().chain(&mut tool.first_error).chain(parts)
        });
        let of_policy = self.policy.ignore.iter_mut().flat_map(Ignore::texts);
        secrets::mask_all(of_findings.chain(of_tests).chain(of_servers).chain(of_tools).chain(of_policy));
        let witnesses = self.findings.iter_mut().filter_map(|finding| finding.witness.as_mut());
        witnesses.for_each(|witness| secrets::mask_value(&mut witness.value, secrets::mask));
    }
}
