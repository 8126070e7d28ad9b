//! Finds any of a set of secrets in a text, however each letter is escaped there. The time does not grow with the set.

use std::collections::HashSet;
use std::ops::Range;

use super::spelling::{ESCAPES, readings};

/// The start of a secret gives it away from this length on, and before an ellipsis from `SHORTEST` on.
pub const TELLING_PREFIX: usize = 12;
/// Masking anything shorter would garble a report and protect nothing.
pub const SHORTEST: usize = 4;

/// A trie. Its root is node 0, which is nobody's child, so a link of 0 leads nowhere.
#[derive(Debug, Default)]
pub struct SecretSet(Vec<Node>);

#[derive(Clone, Copy, Debug, Default)]
struct Node {
    letter: char,
    parent: u32,
    first_child: u32,
    sibling: u32,
    /// In bytes, of the letters up to here.
    length: u32,
    is_whole: bool,
}

/// How much of a secret counts as that secret.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    Whole,
    /// Also a telling start, if the word ends there. Data that merely starts like a secret is left.
    Word,
    /// Also any telling start.
    Start,
}

pub struct Found {
    pub place: Range<usize>,
    /// What it spells, with its escapes undone.
    pub secret: String,
}

impl SecretSet {
    pub const fn new() -> Self {
        Self(Vec::new())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn insert(&mut self, secret: &str) {
        if self.is_empty() {
            self.0.push(Node::default());
        }
        let mut at = 0;
        for letter in secret.chars() {
            at = self.child(at, letter).unwrap_or_else(|| self.add_child(at, letter));
        }
        self.0[at as usize].is_whole = at != 0;
    }

    /// The longest at each place, in order and apart.
    pub fn find(&self, text: &str, extent: Extent) -> Vec<Found> {
        let mut found: Vec<Found> = Vec::new();
        if self.is_empty() {
            return found;
        }
        for (start, _) in text.char_indices() {
            if found.last().is_some_and(|last| start < last.place.end) {
                continue;
            }
            if let Some((length, node)) = self.longest(&text[start..], extent) {
                found.push(Found { place: start..start + length, secret: self.spelled(node) });
            }
        }
        found
    }

    fn child(&self, parent: u32, letter: char) -> Option<u32> {
        let mut at = self.0[parent as usize].first_child;
        while at != 0 {
            let node = &self.0[at as usize];
            if node.letter == letter {
                return Some(at);
            }
            at = node.sibling;
        }
        None
    }

    fn add_child(&mut self, parent: u32, letter: char) -> u32 {
        let index = self.0.len() as u32;
        let above = &mut self.0[parent as usize];
        let sibling = std::mem::replace(&mut above.first_child, index);
        let length = above.length + letter.len_utf8() as u32;
        self.0.push(Node { letter, parent, first_child: 0, sibling, length, is_whole: false });
        index
    }

    fn spelled(&self, mut at: u32) -> String {
        let mut letters = Vec::new();
        while at != 0 {
            letters.push(self.0[at as usize].letter);
            at = self.0[at as usize].parent;
        }
        letters.iter().rev().collect()
    }

    /// How many bytes at the start of `text` give a secret away, and the node that they lead to.
    fn longest(&self, text: &str, extent: Extent) -> Option<(usize, u32)> {
        // A backslash or a percent sign may be itself or an escape, so the way can fork.
        let (mut forks, mut seen) = (Vec::new(), None::<HashSet<_>>);
        let (mut next, mut longest) = (Some((0, 0)), None);
        while let Some((end, at)) = next.take().or_else(|| forks.pop()) {
            let rest = &text[end..];
            if self.0[at as usize].gives_away(rest, extent) {
                longest = longest.max(Some((end, at)));
            }
            let Some(letter) = rest.chars().next() else { continue };
            next = self.child(at, letter).map(|child| (end + letter.len_utf8(), child));
            if ESCAPES.contains(&rest.as_bytes()[0]) {
                for (letter, length) in readings(rest) {
                    if let Some(child) = self.child(at, letter)
                        && seen.get_or_insert_default().insert((end + length, child))
                    {
                        forks.push((end + length, child));
                    }
                }
            }
        }
        longest
    }
}

impl Node {
    /// `rest` is the text after it.
    fn gives_away(&self, rest: &str, extent: Extent) -> bool {
        let length = self.length as usize;
        if self.is_whole || extent == Extent::Whole || length < SHORTEST {
            return self.is_whole;
        }
        let ends_word = || !rest.starts_with(|next: char| next.is_alphanumeric() || matches!(next, '-' | '_' | '.'));
        let is_cut = || ["…", "..."].iter().any(|mark| rest.trim_start_matches('\\').starts_with(mark));
        (length >= TELLING_PREFIX && (extent == Extent::Start || ends_word())) || is_cut()
    }
}

impl<S: AsRef<str>> FromIterator<S> for SecretSet {
    fn from_iter<I: IntoIterator<Item = S>>(secrets: I) -> Self {
        let mut set = Self::new();
        for secret in secrets {
            set.insert(secret.as_ref());
        }
        set
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_found_whole_or_cut_short_but_a_like_word_is_not() {
        let set = SecretSet::from_iter(["session-4f9a77c1d2"]);
        let text = "a session%2D4f9a77c1d2, session-4f9a7, session-4f9a00 and sessio… in a session";
        let found = |extent| Vec::from_iter(set.find(text, extent).into_iter().map(|found| found.secret));
        assert_eq!(found(Extent::Whole), ["session-4f9a77c1d2"]);
        assert_eq!(found(Extent::Word), ["session-4f9a77c1d2", "session-4f9a7", "sessio"]);
        assert_eq!(found(Extent::Start), ["session-4f9a77c1d2", "session-4f9a7", "session-4f9a", "sessio"]);
    }
}
