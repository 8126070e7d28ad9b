//! The one count of crashes. A turn is a test, or one step of one tool. Turns count in the order of their numbers,
//! so that a server is given up at the same point in any number of lanes.

use std::collections::{BTreeMap, HashMap};

use crate::model::{Failure, FailureKind};

/// A server is given up after dying in this many turns in a row, or failing to start this often.
pub const MAX_DEATHS: usize = 3;

/// What the calls of one turn did to their server.
#[derive(Clone, Copy)]
pub struct Fate {
    pub server: usize,
    pub survived_a_call: bool,
    pub died_in_the_last: bool,
}

#[derive(Default)]
pub struct Crashes {
    /// The first turn that has not ended.
    next: usize,
    /// The later ones that have. One that made no call has no fate.
    ahead: BTreeMap<usize, Option<Fate>>,
    /// By server.
    deaths_in_a_row: HashMap<usize, usize>,
    /// By server, the turn after which it was given up.
    last_turns: HashMap<usize, usize>,
}

impl Crashes {
    pub fn end_turn(&mut self, turn: usize, fate: Option<Fate>) {
        self.ahead.insert(turn, fate);
        while let Some(fate) = self.ahead.remove(&self.next) {
            if let Some(Fate { server, survived_a_call, died_in_the_last }) = fate {
                let deaths = self.deaths_in_a_row.entry(server).or_default();
                *deaths = if survived_a_call { 0 } else { *deaths } + usize::from(died_in_the_last);
                if *deaths == MAX_DEATHS {
                    self.last_turns.entry(server).or_insert(self.next);
                }
            }
            self.next += 1;
        }
    }

    pub fn is_given_up(&self, server: usize, turn: usize) -> bool {
        self.last_turns.get(&server).is_some_and(|last| *last < turn)
    }
}

pub fn given_up() -> Failure {
    Failure::new(FailureKind::GivenUp, format!("the server was given up: it died in {MAX_DEATHS} tests in a row"))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn the_order_in_which_turns_end_does_not_matter(
            deaths in prop::collection::vec(any::<bool>(), 12),
            order in Just(Vec::from_iter(0..12_usize)).prop_shuffle(),
        ) {
            let mut crashes = Crashes::default();
            for turn in order {
                crashes.end_turn(turn, Some(Fate { server: 0, survived_a_call: !deaths[turn], died_in_the_last: deaths[turn] }));
            }
            for turn in 0..=12 {
                let died_in_a_row = deaths[..turn].windows(MAX_DEATHS).any(|row| row == [true; MAX_DEATHS]);
                prop_assert_eq!(crashes.is_given_up(0, turn), died_in_a_row);
            }
        }
    }
}
