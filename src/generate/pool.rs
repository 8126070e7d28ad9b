//! Values seen in earlier results, by the names that arguments for them might have.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::bytes::Regex;
use serde_json::Value;

use super::names::{self, Role};
use super::unlikely::is_marked;
use super::write_policy::{Owner, WritePolicy};
use crate::base::json::pointer::Step;
use crate::base::json::{self, Document, Node, pointer};
use crate::base::secrets;
use crate::model::{AnsweredBy, HttpExchange, Recorded, Tool};
use crate::schema::openness::WRAPPER_KEY;

const VALUES_PER_NAME: usize = 4;
const ITEMS_PER_ARRAY: usize = 3;
const VALUES_PER_RESULT: usize = 500;
const LONGEST_VALUE: usize = 200;
const IDENTIFIERS: &str = "id uuid guid number key slug";

#[derive(Clone, Default)]
pub struct Pool(HashMap<String, Vec<Seen>>);

#[derive(Clone)]
struct Seen {
    value: Value,
    source: Source,
    owner: Owner,
    /// Its key in the result. One that says little, as `key` does, comes with the one above it.
    label: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    /// We invented it, in a call that made something.
    Arguments,
    /// The call with this number gave it, at this place in its structured content.
    Result(usize, Vec<Step>),
    /// It was inside a text block, where no target reaches.
    Text,
}

/// An argument that came out of an earlier result.
pub struct Borrowed {
    pub pointer: String,
    pub name: String,
    pub source: Source,
}

/// A scalar inside a value, with the last two keys on the way to it.
struct Leaf {
    keys: [String; 2],
    value: Value,
    path: Vec<Step>,
    /// It only looks like an id, and may be that of anything.
    is_guess: bool,
}

impl Leaf {
    /// One that has no place of its own in the result.
    fn loose(owner: &str, key: &str, text: &str) -> Self {
        Self { keys: [owner.to_owned(), key.to_owned()], value: text.into(), path: Vec::new(), is_guess: false }
    }
}

/// The values that a successful call has shown.
pub struct Lesson {
    sent: Vec<Leaf>,
    structured: Vec<Leaf>,
    in_text: Vec<Leaf>,
    /// The result came out of a recording, so what it names exists, and this run has not made it.
    is_replayed: bool,
    /// The values that a description gave, which name nothing real.
    described: HashSet<String>,
}

impl Lesson {
    pub fn of(tool: &Tool, arguments: &Value, result: Node<'_>) -> Self {
        let (subject, content) = (names::subject(&tool.name), result.get("structuredContent"));
        // A map may hold file names as its keys, where no target reaches them.
        let maps = content
            .into_iter()
            .flat_map(|content| [content].into_iter().chain(content.members().map(|(_, member)| member)));
        let file_names =
            maps.flat_map(|map| map.members().take(ITEMS_PER_ARRAY)).filter(|(key, _)| names::is_file_name(key));
        let mut in_text: Vec<Leaf> = file_names.map(|(key, _)| Leaf::loose(&subject, "path", &key)).collect();
        let blocks = result.get("content").into_iter().flat_map(Node::items).take(ITEMS_PER_ARRAY);
        let wrapped = content.filter(|content| content.count() == 1).and_then(|content| content.text(WRAPPER_KEY));
        for text in wrapped.into_iter().chain(blocks.filter_map(|block| block.text("text"))) {
            let in_json = Document::parse(text.as_bytes()).map(|document| leaves(document.root(), &subject));
            in_text.extend(in_json.unwrap_or_else(|_| in_prose(&text, &subject)));
        }
        let sent = json::with_node(arguments, |arguments| leaves(arguments, &subject)).unwrap_or_default();
        let structured = content.map(|content| leaves(content, &subject)).unwrap_or_default();
        Self { sent, structured, in_text, is_replayed: false, described: HashSet::new() }
    }

    /// Adds what the stand-in for the server's API had to do with the call.
    pub fn behind(mut self, exchange: &[HttpExchange], recorded: &Recorded) -> Self {
        let is_recording = |exchange: &HttpExchange| matches!(exchange.answered_by, AnsweredBy::Recording { .. });
        self.is_replayed = recorded.succeeded.is_some() || exchange.iter().any(is_recording);
        let mut open: Vec<&Value> =
            exchange.iter().filter(|_| !self.is_replayed).filter_map(|exchange| exchange.body.as_deref()).collect();
        while let Some(value) = open.pop() {
            match value {
                Value::Object(members) => open.extend(members.values()),
                Value::Array(items) => open.extend(items),
                scalar => _ = self.described.insert(json::text_of(scalar)),
            }
        }
        self
    }
}

