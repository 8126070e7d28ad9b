//! What a tool that may write can be given. Every generated call of such a tool passes `is_harmless`.

use jsonschema::JsonType;
use serde_json::Value;

use crate::generate::names::{self, Role};
use crate::generate::{ArgumentGenerator, unlikely};
use crate::model::Tool;
use crate::schema::graph::{Graph, Id, ROOT};
use crate::schema::shape::Shape;

const SELECTORS: &str = "id uuid guid key name slug number num no pid uid index path file filename dir directory folder \
    pattern glob prefix filter where query selector scope target env environment branch ref table database namespace";
const QUANTITIES: &str = "quantity qty amount count total limit max min size length width height depth price cost value \
    score rating weight age year month day hour minute second m timeout duration delay interval ttl percent rate ratio \
    factor offset page lat latitude lon lng longitude temperature step retry precision radius delta";
const PROSE: &str = "reason comment message note description text body content summary";
/// A `true` for one of these makes a call reach further.
const WIDENING: &str = "all every everything recursive recursively force cascade overwrite replace purge prune global";
const WILDCARDS: [&str; 8] = ["", "*", "**", "%", ".", "/", "all", "any"];

/// A tool that is no reader.
#[derive(Clone, Copy)]
pub struct Writer<'a> {
    generator: &'a ArgumentGenerator,
    tool: &'a Tool,
    /// It only adds, so what it is not told selects nothing.
    only_adds: bool,
    is_destructive: bool,
}

/// What the arguments of one call come to.
#[derive(Default)]
struct Aim {
    /// Something names what the run made, or what cannot exist.
    is_narrowed: bool,
    /// Something may select what was there, unless the call is narrowed.
    is_open: bool,
}

impl<'a> Writer<'a> {
    pub fn of(generator: &'a ArgumentGenerator, tool: &'a Tool) -> Option<Self> {
        if !generator.policy.restricts(tool) {
            return None;
        }
        let role = Role::of(tool);
        let is_destructive = role == Role::Deleter || tool.declaration.hint("destructiveHint") == Some(true);
        Some(Self { generator, tool, only_adds: role == Role::Creator && !is_destructive, is_destructive })
    }

    fn selects(&self, name: &str) -> bool {
        names::ends_in(name, SELECTORS) || names::nouns(&self.tool.name).first() == Some(&names::words(name).concat())
    }

    /// Whether a string or a number at this place may name something that exists. In doubt, it may.
    pub fn is_target(&self, shape: &Shape<'_>, name: &str) -> bool {
        let (types, words) = (shape.types(), names::words(name));
        let is_moment =
            shape.text("format").is_some_and(|format| names::is_among(format, "date date-time time duration byte"));
        let is_scale = !self.is_destructive
            && shape.lower_bound().is_some()
            && shape.upper_bound().is_some_and(|bound| bound.limit <= 100.0);
        let is_quantity = is_scale || words.iter().any(|word| names::is_among(word, QUANTITIES)) || name.len() == 1;
        let is_scalar = types.contains(JsonType::String) || types.contains(JsonType::Integer);
        let is_free = types.contains(JsonType::String) || !is_quantity;
        shape.values().is_none()
            && is_scalar
            && !is_moment
            && (self.selects(name) || (is_free && !names::is_setting(name)))
    }

    /// What the run has made comes first.
    pub fn targets(&self, shape: &Shape<'_>, name: &str) -> Vec<Value> {
        let own = self.generator.known_values(self.tool, name);
        let as_text: Vec<Value> =
            own.iter().filter(|value| value.is_number()).map(|number| number.to_string().into()).collect();
        [own, as_text, unlikely::values(shape, name, self.generator.seed)].concat()
    }

