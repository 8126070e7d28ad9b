use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::base::json::byte_regex;
use crate::baseline::Kind;
use crate::contract::ChangeKind;
use crate::model::{Cause, Command, Level, Obstacle, Outcome, Returned, Sink, Status, ToolRecord};
use crate::rules::call::Call;
use crate::rules::departure::Departure;
use crate::rules::property::Property;
use crate::rules::refusal;
use crate::rules::rule::{Check, Rule};

pub const RULE: Rule = Rule {
    id: "BREAK-008",
    name: "stopped-working",
    level: Level::Error,
    summary: "A tool that gave a result when the baseline was made, or when it was recorded, gives none now.",
    help: "A call of the baseline folder succeeded, and with the same replies from the API it now fails (kind \
        `baseline`). A call that gave an error, and now crashes or hangs, counts too.\n\n\
        With a snapshot from `snapshot --observe`, the tool gave a result then, and every call of it now gives an \
        error (kind `observed`). A test that expects an error does not count. If the errors say that the network or \
        the credentials are missing, no change is blamed, and COVER-002 fails the run once.\n\n\
        With `--upstream`, a call that succeeded when it was recorded was made again. The recording answered \
        each of its requests, and the tool gave an error (kind `recorded`). The API's replies are the same, so \
        it is the server that has changed.\n\n\
        Text that starts like an error, as `Error: …` does, counts as one. So does an empty result: \
        an empty text, null, or an empty list for an object. So does a request for a path that the OpenAPI file \
        lacks. What the tool already returned when it was observed or recorded does not count.",
    causes: &[&THREW, &REFUSED],
    properties: &[
        Property::FixedInSource,
        Property::AboutFailedCall,
        Property::LeavesCallUnchecked,
        Property::NeedsObservation,
        Property::SpansToolsByProblem,
    ],
    checks: &[
        Check::Departure(kept),
        Check::Call(recorded),
        Check::Tool(observed),
        Check::Changes(&[ChangeKind::StoppedWorking]),
    ],
};

const THREW: Cause = Cause {
    name: "handler-threw",
    fix: "The error is the runtime's own, so the handler has a bug: it uses a name, a key or a value that is not there.",
    worded: &[],
};

const REFUSED: Cause = Cause {
    name: "arguments-refused",
    fix: "The tool refuses arguments that its `inputSchema` allows. Accept them again, or declare what it needs.",
    worded: &[],
};

/// As the runtimes of Node, Python, Go, Java, Rust and .NET word a bug.
const THROWN: &str = concat!(
    r"\b(Type|Reference|Key|Index|Attribute|Name|Import|ModuleNotFound|UnboundLocal|ZeroDivision)Error\b",
    r"|Cannot (read propert|destructure|find module)|is not (a function|defined|iterable|subscriptable|callable)",
    r"|has no attribute|No module named|unexpected keyword argument|index out of (range|bounds)|^Error executing tool \S+: '\w+'$",
    r"|nil pointer dereference|nil map|interface conversion|\bpanic|Null(Pointer|Reference)Exception|ClassCastException"
);
const OF_ARGUMENTS: &str =
    r"Input validation error|Invalid (arguments|params)|-32602|errors? for (\w+Arguments|call\[)";

fn cause(error: &str) -> Option<&'static Cause> {
    static FORMS: LazyLock<[Regex; 2]> =
        LazyLock::new(|| [THROWN, OF_ARGUMENTS].map(|form| byte_regex(&format!("(?-u){form}"))));
    // The TypeScript SDK gives this the code of refused arguments.
    if error.contains("Output validation error") {
        return None;
    }
    FORMS.iter().zip([&THREW, &REFUSED]).find(|(form, _)| form.is_match(error.as_bytes())).map(|(_, cause)| cause)
}

/// How likely the error is to say only that an invented value was wrong. The least is the one to quote.
pub fn vagueness(error: &str) -> u8 {
    static NOT_FOUND: LazyLock<Regex> = LazyLock::new(|| byte_regex("(?i-u)not found|no such|does not exist"));
    match Obstacle::of(error).is_some() || cause(error) == Some(&THREW) {
        true => 0,
        false => 1 + u8::from(NOT_FOUND.is_match(error.as_bytes())),
    }
}

