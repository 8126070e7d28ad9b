//! YAML to JSON values, with the line of each.
//!
//! serde_yaml has no positions, but it lends its strings out of the source, so their addresses do.

use std::cell::Cell;
use std::fmt;
use std::path::{Path, PathBuf};

use serde::de::{self, DeserializeSeed, EnumAccess, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use crate::base::json::pointer;
use crate::base::{Error, Line, Result};

pub const MAX_DEPTH: usize = 100;
/// What aliases may add to a file, counting a value as 64 bytes plus its text.
const ALIAS_ALLOWANCE: usize = 32 << 20;
const VALUE_COST: usize = 64;

/// The lines of a value and of its parts. Line 0 is unknown, and means the parent's.
#[derive(Default)]
pub struct Lines {
    line: usize,
    is_quoted: bool,
    children: Vec<(Box<str>, Lines)>,
}

pub struct File {
    pub path: PathBuf,
    pub digest: u32,
    lines: Lines,
}

/// A place in a file, which may or may not exist: a missing one has the line of its parent.
#[derive(Clone, Copy)]
pub struct At<'a> {
    path: Option<&'a Path>,
    lines: Option<&'a Lines>,
    line: usize,
}

impl Lines {
    pub fn new(line: usize, children: Vec<(Box<str>, Self)>) -> Self {
        Self { line, is_quoted: false, children }
    }
}

impl File {
    pub fn new(path: &Path, value: &Value, lines: Lines) -> Self {
        Self { path: path.to_owned(), digest: crate::base::digest(0, &value.to_string()), lines }
    }

    /// Gives the lines at these pointers to the key `servers`, where a suite has them. The first of a name counts.
    pub fn keep_servers_at<'p>(&mut self, pointers: impl Iterator<Item = &'p str>) {
        let mut servers = Lines::default();
        for at in pointers {
            let found = pointer::segments(at).try_fold(&mut self.lines, |lines, key| {
                lines.children.iter_mut().find(|(name, _)| **name == *key).map(|(_, child)| child)
            });
            if let Some(found) = found {
                servers.line = found.line;
                servers.children.append(&mut found.children);
            }
        }
        self.lines = Lines::new(1, vec![("servers".into(), servers)]);
    }

    pub fn root(&self) -> At<'_> {
        At { path: Some(&self.path), lines: Some(&self.lines), line: self.lines.line.max(1) }
    }
}

impl<'a> At<'a> {
    /// For settings that come from the command line.
    pub const NOWHERE: Self = Self { path: None, lines: None, line: 0 };

    fn child(self, lines: Option<&'a Lines>) -> Self {
        Self { lines, line: lines.map(|lines| lines.line).filter(|line| *line > 0).unwrap_or(self.line), ..self }
    }

    pub fn key(self, key: &str) -> Self {
        self.child(
            self.lines.and_then(|lines| lines.children.iter().find(|(name, _)| **name == *key)).map(|(_, lines)| lines),
        )
    }

    pub fn index(self, index: usize) -> Self {
        self.child(self.lines.and_then(|lines| lines.children.get(index)).map(|(_, lines)| lines))
    }

    pub fn pointer(self, pointer: &str) -> Self {
        pointer::segments(pointer).fold(self, |at, segment| match (at.key(&segment), segment.parse()) {
            (Self { lines: None, .. }, Ok(index)) => at.index(index),
            (keyed, _) => keyed,
        })
    }

    pub fn location(self) -> Line {
        Line::new(self.path.unwrap_or(Path::new("")), self.line)
    }

    pub fn known_location(self) -> Option<Line> {
        self.path.map(|_| self.location())
    }

    /// The folder that paths written here are relative to.
    pub fn folder(self) -> &'a Path {
        self.path.and_then(Path::parent).unwrap_or(Path::new(""))
    }

    pub fn blame(self, error: Error) -> Error {
        Error { location: error.location.or_else(|| self.known_location()), ..error }
    }

    pub fn error(self, message: impl fmt::Display) -> Error {
        self.blame(Error::new(message))
    }
}

