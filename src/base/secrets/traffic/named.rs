//! The places in a text that its own syntax names as secret.

use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use regex::bytes::Regex;

use crate::base::json::byte_regex;
use crate::base::secrets::given::is_scheme;
use crate::base::secrets::names::is_credential_value;
use crate::base::secrets::{is_credential, is_distinctive, is_secret_parameter, urls};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Syntax {
    /// A name and a value that has a clear end.
    Pair,
    Query,
    /// It may be a sentence, such as "password: required".
    Prose,
    /// The value's form says enough.
    Unnamed,
    UrlUser,
}

/// Each has a text without which it cannot match. `NAME` stands for the name.
const FORMS: [(Syntax, &str, &str); 13] = [
    (Syntax::Pair, "\"", r#""NAME"\s*:\s*\[?\s*"(?<value>(?:[^"\\]|\\.)+)""#),
    (Syntax::Query, "=", r#"(?:^|[?&;#]|\\u0026)NAME=(?<value>(?:[^&\s"'<>\\;]|\\/)+)"#),
    (Syntax::Pair, "=", r#"(?:^|\s)NAME ?= ?["'](?<value>[^"'\r\n]+)["']"#),
    (Syntax::Prose, "=", r#"\sNAME ?= ?(?<value>[^&\s"'<>;]+)"#),
    (Syntax::Prose, ": ", r#"(?:^|[\s{'])NAME'?: +["']?(?<value>[^\s"',]+)"#),
    (Syntax::Pair, "</", r"<(?:\w+:)?NAME(?: [^<>]*)?>(?:<!\[CDATA\[)?(?<value>[^<]+?)(?:\]\]>)?</"),
    (Syntax::Pair, "=\"", r#"(?:name|key)="NAME"(?:\r\n\r\n|[^<>]{0,80}? (?:value|content)=")(?<value>[^\r"]+)"#),
    (Syntax::Unnamed, "eyJ", r"(?<value>eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*)"),
    (Syntax::Unnamed, "Bearer ", r"Bearer (?<value>[\w.~+/-]*\d[\w.~+/-]*=*)"),
    (Syntax::Unnamed, "PRIVATE KEY", r"(?<value>-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]+)"),
    // Go's driver for MySQL.
    (Syntax::Unnamed, "@tcp(", r#"\w:(?<value>[^\s"'<>:]+)@tcp\("#),
    (Syntax::Unnamed, "@", urls::UNESCAPED_PASSWORD),
    (Syntax::UrlUser, "@", r#"(?<name>\w+)://(?<value>[^\s/?#"'<>]+)@"#),
];

/// `is_data` says that a value is one of a call's arguments.
pub fn in_text(text: &str, is_data: &dyn Fn(&str) -> bool) -> Vec<Range<usize>> {
    static COMPILED: [OnceLock<Regex>; FORMS.len()] = [const { OnceLock::new() }; FORMS.len()];
    let mut places = Vec::new();
    for ((syntax, sign, pattern), compiled) in FORMS.into_iter().zip(&COMPILED) {
        if !text.contains(sign) {
            continue;
        }
        let compile = || byte_regex(&format!("(?-u){}", pattern.replace("NAME", r"(?<name>[\w.\[\]%-]{3,})")));
        for found in compiled.get_or_init(compile).captures_iter(text.as_bytes()) {
            let name = found.name("name").map_or("", |name| &text[name.range()]);
            let Some(place) = found.name("value").map(|value| value.range()) else { continue };
            let value = &text[place.clone()];
            // A form spells a nested name as `user[password]`.
            let name = name.trim_end_matches("%5D").trim_end_matches(['[', ']']);
            let parts = match syntax {
                Syntax::Pair if is_credential_value(name, value) => parts_of(value),
                // There, `key` may also be the id of a thing.
                Syntax::Query if is_credential(name) || (is_secret_parameter(name, value) && !is_data(value)) => {
                    parts_of(value)
                }
                Syntax::Prose if is_credential(name) && is_distinctive(value) => parts_of(value),
                Syntax::Unnamed if is_distinctive(value) => parts_of(value),
                Syntax::UrlUser => parts_of_user(name, value),
                _ => continue,
            };
            places.extend(parts.into_iter().map(|part| place_in(text, part)));
        }
    }
    places
}

/// What is secret of a credential. The rest is its form, such as a scheme, a host or the lines around a key.
pub fn parts_of(value: &str) -> Vec<&str> {
    static URL: LazyLock<Regex> = LazyLock::new(|| byte_regex(r"(?-u)^(?<scheme>\w+)://((?<user>[^/]*)@)?[^/?#\s]+"));
    if matches!(value.trim().trim_matches('*'), "" | "true" | "false" | "null" | "none") {
        return Vec::new();
    }
    if value.starts_with("-----BEGIN") {
        let lines = value.split("\\n").flat_map(str::lines).map(str::trim);
        return lines.filter(|line| !line.is_empty() && !line.starts_with("-----")).collect();
    }
    if let Some(url) = URL.captures(value.as_bytes()) {
        let part = |name: &str| url.name(name).map_or("", |found| &value[found.range()]);
        let mut parts = parts_of_user(part("scheme"), part("user"));
        let target = &value[url.get_match().end()..];
        let pieces = target.split(['/', '?', '&', '#']).map(|piece| piece.split_once('=').map_or(piece, |pair| pair.1));
        parts.extend(pieces.clone().filter(|piece| is_distinctive(piece)));
        if parts.is_empty() {
            parts.extend(pieces.rev().find(|piece| !piece.is_empty()));
        }
        return parts;
    }
    match value.split_once(' ') {
        Some((scheme, credential)) if is_scheme(scheme) && !credential.is_empty() => vec![credential],
        _ => vec![value],
    }
}

/// `login` is what stands before the `@` of a URL.
fn parts_of_user<'a>(scheme: &str, login: &'a str) -> Vec<&'a str> {
    let (user, password) = login.split_once(':').unwrap_or((login, ""));
    let mut parts = Vec::new();
    if urls::is_token_user(scheme, user, password) {
        parts.push(user);
    }
    if !password.is_empty() {
        parts.push(password);
    }
    parts
}

/// `part` is a slice of `text`.
pub fn place_in(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}
