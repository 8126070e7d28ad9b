//! The calls that `check` makes to one server, each chosen in the light of earlier results.
//!
//! First every tool is called until it succeeds, which fills the pool of known values. Then the
//! pool is closed and each tool's corners are tried. Every shard does all of the first part, so
//! that a tool gets the same calls in whichever shard it lies.

use std::time::{Duration, Instant};

use indexmap::IndexSet;
use serde_json::Value;

use super::probe::Probe;
use super::{Exploration, Made};
use crate::base::json::{self, Node};
use crate::config::{Server, write};
use crate::expect::template::{self, Captured};
use crate::generate::{Hints, Role};
use crate::judge::{Collector, Origin, Terms, Usage};
use crate::model::{Endpoint, Failure, FailureKind, Status};
use crate::rules::{Call, Subject};
use crate::run::Plan;
use crate::run::connection::{self, Connection, MAX_DEATHS};

const DISCOVERY_ROUNDS: usize = 3;
const ATTEMPTS_PER_ROUND: usize = 4;
/// A call that is under way at `--max-time` may take this long, or three times the slowest so far.
const GRACE: Duration = Duration::from_secs(2);

pub struct Explorer<'a> {
    plan: &'a Plan<'a>,
    settings: &'a Exploration<'a>,
    server: &'a Server,
    pub connection: Connection<'a>,
    collector: &'a mut Collector,
    pub deadline: Option<Instant>,
    hints: Hints,
    pub probes: Vec<Probe>,
    pub made: Vec<Made>,
    pub usages: Vec<Usage>,
    /// The tools that may have changed the server's state.
    writers: IndexSet<String>,
    epoch: usize,
    is_learning: bool,
    deaths: usize,
    slowest: Duration,
}

impl<'a> Explorer<'a> {
    /// `deadline` is that of an earlier server, if there was one.
    pub fn new(
        plan: &'a Plan<'a>,
        settings: &'a Exploration<'a>,
        server: &'a Server,
        endpoint: &'a Endpoint,
        collector: &'a mut Collector,
        deadline: Option<Instant>,
    ) -> Self {
        let folder = endpoint.launch.as_ref().map(|launch| launch.cwd.clone().unwrap_or(".".into()));
        Self {
            plan,
            settings,
            server,
            connection: Connection::new(endpoint),
            collector,
            deadline,
            hints: settings.hints.for_server(folder),
            probes: Vec::new(),
            made: Vec::new(),
            usages: Vec::new(),
            writers: IndexSet::new(),
            epoch: 0,
            is_learning: true,
            deaths: 0,
            slowest: Duration::ZERO,
        }
    }

    pub async fn run(&mut self, server_index: usize, first_index: usize) {
        if let Err(failure) = self.connection.ready(None).await {
            return self.collector.judge(Origin::of_server(self.server), Subject::Failure(&failure));
        }
        self.deadline = self.deadline.or_else(|| Instant::now().checked_add(self.settings.max_time?));
        self.probes = self
            .connection
            .catalog
            .values()
            .enumerate()
            .map(|(place, tool)| Probe::new(self.plan, self.settings, self.server, first_index + place, tool))
            .collect();
        let has_purpose = self.probes.iter().any(|probe| probe.is_allowed && probe.is_checkable());
        let is_useful =
            |probe: &Probe| has_purpose && probe.is_allowed && (probe.is_checkable() || probe.role != Role::Deleter);
        let mut order: Vec<usize> = (0..self.probes.len()).filter(|index| is_useful(&self.probes[*index])).collect();
        order.sort_by_key(|index| {
            (self.probes[*index].role, crate::generate::required_count(&self.probes[*index].tool))
        });

        self.follow_suite(server_index).await;
        for _ in 0..DISCOVERY_ROUNDS {
            let writers = self.writers.len();
            for index in &order {
                if self.probes[*index].role != Role::Deleter {
                    self.discover(*index).await;
                }
            }
            self.epoch += usize::from(self.writers.len() > writers);
        }
        self.is_learning = false;
        order.retain(|index| self.probes[*index].is_ours && self.probes[*index].is_checkable());
        for index in order {
            if self.probes[index].role == Role::Deleter {
                self.discover(index).await;
            }
            let probe = &self.probes[index];
            for arguments in self.hints.corners(&probe.tool, probe.base.as_ref()) {
                self.try_once(index, arguments, None).await;
            }
        }
    }

    /// The suite's tests are starting points. Their tools need leave like any other.
    async fn follow_suite(&mut self, server_index: usize) {
        let mut captured = Captured::new();
        for test in self
            .plan
            .suite
            .tests
            .iter()
            .filter(|test| test.server == server_index && test.skip.is_none() && !test.expectation.wants_error())
        {
            let index = self.probes.iter().position(|probe| probe.tool.name == test.tool && probe.is_allowed);
            if let Some(index) = index.filter(|_| test.needs.iter().all(|need| captured.contains_key(&need.name))) {
                let arguments = if test.arguments_have_captures {
                    template::fill(&test.arguments, &captured)
                } else {
                    test.arguments.clone()
                };
                self.try_once(index, arguments, Some(&mut |result| captured.extend(test.expectation.capture(result))))
                    .await;
                self.epoch += usize::from(self.probes[index].role != Role::Reader);
            }
        }
    }

