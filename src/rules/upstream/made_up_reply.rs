use crate::model::{Finding, Level, Sink, UpstreamEvidence};
use crate::rules::property::Property;
use crate::rules::rule::Rule;

pub const RULE: Rule = Rule {
    id: "UPSTREAM-001",
    name: "made-up-reply",
    level: Level::Warning,
    summary: "A tool would break on a reply of its API that mcpvouch made up.",
    help: "With `--upstream`, `check` repeats each tool's call against changed replies of the API. The tool \
        worked before the change. After it, the result broke the output schema, or the tool gave an error \
        or no reply. It is a warning because the API may never send that reply.\n\n\
        | Kind | The finding depends on |\n| --- | --- |\n\
        | `described` | a change that the OpenAPI file allows: null, another enum member or union branch, an optional key left out |\n\
        | `likely` | a new key in an object, or an empty list |\n\
        | `null-for-absent` | null for a key whose absence the tool copes with. APIs send such nulls, though their OpenAPI file has none |\n\
        | `possible` | with `--vary all`: any value null, any key absent, an unknown string for an enum |\n\
        | `placeholder` | a value for which the OpenAPI file has no example: it is the faulty value, or the fault goes away with another |\n\
        | `other-request` | a reply that was recorded for another request |\n\n\
        An error in answer to an empty list or a failure status is no finding. The `reproduce` test applies \
        the change, and fails until the tool copes with it. If the API never sends that reply, correct the \
        OpenAPI file or ignore the finding.",
    causes: &[],
    properties: &[Property::FixedInSource, Property::SpansToolsByProblem],
    // It takes two calls to tell, so the findings are made by `check` and by the judge.
    checks: &[],
};

#[derive(Clone, Copy)]
pub enum Kind {
    Described,
    Likely,
    NullForAbsent,
    Possible,
    Placeholder,
    OtherRequest,
}

impl Kind {
    fn name(self) -> &'static str {
        match self {
            Self::Described => "described",
            Self::Likely => "likely",
            Self::NullForAbsent => "null-for-absent",
            Self::Possible => "possible",
            Self::Placeholder => "placeholder",
            Self::OtherRequest => "other-request",
        }
    }
}

/// Another rule's finding, with its cause and its fix, as one of this rule.
pub fn recast(mut finding: Finding, kind: Kind, upstream: UpstreamEvidence) -> Finding {
    finding.evidence.upstream = Some(upstream);
    let finding = Finding { rule: RULE.id.to_owned(), level: RULE.level, ..finding }.kind(kind.name());
    match kind {
        Kind::Placeholder => finding.fix(
            "If the API can send such a value, convert it or declare it. If not, give the OpenAPI file an `example` there.",
        ),
        Kind::NullForAbsent => finding.fix(
            "The tool copes when this key is absent, and APIs often send null for that. Treat both alike: `.nullish()` for \
            `.optional()` in zod, `X | None` in pydantic, `??` or `or` for a default.",
        ),
        _ => finding,
    }
}

/// Offers another rule's finding as one of this rule, before it is described.
pub fn offer(
    sink: &mut dyn Sink,
    pointer: &str,
    place: &str,
    (kind, upstream): (Kind, UpstreamEvidence),
    describe: &mut dyn FnMut() -> Finding,
) {
    sink.offer(RULE.id, pointer, place, &mut || recast(describe(), kind, upstream.clone()));
}

/// The tool worked, and after the change it `outcome`, such as "gives an error".
pub fn broken(outcome: &str, kind: Kind, upstream: UpstreamEvidence) -> Finding {
    let fix = match kind {
        Kind::Described => {
            "The OpenAPI file allows this reply. Accept it where the server reads or validates the reply."
        }
        Kind::Likely => "An API may do this without notice. Accept it where the server reads or validates the reply.",
        _ => "If the API can send this reply, accept it where the server reads or validates the reply.",
    };
    recast(
        RULE.finding(format!("the tool {outcome} when {} in the API's reply", upstream.change.raw())).fix(fix),
        kind,
        upstream,
    )
}

pub fn endless(request: &str) -> Finding {
    let finding = RULE.finding("the tool gave no reply, and asked its API for the same thing again and again");
    recast(finding, Kind::Placeholder, UpstreamEvidence::new(request, "the reply is always the same"))
        .fix("If it waits for a job to end, give the OpenAPI file an `example` of a finished one, or record the call.")
}
