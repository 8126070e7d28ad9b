//! Calls a server's tools with generated arguments, each chosen in the light of earlier results.
//!
//! First every tool is called until it succeeds, which fills the pool of known values. Then the
//! pool is closed and each tool's corners are tried. Every shard does all of the first part, so
//! that a tool gets the same calls in whichever shard it lies.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use indexmap::IndexMap;
use serde_json::Value;

use super::call::{Request, Usage};
use super::ledger::{Account, Caller, Finished};
use super::link::{self, Link, MAX_DEATHS};
use super::{Plan, ShardChoice, block_on, leaving_no_process};
use crate::client::{Endpoint, Failure, FailureKind};
use crate::error::Result;
use crate::expect::template::{self, Captured};
use crate::finding::Finding;
use crate::generate::{Borrowed, Hints, Role};
use crate::outcome::{Command, Origin, Outcome, Scope, Status, TestRecord, Unchecked};
use crate::rules::Subject;
use crate::schema::coverage::Reached;
use crate::suite::{Server, write};
use crate::tool::Tool;

const DISCOVERY_ROUNDS: usize = 3;
const ATTEMPTS_PER_ROUND: usize = 4;
/// A call that is under way at `--max-time` may take this long, or three times the slowest so far.
const GRACE: Duration = Duration::from_secs(2);

pub struct Exploration<'a> {
    /// Whether a tool that is not marked read-only may be called.
    pub is_allowed: &'a dyn Fn(&str) -> bool,
    pub hints: Hints,
    pub calls_per_tool: usize,
    pub max_time: Option<Duration>,
}

/// A call that got a reply, as `init` needs it.
pub struct Made {
    pub tool: Arc<Tool>,
    pub arguments: Value,
    /// The arguments that came out of earlier results.
    pub borrowed: Vec<Borrowed>,
    pub is_success: bool,
    pub reached: Option<Reached>,
    pub is_faulty: bool,
}

/// One tool, and how far its exploration has come.
struct Probe {
    tool: Arc<Tool>,
    role: Role,
    record: TestRecord,
    is_ours: bool,
    is_allowed: bool,
    calls: usize,
    /// The arguments so far, each with the number of rounds in which the state had changed by then.
    tried: HashSet<(usize, Value)>,
    /// The arguments of its last success in the first part.
    base: Option<Value>,
    /// Each distinct fault, with the size of the arguments that showed it.
    faults: IndexMap<String, (usize, Finding)>,
}

struct Explorer<'a> {
    plan: &'a Plan<'a>,
    settings: &'a Exploration<'a>,
    server: &'a Server,
    link: Link<'a>,
    outcome: &'a mut Outcome,
    deadline: Option<Instant>,
    hints: Hints,
    probes: Vec<Probe>,
    made: Vec<Made>,
    usages: Vec<Usage>,
    /// The tools that may have changed the server's state.
    writers: indexmap::IndexSet<String>,
    epoch: usize,
    is_learning: bool,
    deaths: usize,
    slowest: Duration,
}

/// Also returns the calls made to the last server.
pub fn explore(plan: &Plan<'_>, settings: &Exploration<'_>) -> Result<(Finished, Vec<Made>)> {
    let suite = plan.suite;
    let endpoints: Vec<&Endpoint> =
        suite.servers.iter().map(|server| server.endpoint.as_ref().map_err(Clone::clone)).collect::<Result<_>>()?;
    let scope =
        Scope { has_baseline: plan.baseline.is_some(), owns_ignores: suite.tests.is_empty(), ..Scope::default() };
    let mut finished =
        Finished { outcome: Outcome::new(Command::Check, suite.policy.clone(), scope), declarations: HashMap::new() };
    let (mut names, mut made, mut deadline) = (Vec::new(), Vec::new(), None);
    for (index, (server, endpoint)) in suite.servers.iter().zip(endpoints).enumerate() {
        let work = async {
            let (probes, usages, writers) = Default::default();
            let (link, outcome, hints) = (
                Link::new(endpoint),
                &mut finished.outcome,
                settings
                    .hints
                    .for_server(endpoint.launch.as_ref().map(|launch| launch.cwd.clone().unwrap_or(".".into()))),
            );
            let mut explorer = Explorer {
                plan,
                settings,
                server,
                link,
                outcome,
                deadline,
                hints,
                probes,
                made: Vec::new(),
                usages,
                writers,
                epoch: 0,
                is_learning: true,
                deaths: 0,
                slowest: Duration::ZERO,
            };
            explorer.run(index, names.len()).await;
            (deadline, made) = (explorer.deadline, explorer.made);
            (explorer.link.finish().await, explorer.probes, explorer.usages)
        };
        let (visit, probes, usages) = leaving_no_process(|| block_on(work));
        let unchecked =
            probes.iter().filter_map(|probe| Some((probe.tool.name.as_str(), probe.unchecked()?))).collect();
        finished.enter(
            plan,
            &Account {
                server,
                visit,
                usages,
                callers: probes.iter().map(Probe::caller).collect(),
                is_ours: ShardChoice::owns(plan.shard, 0),
                unchecked,
            },
        );
        names.extend(probes.iter().map(|probe| probe.record.name.clone()));
        probes.into_iter().filter(|probe| probe.is_ours).for_each(|probe| probe.enter(&mut finished.outcome));
    }
    finished.outcome.shard = plan.shard.map(|shard| shard.of_run(names.iter().map(String::as_str)));
    finished.close(plan);
    Ok((finished, made))
}

