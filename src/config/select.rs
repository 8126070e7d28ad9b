//! Which of a suite's tests run.

use regex::Regex;

use super::flags::Filter;
use super::suite::Suite;
use super::test::Test;
use crate::base::{Error, Result};

#[derive(Default)]
pub struct Selection {
    /// The tests to report, in file order, with the reason for each that is not to run.
    pub tests: Vec<(usize, Option<String>)>,
    /// Whether a flag or `only` left out a test that would otherwise run.
    pub is_partial: bool,
}

impl Selection {
    /// The places of the tests that are to run.
    pub fn to_run(&self) -> impl Iterator<Item = usize> {
        self.tests.iter().filter(|(_, skip)| skip.is_none()).map(|(index, _)| *index)
    }
}

impl Filter {
    pub fn select(&self, Suite { tests, servers, .. }: &Suite) -> Result<Selection> {
        let pattern = self
            .name
            .as_deref()
            .map(|text| text.strip_prefix("re:").map_or_else(|| regex::escape(text), str::to_owned));
        let pattern = pattern
            .as_deref()
            .map(Regex::new)
            .transpose()
            .map_err(|error| Error::new(format!("`--filter`: {error}")))?;
        let has_any = |test: &Test, tags: &[String]| tags.iter().any(|tag| test.tags.contains(tag));
        let passes = |test: &Test| {
            servers[test.server].is_selected
                && pattern.as_ref().is_none_or(|pattern| pattern.is_match(&test.name))
                && (self.tags.is_empty() || has_any(test, &self.tags))
                && !has_any(test, &self.skip_tags)
        };
        let mut listed: Vec<bool> = tests.iter().map(passes).collect();
        let has_only = tests.iter().any(|test| test.only);
        let mut wanted: Vec<bool> =
            tests.iter().zip(&listed).map(|(test, listed)| *listed && (test.only || !has_only)).collect();
        // Backwards, so that what a needed test needs comes along too.
        for (index, test) in tests.iter().enumerate().rev() {
            for need in test.needs.iter().filter(|_| test.skip.is_none()) {
                wanted[need.from] |= wanted[index];
                listed[need.from] |= wanted[index];
            }
        }
        let mut reasons: Vec<Option<String>> = Vec::new();
        for (test, wanted) in tests.iter().zip(&wanted) {
            let unmarked = || (!wanted).then(|| "another test is marked `only`".to_owned());
            let starved = || {
                test.needs
                    .iter()
                    .find(|need| reasons[need.from].is_some())
                    .map(|need| format!("it needs `{}` from `{}`, which is skipped", need.name, tests[need.from].name))
            };
            reasons.push(test.skip.clone().or_else(unmarked).or_else(starved));
        }
        let is_partial = tests.iter().zip(&wanted).any(|(test, wanted)| !wanted && test.skip.is_none());
        let chosen: Vec<_> = reasons.into_iter().enumerate().filter(|(index, _)| listed[*index]).collect();
        let help = match (tests.is_empty(), chosen.is_empty()) {
            _ if chosen.iter().any(|(_, skip)| skip.is_none()) => return Ok(Selection { tests: chosen, is_partial }),
            (true, _) => {
                "the suite has no tests under `tools`; add one, or set `explore: true` or pass `--explore`, which need none"
            }
            (false, true) => "the filters match none; `--list-tests` without them shows the names",
            (false, false) => "each test that is selected is skipped",
        };
        Err(Error::new("no test to run").help(help))
    }
}
