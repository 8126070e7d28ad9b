use crate::model::{Cause, Level, Sink, Stray, StrayKind};
use crate::rules::property::Property;
use crate::rules::rule::{Check, Rule};

pub const RULE: Rule = Rule {
    id: "WIRE-007",
    name: "reply-to-notification",
    level: Level::Error,
    summary: "The server answered a notification.",
    help: "A message without an `id`, such as `notifications/initialized`, must get no reply. The Go client 1.9.1 then \
        fails at the tool list, and the TypeScript clients raise `onerror` (reproduced). Over Streamable HTTP, an error \
        under an HTTP error status is allowed. The rule reports the first such reply of each server.",
    causes: &[&CAUSE],
    properties: &[Property::OncePerServerAndKind],
    checks: &[Check::Stray(check)],
};

const CAUSE: Cause = Cause {
    name: "reply-to-notification",
    fix: "Send nothing for a message that has no `id`, even if its method is unknown. Over HTTP, answer 202 with no body.",
    worded: &[],
};

fn check(stray: &Stray, sink: &mut dyn Sink) {
    if stray.kind == StrayKind::ToNotification {
        sink.push(
            RULE.finding("the server answered a notification, which must get no reply").detail(stray.error.clone()),
        );
    }
}
