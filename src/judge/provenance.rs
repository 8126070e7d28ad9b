//! Whether a finding depends on something in an API's reply that mcpvouch made up.

use std::cell::OnceCell;
use std::collections::HashSet;

use jsonschema::JsonType;
use serde_json::Value;

use crate::base::json::{Finder, bare_name, pointer};
use crate::generate::control::control;
use crate::generate::reply::ANY_VALUE;
use crate::model::{AnsweredBy, Edit, Failure, FailureKind, Finding, HttpExchange, Sink, UpstreamEvidence};
use crate::rules::made_up_reply::{self, Kind};
use crate::rules::{self, Call, Property};
use crate::schema::{Breach, Violation};

/// A generated call that ran out of time while it asked again and again may wait for what a description cannot give.
pub fn endless(call: &Call<'_>, failure: &Failure) -> Option<Finding> {
    if failure.kind != FailureKind::Timeout || call.expectation.is_some() || !call.changes.is_empty() {
        return None;
    }
    let mut seen = HashSet::new();
    let mut described = call.http.iter().filter(|exchange| exchange.answered_by == AnsweredBy::Description);
    let repeated = described.find(|exchange| !seen.insert((&exchange.method, &exchange.url)))?;
    Some(made_up_reply::endless(&repeated.request))
}

/// Passes findings on, and those that depend on something made up as UPSTREAM-001.
pub struct ProvenanceSink<'a> {
    call: Call<'a>,
    http: &'a [HttpExchange],
    result: Option<Finder<'a>>,
    leaves: OnceCell<Leaves<'a>>,
    sink: &'a mut dyn Sink,
}

/// The scalars and empty containers of the replies, each with its nearest key.
#[derive(Default)]
struct Leaves<'a> {
    made_up: Vec<Placeholder<'a>>,
    given: HashSet<(String, &'a Value)>,
    given_values: HashSet<&'a Value>,
}

struct Placeholder<'a> {
    request: &'a str,
    pointer: &'a str,
    key: String,
    value: &'a Value,
}

impl<'a> ProvenanceSink<'a> {
    pub fn new(call: Call<'a>, sink: &'a mut dyn Sink) -> Self {
        Self { call, http: call.http, result: call.structured().map(Finder::new), leaves: OnceCell::new(), sink }
    }

    fn edits(&self) -> impl Iterator<Item = &'a Edit> {
        self.http.iter().flat_map(|exchange| &exchange.changes).map(|change| &change.edit)
    }

    /// What the finding depends on. `at` is its place in the result, and `is_rejection` says that no result came.
    fn dependence(&mut self, rule: &str, at: Option<&str>, is_rejection: bool) -> Option<(Kind, UpstreamEvidence)> {
        let is_changed = self.edits().next().is_some();
        let has_changed_body = self.edits().any(|edit| !matches!(edit, Edit::Status(_)));
        // `check` tells for itself what its own change has caused, by the same call without it.
        if self.http.is_empty()
            || !rules::has(rule, Property::AboutResultValues)
            || has_changed_body && self.call.expectation.is_none()
        {
            return None;
        }
        let borrowed =
            |exchange: &&HttpExchange| exchange.answered_by == AnsweredBy::Recording { is_same_request: false };
        if !is_changed && let Some(exchange) = self.http.iter().find(borrowed) {
            return Some((
                Kind::OtherRequest,
                UpstreamEvidence::new(&exchange.request, "the reply was recorded for another request"),
            ));
        }
        let leaves = self.leaves.get_or_init(|| Leaves::of(self.http));
        let whole = leaves.made_up.iter().find(|placeholder| placeholder.pointer.is_empty());
        let placeholder = whole.or_else(|| match at {
            // A test that changes the reply is there to fail on that change.
            _ if is_rejection && is_changed => None,
            _ if is_rejection => leaves.behind_rejection(at),
            Some(at) => {
                let found = self.result.as_mut()?.at(at).filter(|node| node.count() == 0).map(|node| node.to_value());
                leaves.behind(at, breach_at(self.call.violations, at), found.as_ref())
            }
            None => None,
        });
        let (request, words) = match placeholder {
            Some(Placeholder { request, pointer: "", .. }) => (*request, "the body was made up".to_owned()),
            Some(Placeholder { request, pointer, .. }) => (*request, format!("the value of `{pointer}` was made up")),
            None if is_changed => return None,
            None => {
                let exchange = self.http.iter().find(|exchange| exchange.answered_by == AnsweredBy::Description)?;
                control("", &key_of(at?))?;
                (exchange.request.as_str(), "the reply was made the last page".to_owned())
            }
        };
        Some((Kind::Placeholder, UpstreamEvidence::new(request, words)))
    }
}

impl Sink for ProvenanceSink<'_> {
    fn offer(&mut self, rule: &str, pointer: &str, place: &str, describe: &mut dyn FnMut() -> Finding) {
        match self.dependence(rule, Some(pointer), false) {
            Some(dependence) => made_up_reply::offer(self.sink, pointer, place, dependence, describe),
            None => self.sink.offer(rule, pointer, place, describe),
        }
    }

    fn push(&mut self, finding: Finding) {
        let has_failed = self.edits().any(|edit| matches!(edit, Edit::Status(400..)));
        if has_failed && finding.has(Property::ExcusedByApiFailure) {
            return;
        }
        let at = finding.about.pointer.as_ref().map(|at| at.raw());
        match self.dependence(&finding.rule, at, self.call.is_error()) {
            Some((kind, upstream)) => self.sink.push(made_up_reply::recast(finding, kind, upstream)),
            None => self.sink.push(finding),
        }
    }
}