pub fn parse(path: &Path, text: &str) -> Result<(Value, File)> {
    // The scanner is quadratic in the depth of brackets, so a suspect start is tried alone first.
    if let Some(end) = suspect_depth(text)
        && let Err(error) = read(path, &text[..end])
        && error.message.contains(TOO_DEEP)
    {
        return Err(error);
    }
    read(path, text)
}

const TOO_DEEP: &str = "nested too deeply";

fn suspect_depth(text: &str) -> Option<usize> {
    let mut depth = 0_usize;
    text.bytes().position(|byte| {
        depth = match byte {
            b'[' | b'{' => depth + 1,
            b']' | b'}' => depth.saturating_sub(1),
            _ => depth,
        };
        // The scanner looks 1,024 characters ahead for a key before it yields anything.
        depth > 2000
    })
}

fn read(path: &Path, text: &str) -> Result<(Value, File)> {
    let source = Source {
        text,
        line_feeds: memchr::memchr_iter(b'\n', text.as_bytes()).collect(),
        budget: Cell::new(text.len() * VALUE_COST / 2 + ALIAS_ALLOWANCE),
        fault_line: Cell::new(0),
    };
    let (value, lines) = Reader { source: &source, depth: 0 }
        .deserialize(serde_yaml::Deserializer::from_str(text))
        .map_err(|error| {
            let line =
                Some(source.fault_line.get()).filter(|line| *line > 0).or(error.location().map(|place| place.line()));
            let message = match error.to_string() {
                message if message.contains(TOO_DEEP) => {
                    format!("the file is {TOO_DEEP}: the limit is {MAX_DEPTH} levels")
                }
                message if message.contains("repetition limit") => ALIASES.to_owned(),
                message => crate::base::json::cut(&message, 300),
            };
            Error::new(format!("bad YAML: {message}")).at(Line::new(path, line.unwrap_or(1)))
        })?;
    let file = File::new(path, &value, lines);
    Ok((value, file))
}

const ALIASES: &str = "its aliases expand past the limit";

struct Source<'a> {
    text: &'a str,
    line_feeds: Vec<usize>,
    budget: Cell<usize>,
    /// The line of a fault that serde_yaml would place at the start of the whole map.
    fault_line: Cell<usize>,
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    source: &'a Source<'a>,
    depth: usize,
}

type Read = (Value, Lines);

impl Reader<'_> {
    fn leaf<E: de::Error>(self, value: impl Into<Value>) -> std::result::Result<Read, E> {
        let value = value.into();
        let left = self.source.budget.get().checked_sub(VALUE_COST + value.as_str().map_or(0, str::len));
        self.source.budget.set(left.ok_or_else(|| E::custom(ALIASES))?);
        Ok((value, Lines::default()))
    }

    fn inner<E: de::Error>(self) -> std::result::Result<Self, E> {
        if self.depth >= MAX_DEPTH { Err(E::custom(TOO_DEEP)) } else { Ok(Self { depth: self.depth + 1, ..self }) }
    }

    fn branch<E: de::Error>(
        self,
        value: impl Into<Value>,
        line: usize,
        mut children: Vec<(Box<str>, Lines)>,
    ) -> std::result::Result<Read, E> {
        children.shrink_to_fit();
        Ok((self.leaf(value)?.0, Lines::new(line, children)))
    }
}

impl<'de> DeserializeSeed<'de> for Reader<'_> {
    type Value = Read;

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> std::result::Result<Read, D::Error> {
        deserializer.deserialize_any(self)
    }
}

macro_rules! leaves {
    ($($method:ident: $type:ty),*) => {$(
        fn $method<E: de::Error>(self, value: $type) -> std::result::Result<Read, E> {
            self.leaf(value)
        }
    )*};
}

