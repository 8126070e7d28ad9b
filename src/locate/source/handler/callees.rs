//! Finds what a word in running code refers to. A method is known by its name and its receiver's.

use std::collections::BTreeSet;

use super::super::definitions::{Defines, Definition};
use super::super::index::Role;
use super::super::outline::Outline;
use super::super::project::{Place, Project, Region};
use super::super::resolve::resolve;
use super::super::syntax::{Kind, Language, alike, fold};

/// How many files on each side, in path order, are opened for one method.
const NEIGHBOURS: usize = 6;

pub fn referents(project: &Project, place: Place) -> Vec<Region> {
    let outline = project.file(place.file);
    let syntax = &outline.syntax;
    let at = place.token;
    if syntax.kind(at - 1) != Kind::Mark(b'.') {
        // A method cannot be called by its bare name, except in its own class.
        let is_seen = |region: &Region| syntax.language.is_type_first() || owner_of(project, region).is_none();
        let mut found = resolve(project, place);
        found.retain(|region| syntax.kind(at + 1) == Kind::Mark(b'.') || is_seen(region));
        return found;
    }
    let receiver = syntax.word(at.saturating_sub(2));
    if matches!(receiver, "self" | "this" | "Self")
        && let Some(defined) = outline.in_scope(at)
    {
        return vec![Region { file: place.file, span: defined.span.clone() }];
    }
    let mut found = resolve(project, place);
    found.retain(|region| owner_of(project, region).is_none() && is_module(project, outline, receiver, region.file));
    // Go hands a handler over as `store.List`.
    let is_used = syntax.kind(at + 1) == Kind::Open(b'(') || syntax.word(at + 2) == "bind" || !is_in_body(outline, at);
    if found.is_empty() && (is_used || syntax.kind(at + 1) == Kind::Close) {
        methods(project, place, receiver)
    } else {
        found
    }
}

fn is_in_body(outline: &Outline, at: usize) -> bool {
    outline.syntax.ancestors(at).any(|group| outline.bodies.contains(&group))
}

/// Whether the word before a dot stands for this file or its package.
fn is_module(project: &Project, outline: &Outline, word: &str, file: usize) -> bool {
    let path = project.path(file);
    let import = outline.import(word).map_or("", |import| outline.syntax.source(import));
    let mut names = [path.file_stem(), path.parent().and_then(|folder| folder.file_name())].into_iter().flatten();
    let words = import.split(|letter: char| !letter.is_alphanumeric() && !"_-".contains(letter)).chain([word]);
    names.any(|name| words.clone().any(|word| alike(word, &name.to_string_lossy())))
}

/// The one method of this name, or else those of the types that the receiver is named after or declared as.
fn methods(project: &Project, place: Place, receiver: &str) -> Vec<Region> {
    let outline = project.file(place.file);
    let syntax = &outline.syntax;
    let name = syntax.text(place.token);
    let near = |role| project.files(name, role).around(place.file, NEIGHBOURS).iter();
    let files: BTreeSet<_> = near(Role::Defined).chain(near(Role::Method)).chain([place.file]).collect();
    let mut found = Vec::new();
    for file in files.into_iter().filter(|&file| project.language(file) == syntax.language) {
        let regions = project.file(file).shared(name).map(|defined| Region { file, span: defined.span.clone() });
        found.extend(regions.filter_map(|region| Some((owner_of(project, &region)?, region))));
    }
    if found.len() > 1 {
        // `store := NewStore()`, `store: Store`, `(s *Store)`
        let beside = |at: usize| (at + 1..at + 7).take_while(|&at| syntax.kind(at) != Kind::Separator);
        let clues: Vec<_> = outline.occurrences(receiver).filter(|_| !receiver.is_empty()).flat_map(beside).collect();
        let is_declared = |owner: &str| clues.iter().any(|&at| syntax.word(at).trim_start_matches("New") == owner);
        let is_named = |owner: &str| receiver.len() > 2 && fold(owner).contains(&fold(receiver));
        let by_declaration = found.iter().any(|(owner, _)| is_declared(owner));
        found.retain(|(owner, _)| if by_declaration { is_declared(owner) } else { is_named(owner) });
    }
    found.into_iter().map(|(_, region)| region).collect()
}

pub fn definition<'a>(project: &'a Project, region: &Region) -> Option<&'a Definition> {
    project.file(region.file).definition_at(region.span.start)
}

/// The type of a method.
fn owner_of<'a>(project: &'a Project, region: &Region) -> Option<&'a str> {
    let outline = project.file(region.file);
    let syntax = &outline.syntax;
    let function = definition(project, region).filter(|defined| defined.defines == Defines::Function)?;
    let group = syntax.entry(function.name).group;
    let header = &syntax.entry(group).span;
    match syntax.language {
        Language::Go => (syntax.text(function.name - 1) == ")").then(|| syntax.word(function.name - 2)),
        _ if group == 0 => None,
        Language::Rust => syntax.spine(header).any(|at| syntax.word(at) == "impl").then(|| syntax.callee(group)),
        _ => outline
            .definition_at(group)
            .filter(|owner| owner.defines == Defines::Type)
            .map(|owner| syntax.text(owner.name)),
    }
}
