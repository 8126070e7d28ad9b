//! Finds the secrets in what the user gives: headers, URLs, variables, arguments and command lines.

use std::sync::LazyLock;

use base64::Engine as _;
use percent_encoding::percent_decode_str;
use regex::bytes::Regex;
use serde_json::Value;
use url::Url;

use super::{add, is_secret_name, names, urls};
use crate::base::json::byte_regex;

/// A header's value: the credential alone if it follows a scheme such as `Bearer`, and each cookie too.
pub fn add_header(name: &str, value: &str) {
    match value.split_once(' ') {
        Some((scheme, credential)) if is_scheme(scheme) => add(credential),
        _ => add(value),
    }
    if name.eq_ignore_ascii_case("cookie") {
        for (_, value) in value.split(';').filter_map(|cookie| cookie.split_once('=')) {
            add(value);
        }
    }
}

fn add_url(url: &Url) {
    let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let (user, password) = (url.username(), url.password().unwrap_or_default());
    let has_token = urls::is_token_user(url.scheme(), user, password);
    if has_token {
        add(user);
        add(&decoded(user));
    }
    if has_token || !password.is_empty() {
        add(password);
        add(&decoded(password));
        add(&base64::engine::general_purpose::STANDARD.encode(format!("{}:{}", decoded(user), decoded(password))));
    }
    for (name, value) in url.query_pairs() {
        if is_secret_name(&name) {
            add(&value);
        }
    }
    if urls::is_web(url.scheme()) {
        for segment in urls::token_segments(url.path()) {
            add(&decoded(segment));
        }
    }
}

/// The URL of an MCP server, where a UUID or a long number names no thing but lets its holder in.
pub fn add_server_url(url: &Url) {
    add_url(url);
    for part in url[url::Position::BeforePath..].split(['/', '?', '&', '=', '#']) {
        let has_long_number = part.split(|letter: char| !letter.is_ascii_digit()).any(|digits| digits.len() >= 6);
        if urls::is_uuid(part) || urls::is_opaque(part) || (part.len() >= 16 && has_long_number) {
            add(&percent_decode_str(part).decode_utf8_lossy());
        }
    }
}

/// A variable or flag's value, if its name says that it is secret, or else the secrets inside it.
pub fn add_named(name: &str, value: &str) {
    static PASSWORD: LazyLock<Regex> = LazyLock::new(|| byte_regex(&format!("(?-u){}", urls::UNESCAPED_PASSWORD)));
    if let Some(password) = PASSWORD.captures(value.as_bytes()).and_then(|url| url.name("value")) {
        add(&value[password.range()]);
    }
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
        Value::Array(items) => {
            for item in items {
                add_inside(name, item, is_secret);
            }
        }
        Value::Object(members) => {
            let is_all_secret = names::is_telling_name(name) && !name.to_lowercase().contains("credential");
            for (key, member) in members {
                add_inside(if is_all_secret { name } else { key }, member, is_secret);
            }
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
        if let Some(words) = shlex::split(&argument.replace(';', " "))
            && words.len() > 1
        {
            add_arguments(&words);
        }
    }
}

pub(super) fn is_scheme(word: &str) -> bool {
    ["bearer", "basic", "token"].iter().any(|scheme| word.eq_ignore_ascii_case(scheme))
}
