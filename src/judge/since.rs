//! What a tool's calls have shown, for a comparison with what the baseline observed of it.

use jsonschema::JsonType;

use super::Usage;
use crate::base::{Data, Text, json};
use crate::contract::Observed;
use crate::infer::Inferred;
use crate::model::{HttpExchange, Obstacle, Returned, SinceObserved, Tool, ToolRecord};
use crate::rules::{self, Call};

/// What one call says of whether its tool still works.
pub enum Sign {
    Payload,
    Prose,
    /// A result with neither, or one that the server's SDK held back.
    OtherResult,
    /// An empty text, null, or an empty list for an object. It is a result if the tool gave such ones before.
    Nothing {
        complaint: Box<Complaint>,
        has_payload: bool,
    },
    Error(Box<Complaint>),
}

pub struct Complaint {
    text: String,
    arguments: String,
    refused_field: Option<String>,
}

impl Complaint {
    fn new(call: &Call<'_>, text: String) -> Box<Self> {
        Box::new(Self {
            text,
            arguments: json::brief(call.arguments),
            refused_field: rules::refusal::refused_field(call),
        })
    }
}

impl Sign {
    /// For a call that no file answered. One of a recording or a test has a finding of its own.
    pub fn of_unanswered(call: &Call<'_>, missed: &HttpExchange) -> Option<Self> {
        if !missed.is_undescribed || call.is_varied() || call.is_replayed() || call.expectation.is_some() {
            return None;
        }
        let text = format!("the OpenAPI file has no operation for {}", rules::stale_recording::shown(missed));
        Some(Self::Error(Complaint::new(call, text)))
    }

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
            let text = call.error_excerpt().or_else(|| call.error_in_prose()).unwrap_or_default();
            return Some(Self::Error(Complaint::new(call, text)));
        }
        let is_list_for_object = call.shape.is_some_and(Inferred::is_object)
            && matches!(call.payloads, [only] if only.kind() == JsonType::Array);
        let lack = match call.returned()? {
            Returned::Nothing => Some("the result is empty, or null"),
            Returned::EmptyList if is_list_for_object => Some("the result is an empty list, and was an object"),
            _ => None,
        };
        if let Some(lack) = lack {
            let complaint = Complaint::new(call, lack.to_owned());
            return Some(Self::Nothing { complaint, has_payload: !call.payloads.is_empty() });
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

    let is_empty_new = observed.is_some_and(Observed::was_never_empty);
    let mut complaints: Vec<&Complaint> = Vec::new();
    for sign in &signs {
        match sign {
            Sign::Error(complaint) => complaints.push(complaint),
            Sign::Nothing { complaint, .. } if is_empty_new => complaints.push(complaint),
            _ => {}
        }
    }
    let errors = complaints.len();
    let vagueness = |complaint: &&Complaint| {
        (complaint.refused_field.is_none(), rules::stopped_working::vagueness(&complaint.text))
    };
    let telling = if errors == signs.len() { complaints.into_iter().min_by_key(vagueness) } else { None };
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
        compared: if has_shape {
            count(|sign| matches!(sign, Sign::Payload | Sign::Nothing { has_payload: true, .. }))
        } else {
            0
        },
        prose: count(|sign| matches!(sign, Sign::Prose)),
        errors,
        refused_field: telling.and_then(|complaint| complaint.refused_field.as_ref().map(Text::from)),
    });
    record
}
