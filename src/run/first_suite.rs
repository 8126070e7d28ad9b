//! The suite that `init` writes: the settings of a baseline, or the few generated calls that showed the most.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::{IndexMap, IndexSet};
use serde_json::{Map, Value, json};

use super::explore::{self, GeneratedCall};
use crate::base::{json, secrets};
use crate::config::{Settings, UNNAMED_SERVER, write};
use crate::expect::{Target, template};
use crate::generate::{MATCHES_NOTHING, Role, Source};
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
const HEAD_FOR_BASELINE: &str = "\
# `mcpvouch run` calls the server's tools offline, and compares what they do with the baseline.
# After a change that was meant, run `mcpvouch run --accept`, and commit the baseline.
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
        settings: &Settings,
        declarations: &Declarations,
        log: &[GeneratedCall],
    ) -> Self {
        let generator = settings.explore.as_ref().map(explore::generator).unwrap_or_default();
        let mut chosen = most_telling(log);
        chosen.extend(finding_nothing(log, &chosen));
        let chosen = with_sources(log, chosen);
        let tests = tests(log, &chosen, folder);
        let has_test = |name: &str| chosen.iter().any(|index| log[*index].tool.name == name);
        let to_fill_in = outcome.checkable_tools().filter(|tool| !has_test(tool.name.raw())).map(|tool| {
            let reason = match tool.unchecked {
                Some(Unchecked::NotReadOnly) => "it is not marked read-only, so it was not called",
                Some(Unchecked::Withheld) => "it may write, so it was given no id of existing data",
                Some(Unchecked::Bypassed) => "it may write, and the server's requests did not reach the stand-in",
                _ if tool.results > 0 => "it needs a value that no capture can reach",
                _ => "no generated call succeeded",
            };
            let declaration = declarations.get(&(tool.server.raw().to_owned(), tool.name.raw().to_owned()));
            let mut test = write::test(tool.name.raw(), None, tool.name.raw());
            let declared = declaration.map(|declaration| Tool::declared(tool.name.raw(), declaration.clone()));
            if let Some(arguments) = declared.and_then(|tool| generator.outline(&tool))
                && arguments != json!({})
            {
                test.insert("args".into(), write::literal(&arguments));
            }
            test.insert("skip".into(), reason.into());
            Value::Object(test)
        });
        let to_fill_in: Vec<Value> = to_fill_in.collect();

        let mut suite = Self { tests: tests.len(), skipped: to_fill_in.len(), ..Self::of_server(HEAD, server) };
        suite.text += "\ntools:\n";
        for (index, test) in tests.into_iter().enumerate() {
            suite.add(if index > 0 { "\n" } else { "" }, json!([test]), 2);
        }
        let heading = format!("{}{TO_FILL_IN}", if suite.tests > 0 { "\n" } else { "" });
        for (index, test) in to_fill_in.into_iter().enumerate() {
            suite.add(if index > 0 { "\n" } else { &heading }, json!([test]), 2);
        }
        suite
    }

    /// One with no tests: a test bypasses the write policy, and the baseline holds the calls.
    pub fn for_baseline(server: Value, keys: Value, options: Value) -> Self {
        let mut suite = Self::of_server(HEAD_FOR_BASELINE, server);
        suite.add("\n", keys, 0);
        suite.add("", options, 0);
        suite
    }

    fn of_server(head: &str, server: Value) -> Self {
        let env = server["env"].as_object().into_iter().flatten();
        let variables = env.filter_map(|(name, value)| Some((name.clone(), value.as_str()?.to_owned()))).collect();
        let mut suite = Self { text: head.to_owned(), tests: 0, skipped: 0, secrets: IndexSet::new(), variables };
        suite.add("\n", json!({"servers": {UNNAMED_SERVER: server}}), 0);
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
                *text = secrets::replace_values(text, |secret| {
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
                    // Two variables may hold one value, as fake keys do.
                    let names = own.chain(held).filter(|name| template::is_name(name));
                    let name = names.min_by_key(|name| (name != key, name.clone())).unwrap_or_else(invented);
                    self.secrets.insert(name.clone());
                    format!("${{secret:{name}}}")
                });
            }
            _ => {}
        }
    }
}