    /// Whether the server, if it is not given this optional argument, may choose what exists.
    pub fn must_send(&self, shapes: &[Shape<'_>], name: &str) -> bool {
        let mut defaults = shapes.iter().flat_map(|shape| shape.all("default")).filter(|default| !default.is_null());
        match defaults.next() {
            Some(Value::Bool(default)) => *default && is_widening(name),
            Some(default) if shapes.iter().all(|shape| shape.values().is_some()) => {
                !self.only_adds && is_wildcard(default)
            }
            Some(default) if is_wildcard(default) => !self.only_adds || self.selects(name),
            Some(_) => {
                self.selects(name) || (self.is_destructive && shapes.iter().any(|shape| self.is_target(shape, name)))
            }
            None => false,
        }
    }

    pub fn is_harmless(&self, graph: &Graph, arguments: &Value) -> bool {
        let mut aim = Aim::default();
        self.allows(graph, &[ROOT], ("", ""), arguments, &mut aim) && (aim.is_narrowed || !aim.is_open)
    }

    /// `value` is under the key `name`, at the dotted `path`.
    fn allows(&self, graph: &Graph, ids: &[Id], (path, name): (&str, &str), value: &Value, aim: &mut Aim) -> bool {
        let is_prose = names::ends_in(name, PROSE) && !self.selects(name);
        if self.generator.supplied.is_pinned(&self.tool.name, path) {
            aim.is_narrowed |= !is_prose && !value.is_boolean();
            return true;
        }
        let mut shapes = alternatives(graph, ids);
        shapes.retain(|shape| shape.types().contains(crate::schema::shape::type_of(value)) || value.is_null());
        let is_target = shapes.is_empty() || shapes.iter().any(|shape| self.is_target(shape, name));
        let may_select = !self.only_adds && (self.is_destructive || self.selects(name));
        match value {
            Value::Object(members) => {
                shapes.sort_by_key(|shape| members.keys().filter(|key| !shape.declares(key)).count());
                let Some(shape) = shapes.first() else { return false };
                let absent = || shape.keys().into_iter().filter(|key| !members.contains_key(*key));
                let is_filter = |key: &str| {
                    self.selects(key)
                        || alternatives(graph, &shape.property(key))
                            .iter()
                            .any(|inner| self.is_destructive && self.is_target(inner, key))
                };
                aim.is_open |= !self.only_adds && absent().any(is_filter);
                aim.is_open |= may_select && members.is_empty() && !path.is_empty();
                absent().all(|key| !self.must_send(&alternatives(graph, &shape.property(key)), key))
                    && members.iter().all(|(key, member)| {
                        self.allows(graph, &shape.property(key), (&format!("{path}.{key}"), key), member, aim)
                    })
            }
            Value::Array(items) if items.is_empty() => !may_select,
            Value::Array(items) => shapes.first().is_some_and(|shape| {
                items
                    .iter()
                    .enumerate()
                    .all(|(index, item)| self.allows(graph, &shape.item(index), (path, name), item, aim))
            }),
            Value::Null => !may_select,
            Value::Bool(truth) => !*truth || !is_widening(name),
            _ if shapes.iter().any(|shape| shape.values().is_some_and(|values| values.contains(&value)))
                || !is_target =>
            {
                aim.is_open |= may_select;
                self.only_adds || !is_wildcard(value)
            }
            _ if is_prose && self.only_adds && value == "" => true,
            _ => {
                aim.is_narrowed |= !is_prose;
                shapes.iter().any(|shape| self.targets(shape, name).contains(value))
            }
        }
    }
}

fn alternatives<'g>(graph: &'g Graph, ids: &[Id]) -> Vec<Shape<'g>> {
    Shape::alternatives(graph, ids).unwrap_or_default()
}

fn is_widening(name: &str) -> bool {
    names::words(name).iter().any(|word| names::is_among(word, WIDENING))
}

fn is_wildcard(value: &Value) -> bool {
    value.as_str().is_some_and(|text| WILDCARDS.iter().any(|wildcard| text.eq_ignore_ascii_case(wildcard)))
}
