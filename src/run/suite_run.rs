//! Runs a suite's tests, in file order within each lane.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap, HashSet};

use super::executor::{self, Executor, Lane, Phase, PlannedCall, Repeats};
use super::plan::Plan;
use super::shards::{self, ShardChoice};
use super::stop::Stop;
use super::{baseline, explore, listing};
use crate::base::{Error, Result, Text};
use crate::config::{Need, RestartPolicy, Selection, Target, Test};
use crate::expect::template::{self, Captured};
use crate::judge::{CallJudge, Caller, Collector, Judged, Origin, ServerRun};
use crate::model::{Command, FailureKind, Scope, Status, TestRecord};
use crate::rules::{Property, Subject};

#[derive(Clone, Copy)]
pub struct Pace {
    /// Skip the rest once this many tests have failed.
    pub max_failures: Option<usize>,
    /// For a test that has no `retries` of its own.
    pub retries: u32,
}

/// What came of a test that was to run.
enum Ran {
    Called {
        judged: Box<Judged>,
        calls: usize,
    },
    Skipped(String),
    /// It lacks a capture, and the run has not failed for that.
    Starved(String),
}

/// A test that is to run.
#[derive(Clone, Copy)]
struct Job<'a> {
    /// Its place in the suite.
    index: usize,
    turn: usize,
    test: &'a Test,
    target: Target<'a>,
}

/// What a lane's tests so far mean for its next. Each is by a test's index.
#[derive(Default)]
struct History {
    captures: HashMap<usize, Captured>,
    failed: HashSet<usize>,
    skipped: HashSet<usize>,
}

struct SuiteRun<'a> {
    plan: &'a Plan<'a>,
    pace: Pace,
}

/// Generated calls follow the tests, if the settings ask for them.
pub fn run_suite(plan: &Plan<'_>, selection: &Selection, pace: Pace) -> Result<Collector> {
    let (suite, explores) = (plan.suite, plan.settings.explore.is_some());
    explore::check_args_ahead(plan)?;
    let listed: Vec<usize> = selection.tests.iter().map(|(index, _)| *index).collect();
    let groups = shards::groups(&suite.tests, &listed, |_| false);
    let is_ours: Vec<bool> = groups.into_iter().map(|group| ShardChoice::owns(plan.shard, group)).collect();

    let (mut server_runs, mut jobs) = (plan.server_runs(), Vec::new());
    for ((index, skip), is_ours) in selection.tests.iter().zip(is_ours.iter().copied()) {
        if skip.is_some() {
            continue;
        }
        let test = &suite.tests[*index];
        let server_run = &mut server_runs[test.server];
        if server_run.callers.is_empty() {
            server_run.is_ours = is_ours;
        }
        let caller = Caller { test: &test.name, location: Some(&test.location), is_ours };
        server_run.callers.entry(&test.tool).or_insert(caller);
        if is_ours {
            check_upstream(plan, test)?;
            jobs.push(Job { index: *index, turn: jobs.len(), test, target: suite.target(test.server)? });
        }
    }
    // The baseline covers a server that no test reaches, too.
    let (mut only_listed, mut only_replayed) = (Vec::new(), Vec::new());
    for (index, server_run) in server_runs.iter().enumerate() {
        let is_compared = plan.settings.baseline.is_some() && server_run.is_ours && server_run.server.is_selected;
        if is_compared && !explores && server_run.callers.is_empty() {
            if baseline::will_replay(plan, server_run.server) {
                only_replayed.push(&server_run.server.name);
            } else {
                only_listed.push(suite.target(index)?);
            }
        }
    }

    let scope =
        Scope { is_partial: selection.is_partial, owns_ignores: !plan.settings.skips_exploration, ..Scope::default() };
    let (mut collector, run) = (plan.collector(Command::Run, scope), SuiteRun { plan, pace });
    let (mut results, infos) = Executor::run(plan.upstreams, async |executor| run.all(executor, jobs).await);
    for (server, info) in infos {
        server_runs[server].info = info;
    }
    for target in only_listed {
        let (info, failure) = listing::list(target, plan.upstreams);
        server_runs[target.index].info = info;
        if let Some(failure) = failure {
            collector.judge(Origin::of_server(target.server), Subject::Failure(&failure));
        }
    }
    for (place, (index, skip)) in selection.tests.iter().enumerate().filter(|(place, _)| is_ours[*place]) {
        let test = &suite.tests[*index];
        let record = enter(test, results.remove(index), &mut server_runs[test.server], &mut collector);
        let reason = record.reason.or_else(|| skip.as_ref().map(Text::from));
        collector.outcome.tests.push(TestRecord { index: place, reason, ..record });
    }

    let mut names: Vec<Text> = listed.iter().map(|index| (&suite.tests[*index].name).into()).collect();
    let has_stopped = Stop::is_signalled() || pace.max_failures.is_some_and(|most| collector.failed_tests() >= most);
    if explores && !has_stopped {
        explore::go_on(plan, Some(selection), server_runs, &mut names, &mut collector)?;
    } else {
        collector.outcome.scope.is_partial |= explores;
        for server_run in server_runs.iter().filter(|run| run.server.is_selected || !run.callers.is_empty()) {
            if !only_replayed.contains(&&server_run.server.name) {
                plan.enter(server_run, &mut collector);
            }
        }
    }
    collector.outcome.shard = plan.shard.map(|shard| shard.of_run(suite, names.iter().map(Text::raw)));
    Ok(collector)
}

