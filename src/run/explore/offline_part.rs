//! The second part of a plain `check`: where the real run has left tools without a result, all are called again in a
//! closed sandbox.

use super::part::{Explored, NoStart, Part};
use crate::config::{ExploreSettings, SandboxMode, Target};
use crate::generate::Role;
use crate::judge::{Collector, Origin};
use crate::model::{FailureKind, Obstacle, Status};
use crate::rules::Subject;
use crate::run::plan::Plan;
use crate::run::stop::Stop;
use crate::sandbox;

/// Tells the user if it would be due, and no sandbox can be made.
pub fn is_due(plan: &Plan<'_>, settings: &ExploreSettings, target: Target<'_>, first: &Part<'_>) -> bool {
    let is_possible = settings.is_gate
        && plan.suite.isolation.sandbox != SandboxMode::Off
        && target.endpoint.launch.is_some()
        && plan.upstreams.of(target.server).is_none();
    let has_work = match &first.explored {
        Ok(explored) => leaves_tools(explored),
        // What a baseline holds of the server would be compared with nothing real.
        Err(no_start) => plan.baseline.is_none() && may_lack_its_api(no_start),
    };
    if !is_possible || !has_work || Stop::is_signalled() {
        return false;
    }
    let availability = sandbox::availability();
    if let Err(reason) = &availability {
        (plan.notice)(&format!(
            "no sandbox can be made here, so only read-only and allowed tools are called: {reason}"
        ));
    }
    availability.is_ok()
}

/// Every shard comes to the same answer. So a deleter counts as left: only its own shard calls it.
fn leaves_tools(Explored { context, tools, .. }: &Explored<'_>) -> bool {
    let is_left = tools.iter().any(|state| {
        let lacks_result = state.role == Role::Deleter || state.record.status == Status::Skipped;
        lacks_result && !context.target.server.tools.disables(&state.tool.name)
    });
    is_left && !context.progress.ran_out_of_time.get()
}

/// A start that breaks on what the real API has sent is the server's fault, however it does offline.
fn may_lack_its_api(NoStart { failure, .. }: &NoStart) -> bool {
    failure.kind == FailureKind::Timeout || failure.detail.as_deref().and_then(Obstacle::of).is_some()
}

/// Both parts as one.
pub fn join<'a>(mut first: Part<'a>, mut second: Part<'a>, collector: &mut Collector) -> Part<'a> {
    match (&mut first.explored, &mut second.explored) {
        (Ok(real), Ok(offline)) => {
            let context = &offline.context;
            for state in offline.tools.drain(..).filter(|state| state.calls > 0) {
                if let Some(known) = real.tools.iter_mut().find(|known| known.tool.name == state.tool.name) {
                    known.absorb(state, context);
                }
            }
            collector.outcome.scope.ran_out_of_time |= context.progress.ran_out_of_time.get();
            context.plan.enter_traffic(context.target.server, collector);
            // Declarations may be made from the API's replies.
            second.info.declared.clear();
            first.info.absorb(second.info);
            first
        }
        (Ok(real), Err(NoStart { failure, hindrance })) => {
            let (plan, server) = (real.context.plan, real.context.target.server);
            match hindrance {
                Some(hindrance) => {
                    collector.judge(Origin::of_server(server), Subject::ExcusedStart(failure, Some(hindrance)));
                }
                None if Stop::is_signalled() => {}
                None => (plan.notice)(&format!("only read-only and allowed tools were called: {failure}")),
            }
            first
        }
        (Err(NoStart { failure, .. }), Ok(offline)) if offline.asked_at_start => {
            let server = offline.context.target.server;
            collector.judge(Origin::of_server(server), Subject::ExcusedStart(failure, None));
            second
        }
        (Err(_), _) => first,
    }
}
