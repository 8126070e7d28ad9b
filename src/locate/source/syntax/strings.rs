//! Finds where a string or regular-expression literal ends.

use std::ops::Range;

use super::Language;

pub struct Literal {
    pub content: Range<usize>,
    pub end: usize,
}

/// The string that starts at `at`, if one does.
pub fn string(bytes: &[u8], at: usize, language: Language) -> Option<Literal> {
    let rest = &bytes[at..];
    let rust = language == Language::Rust;
    Some(match rest {
        [b'r', b'#' | b'"', ..] if rust => {
            let hashes = rest[1..].iter().take_while(|&&byte| byte == b'#').count();
            if rest.get(1 + hashes) != Some(&b'"') {
                return None;
            }
            let close = [b"\"", &rest[1..=hashes]].concat();
            raw(bytes, at + hashes + 2, &close)
        }
        // A lifetime.
        [b'\'', first, second, ..] if rust && first.is_ascii() && *first != b'\\' && *second != b'\'' => {
            return None;
        }
        [b'"', b'"', b'"', ..] | [b'\'', b'\'', b'\'', ..] => escaped(bytes, at + 3, &rest[..3], true),
        [b'"', ..] => escaped(bytes, at + 1, b"\"", rust),
        [b'\'', ..] => escaped(bytes, at + 1, b"'", false),
        [b'`', ..] if language == Language::Script => template(bytes, at + 1),
        [b'`', ..] if language == Language::Go => raw(bytes, at + 1, b"`"),
        _ => return None,
    })
}

fn literal(bytes: &[u8], start: usize, stop: usize, close: usize) -> Literal {
    Literal { content: start..stop.min(bytes.len()), end: (stop + close).min(bytes.len()) }
}

fn raw(bytes: &[u8], start: usize, close: &[u8]) -> Literal {
    let stop = memchr::memmem::find(&bytes[start..], close).map_or(bytes.len(), |at| start + at);
    literal(bytes, start, stop, close.len())
}

fn escaped(bytes: &[u8], start: usize, close: &[u8], multiline: bool) -> Literal {
    let mut at = start;
    while at < bytes.len() && !bytes[at..].starts_with(close) {
        match bytes[at] {
            b'\n' if !multiline => return literal(bytes, start, at, 0),
            b'\\' => at += 2,
            _ => at += 1,
        }
    }
    literal(bytes, start, at, close.len())
}

/// A template may hold further templates, inside `${…}`.
fn template(bytes: &[u8], start: usize) -> Literal {
    let mut open = vec![b'`'];
    let mut at = start;
    while at < bytes.len() {
        match (open.last(), bytes[at]) {
            (_, b'\\') => at += 1,
            (Some(b'`'), b'`') | (Some(b'{'), b'}') => drop(open.pop()),
            (Some(b'`'), b'{') if bytes[at - 1] == b'$' => open.push(b'{'),
            (Some(b'{'), byte @ (b'{' | b'`')) => open.push(byte),
            (Some(b'{'), b'"' | b'\'') => at = escaped(bytes, at + 1, &bytes[at..=at], false).end - 1,
            _ => {}
        }
        if open.is_empty() {
            break;
        }
        at += 1;
    }
    literal(bytes, start, at, 1)
}

/// The end of the JavaScript regular expression whose slash is at `at`.
pub fn regex_end(bytes: &[u8], mut at: usize) -> usize {
    let mut in_class = false;
    loop {
        at += 1;
        match bytes.get(at) {
            None | Some(b'\n') => return at.min(bytes.len()),
            Some(b'/') if !in_class => return at + 1,
            Some(b'\\') => at += 1,
            Some(b'[') => in_class = true,
            Some(b']') => in_class = false,
            Some(_) => {}
        }
    }
}
