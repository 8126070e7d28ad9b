//! Weighs what the repeats of one call show of its faults.

use std::collections::{HashMap, HashSet};

use super::fault::{Fault, Nature};
use super::suspects::{Suspects, is_namesake};
use super::symptoms::Symptoms;
use super::trials::{self, Trial};
use crate::model::{HttpExchange, Placeholder, ReplyEdit, UpstreamEvidence};
use crate::schema::Schema;

/// The placeholder to blame for each fault of a call that has one. The key is the place in the result, or `None` where
/// no structured result came.
#[derive(Clone, Default)]
pub struct Provenance(pub(super) HashMap<Option<String>, UpstreamEvidence>);

pub struct Inquiry<'a> {
    faults: &'a [Fault],
    schema: &'a Schema,
    suspects: Suspects,
    /// For each fault, the placeholder that it is known to depend on.
    blamed: Vec<Option<UpstreamEvidence>>,
    was_repeated: bool,
}

impl<'a> Inquiry<'a> {
    /// `schema` is the tool's, and `placeholders` are those in the replies of `http`.
    pub fn new(
        symptoms: &'a Symptoms,
        schema: &'a Schema,
        http: &[HttpExchange],
        placeholders: Vec<Placeholder>,
    ) -> Self {
        let (faults, suspects) = (&symptoms.faults, Suspects::new(http, placeholders));
        let blamed = faults.iter().map(|fault| suspects.behind(fault, schema, true)).collect();
        Self { faults, schema, suspects, blamed, was_repeated: false }
    }

    /// Whether each fault has its placeholder.
    pub fn is_settled(&self) -> bool {
        self.blamed.iter().all(Option::is_some)
    }

    /// Whether the call, made again with no change, has the faults that are still in question.
    pub fn is_reproduced_by(&self, control: &Symptoms) -> bool {
        self.open_faults().iter().all(|fault| control.like(fault).is_some())
    }

    fn open_faults(&self) -> Vec<&'a Fault> {
        self.faults.iter().zip(&self.blamed).filter(|(_, blamed)| blamed.is_none()).map(|(fault, _)| fault).collect()
    }

    pub fn trials(&self) -> Vec<Trial> {
        trials::plan(&self.suspects.placeholders, &self.open_faults(), self.schema)
    }

    pub fn edits(&self, trial: &Trial) -> Vec<ReplyEdit> {
        trial.edits(&self.suspects.placeholders)
    }

    /// `control` is the call with no change, and `changed` the same with those of `trial`.
    pub fn weigh(&mut self, trial: &Trial, control: &Symptoms, changed: &Symptoms) {
        self.was_repeated = true;
        for (fault, blamed) in self.faults.iter().zip(&mut self.blamed) {
            if blamed.is_none() && (changed.is_free_of(fault) || follows_the_values(fault, control, changed)) {
                let changed = || trial.0.iter().map(|(index, _)| &self.suspects.placeholders[*index]);
                let likeliest = changed().find(|placeholder| is_namesake(placeholder, fault)).or(changed().next());
                *blamed = likeliest.map(|placeholder| match trial.0.len() {
                    count if count == 1 || is_namesake(placeholder, fault) => placeholder.evidence(),
                    _ => UpstreamEvidence::new(&placeholder.request, "some values of the reply were made up"),
                });
            }
        }
    }

    /// A finding stays an error if any of the faults at its place has no placeholder.
    pub fn conclude(self) -> Provenance {
        let (mut excused, mut kept) = (HashMap::new(), HashSet::new());
        for (fault, blamed) in self.faults.iter().zip(self.blamed) {
            match blamed.or_else(|| self.suspects.behind(fault, self.schema, self.was_repeated)) {
                Some(evidence) => _ = excused.entry(fault.place()).or_insert(evidence),
                None => _ = kept.insert(fault.place()),
            }
        }
        excused.retain(|place, _| !kept.contains(place));
        Provenance(excused)
    }
}

/// Whether the faulty value is worked out from made-up ones, though none of those that were tried has satisfied the tool.
fn follows_the_values(fault: &Fault, control: &Symptoms, changed: &Symptoms) -> bool {
    let can_depend = match fault.nature {
        Nature::BadValue | Nature::BadFormat | Nature::Unknown => true,
        // A validator that names no place has gone on to another fault.
        Nature::Null => fault.at.is_none(),
        _ => false,
    };
    // One that differs by itself, such as the time of day, shows nothing.
    can_depend && control.like(fault) == Some(fault) && changed.like(fault).is_some_and(|now| now != fault)
}
