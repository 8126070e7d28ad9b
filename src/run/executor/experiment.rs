//! Shows whether a call's faults depend on made-up values, by repeating it with others in their place.
//!
//! The repeats go to a spare process of the server. That has no cache yet, and the other values stay out of the state
//! on which later calls rely.

use std::collections::HashMap;
use std::time::Duration;

use tracing::info;

use super::call::{Phase, Repeat};
use super::connection::Connection;
use super::patience::wait_for_repeat;
use crate::judge::{Fault, Inquiry, Provenance, Symptoms};
use crate::model::{Exchange, HttpExchange, ReplyEdit};
use crate::run::stop::Stop;
use crate::schema::Schema;

/// What the experiments on one server have shown, by the tool, its requests and its faults.
#[derive(Default)]
pub struct Traced(HashMap<(String, Vec<String>, Vec<Fault>), Provenance>);

struct Experiment<'a> {
    repeat: Repeat<'a>,
    schema: &'a Schema,
    symptoms: &'a Symptoms,
    /// The requests of the call itself.
    http: &'a [HttpExchange],
    limit: Duration,
}

/// What came of one repeat.
struct Run {
    symptoms: Symptoms,
    http: Vec<HttpExchange>,
}

pub async fn trace(
    exchange: &Exchange<'_>,
    repeat: Repeat<'_>,
    own: &mut Connection<'_>,
    traced: &mut Traced,
) -> Provenance {
    let (Repeat { call, tool, files, .. }, http) = (repeat, &exchange.http);
    let may_be_made_up = files.has_descriptions() || http.iter().any(|request| !request.placeholders.is_empty());
    // Variation tells for itself what its change of a body has caused, by the same call without it.
    let is_compared =
        call.phase == Phase::Variation && call.changes.iter().all(|change| change.edit.status().is_none());
    let Some(schema) = tool.output().filter(|_| may_be_made_up && !is_compared) else { return Provenance::default() };
    let symptoms = call.judge.symptoms(exchange, tool, false);
    // A test that changes the reply is there to fail on that change.
    let is_refused = symptoms.faults.iter().any(|fault| fault.words.is_some());
    if symptoms.faults.is_empty() || (is_refused && !call.changes.is_empty()) {
        return Provenance::default();
    }
    let limit = wait_for_repeat(exchange.duration, call.limit);
    let experiment = Experiment { repeat, schema, symptoms: &symptoms, http, limit };
    let inquiry = experiment.inquiry(http);
    if inquiry.is_settled() || !files.has_descriptions() || !repeat.is_allowed(http) {
        return inquiry.conclude();
    }
    let key =
        (tool.name.clone(), http.iter().map(|request| request.request.clone()).collect(), symptoms.faults.clone());
    if let Some(known) = traced.0.get(&key).filter(|_| call.changes.is_empty()) {
        return known.clone();
    }
    info!("calling {} again, to see whether its fault depends on a made-up value", call.tool);
    let mut provenance = None;
    if let Some(mut spare) = own.spare() {
        provenance = experiment.on(&mut spare, true).await;
        spare.disconnect(true).await;
    }
    // The call may need what earlier ones have set up.
    if provenance.is_none() && !inquiry.trials().is_empty() {
        provenance = experiment.on(own, false).await;
        // The server may have kept the last reply.
        experiment.run(own, Vec::new()).await;
    }
    let provenance = provenance.unwrap_or_else(|| inquiry.conclude());
    if call.changes.is_empty() {
        traced.0.insert(key, provenance.clone());
    }
    provenance
}

impl Experiment<'_> {
    fn inquiry(&self, http: &[HttpExchange]) -> Inquiry<'_> {
        Inquiry::new(self.symptoms, self.schema, http, self.repeat.files.placeholders(http))
    }

    /// `None` if the faults do not show there.
    async fn on(&self, connection: &mut Connection<'_>, may_restart: bool) -> Option<Provenance> {
        let control = self.run(connection, Vec::new()).await?;
        // A cache may have spared either call some of its requests.
        let mut inquiry = self.inquiry(&[self.http, &control.http].concat());
        if !inquiry.is_reproduced_by(&control.symptoms) {
            return None;
        }
        let mut is_caching = false;
        for trial in inquiry.trials() {
            if inquiry.is_settled() {
                break;
            }
            let edits = inquiry.edits(&trial);
            let mut run = if is_caching { None } else { self.run(connection, edits.clone()).await };
            is_caching |= may_restart && run.as_ref().is_some_and(|run| !run.has_asked_for(&edits));
            if is_caching {
                connection.disconnect(true).await;
                run = self.run(connection, edits.clone()).await;
            }
            match run {
                Some(run) if run.has_any_of(&edits) => inquiry.weigh(&trial, &control.symptoms, &run.symptoms),
                // Each further trial could cost as long a wait.
                None if connection.is_open() || !may_restart => break,
                _ => {}
            }
        }
        Some(inquiry.conclude())
    }

    /// `None` if no reply came, or no more calls may be made.
    async fn run(&self, connection: &mut Connection<'_>, edits: Vec<ReplyEdit>) -> Option<Run> {
        let Repeat { call, tool, .. } = self.repeat;
        if Stop::is_signalled() || !self.repeat.is_allowed(self.http) {
            return None;
        }
        let mut exchange = connection.repeat(self.repeat, &[edits, call.changes.to_vec()].concat(), self.limit).await?;
        // Its faults count whether or not each of its requests was answered.
        let http = std::mem::take(&mut exchange.http);
        Some(Run { symptoms: call.judge.symptoms(&exchange, tool, true), http })
    }
}

impl Run {
    fn has_asked_for(&self, edits: &[ReplyEdit]) -> bool {
        edits.iter().all(|edit| self.http.iter().any(|exchange| exchange.request == edit.request))
    }

    fn has_any_of(&self, edits: &[ReplyEdit]) -> bool {
        self.http.iter().flat_map(|exchange| &exchange.changes).any(|change| edits.contains(change))
    }
}
