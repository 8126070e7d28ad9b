//! Which files hold which words. It only proposes files to parse, so a false hit costs just time.
//!
//! Every file gives the names that it defines. Reading all of its words is several times slower, and
//! is kept for the files that speak of tools and for those around them.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::definitions::{Defines, keyword};
use super::{walk, words};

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
    /// As the name of a method that no keyword introduces.
    Method,
}

/// Every file that speaks of tools is listed under this word.
pub const TOOL: &str = "tool";

/// How many bytes after "tool" or "name" may still belong to the registration.
const REGISTRATION_BYTES: usize = 100;

/// How many files that do not speak of tools are read word by word.
const MAX_NEIGHBOURS: usize = 2_000;

static ABOUT_TOOLS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("[Tt]ool|TOOL|putSchema|put_schema").expect("a constant"));
static REGISTRATION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[Tt]ool|[Nn]ame['\x22]? *[:=(]").expect("a constant"));

pub struct Index {
    pub paths: Vec<PathBuf>,
    /// Sorted pairs of a term and a position in `paths`.
    postings: Vec<(u32, u32)>,
}

impl Index {
    pub fn build<'a>(roots: &[PathBuf], tools: &[&'a str], keys: impl Iterator<Item = &'a str>) -> Self {
        let wanted = words::Set::new(tools.iter().copied().chain(keys).map(words::longest));
        let mut index = Self { paths: walk::list(roots), postings: Vec::new() };
        let all: Vec<_> = (0..index.paths.len()).collect();
        index.add(&all, |path, bytes, terms| {
            let stem = path.file_stem().unwrap_or_default().to_string_lossy();
            terms.push(term(needle(&stem), Role::Defined));
            add_defined(bytes, terms);
            if ABOUT_TOOLS.is_match(bytes) || ABOUT_TOOLS.is_match(stem.as_bytes()) {
                terms.push(term(needle(TOOL), Role::Registered));
                add_registered(bytes, terms);
                add_mentioned(bytes, &wanted, terms);
            }
        });
        let neighbours = index.neighbours(tools);
        index.add(&neighbours, |_, bytes, terms| add_mentioned(bytes, &wanted, terms));
        index
    }

    fn add(&mut self, files: &[usize], find_terms: impl Fn(&Path, &[u8], &mut Vec<u32>) + Sync) {
        let paths: Vec<_> = files.iter().map(|&file| self.paths[file].as_path()).collect();
        let found = walk::read_each(&paths, |path, bytes| {
            let mut terms = Vec::new();
            find_terms(path, bytes, &mut terms);
            terms.sort_unstable();
            terms.dedup();
            terms
        });
        for (at, terms) in found {
            self.postings.extend(terms.into_iter().map(|term| (term, files[at] as u32)));
        }
        // The stable sort makes use of the part that is sorted already.
        self.postings.sort();
    }

    /// The files that do not speak of tools, and are nearest to one that names these tools.
    fn neighbours(&self, tools: &[&str]) -> Vec<usize> {
        let about_tools = self.files(TOOL, Role::Registered);
        let mut centres: Vec<_> = tools.iter().flat_map(|tool| self.files(tool, Role::Mentioned).iter()).collect();
        if centres.is_empty() {
            centres.extend(about_tools.iter());
        }
        centres.sort_unstable();
        let mut files: Vec<_> = (0..self.paths.len()).filter(|&file| !about_tools.contains(file)).collect();
        files.sort_by_cached_key(|&file| {
            let next = centres.partition_point(|&centre| centre < file);
            let around = centres[next.saturating_sub(1)..].iter().take(2);
            around.map(|centre| centre.abs_diff(file)).min()
        });
        files.truncate(MAX_NEIGHBOURS);
        files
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
        self.0.binary_search_by_key(&file, |posting| posting.1 as usize).is_ok()
    }

    /// At most `count` files on each side of `file`. Path order keeps a folder's files together.
    pub fn around(self, file: usize, count: usize) -> Self {
        let middle = self.0.partition_point(|posting| (posting.1 as usize) < file);
        Self(&self.0[middle.saturating_sub(count)..self.0.len().min(middle + count)])
    }
}

