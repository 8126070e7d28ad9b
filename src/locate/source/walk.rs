//! Decides which files are a server's source, and reads them.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, mpsc};
use std::thread;

use ignore::{DirEntry, WalkBuilder, WalkState};
use regex::Regex;

use super::syntax::Language;

const MAX_THREADS: usize = 8;
const MAX_BYTES: u64 = 1 << 20;
/// A file whose lines are longer than this on average is minified.
const MAX_MEAN_LINE: usize = 500;

/// Folders that never hold the server.
static FOREIGN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        "(?i)^(node_modules|bower_components|vendor|vendored|_vendor|third[_-]?party|site-packages\
         |venv|__.+__|tests?|testdata|(integration|unit|e2e)[_-]?tests?|e2e|.+\\.tests?|fixtures\
         |testfixtures|mocks)$",
    )
});

/// Folders of built files and documents. Below a source folder, these name a group of tools.
static BUILT: LazyLock<Regex> =
    LazyLock::new(|| pattern("(?i)^(dist|build|out|target|obj|coverage|docs?|documentation|website|benches)$"));
static SOURCE: LazyLock<Regex> = LazyLock::new(|| pattern("^(src|pkg|internal|tools)$"));

static SKIPPED_FILE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"[._](test|spec)\.([cm]?[jt]sx?|go|py|rb|rs)$|^test_.*\.py$|^conftest\.py$|(^|_)tests\.(rs|py)$|[a-z]Tests?\.(java|kt|cs)$|\.d\.[cm]?ts$|\.(min|bundle)\.[cm]?js$|[.-]lock\.(json|yaml)$",
    )
});

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is a constant")
}

/// The source files under `roots`, each once and in path order.
pub fn list(roots: &[PathBuf]) -> Vec<PathBuf> {
    let (sender, receiver) = mpsc::channel();
    for root in roots {
        // Inside a repository, ignore files above its top do not count.
        let in_repository = root.ancestors().any(|folder| folder.join(".git").exists());
        WalkBuilder::new(root)
            .require_git(in_repository)
            .parents(in_repository)
            .git_global(false)
            .ignore(false)
            .filter_entry(is_wanted)
            .build_parallel()
            .run(|| {
                Box::new(|entry| {
                    if let Ok(entry) = entry
                        && entry.file_type().is_some_and(|kind| kind.is_file())
                        && Language::of(entry.path()).is_some()
                    {
                        sender.send(entry.into_path()).expect("the receiver outlives the walk");
                    }
                    WalkState::Continue
                })
            });
    }
    drop(sender);
    let mut files: Vec<_> = receiver.into_iter().collect();
    files.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    files.dedup_by(|a, b| a.as_os_str() == b.as_os_str());
    files
}

/// Reads files in parallel. Each digest comes with its position in `paths`, in any order.
pub fn read_each<T: Send>(paths: &[&Path], digest: impl Fn(&Path, &[u8]) -> T + Sync) -> Vec<(usize, T)> {
    let threads = thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
    let (sender, receiver) = mpsc::channel();
    thread::scope(|scope| {
        for first in 0..threads {
            let (sender, digest) = (sender.clone(), &digest);
            scope.spawn(move || {
                for (at, path) in paths.iter().enumerate().skip(first).step_by(threads) {
                    if let Some(bytes) = read(path) {
                        sender.send((at, digest(path, &bytes))).expect("the receiver outlives the threads");
                    }
                }
            });
        }
    });
    receiver.try_iter().collect()
}

/// Judges only the part of the path that lies below the root.
fn is_wanted(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    if !entry.file_type().is_some_and(|kind| kind.is_dir()) {
        return !SKIPPED_FILE.is_match(&name);
    }
    let below_source = || {
        let mut folders = entry.path().iter().rev().take(entry.depth());
        folders.any(|folder| SOURCE.is_match(&folder.to_string_lossy()))
    };
    !FOREIGN.is_match(&name) && (!BUILT.is_match(&name) || below_source())
}

/// The file's bytes, unless it is unreadable, huge, binary or minified.
pub fn read(path: &Path) -> Option<Vec<u8>> {
    let file = File::open(path).ok()?;
    let size = file.metadata().ok()?.len();
    if size > MAX_BYTES {
        return None;
    }
    let mut bytes = Vec::with_capacity(size as usize);
    file.take(size).read_to_end(&mut bytes).ok()?;
    let lines = memchr::memchr_iter(b'\n', &bytes).count() + 1;
    (memchr::memchr(0, &bytes).is_none() && bytes.len() / lines <= MAX_MEAN_LINE).then_some(bytes)
}
