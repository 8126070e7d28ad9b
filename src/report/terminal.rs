//! Findings and errors as a compiler shows them. The colours are stripped later where need be.

use std::collections::HashSet;
use std::path::Path;

use annotate_snippets::{AnnotationKind, Element, Group, Origin, Renderer, Snippet};
use anstyle::{AnsiColor, Style};
use indexmap::IndexMap;

use super::wording::{self, inert, inline, some_of};
use crate::base::{Error, Exit, Line, secrets};
use crate::judge;
use crate::model::{Finding, Level, Location, Outcome, Role, Status};

const BOLD: Style = Style::new().bold();
const SHORT_LIST: usize = 8;
/// Source lines are cut short already.
const RENDERER: Renderer = Renderer::styled().term_width(400);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verbosity {
    /// Only what fails the run, and the counts.
    Quiet,
    Normal,
    /// No list is cut short, and the ignored findings are listed.
    Verbose,
}

/// `root` is the folder that the outcome's paths are relative to.
pub fn render(outcome: &Outcome, root: &Path, verbosity: Verbosity) -> String {
    let limit = if verbosity == Verbosity::Verbose { usize::MAX } else { SHORT_LIST };
    let is_shown =
        |problem: &&Vec<&Finding>| verbosity != Verbosity::Quiet || outcome.policy.fail_on.fails_test(problem[0].level);
    // The gravest come last, where a reader of a long log looks.
    let mut problems = judge::problems(outcome);
    problems.sort_by_key(|problem| problem[0].level);
    problems.retain(|problem| verbosity == Verbosity::Verbose || !problem[0].is_known());
    let mut sections = Vec::new();
    sections.extend(problems.iter().filter(is_shown).map(|problem| diagnostic(problem, root, limit) + "\n"));
    if verbosity == Verbosity::Verbose {
        sections.push(ignored(outcome));
    } else {
        sections.push(known(outcome));
    }
    if verbosity != Verbosity::Quiet {
        sections.push(coverage(outcome, limit) + &open_maps(outcome, limit) + &tests(outcome, limit));
    }
    let colour =
        BOLD.fg_color(Some(if outcome.exit() == Exit::Success { AnsiColor::Green } else { AnsiColor::Red }.into()));
    sections.push(format!("{colour}{}{colour:#}: {}\n", wording::verdict(outcome), wording::tally(outcome).join("\n")));
    sections.retain(|section| !section.is_empty());
    sections.join("\n")
}

/// The findings alone, the gravest last.
pub fn render_findings(outcome: &Outcome, root: &Path) -> String {
    let mut problems = judge::problems(outcome);
    problems.sort_by_key(|problem| problem[0].level);
    problems.iter().map(|problem| diagnostic(problem, root, SHORT_LIST) + "\n\n").collect()
}

/// The rules of the warnings that the baseline knows, which are not shown in full.
fn known(outcome: &Outcome) -> String {
    let mut by_rule: IndexMap<&str, usize> = IndexMap::new();
    for finding in outcome.findings.iter().filter(|finding| finding.is_known()) {
        *by_rule.entry(&finding.rule).or_default() += 1;
    }
    match some_of(by_rule.iter().map(|(rule, count)| format!("{count} of {rule}")), SHORT_LIST, ", ") {
        none if none.is_empty() => none,
        rules => format!("{BOLD}known warnings{BOLD:#}: {} (`mcpvouch run --verbose` shows them)\n", inline(&rules)),
    }
}

/// A line for each, under its reason. They ask for nothing, so they must not look like the problems above them.
fn ignored(outcome: &Outcome) -> String {
    let mut by_reason: IndexMap<String, String> = IndexMap::new();
    for finding in &outcome.ignored_findings {
        let mut line = format!("- {} {}", finding.rule, wording::headline(finding));
        if let Some(test) = wording::own_test(finding) {
            line += &format!(" (test: {test})");
        }
        if let Some(omitted) = finding.omitted {
            line += &format!(", and {omitted} more like this");
        }
        let reason = wording::shown(&finding.ignore_reason).unwrap_or_default();
        *by_reason.entry(reason).or_default() += &(inline(&line) + "\n");
    }
    by_reason
        .iter()
        .map(|(reason, lines)| format!("{BOLD}ignored{BOLD:#}: {}\n{lines}", inline(reason.trim_end())))
        .collect()
}

/// The tests whose status no finding explains.
fn tests(outcome: &Outcome, limit: usize) -> String {
    let mut groups: IndexMap<(&str, String), Vec<String>> = IndexMap::new();
    // Generated calls make a test of each tool, and COVER-001 has said why one went unchecked.
    let noted: HashSet<_> = outcome
        .findings
        .iter()
        .filter(|finding| finding.about.test.is_none())
        .filter_map(|finding| finding.about.tool.as_ref())
        .collect();
    for test in outcome
        .tests
        .iter()
        .filter(|test| test.status != Status::Skipped || test.calls.is_none() || !noted.contains(&test.tool))
    {
        let group = match (test.status, wording::shown(&test.reason)) {
            (Status::Skipped, Some(reason)) => ("skipped", reason),
            (Status::Failed, Some(reason)) => ("failed", reason),
            _ if test.flaky.is_some() => ("flaky", "the call had to be repeated".into()),
            (Status::Passed, _) if limit == usize::MAX => ("passed", String::new()),
            _ => continue,
        };
        groups.entry(group).or_default().push(inline(&test.name.to_string()));
    }
    let line = |((status, reason), names): ((&str, String), Vec<String>)| {
        let reason = if reason.is_empty() { String::new() } else { format!(" ({})", inline(&reason)) };
        format!("{BOLD}{status}{BOLD:#}: {}{reason}\n", some_of(names, limit, ", "))
    };
    groups.into_iter().map(line).collect()
}

