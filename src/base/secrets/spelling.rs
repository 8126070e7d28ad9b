//! Reads the escapes by which a text may spell a letter.

/// What an escape can start with.
pub const ESCAPES: &[u8] = b"\\%&~+'$";

const NAMED: [(&str, char); 12] = [
    ("''", '\''),
    ("'\\''", '\''),
    ("'\"'\"'", '\''),
    ("&apos;", '\''),
    ("$$", '$'),
    ("+", ' '),
    ("~1", '/'),
    ("~0", '~'),
    ("&amp;", '&'),
    ("&lt;", '<'),
    ("&gt;", '>'),
    ("&quot;", '"'),
];

/// Each letter that an escape at the start of `text` may stand for, with the escape's length.
pub fn readings(text: &str) -> Vec<(char, usize)> {
    let mut readings = Vec::new();
    for (form, letter) in NAMED {
        if text.get(..form.len()).is_some_and(|start| start.eq_ignore_ascii_case(form)) {
            readings.push((letter, form.len()));
        }
    }
    readings.extend(utf8(text, "%"));
    // A URL inside a URL is encoded twice.
    readings.extend(utf8(text, "%25"));
    for (open, radix) in [("&#", 10), ("&#x", 16), ("&#X", 16)] {
        readings.extend(enclosed(text, open, radix, ';'));
    }
    // JSON inside JSON doubles its backslashes.
    for depth in 1..=text.bytes().take(8).take_while(|byte| *byte == b'\\').count() {
        let slashes = &text[..depth];
        match text[depth..].chars().next() {
            Some('n') => readings.push(('\n', depth + 1)),
            Some('r') => readings.push(('\r', depth + 1)),
            Some('t') => readings.push(('\t', depth + 1)),
            Some('u') => {
                readings.extend(utf16(text, &format!("{slashes}u")));
                readings.extend(enclosed(text, &format!("{slashes}u{{"), 16, '}'));
            }
            Some('x') => {
                readings.extend(utf8(text, &format!("{slashes}x")));
                readings.extend(code_point(text, &format!("{slashes}x"), 2));
            }
            Some('U') => readings.extend(code_point(text, &format!("{slashes}U"), 8)),
            Some(letter) if letter.is_ascii_punctuation() => readings.push((letter, depth + 1)),
            _ => {}
        }
    }
    readings
}

/// The numbers at the start of `text`, each of which is `mark` and so many hex digits.
fn units<'a>(mut text: &'a str, mark: &'a str, digits: usize) -> impl Iterator<Item = u32> + 'a {
    std::iter::from_fn(move || {
        let (unit, rest) = text.strip_prefix(mark)?.split_at_checked(digits)?;
        text = rest;
        u32::from_str_radix(unit, 16).ok()
    })
}

fn utf8(text: &str, mark: &str) -> Option<(char, usize)> {
    let bytes: Vec<u8> = units(text, mark, 2).take(4).map(|unit| unit as u8).collect();
    let letter = bytes.utf8_chunks().next()?.valid().chars().next()?;
    Some((letter, letter.len_utf8() * (mark.len() + 2)))
}

fn utf16(text: &str, mark: &str) -> Option<(char, usize)> {
    let letter = char::decode_utf16(units(text, mark, 4).map(|unit| unit as u16)).next()?.ok()?;
    Some((letter, letter.len_utf16() * (mark.len() + 4)))
}

fn code_point(text: &str, mark: &str, digits: usize) -> Option<(char, usize)> {
    Some((char::from_u32(units(text, mark, digits).next()?)?, mark.len() + digits))
}

fn enclosed(text: &str, open: &str, radix: u32, close: char) -> Option<(char, usize)> {
    let rest = text.strip_prefix(open)?;
    let length = rest.bytes().take(9).position(|byte| char::from(byte) == close)?;
    Some((char::from_u32(u32::from_str_radix(&rest[..length], radix).ok()?)?, open.len() + length + 1))
}