impl<'a> Leaves<'a> {
    fn of(all: &'a [HttpExchange]) -> Self {
        let mut leaves = Self::default();
        let has_failed =
            |exchange: &HttpExchange| exchange.changes.iter().any(|change| matches!(change.edit, Edit::Status(_)));
        let mut requests = HashSet::new();
        let distinct = all
            .iter()
            .filter(|exchange| !has_failed(exchange) && requests.insert((&exchange.request, exchange.url.query())));
        for (exchange, body) in distinct.filter_map(|exchange| Some((exchange, exchange.body.as_deref()?))) {
            let is_overwritten = |at: &str| exchange.changes.iter().any(|change| change.edit.covers(at));
            for at in exchange.placeholders.iter().filter(|at| !is_overwritten(at)) {
                let placeholder =
                    |value| Placeholder { request: &exchange.request, pointer: at, key: key_of(at), value };
                leaves.made_up.extend(body.pointer(at).map(placeholder));
            }
            let placeholders: HashSet<&String> = exchange.placeholders.iter().collect();
            let mut open = vec![(String::new(), body)];
            while let Some((at, value)) = open.pop() {
                match value {
                    _ if placeholders.contains(&at) => {}
                    Value::Object(members) => {
                        open.extend(members.iter().map(|(key, inner)| (pointer::join(&at, key), inner)))
                    }
                    Value::Array(items) => {
                        open.extend(items.iter().enumerate().map(|(index, item)| (format!("{at}/{index}"), item)))
                    }
                    scalar => {
                        leaves.given.insert((key_of(&at), scalar));
                    }
                }
            }
        }
        leaves.given_values = leaves.given.iter().map(|(_, value)| *value).collect();
        leaves
    }

    fn find(&self, test: impl Fn(&Placeholder<'a>) -> bool) -> Option<&Placeholder<'a>> {
        self.made_up.iter().find(|placeholder| test(placeholder))
    }

    /// `found` is the value at that place, unless it is absent or has parts. A `format` has no `breach` here.
    fn behind(&self, at: &str, breach: Option<&Breach>, found: Option<&Value>) -> Option<&Placeholder<'a>> {
        let key = key_of(at);
        // Nothing is known of the inside of an object that its description leaves open.
        let is_open = |placeholder: &Placeholder<'_>| placeholder.value.is_object() || placeholder.value == ANY_VALUE;
        let is_around =
            |placeholder: &Placeholder<'_>| pointer::segments(at).any(|key| bare_name(&key) == placeholder.key);
        if let Some(open) = self.find(|placeholder| is_open(placeholder) && is_around(placeholder)) {
            return Some(open);
        }
        let found = found?;
        let own = self.find(|placeholder| placeholder.key == key && placeholder.value == found);
        let is_given = own.is_none() && self.given.contains(&(key.clone(), found));
        let copied = own.or_else(|| self.find(|placeholder| placeholder.value == found));
        match (breach, found) {
            _ if is_given => None,
            _ if found == ANY_VALUE => copied,
            // `Number("example")` is sent as null.
            (Some(Breach::Type(types)), Value::Null) => {
                let is_numeric = types.contains(JsonType::Number) || types.contains(JsonType::Integer);
                let named = self.find(|placeholder| placeholder.key == key);
                named.or_else(|| self.find(|placeholder| is_numeric && placeholder.value.is_string()))
            }
            // The keys and their types are the description's word, whatever the values.
            (Some(Breach::Type(_) | Breach::ExtraKey), _) => None,
            _ if copied.is_some() || self.given_values.contains(found) => copied,
            _ => self
                .find(|placeholder| placeholder.key == key)
                .or_else(|| self.find(|placeholder| may_yield(placeholder.value, found))),
        }
    }

    /// Only the error's text tells what was refused, so any placeholder may be it, unless that names a given key.
    fn behind_rejection(&self, at: Option<&str>) -> Option<&Placeholder<'a>> {
        let key = at.map(key_of);
        let is_given = self.given.iter().any(|(name, _)| Some(name) == key.as_ref());
        let named = self.find(|placeholder| Some(&placeholder.key) == key.as_ref());
        if is_given { named } else { named.or(self.made_up.first()) }
    }
}

/// Whether `found` may have been worked out from the placeholder.
fn may_yield(placeholder: &Value, found: &Value) -> bool {
    match (placeholder, found) {
        (Value::String(part), Value::String(whole)) => {
            !part.is_empty() && whole.to_lowercase().contains(&part.to_lowercase())
        }
        _ => placeholder.is_number() && found.is_number(),
    }
}

/// `violations` are in the order of their pointers.
fn breach_at<'v>(violations: &'v [Violation], at: &str) -> Option<&'v Breach> {
    let index = violations.binary_search_by(|violation| pointer::compare(&violation.pointer, at)).ok()?;
    Some(&violations[index].breach)
}

/// The nearest key, without what naming rules differ in.
fn key_of(at: &str) -> String {
    pointer::segments(at).rfind(|key| !pointer::is_index(key)).map(|key| bare_name(&key)).unwrap_or_default()
}
