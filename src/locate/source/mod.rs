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
use self::handler::changed_lines::ChangedLines;
use self::handler::code::{Code, Way};
use self::handler::entrances::{Entrance, entrances};
use self::handler::suspects::{Owner, Suspects};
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
    pub leads: Leads<'a>,
}

/// What the changed line is searched by, beside the flow of the tool's code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Leads<'a> {
    /// The strongest first.
    pub words: &'a [String],
    /// The words say more than the path does.
    pub come_first: bool,
    /// The base did not have the fault, so some change has made it.
    pub is_new: bool,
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
    /// Nothing: the tool was not found, and this is the changed line.
    Change,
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
    let ways = names.iter().map(|&name| (name, OnceCell::new())).collect();
    let search = Search { project: &project, context, tools, entrances: OnceCell::new(), lines: OnceCell::new(), ways };
    // A fault in each of a thousand rows is one question.
    let (mut answers, mut last) = (HashMap::new(), None);
    let mut found = Vec::new();
    for (query, levels) in queries.iter().zip(&levels) {
        let question = (query.tool, query.side, query.path, query.fault, query.said, query.leads);
        found.push(answers.entry(question).or_insert_with(|| search.answer(query, levels, &mut last)).clone());
    }
    found
}

struct Search<'a> {
    project: &'a Project,
    context: Context<'a>,
    tools: HashMap<&'a str, OnceCell<Tool<'a>>>,
    /// Those of all the server's tools.
    entrances: OnceCell<Vec<Entrance>>,
    lines: OnceCell<ChangedLines>,
    /// For each tool, how it reaches each of `lines`.
    ways: HashMap<&'a str, OnceCell<Vec<Option<Way>>>>,
}

impl<'a> Search<'a> {
    fn tool(&self, name: &str) -> &Tool<'a> {
        self.tools[name].get_or_init(|| Tool::new(self.project, name))
    }

    /// `last` keeps the code of the latest tool, since a tool's findings come together.
    fn answer(&self, query: &Query<'_>, levels: &[Level<'_>], last: &mut Option<(Place, Code)>) -> Option<Found> {
        let (found, traced) = match query.fault {
            Fault::Gone => (None, handler::edit::removal_of(self.project, self.context.diff?, query.tool)),
            _ => self.trace(query, levels, last).map_or((None, None), |(found, traced)| (Some(found), traced)),
        };
        let Some((file, line)) = self.changed_line(query, traced) else { return found };
        let file = self.project.path(file);
        let alone = Found { file: file.to_owned(), line, precision: Precision::Change, handler: None, changed: None };
        Some(Found { changed: Some(Line::new(file, line)), ..found.unwrap_or(alone) })
    }

    /// The declaration, and the changed file and line that the tool's code leads to.
    fn trace(
        &self,
        query: &Query<'_>,
        levels: &[Level<'_>],
        last: &mut Option<(Place, Code)>,
    ) -> Option<(Found, Option<(usize, usize)>)> {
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
        let Some(site) = tool.own_site(query).filter(|_| is_traced) else { return Some((found, None)) };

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
        let siblings = levels.last().filter(|level| is_own && !level.siblings.is_empty());
        let siblings = siblings.map(|level| level.siblings.concat());
        let changed = self.context.diff.and_then(|diff| blame.changed(diff));
        Some((Found { handler: blame.producer(siblings.as_deref()).map(line), ..found }, changed))
    }

    fn changed_line(&self, query: &Query<'_>, traced: Option<(usize, usize)>) -> Option<(usize, usize)> {
        let diff = self.context.diff?;
        if query.leads == Leads::default() {
            return traced;
        }
        let lines = self.lines.get_or_init(|| ChangedLines::of(self.project, diff));
        let owner = |index: usize| {
            let file = lines.all[index].file;
            if let Some(way) = self.ways(query.tool, lines)[index] {
                Owner::ThisTool(way)
            } else if self.project.language(file).is_data()
                || self.project.is_aside(file)
                || self.context.tools.iter().any(|tool| self.ways(tool, lines)[index].is_some())
            {
                Owner::Other
            } else {
                Owner::Unknown
            }
        };
        Suspects { project: self.project, lines, query, owner: &owner }.choose(traced)
    }

    fn ways(&self, tool: &str, lines: &ChangedLines) -> &[Option<Way>] {
        self.ways[tool].get_or_init(|| {
            let codes: Vec<Code> = (0..self.tool(tool).anchors().len()).map(|site| self.code(tool, site)).collect();
            let mut ways = Vec::new();
            for line in &lines.all {
                let places = line.tokens.clone().map(|token| Place { file: line.file, token });
                let found = places.flat_map(|place| codes.iter().filter_map(move |code| code.tokens.get(&place)));
                ways.push(found.min_by_key(|way| (!way.runs, way.calls)).copied());
            }
            ways
        })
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
