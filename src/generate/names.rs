//! What the name of a tool or of an argument says about it.

use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::base::json::byte_regex;
use crate::model::Tool;

const READING: &[&str] =
    &["get", "list", "read", "search", "find", "query", "show", "describe", "fetch", "open", "lookup", "view", "count"];
const CREATING: &[&str] =
    &["create", "add", "new", "insert", "register", "write", "save", "store", "make", "put", "upload"];
const DELETING: &[&str] =
    &["delete", "remove", "clear", "drop", "reset", "purge", "destroy", "cancel", "close", "kill", "stop", "forget"];

/// What a tool seems to do, in the order in which tools are called. It never decides whether one is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Reader,
    Creator,
    Other,
    Deleter,
}

impl Role {
    pub fn of(tool: &Tool) -> Self {
        let words = words(&tool.name);
        let says = |verbs: &[&str]| words.iter().any(|word| verbs.contains(&word.as_str()));
        match () {
            () if tool.declaration.is_read_only() => Self::Reader,
            () if says(DELETING) => Self::Deleter,
            () if says(CREATING) => Self::Creator,
            // A tool that says that it writes is taken at its word.
            () if says(READING) && tool.declaration.hint("readOnlyHint").is_none() => Self::Reader,
            () => Self::Other,
        }
    }
}

/// `orderIds`, `order_ids` and `order-id` all give `order` and `id`.
pub fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for letter in name.chars() {
        if letter.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(letter);
    }
    spaced
        .to_lowercase()
        .split(|letter: char| !letter.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(singular)
        .collect()
}

fn singular(word: &str) -> String {
    match (word.strip_suffix("ies"), word.strip_suffix('s')) {
        (Some(stem), _) => format!("{stem}y"),
        (_, Some(stem)) if !stem.is_empty() && !stem.ends_with(['s', 'u']) => stem.to_owned(),
        _ => word.to_owned(),
    }
}

/// The thing that a tool is about: `order` for `get_order_by_id`.
pub fn subject(tool: &str) -> String {
    let is_verb = |word: &String| {
        [READING, CREATING, DELETING, &["update", "all", "info", "detail"]]
            .iter()
            .any(|verbs| verbs.contains(&word.as_str()))
    };
    words(tool).into_iter().take_while(|word| word != "by").filter(|word| !is_verb(word)).last().unwrap_or_default()
}

pub fn has_any(name: &str, wanted: &[&str]) -> bool {
    words(name).iter().any(|word| wanted.contains(&word.as_str()))
}

pub fn is_path(name: &str, description: &str) -> bool {
    let last = words(name).pop().unwrap_or_default();
    let is_end_of_a_move =
        matches!(last.as_str(), "source" | "destination" | "target" | "src" | "dest" | "dst" | "output");
    matches!(last.as_str(), "path" | "file" | "filename" | "filepath" | "dir" | "directory" | "folder" | "cwd" | "root")
        || (is_end_of_a_move
            && (description.is_empty() || has_any(description, &["path", "file", "directory", "folder"])))
}

/// Hidden files may hold secrets, and do not count.
pub fn is_file_name(text: &str) -> bool {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        byte_regex(r"(?-u)^(\w[\w -]*/)*\w[\w -]*\.(md|txt|json|csv|xlsx|pdf|png|jpg|py|[jt]s|go|rs|java|html|db)$")
    });
    NAME.is_match(text.as_bytes())
}

/// The short texts that stand in quotes in a description or an error.
pub fn quoted(text: &str) -> Vec<String> {
    static QUOTED: LazyLock<Regex> = LazyLock::new(|| byte_regex(r#"(?-u)(?:^|\W)['"`]([^'"`\s][^'"`\n]{0,60})['"`]"#));
    QUOTED.captures_iter(text.as_bytes()).take(8).map(|found| String::from_utf8_lossy(&found[1]).into_owned()).collect()
}

pub fn is_query(name: &str) -> bool {
    has_any(name, &["query", "q", "search", "keyword", "term", "filter", "pattern", "prefix"])
}

/// A large value for one of these makes a sound tool look hung.
pub fn is_time_span(name: &str) -> bool {
    has_any(name, &["duration", "delay", "sleep", "wait", "second", "interval", "timeout", "m"])
}
