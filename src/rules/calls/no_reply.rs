use crate::model::{Failure, FailureKind, Level, Sink};
use crate::rules::property::Property;
use crate::rules::rule::{Check, Rule};

pub const RULE: Rule = Rule {
    id: "CALL-002",
    name: "no-reply",
    level: Level::Error,
    summary: "A call got no reply that could be judged, so the run is incomplete.",
    help: "The test is `errored`, the server is restarted if need be, the other tests still run, and the exit \
        code is 3. This rule cannot be ignored or given a level.\n\n\
        | Kind | Meaning |\n\
        | --- | --- |\n\
        | `start` | the command could not be started |\n\
        | `unusable` | its entry in a host's list cannot be used |\n\
        | `port-taken` | something else listens at the `url` of a server that is to be started |\n\
        | `crash` | the process ended; the finding has its status and the tail of its stderr |\n\
        | `timeout` | no reply within the limit of the call, or of the start |\n\
        | `closed` | the stream or the connection ended first |\n\
        | `limit` | the reply, the tool list or the cost of the validation is past a limit |\n\
        | `refused`, `network`, `tls` | no connection could be made |\n\
        | `unauthorized`, `forbidden`, `http` | HTTP 401, 403, or another status with no reply in it, such as a lasting 429 |\n\
        | `session-expired` | HTTP 404 for the session; the call is not repeated |\n\
        | `protocol` | the handshake, the tool list or an interim result cannot be followed |\n\
        | `given-up` | the server died in three tests in a row |\n\
        | `interrupted` | a signal or `--max-time` ended the run |",
    causes: &[],
    properties: &[Property::LeavesRunIncomplete, Property::OncePerServer],
    checks: &[Check::Failure(check)],
};

fn check(failure: &Failure, sink: &mut dyn Sink) {
    let fix = match failure.kind {
        FailureKind::Start => Some(
            "Check the server's `command` and `cwd`. Paths are relative to the working directory; `${CONFIG_DIR}` is the suite's folder.",
        ),
        FailureKind::Unusable => Some("Fix the entry or disable it, or name the other servers with `--server`."),
        FailureKind::PortTaken => {
            Some("Stop it, choose another port, or leave out the command to check what is running.")
        }
        FailureKind::Timeout => Some(
            "If the server is merely slow, raise `timeout_ms` or `--timeout` for a call, and `startup_timeout` for the start.",
        ),
        FailureKind::Unauthorized => Some("Give a valid token through the server's `auth`, or through `--bearer-env`."),
        FailureKind::HttpStatus(429) => Some(
            "Lower `--parallel`, or leave time for `Retry-After`: `timeout_ms` or `--timeout` for a call, and `startup_timeout` for the start.",
        ),
        FailureKind::HttpStatus(300..400) => Some("Give the redirect's target as the server's `url`."),
        FailureKind::Refused => {
            Some("Start the server first, or give its `command` beside the `url` so that it is started and awaited.")
        }
        FailureKind::Tls => {
            Some("For a private authority, name its certificate in `http.tls.ca_bundle_path` or `--ca-bundle`.")
        }
        _ => None,
    };
    let mut finding = RULE.finding(&failure.message).kind(&failure.kind.name()).detail(failure.detail.clone());
    finding.advice.fix = fix.map(Into::into);
    sink.push(finding);
}
