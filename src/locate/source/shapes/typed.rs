//! Reads the fields of structs, classes, records and parameter lists.

use super::super::definitions::{Defines, Definition, Signature};
use super::super::syntax::{BLOCK, Kind, Language, MAX_HEAD, Span, Syntax, fold};
use super::{Field, Form, Shape};

/// Annotations and options, folded, whose string replaces a field's name.
const RENAMES: [&str; 9] = [
    "rename",
    "serialize",
    "jsonproperty",
    "jsongetter",
    "jsonpropertyname",
    "jsonbproperty",
    "serializedname",
    "serialname",
    "name",
];
/// Options whose string is one more name: which one a schema lists depends on its mode.
const ALIASES: [&str; 3] = ["alias", "serializationalias", "validationalias"];
const INLINES: [&str; 2] = ["flatten", "JsonUnwrapped"];
const HIDES: [&str; 4] = ["skip", "JsonIgnore", "static", "ClassVar"];

pub fn read(
    syntax: &Syntax,
    group: usize,
    defined: Option<&Definition>,
    signature: Option<&Signature>,
) -> Option<Shape> {
    let mut shape = Shape::new(form(syntax, group, defined, signature)?);
    if let Some(defined) = defined.filter(|_| shape.form != Form::Parameters) {
        shape.bases = bases(syntax, defined, group);
    }
    for span in syntax.children(group) {
        if syntax.language == Language::Go {
            go_field(syntax, span, &mut shape);
        } else {
            field(syntax, span, &mut shape);
        }
    }
    Some(shape)
}

fn form(syntax: &Syntax, group: usize, defined: Option<&Definition>, signature: Option<&Signature>) -> Option<Form> {
    let is_body = matches!(syntax.kind(group), Kind::Open(b'{' | BLOCK));
    let owner = defined.filter(|defined| defined.defines == Defines::Type && defined.name < group);
    let keyword = owner.map(|owner| syntax.word(owner.name - 1));
    match syntax.language {
        Language::Go => (is_body && syntax.word(group - 1) == "struct").then_some(Form::Type),
        Language::Script if is_body => match keyword? {
            "interface" | "type" => Some(Form::Erased),
            _ => None,
        },
        Language::Rust if is_body => {
            let outer = syntax.entry(syntax.entry(group).group);
            let is_variant = syntax.spine(&outer.span).take(MAX_HEAD).any(|at| syntax.word(at) == "enum");
            (keyword == Some("struct") || is_variant).then_some(Form::Type)
        }
        Language::Python | Language::Java | Language::CSharp | Language::Kotlin => {
            if signature.is_some_and(|signature| signature.parameters == group) {
                return defined.map(|_| Form::Parameters);
            }
            let is_record = syntax.language != Language::Python && syntax.kind(group) == Kind::Open(b'(');
            (keyword? != "enum" && (is_body || is_record)).then_some(Form::Type)
        }
        _ => None,
    }
}

/// The names in a type's header: `(Base)`, `extends Base`, `: Base` and `= Base & {`.
fn bases(syntax: &Syntax, defined: &Definition, group: usize) -> Vec<usize> {
    let after = defined.name + 1;
    let header = match syntax.language {
        Language::Go | Language::Rust => return Vec::new(),
        Language::Python if syntax.kind(after) == Kind::Open(b'(') => after + 1..syntax.partner(after),
        _ => after..group,
    };
    syntax
        .spine(&header)
        .take(MAX_HEAD)
        .take_while(|&at| syntax.word(at) != "implements")
        .filter(|&at| syntax.word(at).starts_with(char::is_uppercase))
        .collect()
}

fn go_field(syntax: &Syntax, span: Span, shape: &mut Shape) {
    let last = span.end - 1;
    let tagged = syntax.kind(last) == Kind::Text;
    let tag = syntax.text(last).split_once("json:\"").filter(|_| tagged);
    let key = tag.and_then(|(_, rest)| rest.split([',', '"']).next()).filter(|key| !key.is_empty());
    let first = span.start + usize::from(syntax.kind(span.start) == Kind::Mark(b'*'));
    let name = syntax.path_end(first);
    // In `X, Y int`, the first name looks like an embedded type.
    let embedded = name + usize::from(tagged) == last && syntax.kind(span.end) != Kind::Mark(b',');
    match key {
        Some("-") => {}
        Some(key) => shape.fields.push(Field { keys: vec![key.to_owned()], respelled: false, name, span }),
        None if embedded => shape.bases.push(name),
        None if syntax.word(name).starts_with(char::is_uppercase) => {
            shape.fields.push(Field::exact(syntax, name, span));
        }
        None => {}
    }
}

