use jsonschema::JsonType;

use super::malformed_result::MALFORMED_CONTENT;
use crate::base::json::start_of;
use crate::model::{Broken, Failure, Finding, Level, Sink};
use crate::rules::call::{Answer, Call};
use crate::rules::property::Property;
use crate::rules::rule::{Check, Rule};
use crate::rules::schema::output_schema::causes::NON_FINITE_NUMBER;

pub const RULE: Rule = Rule {
    id: "WIRE-001",
    name: "unreadable-reply",
    level: Level::Error,
    summary: "A reply is not JSON, or not a JSON-RPC reply.",
    help: "The kind `not-json` is most often a bare `NaN` or `Infinity` from a lenient encoder. The TypeScript \
        clients 1.32.3 and 2.6.0 drop such a reply and wait until they time out (reproduced). The kind `malformed` is \
        JSON that lacks `jsonrpc`, has both or neither of `result` and `error`, or has a result that is not an object, an \
        `isError` that is not a boolean, or a `content` that is not a list.",
    causes: &[&NON_FINITE_NUMBER, &MALFORMED_CONTENT],
    properties: &[Property::FixedInSource, Property::LeavesCallUnchecked],
    checks: &[Check::Call(reply), Check::Call(members), Check::Failure(tool_list)],
};

const USE_AN_SDK: &str = "Send the reply through an MCP SDK, or as the protocol's schema has it.";

fn reply(call: &Call<'_>, sink: &mut dyn Sink) {
    if let Answer::Broken(broken) = call.answer {
        sink.push(unreadable(broken));
    }
}

fn tool_list(failure: &Failure, sink: &mut dyn Sink) {
    failure.unreadable.iter().for_each(|broken| sink.push(unreadable(broken)));
}

fn members(call: &Call<'_>, sink: &mut dyn Sink) {
    for (key, wanted) in [("isError", JsonType::Boolean), ("content", JsonType::Array)] {
        let found = call.result().and_then(|result| result.get(key));
        if let Some(found) = found.filter(|found| !found.is_null() && found.kind() != wanted) {
            let message = format!("the result's `{key}` is malformed: expected {wanted}, got {}", found.kind());
            sink.push(RULE.finding(message).kind("malformed").caused_by(&MALFORMED_CONTENT).actual(found.brief()));
        }
    }
}

fn without_cause(message: String, kind: &str, fix: &str) -> Finding {
    RULE.finding(message).kind(kind).fix(fix)
}

fn unreadable(broken: &Broken) -> Finding {
    let rest = broken.text[broken.offset..].trim_ascii_start();
    let token = ["NaN", "Inf", "nan", "inf"].into_iter().find(|token| {
        // The parser reads the `n` of `nan` as the start of `null`.
        rest.starts_with(token.as_bytes())
            || broken.text[broken.offset.saturating_sub(1)..].starts_with(token.as_bytes())
    });

    let finding = match token {
        _ if !broken.not_json => {
            without_cause(format!("the reply is not valid JSON-RPC: {}", broken.reason), "malformed", USE_AN_SDK)
        }
        Some(_) => RULE
            .finding("the reply is not JSON: it holds a bare NaN or Infinity")
            .kind("not-json")
            .caused_by(&NON_FINITE_NUMBER),
        None => without_cause(
            format!("the reply is not JSON: {}", broken.reason),
            "not-json",
            "Write each reply with a JSON encoder, as UTF-8 and on one line.",
        ),
    };
    finding.actual(start_of(broken.around_fault(), 160))
}
