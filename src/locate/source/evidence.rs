//! Compares one shape in the source with what the listed schema says.

use std::collections::{HashMap, HashSet};

use super::listed::Level;
use super::project::{Place, Project, Region};
use super::resolve::resolve;
use super::shapes::{Field, Form};
use super::syntax::{Kind, alike, fold};
use super::{Side, sides};

/// Bounds the shapes that one shape inherits from, which may form a cycle.
const MAX_BASES: usize = 12;
/// How much of a description is compared, and how much it takes to be evidence.
const DESCRIPTION_BYTES: std::ops::Range<usize> = 8..80;

const RESEMBLANCE: i32 = 60;

pub struct Evidence {
    /// The name of the field that has the level's key.
    pub name: Place,
    pub region: Region,
    pub form: Form,
    /// How far its keys are the schema's, from 0 to 100. `None` without a schema.
    pub fit: Option<i32>,
    /// How many keys they have in common.
    pub shared: usize,
    /// Whether the field has the schema's description.
    pub described: bool,
    /// Whether the type has the schema's title.
    pub titled: bool,
    /// Points for a name that suggests the right side, which can only break a tie.
    pub hints: i32,
}

impl Evidence {
    pub fn agreement(&self) -> i32 {
        self.fit.unwrap_or(0) + 25 * i32::from(self.described) + 25 * i32::from(self.titled)
    }
}

/// `None` if the shape has no field with the level's key.
pub fn gather(project: &Project, shape: Place, level: &Level<'_>, side: Side) -> Option<Evidence> {
    let fields = inherited_fields(project, shape);
    let matching = || fields.iter().filter(|(_, field)| field.matches(level.key));
    let &(file, field) = matching().find(|(_, field)| field.spells(level.key)).or(matching().next())?;
    let best = level.siblings.iter().map(|keys| fit(&fields, keys)).max();
    let outline = project.file(shape.file);
    let syntax = &outline.syntax;
    let mut owners = [shape.token].into_iter().chain(syntax.ancestors(shape.token));
    let owner = owners.find_map(|at| outline.definition_at(at)).map(|owner| syntax.text(owner.name));
    let stem = project.path(shape.file).file_stem().unwrap_or_default().to_string_lossy();
    let suggested = sides::suggested_by(owner.unwrap_or(&stem));
    let source = project.file(file).syntax.source(&field.span);
    let form = outline.shapes[&shape.token].form;
    Some(Evidence {
        name: Place { file, token: field.name },
        region: Region { file, span: field.span.clone() },
        form,
        fit: best.map(|(fit, _)| fit),
        shared: best.map_or(0, |(_, shared)| shared),
        described: level.description.is_some_and(|description| describes(source, description)),
        titled: form == Form::Type && level.titles.iter().any(|title| owner.is_some_and(|owner| alike(owner, title))),
        hints: suggested.map_or(0, |suggested| if suggested == side { 2 } else { -2 }),
    })
}

/// Whether the shape has most of the level's keys, so that it may be the level's own.
pub fn resembles(project: &Project, shape: Place, level: &Level<'_>) -> bool {
    let fields = inherited_fields(project, shape);
    !fields.is_empty() && level.siblings.iter().any(|keys| fit(&fields, keys).0 >= RESEMBLANCE)
}

/// The mean of the share of keys that have a field and of fields that have a key, as a percentage,
/// and the number of keys that have a field.
fn fit(fields: &[(usize, &Field)], keys: &[&str]) -> (i32, usize) {
    let mut by_fold: HashMap<_, Vec<_>> = HashMap::new();
    for &key in keys {
        by_fold.entry(fold(key)).or_default().push(key);
    }
    let (mut shared, mut listed) = (HashSet::<&&str>::new(), 0);
    for (_, field) in fields {
        let similar = field.keys.iter().filter_map(|key| by_fold.get(&fold(key))).flatten();
        let matched: Vec<_> = similar.filter(|key| field.matches(key)).collect();
        listed += usize::from(!matched.is_empty());
        shared.extend(matched);
    }
    let fit = 50 * shared.len() / keys.len() + 50 * listed / fields.len();
    (fit as i32, shared.len())
}

/// Compares letters and digits only, since source wraps, quotes and escapes its text.
fn describes(source: &str, description: &str) -> bool {
    let letters = |text: &str, count| -> String { text.chars().filter(|c| c.is_alphanumeric()).take(count).collect() };
    let wanted = letters(description.lines().next().unwrap_or_default(), DESCRIPTION_BYTES.end);
    wanted.len() >= DESCRIPTION_BYTES.start && letters(source, 20_000).contains(&wanted)
}

/// A shape's own fields and then those of its bases, each with its file.
fn inherited_fields(project: &Project, shape: Place) -> Vec<(usize, &Field)> {
    let mut shapes = vec![shape];
    let mut fields = Vec::new();
    let mut next = 0;
    while let Some(&Place { file, token }) = shapes.get(next).filter(|_| next < MAX_BASES) {
        next += 1;
        let shape = &project.file(file).shapes[&token];
        // Of a key that is written twice, the later one holds.
        fields.extend(shape.fields.iter().rev().map(|field| (file, field)));
        for &token in shape.bases.iter().take(MAX_BASES) {
            if let Some(base) = shape_named(project, Place { file, token }, 2)
                && !shapes.contains(&base)
            {
                shapes.push(base);
            }
        }
    }
    fields
}

/// The first shape in the definition of a name, through at most `aliases` further names.
fn shape_named(project: &Project, name: Place, aliases: usize) -> Option<Place> {
    let last = Place { token: project.file(name.file).syntax.path_end(name.token), ..name };
    let Region { file, span } = [name, last].into_iter().find_map(|name| resolve(project, name).into_iter().next())?;
    let outline = project.file(file);

    if let Some((&token, _)) = outline.shapes.range(span.clone()).next() {
        return Some(Place { file, token });
    }
    let syntax = &outline.syntax;
    let equals = syntax.spine(&span).find(|&at| syntax.kind(at) == Kind::Mark(b'='))?;
    shape_named(project, Place { file, token: equals + 1 }, aliases.checked_sub(1)?)
}
