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

/// The path of each module that the file's code names, from the crate's root.
fn used_modules(file: &Path) -> Vec<Vec<String>> {
    let mut own: Vec<String> =
        file.strip_prefix(Path::new(ROOT).join("src")).unwrap().iter().map(|part| name(Path::new(part))).collect();
    own.pop_if(|last| last == "mod");
    let text = source(file);
    // In a file's own tests, `super` is the file.
    let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let path = Regex::new(r"\b((?:crate|super)(?:::\w+)*)(?:::\{([^;]*))?").unwrap();
    let head = Regex::new(r"(?:^|,)\s*(\w+)").unwrap();
    let mut used = Vec::new();
    for found in path.captures_iter(code) {
        let mut module = own.clone();
        for part in found[1].split("::") {
            match part {
                "crate" => module.clear(),
                "super" => drop(module.pop()),
                _ => module.push(part.to_owned()),
            }
        }
        let in_braces = found.get(2).map_or("", |list| list.as_str());
        used.extend(head.captures_iter(in_braces).map(|head| [&module[..], &[head[1].to_owned()]].concat()));
        used.push(module);
    }
    used
}

fn files(path: &Path) -> Vec<PathBuf> {
    if path.is_dir() { entries(path).iter().flat_map(|entry| files(entry)).collect() } else { vec![path.to_owned()] }
}

/// The names that are left once every one that imports none of the others is taken away.
fn cycle(mut left: BTreeMap<String, BTreeSet<String>>) -> BTreeMap<String, BTreeSet<String>> {
    while let Some(leaf) = left.iter().find(|(own, used)| used.iter().all(|it| it == *own || !left.contains_key(it))) {
        left.remove(&leaf.0.clone());
    }
    left
}

#[test]
fn the_files_and_folders_of_a_folder_import_each_other_in_no_cycle() {
    let mut folders = vec![(Path::new(ROOT).join("src"), Vec::new())];
    while let Some((folder, module)) = folders.pop() {
        let mut siblings = BTreeMap::new();
        for entry in entries(&folder) {
            let rust = files(&entry).into_iter().filter(|file| file.extension().is_some_and(|ending| ending == "rs"));
            let used = rust.flat_map(|file| used_modules(&file));
            let names = used.filter_map(|used| used.strip_prefix(&module[..])?.first().cloned());
            siblings.insert(name(&entry), names.collect());
            if entry.is_dir() {
                folders.push((entry.clone(), [module.clone(), vec![name(&entry)]].concat()));
            }
        }
        assert_eq!(cycle(siblings), BTreeMap::new(), "a cycle in {}", folder.display());
    }
}

#[test]
fn only_the_command_line_knows_clap() {
    for module in entries(&Path::new(ROOT).join("src")).iter().filter(|module| name(module) != "cli") {
        assert!(!source(module).contains("clap::"), "`{}` uses clap", name(module));
    }
}
