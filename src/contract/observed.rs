//! What `snapshot --observe` saves of a tool's results, and what has changed between two such records.

use serde::{Deserialize, Serialize};

use super::{ChangeKind, ContractChange, Tools};
use crate::base::json;
use crate::infer::{Deviation, Difference, Inferred, Samples};
use crate::model::{Obstacle, Tool};

/// A tool that was not called has none.
#[serde_with::skip_serializing_none]
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Observed {
    /// Some call gave a result.
    pub result: bool,
    /// Why none did.
    pub obstacle: Option<Obstacle>,
    /// Some results had prose in the place of JSON.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub prose: bool,
    /// Some results were an empty text, null or an empty list.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub empty: bool,
    pub shape: Option<Inferred>,
}

impl Observed {
    pub fn new(samples: Samples, obstacle: Option<Obstacle>) -> Self {
        let (result, prose, empty) = (samples.results > 0, samples.prose > 0, samples.empty > 0);
        Self { result, obstacle: obstacle.filter(|_| !result), prose, empty, shape: samples.into_schema() }
    }

    /// Whether each of its results is known to have held something.
    pub fn was_never_empty(&self) -> bool {
        !self.empty && (self.prose || self.shape.is_some())
    }

    /// A tool that has since declared a schema has had to wrap whatever was no object.
    pub fn shape_for(&self, tool: &Tool) -> Option<&Inferred> {
        self.shape.as_ref().filter(|shape| shape.is_object() || tool.says_little())
    }
}

impl ContractChange {
    pub fn of_deviation(tool: Option<&str>, deviation: &Deviation<'_>) -> Self {
        let difference = (deviation.difference)();
        let in_old = deviation.schema_pointer.clone();
        let (kind, in_new) = match &difference {
            Difference::Gone | Difference::Optional => (ChangeKind::KeyGone, None),
            Difference::Renamed(key) => {
                (ChangeKind::KeyRenamed, Some(json::pointer::join(json::pointer::parent(&in_old), key)))
            }
            Difference::Retyped { .. } => (ChangeKind::Retyped, Some(in_old.clone())),
        };
        Self {
            pointer: Some(deviation.pointer.clone()),
            old: Some(json::brief(&deviation.observed.to_value())),
            schema_pointers: [Some(in_old), in_new],
            ..Self::new(tool, kind, difference.message(&deviation.pointer))
        }
    }
}

pub fn changes(old: &Tools, new: &Tools) -> Vec<ContractChange> {
    let (mut found, mut obstructed) = (Vec::new(), Vec::new());
    for (name, entry) in old {
        let later = new.get(name).and_then(|entry| entry.observed.as_ref());
        let Some((before, after)) = entry.observed.as_ref().filter(|before| before.result).zip(later) else { continue };
        match (after.obstacle, &before.shape, &after.shape) {
            (Some(obstacle), ..) => obstructed.push((obstacle, name.as_str())),
            _ if !after.result
                || (before.was_never_empty() && after.empty && !after.prose && after.shape.is_none()) =>
            {
                found.push(ContractChange::new(
                    Some(name),
                    ChangeKind::StoppedWorking,
                    "the tool gave a result, and now gives none",
                ));
            }
            (_, Some(old), Some(new)) => old.deviations_of_later(new, &mut |deviation| {
                found.push(ContractChange {
                    new: Some((deviation.actual)()),
                    ..ContractChange::of_deviation(Some(name), &deviation)
                });
            }),
            (_, Some(_), None) if after.prose && !before.prose => {
                found.push(ContractChange::new(
                    Some(name),
                    ChangeKind::NoJson,
                    "the tool returned JSON, and now only prose",
                ));
            }
            _ => {}
        }
    }
    found.extend(obstructed.first().map(|(obstacle, _)| {
        let names: Vec<&str> = obstructed.iter().map(|(_, name)| *name).collect();
        let kind = if *obstacle == Obstacle::Network { ChangeKind::NoNetwork } else { ChangeKind::NoCredentials };
        ContractChange::new(
            None,
            kind,
            format!("the later snapshot could not observe {}", json::cut(&names.join(", "), 200)),
        )
    }));
    found
}
