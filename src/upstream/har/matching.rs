//! How two requests to one path differ, and whether that matters.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};
use serde_json::{Number, Value};

use crate::base::fits_wildcards;
use crate::base::json::{self, byte_regex, leaves, text_of};
use crate::base::secrets::traffic::masked;
use crate::base::secrets::{self, is_credential};
use crate::upstream::message::{Request, header};

/// What the first release wrote in the place of every JWT.
const MASKED_JWT: &str = "eyJhbGciOiJub25lIn0.eyJleHAiOjQxMDI0NDQ4MDB9.";
const QUERY: char = '?';
const MAX_TOLD: usize = 5;

/// The values of a request's query and body, each under its name or pointer.
#[derive(PartialEq, Eq)]
pub struct Parameters(BTreeMap<String, Vec<String>>);

/// The lesser is the more alike.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Difference {
    /// How many parameters differ in more than secrets and volatile values.
    pub telling: usize,
    /// How many differ in those alone.
    pub volatile: usize,
}

/// The values of a call's arguments. In a request they are meant, however much they look like a time.
#[derive(Default)]
pub struct Given(HashSet<String>);

impl Given {
    pub fn of(arguments: &Value) -> Self {
        let mut given = HashSet::new();
        leaves(arguments, &mut |_, leaf| given.extend([text_of(leaf), typed_text(leaf)]));
        Self(given)
    }

    pub fn has(&self, value: &str) -> bool {
        self.0.contains(value)
    }
}

impl Parameters {
    pub fn of(request: &Request) -> Self {
        let mut all: BTreeMap<String, Vec<String>> = BTreeMap::new();
        let mut add = |name: String, value: String| all.entry(name).or_default().push(value);
        for (name, value) in request.url.query_pairs() {
            add(format!("{QUERY}{name}"), value.into());
        }
        let media_type = header(&request.headers, "content-type");
        if let Ok(body) = serde_json::from_slice(&request.body) {
            leaves(&body, &mut |at, leaf| add(at.to_owned(), typed_text(leaf)));
        } else if media_type.contains("urlencoded") {
            for (name, value) in url::form_urlencoded::parse(&request.body) {
                add(format!("/{name}"), value.into());
            }
        } else if !request.body.is_empty() {
            let boundary = media_type.split_once("boundary=").map_or("", |(_, boundary)| boundary.trim_matches('"'));
            add(String::new(), String::from_utf8_lossy(&request.body).replace(boundary, ""));
        }
        // A JSON-RPC client counts its requests, so the id depends on the calls before.
        if all.contains_key("/jsonrpc") {
            all.remove("/id");
        }
        Self(all)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &[String])> {
        self.0.iter().map(|(at, values)| (at.as_str(), values.as_slice()))
    }

    /// `self` was recorded, and `live` is being asked.
    pub fn difference(&self, live: &Self, given: &Given) -> Difference {
        let mut difference = Difference::default();
        for at in self.0.keys().chain(live.0.keys()).collect::<BTreeSet<_>>() {
            let [recorded, live] = [self, live].map(|side| side.0.get(at).map_or(&[][..], Vec::as_slice));
            let all = |test: &dyn Fn(&str, &str) -> bool| {
                recorded.len() == live.len() && recorded.iter().zip(live).all(|(recorded, live)| test(recorded, live))
            };
            if all(&fits) {
                continue;
            }
            let is_given = live.iter().any(|value| given.has(value));
            // A name alone excuses nothing: `sort_key=name` is no secret, and a misspelt name leaves the right one absent.
            let is_secret = |value: &String| is_wildcard(value) || secrets::is_distinctive(value);
            let has_changed_by_itself = if recorded.len() == live.len() {
                is_volatile_name(name(at)) || (is_changeable(at) && recorded.iter().chain(live).any(is_secret))
            } else {
                (recorded.is_empty() && is_volatile_name(name(at)))
                    || (is_credential(name(at)) && recorded.iter().chain(live).all(is_secret))
            };
            if !is_given && (has_changed_by_itself || all(&|recorded, live| steady(recorded) == steady(live))) {
                difference.volatile += 1;
            } else {
                difference.telling += 1;
            }
        }
        difference
    }

