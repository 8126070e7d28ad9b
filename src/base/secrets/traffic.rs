//! Keeps secrets out of a recording: those that are known, and those that its own traffic shows.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::LazyLock;

use base64::Engine as _;
use hyper::header::HeaderMap;
use regex::{Captures, Regex};
use serde_json::Value;

use crate::base::json::bare_name;
use crate::base::secrets::{self, MASK};

/// Unsigned, and good until 2100. A client may read the expiry out of its token.
const MASKED_JWT: &str = "eyJhbGciOiJub25lIn0.eyJleHAiOjQxMDI0NDQ4MDB9.";
/// A shorter value is masked where it is named, but may be a coincidence elsewhere.
const SHORTEST: usize = 8;

pub fn is_masked(text: &str) -> bool {
    text.contains(MASK) || text == MASKED_JWT
}

/// Narrower than the names of secret variables: in an API's data, `key` and `next_page_token` are none.
pub fn is_credential(name: &str) -> bool {
    const ENDS: [&str; 16] = [
        "token",
        "secret",
        "password",
        "passwd",
        "passphrase",
        "credential",
        "authorization",
        "cookie",
        "jwt",
        "apikey",
        "accesskey",
        "secretkey",
        "privatekey",
        "signingkey",
        "sessionkey",
        "accesskeyid",
    ];
    const PAGING: [&str; 7] = ["page", "paging", "pagination", "next", "continuation", "cursor", "sync"];
    let name = bare_name(name);
    let name = name.strip_suffix('s').filter(|one| !one.ends_with('s')).unwrap_or(&name);
    ENDS.iter().any(|end| name.ends_with(end)) && !PAGING.iter().any(|word| name.contains(word))
}

pub fn is_secret_header(name: &str) -> bool {
    is_credential(name) || (secrets::is_secret_name(name) && !name.ends_with("token"))
}

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is a constant")
}

/// A name and its value, in JSON, in a query or a form, in XML, and in a multipart body.
static NAMED: LazyLock<[Regex; 4]> = LazyLock::new(|| {
    [
        r#""(?<name>[[:word:].-]{3,60})"\s*:\s*\[?\s*"(?<value>(?:[^"\\]|\\.)+)""#,
        r#"(?:^|[?&;#]|\\u0026)(?<name>[[:word:].-]{3,60})=(?<value>(?:[^&\s"'<>\\;]|\\/)+)"#,
        r"<(?<name>[[:word:]:.-]{3,60})>(?<value>[^<]+)</",
        r#"name="(?<name>[[:word:].-]{3,60})"\r\n\r\n(?<value>[^\r]+)"#,
    ]
    .map(regex)
});
const IN_A_QUERY: usize = 1;

/// First it learns from all of the traffic, since a token may be echoed before it is named.
#[derive(Default)]
pub struct Learned(BTreeSet<String>);

pub struct Redactor {
    /// Matches any value that was learned.
    learned: Option<Regex>,
}

/// Says whether a value is one of a call's arguments.
pub type IsGiven<'a> = &'a dyn Fn(&str) -> bool;

impl Learned {
    fn add(&mut self, value: &str) {
        let decoded = percent_encoding::percent_decode_str(value).decode_utf8_lossy();
        let encoded = url::form_urlencoded::byte_serialize(decoded.as_bytes()).collect();
        let forms = [value.to_owned(), unescaped(value).into_owned(), decoded.into_owned(), encoded];
        self.0.extend(forms.into_iter().filter(|form| form.len() >= SHORTEST && !secrets::is_common_word(form)));
    }

    pub fn add_headers(&mut self, headers: &HeaderMap) {
        for (name, value) in headers.iter().filter(|(name, _)| is_secret_header(name.as_str())) {
            let value = String::from_utf8_lossy(value.as_bytes());
            // What follows the first pair of a `Set-Cookie` is its attributes.
            let cookies = match name.as_str() {
                "cookie" => usize::MAX,
                "set-cookie" => 1,
                _ => 0,
            };
            let pairs = value.split(';').take(cookies).filter_map(|cookie| cookie.split_once('='));
            pairs.for_each(|(_, value)| self.add(value.trim_matches('"')));
            let credential = value.split_once(' ').map_or(&*value, |(_scheme, credential)| credential);
            self.add(credential);
            let basic = value.strip_prefix("Basic ").map(|pair| base64::engine::general_purpose::STANDARD.decode(pair));
            if let Some((user, password)) =
                String::from_utf8_lossy(&basic.and_then(Result::ok).unwrap_or_default()).split_once(':')
            {
                // Some APIs take the key as the user, with a blank or a fixed word for a password.
                self.add(if password.len() < SHORTEST { user } else { password });
            }
        }
    }

