//! The values that no report or message may show.
//!
//! The lists are global because a token can be learned at any time, and an error can end the program
//! at any time.

mod form;
mod given;
mod names;
mod set;
mod spelling;
pub mod traffic;
pub mod urls;

use std::ops::Range;
use std::sync::{PoisonError, RwLock};

use base64::prelude::{BASE64_STANDARD, Engine as _};

pub use form::Masks;
pub use given::{add_arguments, add_call, add_header, add_named, add_server_url};
pub use names::{is_credential, is_secret_header, is_secret_name};
pub use set::{Extent, SecretSet};
use set::{SHORTEST, TELLING_PREFIX};

pub const MASK: &str = "***";

/// What the user gave.
static GIVEN: RwLock<SecretSet> = RwLock::new(SecretSet::new());
/// What an API or a tool gave out.
static ISSUED: RwLock<SecretSet> = RwLock::new(SecretSet::new());

pub fn add(secret: &str) {
    let mut given = GIVEN.write().unwrap_or_else(PoisonError::into_inner);
    for part in secret.lines().chain([secret]).map(str::trim) {
        if part.len() >= SHORTEST {
            given.insert(part);
        }
    }
    for form in in_base64(secret) {
        given.insert(&form);
    }
}

/// What any base64 of a text with this secret holds, as a `Basic` header's does. It depends on where the secret starts.
pub fn in_base64(secret: &str) -> Vec<String> {
    let mut forms = Vec::new();
    for skipped in 0..3 {
        let rest = secret.as_bytes().get(skipped..).unwrap_or_default();
        if rest.len() >= 9 && !is_common_word(secret) {
            forms.push(BASE64_STANDARD.encode(&rest[..rest.len() / 3 * 3]));
        }
    }
    forms
}

/// A credential that an API or a tool gave out, unless it is so plain that it may be anywhere by coincidence.
pub fn add_issued(secret: &str) {
    if is_distinctive(secret) {
        ISSUED.write().unwrap_or_else(PoisonError::into_inner).insert(secret);
    }
}

/// A value that a result held under `name`, or that is sent as the argument `name`, if that makes it a credential.
pub fn add_borrowed(name: &str, value: &str) {
    if value.len() >= SHORTEST && names::is_credential_value(name, value) {
        ISSUED.write().unwrap_or_else(PoisonError::into_inner).insert(value);
    }
}

/// A value such as `postgres` or `test`, which a server's declarations may hold by coincidence.
pub fn is_common_word(secret: &str) -> bool {
    secret.len() < TELLING_PREFIX && secret.bytes().all(|byte| byte.is_ascii_alphabetic())
}

/// Of a URL's query. `sort_key=name` and a `page_token` are none.
pub fn is_secret_parameter(name: &str, value: &str) -> bool {
    is_credential(name)
        || (is_secret_header(&name.to_lowercase()) && (is_distinctive(value) || !name.contains(['_', '-'])))
}

/// Whether it is the same secret wherever it appears.
pub fn is_distinctive(secret: &str) -> bool {
    secret.len() >= 8 && !is_common_word(secret)
}

pub fn mask(text: &str) -> String {
    replace(text, |_| MASK.to_owned())
}

/// A key or a host must not change with a password that is a common word.
pub fn mask_name(text: &str) -> String {
    replace(text, |secret| if is_common_word(secret) { secret } else { MASK }.to_owned())
}

/// Puts what `stand_in` gives in the place of each secret.
pub fn replace(text: &str, mut stand_in: impl FnMut(&str) -> String) -> String {
    splice(text, &places(text), |place| stand_in(&text[place]))
}

/// As [`replace`], for a text that must go on working: a common word is left where it is a part of a name.
pub fn replace_values(text: &str, mut stand_in: impl FnMut(&str) -> String) -> String {
    let mut places = places(text);
    places.retain(|place| {
        let (before, after) = (&text[..place.start], &text[place.end..]);
        let starts_value = before.is_empty() || before.ends_with([':', '=', ' ', '"', '\'']);
        let ends_value = after.is_empty() || after.starts_with(['@', ';', '&', ' ', '"', '\'']);
        !is_common_word(&text[place.clone()]) || (starts_value && ends_value)
    });
    splice(text, &places, |place| stand_in(&text[place]))
}

/// Where the secrets are, in order. Those that overlap count as one.
fn places(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    for set in [&GIVEN, &ISSUED] {
        found.extend(set.read().unwrap_or_else(PoisonError::into_inner).find(text, Extent::Start));
    }
    found.sort_by_key(|found| found.place.start);
    let mut places: Vec<Range<usize>> = Vec::new();
    for found in found {
        match places.last_mut() {
            Some(last) if found.place.start < last.end => last.end = last.end.max(found.place.end),
            _ => places.push(found.place),
        }
    }
    places
}

/// `places` are in order, and apart.
fn splice(text: &str, places: &[Range<usize>], mut stand_in: impl FnMut(Range<usize>) -> String) -> String {
    let (mut result, mut done) = (String::with_capacity(text.len()), 0);
    for place in places {
        result += &text[done..place.start];
        result += &stand_in(place.clone());
        done = place.end;
    }
    result + &text[done..]
}
