//! One tool, and how far its exploration has come.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use indexmap::{IndexMap, IndexSet};
use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};

use super::context::ExploreContext;
use crate::base::Text;
use crate::base::json::pointer;
use crate::generate::{self, Borrowed, Lesson, Role};
use crate::infer::Samples;
use crate::judge::{Batch, Collector, Origin, Usage};
use crate::model::{
    AnsweredBy, HeldTo, HttpExchange, Obstacle, ReplyEdit, Status, TestRecord, Tool, ToolFilter, ToolRecord, Unchecked,
};
use crate::run::executor::CallRecord;
use crate::run::stop::Stop;
use crate::schema::coverage::Reached;

pub struct ToolState {
    pub tool: Arc<Tool>,
    pub role: Role,
    pub record: TestRecord,
    pub calls: usize,
    /// The arguments so far, each with the number of rounds in which the state had changed by then.
    pub tried: HashSet<(usize, Value)>,
    /// The arguments of its last success while values were still being learned.
    pub base: Option<Value>,
    has_findings: bool,
    /// Its error was one that no other arguments can cure.
    pub is_obstructed: bool,
    /// The write policy has kept its recorded calls from it.
    pub lacks_recorded_calls: bool,
    /// It gave a result when the baseline observed it.
    was_observed: bool,
    pub samples: Samples,
    /// The calls that do not count yet for the choice of others, each with what it has shown.
    pub unsettled: Vec<(GeneratedCall, Option<Lesson>)>,
    /// How long its success with `{}` took, if it has had one.
    pub with_empty_arguments: Option<Duration>,
    /// The pointer of each argument whose value was in a request's path, with the arguments of that call.
    pub in_paths: IndexMap<String, Value>,
    pub variation: VariationState,
    pub usages: Vec<Usage>,
    pub faults: Vec<Fault>,
    /// What [`Self::unchecked`] gave at the end of the offline part, if the tool was in one.
    unchecked_offline: Option<Option<Unchecked>>,
    /// The findings that no test can show. They come last, so that one which a test does show is the example.
    pub untestable: Vec<Batch>,
}

/// A call's record, with what the exploration knows beside it.
pub struct GeneratedCall {
    pub record: CallRecord,
    pub tool: Arc<Tool>,
    /// The arguments that came out of earlier results.
    pub borrowed: Vec<Borrowed>,
    pub reached: Option<Reached>,
    pub is_faulty: bool,
    pub was_sent: bool,
    /// If it got an error: the target and the value by which a test expects that.
    pub error: Option<(&'static str, Value)>,
}

/// The findings of one call.
pub struct Fault {
    pub batch: Batch,
    /// Of two calls that show one fault, the one with the lesser size is the better example.
    pub size: usize,
    /// The call as a test to paste into a suite.
    pub test: Option<String>,
}

#[derive(Default)]
pub struct VariationState {
    /// Successful calls, each with the requests that no earlier one made.
    pub calls: Vec<(Value, Vec<String>)>,
    /// The arguments of its first success on a reply that was made with no file. Only a failure can replace that.
    pub with_no_file: Option<Value>,
    /// Its server has to start anew to repeat a request.
    pub is_caching: bool,
    /// The cost of its repeats so far, counting a plain call as one.
    pub spent: usize,
    pub tried: usize,
    pub untried: usize,
    /// The arguments and the changes that it did not stand, which are not yet among its faults.
    pub unsettled: Vec<(Value, Vec<ReplyEdit>, Batch)>,
}

impl VariationState {
    /// Takes note of a successful call.
    pub fn note(&mut self, arguments: &Value, http: &[HttpExchange]) {
        if http.iter().any(|exchange| exchange.answered_by == AnsweredBy::NoFile) {
            self.with_no_file.get_or_insert_with(|| arguments.clone());
        }
        let is_new = |request: &String| self.calls.iter().all(|(_, known)| !known.contains(request));
        let varying = http.iter().filter(|exchange| exchange.may_vary() && is_new(&exchange.request));
        let mut requests: IndexSet<String> = varying.map(|exchange| exchange.request.clone()).collect();
        requests.sort();
        if !requests.is_empty() {
            self.calls.push((arguments.clone(), requests.into_iter().collect()));
        }
    }

