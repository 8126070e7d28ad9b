//! Every changed line of the source, with the words that it had and has.
//!
//! Comments, descriptions, imports and log statements are left out: they change no result.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::super::project::Project;
use super::super::syntax::{BLOCK, Kind, Language, Span, Syntax, alike, fold};
use super::super::words;
use super::edit::{Edit, is_sentence, written};
use super::statements::{is_logged, is_logger};
use crate::locate::diff::{Diff, Hunk};

/// How long a fixed piece of a string must be to be recognised in what the string became.
const MIN_PIECE: usize = 5;

#[derive(Default)]
pub struct ChangedLines {
    /// By file and line.
    pub all: Vec<ChangedLine>,
    /// The lines that have or had a word, in any spelling.
    by_word: HashMap<String, Vec<usize>>,
}

pub struct ChangedLine {
    pub file: usize,
    /// For a deletion, the line that follows it.
    pub line: usize,
    /// The first line of its hunk.
    pub hunk: usize,
    /// Its own, or for a deletion those on either side.
    pub tokens: Span,
    old: Content,
    new: Content,
}

/// How a changed line has a word.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mention {
    /// It stood there before too.
    Kept,
    /// The edit has added, removed or respelt it.
    Edited,
}

#[derive(Default, PartialEq)]
struct Content {
    tokens: Vec<String>,
    /// Those inside strings too.
    words: Vec<String>,
    /// What its strings hold between their placeholders.
    pieces: Vec<String>,
}

impl ChangedLines {
    pub fn of(project: &Project, diff: &Diff) -> Self {
        let files: BTreeSet<usize> = diff.files().filter_map(|path| project.file_at(path)).collect();
        let mut lines = Self::default();
        for file in files {
            let outline = project.file(file);
            for hunk in diff.hunks(project.path(file)) {
                for line in lines_of(file, &outline.syntax, hunk) {
                    if !outline.is_test(line.tokens.start) {
                        lines.add(line);
                    }
                }
            }
        }
        lines
    }

    fn add(&mut self, line: ChangedLine) {
        for word in line.old.words.iter().chain(&line.new.words) {
            self.by_word.entry(fold(word)).or_default().push(self.all.len());
        }
        self.all.push(line);
    }

    /// The lines that have or had a name, a number or a longer text, each by its position in `all`.
    pub fn mentions(&self, wanted: &str) -> Vec<(usize, Mention)> {
        let parts: Vec<&str> = split(wanted).collect();
        let near: BTreeSet<usize> =
            parts.iter().filter_map(|part| self.by_word.get(&fold(part))).flatten().copied().collect();
        let mut found = Vec::new();
        for index in near {
            let line = &self.all[index];
            let (old, new) = (line.old.spellings(wanted, &parts), line.new.spellings(wanted, &parts));
            if old != new {
                found.push((index, Mention::Edited));
            } else if !new.is_empty() {
                found.push((index, Mention::Kept));
            }
        }
        found
    }
}

impl Content {
    fn add_line(&mut self, syntax: &Syntax, line: usize) {
        let tokens: Vec<usize> = written(syntax, line).collect();
        let is_import = tokens.first().is_some_and(|&at| {
            matches!(syntax.word(at), "import" | "from" | "use") && syntax.kind(at + 1) != Kind::Mark(b':')
        });
        let starts_log = |&at: &usize| {
            is_logger(syntax.word(at)) && matches!(syntax.kind(at + 1), Kind::Mark(b'.' | b'!') | Kind::Open(b'('))
        };
        if is_import || tokens.iter().take(3).any(starts_log) {
            return;
        }
        for at in tokens {
            if syntax.kind(at) != Kind::Open(BLOCK) && !is_logged(syntax, at) && !is_documentation(syntax, at) {
                self.add(syntax.text(at).lines().next().unwrap_or_default(), syntax.kind(at) == Kind::Text);
            }
        }
    }

    fn add(&mut self, text: &str, is_string: bool) {
        self.tokens.push(text.to_owned());
        self.words.extend(split(text).map(String::from));
        if is_string {
            let pieces = text.replace("\\n", "{").replace("%s", "{").replace("%d", "{").replace("%v", "{");
            let pieces = pieces.split(['{', '}', '$']).map(str::trim);
            self.pieces.extend(pieces.filter(|piece| piece.len() >= MIN_PIECE).map(String::from));
        }
    }

    /// Each way that it has the text: word for word, or as the string that the text was made from.
    fn spellings(&self, wanted: &str, parts: &[&str]) -> Vec<String> {
        let is_it = |words: &&[String]| words.iter().zip(parts).all(|(word, part)| alike(word, part));
        let mut found: Vec<String> =
            self.words.windows(parts.len()).filter(is_it).map(|words| words.join(" ")).collect();
        if found.is_empty() && parts.len() > 1 {
            found.extend(self.pieces.iter().filter(|piece| wanted.contains(piece.as_str())).cloned());
        }
        found
    }
}

fn lines_of(file: usize, syntax: &Syntax, hunk: &Hunk) -> Vec<ChangedLine> {
    let edit = Edit::new(syntax, hunk);
    let mut contents: BTreeMap<usize, (Content, Content)> = BTreeMap::new();
    for &line in &edit.changed {
        contents.entry(line).or_default().1.add_line(syntax, line);
    }
    for line in hunk.lines.start..hunk.lines.end.min(syntax.last_line() + 1) {
        if let Some((_, text)) = syntax.string_over(line) {
            contents.entry(line).or_default().1.add(text, true);
        }
    }
    let removed: Vec<&str> = hunk.removed.lines().collect();
    for &had in &edit.removed {
        // Cut from its opening, a line of a block comment reads as code.
        if !removed[had - 1].trim_start().starts_with("* ") {
            contents.entry(edit.successor(had)).or_default().0.add_line(&edit.old, had);
        }
    }
    let mut lines = Vec::new();
    for (line, (old, new)) in contents {
        let own = syntax.tokens_on(&(line..line + 1));
        let is_rewritten = edit.changed.binary_search(&line).is_ok();
        let is_in_documentation = syntax.string_over(line).is_some_and(|(at, _)| is_documentation(syntax, at));
        // Only the new line has what stands around it, which may show that it merely logs or describes.
        if old != new && !is_in_documentation && !(is_rewritten && new.tokens.is_empty() && edit.is_reworded(line)) {
            let tokens = if is_rewritten { own } else { own.start.saturating_sub(1)..own.start + 1 };
            lines.push(ChangedLine { file, line, hunk: hunk.lines.start, tokens, old, new });
        }
    }
    lines
}

fn split(text: &str) -> impl Iterator<Item = &str> {
    words::spans(text.as_bytes()).map(|span| &text[span]).filter(|word| word.contains(char::is_alphanumeric))
}

/// A docstring, or a sentence that describes a tool or a field.
fn is_documentation(syntax: &Syntax, at: usize) -> bool {
    if !is_sentence(syntax, at) {
        return false;
    }
    let entry = syntax.entry(at);
    let is_docstring = syntax.language == Language::Python
        && entry.span.len() == 1
        && syntax.kind(entry.group) == Kind::Open(BLOCK)
        && syntax.kind(at + 1) != Kind::Mark(b',');
    let describes = |word: &str| fold(word).contains("descri");
    let is_described = |at: usize| {
        let entry = syntax.entry(at);
        syntax.pair(&entry.span).is_some_and(|(key, _)| describes(syntax.text(key)))
    };
    is_docstring || is_described(at) || is_described(entry.group) || describes(syntax.callee(entry.group))
}
