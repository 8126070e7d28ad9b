//! The faults of one call, and how they compare with another's.

use serde_json::Value;

use super::fault::{Fault, Nature};
use super::issues;
use crate::base::json::{Finder, Node, pointer};
use crate::rules::{Call, refusal, rejection};
use crate::schema::Breach;

#[derive(Default)]
pub struct Symptoms {
    pub faults: Vec<Fault>,
    pub(super) result: Option<Value>,
    /// The server's error lists every fault, and not only the first.
    pub(super) lists_all: bool,
}

impl Symptoms {
    /// `wants_result` keeps a result that has no fault too.
    pub fn of(call: &Call<'_>, wants_result: bool) -> Self {
        let Some(schema) = call.schema() else { return Self::default() };
        let mut symptoms = Self::default();
        let refusal = || refusal::refused_field(call).and_then(|_| call.error_texts().next());
        if let Some(text) = call.rejection().or_else(refusal) {
            if rejection::is_of_missing_content(&text) {
                symptoms.faults.push(Fault { nature: Nature::NoContent, at: None, found: None, words: None });
            } else {
                (symptoms.faults, symptoms.lists_all) = issues::of(&text, schema);
            }
        }
        let Some((_, result)) = call.checked() else {
            if call.is_success() {
                symptoms.faults.push(Fault { nature: Nature::NoContent, at: None, found: None, words: None });
            }
            return symptoms;
        };
        let formats = if call.violations.is_empty() { schema.check_formats(result) } else { Vec::new() };
        let mut finder = Finder::new(result);
        for violation in call.violations.iter().chain(&formats) {
            let node = finder.at(&violation.pointer);
            let nature = match violation.breach {
                Breach::MissingKey => Nature::Absent,
                Breach::ExtraKey => Nature::ExtraKey,
                _ if node.is_some_and(Node::is_null) => Nature::Null,
                Breach::Type(_) => Nature::WrongType,
                Breach::Format(_) => Nature::BadFormat,
                _ => Nature::BadValue,
            };
            let found = node.filter(|node| node.count() == 0).map(Node::to_value);
            symptoms.faults.push(Fault { nature, at: Some(violation.pointer.clone()), found, words: None });
        }
        if call.has_data() && (wants_result || !symptoms.faults.is_empty()) {
            symptoms.result = Some(result.to_value());
        }
        symptoms
    }

    /// The fault at the place of another call's.
    pub(super) fn like(&self, fault: &Fault) -> Option<&Fault> {
        let is_format = |fault: &Fault| fault.nature == Nature::BadFormat;
        self.faults.iter().find(|own| own.at == fault.at && (!is_format(own) || is_format(fault)))
    }

    /// Whether this call is seen to be free of another's fault. A call that failed shows nothing, and neither does
    /// one whose result lacks the place, as when a list has come out empty.
    pub(super) fn is_free_of(&self, fault: &Fault) -> bool {
        if self.like(fault).is_some() {
            return false;
        }
        let Some(result) = &self.result else {
            return self.lists_all && fault.at.is_some() && self.faults.iter().all(|own| own.at.is_some());
        };
        match &fault.at {
            None => true,
            Some(at) if fault.nature == Nature::ExtraKey => result.pointer(pointer::parent(at)).is_some(),
            Some(at) if at.contains(pointer::EACH) => true,
            Some(at) => result.pointer(at).is_some(),
        }
    }
}
