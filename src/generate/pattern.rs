//! Strings that a regular expression may match. The validator has the last word.

use std::sync::LazyLock;

use regex::bytes::Regex;
use regex_syntax::hir::{Class, Hir, HirKind};

const LONGEST: usize = 4096;
const PLAIN: &str = "abcdefghijklmnopqrstuvwxyz123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ0-_.!@ ";

/// `shortest` is the least length that the schema allows.
pub fn samples(pattern: &str, shortest: usize, seed: u64) -> Vec<String> {
    let Some(tree) = parse(pattern) else { return Vec::new() };
    let mut random = fastrand::Rng::with_seed(seed);
    let repeats = [1, 3, shortest, shortest / 2 + 1, 0, 2, 8, 8, 12, 12, 12, 16];
    let sample = |(attempt, repeats): (usize, usize)| {
        Writer::new(repeats, (attempt > 3 || seed > 0).then_some(&mut random)).written(&tree).text
    };
    repeats.into_iter().enumerate().map(sample).collect()
}

/// Samples of which there are so many that none is likely to be in use.
pub fn rare_samples(pattern: &str, seed: u64) -> Vec<String> {
    let Some(tree) = parse(pattern) else { return Vec::new() };
    let mut random = fastrand::Rng::with_seed(seed);
    let sample = |repeats| {
        let writer = Writer::new(repeats, Some(&mut random)).written(&tree);
        (writer.alternatives >= 1e8).then_some(writer.text)
    };
    [9, 12, 6, 24].into_iter().filter_map(sample).collect()
}

fn parse(pattern: &str) -> Option<Hir> {
    // The parser has no look-around, so it is dropped, and several tries make up for that.
    static LOOK_AROUND: LazyLock<Regex> =
        LazyLock::new(|| crate::base::json::byte_regex(r"(?s-u)\(\?<?[=!](?:\\.|[^()\\]|\((?:\\.|[^()\\])*\))*\)"));
    regex_syntax::parse(&String::from_utf8_lossy(&LOOK_AROUND.replace_all(pattern.as_bytes(), &b""[..]))).ok()
}

struct Writer<'a> {
    /// How many texts the choices so far could have given.
    alternatives: f64,
    text: String,
    repeats: usize,
    steps: usize,
    /// Without it, the first choice is taken everywhere.
    random: Option<&'a mut fastrand::Rng>,
}

impl<'a> Writer<'a> {
    fn new(repeats: usize, random: Option<&'a mut fastrand::Rng>) -> Self {
        Self { alternatives: 1.0, text: String::new(), repeats, steps: 4 * LONGEST, random }
    }

    fn written(mut self, tree: &Hir) -> Self {
        self.write(tree);
        self
    }

    fn choose(&mut self, count: usize) -> usize {
        self.alternatives *= count as f64;
        self.random.as_mut().map_or(0, |random| random.usize(..count.max(1)))
    }

    fn write(&mut self, tree: &Hir) {
        self.steps = self.steps.saturating_sub(1);
        match tree.kind() {
            HirKind::Literal(literal) => self.text.push_str(&String::from_utf8_lossy(&literal.0)),
            HirKind::Class(Class::Unicode(class)) => {
                let mut letters: Vec<char> = PLAIN
                    .chars()
                    .filter(|letter| class.iter().any(|range| (range.start()..=range.end()).contains(letter)))
                    .collect();
                if letters.is_empty() {
                    letters.extend(class.iter().next().map(|range| range.start()));
                }
                let chosen = self.choose(letters.len());
                self.text.extend(letters.get(chosen));
            }
            HirKind::Repetition(repetition) => {
                let mut left = self
                    .repeats
                    .clamp(repetition.min as usize, repetition.max.map_or(usize::MAX, |most| most as usize));
                while left > 0 && self.steps > 0 && self.text.len() < LONGEST {
                    self.write(&repetition.sub);
                    left -= 1;
                }
            }
            HirKind::Capture(group) => self.write(&group.sub),
            HirKind::Concat(parts) => {
                for part in parts {
                    self.write(part);
                }
            }
            HirKind::Alternation(choices) => {
                let chosen = self.choose(choices.len());
                self.write(&choices[chosen]);
            }
            HirKind::Empty | HirKind::Look(_) | HirKind::Class(Class::Bytes(_)) => {}
        }
    }
}
