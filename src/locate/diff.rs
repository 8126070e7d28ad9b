//! The lines of the working tree that differ from an earlier commit, as `git` gives them.

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::base::{Error, Result};

/// These overrule the user's settings. A formatter's realignment is no change.
const DIFF: &str = "diff --unified=0 --inter-hunk-context=0 --ignore-space-change --find-renames --diff-filter=d \
    --no-prefix --no-color --no-ext-diff --no-textconv --output-indicator-new=> --output-indicator-old=<";

#[derive(Default)]
pub struct Diff(HashMap<PathBuf, Vec<Hunk>>);

pub struct Hunk {
    /// From 1. For a deletion it is empty, and starts at the line that follows.
    pub lines: Range<usize>,
    /// The text that stood there.
    pub removed: String,
}

impl Diff {
    /// Compares with the merge base of `reference` and `HEAD`, or else with `reference` itself.
    pub fn since(reference: &str, root: &Path) -> Result<Self> {
        let refuse = |cause: String| Error::new(format!("cannot compare with `{reference}`: {cause}"));
        let commit =
            git(root, &["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{reference}^{{commit}}")]);
        let commit = commit.map_err(|cause| match cause.is_empty() {
            true => refuse(format!("the repository at {} has no such commit", root.display()))
                .help("a shallow clone has to fetch it first"),
            false => refuse(cause),
        })?;
        let base = git(root, &["merge-base", commit.trim(), "HEAD"]).unwrap_or(commit);
        let words: Vec<&str> = DIFF.split(' ').chain([base.trim(), "--"]).collect();
        let mut diff = Self::parse(&git(root, &words).map_err(refuse)?, root);
        let untracked = git(root, &["ls-files", "--others", "--exclude-standard", "-z"]).map_err(refuse)?;
        let whole = || vec![Hunk { lines: 1..usize::MAX, removed: String::new() }];
        diff.0.extend(untracked.split_terminator('\0').map(|file| (root.join(file), whole())));
        Ok(diff)
    }

    pub(super) fn parse(patch: &str, root: &Path) -> Self {
        let mut files: Vec<(PathBuf, Vec<Hunk>)> = Vec::new();
        for line in patch.lines() {
            if let Some(name) = line.strip_prefix("+++ ").map(|name| name.trim_end_matches('\t')) {
                // git quotes an odd name as C does, which JSON follows.
                files.push((root.join(serde_json::from_str(name).unwrap_or_else(|_| name.to_owned())), Vec::new()));
            } else if let Some((_, hunks)) = files.last_mut() {
                hunks.extend(new_lines(line).map(|lines| Hunk { lines, removed: String::new() }));
                if let (Some(text), Some(hunk)) = (line.strip_prefix('<'), hunks.last_mut()) {
                    hunk.removed.extend([text, "\n"]);
                }
            }
        }
        Self(files.into_iter().collect())
    }

    /// In the order of their lines.
    pub fn hunks(&self, file: &Path) -> &[Hunk] {
        self.0.get(file).map_or(&[], Vec::as_slice)
    }

    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.0.keys().map(PathBuf::as_path)
    }
}

/// Reads `@@ -OLD +START,COUNT @@`.
fn new_lines(header: &str) -> Option<Range<usize>> {
    let range = header.strip_prefix("@@ ")?.split(' ').nth(1)?.strip_prefix('+')?;
    let (start, count) = range.split_once(',').unwrap_or((range, "1"));
    let count: usize = count.parse().ok()?;
    let start = start.parse::<usize>().ok()? + usize::from(count == 0);
    Some(start..start + count)
}

/// What git prints, or else its complaint.
fn git(root: &Path, words: &[&str]) -> std::result::Result<String, String> {
    let mut command = Command::new("git");
    command.args(["-c", "core.quotePath=false"]).args(words).current_dir(root).env_remove("GIT_DIFF_OPTS");
    let output = command.output().map_err(|error| format!("git did not start: {error}"))?;
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
        false => Err(String::from_utf8_lossy(&output.stderr).trim().to_owned()),
    }
}
