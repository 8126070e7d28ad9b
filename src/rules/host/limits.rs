//! What hosts and model APIs accept. The limits are data, in `limits.yml`.

use std::sync::LazyLock;

use indexmap::IndexMap;
use regex::Regex;
use serde::{Deserialize, Deserializer};

use crate::model::{Finding, Level};
use crate::rules::rule::Rule;

static LIMITS: LazyLock<IndexMap<String, Vec<Limit>>> = LazyLock::new(|| {
    serde_yaml::from_str(include_str!("limits.yml")).expect("the limits in the source are well-formed")
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Limit {
    host: String,
    #[serde(with = "serde_yaml::with::singleton_map")]
    wants: Demand,
    evidence: Evidence,
    source: String,
    /// Why few users meet it, if so. Such a limit alone makes a note.
    rare: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case", rename_all_fields = "kebab-case", deny_unknown_fields)]
pub enum Demand {
    AtMost(usize),
    Matching(#[serde(deserialize_with = "pattern")] Regex),
    UniqueNames,
    Items { except_under: Vec<String>, in_type_lists: bool, not_false: bool },
    NoneAtRoot(Vec<String>),
    SomeText,
    SomeChoice { except_under: Vec<String> },
    StringChoices,
    NoEmptyChoice,
    Dialect2020,
    ImageTypes(Vec<String>),
    TrueImageType,
    Properties,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Evidence {
    Documented,
    Source,
    Reported,
}

fn pattern<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Regex, D::Error> {
    Regex::new(&String::deserialize(deserializer)?).map_err(serde::de::Error::custom)
}

impl Evidence {
    fn words(self) -> &'static str {
        match self {
            Self::Documented => "documented",
            Self::Source => "read in its source",
            Self::Reported => "reported",
        }
    }
}

impl Demand {
    fn words(&self) -> String {
        let quoted = |words: &[String]| format!("`{}`", words.join("`, `"));
        match self {
            Self::AtMost(most) => format!("at most {most} characters"),
            Self::Matching(pattern) => format!("`{pattern}`"),
            Self::UniqueNames => "each name once".into(),
            Self::Items { except_under, in_type_lists, not_false } => format!(
                "`items`{} in each array{}, except under {}",
                if *not_false { ", other than `false`," } else { "" },
                if *in_type_lists { "" } else { " whose `type` is no list" },
                quoted(except_under)
            ),
            Self::NoneAtRoot(keywords) => format!("none of {} at the root", quoted(keywords)),
            Self::SomeText => "a description that is absent or has text".into(),
            Self::SomeChoice { except_under } => {
                format!("a value in each `enum`, except under {}", quoted(except_under))
            }
            Self::StringChoices => "only strings in an `enum`".into(),
            Self::NoEmptyChoice => "no `\"\"` in an `enum`".into(),
            Self::Dialect2020 => "valid 2020-12, whatever `$schema` says".into(),
            Self::ImageTypes(types) => quoted(types),
            Self::TrueImageType => "a `mimeType` that matches the bytes".into(),
            Self::Properties => "`properties` at the root".into(),
        }
    }
}

fn limits(id: &str) -> &'static [Limit] {
    LIMITS.get(id).map_or(&[], Vec::as_slice)
}

pub fn demands(id: &str) -> impl Iterator<Item = &'static Demand> {
    limits(id).iter().map(|limit| &limit.wants)
}

impl Rule {
    /// A finding that names the hosts whose demand `is_broken`, if there are any.
    pub(super) fn rejected(&self, fault: &str, is_broken: impl Fn(&Demand) -> bool) -> Option<Finding> {
        let mut broken: Vec<&Limit> = limits(self.id).iter().filter(|limit| is_broken(&limit.wants)).collect();
        let rarity = broken.first()?.rare.as_ref().filter(|_| broken.iter().all(|limit| limit.rare.is_some()));
        broken.retain(|limit| rarity.is_some() || limit.rare.is_none());
        let by_evidence =
            [Evidence::Documented, Evidence::Source, Evidence::Reported].into_iter().filter_map(|evidence| {
                let hosts: Vec<&str> =
                    broken.iter().filter(|limit| limit.evidence == evidence).map(|limit| limit.host.as_str()).collect();
                (!hosts.is_empty()).then(|| format!("{} ({})", hosts.join(", "), evidence.words()))
            });
        let hosts = by_evidence.collect::<Vec<_>>().join(" and ");
        Some(match rarity {
            Some(rarity) => {
                Finding { level: Level::Note, ..self.finding(format!("{fault}; rejected by {hosts}, {rarity}")) }
            }
            None => Finding { level: Level::Warning, ..self.finding(format!("{fault}; rejected by {hosts}")) },
        })
    }
}

/// The limits of these rules, as a table in Markdown.
pub fn table(rules: &[&Rule]) -> String {
    let row = |id: &str, Limit { host, wants, evidence, source, rare }: &Limit| {
        let name = rules.iter().find(|rule| rule.id == id).map_or(id, |rule| rule.name);
        let level = rare.as_ref().map_or("warning".into(), |rarity| format!("note; rejected, {rarity}"));
        format!("| {id} `{name}` | {host} | {} | {level} | {}: {source} |\n", wants.words(), evidence.words())
    };
    let rows = LIMITS.iter().flat_map(|(id, limits)| limits.iter().map(move |limit| row(id, limit)));
    format!("| Rule | Host | Wants | Level | Evidence |\n| --- | --- | --- | --- | --- |\n{}", rows.collect::<String>())
}

/// The limits of one rule, as a list in Markdown. Empty if it has none.
pub fn list(id: &str) -> String {
    let line = |Limit { host, wants, evidence, rare, .. }: &Limit| {
        let rarity = rare.as_ref().map(|rarity| format!(", {rarity}")).unwrap_or_default();
        format!("- {host} wants {} ({}){rarity}\n", wants.words(), evidence.words())
    };
    limits(id).iter().map(line).collect()
}
