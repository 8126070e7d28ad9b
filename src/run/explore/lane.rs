//! One connection of an exploration, which makes the calls of one tool at a time.

use std::time::{Duration, Instant};

use serde_json::Value;

use super::Made;
use super::course::Course;
use super::probe::{Attempt, Probe};
use crate::base::json::Node;
use crate::expect::template::Captured;
use crate::generate::Lesson;
use crate::judge::{CallJudge, Origin};
use crate::model::{Failure, FailureKind, Status};
use crate::rules::Call;
use crate::run::connection::{self, Connection, MAX_DEATHS};
use crate::run::stop::Stop;

const ATTEMPTS_PER_ROUND: usize = 4;
/// A call that is under way at `--max-time` may take this long, or three times the slowest so far.
const GRACE: Duration = Duration::from_secs(2);

pub struct Lane<'a> {
    pub connection: Connection<'a>,
    deaths: usize,
}

pub type Capture<'c> = Option<&'c mut dyn FnMut(Node<'_>)>;

impl<'a> Lane<'a> {
    pub fn new(connection: Connection<'a>) -> Self {
        Self { connection, deaths: 0 }
    }

    pub fn is_given_up(&self) -> bool {
        self.deaths >= MAX_DEATHS
    }

    /// Looks for arguments that the tool accepts. One that has some gets the best guess again, since
    /// that changes as the pool grows.
    pub async fn discover(&mut self, course: &Course<'_>, probe: &mut Probe) {
        let guesses =
            course.generator.guesses(&probe.tool).into_iter().take(if probe.base.is_some() { 1 } else { usize::MAX });
        let untried = guesses.filter(|arguments| !probe.tried.contains(&probe.attempt(course.epoch, arguments)));
        for arguments in untried.take(ATTEMPTS_PER_ROUND).collect::<Vec<_>>() {
            if self.try_once(course, probe, arguments, None).await {
                return;
            }
        }
    }

    pub async fn try_corners(&mut self, course: &Course<'_>, probe: &mut Probe) {
        for arguments in course.generator.corners(&probe.tool, probe.base.as_ref()) {
            self.try_once(course, probe, arguments, None).await;
        }
    }

    /// Makes the call unless it is a repeat, past the tool's budget, or bound to fail.
    pub async fn try_once(
        &mut self,
        course: &Course<'_>,
        probe: &mut Probe,
        arguments: Value,
        capture: Capture<'_>,
    ) -> bool {
        let is_due = probe.record.status != Status::Errored
            && !probe.is_obstructed
            && probe.calls < course.settings.calls_per_tool
            && probe.tried.insert(probe.attempt(course.epoch, &arguments));
        is_due && self.try_case(course, probe, arguments, capture).await
    }

    /// Makes the call, though it be a repeat, and says whether it succeeded. The probe keeps what came of it.
    pub async fn try_case(
        &mut self,
        course: &Course<'_>,
        probe: &mut Probe,
        arguments: Value,
        capture: Capture<'_>,
    ) -> bool {
        let Course { plan, server, generator, .. } = course;
        if course.is_interrupted.get() {
            return false;
        }
        (plan.progress)(probe.record.name.raw());
        let time_left = course.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        let (tool, timeout) = (probe.tool.clone(), plan.timeout(server));
        let limit = time_left.map_or(timeout, |left| left.max(GRACE).max(3 * course.slowest.get()).min(timeout));
        let origin =
            Origin { tool: Some(&tool.name), test: Some(probe.record.name.raw()), ..Origin::of_server(server) };
        let terms = CallJudge {
            expectation: None,
            captured: &Captured::new(),
            policy: &plan.suite.policy,
            recorded: plan.recorded(server),
            origin,
        };
        let owes_a_result = probe.record.status != Status::Passed && probe.is_checkable();
        let (mut lesson, mut error) = (None, None);
        let learn = |call: &Call<'_>| {
            error = call.error_mark();
            if course.settings.is_observing && call.gave_result() {
                probe.samples.add(if tool.says_little() { call.payloads } else { &[] }, &arguments);
                probe.samples.prose += usize::from(call.is_prose());
            }
            if let Some(result) = call.result().filter(|_| call.has_data() && course.is_learning) {
                lesson = Some(Lesson::of(&tool, &arguments, result).behind(call.http, call.recorded));
                capture.into_iter().for_each(|capture| capture(result));
            }
        };
        let out_of_time = |what: &str| {
            terms.unanswered(&Failure::new(FailureKind::Interrupted, format!("`--max-time` ran out {what}")))
        };
        let mut was_sent = !self.is_given_up() && time_left != Some(Duration::ZERO);
        let mut judged = match time_left {
            _ if self.is_given_up() => terms.unanswered(&connection::given_up()),
            Some(Duration::ZERO) if owes_a_result => out_of_time("before the tool gave a result"),
            Some(Duration::ZERO) => {
                course.ran_out_of_time.set(true);
                return false;
            }
            // The tool must still be one that may be called, should the list have changed.
            _ if self.connection.ready(None).await.is_ok()
                && self
                    .connection
                    .catalog
                    .get(&tool.name)
                    .is_none_or(|now| now.declaration.annotations != tool.declaration.annotations) =>
            {
                return false;
            }
            _ => self.connection.make(&tool.name, &arguments, limit, &terms, learn).await,
        };
        // It may hang, or merely be slow. Either way it is no pass.
        if judged.failure == Some(FailureKind::Timeout) && limit < timeout {
            judged = out_of_time("while a call had no reply");
        }
        if judged.failure.is_some() && Stop::is_signalled() {
            was_sent = false;
            course.is_interrupted.set(probe.is_ours);
        }
        course.slowest.set(course.slowest.get().max(judged.duration));
        self.deaths = if judged.failure.is_some() { self.deaths + usize::from(self.connection.died) } else { 0 };
        let made = Made {
            borrowed: generator.borrowed(&tool, &arguments),
            is_success: judged.is_success,
            reached: judged.usage.as_ref().and_then(|usage| usage.reached.clone()),
            is_faulty: !judged.batch.findings.is_empty(),
            error,
            tool,
            arguments,
        };
        let is_success = made.is_success;
        probe.note(course, Attempt { made, judged, lesson, was_sent });
        is_success
    }
}
