//! Follows a value back through variables, calls and parameters to the code that it comes from.

use std::collections::{BTreeSet, HashSet};

use super::super::definitions::{self, Defines};
use super::super::project::{Place, Project, Region};
use super::super::syntax::{Kind, Span, Syntax, alike, fold};
use super::callees::definition;
use super::code::Code;
use super::statements::{production, returned, write};

/// How many variables and calls a value is followed through.
const MAX_STEPS: usize = 8;
const MAX_VISITS: usize = 4_000;

pub struct Flow<'a> {
    project: &'a Project,
    code: &'a Code,
    /// If set, the value of any other key is left out.
    keys: Option<&'a [String]>,
    /// The brackets of the calls that led here, innermost last.
    calls: Vec<Place>,
    visited: HashSet<(Region, Option<Place>)>,
    pub tokens: BTreeSet<Place>,
}

impl<'a> Flow<'a> {
    pub fn new(project: &'a Project, code: &'a Code, keys: Option<&'a [String]>) -> Self {
        Self { project, code, keys, calls: Vec::new(), visited: HashSet::new(), tokens: BTreeSet::new() }
    }

    /// Starts from all that the handler returns.
    pub fn of_result(mut self) -> Self {
        for (&Place { file, token }, _) in self.code.tokens.iter().filter(|(_, way)| way.calls == 0 && way.runs) {
            let outline = self.project.file(file);
            let is_callback = outline.syntax.kind(token) == Kind::Arrow
                && self.code.tokens.get(&Place { file, token: token - 1 }).is_some_and(|way| way.runs);
            if let Some(span) = returned(outline, token).filter(|_| !is_callback) {
                self.follow(Region { file, span }, 0);
            }
        }
        self
    }

    pub fn follow(&mut self, region: Region, steps: usize) {
        let is_open = steps <= MAX_STEPS && self.visited.len() < MAX_VISITS;
        if is_open && self.visited.insert((region.clone(), self.calls.last().copied())) {
            self.value(region.file, &region.span, steps);
        }
    }

    fn value(&mut self, file: usize, span: &Span, steps: usize) {
        let outline = self.project.file(file);
        let syntax = &outline.syntax;
        let mut skipped = 0;
        for token in syntax.spine(span) {
            let place = Place { file, token };
            if token < skipped || !self.code.has(place) {
                continue;
            }
            let key = if syntax.kind(token) == Kind::Open(b'[') { token + 1 } else { token };
            if let Some(other) = self.other_key(syntax, key) {
                skipped = other.end;
                continue;
            }
            self.tokens.insert(place);
            match syntax.kind(token) {
                Kind::Open(_) if outline.bodies.contains(&token) => {
                    self.returns(file, token..syntax.partner(token), steps)
                }
                Kind::Open(b'(') if self.enters(Place { file, token: token - 1 }, steps) => {}
                Kind::Open(_) => {
                    let selects = self.only_selects(place);
                    for child in syntax.children(token) {
                        let is_plain =
                            syntax.spine(&child).all(|at| !matches!(syntax.kind(at), Kind::Arrow | Kind::Open(b'{')));
                        if !(selects && is_plain) {
                            self.value(file, &child, steps);
                        }
                    }
                }
                Kind::Word if syntax.kind(token + 1) != Kind::Open(b'(') => self.variable(place, steps),
                _ => {}
            }
        }
    }

    fn other_key(&self, syntax: &Syntax, at: usize) -> Option<Span> {
        let key = syntax.text(at);
        let is_wanted = fold(key).starts_with("structured") || self.keys?.iter().any(|wanted| alike(wanted, key));
        production(syntax, at).filter(|_| !is_wanted && matches!(syntax.kind(at), Kind::Word | Kind::Text))
    }

    /// The arguments in `rows.slice(0, limit)` and `rows[index]` choose among values, and make none.
    fn only_selects(&self, Place { file, token }: Place) -> bool {
        let syntax = &self.project.file(file).syntax;
        let is_method =
            syntax.kind(token) == Kind::Open(b'(') && syntax.kind(token.saturating_sub(2)) == Kind::Mark(b'.');
        if !is_method {
            let follows_value =
                matches!(syntax.kind(token - 1), Kind::Word | Kind::Close) && syntax.word(token - 1) != "return";
            return syntax.kind(token) == Kind::Open(b'[') && follows_value;
        }
        let receiver = Place { file, token: token - 3 };
        let adds = matches!(
            syntax.callee(token),
            "push" | "append" | "extend" | "update" | "concat" | "add" | "insert" | "unshift"
        );
        // `this.db.all(query)` and `await fs.readFile(path)` bring their value from elsewhere.
        let is_member = syntax.kind(receiver.token.saturating_sub(1)) == Kind::Mark(b'.');
        let is_awaited =
            syntax.word(receiver.token.saturating_sub(1)) == "await" && syntax.word(receiver.token) != "Promise";
        !adds
            && (is_member
                || is_awaited
                || syntax.kind(receiver.token) == Kind::Close
                || !self.writes(receiver).is_empty())
    }

