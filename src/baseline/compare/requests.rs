//! Pairs the requests of a kept call with those of a live one, in whatever order they came.

use super::difference::{Difference, Kind, Part};
use super::values;
use crate::baseline::call::{Call, Request};
use crate::model::is_write;

/// How many parameters of `live` differ from those of `kept`.
pub fn distance(kept: &Request, live: &Request) -> usize {
    values::differences(&kept.parameters(), &live.parameters()).len()
}

/// The index of each kept request with that of its counterpart, and then the live requests that have none.
pub fn pairs(kept: &[Request], live: &[Request]) -> Vec<(Option<usize>, Option<usize>)> {
    let mut ranked = Vec::new();
    for (old, request) in kept.iter().enumerate() {
        for (new, later) in live.iter().enumerate() {
            let unlike = [request.path != later.path, request.method != later.method];
            let rank = if request.has_target_of(later) { None } else { Some(unlike) };
            ranked.push((rank, distance(request, later), old, new));
        }
    }
    ranked.sort_unstable();
    let (mut counterparts, mut is_taken) = (vec![None; kept.len()], vec![false; live.len()]);
    for (.., old, new) in ranked {
        if counterparts[old].is_none() && !is_taken[new] {
            (counterparts[old], is_taken[new]) = (Some(new), true);
        }
    }
    let added = (0..live.len()).filter(|new| !is_taken[*new]).map(|new| (None, Some(new)));
    counterparts.into_iter().enumerate().map(|(old, new)| (Some(old), new)).chain(added).collect()
}

pub(super) fn differences(kept: &Call, live: &Call) -> Vec<Difference> {
    let mut all = Vec::new();
    for (old, new) in pairs(&kept.requests, &live.requests) {
        let (old, new) = (old.map(|old| &kept.requests[old]), new.map(|new| &live.requests[new]));
        let whole = |kind| {
            let [old, new] = [old, new].map(|side| side.map(|request| request.target().into()));
            vec![Difference::new(kind, "", old.as_ref(), new.as_ref())]
        };
        // How often a server polls or retries depends on time.
        let is_repeat = |request: &Request, among: &[Request]| {
            let is_alike = |other: &Request| {
                (other.has_target_of(request) && distance(other, request) == 0)
                    || (request.has_target_of(other) && distance(request, other) == 0)
            };
            !is_write(&request.method) && among.iter().any(is_alike)
        };
        let found = match (old, new) {
            (Some(old), Some(new)) if old.has_target_of(new) => {
                values::differences(&old.parameters(), &new.parameters())
            }
            (Some(_), Some(_)) => whole(Kind::Moved),
            (Some(old), None) if !is_repeat(old, &live.requests) => whole(Kind::RequestGone),
            (None, Some(new)) if !is_repeat(new, &kept.requests) => whole(Kind::NewRequest),
            _ => continue,
        };
        let part = Part::Request(old.or(new).map(Request::target).unwrap_or_default());
        all.extend(found.into_iter().map(|difference| Difference { part: part.clone(), ..difference }));
    }
    all
}
