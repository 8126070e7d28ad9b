//! Workflow commands, which put findings on the lines of a pull request.

use super::wording::{self, count, inline};
use crate::base::json;
use crate::judge;
use crate::model::{Finding, Level, Outcome};

/// GitHub shows this many of each level for a step.
const SHOWN: usize = 10;
/// GitHub cuts a message at 4,096 characters, and the last one has more to say.
const LENGTH: usize = 3500;

pub fn render(outcome: &Outcome) -> String {
    let ranked = judge::by_rank(outcome);
    let mut commands = String::new();
    for (level, command) in [(Level::Error, "error"), (Level::Warning, "warning"), (Level::Note, "notice")] {
        let findings: Vec<&Finding> = ranked.iter().copied().filter(|finding| finding.level == level).collect();
        for (index, finding) in findings.iter().take(SHOWN).enumerate() {
            let mut message = json::cut(&wording::description(finding), LENGTH);
            if index + 1 == SHOWN && findings.len() > SHOWN {
                message +=
                    &format!("\n\nThe job summary holds {}.", count(findings.len() - SHOWN, &format!("more {level}")));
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
