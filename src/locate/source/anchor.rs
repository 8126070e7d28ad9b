//! Finds where a tool is registered or defined, and the code that belongs to it.

use std::cmp::Reverse;

use super::definitions::{Defines, Definition};
use super::index::{Role, TOOL};
use super::outline::Outline;
use super::project::{Place, Project, Region};
use super::registration::{
    Rank, call_rank, is_returned, is_value, judge_key, judge_use, mentions_tool,
};
use super::resolve::resolve;
use super::syntax::{BLOCK, Kind, MAX_HEAD, Span, Syntax, alike};

const SEPARATORS: [char; 2] = ['_', '-'];
/// How many files are opened for one name.
const MAX_FILES: usize = 32;
/// How many uses of one name are judged in a file.
const MAX_USES: usize = 64;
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
                || syntax.tail(at).trim_start_matches(SEPARATORS)
                    == tool.trim_start_matches(SEPARATORS)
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
    let (keys, mut found): (Vec<_>, Vec<_>) =
        found.into_iter().partition(|(rank, _)| *rank == Rank::Key);
    let best = found.iter().map(standing).max();
    found.retain(|candidate| Some(standing(candidate)) == best);
    found.sort();
    found.dedup();
    let tables = keys.iter().map(|(_, place)| {
        let span = project
            .file(place.file)
            .syntax
            .entry(place.token)
            .span
            .clone();
        (
            Region {
                file: place.file,
                span,
            },
            0,
        )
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

fn files_naming(project: &Project, tool: &str) -> Vec<usize> {
    let roles =
        [Role::Registered, Role::Quoted, Role::Defined].map(|role| project.files(tool, role));
    let about_tools = project.files(TOOL, Role::Registered);
    let mut files: Vec<_> = project.files(tool, Role::Mentioned).iter().collect();
    if files.len() > MAX_FILES {
        files.sort_by_cached_key(|&file| {
            Reverse((
                about_tools.contains(file),
                roles.iter().filter(|role| role.contains(file)).count(),
            ))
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
            _ if syntax.text(at) == tool => {
                found.extend(judge_key(syntax, at).map(|rank| (rank, place)))
            }
            _ => {}
        }
        return;
    }
    found.extend(judge_use(outline, at).map(|rank| (rank, place)));
    // A constant may hold the name, and stand for it in the registration.
    let entry = syntax.entry(at);

    let key = syntax
        .pair(&entry.span)
        .map(|(key, _)| key)
        .filter(|&key| !alike(syntax.text(key), "name"));
    let constant = defined.map(|defined| defined.name).or(key);
    if let Some(token) = constant.filter(|_| is_value(syntax, at) && !syntax.language.is_data()) {
        let owner = outline
            .definition_at(entry.group)
            .map_or(token, |owner| owner.name);
        if [token, owner]
            .iter()
            .any(|&name| mentions_tool(syntax.word(name)))
        {
            found.push((Rank::Named, place));
        }
        for place in uses(project, Place { token, ..place }) {
            found
                .extend(judge_use(project.file(place.file), place.token).map(|rank| (rank, place)));
        }
    }
}

fn judge_function(
    project: &Project,
    place: Place,
    function: &Definition,
    tool: &str,
) -> Option<(Rank, Place)> {
    let syntax = &project.file(place.file).syntax;
    let lead = function.span.start..syntax.bare(&function.span)[0];
    let is_exact = syntax.text(place.token) == tool;
    if lead.clone().any(|at| mentions_tool(syntax.word(at))) {
        // With a name of its own, the annotation is judged by that.
        let is_renamed = lead
            .into_iter()
            .any(|at| alike(syntax.word(at), "name") && syntax.kind(at + 1) == Kind::Mark(b'='));
        let rank = if is_exact {
            Rank::Registered
        } else {
            Rank::Described
        };
        return (!is_renamed).then_some((rank, place));
    }
    let is_registered = |used: &Place| {
        let syntax = &project.file(used.file).syntax;
        let call = syntax.entry(used.token).group;
        // `tool(function)`, or `tool(…)(function)`.
        let call = if syntax.text(call.saturating_sub(1)) == ")" {
            syntax.partner(call - 1)
        } else {
            call
        };
        syntax.kind(call) == Kind::Open(b'(') && call_rank(syntax, call) == Some(Rank::Registered)
    };
    if is_exact && uses(project, place).iter().any(is_registered) {
        return Some((Rank::Described, place));
    }
    let about_tools = project.files(TOOL, Role::Registered).contains(place.file)
        || project.files(tool, Role::Registered).len() > 0;
    (is_exact && about_tools).then_some((Rank::Named, place))
}

/// The places that refer to the definition with this name.
fn uses(project: &Project, name: Place) -> Vec<Place> {
    let word = project.file(name.file).syntax.text(name.token);
    let mut files: Vec<_> = project
        .files(word, Role::Registered)
        .around(name.file, MAX_FILES / 2)
        .iter()
        .collect();
    // A name such as `NAME` is in too many files to open them all for every tool.
    if project.files(word, Role::Defined).len() > MAX_FILES / 4 || alike(word, "name") {
        files.retain(|file| file.abs_diff(name.file) <= 2);
    }
    files
        .retain(|&file| file != name.file && project.language(file) == project.language(name.file));
    files.push(name.file);
    let refers = |place: Place| {
        let syntax = &project.file(place.file).syntax;
        let owner = (syntax.kind(place.token - 1) == Kind::Mark(b'.')).then(|| place.token - 2);
        let is_it = |region: &Region| {
            region.file == name.file
                && region.span == project.file(name.file).syntax.entry(name.token).span
        };
        owner
            .into_iter()
            .chain([place.token])
            .any(|token| resolve(project, Place { token, ..place }).iter().any(is_it))
    };
    files
        .into_iter()
        .flat_map(|file| {
            let outline = project.file(file);
            let tokens = outline
                .occurrences(word)
                .filter(move |&at| outline.syntax.word(at) == word);
            tokens
                .take(MAX_USES)
                .map(move |token| Place { file, token })
        })
        .filter(|&place| place != name && refers(place))
        .collect()
}

/// The code around the name, and around each use of the variable that it is stored in.
fn seeds(project: &Project, place: Place) -> Vec<(Region, u32)> {
    let outline = project.file(place.file);
    let spans = surroundings(outline, place.token);
    let variable = spans
        .last()
        .and_then(|span| outline.definition_at(span.start));
    let mut seeds = regions(place.file, spans, 0);
    if let Some(variable) = variable.filter(|variable| variable.defines == Defines::Value) {
        for used in uses(
            project,
            Place {
                token: variable.name,
                ..place
            },
        ) {
            let outline = project.file(used.file);
            let statement = &outline.syntax.entry(used.token).span;
            if outline.import(outline.syntax.text(used.token)) != Some(statement) {
                seeds.extend(regions(used.file, surroundings(outline, used.token), 1));
            }
        }
    }
    seeds
}

fn regions(file: usize, spans: Vec<Span>, base: u32) -> Vec<(Region, u32)> {
    let last = spans.len().saturating_sub(1);
    let costs = spans
        .into_iter()
        .enumerate()
        .filter(|(step, _)| *step <= 1 || *step == last);
    costs
        .map(|(step, span)| (Region { file, span }, base + u32::from(step > 1)))
        .collect()
}

/// Ever wider spans around a token, up to its statement or its item in a list of tools.
fn surroundings(outline: &Outline, at: usize) -> Vec<Span> {
    let syntax = &outline.syntax;
    let mut entry = syntax.entry(at);
    let is_function = outline
        .definition_at(at)
        .is_some_and(|defined| defined.defines == Defines::Function);
    let is_key = entry.span.start == at && syntax.kind(at + 1) == Kind::Mark(b':');
    let mut spans = vec![entry.span.clone()];
    if is_function || is_key {
        return spans;
    }
    if let Some(class) = owning_class(outline, at) {
        spans.push(class);
        return spans;
    }
    while entry.group != 0 {
        let group = entry.group;
        let is_first = spans.len() == 1;
        let is_statement = outline.bodies.contains(&group)
            || syntax.kind(group) == Kind::Open(BLOCK)
            || outline.definition_at(entry.span.start).is_some();
        if is_statement || (!is_first && is_one_of_many(syntax, group, &entry.span)) {
            break;
        }
        // In a chain of calls, the call's own arguments come first.
        if is_first {
            spans.push(group..syntax.partner(group) + 1);
        }
        entry = syntax.entry(group);
        spans.push(entry.span.clone());
    }
    spans
}

/// The class or `impl` block that has the token as a member's value, or as a getter's.
fn owning_class(outline: &Outline, at: usize) -> Option<Span> {
    let syntax = &outline.syntax;
    let mut group = syntax.entry(at).group;
    if is_returned(syntax, at) && outline.bodies.contains(&group) {
        group = syntax.entry(group).group;
    }
    let span = &syntax.entry(group).span;
    let is_class = outline
        .definition_at(group)
        .is_some_and(|owner| owner.defines == Defines::Type)
        || syntax.spine(span).any(|at| syntax.word(at) == "impl");
    (is_class && group != 0 && syntax.kind(group) != Kind::Open(b'(')).then(|| span.clone())
}

/// Whether another entry of the group starts as this one does.
fn is_one_of_many(syntax: &Syntax, group: usize, span: &Span) -> bool {
    let opening = |span: &Span| {
        let first = syntax
            .pair(span)
            .map_or(span.start, |(_, value)| value.start);
        let end = syntax
            .spine(&(first..span.end))
            .find(|&at| matches!(syntax.kind(at), Kind::Open(_)))?;
        Some((first..=end).map(|at| syntax.text(at)).collect::<Vec<_>>())
    };
    let own = opening(span);
    (syntax.kind(group) == Kind::Open(b'[')
        && syntax.kind(group - 1) != Kind::Mark(b'#')
        && syntax.children(group).nth(1).is_some())
        || syntax
            .children(group)
            .take(MAX_HEAD)
            .any(|child| child != *span && own.is_some() && opening(&child) == own)
}
