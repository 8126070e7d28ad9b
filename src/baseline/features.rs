//! What a call shows of its tool. A baseline keeps the few calls that together show the most.

use std::collections::{BTreeSet, HashMap, HashSet};

use serde_json::Value;

use super::call::Call;
use super::{variants, view};
use crate::base::json::{leaves, pointer, text_of};
use crate::model::Tool;

const MAX_CALLS: usize = 60;
/// Of the calls that add no argument: a tool that echoes its input has no end of shapes.
const MAX_CALLS_FOR_SHAPES: usize = 10;
const MAX_REFUSALS: usize = 3;
/// A tool that computes gives one shape for all its arguments.
const LEAST_OUTCOMES: usize = 3;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Feature {
    Success,
    /// A call with no optional argument shows the defaults.
    FewestArguments,
    Argument(String),
    /// It has a value that the tool would not take for its absence.
    TellingArgument(String),
    /// No other argument has its value, so that it shows if the two are swapped.
    OwnValue(String),
    SecondItem(String),
    /// It is a large number, and the tool's request has another.
    Capped(String),
    /// It has a value that no earlier call has stored.
    Edited(String),
    ListedValue(String, String),
    Request(String),
    Result(String),
    Refusal(String),
    ApiReply(String),
}

pub struct Features {
    listed: HashSet<Value>,
    /// By the argument's name.
    defaults: HashMap<String, Value>,
    required: usize,
}

impl Features {
    pub fn of_tool(tool: &Tool) -> Self {
        let (mut listed, mut defaults) = (HashSet::from([Value::Bool(true), Value::Bool(false)]), HashMap::new());
        for (at, keywords) in tool.input_subschemas() {
            listed.extend(keywords.get("enum").and_then(Value::as_array).into_iter().flatten().cloned());
            listed.extend(keywords.get("const").cloned());
            if let Some(default) = keywords.get("default") {
                defaults.insert(pointer::last(&at).into_owned(), default.clone());
            }
        }
        let required = tool.declaration.input_schema.as_ref().and_then(|schema| schema["required"].as_array());
        Self { listed, defaults, required: required.map_or(0, Vec::len) }
    }

    /// The arguments and requests of a call that fails count only if the tool `never_succeeds`.
    fn of(&self, call: &Call, never_succeeds: bool) -> BTreeSet<Feature> {
        if let Some(api) = &call.api {
            return BTreeSet::from([Feature::ApiReply(api.clone())]);
        }
        let (inputs, arguments) = (call.inputs(), call.arguments.to_string());
        let inputs: HashSet<&str> = words(&inputs).collect();
        let mut features = BTreeSet::new();
        leaves(&call.result, &mut |at, leaf| match leaf.as_str() {
            Some(text) if call.fails => _ = features.insert(Feature::Refusal(skeleton(text, &inputs))),
            _ if call.fails => {}
            Some(text) if is_prose(at) => _ = features.insert(Feature::Result(skeleton(text, &inputs))),
            _ => _ = features.insert(Feature::Result(shape(at, leaf))),
        });
        if call.fails && (!never_succeeds || call.requests.is_empty()) {
            return features;
        }
        if !call.fails {
            features.insert(Feature::Success);
        }
        self.add_arguments(call, &mut features);
        for request in &call.requests {
            let is_fixed = |segment: &&str| {
                segment.chars().all(char::is_alphabetic) && !arguments.contains(&format!("\"{segment}\""))
            };
            let target = request.method.clone() + &request.path.split('/').filter(is_fixed).collect::<String>();
            leaves(&request.parameters(), &mut |at, leaf| {
                features.insert(Feature::Request(format!("{target} {}", shape(at, leaf))));
            });
        }
        features
    }

