//! One call and what came of it, as the rules see it.

use std::borrow::Cow;
use std::sync::LazyLock;

use jsonschema::JsonType;
use regex::bytes::Regex;
use serde_json::Value;

use super::rejection;
use crate::base::json::{self, Node};
use crate::expect::{Expectation, Unmet};
use crate::infer::{Inferred, payload};
use crate::model::{
    AnsweredBy, Broken, Envelope, Finding, HeldTo, HttpExchange, Recorded, ReplyEdit, Returned, Revision, Tool,
};
use crate::schema::{Schema, Violation};

const ERROR_EXCERPT: usize = 600;

#[derive(Clone, Copy)]
pub struct Call<'a> {
    /// `None` if the server does not list it.
    pub tool: Option<&'a Tool>,

    pub arguments: &'a Value,
    /// `None` for a generated call.
    pub expectation: Option<&'a Expectation>,
    pub revision: Revision,
    /// The answer came as a part of a task's state.
    pub is_inside_task: bool,
    pub envelope: &'a Envelope,
    /// The variables of the server's environment whose secret the answer holds.
    pub leaked: &'a [String],
    pub answer: Answer<'a>,
    /// The bytes of the result.
    pub text: &'a [u8],
    /// How the value that [`Call::checked`] gives breaks its schema.
    pub violations: &'a [Violation],
    pub unmet: &'a [Unmet],
    /// The data of a result that is not marked as an error.
    pub payloads: &'a [Node<'a>],
    /// What that data says, if it is nothing but an error.
    pub error_in_payload: Option<&'a str>,
    /// A failure of the network that stands where its data belongs.
    pub buried_error: Option<&'a str>,
    /// The one that the baseline observed.
    pub shape: Option<&'a Inferred>,
    /// A stand-in answers the server, or records it.
    pub has_stand_in: bool,
    /// The requests that the server made of the stand-in.
    pub http: &'a [HttpExchange],
    pub recorded: &'a Recorded,
    /// What the stand-in was to change in its replies.
    pub changes: &'a [ReplyEdit],
}

