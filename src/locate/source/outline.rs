//! What one file declares.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap, HashSet};

use super::definitions::{self, Defines, Definition};
use super::shapes::{Form, Shape};
use super::syntax::{Entry, Kind, Language, MAX_HEAD, Span, Syntax, alike, fold};
use super::{Side, sides, words};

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
    /// Rust's test modules, or the whole of a suite or a snapshot.
    tests: Vec<Span>,
    /// The words and strings outside tests, by their hash.
    occurrences: OnceCell<Vec<(u32, usize)>>,
}

impl Outline {
    pub fn new(syntax: Syntax) -> Self {
        let mut outline = Self {
            syntax,
            definitions: BTreeMap::new(),
            by_name: HashMap::new(),
            shapes: BTreeMap::new(),
            bodies: HashSet::new(),
            sides: HashMap::new(),
            imports: HashMap::new(),
            tests: Vec::new(),
            occurrences: OnceCell::new(),
        };
        if is_suite(&outline.syntax) || is_snapshot(&outline.syntax) {
            outline.tests.push(outline.syntax.all());
        }
        for index in 0..outline.syntax.entries().len() {
            let entry = outline.syntax.entries()[index].clone();
            if outline.is_test(entry.span.start) {
                continue;
            }
            if is_test_item(&outline.syntax, &entry.span) {
                outline.tests.push(entry.span);
            } else {
                outline.read(&entry);
            }
        }
        outline.add_constant_keys();
        outline
    }

    /// A written schema may give a key as the name of a constant.
    fn add_constant_keys(&mut self) {
        let mut shapes = std::mem::take(&mut self.shapes);
        let syntax = &self.syntax;
        let written = shapes.values_mut().filter(|shape| shape.form == Form::Schema);
        for field in written.flat_map(|shape| &mut shape.fields) {
            let is_literal = syntax.kind(field.name) == Kind::Text
                || (syntax.language == Language::Script && syntax.entry(field.name).span == field.span);
            if !is_literal && let Some(constant) = self.in_scope(field.name) {
                let last = constant.span.end - 1;
                field.keys.extend((syntax.kind(last) == Kind::Text).then(|| syntax.text(last).to_owned()));
            }
        }
        self.shapes = shapes;
    }

