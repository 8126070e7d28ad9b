use std::collections::BTreeSet;

use indexmap::IndexSet;

use crate::base::json;
use crate::model::{Finding, Level, Sink, Traffic};
use crate::rules::environment;
use crate::rules::property::Property;
use crate::rules::rule::{Check, Rule};

pub const RULE: Rule = Rule {
    id: "UPSTREAM-003",
    name: "bypassed-stand-in",
    level: Level::Warning,
    summary: "The server's requests do not reach the stand-in.",
    help: "With `--upstream`, files are to answer the server's HTTP requests. A request that goes past them reaches \
        the real host, and what came of it was not varied.\n\n\
        | Kind | Meaning |\n| --- | --- |\n\
        | `server` | tools were called, and no request arrived. If readers gave results all the same, no tool that may write got a generated call |\n\
        | `tool` | a tool that may write gave results, but no write of its own arrived, so it did not get its recorded calls |\n\
        | `passed-write` | a request that may write went on to a service on loopback, which no file has |\n\
        | `passed-read` | so did one that only reads, there or before the handshake. This kind is a note |\n\
        | `refused` | the sandbox kept the server from a service, such as a database. `--connect` allows it. This kind is a note |",
    causes: &[],
    properties: &[Property::OncePerServerAndKind, Property::ToldByEveryCommand],
    checks: &[Check::Traffic(traffic), Check::Unreplayed(unreplayed)],
};

const MAX_NAMED: usize = 5;
const STEER: &str = "Let it keep the environment that mcpvouch gives it: no `python -E`, no `PYTHONPATH` or `NODE_OPTIONS` \
    that the command sets itself, no cleared environment, and an HTTP client that obeys the proxy variables. \
    In the sandbox, which needs Linux, no request gets past.";
const ADD_A_FILE: &str = "If that is the server's API, give a file that has these requests with `--upstream`.";

fn traffic(traffic: &Traffic, sink: &mut dyn Sink) {
    if traffic.was_called && traffic.may_have_escaped() {
        let has_passed = !traffic.passed_reads.is_empty() || !traffic.passed_writes.is_empty();
        let message = "the upstream files answered no request of the server, so any that it made went to the real API";
        sink.push(RULE.finding(message).kind("server").fix(if has_passed { ADD_A_FILE } else { STEER }));
    }
    if !traffic.passed_writes.is_empty() {
        sink.push(passed(&traffic.passed_writes, "that may write ").kind("passed-write"));
    }
    if !traffic.passed_reads.is_empty() {
        sink.push(Finding { level: Level::Note, ..passed(&traffic.passed_reads, "").kind("passed-read") });
    }
    if !traffic.refused.is_empty() {
        sink.push(Finding { level: Level::Note, ..refused(&traffic.refused) });
    }
}

/// A path may be private, so the message has the hosts alone.
fn passed(requests: &BTreeSet<String>, which: &str) -> Finding {
    let hosts: IndexSet<&str> = requests.iter().filter_map(|request| request.split([' ', '/']).nth(1)).collect();
    let hosts = json::cut(&Vec::from_iter(hosts).join(", "), 200);
    let list = Vec::from_iter(requests.iter().map(|request| json::cut(request, 200))).join("\n");
    RULE.finding(format!("requests {which}passed through to {hosts}")).fix(ADD_A_FILE).detail(list)
}

fn refused(services: &BTreeSet<String>) -> Finding {
    let named = Vec::from_iter(services.iter().map(String::as_str).take(MAX_NAMED));
    let more = if services.len() > named.len() { " and others" } else { "" };
    let fix = environment::connect_to(named.iter().copied());
    RULE.finding(format!("the sandbox kept the server from {}{more}", named.join(", "))).kind("refused").fix(fix)
}

fn unreplayed(sink: &mut dyn Sink) {
    let message = "no write of the tool ended at the stand-in, so its recorded calls were not made";
    let fix = format!("If it only reads, mark it `readOnlyHint: true`. If it starts another program: {STEER}");
    sink.push(RULE.finding(message).kind("tool").fix(fix));
}