#[derive(Clone, Copy)]
pub enum Answer<'a> {
    Nothing,
    Broken(&'a Broken),
    Result(Node<'a>),
    /// The `error` member of a JSON-RPC error.
    Error(Node<'a>),
}

impl<'a> Call<'a> {
    pub fn result(&self) -> Option<Node<'a>> {
        if let Answer::Result(result) = self.answer { Some(result) } else { None }
    }

    /// Whether it is a JSON-RPC error, or a result with `isError`.
    pub fn is_error(&self) -> bool {
        matches!(self.answer, Answer::Error(_))
            || self.result().and_then(|result| result.get("isError")?.as_bool()) == Some(true)
    }

    /// For an error, the target and the value by which a test expects it.
    pub fn error_mark(&self) -> Option<(&'static str, Value)> {
        match self.answer {
            Answer::Error(error) => {
                Some(("result.error.code", error.get("code").map(Node::to_value).unwrap_or_default()))
            }
            _ => self.is_error().then_some(("result.isError", Value::Bool(true))),
        }
    }

    pub fn is_success(&self) -> bool {
        self.result().is_some() && !self.is_error()
    }

    /// A request that got no reply of its own from a file, so that what came of the call says nothing about the server.
    pub fn unanswered(&self) -> Option<&'a HttpExchange> {
        let answered: Vec<&HttpExchange> = self.http.iter().filter(|exchange| !self.misses(exchange)).collect();
        self.http.iter().find(|exchange| self.misses(exchange) && !self.is_aside(exchange, &answered))
    }

    /// Whether it is a call of the recording, made as it was then. A changed reply may lead to other requests.
    pub fn is_replayed(&self) -> bool {
        self.recorded.succeeded.is_some() && self.changes.is_empty()
    }

    /// Whether it fails because a reply of the recording holds a mask where it needs the secret.
    pub fn lacks_secret(&self) -> bool {
        if !self.is_replayed() || self.recorded.succeeded != Some(true) {
            return false;
        }
        match self.recorded.needs_secret {
            Some(needs) => needs && !(self.gave_result() && self.unmet.is_empty() && self.unanswered().is_none()),
            None => {
                self.error_texts().any(|error| self.http.iter().any(|exchange| exchange.has_mask_quoted_in(&error)))
            }
        }
    }

    fn misses(&self, exchange: &HttpExchange) -> bool {
        match exchange.answered_by {
            AnsweredBy::Nothing { .. } => true,
            AnsweredBy::Recording { is_same_request } => !is_same_request && self.is_replayed(),
            // A description may fill a gap in the recording of a call, but only if the call then works as it did.
            AnsweredBy::Description => {
                self.is_replayed()
                    && self.recorded.succeeded == Some(true)
                    && self.is_error()
                    && exchange.body.is_some()
            }
            // A test is there to check something, unless it is about a failure of the API.
            AnsweredBy::NoFile => self.expectation.is_some() && exchange.status < 400,
            // A tool may well do without a cache, or a collector of traces.
            AnsweredBy::Refused => !self.gave_result(),
            AnsweredBy::Api => false,
        }
    }

    /// Such as a timer's telemetry: it went to another host than the call's API, and the call has not suffered by it.
    fn is_aside(&self, missed: &HttpExchange, answered: &[&HttpExchange]) -> bool {
        let host = missed.url.host_str();
        let is_own_host = answered.iter().any(|exchange| exchange.url.host_str() == host)
            || self.recorded.hosts.iter().any(|own| Some(own.as_str()) == host);
        if answered.is_empty() || is_own_host {
            return false;
        }
        let is_due_to_succeed = self.is_replayed() && self.recorded.succeeded == Some(true);
        let may_fail = !is_due_to_succeed && !matches!(self.answer, Answer::Nothing);
        self.gave_result() || (may_fail && !missed.is_told_of_in(self.text))
    }

    /// Whether it is a success that holds more than an error.
    pub fn has_data(&self) -> bool {
        self.is_success() && self.error_in_payload.or(self.buried_error).is_none()
    }

    /// The same, where prose that starts like an error counts as one.
    pub fn gave_result(&self) -> bool {
        self.has_data() && self.error_in_prose().is_none()
    }

    /// The text of a result that starts like an error, unless that is a document which the API has sent.
    pub fn error_in_prose(&self) -> Option<String> {
        static FORM: LazyLock<Regex> = LazyLock::new(|| {
            // It takes in the start of what follows, as far as JSON is sure to spell that alike.
            json::byte_regex(concat!(
                r"(?i-u)^[^a-z0-9#]{0,8}(?<start>(((api|http|internal|server|unexpected|unknown) )?(\w*error|\w*exception)",
                r"(\*\*| \d{3}| \w+ing\b[^:\n]{0,80})?:|failed to |an error occurred)[\w '.,-]{0,16})"
            ))
        });
        let text = self.words()?.into_iter().next()?;
        let start = std::str::from_utf8(FORM.captures(text.as_bytes())?.name("start")?.as_bytes()).ok()?;
        let has_sent_it =
            |exchange: &HttpExchange| exchange.status < 300 && exchange.received.body_holds(start.trim_end());
        if self.http.iter().any(has_sent_it) {
            return None;
        }
        Some(json::cut(&text, ERROR_EXCERPT))
    }

    /// `None` unless it gave a result.
    pub fn returned(&self) -> Option<Returned> {
        if !self.gave_result() {
            return None;
        }
        let is_all_text = self.content().all(|block| block.get("text").is_some());
        Some(match (self.words(), self.payloads) {
            (Some(_), _) if !is_all_text => Returned::Other,
            (Some(texts), _) if texts.is_empty() => Returned::NoContent,
            (Some(texts), _) if texts.iter().all(|text| is_blank(text)) => Returned::Nothing,
            (Some(_), _) => Returned::Other,
            (None, [only]) => match payload::unwrapped(*only) {
                value if value.is_null() => Returned::Nothing,
                value if value.kind() == JsonType::Object => Returned::Object,
                value if value.kind() != JsonType::Array => Returned::Other,
                list if list.count() == 0 => Returned::EmptyList,
                _ => Returned::List,
            },
            (None, _) => Returned::List,
        })
    }

    /// Whether its result is an empty text, null or an empty list.
    pub fn is_empty(&self) -> bool {
        matches!(self.returned(), Some(Returned::Nothing | Returned::EmptyList))
    }

    pub(super) fn words(&self) -> Option<Vec<Cow<'a, str>>> {
        if self.is_success() { payload::words(self.result()?, self.payloads) } else { None }
    }

    /// Whether it has words in the place of JSON. An empty list may come as no text at all.
    pub fn is_prose(&self) -> bool {
        self.payloads.is_empty() && self.words().is_some_and(|texts| !texts.iter().all(|text| is_blank(text)))
    }

    /// Whether the API was made to answer otherwise than it would.
    pub fn is_varied(&self) -> bool {
        self.http.iter().any(|exchange| !exchange.changes.is_empty())
    }

    /// Whether the test asks for an error, or for just this reply that holds one.
    pub fn expects_error(&self) -> bool {
        self.expectation.is_some_and(|expectation| {
            expectation.wants_error() || (self.is_success() && !expectation.items.is_empty() && self.unmet.is_empty())
        })
    }

    pub fn looks_at_errors(&self) -> bool {
        self.expectation.is_some_and(|expectation| expectation.looks_at("isError") || expectation.looks_at("error"))
    }

    /// The tool's output schema, if it has a valid one.
    pub fn schema(&self) -> Option<&'a Schema> {
        self.tool?.output()
    }

    /// Where the root must be an object, null is no structured content.
    pub fn structured(&self) -> Option<Node<'a>> {
        self.result()?
            .get("structuredContent")
            .filter(|value| !value.is_null() || self.tool.is_some_and(|tool| !tool.object_root))
    }

    /// The schema and the value that it applies to, if this is a success with both.
    pub fn checked(&self) -> Option<(&'a Schema, Node<'a>)> {
        self.schema().zip(self.structured()).filter(|_| !self.is_error())
    }

    pub fn content(&self) -> impl Iterator<Item = Node<'a>> + use<'a> {
        self.result().and_then(|result| result.get("content")).into_iter().flat_map(Node::items)
    }

    pub fn texts(&self) -> impl Iterator<Item = Cow<'a, str>> + use<'a> {
        self.content().filter_map(|block| block.text("text"))
    }

    pub fn error_texts(&self) -> impl Iterator<Item = Cow<'a, str>> + use<'a> {
        let message = if let Answer::Error(error) = self.answer { error.text("message") } else { None };
        message
            .into_iter()
            .chain(self.error_in_payload.or(self.buried_error).map(Cow::from))
            .chain(self.is_error().then(|| self.texts()).into_iter().flatten())
    }

    pub fn error_excerpt(&self) -> Option<String> {
        self.error_texts().next().map(|text| json::cut(&text, ERROR_EXCERPT))
    }

    /// The error's text, if it is the server's SDK refusing the tool's own output.
    pub fn rejection(&self) -> Option<Cow<'a, str>> {
        let tool = self.tool.filter(|tool| tool.held_to == HeldTo::Declared && self.is_error())?;
        self.error_texts().find(|text| rejection::is_about_output(text, tool))
    }
}

fn is_blank(text: &str) -> bool {
    matches!(text.trim(), "" | "\"\"" | "null" | "None" | "undefined")
}

impl Finding {
    /// Adds the places, the declaration and the value of a violation.
    pub(super) fn of_violation(self, schema: &Schema, violation: &Violation, found: Option<Node<'_>>) -> Self {
        self.at(violation.pointer.clone())
            .in_schema(violation.schema_pointer.to_string())
            .declared(violation.declared(schema))
            .actual(found.map(Node::brief))
    }
}
