//! The words that all formats share, and the one way to keep foreign text inert.

use indexmap::{IndexMap, IndexSet};

use crate::exit::Exit;
use crate::finding::{Finding, Side, Version};
use crate::json::{self, pointer};
use crate::outcome::{Command, Outcome, ToolRecord};
use crate::rules;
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
    let side = (finding.side == Some(Side::Input)).then_some("(input)");
    let parts = [finding.tool.as_deref(), side, finding.pointer.as_deref().map(pointer::shown)];
    parts.into_iter().flatten().map(|part| json::cut(part, 200)).collect::<Vec<_>>().join(" ")
}

pub fn headline(finding: &Finding) -> String {
    match place(finding) {
        place if place.is_empty() => finding.message.clone(),
        place => format!("{place}: {}", finding.message),
    }
}

/// What a finding shows beside its headline, by label.
pub fn facts(finding: &Finding) -> Vec<(&'static str, String)> {
    let witness = finding.witness.as_ref().map(|witness| {
        let (allowing, refusing) = if witness.allowed_by == Version::New { ("new", "old") } else { ("old", "new") };
        format!(
            "{} (the {allowing} schema allows it, the {refusing} one refuses it)",
            json::cut(&witness.value.to_string(), 400)
        )
    });
    let declared = match () {
        () if finding.previous.is_some() => "new",
        () if finding.rule == rules::expectation::RULE.id => "expected",
        () => "declared",
    };
    let facts = [
        ("old", finding.previous.clone()),
        (declared, finding.declared.clone()),
        ("actual", finding.actual.clone()),
        ("witness", witness),
        ("server said", finding.detail.clone()),
        ("cause", finding.cause.clone()),
        ("fix", finding.fix.clone()),
        ("reproduce", finding.reproduce.as_ref().map(|test| json::cut(test.trim_end(), 2000))),
    ];
    facts.into_iter().filter_map(|(label, text)| Some((label, text?))).collect()
}

/// A whole finding as plain text.
pub fn description(finding: &Finding) -> String {
    let omitted = finding.omitted.map(|omitted| ("omitted", format!("{omitted} more like this")));
    let test = finding.test.clone().filter(|test| Some(test) != finding.tool.as_ref()).map(|test| ("test", test));
    let lines = facts(finding)
        .into_iter()
        .chain(test)
        .chain(omitted)
        .map(|(label, text)| format!("\n{label}: {}", text.replace('\n', "\n    ")));
    inert(&(inline(&headline(finding)) + &lines.collect::<String>()))
}

/// The findings that are one problem to the reader, the gravest problems first. No group is empty.
pub fn problems(outcome: &Outcome) -> Vec<Vec<&Finding>> {
    let mut groups: IndexMap<String, Vec<&Finding>> = IndexMap::new();
    for finding in &outcome.findings {
        // A server that cannot start is one problem, whichever tools it costs.
        let spans_tools = finding.pointer.is_none()
            && finding.problem.is_none()
            && rules::find(&finding.rule).is_ok_and(|rule| !rule.in_source);
        let key = if spans_tools {
            format!("{:?}", (&finding.rule, &finding.server, &finding.message, &finding.detail, &finding.reproduce))
        } else {
            finding.problem_key()
        };
        groups.entry(key).or_default().push(finding);
    }
    // So is one fault of one field, in however many tools and places its type is used.
    let mut merged: IndexMap<String, Vec<&Finding>> = IndexMap::new();
    for (key, group) in groups {
        let first = group[0];
        let field =
            first.pointer.as_deref().map(pointer::last).zip(first.location.as_ref().filter(|line| !line.is_stand_in));
        let of_field = field.map(|field| {
            format!("{:?}", (&first.rule, &first.server, field, &first.message, &first.declared, &first.cause))
        });
        merged.entry(of_field.unwrap_or(key)).or_default().extend(group);
    }
    let mut problems: Vec<Vec<&Finding>> = merged.into_values().collect();
    problems.sort_by_key(|findings| std::cmp::Reverse(findings[0].level));
    problems
}

/// Where else a problem shows, beside its first finding.
pub fn elsewhere(problem: &[&Finding], limit: usize) -> Option<String> {
    let first = problem[0];
    let others = problem.iter().filter(|other| headline(other) != headline(first));
    let said = others.clone().any(|other| other.message != first.message);
    let name = |other: &&Finding| match (other.tool == first.tool, other.pointer.as_deref().map(pointer::shown)) {
        (true, Some(at)) if said => format!("{at}: {}", other.message),
        (true, Some(at)) => json::cut(at, 200),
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
    let encloses = |outer: &Part, part: &Part| match outer.kind {
        PartKind::Branch if part.schema_pointer == outer.schema_pointer => false,
        PartKind::Branch => part.schema_pointer.starts_with(&format!("{}/", outer.schema_pointer)),
        _ => {
            part.pointer.starts_with(&format!("{}/", outer.pointer))
                || (part.kind == PartKind::Branch && part.pointer == outer.pointer)
        }
    };
    let words = |part: &&Part| match (part.kind, &part.branch) {
        (PartKind::Items, _) if part.pointer.ends_with(pointer::EACH) => {
            format!("the items of {} (always empty or null)", pointer::shown(pointer::parent(&part.pointer)))
        }
        (_, Some(branch)) => format!("{} as {branch}", pointer::shown(&part.pointer)),
        _ => pointer::shown(&part.pointer).to_owned(),
    };
    missed.iter().take(500).filter(|part| !missed.iter().any(|outer| encloses(outer, part))).map(words).collect()
}

pub fn verdict(outcome: &Outcome) -> &'static str {
    match outcome.exit() {
        Exit::Success if outcome.summary.errors > 0 => "passed only by `--fail-on never`",
        Exit::Success => "passed",
        Exit::Incomplete => "incomplete",
        _ => "failed",
    }
}

/// The counts, a sentence for each kind.
pub fn tally(outcome: &Outcome) -> Vec<String> {
    let summary = &outcome.summary;
    let listed = |parts: &[(usize, String)]| {
        parts.iter().filter(|(number, _)| *number > 0).map(|(_, words)| words.as_str()).collect::<Vec<_>>().join(", ")
    };
    let plain = |number: usize, word: &str| (number, format!("{number} {word}"));
    let counted = |number: usize, noun: &str| (number, count(number, noun));
    let findings = listed(&[
        counted(summary.errors, "error"),
        counted(summary.warnings, "warning"),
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
        let coverage = summary.coverage;
        let reached = (coverage.checked_tools > 0)
            .then(|| format!(", reaching {}% of the output schemas", coverage.schema_percent));
        sentences.push(format!(
            "{} of {} checked{}",
            coverage.checked_tools,
            count(coverage.typed_tools, "typed tool"),
            reached.unwrap_or_default()
        ));
        sentences.extend(outcome.scope.ran_out_of_time.then(|| "`--max-time` left some calls unmade".into()));
    }
    sentences
}