/// What keeps the tool from working as it did. One that takes arguments may only lack the ids that another would give.
pub fn obstacle(tool: &ToolRecord, outcome: &Outcome) -> Option<Obstacle> {
    let is_unexplained = || {
        tool.first_arguments.shown().is_some_and(|arguments| arguments != "{}")
            && tool.first_error.shown().is_none_or(|error| cause(&error).is_none())
            && tool.observed.as_ref().is_some_and(|since| since.refused_field.is_none())
    };
    let of_another = || {
        outcome
            .tools
            .iter()
            .filter(|other| other.server == tool.server && other.has_stopped())
            .find_map(|other| other.obstacle)
    };
    tool.has_stopped().then(|| tool.obstacle.or_else(|| is_unexplained().then(of_another)?))?
}

fn kept(departure: &Departure<'_>, sink: &mut dyn Sink) {
    if departure.difference.kind == Kind::NowFails {
        let [_, error] = departure.difference.sides();
        let message = if departure.call.fails {
            "a call of the baseline gave an error, and now gets no reply"
        } else {
            "a call of the baseline succeeded, and now fails"
        };
        let mut finding = departure.describe(RULE.finding(message));
        finding.advice.cause = error.as_deref().and_then(cause).map(|cause| cause.name.into());
        sink.push(finding);
    }
}

fn observed(tool: &ToolRecord, outcome: &Outcome, sink: &mut dyn Sink) {
    let Some(since) = tool.observed.as_ref().filter(|_| tool.has_stopped() && obstacle(tool, outcome).is_none()) else {
        return;
    };
    let (server, name) = (Some(&tool.server), Some(&tool.name));
    let is_cut_short = outcome
        .tests
        .iter()
        .any(|test| (&test.server, &test.tool, test.status) == (&tool.server, &tool.name, Status::Errored));
    let is_reported = outcome.findings.iter().any(|finding| {
        finding.rule == RULE.id && (finding.about.server.as_ref(), finding.about.tool.as_ref()) == (server, name)
    });
    if is_cut_short || is_reported {
        return;
    }
    let error = tool.first_error.shown();
    let finding =
        RULE.finding("the tool gave a result when it was observed, and now every call gives an error or nothing");
    let finding = match (&since.refused_field, error.as_deref().and_then(cause)) {
        (Some(at), _) => finding
            .at(at.raw().to_owned())
            .fix(format!("The tool's own validation refused this field. {}", refusal::FIX)),
        (None, Some(cause)) => finding.caused_by(cause),
        (None, None) if outcome.command == Command::Check => finding.fix(
            "Fix the tool. If it needs the `--arg` values or the data that it had when it was \
             observed, supply them again.",
        ),
        (None, None) => finding.fix("Fix the tool, or the arguments of its tests."),
    };
    sink.push(finding.kind(ChangeKind::StoppedWorking.name()).sent(tool.first_arguments.shown()).detail(error));
}

pub fn has_stopped(call: &Call<'_>) -> bool {
    lapse(call).is_some()
}

/// What a call that succeeded when it was recorded does now, if that is no success.
fn lapse(call: &Call<'_>) -> Option<&'static str> {
    if call.recorded.succeeded != Some(true) || call.rejection().is_some() || call.is_varied() || call.expects_error() {
        return None;
    }
    // A file that does not say what was returned took an error in prose for a success.
    let may_have_complained =
        call.recorded.returned.is_none() && call.http.iter().any(|exchange| exchange.status >= 400);
    if call.is_error() || call.error_in_payload.is_some() || (call.error_in_prose().is_some() && !may_have_complained) {
        return Some("answers with an error");
    }
    match (call.recorded.returned?, call.returned()?) {
        (Returned::Object, Returned::EmptyList)
        | (Returned::Object | Returned::Other, Returned::NoContent)
        | (Returned::Object | Returned::List | Returned::Other, Returned::Nothing) => Some("returns nothing"),
        _ => None,
    }
}

fn recorded(call: &Call<'_>, sink: &mut dyn Sink) {
    let Some(lapse) = lapse(call) else { return };
    let command = call.recorded.command.as_deref().unwrap_or_default();
    let finding = RULE.finding(format!("the call succeeded when it was recorded, and now the tool {lapse}"));
    let fix = format!("Fix the tool, or if the change is intended, record again: {command}");
    sink.push(finding.kind("recorded").fix(fix).detail(call.error_excerpt().or_else(|| call.error_in_prose())));
}
