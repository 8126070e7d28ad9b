//! The words that all formats share, and the one way to keep foreign text inert.

use indexmap::IndexSet;

use super::summary::Summary;
use crate::base::json::{self, pointer};
use crate::base::{Exit, Text};
use crate::model::{Command, Coverage, Finding, Guard, Level, Novelty, Outcome, Role, Side, ToolRecord, Version};
use crate::rules::Property;
use crate::schema::coverage::{Part, PartKind};

/// Text that no terminal, CI log or XML reader takes for anything else. Line feeds stay.
pub fn inert(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for letter in text.chars() {
        let is_direction_mark = matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        match letter {
            '\n' => safe.push('\n'),
            '\t' => safe.push_str("    "),
            '\u{2028}' | '\u{2029}' | '\u{fffe}' | '\u{ffff}' => safe.extend(letter.escape_unicode()),
            _ if letter.is_control() || is_direction_mark => safe.extend(letter.escape_unicode()),
            _ => safe.push(letter),
        }
    }
    // GitHub obeys `::name::` at the start of a line and `##[name]` anywhere; Azure has `##vso[`.
    let lines = safe
        .split('\n')
        .map(|line| if line.trim_start().starts_with("::") { line.replacen("::", ": :", 1) } else { line.to_owned() });
    lines.collect::<Vec<_>>().join("\n").replace("##[", "## [").replace("##vso[", "## vso[")
}

/// [`inert`], on one line.
pub fn inline(text: &str) -> String {
    inert(&text.replace('\n', "\\n"))
}

pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The first `limit` entries, and how many more there are.
pub fn some_of(entries: impl IntoIterator<Item = String>, limit: usize, separator: &str) -> String {
    let mut entries: Vec<String> = entries.into_iter().collect::<IndexSet<_>>().into_iter().collect();
    let more = entries.len().saturating_sub(limit);
    entries.truncate(limit);
    entries.extend((more > 0).then(|| format!("and {more} more")));
    entries.join(separator)
}

/// The tool and the pointer, as far as the finding has them.
pub fn place(finding: &Finding) -> String {
    let side = (finding.about.side == Side::Input).then(|| "(input)".to_owned());
    let parts = [shown(&finding.about.tool), side, shown_pointer(finding)];
    parts.into_iter().flatten().map(|part| json::cut(&part, 200)).collect::<Vec<_>>().join(" ")
}

pub fn shown(text: &Option<Text>) -> Option<String> {
    text.as_ref().map(Text::to_string)
}

fn shown_pointer(finding: &Finding) -> Option<String> {
    shown(&finding.about.pointer).map(|at| pointer::shown(&at).to_owned())
}

/// The test that showed it, unless it only bears the name of its tool.
pub fn own_test(finding: &Finding) -> Option<String> {
    shown(&finding.about.test).filter(|_| finding.about.test != finding.about.tool)
}

pub fn headline(finding: &Finding) -> String {
    match place(finding) {
        place if place.is_empty() => finding.message.to_string(),
        place => format!("{place}: {}", finding.message),
    }
}

/// What a finding shows beside its headline, by label.
pub fn facts(finding: &Finding) -> Vec<(&'static str, String)> {
    let Finding { evidence, advice, .. } = finding;
    let witness = evidence.witness.as_ref().map(|witness| {
        let (allowing, refusing) = if witness.allowed_by == Version::New { ("new", "old") } else { ("old", "new") };
        format!(
            "{} (the {allowing} schema allows it, the {refusing} one refuses it)",
            json::cut(&witness.value.to_json().to_string(), 400)
        )
    });
    let is_raised = finding.novelty == Some(Novelty::New) && finding.level == Level::Error;
    let facts = [
        ("upstream", evidence.upstream.as_ref().map(|reply| format!("{}: {}", reply.request, reply.change))),
        ("request", evidence.request.shown()),
        ("old", shown(&evidence.previous).or(evidence.kept.shown())),
        (finding.declared_label(), shown(&evidence.declared)),
        (if evidence.kept.shown().is_some() { "new" } else { "actual" }, evidence.actual.shown()),
        ("witness", witness),
        ("sent", evidence.arguments.shown()),
        (if finding.has(Property::HasOwnDetail) { "detail" } else { "server said" }, evidence.detail.shown()),
        ("cause", advice.cause.clone()),
        ("fix", shown(&advice.fix)),
        ("level", is_raised.then(|| "an error, since the baseline did not have it. `--accept` takes it in".into())),
        ("reproduce", evidence.reproduce.shown().map(|test| json::cut(test.trim_end(), 2000))),
    ];
    facts.into_iter().filter_map(|(label, text)| Some((label, text?))).collect()
}

/// What a line of the server's source has to do with a finding.
pub fn role(role: Role) -> Option<&'static str> {
    match role {
        Role::Change => Some("changed"),
        Role::Declaration => Some("declared"),
        Role::Handler => Some("produced"),
        Role::Suite | Role::Snapshot | Role::Fallback => None,
    }
}

