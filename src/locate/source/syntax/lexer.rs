//! Turns code into tokens, without its comments.

use std::ops::Range;

use super::tree::Builder;
use super::{BLOCK, Kind, Language, strings};

/// Words that carry the previous line on.
const CONTINUATIONS: [&str; 5] = ["extends", "implements", "as", "satisfies", "where"];

struct Lexer<'a> {
    source: &'a str,
    bytes: &'a [u8],
    language: Language,
    out: &'a mut Builder,
    /// The columns of the open Python blocks.
    indents: Vec<usize>,
}

pub fn lex(source: &str, range: Range<usize>, language: Language, out: &mut Builder) {
    let bytes = &source.as_bytes()[..range.end];
    let mut lexer = Lexer { source, bytes, language, out, indents: Vec::new() };
    let mut line_start = None;
    let mut at = range.start;
    while at < range.end {
        if bytes[at] == b'\n' {
            at += 1;
            line_start = Some(at);
        } else if bytes[at].is_ascii_whitespace() {
            at += 1;
        } else if let Some(end) = lexer.skipped(at) {
            at = end;
        } else {
            if let Some(start) = line_start.take() {
                lexer.new_line(at, at - start);
            }
            at = lexer.token(at);
        }
    }
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$') || !byte.is_ascii()
}

impl Lexer<'_> {
    /// The end of the comment or line continuation at `at`.
    fn skipped(&self, at: usize) -> Option<usize> {
        let rest = &self.bytes[at..];
        let python = self.language == Language::Python;
        let hash = python || matches!(self.language, Language::Dynamic | Language::CSharp);
        let length = match rest {
            [b'\\', b'\n', ..] => Some(2),
            [b'#', ..] if hash => memchr::memchr(b'\n', rest),
            [b'/', b'/', ..] if !python => memchr::memchr(b'\n', rest),
            [b'/', b'*', ..] if !python => memchr::memmem::find(rest, b"*/").map(|end| end + 2),
            _ => return None,
        };
        Some(at + length.unwrap_or(rest.len()))
    }

    fn word_end(&self, at: usize) -> usize {
        at + self.bytes[at..].iter().take_while(|&&byte| is_word(byte)).count()
    }

    /// Writes out the brackets and the separator that a line break stands for.
    fn new_line(&mut self, at: usize, column: usize) {
        let (kind, text) = self.out.last(self.source);
        let bracket = self.out.bracket();
        if self.language == Language::Python {
            if bracket == BLOCK {
                self.indent(column);
            }
            return;
        }
        let ends = matches!(kind, Kind::Word | Kind::Text | Kind::Close | Kind::Mark(b'?'));
        let next = &self.source[at..self.word_end(at)];
        let begins = (!next.is_empty() && !CONTINUATIONS.contains(&next))
            || matches!(self.bytes[at], b'@' | b'#' | b'"' | b'\'')
            || (self.language == Language::CSharp && self.bytes[at] == b'[');
        let separates = match self.language {
            Language::Go => ends,
            Language::Script | Language::Kotlin | Language::Dynamic => {
                ends && begins && matches!(bracket, b'{' | BLOCK) && !self.out.ends_in_annotation()
            }
            _ => begins && kind == Kind::Close && text == "}",
        };
        if separates {
            self.out.drop_angles();
            self.out.imply(Kind::Separator);
        }
    }

    fn indent(&mut self, column: usize) {
        if column > self.indents.last().copied().unwrap_or(0) {
            self.indents.push(column);
            self.out.imply(Kind::Open(BLOCK));
            return;
        }
        let decorated = self.out.ends_in_annotation();
        while self.indents.pop_if(|indent| column < *indent).is_some() {
            self.out.imply(Kind::Close);
        }
        if !decorated {
            self.out.imply(Kind::Separator);
        }
    }

    /// Reads the token at `at`, and returns its end.
    fn token(&mut self, at: usize) -> usize {
        if let Some(literal) = strings::string(self.bytes, at, self.language) {
            self.string(literal.content);
            return literal.end;
        }
        let rest = &self.bytes[at..];
        if self.language == Language::Rust && rest.starts_with(b"r#") {
            return at + 2;
        }
        let (kind, end) = match *rest {
            [first, ..] if is_word(first) => (Kind::Word, self.word_end(at)),
            [b'/', ..] if self.expects_regex() => (Kind::Mark(b'/'), strings::regex_end(self.bytes, at)),
            [b'.', b'.', b'.', ..] => (Kind::Spread, at + 3),
            [b'*', b'*', ..] => (Kind::Spread, at + 2),
            [b'=' | b'-', b'>', ..] => (Kind::Arrow, at + 2),
            [b':', b':', ..] => (Kind::Mark(b'.'), at + 2),
            [b':', b'=', ..] => (Kind::Mark(b'='), at + 2),
            [b'=' | b'!' | b'<' | b'>', b'=', ..] => (Kind::Mark(b'~'), at + 2),
            _ => {
                self.punctuation(at);
                return at + 1;
            }
        };
        self.out.push(kind, at..end);
        end
    }

    fn punctuation(&mut self, at: usize) {
        let bytes = at..at + 1;
        match self.bytes[at] {
            bracket @ (b'(' | b'[' | b'{') => self.out.open(bracket, bytes),
            b')' => self.out.close(b'(', bytes),
            b']' => self.out.close(b'[', bytes),
            b'}' => self.out.close(b'{', bytes),
            b'<' if self.opens_generics(at) => self.out.open(b'<', bytes),
            b'>' if self.out.bracket() == b'<' => self.out.close(b'<', bytes),
            b';' => {
                self.out.drop_angles();
                self.out.push(Kind::Separator, bytes);
            }
            mark => self.out.push(Kind::Mark(mark), bytes),
        }
    }

    /// A JSON Schema inside a string is read as if it stood in the code.
    fn string(&mut self, content: Range<usize>) {
        let text = self.bytes[content.clone()].trim_ascii();
        let is_schema = self.language != Language::Json
            && matches!(text, [b'{', .., b'}'] | [b'[', .., b']'])
            && memchr::memmem::find(text, b"\"properties\"").is_some();
        if is_schema {
            lex(self.source, content, Language::Json, self.out);
        } else {
            self.out.push(Kind::Text, content);
        }
    }

    fn expects_regex(&self) -> bool {
        self.language == Language::Script
            && match self.out.last(self.source) {
                (Kind::Word, word) => word == "return",
                (Kind::Text | Kind::Close | Kind::Mark(b'<'), _) => false,
                _ => true,
            }
    }

    /// Formatters put a space before a comparison, and none before type arguments.
    fn opens_generics(&self, at: usize) -> bool {
        !matches!(self.language, Language::Go | Language::Python | Language::Dynamic)
            && self.bytes[..at].last().is_some_and(|&byte| is_word(byte) || byte == b':')
    }
}
