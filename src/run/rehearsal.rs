//! Replays a new recording once, while the server is known to work. A call that fails then does so on a mask, which a
//! later replay could not tell from a change of the server.

use tracing::info;

use super::executor::{Executor, Lane, Phase, PlannedCall, Repeats};
use super::stop::Stop;
use crate::base::Result;
use crate::config::{Settings, Target};
use crate::expect::template::Captured;
use crate::judge::{CallJudge, Origin};
use crate::model::Policy;
use crate::upstream::{Draft, Trial, Upstreams};

/// Notes in each of the draft's trials whether it needs a secret, and returns what to tell the user.
pub fn rehearse(settings: &Settings, draft: &mut Draft) -> Result<Vec<String>> {
    let mut lines = Vec::new();
    if draft.trials.is_empty() {
        return Ok(lines);
    }
    info!("replaying the recording, to see whether its masks break a call");
    let upstreams = Upstreams::replaying(settings, draft)?;
    for target in (0..settings.suite.servers.len()).flat_map(|index| settings.suite.target(index)) {
        let is_its = |trial: &&mut Trial| trial.server.as_ref().is_none_or(|server| *server == target.server.name);
        let trials: Vec<&mut Trial> = draft.trials.iter_mut().filter(is_its).collect();
        if trials.is_empty() {
            continue;
        }
        let (has_started, _) =
            Executor::run(&upstreams, async |executor| try_all(settings, target, executor.first_lane(), trials).await);
        if !has_started && !Stop::is_signalled() {
            let name = &target.server.name;
            lines.push(format!("warning: `{name}` does not start on the recording, in which secrets are masked"));
        }
    }
    Ok(lines)
}

/// Says whether the server has started.
async fn try_all<'a>(settings: &Settings, target: Target<'a>, lane: &mut Lane<'a>, trials: Vec<&mut Trial>) -> bool {
    let mut captured = Captured::new();
    for trial in trials {
        let connection = lane.connection(target);
        if connection.ready(None).await.is_err() {
            return false;
        }
        // Not all that a writer does goes through the stand-in.
        if !connection.catalog.get(&trial.tool).is_some_and(|tool| tool.declaration.is_read_only()) {
            continue;
        }
        let test = settings.suite.tests.iter().find(|test| Some(&test.name) == trial.test.as_ref());
        let can_assert = test.is_some_and(|test| test.needs.iter().all(|need| captured.contains_key(&need.name)));
        let judge = CallJudge {
            expectation: if can_assert { test.map(|test| &test.expectation) } else { None },
            captured: &captured,
            policy: &Policy::default(),
            recorded: None,
            origin: Origin { test: trial.test.as_deref(), ..Origin::default() },
        };
        let call = PlannedCall {
            phase: if test.is_some() { Phase::Tests } else { Phase::Recording },
            tool: &trial.tool,
            arguments: &trial.arguments,
            changes: &[],
            limit: test.and_then(|test| test.timeout).unwrap_or_else(|| settings.timeout(target.index)),
            repeats: Repeats::Never,
            judge: &judge,
        };
        let mut holds = false;
        let judged = lane.make(target, call, |call| holds = call.unmet.is_empty()).await.judged;
        if Stop::is_signalled() {
            break;
        }
        trial.needs_secret = Some(!(judged.is_success && holds));
        captured.extend(judged.captured);
    }
    true
}