/// The finding's other lines in the source, as `declared at FILE:LINE`.
pub fn other_lines(finding: &Finding) -> impl Iterator<Item = (&'static str, String)> {
    finding.locations.iter().skip(1).filter_map(|at| Some((role(at.role)?, at.line.to_string())))
}

/// A whole finding as plain text.
pub fn description(finding: &Finding) -> String {
    let omitted = finding.omitted.map(|omitted| ("omitted", format!("{omitted} more like this")));
    let test = own_test(finding).map(|test| ("test", test));
    let lines = facts(finding)
        .into_iter()
        .chain(test)
        .chain(omitted)
        .map(|(label, text)| format!("\n{label}: {}", text.replace('\n', "\n    ")));
    let places = other_lines(finding).map(|(role, line)| format!("\n{role} at: {}", inline(&line)));
    inert(&(inline(&headline(finding)) + &lines.chain(places).collect::<String>()))
}

/// Where else a problem shows, beside its first finding.
pub fn elsewhere(problem: &[&Finding], limit: usize) -> Option<String> {
    let first = problem[0];
    let others = problem.iter().filter(|other| headline(other) != headline(first));
    let said = others.clone().any(|other| other.message != first.message);
    let name = |other: &&Finding| match (other.about.tool == first.about.tool, shown_pointer(other)) {
        (true, Some(at)) if said => format!("{at}: {}", other.message),
        (true, Some(at)) => json::cut(&at, 200),
        _ if other.message != first.message && !first.has(Property::SpansTools) => headline(other),
        _ => place(other),
    };
    let omitted: usize = problem.iter().filter_map(|finding| finding.omitted).sum();
    let listed = some_of(others.map(name), limit, if said { "\n" } else { ", " });
    let parts: Vec<String> = [
        (!listed.is_empty()).then_some(listed),
        (omitted > 0).then(|| format!("{omitted} more past the cap on repeats")),
    ]
    .into_iter()
    .flatten()
    .collect();
    (!parts.is_empty()).then(|| parts.join("; "))
}

/// What no result of the tool has reached, without what lies inside such a part.
pub fn unreached(tool: &ToolRecord) -> Vec<String> {
    let missed: Vec<&Part> = tool.coverage.iter().filter(|part| !part.reached).collect();
    let is_inside =
        |inner: &Text, outer: &Text| inner.raw().strip_prefix(outer.raw()).is_some_and(|rest| rest.starts_with('/'));
    let encloses = |outer: &Part, part: &Part| match outer.kind {
        PartKind::Branch if part.schema_pointer == outer.schema_pointer => false,
        PartKind::Branch => is_inside(&part.schema_pointer, &outer.schema_pointer),
        _ => {
            is_inside(&part.pointer, &outer.pointer) || (part.kind == PartKind::Branch && part.pointer == outer.pointer)
        }
    };
    let words = |part: &&Part| match (part.kind, part.pointer.to_string(), &part.branch) {
        (PartKind::Items, at, _) if at.ends_with(pointer::EACH) => {
            format!("the items of {} (always empty or null)", pointer::shown(pointer::parent(&at)))
        }
        (_, at, Some(branch)) => format!("{} as {branch}", pointer::shown(&at)),
        (_, at, None) => pointer::shown(&at).to_owned(),
    };
    missed.iter().take(500).filter(|part| !missed.iter().any(|outer| encloses(outer, part))).map(words).collect()
}

pub fn verdict(outcome: &Outcome) -> &'static str {
    match outcome.exit() {
        Exit::Success if outcome.findings.iter().any(|finding| finding.level == Level::Error) => {
            "passed only by `--fail-on never`"
        }
        Exit::Success => "passed",
        Exit::Incomplete => "incomplete",
        _ => "failed",
    }
}

/// How much less, or more, was checked than the count of tools with a schema says.
pub fn strength(outcome: &Outcome) -> Vec<String> {
    let Coverage { loose_tools, compared_tools, .. } = outcome.coverage();
    let verb = if loose_tools == 1 { "accepts" } else { "accept" };
    let is_guarded = compared_tools > 0 || outcome.tools.iter().any(|tool| tool.guard.is_some());
    let guard = if is_guarded { "" } else { "; `init` saves a baseline of the results, and `infer` writes a schema" };
    let open_maps: usize = outcome.tools.iter().filter(|tool| tool.results > 0).map(|tool| tool.open_maps.len()).sum();
    let sentences = [
        (
            loose_tools,
            format!(
                "{loose_tools} of those schemas {verb} almost anything (a wrapped string, or an open object){guard}"
            ),
        ),
        (open_maps, format!("{} not looked into", count(open_maps, "open map"))),
        (compared_tools, format!("{} compared with what the baseline observed", count(compared_tools, "tool"))),
    ];
    sentences.into_iter().filter(|(number, _)| *number > 0).map(|(_, sentence)| sentence).collect()
}

