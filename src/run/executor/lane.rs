//! One call at a time, with a connection of its own to each server.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use futures::future::join_all;

use super::call::{CallRecord, Phase, PlannedCall, Repeat};
use super::connection::Connection;
use super::control::Control;
use super::crashes::{Crashes, Fate, given_up};
use super::experiment::{self, Traced};
use super::{mending, side_requests};
use crate::config::Target;
use crate::judge::{Provenance, ServerInfo};
use crate::rules::Call;
use crate::upstream::{Hindrances, Upstreams};

pub struct Lane<'a> {
    upstreams: &'a Upstreams,
    /// By the index of the server.
    connections: BTreeMap<usize, Connection<'a>>,
    traced: BTreeMap<usize, Traced>,
    controls: BTreeMap<usize, Control<'a>>,
    crashes: Rc<RefCell<Crashes>>,
    turn: usize,
    fate: Option<Fate>,
}

impl<'a> Lane<'a> {
    pub(super) fn new(upstreams: &'a Upstreams, crashes: Rc<RefCell<Crashes>>) -> Self {
        let (connections, traced, controls) = Default::default();
        Self { upstreams, connections, traced, controls, crashes, turn: 0, fate: None }
    }

    pub fn connection(&mut self, target: Target<'a>) -> &mut Connection<'a> {
        let connect = || Connection::new(target.endpoint, self.upstreams.of(target.server));
        self.connections.entry(target.index).or_insert_with(connect)
    }

    pub(super) async fn can_reach(&mut self, target: Target<'a>) -> bool {
        let is_given_up = self.crashes.borrow().is_given_up(target.index, usize::MAX);
        !is_given_up && self.connection(target).ready(None).await.is_ok()
    }

    /// Every call is made within a turn, whose number is its place in the run.
    pub async fn take_turn<T>(&mut self, turn: usize, work: impl AsyncFnOnce(&mut Self) -> T) -> T {
        self.turn = turn;
        let done = work(self).await;
        self.crashes.borrow_mut().end_turn(turn, self.fate.take());
        done
    }

    /// Whether a call would be answered for the server, which has died too often. A changed reply is meant to break
    /// it, so variation neither counts nor stops.
    pub fn has_given_up(&self, target: Target<'_>, phase: Phase) -> bool {
        !phase.is_trial() && self.crashes.borrow().is_given_up(target.index, self.turn)
    }

    /// The one way to make a call and have it judged. `inspect` may look at the reply before it is dropped.
    pub async fn make(
        &mut self,
        target: Target<'a>,
        call: PlannedCall<'_>,
        inspect: impl FnOnce(&Call<'_>),
    ) -> CallRecord {
        if self.has_given_up(target, call.phase) {
            return call.unsent(call.judge.unanswered(&given_up()));
        }
        call.log();
        let record = self.send(target, call, inspect).await;
        record.log();
        let died = self.connection(target).died;
        if !call.phase.is_trial() {
            let survived_a_call = !died || self.fate.is_some_and(|fate| fate.survived_a_call);
            self.fate = Some(Fate { server: target.index, survived_a_call, died_in_the_last: died });
        }
        record
    }

    async fn send(&mut self, target: Target<'a>, call: PlannedCall<'_>, inspect: impl FnOnce(&Call<'_>)) -> CallRecord {
        let (turn, judge) = (self.turn, call.judge);
        let connect = || Connection::new(target.endpoint, self.upstreams.of(target.server));
        let connection = self.connections.entry(target.index).or_insert_with(connect);
        if let Err(failure) = connection.ready(Some(call.tool)).await {
            return call.unsent(judge.unanswered(&failure));
        }
        if let Some(refusal) = judge.refusal(call.tool, &connection.catalog) {
            return call.unsent(refusal);
        }
        let (mut exchange, mut http) = connection.exchange(call, turn).await;
        let tool = connection.catalog.get(call.tool).cloned();
        let upstream = self.upstreams.of(target.server);
        let repeat = match (&tool, upstream) {
            (Some(tool), Some(upstream)) => upstream.files().map(|files| Repeat { call, tool, upstream, files, turn }),
            _ => None,
        };
        let mut provenance = Provenance::default();
        if let Some(repeat) = repeat {
            // If only earlier calls were hindered, a new process shows whether that is the cause.
            let Hindrances { at_start, in_call, .. } = connection.hindrances();
            if exchange.excuse.is_some()
                && at_start.or(in_call).is_none()
                && repeat.is_allowed(&http)
                && connection.ready(Some(call.tool)).await.is_ok()
            {
                (exchange, http) = Box::pin(connection.exchange(call, turn)).await;
            }
            (exchange, http) = Box::pin(mending::mend((exchange, http), repeat, connection)).await;
            let traced = self.traced.entry(target.index).or_default();
            Box::pin(side_requests::leave_out(&mut exchange, repeat, connection)).await;
            provenance = Box::pin(experiment::trace(&exchange, repeat, connection, traced)).await;
        }
        let mut judged = judge.judge(&exchange, tool.as_ref(), &provenance, inspect);
        // A trial has its own control: the same call without the change.
        if let Some(repeat) = repeat
            && !repeat.files.are_given()
            && !call.phase.is_trial()
        {
            let control = self.controls.entry(target.index).or_default();
            Box::pin(control.review(&mut judged, &exchange, repeat, connection)).await;
        }
        if let Some(usage) = &mut judged.usage {
            usage.is_sandboxed = upstream.is_some_and(|upstream| upstream.is_sandboxed());
        }
        connection.note_outcome(&judged);
        let reply = exchange.reply.ok().and_then(|reply| CallRecord::kept_reply(&reply.body, call.phase));
        CallRecord { arguments: call.arguments.clone(), http, reply, judged }
    }

    /// Ends its servers. Each starts again when it is next needed.
    pub async fn disconnect(&mut self) {
        join_all(self.connections.values_mut().map(|connection| connection.disconnect(true))).await;
        join_all(self.controls.values_mut().map(Control::disconnect)).await;
    }

    pub(super) async fn finish(mut self) -> Vec<(usize, ServerInfo)> {
        self.disconnect().await;
        self.connections.into_iter().map(|(server, connection)| (server, connection.info)).collect()
    }
}
