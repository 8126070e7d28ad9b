//! From a finding's symbolic place to a line: in the server's source, or else in the suite.

mod diff;
mod language;
mod repository;
pub mod source;

use std::path::{Path, PathBuf};

use crate::base::json::pointer;
use crate::base::{Line, Text};
use crate::config::{Server, Suite};
use crate::contract::ChangeKind;
use crate::model::{Declarations, Finding, Location, Outcome, Role, Side};
use crate::rules::{self, Check};
use crate::schema::{Formats, Schema};
use source::{Context, Fault, Found, Query, Step};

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
    for name in names {
        let server = suite.servers.iter().find(|server| Some(server.name.as_str()) == name.as_ref().map(Text::raw));
        let mut findings: Vec<&mut Finding> =
            outcome.findings.iter_mut().filter(|finding| finding.about.server == name).collect();
        let mut compiled = Compiled::new();
        let places: Vec<Option<Place<'_>>> =
            findings.iter().map(|finding| Place::of(finding, declarations, diff, &mut compiled)).collect();
        let own = declarations.keys().filter(|(server, _)| Some(server.as_str()) == name.as_ref().map(Text::raw));
        let tools: Vec<&str> = own.map(|(_, tool)| tool.as_str()).collect();
        let found = search(&places, &roots(server, repository), Context { tools: &tools, diff });
        let launch = server.and_then(|server| server.endpoint.as_ref().ok()?.launch.as_ref());
        let of_command = launch.and_then(|launch| language::of_command(&launch.command));
        let of_source = found.iter().flatten().find_map(|found| language::of_file(&found.file));
        for ((finding, found), place) in findings.iter_mut().zip(found).zip(&places) {
            let of_file = found.as_ref().and_then(|found| language::of_file(&found.file));
            let language =
                of_file.or(of_source).or(of_command).or_else(|| language::of_schema(place.as_ref()?.schema?));
            if let Some((_, fix)) = finding.advice.worded.iter().find(|(worded, _)| Some(*worded) == language) {
                finding.advice.fix = Some((*fix).into());
            }
            if let Some(found) = found {
                relocate(finding, found);
            }
        }
    }
}

/// The changed line comes first, or else the declaration. A failed assertion leaves the suite only for a changed line.
fn relocate(finding: &mut Finding, found: Found) {
    let declared = Line::new(&found.file, found.line);
    if found.changed.is_none() && finding.rule == rules::expectation::RULE.id {
        return;
    }
    let changed = found.changed.filter(|line| *line != declared);
    let handler = found.handler.filter(|line| *line != declared && changed.is_none());
    let lines = [(Role::Change, changed), (Role::Declaration, Some(declared)), (Role::Handler, handler)];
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
    let mut found = vec![None; places.len()];
    for roots in roots {
        let open: Vec<(usize, &Place<'_>)> =
            places.iter().enumerate().filter_map(|(index, place)| Some((index, place.as_ref()?))).collect();
        let queries: Vec<Query<'_>> = open.iter().map(|(_, place)| place.query()).collect();
        if !queries.is_empty() {
            open.iter()
                .zip(source::find(roots, &queries, context))
                .for_each(|((index, _), answer)| found[*index] = answer);
        }
        // Once one tool is found the server is, and a namesake elsewhere is another server's.
        if found.iter().any(Option::is_some) {
            break;
        }
    }
    found
}

/// By the address of its document, since one schema may have a thousand findings.
type Compiled = std::collections::HashMap<*const serde_json::Value, Option<Schema>>;

struct Place<'a> {
    tool: &'a str,
    side: Side,
    path: Vec<Step>,
    schema: Option<&'a serde_json::Value>,
    fault: Fault,
}

impl<'a> Place<'a> {
    fn of(
        finding: &Finding,
        declarations: &'a Declarations,
        diff: Option<&Diff>,
        compiled: &mut Compiled,
    ) -> Option<Self> {
        let is_old = |at: &Location| diff.is_some_and(|diff| !diff.has(Path::new(&at.line.file), at.line.line));
        let is_old_assertion = finding.rule == rules::expectation::RULE.id
            && finding.about.pointer.is_some()
            && finding.location().is_some_and(is_old);
        let rule = rules::find(&finding.rule).ok().filter(|rule| rule.in_source || is_old_assertion)?;
        let raw = |text: &Option<Text>| text.as_ref().map(|text| text.raw().to_owned());
        let (about, side) = (&finding.about, finding.about.side);
        let ((_, tool), declaration) = declarations.get_key_value(&(raw(&about.server)?, raw(&about.tool)?))?;
        let schema = declaration.schema(side);
        let mut declared_at = || value_pointer(schema?, about.schema_pointer.as_ref()?.raw(), compiled);
        // Only its new name is in the source of a renamed field.
        let renamed_to =
            (finding.kind.as_deref() == Some(ChangeKind::FieldRenamed.name())).then(&mut declared_at).flatten();
        let at = renamed_to.or(raw(&about.pointer)).or_else(declared_at).unwrap_or_default();
        let step = |segment: std::borrow::Cow<'_, str>| {
            if pointer::is_index(&segment) || segment == pointer::EACH {
                Step::Item
            } else {
                Step::Key(segment.into_owned())
            }
        };
        let reads_declarations = rule
            .checks
            .iter()
            .any(|check| matches!(check, Check::Declaration(_) | Check::Neighbours(..) | Check::Changes(_)));
        let fault = match finding.kind.as_deref() {
            _ if about.test.is_none() && reads_declarations => Fault::Declaration,
            Some("server-rejected") if at.is_empty() => Fault::Somewhere,
            _ => Fault::Result,
        };
        Some(Self { tool, side, path: pointer::segments(&at).map(step).collect(), schema, fault })
    }

    fn query(&self) -> Query<'_> {
        Query { tool: self.tool, side: self.side, path: &self.path, schema: self.schema, fault: self.fault }
    }
}

/// The place in a value that a place in a schema is about. An invalid schema is read without its references.
fn value_pointer(schema: &serde_json::Value, schema_pointer: &str, compiled: &mut Compiled) -> Option<String> {
    if let Some(schema) = compiled.entry(schema).or_insert_with(|| Schema::compile(schema, Formats::Annotate).ok()) {
        return schema.graph().value_pointer(schema_pointer);
    }
    let (mut at, mut segments) = (String::new(), pointer::segments(schema_pointer));
    while let Some(keyword) = segments.next() {
        match keyword.as_ref() {
            "properties" => at = pointer::join(&at, &segments.next()?),
            "items" => at = pointer::join(&at, pointer::EACH),
            "$defs" | "definitions" => return None,
            _ => {}
        }
    }
    Some(at)
}