fn field(syntax: &Syntax, span: Span, shape: &mut Shape) -> Option<()> {
    let bare = syntax.bare(&span);
    let name = field_name(syntax, &span, &bare)?;
    let lead = span.start..name;
    // The SDKs pass these in, and leave them out of the schema.
    if shape.form == Form::Parameters && ["self", "cls", "ctx"].contains(&syntax.word(name)) {
        return None;
    }
    let has = |words: &[&str]| lead.clone().any(|at| words.contains(&syntax.word(at)));
    if has(&HIDES) || HIDES.contains(&syntax.word(name + 2)) {
        return None;
    }
    if has(&INLINES) {
        let words = bare.iter().flat_map(|&at| at..=syntax.partner(at));
        shape.bases.extend(words.filter(|&at| syntax.word(at).starts_with(char::is_uppercase)));
        return None;
    }
    let mut field = Field::exact(syntax, name, span.clone());
    field.respelled = syntax.language != Language::Script;
    let mut renames = options(syntax, lead, &RENAMES);
    if let Some(rename) = renames.next() {
        field.keys = vec![rename];
        field.keys.extend(renames);
        field.respelled = false;
    }
    if syntax.language == Language::Python {
        field.keys.extend(options(syntax, span, &ALIASES));
    }
    shape.fields.push(field);
    Some(())
}

fn field_name(syntax: &Syntax, span: &Span, bare: &[usize]) -> Option<usize> {
    if syntax.language.is_type_first() {
        let ends = |&at: &usize| matches!(syntax.kind(at), Kind::Mark(b'=') | Kind::Open(b'{' | b'(') | Kind::Arrow);
        let end = bare.iter().position(ends).unwrap_or(bare.len());
        let [_, .., name] = bare[..end] else {
            return None;
        };
        let is_type = |&at: &usize| matches!(syntax.word(at), "class" | "record" | "enum" | "interface");
        // A getter counts when it is annotated with a key.
        let is_method = syntax.kind(name + 1) == Kind::Open(b'(')
            && options(syntax, span.start..name, &RENAMES[..RENAMES.len() - 1]).next().is_none();
        let is_field = !is_method && !bare[..end - 1].iter().any(is_type);
        return (is_field && syntax.kind(name) == Kind::Word).then_some(name);
    }
    if syntax.language == Language::Python
        && let Some(def) = bare.iter().find(|&&at| syntax.word(at) == "def")
    {
        return (span.start..*def).any(|at| syntax.word(at) == "computed_field").then_some(def + 1);
    }
    let mut name = None;
    for &at in bare {
        match syntax.kind(at) {
            Kind::Word if name.is_some() && syntax.language == Language::Python => return None,
            Kind::Word | Kind::Text => name = Some(at),
            Kind::Mark(b':') => return name,
            Kind::Mark(b'?') => {}
            Kind::Open(b'(') if syntax.word(at - 1) == "pub" => {}
            _ => return None,
        }
    }
    // A Python parameter needs no type.
    name.filter(|&at| syntax.kind(syntax.entry(at).group) == Kind::Open(b'('))
}

/// The strings in `word("…")`, `word = "…"` and `word(value = "…")`, for any of the words.
fn options(syntax: &Syntax, span: Span, words: &[&str]) -> impl Iterator<Item = String> {
    span.filter(|&at| syntax.kind(at) == Kind::Text)
        .filter(move |&at| {
            let word = match (syntax.kind(at - 1), syntax.word(at.saturating_sub(2))) {
                (Kind::Mark(b'='), "value") => syntax.callee(syntax.entry(at).group),
                (Kind::Mark(b'=') | Kind::Open(b'('), word) => word,
                _ => "",
            };
            words.contains(&fold(word).as_str())
        })
        .map(|at| syntax.text(at).to_owned())
}
