use crate::baseline::{Kind, Part};
use crate::model::{Level, Sink};
use crate::rules::departure::Departure;
use crate::rules::property::Property;
use crate::rules::rule::{Check, Rule};

pub const RULE: Rule = Rule {
    id: "BREAK-010",
    name: "requests-changed",
    level: Level::Error,
    summary: "A call of the baseline makes other requests of the API.",
    help: "The call was made again with the same arguments. A dropped filter, a renamed parameter or a lost wrapper \
        shows here, though the result may look the same. The pointer starts with `/query` or `/body`.\n\n\
        | Kind | Level | Meaning |\n| --- | --- | --- |\n\
        | `request-gone` | error | a request is no longer made |\n\
        | `request-moved` | error | it has another method, host or path |\n\
        | `key-gone`, `key-renamed` | error | a key of its query or body is missing |\n\
        | `value`, `retyped`, `line`, `shorter`, `reordered` | error | a key has another value |\n\
        | `new-request`, `new-key`, `new-line`, `longer` | warning | the tool sends more than it did |\n\n\
        Headers, the order of keys and the order of the requests are not compared.",
    causes: &[],
    properties: &[Property::MayBlameChangedLine, Property::SpansToolsByProblem, Property::AboutChangedRequest],
    checks: &[Check::Departure(check)],
};

fn check(departure: &Departure<'_>, sink: &mut dyn Sink) {
    if departure.difference.part == Part::Result {
        return;
    }
    let message = match departure.difference.kind {
        Kind::RequestGone => "the call no longer makes a request".into(),
        Kind::NewRequest => "the call makes a new request".into(),
        Kind::Moved => "a request has another method or path".into(),
        _ => format!("in a request, {}", departure.predicate()),
    };
    sink.push(departure.describe(RULE.finding(message)));
}
