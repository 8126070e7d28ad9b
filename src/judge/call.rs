//! Turns an exchange and its tool into findings.

use std::sync::Arc;

use super::judged::{Judged, Usage};
use super::policy_sink::{Batch, Origin, PolicySink};
use super::provenance::{self, Provenance, ProvenanceSink, Symptoms};
use super::since::Sign;
use crate::base::json::{self, Document, Node};
use crate::contract::{self, Tools};
use crate::expect::template::Captured;
use crate::expect::{Expectation, Observed};
use crate::infer::{Inferred, buried_error, payload};
use crate::model::{
    AnsweredBy, Body, Catalog, Exchange, Failure, FailureKind, Finding, Hindrance, Policy, Reply, Sink as _, Tool,
};
use crate::rules::{self, Answer, Call, Subject};
use crate::schema::coverage::Reached;
use crate::schema::large_result;

/// Judges the calls of one test, by what holds for all of them.
pub struct CallJudge<'a> {
    /// `None` for a generated call.
    pub expectation: Option<&'a Expectation>,
    pub captured: &'a Captured,
    pub policy: &'a Policy,
    /// What the baseline holds of the server.
    pub recorded: Option<&'a Tools>,
    pub origin: Origin<'a>,
}

impl CallJudge<'_> {
    /// The verdict on a call that is not to be sent, if this is one.
    pub fn refusal(&self, name: &str, listed: &Catalog) -> Option<Judged> {
        let Some(tool) = listed.get(name) else {
            if self.expectation.is_none_or(Expectation::wants_error) {
                return None;
            }
            let successor = self.recorded.and_then(|recorded| contract::successor(name, recorded, listed));
            return Some(self.without_reply(Subject::Unlisted(name, listed, successor.as_deref())));
        };
        let message = format!("the `outputSchema` is past a limit: {}", tool.past_limit()?);
        Some(self.unanswered(&Failure::new(FailureKind::Limit, message)))
    }

    pub fn unanswered(&self, failure: &Failure) -> Judged {
        Judged { failure: Some(failure.kind), lacks_reply: true, ..self.without_reply(Subject::Failure(failure)) }
    }

    /// Applies the policy to findings that were made without it.
    pub fn admit(&self, findings: Vec<Finding>) -> Batch {
        let mut sink = PolicySink::new(self.policy, self.origin);
        for finding in findings {
            sink.push(finding);
        }
        sink.batch
    }

    fn shape(&self, tool: &Tool) -> Option<&Inferred> {
        self.recorded?.get(&tool.name)?.observed.as_ref()?.shape_for(tool)
    }

    fn without_reply(&self, subject: Subject<'_>) -> Judged {
        Judged { batch: PolicySink::new(self.policy, self.origin).judge(subject), ..Judged::default() }
    }

    /// What is wrong with the values of its result. `wants_result` keeps a result that has no fault too.
    pub fn symptoms(&self, exchange: &Exchange<'_>, tool: &Arc<Tool>, wants_result: bool) -> Symptoms {
        let mut symptoms = Symptoms::default();
        self.judge(exchange, Some(tool), &Provenance::default(), |call| symptoms = Symptoms::of(call, wants_result));
        symptoms
    }

    /// `inspect` may look at the reply before it is dropped.
    pub fn judge(
        &self,
        exchange: &Exchange<'_>,
        tool: Option<&Arc<Tool>>,
        provenance: &Provenance,
        inspect: impl FnOnce(&Call<'_>),
    ) -> Judged {
        let call = Call {
            tool: tool.map(Arc::as_ref),
            arguments: exchange.arguments,
            expectation: self.expectation,
            revision: exchange.revision,
            is_inside_task: exchange.reply.as_ref().is_ok_and(|reply| reply.is_inside_task),
            envelope: &exchange.envelope,
            leaked: &exchange.leaked,
            answer: Answer::Nothing,
            text: &[],
            violations: &[],
            unmet: &[],
            payloads: &[],
            error_in_payload: None,
            buried_error: None,
            shape: tool.and_then(|tool| self.shape(tool)),
            has_stand_in: exchange.has_stand_in,
            http: &exchange.http,
            recorded: &exchange.recorded,
            changes: &exchange.changes,
        };
        let mut sink = PolicySink::new(self.policy, self.origin);
        let unanswered = call.unanswered().map(rules::stale_recording::shown);
        let is_described = call.http.iter().any(|exchange| exchange.answered_by == AnsweredBy::Description);
        let usage = tool.map(|tool| Usage {
            tool: tool.clone(),
            reached: None,
            error: None,
            refused: None,
            sign: None,
            is_success: false,
            unanswered,
            lacks_secret: false,
            is_described,
            is_sandboxed: false,
            hindrance: exchange.excuse.clone().or_else(|| hindrance(&call)),
        });
        let mut judged = Judged { usage, duration: exchange.duration, ..Judged::default() };
        if let Some(stray) = &exchange.wrong_id {
            rules::judge(Subject::Stray(stray), &mut sink);
        }
        let reply = exchange.reply.as_ref().map_err(Failure::clone);
        if let Err(failure) =
            reply.and_then(|reply| self.judge_reply(call, reply, provenance, &mut judged, &mut sink, inspect))
        {
            judged.lacks_reply = true;
            if call.lacks_secret() && failure.kind != FailureKind::Interrupted {
                judged.note_lack_of_secret();
                return Judged { batch: sink.batch, ..judged };
            }
            let is_explained = match call.unanswered() {
                Some(missed) => self.expectation.is_none() || Hindrance::of(missed).is_none(),
                None => exchange.excuse.is_some(),
            };
            if let Some(finding) = provenance::endless(&call, &failure) {
                judged.is_endless = true;
                sink.push(finding);
            } else if !is_explained || failure.kind == FailureKind::Interrupted {
                rules::judge(Subject::Failure(&failure), &mut sink);
                judged.failure = Some(failure.kind);
            }
            rules::judge(Subject::Call(&call), &mut sink);
        }
        Judged { batch: sink.batch, ..judged }
    }

    /// An assertion, a capture or an observed shape may need any part of a result.
    fn abridged(&self, call: &Call<'_>, result: &[u8]) -> Option<Vec<u8>> {
        if result.len() < large_result::LEAST_BYTES {
            return None;
        }
        let tool = call.tool?;
        let is_read = self.expectation.is_some_and(|expectation| expectation.may_read("structuredContent"));
        if is_read || tool.says_little() {
            return None;
        }
        large_result::abridged(result, tool.output()?, large_result::SIZES, rules::big_integer::is_in)
    }

    fn judge_reply(
        &self,
        call: Call<'_>,
        reply: &Reply,
        provenance: &Provenance,
        judged: &mut Judged,
        sink: &mut PolicySink<'_>,
        inspect: impl FnOnce(&Call<'_>),
    ) -> Result<(), Failure> {
        // Targets see a JSON-RPC error as mcptest has it: the message stands where the result would.
        let text = match &reply.body {
            Body::Result(result) => self.abridged(&call, result).map_or_else(|| result.clone(), Into::into),
            Body::Error(error) => [br#"{"jsonrpc":"2.0","error":"#, &error[..], b"}"].concat().into(),
            Body::Broken(broken) => {
                rules::judge(Subject::Call(&Call { answer: Answer::Broken(broken), ..call }), sink);
                return Ok(());
            }
        };
        let past_limit = |message: String| Failure::new(FailureKind::Limit, message);
        let mut spare = Vec::new();
        let document = Document::of_well_formed(&text, &mut spare)
            .map_err(|_| past_limit(format!("the result is nested more than {} levels deep", json::MAX_DEPTH)))?;
        let result = document.root();
        let answer = match reply.body {
            Body::Error(_) => result.get("error").map_or(Answer::Result(result), Answer::Error),
            _ => Answer::Result(result),
        };
        let call = Call { answer, text: &text, ..call };

        let checked =
            call.tool.zip(call.checked()).map(|(tool, (schema, value))| schema.check_root(value, tool.object_root));
        let violations = checked.transpose().map_err(|_| {
            past_limit(
                "the validation was stopped: the schema, or a pattern in it, is too costly for this value".into(),
            )
        })?;
        let observed = Observed { result, headers: &reply.headers, duration: judged.duration, captured: self.captured };
        let unmet = self.expectation.map(|expectation| expectation.unmet(&observed)).unwrap_or_default();
        let call = Call { violations: violations.as_deref().unwrap_or_default(), unmet: &unmet, ..call };
        payload::with(result, |payloads| {
            let payloads = if call.is_success() { payloads } else { &[] };
            let mut error = if let [only] = payloads { payload::error(*only, call.arguments) } else { None };
            // A key that the schema demands of every result is the tool's data.
            if error.is_some() && call.schema().is_some_and(|schema| schema.always_has("error")) {
                error = None;
            }
            // A test's author vouches for its result, and an API may well send such a text as data.
            let may_lack_network = self.expectation.is_none() && call.http.iter().all(|request| request.status >= 400);
            let mut buried = None;
            if may_lack_network && error.is_none() && call.is_success() {
                buried = buried_error::find(payloads, &payload::words(result, payloads).unwrap_or_default());
            }
            self.judge_call(
                Call { payloads, error_in_payload: error.as_deref(), buried_error: buried.as_deref(), ..call },
                result,
                provenance,
                judged,
                sink,
                inspect,
            );
        });
        Ok(())
    }

    fn judge_call(
        &self,
        call: Call<'_>,
        result: Node<'_>,
        provenance: &Provenance,
        judged: &mut Judged,
        sink: &mut PolicySink<'_>,
        inspect: impl FnOnce(&Call<'_>),
    ) {
        if call.lacks_secret() {
            return judged.note_lack_of_secret();
        }
        rules::judge(Subject::Call(&call), &mut ProvenanceSink::new(call, provenance, sink));

        if let Some(missed) = call.unanswered() {
            if let Some(usage) = &mut judged.usage {
                usage.sign = Sign::of_unanswered(&call, missed);
            }
            return;
        }
        // Without the API's replies, an error in prose cannot be told from a document that starts like one.
        judged.is_success = if call.has_stand_in { call.gave_result() } else { call.has_data() };
        judged.returned = if call.has_stand_in { call.returned() } else { None };
        if call.is_success() || call.looks_at_errors() {
            judged.captured = self.expectation.map(|expectation| expectation.capture(result)).unwrap_or_default();
        }
        if let Some(usage) = &mut judged.usage {
            let is_reported = call.is_success() && (call.structured().is_none() || !call.violations.is_empty());
            let was_judged =
                call.schema().is_some() && (judged.is_success || is_reported || call.rejection().is_some());
            usage.sign = Sign::of(&call);
            usage.hindrance.take_if(|hindrance| matches!(hindrance, Hindrance::Refused(_)));
            if was_judged && usage.hindrance.is_none() {
                usage.reached =
                    Some(call.checked().map(|(schema, value)| Reached::of(schema, value)).unwrap_or_default());
            }
            usage.is_success = judged.is_success;
            usage.unanswered = None;
            usage.error = if judged.is_success { None } else { call.error_excerpt().or_else(|| call.error_in_prose()) };
            if usage.error.is_some() {
                usage.refused = Some(json::brief(call.arguments));
            }
        }
        inspect(&call);
    }
}

/// A failure of the API is real, whatever the reply would have been.
fn hindrance(call: &Call<'_>) -> Option<Hindrance> {
    let refused = call.http.iter().filter(|exchange| exchange.answered_by == AnsweredBy::Refused);
    let made_up = call.http.iter().filter(|exchange| exchange.status < 400);
    made_up.chain(refused).find_map(Hindrance::of)
}
