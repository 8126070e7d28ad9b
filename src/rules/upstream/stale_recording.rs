use indexmap::IndexSet;

use crate::base::json;
use crate::model::{AnsweredBy, HttpExchange, Level, ReplyEdit, Sink, service};
use crate::rules::call::Call;
use crate::rules::property::Property;
use crate::rules::rule::{Check, Rule};

pub const RULE: Rule = Rule {
    id: "UPSTREAM-002",
    name: "stale-recording",
    level: Level::Error,
    summary: "The recording no longer answers a call that it was made for.",
    help: "The server made a request that no `--upstream` file answers, during a call that is in the recording (kind \
        `recorded`) or during a test of the suite (kind `test`). The request got HTTP 400, or `200 {}` in a run with no \
        file, or the sandbox refused the connection. So the call has checked nothing. The finding shows the request and the nearest recorded one.\n\n\
        The same holds for a recorded call whose request has another query or body now. The reply that it got was \
        recorded for the old one, and the finding shows what differs. A request to another host than the call's API, \
        such as a timer's, does not count unless the call fails by it. Where BREAK-010 shows the changed request, this \
        finding waits until that is accepted.\n\n\
        Any other call with such a request is one that `check` invented. It is not judged, and if its tool gives \
        no result at all, COVER-001 names the request.\n\n\
        A test whose `upstream` key finds nothing to change has not tested that change (kind `change`).",
    causes: &[],
    properties: &[Property::LeavesCallUnchecked, Property::YieldsToChangedRequest, Property::HasOwnDetail],
    checks: &[Check::Unanswered(check), Check::Call(idle_change)],
};

/// The request for a reader.
pub fn shown(missed: &HttpExchange) -> String {
    match missed.method.as_str() {
        _ if missed.answered_by == AnsweredBy::Refused => format!("a connection to {}", service(&missed.url)),
        "CONNECT" => format!("a request to {}, for which the server refused mcpvouch's certificate", missed.url),
        _ => {
            let obstacle = missed.obstacle.as_ref().map(|obstacle| format!(": {obstacle}")).unwrap_or_default();
            json::cut(&missed.shown(), 400) + &obstacle
        }
    }
}

fn check(call: &Call<'_>, missed: &HttpExchange, sink: &mut dyn Sink) {
    let (kind, message) = match (call.recorded.succeeded, call.expectation) {
        (Some(_), _) if !missed.differences.is_empty() => {
            ("recorded", "the call now makes another request than the one that was recorded")
        }
        (Some(_), _) => ("recorded", "the call now makes a request that its recording does not answer"),
        (None, Some(_)) => ("test", "the test's call makes a request that no upstream file answers"),
        (None, None) => return,
    };
    let nearest = match &missed.answered_by {
        AnsweredBy::Nothing { nearest: Some(nearest) } => format!("\nnearest recorded: {nearest}"),
        _ => missed.differences.iter().map(|difference| format!("\n{difference}")).collect(),
    };
    let connect = format!("`--connect {}`", service(&missed.url));
    let fix = match (&missed.answered_by, &call.recorded.command) {
        (AnsweredBy::Refused, _) => format!("Let the server reach it with {connect}. `--record` saves only HTTP."),
        (_, Some(command)) => format!("If the request is as it should be, record again: {command}"),
        (AnsweredBy::NoFile, None) => format!(
            "Give `--upstream` an OpenAPI file, or a recording that `--record` has made. Or let the server reach the host with {connect}."
        ),
        (_, None) => format!(
            "Add the operation to the OpenAPI file, or give one more `--upstream` a recording that `--record` has made. Or let the server reach the host with {connect}."
        ),
    };
    sink.push(RULE.finding(message).kind(kind).fix(fix).detail(format!("request: {}{nearest}", shown(missed))));
}

fn idle_change(call: &Call<'_>, sink: &mut dyn Sink) {
    let is_idle = |change: &&ReplyEdit| call.http.iter().all(|exchange| !exchange.changes.contains(change));
    let Some(idle) = call.changes.iter().find(is_idle).filter(|_| call.expectation.is_some()) else { return };
    let made: IndexSet<&str> = call.http.iter().map(|exchange| exchange.request.as_str()).collect();
    let made = if made.is_empty() { "none".to_owned() } else { json::cut(&Vec::from_iter(made).join(", "), 400) };
    let place = idle.edit.pointer().map(|at| format!(" that has `{at}`")).unwrap_or_default();
    let finding = RULE.finding(format!("the test's `upstream` found no reply to `{}`{place}", idle.request));
    sink.push(
        finding.kind("change").fix("Correct its `request` or its pointer.").detail(format!("requests made: {made}")),
    );
}
