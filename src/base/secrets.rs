//! The values that no report or message may show.
//!
//! The list is global because a token can be learned at any time, and an error can end the program
//! at any time.

use std::collections::BTreeSet;
use std::ops::Bound;
use std::sync::{LazyLock, Mutex, PoisonError};

use base64::Engine as _;
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use regex::bytes::Regex;
use serde_json::Value;
use url::Url;

pub const MASK: &str = "***";
/// Masking anything shorter would garble a report and protect nothing.
const SHORTEST: usize = 4;
/// The start of a secret is masked from this length on, and before an ellipsis from `SHORTEST` on.
const TELLING_PREFIX: usize = 12;

static SECRETS: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

/// Remembers `secret`, and the forms in which a server or a report would write it.
pub fn add(secret: &str) {
    let quoted = |text: &str| {
        let json = Value::from(text).to_string();
        json[1..json.len() - 1].to_owned()
    };
    let forms = secret.lines().chain([secret]).map(str::trim).filter(|text| text.len() >= SHORTEST).flat_map(|text| {
        [
            text.to_owned(),
            quoted(text),
            quoted(&quoted(text)),
            text.replace('~', "~0").replace('/', "~1"),
            text.replace('$', "$$"),
            utf8_percent_encode(text, NON_ALPHANUMERIC).to_string(),
            url::form_urlencoded::byte_serialize(text.as_bytes()).collect(),
        ]
    });
    SECRETS.lock().unwrap_or_else(PoisonError::into_inner).extend(forms);
}

/// A header's value: the credential alone if it follows a scheme such as `Bearer`, and each cookie too.
pub fn add_header(name: &str, value: &str) {
    match value.split_once(' ') {
        Some((scheme, credential)) if ["bearer", "basic", "token"].contains(&scheme.to_lowercase().as_str()) => {
            add(credential)
        }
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

/// A variable or flag's value, if its name says that it is secret, or else credentials in a URL.
pub fn add_named(name: &str, value: &str) {
    let is_setting = || matches!(value, "true" | "false" | "none") || std::path::Path::new(value).exists();
    match Url::parse(value) {
        Ok(url) if url.has_host() => add_url(&url),
        _ if is_secret_name(name) && !is_setting() => add_header(name, value),
        _ => {}
    }
}

/// The secrets on a command line: `--token VALUE`, `TOKEN=VALUE`, `Authorization: VALUE`, URLs.
pub fn add_arguments(arguments: &[String]) {
    let mut flag = "";
    for argument in arguments {
        add_named(if argument.starts_with('-') { "" } else { flag }, argument);
        let pair = argument.split_once('=').or_else(|| argument.split_once(": "));
        pair.into_iter().for_each(|(name, value)| add_named(name, value));
        flag = if argument.starts_with('-') && pair.is_none() { argument } else { "" };
        // It may be a command line itself, as after `sh -c`, or a connection string.
        let words = shlex::split(&argument.replace(';', " ")).filter(|words| words.len() > 1);
        words.into_iter().for_each(|words| add_arguments(&words));
    }
}

pub fn is_secret_name(name: &str) -> bool {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        let anywhere = "token|secret|password|passwd|passphrase|credentials?|authorization|cookie|(api|access|secret|private)_?key";
        let alone = "key|auth|pass|pat|sig|signature";
        crate::base::json::byte_regex(&format!("(?i-u)({anywhere}|(^|[-_])({alone}))$"))
    });
    NAME.is_match(name.as_bytes())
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
    let (mut result, mut rest) = (String::with_capacity(text.len()), text);
    while let Some(first) = rest.chars().next() {
        let initial = &rest[..first.len_utf8()];
        let candidates = secrets
            .range::<str, _>((Bound::Included(initial), Bound::Unbounded))
            .take_while(|secret| secret.starts_with(first));
        let revealed = candidates.map(|secret| revealed_prefix(rest, secret)).max().filter(|length| *length > 0);
        match revealed {
            Some(length) => result.push_str(&stand_in(&rest[..length])),
            None => result.push(first),
        }
        rest = &rest[revealed.unwrap_or(initial.len())..];
    }
    result
}

/// How many bytes at the start of `text` give away `secret`, whole or cut short.
fn revealed_prefix(text: &str, secret: &str) -> usize {
    let common: usize = text.chars().zip(secret.chars()).take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum();
    let is_cut = || common >= SHORTEST && (text[common..].starts_with('…') || text[common..].starts_with("..."));
    if common == secret.len() || common >= TELLING_PREFIX || is_cut() { common } else { 0 }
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

    #[test]
    fn names_of_secrets_are_told_from_others() {
        for name in
            ["GITHUB_TOKEN", "--api-key", "apiKey", "DB_PASSWORD", "key", "Authorization", "--accessKey", "DB_PASS"]
        {
            assert!(is_secret_name(name), "{name}");
        }
        for name in ["MAX_TOKENS", "monkey", "AUTHOR", "TOKEN_FILE", "PATH", "--bypass", "sortKey"] {
            assert!(!is_secret_name(name), "{name}");
        }
    }
}