impl<'de> Visitor<'de> for Reader<'_> {
    type Value = Read;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a value that JSON can hold; put quotes around it if it is text")
    }

    leaves!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_str: &str);

    fn visit_i128<E: de::Error>(self, value: i128) -> std::result::Result<Read, E> {
        self.leaf(value as f64)
    }

    fn visit_u128<E: de::Error>(self, value: u128) -> std::result::Result<Read, E> {
        self.leaf(value as f64)
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> std::result::Result<Read, E> {
        if value.is_finite() { self.leaf(value) } else { Err(E::invalid_value(de::Unexpected::Float(value), &self)) }
    }

    fn visit_unit<E: de::Error>(self) -> std::result::Result<Read, E> {
        self.leaf(Value::Null)
    }

    fn visit_none<E: de::Error>(self) -> std::result::Result<Read, E> {
        self.leaf(Value::Null)
    }

    fn visit_borrowed_str<E: de::Error>(self, value: &'de str) -> std::result::Result<Read, E> {
        let offset = value
            .as_ptr()
            .addr()
            .checked_sub(self.source.text.as_ptr().addr())
            .filter(|offset| *offset <= self.source.text.len());
        let line = offset.map_or(0, |offset| 1 + self.source.line_feeds.partition_point(|feed| *feed < offset));
        let is_quoted = offset.is_some_and(|offset| self.source.text[..offset].ends_with(['"', '\'']));
        Ok((self.leaf(value)?.0, Lines { line, is_quoted, children: Vec::new() }))
    }

    fn visit_enum<A: EnumAccess<'de>>(self, tagged: A) -> std::result::Result<Read, A::Error> {
        let (tag, _) = tagged.variant::<String>()?;
        Err(de::Error::custom(format!("the tag `!{tag}` has no meaning here")))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut sequence: A) -> std::result::Result<Read, A::Error> {
        let (mut items, mut children) = (Vec::new(), Vec::<(Box<str>, Lines)>::new());
        while let Some((item, lines)) = sequence.next_element_seed(self.inner()?)? {
            items.push(item);
            children.push((Box::default(), lines));
        }
        self.branch(items, children.first().map_or(0, |(_, lines)| lines.line), children)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> std::result::Result<Read, A::Error> {
        let (mut members, mut children, mut merged, mut first_line) = (Map::new(), Vec::new(), Vec::new(), None);
        while let Some((key, Lines { line, is_quoted, .. })) = map.next_key_seed(self.inner()?)? {
            first_line.get_or_insert(line);
            let fault = |message: String| {
                self.source.fault_line.set(line);
                de::Error::custom(message)
            };
            let key = match key {
                Value::String(key) => key,
                Value::Array(_) | Value::Object(_) => {
                    return Err(fault("a key must be text; put quotes around a value that starts with `{`".into()));
                }
                scalar => scalar.to_string(),
            };
            let is_merge = key == "<<" && !is_quoted;
            match map.next_value_seed(self.inner()?)? {
                _ if key.starts_with(char::is_whitespace) && !is_quoted && line > 0 => {
                    return Err(fault("a key starts with a space".into()));
                }
                (Value::Array(maps), lines) if is_merge && maps.iter().all(Value::is_object) => {
                    merged.extend(maps.into_iter().zip(lines.children.into_iter().map(|(_, lines)| lines)));
                }
                (map @ Value::Object(_), lines) if is_merge => merged.push((map, lines)),
                _ if is_merge => return Err(fault("`<<` takes a map or a list of maps".into())),
                _ if members.contains_key(&key) => return Err(fault(format!("the key `{key}` is repeated"))),
                (value, lines) => {
                    children.push((key.as_str().into(), Lines { line, ..lines }));
                    members.insert(key, value);
                }
            }
        }
        for (mut map, lines) in merged {
            for (key, lines) in lines.children {
                if !members.contains_key(&*key) {
                    members.insert(key.to_string(), map[&*key].take());
                    children.push((key, lines));
                }
            }
        }
        self.branch(members, first_line.unwrap_or(0), children)
    }
}
