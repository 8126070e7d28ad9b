//! Makes the generated calls of one tool, on one lane.

use std::collections::VecDeque;
use std::time::Duration;

use serde_json::Value;

use super::context::ExploreContext;
use super::tool_state::{GeneratedCall, ToolState};
use crate::base::json::Node;
use crate::expect::template::Captured;
use crate::generate::{self, Lesson};
use crate::judge::{Batch, CallJudge, Origin};
use crate::model::{Failure, FailureKind, Finding, Hindrance, Policy, ReplyEdit, Status};
use crate::rules::{Call, unchecked_tool};
use crate::run::executor::{CallRecord, Lane, Phase, PlannedCall, Repeats, wait_for_repeat};
use crate::run::stop::Stop;

const OUT_OF_TIME: &str = "`--max-time` ran out";
const ATTEMPTS_PER_ROUND: usize = 4;
/// A call that is under way at `--max-time` may take this long, or three times the slowest so far.
const GRACE: Duration = Duration::from_secs(2);

pub struct ToolCaller<'r, 'a> {
    pub context: &'r ExploreContext<'a>,
    pub lane: &'r mut Lane<'a>,
    pub state: &'r mut ToolState,
}

impl ToolCaller<'_, '_> {
    /// Looks for arguments that the tool accepts. One that has some gets the best guess again, since
    /// that changes as the pool grows.
    pub async fn discover(&mut self) {
        let (context, state) = (self.context, &*self.state);
        let mut guesses = context.generator.guesses(&state.tool);
        if state.base.is_some() {
            guesses.truncate(1);
        }
        let (mut guesses, mut attempts) = (VecDeque::from(guesses), 0);
        while attempts < ATTEMPTS_PER_ROUND
            && let Some(arguments) = guesses.pop_front()
        {
            if self.state.tried.contains(&self.state.attempt(context.epoch, &arguments)) {
                continue;
            }
            attempts += 1;
            if self.try_once(Phase::Discovery, &arguments, |_| ()).await {
                return;
            }
            let last =
                self.state.unsettled.last().and_then(|(call, _)| call.record.judged.usage.as_ref()?.error.as_ref());
            if let (Some(error), None) = (last, &self.state.base) {
                guesses = context
                    .generator
                    .guesses_after(&self.state.tool, &arguments, error)
                    .into_iter()
                    .chain(guesses)
                    .collect();
            }
        }
    }

    pub async fn try_boundaries(&mut self) {
        for arguments in self.context.generator.corners(&self.state.tool, self.state.base.as_ref()) {
            self.try_once(Phase::Boundaries, &arguments, |_| ()).await;
        }
    }

    /// Makes the call unless it is a repeat, past the tool's budget, or bound to fail, and says whether it succeeded.
    /// `capture` is shown its result.
    pub async fn try_once(&mut self, phase: Phase, arguments: &Value, capture: impl FnOnce(Node<'_>)) -> bool {
        let (context, state) = (self.context, &mut *self.state);
        let is_due = state.record.status != Status::Errored
            && !state.is_obstructed
            && !Stop::is_signalled()
            && !context.generator.policy.holds_back(&state.tool)
            && state.calls < context.settings.calls_per_tool
            && state.tried.insert(state.attempt(context.epoch, arguments));
        if !is_due {
            return false;
        }
        let (tool, name, timeout) = (state.tool.clone(), state.record.name.clone(), context.timeout());
        let (server, slowest) = (context.target.server, &context.progress.slowest_call);
        let judge = CallJudge {
            expectation: None,
            captured: &Captured::new(),
            policy: &context.plan.suite.policy,
            recorded: context.plan.recorded(server),
            origin: Origin { tool: Some(&tool.name), test: Some(name.raw()), ..Origin::of_server(server) },
        };
        let time_left = context.time_left();
        let limit = time_left.map_or(timeout, |left| left.max(GRACE).max(3 * slowest.get()).min(timeout));
        let repeats = if context.generator.policy.may_replay(&tool) {
            Repeats::Allowed(context.deadline)
        } else {
            Repeats::IfHarmless
        };
        let call = PlannedCall { phase, tool: &tool.name, arguments, changes: &[], limit, repeats, judge: &judge };
        let out_of_time = |when: &str| {
            judge.unanswered(&Failure::new(FailureKind::Interrupted, format!("`--max-time` ran out {when}")))
        };

        let (mut lesson, mut error, mut samples) = (None, None, std::mem::take(&mut state.samples));
        let learn = |call: &Call<'_>| {
            error = call.error_mark();
            if context.settings.is_observing && call.gave_result() {
                samples.add(if tool.says_little() { call.payloads } else { &[] }, arguments);
                samples.empty += usize::from(call.is_empty());
                samples.prose += usize::from(call.is_prose());
            }
            if let Some(result) = call.result()
                && call.has_data()
                && context.is_learning
            {
                lesson = Some(Lesson::of(&tool, arguments, result).behind(call.http, call.recorded));
                capture(result);
            }
        };
        let is_late = time_left == Some(Duration::ZERO) && !self.lane.has_given_up(context.target, phase);
        if is_late {
            context.plan.upstreams.note_cut_short(OUT_OF_TIME);
        }
        let record = if !is_late {
            self.send(call, learn).await
        } else if state.record.status != Status::Passed && state.is_checkable() && !context.is_offline_part {
            Some(call.unsent(out_of_time("before the tool gave a result")))
        } else {
            context.progress.ran_out_of_time.set(true);
            None
        };
        self.state.samples = samples;
        let Some(mut record) = record else { return false };

        let was_sent = !matches!(record.judged.failure, Some(FailureKind::GivenUp | FailureKind::Interrupted));
        // It may hang, or merely be slow. Either way it is no pass.
        if record.judged.failure == Some(FailureKind::Timeout) && limit < timeout {
            if context.is_offline_part {
                context.progress.ran_out_of_time.set(true);
                return false;
            }
            context.plan.upstreams.note_cut_short(OUT_OF_TIME);
            record.judged = out_of_time("while a call had no reply");
        }
        // A call that the user has not asked for may start something for which a tool then waits, such as a build.
        let is_unasked = context.is_offline_part || !context.generator.policy.is_asked_for(&tool);
        let may_be_waiting = record.judged.failure == Some(FailureKind::Timeout)
            && is_unasked
            && self.lane.connection(context.target).is_open();
        if may_be_waiting {
            (record.judged.batch, record.judged.failure) = (judge.admit(vec![unchecked_tool::waiting(limit)]), None);
        }
        slowest.set(slowest.get().max(record.judged.duration));
        let is_success = record.judged.is_success;
        // Another call would cost the same wait, or be refused again.
        let is_hindered = match record.judged.usage.as_ref().and_then(|usage| usage.hindrance.as_ref()) {
            _ if is_success => false,
            _ if record.judged.is_endless => true,
            Some(_) if !self.lane.connection(context.target).is_open() => true,
            Some(Hindrance::Refused(_)) => self.state.base.is_none() && !generate::takes_an_address(&tool),
            _ => false,
        };
        if record.judged.is_endless {
            // It goes on asking, and those requests would be taken for another call's.
            self.restart(false).await;
        }
        let call = GeneratedCall {
            borrowed: context.generator.borrowed(&tool, arguments),
            reached: record.judged.usage.as_ref().and_then(|usage| usage.reached.clone()),
            is_faulty: !record.judged.batch.findings.is_empty(),
            was_sent,
            error,
            tool,
            record,
        };
        self.state.note(context, call, lesson);
        self.state.is_obstructed |= is_hindered || may_be_waiting;
        is_success
    }

