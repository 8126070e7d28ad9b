use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::base::json::byte_regex;
use crate::model::Language::{Java, Python};
use crate::model::{Cause, Envelope, Handshake, Level, Sink};
use crate::rules::call::Call;
use crate::rules::property::Property;
use crate::rules::rule::{Check, Rule};

pub const RULE: Rule = Rule {
    id: "PORT-013",
    name: "lost-reply",
    level: Level::Warning,
    summary: "The protocol allows a reply that the official TypeScript clients lose.",
    help: "The versions 1.32.3 and 2.6.0 do the same (reproduced).\n\n\
        | Kind | The reply | The client |\n| --- | --- | --- |\n\
        | `too-large` | is over 10 MiB, on stdio | closes the connection |\n\
        | `last-modified` | has a `lastModified` that is no ISO 8601 time with a zone | refuses the result |\n\
        | `unknown-member` | has a member beside `jsonrpc`, `id`, and `result` or `error` | drops it, and times out |",
    causes: &[&TOO_LARGE, &NO_ZONE, &UNKNOWN_MEMBER],
    properties: &[Property::FixedInSource, Property::SpansTools],
    checks: &[Check::Call(reply), Check::Call(last_modified), Check::Handshake(handshake)],
};

const TOO_LARGE: Cause = Cause {
    name: "reply-too-large",
    fix: "Return the data in pages, or a `resource_link` to it. A value in both `content` and `structuredContent` counts twice.",
    worded: &[],
};

const NO_ZONE: Cause = Cause {
    name: "time-without-zone",
    fix: "Write the time with its zone, such as `2026-04-02T09:15:30Z`.",
    worded: &[
        (Python, "Write the time with its zone: `datetime.now(timezone.utc).isoformat()`."),
        (Java, "Write the time with its zone: an `Instant` or an `OffsetDateTime`, not a `LocalDateTime`."),
    ],
};

const UNKNOWN_MEMBER: Cause = Cause {
    name: "unknown-member",
    fix: "Move it into the result's `_meta`, or into the error's `data`.",
    worded: &[],
};

/// `STDIO_DEFAULT_MAX_BUFFER_SIZE` in those clients.
const MAX_STDIO_BYTES: usize = 10 << 20;

fn reply(call: &Call<'_>, sink: &mut dyn Sink) {
    envelope(call.envelope, sink);
}

fn handshake(handshake: &Handshake, _: bool, sink: &mut dyn Sink) {
    envelope(&handshake.envelope, sink);
}

fn envelope(envelope: &Envelope, sink: &mut dyn Sink) {
    if let Some(bytes) = envelope.stdio_bytes.filter(|bytes| *bytes > MAX_STDIO_BYTES) {
        let message =
            "the reply is over 10 MiB; the TypeScript clients 1.32.3 and 2.6.0 close the connection (reproduced)";
        sink.push(RULE.finding(message).kind("too-large").caused_by(&TOO_LARGE).actual(format!("{bytes} bytes")));
    }
    if let Some(member) = &envelope.unknown_member {
        let message = "a reply has a member that JSON-RPC does not know; the TypeScript clients 1.32.3 and 2.6.0 drop the reply (reproduced)";
        sink.push(
            RULE.finding(message).kind("unknown-member").caused_by(&UNKNOWN_MEMBER).actual(format!("`{member}`")),
        );
    }
}

fn last_modified(call: &Call<'_>, sink: &mut dyn Sink) {
    static TIME: LazyLock<Regex> =
        LazyLock::new(|| byte_regex(r"(?-u)^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$"));
    let mut times = call.content().filter_map(|block| block.get("annotations")?.get("lastModified"));
    if let Some(time) = times.find(|time| time.as_str().is_some_and(|text| !TIME.is_match(text.as_bytes()))) {
        let message = "`lastModified` is no ISO 8601 time with a zone; the TypeScript clients 1.32.3 and 2.6.0 refuse the result (reproduced)";
        sink.push(RULE.finding(message).kind("last-modified").caused_by(&NO_ZONE).actual(time.brief()));
    }
}