    pub fn has_requests(&self) -> bool {
        !self.calls.is_empty()
    }
}

impl ToolState {
    /// `name` and `index` are those of its test in the report.
    pub fn new(context: &ExploreContext<'_>, tool: &Arc<Tool>, name: String, index: usize) -> Self {
        let server = context.target.server;
        let observed = context.plan.recorded(server).and_then(|tools| tools.get(&tool.name)?.observed.as_ref());
        Self {
            tool: tool.clone(),
            role: Role::of(tool),
            record: TestRecord {
                index,
                name: name.into(),
                server: (&server.name).into(),
                tool: (&tool.name).into(),
                location: server.location.clone(),
                ..TestRecord::default()
            },
            calls: 0,
            tried: HashSet::new(),
            base: None,
            has_findings: false,
            is_obstructed: false,
            lacks_recorded_calls: false,
            was_observed: observed.is_some_and(|observed| observed.result),
            samples: Samples::default(),
            unsettled: Vec::new(),
            with_empty_arguments: None,
            in_paths: IndexMap::new(),
            variation: VariationState::default(),
            usages: Vec::new(),
            faults: Vec::new(),
            unchecked_offline: None,
            untestable: Vec::new(),
        }
    }

    pub fn note(&mut self, context: &ExploreContext<'_>, call: GeneratedCall, lesson: Option<Lesson>) {
        let CallRecord { arguments, http, judged, .. } = &call.record;
        self.count(&call.record);
        self.has_findings |= call.is_faulty;
        self.note_paths(arguments, http);
        if judged.is_success && arguments.as_object().is_some_and(Map::is_empty) {
            self.with_empty_arguments = Some(judged.duration);
        }
        if judged.is_success {
            self.record.status = Status::Passed;
            self.variation.note(arguments, http);
            if context.is_learning || self.base.is_none() {
                self.base = Some(arguments.clone());
            }
        } else if judged.failure.is_some() {
            self.record.status = Status::Errored;
        }
        let error = judged.usage.as_ref().and_then(|usage| usage.error.as_deref());
        let obstacle = if self.base.is_none() { error.and_then(Obstacle::of) } else { None };
        self.is_obstructed = obstacle.is_some() && !generate::takes_an_address(&self.tool);
        context.watch(obstacle, judged.duration);
        self.unsettled.push((call, lesson));
    }

    /// Adds what the offline part, whose context is given, has done with the same tool.
    pub fn absorb(&mut self, offline: Self, context: &ExploreContext<'_>) {
        let lacks_result = self.record.status == Status::Skipped;
        self.unchecked_offline = Some(if lacks_result { offline.unchecked(context) } else { None });
        if lacks_result || offline.record.status == Status::Errored {
            self.record.status = offline.record.status;
        }
        self.calls += offline.calls;
        self.record.duration_ms += offline.record.duration_ms;
        self.has_findings |= offline.has_findings;
        self.usages.extend(offline.usages.into_iter().map(Usage::apart_from_snapshot));
        // Of two calls that show one fault, that outside the sandbox is the better example.
        let lesser = |fault: Fault| Fault { size: fault.size.saturating_add(usize::MAX / 2), ..fault };
        self.faults.extend(offline.faults.into_iter().map(lesser));
        self.untestable.extend(offline.untestable);
    }

    fn note_paths(&mut self, arguments: &Value, http: &[HttpExchange]) {
        let decoded =
            |exchange: &HttpExchange| percent_decode_str(exchange.url.path()).decode_utf8_lossy().into_owned();
        let paths: IndexSet<String> = http.iter().map(decoded).collect();
        let mut open = if paths.is_empty() { Vec::new() } else { vec![(String::new(), arguments)] };
        while let Some((at, value)) = open.pop() {
            let text = match value {
                Value::Object(members) => {
                    open.extend(members.iter().rev().map(|(key, member)| (pointer::join(&at, key), member)));
                    continue;
                }
                Value::Array(items) => {
                    open.extend(items.first().map(|item| (format!("{at}/0"), item)));
                    continue;
                }
                Value::String(text) if !text.is_empty() => text.clone(),
                // Its schema may take a string too.
                Value::Number(number) => number.to_string(),
                _ => continue,
            };
            if paths.iter().any(|path| path.contains(&text)) {
                self.in_paths.entry(at).or_insert_with(|| arguments.clone());
            }
        }
    }

