//! Imports go one way, as `docs/architecture.md` has it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use regex::Regex;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn entries(folder: &Path) -> Vec<PathBuf> {
    std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

fn name(path: &Path) -> String {
    path.file_stem().unwrap().to_str().unwrap().to_owned()
}

fn source(path: &Path) -> String {
    match path.is_dir() {
        true => entries(path).iter().map(|entry| source(entry)).collect(),
        false => std::fs::read_to_string(path).unwrap(),
    }
}

/// The names that follow `prefix::` in the code, in braces or not.
fn imports(text: &str, prefix: &str) -> BTreeSet<String> {
    let path = Regex::new(&format!(r"\b{prefix}::(\{{[^;]*|\w+)")).unwrap();
    let head = Regex::new(r"(?:^|[{,]\s*)(\w+)").unwrap();
    let heads =
        |found: regex::Captures<'_>| head.captures_iter(&found[1]).map(|head| head[1].to_owned()).collect::<Vec<_>>();
    path.captures_iter(text).flat_map(heads).collect()
}

#[test]
fn a_module_imports_only_from_the_rows_below_it() {
    let manual = source(&Path::new(ROOT).join("docs/architecture.md"));
    let row = Regex::new(r"(?m)^\| (\d) \| `(\w+)/`").unwrap();
    let rows: BTreeMap<String, String> = row.captures_iter(&manual).map(|row| (row[2].into(), row[1].into())).collect();
    for module in entries(&Path::new(ROOT).join("src")).iter().filter(|path| !["main", "lib"].contains(&&*name(path))) {
        let own = name(module);
        assert!(module.is_dir() && rows.contains_key(&own), "`{own}` has no row in docs/architecture.md");
        for other in imports(&source(module), "crate").iter().filter(|other| **other != own) {
            assert!(rows.get(other).is_none_or(|row| *row > rows[&own]), "`{own}` imports `{other}`");
        }
    }
}

#[test]
fn the_files_of_a_folder_import_each_other_in_no_cycle() {
    let mut folders = vec![Path::new(ROOT).join("src")];
    while let Some(folder) = folders.pop() {
        let files = entries(&folder).into_iter().filter(|path| path.is_file());
        let mut left: BTreeMap<String, BTreeSet<String>> =
            files.map(|file| (name(&file), imports(&source(&file), "super"))).collect();
        while let Some(leaf) = left.iter().find(|(_, used)| used.iter().all(|used| !left.contains_key(used))) {
            left.remove(&leaf.0.clone());
        }
        assert!(left.is_empty(), "a cycle in {}: {left:?}", folder.display());
        folders.extend(entries(&folder).into_iter().filter(|path| path.is_dir()));
    }
}
