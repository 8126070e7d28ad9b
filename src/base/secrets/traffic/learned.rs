//! Learns the secrets that HTTP traffic names. All of it is read first, since a token may be echoed before it is named.

use std::collections::{BTreeSet, HashSet};

use base64::Engine as _;
use hyper::header::HeaderMap;
use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};

use super::named;
use super::redactor::{Redactor, unescaped};
use crate::base::json::bare_name;
use crate::base::secrets::names::{is_credential_value, is_description, is_session_cookie, may_be_credential};
use crate::base::secrets::{self, is_credential, is_distinctive, is_secret_header, is_secret_name, urls};

/// In a pair such as `{"name": "DB_PASSWORD", "value": "…"}`, the endings of the keys of its two halves.
const NAMING_KEYS: [&str; 12] = [
    "name",
    "key",
    "id",
    "variable",
    "header",
    "field",
    "label",
    "setting",
    "option",
    "property",
    "param",
    "parameter",
];
const VALUE_KEYS: [&str; 6] = ["value", "values", "val", "data", "content", "text"];

#[derive(Default)]
pub struct Learned {
    /// They are secret wherever they appear.
    secrets: BTreeSet<String>,
    /// Each secret member of JSON with its key. A short one is secret only there.
    members: HashSet<(String, String)>,
    /// The values of cookies whose names do not say what they are.
    cookies: HashSet<String>,
    ids: HashSet<String>,
    arguments: HashSet<String>,
}

/// What a value's surroundings say of it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Context {
    Plain,
    /// It is somewhere inside a credential.
    Inside,
    Secret,
}

impl Learned {
    /// To be told before the traffic of the call. `?key=` followed by one of them names a thing.
    pub fn add_arguments(&mut self, arguments: &Value) {
        let mut open = vec![arguments];
        while let Some(value) = open.pop() {
            match value {
                Value::Object(members) => open.extend(members.values()),
                Value::Array(items) => open.extend(items),
                Value::String(text) => _ = self.arguments.insert(text.clone()),
                scalar => _ = self.arguments.insert(scalar.to_string()),
            }
        }
    }

    pub fn add_headers(&mut self, headers: &HeaderMap) {
        for (name, value) in headers {
            let value = String::from_utf8_lossy(value.as_bytes());
            match name.as_str() {
                "cookie" => {
                    for cookie in value.split(';') {
                        self.add_cookie(cookie);
                    }
                }
                // What follows the first pair is its attributes.
                "set-cookie" => self.add_cookie(value.split(';').next().unwrap_or_default()),
                name if is_secret_header(name) => self.add_credential_header(&value),
                _ => self.add_text(&value),
            }
        }
    }

    /// A URL or a body.
    pub fn add_text(&mut self, text: &str) {
        self.add_text_in(text, Context::Plain);
    }

    /// A tool may have put one of them into its result.
    pub fn keep_out_of_reports(&self) {
        for secret in self.all() {
            secrets::add_issued(secret);
        }
    }

    pub fn redactor(self) -> Redactor {
        Redactor { learned: self.all().collect(), members: self.members, ids: self.ids, arguments: self.arguments }
    }

    /// A cookie may only repeat an id that the API's data holds anyway.
    fn all(&self) -> impl Iterator<Item = &String> {
        self.secrets.iter().chain(self.cookies.difference(&self.ids))
    }

    /// A value that is secret though nothing names it so.
    pub fn add(&mut self, secret: &str) {
        if is_distinctive(secret) {
            self.secrets.insert(secret.to_owned());
        }
    }

    fn add_cookie(&mut self, cookie: &str) {
        let (name, value) = cookie.split_once('=').unwrap_or(("", cookie));
        let value = percent_decode_str(value.trim().trim_matches('"')).decode_utf8_lossy();
        if is_session_cookie(name.trim()) {
            self.add(&value);
        } else if is_distinctive(&value) {
            self.cookies.insert(value.into_owned());
        }
    }

    fn add_credential_header(&mut self, value: &str) {
        self.add(value.split_once(' ').map_or(value, |(_scheme, credential)| credential));
        let Some(pair) = value.strip_prefix("Basic ") else { return };
        let pair = base64::engine::general_purpose::STANDARD.decode(pair).unwrap_or_default();
        if let Some((user, password)) = String::from_utf8_lossy(&pair).split_once(':') {
            // Some APIs take the key as the user, with a blank or a fixed word for a password.
            if password.len() < 8 || urls::is_opaque(user) {
                self.add(user);
            }
            self.add(password);
        }
    }

