//! Runs a suite's tests, in file order within each lane.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Mutex, PoisonError};

use super::connection::{self, Connection, MAX_DEATHS};
use super::explore::{self, Exploration};
use super::stop::Stop;
use super::{Plan, ShardChoice, block_on, leaving_no_process, shards};
use crate::base::{Error, Result, Text, threads};
use crate::config::{Need, RestartPolicy, Selection, Test};
use crate::expect::template::{self, Captured};
use crate::judge::{CallJudge, Caller, Collector, Judged, Origin, ServerInfo, ServerRun};
use crate::model::{Command, Endpoint, FailureKind, Scope, Status, TestRecord};
use crate::rules::{Property, Subject};

#[derive(Clone, Copy)]
pub struct Pace {
    /// Each lane has a connection of its own to each server.
    pub lanes: usize,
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

struct Run<'a> {
    plan: &'a Plan<'a>,
    pace: Pace,
    /// By server; `None` for one that is not needed.
    endpoints: Vec<Option<&'a Endpoint>>,
    /// For each test, its place among those of its server.
    turns: HashMap<usize, usize>,
    /// By server, the turns in which it died. All lanes share it, so that they give up alike.
    deaths: Mutex<Vec<Vec<usize>>>,
}

type LaneResult = (Vec<(usize, Ran)>, BTreeMap<usize, ServerInfo>);

/// With an `exploration`, generated calls follow the tests.
pub fn run_suite(
    plan: &Plan<'_>,
    selection: &Selection,
    pace: Pace,
    exploration: Option<&Exploration<'_>>,
) -> Result<Collector> {
    let suite = plan.suite;
    exploration.map(|settings| settings.check_supplied_ahead(plan)).transpose()?;
    let listed: Vec<usize> = selection.tests.iter().map(|(index, _)| *index).collect();
    let shares = shards::groups(&suite.tests, &listed, |_| false);
    let is_ours = |place: usize| ShardChoice::owns(plan.shard, shares[place]);
    let runnable = || {
        selection
            .tests
            .iter()
            .enumerate()
            .filter(|(_, (_, skip))| skip.is_none())
            .map(|(place, (index, _))| (place, *index))
    };
    let ours: Vec<usize> = runnable().filter(|(place, _)| is_ours(*place)).map(|(_, index)| index).collect();

    let mut server_runs = plan.server_runs();
    for (place, index) in runnable() {
        let (test, is_ours) = (&suite.tests[index], is_ours(place));
        let server_run = &mut server_runs[test.server];
        server_run.is_ours = if server_run.callers.is_empty() { is_ours } else { server_run.is_ours };
        server_run.callers.entry(&test.tool).or_insert(Caller {
            test: &test.name,
            location: Some(&test.location),
            is_ours,
        });
    }

    let lacks_files =
        |test: &&Test| !test.changes.is_empty() && plan.upstreams.of(&suite.servers[test.server]).is_none();
    if let Some(test) = ours.iter().map(|index| &suite.tests[*index]).find(lacks_files) {
        let error =
            Error::new(format!("the test `{}` changes a reply, but its server has no upstream file", test.name));
        return Err(error
            .at(test.location.clone())
            .help("give the server `upstream: FILE`, or pass `--upstream FILE`"));
    }

    let mut counts = vec![0; suite.servers.len()];
    let mut turns = HashMap::new();
    for index in &ours {
        turns.insert(*index, counts[suite.tests[*index].server]);
        counts[suite.tests[*index].server] += 1;
    }
    let is_compared =
        |server: usize| plan.baseline.is_some() && server_runs[server].is_ours && suite.servers[server].is_selected;
    let is_needed = |server: usize| counts[server] > 0 || (is_compared(server) && exploration.is_none());
    let endpoints =
        suite.servers.iter().enumerate().map(|(index, server)| {
            is_needed(index).then(|| server.endpoint.as_ref().map_err(Clone::clone)).transpose()
        });
    let run = Run {
        plan,
        pace,
        endpoints: endpoints.collect::<Result<_>>()?,
        turns,
        deaths: Mutex::new(vec![Vec::new(); counts.len()]),
    };

    let scope = Scope { is_partial: selection.is_partial, owns_ignores: true, ..Scope::default() };
    let mut collector = plan.collector(Command::Run, scope);

    let mut results = leaving_no_process(|| run.all(&ours, &mut server_runs, &mut collector));
    for (place, (index, skip)) in selection.tests.iter().enumerate().filter(|(place, _)| is_ours(*place)) {
        let test = &suite.tests[*index];
        let record = run.record(test, results.remove(index), &mut server_runs[test.server], &mut collector);
        collector.outcome.tests.push(TestRecord {
            index: place,
            reason: record.reason.or_else(|| skip.as_ref().map(Text::from)),
            ..record
        });
    }
    let mut names: Vec<Text> = listed.iter().map(|index| (&suite.tests[*index].name).into()).collect();
    let has_stopped = Stop::is_signalled() || pace.max_failures.is_some_and(|most| collector.failed_tests() >= most);
    match exploration {
        Some(settings) if !has_stopped => drop(explore::into(plan, settings, server_runs, &mut names, &mut collector)?),
        _ => {
            collector.outcome.scope.is_partial |= exploration.is_some();
            let used =
                server_runs.iter().filter(|server_run| server_run.server.is_selected || !server_run.callers.is_empty());
            used.for_each(|server_run| collector.enter(server_run, plan.baseline, server_runs.len()));
        }
    }
    collector.outcome.shard = plan.shard.map(|shard| shard.of_run(suite, names.iter().map(Text::raw)));
    Ok(collector)
}

