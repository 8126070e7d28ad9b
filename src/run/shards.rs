//! Shares tests out among shards, and among the lanes of `--parallel`.

use std::str::FromStr;

use crate::base::digest;
use crate::config::{Suite, Test};
use crate::model::Shard;

/// `--shard I/N`.
#[derive(Clone, Copy)]
pub struct ShardChoice {
    index: usize,
    count: usize,
}

impl FromStr for ShardChoice {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parsed = text
            .split_once('/')
            .and_then(|(index, count)| Some(Self { index: index.parse().ok()?, count: count.parse().ok()? }));
        parsed
            .filter(|shard| (1..=shard.count).contains(&shard.index))
            .ok_or("write I/N with I from 1 to N, such as 2/4")
    }
}

impl ShardChoice {
    /// Whether the group with this number falls to the shard. With no shard, every group does.
    pub(super) fn owns(choice: Option<Self>, group: usize) -> bool {
        choice.is_none_or(|shard| group % shard.count + 1 == shard.index)
    }

    /// `names` are those of the whole run's tests.
    pub(super) fn of_run<'a>(self, suite: &Suite, names: impl Iterator<Item = &'a str>) -> Shard {
        let (tests, run) = names.fold((0, suite.digest), |(tests, run), name| (tests + 1, digest(run, name)));
        Shard { index: self.index, count: self.count, tests, run }
    }
}

/// Numbers the groups of `chosen` tests from 0, in file order, and gives each test its group's number.
/// Tests that share a capture are one group, and so are those of a server that `is_exclusive`.
pub fn groups(tests: &[Test], chosen: &[usize], is_exclusive: impl Fn(usize) -> bool) -> Vec<usize> {
    let mut leaders: Vec<usize> = (0..tests.len()).collect();
    let mut first_of_server = std::collections::HashMap::new();
    for index in chosen {
        let test = &tests[*index];
        let neighbour = is_exclusive(test.server).then(|| *first_of_server.entry(test.server).or_insert(*index));
        for other in test.needs.iter().map(|need| need.from).chain(neighbour) {
            let (own, theirs) = (leader(&mut leaders, *index), leader(&mut leaders, other));
            leaders[own.max(theirs)] = own.min(theirs);
        }
    }
    let mut numbers = indexmap::IndexSet::new();
    chosen.iter().map(|index| numbers.insert_full(leader(&mut leaders, *index)).0).collect()
}

fn leader(leaders: &mut [usize], mut index: usize) -> usize {
    while leaders[index] != index {
        leaders[index] = leaders[leaders[index]];
        index = leaders[index];
    }
    index
}
