//! A difference from a call of the baseline, as the rules see it and word it.

use serde_json::Value;

use crate::base::json::{self, pointer};
use crate::base::{Data, digest};
use crate::baseline::{Call, Difference, Kind, Part, Weight, view};
use crate::model::{Finding, Level, Role};

const SIDE: usize = 300;
const MAX_WORDS: usize = 8;

pub struct Departure<'a> {
    pub call: &'a Call,
    pub difference: &'a Difference,
    /// The call could reach data that may have changed by itself.
    pub is_live: bool,
    /// The command that accepts it.
    pub accept: &'a str,
}

/// The calls of a baseline that the write policy has kept back.
pub struct Unplayed<'a> {
    /// One for each call.
    pub tools: Vec<&'a str>,
    /// This is CI, where nobody would see that the gate guards less.
    pub is_required: bool,
}

impl Unplayed<'_> {
    pub(super) fn message(&self) -> String {
        let tools = Vec::from_iter(indexmap::IndexSet::<&str>::from_iter(self.tools.iter().copied())).join(", ");
        let calls = if self.tools.len() == 1 {
            "1 call of the baseline was".into()
        } else {
            format!("{} calls of the baseline were", self.tools.len())
        };
        format!("{calls} skipped, since a write could reach real data here: {}", json::cut(&tools, 200))
    }
}

