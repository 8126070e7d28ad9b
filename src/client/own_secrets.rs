//! The secrets in the environment of a server that we start, and where it gives them away.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::{LazyLock, Mutex, PoisonError};

use memchr::memmem;
use percent_encoding::percent_decode_str;
use regex::bytes::Regex;
use serde_json::{Value, json};
use url::{Url, form_urlencoded};

use crate::base::json::{byte_regex, start_of};
use crate::base::secrets::{self, MASK};
use crate::model::{Launch, LoggedSecrets};

/// A shorter value may be in a text by coincidence.
const SHORTEST: usize = 8;
const SHORTEST_NUMBER: usize = 16;
const LINE_WIDTH: usize = 300;

#[derive(Default)]
pub struct OwnSecrets {
    /// Each way to write a secret, with its variable.
    spellings: Vec<(String, String)>,
    logged: Mutex<LoggedSecrets>,
}

impl OwnSecrets {
    pub fn of(launch: &Launch) -> Self {
        let inherited =
            std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        let variables: BTreeMap<String, String> = inherited.chain(launch.env.iter().cloned()).collect();
        // A password that is also the name of the user or of the database may be shown as that.
        let is_also_plain =
            |secret: &str| variables.iter().any(|(name, value)| value == secret && !secrets::is_secret_name(name));
        let mut spellings = Vec::new();
        for (name, value) in &variables {
            for secret in secrets_in(name, value) {
                if !is_distinctive(&secret) || is_also_plain(&secret) {
                    continue;
                }
                let in_json = |text: &str| json!(text).to_string().trim_matches('"').to_owned();
                let in_url: String = form_urlencoded::byte_serialize(secret.as_bytes()).collect();
                let mut forms = BTreeSet::from_iter(secrets::in_base64(&secret));
                forms.extend([
                    in_json(&in_json(&secret)),
                    in_json(&secret),
                    in_url.replace("%2F", "/"),
                    in_url,
                    secret,
                ]);
                spellings.extend(forms.into_iter().map(|form| (name.clone(), form)));
            }
        }
        Self { spellings, logged: Mutex::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.spellings.is_empty()
    }

    fn found_in<'s>(&'s self, text: &[u8]) -> Vec<&'s (String, String)> {
        self.spellings.iter().filter(|(_, spelling)| memmem::find(text, spelling.as_bytes()).is_some()).collect()
    }

    /// The variables whose secret is in the reply, unless the caller has sent it.
    pub(super) fn revealed_by(&self, reply: &[u8], arguments: &Value) -> Vec<String> {
        let mut names: Vec<String> = self.found_in(reply).into_iter().map(|(name, _)| name.clone()).collect();
        if !names.is_empty() {
            let sent = self.found_in(arguments.to_string().as_bytes());
            names.retain(|name| sent.iter().all(|(own, _)| own != name));
            names.dedup();
        }
        names
    }

    pub(super) fn note_logged(&self, line: &[u8]) {
        let found = self.found_in(line);
        if found.is_empty() {
            return;
        }
        let mut shown = String::from_utf8_lossy(line).into_owned();
        for (_, spelling) in &found {
            shown = shown.replace(spelling, MASK);
        }
        let mut logged = self.logged.lock().unwrap_or_else(PoisonError::into_inner);
        for (name, _) in found {
            logged.entry(name.clone()).or_insert_with(|| start_of(shown.trim().as_bytes(), LINE_WIDTH));
        }
    }

    pub fn logged(&self) -> LoggedSecrets {
        self.logged.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

/// The value if its name says that it is secret, or else the secrets inside a URL or inside JSON.
fn secrets_in(name: &str, value: &str) -> Vec<String> {
    // Reports mask these to be safe, but a server may well show them.
    static PUBLIC: LazyLock<Regex> = LazyLock::new(|| {
        byte_regex(
            r"(?i-u)(public|publishable|anon|site|gpg|project|space|issue|board|cache|sort|partition|object|org|organization)[-_]?key",
        )
    });
    let value = value.trim();
    if let Ok(url) = Url::parse(value)
        && url.has_host()
    {
        let mut found: Vec<String> = url.query_pairs().flat_map(|(name, value)| secrets_in(&name, &value)).collect();
        if let Some(password) = url.password().filter(|password| *password != url.username()) {
            found.extend([password.to_owned(), percent_decode_str(password).decode_utf8_lossy().into_owned()]);
        }
        return found;
    }
    // As in `host=db password=…` and in the URLs of JDBC.
    static IN_SETTINGS: LazyLock<Regex> = LazyLock::new(|| byte_regex(r"(?i-u)[ ;?&](?:password|pwd)=([^ ;&]+)"));
    if let Some(found) = IN_SETTINGS.captures(value.as_bytes()) {
        return vec![String::from_utf8_lossy(&found[1]).into_owned()];
    }
    if let Ok(Value::Object(members)) = serde_json::from_str(value) {
        return members.iter().flat_map(|(key, member)| secrets_in(key, member.as_str().unwrap_or_default())).collect();
    }
    let is_file = || Path::new(value).exists() || value.ends_with(".json") || value.ends_with(".pem");
    if !secrets::is_secret_name(name) || PUBLIC.is_match(name.as_bytes()) || is_file() {
        return Vec::new();
    }
    let credential = ["Bearer ", "Basic ", "Token "].iter().find_map(|scheme| value.strip_prefix(scheme));
    vec![credential.unwrap_or(value).to_owned()]
}

fn is_distinctive(secret: &str) -> bool {
    let is_number = secret.bytes().all(|byte| byte.is_ascii_digit());
    secret.len() >= if is_number { SHORTEST_NUMBER } else { SHORTEST } && !secrets::is_common_word(secret)
}