fn add_mentioned(bytes: &[u8], wanted: &words::Set, terms: &mut Vec<u32>) {
    for word in words::spans(bytes) {
        if let Some(hash) = wanted.find(&bytes[word.clone()]) {
            terms.push(term(hash, Role::Mentioned));
            if matches!(bytes[..word.start].last(), Some(b'"' | b'\'' | b'`')) {
                terms.push(term(hash, Role::Quoted));
            }
        }
    }
}

fn add_registered(bytes: &[u8], terms: &mut Vec<u32>) {
    let is_edge = |&byte: &u8| !words::is_word(byte);
    let mut done = 0;
    for found in REGISTRATION.find_iter(bytes) {
        let end = bytes.len().min(found.end() + REGISTRATION_BYTES);
        if end <= done {
            continue;
        }
        let start = done + bytes[done..found.start().max(done)].iter().rposition(is_edge).unwrap_or(0);
        done = bytes[end..].iter().position(is_edge).map_or(bytes.len(), |rest| end + rest);
        let near = &bytes[start..done];
        terms.extend(words::spans(near).map(|word| term(words::hash(&near[word]), Role::Registered)));
    }
}

fn add_defined(bytes: &[u8], terms: &mut Vec<u32>) {
    let mut start = if bytes.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
    for end in memchr::memchr_iter(b'\n', bytes).chain([bytes.len()]) {
        terms.extend(defined_name(&bytes[start..end]).map(|name| term(words::hash(name), Role::Defined)));
        terms.extend(method_name(&bytes[start..end]).map(|name| term(words::hash(name), Role::Method)));
        start = end + 1;
    }
}

/// The name that the start of a line defines, unless it looks like a local variable's.
fn defined_name(line: &[u8]) -> Option<&[u8]> {
    let mut rest = line.trim_ascii_start();
    // Go indents its groups of definitions by one tab.
    let is_outermost = matches!(line[..line.len() - rest.len()], [] | [b'\t']);
    let mut defines = None;
    loop {
        let (word, after) = rest.split_at(rest.iter().take_while(|&&byte| words::is_word(byte)).count());
        let is_shared = is_outermost || word.first().is_some_and(u8::is_ascii_uppercase);
        rest = after.trim_ascii_start();
        match (word, keyword(word), defines) {
            ([], ..) => return None,
            // A Go receiver, or a Rust visibility.
            (b"func" | b"pub", found, _) if rest.starts_with(b"(") => {
                rest = rest[memchr::memchr(b')', rest)? + 1..].trim_ascii_start();
                defines = found;
            }
            (_, Some(found), _) => defines = Some(found),
            (_, _, Some(defines)) => {
                return (is_shared || defines != Defines::Value).then_some(word);
            }
            _ if is_modifier(word) => {}
            _ => {
                // In a Go group, a type may stand between a constant's name and its value.
                if is_outermost
                    && let Some(end) = rest.iter().position(|&byte| !words::is_word(byte))
                    && rest[end..].starts_with(b" = ")
                {
                    return Some(word);
                }
                let is_assigned = rest.starts_with(b"=") || (rest.starts_with(b":") && line.starts_with(word));
                return (is_shared && (is_assigned || rest.starts_with(b"struct"))).then_some(word);
            }
        }
    }
}

/// The word before the bracket in `name(…) {`, or in a signature that goes on in the next line.
fn method_name(line: &[u8]) -> Option<&[u8]> {
    if !matches!(line.trim_ascii_end().last(), Some(b'{' | b'(')) {
        return None;
    }
    let head = &line[..memchr::memchr(b'(', line)?];
    head.rsplit(|&byte| !words::is_word(byte)).next().filter(|_| memchr::memchr2(b'.', b'=', head).is_none())
}

fn is_modifier(word: &[u8]) -> bool {
    matches!(
        word,
        b"export"
            | b"default"
            | b"pub"
            | b"public"
            | b"protected"
            | b"private"
            | b"internal"
            | b"static"
            | b"final"
            | b"abstract"
            | b"sealed"
            | b"partial"
            | b"readonly"
            | b"async"
            | b"data"
            | b"open"
    )
}

fn needle(name: &str) -> u32 {
    words::hash(words::longest(name))
}

fn term(hash: u32, role: Role) -> u32 {
    hash ^ (role as u32).wrapping_mul(0x9e37_79b9)
}
