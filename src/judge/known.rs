//! Tells the warnings that a baseline knows from those that are new.

use std::collections::{HashMap, HashSet};

use crate::baseline::{Conditions, Known, Warning};
use crate::model::{Finding, Level, Novelty, Outcome};

pub struct KnownOfServer {
    pub known: Known,
    /// Those of this run.
    pub now: Conditions,
    /// The tools whose calls the baseline holds.
    pub tools: HashSet<String>,
}

/// `known` is by the name of the server.
pub(super) fn mark_novelty(outcome: &mut Outcome, known: &HashMap<String, KnownOfServer>) {
    for finding in &mut outcome.findings {
        let of_server = finding.about.server.as_ref().and_then(|server| known.get(server.raw()));
        let Some(of_server) = of_server.filter(|_| finding.level == Level::Warning && finding.can_be_known()) else {
            continue;
        };
        let is_known = of_server.known.warnings.contains(&Warning::of(finding));
        finding.novelty = Some(if is_known { Novelty::Known } else { Novelty::New });
        // A level that the suite sets is the user's last word.
        if !is_known && of_server.would_have_found(finding) && !outcome.policy.rules.contains_key(&finding.rule) {
            finding.level = Level::Error;
        }
    }
}

impl KnownOfServer {
    fn would_have_found(&self, finding: &Finding) -> bool {
        let Some(tool) = finding.about.tool.as_ref().filter(|tool| self.tools.contains(tool.raw())) else {
            return false;
        };
        let then = &self.known.conditions;
        if finding.is_of_declaration() {
            return then.mcpvouch == self.now.mcpvouch;
        }
        *then == self.now && !self.known.untried.contains(tool.raw())
    }
}
