//! The repository that reports' paths are relative to.

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use crate::base::json::pointer;
use crate::base::{Line, files, json, secrets};
use crate::model::{Outcome, Role};

const LINE_WIDTH: usize = 160;

pub struct Repository {
    pub root: PathBuf,
}

impl Repository {
    /// The one that holds `file`, or else the working directory. Outside git, that directory itself.
    pub fn around(file: Option<&Path>) -> Self {
        let real = |path: &Path| dunce::canonicalize(path).ok();
        let here = real(Path::new(".")).unwrap_or_default();
        let checkout = |path: &Path| path.ancestors().find(|folder| folder.join(".git").exists()).map(Path::to_owned);
        let workspace =
            || real(std::env::var_os("GITHUB_WORKSPACE")?.as_ref()).filter(|workspace| here.starts_with(workspace));
        Self {
            root: file
                .and_then(real)
                .and_then(|file| checkout(&file))
                .or_else(|| checkout(&here))
                .or_else(workspace)
                .unwrap_or(here),
        }
    }

    /// Gives every finding a location, quotes its line, and makes every path relative.
    pub fn settle(&self, outcome: &mut Outcome, suite: Option<&Path>) {
        let mut texts: HashMap<String, Vec<String>> = HashMap::new();
        let last_resort =
            std::cell::LazyCell::new(|| suite.map_or_else(|| self.front_page(), |suite| Line::new(suite, 1)));
        for finding in &mut outcome.findings {
            if finding.locations.is_empty() {
                let server = outcome.servers.iter().find(|server| Some(&server.name) == finding.about.server.as_ref());
                let line = server.and_then(|server| server.location.clone());
                finding
                    .locations
                    .push(line.map_or_else(|| Role::Fallback.at(last_resort.clone()), |line| Role::Suite.at(line)));
            }
            let keys = finding.about.pointer.iter().flat_map(|at| pointer::segments(at.raw()));
            let key = keys
                .map(String::from)
                .reduce(|last, key| if pointer::is_index(&key) || key == pointer::EACH { last } else { key });
            // A relative path is from a shard's report, whose secrets this process does not know.
            for location in finding.locations.iter_mut().filter(|at| Path::new(&at.line.file).is_absolute()) {
                if files::is_private(location.line.file.as_ref()) {
                    continue;
                }
                let is_source = location.role.is_in_source();
                let lines =
                    texts.entry(location.line.file.clone()).or_insert_with_key(|file| read_lines(file, is_source));
                let text = lines.get(location.line.line.wrapping_sub(1)).map(|text| secrets::mask(text));
                let key = key.as_deref().filter(|_| location.role.is_in_source());
                location.span = text.map(|text| (underlined(&text, key), text));
            }
        }
        let findings = outcome.findings.iter_mut().chain(&mut outcome.ignored_findings);
        let of_findings = findings.flat_map(|finding| &mut finding.locations).map(|at| &mut at.line);
        let of_tests = outcome.tests.iter_mut().flat_map(|test| &mut test.location);
        let of_servers = outcome.servers.iter_mut().flat_map(|server| &mut server.location);
        let of_ignores = outcome.policy.ignore.iter_mut().map(|entry| &mut entry.location);
        for location in of_findings.chain(of_tests).chain(of_servers).chain(of_ignores) {
            let path = Path::new(&location.file);
            location.file =
                path.strip_prefix(&self.root).unwrap_or(path).to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        }
    }

    /// The step of the running workflow, or else the README.
    fn front_page(&self) -> Line {
        let reference = std::env::var("GITHUB_WORKFLOW_REF").unwrap_or_default();
        let workflow =
            reference.split('@').next().and_then(|path| path.splitn(3, '/').nth(2)).map(|path| self.root.join(path));
        if let Some(workflow) = workflow.filter(|workflow| workflow.is_file()) {
            let lines = read_lines(&workflow.to_string_lossy(), false);
            let step = lines
                .iter()
                .position(|line| line.contains("mcpvouch") && (line.contains("uses:") || line.contains("run:")));
            return Line::new(&workflow, step.unwrap_or(0) + 1);
        }
        let entries = std::fs::read_dir(&self.root).into_iter().flatten().flatten().map(|entry| entry.file_name());
        let readme = entries
            .filter(|name| name.to_string_lossy().to_lowercase().starts_with("readme"))
            .min_by_key(|name| (name.len(), name.clone()));
        Line::new(&self.root.join(readme.unwrap_or_else(|| "README.md".into())), 1)
    }
}

/// The key, as it is or in another convention of names, or else the whole line.
fn underlined(text: &str, key: Option<&str>) -> Range<usize> {
    static WORD: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[\w$]+(-[\w$]+)*").expect("a constant"));
    let word = |is_key: &dyn Fn(&str, &str) -> bool| {
        WORD.find_iter(text).find(|word| key.is_some_and(|key| is_key(word.as_str(), key)))
    };
    let found = word(&|word, key| word == key).or_else(|| word(&super::source::alike));
    found.map_or(text.len() - text.trim_start().len()..text.len(), |word| word.range())
}

/// The lines of source are counted as git counts them, and those of any other file as YAML does.
fn read_lines(file: &str, is_source: bool) -> Vec<String> {
    let mut bytes = Path::new(file).is_file().then(|| std::fs::read(file).ok()).flatten().unwrap_or_default();
    if !is_source {
        files::end_lines_with_feeds(&mut bytes);
    }
    String::from_utf8_lossy(&bytes)
        .trim_start_matches('\u{feff}')
        .lines()
        .map(|line| json::cut(line.trim_end(), LINE_WIDTH))
        .collect()
}
