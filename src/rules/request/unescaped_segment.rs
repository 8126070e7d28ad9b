use crate::model::Language::{CSharp, Go, Java, Python, TypeScript};
use crate::model::{Cause, Finding, Level, Side};
use crate::rules::property::Property;
use crate::rules::rule::Rule;

pub const RULE: Rule = Rule {
    id: "REQUEST-001",
    name: "unescaped-segment",
    level: Level::Warning,
    summary: "An argument can leave its segment of a request's path.",
    help: "An id that is put into a path as it is can name another operation: with the team `77#00`, \"remove a member\" \
        sends `DELETE /teams/77`. A model may take such an id from a text that someone else has written.\n\n\
        For each string argument that has appeared in a path, `check` sends ids with `#`, `?` and `/` in them, and looks \
        at the request. A tool that escapes the id or refuses it is sound. This is tried only in a closed sandbox, where no \
        request leaves. An argument whose name or description says that it is a path or a URL is exempt, and one such as \
        `branch` or `owner/repo` may hold a slash.",
    causes: &[&CAUSE],
    properties: &[Property::FixedInSource, Property::SpansTools],
    // It takes several calls to tell, so `check` makes the findings.
    checks: &[],
};

const CAUSE: Cause = Cause {
    name: "unescaped-segment",
    fix: "Percent-encode each argument that goes into a path, `/`, `?` and `#` included.",
    worded: &[
        (TypeScript, "Put each argument into a path through `encodeURIComponent`."),
        (Python, "Put each argument into a path through `urllib.parse.quote(value, safe=\"\")`."),
        (Go, "Put each argument into a path through `url.PathEscape`."),
        (Java, "Pass each argument as a variable of the URI's template, so that the client encodes it."),
        (CSharp, "Put each argument into a path through `Uri.EscapeDataString`."),
    ],
};

/// With `value` for the argument `at`, the request that is `usual` became `sent`.
pub fn finding(at: &str, value: &str, usual: &str, sent: &str) -> Finding {
    let message = "an argument is put into a request's path unescaped";
    let finding = RULE.finding(message).side(Side::Input).at(at.to_owned()).problem(message.to_owned());
    finding.actual(format!("`{value}` turns {usual} into {sent}"))
}
