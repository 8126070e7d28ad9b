//! The rules as text: the one source of `explain`, `docs/rules.md` and the help in SARIF.

use super::host::limits;
use super::registry::ALL;
use super::rule::Rule;
use crate::model::Cause;

/// The help as Markdown, with the fix of each cause.
pub fn help(rule: &Rule) -> String {
    let fix_of = |cause: &&Cause| format!("- `{}`: {}\n", cause.name, cause.fix);
    let help = format!("{}\n\n{}", rule.help, limits::list(rule.id));
    let help = help.trim_end();
    match rule.causes {
        [] => format!("{help}\n"),
        [only] => format!("{help}\n\nFix: {}\n", only.fix),
        several => format!(
            "{help}\n\nThe causes and their fixes, which a report words for the server's language:\n\n{}",
            several.iter().map(fix_of).collect::<String>()
        ),
    }
}

pub fn section(rule: &Rule) -> String {
    format!("## {}\n\n`{}`, {}. {}\n\n{}", rule.id, rule.name, rule.level, rule.summary, help(rule))
}

/// What each host accepts.
pub fn hosts() -> String {
    limits::table(ALL)
}

/// All of `docs/rules.md`.
pub fn page() -> String {
    let row =
        |rule: &&Rule| format!("| [{}](#{}) | {} | {} |\n", rule.id, rule.id.to_lowercase(), rule.level, rule.summary);
    let sections: Vec<String> = ALL.iter().map(|rule| section(rule)).collect();
    format!(
        "# Rules\n\n\
         An error is a breach of the protocol, of the suite or of the baseline. What is legal but breaks a known client is a warning \
         or a note: the PORT rules are about the official clients and the HOST rules about [hosts](hosts.md). A suite can change a level \
         under `rules`, or accept a finding under `ignore`. `mcpvouch explain RULE` prints one section of this page, \
         and `mcpvouch explain --all` writes all of it.\n\n\
         | Rule | Level | Reports |\n| --- | --- | --- |\n{}\n{}",
        ALL.iter().map(row).collect::<String>(),
        sections.join("\n"),
    )
}
