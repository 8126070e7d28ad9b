//! The order of the calls that `check` makes to one server, each chosen in the light of earlier results.
//!
//! First every tool is called until it succeeds, which fills the pool of known values. Then the
//! pool is closed and each tool's corners are tried. Every shard does all of the first part, so
//! that a tool gets the same calls in whichever shard it lies.
//!
//! Readers go in waves, whose results count only once the wave is over. So they can share lanes.

use std::cell::RefCell;

use futures::future::join_all;
use indexmap::IndexSet;
use serde_json::Value;

use super::Made;
use super::course::Course;
use super::lane::Lane;
use super::probe::{Attempt, Probe};
use super::vary::{Fault, Part, Vary};
use crate::base::json::{self, Node};
use crate::config::{changed_reply, write};
use crate::expect::template::{self, Captured};
use crate::generate::{self, Role};
use crate::judge::{Collector, ServerInfo, Usage};
use crate::model::{ReplyEdit, Status};
use crate::upstream::Upstream;

/// Writers take part in the first rounds. The others last as long as they unlock readers.
const WRITING_ROUNDS: usize = 3;
const ROUNDS: usize = 8;

pub struct Explorer<'a> {
    pub course: Course<'a>,
    /// The first is the one that may hold the server's state.
    lanes: Vec<Lane<'a>>,
    collector: &'a mut Collector,
    pub probes: Vec<Probe>,
    pub made: Vec<Made>,
    pub usages: Vec<Usage>,
    /// The tools that may have changed the server's state.
    writers: IndexSet<String>,
    /// The recorded calls that are still to be made.
    recorded: Vec<(&'a str, &'a Value)>,
    /// How many tools have had a turn in a wave.
    turns: usize,
}

#[derive(Clone, Copy)]
enum Step {
    Discover,
    Corners,
    Afresh,
    Vary(Part),
}

impl<'a> Explorer<'a> {
    pub fn new(course: Course<'a>, lanes: Vec<Lane<'a>>, probes: Vec<Probe>, collector: &'a mut Collector) -> Self {
        let recorded = course.upstream().into_iter().flat_map(Upstream::recorded_calls).collect();
        Self {
            course,
            lanes,
            collector,
            probes,
            made: Vec::new(),
            usages: Vec::new(),
            writers: IndexSet::new(),
            recorded,
            turns: 0,
        }
    }

    pub async fn run(&mut self, server_index: usize) {
        let mut order: Vec<usize> = (0..self.probes.len()).filter(|index| self.probes[*index].is_allowed).collect();
        order.sort_by_key(|index| (self.probes[*index].role, generate::required_count(&self.probes[*index].tool)));
        let (readers, mut writers): (Vec<usize>, Vec<usize>) =
            order.iter().partition(|index| self.probes[**index].role == Role::Reader);
        let (mut listers, mut getters): (Vec<usize>, Vec<usize>) =
            readers.iter().partition(|index| generate::required_count(&self.probes[**index].tool) == 0);

        self.follow_recording().await;
        // Before anything is made, since a list may be empty only then.
        self.wave(&listers, Step::Discover).await;
        self.follow_recording().await;
        self.follow_suite(server_index).await;
        for round in 0..ROUNDS {
            let (written, unlocked) = (self.writers.len(), self.unlocked());
            self.wave(&listers, Step::Discover).await;
            self.wave(&getters, Step::Discover).await;
            for index in writers.iter().filter(|_| round < WRITING_ROUNDS) {
                if self.probes[*index].role != Role::Deleter {
                    self.wave(&[*index], Step::Discover).await;
                }
            }
            self.follow_recording().await;
            self.course.epoch += usize::from(self.writers.len() > written);
            if round + 1 >= WRITING_ROUNDS && self.unlocked() == unlocked {
                break;
            }
        }
        self.course.is_learning = false;
        listers.append(&mut getters);
        for tools in [&mut listers, &mut writers] {
            tools.retain(|index| self.probes[*index].is_ours);
        }
        self.wave(&listers, Step::Corners).await;
        for index in writers {
            if self.probes[index].role == Role::Deleter {
                self.wave(&[index], Step::Discover).await;
                self.follow_recording().await;
            }
            self.wave(&[index], Step::Corners).await;
        }
        if self.course.settings.vary != Vary::None {
            self.vary(&order).await;
        }
    }

