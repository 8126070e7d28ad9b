//! From a finding's symbolic place to a line: in the server's source, or else in the suite.

mod diff;
mod file_kind;
mod language;
mod place;
mod repository;
pub mod source;

use std::path::{Path, PathBuf};

use crate::base::{Line, Text};
use crate::config::{Server, Suite};
use crate::model::{Declarations, Finding, Outcome, Role};
use language::Clues;
use place::{Changes, Compiled, Place};
use source::{Context, Found, Precision, Query};

pub use diff::Diff;
pub use repository::Repository;

/// Moves findings to the server's source where that is certain, and words each fix for its language.
pub fn in_source(
    outcome: &mut Outcome,
    suite: &Suite,
    declarations: &Declarations,
    repository: &Repository,
    diff: Option<&Diff>,
) {
    let mut names: Vec<Option<Text>> = outcome.findings.iter().map(|finding| finding.about.server.clone()).collect();
    names.sort_unstable();
    names.dedup();
    let mut tests: Vec<Line> =
        outcome.tests.iter().filter(|_| diff.is_some()).filter_map(|test| test.location.clone()).collect();
    tests.sort_unstable();
    let changes = diff.map(|diff| Changes { diff, tests: &tests });
    for name in names {
        let server = suite.servers.iter().find(|server| Some(server.name.as_str()) == name.as_ref().map(Text::raw));
        let mut findings: Vec<&mut Finding> =
            outcome.findings.iter_mut().filter(|finding| finding.about.server == name).collect();
        let mut compiled = Compiled::new();
        let places: Vec<Option<Place<'_>>> =
            findings.iter().map(|finding| Place::of(finding, declarations, changes, &mut compiled)).collect();
        let own = declarations.keys().filter(|(server, _)| Some(server.as_str()) == name.as_ref().map(Text::raw));
        let tools: Vec<&str> = own.map(|(_, tool)| tool.as_str()).collect();
        let found = search(&places, &roots(server, repository), Context { tools: &tools, diff });
        let launch = server.and_then(|server| server.endpoint.as_ref().ok()?.launch.as_ref());
        let mut clues = Clues::new(launch, found.iter().flatten().map(|found| found.file.as_path()), &repository.root);
        for ((finding, found), place) in findings.iter_mut().zip(found).zip(&places) {
            if !finding.advice.worded.is_empty() {
                let (file, schema) =
                    (found.as_ref().map(|found| found.file.as_path()), place.as_ref().and_then(|place| place.schema));
                if let Some(language) = clues.language(file, schema, finding.evidence.detail.shown()) {
                    finding.advice.word_for(language);
                }
            }
            if let Some((found, place)) = found.zip(place.as_ref()) {
                relocate(finding, found, place);
            }
        }
    }
}

/// The changed line comes first, or else the declaration.
fn relocate(finding: &mut Finding, found: Found, place: &Place<'_>) {
    let declared = Line::new(&found.file, found.line);
    if place.needs_change && found.changed.is_none() {
        return;
    }
    let is_changed = found.changed.as_ref() == Some(&declared);
    let handler = found.handler.filter(|line| *line != declared && (is_changed || found.changed.is_none()));
    let declared = if is_changed { None } else { Some(declared) };
    let lines = [(Role::Change, found.changed), (Role::Declaration, declared), (Role::Handler, handler)];
    finding.locations.splice(0..0, lines.into_iter().filter_map(|(role, line)| Some(role.at(line?))));
}

/// Where to search, narrowest first.
fn roots(server: Option<&Server>, repository: &Repository) -> Vec<Vec<PathBuf>> {
    if let Some(server) = server.filter(|server| !server.source.is_empty()) {
        return vec![server.source.iter().filter_map(|source| dunce::canonicalize(source).ok()).collect()];
    }
    let cwd = server.and_then(|server| server.endpoint.as_ref().ok()?.launch.as_ref()?.cwd.as_deref());
    let cwd = dunce::canonicalize(cwd.unwrap_or(Path::new(".")))
        .ok()
        .filter(|cwd| cwd.starts_with(&repository.root) && *cwd != repository.root);
    cwd.into_iter().chain([repository.root.clone()]).map(|root| vec![root]).collect()
}

fn search(places: &[Option<Place<'_>>], roots: &[Vec<PathBuf>], context: Context<'_>) -> Vec<Option<Found>> {
    let mut found: Vec<Option<Found>> = vec![None; places.len()];
    for roots in roots {
        // Once one tool is found the server is, and a namesake elsewhere is another server's.
        // Only the change behind a new fault may still lie outside, as in a package that servers share.
        let has_server = found.iter().flatten().any(|found| found.precision != Precision::Change);
        let mut open: Vec<(usize, &Place<'_>)> = Vec::new();
        for (index, place) in places.iter().enumerate() {
            let Some(place) = place else { continue };
            let has_change = found[index].as_ref().is_some_and(|found| found.changed.is_some());
            if !has_server || (place.is_new && context.diff.is_some() && !has_change) {
                open.push((index, place));
            }
        }
        let queries: Vec<Query<'_>> = open.iter().map(|(_, place)| place.query()).collect();
        for ((index, _), answer) in open.iter().zip(source::find(roots, &queries, context)) {
            let Some(answer) = answer else { continue };
            match &mut found[*index] {
                Some(own) if has_server => own.changed = answer.changed,
                None if has_server && answer.changed.is_none() => {}
                own => *own = Some(answer),
            }
        }
    }
    found
}
