//! Replaces the secrets in a piece of HTTP traffic, and leaves every other byte.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::HashSet;
use std::ops::Range;
use std::sync::{LazyLock, PoisonError};

use percent_encoding::percent_decode_str;
use regex::bytes::Regex;
use serde_json::Value;

use super::named;
use crate::base::json::byte_regex;
use crate::base::secrets::names::is_session_cookie;
use crate::base::secrets::set::SHORTEST;
use crate::base::secrets::{Extent, GIVEN, MASK, SecretSet, is_common_word, is_secret_header};

pub struct Redactor {
    pub(super) learned: SecretSet,
    pub(super) members: HashSet<(String, String)>,
    pub(super) ids: HashSet<String>,
    pub(super) arguments: HashSet<String>,
}

pub struct Secret {
    /// With its escapes undone.
    pub text: String,
    /// It is the user's, so another run may have another.
    pub is_given: bool,
    place: Range<usize>,
}

/// Gives what is to stand in a secret's place.
type StandIn<'a> = &'a mut dyn FnMut(&Secret) -> String;

pub fn stars(_: &Secret) -> String {
    MASK.to_owned()
}

impl Redactor {
    /// A URL or a body. JSON stays JSON.
    pub fn text(&self, text: &str, stand_in: StandIn<'_>) -> String {
        let is_json = text.trim_start().starts_with(['{', '[', '"'])
            && serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok();
        if is_json { self.json(text, stand_in) } else { self.plain(text, Vec::new(), stand_in) }
    }

    /// A header's value.
    pub fn header(&self, name: &str, value: &str, stand_in: StandIn<'_>) -> String {
        let parts = match name {
            "cookie" => value.split(';').filter_map(|cookie| self.secret_of_cookie(cookie)).collect(),
            "set-cookie" => Vec::from_iter(value.split(';').next().and_then(|cookie| self.secret_of_cookie(cookie))),
            _ if is_secret_header(name) => named::parts_of(value),
            _ => return self.text(value, stand_in),
        };
        self.plain(value, parts, stand_in)
    }

    fn secret_of_cookie<'a>(&self, cookie: &'a str) -> Option<&'a str> {
        let (name, value) = cookie.split_once('=').unwrap_or(("", cookie));
        let value = value.trim().trim_matches('"');
        let is_data = value.len() < SHORTEST || is_common_word(value) || self.ids.contains(value);
        if value.is_empty() || (is_data && !is_session_cookie(name.trim())) { None } else { Some(value) }
    }

    fn json(&self, text: &str, stand_in: StandIn<'_>) -> String {
        static TOKEN: LazyLock<Regex> = LazyLock::new(|| byte_regex(r#"(?-u)"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*"#));
        let (mut result, mut done) = (String::with_capacity(text.len()), 0);
        let mut key = Cow::Borrowed("");
        for token in TOKEN.find_iter(text.as_bytes()) {
            let written = &text[token.range()];
            let is_string = written.starts_with('"');
            let value = if is_string { unescaped(&written[1..written.len() - 1]) } else { Cow::Borrowed(written) };
            let masked = if text[token.end()..].trim_start().starts_with(':') {
                key = value.clone();
                // A key must not change with a password that is a common word.
                let mut secrets = self.known(&value);
                secrets.retain(|secret| !is_common_word(&secret.text));
                replaced(&value, secrets, stand_in)
            } else if self.members.contains(&(key.to_string(), value.to_string())) {
                self.plain(&value, named::parts_of(&value), stand_in)
            } else if is_string {
                self.text(&value, stand_in)
            } else {
                let mut secrets = self.known(&value);
                secrets.retain(|secret| secret.place.len() == value.trim_start_matches('-').len());
                replaced(&value, secrets, stand_in)
            };
            if masked != value {
                result += &text[done..token.start()];
                let stays_number = !is_string && masked.parse::<serde_json::Number>().is_ok();
                result += &if stays_number { masked } else { Value::from(masked).to_string() };
                done = token.end();
            }
        }
        result + &text[done..]
    }

    /// `parts` are slices of the text that are known to be secret.
    fn plain(&self, text: &str, parts: Vec<&str>, stand_in: StandIn<'_>) -> String {
        let mut secrets = self.known(text);
        let named = named::in_text(text, &|value| self.arguments.contains(value));
        for place in parts.into_iter().map(|part| named::place_in(text, part)).chain(named) {
            let spelled = percent_decode_str(&text[place.clone()]).decode_utf8_lossy().into_owned();
            secrets.push(Secret { text: spelled, is_given: false, place });
        }
        replaced(text, secrets, stand_in)
    }

    fn known(&self, text: &str) -> Vec<Secret> {
        let given = GIVEN.read().unwrap_or_else(PoisonError::into_inner).find(text, Extent::Start);
        let mut secrets = Vec::new();
        for (all, is_given) in [(given, true), (self.learned.find(text, Extent::Word), false)] {
            secrets.extend(all.into_iter().map(|found| Secret { text: found.secret, is_given, place: found.place }));
        }
        secrets
    }
}

/// Of secrets at one place the longest counts, and of those the first.
fn replaced(text: &str, mut secrets: Vec<Secret>, stand_in: StandIn<'_>) -> String {
    secrets.sort_by_key(|secret| (secret.place.start, Reverse(secret.place.end)));
    let (mut result, mut done) = (String::with_capacity(text.len()), 0);
    for secret in secrets {
        if secret.place.start >= done {
            result += &text[done..secret.place.start];
            result += &stand_in(&secret);
        }
        done = done.max(secret.place.end);
    }
    result + &text[done..]
}

pub(super) fn unescaped(inside_quotes: &str) -> Cow<'_, str> {
    if inside_quotes.contains('\\')
        && let Ok(text) = serde_json::from_str(&format!("\"{inside_quotes}\""))
    {
        return Cow::Owned(text);
    }
    Cow::Borrowed(inside_quotes)
}
