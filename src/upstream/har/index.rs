//! Finds the few entries that are worth comparing with a request, however many there are on its path.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher as _};

use hyper::Method;

use super::entry::Entry;
use super::matching::{Parameters, fits, is_changeable, is_wildcard, steady};
use crate::base::secrets::MASK;

/// Of a longer list, so many are taken from its first unused entry on, and so many from its end.
const WINDOW: usize = 16;
/// How many of a request's values lead to entries that share them. The rarest count.
const RARE_VALUES: usize = 4;

#[derive(Default)]
pub struct Index {
    /// The entries that have something in common, in their order, by a hash of that.
    lists: HashMap<u64, Vec<usize>>,
    /// The paths that hold a mask, by what follows the last one.
    masked_places: HashMap<String, BTreeSet<String>>,
    /// The parameters that hold a mask in some entry.
    masked_parameters: HashSet<String>,
    /// A date or a UUID in a path stands for any other.
    is_for_any_day: bool,
}

/// The entries that have been served.
#[derive(Default)]
pub struct Used {
    entries: HashSet<usize>,
    /// For each list, how many at its start are known to be used.
    passed: HashMap<u64, usize>,
}

impl Used {
    /// Says whether it is new.
    pub fn insert(&mut self, entry: usize) -> bool {
        self.entries.insert(entry)
    }

    pub fn contains(&self, entry: usize) -> bool {
        self.entries.contains(&entry)
    }

    fn window(&mut self, key: u64, list: &[usize]) -> Vec<usize> {
        if list.len() <= 2 * WINDOW {
            return list.to_vec();
        }
        let passed = self.passed.entry(key).or_default();
        while list.get(*passed).is_some_and(|entry| self.entries.contains(entry)) {
            *passed += 1;
        }
        list.iter().skip(*passed).take(WINDOW).chain(&list[list.len() - WINDOW..]).copied().collect()
    }
}

impl Index {
    pub fn of(entries: &[Entry], chosen: &[usize], is_for_any_day: bool) -> Self {
        let mut index = Self { is_for_any_day, ..Self::default() };
        for entry in chosen.iter().map(|number| &entries[*number]) {
            if let Some((_, ending)) = entry.place.rsplit_once(MASK) {
                index.masked_places.entry(ending.to_owned()).or_default().insert(entry.place.clone());
            }
            for (at, values) in entry.parameters().iter() {
                if values.iter().any(|value| is_wildcard(value)) {
                    index.masked_parameters.insert(at.to_owned());
                }
            }
        }
        for &number in chosen {
            let entry = &entries[number];
            let (wholes, values) = index.features(entry.parameters());
            for route in index.routes(&entry.request.method, &entry.place) {
                for feature in wholes.iter().chain(&values) {
                    index.lists.entry(hash((route, feature))).or_default().push(number);
                }
            }
        }
        index
    }

    /// Those on the request's path that are the same, the same but for times and secrets, or alike in a rare value.
    pub fn candidates(
        &self,
        method: &Method,
        place: &str,
        parameters: &Parameters,
        used: &mut Used,
    ) -> BTreeSet<usize> {
        let mut routes = self.routes(method, place);
        if !self.masked_places.is_empty() {
            for ending in place.char_indices().map(|(start, _)| &place[start..]).chain([""]) {
                let masked = self.masked_places.get(ending).into_iter().flatten();
                routes.extend(masked.filter(|masked| fits(masked, place)).map(|masked| hash((method, masked))));
            }
        }
        let (wholes, values) = self.features(parameters);
        let mut candidates = BTreeSet::new();
        for route in routes {
            let list = |feature: &u64| self.lists.get_key_value(&hash((route, feature)));
            let mut lists: Vec<_> = values.iter().filter_map(list).collect();
            lists.sort_by_key(|(_, list)| list.len());
            lists.truncate(RARE_VALUES);
            for (key, list) in wholes.iter().filter_map(list).chain(lists) {
                candidates.extend(used.window(*key, list));
            }
        }
        candidates
    }

    fn routes(&self, method: &Method, place: &str) -> Vec<u64> {
        let mut routes = vec![hash((method, place))];
        if self.is_for_any_day {
            routes.push(hash((method, steady(place))));
        }
        routes
    }

    /// Hashes of the parameters as a whole, from the most exact to one that all have, and hashes of each alone.
    fn features(&self, parameters: &Parameters) -> ([u64; 3], Vec<u64>) {
        let (mut exact, mut on_any_day, mut each) = (0, 1, Vec::new());
        for (at, values) in parameters.iter() {
            each.push(hash((at, values)));
            if !is_changeable(at) && !self.masked_parameters.contains(at) {
                exact = hash((exact, at, values));
                on_any_day = hash((on_any_day, at, steady(&values.join("\n"))));
            }
        }
        ([exact, on_any_day, 2], each)
    }
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
