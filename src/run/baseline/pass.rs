//! One start of a server, on which a list of calls is made in order.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;
use std::time::Duration;

use serde_json::Value;

use crate::baseline::{Call, Calls, Machine, Request, capture, marks, view};
use crate::config::Target;
use crate::expect::template::Captured;
use crate::generate::{ArgumentGenerator, Lesson};
use crate::judge::{CallJudge, Origin, ServerInfo};
use crate::locate::Repository;
use crate::model::{Catalog, Failure, FailureKind, ReplyEdit, Tool};
use crate::run::executor::{CallRecord, Executor, Lane, Phase, PlannedCall, Repeats};
use crate::run::explore;
use crate::run::plan::Plan;
use crate::run::stop::Stop;
use crate::upstream::Playback;

/// A tool that retries a changed reply for longer would slow down every later run.
const LIMIT_ON_A_CHANGE: Duration = Duration::from_secs(3);

/// A call to make.
#[derive(Clone, Default)]
pub struct Step {
    pub call: Call,
    /// It has no replies yet, so the upstream files give them, with these changes.
    pub is_new: bool,
    pub changes: Vec<ReplyEdit>,
}

pub enum Made {
    /// The call as it went this time, with nothing masked.
    Sample(Box<(Call, CallRecord)>),
    /// The write policy would not send it, or one that it depends on.
    Withheld,
    /// Its tool is gone or hangs, or a call that it depends on has failed.
    Moot,
}

#[derive(Default)]
pub struct Pass {
    /// One for each step.
    pub made: Vec<Made>,
    pub other_requests: Vec<Request>,
    pub catalog: Catalog,
}

#[derive(Clone, Default)]
pub struct Twist {
    pub only_readers: bool,
    /// A write that now fails is reported, and what follows from that is not.
    pub stops_at_lost_write: bool,
    pub failing_hosts: BTreeSet<String>,
    /// The calls with these numbers have timed out before.
    pub left_out: HashSet<usize>,
    /// The learned replies of the calls with these numbers are mended, if those fail on them.
    pub mended: HashSet<usize>,
}

pub struct Player<'a> {
    pub plan: &'a Plan<'a>,
    pub target: Target<'a>,
    pub checkout: PathBuf,
    pub machine: Machine,
}

/// What the calls so far mean for the next.
#[derive(Default)]
struct History {
    generator: ArgumentGenerator,
    /// By the numbers of the calls.
    results: HashMap<usize, Value>,
    withheld: HashSet<usize>,
    has_withheld_write: bool,
    has_lost_write: bool,
    hanging: HashSet<String>,
}

impl Step {
    pub fn kept(call: &Call) -> Self {
        Self { call: call.clone(), ..Self::default() }
    }
}

impl Made {
    pub fn sample(&self) -> Option<&(Call, CallRecord)> {
        if let Self::Sample(sample) = self { Some(sample) } else { None }
    }

    /// `None` unless the server replied.
    pub fn call(&self) -> Option<&Call> {
        self.sample().filter(|(_, record)| record.reply.is_some()).map(|(call, _)| call)
    }
}

impl<'a> Player<'a> {
    pub fn new(plan: &'a Plan<'a>, target: Target<'a>) -> Self {
        let checkout = Repository::around(plan.suite.path.as_deref()).root;
        Self { plan, target, machine: Machine::new(&checkout), checkout }
    }

    /// `kept` answers what the steps' own requests do not. The failure is that of the start.
    pub fn play(&self, kept: &Calls, steps: &[Step], twist: &Twist) -> Result<Pass, Failure> {
        self.play_and_list(kept, steps, twist).0
    }

    /// With what was learned of the server apart from its calls.
    pub fn play_and_list(&self, kept: &Calls, steps: &[Step], twist: &Twist) -> (Result<Pass, Failure>, ServerInfo) {
        let (pass, mut infos) =
            Executor::run(self.plan.upstreams, async |executor| self.on(executor, kept, steps, twist).await);
        let pass = if Stop::is_signalled() { Err(Stop::interruption()) } else { pass };
        (pass, infos.remove(&self.target.index).unwrap_or_default())
    }