    pub fn count(&mut self, call: &CallRecord) {
        self.calls += 1;
        self.record.duration_ms += call.judged.duration.as_millis() as u64;
    }

    /// The same arguments are worth another call once the state has changed, unless it makes things.
    pub fn attempt(&self, epoch: usize, arguments: &Value) -> (usize, Value) {
        (if self.role == Role::Creator { 0 } else { epoch }, arguments.clone())
    }

    /// There is something to hold its results to, so a run in which it gives none has a gap.
    pub fn is_checkable(&self) -> bool {
        self.tool.held_to != HeldTo::Nothing || self.was_observed
    }

    /// What its findings belong to.
    pub fn origin(&self) -> Origin<'_> {
        let TestRecord { server, tool, name, location, .. } = &self.record;
        Origin {
            server: Some(server.raw()),
            tool: Some(tool.raw()),
            test: Some(name.raw()),
            location: location.as_ref(),
        }
    }

    /// Why it gave no result, where that is the exploration's doing.
    pub fn unchecked(&self, context: &ExploreContext<'_>) -> Option<Unchecked> {
        if let Some(unchecked) = self.unchecked_offline {
            unchecked
        } else if context.target.server.tools.disables(&self.tool.name) {
            Some(Unchecked::Disabled)
        } else if !context.generator.policy.may_call(&self.tool) {
            Some(Unchecked::NotReadOnly)
        } else if Stop::is_signalled() || self.record.status != Status::Skipped {
            None
        } else if self.calls == 0 && context.generator.policy.holds_back(&self.tool) {
            Some(Unchecked::Bypassed)
        } else if context.generator.withholds_from(&self.tool) && !self.is_obstructed {
            Some(Unchecked::Withheld)
        } else {
            (self.calls == 0).then_some(Unchecked::NoArguments)
        }
    }

    /// Follows the entry of its server, which has made the tool's record.
    pub fn enter(self, unchecked: Option<Unchecked>, Collector { outcome, samples, .. }: &mut Collector) {
        let is_it = |tool: &&mut ToolRecord| (&tool.server, &tool.name) == (&self.record.server, &self.record.tool);
        let tool = outcome.tools.iter_mut().find(is_it);
        let hindered = tool.as_ref().filter(|tool| tool.is_hindered()).and_then(|tool| tool.unchecked);
        let reason = match hindered.or(unchecked) {
            _ if self.record.status != Status::Skipped => None,
            Some(Unchecked::NoFile) => Some("it needs its API; `--upstream FILE` can answer for it"),
            Some(Unchecked::RefusedConnection) => Some("the sandbox refused a connection; `--connect` allows one"),
            Some(Unchecked::NotReadOnly) => {
                Some("not marked read-only; `--allow TOOL` or `--allow-writes` includes such a tool")
            }
            Some(Unchecked::Disabled) => Some(ToolFilter::REASON),
            Some(Unchecked::Withheld) => Some("it may write, so the ids of existing data were withheld from it"),
            Some(Unchecked::Bypassed) => Some("it may write, and the server's requests do not reach the stand-in"),
            Some(_) => Some("no valid arguments could be made"),
            None if Stop::is_signalled() => Some("the run was interrupted"),
            None => Some("no call succeeded"),
        };
        let was_due = !matches!(unchecked, Some(Unchecked::NotReadOnly | Unchecked::Disabled)) && self.is_checkable();
        outcome.scope.is_partial |= (reason.is_some() || hindered.is_some()) && was_due && !self.has_findings;
        if let Some(tool) = tool {
            (tool.changes, tool.untried_changes) = (self.variation.tried, self.variation.untried);
        }
        samples.insert((self.record.server.clone(), self.record.tool.clone()), self.samples);
        outcome.tests.push(TestRecord { reason: reason.map(Text::from), calls: Some(self.calls), ..self.record });
    }
}
