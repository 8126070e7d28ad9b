//! Weighs the shapes that could declare a key, and answers only when one is clearly best.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use super::anchor::{self, Anchor};
use super::evidence::{self, Evidence};
use super::index::Role;
use super::listed::{self, Level};
use super::project::{Place, Project, Region};
use super::reach::{Reach, reach};
use super::shapes::Form;
use super::{Query, Side};

// Scores are on the scale of a fit, where a perfect one is 100.

/// What a route from the tool is worth, and what each unit of its cost takes off.
const LINK: i32 = 70;
const STEP: i32 = 5;
/// Where a tool has both a written schema and a type, the schema is the declaration.
const WRITTEN: i32 = 20;
const ERASED: i32 = -40;
/// An example or a data file that no name leads to is more likely a copy.
const ASIDE: i32 = -20;
/// The cost added below the first key to a route that does not start at the parent field.
const DETOUR: u32 = NEAR + 1;
/// A route this cheap is trusted even when the shape has too few fields to be recognised.
const NEAR: u32 = 5;
/// The agreement that a place with only a part of the name needs.
const GUESS: i32 = 85;
/// How far the best shape has to be ahead.
const MARGIN: i32 = 3;
/// If more files than this hold a schema's keys, the keys are too common to go by.
const MAX_FILES: usize = 24;

pub struct Tool<'a> {
    project: &'a Project,
    /// Each place that may define the tool, with what it reaches on either side.
    sites: Vec<(Anchor, [OnceCell<Reach>; 2])>,
    /// Whether they have only a part of the name, so that the schema has to bear them out.
    is_guess: bool,
}

/// A field, and how well it answers a level.
struct Choice {
    name: Place,
    region: Region,
    /// The cost of the route to it, if there is one.
    cost: Option<u32>,
    score: i32,
    /// The part of the score that comes from the schema.
    agreement: i32,
    credible: bool,
}

impl<'a> Tool<'a> {
    pub fn new(project: &'a Project, name: &str) -> Self {
        let mut anchors = anchor::anchors(project, name);
        let is_guess = anchors.is_empty();
        if is_guess && let Some(name) = anchor::unprefixed(name) {
            anchors = anchor::anchors(project, name);
        }
        Self { project, is_guess, sites: anchors.into_iter().map(|anchor| (anchor, Default::default())).collect() }
    }

    /// The place that names the tool.
    pub fn name(&self, query: &Query<'_>) -> Option<Place> {
        Some(self.sites[self.own_site(query)?].0.place)
    }

    pub fn own_site(&self, query: &Query<'_>) -> Option<usize> {
        match self.sites.len() {
            1 if !self.is_guess => Some(0),
            _ => Some(self.site(query.side, &[listed::outermost(query.schema?)?])?.0),
        }
    }

    pub fn anchors(&self) -> Vec<&Anchor> {
        self.sites.iter().map(|(anchor, _)| anchor).collect()
    }