    /// Makes a call whose findings count only by comparison with another's, and so judges it by no policy.
    /// `None` if no more calls may be made.
    pub async fn try_aside(
        &mut self,
        phase: Phase,
        arguments: &Value,
        changes: &[ReplyEdit],
        limit: Duration,
        inspect: impl FnOnce(&Call<'_>),
    ) -> Option<CallRecord> {
        let (context, tool) = (self.context, self.state.tool.clone());
        if context.time_left() == Some(Duration::ZERO) {
            context.progress.ran_out_of_time.set(true);
            return None;
        }
        self.lane.connection(context.target).ready(None).await.ok()?;
        let judge = CallJudge {
            expectation: None,
            captured: &Captured::new(),
            policy: &Policy::default(),
            recorded: None,
            origin: Origin::default(),
        };
        let call =
            PlannedCall { phase, tool: &tool.name, arguments, changes, limit, repeats: Repeats::Never, judge: &judge };
        let record = self.send(call, inspect).await?;
        self.state.count(&record);
        (record.judged.failure != Some(FailureKind::Interrupted)).then_some(record)
    }

    /// How long a changed call is awaited, where the unchanged one has taken `usual`.
    pub fn patience(&self, usual: Duration) -> Duration {
        wait_for_repeat(usual, self.context.timeout())
    }

    /// Applies the policy to what calls of [`Self::try_aside`] have shown.
    pub fn admit(&self, findings: Vec<Finding>) -> Batch {
        let judge = CallJudge {
            expectation: None,
            captured: &Captured::new(),
            policy: &self.context.plan.suite.policy,
            recorded: None,
            origin: self.state.origin(),
        };
        judge.admit(findings)
    }

    /// The same for a finding that no test of a suite can show.
    pub fn report(&mut self, finding: Finding) {
        let batch = self.admit(vec![finding]);
        self.state.untestable.push(batch);
    }

    /// Every generated call goes this way. `None` if the server has changed the tool since it was chosen.
    pub async fn send(&mut self, call: PlannedCall<'_>, inspect: impl FnOnce(&Call<'_>)) -> Option<CallRecord> {
        let ExploreContext { plan, target, generator, .. } = self.context;
        (plan.progress)(self.state.record.name.raw());
        if !self.lane.has_given_up(*target, call.phase) {
            let connection = self.lane.connection(*target);
            if connection.ready(None).await.is_ok()
                && !generator.policy.still_holds(&self.state.tool, &connection.catalog)
            {
                return None;
            }
        }
        Some(self.lane.make(*target, call, inspect).await)
    }

    pub async fn restart(&mut self, gently: bool) {
        self.lane.connection(self.context.target).disconnect(gently).await;
    }
}
