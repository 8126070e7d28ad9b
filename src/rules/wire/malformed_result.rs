use super::shapes::{self, Breach, Kind};
use crate::model::Language::{Go, Python, TypeScript};
use crate::model::{Cause, HeldTo, Level, Sink};
use crate::rules::call::{Answer, Call};
use crate::rules::property::Property;
use crate::rules::rule::{Check, Rule};

pub const RULE: Rule = Rule {
    id: "WIRE-005",
    name: "malformed-result",
    level: Level::Error,
    summary: "A call's result or error lacks the shape that the protocol gives it.",
    help: "Every reply to a call is checked against the schema of the revision that the server speaks, whether or not the tool \
        has an `outputSchema`. A member that this revision does not know may be anything. The official TypeScript, Python \
        and Go clients all refuse an unknown block or a `text` that is no string, and at least one of them refuses a result \
        with no `content`, a null in place of an absent member, or bad base64 (reproduced). The kinds are \
        `missing-member`, `null-member` and `wrong-value`.\n\n\
        In 2025-06-18 and 2025-11-25, `structuredContent` must be an object, also with no `outputSchema` and beside \
        `isError`. In a success of a tool with a schema, that is left to SCHEMA-006.",
    causes: &[&MALFORMED_CONTENT, &UNKNOWN_TYPE, &BAD_BASE64, &NOT_AN_OBJECT, &MALFORMED_ERROR],
    properties: &[Property::FixedInSource, Property::SpansTools],
    checks: &[Check::Call(check), Check::Call(structured)],
};

pub(super) const MALFORMED_CONTENT: Cause = Cause {
    name: "malformed-content",
    fix: "Return a list of blocks as `content`, such as `[{\"type\": \"text\", \"text\": \"…\"}]`, with data serialised \
        to a string. Leave out a member that has no value, rather than send null.",
    worded: &[
        (
            TypeScript,
            "Return blocks such as `{ content: [{ type: \"text\", text: JSON.stringify(value ?? null) }] }`; for \
            `undefined`, `JSON.stringify` gives no text. Leave out a member that has no value, rather than send null.",
        ),
        (
            Go,
            "Build the result with the SDK's content types. A nil slice or pointer is sent as null, so use \
            `make([]T, 0)` for `content`, and `omitempty` for an optional member.",
        ),
    ],
};

const UNKNOWN_TYPE: Cause = Cause {
    name: "unknown-content-type",
    fix: "Use a block of the revision that the server speaks. Send JSON as a `text` block, and a file as a `resource`.",
    worded: &[],
};

const BAD_BASE64: Cause = Cause {
    name: "bad-base64",
    fix: "Send the bytes alone in standard base64: with `+`, `/` and `=` padding, and with no `data:` prefix.",
    worded: &[
        (Go, "Send the bytes alone, through `base64.StdEncoding`, with no `data:` prefix."),
        (TypeScript, "Send the bytes alone, as `Buffer.from(bytes).toString(\"base64\")`, with no `data:` prefix."),
        (Python, "Send the bytes alone, as `base64.b64encode(data).decode()`, with no `data:` prefix."),
    ],
};

const NOT_AN_OBJECT: Cause = Cause {
    name: "structured-content-not-object",
    fix: "Wrap the value in an object, such as `{\"items\": […]}`, or leave `structuredContent` out.",
    worded: &[],
};

const MALFORMED_ERROR: Cause = Cause {
    name: "malformed-error",
    fix: "Give a JSON-RPC error an integer `code` and a string `message`. Anything else goes in `data`.",
    worded: &[],
};

fn check(call: &Call<'_>, sink: &mut dyn Sink) {
    let (whose, shape, value, malformed) = match call.answer {
        Answer::Result(result) => ("result", &shapes::RESULT, result, &MALFORMED_CONTENT),
        Answer::Error(error) => ("error", &shapes::ERROR, error, &MALFORMED_ERROR),
        Answer::Nothing | Answer::Broken(_) => return,
    };
    for Breach { kind, place, fault, found } in shapes::breaches(shape, value, call.revision) {
        let finding = RULE.finding(format!("the {whose}'s `{place}` {fault}")).kind(kind.name());
        let finding = match (kind, place.as_str()) {
            // WIRE-001 has these, and suites may name it for them.
            (Kind::WrongValue, "isError" | "content") => continue,
            (Kind::Missing, "resultType") if call.is_inside_task => continue,
            (Kind::Missing, "resultType") => finding
                .caused_by(malformed)
                .fix("From 2026-07-28 on, add `\"resultType\": \"complete\"` to each result."),
            (Kind::UnknownType, _) => finding.caused_by(&UNKNOWN_TYPE),
            (Kind::Base64, _) => finding.caused_by(&BAD_BASE64),
            _ => finding.caused_by(malformed),
        };
        sink.push(finding.actual((kind != Kind::Null).then(|| found.brief())));
    }
}

fn structured(call: &Call<'_>, sink: &mut dyn Sink) {
    let Some(result) = call.result() else { return };
    if call.is_success() && call.tool.is_some_and(|tool| tool.held_to == HeldTo::Declared) {
        return;
    }
    for Breach { kind, place, fault, found } in shapes::breaches(&shapes::STRUCTURED, result, call.revision) {
        let finding = RULE.finding(format!("the result's `{place}` {fault}")).kind(kind.name());
        sink.push(finding.caused_by(&NOT_AN_OBJECT).actual((kind != Kind::Null).then(|| found.brief())));
    }
}
