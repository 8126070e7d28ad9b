//! What the source is asked about a finding.

use std::path::Path;

use super::Diff;
use super::source::{Fault, Leads, Query, Step};
use crate::base::json::pointer;
use crate::base::{Line, Text};
use crate::contract::ChangeKind;
use crate::model::{Declarations, Finding, Level, Side};
use crate::rules::{self, Check, Property, rejection};
use crate::schema::{Formats, Schema};

/// What differs from the base commit.
#[derive(Clone, Copy)]
pub struct Changes<'a> {
    pub diff: &'a Diff,
    /// The first line of each test, in order.
    pub tests: &'a [Line],
}

impl Changes<'_> {
    /// Whether the test around this line is edited, and so may be at fault itself.
    fn edit_test_at(self, at: &Line) -> bool {
        let next = self.tests.partition_point(|test| test <= at);
        let line = |index: usize| self.tests.get(index).filter(|test| test.file == at.file).map(|test| test.line);
        let (start, end) = (line(next.wrapping_sub(1)).unwrap_or(at.line), line(next).unwrap_or(usize::MAX));
        self.diff.hunks(Path::new(&at.file)).iter().any(|hunk| hunk.lines.start < end && start < hunk.lines.end)
    }
}

/// By the address of its document, since one schema may have a thousand findings.
pub type Compiled = std::collections::HashMap<*const serde_json::Value, Option<Schema>>;

pub struct Place<'a> {
    tool: String,
    side: Side,
    path: Vec<Step>,
    pub schema: Option<&'a serde_json::Value>,
    fault: Fault,
    said: String,
    words: Vec<String>,
    has_own_words: bool,
    pub is_new: bool,
    /// A failed test leaves the suite only for a changed line.
    pub needs_change: bool,
}

impl<'a> Place<'a> {
    pub fn of(
        finding: &Finding,
        declarations: &'a Declarations,
        changes: Option<Changes<'_>>,
        compiled: &mut Compiled,
    ) -> Option<Self> {
        let rule = rules::find(&finding.rule).ok()?;
        let needs_change = !finding.is_in_source();
        let is_failed_call = rule.has(Property::AboutFailedCall);
        if needs_change {
            // A known cause, such as no network, is not in the source.
            let is_failed_test = rule.has(Property::MayBlameChangedLine) && finding.advice.cause.is_none();
            if !is_failed_test || changes?.edit_test_at(&finding.location()?.line) {
                return None;
            }
        }
        let raw = |text: &Option<Text>| text.as_ref().map(|text| text.raw().to_owned());
        let (about, side, tool) = (&finding.about, finding.about.side, raw(&finding.about.tool)?);
        let declaration = declarations.get(&(raw(&about.server)?, tool.clone()));
        let schema = declaration.and_then(|declaration| declaration.schema(side));
        let mut declared_at = || value_pointer(schema?, about.schema_pointer.as_ref()?.raw(), compiled);
        // Only its new name is in the source of a renamed field.
        let renamed_to =
            (finding.kind.as_deref() == Some(ChangeKind::FieldRenamed.name())).then(&mut declared_at).flatten();
        let at = renamed_to.or(raw(&about.pointer)).or_else(declared_at).unwrap_or_default();
        let step = |segment: std::borrow::Cow<'_, str>| {
            if pointer::is_index(&segment) || segment == pointer::EACH {
                Step::Item
            } else {
                Step::Key(segment.into_owned())
            }
        };
        let reads_declarations = rule.checks.iter().any(|check| {
            matches!(check, Check::Declaration(_) | Check::Listing(_) | Check::Neighbours(..) | Check::Changes(_))
        });
        let reads_calls = rule.checks.iter().any(|check| matches!(check, Check::Call(_)));
        let said = finding.evidence.detail.shown().unwrap_or_default();
        let (has_own_words, is_new) = (!finding.search_words.is_empty(), finding.is_new() && !finding.may_be_data);
        let fault = match finding.kind.as_deref() {
            _ if declaration.is_none() => changes.and(Some(Fault::Gone))?,
            _ if rule.has(Property::AboutAnnotations) => Fault::Hints,
            _ if is_failed_call && at.is_empty() => Fault::Error,
            _ if reads_declarations && (about.test.is_none() || !reads_calls) => Fault::Declaration,
            _ if !at.is_empty() => Fault::Result,
            _ if needs_change || has_own_words => Fault::Somewhere,
            Some(rules::output_schema::SERVER_REJECTED) if !rejection::is_of_missing_content(&said) => Fault::Somewhere,
            _ => Fault::Result,
        };
        let said = if fault.is_vague() { said } else { String::new() };
        let mut words: Vec<String> = finding.search_words.iter().map(|word| word.raw().to_owned()).collect();
        // An old error would have failed the base too, so this one is likely new.
        if is_new || (finding.level == Level::Error && fault == Fault::Result) {
            for key in [raw(&about.pointer).unwrap_or_default(), at.clone()].iter().filter_map(|at| last_key(at)) {
                if !words.contains(&key) {
                    words.push(key);
                }
            }
        }
        let path = pointer::segments(&at).map(step).collect();
        Some(Self { tool, side, path, schema, fault, said, words, has_own_words, is_new, needs_change })
    }

    pub fn query(&self) -> Query<'_> {
        Query {
            tool: &self.tool,
            side: self.side,
            path: &self.path,
            schema: self.schema,
            fault: self.fault,
            said: &self.said,
            leads: Leads { words: &self.words, come_first: self.has_own_words, is_new: self.is_new },
        }
    }
}

pub fn last_key(at: &str) -> Option<String> {
    pointer::segments(at).rfind(|key| !pointer::is_index(key) && key != pointer::EACH).map(String::from)
}

/// The place in a value that a place in a schema is about. An invalid schema is read without its references.
fn value_pointer(schema: &serde_json::Value, schema_pointer: &str, compiled: &mut Compiled) -> Option<String> {
    if let Some(schema) = compiled.entry(schema).or_insert_with(|| Schema::compile(schema, Formats::Annotate).ok()) {
        return schema.graph().value_pointer(schema_pointer);
    }
    let (mut at, mut segments) = (String::new(), pointer::segments(schema_pointer));
    while let Some(keyword) = segments.next() {
        match keyword.as_ref() {
            "properties" => at = pointer::join(&at, &segments.next()?),
            "items" => at = pointer::join(&at, pointer::EACH),
            "$defs" | "definitions" => return None,
            _ => {}
        }
    }
    Some(at)
}
