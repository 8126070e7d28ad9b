//! What a tool's calls have shown, for a comparison with what the baseline observed of it.

use super::Usage;
use crate::base::{Data, Text, json};
use crate::contract::Observed;
use crate::model::{Obstacle, SinceObserved, Tool, ToolRecord};
use crate::rules::{self, Call};

/// What one call says of whether its tool still works.
pub enum Sign {
    Payload,
    Prose,
    /// A result with neither, or one that the server's SDK held back.
    OtherResult,
    Error(Box<Complaint>),
}

pub struct Complaint {
    text: String,
    arguments: String,
    refused_field: Option<String>,
}

impl Sign {
    /// `None` for an error that a test expects, and for a call whose API was made to answer otherwise.
    pub fn of(call: &Call<'_>) -> Option<Self> {
        if call.is_varied() {
            return None;
        }
        if call.rejection().is_some() {
            return Some(Self::OtherResult);
        }
        if !call.gave_result() {
            if call.expects_error() {
                return None;
            }
            return Some(Self::Error(Box::new(Complaint {
                text: call.error_excerpt().or_else(|| call.error_in_prose()).unwrap_or_default(),
                arguments: json::brief(call.arguments),
                refused_field: rules::refusal::refused_field(call),
            })));
        }
        if !call.payloads.is_empty() {
            Some(Self::Payload)
        } else if call.is_prose() {
            Some(Self::Prose)
        } else {
            Some(Self::OtherResult)
        }
    }
}

/// The record with its comparison, and with the most telling error if the tool has stopped working.
pub fn compare(mut record: ToolRecord, observed: Option<&Observed>, tool: &Tool, usages: &[&Usage]) -> ToolRecord {
    let signs: Vec<&Sign> = usages.iter().filter_map(|usage| usage.sign.as_ref()).collect();
    let count = |test: fn(&Sign) -> bool| signs.iter().filter(|sign| test(sign)).count();

    let errors = count(|sign| matches!(sign, Sign::Error(_)));
    let complaints =
        signs.iter().filter_map(|sign| if let Sign::Error(complaint) = sign { Some(&**complaint) } else { None });
    let vagueness = |complaint: &&Complaint| {
        (complaint.refused_field.is_none(), rules::stopped_working::vagueness(&complaint.text))
    };
    let telling = if errors == signs.len() { complaints.min_by_key(vagueness) } else { None };
    record.obstacle = record.obstacle.or_else(|| Obstacle::of(&telling?.text));
    let Some(observed) = observed.filter(|observed| observed.result) else { return record };
    if let Some(Complaint { text, arguments, .. }) = telling {
        (record.first_error, record.first_arguments) = (Data::new(text.clone()), Data::new(arguments.clone()));
    }
    let has_shape = observed.shape_for(tool).is_some();
    record.observed = Some(SinceObserved {
        has_shape,
        had_prose: observed.prose,
        results: signs.len() - errors,
        compared: if has_shape { count(|sign| matches!(sign, Sign::Payload)) } else { 0 },
        prose: count(|sign| matches!(sign, Sign::Prose)),
        errors,
        refused_field: telling.and_then(|complaint| complaint.refused_field.as_ref().map(Text::from)),
    });
    record
}
