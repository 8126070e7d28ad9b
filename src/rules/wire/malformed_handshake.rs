use super::malformed_list::NULL_MEMBER;
use super::shapes::{self, Breach, Kind};
use crate::base::json;
use crate::model::Language::{Python, TypeScript};
use crate::model::{Cause, Handshake, Level, Revision, Sink};
use crate::rules::property::Property;
use crate::rules::rule::{Check, Rule};

pub const RULE: Rule = Rule {
    id: "WIRE-008",
    name: "malformed-handshake",
    level: Level::Error,
    summary: "The handshake lacks the shape that the protocol gives it.",
    help: "The result of `initialize` or `server/discover` is checked against the schema of the revision that the server \
        speaks. A member that this revision does not know may be anything. mcpvouch goes on with the tools, but the \
        official clients do not.\n\n\
        | Kind | Meaning |\n| --- | --- |\n\
        | `missing-member` | such as no `serverInfo`, or one with no `version` |\n\
        | `null-member` | such as null for `instructions` or for a capability |\n\
        | `wrong-value` | such as `[]` for a capability, which is how PHP writes an empty map |\n\
        | `undeclared-tools` | the server lists tools, but lacks the `tools` capability |\n\n\
        The TypeScript clients 1.32.3 and 2.6.0 fail to connect on the first three kinds, and on the last 2.6.0 lists no \
        tool (reproduced).",
    causes: &[&MALFORMED, &NULL_MEMBER, &UNDECLARED],
    properties: &[Property::SpansTools, Property::DeclaredLabel("sent")],
    checks: &[Check::Handshake(shape), Check::Handshake(tools)],
};

const MALFORMED: Cause = Cause {
    name: "malformed-handshake",
    fix: "Send `capabilities` as an object of objects, such as `{\"tools\": {}}`, and `serverInfo` with a `name` and a \
        `version` that are strings.",
    worded: &[],
};

const UNDECLARED: Cause = Cause {
    name: "undeclared-tools",
    fix: "Add `\"tools\": {}` to the server's `capabilities`.",
    worded: &[
        (TypeScript, "Pass `{ capabilities: { tools: {} } }` to the server's constructor."),
        (Python, "Register the tools before `create_initialization_options()`, and pass what it returns to `run`."),
    ],
};

fn shape(handshake: &Handshake, _: bool, sink: &mut dyn Sink) {
    let shape = if handshake.revision < Revision::V2026_07_28 { &shapes::INITIALIZED } else { &shapes::DISCOVERED };
    json::with_node(&handshake.result, |result| {
        for Breach { kind, place, fault, found } in shapes::breaches(shape, result, handshake.revision) {
            let finding = RULE.finding(format!("the handshake's `{place}` {fault}")).kind(kind.name());
            let finding = finding.caused_by(if kind == Kind::Null { &NULL_MEMBER } else { &MALFORMED });
            sink.push(finding.declared((kind == Kind::WrongValue).then(|| found.brief())));
        }
    });
}

fn tools(handshake: &Handshake, has_tools: bool, sink: &mut dyn Sink) {
    if has_tools && handshake.capabilities().as_object().is_some_and(|all| !all.contains_key("tools")) {
        let finding = RULE.finding("the server lists tools, but its handshake lacks the `tools` capability");
        sink.push(finding.kind("undeclared-tools").caused_by(&UNDECLARED));
    }
}
