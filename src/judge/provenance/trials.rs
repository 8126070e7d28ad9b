//! The other values that a call is repeated with. Each trial changes the placeholders of one class, since a change that
//! makes the tool fail hides what the others do.

use serde_json::{Value, json};

use super::fault::{Fault, Nature};
use super::suspects::is_namesake;
use crate::base::json::{pointer, text_of};
use crate::generate::control::control;
use crate::generate::other_values::satisfying;
use crate::generate::reply::ANY_VALUE;
use crate::model::{Placeholder, ReplyEdit};
use crate::schema::Schema;

/// What servers parse out of a string.
const TEXTS: [&str; 8] =
    ["7", "2024-02-20T08:30:00Z", "https://example.org/a/7?b=7", r#"{"a":7}"#, "[7]", "true", "7.7.7", "7-7/7:7,7_7 7"];
const MAX_FAULTS: usize = 4;
const MAX_SAMPLES: usize = 2;
const MAX_MEMBERS: usize = 8;

/// By the index of each placeholder that it changes, the value to put there.
#[derive(Clone, PartialEq)]
pub struct Trial(pub(super) Vec<(usize, Value)>);

impl Trial {
    pub(super) fn edits(&self, placeholders: &[Placeholder]) -> Vec<ReplyEdit> {
        self.0.iter().map(|(index, value)| placeholders[*index].replaced_by(value.clone())).collect()
    }
}

/// The likeliest cures first. `schema` is the tool's.
pub fn plan(placeholders: &[Placeholder], faults: &[&Fault], schema: &Schema) -> Vec<Trial> {
    let mut trials: Vec<Trial> = Vec::new();
    let mut add = |choose: &dyn Fn(usize, &Placeholder) -> Option<Value>| {
        let chosen = placeholders.iter().enumerate().filter_map(|(index, own)| Some((index, choose(index, own)?)));
        let trial = Trial(chosen.collect());
        if !trial.0.is_empty() && !trials.contains(&trial) {
            trials.push(trial);
        }
    };
    // A text that was chosen by its key, such as a date, probably suits the server as it is.
    let is_plain = |own: &Placeholder| own.is_free && (own.value == "example" || own.value == ANY_VALUE);
    let is_suspect =
        |own: &Placeholder| is_plain(own) || (own.is_free && faults.iter().any(|fault| is_namesake(own, fault)));
    for text in TEXTS {
        add(&|_, own| is_suspect(own).then(|| text.into()));
    }
    for text in &TEXTS[..2] {
        add(&|_, own| own.is_free.then(|| (*text).into()));
    }
    for fault in faults.iter().take(MAX_FAULTS) {
        let Some(at) = &fault.at else { continue };
        for sample in satisfying(schema, at).into_iter().take(MAX_SAMPLES) {
            let text = text_of(&sample);
            let around = json!({pointer::last(at): sample});
            add(&|_, own| match &own.value {
                value if value == ANY_VALUE => Some(sample.clone()),
                Value::Object(_) if !own.pointer.is_empty() => Some(around.clone()),
                _ => is_suspect(own).then(|| text.clone().into()),
            });
            if matches!(fault.nature, Nature::Absent | Nature::Null) {
                add(&|_, own| match &own.value {
                    value if value == ANY_VALUE => Some(around.clone()),
                    _ => is_plain(own).then(|| around.to_string().into()),
                });
            }
        }
    }
    // Numbers rise, and then fall, so that no difference is always zero or negative.
    let number = |own: &Placeholder, rank: usize| {
        if own.value.is_number() { own.others.get(rank.checked_rem(own.others.len())?).cloned() } else { None }
    };
    add(&|index, own| number(own, index));
    add(&|index, own| number(own, placeholders.len() - index));
    add(&|_, own| number(own, own.others.len().saturating_sub(1)));
    for member in 0..MAX_MEMBERS {
        add(&|_, own| if own.value.is_string() { own.others.get(member).cloned() } else { None });
    }
    let steers = |own: &Placeholder| control("", &pointer::last(&own.pointer)).is_some();
    add(&|_, own| if own.value.is_boolean() && !steers(own) { own.others.first().cloned() } else { None });
    if faults.iter().any(|fault| fault.nature == Nature::Null) {
        add(&|_, own| if own.value.is_null() { own.others.first().cloned() } else { None });
    }
    trials
}
