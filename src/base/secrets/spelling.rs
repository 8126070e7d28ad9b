//! Finds a secret in a text, however each of its letters is escaped there.

/// The start of a secret is masked from this length on, and before an ellipsis from `SHORTEST` on.
pub const TELLING_PREFIX: usize = 12;
/// Masking anything shorter would garble a report and protect nothing.
pub const SHORTEST: usize = 4;
/// What an escape can start with.
pub const ESCAPES: &[u8] = b"\\%&~+'";

/// How many bytes at the start of `text` give away `secret`, whole or cut short.
pub fn revealed_prefix(text: &str, secret: &str) -> usize {
    // A backslash or a percent sign may be itself or an escape, so a prefix can end at several places.
    let (mut ends, mut matched) = (vec![0], 0);
    for letter in secret.chars() {
        let mut next: Vec<usize> = ends
            .iter()
            .flat_map(|end| lengths(&text[*end..], letter).into_iter().map(move |length| end + length))
            .collect();
        if next.is_empty() {
            break;
        }
        next.sort_unstable();
        next.dedup();
        (ends, matched) = (next, matched + letter.len_utf8());
    }
    let end = ends[ends.len() - 1];
    let is_cut = || {
        matched >= SHORTEST && ["…", "..."].iter().any(|mark| text[end..].trim_start_matches('\\').starts_with(mark))
    };
    if matched == secret.len() || matched >= TELLING_PREFIX || is_cut() { end } else { 0 }
}

/// The lengths of the spellings of `letter` that `text` starts with.
fn lengths(text: &str, letter: char) -> Vec<usize> {
    let mut lengths = Vec::from_iter(text.starts_with(letter).then(|| letter.len_utf8()));
    if !text.starts_with(|first: char| first == '$' || u8::try_from(first).is_ok_and(|byte| ESCAPES.contains(&byte))) {
        return lengths;
    }
    let code = u32::from(letter);
    let mut forms = vec![
        letter.to_string().bytes().map(|byte| format!("%{byte:02x}")).collect(),
        format!("&#{code};"),
        format!("&#x{code:x};"),
    ];
    let named: &[&str] = match letter {
        '\'' => &["''", "'\\''", "'\"'\"'", "&apos;"],
        '$' => &["$$"],
        ' ' => &["+"],
        '/' => &["~1"],
        '~' => &["~0"],
        '&' => &["&amp;"],
        '<' => &["&lt;"],
        '>' => &["&gt;"],
        '"' => &["&quot;"],
        _ => &[],
    };
    forms.extend(named.iter().map(|form| (*form).to_owned()));
    // JSON inside JSON doubles its backslashes.
    for depth in 1..=text.bytes().take(8).take_while(|byte| *byte == b'\\').count() {
        let slashes = "\\".repeat(depth);
        forms.push(letter.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("{slashes}u{unit:04x}")).collect());
        forms.push(letter.to_string().bytes().map(|byte| format!("{slashes}x{byte:02x}")).collect());
        forms.extend([
            format!("{slashes}x{code:02x}"),
            format!("{slashes}u{{{code:x}}}"),
            format!("{slashes}U{code:08x}"),
        ]);
        forms.extend(
            letter.escape_default().nth(1).filter(|_| letter.is_control()).map(|short| format!("{slashes}{short}")),
        );
        forms.extend(letter.is_ascii_punctuation().then(|| format!("{slashes}{letter}")));
    }
    let is_there = |form: &&String| text.get(..form.len()).is_some_and(|start| start.eq_ignore_ascii_case(form));
    lengths.extend(forms.iter().filter(is_there).map(String::len));
    lengths
}
