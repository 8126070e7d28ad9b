//! Texts in which a mask stands for any text.

/// Whether `text` is `pattern` with any text in the place of each `wildcard`.
pub fn fits_wildcards(pattern: &str, wildcard: &str, text: &str) -> bool {
    let Some((first, rest)) = pattern.split_once(wildcard) else { return pattern == text };
    let (middle, last) = rest.rsplit_once(wildcard).unwrap_or(("", rest));
    let Some(mut left) = text.strip_prefix(first).and_then(|text| text.strip_suffix(last)) else { return false };
    for part in middle.split(wildcard) {
        let Some((_, after)) = left.split_once(part) else { return false };
        left = after;
    }
    true
}
