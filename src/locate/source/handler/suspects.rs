//! Chooses among all changed lines by a finding's words, and else by elimination.
//!
//! Unlike `blame`, it needs no way from the tool to the line, and so it works in any file.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::super::project::Project;
use super::super::{Query, Side};
use super::changed_lines::{ChangedLine, ChangedLines, Mention};
use super::code::Way;

/// Whose code a changed line is, the likeliest first.
#[derive(Clone, Copy)]
pub enum Owner {
    ThisTool(Way),
    Unknown,
    /// Another tool's code, an example, or data.
    Other,
}

pub struct Suspects<'a> {
    pub project: &'a Project,
    pub lines: &'a ChangedLines,
    pub query: &'a Query<'a>,
    /// By position in `lines`. It is slow the first time, so it is asked only of candidates.
    pub owner: &'a dyn Fn(usize) -> Owner,
}

struct Named<'a> {
    line: &'a ChangedLine,
    owner: Owner,
    is_edited: bool,
    score: usize,
}

impl Suspects<'_> {
    /// The file and the line. `traced` is the one that the flow of the tool's code leads to.
    pub fn choose(&self, traced: Option<(usize, usize)>) -> Option<(usize, usize)> {
        let leads = self.query.leads;
        if traced.is_some() && !leads.come_first {
            return traced;
        }
        let named = self.named(traced);
        let best = |is_fit: &dyn Fn(&Named<'_>) -> bool| {
            named.iter().find(|named| is_fit(named)).map(|named| (named.line.file, named.line.line))
        };
        let sure = best(&|named| match named.owner {
            // Where a finding may be an old one, a word that only stayed in the traced code has been weighed.
            Owner::ThisTool(_) => named.is_edited || leads.is_new,
            Owner::Unknown => named.is_edited,
            Owner::Other => false,
        });
        // With no key to follow, the flow only says that a line has some part in the result.
        let of_key = if self.query.fault.is_vague() { None } else { traced };
        let found = sure.or(of_key).or_else(|| best(&|named| matches!(named.owner, Owner::Unknown)));
        if found.is_some() || !leads.is_new {
            return found.or(traced);
        }
        self.only_hunk().or(traced).or_else(|| best(&|named| named.is_edited))
    }

    /// The lines that have any of the words, the likeliest first. Of equal ones, that is the traced one.
    fn named(&self, traced: Option<(usize, usize)>) -> Vec<Named<'_>> {
        let mut scores: BTreeMap<usize, (usize, bool)> = BTreeMap::new();
        for (rank, word) in self.query.leads.words.iter().enumerate() {
            for (index, mention) in self.lines.mentions(word) {
                let (score, is_edited) = scores.entry(index).or_default();
                let weight = 1200 / (rank + 2);
                *score += if mention == Mention::Edited { 3 * weight } else { weight };
                *is_edited |= mention == Mention::Edited;
            }
        }
        let mut named = Vec::new();
        for (index, (score, is_edited)) in scores {
            let line = &self.lines.all[index];
            if self.query.leads.come_first || self.side_of(line).is_none_or(|side| side == self.query.side) {
                let owner = (self.owner)(index);
                let score = match owner {
                    Owner::ThisTool(way) if way.runs => 3 * score,
                    Owner::ThisTool(_) => 2 * score,
                    Owner::Unknown | Owner::Other => score,
                };
                named.push(Named { line, owner, is_edited, score });
            }
        }
        named.sort_by_key(|named| (Reverse(named.score), traced != Some((named.line.file, named.line.line))));
        named
    }

    /// The only one in what the tool runs, or else in its handler, or else in all of the source.
    fn only_hunk(&self) -> Option<(usize, usize)> {
        if !self.query.fault.is_in_call() {
            return None;
        }
        let only = |is_in: &dyn Fn(usize, &ChangedLine) -> bool| {
            let mut lines = self.lines.all.iter().enumerate().filter(|(index, line)| is_in(*index, line));
            let (_, first) = lines.next()?;
            lines
                .all(|(_, line)| (line.file, line.hunk) == (first.file, first.hunk))
                .then_some((first.file, first.line))
        };
        let runs_within =
            |index, calls| matches!((self.owner)(index), Owner::ThisTool(way) if way.runs && way.calls <= calls);
        let is_source = |file| !self.project.language(file).is_data() && !self.project.is_aside(file);
        only(&|index, _| runs_within(index, usize::MAX))
            .or_else(|| only(&|index, _| runs_within(index, 0)))
            .or_else(|| only(&|_, line| is_source(line.file)))
            .or_else(|| only(&|index, _| !matches!((self.owner)(index), Owner::Other)))
    }

    /// Which of a tool's schemas the line is a part of.
    fn side_of(&self, line: &ChangedLine) -> Option<Side> {
        let outline = self.project.file(line.file);
        let around = [line.tokens.start].into_iter().chain(outline.syntax.ancestors(line.tokens.start));
        around.take_while(|at| !outline.bodies.contains(at)).find_map(|at| outline.sides.get(&at).copied())
    }
}
