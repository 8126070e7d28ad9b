//! The job summary.

use super::wording::{self, count, inert, inline, some_of};
use crate::judge;
use crate::model::{Finding, Outcome, ToolRecord};
use crate::rules::Property;

/// GitHub drops a summary past 1 MiB. The findings and the tools each have a share.
const FINDINGS_BYTES: usize = 700_000;
const TOOLS_BYTES: usize = 200_000;
const PLACES_PER_PROBLEM: usize = 50;

pub fn render(outcome: &Outcome) -> String {
    let mut page = format!("## mcpvouch: {}\n\n", wording::verdict(outcome));
    page.extend(wording::tally(outcome).iter().map(|sentence| format!("- {sentence}\n")));
    // The table of tools below says what those notes do.
    let is_listed = |problem: &&Vec<&Finding>| {
        !problem[0].has(Property::ShownInToolTable) || outcome.policy.fail_on.fails_test(problem[0].level)
    };
    let problems = judge::problems(outcome);
    page += &within(FINDINGS_BYTES, problems.iter().filter(is_listed).map(|problem| section(problem)), "problem");

    let mut typed: Vec<&ToolRecord> = outcome.checkable_tools().collect();
    typed.sort_by_key(|tool| (tool.results > 0, tool.parts_reached() == tool.coverage.len()));
    if !typed.is_empty() {
        page += "\n### Tools with an output schema\n\n| Tool | Results checked | Schema reached | Not reached |\n| --- | --- | --- | --- |\n";
        page += &within(TOOLS_BYTES, typed.into_iter().map(|tool| tool_row(tool, outcome.servers.len() > 1)), "tool");
    }
    page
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
    let place = |finding: &&Finding| {
        let line = finding.location().map(|at| format!("at {}", code(&at.line.to_string())));
        let test = wording::own_test(finding).map(|test| format!("in the test {}", code(&test)));
        let own = (problem.len() > 1).then(|| {
            if finding.message == first.message {
                code(&wording::place(finding))
            } else {
                prose(&wording::headline(finding))
            }
        });
        let omitted = finding.omitted.map(|omitted| format!("and {omitted} more like it"));
        let others = wording::other_lines(finding).map(|(role, line)| Some(format!("({role} at {})", code(&line))));
        [own, line].into_iter().chain(others).chain([test, omitted]).flatten().collect::<Vec<_>>().join(" ")
    };
    let places = some_of(problem.iter().map(place).filter(|place| !place.is_empty()), PLACES_PER_PROBLEM, "\n- ");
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
        () if tool.says_little => "its schema says next to nothing".to_owned(),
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
