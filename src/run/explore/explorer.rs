//! The order of the generated calls to one server, each chosen in the light of earlier results.
//!
//! Discovery calls every tool until it succeeds, which fills the pool of known values. Then the pool is closed, and
//! boundaries and variation follow. Readers go in waves, whose results count only once the wave is over, so that they
//! can share lanes.

use std::collections::VecDeque;

use indexmap::IndexSet;
use serde_json::Value;
use tracing::info;

use super::caller::ToolCaller;
use super::context::ExploreContext;
use super::replay::KnownCall;
use super::tool_state::{Fault, GeneratedCall, ToolState};
use super::vary::{self, Part};
use super::{escaping, no_arguments};
use crate::base::json::{self, Node};
use crate::config::{Selection, Vary, changed_reply, write};
use crate::expect::template::Captured;
use crate::generate::{self, Role};
use crate::model::{ReplyEdit, Status};
use crate::run::executor::{Executor, Lane, Phase};

/// Writers take part in the first rounds. The others last as long as they unlock readers.
const WRITING_ROUNDS: usize = 3;
const ROUNDS: usize = 8;

pub struct Explorer<'r, 'a> {
    executor: &'r mut Executor<'a>,
    pub context: ExploreContext<'a>,
    pub tools: Vec<ToolState>,
    /// Every call but those of variation, in the order in which they came to count.
    pub log: Vec<GeneratedCall>,
    /// The tools that may have changed the server's state.
    writers: IndexSet<String>,
    /// The recorded calls that are still to be made.
    recorded: VecDeque<KnownCall<'a>>,
}

/// The places of tools in the server's list, in the order in which they are called.
#[derive(Default)]
struct Order {
    /// The readers that need no argument.
    listers: Vec<usize>,
    getters: Vec<usize>,
    writers: Vec<usize>,
}

/// What one tool does in one turn.
#[derive(Clone, Copy)]
enum Step {
    Discover,
    TryBoundaries,
    TryEscaping,
    CallAfresh,
    Vary(Part),
}

impl<'r, 'a> Explorer<'r, 'a> {
    pub fn new(executor: &'r mut Executor<'a>, context: ExploreContext<'a>, tools: Vec<ToolState>) -> Self {
        let recorded = KnownCall::recorded(&context);
        Self { executor, context, tools, log: Vec::new(), writers: IndexSet::new(), recorded }
    }

    /// All tools take part in discovery, so that a tool gets the same calls whichever others are `wanted`.
    pub async fn run(&mut self, selection: Option<&Selection>, wanted: &[usize]) {
        for state in self.tools.iter().filter(|state| !self.context.generator.policy.may_call(&state.tool)) {
            info!("{} is not called: it is disabled, or neither marked read-only nor allowed", state.tool.name);
        }
        let all = self.order(&Vec::from_iter(0..self.tools.len()));
        self.discovery(&all, KnownCall::starting_points(&self.context, selection)).await;
        self.context.is_learning = false;
        let wanted = self.order(wanted);
        self.boundaries(&wanted).await;
        self.replay_recording().await;
        for state in &mut self.tools {
            state.lacks_recorded_calls = self.recorded.iter().any(|call| call.tool == state.tool.name);
        }
        if self.context.upstream().is_some_and(|upstream| upstream.is_in_closed_sandbox())
            && !self.context.settings.is_observing
        {
            self.wave(&[&wanted.listers[..], &wanted.getters, &wanted.writers].concat(), Step::TryEscaping).await;
        }
        if self.context.settings.vary != Vary::None {
            let mut repeatable = [wanted.listers, wanted.getters, wanted.writers].concat();
            repeatable.retain(|index| self.context.generator.policy.may_replay(&self.tools[*index].tool));
            self.variation(&repeatable).await;
        }
    }

    fn order(&self, tools: &[usize]) -> Order {
        let rank = |index: &usize| (self.tools[*index].role, generate::required_count(&self.tools[*index].tool));
        let mut allowed = tools.to_vec();
        allowed.retain(|index| self.context.generator.policy.may_call(&self.tools[*index].tool));
        allowed.sort_by_key(rank);
        let mut order = Order::default();
        for index in allowed {
            match rank(&index) {
                (Role::Reader, 0) => order.listers.push(index),
                (Role::Reader, _) => order.getters.push(index),
                _ => order.writers.push(index),
            }
        }
        order
    }

