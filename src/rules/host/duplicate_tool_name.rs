use indexmap::IndexSet;

use super::limits::Demand;
use crate::model::{Cause, Level, ListRemainder, Sink};
use crate::rules::property::Property;
use crate::rules::rule::{Check, Rule};

pub const RULE: Rule = Rule {
    id: "HOST-003",
    name: "duplicate-tool-name",
    level: Level::Warning,
    summary: "The list has two tools of one name.",
    help: "A model API refuses the whole request, even if both are declared alike. mcpvouch calls the first.",
    causes: &[&CAUSE],
    properties: &[Property::FixedInSource, Property::SpansTools],
    checks: &[Check::List(check)],
};

const CAUSE: Cause = Cause {
    name: "duplicate-tool-name",
    fix: "Register each tool once, under a name of its own. If the list has pages, see that they do not overlap.",
    worded: &[],
};

fn check(list: &ListRemainder, sink: &mut dyn Sink) {
    for name in list.repeated.iter().collect::<IndexSet<_>>() {
        if let Some(finding) =
            RULE.rejected("the name is listed more than once", |demand| matches!(demand, Demand::UniqueNames))
        {
            sink.push(finding.of(None, Some(name.into())));
        }
    }
}
