use serde_json::Value;

use crate::base::json::pointer;
use crate::model::Language::{Go, TypeScript};
use crate::model::{Cause, Level, Sink, Tool};
use crate::rules::property::Property;
use crate::rules::rule::{Check, Rule};
use crate::rules::schema::output_schema::causes::UNRESOLVED_REF;
use crate::schema::FaultKind;

pub const RULE: Rule = Rule {
    id: "INPUT-002",
    name: "invalid-input-schema",
    level: Level::Error,
    summary: "A tool's `inputSchema` is absent, is no object schema, or is not valid JSON Schema.",
    help: "Every listed tool is judged, whether or not it is called. For a root without `\"type\": \"object\"`, the \
        official TypeScript and Python clients lose the whole tool list (reproduced). For an invalid schema or a `$ref` \
        with no target, the Anthropic API refuses the whole request (reported).\n\n\
        `$schema` decides the dialect, and a schema in an unknown one is not validated. The default is 2020-12; before \
        protocol 2025-11-25, which named it, draft-07 passes too.",
    causes: &[&NOT_OBJECT, &INVALID, &DANGLING],
    properties: &[Property::FixedInSource, Property::SpansTools],
    checks: &[Check::Listing(root), Check::Listing(validity)],
};

const NOT_OBJECT: Cause = Cause {
    name: "input-root-not-object",
    fix: "Give the root `\"type\": \"object\"`, with the parameters under `properties`. A tool without parameters has \
        `{\"type\": \"object\", \"properties\": {}}`.",
    worded: &[(
        TypeScript,
        "Give the root `\"type\": \"object\"`, with the parameters under `properties`. With zod, pass a plain `z.object`, \
        not a union, and convert it with a converter made for your version of zod.",
    )],
};

const INVALID: Cause = Cause {
    name: "invalid-input-schema",
    fix: "Correct the keyword: `properties` is an object, `required` is a list on the parent, `exclusiveMinimum` is the \
        bound itself, a tuple has `prefixItems`, and a keyword with no value is left out.",
    worded: &[(
        Go,
        "Correct the keyword: `required` is a list on the parent, and `exclusiveMinimum` is the bound itself. A nil slice \
        or map is sent as null, so tag it `omitempty`.",
    )],
};

const DANGLING: Cause = Cause { name: "input-unresolved-ref", ..UNRESOLVED_REF };

fn root(tool: &Tool, sink: &mut dyn Sink) {
    let message = match (tool.outline.get("inputSchema"), &tool.declaration.input_schema) {
        (None, None) => "the tool has no `inputSchema`",
        (Some(Value::Null), _) => "the `inputSchema` is null",
        // It is nested too deeply to be read.
        (Some(Value::Object(_)), None) => return,
        (_, Some(Value::Object(root))) if root.get("type").is_some_and(|kind| kind == "object") => return,
        (_, Some(Value::Object(_))) => "the root of the `inputSchema` lacks `\"type\": \"object\"`",
        _ => "the `inputSchema` is not a JSON object",
    };
    sink.push(RULE.finding(message).kind(NOT_OBJECT.name).caused_by(&NOT_OBJECT).in_input(tool, ""));
}

fn validity(tool: &Tool, sink: &mut dyn Sink) {
    let Some((Err(fault), document @ Value::Object(_))) =
        tool.declared_input().zip(tool.declaration.input_schema.as_ref())
    else {
        return;
    };
    let cause = match fault.kind {
        FaultKind::Invalid if fault.pointer != "/type" => &INVALID,
        FaultKind::UnresolvedRef => &DANGLING,
        _ => return,
    };
    let kind = if document.pointer(&fault.pointer) == Some(&Value::Null) { "null-member" } else { cause.name };
    let message = format!("the `inputSchema` is invalid at {}: {}", pointer::shown(&fault.pointer), fault.reason);
    let problem = if *cause == DANGLING {
        cause.name.to_owned()
    } else {
        format!("{}: {}", pointer::last(&fault.pointer), fault.reason)
    };
    sink.push(RULE.finding(message).kind(kind).caused_by(cause).in_input(tool, &fault.pointer).problem(problem));
}
