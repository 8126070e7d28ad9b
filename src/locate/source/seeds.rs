//! Marks out the code that belongs to one tool, where the search for its schemas starts.

use super::definitions::Defines;
use super::outline::Outline;
use super::project::{Place, Project, Region};
use super::registration::is_returned;
use super::syntax::{BLOCK, Kind, MAX_HEAD, Span, Syntax};
use super::uses::uses;

/// The code around the name, and around each use of the variable that it is stored in.
pub fn seeds(project: &Project, place: Place) -> Vec<(Region, u32)> {
    let outline = project.file(place.file);
    let spans = surroundings(outline, place.token);
    let variable = spans.last().and_then(|span| outline.definition_at(span.start));
    let mut seeds = regions(place.file, spans, 0);
    if let Some(variable) = variable.filter(|variable| variable.defines == Defines::Value) {
        let token = variable.name;
        for used in uses(project, Place { token, ..place }) {
            let outline = project.file(used.file);
            let statement = &outline.syntax.entry(used.token).span;
            if outline.import(outline.syntax.text(used.token)) != Some(statement) {
                seeds.extend(regions(used.file, surroundings(outline, used.token), 1));
            }
        }
    }
    seeds
}

/// The two narrowest spans are the tool's own. The widest may hold other tools, so it costs more.
fn regions(file: usize, spans: Vec<Span>, base: u32) -> Vec<(Region, u32)> {
    let last = spans.len().saturating_sub(1);
    let costs = spans.into_iter().enumerate().filter(|(step, _)| *step <= 1 || *step == last);
    costs.map(|(step, span)| (Region { file, span }, base + u32::from(step > 1))).collect()
}

/// Ever wider spans around a token, up to its statement or its item in a list of tools.
fn surroundings(outline: &Outline, at: usize) -> Vec<Span> {
    let syntax = &outline.syntax;
    let mut entry = syntax.entry(at);
    let is_function = outline.definition_at(at).is_some_and(|defined| defined.defines == Defines::Function);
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
    let is_class = outline.definition_at(group).is_some_and(|owner| owner.defines == Defines::Type)
        || syntax.spine(span).any(|at| syntax.word(at) == "impl");
    (is_class && group != 0 && syntax.kind(group) != Kind::Open(b'(')).then(|| span.clone())
}

/// Whether another entry of the group starts as this one does.
fn is_one_of_many(syntax: &Syntax, group: usize, span: &Span) -> bool {
    let opening = |span: &Span| {
        let first = syntax.pair(span).map_or(span.start, |(_, value)| value.start);
        let end = syntax.spine(&(first..span.end)).find(|&at| matches!(syntax.kind(at), Kind::Open(_)))?;
        Some((first..=end).map(|at| syntax.text(at)).collect::<Vec<_>>())
    };
    let own = opening(span);
    (syntax.kind(group) == Kind::Open(b'[')
        && syntax.kind(group - 1) != Kind::Mark(b'#')
        && syntax.children(group).nth(1).is_some())
        || syntax.children(group).take(MAX_HEAD).any(|child| child != *span && own.is_some() && opening(&child) == own)
}
