//! Reads complaints out of the text of an error.

mod go;
mod jackson;
mod pydantic;
mod runtime;
mod zod;

use regex::bytes::Captures;

use super::complaint::Complaint;
use crate::base::json;

const MAX_TEXT: usize = 200_000;
const MAX_COMPLAINTS: usize = 300;

/// Those of a validator, which are all about one value.
pub fn of_validator(error: &str) -> Vec<Complaint> {
    let readers: [fn(&str) -> Vec<Complaint>; 5] =
        [zod::issues, pydantic::read, go::read, jackson::read, zod::messages];
    let error = json::cut(error, MAX_TEXT);
    // It may be inside a JSON string.
    let unescaped = error.replace("\\\"", "\"").replace("\\n", "\n");
    let mut readings = readers.into_iter().flat_map(|read| [&error, &unescaped].map(|text| read(text)));
    let mut complaints = readings.find(|complaints| !complaints.is_empty()).unwrap_or_default();
    complaints.truncate(MAX_COMPLAINTS);
    complaints
}

/// The things that an error of JavaScript or Python may mean, the likeliest first.
pub fn of_runtime(error: &str) -> Vec<Complaint> {
    runtime::read(json::cut(error, MAX_TEXT).trim())
}

/// Empty if the group took no part.
fn group<'t>(found: &Captures<'t>, name: &str) -> &'t str {
    found.name(name).and_then(|part| std::str::from_utf8(part.as_bytes()).ok()).unwrap_or_default()
}
