//! How a call differs from the one that the baseline has kept.

mod difference;
mod lines;
mod requests;
mod values;

use serde_json::Value;

use super::call::{Call, ReplySource};
use super::view;
use crate::model::is_telemetry;

pub use difference::{Difference, Kind, Part, Weight};
pub use requests::{distance, pairs};
pub use values::{is_reordered, is_same};

/// A difference that only follows from another is left out.
pub fn differences(kept: &Call, live: &Call) -> Vec<Difference> {
    let (mut of_requests, mut of_result) = (requests::differences(kept, live), of_result(kept, live));
    let is_rerouted = of_requests.iter().any(|difference| matches!(difference.kind, Kind::Moved));
    let has_failed = of_result.iter().any(|difference| difference.kind == Kind::NowFails);
    if is_rerouted {
        of_result.clear();
    } else if has_failed || (kept.fails && !live.fails) {
        of_requests.retain(|difference| !matches!(difference.kind, Kind::RequestGone));
    }
    // Nobody knows what the API would have answered, unless its OpenAPI file says that it has no such path.
    let is_unanswered = |(old, new): (Option<usize>, Option<usize>)| {
        let (None, Some(new)) = (old, new) else { return false };
        let request = &live.requests[new];
        request.is_answered_by(ReplySource::MadeUp)
            && !is_telemetry(&request.host, &request.path)
            && !(request.is_undescribed && live.is_marked_as_error())
    };
    if !of_result.is_empty() && pairs(&kept.requests, &live.requests).into_iter().any(is_unanswered) {
        for difference in &mut of_result {
            // No reply moves a key.
            difference.is_unsure = !matches!(difference.kind, Kind::KeyRenamed(_) | Kind::Wrapped(_) | Kind::Unwrapped);
        }
    }
    let mut all = [of_requests, of_result].concat();
    if !all.is_empty() {
        let inputs = kept.inputs();
        for difference in all.iter_mut().filter(|difference| difference.is_version(&inputs)) {
            difference.kind = Kind::Version;
        }
    }
    all
}

fn of_result(kept: &Call, live: &Call) -> Vec<Difference> {
    let mut found = Vec::new();
    let (old, new) = (&kept.result, &live.result);
    match (old.get("structuredContent"), new.get("structuredContent")) {
        (Some(old), Some(new)) => values::compare(old, new, "", &mut found),
        (Some(old), None) => found.push(Difference::new(Kind::StructureGone, "", Some(old), None)),
        (None, Some(new)) => found.push(Difference::new(Kind::NewKey, "", None, Some(new))),
        (None, None) => {}
    }
    if !(view::repeats_itself(old) && view::repeats_itself(new)) {
        let mut in_content = Vec::new();
        let (old, new) = match (old["content"].as_array().map(Vec::as_slice), new["content"].as_array()) {
            (Some([old]), Some(new)) if new.len() == 1 => (old, &new[0]),
            _ => (&old["content"], &new["content"]),
        };
        values::compare(old, new, "", &mut in_content);
        in_content.retain(|difference| !found.contains(difference));
        found.extend(in_content);
    }
    let whole = |kind| vec![Difference::new(kind, "", Some(&shown(old)), Some(&shown(new)))];
    let breaks = found.iter().any(|difference| difference.weight() == Weight::Breaks);
    let (was_marked, is_marked) = (kept.is_marked_as_error(), live.is_marked_as_error());
    // Where only its words say that it failed, they must have changed: another release may read them otherwise.
    match (kept.fails, live.fails) {
        _ if live.lacks_reply => whole(Kind::NowFails),
        (false, true) if is_marked || breaks => whole(Kind::NowFails),
        (true, _) if was_marked && !is_marked => whole(Kind::NowSucceeds),
        (true, false) if breaks => whole(Kind::NowSucceeds),
        (true, _) if !found.is_empty() || was_marked != is_marked => whole(Kind::Wording),
        _ => found,
    }
}

/// What a reader takes for the result.
fn shown(result: &Value) -> Value {
    match (result.get("structuredContent"), result["content"].as_array().map(Vec::as_slice)) {
        (Some(structured), _) => structured.clone(),
        (None, Some([only])) => only.clone(),
        (None, _) => result["content"].clone(),
    }
}