    async fn discovery(&mut self, order: &Order, starting_points: VecDeque<KnownCall<'a>>) {
        self.replay_recording().await;
        // Before anything is made, since a list may be empty only then.
        self.wave(&order.listers, Step::Discover).await;
        self.replay_recording().await;
        // No writer comes before the readers have shown whether requests reach the stand-in.
        if self.context.is_stand_in_idle() && !order.writers.is_empty() {
            self.wave(&order.getters, Step::Discover).await;
        }
        self.replay(starting_points).await;
        for round in 0..ROUNDS {
            let (written, unlocked) = (self.writers.len(), self.unlocked());
            self.wave(&order.listers, Step::Discover).await;
            self.wave(&order.getters, Step::Discover).await;
            for index in &order.writers {
                if round < WRITING_ROUNDS && self.tools[*index].role != Role::Deleter {
                    self.wave(&[*index], Step::Discover).await;
                }
            }
            self.replay_recording().await;
            self.context.epoch += usize::from(self.writers.len() > written);
            if round + 1 >= WRITING_ROUNDS && self.unlocked() == unlocked {
                break;
            }
        }
    }

    fn unlocked(&self) -> usize {
        self.tools.iter().filter(|state| state.base.is_some()).count()
    }

    /// Deleters get their first call only now, when no other tool needs what was made.
    async fn boundaries(&mut self, order: &Order) {
        self.wave(&[&order.listers[..], &order.getters].concat(), Step::TryBoundaries).await;
        for index in &order.writers {
            if self.tools[*index].role == Role::Deleter {
                self.wave(&[*index], Step::Discover).await;
                self.replay_recording().await;
            }
            self.wave(&[*index], Step::TryBoundaries).await;
        }
    }

    /// It comes last, since a server may keep a changed reply and use it in other calls.
    async fn variation(&mut self, order: &[usize]) {
        let passed = |tools: &[ToolState], test: fn(&ToolState) -> bool| -> Vec<usize> {
            let is_due = |state: &ToolState| state.record.status == Status::Passed && test(state);
            order.iter().copied().filter(|index| is_due(&tools[*index])).collect()
        };
        self.wave(&passed(&self.tools, |state| state.variation.has_requests()), Step::Vary(Part::Body)).await;
        if self.tools.iter().any(|state| state.variation.is_caching) {
            let spared = passed(&self.tools, |state| state.role == Role::Reader && !state.variation.has_requests());
            self.wave(&spared, Step::CallAfresh).await;
            self.wave(&spared, Step::Vary(Part::Body)).await;
        }
        // One at a time, so that the same tool is the first to retry a status in any number of lanes.
        for index in
            passed(&self.tools, |state| state.variation.has_requests() || state.variation.with_no_file.is_some())
        {
            self.wave(&[index], Step::Vary(Part::Status)).await;
        }
    }

    async fn replay_recording(&mut self) {
        let calls = std::mem::take(&mut self.recorded);
        self.recorded = self.replay(calls).await;
    }

    /// Makes any known calls in their order, and returns those that the write policy does not let through yet.
    async fn replay(&mut self, mut calls: VecDeque<KnownCall<'a>>) -> VecDeque<KnownCall<'a>> {
        let (mut waiting, mut captured) = (VecDeque::<(usize, KnownCall<'a>)>::new(), Captured::new());
        while let Some(call) = calls.pop_front() {
            let (generator, is_recorded) = (&self.context.generator, call.phase == Phase::Recording);
            let is_it = |state: &ToolState| state.tool.name == call.tool && generator.policy.may_call(&state.tool);
            let (Some(index), Some(arguments)) = (self.tools.iter().position(is_it), call.arguments(&captured)) else {
                continue;
            };
            let state = &mut self.tools[index];
            if is_recorded && !generator.policy.may_replay(&state.tool) {
                waiting.push_back((index, call));
                continue;
            }
            let arguments = generator.obeying(&state.tool, arguments);
            // Only a call can capture or use up a recorded reply, and the tool may have had this one already.
            state.tried.remove(&state.attempt(self.context.epoch, &arguments));
            state.is_obstructed &= !is_recorded;
            let capture = |result: Node<'_>| {
                if let Some(test) = call.test {
                    captured.extend(test.expectation.capture(result));
                }
            };
            let (context, turn) = (&self.context, self.executor.reserve_turns(1));
            let make = async |lane: &mut Lane<'a>| {
                ToolCaller { context, lane, state }.try_once(call.phase, &arguments, capture).await
            };
            self.executor.first_lane().take_turn(turn, make).await;
            self.context.epoch += usize::from(!is_recorded && self.tools[index].role != Role::Reader);
            self.settle(index);
            if waiting.iter().any(|(index, _)| self.context.generator.policy.may_replay(&self.tools[*index].tool)) {
                calls = waiting.drain(..).map(|(_, call)| call).chain(calls).collect();
            }
        }
        waiting.into_iter().map(|(_, call)| call).collect()
    }

    /// Takes each of the tools a step further. Once something is written, only the first lane has that state.
    async fn wave(&mut self, tools: &[usize], step: Step) {
        let context = &self.context;
        // In a sandbox the state is the lane's own, and a call that failed may have changed it too.
        let may_have_written = |state: &ToolState| state.role != Role::Reader && state.calls > 0;
        let has_state =
            !self.writers.is_empty() || (context.is_in_closed_sandbox() && self.tools.iter().any(may_have_written));
        let lanes = if has_state { 1 } else { context.lanes() };
        let mut states: Vec<Option<&mut ToolState>> = self.tools.iter_mut().map(Some).collect();
        let turns = self.executor.reserve_turns(tools.len())..;
        let jobs = tools.iter().filter_map(|index| states[*index].take()).zip(turns).collect();
        let work = async |lane: &mut Lane<'a>, (state, turn): (&mut ToolState, usize)| {
            lane.take_turn(turn, async |lane| step.take(ToolCaller { context, lane, state }).await).await;
        };
        self.executor.share(jobs, lanes, Some(context.target), work).await;
        for index in tools {
            self.settle(*index);
        }
    }

