//! The made-up values in a call's replies, with what could stand in their place.

use std::collections::HashSet;

use crate::generate::other_values;
use crate::model::{AnsweredBy, HttpExchange, Placeholder};
use crate::schema::Schema;

/// `schema_of` gives the description's schema of a reply.
pub fn placeholders<'s>(
    http: &[HttpExchange],
    schema_of: impl Fn(&HttpExchange) -> Option<&'s Schema>,
) -> Vec<Placeholder> {
    let is_whole = |exchange: &HttpExchange| exchange.placeholders.iter().any(String::is_empty);
    let (mut seen, mut found) = (HashSet::new(), Vec::new());
    for exchange in http.iter().filter(|exchange| !exchange.placeholders.is_empty()) {
        let Some(body) = exchange.body.as_deref() else { continue };
        // An empty page after a full one only ends the list.
        if is_whole(exchange) && http.iter().any(|other| other.request == exchange.request && !is_whole(other)) {
            continue;
        }
        let schema = if exchange.answered_by == AnsweredBy::Description { schema_of(exchange) } else { None };
        for at in exchange.placeholders.iter() {
            let is_overwritten = exchange.changes.iter().any(|change| change.edit.covers(at));
            if is_overwritten || !seen.insert((&exchange.request, at)) {
                continue;
            }
            let Some(value) = body.pointer(at) else { continue };
            let shapes = schema.map(|schema| other_values::shapes_at(schema, at, Some(body))).unwrap_or_default();
            found.push(Placeholder {
                request: exchange.request.clone(),
                pointer: at.clone(),
                value: value.clone(),
                is_free: value.is_string() && (shapes.is_empty() || other_values::takes_any_text(&shapes)),
                others: other_values::besides(&shapes, value),
            });
        }
    }
    found
}
