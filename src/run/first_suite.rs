//! The suite that `init` writes: the few generated calls that showed the most.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::{IndexMap, IndexSet};
use serde_json::{Map, Value, json};

use super::Made;
use crate::base::{json, secrets};
use crate::config::{UNNAMED_SERVER, write};
use crate::expect::{Target, template};
use crate::generate::{ArgumentGenerator, MATCHES_NOTHING, Role, Source};
use crate::model::{Declarations, Outcome, Tool, Unchecked};
use crate::schema::coverage::Reached;

const HEAD: &str = "\
# `mcpvouch run` calls each tool below, and checks the result against the tool's own outputSchema.
# A test needs no `expect` for that. Add one to check values too:
#
#   expect:
#   - target: result.structuredContent.count
#     matcher: {exact: 2}
";
const TO_FILL_IN: &str = "  # These tools gave no result. Fill in the arguments, and remove `skip`.\n";

pub struct FirstSuite {
    pub text: String,
    pub tests: usize,
    pub skipped: usize,
    /// The variables that stand for secrets.
    pub secrets: IndexSet<String>,
    variables: Vec<(String, String)>,
}

impl FirstSuite {
    /// `folder` is where the suite will lie.
    pub fn new(
        folder: &str,
        server: Value,
        outcome: &Outcome,
        generator: &ArgumentGenerator,
        declarations: &Declarations,
        made: &[Made],
    ) -> Self {
        let mut chosen = most_telling(made);
        chosen.extend(finding_nothing(made, &chosen));
        let chosen = with_sources(made, chosen);
        let tests = tests(made, &chosen, folder);
        let has_test = |name: &str| chosen.iter().any(|index| made[*index].tool.name == name);
        let to_fill_in = outcome.checkable_tools().filter(|tool| !has_test(tool.name.raw())).map(|tool| {
            let reason = match tool.unchecked {
                Some(Unchecked::NotReadOnly) => "it is not marked read-only, so it was not called",
                Some(Unchecked::Withheld) => "it may write, so it was given no id of existing data",
                _ if tool.results > 0 => "it needs a value that no capture can reach",
                _ => "no generated call succeeded",
            };
            let declaration = declarations.get(&(tool.server.raw().to_owned(), tool.name.raw().to_owned()));
            let mut test = write::test(tool.name.raw(), None, tool.name.raw());
            test.extend(
                declaration
                    .and_then(|declaration| generator.outline(&Tool::declared(tool.name.raw(), declaration.clone())))
                    .filter(|arguments| *arguments != json!({}))
                    .map(|arguments| ("args".to_owned(), write::literal(&arguments))),
            );
            test.insert("skip".into(), reason.into());
            Value::Object(test)
        });
        let to_fill_in: Vec<Value> = to_fill_in.collect();

        let variables = server["env"]
            .as_object()
            .into_iter()
            .flatten()
            .filter_map(|(name, value)| Some((name.clone(), value.as_str()?.to_owned())))
            .collect();
        let mut suite = Self {
            text: HEAD.to_owned(),
            tests: tests.len(),
            skipped: to_fill_in.len(),
            secrets: IndexSet::new(),
            variables,
        };
        suite.add("\n", json!({"servers": {UNNAMED_SERVER: server}}), 0);
        suite.text += "\ntools:\n";
        tests
            .into_iter()
            .enumerate()
            .for_each(|(index, test)| suite.add(if index > 0 { "\n" } else { "" }, json!([test]), 2));
        let heading = format!("{}{TO_FILL_IN}", if suite.tests > 0 { "\n" } else { "" });
        to_fill_in
            .into_iter()
            .enumerate()
            .for_each(|(index, test)| suite.add(if index > 0 { "\n" } else { &heading }, json!([test]), 2));
        suite
    }

    fn add(&mut self, before: &str, mut value: Value, indent: usize) {
        self.replace_secrets(&mut value, "secret");
        self.text += before;
        self.text += &write::yaml(&value, indent);
    }