    async fn on(
        &self,
        executor: &mut Executor<'a>,
        kept: &Calls,
        steps: &[Step],
        twist: &Twist,
    ) -> Result<Pass, Failure> {
        let connection = executor.first_lane().connection(self.target);
        connection.play_back(Playback::new(kept, self.machine.clone(), twist.failing_hosts.clone())).await?;
        connection.ready(None).await?;
        let mut pass = Pass { catalog: connection.catalog.clone(), ..Pass::default() };
        let tools: Vec<&Tool> = pass.catalog.values().map(AsRef::as_ref).collect();
        let generator = explore::generator_for(self.plan, &self.plan.settings.baseline_calls, self.target, &tools);
        let generator = generator.map_err(|error| Failure::new(FailureKind::Start, error.message))?;
        let mut history = History { generator, ..History::default() };
        for step in steps {
            let (call, turn) = (&step.call, executor.reserve_turns(1));
            let make = async |lane: &mut Lane<'a>| match lane.connection(self.target).catalog.get(&call.tool).cloned() {
                Some(tool) if twist.only_readers && !tool.declaration.is_read_only() => Made::Moot,
                Some(tool) if !twist.left_out.contains(&call.number) => {
                    self.make(lane, step, &tool, twist, &mut history).await
                }
                _ => Made::Moot,
            };
            let made = executor.first_lane().take_turn(turn, make).await;
            let is_reader = pass.catalog.get(&call.tool).is_some_and(|tool| tool.declaration.is_read_only());
            let was_to_write = !is_reader && !call.fails && !step.is_new;
            match made.sample() {
                Some((live, _)) if !live.fails => _ = history.results.insert(call.number, live.result.clone()),
                None if matches!(made, Made::Withheld) => {
                    history.withheld.insert(call.number);
                    history.has_withheld_write |= was_to_write;
                }
                _ => history.has_lost_write |= was_to_write && call.requests.is_empty() && twist.stops_at_lost_write,
            }
            pass.made.push(made);
        }
        let others = executor.first_lane().connection(self.target).take_other_requests();
        pass.other_requests = others.iter().filter_map(capture::of_exchange).collect();
        Ok(pass)
    }

    async fn make(&self, lane: &mut Lane<'a>, step: &Step, tool: &Tool, twist: &Twist, history: &mut History) -> Made {
        let (call, server) = (&step.call, self.target.server);
        let lacks_withheld = call.takes.values().any(|link| history.withheld.contains(&link.call));
        if lacks_withheld || (call.after_writes && history.has_withheld_write) {
            return Made::Withheld;
        }
        let is_moot = history.hanging.contains(&call.tool) || (call.after_writes && history.has_lost_write);
        let Some(arguments) = self.arguments(call, tool, history).filter(|_| !is_moot && !Stop::is_signalled()) else {
            return Made::Moot;
        };
        if !history.generator.would_send(tool, &arguments) {
            return Made::Withheld;
        }
        (self.plan.progress)(&call.tool);
        let judge = CallJudge {
            expectation: None,
            captured: &Captured::new(),
            policy: &self.plan.suite.policy,
            recorded: None,
            origin: Origin { tool: Some(&tool.name), location: call.line.as_ref(), ..Origin::of_server(server) },
        };
        let mut limit = self.plan.settings.timeout(self.target.index);
        if !step.changes.is_empty() {
            limit = limit.min(LIMIT_ON_A_CHANGE);
        }
        let repeats = if !twist.mended.contains(&call.number) {
            Repeats::Never
        } else if history.generator.policy.may_replay(tool) {
            Repeats::Allowed(None)
        } else {
            Repeats::IfHarmless
        };
        let (phase, changes) = (Phase::Baseline, &step.changes[..]);
        let planned =
            PlannedCall { phase, tool: &tool.name, arguments: &arguments, changes, limit, repeats, judge: &judge };
        let mut lesson = None;
        let is_restricted = !self.plan.upstreams.is_in_closed_sandbox(server);
        lane.connection(self.target).expect(if step.is_new { None } else { Some(&call.requests) });
        let record = lane
            .make(self.target, planned, |call| {
                if let Some(result) = call.result().filter(|_| is_restricted && call.has_data()) {
                    lesson = Some(Lesson::of(tool, &arguments, result).behind(call.http, call.recorded));
                }
            })
            .await;
        lane.connection(self.target).expect(Some(&[]));

        if let Some(upstream) = self.plan.upstreams.of(server) {
            let policy = &mut history.generator.policy;
            policy.note_stand_in(upstream.is_idle());
            policy.note_call(tool, record.judged.got_through(), upstream.has_taken_write(&record.http));
        }
        if let Some(lesson) = lesson {
            history.generator.learn(tool, lesson, call.number);
        }
        if record.judged.failure == Some(FailureKind::Timeout) {
            if !step.is_new {
                history.hanging.insert(call.tool.clone());
            }
            // It may go on trying, and those requests would be taken for another call's.
            lane.connection(self.target).disconnect(false).await;
        }
        let live = Call { number: call.number, api: call.api.clone(), ..self.sample(&call.tool, &record) };
        Made::Sample(Box::new((live, record)))
    }

    /// `None` if a value that it takes from an earlier result, or a secret, is missing.
    fn arguments(&self, call: &Call, tool: &Tool, history: &History) -> Option<Value> {
        let mut arguments = call.arguments.clone();
        for (at, link) in &call.takes {
            let place = arguments.pointer_mut(at)?;
            *place = link.follow(history.results.get(&link.call)?, place)?;
        }
        self.machine.localise(&mut arguments);
        if marks::is_incomplete(&arguments) {
            arguments = history.generator.obeying(tool, arguments);
        }
        if marks::is_incomplete(&arguments) { None } else { Some(arguments) }
    }

    /// A call that was made, in the form in which it is compared.
    pub fn sample(&self, tool: &str, record: &CallRecord) -> Call {
        let reply = record.reply.as_ref().and_then(|reply| {
            Some(crate::base::json::Document::of_well_formed(reply, &mut Vec::new()).ok()?.root().to_value())
        });
        let result = match (reply, record.judged.failure) {
            (Some(reply), _) => view::of_reply(&reply),
            (None, Some(kind)) => view::of_failure(&format!("no reply ({})", kind.name())),
            (None, None) => view::of_failure("a reply that is too large, or cannot be read"),
        };
        let mut call = Call {
            tool: tool.to_owned(),
            arguments: record.arguments.clone(),
            requests: record.http.iter().filter_map(capture::of_exchange).collect(),
            fails: !record.judged.is_success,
            lacks_reply: record.judged.lacks_reply && record.reply.is_none(),
            result,
            ..Call::default()
        };
        self.machine.generalise(&mut call);
        call
    }
}
