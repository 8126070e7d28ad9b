//! Tells a call that is broken from one whose server only reads more of a reply than it did when that was learned.

use std::collections::HashSet;

use super::pass::{Player, Step, Twist};
use crate::baseline::{Calls, Difference, Kind, Part, ReplySource};
use crate::model::HttpExchange;

/// Takes out of `found` what is said of the results of calls that fail on a learned reply and work once it is mended.
/// Returns the tools of those calls.
pub fn take<'k>(
    player: &Player<'_>,
    kept: &'k Calls,
    steps: &[Step],
    found: &mut Vec<(usize, Difference)>,
) -> Vec<&'k str> {
    let is_learned =
        |index: usize| kept.calls[index].requests.iter().any(|request| request.is_answered_by(ReplySource::MadeUp));
    let failing = found.iter().filter(|(index, difference)| difference.kind == Kind::NowFails && is_learned(*index));
    let failing: Vec<usize> = failing.map(|(index, _)| *index).collect();
    let Some(last) = failing.iter().max() else { return Vec::new() };
    let twist = Twist { mended: failing.iter().map(|index| kept.calls[*index].number).collect(), ..Twist::default() };
    let Ok(pass) = player.play(kept, &steps[..=*last], &twist) else { return Vec::new() };
    let is_cured = |index: &usize| {
        pass.made[*index]
            .sample()
            .is_some_and(|(live, record)| !live.fails && record.http.iter().any(HttpExchange::is_mended))
    };
    let cured: HashSet<usize> = failing.into_iter().filter(is_cured).collect();
    found.retain(|(index, difference)| !cured.contains(index) || difference.part != Part::Result);
    cured.into_iter().map(|index| kept.calls[index].tool.as_str()).collect()
}
