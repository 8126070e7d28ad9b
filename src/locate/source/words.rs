//! Splits bytes into words and hashes them.

use std::ops::Range;

pub fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || is_joiner(byte) || !byte.is_ascii()
}

fn is_joiner(byte: u8) -> bool {
    matches!(byte, b'_' | b'-')
}

pub fn spans(bytes: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end + bytes[end..].iter().position(|&byte| is_word(byte))?;
        end = start + bytes[start..].iter().take_while(|&&byte| is_word(byte)).count();
        Some(start..end)
    })
}

fn letters(word: &[u8]) -> impl DoubleEndedIterator<Item = u8> {
    word.iter().filter(|&&byte| !is_joiner(byte)).map(u8::to_ascii_lowercase)
}

/// FNV-1a, the same for `get-room`, `get_room` and `GetRoom`.
pub fn hash(word: &[u8]) -> u32 {
    letters(word).fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}

/// A name such as `rooms.list` is looked up by its longest word.
pub fn longest(name: &str) -> &[u8] {
    let words = name.as_bytes().split(|&byte| !is_word(byte));
    words.max_by_key(|word| word.len()).unwrap_or_default()
}

/// A set of words that turns most others away by their two ends, without hashing them.
pub struct Set {
    ends: Vec<bool>,
    hashes: Vec<u32>,
}

impl Set {
    pub fn new<'a>(words: impl Iterator<Item = &'a [u8]>) -> Self {
        let mut set = Self { ends: vec![false; 1 << 16], hashes: Vec::new() };
        for word in words {
            set.ends[ends(word)] = true;
            set.hashes.push(hash(word));
        }
        set.hashes.sort_unstable();
        set.hashes.dedup();
        set
    }

    /// The word's hash, if it is in the set.
    pub fn find(&self, word: &[u8]) -> Option<u32> {
        let hash = self.ends[ends(word)].then(|| hash(word))?;
        self.hashes.binary_search(&hash).is_ok().then_some(hash)
    }
}

fn ends(word: &[u8]) -> usize {
    let ends = [letters(word).next(), letters(word).next_back()];
    u16::from_le_bytes(ends.map(Option::unwrap_or_default)).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_set_ignores_case_and_joiners_only() {
        let set = Set::new([longest("a.get_room")].into_iter());
        assert!(set.find(b"_GetRoom").is_some());
        assert!(set.find(b"get_broom").is_none());
    }
}
