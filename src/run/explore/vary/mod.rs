//! Repeats a tool's calls against changed replies of its API.

mod bisect;
mod trial;
mod verdict;

use super::caller::ToolCaller;
use crate::config::Vary;
use crate::model::{Edit, Variation, VariationKind};
use trial::Trial;
use verdict::Verdict;

/// All such keys are one problem: the habit of a server's code or of its validator.
const NULL_FOR_ABSENT: &str = "a key that may be absent is null";

/// Failures come after all else, since a client may remember them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Body,
    Status,
}

/// Looks for the requests of a tool that another one's cache has spared them.
pub async fn call_afresh(caller: &mut ToolCaller<'_, '_>) {
    let Some(arguments) = caller.state.base.clone() else { return };
    caller.restart(true).await;
    if let Some(http) = Trial::new(caller, &arguments).unchanged(None).await {
        caller.state.variation.note(&arguments, &http);
    }
}

pub async fn vary(caller: &mut ToolCaller<'_, '_>, part: Part) {
    let context = caller.context;
    let Some(files) = context.files() else { return };
    let tries_all = context.settings.vary == Vary::All;
    let is_wanted = |variation: &Variation| {
        (part == Part::Status) == matches!(variation.change.edit, Edit::Status(_))
            && (variation.kind != VariationKind::Possible || tries_all || variation.absence().is_some())
    };
    for (arguments, requests) in caller.state.variation.calls.clone() {
        for request in requests {
            let mut trial = Trial::new(caller, &arguments);
            let http = trial.unchanged(Some(&request)).await.unwrap_or_default();
            let Some(exchange) = http.iter().find(|exchange| exchange.request == request && exchange.may_vary()) else {
                continue;
            };
            let variations: Vec<Variation> = files.variations(exchange).into_iter().filter(is_wanted).collect();
            let mut untried = 0;
            for batch in bisect::batches(&variations) {
                untried += search(&mut trial, &batch, tries_all).await;
            }
            caller.state.variation.tried += variations.len() - untried;
            caller.state.variation.untried += untried;
        }
        if part == Part::Status {
            Trial::new(caller, &arguments).fail_all().await;
        }
    }
    if let (Part::Status, Some(arguments)) = (part, caller.state.variation.with_no_file.clone()) {
        Trial::new(caller, &arguments).fail_all().await;
    }
}

/// Reports the changes that the tool does not stand, and returns how many could not be settled.
async fn search(trial: &mut Trial<'_, '_, '_>, batch: &[&Variation], tries_all: bool) -> usize {
    let breaks = async |set: &[&Variation]| Some(!matches!(trial.changed(set).await?, Verdict::Stands));
    let bisect::Search { culprits, mut unsettled } = bisect::search(batch, breaks).await;
    for culprit in culprits {
        let mut culprit: Vec<Variation> = culprit.into_iter().cloned().collect();
        if culprit[0].kind == VariationKind::Possible {
            match copes_with_absence(trial, &culprit).await {
                Some(true) => {
                    for null in &mut culprit {
                        (null.kind, null.origin) = (VariationKind::NullForAbsent, NULL_FOR_ABSENT.to_owned());
                    }
                }
                _ if tries_all => {}
                Some(false) => continue,
                None => {
                    unsettled += culprit.len();
                    continue;
                }
            }
        }
        let culprit: Vec<&Variation> = culprit.iter().collect();
        // The change is to blame only if the call still works without it, and then fails with it again.
        let verdict = match trial.unchanged(Some(&culprit[0].change.request)).await {
            Some(_) => trial.changed(&culprit).await,
            None => None,
        };
        match verdict {
            Some(Verdict::Breaks(findings)) => trial.report(&culprit, findings),
            Some(Verdict::Stands | Verdict::Excused) => {}
            None => unsettled += culprit.len(),
        }
    }
    unsettled
}

/// Whether the changes all make a key null, and the tool works if those keys are left out. `None` if that cannot be told.
async fn copes_with_absence(trial: &mut Trial<'_, '_, '_>, set: &[Variation]) -> Option<bool> {
    let Some(absences) = set.iter().map(Variation::absence).collect::<Option<Vec<_>>>() else { return Some(false) };
    Some(matches!(trial.changed(&Vec::from_iter(&absences)).await?, Verdict::Stands))
}