    /// Puts `${secret:NAME}` for each secret: the variable that holds it now, or one named after its key.
    fn replace_secrets(&mut self, value: &mut Value, key: &str) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(|item| self.replace_secrets(item, key)),
            Value::Object(members) => members.iter_mut().for_each(|(key, member)| self.replace_secrets(member, key)),
            Value::String(text) => {
                *text = secrets::replace(text, |secret| {
                    if key == "tool" && secrets::is_common_word(secret) {
                        return secret.to_owned();
                    }
                    let held = std::env::vars_os()
                        .filter(|(_, value)| {
                            value.to_str().is_some_and(|value| value == secret || template::escape(value) == secret)
                        })
                        .filter_map(|(name, _)| name.into_string().ok());
                    let invented = || {
                        format!(
                            "MCP_{}_{}",
                            key.to_uppercase().replace(|letter: char| !letter.is_ascii_alphanumeric(), "_"),
                            self.secrets.len() + 1
                        )
                    };
                    let own = self.variables.iter().filter(|(_, value)| value == secret).map(|(name, _)| name.clone());
                    let name = own.chain(held).filter(|name| template::is_name(name)).min().unwrap_or_else(invented);
                    self.secrets.insert(name.clone());
                    format!("${{secret:{name}}}")
                });
            }
            _ => {}
        }
    }
}

/// Whether a suite could make the call again: all that it borrowed can be captured.
fn is_repeatable(made: &[Made], index: usize) -> bool {
    made[index]
        .borrowed
        .iter()
        .all(|borrowed| matches!(borrowed.source, Source::Result(call, _) if is_repeatable(made, call)))
}

/// For each tool, calls until no other would reach more of its schema, and one that showed a fault.
fn most_telling(made: &[Made]) -> BTreeSet<usize> {
    let mut by_tool: IndexMap<&str, Vec<usize>> = IndexMap::new();
    for index in (0..made.len())
        .filter(|index| (made[*index].is_success || made[*index].reached.is_some()) && is_repeatable(made, *index))
    {
        by_tool.entry(&made[index].tool.name).or_default().push(index);
    }
    let mut chosen = BTreeSet::new();
    for calls in by_tool.into_values() {
        let tool = &made[calls[0]].tool;
        // What it has made may be what a later result showed.
        let mut own: Vec<usize> =
            calls.first().filter(|_| Role::of(tool) == Role::Creator).copied().into_iter().collect();
        own.extend(calls.iter().find(|index| made[**index].is_faulty && !own.contains(index)));
        let parts_with = |calls: &[usize], more: Option<usize>| {
            let mut reached = Reached::default();
            calls
                .iter()
                .chain(&more)
                .filter_map(|index| made[*index].reached.as_ref())
                .for_each(|more| reached.absorb(more));
            tool.output().map_or(0, |schema| reached.parts(schema).iter().filter(|part| part.reached).count())
        };
        while let Some(best) = calls
            .iter()
            .rev()
            .max_by_key(|index| parts_with(&own, Some(**index)))
            .filter(|best| parts_with(&own, Some(**best)) > parts_with(&own, None))
        {
            own.push(*best);
        }
        chosen.extend(own);
    }
    chosen
}

