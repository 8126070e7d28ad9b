//! Reading the files that a user names, and writing ours whole or not at all.

use std::collections::BTreeSet;
use std::io::{self, Read as _, Write as _};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use serde::de::DeserializeOwned;

use crate::base::error::{Error, Result};
use crate::base::json;
use crate::base::text::Line;

/// The start of the name of the temporary folder that holds a server's empty `HOME`.
pub const EMPTY_HOME_PREFIX: &str = "mcpvouch-home-";

/// The files that this command goes by. It is global because they are read in many places, as one file leads to another.
static INPUTS: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

/// Keeps [`check_is_no_input`] from letting the file be replaced.
pub fn note_input(path: &Path) {
    if path.is_file() {
        INPUTS.lock().unwrap_or_else(PoisonError::into_inner).extend(dunce::canonicalize(path));
    }
}

/// For a report or a snapshot, once the inputs have been read.
pub fn check_is_no_input(path: &Path) -> Result<()> {
    let inputs = INPUTS.lock().unwrap_or_else(PoisonError::into_inner);
    if dunce::canonicalize(path).is_ok_and(|path| inputs.contains(&path)) {
        let message = format!("{} is an input of this command, and would be replaced", path.display());
        return Err(Error::new(message).help("name another file to write"));
    }
    Ok(())
}

/// The files that may hold secrets which nobody here knows of.
static PRIVATE: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

/// Keeps every report from quoting the file's lines.
pub fn note_private(path: &Path) {
    PRIVATE.lock().unwrap_or_else(PoisonError::into_inner).insert(path.to_owned());
}

pub fn is_private(path: &Path) -> bool {
    PRIVATE.lock().unwrap_or_else(PoisonError::into_inner).contains(path)
}

/// Whether two paths name one file, which need not exist yet.
pub fn is_same(left: &Path, right: &Path) -> bool {
    let whole = |path: &Path| dunce::canonicalize(path).or_else(|_| std::path::absolute(path)).ok();
    whole(left) == whole(right)
}

/// Reads UTF-8 text of at most `limit` bytes, without its byte-order mark.
pub fn read_text(path: &Path, limit: usize) -> Result<String> {
    note_input(path);
    let mut bytes = Vec::new();
    let read = std::fs::File::open(path).and_then(|file| file.take(limit as u64 + 1).read_to_end(&mut bytes));
    if read.map_err(|error| Error::new(format!("cannot read {}: {error}", path.display())))? > limit {
        return Err(Error::new(format!("{} is larger than the limit of {} MiB", path.display(), limit >> 20)));
    }
    end_lines_with_feeds(&mut bytes);
    let text = String::from_utf8(bytes).map_err(|error| {
        let line = error.as_bytes()[..error.utf8_error().valid_up_to()].split(|byte| *byte == b'\n').count();
        Error::new("the file is not UTF-8").at(Line::new(path, line)).help("save it as UTF-8")
    })?;
    Ok(text.strip_prefix('\u{feff}').map(str::to_owned).unwrap_or(text))
}

/// A lone CR ends a line in YAML and is white space in JSON. As a line feed it means the same, and is counted.
pub fn end_lines_with_feeds(bytes: &mut [u8]) {
    let mut next = 0;
    while let Some(found) = memchr::memchr(b'\r', &bytes[next..]) {
        next += found + 1;
        if bytes.get(next) != Some(&b'\n') {
            bytes[next - 1] = b'\n';
        }
    }
}

/// Parses one of our own JSON files, unless a later release has written it.
pub fn parse_versioned<T: DeserializeOwned>(path: &Path, text: &str, what: &str, newest: u64) -> Result<T> {
    let unreadable = |error: serde_json::Error| {
        Error::new(format!("this is not a mcpvouch {what}: {}", json::cut(&error.to_string(), 200)))
            .at(Line::new(path, error.line().max(1)))
    };
    match json::member::<u64>(&json::members(text.as_bytes()).map_err(unreadable)?, "version") {
        Some(version) if version > newest => {
            let message = format!(
                "{} is a {what} of format version {version}, and this release reads up to version {newest}",
                path.display()
            );
            Err(Error::new(message).help("upgrade mcpvouch"))
        }
        _ => serde_json::from_str(text).map_err(unreadable),
    }
}

/// Creates the folders, and replaces the file in one step.
pub fn write_whole(path: &Path, text: &str) -> Result<()> {
    // A rename would put a file in the place of a link, or of a device such as /dev/null.
    let written = match path.symlink_metadata().is_ok_and(|existing| !existing.is_file()) {
        true => std::fs::write(path, text),
        false => draft(path, text).and_then(|draft| Ok(draft.persist(path).map(drop)?)),
    };
    written.map_err(|error| unwritable(path, &error))
}

/// As [`write_whole`], but fails if the file exists.
pub fn write_new(path: &Path, text: &str) -> Result<()> {
    draft(path, text)
        .and_then(|draft| Ok(draft.persist_noclobber(path).map(drop)?))
        .map_err(|error| unwritable(path, &error))
}

/// Fails where [`write_whole`] would, and writes no file.
pub fn check_writable(path: &Path) -> Result<()> {
    let tried = match path.symlink_metadata().is_ok_and(|existing| !existing.is_file()) {
        true => (!path.is_dir()).then_some(()).ok_or(io::ErrorKind::IsADirectory.into()),
        false => draft(path, "").map(drop),
    };
    tried.map_err(|error| unwritable(path, &error))
}

fn unwritable(path: &Path, error: &io::Error) -> Error {
    Error::new(format!("cannot write {}: {error}", path.display()))
}

fn draft(path: &Path, text: &str) -> io::Result<tempfile::NamedTempFile> {
    let path = std::path::absolute(path)?;
    let folder = path.parent().unwrap_or(&path);
    std::fs::create_dir_all(folder)?;
    // As readable as the file that it replaces, or else as the user's others.
    let mut draft = tempfile::Builder::new().make_in(folder, |name| std::fs::File::create_new(name))?;
    if let Ok(earlier) = path.metadata() {
        draft.as_file().set_permissions(earlier.permissions())?;
    }
    draft.write_all(text.as_bytes())?;
    Ok(draft)
}

pub fn append(path: &Path, text: &str) -> Result<()> {
    let file = std::fs::OpenOptions::new().create(true).append(true).open(path);
    file.and_then(|mut file| file.write_all(text.as_bytes())).map_err(|error| unwritable(path, &error))
}

/// Writes to stdout. A reader that has left, such as `head`, is no error.
pub fn print(text: &str) -> Result<()> {
    print_to(io::stdout(), text)
}

pub fn print_to(mut stream: impl io::Write, text: &str) -> Result<()> {
    match stream.write_all(text.as_bytes()).and_then(|()| stream.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(unwritable(Path::new("to stdout"), &error)),
        _ => Ok(()),
    }
}
