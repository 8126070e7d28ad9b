//! Turns YAML into the tokens of the equivalent JSON, one line at a time.

use std::ops::Range;

use super::tree::Builder;
use super::{Kind, Language, lexer, strings};

struct Reader<'a> {
    source: &'a str,
    out: &'a mut Builder,
    /// The column and the bracket of each open collection.
    open: Vec<(usize, u8)>,
    /// Lines that are indented further than this continue a scalar.
    scalar: Option<usize>,
}

pub fn lex(source: &str, out: &mut Builder) {
    let mut reader = Reader { source, out, open: Vec::new(), scalar: None };
    let mut start = 0;
    for line in source.split_inclusive('\n') {
        reader.line(start, start + line.trim_ascii_end().len());
        start += line.len();
    }
}

impl Reader<'_> {
    fn skip_spaces(&self, range: Range<usize>) -> usize {
        range.end - self.source[range].trim_ascii_start().len()
    }

    fn line(&mut self, start: usize, end: usize) {
        let mut at = self.skip_spaces(start..end);
        if at == end {
            return;
        }
        if self.scalar.is_some_and(|column| at - start > column) {
            self.out.push(Kind::Text, at..end);
            return;
        }
        if self.source[at..].starts_with('#') || self.source[at..].starts_with("---") {
            return;
        }
        self.scalar = None;
        while matches!(self.source.as_bytes()[at..end], [b'-'] | [b'-', b' ', ..]) {
            self.enter(at - start, b'[');
            at = self.skip_spaces(at + 1..end);
        }
        if let Some((key, colon)) = self.key(at..end) {
            self.enter(at - start, b'{');
            self.out.push(Kind::Text, key);
            self.out.push(Kind::Mark(b':'), colon..colon + 1);
            at = self.skip_spaces(colon + 1..end);
        }
        self.value(at..end);
    }

    /// The key that starts the range, and the place of its colon.
    fn key(&self, range: Range<usize>) -> Option<(Range<usize>, usize)> {
        let bytes = &self.source.as_bytes()[..range.end];
        if let Some(quoted) = strings::string(bytes, range.start, Language::Yaml) {
            return (bytes.get(quoted.end) == Some(&b':')).then_some((quoted.content, quoted.end));
        }
        if matches!(bytes.get(range.start), Some(b'{' | b'[')) {
            return None;
        }
        let colon = range.clone().find(|&at| matches!(bytes[at..], [b':'] | [b':', b' ', ..]))?;
        Some((range.start..colon, colon))
    }

    fn value(&mut self, range: Range<usize>) {
        let bytes = &self.source.as_bytes()[..range.end];
        match bytes.get(range.start) {
            None | Some(b'#' | b'&') => {}
            Some(b'{' | b'[') => lexer::lex(self.source, range, Language::Json, self.out),
            Some(_) => {
                let comment = self.source[range.clone()].find(" #");
                let plain = range.start..comment.map_or(range.end, |at| range.start + at);
                let quoted = strings::string(bytes, range.start, Language::Yaml);
                self.out.push(Kind::Text, quoted.map_or(plain, |quoted| quoted.content));
                self.scalar = self.open.last().map(|open| open.0);
            }
        }
    }

    /// Starts an entry of the collection at this column. A list may share its key's column.
    fn enter(&mut self, column: usize, bracket: u8) {
        let is_over = |open: &mut (usize, u8)| open.0 > column || (*open == (column, b'[') && bracket == b'{');
        while self.open.pop_if(is_over).is_some() {
            self.out.imply(Kind::Close);
        }
        if self.open.last() == Some(&(column, bracket)) {
            self.out.imply(Kind::Separator);
        } else {
            self.open.push((column, bracket));
            self.out.imply(Kind::Open(bracket));
        }
    }
}
