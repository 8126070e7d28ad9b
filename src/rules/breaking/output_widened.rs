use crate::contract::ChangeKind;
use crate::model::Level;
use crate::rules::property::Property;
use crate::rules::rule::{Check, Rule};

pub const RULE: Rule = Rule {
    id: "BREAK-003",
    name: "output-widened",
    level: Level::Error,
    summary: "An output may now hold a value that the snapshot rules out.",
    help: "Its type has changed or widened, its enum or union has gained a member, or a bound has loosened. A \
        caller's parser refuses the new value, or its `switch` has no case for it. A new field is not such \
        a change.",
    causes: &[],
    properties: &[Property::FixedInSource],
    checks: &[Check::Changes(&[ChangeKind::OutputWidened])],
};
