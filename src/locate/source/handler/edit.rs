//! One hunk of a diff, compared with what stood there token by token.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::ops::Range;

use super::super::project::Project;
use super::super::syntax::{BLOCK, Kind, Span, Syntax, fold};
use super::statements::is_logged;
use crate::locate::diff::{Diff, Hunk};

/// How many lines away from its position in the hunk a removed line's successor is looked for.
const MAX_SHIFT: usize = 40;

/// How much of a line is new.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Extent {
    Code,
    /// Only a sentence in a string, such as a description or a message.
    Wording,
    /// Only a comment or the layout.
    Nothing,
}

pub struct Edit<'a> {
    new: &'a Syntax,
    /// Its lines count from the start of the hunk.
    pub old: Syntax,
    lines: Range<usize>,
    pub tokens: Span,
    /// Each old line, as it is and without its sentences.
    old_lines: [HashSet<String>; 2],
    old_words: HashSet<String>,
    /// The lines of code that the hunk did not have before, and the old ones that it no longer has.
    pub changed: Vec<usize>,
    pub removed: Vec<usize>,
}

impl<'a> Edit<'a> {
    pub fn new(new: &'a Syntax, hunk: &Hunk) -> Self {
        let old = Syntax::parse(&hunk.removed, new.language);
        let old_lines = [true, false]
            .map(|whole| (1..=hunk.removed.lines().count()).map(|line| spelling(&old, line, whole)).collect());
        let old_words = old.all().map(|at| old.text(at).to_owned()).collect();
        let (lines, tokens) = (hunk.lines.clone(), new.tokens_on(&hunk.lines));
        let mut edit = Self { new, old, lines, tokens, old_lines, old_words, changed: Vec::new(), removed: Vec::new() };
        edit.changed = edit.code_lines().filter(|&line| edit.extent(line) != Extent::Nothing).collect();
        let kept: HashSet<String> = edit.code_lines().map(|line| spelling(new, line, true)).collect();
        for line in 1..=hunk.removed.lines().count() {
            let spelt = spelling(&edit.old, line, true);
            if !spelt.is_empty() && !kept.contains(&spelt) {
                edit.removed.push(line);
            }
        }
        edit
    }

    pub fn is_reworded(&self, line: usize) -> bool {
        self.extent(line) == Extent::Wording
    }

    pub fn extent(&self, line: usize) -> Extent {
        match () {
            () if self.old_lines[0].contains(&spelling(self.new, line, true)) => Extent::Nothing,
            () if self.old_lines[1].contains(&spelling(self.new, line, false)) => Extent::Wording,
            () => Extent::Code,
        }
    }

    pub fn is_new(&self, at: usize) -> bool {
        !self.old_words.contains(self.new.text(at))
    }

    /// If the hunk had such a word and has none now: the successor of the line that had it.
    pub fn drops(&self, is_it: impl Fn(&Syntax, usize) -> bool) -> Option<usize> {
        let (old, new) = (&self.old, self.new);
        let had = old.line(old.all().find(|&at| is_it(old, at) && !is_logged(old, at))?);
        if self.tokens.clone().any(|at| is_it(new, at)) {
            return None;
        }
        Some(self.successor(had))
    }

    /// The new line that is most like an old one, and among equals nearest to its position.
    /// A deletion gets the line that follows it.
    pub fn successor(&self, had: usize) -> usize {
        let words = |syntax: &Syntax, line: usize| -> HashSet<String> {
            let words = written(syntax, line).filter(|&at| matches!(syntax.kind(at), Kind::Word | Kind::Text));
            words.map(|at| fold(syntax.text(at))).collect()
        };
        let old_words = words(&self.old, had);
        let position = self.removed.partition_point(|&line| line < had).min(self.changed.len());
        let near = self.changed.iter().enumerate().skip(position.saturating_sub(MAX_SHIFT)).take(2 * MAX_SHIFT);
        let best = near.min_by_key(|&(index, &line)| {
            (Reverse(words(self.new, line).intersection(&old_words).count()), index.abs_diff(position))
        });
        best.map_or(self.lines.start.min(self.new.last_line()), |(_, &line)| line)
    }

    /// Without blank lines and comments.
    pub fn code_lines(&self) -> impl Iterator<Item = usize> {
        let mut lines: Vec<_> =
            self.tokens.clone().filter(|&at| is_written(self.new, at)).map(|at| self.new.line(at)).collect();
        lines.dedup();
        lines.into_iter()
    }
}

/// The file and the line where a tool's name was taken out of the code: as a string, or else as a function's.
pub fn removal_of(project: &Project, diff: &Diff, tool: &str) -> Option<(usize, usize)> {
    let mut found = Vec::new();
    for file in diff.files().filter_map(|path| project.file_at(path)).filter(|&file| !project.language(file).is_data())
    {
        for hunk in diff.hunks(project.path(file)).iter().filter(|hunk| hunk.removed.contains(tool)) {
            let edit = Edit::new(&project.file(file).syntax, hunk);
            let is_quoted = |syntax: &Syntax, at| syntax.kind(at) == Kind::Text && syntax.text(at) == tool;
            let is_defined = |syntax: &Syntax, at: usize| {
                syntax.word(at) == tool && matches!(syntax.word(at - 1), "def" | "fn" | "fun")
            };
            let lines = [edit.drops(is_quoted), edit.drops(is_defined)].into_iter().enumerate();
            found.extend(lines.filter_map(|(rank, line)| Some((project.is_aside(file), rank, file, line?))));
        }
    }
    found.into_iter().min().map(|(.., file, line)| (file, line))
}

pub fn written(syntax: &Syntax, line: usize) -> impl Iterator<Item = usize> {
    syntax.tokens_on(&(line..line + 1)).filter(|&at| is_written(syntax, at))
}

fn is_written(syntax: &Syntax, at: usize) -> bool {
    !matches!(syntax.kind(at), Kind::Separator | Kind::Close)
}

/// A string with a space in it, other than a Go tag.
pub fn is_sentence(syntax: &Syntax, at: usize) -> bool {
    syntax.kind(at) == Kind::Text && syntax.text(at).contains(' ') && !syntax.text(at).contains(":\"")
}

/// An indented block is left out, since a fragment does not have those of its file.
fn spelling(syntax: &Syntax, line: usize, with_sentences: bool) -> String {
    let words = written(syntax, line).filter(|&at| !matches!(syntax.kind(at), Kind::Open(BLOCK)));
    let spelt = |at| match syntax.kind(at) {
        Kind::Text if !with_sentences && is_sentence(syntax, at) => ["\"", ""],
        Kind::Text => ["\"", syntax.text(at)],
        _ => [" ", syntax.text(at)],
    };
    words.flat_map(spelt).collect()
}