/// For each reader with a test, the calls that take its paths for an empty result and for a thing that is not there.
fn finding_nothing(made: &[Made], chosen: &BTreeSet<usize>) -> Vec<usize> {
    let readers: IndexSet<&str> = chosen
        .iter()
        .map(|index| &made[*index].tool)
        .filter(|tool| Role::of(tool) == Role::Reader)
        .map(|tool| tool.name.as_str())
        .collect();
    let first_write = made.iter().position(|call| call.is_success && Role::of(&call.tool) != Role::Reader);
    let of_reader = |name: &str| {
        let calls =
            || (0..made.len()).filter(move |index| made[*index].tool.name == name && is_repeatable(made, *index));
        let in_vain = || calls().filter(|index| made[*index].arguments.to_string().contains(MATCHES_NOTHING));
        let is_refused = |index: &usize| made[*index].error.is_some() && !made[*index].is_faulty;
        let has_unknown_id =
            |index: &usize| {
                made[*index].arguments.as_object().into_iter().flatten().any(|(key, value)| {
                    json::bare_name(key).ends_with("id") && value.as_i64().is_some_and(|id| id <= 0)
                })
            };
        [
            calls().find(|index| made[*index].is_success && first_write.is_some_and(|write| *index < write)),
            in_vain().find(|index| made[*index].is_success),
            in_vain().find(is_refused).or_else(|| calls().filter(has_unknown_id).find(is_refused)),
        ]
    };
    readers.into_iter().flat_map(of_reader).flatten().collect()
}

/// Adds the calls whose results the chosen ones borrow from.
fn with_sources(made: &[Made], mut chosen: BTreeSet<usize>) -> BTreeSet<usize> {
    for index in (0..made.len()).rev() {
        let sources = made[index]
            .borrowed
            .iter()
            .filter_map(|borrowed| if let Source::Result(call, _) = borrowed.source { Some(call) } else { None });
        if chosen.contains(&index) {
            chosen.extend(sources);
        }
    }
    chosen
}

/// Puts `${CONFIG_DIR}` for the suite's own folder, which is another on every machine.
fn with_config_dir(value: &mut Value, folder: &str) {
    match value {
        Value::String(text) if folder.len() > 1 && text.starts_with(folder) => {
            text.replace_range(..folder.len(), "${CONFIG_DIR}")
        }
        Value::Array(items) => items.iter_mut().for_each(|item| with_config_dir(item, folder)),
        Value::Object(members) => members.values_mut().for_each(|member| with_config_dir(member, folder)),
        _ => {}
    }
}

fn tests(made: &[Made], chosen: &BTreeSet<usize>, folder: &str) -> Vec<Value> {
    let mut tests: BTreeMap<usize, Map<String, Value>> = BTreeMap::new();
    let (mut names, mut capture_names, mut captures) = (IndexSet::new(), IndexSet::new(), IndexMap::new());
    for index in chosen {
        let call = &made[*index];
        let mut arguments = write::literal(&call.arguments);
        with_config_dir(&mut arguments, folder);
        for borrowed in &call.borrowed {
            let (Source::Result(source, path), Some(place)) =
                (&borrowed.source, arguments.pointer_mut(&borrowed.pointer))
            else {
                continue;
            };
            let target = Target::in_structured_content(path);
            let name = captures.entry((*source, target.to_string())).or_insert_with(|| {
                let name = Some(borrowed.name.clone()).filter(|name| template::is_name(name));
                unique(&mut capture_names, &name.unwrap_or_else(|| "value".into()), "_")
            });
            *place = template::capture_reference(name).into();
            tests.entry(*source).or_default().entry("capture").or_insert_with(|| json!({}))[name.as_str()] =
                write::literal(&target.to_string().into());
        }
        let mut test = write::test(&unique(&mut names, &json::cut(&call.tool.name, 100), " "), None, &call.tool.name);
        test.extend((arguments != json!({})).then(|| ("args".to_owned(), arguments)));
        if let Some((target, value)) = call.error.as_ref().filter(|_| !call.is_faulty) {
            test.insert("expect".into(), json!([{"target": target, "matcher": {"exact": value}}]));
        }
        tests.insert(*index, test);
    }
    tests.into_values().map(Value::Object).collect()
}

/// `name`, with a number after it if it is taken.
fn unique(taken: &mut IndexSet<String>, name: &str, separator: &str) -> String {
    let numbered = (2..).map(|number| format!("{name}{separator}{number}"));
    std::iter::once(name.to_owned()).chain(numbered).find(|name| taken.insert(name.clone())).unwrap_or_default()
}
