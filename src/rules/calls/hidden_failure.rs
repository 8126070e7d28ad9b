use std::sync::LazyLock;

use jsonschema::JsonType;
use regex::bytes::Regex;
use serde_json::Value;

use crate::base::json::{self, Node, byte_regex};
use crate::generate::{Role, names};
use crate::model::{Cause, HttpExchange, Level, Sink, Tool, UpstreamEvidence, is_telemetry, is_write};
use crate::rules::call::Call;
use crate::rules::property::Property;
use crate::rules::rule::{Check, Rule};

pub const RULE: Rule = Rule {
    id: "CALL-006",
    name: "hidden-failure",
    level: Level::Warning,
    summary: "The API failed, and the tool reports success.",
    help: "Every request of the call got a status from 500 on, most often because `check` tried that. The result has no \
        `isError`, and does not tell of the failure. A model then tells its user that there is nothing, or that the work is done.\n\n\
        | Kind | The result |\n| --- | --- |\n\
        | `empty-result` | has only empty lists, nulls and zeros, or words such as \"No rooms found\" |\n\
        | `lost-write` | says that it has succeeded, though the tool's write has failed |\n\n\
        A result that mentions the failure is sound. So is one that holds data all the same or is unchanged, since the \
        tool can do without that request. A 404 may be answered with an empty result, and a request for usage statistics \
        or for updates does not count.",
    causes: &[&CAUSE],
    properties: &[Property::FixedInSource, Property::NeedsChangedReply, Property::SpansTools],
    checks: &[Check::Call(check)],
};

const CAUSE: Cause = Cause {
    name: "swallowed-failure",
    fix: "Check the status of the API's reply, and let the error reach the caller with `isError: true`. Do not catch it and \
        return an empty value.",
    worded: &[],
};

/// A larger result holds data.
const MAX_BYTES: usize = 20_000;
const MAX_PROSE: usize = 300;

/// The last word of a key that says how a result came about, and is none of its data.
const BOOKKEEPING: &str = "success ok status message summary note hint info page limit offset size query type kind \
    object source timestamp time at m";
/// Keys that tell of a failure by being false.
const HEALTH: &str = "success succeeded ok healthy available reachable connected online up valid complete \
    created updated deleted removed sent saved synced";

fn check(call: &Call<'_>, sink: &mut dyn Sink) {
    let own: Vec<&HttpExchange> = call
        .http
        .iter()
        .filter(|exchange| !is_telemetry(exchange.url.host_str().unwrap_or_default(), exchange.url.path()))
        .collect();
    let have_all_failed = !own.is_empty() && own.iter().all(|exchange| exchange.status >= 500);
    // A result that breaks its schema is an error already.
    let is_faulty = !call.violations.is_empty() || (call.schema().is_some() && call.structured().is_none());
    if !have_all_failed || !call.gave_result() || is_faulty || call.expects_error() || call.text.len() > MAX_BYTES {
        return;
    }
    let mut reading = Reading { arguments: call.arguments, tells: false, has_gap: false, has_data: false };
    reading.result(call);
    let is_lost_write = call.tool.is_some_and(|tool| own.iter().any(|exchange| is_write_of(tool, exchange)));
    let (kind, message) = match reading {
        Reading { tells: true, .. } => return,
        Reading { has_gap: true, has_data: false, .. } => {
            ("empty-result", "the API failed, and the tool returns an empty result")
        }
        _ if is_lost_write => ("lost-write", "the API refused the write, and the tool reports success"),
        _ => return,
    };
    let shown = call.structured().map(Node::brief).or_else(|| call.texts().next().map(|text| json::cut(&text, 200)));
    let mut finding = RULE.finding(message).kind(kind).actual(shown);
    let change =
        format!("the status is {}{}", own[0].status, if own.len() > 1 { ", as for every request" } else { "" });
    finding.evidence.upstream = Some(UpstreamEvidence::new(&own[0].request, change));
    sink.push(finding.problem("the API failed, and the tool reports success".to_owned()));
}