fn check_upstream(plan: &Plan<'_>, test: &Test) -> Result<()> {
    if test.changes.is_empty() || plan.upstreams.of(&plan.suite.servers[test.server]).is_some() {
        return Ok(());
    }
    Err(Error::new(format!("the test `{}` changes a reply, but its server has no upstream file", test.name))
        .at(test.location.clone())
        .help("give the server `upstream: FILE`, or pass `--upstream FILE`"))
}

impl<'a> SuiteRun<'a> {
    /// What came of each test, by its index.
    async fn all(&self, executor: &mut Executor<'a>, jobs: Vec<Job<'a>>) -> HashMap<usize, Ran> {
        executor.reserve_turns(jobs.len());
        let (results, shares) = (RefCell::new(HashMap::with_capacity(jobs.len())), self.shares(&jobs));
        let lanes = shares.len();
        executor.share(shares, lanes, None, async |lane, share| self.in_order(lane, &share, &results).await).await;
        let mut results = results.into_inner();
        // A lane may have run ahead of the deaths that gave its server up.
        for job in jobs.iter().filter(|job| executor.was_given_up(job.target.index, job.turn)) {
            if let Some(Ran::Called { judged, calls }) = results.get_mut(&job.index) {
                (**judged, *calls) = (self.judge(job.test, &Captured::new()).unanswered(&executor::given_up()), 1);
            }
        }
        results
    }

    /// The tests of each lane. They are fixed beforehand, so that the same tests share a server's state in every run.
    fn shares(&self, jobs: &[Job<'a>]) -> Vec<Vec<Job<'a>>> {
        let suite = self.plan.suite;
        let is_serial = self.pace.max_failures.is_some() || suite.restart_policy != RestartPolicy::Run;
        let lanes = if is_serial { 1 } else { self.plan.settings.lanes.unwrap_or(1) };
        let indices: Vec<usize> = jobs.iter().map(|job| job.index).collect();
        let is_exclusive =
            |server: usize| suite.target(server).is_ok_and(|target| self.plan.upstreams.runs_alone(target));
        let mut shares: BTreeMap<usize, Vec<Job<'a>>> = BTreeMap::new();
        for (job, group) in jobs.iter().zip(shards::groups(&suite.tests, &indices, is_exclusive)) {
            shares.entry(group % lanes).or_default().push(*job);
        }
        shares.into_values().collect()
    }

    async fn in_order(&self, lane: &mut Lane<'a>, jobs: &[Job<'a>], results: &RefCell<HashMap<usize, Ran>>) {
        let (mut history, mut last_file) = (History::default(), None);
        for (place, job) in jobs.iter().enumerate() {
            let run = async |lane: &mut Lane<'a>| {
                if let Some(skipped) = self.skip(job.test, place == 0, &history) {
                    history.skipped.insert(job.index);
                    return skipped;
                }
                (self.plan.progress)(&job.test.name);
                let is_new_file = last_file.replace(&job.test.location.file) != Some(&job.test.location.file);
                let policy = self.plan.suite.restart_policy;
                if policy == RestartPolicy::Test || (policy == RestartPolicy::File && is_new_file) {
                    lane.disconnect().await;
                }
                self.call(lane, *job, &mut history).await
            };
            let ran = lane.take_turn(job.turn, run).await;
            results.borrow_mut().insert(job.index, ran);
        }
        lane.disconnect().await;
    }

    /// Why the test cannot run, if it cannot. A lane's first runs after a signal too, so that the report tells of it.
    fn skip(&self, test: &Test, is_first: bool, history: &History) -> Option<Ran> {
        let is_captured =
            |need: &Need| history.captures.get(&need.from).is_some_and(|all| all.contains_key(&need.name));
        let lacking = test.needs.iter().find(|need| !is_captured(need));
        let reason = if Stop::is_signalled() && !is_first {
            "the run was interrupted".to_owned()
        } else if self.pace.max_failures.is_some_and(|most| history.failed.len() >= most) {
            self.plan.upstreams.note_cut_short("the run stopped at a failed test");
            "an earlier test failed, and the run was to stop at that".to_owned()
        } else if !test.changes.is_empty() && self.plan.upstreams.is_recording() {
            "`--record` changes no reply".to_owned()
        } else {
            let need = lacking?;
            format!("`{}` did not capture `{}`", self.plan.suite.tests[need.from].name, need.name)
        };
        let is_unexplained =
            |need: &Need| !history.failed.contains(&need.from) && !history.skipped.contains(&need.from);
        Some(if lacking.is_some_and(is_unexplained) { Ran::Starved(reason) } else { Ran::Skipped(reason) })
    }

