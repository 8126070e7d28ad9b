use crate::baseline::{Kind, Part};
use crate::model::{Level, Sink};
use crate::rules::departure::Departure;
use crate::rules::property::Property;
use crate::rules::rule::{Check, Rule};

pub const RULE: Rule = Rule {
    id: "BREAK-011",
    name: "result-changed",
    level: Level::Error,
    summary: "A call of the baseline gives another result.",
    help: "The call was made again with the same arguments, and the API gave the same replies. JSON and Python reprs \
        inside text are compared as values, and prose line by line.\n\n\
        | Kind | Level | Meaning |\n| --- | --- | --- |\n\
        | `key-gone`, `key-renamed`, `retyped` | error | a key is missing, or its value has another type |\n\
        | `value`, `line`, `shorter`, `reordered` | error | a value, a line of prose or a list differs |\n\
        | `longer` | warning | a list has more items |\n\
        | `now-succeeds` | warning | the call gave an error, and is no longer marked as one |\n\n\
        The second row is a warning where the call could reach live data: with `--connect`, or with no sandbox. \
        The last two are errors where a read in a closed sandbox now gives the same after a write as before it. \
        A new key or line, an error's wording and a version number only make the baseline out of date (BREAK-007).",
    causes: &[],
    properties: &[Property::MayBlameChangedLine, Property::SpansToolsByProblem],
    checks: &[Check::Departure(check)],
};

fn check(departure: &Departure<'_>, sink: &mut dyn Sink) {
    let message = match departure.difference.kind {
        _ if departure.difference.part != Part::Result => return,
        Kind::NowFails => return,
        Kind::NowSucceeds => "the call gave an error, and now succeeds".into(),
        _ => format!("in the result, {}", departure.predicate()),
    };
    sink.push(departure.describe(RULE.finding(message)));
}
