//! The job summary.

use std::collections::HashSet;

use indexmap::IndexMap;

use super::wording::{self, count, inert, inline, some_of};
use crate::base::json::pointer;
use crate::judge;
use crate::model::{Finding, Level, Outcome, ToolRecord};
use crate::rules::Property;

/// GitHub drops a summary past 1 MiB. Each part has a share.
const FINDINGS_BYTES: usize = 700_000;
const TOOLS_BYTES: usize = 200_000;
const NOTES_BYTES: usize = 50_000;
const CHANGES_BYTES: usize = 20_000;
const PLACES_PER_PROBLEM: usize = 50;

/// A reviewer reads from the top, and may stop after what changed.
pub fn render(outcome: &Outcome) -> String {
    let mut page = format!("## mcpvouch: {}\n\n", wording::verdict(outcome));
    let mut problems = judge::problems(outcome);
    problems.retain(|problem| !problem[0].is_known());
    page += &changes(outcome, &problems);
    page += &bullets(&[wording::counts(outcome), wording::shortfalls(outcome)].concat());

    let (mut shown, mut notes) = (Vec::new(), Vec::new());
    for problem in &problems {
        let first = problem[0];
        if first.level > Level::Note || outcome.policy.fail_on.fails_test(first.level) {
            shown.push(problem);
        } else if !first.has(Property::ShownInToolTable) || first.about.tool.is_none() {
            notes.push(problem);
        }
    }
    page += &within(FINDINGS_BYTES, shown.iter().map(|problem| section(problem)), "problem");
    if !notes.is_empty() {
        page += &folded("Notes", &within(NOTES_BYTES, notes.iter().map(|problem| section(problem)), "note"));
    }
    page + &coverage(outcome)
}

/// A line for each problem that the baseline did not have, or that a changed line has made.
fn changes(outcome: &Outcome, problems: &[Vec<&Finding>]) -> String {
    let is_change = |first: &Finding| first.is_new() || (first.level > Level::Note && first.changed_line().is_some());
    let line = |problem: &Vec<&Finding>| {
        let first = problem[0];
        let tools: HashSet<_> = problem.iter().map(|finding| &finding.about.tool).collect();
        let mut line = format!("- {}: {}", first.level, prose(&wording::headline(first)));
        if tools.len() > 1 {
            line += &format!(" (and in {})", count(tools.len() - 1, "more tool"));
        }
        if let Some(at) = first.location().filter(|at| at.role.is_in_source()) {
            line += &format!(", at {}", code(&at.line.to_string()));
        }
        line + "\n"
    };
    let lines = within(CHANGES_BYTES, problems.iter().filter(|problem| is_change(problem[0])).map(line), "change");
    let is_any_accepted = outcome.ignored_findings.iter().any(Finding::is_new);
    if !lines.is_empty() {
        format!("**What changed**\n\n{lines}\n**The run**\n\n")
    } else if outcome.scope.has_baseline && outcome.complete && !is_any_accepted {
        "No difference from the baseline was found.\n\n".to_owned()
    } else {
        String::new()
    }
}

fn coverage(outcome: &Outcome) -> String {
    let sentences = wording::coverage(outcome);
    let Some((total, rest)) = sentences.split_first() else { return String::new() };
    let mut text = bullets(rest);
    let mut typed: Vec<&ToolRecord> = outcome.checkable_tools().collect();
    typed.sort_by_key(|tool| (tool.results > 0, tool.parts_reached() == tool.coverage.len()));
    if !typed.is_empty() {
        text += "\n| Tool | Results checked | Schema reached | Not reached |\n| --- | --- | --- | --- |\n";
        text += &within(TOOLS_BYTES, typed.into_iter().map(|tool| tool_row(tool, outcome.servers.len() > 1)), "tool");
    }
    if text.is_empty() { format!("\nCoverage: {total}\n") } else { folded(&format!("Coverage: {total}"), &text) }
}

fn bullets(sentences: &[String]) -> String {
    sentences.iter().map(|sentence| format!("- {sentence}\n")).collect()
}

fn folded(title: &str, text: &str) -> String {
    format!("\n<details>\n<summary>{title}</summary>\n\n{}\n</details>\n", text.trim_start())
}