    /// Follows the results of the functions that the word names, if it names any.
    fn enters(&mut self, name: Place, steps: usize) -> bool {
        let (project, code) = (self.project, self.code);
        let functions: Vec<_> =
            code.referents.get(&name).into_iter().flatten().filter(|to| is_function(project, to)).collect();
        self.calls.push(Place { token: name.token + 1, ..name });
        for Region { file, span } in &functions {
            self.returns(*file, span.clone(), steps + 1);
        }
        self.calls.pop();
        !functions.is_empty()
    }

    fn returns(&mut self, file: usize, function: Span, steps: usize) {
        let outline = self.project.file(file);
        let mut at = function.start;
        while at < function.end {
            match returned(outline, at).filter(|span| !span.is_empty()) {
                Some(span) => {
                    at = span.end;
                    self.follow(Region { file, span }, steps);
                }
                None => at += 1,
            }
        }
    }

    fn variable(&mut self, place: Place, steps: usize) {
        let syntax = &self.project.file(place.file).syntax;
        let is_key = syntax.pair(&syntax.entry(place.token).span).is_some_and(|(key, _)| key == place.token);
        if is_key || steps >= MAX_STEPS {
            return;
        }
        let is_member = syntax.kind(place.token - 1) == Kind::Mark(b'.');
        let writes = if is_member { Vec::new() } else { self.writes(place) };
        let is_local = !writes.is_empty();
        for span in writes {
            self.follow(Region { file: place.file, span }, steps + 1);
        }
        if is_local || (!is_member && self.argument(place, steps)) {
            return;
        }
        for region in self.code.referents.get(&place).into_iter().flatten() {
            match definition(self.project, region).map(|defined| defined.defines) {
                _ if is_function(self.project, region) => self.returns(region.file, region.span.clone(), steps + 1),
                Some(Defines::Type) => {}
                _ => self.follow(region.clone(), steps + 1),
            }
        }
    }

    /// The statements that write a local variable, in the nearest function that has any.
    fn writes(&self, Place { file, token }: Place) -> Vec<Span> {
        let outline = self.project.file(file);
        let syntax = &outline.syntax;
        let name = syntax.word(token);
        let in_body = |body: usize| {
            let uses = outline.occurrences(name).filter(|at| (body..syntax.partner(body)).contains(at));
            let own = uses.filter(|&token| syntax.word(token) == name && self.code.has(Place { file, token }));
            Some(own.filter_map(|at| write(syntax, at)).collect::<Vec<_>>()).filter(|writes| !writes.is_empty())
        };
        let bodies = syntax.ancestors(token).filter(|group| !name.is_empty() && outline.bodies.contains(group));
        bodies.into_iter().find_map(in_body).unwrap_or_default()
    }

    /// Follows a parameter to what the call that led here passes for it.
    fn argument(&mut self, Place { file, token }: Place, steps: usize) -> bool {
        let outline = self.project.file(file);
        let syntax = &outline.syntax;
        let name = syntax.word(token);
        let position = |at: usize| {
            let signature = definitions::signature(syntax, syntax.entry(at), outline.definition_at(at))?;
            let mut own = syntax
                .children(signature.parameters)
                .filter(|child| !matches!(syntax.word(child.end - 1), "self" | "cls"));
            own.position(|child| child.into_iter().any(|at| syntax.word(at) == name))
        };
        let Some(position) = [token].into_iter().chain(syntax.ancestors(token)).find_map(position) else {
            return false;
        };
        if let Some(call) = self.calls.pop() {
            let caller = &self.project.file(call.file).syntax;
            let passed = caller.value(call.token, name).or_else(|| caller.children(call.token).nth(position));
            passed.into_iter().for_each(|span| self.follow(Region { file: call.file, span }, steps));
            self.calls.push(call);
        }
        true
    }
}

pub fn is_function(project: &Project, region: &Region) -> bool {
    let syntax = &project.file(region.file).syntax;
    definitions::signature(syntax, syntax.entry(region.span.start), definition(project, region)).is_some()
}
