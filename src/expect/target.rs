//! A path into a reply, such as `result.content[0].text`.

use std::fmt;
use std::str::FromStr;

use jsonschema::JsonType;
use serde_json::Value;

use crate::base::json::pointer::Step;
use crate::base::json::{Node, pointer};
use crate::base::{Error, Result};

/// What follows `result`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target(Vec<Step>);

pub enum Resolved<'a> {
    Node(Node<'a>),
    /// An array's `.length`.
    Length(usize),
    Nothing,
}

impl Resolved<'_> {
    pub fn to_value(&self) -> Option<Value> {
        match self {
            Self::Node(node) => Some(node.to_value()),
            Self::Length(length) => Some((*length).into()),
            Self::Nothing => None,
        }
    }
}

impl Target {
    pub fn in_structured_content(path: &[Step]) -> Self {
        Self([&[Step::Key("structuredContent".into())], path].concat())
    }

    /// Whether it leads through the result's member `key`.
    pub fn starts_with(&self, key: &str) -> bool {
        matches!(self.0.first(), Some(Step::Key(first)) if first == key)
    }

    pub fn may_lead_into(&self, key: &str) -> bool {
        self.0.is_empty() || self.starts_with(key)
    }

    /// The same place relative to `structuredContent`, if it lies there.
    pub fn pointer(&self) -> Option<String> {
        self.starts_with("structuredContent").then(|| pointer::of_steps(&self.0[1..]))
    }

    pub fn resolve<'a>(&self, result: Node<'a>) -> Resolved<'a> {
        self.0.iter().fold(Resolved::Node(result), |found, step| match (found, step) {
            (Resolved::Node(node), Step::Key(key)) if key == "length" && node.kind() == JsonType::Array => {
                Resolved::Length(node.count())
            }
            (Resolved::Node(node), Step::Key(key)) => node.get(key).map_or(Resolved::Nothing, Resolved::Node),
            (Resolved::Node(node), Step::Index(index)) => {
                node.items().nth(*index).map_or(Resolved::Nothing, Resolved::Node)
            }
            _ => Resolved::Nothing,
        })
    }
}

impl FromStr for Target {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let bad = |why: &str| Error::new(format!("the target `{text}` {why}"));
        let Some(mut rest) = text.strip_prefix("result").filter(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
        else {
            let help = match text.trim_start_matches("$.") {
                path if path.starts_with("jury") => {
                    "mcpvouch uses no model, so mcptest's `jury` targets do not exist".into()
                }
                path if path.starts_with("result.") => format!("write `{path}`"),
                path => format!("did you mean `result.{path}`?"),
            };
            return Err(bad("does not start with `result`").help(help));
        };
        let mut steps = Vec::new();
        while !rest.is_empty() {
            let (step, after) = step(rest).ok_or_else(|| {
                bad(&format!("cannot be read from `{rest}` on"))
                    .help("a step is `.key`, `[\"key\"]` or `[0]`; there are no wildcards, slices or filters")
            })?;
            steps.push(step);
            rest = after;
        }
        Ok(Self(steps))
    }
}

fn step(text: &str) -> Option<(Step, &str)> {
    if let Some(quoted) = text.strip_prefix("[\"") {
        let (key, after) = quoted.split_once("\"]")?;
        return Some((Step::Key(key.to_owned()), after));
    }
    if let Some(bracketed) = text.strip_prefix('[') {
        let (digits, after) = bracketed.split_once(']').filter(|(digits, _)| pointer::is_index(digits))?;
        return Some((Step::Index(digits.parse().ok()?), after));
    }
    let dotted = text.strip_prefix('.')?;
    let (key, after) = dotted.split_at(dotted.find(['.', '[']).unwrap_or(dotted.len()));
    (!key.is_empty() && key != "*").then(|| (Step::Key(key.to_owned()), after))
}

impl fmt::Display for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("result")?;
        self.0.iter().try_for_each(|step| match step {
            Step::Index(index) => write!(formatter, "[{index}]"),
            Step::Key(key) if key.is_empty() || key == "*" || key.contains(['.', '[', ' ']) => {
                write!(formatter, "[\"{key}\"]")
            }
            Step::Key(key) => write!(formatter, ".{key}"),
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_target_reads_back_as_it_is_written(steps in prop::collection::vec(
            prop_oneof!["[a-z0-9.* \\[\\]é]{0,5}".prop_map(Step::Key), (0..99_usize).prop_map(Step::Index)], 0..5,
        )) {
            let target = Target(steps);
            prop_assert_eq!(target.to_string().parse::<Target>().unwrap(), target);
        }

        #[test]
        fn no_part_of_a_target_is_dropped(tail in "[ab.\\[\\]*-]{0,8}") {
            let text = format!("result{tail}");
            if let Ok(target) = text.parse::<Target>() {
                prop_assert_eq!(target.to_string(), text);
            }
        }
    }
}