fn within(bytes: usize, mut pieces: impl Iterator<Item = String>, noun: &str) -> String {
    let mut text = String::new();
    while let Some(piece) = pieces.next() {
        if text.len() + piece.len() > bytes {
            return text
                + &format!("\nThe JSON report holds {}.\n", count(pieces.count() + 1, &format!("more {noun}")));
        }
        text += &piece;
    }
    text
}

fn section(problem: &[&Finding]) -> String {
    let first = problem[0];
    let mut text =
        format!("\n### {} {}: {}\n\n", first.level, escape(&inline(&first.rule)), prose(&wording::headline(first)));
    // The same fault in each item of a list gets one line.
    let mut distinct: IndexMap<_, (&Finding, usize)> = IndexMap::new();
    for finding in problem {
        let key = (
            finding.identity(),
            finding.about.pointer.as_ref().map(|at| pointer::generalised(at.raw())),
            &finding.about.test,
        );
        distinct.entry(key).or_insert((finding, 0)).1 += 1 + finding.omitted.unwrap_or(0);
    }
    let place = |&(finding, total): &(&Finding, usize)| {
        let line = finding.location().map(|at| format!("at {}", code(&at.line.to_string())));
        let test = wording::own_test(finding).map(|test| format!("in the test {}", code(&test)));
        let own = (distinct.len() > 1).then(|| {
            if finding.message == first.message {
                code(&wording::place(finding))
            } else {
                prose(&wording::headline(finding))
            }
        });
        let omitted = (total > 1).then(|| format!("and {} more like it", total - 1));
        let others = wording::other_lines(finding).map(|(role, line)| Some(format!("({role} at {})", code(&line))));
        [own, line].into_iter().chain(others).chain([test, omitted]).flatten().collect::<Vec<_>>().join(" ")
    };
    let places = some_of(distinct.values().map(place).filter(|place| !place.is_empty()), PLACES_PER_PROBLEM, "\n- ");
    text.extend((!places.is_empty()).then(|| format!("- {places}\n")));
    for (label, fact) in wording::facts(first) {
        let shown = match label {
            _ if fact.contains('\n') => format!("\n  <pre>{}</pre>", escape(&inert(&fact))),
            "fix" => prose(&fact),
            _ => code(&fact),
        };
        text += &format!("- {label}: {shown}\n");
    }
    text
}

fn tool_row(tool: &ToolRecord, has_several_servers: bool) -> String {
    let name = if has_several_servers { format!("{}: {}", tool.server, tool.name) } else { tool.name.to_string() };
    let (results, missed) = match tool.results {
        0 => ("**unchecked**".to_owned(), String::new()),
        results => (results.to_string(), some_of(wording::unreached(tool).iter().map(|part| code(part)), 10, ", ")),
    };
    let open = some_of(tool.open_maps.iter().map(|at| code(&at.to_string())), 10, ", ");
    let missed = match () {
        () if tool.results == 0 => missed,
        () if tool.says_little => "its schema accepts almost anything".to_owned(),
        () if open.is_empty() => missed,
        () => format!("{missed}{}not looked into: {open}", if missed.is_empty() { "" } else { "; " }),
    };
    format!("| {} | {results} | {} of {} | {missed} |\n", code(&name), tool.parts_reached(), tool.coverage.len())
}

fn code(text: &str) -> String {
    format!("<code>{}</code>", escape(&inline(text)))
}

/// Text in which pairs of backticks mark code.
fn prose(text: &str) -> String {
    text.split('`')
        .enumerate()
        .map(|(index, part)| if index % 2 == 1 { code(part) } else { escape(&inline(part)) })
        .collect()
}

/// Character references keep Markdown and HTML out. GitHub finds links, mentions and issue numbers
/// after it has resolved those, so a zero-width space breaks them up.
fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for letter in text.chars() {
        match letter {
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '&' => escaped += "&amp;",
            '\n' | '\\' | '`' | '*' | '[' | ']' | '|' | '~' | '$' | '!' => {
                escaped += &format!("&#{};", u32::from(letter))
            }
            '_' if !escaped.ends_with(char::is_alphanumeric) => escaped += "&#95;",
            '@' | '#' => escaped += &format!("{letter}&#8203;"),
            '/' if escaped.ends_with(':') => escaped += "&#8203;/",
            '.' if escaped
                .get(escaped.len().saturating_sub(3)..)
                .is_some_and(|before| before.eq_ignore_ascii_case("www")) =>
            {
                escaped += "&#8203;."
            }
            _ => escaped.push(letter),
        }
    }
    escaped
}
