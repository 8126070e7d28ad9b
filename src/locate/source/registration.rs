//! Judges whether the code around a name registers a tool under it.

use super::index::TOOL;
use super::outline::Outline;
use super::syntax::{Entry, Kind, Language, MAX_HEAD, Syntax, fold};

/// Words in a call that mean it uses a tool, or registers something else.
const NOT_REGISTERING: [&str; 15] = [
    "call", "invoke", "execute", "suggest", "run", "remove", "disable", "enable", "find", "has", "log", "track",
    "prompt", "resource", "error",
];

/// How surely a place defines the tool.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    /// The key of a table, such as one from tools to their schemas. Never the tool's line.
    Key,
    /// A function or a constant that carries the name.
    Named,
    /// A name beside a description, or given to a call that registers something.
    Described,
    Registered,
}

pub fn mentions_tool(word: &str) -> bool {
    fold(word).contains(TOOL)
}

/// Judges the tool's name, or a constant that holds it, by the code around it.
pub fn judge_use(outline: &Outline, at: usize) -> Option<Rank> {
    let syntax = &outline.syntax;
    let entry = syntax.entry(at);
    let mut start = at;
    while syntax.kind(start - 1) == Kind::Mark(b'.') && syntax.kind(start - 2) == Kind::Word {
        start -= 2;
    }
    let is_name = |key: usize| matches!(fold(syntax.text(key)).as_str(), "name" | "toolname" | "id");
    if is_returned(syntax, at) && outline.bodies.contains(&entry.group) {
        let getter = fold(syntax.text(outline.definition_at(entry.group)?.name));
        return matches!(getter.as_str(), "name" | "getname" | "toolname").then_some(Rank::Described);
    }
    if syntax.kind(start - 1) == Kind::Mark(b'+')
        && syntax.pair(&entry.span).is_none()
        && syntax.kind(entry.group) == Kind::Open(b'(')
    {
        start = entry.span.start;
    }
    if start == entry.span.start {
        if syntax.kind(at + 1) == Kind::Mark(b':') {
            return judge_key(syntax, at);
        }
        return match syntax.kind(entry.group) {
            // A computed key.
            Kind::Open(b'[') if syntax.kind(at + 2) == Kind::Mark(b':') => Some(Rank::Key),
            Kind::Open(b'(') => judge_argument(outline, entry.group, start),
            _ => None,
        };
    }
    let defined = outline.definition_at(at).map(|defined| defined.name);
    let key = syntax.pair(&entry.span).map(|(key, _)| key).or(defined)?;
    (is_value(syntax, start) && is_name(key)).then(|| judge_group(outline, entry.group))?
}

/// Whether the token starts a value, or is appended to one.
pub fn is_value(syntax: &Syntax, at: usize) -> bool {
    let before = at - 1 - usize::from(syntax.word(at - 1) == "f");
    matches!(syntax.kind(before), Kind::Mark(b':' | b'=' | b'+') | Kind::Arrow)
}

/// Whether the token's statement is a `return`, or the only expression of a Rust block.
pub fn is_returned(syntax: &Syntax, at: usize) -> bool {
    let Entry { span, group } = syntax.entry(at);
    syntax.word(span.start) == "return"
        || (syntax.language == Language::Rust && *span == (group + 1..syntax.partner(*group)))
}

fn judge_argument(outline: &Outline, call: usize, argument: usize) -> Option<Rank> {
    let syntax = &outline.syntax;
    // The server or a context may come first.
    if !syntax.children(call).take(2).any(|child| child.start == argument) {
        return None;
    }
    match fold(syntax.callee(call)).as_str() {
        // A conversion passes the name on.
        "string" | "str" | "from" | "borrowed" => judge_use(outline, call - 1),
        "name" | "setname" | "withname" => {
            let chain = syntax.entry(call).span.start..call;
            let is_tool = syntax.spine(&chain).any(|at| mentions_tool(syntax.word(at)));
            is_tool.then_some(Rank::Registered)
        }
        // So does a helper that may add a prefix.
        callee if callee.ends_with("name") => judge_use(outline, call - 1),
        _ => call_rank(syntax, call),
    }
}

pub fn call_rank(syntax: &Syntax, call: usize) -> Option<Rank> {
    let mut callee = fold(syntax.callee(call));
    if matches!(callee.as_str(), "new" | "builder" | "define" | "create" | "fromfunction") {
        callee = fold(syntax.word(call.saturating_sub(3)));
    }
    if NOT_REGISTERING.iter().any(|word| callee.starts_with(word) || callee.ends_with(word))
        || callee.contains("result")
        || callee.starts_with("get")
    {
        return None;
    }
    if callee.trim_end_matches("builder").ends_with(TOOL) {
        return Some(Rank::Registered);
    }
    let has_more = syntax.children(call).nth(1).is_some();
    let registers =
        callee.contains(TOOL) || ["register", "define", "super"].iter().any(|word| callee.starts_with(word));
    (has_more && registers).then_some(Rank::Described)
}

/// Judges a group that has the tool's name as its `name`.
fn judge_group(outline: &Outline, group: usize) -> Option<Rank> {
    let syntax = &outline.syntax;
    let keys: Vec<_> = syntax
        .children(group)
        .take(MAX_HEAD)
        .map(|child| fold(syntax.text(outline.definition_at(child.start).map_or(child.start, |defined| defined.name))))
        .collect();
    let has = |wanted: &[&str]| keys.iter().any(|key| wanted.contains(&key.as_str()));
    if has(&["inputschema", "outputschema"]) {
        return Some(Rank::Registered);
    }
    let outer = syntax.entry(group).group;
    let callees = [group, outer].map(|group| fold(syntax.callee(group)));
    let is_other = |callee: &String| {
        ["prompt", "resource", "call", "server", "implementation"]
            .iter()
            .any(|word| callee.contains(word) && !callee.ends_with("servertool"))
    };
    if has(&["arguments", "version", "uri"])
        || is_other(&callees[0])
        || (callees[0].is_empty() && is_other(&callees[1]))
    {
        return None;
    }
    let header = syntax.entry(group).span.start..group;
    let in_tool =
        group != 0 && (syntax.spine(&header).any(|at| mentions_tool(syntax.text(at))) || mentions_tool(&callees[1]));
    if in_tool && (keys.len() > 1 || mentions_tool(&callees[0])) {
        return Some(Rank::Registered);
    }
    let is_field = has(&["type", "required"]) && !syntax.language.is_data();
    (has(&["description", "handler", "parameters"]) && !is_field).then_some(Rank::Described)
}

/// `name: {description, inputSchema}` defines a tool, and any other value may lead to its schema.
pub fn judge_key(syntax: &Syntax, at: usize) -> Option<Rank> {
    let (_, value) = syntax.pair(&syntax.entry(at).span).filter(|(key, _)| *key == at)?;
    let group = syntax.partner(value.end - 1);
    let has = |key| syntax.kind(group) == Kind::Open(b'{') && syntax.value(group, key).is_some();
    let has_schema = ["inputSchema", "outputSchema", "parameters", "handler"].into_iter().any(has);
    Some(if has_schema { Rank::Described } else { Rank::Key })
}
