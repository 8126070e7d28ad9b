use crate::model::{Finding, Level, Sink, UpstreamEvidence};
use crate::rules::call::Call;
use crate::rules::property::Property;
use crate::rules::rule::{Check, Rule};

pub const RULE: Rule = Rule {
    id: "UPSTREAM-004",
    name: "refused-reply",
    level: Level::Note,
    summary: "The server refuses the reply that its API's OpenAPI file gives.",
    help: "The server's validator (zod, pydantic, Go's `encoding/json` or Jackson) refused the reply, and accepted it once \
        mcpvouch had changed it as the error asked. The tool is checked on the changed reply. Either the server or the \
        file is wrong about the API.\n\n\
        | Kind | Level | What was refused |\n| --- | --- | --- |\n\
        | `schema` | note | a reply made from the file's schema, which is often looser or older than the API |\n\
        | `example` | warning | the file's own example |\n\n\
        Only generated calls get a changed reply. In a suite's test, the refusal is CALL-001.",
    causes: &[],
    properties: &[Property::SpansToolsByProblem],
    checks: &[Check::Call(check)],
};

const MAX_SHOWN: usize = 4;

fn check(call: &Call<'_>, sink: &mut dyn Sink) {
    for mending in call.http.iter().filter_map(|exchange| exchange.mending.as_deref()) {
        if !mending.is_from_file || mending.changes.is_empty() {
            continue;
        }
        let (kind, level, what) = if mending.contradicts_example {
            ("example", Level::Warning, "example")
        } else {
            ("schema", Level::Note, "reply")
        };
        let mut changes = mending.changes[..mending.changes.len().min(MAX_SHOWN)].join(", ");
        if mending.changes.len() > MAX_SHOWN {
            changes += &format!(", with {} more changes", mending.changes.len() - MAX_SHOWN);
        }
        let message = format!("the server refuses the OpenAPI file's {what} for {}", mending.key);
        let mut finding = RULE.finding(&message).kind(kind).problem(message).detail(mending.refusal.clone()).fix(
            "See what the API really sends. If the file is right, accept that in the server. If not, correct the file or record the call.",
        );
        finding.evidence.upstream = Some(UpstreamEvidence::new(&mending.key, format!("accepted once {changes}")));
        sink.push(Finding { level, ..finding });
    }
}