/// A tool that is not marked may only search, though by POST.
fn is_write_of(tool: &Tool, exchange: &HttpExchange) -> bool {
    let is_known_writer = match Role::of(tool) {
        Role::Reader => return false,
        Role::Creator | Role::Deleter => true,
        Role::Other => {
            tool.declaration.hint("readOnlyHint").is_some()
                || names::has_any(&tool.name, &["send", "post", "update", "set"])
        }
    };
    is_write(&exchange.method) && (is_known_writer || exchange.method != "POST")
}

/// What a result holds.
struct Reading<'a> {
    arguments: &'a Value,
    /// It tells of a failure.
    tells: bool,
    /// Something in it is empty.
    has_gap: bool,
    has_data: bool,
}

impl Reading<'_> {
    fn result(&mut self, call: &Call<'_>) {
        self.has_data = call.content().any(|block| block.get("text").is_none());
        if let Some(texts) = call.words() {
            return self.prose(texts.join("\n").trim());
        }
        for payload in call.payloads {
            self.value("", *payload);
        }
        // The failure may be told beside the data.
        for text in call.texts().filter(|text| !text.trim_start().starts_with(['{', '['])) {
            self.tells |= self.tells_of_failure(&text);
        }
    }

    fn prose(&mut self, text: &str) {
        static NOTHING: LazyLock<Regex> = LazyLock::new(|| {
            byte_regex(concat!(
                r"(?i-u)^$|^\W*(there (is|are) )?(no|nothing|none|null)\b|\b(found|got|has|have) (no|0)\b|^0 |\b0 (results|items|matches)",
                r"|\bno( \w+){1,4} (found|available|exists?)\b|\bnot found\b|\bundefined\b|\[\]|:$",
                r"|\b(is|are) empty\b|(not|n.t) have any\b|(: 0|\(0\))$"
            ))
        });
        self.tells |= self.tells_of_failure(text);
        let is_nothing = text.len() <= MAX_PROSE && NOTHING.is_match(text.as_bytes());
        self.has_gap |= is_nothing;
        self.has_data |= !is_nothing;
    }

    fn value(&mut self, key: &str, value: Node<'_>) {
        let is_among = |list: &str| names::ends_in(key, list);
        if value.count() > 0 {
            self.tells |= self.tells_of_failure(key);
            for (key, member) in value.members() {
                self.value(&key, member);
            }
            for item in value.items() {
                self.value(key, item);
            }
            return;
        }
        let scalar = value.to_value();
        let is_empty = match &scalar {
            Value::String(text) => text.is_empty(),
            Value::Number(number) => number.as_f64() == Some(0.0),
            other => *other != true,
        };
        if is_empty {
            self.tells |= scalar == false && is_among(HEALTH);
            // `"error": null` says that there is none.
            self.has_gap |= !self.tells_of_failure(key);
            return;
        }
        let text = json::text_of(&scalar);
        let is_page_size = scalar.is_number() && is_among("limit size page count");
        self.tells |= self.tells_of_failure(key) || (self.tells_of_failure(&text) && !is_page_size);
        let is_own = value.kind() == JsonType::String && text.len() > MAX_PROSE;
        self.has_data |= is_own || !(is_among(BOOKKEEPING) || is_argument(self.arguments, &scalar));
    }

    fn tells_of_failure(&self, text: &str) -> bool {
        static FORM: LazyLock<Regex> = LazyLock::new(|| {
            byte_regex(concat!(
                r"(?i-u)error|fail|exception|warning|problem|went wrong|unavailable|unreachable|unable|unsuccessful|unhealthy",
                r"|could ?n.t|can ?n?.t|did ?n.t|\bnot (\w+ed|sent|available|reachable|responding)\b|\b5\d\d\b|mcpvouch: |try again|retry",
                r"|offline|\bdown\b|degraded|stale|cached|fall(ing )?.?back|partial|incomplete|queued|\bunknown\b",
                r"|bad (gateway|status)|time(d | ?)out|\bno (response|connection|answer|reply)\b",
                // Words in another script cannot be read.
                r"|[\xD0-\xE1\xE3-\xED]"
            ))
        });
        FORM.is_match(text.as_bytes()) && !is_argument(self.arguments, &text.into())
    }
}

fn is_argument(arguments: &Value, value: &Value) -> bool {
    match arguments {
        Value::Object(members) => members.values().any(|member| is_argument(member, value)),
        Value::Array(items) => items.iter().any(|item| is_argument(item, value)),
        scalar => scalar == value,
    }
}