    /// The first few differences that tell.
    pub fn differences_in_words(&self, live: &Self, given: &Given) -> Vec<String> {
        let mut words = Vec::new();
        for at in self.0.keys().chain(live.0.keys()).collect::<BTreeSet<_>>() {
            let values = [self, live].map(|side| side.0.get(at));
            let [then, now] =
                values.map(|values| Self(values.map(|all| (at.clone(), all.clone())).into_iter().collect()));
            if then.difference(&now, given).telling == 0 {
                continue;
            }
            let [then, now] = values.map(|values| match values {
                Some(_) if is_credential(name(at)) => format!("`{}`", secrets::MASK),
                Some(values) => format!("`{}`", json::cut(&masked(&values.join(", ")), 200)),
                None => "absent".to_owned(),
            });
            let place = if at.is_empty() { "the body".to_owned() } else { format!("`{}`", json::cut(at, 80)) };
            words.push(format!("{place} was {then}, and is {now}"));
            if words.len() == MAX_TOLD {
                break;
            }
        }
        words
    }

    /// What stays the same from one recording to the next.
    pub fn steady(&self) -> Vec<(&str, Vec<u8>)> {
        let lasting = self.0.iter().filter(|(at, _)| !is_changeable(at));
        lasting.map(|(at, values)| (at.as_str(), steady(&values.join("\n")))).collect()
    }
}

/// A string keeps its quotes if it would otherwise read as another type, so that `"5"` is not `5`.
fn typed_text(leaf: &Value) -> String {
    match leaf.as_str() {
        Some(text) if matches!(text, "true" | "false" | "null") || text.parse::<Number>().is_ok() => leaf.to_string(),
        _ => text_of(leaf),
    }
}

fn name(at: &str) -> &str {
    at.rsplit([QUERY, '/']).next().unwrap_or(at)
}

/// Whether the parameter's name says that it is a secret or a time, which the same request may have another of.
pub fn is_changeable(at: &str) -> bool {
    is_credential(name(at))
        || (at.starts_with(QUERY) && secrets::is_secret_name(name(at)))
        || is_volatile_name(name(at))
}

/// Whether a recorded text has a mask that stands for any text.
pub fn is_wildcard(recorded: &str) -> bool {
    recorded.contains(secrets::MASK) || recorded == MASKED_JWT
}

/// Whether they are equal, where a mask in `recorded` stands for any text.
pub fn fits(recorded: &str, live: &str) -> bool {
    recorded == MASKED_JWT || fits_wildcards(recorded, secrets::MASK, live)
}

/// As [`fits`], for the arguments of a call.
pub fn fits_value(recorded: &Value, live: &Value) -> bool {
    match (recorded, live) {
        (Value::String(recorded), Value::String(live)) => fits(recorded, live),
        (Value::String(recorded), Value::Number(_)) => recorded == secrets::MASK,
        (Value::Array(recorded), Value::Array(live)) => {
            recorded.len() == live.len() && recorded.iter().zip(live).all(|(recorded, live)| fits_value(recorded, live))
        }
        (Value::Object(recorded), Value::Object(live)) => {
            recorded.len() == live.len()
                && recorded.iter().all(|(key, member)| live.get(key).is_some_and(|live| fits_value(member, live)))
        }
        _ => recorded == live,
    }
}

fn is_volatile_name(name: &str) -> bool {
    let name = json::bare_name(name);
    ["ts", "cb", "cachebuster"].contains(&&*name)
        || ["timestamp", "nonce", "signature", "requestid", "traceid", "idempotencykey"]
            .iter()
            .any(|end| name.ends_with(end))
}

/// The text with only the kind of each of its times, dates and UUIDs.
pub fn steady(text: &str) -> Vec<u8> {
    static VOLATILE: LazyLock<Regex> = LazyLock::new(|| {
        let date = r"\d{4}-\d\d-\d\d";
        let time = format!(r"{date}[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[-+ ]\d\d:?\d\d)?|\d{{8}}T\d{{6}}Z");
        let since_1970 = r"\b(?:1[5-9]|2[0-4])\d{8}(?:\d{3}){0,3}(?:\.\d+)?\b";
        let uuid = "[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}";
        byte_regex(&format!("(?-u)({uuid})|({time})|({date})|({since_1970})"))
    });
    let kind = |found: &Captures<'_>| Vec::from_iter(found.iter().map(|group| u8::from(group.is_some())));
    VOLATILE.replace_all(text.as_bytes(), kind).into_owned()
}
