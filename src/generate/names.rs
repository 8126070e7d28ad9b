//! What the name of a tool or of an argument says about it.

use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::base::json::byte_regex;
use crate::model::Tool;

const READING: &str = "get list read search find query show describe fetch lookup view count";
/// Those of the verbs above that are no noun, and so may end a name.
const ONLY_READING: &str = "get show describe search lookup find";
const CREATING: &str = "create add new insert register write save store make put upload";
/// Those of the verbs above that may add to a thing which exists.
const ADDING: &str = "add insert write save store put upload";
const PREPOSITIONS: &str = "to into in on onto at under for from of with";
const DELETING: &str = "delete remove clear drop reset purge destroy cancel close kill stop forget wipe erase prune \
    truncate revoke terminate rm del unlink flush evict discard trash";
const CHANGING: &str = "update set edit change modify replace patch move rename archive mark toggle merge lock apply \
    send post push run execute exec start restart complete approve assign sync restore clean and or";
/// What an argument is called that says how a tool acts, not on what.
const SETTINGS: &str = "format type kind mode priority status state level unit encoding sort visibility category \
    severity color colour timezone tz date time datetime timestamp deadline due currency language lang locale country \
    json expression formula sql operation direction method style";

/// What a tool seems to do, in the order in which tools are called. It never decides whether one is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Reader,
    Creator,
    Other,
    Deleter,
}

impl Role {
    /// Annotations outrank the name: a tool that says that it writes is never taken for a reader.
    pub fn of(tool: &Tool) -> Self {
        let (words, declaration) = (words(&tool.name), &tool.declaration);
        let says = |verbs: &str| words.iter().any(|word| is_among(word, verbs));
        let is_destructive = declaration.hint("destructiveHint") == Some(true);
        let may_write = is_destructive || declaration.hint("readOnlyHint").is_some() || says(CHANGING);
        let leading = &words[..words.len().saturating_sub(1)];
        let seems_to_read =
            says(ONLY_READING) || leading.iter().any(|word| is_among(word, READING)) || words == ["list"];
        if declaration.is_read_only() {
            Self::Reader
        } else if says(DELETING) {
            Self::Deleter
        } else if says(CREATING) && !words.first().is_some_and(|word| is_among(word, CHANGING)) {
            Self::Creator
        } else if seems_to_read && !may_write {
            Self::Reader
        } else {
            Self::Other
        }
    }
}

/// `list` has a space between its words.
pub fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

/// Whether the word that ends a name, and so says what it is, is in the list.
pub fn ends_in(name: &str, list: &str) -> bool {
    words(name).last().is_some_and(|word| is_among(word.trim_end_matches(|letter: char| letter.is_ascii_digit()), list))
}

pub fn is_setting(name: &str) -> bool {
    ends_in(name, SETTINGS)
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

/// The words of a tool's name that are no verb.
pub fn nouns(tool: &str) -> Vec<String> {
    let verbs = [READING, CREATING, DELETING, CHANGING, "open all info detail"];
    let (words, is_verb) = (words(tool), |word: &str| verbs.iter().any(|verbs| is_among(word, verbs)));
    // Only the first verb is one: `create_post` makes a post.
    let verb = words.iter().position(|word| is_verb(word));
    let is_noun = |(index, word): &(usize, String)| {
        !is_verb(word) || (Some(*index) != verb && is_among(word, "post run lock patch"))
    };
    words.into_iter().take_while(|word| word != "by").enumerate().filter(is_noun).map(|(_, word)| word).collect()
}

/// The thing that a tool is about: `order` for `get_order_by_id` and `update_order_status`.
pub fn subject(tool: &str) -> String {
    let nouns = nouns(tool);
    nouns.iter().rfind(|noun| !is_setting(noun)).or(nouns.last()).cloned().unwrap_or_default()
}

/// What a tool that creates makes: `item` for `add_item_to_cart`. `add_to_cart` names only what was there.
pub fn made_thing(tool: &str) -> Option<String> {
    let words = words(tool);
    let verb = words.iter().position(|word| is_among(word, CREATING))?;
    let end = words[verb..].iter().position(|word| is_among(word, PREPOSITIONS)).map_or(words.len(), |at| verb + at);
    // In `cart_add`, as in `user_add`, the noun may be either.
    let is_in_doubt = verb + 1 == end && (verb > 0 || end < words.len()) && is_among(&words[verb], ADDING);
    // So may the thing itself, in `save_cart` and `get_or_create_cart`.
    let may_exist = is_among(&words[verb], "save store put") || has_any(tool, &["or", "upsert", "ensure"]);
    (!is_in_doubt && !may_exist).then(|| subject(&words[..end].join("_")))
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
