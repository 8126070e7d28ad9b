//! What one file declares.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::definitions::{self, Defines, Definition};
use super::shapes::Shape;
use super::syntax::{Entry, Kind, Language, Span, Syntax, fold};
use super::{Side, sides};

pub struct Outline {
    pub syntax: Syntax,
    /// By the first token of their entry.
    definitions: BTreeMap<usize, Definition>,
    by_name: HashMap<String, Vec<usize>>,
    /// By their opening bracket.
    pub shapes: BTreeMap<usize, Shape>,
    /// The opening brackets of function bodies.
    pub bodies: HashSet<usize>,
    /// The tokens and groups that lead to one side's schema.
    pub sides: HashMap<usize, Side>,
    /// For each name in an import, its statement.
    imports: HashMap<String, Span>,
    /// Rust keeps tests in the file that they test.
    tests: Vec<Span>,
}

impl Outline {
    pub fn new(syntax: Syntax) -> Self {
        let mut outline = Self {
            syntax: Syntax::parse("", syntax.language),
            definitions: BTreeMap::new(),
            by_name: HashMap::new(),
            shapes: BTreeMap::new(),
            bodies: HashSet::new(),
            sides: HashMap::new(),
            imports: HashMap::new(),
            tests: Vec::new(),
        };
        if is_suite(&syntax) {
            return outline;
        }
        for entry in syntax.entries() {
            if outline.is_test(entry.span.start) {
                continue;
            }
            if is_test_item(&syntax, &entry.span) {
                outline.tests.push(entry.span.clone());
            } else {
                outline.read(&syntax, entry);
            }
        }
        outline.syntax = syntax;
        outline
    }

    fn read(&mut self, syntax: &Syntax, entry: &Entry) {
        let span = &entry.span;
        if is_import(syntax, span) {
            for at in span.clone().filter(|&at| syntax.kind(at) == Kind::Word) {
                self.imports
                    .entry(syntax.text(at).to_owned())
                    .or_insert(span.clone());
            }
            return;
        }
        let defined = definitions::read(syntax, entry);
        let signature = definitions::signature(syntax, entry, defined.as_ref());
        // A field may be called `input` without being the tool's.
        let is_field =
            self.shapes.contains_key(&entry.group) && syntax.language != Language::Python;
        let key = syntax.pair(span).map(|(key, _)| key).filter(|_| !is_field);
        let label = key.or(defined.as_ref().map(|defined| defined.name));
        let mut side = label
            .map(|at| syntax.text(at))
            .filter(|label| {
                key.is_some()
                    || ["schema", "shape"]
                        .iter()
                        .any(|end| fold(label).ends_with(end))
            })
            .and_then(sides::introduced_by);
        for at in syntax.spine(span) {
            if syntax.kind(at) == Kind::Mark(b'=') {
                side = side.or_else(|| assigned_side(syntax, at));
            }
            let mut here = side;
            if let Kind::Open(_) = syntax.kind(at) {
                here = here.or_else(|| {
                    sides::introduced_by(syntax.callee(at)).filter(|_| {
                        defined
                            .as_ref()
                            .is_none_or(|defined| defined.name + 1 != at)
                    })
                });
                if let Some(shape) = Shape::read(syntax, at, defined.as_ref(), signature.as_ref()) {
                    self.shapes.insert(at, shape);
                }
            }
            self.sides.extend(here.map(|side| (at, side)));
        }
        if let Some(signature) = signature {
            self.bodies.extend(signature.body);
            self.sides.insert(signature.parameters, Side::Input);
            for at in syntax.spine(&signature.result) {
                self.sides.entry(at).or_insert(Side::Output);
            }
        }
        if let Some(defined) = defined {
            let name = syntax.text(defined.name).to_owned();
            self.by_name.entry(name).or_default().push(span.start);
            self.definitions.insert(span.start, defined);
        }
    }

    pub fn is_test(&self, at: usize) -> bool {
        let next = self.tests.partition_point(|span| span.end <= at);
        self.tests.get(next).is_some_and(|span| span.contains(&at))
    }

    /// The definition that the token's own entry makes.
    pub fn definition_at(&self, at: usize) -> Option<&Definition> {
        self.definitions.get(&self.syntax.entry(at).span.start)
    }

    pub fn definitions(&self, name: &str) -> impl Iterator<Item = &Definition> + use<'_> {
        let starts = self.by_name.get(name).into_iter().flatten();
        starts.map(|start| &self.definitions[start])
    }

    /// The definitions of a name that other functions can see.
    pub fn shared(&self, name: &str) -> impl Iterator<Item = &Definition> + use<'_> {
        self.definitions(name).filter(|defined| {
            let mut groups = self.syntax.ancestors(defined.name);
            !groups.any(|group| self.bodies.contains(&group))
        })
    }

    /// The definition that the word at `at` refers to by lexical scope.
    pub fn in_scope(&self, at: usize) -> Option<&Definition> {
        let syntax = &self.syntax;
        self.definitions(syntax.text(at))
            .filter_map(|defined| {
                let group = syntax.entry(defined.name).group;
                // A field of a class does not hide the type or constant of the same name.
                let is_field = defined.defines == Defines::Value
                    && syntax.language == Language::Python
                    && self.shapes.contains_key(&group);
                let sees = (group..syntax.partner(group)).contains(&at) && !is_field;
                sees.then_some((
                    (group, defined.defines == Defines::Type, defined.name <= at),
                    defined,
                ))
            })
            .max_by_key(|(rank, _)| *rank)
            .map(|(_, defined)| defined)
    }

    /// The statement that imports a name.
    pub fn import(&self, name: &str) -> Option<&Span> {
        self.imports.get(name)
    }
}

/// `tool.OutputSchema = …`
fn assigned_side(syntax: &Syntax, equals: usize) -> Option<Side> {
    let is_member = syntax.kind(equals.saturating_sub(2)) == Kind::Mark(b'.');
    is_member.then(|| sides::introduced_by(syntax.word(equals - 1)))?
}

fn is_import(syntax: &Syntax, span: &Span) -> bool {
    let start = span.start + usize::from(syntax.word(span.start) == "pub");
    let is_call = matches!(syntax.kind(start + 1), Kind::Mark(b':' | b'='));
    match syntax.word(start) {
        "import" => !is_call,
        "from" => syntax.language == Language::Python,
        "use" => syntax.language == Language::Rust,
        "const" => syntax.spine(span).any(|at| syntax.word(at) == "require"),
        _ => false,
    }
}

fn is_test_item(syntax: &Syntax, span: &Span) -> bool {
    syntax.language == Language::Rust
        && syntax.word(span.start + 2) == "cfg"
        && syntax.word(span.start + 4) == "test"
}

/// A suite names tools and may hold schemas, but it is a test.
fn is_suite(syntax: &Syntax) -> bool {
    syntax.language.is_data()
        && syntax.entries().iter().any(|entry| {
            syntax.text(entry.span.start) == "tool"
                && syntax
                    .children(entry.group)
                    .take(16)
                    .any(|child| syntax.text(child.start) == "server")
        })
}
