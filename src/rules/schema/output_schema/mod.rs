//! SCHEMA-006: a result against the schema that its tool declares.

pub mod causes;
mod complaints;
mod diagnosis;

use crate::base::json::{self, pointer};
use crate::model::{Cause, Identity, Level, Sink, Tool};
use crate::rules::call::Call;
use crate::rules::property::Property;
use crate::rules::rejection;
use crate::rules::rule::{Check, Rule};
use crate::schema::FaultKind;
use diagnosis::Diagnosis;

pub const INVALID_SCHEMA: &str = "invalid-schema";
pub const MISSING_CONTENT: &str = "missing";
pub const SERVER_REJECTED: &str = "server-rejected";

pub const RULE: Rule = Rule {
    id: "SCHEMA-006",
    name: "output-schema",
    level: Level::Error,
    summary: "A result does not conform to the `outputSchema` that its tool declares.",
    help: "Every result is checked, whether or not its test has an `expect`. A tool with no `outputSchema` is never \
        reported, and an error result is exempt unless it is `server-rejected`.\n\n\
        | Kind | Meaning |\n| --- | --- |\n\
        | `mismatch` | one violation, at its JSON Pointer; in a failed union, in the branch that the value was meant to be |\n\
        | `missing` | a success with no `structuredContent` |\n\
        | `invalid-schema` | the declared schema is not valid JSON Schema or has a `$ref` with no target, whether or not the tool is called |\n\
        | `server-rejected` | the server's SDK caught the drift and sent an error instead, also in a test that expects an error. The fix is that of the cause which the error names |\n\n\
        `$schema` decides the dialect: draft-04, -06, -07, 2019-09, or by default 2020-12. No `$ref` is fetched, and \
        `format` never makes an error. Up to protocol 2025-11-25 the root must be an object; from 2026-07-28 it may be \
        any value.",
    causes: &[
        &causes::DOUBLE_ENCODED,
        &causes::WRAPPED_RESULT,
        &causes::NON_OBJECT_ROOT,
        &causes::KEY_SPELLING,
        &causes::NON_FINITE_NUMBER,
        &causes::NULL_NOT_ALLOWED,
        &causes::WRONG_TYPE,
        &causes::EXTRA_PROPERTY,
        &causes::REQUIRED_OMITTED,
        &causes::ENUM_VALUE,
        &causes::PATTERN_MISMATCH,
        &causes::MISSING,
        &causes::UNRESOLVED_REF,
        &causes::INVALID_SCHEMA,
        &causes::UNKNOWN_DIALECT,
        &causes::SERVER_REJECTED,
    ],
    properties: &[Property::FixedInSource, Property::AboutResultValues],
    checks: &[
        Check::Declaration(invalid_schema),
        Check::Call(server_rejected),
        Check::Call(missing),
        Check::Call(mismatches),
    ],
};

fn invalid_schema(tool: &Tool, sink: &mut dyn Sink) {
    let Some(Err(fault)) = tool.declared_output() else { return };
    let cause = match fault.kind {
        FaultKind::Invalid => &causes::INVALID_SCHEMA,
        FaultKind::UnresolvedRef => &causes::UNRESOLVED_REF,
        FaultKind::UnknownDialect => &causes::UNKNOWN_DIALECT,
        FaultKind::NonObjectRoot => &causes::NON_OBJECT_ROOT,
        // No fault of the server's. A call of the tool gets CALL-002.
        FaultKind::Unsupported => return,
    };
    let message = format!("the `outputSchema` is invalid at {}: {}", pointer::shown(&fault.pointer), fault.reason);
    sink.push(RULE.in_schema(tool, fault.pointer.clone(), message).kind(INVALID_SCHEMA).caused_by(cause));
}

fn server_rejected(call: &Call<'_>, sink: &mut dyn Sink) {
    let Some(text) = call.rejection() else { return };
    let finding = RULE.finding("the server's SDK found that the result breaks the schema, and sent an error instead");
    let at = call.schema().and_then(|schema| rejection::named_place(&text, schema));
    // The result was not seen, so the cause keeps its name, and only the fix goes by the SDK's words.
    let cause = Cause { name: causes::SERVER_REJECTED.name, ..*complaints::cause(&text, call.schema()) };
    sink.push(finding.kind(SERVER_REJECTED).caused_by(&cause).at(at).detail(call.error_excerpt()));
}

fn missing(call: &Call<'_>, sink: &mut dyn Sink) {
    if call.is_success() && call.schema().is_some() && call.structured().is_none() {
        let has_json = call.texts().any(|text| json::members(text.as_bytes()).is_ok());
        let hint = if has_json { ", only JSON in a text block" } else { "" };
        let finding = RULE
            .finding(format!("the tool declares an `outputSchema`, but the result has no `structuredContent`{hint}"));
        sink.push(
            finding.kind(MISSING_CONTENT).caused_by(&causes::MISSING).actual(call.result().map(json::Node::brief)),
        );
    }
}

fn mismatches(call: &Call<'_>, sink: &mut dyn Sink) {
    let Some((schema, value)) = call.checked().filter(|_| !call.violations.is_empty()) else { return };
    let mut diagnosis = Diagnosis::new(call, schema, value);
    for violation in call.violations {
        let place = Identity::place(Some(&violation.pointer), Some(violation.schema_pointer.as_str()));
        sink.offer(RULE.id, &violation.pointer, &place, &mut || {
            let found = diagnosis.value_at(&violation.pointer);
            let finding =
                RULE.finding(violation.message(found)).kind("mismatch").of_violation(schema, violation, found);
            diagnosis.explain(violation, finding)
        });
    }
}