    async fn call(&self, lane: &mut Lane<'a>, job: Job<'a>, history: &mut History) -> Ran {
        let value = |need: &Need| (need.name.clone(), history.captures[&need.from][&need.name].clone());
        let (mut judged, calls) = self.attempts(lane, job, &job.test.needs.iter().map(value).collect()).await;
        if judged.lacks_secret {
            history.skipped.insert(job.index);
            return Ran::Skipped("it needs a secret of the API's, which the recording has masked".to_owned());
        }
        let fail_on = self.plan.suite.policy.fail_on;
        if judged.failure.is_some() || judged.batch.findings.iter().any(|finding| fail_on.is_reached_by(finding.level))
        {
            history.failed.insert(job.index);
        }
        if !judged.captured.is_empty() {
            history.captures.insert(job.index, std::mem::take(&mut judged.captured));
        }
        Ran::Called { judged: Box::new(judged), calls }
    }

    /// Returns the last attempt, and how many there were.
    async fn attempts(&self, lane: &mut Lane<'a>, job: Job<'a>, captured: &Captured) -> (Judged, usize) {
        let Job { test, target, .. } = job;
        let arguments = if test.arguments_have_captures {
            Cow::Owned(template::fill(&test.arguments, captured))
        } else {
            Cow::Borrowed(&test.arguments)
        };
        let call = PlannedCall {
            phase: Phase::Tests,
            tool: &test.tool,
            arguments: &arguments,
            changes: &test.changes,
            limit: test.timeout.unwrap_or_else(|| self.plan.settings.timeout(test.server)),
            repeats: Repeats::IfHarmless,
            judge: &self.judge(test, captured),
        };
        let make = async |lane: &mut Lane<'a>| {
            let record = lane.make(target, call, |_| ()).await;
            if !test.changes.is_empty() {
                // Its cache may now hold the changed reply.
                lane.connection(target).disconnect(true).await;
            }
            record
        };
        let was_open = lane.connection(target).is_open();
        let (mut record, mut calls) = (make(lane).await, 1);
        let is_cached =
            record.judged.failure.is_none() && record.http.iter().all(|exchange| exchange.changes.is_empty());
        if was_open && is_cached && !test.changes.is_empty() {
            record = make(lane).await;
        }
        let may_pass = |judged: &Judged| match judged.failure {
            Some(kind) => !matches!(kind, FailureKind::Interrupted | FailureKind::GivenUp),
            None => judged.batch.has(Property::MayPassOnRetry),
        };
        while calls <= test.retries.unwrap_or(self.pace.retries) as usize && may_pass(&record.judged) {
            lane.connection(target).allow_another_start();
            (record, calls) = (make(lane).await, calls + 1);
        }
        (record.judged, calls)
    }

    fn judge<'r>(&'r self, test: &'r Test, captured: &'r Captured) -> CallJudge<'r> {
        let server = &self.plan.suite.servers[test.server];
        CallJudge {
            expectation: Some(&test.expectation),
            captured,
            policy: &self.plan.suite.policy,
            recorded: self.plan.recorded(server),
            origin: Origin {
                server: Some(&server.name),
                tool: Some(&test.tool),
                test: Some(&test.name),
                location: Some(&test.location),
            },
        }
    }
}

/// Hands on the findings of a test, and gives its record.
fn enter(test: &Test, ran: Option<Ran>, server_run: &mut ServerRun<'_>, collector: &mut Collector) -> TestRecord {
    let [name, server, tool] = [&test.name, &server_run.server.name, &test.tool].map(Text::from);
    let record = TestRecord { name, server, tool, location: Some(test.location.clone()), ..TestRecord::default() };
    match ran {
        None => record,
        Some(Ran::Starved(reason)) => {
            let origin = Origin { location: Some(&test.location), ..Origin::of_server(server_run.server) };
            collector.judge(origin, Subject::Unrun(&format!("the test `{}` could not run: {reason}", test.name)));
            enter(test, Some(Ran::Skipped(reason)), server_run, collector)
        }
        Some(Ran::Skipped(reason)) => {
            collector.outcome.scope.is_partial = true;
            TestRecord { reason: Some(reason.into()), ..record }
        }
        Some(Ran::Called { judged, calls }) => {
            let has_recovered = calls > 1 && judged.failure.is_none() && !judged.batch.has(Property::MayPassOnRetry);
            collector.add(judged.batch);
            server_run.usages.extend(judged.usage);
            TestRecord {
                status: if judged.failure.is_some() { Status::Errored } else { Status::Passed },
                calls: (calls > 1).then_some(calls),
                flaky: has_recovered.then_some(true),
                duration_ms: judged.duration.as_millis() as u64,
                ..record
            }
        }
    }
}