    fn read(&mut self, entry: &Entry) {
        let syntax = &self.syntax;
        let span = &entry.span;
        if is_import(syntax, span) {
            for at in span.clone().filter(|&at| syntax.kind(at) == Kind::Word) {
                self.imports.entry(syntax.text(at).to_owned()).or_insert(span.clone());
            }
            return;
        }
        let defined = definitions::read(syntax, entry);
        let signature = definitions::signature(syntax, entry, defined.as_ref());
        let sides = self.sides_in(entry, defined.as_ref());
        self.sides.extend(sides);
        for at in syntax.spine(span).filter(|&at| matches!(syntax.kind(at), Kind::Open(_))) {
            let shape = Shape::read(syntax, at, defined.as_ref(), signature.as_ref());
            self.shapes.extend(shape.map(|shape| (at, shape)));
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

    fn sides_in(&self, entry: &Entry, defined: Option<&Definition>) -> Vec<(usize, Side)> {
        let syntax = &self.syntax;
        let mut marks = Vec::new();
        let name = defined.map(|defined| defined.name);
        // A field may be called `input` without being the tool's, and so may a variable.
        let is_schema =
            |&at: &usize| ["schema", "schemas", "shape"].iter().any(|end| fold(syntax.text(at)).ends_with(end));
        let key = syntax.pair(&entry.span).map(|(key, _)| key);
        let label = key.filter(|&key| !self.is_field_name(key) && name.is_none()).or(name.filter(is_schema));
        let mut side = label.and_then(|at| sides::introduced_by(syntax.text(at)));
        for at in syntax.spine(&entry.span) {
            let called = match syntax.kind(at) {
                // `tool.OutputSchema = …`
                Kind::Mark(b'=') if syntax.kind(at.saturating_sub(2)) == Kind::Mark(b'.') => {
                    side = side.or(sides::introduced_by(syntax.word(at - 1)));
                    None
                }
                Kind::Open(_) if name != Some(at - 1) => sides::introduced_by(syntax.callee(at)),
                _ => None,
            };
            marks.extend(side.or(called).map(|side| (at, side)));
        }
        marks
    }

    /// The words and strings outside tests that spell this name in any way, in order.
    pub fn occurrences(&self, name: &str) -> impl Iterator<Item = usize> {
        let syntax = &self.syntax;
        let all = self.occurrences.get_or_init(|| {
            let mut all: Vec<_> = syntax
                .all()
                .filter(|&at| matches!(syntax.kind(at), Kind::Word | Kind::Text) && !self.is_test(at))
                .map(|at| (words::hash(syntax.tail(at).as_bytes()), at))
                .collect();
            all.sort_unstable();
            all
        });
        let hash = words::hash(name.as_bytes());
        all[all.partition_point(|(other, _)| *other < hash)..]
            .iter()
            .take_while(move |(other, _)| *other == hash)
            .map(|(_, at)| *at)
            .filter(move |&at| alike(syntax.tail(at), name))
    }

    pub fn is_test(&self, at: usize) -> bool {
        let next = self.tests.partition_point(|span| span.end <= at);
        self.tests.get(next).is_some_and(|span| span.contains(&at))
    }

    /// Whether the token names a field that has a type or a value beside it.
    pub fn is_field_name(&self, at: usize) -> bool {
        let entry = self.syntax.entry(at);
        let fields = self.shapes.get(&entry.group).map_or(&[][..], |shape| &shape.fields);
        entry.span.len() > 1 && fields.binary_search_by_key(&at, |field| field.name).is_ok()
    }

    /// The definition that the token's own entry makes.
    pub fn definition_at(&self, at: usize) -> Option<&Definition> {
        self.definitions.get(&self.syntax.entry(at).span.start)
    }

    /// The first definitions of a name, and those around a token. Generated code may have thousands.
    fn definitions(&self, name: &str, at: usize) -> impl Iterator<Item = &Definition> + use<'_> {
        let starts = self.by_name.get(name).map_or(&[][..], Vec::as_slice);
        let (first, rest) = starts.split_at(starts.len().min(MAX_HEAD));
        let near = rest.partition_point(|&start| start < at).saturating_sub(MAX_HEAD / 2);
        first.iter().chain(rest[near..].iter().take(MAX_HEAD)).map(|start| &self.definitions[start])
    }

    /// The definitions of a name that other functions can see.
    pub fn shared(&self, name: &str) -> impl Iterator<Item = &Definition> + use<'_> {
        self.definitions(name, 0).filter(|defined| {
            let mut groups = self.syntax.ancestors(defined.name);
            !groups.any(|group| self.bodies.contains(&group))
        })
    }

    /// The definition that the word at `at` refers to by lexical scope.
    pub fn in_scope(&self, at: usize) -> Option<&Definition> {
        let syntax = &self.syntax;
        self.definitions(syntax.text(at), at)
            .filter_map(|defined| {
                let group = syntax.entry(defined.name).group;
                // A field of a class does not hide the type or constant of the same name.
                let is_field = defined.defines == Defines::Value
                    && syntax.language == Language::Python
                    && self.shapes.contains_key(&group);
                let sees = (group..syntax.partner(group)).contains(&at) && !is_field;
                sees.then_some(((group, defined.defines == Defines::Type, defined.name <= at), defined))
            })
            .max_by_key(|(rank, _)| *rank)
            .map(|(_, defined)| defined)
    }

    /// The statement that imports a name.
    pub fn import(&self, name: &str) -> Option<&Span> {
        self.imports.get(name)
    }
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
    syntax.language == Language::Rust && syntax.word(span.start + 2) == "cfg" && syntax.word(span.start + 4) == "test"
}

/// A suite names tools and may hold schemas, but it is a test. So is a file with canned replies.
fn is_suite(syntax: &Syntax) -> bool {
    syntax.language.is_data()
        && syntax.entries().iter().any(|entry| {
            let stands_beside = |keys: &[&str]| {
                syntax.children(entry.group).take(MAX_HEAD).any(|child| keys.contains(&syntax.text(child.start)))
            };
            match syntax.text(entry.span.start) {
                "tool" => stands_beside(&["server", "name"]),
                "outputSchema" => stands_beside(&["result", "error", "response"]),
                key => matches!(key, "structuredContent" | "isError"),
            }
        })
}

/// A snapshot records what a server listed. Editing it changes nothing in the server.
fn is_snapshot(syntax: &Syntax) -> bool {
    let keys = || syntax.children(1).map(|child| syntax.text(child.start));
    syntax.language == Language::Json && syntax.kind(1) == Kind::Open(b'{') && keys().eq(["version", "servers"])
}
