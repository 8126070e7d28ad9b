use super::output_schema::causes::NON_FINITE_NUMBER;
use super::{Answer, Call, Check, Rule};
use crate::client::start_of;
use crate::finding::{Finding, Level, Sink};

pub const RULE: Rule = Rule {
    id: "WIRE-001",
    name: "unreadable-reply",
    level: Level::Error,
    summary: "A reply is not JSON, or not a JSON-RPC reply.",
    help: "The kind `not-json` is most often a bare `NaN` or `Infinity` from a lenient encoder. The TypeScript \
        clients 1.32.3 and 2.6.0 drop such a reply and wait until they time out (reproduced). The kind `malformed` is \
        JSON that lacks `jsonrpc`, has both or neither of `result` and `error`, or has a result that is not an object.",
    causes: &[&NON_FINITE_NUMBER],
    in_source: true,
    checks: &[Check::Call(check)],
};

fn check(call: &Call<'_>, sink: &mut dyn Sink) {
    let Answer::Broken(broken) = call.answer else { return };
    let rest = broken.text[broken.offset..].trim_ascii_start();
    let token = ["NaN", "Inf", "nan", "inf"].into_iter().find(|token| {
        // The parser reads the `n` of `nan` as the start of `null`.
        rest.starts_with(token.as_bytes())
            || broken.text[broken.offset.saturating_sub(1)..].starts_with(token.as_bytes())
    });
    let without_cause =
        |message: String, kind, fix| Finding { cause: None, ..RULE.finding(message).kind(kind).fix(fix) };
    let finding = match token {
        _ if !broken.not_json => without_cause(
            format!("the reply is not valid JSON-RPC: {}", broken.reason),
            "malformed",
            "Send the reply through an MCP SDK, or as the protocol's schema has it.",
        ),
        Some(_) => RULE.finding("the reply is not JSON: it holds a bare NaN or Infinity").kind("not-json"),
        None => without_cause(
            format!("the reply is not JSON: {}", broken.reason),
            "not-json",
            "Write each reply with a JSON encoder, as UTF-8 and on one line.",
        ),
    };
    sink.push(Finding { actual: Some(start_of(broken.around_fault(), 160)), ..finding });
}