/// The closing lines.
pub fn tally(outcome: &Outcome) -> Vec<String> {
    [counts(outcome), coverage(outcome), shortfalls(outcome)].concat()
}

/// Of the findings and of the tests.
pub fn counts(outcome: &Outcome) -> Vec<String> {
    let summary = Summary::of(outcome);
    let listed = |parts: &[(usize, String)]| {
        parts.iter().filter(|(number, _)| *number > 0).map(|(_, words)| words.as_str()).collect::<Vec<_>>().join(", ")
    };
    let plain = |number: usize, word: &str| (number, format!("{number} {word}"));
    let counted = |number: usize, noun: &str| (number, count(number, noun));
    let known = outcome.findings.iter().filter(|finding| finding.is_known()).count();
    let findings = listed(&[
        counted(summary.errors, "error"),
        counted(summary.warnings - known, "warning"),
        counted(known, "known warning"),
        counted(summary.notes, "note"),
        plain(summary.ignored, "ignored"),
    ]);
    let mut sentences = vec![if findings.is_empty() { "no findings".into() } else { findings }];
    if outcome.command != Command::Diff {
        let statuses = [
            plain(summary.passed, "passed"),
            plain(summary.flaky, "of them flaky"),
            plain(summary.failed, "failed"),
            plain(summary.errored, "errored"),
            plain(summary.skipped, "skipped"),
        ];
        let tests = count(outcome.tests.len(), if outcome.command == Command::Check { "tool" } else { "test" });
        let shard = outcome.shard.map(|shard| format!(" in shard {}/{}", shard.index, shard.count)).unwrap_or_default();
        sentences.extend(
            (!outcome.tests.is_empty() || outcome.shard.is_some())
                .then(|| format!("{tests}{shard}: {}", listed(&statuses))),
        );
    }
    sentences
}

/// How much was checked. The first sentence sums it up.
pub fn coverage(outcome: &Outcome) -> Vec<String> {
    if outcome.command == Command::Diff {
        return Vec::new();
    }
    let Coverage { typed_tools, checked_tools, schema_percent, .. } = outcome.coverage();
    let reached =
        if checked_tools > 0 { format!(", reaching {schema_percent}% of what they declare") } else { String::new() };
    let checked = match typed_tools {
        0 => "no tool has an output schema".to_owned(),
        tools => format!("{checked_tools} of {} with an output schema checked{reached}", count(tools, "tool")),
    };
    [checked].into_iter().chain(sandboxed(outcome)).chain(varied(outcome)).chain(strength(outcome)).collect()
}

/// What the run was meant to do and did not. No report folds it away.
pub fn shortfalls(outcome: &Outcome) -> Vec<String> {
    let mut sentences = Vec::new();
    sentences.extend(guarded(outcome));
    if outcome.scope.ran_out_of_time {
        sentences.push("`--max-time` left some calls unmade".into());
    }
    sentences
}

fn guarded(outcome: &Outcome) -> Option<String> {
    let with = |guard| outcome.tools.iter().filter(|tool| tool.guard == Some(guard)).count();
    let (results, requests, nothing) = (with(Guard::Results), with(Guard::Requests), with(Guard::Nothing));
    let results = count(results, "tool");
    let sentence = format!(
        "the baseline's calls guard the results of {results}, the requests alone of {requests}, and nothing of {nothing}"
    );
    outcome.tools.iter().any(|tool| tool.guard.is_some()).then_some(sentence)
}

fn varied(outcome: &Outcome) -> Option<String> {
    let sum = |of: fn(&ToolRecord) -> usize| outcome.tools.iter().map(of).sum::<usize>();
    let (tried, untried) = (sum(|tool| tool.changes), sum(|tool| tool.untried_changes));
    let tools = count(sum(|tool| usize::from(tool.changes > 0)), "tool");
    let rest = if untried > 0 { format!(", and {untried} left untried") } else { String::new() };
    (tried + untried > 0).then(|| format!("{} of the API's replies tried on {tools}{rest}", count(tried, "change")))
}

fn sandboxed(outcome: &Outcome) -> Option<String> {
    let worked = || outcome.tools.iter().filter(|tool| tool.successes > 0);
    // A run with a baseline of calls is offline as a whole.
    let inside = worked().filter(|tool| tool.is_sandboxed && tool.guard.is_none()).count();
    let made_up = worked().filter(|tool| tool.is_hindered()).count();
    let mut parts = Vec::new();
    if inside > 0 {
        parts.push(format!("{} gave results only in the sandbox", count(inside, "tool")));
    }
    if made_up > 0 {
        let is_guarded = worked().any(|tool| tool.is_hindered() && tool.guard == Some(Guard::Results));
        let checked = if is_guarded { "so only the baseline checks them" } else { "and were not checked" };
        parts.push(format!("the results of {} rest on replies made with no file, {checked}", count(made_up, "tool")));
    }
    (!parts.is_empty()).then(|| parts.join("; "))
}
