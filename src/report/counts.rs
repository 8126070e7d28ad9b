//! The counts as `name=value` lines, for the outputs of a GitHub step.

use crate::outcome::{Outcome, Summary};

pub fn render(outcome: &Outcome) -> String {
    let Summary { errors, warnings, notes, ignored, passed, failed, errored, skipped, .. } = outcome.summary;
    let Outcome { complete, exhaustive, .. } = outcome;
    format!(
        "errors={errors}\nwarnings={warnings}\nnotes={notes}\nignored={ignored}\npassed={passed}\nfailed={failed}\n\
         errored={errored}\nskipped={skipped}\ncomplete={complete}\nexhaustive={exhaustive}\n"
    )
}