    pub fn add_text(&mut self, text: &str, is_given: IsGiven<'_>) {
        mask_named(text, is_given, &mut |value| self.add(value));
    }

    /// A tool may have put one of them into its result.
    pub fn keep_out_of_reports(&self) {
        self.0.iter().for_each(|secret| secrets::add(secret));
    }

    pub fn redactor(self) -> Result<Redactor, regex::Error> {
        let mut values: Vec<String> = self.0.iter().map(|value| regex::escape(value)).collect();
        values.sort_by_key(|value| std::cmp::Reverse(value.len()));
        let any = (!values.is_empty()).then(|| regex::RegexBuilder::new(&values.join("|")).size_limit(1 << 30).build());
        Ok(Redactor { learned: any.transpose()? })
    }
}

impl Redactor {
    /// A string on its own.
    pub fn plain(&self, text: &str, is_given: IsGiven<'_>) -> String {
        self.known(&mask_named(text, is_given, &mut |_| ()), secrets::mask)
    }

    fn known(&self, text: &str, mask: fn(&str) -> String) -> String {
        let replace = |learned: &Regex| learned.replace_all(text, |found: &Captures<'_>| mask_for(&found[0]));
        mask(&self.learned.as_ref().map_or(Cow::Borrowed(text), replace))
    }

    /// JSON stays JSON, and apart from its secrets keeps its very bytes.
    pub fn body(&self, text: &str, is_given: IsGiven<'_>) -> String {
        static TOKEN: LazyLock<Regex> = LazyLock::new(|| regex(r#""(?<string>(?:[^"\\]|\\.)*)"(?<key>\s*:)?|[0-9.]+"#));
        if serde_json::from_str::<serde::de::IgnoredAny>(text).is_err() {
            return self.plain(text, is_given);
        }
        let replace = |found: &Captures<'_>| {
            let Some(string) = found.name("string").map(|string| unescaped(string.as_str())) else {
                let is_secret = matches!(&*self.known(&found[0], secrets::mask), MASK);
                return if is_secret { "0" } else { &found[0] }.to_owned();
            };
            let (masked, colon) = match found.name("key") {
                Some(colon) => (self.known(&string, mask_name), colon.as_str()),
                None => (self.plain(&string, is_given), ""),
            };
            if masked == string { found[0].to_owned() } else { format!("{}{colon}", Value::from(masked)) }
        };
        TOKEN.replace_all(&mask_form(0, text, is_given, &mut |_| ()), replace).into_owned()
    }
}

/// A key or a host must not change with a password that is a common word.
pub fn mask_name(text: &str) -> String {
    secrets::replace(text, |secret| if secrets::is_common_word(secret) { secret } else { MASK }.to_owned())
}

fn unescaped(inside_quotes: &str) -> Cow<'_, str> {
    let parsed = inside_quotes.contains('\\').then(|| serde_json::from_str(&format!("\"{inside_quotes}\"")).ok());
    parsed.flatten().map_or(Cow::Borrowed(inside_quotes), Cow::Owned)
}

fn mask_for(secret: &str) -> &'static str {
    if secret.starts_with("eyJ") && secret.matches('.').count() == 2 { MASKED_JWT } else { MASK }
}

/// Masks each value whose name says that it is secret, and tells `found` of it.
fn mask_named(text: &str, is_given: IsGiven<'_>, found: &mut dyn FnMut(&str)) -> String {
    (0..NAMED.len()).fold(text.to_owned(), |text, form| mask_form(form, &text, is_given, found))
}

fn mask_form(form: usize, text: &str, is_given: IsGiven<'_>, found: &mut dyn FnMut(&str)) -> String {
    let replace = |pair: &Captures<'_>| {
        let (whole, name) = (pair.get_match(), &pair["name"]);
        let Some(value) = pair.name("value") else { return whole.as_str().to_owned() };
        // A bare `token` may be a currency or a word of a text, and `key` in a query the id of a thing.
        let is_secret = match is_credential(name) {
            true => !name.to_lowercase().starts_with("token") || value.len() >= SHORTEST || form == IN_A_QUERY,
            false => form == IN_A_QUERY && is_secret_header(&name.to_lowercase()) && !is_given(value.as_str()),
        };
        if !is_secret || is_masked(value.as_str()) {
            return whole.as_str().to_owned();
        }
        found(value.as_str());
        [&text[whole.start()..value.start()], mask_for(value.as_str()), &text[value.end()..whole.end()]].concat()
    };
    NAMED[form].replace_all(text, replace).into_owned()
}

/// JSON or other text for a log, without the values whose names say that they are secret.
pub fn masked(text: &str) -> String {
    Learned::default().redactor().map_or_else(|_| MASK.to_owned(), |redactor| redactor.body(text, &|_| false))
}
