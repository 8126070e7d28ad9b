//! The counts of a run.

use serde::{Deserialize, Serialize};

use crate::model::{Finding, Level, Novelty, Outcome, Status};

/// It is a part of the JSON report.
#[derive(Serialize, Deserialize)]
pub struct Summary {
    pub errors: usize,
    pub warnings: usize,
    pub notes: usize,
    /// Repeats that the cap left out. They are in none of the counts above.
    omitted: usize,
    pub ignored: usize,
    pub passed: usize,
    pub failed: usize,
    pub errored: usize,
    pub skipped: usize,
    pub flaky: usize,
    pub typed_tools: usize,
    pub checked_tools: usize,
    #[serde(default)]
    pub loose_tools: usize,
    #[serde(default)]
    pub compared_tools: usize,
    tools_percent: f64,
    pub schema_percent: f64,
}

impl Summary {
    pub fn of(outcome: &Outcome) -> Self {
        let findings = |level| outcome.findings.iter().filter(|finding| finding.level == level).count();
        let tests = |status| outcome.tests.iter().filter(|test| test.status == status).count();
        let coverage = outcome.coverage();
        Self {
            errors: findings(Level::Error),
            warnings: findings(Level::Warning),
            notes: findings(Level::Note),
            omitted: outcome.findings.iter().filter_map(|finding| finding.omitted).sum(),
            ignored: outcome.ignored,
            passed: tests(Status::Passed),
            failed: tests(Status::Failed),
            errored: tests(Status::Errored),
            skipped: tests(Status::Skipped),
            flaky: outcome.tests.iter().filter(|test| test.flaky.is_some()).count(),
            typed_tools: coverage.typed_tools,
            checked_tools: coverage.checked_tools,
            loose_tools: coverage.loose_tools,
            compared_tools: coverage.compared_tools,
            tools_percent: coverage.tools_percent,
            schema_percent: coverage.schema_percent,
        }
    }
}

/// As `name=value` lines, for the outputs of a GitHub step.
pub fn render(outcome: &Outcome) -> String {
    let Summary {
        errors, warnings, notes, ignored, passed, failed, errored, skipped, loose_tools, compared_tools, ..
    } = Summary::of(outcome);
    let (complete, exhaustive) = (outcome.complete, outcome.is_exhaustive());
    let mut lines = format!(
        "errors={errors}\nwarnings={warnings}\nnotes={notes}\nignored={ignored}\npassed={passed}\nfailed={failed}\n\
         errored={errored}\nskipped={skipped}\nloose_tools={loose_tools}\ncompared_tools={compared_tools}\n\
         complete={complete}\nexhaustive={exhaustive}\n"
    );
    let is_change = |finding: &Finding| finding.is_since_baseline() || finding.novelty == Some(Novelty::New);
    if let Some(folder) = &outcome.baseline
        && outcome.findings.iter().any(is_change)
    {
        lines += &format!("outdated_baseline={}\n", folder.replace(['\n', '\r'], ""));
    }
    lines
}
