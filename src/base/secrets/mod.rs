//! The values that no report or message may show.
//!
//! The list is global because a token can be learned at any time, and an error can end the program
//! at any time.

mod names;
mod spelling;
pub mod traffic;

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use base64::Engine as _;
use percent_encoding::percent_decode_str;
use serde_json::Value;
use url::Url;

pub use names::is_secret_name;
use spelling::{ESCAPES, SHORTEST, TELLING_PREFIX};

pub const MASK: &str = "***";

static SECRETS: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

pub fn add(secret: &str) {
    let parts = secret.lines().chain([secret]).map(str::trim).filter(|text| text.len() >= SHORTEST);
    SECRETS.lock().unwrap_or_else(PoisonError::into_inner).extend(parts.map(str::to_owned));
}

/// A header's value: the credential alone if it follows a scheme such as `Bearer`, and each cookie too.
pub fn add_header(name: &str, value: &str) {
    match value.split_once(' ') {
        Some((scheme, credential)) if is_scheme(scheme) => add(credential),
        _ => add(value),
    }
    if name.eq_ignore_ascii_case("cookie") {
        value.split(';').filter_map(|cookie| cookie.split_once('=')).for_each(|(_, value)| add(value));
    }
}

pub fn add_url(url: &Url) {
    let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let (user, password) = (url.username(), url.password());
    // Without a password, the user name is the token.
    let credential = password.unwrap_or(user);
    if !credential.is_empty() {
        add(credential);
        add(&decoded(credential));
        let pair = format!("{}:{}", decoded(user), decoded(password.unwrap_or_default()));
        add(&base64::engine::general_purpose::STANDARD.encode(pair));
    }
    url.query_pairs().filter(|(name, _)| is_secret_name(name)).for_each(|(_, value)| add(&value));
}

/// A variable or flag's value, if its name says that it is secret, or else the secrets inside it.
pub fn add_named(name: &str, value: &str) {
    let is_setting = || matches!(value, "true" | "false" | "none") || std::path::Path::new(value).exists();
    let in_json = value.trim_start().starts_with(['{', '[', '"']).then(|| serde_json::from_str::<Value>(value).ok());
    match (Url::parse(value), in_json.flatten()) {
        (Ok(url), _) if url.has_host() => add_url(&url),
        (_, Some(value)) => add_inside(name, &value, is_secret_name),
        _ if is_secret_name(name) && !is_setting() => add_header(name, value),
        _ => {}
    }
}

/// The passwords and tokens among a call's arguments.
pub fn add_call(arguments: &Value) {
    add_inside("", arguments, names::is_telling_name);
}

fn add_inside(name: &str, value: &Value, is_secret: fn(&str) -> bool) {
    match value {
        // A capture is not known yet.
        Value::String(text) if text.contains("${capture:") => {}
        Value::String(text) if is_secret(name) => add_named(name, text),
        Value::String(text) if text.contains("://") || text.starts_with('{') => add_named("", text),
        Value::Number(number) if is_secret(name) => add(&number.to_string()),
        Value::Array(items) => items.iter().for_each(|item| add_inside(name, item, is_secret)),
        Value::Object(members) => {
            let is_all_secret = names::is_telling_name(name) && !name.to_lowercase().contains("credential");
            members
                .iter()
                .for_each(|(key, member)| add_inside(if is_all_secret { name } else { key }, member, is_secret));
        }
        _ => {}
    }
}

/// The secrets on a command line: `--token VALUE`, `TOKEN=VALUE`, `Authorization:VALUE`, `Bearer VALUE`, URLs, JSON.
pub fn add_arguments(arguments: &[String]) {
    let mut before = "";
    for argument in arguments {
        let is_after_scheme =
            before.rsplit([':', '=']).next().is_some_and(is_scheme) && !before.eq_ignore_ascii_case("token");
        let flag = if before.starts_with('-') && !before.contains('=') { before } else { "" };
        match argument {
            _ if argument.starts_with('-') => {}
            _ if is_after_scheme => add(argument),
            _ => add_named(flag, argument),
        }
        // `--header=Authorization:VALUE` has a name before each sign.
        let mut rest = argument.as_str();
        while let Some((name, value)) =
            rest.split_once(['=', ':']).filter(|(name, value)| !name.contains([' ', '{']) && !value.starts_with("//"))
        {
            if !is_scheme(value.trim()) {
                add_named(name, value.trim());
            }
            rest = value;
        }
        before = argument;
        // It may be a command line itself, as after `sh -c`, or a connection string.
        let words = shlex::split(&argument.replace(';', " ")).filter(|words| words.len() > 1);
        words.into_iter().for_each(|words| add_arguments(&words));
    }
}

fn is_scheme(word: &str) -> bool {
    ["bearer", "basic", "token"].iter().any(|scheme| word.eq_ignore_ascii_case(scheme))
}

/// A value such as `postgres` or `test`, which a server's declarations may hold by coincidence.
pub fn is_common_word(secret: &str) -> bool {
    secret.len() < TELLING_PREFIX && secret.bytes().all(|byte| byte.is_ascii_alphabetic())
}

pub fn mask(text: &str) -> String {
    replace(text, |_| MASK.to_owned())
}

/// Puts what `stand_in` gives in the place of each secret.
pub fn replace(text: &str, stand_in: impl FnMut(&str) -> String) -> String {
    replaced(text, &SECRETS.lock().unwrap_or_else(PoisonError::into_inner), stand_in)
}

/// Applies `mask` to every string and key.
pub fn mask_value(value: &mut Value, mask: fn(&str) -> String) {
    match value {
        Value::String(text) => *text = mask(text),
        Value::Array(items) => items.iter_mut().for_each(|item| mask_value(item, mask)),
        Value::Object(members) => {
            members.values_mut().for_each(|member| mask_value(member, mask));
            *members = std::mem::take(members).into_iter().map(|(key, member)| (mask(&key), member)).collect();
        }
        _ => {}
    }
}

fn replaced(text: &str, secrets: &BTreeSet<String>, mut stand_in: impl FnMut(&str) -> String) -> String {
    if secrets.is_empty() {
        return text.to_owned();
    }
    let mut may_start = [false; 256];
    secrets
        .iter()
        .flat_map(|secret| secret.bytes().next())
        .chain(ESCAPES.iter().copied())
        .for_each(|byte| may_start[usize::from(byte)] = true);
    let (mut result, mut rest) = (String::with_capacity(text.len()), text);
    while let Some(first) = rest.chars().next() {
        let initial = rest.as_bytes()[0];
        let candidates = secrets
            .iter()
            .take_while(|_| may_start[usize::from(initial)])
            .filter(|secret| secret.starts_with(first) || ESCAPES.contains(&initial));
        let revealed =
            candidates.map(|secret| spelling::revealed_prefix(rest, secret)).max().filter(|length| *length > 0);
        match revealed {
            Some(length) => result.push_str(&stand_in(&rest[..length])),
            None => result.push(first),
        }
        rest = &rest[revealed.unwrap_or(first.len_utf8())..];
    }
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_masked_whole_or_cut_short_but_a_like_word_is_not() {
        let secrets = BTreeSet::from(["session-4f9a77c1d2".to_owned()]);
        let text = "a session-4f9a77c1d2, session-4f9a7 and sessio… in a session";
        assert_eq!(replaced(text, &secrets, |_| MASK.into()), "a ***, *** and ***… in a session");
    }
}
