//! JUnit XML: a case for each test, and one for each finding that belongs to none.

use std::collections::HashMap;
use std::time::Duration;

use indexmap::IndexMap;
use quick_junit::{NonSuccessKind, Property, Report, TestCase, TestCaseStatus, TestRerun, TestSuite};

use super::wording::{self, inline};
use crate::base::{Line, Text};
use crate::model::{Finding, Outcome, Status, TestRecord};
use crate::rules;

const NAME: &str = "mcpvouch";

/// `with_locations` adds `file` and `line`, which GitLab reads and Jenkins' schema forbids.
pub fn render(outcome: &Outcome, with_locations: bool) -> String {
    let mut of_test: HashMap<&Text, Vec<&Finding>> = HashMap::new();
    outcome
        .findings
        .iter()
        .filter_map(|finding| Some((finding.about.test.as_ref()?, finding)))
        .for_each(|(test, finding)| of_test.entry(test).or_default().push(finding));
    let mut suites: IndexMap<String, Vec<TestCase>> = IndexMap::new();
    let mut names: HashMap<String, usize> = HashMap::new();
    let mut add = |server: String, tool: Option<String>, name: &str, mut case: TestCase, location: Option<&Line>| {
        // Dashboards merge cases of one name.
        let repeats =
            *names.entry(format!("{server} {tool:?} {name}")).and_modify(|repeats| *repeats += 1).or_insert(1);
        case.name = inline(&if repeats > 1 { format!("{name} ({repeats})") } else { name.to_owned() }).into();
        case.set_classname(inline(&(format!("{server}.") + tool.as_deref().unwrap_or("server"))));
        let place = location
            .filter(|_| with_locations)
            .map(|location| [("file", inline(&location.file)), ("line", location.line.to_string())]);
        case.extra.extend(place.into_iter().flatten().map(|(key, value)| (key.into(), value.into())));
        suites.entry(server).or_default().push(case);
    };
    for test in &outcome.tests {
        let findings = of_test.remove(&test.name).unwrap_or_default();
        let location = findings
            .first()
            .and_then(|finding| finding.locations.first())
            .map(|at| &at.line)
            .or(test.location.as_ref());
        add(
            test.server.to_string(),
            Some(test.tool.to_string()),
            &test.name.to_string(),
            case(outcome, Some(test), &findings),
            location,
        );
    }
    for finding in outcome.findings.iter().filter(|finding| finding.about.test.is_none()) {
        let name = format!("{} {}", finding.rule, wording::place(finding));
        add(
            wording::shown(&finding.about.server).unwrap_or(NAME.into()),
            wording::shown(&finding.about.tool),
            name.trim_end(),
            case(outcome, None, &[finding]),
            finding.locations.first().map(|at| &at.line),
        );
    }
    // Jenkins aborts a build whose report has no case.
    if suites.is_empty() {
        let mut case = case(outcome, None, &[]);
        case.name = "no findings".into();
        case.set_classname(NAME);
        suites.insert(NAME.into(), vec![case]);
    }
    let mut report = Report::new(NAME);
    let mut strength = Some(wording::strength(outcome).join("; ")).filter(|words| !words.is_empty());
    for (server, cases) in suites {
        let mut suite = TestSuite::new(inline(&server));
        suite.add_properties(strength.take().map(|words| Property::new("mcpvouch.checked", words)));
        suite.set_time(cases.iter().filter_map(|case| case.time).sum()).add_test_cases(cases);
        report.add_test_suite(suite);
    }
    let xml = report.to_string().expect("writing to memory does not fail");
    // Jenkins' schema allows this attribute on a suite, but not on the root, which comes first.
    xml.replacen(&format!(r#" skipped="{}""#, report.skipped), "", 1)
}

fn case(outcome: &Outcome, test: Option<&TestRecord>, findings: &[&Finding]) -> TestCase {
    let entry = |finding: &&Finding| {
        let line = finding.location().map(|at| format!("\nat: {}", inline(&at.line.to_string())));
        format!(
            "{} {} {}{}",
            finding.level,
            inline(&finding.rule),
            wording::description(finding),
            line.unwrap_or_default()
        )
    };
    let text = findings.iter().map(entry).collect::<Vec<_>>().join("\n\n");
    let unanswered = findings.iter().find(|finding| finding.has(rules::Property::LeavesRunIncomplete));
    let failing = unanswered.or_else(|| {
        findings.iter().find(|finding| outcome.policy.fail_on.fails_test(finding.level) && !finding.is_known())
    });
    let mut status = match (failing, test.map(|test| test.status)) {
        _ if unanswered.is_some() => TestCaseStatus::non_success(NonSuccessKind::Error),
        (Some(_), _) | (_, Some(Status::Failed | Status::Errored)) => {
            TestCaseStatus::non_success(NonSuccessKind::Failure)
        }
        (_, Some(Status::Skipped)) => TestCaseStatus::skipped(),
        _ => TestCaseStatus::success(),
    };
    if let Some(first) = failing {
        status
            .set_type(inline(&first.rule))
            .set_message(inline(&format!("{} {}", first.rule, wording::headline(first))))
            .set_description(text.as_str());
    } else if let Some(reason) = test.and_then(|test| wording::shown(&test.reason)) {
        status.set_message(inline(&reason));
    } else if test.is_some_and(|test| test.flaky.is_some()) {
        let mut first_try = TestRerun::new(NonSuccessKind::Failure);
        first_try.set_type("flaky").set_message("the call had to be repeated");
        status.add_rerun(first_try);
    }
    let mut case = TestCase::new("", status);
    case.set_time(Duration::from_millis(test.map_or(0, |test| test.duration_ms)));
    if failing.is_none() && !text.is_empty() {
        case.set_system_out(text);
    }
    case
}
