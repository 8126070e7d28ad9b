//! Recognises returns, writes to a variable, and the places that give a key its value.

use super::super::outline::Outline;
use super::super::syntax::{BLOCK, Kind, Language, MAX_HEAD, Span, Syntax, alike};

const ASSIGN: Kind = Kind::Mark(b'=');
const DOT: Kind = Kind::Mark(b'.');
const LOGGERS: [&str; 9] = ["console", "log", "logger", "logging", "slog", "print", "println", "eprintln", "tracing"];

/// From a token to the end of its statement, which may hold commas.
pub fn rest(syntax: &Syntax, at: usize) -> Span {
    let end = syntax.partner(syntax.entry(at).group);
    at..syntax.spine(&(at..end)).find(|&next| syntax.kind(next) == Kind::Separator).unwrap_or(end)
}

/// What is returned from here: by `return`, by an arrow with no block, or by the end of a Rust body.
pub fn returned(outline: &Outline, at: usize) -> Option<Span> {
    let syntax = &outline.syntax;
    let entry = syntax.entry(at);
    match syntax.language {
        _ if syntax.word(at) == "return" => Some(rest(syntax, at)),
        Language::Script if syntax.kind(at) == Kind::Arrow && syntax.kind(at + 1) != Kind::Open(b'{') => {
            Some(at..entry.span.end)
        }
        Language::Rust if entry.span == (at..syntax.partner(entry.group)) && outline.bodies.contains(&entry.group) => {
            Some(entry.span.clone())
        }
        _ => None,
    }
}

/// The statement, if it declares the variable at this token, assigns to it or to a part, or calls its method.
pub fn write(syntax: &Syntax, at: usize) -> Option<Span> {
    let entry = syntax.entry(at);
    if syntax.kind(at - 1) == DOT {
        return None;
    }
    // `const {a, b} = …`
    if syntax.kind(syntax.partner(entry.group) + 1) == ASSIGN && is_declaring(syntax.word(entry.group - 1)) {
        return Some(rest(syntax, entry.group));
    }
    let mut statement = rest(syntax, at);
    let is_statement = matches!(syntax.kind(entry.group), Kind::Open(b'{' | BLOCK));
    let assigns = || {
        let mut ahead = syntax.spine(&statement).take(MAX_HEAD);
        ahead
            .find(|&next| matches!(syntax.kind(next), ASSIGN | Kind::Mark(b'~')))
            .is_some_and(|next| syntax.kind(next) == ASSIGN)
    };
    let leads = entry.span.start == at || syntax.kind(at - 1) == Kind::Mark(b':') || syntax.language.is_type_first();
    let calls = entry.span.start == at && syntax.kind(at + 1) == DOT && syntax.kind(at - 1) != Kind::Mark(b',');
    if !is_declaring(syntax.word(at - 1)) && !(is_statement && (calls || (leads && assigns()))) {
        return None;
    }
    // The block of a loop is no part of its variable's value.
    let opening = syntax.partner(statement.end - 1);
    let is_loop = syntax.spine(&statement).any(|at| matches!(syntax.word(at), "in" | "range"));
    if is_loop && matches!(syntax.kind(opening), Kind::Open(b'{' | BLOCK)) {
        statement.end = opening;
    }
    Some(statement)
}

fn is_declaring(word: &str) -> bool {
    matches!(word, "const" | "let" | "var" | "val" | "mut" | "for" | "del" | "delete")
}

/// If the token is a key that gets a value here, the code from it to the end of that value.
pub fn production(syntax: &Syntax, at: usize) -> Option<Span> {
    let entry = syntax.entry(at);
    let after_group = syntax.partner(entry.group) + 1;
    let is_first = entry.span.start == at;
    match (syntax.kind(entry.group), syntax.kind(at + 1)) {
        // `key: value`, `key=value`, and `{key}`
        _ if is_first && syntax.pair(&entry.span).is_some() && !is_variable(syntax, at) => Some(entry.span.clone()),
        (Kind::Open(b'{'), _)
            if entry.span.len() == 1 && has_shorthand(syntax) && syntax.kind(after_group) != ASSIGN =>
        {
            Some(entry.span.clone())
        }
        // `x.key = value`
        (_, ASSIGN) if syntax.kind(at - 1) == DOT => Some(at..entry.span.end),
        // `x["key"] = value`
        (Kind::Open(b'['), Kind::Close) if syntax.kind(after_group) == ASSIGN => {
            Some(entry.group..syntax.entry(entry.group).span.end)
        }
        // `x.put("key", value)`
        (Kind::Open(b'('), Kind::Mark(b',')) if syntax.kind(at) == Kind::Text => {
            matches!(syntax.callee(entry.group), "put" | "set" | "insert" | "Add" | "setdefault" | "of")
                .then(|| at..syntax.entry(at + 2).span.end.max(at + 1))
        }
        _ => None,
    }
}

fn has_shorthand(syntax: &Syntax) -> bool {
    matches!(syntax.language, Language::Script | Language::Rust)
}

/// `name = value` is a key only among a call's arguments.
fn is_variable(syntax: &Syntax, at: usize) -> bool {
    match syntax.kind(syntax.entry(at).group) {
        Kind::Open(BLOCK) => true,
        Kind::Open(b'{') => syntax.kind(at + 1) == ASSIGN && syntax.language != Language::CSharp,
        _ => false,
    }
}

/// Whether the token is part of a call that only logs.
pub fn is_logged(syntax: &Syntax, at: usize) -> bool {
    let calls = syntax.ancestors(at).filter(|&group| syntax.kind(group) == Kind::Open(b'('));
    calls.flat_map(|call| [call - 1, call.saturating_sub(3)]).any(|at| is_logger(syntax.word(at)))
}

pub fn is_logger(word: &str) -> bool {
    LOGGERS.iter().any(|logger| alike(logger, word))
}
