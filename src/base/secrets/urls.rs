//! The parts of a URL that are secret though nothing names them so.

use super::{MASK, is_common_word, is_credential, is_distinctive};

/// A password with a bare `/`, `?` or `#`. No URL may have one, but database drivers such as SQLAlchemy take it.
pub(super) const UNESCAPED_PASSWORD: &str =
    r#"\w://[\w.%-]*:(?<value>\d*[^\d\s"'<>@,/?#{$][^\s"'<>@,/?#]*[/?#][^\s"'<>@]*)@[\w\[]"#;

pub(super) fn is_web(scheme: &str) -> bool {
    matches!(scheme, "http" | "https" | "ws" | "wss")
}

pub(super) fn is_uuid(text: &str) -> bool {
    text.split('-').map(str::len).eq([8, 4, 4, 4, 12])
        && text.bytes().all(|byte| byte == b'-' || byte.is_ascii_hexdigit())
}

/// Whether it looks drawn at random, and not made of words and a version.
pub(super) fn is_opaque(text: &str) -> bool {
    let is_random = |run: &[u8]| {
        let count = |test: fn(u8, u8) -> bool| run.windows(2).filter(|pair| test(pair[0], pair[1])).count();
        let to_or_from_digit = count(|left, right| left.is_ascii_digit() != right.is_ascii_digit());
        let to_capital = count(|left, right| left.is_ascii_lowercase() && right.is_ascii_uppercase());
        match run.len() {
            0..8 => false,
            8..12 => to_or_from_digit + to_capital >= 4 && to_or_from_digit > 0,
            12..16 => to_or_from_digit + to_capital >= 2 && to_or_from_digit > 0,
            length => to_or_from_digit > 0 || to_capital * 5 > length,
        }
    };
    text.len() >= 12 && !is_uuid(text) && text.as_bytes().split(|byte| !byte.is_ascii_alphanumeric()).any(is_random)
}

/// A web API may take its token as the user. A database's user is a name.
pub(super) fn is_token_user(scheme: &str, user: &str, password: &str) -> bool {
    is_opaque(user) || is_uuid(user) || (is_web(scheme) && password.is_empty() && !is_common_word(user))
}

/// The segments of a path that may be tokens, as a webhook's last one is.
pub fn token_segments(path: &str) -> impl Iterator<Item = &str> {
    let before = std::iter::once("").chain(path.split('/'));
    before.zip(path.split('/')).filter(|(before, segment)| is_token(before, segment)).map(|(_, segment)| segment)
}

fn is_token(before: &str, segment: &str) -> bool {
    const DOWNLOADS: [&str; 6] = [".zip", ".gz", ".tgz", ".whl", ".jar", ".git"];
    let is_announced = || (before == "key" || is_credential(before)) && !before.ends_with('s');
    let is_word = || segment.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-' || byte == b'_');
    (is_opaque(segment) && !DOWNLOADS.iter().any(|ending| segment.ends_with(ending)))
        || (is_distinctive(segment) && !is_word() && is_announced())
}

/// A path, or a text that ends in one and its query, with `***` for each segment that may be a token.
pub fn mask_path(text: &str) -> String {
    let (path, query) = text.split_at(text.find('?').unwrap_or(text.len()));
    let (mut shown, mut before) = (Vec::new(), "");
    for segment in path.split('/') {
        // What follows `//` is a host.
        let is_host = shown.len() == 2 && before.is_empty();
        shown.push(if !shown.is_empty() && !is_host && is_token(before, segment) { MASK } else { segment });
        before = segment;
    }
    shown.join("/") + query
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_in_a_path_is_told_from_words_versions_and_numbers() {
        let plain = "/v1beta1/mcp-server-v2-2024/getUserAccountSettings/1234567890123456/oauth2/token/introspection";
        assert_eq!(mask_path(plain), plain);
        let path = "/bot81:AAH-x7Kq2Lm9Zp/v3/9aa3d95b3bc440fa88ea12eaa4456161/key/hunter-22/mcp";
        assert_eq!(mask_path(path), "/***/v3/***/key/***/mcp");
    }
}
