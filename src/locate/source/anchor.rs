//! Finds where a tool is registered or defined, and the code that belongs to it.

use std::cmp::Reverse;

use super::definitions::{Defines, Definition};
use super::index::{Role, TOOL};
use super::project::{Place, Project, Region};
use super::registration::{Rank, call_rank, is_value, judge_key, judge_use, mentions_tool};
use super::seeds::seeds;
use super::syntax::{Kind, alike};
use super::uses::{MAX_FILES, MAX_USES, uses};

const SEPARATORS: [char; 2] = ['_', '-'];
/// How many registrations in one file are searched from.
const MAX_REPEATS: usize = 4;

/// A place that defines the tool.
pub struct Anchor {
    pub place: Place,
    /// The code that belongs to it, each region with the cost of starting there.
    pub seeds: Vec<(Region, u32)>,
}

/// The name without its first word, which a server may add when it starts. One word is too little
/// to go by.
pub fn unprefixed(tool: &str) -> Option<&str> {
    let (_, rest) = tool.split_once(SEPARATORS)?;
    Some(rest.trim_start_matches(SEPARATORS)).filter(|rest| rest.contains(SEPARATORS))
}

/// The best places, one a file. Several mean that the source leaves a doubt.
pub fn anchors(project: &Project, tool: &str) -> Vec<Anchor> {
    let mut found = Vec::new();
    for file in files_naming(project, tool) {
        let outline = project.file(file);
        let syntax = &outline.syntax;
        let is_name = |&at: &usize| {
            syntax.kind(at) == Kind::Word
                || syntax.tail(at).trim_start_matches(SEPARATORS) == tool.trim_start_matches(SEPARATORS)
        };
        for token in outline.occurrences(tool).filter(is_name).take(MAX_USES) {
            judge(project, Place { file, token }, tool, &mut found);
        }
    }
    // Code outranks a manifest that repeats it, and the server outranks its examples.
    let standing = |&(rank, place): &(Rank, Place)| {
        let is_code = !project.language(place.file).is_data();
        let is_sure = rank == Rank::Registered || (rank == Rank::Described && is_code);
        (is_sure, !project.is_aside(place.file), is_code, rank)
    };
    let (keys, mut found): (Vec<_>, Vec<_>) = found.into_iter().partition(|(rank, _)| *rank == Rank::Key);
    let best = found.iter().map(standing).max();
    found.retain(|candidate| Some(standing(candidate)) == best);
    found.sort();
    found.dedup();
    let tables = keys.iter().map(|&(_, Place { file, token })| {
        let span = project.file(file).syntax.entry(token).span.clone();
        (Region { file, span }, 0)
    });
    found
        .chunk_by(|a, b| a.1.file == b.1.file)
        .map(|places| Anchor {
            place: places[0].1,
            seeds: places
                .iter()
                .take(MAX_REPEATS)
                .flat_map(|(_, place)| seeds(project, *place))
                .chain(tables.clone())
                .collect(),
        })
        .collect()
}

pub fn files_naming(project: &Project, tool: &str) -> Vec<usize> {
    let roles = [Role::Registered, Role::Quoted, Role::Defined].map(|role| project.files(tool, role));
    let about_tools = project.files(TOOL, Role::Registered);
    let mut files: Vec<_> = project.files(tool, Role::Mentioned).iter().collect();
    if files.len() > MAX_FILES {
        files.sort_by_cached_key(|&file| {
            Reverse((about_tools.contains(file), roles.iter().filter(|role| role.contains(file)).count()))
        });
        files.truncate(MAX_FILES);
    }
    files
}

fn judge(project: &Project, place: Place, tool: &str, found: &mut Vec<(Rank, Place)>) {
    let outline = project.file(place.file);
    let syntax = &outline.syntax;
    let at = place.token;
    let defined = outline.definition_at(at);
    if syntax.kind(at) == Kind::Word && !syntax.language.is_data() {
        match defined.filter(|defined| defined.name == at) {
            Some(function) if function.defines == Defines::Function => {
                found.extend(judge_function(project, place, function, tool));
            }
            _ if syntax.text(at) == tool => found.extend(judge_key(syntax, at).map(|rank| (rank, place))),
            _ => {}
        }
        return;
    }
    found.extend(judge_use(outline, at).map(|rank| (rank, place)));
    // A constant may hold the name, and stand for it in the registration.
    let entry = syntax.entry(at);
    let key = syntax.pair(&entry.span).map(|(key, _)| key).filter(|&key| !alike(syntax.text(key), "name"));
    let constant = defined.map(|defined| defined.name).or(key);
    if let Some(token) = constant.filter(|_| is_value(syntax, at) && !syntax.language.is_data()) {
        let owner = outline.definition_at(entry.group).map_or(token, |owner| owner.name);
        if [token, owner].iter().any(|&name| mentions_tool(syntax.word(name))) {
            found.push((Rank::Named, place));
        }
        for place in uses(project, Place { token, ..place }) {
            found.extend(judge_use(project.file(place.file), place.token).map(|rank| (rank, place)));
        }
    }
}

fn judge_function(project: &Project, place: Place, function: &Definition, tool: &str) -> Option<(Rank, Place)> {
    let syntax = &project.file(place.file).syntax;
    let lead = function.span.start..syntax.bare(&function.span)[0];
    let is_exact = syntax.text(place.token) == tool;
    if lead.clone().any(|at| mentions_tool(syntax.word(at))) {
        // With a name of its own, the annotation is judged by that.
        let is_renamed =
            lead.into_iter().any(|at| alike(syntax.word(at), "name") && syntax.kind(at + 1) == Kind::Mark(b'='));
        let rank = if is_exact { Rank::Registered } else { Rank::Described };
        return (!is_renamed).then_some((rank, place));
    }
    let is_registered = |used: &Place| {
        let syntax = &project.file(used.file).syntax;
        let call = syntax.entry(used.token).group;
        // `tool(function)`, or `tool(…)(function)`.
        let call = if syntax.text(call.saturating_sub(1)) == ")" { syntax.partner(call - 1) } else { call };
        syntax.kind(call) == Kind::Open(b'(') && call_rank(syntax, call) == Some(Rank::Registered)
    };
    if is_exact && uses(project, place).iter().any(is_registered) {
        return Some((Rank::Described, place));
    }
    let about_tools = project.files(TOOL, Role::Registered).contains(place.file)
        || project.files(tool, Role::Registered).len() > 0
        || project.path(place.file).parent().is_some_and(|folder| folder.ends_with("tools"));
    (is_exact && about_tools).then_some((Rank::Named, place))
}
