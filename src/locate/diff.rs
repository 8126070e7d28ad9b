//! The lines of the working tree that differ from an earlier commit, as `git` gives them.

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::file_kind::EXTENSIONS;
use crate::base::{Error, Result};

/// These overrule the user's settings and attributes. A formatter's realignment is no change.
const DIFF: &str = "diff --unified=0 --inter-hunk-context=0 --ignore-space-change --find-renames --diff-filter=d \
    --text --ignore-submodules=all --no-prefix --no-color --no-ext-diff --no-textconv \
    --output-indicator-new=> --output-indicator-old=<";
const CHANGED_ENTRIES: &str = "diff --raw -z --no-abbrev --no-renames --ignore-submodules=none";
const SUBMODULE_MODE: &str = "160000";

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
        let mut diff = Self::default();
        diff.add_checkout(root, base.trim()).map_err(refuse)?;
        Ok(diff)
    }

    fn add_checkout(&mut self, root: &Path, base: &str) -> Printed<()> {
        // As text, an image would cost time and memory.
        let patterns: Vec<String> = EXTENSIONS.iter().map(|(extension, _)| format!("*.{extension}")).collect();
        let words: Vec<&str> = DIFF.split(' ').chain([base, "--"]).chain(patterns.iter().map(String::as_str)).collect();
        self.0.extend(Self::parse(&git(root, &words)?, root).0);
        self.add_whole_files(root, &["--others"])?;

        let entries = git(root, &CHANGED_ENTRIES.split(' ').chain([base, "--"]).collect::<Vec<_>>())?;
        let mut fields = entries.split_terminator('\0');
        while let (Some(entry), Some(path)) = (fields.next(), fields.next()) {
            let folder = root.join(path);
            let [old_mode, SUBMODULE_MODE, old_commit, ..] = entry[1..].split(' ').collect::<Vec<_>>()[..] else {
                continue;
            };
            if !folder.join(".git").exists() {
                continue;
            }
            if old_mode != SUBMODULE_MODE {
                self.add_whole_files(&folder, &["--others", "--cached"])?;
            } else if git(&folder, &["cat-file", "-e", old_commit]).is_ok() {
                self.add_checkout(&folder, old_commit)?;
            } else {
                tracing::info!("the submodule {path:?} lacks the commit {old_commit}, so its changes are not known");
            }
        }
        Ok(())
    }

    fn add_whole_files(&mut self, root: &Path, which: &[&str]) -> Printed<()> {
        let files = git(root, &[&["ls-files", "--exclude-standard", "-z"], which].concat())?;
        for file in files.split_terminator('\0') {
            self.0.insert(root.join(file), vec![Hunk { lines: 1..usize::MAX, removed: String::new() }]);
        }
        Ok(())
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

/// Or else git's complaint.
type Printed<T> = std::result::Result<T, String>;

fn git(root: &Path, words: &[&str]) -> Printed<String> {
    let mut command = Command::new("git");
    if is_checkout_of_job(root) {
        command.args(["--git-dir=.git", "--work-tree=."]);
    }
    command.args(["-c", "core.quotePath=false"]).args(words).current_dir(root);
    // A hook has the last three, which would lead from a submodule back to its parent.
    for name in
        ["GIT_DIFF_OPTS", "GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"]
    {
        command.env_remove(name);
    }
    let output = command.output().map_err(|error| format!("git did not start: {error}"))?;
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
        false => Err(String::from_utf8_lossy(&output.stderr).trim().to_owned()),
    }
}

/// In a `container:` job another user owns the checkout, and git reads such a one only if it is named.
/// Anywhere else that refusal stands, since a stranger's git settings can run commands.
fn is_checkout_of_job(root: &Path) -> bool {
    let workspace = std::env::var_os("GITHUB_WORKSPACE").and_then(|workspace| dunce::canonicalize(workspace).ok());
    workspace.is_some_and(|workspace| root.starts_with(workspace)) && root.join(".git").exists()
}