    /// Says whether the text is JSON with parts.
    fn add_text_in(&mut self, text: &str, context: Context) -> bool {
        if text.trim_start().starts_with(['{', '['])
            && let Ok(value) = serde_json::from_str(text)
        {
            self.add_json("", &value, context);
            return true;
        }
        for place in named::in_text(text, &|value| self.arguments.contains(value)) {
            self.add(&percent_decode_str(&unescaped(&text[place])).decode_utf8_lossy());
        }
        // A stream of events or of records has JSON on each line.
        for line in text.lines() {
            if let Some(start) = line.find("{\"")
                && let Some(Ok(value)) = serde_json::Deserializer::from_str(&line[start..]).into_iter().next()
            {
                self.add_json("", &value, Context::Plain);
            }
        }
        false
    }

    /// `key` is the nearest one above the value.
    fn add_json(&mut self, key: &str, value: &Value, context: Context) {
        match value {
            Value::Object(members) => self.add_members(members, context),
            Value::Array(items) => match &items[..] {
                [Value::String(name), Value::String(text)] if context == Context::Plain && is_credential(name) => {
                    // It may also be a list of two names.
                    let is_value = is_distinctive(text) && !is_credential(text) && text.contains(char::is_numeric);
                    self.add_string(key, text, if is_value { Context::Secret } else { context });
                }
                _ => {
                    for item in items {
                        self.add_json(key, item, context);
                    }
                }
            },
            Value::String(text) => self.add_string(key, text, context),
            Value::Number(number) => {
                let (digits, bare) = (number.to_string(), bare_name(key));
                // `max_tokens` is a count.
                let shortest = if bare.contains("token") { 8 } else { 4 };
                if context == Context::Secret && number.is_u64() && digits.len() >= shortest && !bare.ends_with('s') {
                    self.add_member(key, &digits);
                } else {
                    self.add_id(key, &digits);
                }
            }
            _ => {}
        }
    }

    fn add_members(&mut self, members: &Map<String, Value>, context: Context) {
        let is_among = |key: &str, endings: &[&str]| {
            let word = match key {
                "k" => "key".to_owned(),
                "v" => "value".to_owned(),
                _ => bare_name(key),
            };
            endings.iter().any(|ending| word.ends_with(ending))
        };
        let names_secret = |(key, member): (&String, &Value)| match member {
            Value::String(name) if is_among(key, &NAMING_KEYS) => is_credential(&name.replace([' ', '/'], "_")),
            Value::String(kind) => key.eq_ignore_ascii_case("type") && (kind == "SecureString" || is_credential(kind)),
            Value::Bool(true) => is_among(key, &["secret", "sensitive", "masked", "secured"]),
            _ => false,
        };
        let has_value = members.keys().any(|key| is_among(key, &VALUE_KEYS));
        let is_secret_pair = has_value && members.iter().any(names_secret);
        for (key, member) in members {
            let is_inside = context != Context::Plain;
            let is_its_value = (is_inside || is_secret_pair) && is_among(key, &VALUE_KEYS);
            let inner = if is_credential(key) || is_its_value || (is_inside && key != "key" && is_secret_name(key)) {
                Context::Secret
            } else if (is_inside && !is_description(key)) || (key == "auth" && !has_value) {
                Context::Inside
            } else {
                Context::Plain
            };
            self.add_json(key, member, inner);
        }
    }

    fn add_string(&mut self, key: &str, text: &str, context: Context) {
        if self.add_text_in(text, context) {
            return;
        }
        let is_secret = match context {
            Context::Secret => !is_credential(key) || is_credential_value(key, text),
            Context::Inside => is_distinctive(text) && !text.contains(' ') && !text.contains("://"),
            Context::Plain => urls::is_opaque(text) && !text.contains([' ', '/']) && may_be_credential(key),
        };
        if is_secret {
            self.add_member(key, text);
        } else if text.starts_with("http") && (key.to_lowercase().contains("hook") || text.contains("hook")) {
            // Whoever has a webhook's URL can post to it.
            for segment in urls::token_segments(text.split('?').next().unwrap_or(text)) {
                self.add(segment);
            }
        } else {
            self.add_id(key, text);
        }
    }

    fn add_member(&mut self, key: &str, text: &str) {
        for part in named::parts_of(text) {
            self.add(part);
        }
        self.members.insert((key.to_owned(), text.to_owned()));
    }

    fn add_id(&mut self, key: &str, text: &str) {
        if ["id", "Id", "ID"].iter().any(|ending| key.ends_with(ending)) && !is_session_cookie(key) {
            self.ids.insert(text.to_owned());
        }
    }
}
