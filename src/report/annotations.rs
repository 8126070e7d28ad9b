//! Workflow commands, which put findings on the lines of a pull request.

use super::wording::{self, count, inline};
use crate::base::json;
use crate::judge;
use crate::model::{Finding, Level, Outcome};

/// GitHub shows this many of each level for a step.
const SHOWN: usize = 10;
/// GitHub cuts a message at 4,096 characters, and the last one has more to say.
const LENGTH: usize = 3000;
const OTHERS_LENGTH: usize = 800;
const OTHER_PLACES: usize = 10;

/// One for each problem, as the terminal has them.
pub fn render(outcome: &Outcome) -> String {
    let mut all = judge::problems(outcome);
    all.retain(|problem| !problem[0].is_known());
    // Only those on changed lines show beside the diff.
    all.sort_by_key(|problem| problem[0].changed_line().is_none());
    let mut commands = String::new();
    for (level, command) in [(Level::Error, "error"), (Level::Warning, "warning"), (Level::Note, "notice")] {
        let problems: Vec<&Vec<&Finding>> = all.iter().filter(|problem| problem[0].level == level).collect();
        for (index, problem) in problems.iter().take(SHOWN).enumerate() {
            let finding = problem[0];
            let mut message = json::cut(&wording::description(finding), LENGTH);
            if let Some(others) = wording::elsewhere(problem, OTHER_PLACES) {
                let others = json::cut(&others.replace('\n', "\n    "), OTHERS_LENGTH);
                message += &wording::inert(&format!("\nalso: {others}"));
            }
            if index + 1 == SHOWN && problems.len() > SHOWN {
                message +=
                    &format!("\n\nThe job summary holds {}.", count(problems.len() - SHOWN, &format!("more {level}")));
            }
            let place =
                finding.locations.first().map(|at| format!("file={},line={},", property(&at.line.file), at.line.line));
            let title = property(format!("{} {}", finding.rule, wording::place(finding)).trim_end());
            commands += &format!("::{command} {}title={title}::{}\n", place.unwrap_or_default(), data(&message));
        }
    }
    commands
}

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(&inline(text)).replace(':', "%3A").replace(',', "%2C")
}
