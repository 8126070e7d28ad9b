//! Reads a suite's file and those that it imports.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::yaml::{self, File};
use super::{format, host_list, jsonc, shape, toml};
use crate::base::{Error, Line, Result, files};

const MAX_BYTES: usize = 16 << 20;
const MAX_FILES: usize = 1000;

/// Each file once, after those that it imports.
pub fn read_all(path: &Path) -> Result<Vec<(format::Suite, File)>> {
    let text = files::read_text(path, MAX_BYTES)?;
    // Not resolved through links: a pipe such as /dev/stdin has no canonical name.
    let path = dunce::canonicalize(path).or_else(|_| std::path::absolute(path)).map_err(Error::new)?;
    let mut reader =
        Reader { folder: path.parent().unwrap_or(&path).to_owned(), open: Vec::new(), done: Vec::new(), bytes: 0 };
    reader.read(path, text)?;
    Ok(reader.done)
}

/// As [`read_all`], but none if the suite is for servers of its own. What else is wrong with it does not matter then.
pub fn read_unless_it_has_servers(path: &Path) -> Result<Vec<(format::Suite, File)>> {
    let (root, _) = yaml::parse(path, &files::read_text(path, MAX_BYTES)?)?;
    if root.is_null() || root["servers"].as_object().is_some_and(|servers| !servers.is_empty()) {
        return Ok(Vec::new());
    }
    let files = read_all(path)?;
    Ok(if files.iter().any(|(part, _)| part.has_servers()) { Vec::new() } else { files })
}

fn parse(path: &Path, text: &str) -> Result<(format::Suite, File)> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    if name.ends_with(".toml") {
        let (value, mut file) = toml::parse(path, text)?;
        let list = host_list::read(&value, &mut file)?.ok_or_else(|| {
            file.root().error("a TOML file is read as Codex's list, and this one has no `[mcp_servers.NAME]`")
        })?;
        return Ok((list, file));
    }
    let as_suite = |(value, file): (Value, File)| match shape::read(&value, file.root()) {
        Ok(suite) => Ok((suite, file)),
        Err(error) => Err(host_list::unread(&value, path).unwrap_or(error)),
    };
    let suite = yaml::parse(path, text).and_then(as_suite);
    // A list of URLs is a suite as well, but only a host knows `${input:…}` or gives its file that name.
    if suite.is_ok() && !text.contains("${input:") && !name.ends_with("mcp.json") {
        return suite;
    }
    match jsonc::parse(path, text) {
        Ok((value, mut file)) => match host_list::read(&value, &mut file)? {
            Some(list) => Ok((list, file)),
            None => as_suite((value, file)),
        },
        Err(error) if (name.ends_with(".json") || name.ends_with(".jsonc")) && suite.is_err() => Err(error),
        Err(_) => suite,
    }
}

/// A tab or a no-break space looks like the indentation that YAML wants. It is the cause if spaces change the error.
fn blame_indentation(path: &Path, text: &str, error: Error) -> Error {
    let odd = |line: &str| {
        line.chars()
            .take_while(|letter| letter.is_whitespace() || *letter == '-')
            .find(|letter| !" -\r".contains(*letter))
    };
    let candidates = text.split('\n').enumerate().filter_map(|(index, line)| Some((index, line, odd(line)?)));
    let near = |index: usize| error.location.as_ref().map_or(0, |at| at.line.abs_diff(index + 1));
    let Some((index, line, letter)) = candidates.min_by_key(|(index, ..)| near(*index)) else { return error };
    let spaced = text.replace(line, &line.replace(letter, if letter == '\t' { "  " } else { " " }));
    if parse(path, &spaced).is_err_and(|still| (&still.message, &still.location) == (&error.message, &error.location)) {
        return error;
    }
    let name = if letter == '\t' {
        "a tab".into()
    } else {
        format!("a no-break space or the like (U+{:04X})", u32::from(letter))
    };
    Error::new(format!("the line is indented with {name}"))
        .at(Line::new(path, index + 1))
        .help("indent with plain spaces")
}

struct Reader {
    folder: PathBuf,
    open: Vec<PathBuf>,
    done: Vec<(format::Suite, File)>,
    bytes: usize,
}

impl Reader {
    fn read(&mut self, path: PathBuf, text: String) -> Result<()> {
        self.bytes += text.len();
        let (suite, file) = parse(&path, &text).map_err(|error| blame_indentation(&path, &text, error))?;
        drop(text);
        self.open.push(path);
        for (index, import) in suite.imports.iter().flatten().enumerate() {
            let at = file.root().key("imports").index(index);
            let path = dunce::canonicalize(at.folder().join(import)).map_err(|error| {
                at.error(format!("cannot import `{import}`: {error}"))
                    .help("the path is relative to the importing file")
            })?;
            if !path.starts_with(&self.folder) {
                return Err(at.error(format!("`{import}` is outside the folder of the suite")));
            }
            if self.open.contains(&path) {
                return Err(at.error(format!("the import of `{import}` leads back to this file")));
            }
            if self.bytes > MAX_BYTES || self.done.len() + self.open.len() >= MAX_FILES {
                return Err(
                    at.error(format!("the imports are past the limit of {} MiB or {MAX_FILES} files", MAX_BYTES >> 20))
                );
            }
            if self.done.iter().all(|(_, file)| file.path != path) {
                let text = files::read_text(&path, MAX_BYTES).map_err(|error| at.blame(error))?;
                self.read(path, text)?;
            }
        }
        self.open.pop();
        self.done.push((suite, file));
        Ok(())
    }
}