fn coverage(outcome: &Outcome, limit: usize) -> String {
    let partial =
        outcome.tools.iter().filter(|tool| tool.parts_reached() > 0 && tool.parts_reached() < tool.coverage.len());
    let lines = partial.map(|tool| {
        inline(&format!(
            "- {} ({} of {} reached): {}",
            tool.name,
            tool.parts_reached(),
            tool.coverage.len(),
            some_of(wording::unreached(tool), limit / 2, ", ")
        ))
    });
    match some_of(lines, limit.saturating_mul(2), "\n") {
        none if none.is_empty() => none,
        lines => format!("{BOLD}unproven{BOLD:#}: no result reached these parts of the output schemas\n{lines}\n"),
    }
}

fn open_maps(outcome: &Outcome, limit: usize) -> String {
    let tools = outcome.tools.iter().filter(|tool| tool.results > 0 && !tool.open_maps.is_empty());
    let lines = tools.map(|tool| {
        inline(&format!(
            "- {}: {}",
            tool.name,
            some_of(tool.open_maps.iter().map(ToString::to_string), limit / 2, ", ")
        ))
    });
    match some_of(lines, limit, "\n") {
        none if none.is_empty() => none,
        lines => format!("{BOLD}not looked into{BOLD:#}: the schemas allow anything in these open maps\n{lines}\n"),
    }
}

fn diagnostic(problem: &[&Finding], root: &Path, limit: usize) -> String {
    let first = problem[0];
    let level = match first.level {
        Level::Error => annotate_snippets::Level::ERROR,
        Level::Warning => annotate_snippets::Level::WARNING,
        Level::Note => annotate_snippets::Level::NOTE,
    };
    let mut group = Group::with_title(level.primary_title(inline(&wording::headline(first))).id(inline(&first.rule)));
    let in_source = first.locations.iter().skip(1).filter(|location| location.role.is_in_source());
    let places: Vec<&Location> = first.location().into_iter().chain(in_source).collect();
    let label = |at: &Location| wording::role(at.role).filter(|_| places.len() > 1);
    group = group.elements(places.iter().enumerate().map(|(index, at)| snippet(at, root, index == 0, label(at))));
    let tests = problem.iter().filter_map(|finding| {
        let line = finding.origin().map(|Location { line, .. }| format!(" ({}:{})", shown_path(line, root), line.line));
        Some(wording::own_test(finding)? + &line.unwrap_or_default())
    });
    let tests = Some(some_of(tests, limit / 2, ", ")).filter(|tests| !tests.is_empty());
    let context = [("also", wording::elsewhere(problem, limit)), ("test", tests)]
        .into_iter()
        .filter_map(|(label, text)| Some((label, text?)));
    let mut facts = wording::facts(first);
    let before_advice =
        facts.iter().position(|(label, _)| matches!(*label, "cause" | "fix" | "reproduce")).unwrap_or(facts.len());
    facts.splice(before_advice..before_advice, context);
    RENDERER.render(&[group.elements(facts.into_iter().map(|(label, text)| note(label, &text)))])
}

fn note(label: &'static str, text: &str) -> Element<'static> {
    annotate_snippets::Level::NOTE.with_name(label).message(inert(text)).into()
}

fn snippet(
    Location { line, span, .. }: &Location,
    root: &Path,
    is_first: bool,
    label: Option<&'static str>,
) -> Element<'static> {
    let path = inline(&shown_path(line, root));
    let Some((span, text)) = span.as_ref().filter(|(span, _)| !span.is_empty()) else {
        return Origin::path(path).line(line.line).into();
    };
    let span = inline(&text[..span.start]).len()..inline(&text[..span.end]).len();
    let kind = if is_first { AnnotationKind::Primary } else { AnnotationKind::Context };
    Snippet::source(inline(text)).line_start(line.line).path(path).annotation(kind.span(span).label(label)).into()
}

/// Relative to the working directory, so that a terminal can open it.
fn shown_path(location: &Line, root: &Path) -> String {
    let (path, here) = (root.join(&location.file), dunce::canonicalize(".").unwrap_or_default());
    path.strip_prefix(here).unwrap_or(&path).display().to_string()
}

/// The line is named but not quoted: in a suite that did not load, its secrets are not known.
pub fn render_error(error: &Error) -> String {
    let title = annotate_snippets::Level::ERROR.primary_title(inert(&secrets::mask(&error.message)));
    let place = error.location.iter().map(|line| snippet(&Role::Suite.at(line.clone()), Path::new(""), true, None));
    RENDERER.render(&[Group::with_title(title)
        .elements(place)
        .elements(error.help.iter().map(|help| note("help", &secrets::mask(help))))])
        + "\n"
}
