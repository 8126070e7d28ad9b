//! Which files hold which words. It only proposes files to parse, so a false hit costs just time.

use std::collections::HashSet;
use std::hash::{BuildHasherDefault, Hasher};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::definitions::KEYWORDS;
use super::walk;

/// How a word appears in a file.
#[derive(Clone, Copy)]
pub enum Role {
    /// Anywhere. Kept only for the words that the queries ask about.
    Mentioned,
    /// Right after a quote, and likewise.
    Quoted,
    /// As the name in a definition, or of the file.
    Defined,
    /// Close to the word "tool" or "name", as a registration would use it.
    Registered,
}

/// Every file that speaks of tools is listed under this word.
pub const TOOL: &str = "tool";

/// How many bytes after "tool" or "name" may still belong to the registration.
const REGISTRATION_BYTES: usize = 100;

static ABOUT_TOOLS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("[Tt]ool|TOOL|putSchema|put_schema").expect("a constant"));
static REGISTRATION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[Tt]ool|[Nn]ame['\x22]? *[:=(]").expect("a constant"));

pub struct Index {
    pub paths: Vec<PathBuf>,
    /// Sorted pairs of a term and a position in `paths`.
    postings: Vec<(u32, u32)>,
}

type Terms = HashSet<u32, BuildHasherDefault<TermHasher>>;

impl Index {
    pub fn build<'a>(roots: &[PathBuf], wanted: impl Iterator<Item = &'a str>) -> Self {
        let wanted: Terms = wanted.map(needle).collect();
        let (mut paths, mut postings) = (Vec::new(), Vec::new());
        for (path, terms) in walk::map(roots, |path, bytes| terms(path, bytes, &wanted)) {
            postings.extend(terms.into_iter().map(|term| (term, paths.len() as u32)));
            paths.push(path);
        }
        postings.sort_unstable();
        Self { paths, postings }
    }

    pub fn files(&self, name: &str, role: Role) -> Files<'_> {
        let term = term(needle(name), role);
        let start = self.postings.partition_point(|posting| posting.0 < term);
        let end = self.postings.partition_point(|posting| posting.0 <= term);
        Files(&self.postings[start..end])
    }
}

/// The files that hold one term, in path order.
#[derive(Clone, Copy)]
pub struct Files<'a>(&'a [(u32, u32)]);

impl Files<'_> {
    pub fn len(self) -> usize {
        self.0.len()
    }

    pub fn iter(self) -> impl Iterator<Item = usize> {
        self.0.iter().map(|posting| posting.1 as usize)
    }

    pub fn contains(self, file: usize) -> bool {
        self.0
            .binary_search_by_key(&file, |posting| posting.1 as usize)
            .is_ok()
    }

    /// At most `count` files on each side of `file`. Path order keeps a folder's files together.
    pub fn around(self, file: usize, count: usize) -> Self {
        let middle = self
            .0
            .partition_point(|posting| (posting.1 as usize) < file);
        Self(&self.0[middle.saturating_sub(count)..self.0.len().min(middle + count)])
    }
}

fn terms(path: &Path, bytes: &[u8], wanted: &Terms) -> Vec<u32> {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let mut terms = vec![term(needle(&stem), Role::Defined)];
    let mut previous = 0..0;
    for (word, hash) in words(bytes) {
        if wanted.contains(&hash) {
            terms.push(term(hash, Role::Mentioned));
            if matches!(bytes[..word.start].last(), Some(b'"' | b'\'' | b'`')) {
                terms.push(term(hash, Role::Quoted));
            }
        }
        if is_defined(bytes, &previous, &word) {
            terms.push(term(hash, Role::Defined));
        }
        previous = word;
    }
    if ABOUT_TOOLS.is_match(bytes) || ABOUT_TOOLS.is_match(stem.as_bytes()) {
        terms.push(term(needle(TOOL), Role::Registered));
        let mut done = 0;
        for found in REGISTRATION.find_iter(bytes) {
            let start = found.start() - word_length(bytes[..found.start()].iter().rev().take(80));
            let end = bytes.len().min(found.end() + REGISTRATION_BYTES);
            if end > done {
                let end = end + word_length(bytes[end..].iter());
                let near = words(&bytes[start.max(done)..end]);
                terms.extend(near.map(|(_, hash)| term(hash, Role::Registered)));
                done = end;
            }
        }
    }
    terms.sort_unstable();
    terms.dedup();
    terms
}

fn is_defined(bytes: &[u8], previous: &Range<usize>, word: &Range<usize>) -> bool {
    let gap = &bytes[previous.end..word.start];
    let after = &bytes[word.end..];
    if gap == b" " && previous.len() <= 9 {
        let previous = &bytes[previous.clone()];
        if KEYWORDS
            .iter()
            .any(|(keyword, _)| keyword.as_bytes() == previous)
        {
            return true;
        }
    }
    // A Go method follows its receiver.
    if gap.ends_with(b") ") && after.starts_with(b"(") {
        return true;
    }
    // Other local variables would flood the index.
    let exported = bytes[word.start].is_ascii_uppercase();
    let outermost = gap.ends_with(b"\n") || previous.is_empty();
    if !(exported || outermost || gap.ends_with(b"\n\t")) {
        return false;
    }
    match after.trim_ascii_start() {
        [b'=', next, ..] => *next != b'=',
        [b':', ..] => outermost,
        rest => rest.starts_with(b"struct"),
    }
}

/// Each byte of a word in lower case, and 0 for the rest.
const WORD_BYTES: [u8; 256] = {
    let mut table = [0; 256];
    let mut at = 0;
    while at < table.len() {
        let byte = at as u8;
        if byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-' || !byte.is_ascii() {
            table[at] = byte.to_ascii_lowercase();
        }
        at += 1;
    }
    table
};

fn word_length<'a>(bytes: impl Iterator<Item = &'a u8>) -> usize {
    bytes
        .take_while(|&&byte| WORD_BYTES[usize::from(byte)] != 0)
        .count()
}

/// Each word with an FNV-1a hash that is the same for `get-room`, `get_room` and `GetRoom`.
fn words(bytes: &[u8]) -> impl Iterator<Item = (Range<usize>, u32)> {
    let mut at = 0;
    std::iter::from_fn(move || {
        at += bytes[at..]
            .iter()
            .position(|&byte| WORD_BYTES[usize::from(byte)] != 0)?;
        let start = at;
        let mut hash = 0x811c_9dc5_u32;
        for &byte in &bytes[start..] {
            match WORD_BYTES[usize::from(byte)] {
                0 => break,
                b'_' | b'-' => {}
                byte => hash = (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193),
            }
            at += 1;
        }
        Some((start..at, hash))
    })
}

/// A name such as `rooms.list` is looked up by its longest word.
fn needle(name: &str) -> u32 {
    let longest = words(name.as_bytes()).max_by_key(|(word, _)| word.len());
    longest.map_or(0, |(_, hash)| hash)
}

fn term(hash: u32, role: Role) -> u32 {
    hash ^ (role as u32).wrapping_mul(0x9e37_79b9)
}

/// Terms are hashes already, and hashing every word of a repository twice is slow.
#[derive(Default)]
struct TermHasher(u64);

impl Hasher for TermHasher {
    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.write_u32(byte.into()));
    }

    fn write_u32(&mut self, term: u32) {
        self.0 = (self.0 ^ u64::from(term)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    }

    fn finish(&self) -> u64 {
        self.0
    }
}
