//! Where the code of one tool begins: its registration, and its branch in a shared handler.

use super::super::anchor::{Anchor, files_naming};
use super::super::definitions::Defines;
use super::super::outline::Outline;
use super::super::project::{Place, Project, Region};
use super::super::registration::is_value;
use super::super::syntax::{BLOCK, Kind, Span, Syntax};
use super::super::uses::{MAX_USES, uses};

pub struct Entrance {
    pub region: Region,
    /// Whether it is run by a call of the tool, rather than to register it.
    pub runs: bool,
    /// Whether it is the handler around the tool's branch, which other tools run too.
    pub is_shared: bool,
}

/// `rivals` are the files of other servers that have a tool of this name.
pub fn entrances(project: &Project, tool: &str, anchor: &Anchor, rivals: &[usize]) -> Vec<Entrance> {
    let own = |region, runs| Entrance { region, runs, is_shared: false };
    let mut found: Vec<_> = anchor.seeds.iter().map(|(region, _)| own(region.clone(), false)).collect();
    found.extend(beside_factory(project, anchor.place).into_iter().map(|region| own(region, false)));
    for Place { file, token } in mentions(project, tool).into_iter().filter(|place| !rivals.contains(&place.file)) {
        let outline = project.file(file);
        if let Some(span) = branch(&outline.syntax, token) {
            found.push(own(Region { file, span }, true));
            let body = outline.syntax.ancestors(token).find(|group| outline.bodies.contains(group));
            let region = body.map(|body| Region { file, span: body..outline.syntax.partner(body) + 1 });
            found.extend(region.map(|region| Entrance { region, runs: true, is_shared: true }));
        }
    }
    found
}

/// The tool's name as a string, and the uses of a constant that holds it.
fn mentions(project: &Project, tool: &str) -> Vec<Place> {
    let mut places = Vec::new();
    for file in files_naming(project, tool) {
        let outline = project.file(file);
        let syntax = &outline.syntax;
        let is_name = |&at: &usize| syntax.kind(at) == Kind::Text && syntax.text(at) == tool;
        for token in outline.occurrences(tool).filter(is_name).take(MAX_USES) {
            places.push(Place { file, token });
            if let Some(constant) = outline.definition_at(token).filter(|_| is_value(syntax, token)) {
                places.extend(uses(project, Place { file, token: constant.name }));
            }
        }
    }
    places
}

/// The code under `case NAME:`, `if name == NAME` or `NAME =>`.
fn branch(syntax: &Syntax, at: usize) -> Option<Span> {
    let entry = syntax.entry(at);
    let mut before = at - 1;
    while syntax.kind(before) == Kind::Mark(b'.') {
        before = before.saturating_sub(2);
    }
    if syntax.word(before) == "case" {
        let mut later = syntax.children(entry.group).map(|child| child.start).filter(|&start| start > at);
        let next = later.find(|&start| matches!(syntax.word(start), "case" | "default"));
        return Some(entry.span.start..next.unwrap_or(syntax.partner(entry.group)));
    }
    if entry.span.start == at && syntax.kind(at + 1) == Kind::Arrow {
        return Some(entry.span.clone());
    }
    // `===` is two tokens.
    if syntax.text(before - usize::from(syntax.text(before) == "=")) != "==" {
        return None;
    }
    let test = if syntax.kind(entry.group) == Kind::Open(b'(') { entry.group } else { at };
    let statement = &syntax.entry(test).span;
    let block = syntax.spine(&(test..statement.end)).find(|&at| matches!(syntax.kind(at), Kind::Open(b'{' | BLOCK)));
    matches!(syntax.word(statement.start), "if" | "elif" | "else")
        .then(|| test..block.map_or(statement.end, |block| syntax.partner(block) + 1))
}

/// A function may return the tool, to be paired with its handler elsewhere: `AddTool(listTool(), list)`.
fn beside_factory(project: &Project, name: Place) -> Vec<Region> {
    let Some(token) = factory(project.file(name.file), name.token) else { return Vec::new() };
    let call = |Place { file, token }| {
        let syntax = &project.file(file).syntax;
        let group = syntax.entry(token).group;
        let is_paired = syntax.kind(group) == Kind::Open(b'(') && syntax.children(group).count() <= 3;
        is_paired.then(|| Region { file, span: group..syntax.partner(group) + 1 })
    };
    uses(project, Place { token, ..name }).into_iter().filter_map(call).collect()
}

/// The name of the function whose `return` holds the token.
fn factory(outline: &Outline, at: usize) -> Option<usize> {
    let syntax = &outline.syntax;
    let statement =
        syntax.ancestors(at).map(|group| syntax.entry(group)).find(|entry| outline.bodies.contains(&entry.group))?;
    let function = outline.definition_at(statement.group).filter(|defined| defined.defines == Defines::Function)?;
    (syntax.word(statement.span.start) == "return").then_some(function.name)
}
