//! One rough tree for every language: tokens, in bracketed groups, split into entries.
//!
//! An entry is a statement, an argument, a field or an item. Indentation and line ends become
//! brackets and separators, so the readers of this tree need few rules of their own per language.

mod lexer;
mod strings;
mod tree;
mod yaml;

use std::ops::Range;

pub use crate::locate::file_kind::Language;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word,
    /// A string, without its quotes.
    Text,
    Mark(u8),
    /// `=>` or `->`.
    Arrow,
    /// `...` or `**`.
    Spread,
    Separator,
    Open(u8),
    Close,
}

/// The bracket of a whole file and of an indented block.
pub const BLOCK: u8 = b'\t';

/// How many tokens or entries a rule reads from the start of something, so that it stays linear.
pub const MAX_HEAD: usize = 64;

/// A run of tokens.
pub type Span = Range<usize>;

struct Token {
    kind: Kind,
    bytes: Range<u32>,
    /// For a bracket, the other one; for any other token, itself.
    partner: u32,
    entry: u32,
}

#[derive(Clone)]
pub struct Entry {
    pub span: Span,
    /// The bracket that opens the group around it.
    pub group: usize,
}

pub struct Syntax {
    pub language: Language,
    text: String,
    tokens: Vec<Token>,
    /// Outer entries come before inner ones. The first is the whole file.
    entries: Vec<Entry>,
    /// The byte of each line feed.
    line_ends: Vec<usize>,
}

impl Syntax {
    pub fn parse(text: &str, language: Language) -> Self {
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let mut builder = tree::Builder::new();
        match language {
            Language::Yaml => yaml::lex(&text, &mut builder),
            _ => lexer::lex(&text, 0..text.len(), language, &mut builder),
        }
        let (tokens, entries) = builder.finish(&text);
        let line_ends = memchr::memchr_iter(b'\n', text.as_bytes()).collect();
        Self { language, text, tokens, entries, line_ends }
    }

    pub fn all(&self) -> Span {
        0..self.tokens.len()
    }

    /// A position past either end reads as a closing bracket.
    pub fn kind(&self, at: usize) -> Kind {
        self.tokens.get(at).map_or(Kind::Close, |token| token.kind)
    }

    pub fn text(&self, at: usize) -> &str {
        self.tokens.get(at).map_or("", |token| token.text(&self.text))
    }

    /// The token's text after the last placeholder, as in `${prefix}_name`.
    pub fn tail(&self, at: usize) -> &str {
        self.text(at).rsplit('}').next().unwrap_or_default()
    }

    /// The token's text if it is a word, else nothing.
    pub fn word(&self, at: usize) -> &str {
        if self.kind(at) == Kind::Word { self.text(at) } else { "" }
    }

    pub fn line(&self, at: usize) -> usize {
        self.line_of(&self.tokens[at])
    }

    fn line_of(&self, token: &Token) -> usize {
        self.line_ends.partition_point(|&end| end < token.bytes.start as usize) + 1
    }

    pub fn last_line(&self) -> usize {
        (self.line_ends.len() + usize::from(!self.text.ends_with('\n'))).max(1)
    }

    /// A string that starts above the line and reaches into it, and its text there.
    pub fn string_over(&self, line: usize) -> Option<(usize, &str)> {
        let at = self.tokens_on(&(line..line + 1)).start.checked_sub(1)?;
        let (token, start) = (&self.tokens[at], self.line_ends.get(line.checked_sub(2)?)? + 1);
        let rest = self.text.get(start..token.bytes.end as usize)?;
        (token.kind == Kind::Text).then(|| (at, rest.lines().next().unwrap_or_default()))
    }

    /// The tokens that start on these lines.
    pub fn tokens_on(&self, lines: &Range<usize>) -> Span {
        let first =
            |line| self.tokens.partition_point(|token| self.line_of(token) < line).clamp(1, self.tokens.len() - 1);
        first(lines.start)..first(lines.end)
    }

    /// The source of an entry, with the comments that lead up to it.
    pub fn source(&self, span: &Span) -> &str {
        let start = self.tokens[span.start.saturating_sub(1)].bytes.end;
        let end = self.tokens[span.end - 1].bytes.end;
        self.text.get(start as usize..end as usize).unwrap_or_default()
    }

