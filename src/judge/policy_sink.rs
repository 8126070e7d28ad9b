//! Applies the policy to findings as they are made: ignores, then levels, then the cap on repeats.

use std::collections::{BTreeMap, HashMap};
use std::hash::BuildHasher as _;

use crate::base::{Line, Text};
use crate::config::Server;
use crate::model::{About, Finding, Identity, Policy, Sink};
use crate::rules::{self, Property, Subject};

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
    pub location: Option<&'a Line>,
}

impl<'a> Origin<'a> {
    pub fn of_server(server: &'a Server) -> Self {
        Self { server: Some(&server.name), location: server.location.as_ref(), ..Self::default() }
    }
}

/// What the policy let through of one piece of work.
#[derive(Default)]
pub struct Batch {
    pub findings: Vec<Finding>,
    pub ignored: usize,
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

pub struct PolicySink<'a> {
    policy: &'a Policy,
    pub origin: Origin<'a>,
    pub batch: Batch,
    /// By the hash of a place or a rule: how many were kept, and the index of the last.
    kept: HashMap<u64, (usize, usize)>,
}

impl<'a> PolicySink<'a> {
    pub fn new(policy: &'a Policy, origin: Origin<'a>) -> Self {
        Self { policy, origin, batch: Batch::default(), kept: HashMap::new() }
    }

    pub fn judge(mut self, subject: Subject<'_>) -> Batch {
        rules::judge(subject, &mut self);
        self.batch
    }

    fn take(
        &mut self,
        rule: &str,
        of: Origin<'_>,
        pointer: Option<&str>,
        place: &str,
        describe: &mut dyn FnMut() -> Finding,
    ) {
        let Self { policy, batch, kept, .. } = self;
        batch.went_unchecked |= rules::has(rule, Property::LeavesCallUnchecked);
        let entries = policy.ignore.iter().enumerate();
        let accepting = entries
            .filter(|(_, entry)| entry.matches(rule, of.server, of.tool, pointer) && !entry.has_expired(policy.today));
        if accepting.map(|(index, _)| *batch.matched.entry(index).or_default() += 1).count() > 0 {
            return batch.ignored += 1;
        }
        let level = policy.rules.get(rule).map(|setting| setting.level());
        if level == Some(None) {
            return;
        }
        let caps = [(Some(place), REPEATS), (None, PER_RULE)]
            .map(|(place, cap)| (kept.hasher().hash_one((rule, of.tool, place)), cap));
        if let Some((_, last)) = caps.iter().find_map(|(key, cap)| kept.get(key).filter(|(count, _)| count >= cap)) {
            return *batch.findings[*last].omitted.get_or_insert(0) += 1;
        }
        for (key, _) in caps {
            let (count, last) = kept.entry(key).or_default();
            (*count, *last) = (*count + 1, batch.findings.len());
        }
        let finding = describe();
        let finding = if finding.locations.is_empty() { finding.on(of.location) } else { finding };
        let [server, tool, test] = [of.server, of.tool, of.test].map(|name| name.map(Text::from));
        let about = About { server, tool, test, ..finding.about };
        batch.findings.push(Finding { level: level.flatten().unwrap_or(finding.level), about, ..finding });
    }
}

impl Sink for PolicySink<'_> {
    fn offer(&mut self, rule: &str, pointer: &str, place: &str, describe: &mut dyn FnMut() -> Finding) {
        self.take(rule, self.origin, Some(pointer), place, describe);
    }

    fn push(&mut self, finding: Finding) {
        let Identity { server, tool, place, message, .. } = finding.identity();
        let (server, tool) = (server.as_ref().map(Text::raw), tool.as_ref().map(Text::raw));
        let of = Origin { server: server.or(self.origin.server), tool: tool.or(self.origin.tool), ..self.origin };
        // With no place in a schema, it is the message that tells one fault from another.
        let place =
            if finding.about.schema_pointer.is_some() { place.raw() } else { &[place.raw(), message.raw()].concat() };
        self.take(&finding.rule, of, finding.about.pointer.as_ref().map(Text::raw), place, &mut || finding.clone());
    }
}
