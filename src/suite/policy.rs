//! A suite's `ignore`, `rules` and `coverage`.

use super::format;
use super::variables::Variables;
use super::yaml::At;
use crate::error::Result;
use crate::outcome::{Floors, Ignore, Policy};
use crate::rules;

/// Adds what one file says to `policy`.
pub fn add(policy: &mut Policy, written: &format::Suite, variables: &Variables, root: At<'_>) -> Result<()> {
    for (id, setting) in written.rules.iter().flatten() {
        policy.rules.insert(adjustable(id, root.key("rules").key(id))?, *setting);
    }
    for (index, entry) in written.ignore.iter().flatten().enumerate() {
        policy.ignore.push(ignore(entry, variables, root.key("ignore").index(index))?);
    }
    if let Some(floors @ Floors { tools, schema }) = written.coverage {
        if [tools, schema].into_iter().flatten().any(|floor| !(0.0..=100.0).contains(&floor)) {
            return Err(root.key("coverage").error("a floor is a percentage, from 0 to 100"));
        }
        policy.coverage = floors;
    }
    Ok(())
}

fn adjustable(id: &str, at: At<'_>) -> Result<String> {
    let rule = rules::find(id).map_err(|error| at.blame(error))?;
    match rule.id == rules::no_reply::RULE.id {
        true => Err(at
            .error(format!("{} cannot be ignored or given a level", rule.id))
            .help("a test that got no reply has checked nothing; `skip` it instead")),
        false => Ok(rule.id.to_owned()),
    }
}

fn ignore(written: &format::Ignore, variables: &Variables, at: At<'_>) -> Result<Ignore> {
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
        rule: adjustable(&written.rule, at.key("rule"))?,
        server: text(&written.server, "server")?,
        tool: text(&written.tool, "tool")?.map(Into::into),
        pointer: pointer.map(Into::into),
        reason: written.reason.clone(),
        until: text(&written.until, "until")?.map(date).transpose()?,
        location: at.location(),
        matched: 0,
    })
}