    pub fn partner(&self, at: usize) -> usize {
        self.tokens[at].partner as usize
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries[1..]
    }

    /// The innermost entry that holds the token. A bracket belongs to the entry around its group.
    pub fn entry(&self, at: usize) -> &Entry {
        &self.entries[self.tokens[at].entry as usize]
    }

    /// The groups around a token, from the inside out, without the file itself.
    pub fn ancestors(&self, at: usize) -> impl Iterator<Item = usize> {
        let first = self.entry(at).group;
        std::iter::successors(Some(first), |&group| Some(self.entry(group).group)).take_while(|&group| group != 0)
    }

    pub fn children(&self, group: usize) -> impl Iterator<Item = Span> {
        self.spine(&(group + 1..self.partner(group)))
            .filter(|&at| self.entry(at).span.start == at)
            .map(|at| self.entry(at).span.clone())
    }

    /// The outermost tokens of a span. A group is represented by its opening bracket.
    pub fn spine(&self, span: &Span) -> impl Iterator<Item = usize> + use<'_> {
        let (mut next, end) = (span.start, span.end);
        std::iter::from_fn(move || {
            let at = Some(next).filter(|&at| at < end)?;
            next = self.partner(at).max(at) + 1;
            Some(at)
        })
    }

    /// The spine without decorators, annotations and attributes.
    pub fn bare(&self, span: &Span) -> Vec<usize> {
        let mut bare = Vec::new();
        let mut resume = 0;
        for at in self.spine(span) {
            if at < resume {
                continue;
            }
            match (self.kind(at), self.kind(at + 1)) {
                (Kind::Mark(b'@'), Kind::Word) => {
                    resume = self.path_end(at + 1) + 1;
                    resume += usize::from(self.kind(resume) == Kind::Open(b'('));
                }
                (Kind::Mark(b'#'), Kind::Open(b'[')) => resume = at + 2,
                (Kind::Open(b'['), _) if self.language == Language::CSharp && bare.is_empty() => {}
                _ => bare.push(at),
            }
        }
        bare
    }

    /// The last word of the dotted name that starts here.
    pub fn path_end(&self, mut at: usize) -> usize {
        while self.kind(at + 1) == Kind::Mark(b'.') && self.kind(at + 2) == Kind::Word {
            at += 2;
        }
        at
    }

    /// The key and the value of `key: value`, `key = value` or `"key" => value`.
    pub fn pair(&self, span: &Span) -> Option<(usize, Span)> {
        let key = span.start;
        let joined = match (self.kind(key), self.kind(key + 1)) {
            (Kind::Word | Kind::Text, Kind::Mark(b':' | b'=')) | (Kind::Text, Kind::Arrow) => true,
            (Kind::Text, Kind::Word) => self.word(key + 1) == "to",
            _ => false,
        };
        (joined && key + 2 < span.end).then_some((key, key + 2..span.end))
    }

    /// The value of the group's entry with this key, in any spelling.
    pub fn value(&self, group: usize, key: &str) -> Option<Span> {
        self.children(group)
            .filter_map(|child| self.pair(&child))
            .find_map(|(at, value)| alike(self.text(at), key).then_some(value))
    }

    /// The word that a group is applied to, as in `name(…)`, `name<T>(…)` and `name!{…}`.
    pub fn callee(&self, group: usize) -> &str {
        let mut at = group.saturating_sub(1);
        if self.kind(at) == Kind::Close && matches!(self.text(at), ">" | "]") {
            at = self.partner(at).saturating_sub(1);
        }
        if matches!(self.kind(at), Kind::Mark(b'!' | b'.')) {
            at -= 1;
        }
        self.word(at)
    }
}

impl Token {
    fn text<'a>(&self, source: &'a str) -> &'a str {
        source.get(self.bytes.start as usize..self.bytes.end as usize).unwrap_or_default()
    }
}

fn folded(name: &str) -> impl Iterator<Item = char> {
    name.chars().filter(|&c| c != '_' && c != '-').map(|c| c.to_ascii_lowercase())
}

/// A name without its case and separators, which is what renaming conventions change.
pub fn fold(name: &str) -> String {
    folded(name).collect()
}

pub fn alike(a: &str, b: &str) -> bool {
    folded(a).eq(folded(b))
}
