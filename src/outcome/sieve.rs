//! Applies the policy to findings as they are made: ignores, then levels, then the cap on repeats.

use std::collections::{BTreeMap, HashMap};
use std::hash::BuildHasher as _;

use super::Policy;
use crate::finding::{Finding, Gist, Location, Sink};
use crate::rules;

/// How many findings of one test are kept for one place in a schema.
const REPEATS: usize = 20;
/// How many of one test and rule are kept in all, for a value in which every place is another.
const PER_RULE: usize = 1000;

/// What all the findings of one piece of work belong to, unless they say otherwise.
#[derive(Clone, Copy, Default)]
pub struct Origin<'a> {
    pub server: Option<&'a str>,
    pub tool: Option<&'a str>,
    pub test: Option<&'a str>,
    pub location: Option<&'a Location>,
}

#[derive(Default)]
pub struct Sifted {
    pub findings: Vec<Finding>,
    pub ignored: usize,
    /// How many findings each ignore entry has matched, by its index.
    pub matched: BTreeMap<usize, usize>,
    /// A call gave nothing to check, whether or not that finding was let through.
    pub went_unchecked: bool,
}

impl Sifted {
    pub fn has(&self, rule: &str) -> bool {
        self.findings.iter().any(|finding| finding.rule == rule)
    }
}

pub struct Sieve<'a> {
    policy: &'a Policy,
    origin: Origin<'a>,
    sifted: Sifted,
    /// By the hash of a place or a rule: how many were kept, and the index of the last.
    kept: HashMap<u64, (usize, usize)>,
}

impl<'a> Sieve<'a> {
    pub fn new(policy: &'a Policy, origin: Origin<'a>) -> Self {
        Self { policy, origin, sifted: Sifted::default(), kept: HashMap::new() }
    }

    pub fn finish(self) -> Sifted {
        self.sifted
    }

    fn sift(
        &mut self,
        gist: &Gist<'_>,
        server: Option<&str>,
        tool: Option<&str>,
        describe: &mut dyn FnMut() -> Finding,
    ) {
        self.sifted.went_unchecked |=
            [rules::call_failed::RULE.id, rules::unreadable_reply::RULE.id].contains(&gist.rule);
        let entries = self.policy.ignore.iter().enumerate();
        let accepting = entries.filter(|(_, entry)| {
            entry.matches(gist.rule, server, tool, gist.pointer) && !entry.has_expired(self.policy.today)
        });
        if accepting.map(|(index, _)| *self.sifted.matched.entry(index).or_default() += 1).count() > 0 {
            self.sifted.ignored += 1;
            return;
        }
        let level = self.policy.rules.get(gist.rule).map(|setting| setting.level());
        if level == Some(None) {
            return;
        }
        let caps = [
            (self.kept.hasher().hash_one((gist.rule, tool, gist.place)), REPEATS),
            (self.kept.hasher().hash_one((gist.rule, tool)), PER_RULE),
        ];
        if let Some((_, last)) = caps.iter().find_map(|(key, cap)| self.kept.get(key).filter(|(count, _)| count >= cap))
        {
            *self.sifted.findings[*last].omitted.get_or_insert(0) += 1;
            return;
        }
        for (key, _) in caps {
            let (count, last) = self.kept.entry(key).or_default();
            (*count, *last) = (*count + 1, self.sifted.findings.len());
        }
        let finding = describe();
        self.sifted.findings.push(Finding {
            level: level.flatten().unwrap_or(finding.level),
            server: server.map(str::to_owned),
            tool: tool.map(str::to_owned),
            test: self.origin.test.map(str::to_owned),
            location: finding.location.or_else(|| self.origin.location.cloned()),
            ..finding
        });
    }
}

impl Sink for Sieve<'_> {
    fn offer(&mut self, gist: Gist<'_>, describe: &mut dyn FnMut() -> Finding) {
        self.sift(&gist, self.origin.server, self.origin.tool, describe);
    }

    fn push(&mut self, finding: Finding) {
        let place = finding.schema_pointer.clone().unwrap_or_else(|| finding.problem_key());
        let gist = Gist { rule: &finding.rule, pointer: finding.pointer.as_deref(), place: [&place, ""] };
        self.sift(
            &gist,
            finding.server.as_deref().or(self.origin.server),
            finding.tool.as_deref().or(self.origin.tool),
            &mut || finding.clone(),
        );
    }
}
