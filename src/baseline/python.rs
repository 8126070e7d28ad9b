//! Reads what Python's `repr` writes of lists and dictionaries.

use serde_json::{Map, Value};

use crate::base::json::text_of;

const MAX_DEPTH: usize = 32;

/// The list or dictionary at the start of the text, and its length in bytes.
pub fn parse(text: &str) -> Option<(Value, usize)> {
    let mut reader = Reader { rest: text };
    let value = reader.value(0)?;
    Some((value, text.len() - reader.rest.len()))
}

struct Reader<'a> {
    rest: &'a str,
}

impl Reader<'_> {
    fn takes(&mut self, sign: char) -> bool {
        let after = self.rest.trim_start().strip_prefix(sign);
        self.rest = after.unwrap_or(self.rest);
        after.is_some()
    }

    fn value(&mut self, depth: usize) -> Option<Value> {
        if depth > MAX_DEPTH {
            None
        } else if self.takes('{') {
            self.braces(depth)
        } else if self.takes('[') {
            self.items(']', depth).map(Value::Array)
        } else if self.takes('(') {
            self.items(')', depth).map(Value::Array)
        } else if self.takes('\'') {
            self.string('\'')
        } else if self.takes('"') {
            self.string('"')
        } else {
            self.word()
        }
    }

    fn items(&mut self, close: char, depth: usize) -> Option<Vec<Value>> {
        let mut items = Vec::new();
        while !self.takes(close) {
            items.push(self.value(depth + 1)?);
            if !self.takes(',') {
                return self.takes(close).then_some(items);
            }
        }
        Some(items)
    }

    /// A dictionary, or a set as a sorted list.
    fn braces(&mut self, depth: usize) -> Option<Value> {
        let (mut members, mut set) = (Map::new(), Vec::new());
        while !self.takes('}') {
            let key = self.value(depth + 1)?;
            if self.takes(':') {
                members.insert(text_of(&key), self.value(depth + 1)?);
            } else {
                set.push(key);
            }
            if !self.takes(',') && !self.rest.trim_start().starts_with('}') {
                return None;
            }
        }
        set.sort_by_cached_key(Value::to_string);
        match (members.is_empty(), set.is_empty()) {
            (_, true) => Some(members.into()),
            (true, false) => Some(set.into()),
            (false, false) => None,
        }
    }

    fn string(&mut self, quote: char) -> Option<Value> {
        let (mut text, mut letters) = (String::new(), self.rest.chars());
        loop {
            match letters.next()? {
                '\n' => return None,
                letter if letter == quote => break,
                '\\' => match letters.next()? {
                    'n' => text.push('\n'),
                    't' => text.push('\t'),
                    'r' => text.push('\r'),
                    letter @ ('\\' | '\'' | '"') => text.push(letter),
                    letter => text.extend(['\\', letter]),
                },
                letter => text.push(letter),
            }
        }
        self.rest = letters.as_str();
        Some(text.into())
    }

    /// A constant, a number, or an object such as `Decimal('1.5')` or `<Color.RED: 1>`, which stays text.
    fn word(&mut self) -> Option<Value> {
        let text = self.rest.trim_start();
        let is_in_word = |letter: char| letter.is_ascii_alphanumeric() || "_.+-".contains(letter);
        let (word, after) = text.split_at(text.find(|letter| !is_in_word(letter)).unwrap_or(text.len()));
        let (value, length) = match word {
            "None" => (Value::Null, word.len()),
            "True" | "False" => (Value::Bool(word == "True"), word.len()),
            _ if after.starts_with(if word.is_empty() { '<' } else { '(' }) => {
                let length = word.len() + enclosed(after)?;
                (text[..length].into(), length)
            }
            _ => (word.parse::<serde_json::Number>().ok()?.into(), word.len()),
        };
        self.rest = &text[length..];
        Some(value)
    }
}

/// The length up to the bracket that closes the first one.
fn enclosed(text: &str) -> Option<usize> {
    let (open, close) = if text.starts_with('<') { ('<', '>') } else { ('(', ')') };
    let mut depth = 0;
    for (at, letter) in text.char_indices().take_while(|(_, letter)| *letter != '\n') {
        depth += i32::from(letter == open) - i32::from(letter == close);
        if depth == 0 {
            return Some(at + 1);
        }
    }
    None
}
