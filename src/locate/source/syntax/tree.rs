//! Pairs brackets and splits groups into entries, whatever the input.

use std::ops::Range;

use super::{BLOCK, Entry, Kind, Token};

/// Deeper brackets are plain marks, which bounds every recursion over the tree.
const MAX_DEPTH: usize = 128;

/// After one of these, a comma lists bases or bounds and does not end the entry.
const HEADERS: [&str; 5] = ["class", "interface", "record", "where", "throws"];

pub struct Builder {
    tokens: Vec<Token>,
    open: Vec<usize>,
}

impl Builder {
    pub fn new() -> Self {
        let mut builder = Self { tokens: Vec::new(), open: Vec::new() };
        builder.open(BLOCK, 0..0);
        builder
    }

    pub fn push(&mut self, kind: Kind, bytes: Range<usize>) {
        self.tokens.push(Token {
            kind,
            bytes: bytes.start as u32..bytes.end as u32,
            partner: self.tokens.len() as u32,
            entry: 0,
        });
    }

    /// Adds a token that the layout implies. It sits at the end of the one before.
    pub fn imply(&mut self, kind: Kind) {
        let at = self.tokens.last().map_or(0, |token| token.bytes.end as usize);
        match kind {
            Kind::Open(bracket) => self.open(bracket, at..at),
            Kind::Close if self.open.len() > 1 => self.pop(at..at),
            Kind::Close => {}
            _ => self.push(kind, at..at),
        }
    }

    pub fn open(&mut self, bracket: u8, bytes: Range<usize>) {
        if self.open.len() < MAX_DEPTH {
            self.open.push(self.tokens.len());
            self.push(Kind::Open(bracket), bytes);
        } else {
            self.push(Kind::Mark(bracket), bytes);
        }
    }

    /// Closes the nearest group of this bracket, and any that were left open inside it.
    pub fn close(&mut self, bracket: u8, bytes: Range<usize>) {
        if bracket != b'<' {
            self.drop_angles();
        }
        let is_match = |&at: &usize| self.tokens[at].kind == Kind::Open(bracket);
        if let Some(depth) = self.open.iter().rposition(is_match) {
            while self.open.len() > depth {
                self.pop(bytes.clone());
            }
        }
    }

    /// An unclosed `<` was a comparison.
    pub fn drop_angles(&mut self) {
        while self.bracket() == b'<' {
            if let Some(at) = self.open.pop() {
                self.tokens[at].kind = Kind::Mark(b'<');
            }
        }
    }

    fn pop(&mut self, bytes: Range<usize>) {
        if let Some(open) = self.open.pop() {
            let close = self.tokens.len();
            self.push(Kind::Close, bytes);
            self.tokens[open].partner = close as u32;
            self.tokens[close].partner = open as u32;
        }
    }

    /// The innermost open bracket.
    pub fn bracket(&self) -> u8 {
        match self.open.last().map(|&at| self.tokens[at].kind) {
            Some(Kind::Open(bracket)) => bracket,
            _ => BLOCK,
        }
    }

    pub fn last<'a>(&self, source: &'a str) -> (Kind, &'a str) {
        let token = &self.tokens[self.tokens.len() - 1];
        (token.kind, token.text(source))
    }

    /// Whether the tokens end in `@name` or `@name(…)`, which belongs to the next line.
    pub fn ends_in_annotation(&self) -> bool {
        let mut end = self.tokens.len();
        if self.tokens[end - 1].kind == Kind::Close {
            end = self.tokens[end - 1].partner as usize;
        }
        for pair in self.tokens[..end].rchunks_exact(2).take(8) {
            match (pair[0].kind, pair[1].kind) {
                (Kind::Mark(b'@'), Kind::Word) => return true,
                (Kind::Mark(b'.'), Kind::Word) => {}
                _ => break,
            }
        }
        false
    }

    pub fn finish(mut self, source: &str) -> (Vec<Token>, Vec<Entry>) {
        while !self.open.is_empty() {
            self.pop(source.len()..source.len());
        }
        let mut entries = vec![Entry { span: 0..self.tokens.len(), group: 0 }];
        self.split(0, source, &mut entries);
        (self.tokens, entries)
    }

    fn split(&mut self, group: usize, source: &str, entries: &mut Vec<Entry>) {
        let mut current = None;
        let mut in_header = false;
        let mut at = group + 1;
        while at < self.tokens[group].partner as usize {
            let token = &self.tokens[at];
            let (kind, last) = (token.kind, token.partner as usize);
            if kind == Kind::Separator || (kind == Kind::Mark(b',') && !in_header) {
                (current, in_header) = (None, false);
            } else {
                in_header |= kind == Kind::Word
                    && self.tokens[at + 1].kind == Kind::Word
                    && self.tokens[group].kind != Kind::Open(b'(')
                    && HEADERS.contains(&token.text(source));
                let entry = *current.get_or_insert_with(|| {
                    entries.push(Entry { span: at..at, group });
                    entries.len() - 1
                });
                entries[entry].span.end = last + 1;
                self.tokens[at].entry = entry as u32;
                self.tokens[last].entry = entry as u32;
                if last > at {
                    self.split(at, source, entries);
                }
            }
            at = last + 1;
        }
    }
}