impl Probe {
    fn caller(&self) -> (&str, Caller<'_>) {
        (
            &self.tool.name,
            Caller { test: &self.record.name, location: self.record.location.as_ref(), is_ours: self.is_ours },
        )
    }

    fn unchecked(&self) -> Option<Unchecked> {
        match self.is_allowed {
            false => Some(Unchecked::NotReadOnly),
            true => (self.is_ours && self.calls == 0 && self.record.status != Status::Errored)
                .then_some(Unchecked::NoArguments),
        }
    }

    fn enter(self, outcome: &mut Outcome) {
        let reason = match self.unchecked() {
            _ if self.record.status != Status::Skipped => None,
            Some(Unchecked::NotReadOnly) => {
                Some("not marked read-only; `--allow TOOL` or `--allow-writes` includes such a tool")
            }
            Some(_) if !self.tool.is_typed() => Some("no `outputSchema`"),
            Some(_) => Some("no valid arguments could be made"),
            None => Some("no call succeeded"),
        };
        outcome.scope.is_partial |=
            reason.is_some() && self.is_allowed && self.tool.is_typed() && self.faults.is_empty();
        outcome.findings.extend(self.faults.into_values().map(|(_, finding)| finding));
        outcome.tests.push(TestRecord { reason: reason.map(str::to_owned), calls: Some(self.calls), ..self.record });
    }
}

