//! A suite's `ignore`, `rules` and `coverage`.

use super::format;
use super::variables::Variables;
use super::yaml::At;
use crate::base::Result;
use crate::model::{Floors, Ignore, Policy};

/// Gives the ID of the rule that a suite names, if that rule may be ignored or given a level.
pub type FindRule = fn(&str) -> Result<&'static str>;

/// Adds what one file says to `policy`.
pub fn add(
    policy: &mut Policy,
    written: &format::Suite,
    variables: &Variables,
    find_rule: FindRule,
    root: At<'_>,
) -> Result<()> {
    let rule = |id: &str, at: At<'_>| find_rule(id).map(str::to_owned).map_err(|error| at.blame(error));
    for (id, setting) in written.rules.iter().flatten() {
        policy.rules.insert(rule(id, root.key("rules").key(id))?, *setting);
    }
    for (index, entry) in written.ignore.iter().flatten().enumerate() {
        let at = root.key("ignore").index(index);
        policy.ignore.push(ignore(entry, rule(&entry.rule, at.key("rule"))?, variables, at)?);
    }
    policy.fail_on = written.fail_on.unwrap_or(policy.fail_on);
    if let Some(floors @ Floors { tools, schema }) = written.coverage {
        if [tools, schema].into_iter().flatten().any(|floor| !(0.0..=100.0).contains(&floor)) {
            return Err(root.key("coverage").error("a minimum is a percentage, from 0 to 100"));
        }
        policy.coverage = floors;
    }
    Ok(())
}

fn ignore(written: &format::Ignore, rule: String, variables: &Variables, at: At<'_>) -> Result<Ignore> {
    let text = |text: &Option<String>, key| text.as_ref().map(|text| variables.expand(text, at.key(key))).transpose();
    let pointer = text(&written.pointer, "pointer")?;
    if pointer.as_ref().is_some_and(|pointer| !pointer.is_empty() && !pointer.starts_with('/')) {
        return Err(at
            .key("pointer")
            .error("a pointer starts with `/`")
            .help("write it as the finding has it, such as `/items/*/tags`"));
    }
    if written.reason.trim().is_empty() {
        return Err(at.key("reason").error("`reason` is empty").help("say why the finding is accepted"));
    }
    let date = |text: String| {
        text.parse()
            .map_err(|_| at.key("until").error(format!("`{text}` is not a date")).help("write it as YYYY-MM-DD"))
    };
    Ok(Ignore {
        rule,
        server: text(&written.server, "server")?.map(Into::into),
        tool: text(&written.tool, "tool")?.map(Into::into),
        pointer: pointer.map(Into::into),
        reason: (&written.reason).into(),
        until: text(&written.until, "until")?.map(date).transpose()?,
        location: at.location(),
        matched: 0,
    })
}