    /// The place that declares the last level.
    pub fn field(&self, side: Side, levels: &[Level<'_>]) -> Option<Place> {
        if self.sites.is_empty() || (self.sites.len() == 1 && !self.is_guess) {
            let site = (!self.sites.is_empty()).then_some(0);
            return Some(self.follow(site, side, levels, true)?.name);
        }
        if let Some((_, choice)) = self.site(side, levels) {
            return Some(choice.name);
        }
        if self.is_guess {
            return None;
        }
        // Rival registrations may still share one declaration.
        let mut names =
            (0..self.sites.len()).filter_map(|site| Some(self.follow(Some(site), side, levels, true)?.name));
        let first = names.next()?;
        names.all(|name| name == first).then_some(first)
    }

    /// Among rival places, the one whose own code agrees best with the schema. Routes from
    /// different servers cannot be compared, so they do not count.
    fn site(&self, side: Side, levels: &[Level<'_>]) -> Option<(usize, Choice)> {
        let choices =
            (0..self.sites.len()).filter_map(|site| Some((site, self.follow(Some(site), side, levels, false)?)));
        clear_best(choices.collect(), |(_, choice)| choice.agreement)
            .filter(|(_, choice)| !self.is_guess || choice.agreement >= GUESS)
    }

    pub fn reach(&self, site: usize, side: Side) -> &Reach {
        let (anchor, reaches) = &self.sites[site];
        reaches[side as usize].get_or_init(|| reach(self.project, &anchor.seeds, Some(side)))
    }

    /// Goes down the path. A level that is not found is skipped, as an SDK may add a wrapper.
    fn follow(&self, site: Option<usize>, side: Side, levels: &[Level<'_>], anywhere: bool) -> Option<Choice> {
        let mut parent: Option<Choice> = None;
        for level in levels {
            let mut routes = Reach::new();
            if let Some(site) = site {
                let detour = if parent.is_some() { DETOUR } else { 0 };
                routes.extend(self.reach(site, side).iter().map(|(shape, cost)| (*shape, cost + detour)));
            }
            if let Some(parent) = &parent {
                for (shape, cost) in reach(self.project, &[(parent.region.clone(), 0)], None) {
                    let known = routes.entry(shape).or_insert(cost);
                    *known = cost.min(*known);
                }
            }
            let mut shapes: BTreeMap<_, _> = routes.into_iter().map(|(shape, cost)| (shape, Some(cost))).collect();
            if anywhere {
                let other_side = site.map(|site| self.reach(site, side.opposite()));
                for shape in self.shapes_with(level) {
                    // Both sides may use a type, but one that the other side starts with is its own.
                    if other_side.and_then(|other| other.get(&shape)).is_none_or(|cost| *cost > 2) {
                        shapes.entry(shape).or_insert(None);
                    }
                }
            }
            parent = self.choose(shapes, level, side, site.is_some());
        }
        parent
    }

    /// The shapes in the files that hold most of a level's keys.
    fn shapes_with(&self, level: &Level<'_>) -> Vec<Place> {
        let own = self.project.files(level.key, Role::Mentioned);
        let Some(siblings) = level.siblings.first() else {
            return Vec::new();
        };
        let mut holders: Vec<_> = siblings.iter().map(|key| self.project.files(key, Role::Mentioned)).collect();
        holders.retain(|files| files.len() > 0);
        holders.sort_by_key(|files| files.len());
        holders.truncate(8);
        let Some(rarest) = holders.first() else {
            return Vec::new();
        };
        let holds_most = |&file: &usize| {
            own.contains(file) && 4 * holders.iter().filter(|files| files.contains(file)).count() >= 3 * holders.len()
        };
        let files: Vec<_> = rarest.iter().filter(holds_most).take(MAX_FILES + 1).collect();
        if files.len() > MAX_FILES {
            return Vec::new();
        }
        let shapes = |file| self.project.file(file).shapes.keys().map(move |&token| Place { file, token });
        files.into_iter().flat_map(shapes).collect()
    }

    fn choose(
        &self,
        shapes: BTreeMap<Place, Option<u32>>,
        level: &Level<'_>,
        side: Side,
        anchored: bool,
    ) -> Option<Choice> {
        let mut choices: BTreeMap<Place, Choice> = BTreeMap::new();
        let mut keyless = Vec::new();
        for (shape, cost) in shapes {
            let Some(found) = evidence::gather(self.project, shape, level, side) else {
                keyless.extend(cost.filter(|cost| *cost <= NEAR).map(|cost| (shape, cost)));
                continue;
            };
            let score = self.score(&found, shape, cost);
            // Several shapes may inherit one field.
            let is_better = choices.get(&found.name).is_none_or(|known| known.score < score);
            let credible = is_credible(&found, cost, side, anchored);
            // A shape that cannot win may still cast doubt on the winner, unless it is of the wrong kind.
            if is_better && (credible || matches!(found.form, Form::Schema | Form::Type)) {
                let agreement = found.agreement();
                let Evidence { name, region, .. } = found;
                choices.insert(name, Choice { name, region, cost, score, agreement, credible });
            }
        }
        let best = clear_best(choices.into_values().collect(), |choice| choice.score)?;
        // A nearer shape with the other keys declares this one in a way that was not understood.
        let is_overruled = keyless.into_iter().any(|(shape, cost)| {
            best.cost.is_none_or(|best| best > cost + 1) && evidence::resembles(self.project, shape, level)
        });
        (best.credible && !is_overruled).then_some(best)
    }

    fn score(&self, found: &Evidence, shape: Place, cost: Option<u32>) -> i32 {
        let is_aside = || self.project.is_aside(shape.file) || self.project.language(shape.file).is_data();
        let route = match cost {
            Some(cost) => (LINK - STEP * cost as i32).max(2 * STEP),
            None if is_aside() => ASIDE,
            None => 0,
        };
        let form = match found.form {
            Form::Schema if cost.is_some() => WRITTEN,
            Form::Erased => ERASED,
            _ => 0,
        };
        found.agreement() + found.hints + route + form
    }
}

/// Whether a shape could be believed if it had no rival.
fn is_credible(found: &Evidence, cost: Option<u32>, side: Side, anchored: bool) -> bool {
    let near = cost.is_some_and(|cost| cost <= NEAR);
    let confirmed = found.described || found.titled;
    let Some(fit) = found.fit else {
        return near && (found.form != Form::Parameters || side == Side::Input);
    };
    match (found.form, cost) {
        (Form::Parameters, _) => side == Side::Input && cost.is_some_and(|cost| cost <= 2) && fit > 50,
        (Form::Erased, _) => cost.is_some_and(|cost| cost <= 3) && fit >= 80,
        // A schema may be narrowed where it is used, as by zod's `pick`. A type may not.
        (Form::Schema, _) if near => fit > 50 || confirmed,
        (Form::Type, _) if near => fit >= 70 || confirmed,
        (Form::Schema, Some(_)) if fit == 100 => true,
        (_, Some(_)) => (fit >= 85 && found.shared >= 2) || (fit >= 50 && confirmed),
        (_, None) if anchored => (fit >= 90 && found.shared >= 3) || (fit >= 60 && confirmed),
        (_, None) => fit >= 90 && found.shared >= 2 && confirmed,
    }
}

fn clear_best<T>(mut candidates: Vec<T>, score: impl Fn(&T) -> i32) -> Option<T> {
    candidates.sort_by_key(&score);
    let best = candidates.pop()?;
    let is_clear = candidates.last().is_none_or(|second| score(&best) - score(second) >= MARGIN);
    is_clear.then_some(best)
}
