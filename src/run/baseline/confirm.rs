//! Tells the differences that a change has made from those that chance has.

use std::collections::HashMap;

use super::background::without_background;
use super::pass::{Made, Pass, Player, Step, Twist};
use crate::baseline::{Calls, Difference, Weight, differences};
use crate::generate::Role;
use crate::model::FailureKind;

/// A difference counts only if it shows in so many further starts. Noise may have been equal in the baseline's own.
const CONFIRMATIONS: usize = 2;
/// A set of two has one order in every other start.
const CONFIRMATIONS_OF_ORDER: usize = 8;

/// With the index of its call.
pub type Found = Vec<(usize, Difference)>;

fn found_in(player: &Player<'_>, kept: &Calls, pass: &Pass) -> Found {
    let is_closed = player.plan.upstreams.is_in_closed_sandbox(player.target.server);
    let (mut found, mut latest) = (Vec::new(), HashMap::new());
    for (index, (call, made)) in kept.calls.iter().zip(&pass.made).enumerate() {
        let Some((live, record)) = made.sample() else { continue };
        let before = latest.insert((&call.tool, &live.arguments), (call, live));
        let is_of_lost_write = is_closed
            && call.requests.is_empty()
            && pass.catalog.get(&call.tool).is_some_and(|tool| Role::of(tool) == Role::Reader)
            && before.is_some_and(|(kept, made)| kept.result != call.result && made.result == live.result);
        if record.judged.failure != Some(FailureKind::GivenUp) {
            for difference in differences(call, &without_background(live, kept)) {
                found.push((index, Difference { is_of_lost_write, ..difference }));
            }
        }
    }
    found
}

pub fn confirmed(player: &Player<'_>, kept: &Calls, steps: &[Step], first: &Pass) -> Found {
    let mut found = found_in(player, kept, first);
    let timed_out = first
        .made
        .iter()
        .filter_map(Made::sample)
        .filter(|(_, record)| record.judged.failure == Some(FailureKind::Timeout));
    let twist = Twist { left_out: timed_out.map(|(call, _)| call.number).collect(), ..Twist::default() };
    for round in 0..CONFIRMATIONS_OF_ORDER {
        let is_in_doubt = |(index, difference): &&(usize, Difference)| {
            let rounds = match difference.weight() {
                _ if difference.is_of_order() => CONFIRMATIONS_OF_ORDER,
                Weight::Outdates => 1,
                Weight::Warns | Weight::Breaks => CONFIRMATIONS,
            };
            round < rounds && !twist.left_out.contains(&kept.calls[*index].number)
        };
        let Some((last, _)) = found.iter().rfind(is_in_doubt) else { break };
        let Ok(pass) = player.play(kept, &steps[..=*last], &twist) else { break };
        let again = found_in(player, kept, &pass);
        found.retain(|(index, difference)| {
            let is_alike = |(other_index, other): &(usize, Difference)| {
                (other_index, &other.kind, &other.part, &other.at, &other.old)
                    == (index, &difference.kind, &difference.part, &difference.at, &difference.old)
                    && (other.new == difference.new || !difference.may_be_noise())
            };
            pass.made.get(*index).is_none_or(|made| made.sample().is_none()) || again.iter().any(is_alike)
        });
    }
    found
}
