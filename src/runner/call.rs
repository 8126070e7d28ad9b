//! The one way to make a call and judge it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::Value;

use super::link::Link;
use crate::client::{Body, Failure, FailureKind, Reply};
use crate::expect::template::Captured;
use crate::expect::{Expectation, Observed};
use crate::json::{self, Document};
use crate::outcome::{Origin, Policy, Sieve, Sifted};
use crate::rules::{self, Answer, Call, Subject};
use crate::schema::coverage::Reached;
use crate::tool::Tool;

pub struct Request<'a> {
    pub tool: &'a str,
    pub arguments: &'a Value,
    pub timeout: Duration,
    /// `None` for a generated call.
    pub expectation: Option<&'a Expectation>,
    pub captured: &'a Captured,
    pub policy: &'a Policy,
    pub origin: Origin<'a>,
}

/// All that is kept of a call. The reply itself is not.
#[derive(Default)]
pub struct Judged {
    pub sifted: Sifted,
    pub failure: Option<FailureKind>,
    pub is_success: bool,
    pub duration: Duration,
    pub captured: Captured,
    pub usage: Option<Usage>,
}

/// What a call has shown of its tool.
pub struct Usage {
    pub tool: Arc<Tool>,
    /// `None` if no result was judged against the output schema.
    pub reached: Option<Reached>,
    pub error: Option<String>,
}

impl Request<'_> {
    /// `inspect` may look at the reply before it is dropped.
    pub async fn make(&self, link: &mut Link<'_>, inspect: impl FnOnce(&Call<'_>)) -> Judged {
        if let Err(failure) = link.ready(Some(self.tool)).await {
            return self.unanswered(&failure);
        }
        let tool = link.catalog.get(self.tool).cloned();
        let call = Call {
            name: self.tool,
            tool: tool.as_deref(),
            listed: &crate::tool::Catalog::new(),
            arguments: self.arguments,
            expectation: self.expectation,
            answer: Answer::NotSent,
            text: &[],
            violations: &[],
            unmet: &[],
        };
        let mut sieve = Sieve::new(self.policy, self.origin);
        let mut judged =
            Judged { usage: tool.clone().map(|tool| Usage { tool, reached: None, error: None }), ..Judged::default() };
        if let Some(reason) = call.tool.and_then(Tool::past_limit) {
            return self.unanswered(&Failure::new(
                FailureKind::Limit,
                format!("the `outputSchema` is past a limit: {reason}"),
            ));
        } else if tool.is_none() && !self.expectation.is_some_and(Expectation::wants_error) {
            rules::judge(Subject::Call(&Call { listed: &link.catalog, ..call }), &mut sieve);
        } else {
            let started = Instant::now();
            let reply = link.call(self.tool, self.arguments, self.timeout).await;
            judged.duration = started.elapsed();
            if let Err(failure) = reply.and_then(|reply| self.judge(call, &reply, &mut judged, &mut sieve, inspect)) {
                rules::judge(Subject::Failure(&failure), &mut sieve);
                rules::judge(Subject::Call(&Call { answer: Answer::Nothing, ..call }), &mut sieve);
                judged.failure = Some(failure.kind);
            }
        }
        Judged { sifted: sieve.finish(), ..judged }
    }

    pub fn unanswered(&self, failure: &Failure) -> Judged {
        let mut sieve = Sieve::new(self.policy, self.origin);
        rules::judge(Subject::Failure(failure), &mut sieve);
        Judged { sifted: sieve.finish(), failure: Some(failure.kind), ..Judged::default() }
    }

    fn judge(
        &self,
        call: Call<'_>,
        reply: &Reply,
        judged: &mut Judged,
        sieve: &mut Sieve<'_>,
        inspect: impl FnOnce(&Call<'_>),
    ) -> Result<(), Failure> {
        // Targets see a JSON-RPC error as mcptest has it: the message stands where the result would.
        let text = match &reply.body {
            Body::Result(result) => result.clone(),
            Body::Error(error) => [br#"{"jsonrpc":"2.0","error":"#, &error[..], b"}"].concat().into(),
            Body::Broken(broken) => {
                rules::judge(Subject::Call(&Call { answer: Answer::Broken(broken), ..call }), sieve);
                return Ok(());
            }
        };
        let past_limit = |message: String| Failure::new(FailureKind::Limit, message);
        let mut spare = Vec::new();
        let document = Document::of_well_formed(&text, &mut spare)
            .map_err(|_| past_limit(format!("the result is nested more than {} levels deep", json::MAX_DEPTH)))?;
        let result = document.root();
        let error = result.get("error").filter(|_| matches!(reply.body, Body::Error(_)));
        let call = Call { answer: error.map_or(Answer::Result(result), Answer::Error), text: &text, ..call };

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
        rules::judge(Subject::Call(&call), sieve);

        judged.is_success = call.is_success();
        if call.is_success() || call.looks_at_errors() {
            judged.captured = self.expectation.map(|expectation| expectation.capture(result)).unwrap_or_default();
        }
        if let Some(usage) = &mut judged.usage {
            let was_judged = call.schema().is_some() && (call.is_success() || call.rejection().is_some());
            usage.reached = was_judged
                .then(|| call.checked().map(|(schema, value)| Reached::of(schema, value)).unwrap_or_default());
            usage.error = call.error_excerpt();
        }
        inspect(&call);
        Ok(())
    }
}
