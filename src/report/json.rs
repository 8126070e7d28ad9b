//! The outcome as it stands.

use crate::outcome::Outcome;

pub fn render(outcome: &Outcome) -> String {
    crate::json::pretty(outcome)
}