    /// Lets the calls that a tool has had since the last time count.
    fn settle(&mut self, index: usize) {
        let (upstream, is_idle) = (self.context.upstream(), self.context.is_stand_in_idle());
        self.context.generator.policy.note_stand_in(is_idle);
        for (mut call, lesson) in std::mem::take(&mut self.tools[index].unsettled) {
            let (arguments, judged) = (&call.record.arguments, &mut call.record.judged);
            let wrote_to_stand_in = upstream.is_some_and(|upstream| upstream.has_taken_write(&call.record.http));
            self.context.generator.policy.note_call(&call.tool, judged.got_through(), wrote_to_stand_in);
            if let Some(error) = judged.usage.as_ref().and_then(|usage| usage.error.as_ref())
                && self.context.is_learning
            {
                self.context.generator.learn_from_error(&call.tool, arguments, error);
            }
            if let Some(lesson) = lesson {
                self.context.generator.learn(&call.tool, lesson, self.log.len());
            }
            let test = (call.is_faulty && call.was_sent).then(|| self.as_test(&call.tool.name, arguments, &[]));
            let state = &mut self.tools[index];
            state.usages.extend(judged.usage.take());
            state.faults.push(Fault {
                batch: std::mem::take(&mut judged.batch),
                size: arguments.to_string().len(),
                test,
            });
            if judged.is_success && state.role != Role::Reader {
                self.writers.insert(call.tool.name.clone());
            }
            self.log.push(call);
        }
        for (arguments, changes, batch) in std::mem::take(&mut self.tools[index].variation.unsettled) {
            let test = Some(self.as_test(&self.tools[index].tool.name, &arguments, &changes));
            // A call that shows the same with no change is the better example.
            self.tools[index].faults.push(Fault { batch, size: usize::MAX, test });
        }
    }

    /// The call as a test to paste into a suite.
    fn as_test(&self, tool: &str, arguments: &Value, changes: &[ReplyEdit]) -> String {
        let server = (self.context.plan.suite.servers.len() > 1).then_some(self.context.target.server.name.as_str());
        let name = match changes {
            [] => format!("{tool} conforms"),
            // The first may only put a mended reply in the place of the file's.
            [whole, first, ..] if whole.edit.pointer() == Some("") => {
                format!("{tool} copes with {}", first.edit.words())
            }
            [first, ..] => format!("{tool} copes with {}", first.edit.words()),
        };
        let (mut test, mut history) = (write::test(&name, server, tool), String::new());
        test.insert("args".into(), write::literal(arguments));
        if !changes.is_empty() {
            test.insert("upstream".into(), changed_reply::written(changes));
        } else if !self.writers.is_empty() {
            let writers = Vec::from_iter(self.writers.iter().map(String::as_str)).join(", ");
            history = format!("# after calls of {}\n", json::cut(&writers.replace(char::is_control, " "), 200));
        }
        if self.context.is_offline_part {
            history += "# made in the sandbox; a run without `--offline` makes it for real\n";
        }
        history + &write::yaml(&vec![Value::Object(test)].into(), 0)
    }
}

impl Step {
    async fn take(self, mut caller: ToolCaller<'_, '_>) {
        match self {
            Self::Discover => caller.discover().await,
            Self::TryBoundaries => {
                no_arguments::try_once(&mut caller).await;
                caller.try_boundaries().await;
            }
            Self::TryEscaping => escaping::try_ids(&mut caller).await,
            Self::CallAfresh => vary::call_afresh(&mut caller).await,
            Self::Vary(part) => vary::vary(&mut caller, part).await,
        }
    }
}