    /// It comes last, since a server may keep a changed reply and use it in other calls.
    async fn vary(&mut self, order: &[usize]) {
        let chosen = |probes: &[Probe], test: &dyn Fn(&Probe) -> bool| -> Vec<usize> {
            let is_due = |probe: &Probe| probe.is_ours && probe.record.status == Status::Passed && test(probe);
            order.iter().copied().filter(|index| is_due(&probes[*index])).collect()
        };
        self.wave(&chosen(&self.probes, &|probe| probe.varied.has_requests()), Step::Vary(Part::Body)).await;
        if self.probes.iter().any(|probe| probe.varied.is_caching) {
            let spared = chosen(&self.probes, &|probe| probe.role == Role::Reader && !probe.varied.has_requests());
            self.wave(&spared, Step::Afresh).await;
            self.wave(&spared, Step::Vary(Part::Body)).await;
        }
        // One at a time, so that the same tool is the first to retry a status in any number of lanes.
        for index in chosen(&self.probes, &|probe| probe.varied.has_requests()) {
            self.wave(&[index], Step::Vary(Part::Status)).await;
        }
    }

    fn unlocked(&self) -> usize {
        self.probes.iter().filter(|probe| probe.base.is_some()).count()
    }

    /// Makes the recorded calls again, in their order. Those of a writer name real things, so they wait
    /// until the server's requests have been seen to end at the stand-in.
    async fn follow_recording(&mut self) {
        let mut waiting = Vec::new();
        let mut calls = std::mem::take(&mut self.recorded).into_iter();
        while let Some((tool, arguments)) = calls.next() {
            let Some(index) = self.probes.iter().position(|probe| probe.tool.name == tool && probe.is_allowed) else {
                continue;
            };
            let probe = &mut self.probes[index];
            let is_safe = || self.course.upstream().is_some_and(Upstream::is_standing_in);
            if probe.role != Role::Reader && !is_safe() {
                waiting.push((tool, arguments));
                continue;
            }
            let arguments = self.course.generator.obeying(&probe.tool, arguments.clone());
            probe.tried.remove(&probe.attempt(self.course.epoch, &arguments));
            probe.is_obstructed = false;
            self.lanes[0].try_once(&self.course, probe, arguments, None).await;
            if is_safe() && !waiting.is_empty() {
                calls = waiting.drain(..).chain(calls).collect::<Vec<_>>().into_iter();
            }
            self.settle(index);
        }
        self.recorded = waiting;
    }

    /// The suite's tests are starting points. Their tools need leave like any other.
    async fn follow_suite(&mut self, server_index: usize) {
        let mut captured = Captured::new();
        let all = &self.course.plan.suite.tests;
        let chosen: Vec<usize> =
            self.course.settings.after.map_or_else(|| (0..all.len()).collect(), |after| after.to_run().collect());
        let tests = chosen.into_iter().map(|index| &all[index]);
        for test in
            tests.filter(|test| test.server == server_index && test.skip.is_none() && !test.expectation.wants_error())
        {
            let index = self.probes.iter().position(|probe| probe.tool.name == test.tool && probe.is_allowed);
            let Some(index) = index.filter(|_| test.needs.iter().all(|need| captured.contains_key(&need.name))) else {
                continue;
            };
            let probe = &mut self.probes[index];
            let arguments = if test.arguments_have_captures {
                template::fill(&test.arguments, &captured)
            } else {
                test.arguments.clone()
            };
            let arguments = self.course.generator.obeying(&probe.tool, arguments);
            // Only a call can capture, and its tool may have had this one already.
            probe.tried.remove(&probe.attempt(self.course.epoch, &arguments));
            let mut capture = |result: Node<'_>| captured.extend(test.expectation.capture(result));
            self.lanes[0].try_once(&self.course, probe, arguments, Some(&mut capture)).await;
            self.course.epoch += usize::from(probe.role != Role::Reader);
            self.settle(index);
        }
    }

