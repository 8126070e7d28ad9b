//! Applies the policy to findings as they are made: ignores, then levels, then the cap on repeats.

use std::collections::{BTreeMap, HashMap};
use std::hash::BuildHasher as _;

use crate::base::{Line, Text};
use crate::config::Server;
use crate::model::{About, Finding, Identity, Policy, RuleSetting, Sink};
use crate::rules::{self, Property, Subject};

const REPORTED: Limits = Limits { per_place: 20, per_rule: 1000 };
/// Nobody has to act on these, so a few examples do.
const IGNORED: Limits = Limits { per_place: 5, per_rule: 100 };

/// How many findings of one test and rule are kept.
#[derive(Clone, Copy)]
struct Limits {
    /// For one place in a schema.
    per_place: usize,
    /// In all, for a value in which every place is another.
    per_rule: usize,
}

/// What all the findings of one piece of work belong to, unless they say otherwise.
#[derive(Clone, Copy, Default)]
pub struct Origin<'a> {
    pub server: Option<&'a str>,
    pub tool: Option<&'a str>,
    pub test: Option<&'a str>,
    pub location: Option<&'a Line>,
}

impl<'a> Origin<'a> {
    pub fn of_server(server: &'a Server) -> Self {
        Self { server: Some(&server.name), location: server.location.as_ref(), ..Self::default() }
    }

    fn apply_to(self, finding: Finding) -> Finding {
        let finding = if finding.locations.is_empty() { finding.on(self.location) } else { finding };
        let [server, tool, test] = [self.server, self.tool, self.test].map(|name| name.map(Text::from));
        Finding { about: About { server, tool, test, ..finding.about }, ..finding }
    }
}

/// What the policy let through of one piece of work.
#[derive(Default)]
pub struct Batch {
    pub findings: Vec<Finding>,
    /// How many findings the ignore entries have accepted.
    pub ignored: usize,
    /// Those of them that the cap has kept.
    pub ignored_findings: Vec<Finding>,
    /// How many findings each ignore entry has matched, by its index.
    pub matched: BTreeMap<usize, usize>,
    /// A call gave nothing to check, whether or not that finding was let through.
    pub went_unchecked: bool,
}

impl Batch {
    pub fn has(&self, property: Property) -> bool {
        self.findings.iter().any(|finding| finding.has(property))
    }
}

/// The cap on repeats in one list of findings.
struct Cap {
    limits: Limits,
    /// By the hash of a place or a rule: how many were kept, and the index of the last.
    kept: HashMap<u64, (usize, usize)>,
}

impl Cap {
    fn new(limits: Limits) -> Self {
        Self { limits, kept: HashMap::new() }
    }

    /// Adds the finding to `list`, or past a limit counts it as omitted on the last one like it.
    fn add(
        &mut self,
        list: &mut Vec<Finding>,
        rule: &str,
        tool: Option<&str>,
        place: &str,
        describe: impl FnOnce() -> Finding,
    ) {
        let mut keys = [0; 2];
        for (key, (place, limit)) in
            keys.iter_mut().zip([(Some(place), self.limits.per_place), (None, self.limits.per_rule)])
        {
            *key = self.kept.hasher().hash_one((rule, tool, place));
            if let Some((_, last)) = self.kept.get(key).filter(|(count, _)| *count >= limit) {
                *list[*last].omitted.get_or_insert(0) += 1;
                return;
            }
        }
        for key in keys {
            let (count, last) = self.kept.entry(key).or_default();
            *count += 1;
            *last = list.len();
        }
        list.push(describe());
    }
}

/// Takes the findings of one piece of work, and makes a [`Batch`] of what the policy says of each.
pub struct PolicySink<'a> {
    policy: &'a Policy,
    pub origin: Origin<'a>,
    pub batch: Batch,
    reported: Cap,
    ignored: Cap,
}

impl<'a> PolicySink<'a> {
    pub fn new(policy: &'a Policy, origin: Origin<'a>) -> Self {
        Self { policy, origin, batch: Batch::default(), reported: Cap::new(REPORTED), ignored: Cap::new(IGNORED) }
    }

    pub fn judge(mut self, subject: Subject<'_>) -> Batch {
        rules::judge(subject, &mut self);
        self.batch
    }

    fn take(
        &mut self,
        rule: &str,
        origin: Origin<'_>,
        pointer: Option<&str>,
        place: &str,
        describe: &mut dyn FnMut() -> Finding,
    ) {
        let Self { policy, batch, .. } = self;
        batch.went_unchecked |= rules::has(rule, Property::LeavesCallUnchecked);
        let mut ignore_reason = None;
        for (index, entry) in policy.ignore.iter().enumerate() {
            if entry.matches(rule, origin.server, origin.tool, pointer) && !entry.has_expired(policy.today) {
                *batch.matched.entry(index).or_default() += 1;
                ignore_reason.get_or_insert(&entry.reason);
            }
        }
        let setting = policy.rules.get(rule).copied();
        let describe = || {
            let finding = origin.apply_to(describe());
            let level = setting.and_then(RuleSetting::level).unwrap_or(finding.level);
            Finding { level, ignore_reason: ignore_reason.cloned(), ..finding }
        };
        if ignore_reason.is_some() {
            batch.ignored += 1;
            self.ignored.add(&mut batch.ignored_findings, rule, origin.tool, place, describe);
        } else if setting != Some(RuleSetting::Off) {
            self.reported.add(&mut batch.findings, rule, origin.tool, place, describe);
        }
    }
}

impl Sink for PolicySink<'_> {
    fn offer(&mut self, rule: &str, pointer: &str, place: &str, describe: &mut dyn FnMut() -> Finding) {
        self.take(rule, self.origin, Some(pointer), place, describe);
    }

    fn push(&mut self, finding: Finding) {
        let Identity { server, tool, place, message, .. } = finding.identity();
        let (server, tool) = (server.as_ref().map(Text::raw), tool.as_ref().map(Text::raw));
        let origin = Origin { server: server.or(self.origin.server), tool: tool.or(self.origin.tool), ..self.origin };
        // With no place in a schema, it is the message that tells one fault from another.
        let place =
            if finding.about.schema_pointer.is_some() { place.raw() } else { &[place.raw(), message.raw()].concat() };
        self.take(&finding.rule, origin, finding.about.pointer.as_ref().map(Text::raw), place, &mut || finding.clone());
    }
}
