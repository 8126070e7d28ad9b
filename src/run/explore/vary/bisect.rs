//! Finds the changes that a tool does not stand, in few calls: many at once, and half of them after a fault.

use crate::model::{Edit, Variation, VariationKind};

/// Sets of variations of one body that can be made together, the fullest of each kind first.
pub fn batches(variations: &[Variation]) -> Vec<Vec<&Variation>> {
    // A tool may answer an empty list or another status with an error, which would hide what other changes do.
    let class = |variation: &Variation| match variation.kind {
        VariationKind::Likely => u8::from(variation.change.edit.empties_list()),
        VariationKind::Described => 2 + u8::from(variation.is_other_status),
        VariationKind::Possible | VariationKind::NullForAbsent => 4,
    };
    let overlap = |left: &Edit, right: &Edit| right.pointer().is_none_or(|at| left.covers(at));
    let mut batches: Vec<Vec<&Variation>> = Vec::new();
    for variation in variations {
        let edit = &variation.change.edit;
        let is_apart = |other: &&Variation| !overlap(edit, &other.change.edit) && !overlap(&other.change.edit, edit);
        match batches.iter_mut().find(|batch| class(batch[0]) == class(variation) && batch.iter().all(is_apart)) {
            Some(batch) => batch.push(variation),
            None => batches.push(vec![variation]),
        }
    }
    batches.sort_by_key(|batch| class(batch[0]));
    batches
}

/// What the search of one batch came to.
pub struct Search<T> {
    /// The smallest sets that the tool does not stand. Most have one member.
    pub culprits: Vec<Vec<T>>,
    /// How many changes were still in question when no more calls could be made.
    pub unsettled: usize,
}

/// `breaks` makes a call with those changes, or gives `None` if it can make no more.
pub async fn search<T: Clone>(batch: &[T], mut breaks: impl AsyncFnMut(&[T]) -> Option<bool>) -> Search<T> {
    let mut found = Search { culprits: Vec::new(), unsettled: 0 };
    let mut breaking = match breaks(batch).await {
        Some(true) => vec![batch],
        Some(false) => return found,
        None => return Search { unsettled: batch.len(), ..found },
    };
    while let Some(set) = breaking.pop() {
        if set.len() == 1 {
            found.culprits.push(set.to_vec());
            continue;
        }
        let (left, right) = set.split_at(set.len() / 2);
        match (breaks(left).await, breaks(right).await) {
            (Some(false), Some(false)) => match together(set, &mut breaks).await {
                Some(culprits) => found.culprits.push(culprits),
                None => found.unsettled += set.len(),
            },
            (of_left, of_right) => {
                for (half, verdict) in [(right, of_right), (left, of_left)] {
                    match verdict {
                        Some(true) => breaking.push(half),
                        Some(false) => {}
                        None => found.unsettled += half.len(),
                    }
                }
            }
        }
    }
    found
}

/// The few of `set` that do harm only together. The last of its shortest breaking start is one of them.
async fn together<T: Clone>(mut set: &[T], breaks: &mut impl AsyncFnMut(&[T]) -> Option<bool>) -> Option<Vec<T>> {
    let mut needed: Vec<T> = Vec::new();
    while !set.is_empty() && (needed.is_empty() || !breaks(&needed).await?) {
        let (mut harmless, mut breaking) = (0, set.len());
        while breaking - harmless > 1 {
            let middle = harmless.midpoint(breaking);
            if breaks(&[&set[..middle], &needed].concat()).await? {
                breaking = middle;
            } else {
                harmless = middle;
            }
        }
        needed.insert(0, set[harmless].clone());
        set = &set[..harmless];
    }
    Some(needed)
}

#[cfg(test)]
mod tests {
    use futures::FutureExt as _;
    use proptest::prelude::*;

    use super::*;

    /// Searches 0..64 for the sets in `faults`, with at most `budget` calls.
    fn find(faults: &[Vec<usize>], mut budget: usize) -> Search<usize> {
        let breaks = async |set: &[usize]| {
            budget = budget.checked_sub(1)?;
            Some(faults.iter().any(|fault| fault.iter().all(|member| set.contains(member))))
        };
        search(&(0..64).collect::<Vec<_>>(), breaks).now_or_never().unwrap()
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn each_single_culprit_is_found_or_counted(culprits in prop::collection::btree_set(0..64_usize, 0..6), budget in 0..20_usize) {
            let faults: Vec<Vec<usize>> = culprits.into_iter().map(|culprit| vec![culprit]).collect();
            let whole = find(&faults, 1 + 12 * faults.len());
            prop_assert_eq!((&whole.culprits, whole.unsettled), (&faults, 0));
            let cut = find(&faults, budget);
            prop_assert!(cut.culprits.iter().all(|culprit| faults.contains(culprit)));
            prop_assert!(cut.culprits.len() + cut.unsettled >= faults.len());
        }

        #[test]
        fn changes_that_only_break_together_are_found_together(members in prop::collection::btree_set(0..64_usize, 2..4)) {
            let faults = [Vec::from_iter(members)];
            prop_assert_eq!(find(&faults, 100).culprits, faults);
        }
    }
}