    /// Takes each of the tools a step further. Once something is written, only the first lane has that state.
    async fn wave(&mut self, tools: &[usize], step: Step) {
        let mut probes: Vec<Option<&mut Probe>> = self.probes.iter_mut().map(Some).collect();
        let (queue, course) =
            (RefCell::new(tools.iter().filter_map(|index| probes[*index].take()).zip(self.turns + 1..)), &self.course);
        let work = async |lane: &mut Lane<'_>, is_last_resort: bool| {
            while is_last_resort || (!lane.is_given_up() && lane.connection.ready(None).await.is_ok()) {
                let Some((probe, turn)) = queue.borrow_mut().next() else { break };
                lane.connection.turn = turn;
                match step {
                    Step::Discover => lane.discover(course, probe).await,
                    Step::Corners => lane.try_corners(course, probe).await,
                    Step::Afresh => lane.call_afresh(course, probe).await,
                    Step::Vary(part) => lane.vary(course, probe, part).await,
                }
            }
        };
        if self.writers.is_empty() && self.lanes.len().min(tools.len()) > 1 {
            join_all(self.lanes.iter_mut().take(tools.len()).map(|lane| work(lane, false))).await;
        }
        work(&mut self.lanes[0], true).await;
        self.turns += tools.len();
        self.lanes[0].connection.turn = self.turns;
        tools.iter().for_each(|index| self.settle(*index));
    }

    /// Lets the calls that a tool has had since the last time count.
    fn settle(&mut self, index: usize) {
        for Attempt { made, judged, lesson, was_sent } in std::mem::take(&mut self.probes[index].unsettled) {
            let error =
                judged.usage.as_ref().and_then(|usage| usage.error.as_ref()).filter(|_| self.course.is_learning);
            error.iter().for_each(|error| self.course.generator.learn_from_error(&made.tool, &made.arguments, error));
            lesson.into_iter().for_each(|lesson| self.course.generator.learn(&made.tool, lesson, self.made.len()));
            if self.probes[index].is_ours {
                self.usages.extend(judged.usage);
                let test = (made.is_faulty && was_sent).then(|| self.as_test(&made.tool.name, &made.arguments, &[]));
                self.collector.add_distinct(judged.batch, made.arguments.to_string().len(), test);
            }
            if made.is_success && self.probes[index].role != Role::Reader {
                self.writers.insert(made.tool.name.clone());
            }
            self.made.push(made);
        }
        self.usages.append(&mut self.probes[index].varied.usages);
        for Fault { arguments, changes, batch } in std::mem::take(&mut self.probes[index].varied.faults) {
            let test = self.as_test(&self.probes[index].tool.name, &arguments, &changes);
            // A call that shows the same with no change is the better example.
            self.collector.add_distinct(batch, usize::MAX, Some(test));
        }
    }

    /// The call as a test to paste into a suite.
    fn as_test(&self, tool: &str, arguments: &Value, changes: &[ReplyEdit]) -> String {
        let server = (self.course.plan.suite.servers.len() > 1).then_some(self.course.server.name.as_str());
        let reply = (!changes.is_empty()).then(|| changed_reply::written(changes));
        let name = match changes {
            [] => format!("{tool} conforms"),
            [first, ..] => format!("{tool} copes with {}", first.edit.words()),
        };
        let mut test = write::test(&name, server, tool);
        test.insert("args".into(), write::literal(arguments));
        test.extend(reply.map(|reply| ("upstream".into(), reply)));
        let writers: Vec<&str> = self.writers.iter().map(String::as_str).collect();
        let history = if writers.is_empty() || !changes.is_empty() {
            String::new()
        } else {
            format!("# after calls of {}\n", json::cut(&writers.join(", ").replace(char::is_control, " "), 200))
        };
        history + &write::yaml(&vec![Value::Object(test)].into(), 0)
    }

    /// Ends the connections, and joins what they have learned of the server.
    pub async fn disconnect(&mut self) -> ServerInfo {
        self.collector.outcome.scope.ran_out_of_time |= self.course.ran_out_of_time.get();
        let mut infos = join_all(self.lanes.drain(..).map(|lane| lane.connection.finish())).await.into_iter();
        let mut whole = infos.next().unwrap_or_default();
        infos.for_each(|info| whole.absorb(info));
        whole
    }
}
