use crate::base::json::Finder;
use crate::model::Language::{CSharp, Go, Java, Python, Rust, TypeScript};
use crate::model::{Cause, Identity, Level, Sink};
use crate::rules::call::Call;
use crate::rules::property::Property;
use crate::rules::rule::{Check, Rule};
use crate::schema::Breach;

pub const RULE: Rule = Rule {
    id: "PORT-001",
    name: "format-violation",
    level: Level::Warning,
    summary: "A value breaks its `format`, which some clients assert.",
    help: "In JSON Schema a `format` only annotates, so the result conforms. But the TypeScript clients \
        1.32.3 and 2.6.0 assert known formats and refuse the call (reproduced with a `date-time` that has \
        no zone), as do Claude Code, Claude Desktop, Cursor and OpenCode (reported). Formats that they do \
        not know, such as `uint64`, are harmless and are not checked.",
    causes: &[&CAUSE],
    properties: &[Property::FixedInSource, Property::AboutResultValues],
    checks: &[Check::Call(check)],
};

const CAUSE: Cause = Cause {
    name: "format-violation",
    fix: "Send the string in its declared format (a `date-time` needs a zone, as in `2026-04-02T09:15:30Z`), \
        or drop `format`.",
    worded: &[
        (Python, "Give the datetime a zone, as `datetime.now(UTC)` does, or drop `format`."),
        (Java, "Use `OffsetDateTime` or `Instant`, not `LocalDateTime`, or drop `format`."),
        (Rust, "Use a type with a zone, such as `DateTime<Utc>`, or drop `format`."),
        (Go, "Format the time with `time.RFC3339`, or drop `format`."),
        (TypeScript, "Send `date.toISOString()`, or drop `format`."),
        (CSharp, "Use `DateTimeOffset`, not `DateTime`, or drop `format`."),
    ],
};

fn check(call: &Call<'_>, sink: &mut dyn Sink) {
    let Some((schema, value)) = call.checked().filter(|_| call.violations.is_empty()) else { return };
    let mut finder = Finder::new(value);
    for violation in schema.check_formats(value) {
        let place = Identity::place(Some(&violation.pointer), Some(violation.schema_pointer.as_str()));
        sink.offer(RULE.id, &violation.pointer, &place, &mut || {
            let found = finder.at(&violation.pointer);
            let finding = RULE.finding(format!(
                "{}; the TypeScript clients 1.32.3 and 2.6.0 refuse the result (reproduced)",
                violation.message(found)
            ));
            let finding = match &violation.breach {
                Breach::Format(format) if format != "date-time" => finding.fix(format!(
                    "Send a valid `{format}`, leave the key out if there is none, or drop `format` from the schema."
                )),
                _ => finding,
            };
            finding.of_violation(schema, &violation, found)
        });
    }
}
