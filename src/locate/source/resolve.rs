//! Finds what a name refers to, from scope, imports and paths, without a module system.

use std::collections::BTreeSet;
use std::path::Path;

use super::index::Role;
use super::outline::Outline;
use super::project::{Place, Project, Region};
use super::syntax::{Kind, Language, Span, Syntax, fold};

/// How many files on each side, in path order, are considered for a common name.
const NEIGHBOURS: usize = 64;
/// How many of those are opened.
const MAX_OPENED: usize = 4;

/// The definitions that the token may refer to. There are several only when nothing decides.
pub fn resolve(project: &Project, place: Place) -> Vec<Region> {
    let Place { file, token } = place;
    let outline = project.file(file);
    let syntax = &outline.syntax;
    let found = match syntax.kind(token) {
        Kind::Text => return by_text(project, place),
        Kind::Word => match outline.in_scope(token).filter(|_| qualifier(syntax, token).is_none()) {
            Some(defined) => vec![Region { file, span: defined.span.clone() }],
            None => {
                let name = match qualifier(syntax, token) {
                    Some(qualifier) => format!("{qualifier}.{}", syntax.text(token)),
                    None => syntax.text(token).to_owned(),
                };
                let mut resolved = project.resolved.borrow_mut();
                resolved.entry((file, name)).or_insert_with(|| elsewhere(project, place)).clone()
            }
        },
        _ => Vec::new(),
    };
    if syntax.kind(token + 1) != Kind::Mark(b'.') {
        return found;
    }
    let member = syntax.word(token + 2);
    found
        .into_iter()
        .map(|region| Region {
            span: member_of(project.file(region.file), &region.span, member).unwrap_or(region.span),
            ..region
        })
        .collect()
}

/// Whether the token is a word, or a string that `resolve` might follow.
pub fn may_refer(syntax: &Syntax, at: usize) -> bool {
    let text = syntax.text(at);
    syntax.kind(at) == Kind::Word
        || (!text.contains(' ')
            && (text.contains(['#', '.'])
                || (syntax.language == Language::Python && text.starts_with(char::is_uppercase))))
}

/// The word before the dot, unless it stands for the current object.
fn qualifier(syntax: &Syntax, at: usize) -> Option<&str> {
    let word = syntax.word(at.saturating_sub(2));
    (syntax.kind(at - 1) == Kind::Mark(b'.') && !matches!(word, "self" | "this" | "Self")).then_some(word)
}

/// `Owner.member` refers to one entry of its owner.
fn member_of(outline: &Outline, owner: &Span, member: &str) -> Option<Span> {
    let syntax = &outline.syntax;
    let groups = syntax.spine(owner).filter(|&at| matches!(syntax.kind(at), Kind::Open(_)));
    groups.flat_map(|group| syntax.children(group)).find(|child| {
        let key = syntax.pair(child).map(|(key, _)| key);
        let name = key.or(outline.definition_at(child.start).map(|defined| defined.name));
        name.is_some_and(|name| syntax.text(name) == member)
    })
}

fn elsewhere(project: &Project, place: Place) -> Vec<Region> {
    let outline = project.file(place.file);
    let syntax = &outline.syntax;
    let mut name = syntax.text(place.token);
    let qualifier = qualifier(syntax, place.token);
    let import = outline.import(qualifier.unwrap_or(name));
    let mut clues: Vec<_> = qualifier.map(fold).into_iter().collect();
    if let Some(import) = import {
        let renamed = import.clone().find(|&at| syntax.word(at) == name && syntax.word(at - 1) == "as");
        name = renamed.map_or(name, |at| syntax.text(at.saturating_sub(2)));
        clues.extend(module_path(syntax, import));
    }
    // Outside Go, a lower-case name that nothing imports is a local, a keyword or a method.
    let is_global = syntax.language == Language::Go || name.starts_with(char::is_uppercase);
    if import.is_none() && !is_global && qualifier.is_none() {
        return Vec::new();
    }
    let here = project.path(place.file);
    let defining = project.files(name, Role::Defined);
    let mut files: BTreeSet<_> = defining.around(place.file, NEIGHBOURS).iter().collect();
    // The module that the import names may lie further away.
    for clue in &clues {
        let modules = project.files(clue, Role::Defined).iter();
        files.extend(modules.filter(|&file| defining.contains(file)).take(NEIGHBOURS));
    }
    let mut ranked: Vec<_> = files
        .into_iter()
        .filter(|&file| project.language(file) == syntax.language)
        .map(|file| (closeness(here, project.path(file), &clues), file))
        .filter(|(rank, _)| match qualifier {
            Some(_) => rank.named > 0 || rank.beside,
            None => syntax.language != Language::Go || rank.beside,
        })
        .collect();
    ranked.sort_by(|a, b| b.cmp(a));
    let (mut found, mut best) = (Vec::new(), None);
    for (rank, file) in ranked.into_iter().take(MAX_OPENED) {
        if best.is_some_and(|best| rank < best) {
            break;
        }
        for defined in project.file(file).shared(name).take(MAX_OPENED) {
            found.push(Region { file, span: defined.span.clone() });
            best = Some(rank);
        }
    }
    found
}

