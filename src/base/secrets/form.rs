//! Masks that a server can read in the place of a secret.
//!
//! A mask is made of the secret's form and a serial number alone. So it tells nothing else of the secret, two
//! secrets get two masks, and a token that the API has since replaced gets the same one.

use std::collections::{HashMap, HashSet};

use base64::Engine as _;
use base64::engine::general_purpose::{STANDARD, STANDARD_PAD_INDIFFERENT, URL_SAFE_NO_PAD};
use serde_json::{Map, Value, json};

use super::urls::is_uuid;

/// `{"alg":"none"}`
const JWT_HEADER: &str = "eyJhbGciOiJub25lIn0";
/// 2100, so that a client that reads the expiry out of its token goes on using it.
const FAR_FUTURE: u64 = 4_102_444_800;

#[derive(Default)]
pub struct Masks {
    by_secret: HashMap<String, String>,
    serials: HashMap<Form, usize>,
    taken: HashSet<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Form {
    alphabet: Alphabet,
    length: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Alphabet {
    Digits,
    Hex,
    Uuid,
    /// They are also valid base32, base64 and base58.
    Letters,
}

impl Masks {
    pub fn of(&mut self, secret: &str) -> String {
        if let Some(mask) = self.by_secret.get(secret) {
            return mask.clone();
        }
        let mask = self.build(secret);
        self.by_secret.insert(secret.to_owned(), mask.clone());
        mask
    }

    /// The mask, if [`Self::of`] has made one.
    pub fn made_for(&self, secret: &str) -> Option<&str> {
        self.by_secret.get(secret).map(String::as_str)
    }

    /// Gives `secret` the mask of `like`, whose place it has taken.
    pub fn share(&mut self, secret: &str, like: &str) {
        let mask = self.of(like);
        self.by_secret.entry(secret.to_owned()).or_insert(mask);
    }

    fn build(&mut self, secret: &str) -> String {
        if let Some(claims) = jwt_claims(secret) {
            let mut masked = json!({"exp": FAR_FUTURE});
            for (name, claim) in claims {
                match name.as_str() {
                    "exp" => {}
                    "iat" | "nbf" | "auth_time" => masked[name] = 0.into(),
                    _ => masked[name] = self.of_json(claim),
                }
            }
            let signature = self.next(Form { alphabet: Alphabet::Letters, length: 16 }, false);
            return format!("{JWT_HEADER}.{}.{signature}", URL_SAFE_NO_PAD.encode(masked.to_string()));
        }
        if let Some(text) = base64_text(secret) {
            let masked = match serde_json::from_str(&text) {
                Ok(object @ Value::Object(_)) => self.of_json(object).to_string(),
                _ => self.of_joined(&text),
            };
            return STANDARD.encode(masked);
        }
        self.of_joined(secret)
    }

    fn of_json(&mut self, value: Value) -> Value {
        match value {
            Value::String(text) if !text.is_empty() => self.of_joined(&text).into(),
            Value::Number(number) => {
                let length = number.to_string().len().min(15);
                self.next(Form { alphabet: Alphabet::Digits, length }, false).parse().unwrap_or_default()
            }
            Value::Array(items) => items.into_iter().map(|item| self.of_json(item)).collect(),
            Value::Object(members) => members.into_iter().map(|(key, inner)| (key, self.of_json(inner))).collect(),
            other => other,
        }
    }

    /// A server may split a token such as `ID:KEY`. In a short value, or among other signs, those are a password's own.
    fn of_joined(&mut self, secret: &str) -> String {
        const JOINTS: [char; 3] = ['.', ':', '|'];
        let is_token =
            |letter: char| letter.is_ascii_alphanumeric() || JOINTS.contains(&letter) || "-_+/=".contains(letter);
        let joints = secret.matches(JOINTS).count();
        if secret.len() < 16 || joints > 4 || !secret.chars().all(is_token) {
            return self.of_word(secret);
        }
        let mut mask = String::new();
        for piece in secret.split_inclusive(JOINTS) {
            let word = piece.trim_end_matches(JOINTS);
            if !word.is_empty() {
                mask += &self.of_word(word);
            }
            mask += &piece[word.len()..];
        }
        mask
    }

    fn of_word(&mut self, word: &str) -> String {
        let is_hex = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_hexdigit());
        if let Some(digits) = word.strip_prefix("0x")
            && is_hex(digits)
        {
            return format!("0x{}", self.next(Form { alphabet: Alphabet::Hex, length: digits.len() }, false));
        }
        let is_upper = word.contains(|letter: char| letter.is_ascii_uppercase()) && !word.contains(char::is_lowercase);
        let unpadded = word.trim_end_matches('=');
        if (1..=2).contains(&(word.len() - unpadded.len())) && word.len() >= 16 && word.len().is_multiple_of(4) {
            // The bits that the padding leaves over must be zero.
            let start =
                self.next(Form { alphabet: Alphabet::Letters, length: unpadded.len().saturating_sub(1) }, is_upper);
            return format!("{start}A{}", &word[unpadded.len()..]);
        }
        let (alphabet, length) = if word.bytes().all(|byte| byte.is_ascii_digit()) {
            (Alphabet::Digits, word.len())
        } else if is_uuid(word) {
            (Alphabet::Uuid, word.len())
        } else if is_hex(word) && word.len() >= 8 {
            (Alphabet::Hex, word.len())
        } else if word.len() <= 64 {
            // The exact length says something of a password, and varies from one token to the next.
            (Alphabet::Letters, word.len().next_multiple_of(8))
        } else {
            (Alphabet::Letters, word.len().next_power_of_two())
        };
        self.next(Form { alphabet, length }, is_upper)
    }

    fn next(&mut self, form: Form, is_upper: bool) -> String {
        loop {
            let serial = self.serials.entry(form).or_default();
            *serial += 1;
            let mask = if is_upper { form.spell(*serial).to_uppercase() } else { form.spell(*serial) };
            if self.taken.insert(mask.clone()) {
                return mask;
            }
        }
    }
}

impl Form {
    /// It is longer than its form only when the serial number does not fit.
    fn spell(self, serial: usize) -> String {
        let (mark, filler, number) = match self.alphabet {
            Alphabet::Uuid => return format!("facade00-0000-4000-8000-{serial:012x}"),
            Alphabet::Digits => ("1", "0", serial.to_string()),
            Alphabet::Hex => ("facade", "0", format!("{serial:x}")),
            Alphabet::Letters => {
                ("masked", "x", serial.to_string().bytes().map(|digit| char::from(digit - b'0' + b'a')).collect())
            }
        };
        let room = self.length.saturating_sub(number.len());
        let mark = &mark[..room.min(mark.len())];
        [mark, &filler.repeat(room - mark.len()), &number].concat()
    }
}

fn jwt_claims(secret: &str) -> Option<Map<String, Value>> {
    let [header, claims, _] = secret.split('.').collect::<Vec<_>>()[..] else { return None };
    if !header.starts_with("eyJ") {
        return None;
    }
    let claims = URL_SAFE_NO_PAD.decode(claims.trim_end_matches('=')).unwrap_or_default();
    Some(serde_json::from_slice(&claims).unwrap_or_default())
}

/// What it encodes, if that is text. A shorter value may decode to text by chance.
fn base64_text(secret: &str) -> Option<String> {
    let text = String::from_utf8(STANDARD_PAD_INDIFFERENT.decode(secret).ok()?).ok()?;
    let is_text = text.len() >= 12 && text.bytes().all(|byte| byte.is_ascii_graphic() || byte == b' ');
    is_text.then_some(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mask_has_the_form_of_its_secret_and_nothing_else_of_it() {
        for (secret, mask) in [
            ("483920", "100001"),
            ("0x6B175474e890", "0xfacade000001"),
            ("9AA3D95B3BC440FA", "FACADE0000000001"),
            ("3f2b8c1e-7a4d-4e9b-b1c2-5d6e7f8a9b0c", "facade00-0000-4000-8000-000000000001"),
            ("Tr0ub.dor&3", "maskedxxxxxxxxxb"),
            ("q83vEjRWeJq83vEjRWeJmg==", "maskedxxxxxxxxxxxxxxbA=="),
            ("8123456:AAH-x7Kq2Lm9Zp", "1000001:maskedxxxxxxxxxb"),
        ] {
            assert_eq!(Masks::default().of(secret), mask);
        }
    }

    #[test]
    fn more_secrets_than_a_form_has_room_for_stay_distinct() {
        let mut masks = Masks::default();
        let all: HashSet<String> = (0..1000).map(|pin| masks.of(&format!("{pin:03}"))).collect();
        assert_eq!(all.len(), 1000);
    }
}
