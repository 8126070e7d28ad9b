use crate::model::{Cause, Language, Level, Sink};
use crate::rules::call::Call;
use crate::rules::property::Property;
use crate::rules::rule::{Check, Rule};

pub const RULE: Rule = Rule {
    id: "CALL-004",
    name: "error-as-success",
    level: Level::Warning,
    summary: "A result is nothing but an error, and was sent as a success.",
    help: "Without `isError`, a host shows the call as done, and a program parses the error as data. This rule fires \
        on JSON such as `{\"error\": \"…\"}` or `{\"success\": false, \"message\": \"…\"}` that holds nothing else but a \
        code, a hint or an echo of an argument. Such a reply is no result for coverage or inference. A tool whose \
        schema demands an `error` in every result is exempt.",
    causes: &[&CAUSE],
    properties: &[Property::FixedInSource, Property::ServerHabit],
    checks: &[Check::Call(check)],
};

const CAUSE: Cause = Cause {
    name: "error-as-success",
    fix: "Send the error with `isError: true`.",
    worded: &[
        (Language::Python, "Raise the error, as `ToolError(message)`, and the SDK sends it with `isError: true`."),
        (Language::TypeScript, "Throw the error, or return it with `isError: true`."),
        (Language::Go, "Return a result with `IsError: true`."),
    ],
};

fn check(call: &Call<'_>, sink: &mut dyn Sink) {
    if call.error_in_payload.is_some() {
        let finding = RULE.finding("the result is nothing but an error, and was sent without `isError`");
        sink.push(finding.actual(call.payloads.first().map(|payload| payload.brief())));
    }
}
