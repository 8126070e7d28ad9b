use super::{Call, Check, Rule};
use crate::base::json;
use crate::model::{AnsweredBy, Level, Served, Sink};

pub const RULE: Rule = Rule {
    id: "UPSTREAM-002",
    name: "stale-recording",
    level: Level::Error,
    summary: "The recording no longer answers a call that it was made for.",
    help: "The server made a request that no `--upstream` file answers, during a call that is in the recording (kind \
        `recorded`) or during a test of the suite (kind `test`). The request got HTTP 400 and was not forwarded, so \
        the call has checked nothing. The finding shows the request and the nearest recorded one.\n\n\
        Any other call with such a request is one that `check` invented. It is not judged, and if its tool gives \
        no result at all, COVER-001 names the request.",
    causes: &[],
    in_source: false,
    checks: &[Check::Unanswered(check)],
};

/// The request for a reader.
pub fn shown(missed: &Served) -> String {
    match missed.method.as_str() {
        "CONNECT" => format!("a request to {}, for which the server refused mcpvouch's certificate", missed.url),
        method => json::cut(&format!("{method} {}", missed.url), 400),
    }
}

fn check(call: &Call<'_>, missed: &Served, sink: &mut dyn Sink) {
    let (kind, message) = match (call.recorded.succeeded, call.expectation) {
        (Some(_), _) => ("recorded", "the call now makes a request that its recording does not answer"),
        (None, Some(_)) => ("test", "the test's call makes a request that no upstream file answers"),
        (None, None) => return,
    };
    let nearest = match &missed.answered_by {
        AnsweredBy::Nothing { nearest: Some(nearest) } => format!("\nnearest recorded: {nearest}"),
        _ => String::new(),
    };
    let fix = match &call.recorded.command {
        Some(command) => format!("If the request is as it should be, record again: {command}"),
        None => "Add the operation to the description, or give a recording of it with one more `--upstream`.".to_owned(),
    };
    sink.push(RULE.finding(message).kind(kind).fix(fix).detail(format!("request: {}{nearest}", shown(missed))));
}
