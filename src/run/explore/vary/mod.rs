//! Repeats a tool's calls against changed replies of its API.

mod bisect;
mod trial;

use std::collections::HashSet;

use serde_json::Value;

use super::course::Course;
use super::lane::Lane;
use super::probe::Probe;
use crate::judge::{Batch, Usage};
use crate::model::{Edit, HttpExchange, ReplyEdit, Variation, VariationKind};
use trial::{Repeater, Verdict};

/// Which changed replies `check` tries.
#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Vary {
    None,
    /// What the description allows, a new key, an empty list, and the statuses 404 and 500
    #[default]
    Likely,
    /// Also any value null, any key absent, and an unknown string for an enum
    All,
}

/// Failures come after all else, since a client may remember them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Body,
    Status,
}

/// How far the variation of one tool has come.
#[derive(Default)]
pub struct Varied {
    /// Successful calls, each with the requests that no earlier one made.
    calls: Vec<(Value, Vec<String>)>,
    /// Its server has to start anew to repeat a request.
    pub is_caching: bool,
    /// The cost of its repeats so far, counting a plain call as one.
    spent: usize,
    pub tried: usize,
    pub untried: usize,
    pub usages: Vec<Usage>,
    pub faults: Vec<Fault>,
}

pub struct Fault {
    pub arguments: Value,
    pub changes: Vec<ReplyEdit>,
    pub batch: Batch,
}

impl Varied {
    /// Takes note of a successful call.
    pub fn note(&mut self, arguments: &Value, served: &[HttpExchange]) {
        let mut known: HashSet<&String> = self.calls.iter().flat_map(|(_, requests)| requests).collect();
        let requests: Vec<String> = served
            .iter()
            .filter(|served| served.may_vary() && known.insert(&served.request))
            .map(|served| served.request.clone())
            .collect();
        self.calls.extend((!requests.is_empty()).then(|| (arguments.clone(), requests)));
    }

    pub fn has_requests(&self) -> bool {
        !self.calls.is_empty()
    }
}

impl Lane<'_> {
    /// Looks for the requests of a tool that another one's cache has spared them.
    pub async fn call_afresh(&mut self, course: &Course<'_>, probe: &mut Probe) {
        let Some(arguments) = probe.base.clone() else { return };
        self.connection.disconnect(true).await;
        if let Some(served) = Repeater::new(self, course, probe, &arguments).unchanged(None).await {
            probe.varied.note(&arguments, &served);
        }
    }

    pub async fn vary(&mut self, course: &Course<'_>, probe: &mut Probe, part: Part) {
        let is_wanted = |variation: &Variation| {
            (part == Part::Status) == matches!(variation.change.edit, Edit::Status(_))
                && (variation.kind != VariationKind::Possible || course.settings.vary == Vary::All)
        };
        for (arguments, requests) in probe.varied.calls.clone() {
            for request in requests {
                let mut repeater = Repeater::new(self, course, probe, &arguments);
                let served = repeater.unchanged(Some(&request)).await.unwrap_or_default();
                let Some(served) = served.iter().find(|served| served.request == request && served.may_vary()) else {
                    continue;
                };
                let variations: Vec<Variation> = repeater.variations(served).into_iter().filter(is_wanted).collect();
                let mut untried = 0;
                for batch in bisect::batches(&variations) {
                    untried += repeater.search(&batch).await;
                }
                probe.varied.tried += variations.len() - untried;
                probe.varied.untried += untried;
            }
        }
    }
}

impl Repeater<'_, '_> {
    /// Reports the changes that the tool does not stand, and returns how many could not be settled.
    async fn search(&mut self, batch: &[&Variation]) -> usize {
        let breaks = async |set: &[&Variation]| Some(!matches!(self.changed(set).await?, Verdict::Stands));
        let bisect::Search { culprits, mut unsettled } = bisect::search(batch, breaks).await;
        for culprit in culprits {
            // The change is to blame only if the call still works without it, and then fails with it again.
            let request = &culprit[0].change.request;
            let verdict = match self.unchanged(Some(request)).await {
                Some(_) => self.changed(&culprit).await,
                None => None,
            };
            match verdict {
                Some(Verdict::Breaks(findings)) => self.report(&culprit, findings),
                Some(Verdict::Stands | Verdict::Excused) => {}
                None => unsettled += culprit.len(),
            }
        }
        unsettled
    }
}
