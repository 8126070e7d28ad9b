//! The files under the roots, each parsed when it is first needed.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::index::{Files, Index, Role};
use super::outline::Outline;
use super::syntax::{Language, Span, Syntax};
use super::walk;

/// A token of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    pub file: usize,
    pub token: usize,
}

/// A run of tokens of a file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Region {
    pub file: usize,
    pub span: Span,
}

pub struct Project {
    roots: Vec<PathBuf>,
    index: Index,
    outlines: Vec<OnceCell<Box<Outline>>>,
    /// What a dotted name in a file has been found to refer to.
    pub resolved: RefCell<HashMap<(usize, String), Vec<Region>>>,
}

impl Project {
    /// Only `tools` and `keys` can be looked up as mentioned or quoted.
    pub fn scan<'a>(roots: &[PathBuf], tools: &[&'a str], keys: impl Iterator<Item = &'a str>) -> Self {
        let roots: Vec<_> = roots.iter().filter_map(|root| std::path::absolute(root).ok()).collect();
        let index = Index::build(&roots, tools, keys);
        let outlines = index.paths.iter().map(|_| OnceCell::new()).collect();
        Self { roots, index, outlines, resolved: RefCell::default() }
    }

    pub fn files(&self, name: &str, role: Role) -> Files<'_> {
        self.index.files(name, role)
    }

    pub fn path(&self, file: usize) -> &Path {
        &self.index.paths[file]
    }

    /// None for a file that is no part of the source.
    pub fn file_at(&self, path: &Path) -> Option<usize> {
        self.index.paths.binary_search_by(|known| known.as_os_str().cmp(path.as_os_str())).ok()
    }

    pub fn language(&self, file: usize) -> Language {
        Language::of(self.path(file)).expect("the walk keeps known languages only")
    }

    pub fn file(&self, file: usize) -> &Outline {
        self.outlines[file].get_or_init(|| {
            let bytes = walk::read(self.path(file)).unwrap_or_default();
            let syntax = Syntax::parse(&String::from_utf8_lossy(&bytes), self.language(file));
            Box::new(Outline::new(syntax))
        })
    }

    /// Whether the file is in a folder of examples or scripts, below every root that holds it.
    pub fn is_aside(&self, file: usize) -> bool {
        const ASIDE: [&str; 5] = ["examples", "samples", "demos", "scripts", "evals"];
        let mut below = self.roots.iter().filter_map(|root| self.path(file).strip_prefix(root).ok());
        below.all(|path| path.iter().any(|folder| ASIDE.iter().any(|aside| folder == *aside)))
    }
}
