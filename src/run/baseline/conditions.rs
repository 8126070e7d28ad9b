//! What decides, in this run, which warnings are within reach.

use super::pass::Player;
use crate::base::{digest, secrets};
use crate::baseline::Conditions;

pub fn of(player: &Player<'_>) -> Conditions {
    let (plan, server) = (player.plan, player.target.server);
    let mut upstream = 0;
    for path in &server.upstream {
        let text = std::fs::read_to_string(path).unwrap_or_default();
        upstream = text.trim_start_matches('\u{feff}').lines().fold(upstream, digest);
    }
    let explore = plan.settings.explore.as_ref().map(|explore| {
        let allow: Vec<&str> = explore.allow.iter().map(|glob| glob.glob()).collect();
        let args = player.machine.general(&secrets::mask(&format!("{:?}", explore.args)));
        let (writes, seed, calls, time) =
            (explore.allow_writes, explore.seed, explore.calls_per_tool, explore.max_time);
        format!("{allow:?} {writes} {args} {seed} {calls} {time:?} {}", explore.vary.name())
    });
    Conditions {
        mcpvouch: env!("CARGO_PKG_VERSION").to_owned(),
        upstream: format!("{upstream:08x}"),
        explore: format!("{:08x}", digest(0, &explore.unwrap_or_default())),
        closed_sandbox: plan.upstreams.is_in_closed_sandbox(server),
    }
}
