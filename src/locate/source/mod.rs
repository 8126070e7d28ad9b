//! Finds the line of a server's source that declares a tool, or a field of its schema.
//!
//! The files are indexed by their words (`walk`, `index`), and only the files that a query
//! leads to are parsed (`syntax`, `outline`). The search starts where the tool is
//! named (`anchor`), follows the names used there (`reach`), and takes the shape whose fields agree
//! with the listed schema (`listed`, `choose`). From there `handler` goes on into the code that runs.

mod anchor;
mod choose;
mod definitions;
mod evidence;
mod handler;
mod index;
mod listed;
mod outline;
mod project;
mod reach;
mod registration;
mod resolve;
mod seeds;
mod shapes;
mod sides;
mod syntax;
#[cfg(test)]
mod tests;
mod uses;
mod walk;
mod words;

use std::cell::OnceCell;
use std::collections::HashMap;
use std::path::PathBuf;

use self::choose::Tool;
use self::handler::blame::Blame;
use self::handler::code::Code;
use self::handler::entrances::{Entrance, entrances};
use self::listed::Level;
use self::project::{Place, Project};
pub(super) use self::syntax::alike;
pub(super) use self::walk::read;
use super::diff::Diff;
use crate::base::Line;
pub use crate::model::Side;

/// A place in one of a tool's schemas.
#[derive(Clone, Copy, Debug)]
pub struct Query<'a> {
    pub tool: &'a str,
    pub side: Side,
    /// Empty for a finding about the whole tool.
    pub path: &'a [Step],
    /// The schema of that side, as the server lists it.
    pub schema: Option<&'a serde_json::Value>,
    pub fault: Fault,
    /// The server's error message, for a fault whose place is not known.
    pub said: &'a str,
}

/// What is wrong at the end of the path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fault {
    Declaration,
    Result,
    /// A part of the result, but which is not known.
    Somewhere,
    /// The tool answered with an error.
    Error,
    /// The tool's annotations.
    Hints,
    /// The server no longer lists the tool.
    Gone,
}

impl Fault {
    /// Whether nothing says which part of the code to look at.
    pub fn is_vague(self) -> bool {
        matches!(self, Self::Somewhere | Self::Error)
    }

    fn is_in_call(self) -> bool {
        self == Self::Result || self.is_vague()
    }
}

/// What is known of the server beside the queries.
#[derive(Clone, Copy, Default)]
pub struct Context<'a> {
    /// All of its tools, whose code is told apart.
    pub tools: &'a [&'a str],
    pub diff: Option<&'a Diff>,
}

/// One step of a JSON Pointer.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    Key(String),
    Item,
}

/// A line of source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Found {
    /// Absolute.
    pub file: PathBuf,
    /// From 1.
    pub line: usize,
    pub precision: Precision,
    /// Where the tool's code gives the key its value.
    pub handler: Option<Line>,
    /// The changed line that most likely made the fault.
    pub changed: Option<Line>,
}

/// What the line declares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    Field,
    Tool,
}

/// Answers each query from the files under `roots`, with `None` where the source leaves a doubt.
pub fn find(roots: &[PathBuf], queries: &[Query<'_>], context: Context<'_>) -> Vec<Option<Found>> {
    if queries.is_empty() {
        return Vec::new();
    }
    let levels: Vec<_> = queries.iter().map(listed::levels).collect();
    let keys = levels.iter().flatten().flat_map(Level::keys);
    let names = queries.iter().map(|query| query.tool).chain(context.tools.iter().copied());
    let names: Vec<_> = names.flat_map(|name| [Some(name), anchor::unprefixed(name)]).flatten().collect();
    let project = Project::scan(roots, &names, keys);
    let tools = names.iter().map(|&name| (name, OnceCell::new())).collect();
    let search = Search { project: &project, context, tools, entrances: OnceCell::new() };
    // A fault in each of a thousand rows is one question.
    let (mut answers, mut last) = (HashMap::new(), None);
    let mut answer = |query: &Query<'_>, levels: &[Level<'_>]| {
        let question = (query.tool.to_owned(), query.side, query.path.to_vec(), query.fault, query.said.to_owned());
        answers.entry(question).or_insert_with(|| search.answer(query, levels, &mut last)).clone()
    };
    queries.iter().zip(&levels).map(|(query, levels)| answer(query, levels)).collect()
}

struct Search<'a> {
    project: &'a Project,
    context: Context<'a>,
    tools: HashMap<&'a str, OnceCell<Tool<'a>>>,
    /// Those of all the server's tools.
    entrances: OnceCell<Vec<Entrance>>,
}

impl<'a> Search<'a> {
    fn tool(&self, name: &str) -> &Tool<'a> {
        self.tools[name].get_or_init(|| Tool::new(self.project, name))
    }

    /// `last` keeps the code of the latest tool, since a tool's findings come together.
    fn answer(&self, query: &Query<'_>, levels: &[Level<'_>], last: &mut Option<(Place, Code)>) -> Option<Found> {
        if query.fault == Fault::Gone {
            let (file, line) = handler::edit::removal_of(self.project, self.context.diff?, query.tool)?;
            return Some(Found {
                file: self.project.path(file).to_owned(),
                line,
                precision: Precision::Tool,
                handler: None,
                changed: None,
            });
        }
        let (project, tool) = (self.project, self.tool(query.tool));
        let field = tool.field(query.side, levels);
        let place = field.or_else(|| tool.name(query))?;
        let line =
            |place: Place| Line::new(project.path(place.file), project.file(place.file).syntax.line(place.token));
        let precision = if field.is_some() { Precision::Field } else { Precision::Tool };
        let file = project.path(place.file).to_owned();
        let found = Found { file, line: line(place).line, precision, handler: None, changed: None };
        let has_key = query.path.iter().any(|step| *step != Step::Item);
        let is_traced = self.context.diff.is_some() || (has_key && query.fault.is_in_call());
        let Some(site) = tool.own_site(query).filter(|_| is_traced) else { return Some(found) };

        let anchor = tool.anchors()[site].place;
        let (_, code) = match last {
            Some(last) if last.0 == anchor => last,
            _ => last.insert((anchor, self.code(query.tool, site))),
        };
        let key = query.path.iter().rfind(|step| **step != Step::Item);
        let is_own = levels.last().is_some_and(|level| key == Some(&Step::Key(level.key.to_owned())));
        let fields = (1..=levels.len()).filter_map(|depth| tool.field(query.side, &levels[..depth]));
        let spellings = fields.map(|name| project.file(name.file).syntax.text(name.token).to_owned()).collect();
        let blame = Blame::new(
            project,
            code,
            query,
            tool.reach(site, query.side),
            field.map(|field| (field, is_own)),
            spellings,
        );
        let changed = self.context.diff.and_then(|diff| blame.changed(diff));
        let changed = changed.map(|(file, line)| Line::new(project.path(file), line));
        Some(Found { handler: blame.producer().map(line), changed, ..found })
    }

    fn code(&self, name: &str, site: usize) -> Code {
        let anchors = self.tool(name).anchors();
        let files = anchors.iter().map(|anchor| anchor.place.file);
        let rivals: Vec<_> = files.filter(|&file| file != anchors[site].place.file).collect();
        let of_tool = |name: &&str| {
            let anchors = self.tool(name).anchors();
            anchors.into_iter().flat_map(|anchor| entrances(self.project, name, anchor, &[])).collect::<Vec<_>>()
        };
        let all = self.entrances.get_or_init(|| self.context.tools.iter().flat_map(of_tool).collect());
        Code::reached(self.project, &entrances(self.project, name, anchors[site], &rivals), all)
    }
}