impl Explorer<'_> {
    async fn run(&mut self, server_index: usize, first_index: usize) {
        if let Err(failure) = self.link.ready(None).await {
            let origin = Origin {
                server: Some(&self.server.name),
                location: self.server.location.as_ref(),
                ..Origin::default()
            };
            return self.outcome.judge(origin, Subject::Failure(&failure));
        }
        self.deadline = self.deadline.or_else(|| Instant::now().checked_add(self.settings.max_time?));
        self.probes =
            self.link.catalog.values().enumerate().map(|(place, tool)| self.probe(first_index + place, tool)).collect();
        // An untyped tool is called only for what it may unlock.
        let has_purpose = self.probes.iter().any(|probe| probe.is_allowed && probe.tool.is_typed());
        let is_useful =
            |probe: &Probe| has_purpose && probe.is_allowed && (probe.tool.is_typed() || probe.role != Role::Deleter);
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
        order.retain(|index| self.probes[*index].is_ours && self.probes[*index].tool.is_typed());
        for index in order {
            if self.probes[index].role == Role::Deleter {
                self.discover(index).await;
            }
            let probe = &self.probes[index];
            for arguments in self.hints.corners(&probe.tool, probe.base.as_ref()) {
                self.call(index, arguments, None).await;
            }
        }
    }

    fn probe(&self, index: usize, tool: &Arc<Tool>) -> Probe {
        let name = if self.plan.suite.servers.len() > 1 {
            format!("{}: {}", self.server.name, tool.name)
        } else {
            tool.name.clone()
        };
        Probe {
            tool: tool.clone(),
            role: Role::of(tool),
            record: TestRecord {
                index,
                name,
                server: self.server.name.clone(),
                tool: tool.name.clone(),
                location: self.server.location.clone(),
                ..TestRecord::default()
            },
            is_ours: ShardChoice::owns(self.plan.shard, index),
            is_allowed: tool.declaration.is_read_only() || (self.settings.is_allowed)(&tool.name),
            calls: 0,
            tried: HashSet::new(),
            base: None,
            faults: IndexMap::new(),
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
                self.call(index, arguments, Some(&mut |result| captured.extend(test.expectation.capture(result))))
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
            .filter(|arguments| !probe.tried.contains(&self.attempt(probe, arguments)))
            .take(ATTEMPTS_PER_ROUND)
            .collect();
        for arguments in untried {
            if self.call(index, arguments, None).await {
                return;
            }
        }
    }

    /// The same arguments are worth another call once the state has changed, unless it makes things.
    fn attempt(&self, probe: &Probe, arguments: &Value) -> (usize, Value) {
        (if probe.role == Role::Creator { 0 } else { self.epoch }, arguments.clone())
    }

    /// Makes the call unless it is a repeat or past the budget, and says whether it succeeded.
    async fn call(
        &mut self,
        index: usize,
        arguments: Value,
        capture: Option<&mut dyn FnMut(crate::json::Node<'_>)>,
    ) -> bool {
        let attempt = self.attempt(&self.probes[index], &arguments);
        let probe = &mut self.probes[index];
        if probe.record.status == Status::Errored
            || probe.calls >= self.settings.calls_per_tool
            || !probe.tried.insert(attempt)
        {
            return false;
        }
        (self.plan.progress)(&probe.record.name);
        let time_left = self.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        let (tool, timeout) = (probe.tool.clone(), self.plan.timeout(self.server));
        let request = Request {
            tool: &tool.name,
            arguments: &arguments,
            timeout: time_left.map_or(timeout, |left| left.max(GRACE).max(3 * self.slowest).min(timeout)),
            expectation: None,
            captured: &Captured::new(),
            policy: &self.plan.suite.policy,
            origin: Origin {
                server: Some(&self.server.name),
                tool: Some(&tool.name),
                test: Some(&probe.record.name),
                location: self.server.location.as_ref(),
            },
        };
        let borrowed = self.hints.borrowed(&tool, &arguments);
        let learn = |call: &crate::rules::Call<'_>| {
            if let Some(result) = call.result().filter(|_| call.is_success() && self.is_learning) {
                self.hints.learn(&tool, &arguments, result, self.made.len());
                capture.into_iter().for_each(|capture| capture(result));
            } else if let Some(error) = call.error_excerpt().filter(|_| self.is_learning) {
                self.hints.learn_from_error(&tool, &arguments, &error);
            }
        };
        let out_of_time = |what: &str| {
            request.unanswered(&Failure::new(FailureKind::Interrupted, format!("`--max-time` ran out {what}")))
        };
        let mut judged = match time_left {
            _ if self.deaths >= MAX_DEATHS => request.unanswered(&link::given_up()),
            Some(Duration::ZERO) if probe.record.status != Status::Passed && tool.is_typed() => {
                out_of_time("before the tool gave a result")
            }
            Some(Duration::ZERO) => {
                self.outcome.scope.ran_out_of_time = true;
                return false;
            }
            // The tool must still be one that may be called, should the list have changed.
            _ if self.link.ready(None).await.is_ok()
                && self
                    .link
                    .catalog
                    .get(&tool.name)
                    .is_none_or(|now| now.declaration.is_read_only() != tool.declaration.is_read_only()) =>
            {
                return false;
            }
            _ => request.make(&mut self.link, learn).await,
        };
        // It may hang, or merely be slow. Either way it is no pass.
        if judged.failure == Some(FailureKind::Timeout) && request.timeout < timeout {
            judged = out_of_time("while a call had no reply");
        }
        self.slowest = self.slowest.max(judged.duration);
        self.deaths = if judged.failure.is_some() { self.deaths + usize::from(self.link.died) } else { 0 };
        probe.calls += 1;
        probe.record.duration_ms += judged.duration.as_millis() as u64;
        if judged.is_success {
            probe.record.status = Status::Passed;
            probe.base =
                if self.is_learning || probe.base.is_none() { Some(arguments.clone()) } else { probe.base.take() };
        } else if judged.failure.is_some() {
            probe.record.status = Status::Errored;
        }
        let findings = std::mem::take(&mut judged.sifted.findings);
        let reached = judged.usage.as_ref().and_then(|usage| usage.reached.clone());
        self.made.push(Made {
            tool: tool.clone(),
            arguments,
            borrowed,
            is_success: judged.is_success,
            reached,
            is_faulty: !findings.is_empty(),
        });
        if probe.is_ours {
            self.usages.extend(judged.usage);
            self.outcome.add(judged.sifted);
            let was_sent =
                judged.failure.is_none_or(|kind| kind != FailureKind::GivenUp) && time_left != Some(Duration::ZERO);
            self.keep_smallest(index, findings, was_sent);
        }
        if judged.is_success && self.probes[index].role != Role::Reader {
            self.writers.insert(tool.name.clone());
        }
        judged.is_success
    }

    /// Keeps, of each distinct fault in the last call, the finding with the smallest arguments.
    fn keep_smallest(&mut self, index: usize, findings: Vec<Finding>, was_sent: bool) {
        let Some(made) = self.made.last().filter(|_| !findings.is_empty()) else { return };
        let server = (self.plan.suite.servers.len() > 1).then_some(self.server.name.as_str());
        let mut test = write::test(&format!("{} conforms", made.tool.name), server, &made.tool.name);
        test.insert("args".into(), write::literal(&made.arguments));
        let writers: Vec<&str> = self.writers.iter().map(String::as_str).collect();
        let history = if writers.is_empty() {
            String::new()
        } else {
            format!("# after calls of {}\n", crate::json::cut(&writers.join(", ").replace(char::is_control, " "), 200))
        };
        let reproduce = history + &write::yaml(&vec![Value::Object(test)].into(), 0);
        let size = made.arguments.to_string().len();
        for finding in findings {
            let place = finding
                .schema_pointer
                .clone()
                .or_else(|| finding.pointer.as_deref().map(crate::json::pointer::generalised));
            let key = format!("{} {place:?} {}", finding.rule, finding.message);
            let faults = &mut self.probes[index].faults;
            if faults.get(&key).is_none_or(|(smallest, _)| size < *smallest) {
                faults.insert(
                    key,
                    (size, Finding { reproduce: was_sent.then(|| reproduce.clone()), omitted: None, ..finding }),
                );
            }
        }
    }
}