/// Whether `leaf`, one of `all` in the result of a tool that makes a `subject`, identifies what was made.
fn identifies_what_was_made(leaf: &Leaf, all: &[Leaf], subject: &str) -> bool {
    let [owner, key] = &leaf.keys;
    let is_id = |leaf: &Leaf| names::is_among(leaf.keys[1].strip_prefix(subject).unwrap_or(&leaf.keys[1]), IDENTIFIERS);
    let object = |leaf: &Leaf| leaf.path.split_last().map(|(_, outer)| outer.to_vec());
    let echoes: Vec<&Leaf> = all.iter().filter(|other| is_marked(&other.value)).collect();
    let is_in_list = leaf.path.iter().any(|step| matches!(step, Step::Index(_)));
    // Beside an echo of what was sent, or else the one thing that the result is about.
    let is_beside_echo = echoes.iter().any(|echo| object(echo) == object(leaf));
    let has_rival = |other: &Leaf| {
        is_id(other)
            && if leaf.path.is_empty() {
                other.path.is_empty() && other.value != leaf.value
            } else {
                echoes.iter().any(|echo| object(echo) == object(other))
            }
    };
    is_id(leaf)
        && !leaf.is_guess
        && (is_beside_echo
            || (!is_in_list && (owner == subject || key.starts_with(subject)) && !all.iter().any(has_rival)))
}

impl Pool {
    pub fn learn(&mut self, tool: &Tool, lesson: Lesson, call: usize) {
        let Lesson { sent, structured, in_text, is_replayed, described } = lesson;
        let (is_creator, subject) = (Role::of(tool) == Role::Creator, names::subject(&tool.name));
        let made_thing = if is_creator && !is_replayed { names::made_thing(&tool.name) } else { None };
        // An echo of an argument shows nothing new, unless the call has made something of it.
        let is_news = |leaf: &&Leaf| !leaf.value.is_string() || sent.iter().all(|sent| sent.value != leaf.value);
        let of_result =
            structured.iter().filter(is_news).map(|leaf| (leaf, &structured, Source::Result(call, leaf.path.clone())));
        let of_text = in_text.iter().filter(is_news).map(|leaf| (leaf, &in_text, Source::Text));
        let made_up = sent.iter().filter(|_| is_creator).map(|leaf| (leaf, &sent, Source::Arguments));
        for (leaf @ Leaf { keys: [owner, key], value, .. }, all, source) in of_result.chain(of_text).chain(made_up) {
            let is_described = source != Source::Arguments && described.contains(&json::text_of(value));
            // Each kind of thing has its own ids, so a new one is ours only under the name of its kind.
            let made_as = match &made_thing {
                Some(thing) if source != Source::Arguments && identifies_what_was_made(leaf, all, thing) => {
                    Some(if key.starts_with(thing) { key.clone() } else { format!("{thing}{key}") })
                }
                _ => None,
            };
            let label = if matches!(key.as_str(), "key" | "value") { format!("{owner}{key}") } else { key.clone() };
            let as_path = value.as_str().is_some_and(names::is_file_name).then(|| "path".to_owned());
            let usual = [format!("{owner}{key}"), format!("{subject}{key}"), key.clone()];
            for name in usual.into_iter().chain(as_path).chain(made_as.clone()) {
                let is_made = made_as.as_ref() == Some(&name);
                let owner = if is_creator && is_marked(value) {
                    Owner::Run
                } else if is_described || (is_made && !described.is_empty()) {
                    Owner::File
                } else if is_made {
                    Owner::Run
                } else {
                    Owner::User
                };
                let known = self.0.entry(name).or_default();
                if (is_creator || known.len() < VALUES_PER_NAME) && known.iter().all(|seen| seen.value != *value) {
                    known.push(Seen { value: value.clone(), source: source.clone(), owner, label: label.clone() });
                }
            }
        }
    }

    /// What an error quotes is offered for the arguments that it names, or whose values it quotes.
    pub fn learn_from_error(&mut self, tool: &Tool, arguments: &Value, error: &str) {
        let quoted = names::quoted(error);
        let members: Vec<(&String, &str)> = arguments
            .as_object()
            .into_iter()
            .flatten()
            .filter_map(|(name, value)| Some((name, value.as_str()?)))
            .collect();
        let offered = quoted.iter().filter(|text| members.iter().all(|(name, value)| name != text && value != text));
        for (name, _) in members
            .iter()
            .filter(|(name, value)| error.contains(name.as_str()) || quoted.iter().any(|text| text == value))
        {
            let seen = offered.clone().take(VALUES_PER_NAME).map(|text| Seen {
                value: text.as_str().into(),
                source: Source::Arguments,
                owner: Owner::User,
                label: String::new(),
            });
            let known = self.0.entry(format!("{} {name}", tool.name)).or_default();
            if known.is_empty() {
                known.extend(seen);
            }
        }
    }