/// The folded names of the modules in an import, without the list of what it takes from them.
fn module_path(syntax: &Syntax, import: &Span) -> Vec<String> {
    let python = syntax.language == Language::Python;
    syntax
        .spine(&(import.start + 1..import.end))
        .take_while(|&at| !(python && syntax.word(at) == "import"))
        .flat_map(|at| match syntax.kind(at) {
            Kind::Open(b'(') => syntax.text(at + 1).split(['/', '.']),
            _ => syntax.text(at).split(['/', '.']),
        })
        .map(fold)
        .collect()
}

/// How likely a file is to be the one that is meant. The fields are in order of weight.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Closeness {
    /// How well the clues name the end of its path.
    named: usize,
    beside: bool,
    shared_folders: usize,
    same_file: bool,
}

fn closeness(here: &Path, there: &Path, clues: &[String]) -> Closeness {
    let is_named = |name: &&str| clues.contains(&fold(name));
    let file = there.file_stem().and_then(|stem| stem.to_str());
    let folders = there.iter().rev().skip(1).map_while(|folder| folder.to_str());
    Closeness {
        named: 2 * usize::from(file.is_some_and(|stem| stem.split('.').all(|part| is_named(&part))))
            + folders.take_while(is_named).count(),
        beside: here.parent() == there.parent(),
        shared_folders: here.parent().into_iter().flatten().zip(there).take_while(|(a, b)| a == b).count(),
        same_file: here == there,
    }
}

/// A `$ref`, the name of a schema file, or a Python type in quotes.
fn by_text(project: &Project, place: Place) -> Vec<Region> {
    let outline = project.file(place.file);
    let text = outline.syntax.text(place.token);

    let (path, pointer) = text.split_once('#').unwrap_or((text, ""));
    let files = match Language::of(Path::new(path)) {
        Some(language) if language.is_data() => data_files(project, place.file, path),
        _ if path.is_empty() && !pointer.is_empty() => vec![place.file],
        _ if outline.syntax.language == Language::Python && text.starts_with(char::is_uppercase) => {
            let defined = outline.in_scope(place.token);
            return Vec::from_iter(defined.map(|defined| Region { file: place.file, span: defined.span.clone() }));
        }
        _ => Vec::new(),
    };
    let regions = files.into_iter().filter_map(|file| {
        let syntax = &project.file(file).syntax;
        let Some((_, key)) = pointer.rsplit_once('/') else {
            return Some(Region { file, span: syntax.all() });
        };
        let is_target = |&at: &usize| syntax.text(at) == key && syntax.kind(at + 1) == Kind::Mark(b':');
        let targets = project.file(file).occurrences(key).filter(is_target);
        // One file may hold several schemas, each with definitions of its own.
        let target = targets.min_by_key(|at| at.abs_diff(place.token))?;
        let span = syntax.entry(target).span.clone();
        Some(Region { file, span })
    });
    regions.collect()
}

fn data_files(project: &Project, from: usize, path: &str) -> Vec<usize> {
    let path = Path::new(path.trim_start_matches(['.', '/']));
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let files = project.files(&stem, Role::Defined).around(from, NEIGHBOURS);
    files.iter().filter(|&file| project.path(file).ends_with(path)).take(MAX_OPENED).collect()
}
