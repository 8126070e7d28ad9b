//! Gathers the tokens that a tool's code reaches by name, without those of other tools.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};

use super::super::definitions::{Defines, Definition};
use super::super::project::{Place, Project, Region};
use super::super::resolve::may_refer;
use super::super::syntax::{Kind, Syntax};
use super::callees::{definition, referents};
use super::entrances::Entrance;
use super::statements::returned;

const MAX_CALLS: usize = 6;
/// How many definitions are read for one tool, nearest first.
const MAX_REGIONS: usize = 400;
/// The methods of a type that run though nothing names them.
const IMPLICIT: [&str; 4] = ["constructor", "__init__", "__post_init__", "toJSON"];

/// How a token is reached.
#[derive(Clone, Copy, Default)]
pub struct Way {
    /// The number of names followed out of running code. The handler itself has 0.
    pub calls: usize,
    /// Whether it is run by a call of the tool, rather than to register it.
    pub runs: bool,
}

#[derive(Default)]
pub struct Code {
    pub tokens: BTreeMap<Place, Way>,
    /// What each word refers to.
    pub referents: HashMap<Place, Vec<Region>>,
}

struct Walk<'a> {
    project: &'a Project,
    /// The end of each span of another tool, by its start.
    foreign: HashMap<Place, usize>,
    pending: VecDeque<(Region, Way)>,
    code: Code,
}

impl Code {
    /// `all` has the entrances of every tool of the server.
    pub fn reached(project: &Project, own: &[Entrance], all: &[Entrance]) -> Self {
        let holds_own = |Region { file, span }: &Region| {
            own.iter().any(|own| {
                own.region.file == *file && span.start <= own.region.span.start && own.region.span.end <= span.end
            })
        };
        let mut foreign = HashMap::new();
        for Entrance { region, .. } in all.iter().filter(|other| !other.is_shared && !holds_own(&other.region)) {
            let end = foreign.entry(Place { file: region.file, token: region.span.start }).or_default();
            *end = region.span.end.max(*end);
        }
        let pending = own.iter().map(|own| (own.region.clone(), Way { calls: 0, runs: own.runs })).collect();
        let mut walk = Walk { project, foreign, pending, code: Self::default() };
        let mut seen = HashSet::new();
        while let Some((region, way)) = walk.pending.pop_front()
            && seen.len() < MAX_REGIONS
        {
            let is_new = !walk.code.has(Place { file: region.file, token: region.span.start }) || way.calls == 0;
            if is_new && seen.insert(region.clone()) {
                walk.read(&region, way);
            }
        }
        walk.code
    }

    pub fn has(&self, place: Place) -> bool {
        self.tokens.contains_key(&place)
    }
}

impl Walk<'_> {
    fn read(&mut self, region: &Region, way: Way) {
        let Region { file, span } = region;
        let outline = self.project.file(*file);
        let syntax = &outline.syntax;
        // A type that running code names is not thereby run, unlike a class that is the tool.
        let is_type =
            way.runs && definition(self.project, region).is_some_and(|defined| defined.defines == Defines::Type);
        let (mut token, mut runs_until) = (span.start, 0);
        while token < span.end {
            let place = Place { file: *file, token };
            let method =
                outline.definition_at(token).filter(|defined| is_type && is_idle_method(syntax, defined, token));
            let skipped = self.foreign.get(&place).copied().or(method.map(|method| method.span.end));
            if let Some(end) = skipped.filter(|_| token > span.start || way.calls == 0) {
                token = end;
                continue;
            }
            if outline.bodies.contains(&token) {
                runs_until = runs_until.max(syntax.partner(token) + 1);
            }
            runs_until = runs_until
                .max(returned(outline, token).filter(|_| syntax.kind(token) == Kind::Arrow).map_or(0, |span| span.end));
            let way = Way { runs: (way.runs && !is_type) || token < runs_until, ..way };
            if !self.code.has(place) {
                self.code.tokens.insert(place, way);
                self.follow(place, way, region);
            }
            token += 1;
        }
    }

    fn follow(&mut self, place: Place, way: Way, within: &Region) {
        let outline = self.project.file(place.file);
        let (syntax, at) = (&outline.syntax, place.token);
        if !matches!(syntax.kind(at), Kind::Word | Kind::Text) || !may_refer(syntax, at) || way.calls >= MAX_CALLS {
            return;
        }
        let is_key = syntax.pair(&syntax.entry(at).span).is_some_and(|(key, _)| key == at) || outline.is_field_name(at);
        if is_key || outline.definition_at(at).is_some_and(|defined| defined.name == at) {
            return;
        }
        let mut found = referents(self.project, place);
        // Another tool's function is this one's code only if this one calls it.
        let is_called = way.runs && syntax.kind(at + 1) == Kind::Open(b'(');
        found.retain(|to| is_called || !self.foreign.contains_key(&Place { file: to.file, token: to.span.start }));
        for region in &found {
            let is_inside = region.file == within.file && within.span.contains(&region.span.start);
            let is_type = definition(self.project, region).is_some_and(|defined| defined.defines == Defines::Type);
            match way.runs || way.calls > 0 {
                _ if is_inside => {}
                true => self.pending.push_back((region.clone(), Way { calls: way.calls + 1, runs: true })),
                false => self.pending.push_front((region.clone(), Way { calls: 0, runs: is_type })),
            }
        }
        if !found.is_empty() {
            self.code.referents.insert(place, found);
        }
    }
}

/// Whether a method starts here that only a call by name would run. A decorator may make it a serialiser.
fn is_idle_method(syntax: &Syntax, defined: &Definition, at: usize) -> bool {
    let is_hook = syntax.kind(at) == Kind::Mark(b'@') && !matches!(syntax.word(at + 1), "staticmethod" | "classmethod");
    defined.defines == Defines::Function
        && defined.span.start == at
        && !is_hook
        && !IMPLICIT.contains(&syntax.text(defined.name))
}