    /// The values for the argument `name` of `tool`, the likeliest first.
    fn seen(&self, tool: &Tool, name: &str, policy: &WritePolicy) -> impl Iterator<Item = &Seen> {
        let (words, subject) = (names::words(name), names::subject(&tool.name));
        let (whole, last) = (words.concat(), words.last().cloned().unwrap_or_default());
        let mut keys = vec![
            format!("{subject}{whole}"),
            whole.clone(),
            format!("{whole}id"),
            format!("{whole}name"),
            format!("{} {name}", tool.name),
        ];
        if matches!(last.as_str(), "id" | "name" | "key" | "slug" | "uri" | "path") {
            keys.push(last);
        } else if names::is_query(name) || matches!(whole.as_str(), "from" | "to") {
            keys.extend(["name".to_owned(), "title".to_owned()]);
        }
        if names::is_path(name, "") {
            keys.push("path".to_owned());
        }
        let owners = Vec::from_iter(
            [Owner::Run, Owner::File, Owner::User].into_iter().filter(|owner| policy.may_have(tool, *owner)),
        );
        keys.into_iter().filter_map(|key| self.0.get(&key)).flatten().filter(move |seen| owners.contains(&seen.owner))
    }

    pub fn values(&self, tool: &Tool, name: &str, policy: &WritePolicy) -> Vec<Value> {
        let mut values = Vec::new();
        for seen in self.seen(tool, name, policy).take(2 * VALUES_PER_NAME) {
            // A report shows the arguments of a call. What an OpenAPI file gave, or we made up, is no secret.
            if seen.owner != Owner::File && seen.source != Source::Arguments {
                for name in [name, &seen.label] {
                    secrets::add_borrowed(name, &json::text_of(&seen.value));
                }
            }
            values.push(seen.value.clone());
        }
        values
    }

    pub fn borrowed(&self, tool: &Tool, arguments: &Value, policy: &WritePolicy) -> Vec<Borrowed> {
        let declared = tool.declaration.input_schema.as_ref().map(Value::to_string).unwrap_or_default();
        let borrowed = |leaf: Leaf| {
            let at = pointer::of_steps(&leaf.path);
            let name = pointer::segments(&at).rfind(|segment| !pointer::is_index(segment))?.into_owned();
            // A default or a member of an enum is the schema's own, wherever else it was seen.
            let is_declared = leaf.value.is_string() && declared.contains(&leaf.value.to_string());
            let seen = self
                .seen(tool, &name, policy)
                .find(|seen| seen.value == leaf.value)
                .filter(|seen| seen.source != Source::Arguments && !is_declared)?;
            Some(Borrowed { source: seen.source.clone(), pointer: at, name })
        };
        json::with_node(arguments, |arguments| leaves(arguments, ""))
            .into_iter()
            .flatten()
            .filter_map(borrowed)
            .collect()
    }
}

fn leaves(root: Node<'_>, subject: &str) -> Vec<Leaf> {
    let mut found = Vec::new();
    let mut open = std::collections::VecDeque::from([(root, [String::new(), subject.to_owned()], Vec::new())]);
    for _ in 0..VALUES_PER_RESULT {
        let Some((node, keys, path)) = open.pop_front() else { break };
        for (key, member) in node.members().take(VALUES_PER_RESULT) {
            // These keys say nothing of what is under them.
            let is_wrapper = matches!(key.as_ref(), "result" | "results" | "data" | "items") && member.count() > 0;
            let keys = if is_wrapper { keys.clone() } else { [keys[1].clone(), names::words(&key).concat()] };
            open.push_back((member, keys, [path.as_slice(), &[Step::Key(key.into_owned())]].concat()));
        }
        open.extend(
            node.items()
                .take(ITEMS_PER_ARRAY)
                .enumerate()
                .map(|(index, item)| (item, keys.clone(), [path.as_slice(), &[Step::Index(index)]].concat())),
        );
        if node.as_number().is_some() || node.as_str().is_some_and(|text| (1..=LONGEST_VALUE).contains(&text.len())) {
            found.push(Leaf { keys, value: node.to_value(), path, is_guess: false });
        }
    }
    found
}

/// File names and ids in a text that is not JSON. Hidden files may hold secrets, and are left out.
fn in_prose(text: &str, subject: &str) -> Vec<Leaf> {
    static FOUND: LazyLock<Regex> = LazyLock::new(|| {
        json::byte_regex(concat!(
            r"(?im-u)\bid: ?(?<id>[\w-]{1,64})|(?:^|\s)(?<path>\w[\w/-]{0,80}\.(?:md|txt|json|csv|png|jpg))\b",
            r#"|(?:(?:\b|_)id\b[ :=*`"'#]{1,6}|#|\b(?:created|added|saved) [a-z]+ [`"'#]?)(?<guess>[a-z_-]*\d[\w-]*)"#,
            r"|\b(?<uuid>[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12})\b"
        ))
    });
    let leaf = |found: regex::bytes::Captures<'_>| {
        let (group, value) =
            ["id", "path", "guess", "uuid"].into_iter().find_map(|group| Some((group, found.name(group)?)))?;
        let key = if group == "path" { "path" } else { "id" };
        Some(Leaf { is_guess: group != key, ..Leaf::loose(subject, key, &String::from_utf8_lossy(value.as_bytes())) })
    };
    FOUND.captures_iter(text.as_bytes()).take(VALUES_PER_NAME).filter_map(leaf).collect()
}