/// Whether a suite could make the call again: all that it borrowed can be captured, and it needs no mended reply.
fn is_repeatable(log: &[GeneratedCall], index: usize) -> bool {
    !log[index].record.http.iter().any(|exchange| exchange.is_mended())
        && log[index]
            .borrowed
            .iter()
            .all(|borrowed| matches!(borrowed.source, Source::Result(call, _) if is_repeatable(log, call)))
}

/// For each tool, calls until no other would reach more of its schema, and one that showed a fault.
fn most_telling(log: &[GeneratedCall]) -> BTreeSet<usize> {
    let mut by_tool: IndexMap<&str, Vec<usize>> = IndexMap::new();
    for index in (0..log.len()).filter(|index| {
        (log[*index].record.judged.is_success || log[*index].reached.is_some()) && is_repeatable(log, *index)
    }) {
        by_tool.entry(&log[index].tool.name).or_default().push(index);
    }
    let mut chosen = BTreeSet::new();
    for calls in by_tool.into_values() {
        let tool = &log[calls[0]].tool;
        // What it has made may be what a later result showed.
        let mut own = if Role::of(tool) == Role::Creator { vec![calls[0]] } else { Vec::new() };
        own.extend(calls.iter().find(|index| log[**index].is_faulty && !own.contains(index)));
        let parts_with = |calls: &[usize], more: Option<usize>| {
            let mut reached = Reached::default();
            for more in calls.iter().chain(&more).filter_map(|index| log[*index].reached.as_ref()) {
                reached.absorb(more);
            }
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
fn finding_nothing(log: &[GeneratedCall], chosen: &BTreeSet<usize>) -> Vec<usize> {
    let readers: IndexSet<&str> = chosen
        .iter()
        .map(|index| &log[*index].tool)
        .filter(|tool| Role::of(tool) == Role::Reader)
        .map(|tool| tool.name.as_str())
        .collect();
    let first_write = log.iter().position(|call| call.record.judged.is_success && Role::of(&call.tool) != Role::Reader);
    let of_reader = |name: &str| {
        let calls = || (0..log.len()).filter(move |index| log[*index].tool.name == name && is_repeatable(log, *index));
        let in_vain = || calls().filter(|index| log[*index].record.arguments.to_string().contains(MATCHES_NOTHING));
        let is_refused = |index: &usize| log[*index].error.is_some() && !log[*index].is_faulty;
        let has_unknown_id =
            |index: &usize| {
                log[*index].record.arguments.as_object().into_iter().flatten().any(|(key, value)| {
                    json::bare_name(key).ends_with("id") && value.as_i64().is_some_and(|id| id <= 0)
                })
            };
        [
            calls()
                .find(|index| log[*index].record.judged.is_success && first_write.is_some_and(|write| *index < write)),
            in_vain().find(|index| log[*index].record.judged.is_success),
            in_vain().find(is_refused).or_else(|| calls().filter(has_unknown_id).find(is_refused)),
        ]
    };
    readers.into_iter().flat_map(of_reader).flatten().collect()
}

/// Adds the calls whose results the chosen ones borrow from.
fn with_sources(log: &[GeneratedCall], mut chosen: BTreeSet<usize>) -> BTreeSet<usize> {
    for index in (0..log.len()).rev() {
        let sources = log[index]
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

fn tests(log: &[GeneratedCall], chosen: &BTreeSet<usize>, folder: &str) -> Vec<Value> {
    let mut tests: BTreeMap<usize, Map<String, Value>> = BTreeMap::new();
    let (mut names, mut capture_names, mut captures) = (IndexSet::new(), IndexSet::new(), IndexMap::new());
    for index in chosen {
        let call = &log[*index];
        let mut arguments = write::literal(&call.record.arguments);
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
        if arguments != json!({}) {
            test.insert("args".into(), arguments);
        }
        if let Some((target, value)) = &call.error
            && !call.is_faulty
        {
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