    /// Looks for arguments that the tool accepts. One that has some gets the best guess again, since
    /// that changes as the pool grows.
    async fn discover(&mut self, index: usize) {
        let probe = &self.probes[index];
        let guesses =
            self.hints.guesses(&probe.tool).into_iter().take(if probe.base.is_some() { 1 } else { usize::MAX });
        let untried: Vec<Value> = guesses
            .filter(|arguments| !probe.tried.contains(&probe.attempt(self.epoch, arguments)))
            .take(ATTEMPTS_PER_ROUND)
            .collect();
        for arguments in untried {
            if self.try_once(index, arguments, None).await {
                return;
            }
        }
    }

    /// Makes the call unless it is a repeat or past the tool's budget.
    async fn try_once(&mut self, index: usize, arguments: Value, capture: Option<&mut dyn FnMut(Node<'_>)>) -> bool {
        let probe = &mut self.probes[index];
        let is_due = probe.record.status != Status::Errored
            && probe.calls < self.settings.calls_per_tool
            && probe.tried.insert(probe.attempt(self.epoch, &arguments));
        is_due && self.try_case(index, arguments, capture).await
    }

    /// Makes the call, though it be a repeat, and says whether it succeeded.
    async fn try_case(&mut self, index: usize, arguments: Value, capture: Option<&mut dyn FnMut(Node<'_>)>) -> bool {
        let probe = &mut self.probes[index];
        (self.plan.progress)(probe.record.name.raw());
        let time_left = self.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        let (tool, timeout) = (probe.tool.clone(), self.plan.timeout(self.server));
        let limit = time_left.map_or(timeout, |left| left.max(GRACE).max(3 * self.slowest).min(timeout));
        let terms = Terms {
            expectation: None,
            captured: &Captured::new(),
            policy: &self.plan.suite.policy,
            origin: Origin {
                tool: Some(&tool.name),
                test: Some(probe.record.name.raw()),
                ..Origin::of_server(self.server)
            },
        };
        let borrowed = self.hints.borrowed(&tool, &arguments);
        let learn = |call: &Call<'_>| {
            if let Some(result) = call.result().filter(|_| call.is_success() && self.is_learning) {
                self.hints.learn(&tool, &arguments, result, self.made.len());
                capture.into_iter().for_each(|capture| capture(result));
            } else if let Some(error) = call.error_excerpt().filter(|_| self.is_learning) {
                self.hints.learn_from_error(&tool, &arguments, &error);
            }
        };
        let out_of_time = |what: &str| {
            terms.unanswered(&Failure::new(FailureKind::Interrupted, format!("`--max-time` ran out {what}")))
        };
        let mut judged = match time_left {
            _ if self.deaths >= MAX_DEATHS => terms.unanswered(&connection::given_up()),
            Some(Duration::ZERO) if probe.record.status != Status::Passed && probe.is_checkable() => {
                out_of_time("before the tool gave a result")
            }
            Some(Duration::ZERO) => {
                self.collector.outcome.scope.ran_out_of_time = true;
                return false;
            }
            // The tool must still be one that may be called, should the list have changed.
            _ if self.connection.ready(None).await.is_ok()
                && self
                    .connection
                    .catalog
                    .get(&tool.name)
                    .is_none_or(|now| now.declaration.is_read_only() != tool.declaration.is_read_only()) =>
            {
                return false;
            }
            _ => self.connection.make(&tool.name, &arguments, limit, &terms, learn).await,
        };
        // It may hang, or merely be slow. Either way it is no pass.
        if judged.failure == Some(FailureKind::Timeout) && limit < timeout {
            judged = out_of_time("while a call had no reply");
        }
        self.slowest = self.slowest.max(judged.duration);
        self.deaths = if judged.failure.is_some() { self.deaths + usize::from(self.connection.died) } else { 0 };
        probe.calls += 1;
        probe.record.duration_ms += judged.duration.as_millis() as u64;
        if judged.is_success {
            probe.record.status = Status::Passed;
            probe.base =
                if self.is_learning || probe.base.is_none() { Some(arguments.clone()) } else { probe.base.take() };
        } else if judged.failure.is_some() {
            probe.record.status = Status::Errored;
        }
        let (is_faulty, size) = (!judged.batch.findings.is_empty(), arguments.to_string().len());
        let reached = judged.usage.as_ref().and_then(|usage| usage.reached.clone());
        self.made.push(Made {
            tool: tool.clone(),
            arguments,
            borrowed,
            is_success: judged.is_success,
            reached,
            is_faulty,
        });
        if probe.is_ours {
            probe.has_findings |= is_faulty;
            self.usages.extend(judged.usage);
            let was_sent =
                judged.failure.is_none_or(|kind| kind != FailureKind::GivenUp) && time_left != Some(Duration::ZERO);
            let test = self.made.last().filter(|_| is_faulty && was_sent).map(|made| self.as_test(made));
            self.collector.add_distinct(judged.batch, size, test);
        }
        if judged.is_success && self.probes[index].role != Role::Reader {
            self.writers.insert(tool.name.clone());
        }
        judged.is_success
    }

    /// The call as a test to paste into a suite.
    fn as_test(&self, made: &Made) -> String {
        let server = (self.plan.suite.servers.len() > 1).then_some(self.server.name.as_str());
        let mut test = write::test(&format!("{} conforms", made.tool.name), server, &made.tool.name);
        test.insert("args".into(), write::literal(&made.arguments));
        let writers: Vec<&str> = self.writers.iter().map(String::as_str).collect();
        let history = if writers.is_empty() {
            String::new()
        } else {
            format!("# after calls of {}\n", json::cut(&writers.join(", ").replace(char::is_control, " "), 200))
        };
        history + &write::yaml(&vec![Value::Object(test)].into(), 0)
    }
}