impl Departure<'_> {
    /// The last key of its pointer.
    fn key(&self) -> String {
        let mut keys = pointer::segments(&self.difference.at).filter(|segment| !pointer::is_index(segment));
        keys.next_back().unwrap_or_default().into_owned()
    }

    /// Equal for the differences that one change of the code is likely to have made.
    pub fn problem(&self) -> String {
        let Difference { kind, at, .. } = self.difference;
        let subject = match kind {
            Kind::NowFails => self.words_only_in(1).join(" ").replace(&self.call.tool, ""),
            Kind::Moved | Kind::Line | Kind::LineGone => self.words_of_the_change().into_iter().take(2).collect(),
            Kind::Value if at.is_empty() => self.words_of_the_change().into_iter().take(2).collect(),
            Kind::RequestGone | Kind::NewRequest => self.words_of_the_change().join("/"),
            _ if at.is_empty() => self.call.tool.clone(),
            _ => self.key(),
        };
        // The words are a result's, and no mask would know a secret that is cut into them.
        format!("{} {:08x}", kind.name(), digest(0, &json::cut(&subject, 100)))
    }

    /// What its tool now does, where that only makes the baseline out of date. It names no value.
    pub fn harmless_change(&self) -> String {
        match self.difference.kind {
            Kind::NewKey if !self.key().is_empty() => format!("returns the new key `{}`", self.key()),
            Kind::Version => "has another version number".into(),
            Kind::Wording => "words an error otherwise".into(),
            _ => "returns more".into(),
        }
    }

    /// Adds the two sides, the call and the fix to a rule's finding.
    pub(super) fn describe(&self, mut finding: Finding) -> Finding {
        let Self { call, difference, accept, .. } = *self;
        if let Some(api) = &call.api {
            finding.message = format!("{}, when the API gives {api}", finding.message.raw()).into();
        }
        if difference.is_of_lost_write {
            finding.message = format!("{}: a write before it has lost its effect", finding.message.raw()).into();
        }
        let may_be_data = self.is_live && difference.part == Part::Result && difference.kind.is_of_data();
        let fix = if may_be_data {
            format!(
                "The call could reach live data, which may be the cause. If the code is, undo the change or accept it: `{accept}`"
            )
        } else if difference.is_unsure {
            format!(
                "The tool makes a new request, whose real reply no upstream file has. Add it to one, or accept the change: `{accept}`"
            )
        } else if difference.weight() == Weight::Breaks {
            format!("Undo the change, or if it is intended, accept it: `{accept}`")
        } else {
            format!("If it is intended, accept it: `{accept}`")
        };
        if may_be_data || difference.weight() < Weight::Breaks {
            finding.level = Level::Warning;
        }
        finding.may_be_data = may_be_data;
        let [old, new] = difference.sides();
        let cut = |side: Option<String>| side.map_or("(none)".to_owned(), |text| json::cut(&text, SIDE));
        finding.evidence.kept = Data::new(cut(old));
        if let (Part::Request(request), false) = (&difference.part, difference.at.is_empty()) {
            finding.evidence.request = Data::new(request.clone());
        }
        finding.locations.extend(call.line.clone().map(|line| Role::Snapshot.at(line)));
        let at = Some(difference.at.clone()).filter(|at| !at.is_empty());
        let finding = finding.kind(difference.kind.name()).at(at).problem(self.problem()).fix(fix).actual(cut(new));
        finding.sent(json::cut(&call.arguments.to_string(), SIDE)).search_words(self.search_words())
    }

    /// What has become of a value, in words that suit a result and a request alike.
    pub(super) fn predicate(&self) -> String {
        let kind_of = |side: &Option<Value>| side.as_ref().map_or("nothing", type_name);
        match &self.difference.kind {
            Kind::StructureGone => "the `structuredContent` is gone".into(),
            Kind::KeyGone => "the key is gone".into(),
            Kind::KeyRenamed(new) => format!("the key is now `{new}`"),
            Kind::Unwrapped => "the key is gone, and what it held has moved up".into(),
            Kind::Wrapped(wrapper) => format!("the key has moved into `{wrapper}`"),
            Kind::NewKey => "the key is new".into(),
            Kind::Retyped => match (kind_of(&self.difference.old), kind_of(&self.difference.new)) {
                (old, new) if old == new => "the text is written in another notation".into(),
                (old, new) => format!("it was {old}, and is now {new}"),
            },
            Kind::Line => "a line of text differs".into(),
            Kind::LineGone => "a line of text is gone".into(),
            Kind::NewLine => "a line of text is new".into(),
            Kind::Shorter => "the list is shorter".into(),
            Kind::Longer => "the list is longer".into(),
            Kind::Reordered => "the order differs".into(),
            _ => "the value differs".into(),
        }
    }

    /// What the changed line is likely to have or to have had.
    fn search_words(&self) -> Vec<String> {
        let mut words = Vec::new();
        // What it held says nothing of the line that has stopped sending it.
        if self.difference.kind == Kind::StructureGone {
            return words;
        }
        if let Kind::KeyRenamed(key) | Kind::Wrapped(key) = &self.difference.kind {
            words.push(key.clone());
        }
        words.push(self.key());
        words.extend(self.words_of_the_change());
        if let Some(Value::String(line)) = &self.difference.old {
            words.push(line.clone());
        }
        if let Part::Request(request) = &self.difference.part {
            words.extend(request.rsplit('/').next().map(str::to_owned));
        }
        words.retain(|word| !word.is_empty() && !["query", "body"].contains(&word.as_str()));
        words
    }

    /// The words that only one side has, and that no argument or reply explains.
    fn words_of_the_change(&self) -> Vec<String> {
        let (old, new) = (self.words_only_in(0), self.words_only_in(1));
        if self.difference.kind == Kind::NowFails { new } else { [new, old].concat() }
    }

    fn words_only_in(&self, side: usize) -> Vec<String> {
        let sides = self.difference.sides().map(Option::unwrap_or_default);
        let arguments = self.call.arguments.to_string();
        let (others, given) = (words(&sides[1 - side]), words(&arguments));
        let mut own = words(&sides[side]);
        own.retain(|word| !others.contains(word) && !given.contains(word));
        own.into_iter().take(MAX_WORDS).map(str::to_owned).collect()
    }
}

fn words(text: &str) -> indexmap::IndexSet<&str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|word| !word.is_empty()).collect()
}

fn type_name(value: &Value) -> &'static str {
    match crate::baseline::marks::like(value) {
        crate::baseline::marks::NUMBER => "a number",
        crate::baseline::marks::BOOLEAN => "a boolean",
        crate::baseline::marks::LIST => "a list",
        _ if value.is_string() || view::inside(value).is_some() => "text",
        _ if value.is_null() => "null",
        _ => "an object",
    }
}
