//! The changes that can be made to an API's reply.

mod apply;
mod place;
mod placeholders;
mod propose;
#[cfg(test)]
mod tests;

use hyper::StatusCode;
use serde_json::Value;

use super::message::{Request, Response};
use super::source::{Answer, Source};
use crate::base::json::{self, pointer};
use crate::base::threads;
use crate::generate::by_name::is_status;
use crate::model::{Edit, HttpExchange, ReplyEdit, Variation, VariationKind};
use crate::schema::Schema;
use place::Place;

use apply::apply;
pub use apply::names;
pub use placeholders::placeholders;

const FAILURES: [u16; 2] = [404, 500];
const MAX_PLACES: usize = 5000;
const MAX_OF_A_KIND: usize = 1000;
/// How many items of each list are validated with a change. The others are compared by shape alone.
const VALIDATED_ITEMS: usize = 10;

/// Answers as `inner` does, with these changes.
pub struct Edited<'a, S: ?Sized> {
    pub inner: &'a mut S,
    pub changes: Vec<&'a ReplyEdit>,
}

impl<S: Source + ?Sized> Source for Edited<'_, S> {
    /// Notes the changes that found their place in the reply.
    fn answer(&mut self, request: &Request) -> Option<Answer> {
        let Answer { mut response, mut exchange } = self.inner.answer(request)?;
        let mut body: Option<Value> = None;
        for change in self.changes.iter().copied() {
            if let Some(status) = change.edit.status().and_then(|status| StatusCode::from_u16(status).ok()) {
                (exchange.status, exchange.changes) = (status.as_u16(), vec![change.clone()]);
                let response = Response::error(status, status.canonical_reason().unwrap_or("a failure"));
                return Some(Answer { response, exchange });
            }
            body = body.or_else(|| exchange.body.as_deref().cloned());
            if body.as_mut().is_some_and(|body| apply(&change.edit, body)) {
                exchange.changes.push(change.clone());
            }
        }
        if let Some(body) = body {
            response.body = body.to_string().into();
        }
        Some(Answer { response, exchange })
    }
}

/// Every change that applies to the reply: those of its body, the shallow ones first, and then the failures.
pub fn variations(exchange: &HttpExchange, schema: Option<&Schema>) -> Vec<Variation> {
    if !exchange.may_vary() {
        return Vec::new();
    }
    let request = &exchange.request;

    let of_body = exchange.body.as_deref().map(|body| {
        std::thread::scope(|scope| threads::join(threads::spawn(scope, || of_body(request, body, schema))))
    });
    let failures = FAILURES.map(|status| Variation {
        change: ReplyEdit { request: request.clone(), edit: Edit::Status(status) },
        kind: VariationKind::Likely,
        words: format!("the status is {status}"),
        origin: format!("{request} has the status {status}"),
        is_other_status: false,
    });
    of_body.into_iter().flatten().chain(failures).collect()
}

fn of_body(request: &str, body: &Value, schema: Option<&Schema>) -> Vec<Variation> {
    let sample = shortened(body);
    let breaches = |body: &Value| json::with_node(body, |node| Some(schema?.check(node).ok()?.len())).flatten();
    let known_breaches = breaches(&sample);
    // A shape knows nothing of rules that tie places together, such as `if` and `uniqueItems`.
    let is_allowed = |edit: &Edit| {
        let mut changed = sample.clone();
        apply(edit, &mut changed);
        breaches(&changed).zip(known_breaches).is_some_and(|(now, before)| now <= before)
    };
    let mut variations = Vec::new();
    let mut counts = [0; 3];
    for place in Place::all(body, schema.map(Schema::graph), MAX_PLACES) {
        for proposal in propose::proposals(&place, schema) {
            let count = &mut counts[proposal.kind as usize];
            *count += 1;
            let kind = match (proposal.kind, &proposal.edit) {
                _ if *count > MAX_OF_A_KIND => continue,
                (kind, edit) if kind != VariationKind::Described || is_allowed(edit) => kind,
                (_, Edit::Remove { .. } | Edit::Set { value: Value::Null, .. }) => VariationKind::Possible,
                _ => continue,
            };
            let subject = if place.pointer.is_empty() { "the body".to_owned() } else { format!("`{}`", place.pointer) };
            let owner = proposal.component.unwrap_or_else(|| format!("{request} {}", pointer::shown(&place.pointer)));
            variations.push(Variation {
                change: ReplyEdit { request: request.to_owned(), edit: proposal.edit },
                kind,
                words: format!("{subject} {}", proposal.predicate),
                origin: format!("{owner} {}", proposal.cause),
                is_other_status: proposal.cause == propose::OTHER_MEMBER && place.key.is_some_and(is_status),
            });
        }
    }
    variations
}

fn shortened(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().take(VALIDATED_ITEMS).map(shortened).collect(),
        Value::Object(members) => members.iter().map(|(key, member)| (key.clone(), shortened(member))).collect(),
        scalar => scalar.clone(),
    }
}
