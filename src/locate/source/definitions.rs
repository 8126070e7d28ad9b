//! Finds the types, functions and constants that a file defines.

use super::syntax::{BLOCK, Entry, Kind, Language, Span, Syntax};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Defines {
    Type,
    Function,
    Value,
}

/// Words that make `word (…) {…}` a statement and not a method.
const STATEMENTS: [&str; 10] = ["if", "else", "for", "foreach", "while", "switch", "try", "catch", "return", "new"];

#[derive(Clone, Debug)]
pub struct Definition {
    pub defines: Defines,
    /// The token of its name.
    pub name: usize,
    pub span: Span,
}

pub fn keyword(word: &[u8]) -> Option<Defines> {
    match word {
        b"type" | b"class" | b"struct" | b"interface" | b"record" | b"enum" => Some(Defines::Type),
        b"func" | b"function" | b"fn" | b"fun" | b"def" => Some(Defines::Function),
        b"const" | b"let" | b"var" | b"val" => Some(Defines::Value),
        _ => None,
    }
}

/// What the entry defines, if anything.
pub fn read(syntax: &Syntax, entry: &Entry) -> Option<Definition> {
    let holds_statements = match syntax.kind(entry.group) {
        Kind::Open(b'{' | BLOCK) => true,
        _ => syntax.language == Language::Go && matches!(syntax.callee(entry.group), "var" | "const" | "type"),
    };
    if !holds_statements || syntax.language.is_data() {
        return None;
    }
    let bare = syntax.bare(&entry.span);
    let (defines, name) = by_keyword(syntax, &bare).or_else(|| by_form(syntax, entry, &bare))?;
    Some(Definition { defines, name, span: entry.span.clone() })
}

fn by_keyword(syntax: &Syntax, bare: &[usize]) -> Option<(Defines, usize)> {
    let mut defines = None;
    for &at in bare {
        match syntax.kind(at) {
            Kind::Word => match (keyword(syntax.word(at).as_bytes()), defines) {
                (Some(found), _) => defines = Some(found),
                // In Java and C#, a type stands between `const` and the name.
                (None, Some(Defines::Value)) if syntax.language.is_type_first() => return None,
                (None, Some(defines)) if syntax.word(at) != "mut" => return Some((defines, at)),
                _ => {}
            },
            // A Rust visibility, or a Go receiver.
            Kind::Open(b'(') if matches!(syntax.word(at - 1), "pub" | "func") => {}
            _ => break,
        }
    }
    None
}

fn by_form(syntax: &Syntax, entry: &Entry, bare: &[usize]) -> Option<(Defines, usize)> {
    let (&first, &last) = (bare.first()?, bare.last()?);
    if syntax.kind(first) != Kind::Word || STATEMENTS.contains(&syntax.word(first)) {
        return None;
    }
    if syntax.language == Language::Go && syntax.callee(entry.group) == "type" {
        return Some((Defines::Type, first));
    }
    let mut name = first;
    for &at in bare {
        match syntax.kind(at) {
            Kind::Word if syntax.language != Language::Go => name = at,
            Kind::Word | Kind::Open(b'<' | b'[') | Kind::Mark(b'?') => {}
            Kind::Mark(b'.') if syntax.language.is_type_first() => {}
            Kind::Mark(b'=' | b':') => {
                let assigns = bare.iter().any(|&at| syntax.kind(at) == Kind::Mark(b'='));
                return assigns.then_some((Defines::Value, name));
            }
            Kind::Open(b'(') => {
                let has_methods = syntax.language.is_type_first() || syntax.language == Language::Script;
                let has_body =
                    syntax.kind(last) == Kind::Open(b'{') || bare.iter().any(|&at| syntax.kind(at) == Kind::Arrow);
                return (has_methods && has_body).then_some((Defines::Function, name));
            }
            _ => break,
        }
    }
    None
}

/// The parts of a function, named or not.
pub struct Signature {
    pub parameters: usize,
    pub result: Span,
    pub body: Option<usize>,
}

pub fn signature(syntax: &Syntax, entry: &Entry, defined: Option<&Definition>) -> Option<Signature> {
    let named = defined.filter(|defined| defined.defines == Defines::Function);
    let is_parameters = |&at: &usize| {
        syntax.kind(at) == Kind::Open(b'(')
            && match named {
                Some(function) => at > function.name,
                None => {
                    matches!(syntax.word(at - 1), "func" | "function" | "async")
                        || syntax.kind(syntax.partner(at) + 1) == Kind::Arrow
                }
            }
    };
    let parameters = syntax.spine(&entry.span).find(is_parameters)?;
    let after = syntax.partner(parameters) + 1..entry.span.end;
    let is_body = |&at: &usize| matches!(syntax.kind(at), Kind::Open(b'{' | BLOCK));
    let body = syntax.spine(&after).filter(is_body).last();
    let result = match named {
        Some(function) if syntax.language.is_type_first() => syntax.bare(&entry.span)[0]..function.name,
        Some(_) => after.start..body.unwrap_or(after.start),
        None => {
            let arrow = syntax.spine(&after).find(|&at| syntax.kind(at) == Kind::Arrow);
            after.start..arrow.or(body).unwrap_or(after.start)
        }
    };
    Some(Signature { parameters, result, body })
}
