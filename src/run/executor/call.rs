//! A call before it is made, and its record afterwards.

use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use serde_json::Value;
use tracing::{info, trace};

use crate::base::secrets::traffic::masked;
use crate::judge::{CallJudge, Judged};
use crate::model::{Body, HttpExchange, ReplyEdit, Tool};
use crate::upstream::{Caller, Files, Upstream};

/// A larger reply is not kept once it is judged.
const MAX_KEPT_REPLY: usize = 64 << 10;
const MAX_REPLY_OF_A_BASELINE: usize = 8 << 20;

/// The parts of a run, in the order in which they begin.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    /// The suite's tests, as they are written.
    Tests,
    /// The calls that a recording was made for.
    Recording,
    /// Looks for arguments that each tool accepts.
    Discovery,
    /// The suite's calls once more, for the values that they lead to.
    StartingPoints,
    /// Arguments at the boundaries of each input schema.
    Boundaries,
    /// A call that succeeded with `{}`, again with no `arguments`.
    NoArguments,
    /// Ids with signs in them that a path must not take as they are.
    Escaping,
    /// Calls that succeeded, again, with changes to the API's replies.
    Variation,
    /// The calls that a baseline holds, or may come to hold.
    Baseline,
}

impl Phase {
    /// Whether nothing says that its calls can work offline, so that a hindrance excuses the lack of a reply.
    pub(super) fn is_tentative(self) -> bool {
        matches!(self, Self::Discovery | Self::StartingPoints | Self::Boundaries)
    }

    /// Whether its calls repeat earlier ones with a change, so that a crash is that change's doing.
    pub(super) fn is_trial(self) -> bool {
        matches!(self, Self::NoArguments | Self::Escaping | Self::Variation)
    }
}

/// Whether the executor may make a call again, to see what its outcome depends on.
#[derive(Clone, Copy)]
pub enum Repeats {
    Never,
    /// If its tool is read-only, or its write has ended at the stand-in in this very call.
    IfHarmless,
    /// Up to the deadline, if there is one.
    Allowed(Option<Instant>),
}

#[derive(Clone, Copy)]
pub struct PlannedCall<'a> {
    pub phase: Phase,
    pub tool: &'a str,
    pub arguments: &'a Value,
    /// What the stand-in is to change in its replies.
    pub changes: &'a [ReplyEdit],
    pub limit: Duration,
    pub repeats: Repeats,
    pub judge: &'a CallJudge<'a>,
}

/// A call that has been made, and may be made again.
#[derive(Clone, Copy)]
pub(super) struct Repeat<'a> {
    pub call: PlannedCall<'a>,
    pub tool: &'a Arc<Tool>,
    pub upstream: &'a Upstream,
    pub files: &'a Files,
    pub turn: usize,
}

pub struct CallRecord {
    pub arguments: Value,
    /// The requests that the server made meanwhile, in the order in which they came.
    pub http: Vec<HttpExchange>,
    /// The JSON of its result or its error, unless there was none or it was large.
    pub reply: Option<Bytes>,
    pub judged: Judged,
}

impl Repeat<'_> {
    /// `http` are the requests that the call made the first time.
    pub fn is_allowed(&self, http: &[HttpExchange]) -> bool {
        match self.call.repeats {
            Repeats::Never => false,
            Repeats::IfHarmless => self.tool.declaration.is_read_only() || self.upstream.has_taken_write(http),
            Repeats::Allowed(deadline) => deadline.is_none_or(|deadline| Instant::now() < deadline),
        }
    }
}

impl PlannedCall<'_> {
    /// The record of a call that was never sent.
    pub fn unsent(&self, judged: Judged) -> CallRecord {
        CallRecord { arguments: self.arguments.clone(), http: Vec::new(), reply: None, judged }
    }

    /// Whose learned replies it gets. A test, or a call of a recording, gets each reply as its file has it.
    pub(super) fn caller(&self, tool: &Arc<Tool>) -> Option<Caller> {
        if self.judge.expectation.is_some() || self.phase == Phase::Recording {
            return None;
        }
        let mends_kept = self.phase == Phase::Baseline && !matches!(self.repeats, Repeats::Never);
        Some(Caller { tool: tool.clone(), arguments: self.arguments.clone(), mends_kept })
    }

    pub(super) fn log(&self) {
        info!("calling {} {} {}", self.tool, masked(&self.arguments.to_string()), self.reason());
    }

    fn reason(&self) -> String {
        match self.phase {
            Phase::Tests => format!("for the test `{}`", self.judge.origin.test.unwrap_or_default()),
            Phase::Recording => "because it is in the recording".into(),
            Phase::Discovery => "to find arguments that it accepts".into(),
            Phase::StartingPoints => "because a test of the suite does".into(),
            Phase::Boundaries => "to try a boundary of its input schema".into(),
            Phase::Baseline => "for the baseline".into(),
            Phase::NoArguments => "to see whether it needs the `arguments` member".into(),
            Phase::Escaping => "to see whether it escapes an id in a request's path".into(),
            Phase::Variation if self.changes.is_empty() => "again, to see what it does with no change".into(),
            Phase::Variation => {
                let edits: Vec<String> = self.changes.iter().map(|change| change.edit.words()).collect();
                format!("again, with {} in the reply to {}", edits.join(" and "), self.changes[0].request)
            }
        }
    }
}

impl CallRecord {
    /// A copy, so that the buffer that it was read into can go.
    pub(super) fn kept_reply(body: &Body, phase: Phase) -> Option<Bytes> {
        let limit = if phase == Phase::Baseline { MAX_REPLY_OF_A_BASELINE } else { MAX_KEPT_REPLY };
        match body {
            Body::Result(json) | Body::Error(json) if json.len() <= limit => Some(Bytes::copy_from_slice(json)),
            _ => None,
        }
    }

    pub(super) fn log(&self) {
        trace!("{}", self.transcript());
        match self.judged.failure {
            Some(kind) => info!("it got no reply: {}", kind.name()),
            None => info!("it gave {}", if self.judged.is_success { "a result" } else { "no result" }),
        }
    }

    fn transcript(&self) -> String {
        // First, since the requests may show that a value of the reply is a token.
        let http = HttpExchange::transcript(&self.http);
        let reply = self.reply.as_ref().map(|json| masked(&String::from_utf8_lossy(json)));
        format!("its requests and its reply:\n{http}{}", reply.as_deref().unwrap_or("(no reply is kept)"))
    }
}
