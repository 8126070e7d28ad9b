//! The outcome as it stands.

use crate::outcome::Outcome;

pub fn render(outcome: &Outcome) -> String {
    pretty(outcome)
}

/// JSON that is also harmless in a CI log, which obeys `##[name]` anywhere in a line.
pub(super) fn pretty(value: &impl serde::Serialize) -> String {
    let text = serde_json::to_string_pretty(value).expect("a report has only text as keys");
    text.replace("##[", r"##\u005b").replace("##vso[", r"##vso\u005b") + "\n"
}
