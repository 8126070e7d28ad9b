//! Finds the places that use a definition, where they might register a tool.

use super::index::Role;
use super::project::{Place, Project, Region};
use super::resolve::resolve;
use super::syntax::{Kind, alike};

/// How many files are opened for one name.
pub const MAX_FILES: usize = 32;
/// How many uses of one name are judged in a file.
pub const MAX_USES: usize = 64;

/// The places that refer to the definition with this name.
pub fn uses(project: &Project, name: Place) -> Vec<Place> {
    let word = project.file(name.file).syntax.text(name.token);
    let mut files: Vec<_> = project.files(word, Role::Registered).around(name.file, MAX_FILES / 2).iter().collect();
    // A name such as `NAME` is in too many files to open them all for every tool.
    if project.files(word, Role::Defined).len() > MAX_FILES / 4 || alike(word, "name") {
        files.retain(|file| file.abs_diff(name.file) <= 2);
    }
    files.retain(|&file| file != name.file && project.language(file) == project.language(name.file));
    files.push(name.file);
    let refers = |place: Place| {
        let syntax = &project.file(place.file).syntax;
        let owner = (syntax.kind(place.token - 1) == Kind::Mark(b'.')).then(|| place.token - 2);
        let is_it = |region: &Region| {
            region.file == name.file && region.span == project.file(name.file).syntax.entry(name.token).span
        };
        owner.into_iter().chain([place.token]).any(|token| resolve(project, Place { token, ..place }).iter().any(is_it))
    };
    files
        .into_iter()
        .flat_map(|file| {
            let outline = project.file(file);
            let tokens = outline.occurrences(word).filter(move |&at| outline.syntax.word(at) == word);
            tokens.take(MAX_USES).map(move |token| Place { file, token })
        })
        .filter(|&place| place != name && refers(place))
        .collect()
}
