//! Shows which findings do not rest on a reply that was made with no file.
//!
//! A server may keep such a reply and use it in any later call. So the call is repeated on another process, whose API
//! has failed from its start, and which has had the calls that changed something without the API.

use std::sync::Arc;

use serde_json::Value;
use tracing::info;

use super::call::{Phase, PlannedCall, Repeat};
use super::connection::Connection;
use super::patience::{LEAST_WAIT, wait_for_repeat};
use crate::judge::{Judged, Provenance};
use crate::model::{AnsweredBy, Exchange, Tool, UpstreamEvidence};

const MAX_WRITES: usize = 1000;

#[derive(Default)]
pub struct Control<'a> {
    /// Started when the first finding needs it.
    connection: Option<Connection<'a>>,
    /// The calls that it has not had yet.
    writes: Vec<(Arc<Tool>, Value)>,
}

impl<'a> Control<'a> {
    /// Takes out of `judged` what is not confirmed. `own` is the connection on which `exchange` took place.
    pub async fn review(
        &mut self,
        judged: &mut Judged,
        exchange: &Exchange<'_>,
        repeat: Repeat<'_>,
        own: &Connection<'a>,
    ) {
        let hindrances = own.hindrances();
        // A test's author vouches for what it expects, and a test with such a reply of its own is not judged.
        if repeat.call.judge.expectation.is_some() || exchange.reply.is_err() {
            return;
        }
        // The server may have started anew since, while its replies were mended.
        let has_no_file = exchange.http.iter().any(|request| request.answered_by == AnsweredBy::NoFile);
        if (hindrances.had_no_file_reply || has_no_file) && judged.is_faulty() {
            let control =
                if repeat.is_allowed(&exchange.http) { self.judge(exchange, repeat, own).await } else { None };
            return judged.keep_confirmed(control, hindrances.at_any_time);
        }
        // A learned reply is made to suit the schema, so a sound result shows little.
        let is_typed = judged.is_success && repeat.tool.output().is_some() && repeat.is_allowed(&exchange.http);
        let may_be_cached =
            hindrances.had_no_file_reply && exchange.http.is_empty() && repeat.tool.declaration.is_read_only();
        let is_due = if has_no_file {
            repeat.call.phase == Phase::Discovery
        } else {
            may_be_cached && repeat.call.phase.is_tentative()
        };
        if is_typed
            && is_due
            && let Some(control) = self.judge(exchange, repeat, own).await
        {
            if has_no_file {
                judged.take_faults_of(control);
            } else if !control.is_success || control.is_faulty() {
                judged.leave_unchecked(hindrances.at_any_time);
            }
        }
        let has_written = judged.is_success && exchange.http.is_empty() && !repeat.tool.declaration.is_read_only();
        // Outside a sandbox both processes have the same files, and the write would be made twice.
        if has_written && repeat.upstream.is_in_closed_sandbox() && self.writes.len() < MAX_WRITES {
            self.writes.push((repeat.tool.clone(), exchange.arguments.clone()));
        }
    }

    async fn judge(&mut self, exchange: &Exchange<'_>, repeat: Repeat<'_>, own: &Connection<'a>) -> Option<Judged> {
        info!(
            "calling {} again with an API that fails, to see whether its outcome rests on a made-up reply",
            repeat.call.tool
        );
        if self.connection.is_none() {
            self.connection = own.spare_with_failing_api().await;
        }
        let connection = self.connection.as_mut()?;
        connection.ready(None).await.ok()?;
        for (tool, arguments) in std::mem::take(&mut self.writes) {
            let call = PlannedCall { arguments: &arguments, ..repeat.call };
            connection.repeat(Repeat { call, tool: &tool, ..repeat }, &[], LEAST_WAIT).await;
        }
        let limit = wait_for_repeat(exchange.duration, repeat.call.limit);
        let control = Exchange { has_stand_in: true, ..connection.repeat(repeat, &[], limit).await? };
        let mut judged = repeat.call.judge.judge(&control, Some(repeat.tool), &Provenance::default(), |_| ());
        if let Some(failed) = control.http.iter().find(|request| !request.changes.is_empty()) {
            for finding in &mut judged.batch.findings {
                let evidence = UpstreamEvidence::new(&failed.request, format!("the status is {}", failed.status));
                finding.evidence.upstream = Some(evidence);
            }
        }
        Some(judged)
    }

    pub async fn disconnect(&mut self) {
        if let Some(connection) = &mut self.connection {
            connection.disconnect(true).await;
        }
    }
}
