//! Reads a suite's file and those that it imports.

use std::path::{Path, PathBuf};

use super::yaml::{self, File};
use super::{format, shape};
use crate::base::{Error, Result, files};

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

struct Reader {
    folder: PathBuf,
    open: Vec<PathBuf>,
    done: Vec<(format::Suite, File)>,
    bytes: usize,
}

impl Reader {
    fn read(&mut self, path: PathBuf, text: String) -> Result<()> {
        self.bytes += text.len();
        let (suite, file) = {
            let (value, file) = yaml::parse(&path, &{ text })?;
            (shape::read(&value, file.root())?, file)
        };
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
