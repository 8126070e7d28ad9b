use crate::model::{Cause, Level, Sink, Stray, StrayKind};
use crate::rules::property::Property;
use crate::rules::rule::{Check, Rule};

pub const RULE: Rule = Rule {
    id: "WIRE-006",
    name: "wrong-id",
    level: Level::Error,
    summary: "A reply does not have the `id` of its request.",
    help: "A client cannot match such a reply. For a number that comes back as a string (kind `retyped`), the Go client \
        1.9.1 times out, and for an error with a null id (kind `no-id`) the TypeScript and Python clients do (reproduced). \
        The other kinds are `other-id` and `second-reply`.\n\n\
        mcpvouch has one request open at a time, so it takes the reply for that request's, judges it, and does not wait. \
        It does wait where the reply may be an earlier request's: a second reply, or any after a time-out. A null id is \
        right in the errors -32700 and -32600, and under an HTTP error status.",
    causes: &[&CAUSE],
    properties: &[Property::FixedInSource, Property::OncePerServerAndKind, Property::SpansTools],
    checks: &[Check::Stray(check)],
};

const CAUSE: Cause = Cause {
    name: "id-mismatch",
    fix: "Answer each request once, and copy its `id` into the reply unchanged, in an error too. It may be a number or a string.",
    worded: &[],
};

fn check(stray: &Stray, sink: &mut dyn Sink) {
    let (kind, message) = match stray.kind {
        StrayKind::RetypedId => ("retyped", "a reply has its `id` as a string, but the request had a number"),
        StrayKind::NoId => ("no-id", "a reply has a null `id`, or none"),
        StrayKind::OtherId => ("other-id", "a reply has an `id` that is not its request's"),
        StrayKind::SecondReply => ("second-reply", "a reply has the `id` of a request that was answered already"),
        StrayKind::ToNotification => return,
    };
    sink.push(RULE.finding(message).kind(kind).detail(stray.error.clone()));
}