impl Run<'_> {
    fn all(
        &self,
        chosen: &[usize],
        server_runs: &mut [ServerRun<'_>],
        collector: &mut Collector,
    ) -> HashMap<usize, Ran> {
        let mut results = HashMap::with_capacity(chosen.len());
        for (ran, infos) in self.in_lanes(chosen) {
            results.extend(ran);
            infos.into_iter().for_each(|(server, info)| server_runs[server].info.absorb(info));
        }
        // A lane may have run ahead of the deaths that gave its server up.
        for index in chosen.iter().filter(|index| self.is_given_up(**index)) {
            if let Some(Ran::Called { judged, calls }) = results.get_mut(index) {
                let test = &self.plan.suite.tests[*index];
                (**judged, *calls) = (self.terms(test, &Captured::new()).unanswered(&connection::given_up()), 1);
            }
        }
        // The baseline covers a server that no test has reached, too.
        for (server_run, endpoint) in server_runs.iter_mut().zip(&self.endpoints) {
            if let Some(endpoint) = endpoint.filter(|_| server_run.callers.is_empty()) {
                let failure;
                (server_run.info, failure) =
                    block_on(connection::info(endpoint, self.plan.upstreams.of(server_run.server)));
                failure.iter().for_each(|failure| {
                    collector.judge(Origin::of_server(server_run.server), Subject::Failure(failure))
                });
            }
        }
        results
    }

    fn in_lanes(&self, chosen: &[usize]) -> Vec<LaneResult> {
        let is_serial = self.pace.max_failures.is_some() || self.plan.suite.restart_policy != RestartPolicy::Run;
        if self.pace.lanes == 1 || is_serial {
            return vec![block_on(self.lane(chosen))];
        }
        // A server that we start on a port cannot be started twice.
        let has_port = |server: usize| {
            self.endpoints[server].is_some_and(|endpoint| endpoint.launch.is_some() && endpoint.remote.is_some())
        };
        let mut lanes: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        for (index, group) in chosen.iter().zip(shards::groups(&self.plan.suite.tests, chosen, has_port)) {
            lanes.entry(group % self.pace.lanes).or_default().push(*index);
        }
        std::thread::scope(|scope| {
            let threads: Vec<_> =
                lanes.values().map(|tests| threads::spawn(scope, || block_on(self.lane(tests)))).collect();
            threads.into_iter().map(threads::join).collect()
        })
    }

    async fn lane(&self, chosen: &[usize]) -> LaneResult {
        let suite = self.plan.suite;
        let mut connections: BTreeMap<usize, Connection<'_>> = BTreeMap::new();
        let mut captures: HashMap<usize, Captured> = HashMap::new();
        let (mut results, mut last_file) = (Vec::with_capacity(chosen.len()), None);
        let (mut failed, mut skipped) = (HashSet::new(), HashSet::new());
        for (index, test) in chosen.iter().map(|index| (*index, &suite.tests[*index])) {
            let Some(endpoint) = self.endpoints[test.server] else { continue };
            let lacking = test
                .needs
                .iter()
                .find(|need| captures.get(&need.from).is_none_or(|captured| !captured.contains_key(&need.name)));
            let skip = match lacking {
                _ if Stop::is_signalled() && !results.is_empty() => Some("the run was interrupted".to_owned()),
                _ if self.pace.max_failures.is_some_and(|most| failed.len() >= most) => {
                    Some("an earlier test failed, and the run was to stop at that".to_owned())
                }
                _ if !test.changes.is_empty() && self.plan.upstreams.is_recording() => {
                    Some("`--record` changes no reply".to_owned())
                }
                Some(need) => Some(format!("`{}` did not capture `{}`", suite.tests[need.from].name, need.name)),
                None => None,
            };
            if let Some(reason) = skip {
                let is_unexplained = |need: &Need| !failed.contains(&need.from) && !skipped.contains(&need.from);
                results.push((
                    index,
                    if lacking.is_some_and(is_unexplained) { Ran::Starved(reason) } else { Ran::Skipped(reason) },
                ));
                skipped.insert(index);
                continue;
            }
            (self.plan.progress)(&test.name);
            let is_new_file = last_file.replace(&test.location.file) != Some(&test.location.file);
            if suite.restart_policy == RestartPolicy::Test
                || (suite.restart_policy == RestartPolicy::File && is_new_file)
            {
                futures::future::join_all(connections.values_mut().map(|connection| connection.disconnect(true))).await;
            }
            let upstream = self.plan.upstreams.of(&suite.servers[test.server]);
            let connection = connections.entry(test.server).or_insert_with(|| Connection::new(endpoint, upstream));
            connection.turn = index;
            let captured =
                test.needs.iter().map(|need| (need.name.clone(), captures[&need.from][&need.name].clone())).collect();
            let (mut judged, calls) = self.attempts(index, connection, &captured).await;
            if judged.failure.is_some()
                || judged.batch.findings.iter().any(|finding| suite.policy.fail_on.is_reached_by(finding.level))
            {
                failed.insert(index);
            }
            if !judged.captured.is_empty() {
                captures.insert(index, std::mem::take(&mut judged.captured));
            }
            results.push((index, Ran::Called { judged: Box::new(Judged { http: Vec::new(), ..judged }), calls }));
        }
        let infos =
            connections.into_iter().map(|(server, connection)| async move { (server, connection.finish().await) });
        (results, futures::future::join_all(infos).await.into_iter().collect())
    }

    fn terms<'r>(&'r self, test: &'r Test, captured: &'r Captured) -> CallJudge<'r> {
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

    /// Returns the last attempt, and how many there were.
    async fn attempts(&self, index: usize, connection: &mut Connection<'_>, captured: &Captured) -> (Judged, usize) {
        let test = &self.plan.suite.tests[index];
        let arguments = if test.arguments_have_captures {
            Cow::Owned(template::fill(&test.arguments, captured))
        } else {
            Cow::Borrowed(&test.arguments)
        };
        let terms = self.terms(test, captured);
        let limit = test.timeout.unwrap_or_else(|| self.plan.timeout(&self.plan.suite.servers[test.server]));
        if self.is_given_up(index) {
            return (terms.unanswered(&connection::given_up()), 1);
        }
        let make = async |connection: &mut Connection<'_>| {
            connection.changes.clone_from(&test.changes);
            let judged = connection.make(&test.tool, &arguments, limit, &terms, |_| ()).await;
            if !test.changes.is_empty() {
                // Its cache may now hold the changed reply.
                connection.disconnect(true).await;
            }
            judged
        };
        let (was_open, mut judged, mut calls) = (connection.is_open(), make(connection).await, 1);
        let is_cached = judged.failure.is_none() && judged.http.iter().all(|served| served.changes.is_empty());
        if was_open && is_cached && !test.changes.is_empty() {
            judged = make(connection).await;
        }
        for _ in 0..test.retries.unwrap_or(self.pace.retries) {
            let may_be_passing = judged.batch.has(Property::MayPassOnRetry)
                || judged.failure.is_some_and(|kind| kind != FailureKind::Interrupted);
            if !may_be_passing {
                break;
            }
            connection.allow_another_start();
            (judged, calls) = (make(connection).await, calls + 1);
        }
        if connection.died {
            let deaths = &mut self.deaths.lock().unwrap_or_else(PoisonError::into_inner)[test.server];
            deaths.push(self.turns[&index]);
            deaths.sort_unstable();
        }
        (judged, calls)
    }

    fn is_given_up(&self, index: usize) -> bool {
        let deaths = &self.deaths.lock().unwrap_or_else(PoisonError::into_inner)[self.plan.suite.tests[index].server];
        deaths
            .array_windows::<MAX_DEATHS>()
            .any(|[first, .., last]| last - first + 1 == MAX_DEATHS && *last < self.turns[&index])
    }

    fn record(
        &self,
        test: &Test,
        ran: Option<Ran>,
        server_run: &mut ServerRun<'_>,
        collector: &mut Collector,
    ) -> TestRecord {
        let [name, server, tool] = [&test.name, &server_run.server.name, &test.tool].map(Text::from);
        let record = TestRecord { name, server, tool, location: Some(test.location.clone()), ..TestRecord::default() };
        match ran {
            None => record,
            Some(Ran::Starved(reason)) => {
                let origin = Origin { location: Some(&test.location), ..Origin::of_server(server_run.server) };
                collector.judge(origin, Subject::Unrun(&format!("the test `{}` could not run: {reason}", test.name)));
                self.record(test, Some(Ran::Skipped(reason)), server_run, collector)
            }
            Some(Ran::Skipped(reason)) => {
                collector.outcome.scope.is_partial = true;
                TestRecord { reason: Some(reason.into()), ..record }
            }
            Some(Ran::Called { judged, calls }) => {
                let has_recovered =
                    calls > 1 && judged.failure.is_none() && !judged.batch.has(Property::MayPassOnRetry);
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
}