    fn add_arguments(&self, call: &Call, features: &mut BTreeSet<Feature>) {
        let (arguments, mut uses) = (&call.arguments, HashMap::new());
        leaves(arguments, &mut |_, leaf| *uses.entry(text_of(leaf)).or_insert(0) += 1);
        if arguments.as_object().is_some_and(|members| members.len() <= self.required) {
            features.insert(Feature::FewestArguments);
        }
        leaves(arguments, &mut |at, leaf| {
            if leaf.is_null() || at.is_empty() {
                return;
            }
            let path = pointer::generalised(at);
            let is_blank = ["\"\"", "0", "false", "[]", "{}"].contains(&leaf.to_string().as_str());
            if !is_blank && self.defaults.get(&*pointer::last(at)) != Some(leaf) {
                features.insert(Feature::TellingArgument(path.clone()));
            }
            if !is_blank && !self.listed.contains(leaf) && uses[&text_of(leaf)] == 1 {
                features.insert(Feature::OwnValue(path.clone()));
            }
            if pointer::segments(at).any(|segment| segment == "1") {
                features.insert(Feature::SecondItem(path.clone()));
            }
            if *leaf == variants::LARGE && !call.requests.is_empty() && !call.passes_on(leaf) {
                features.insert(Feature::Capped(path.clone()));
            }
            if variants::is_edited(leaf) {
                features.insert(Feature::Edited(path.clone()));
            }
            if self.listed.contains(leaf) {
                features.insert(Feature::ListedValue(path.clone(), leaf.to_string()));
            }
            features.insert(Feature::Argument(path));
        });
    }

    /// The indices of the `candidates` that add to what the `kept` calls show. All are calls of this tool.
    pub fn choose(&self, kept: &[&Call], candidates: &[&Call]) -> Vec<usize> {
        let never_succeeds = kept.iter().chain(candidates).all(|call| call.fails);
        let mut shown: BTreeSet<Feature> = kept.iter().flat_map(|call| self.of(call, never_succeeds)).collect();
        let all: Vec<BTreeSet<Feature>> = candidates.iter().map(|call| self.of(call, never_succeeds)).collect();
        let (mut chosen, mut for_shapes) = (Vec::new(), 0);
        let mut refusals = kept.iter().filter(|call| call.fails && call.api.is_none()).count();
        while kept.len() + chosen.len() < MAX_CALLS {
            let gain = |index: usize| {
                let new = || all[index].difference(&shown);
                let is_refusal = new().all(|feature| matches!(feature, Feature::Refusal(_)));
                let has_room = if is_refusal { refusals < MAX_REFUSALS } else { for_shapes < MAX_CALLS_FOR_SHAPES };
                (new().filter(|feature| feature.is_of_arguments()).count(), if has_room { new().count() } else { 0 })
            };
            let Some(best) = (0..all.len()).rev().max_by_key(|index| gain(*index)) else { break };
            match gain(best) {
                (0, 0) => break,
                (0, _) if candidates[best].fails => refusals += 1,
                (0, _) => for_shapes += 1,
                _ => {}
            }
            shown.extend(all[best].iter().cloned());
            chosen.push(best);
        }
        let mut outcomes: Vec<&Call> =
            kept.iter().copied().chain(chosen.iter().map(|index| candidates[*index])).collect();
        outcomes.retain(|call| !call.fails);
        for (index, call) in candidates.iter().enumerate() {
            let is_new = outcomes.iter().all(|other| !other.has_outcome_of(call) && other.arguments != call.arguments);
            if outcomes.len() < LEAST_OUTCOMES && !call.fails && call.requests.is_empty() && is_new {
                outcomes.push(call);
                chosen.push(index);
            }
        }
        chosen
    }
}

impl Feature {
    fn is_of_arguments(&self) -> bool {
        !matches!(self, Self::Request(_) | Self::Result(_) | Self::Refusal(_) | Self::ApiReply(_))
    }
}

impl Call {
    pub fn has_outcome_of(&self, other: &Self) -> bool {
        self.result == other.result && self.requests == other.requests
    }
}

fn is_prose(at: &str) -> bool {
    pointer::parent(at) == "/content" || pointer::last(pointer::parent(at)) == view::LINES
}

fn shape(at: &str, leaf: &Value) -> String {
    let kind = if leaf.is_boolean() { leaf.to_string() } else { jsonschema::JsonType::from(leaf).to_string() };
    format!("{} {kind}", pointer::generalised(at))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty())
}

/// The words of a text that are the tool's own.
fn skeleton(text: &str, inputs: &HashSet<&str>) -> String {
    words(text).filter(|word| word.chars().all(char::is_alphabetic) && !inputs.contains(word)).take(12).collect()
}
