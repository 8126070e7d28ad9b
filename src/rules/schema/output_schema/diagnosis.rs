//! Recognises the cause of a violation by its shape. The specific cause wins over the general one.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::LazyLock;

use jsonschema::{JsonType, JsonTypeSet};
use regex::bytes::{Captures, Regex};
use serde_json::Value;

use super::causes;
use crate::base::json::{self, Document, Finder, Node, pointer};
use crate::model::{Cause, Finding};
use crate::rules::call::Call;
use crate::schema::shape::Shape;
use crate::schema::{Breach, Schema, Violation};

const WRAPPER: &str = "result";
/// A text block past this size is not searched for NaN.
const SEARCHED_TEXT: usize = 1 << 20;

pub struct Diagnosis<'a> {
    call: &'a Call<'a>,
    schema: &'a Schema,
    root: Node<'a>,
    finder: Finder<'a>,
    root_is_wrapped: OnceCell<bool>,
    texts_with_nan: OnceCell<Vec<Option<Value>>>,
    /// By subschema, since one wide object can have a violation for each of its keys.
    outlines: RefCell<HashMap<String, Rc<Outline<'a>>>>,
}

/// What a subschema says of an object's keys.
struct Outline<'a> {
    /// The declared keys, by their spelling without case or separators.
    spellings: HashMap<String, Vec<&'a str>>,
    /// The shapes whose only key is the wrapper.
    wrappers: Vec<Shape<'a>>,
}

impl<'a> Diagnosis<'a> {
    pub fn new(call: &'a Call<'a>, schema: &'a Schema, root: Node<'a>) -> Self {
        Self {
            call,
            schema,
            root,
            finder: Finder::new(root),
            root_is_wrapped: OnceCell::new(),
            texts_with_nan: OnceCell::new(),
            outlines: RefCell::default(),
        }
    }

    pub fn value_at(&mut self, pointer: &str) -> Option<Node<'a>> {
        self.finder.at(pointer)
    }

    /// Adds the cause and the fix.
    pub fn explain(&mut self, violation: &Violation, finding: Finding) -> Finding {
        let found = self.value_at(&violation.pointer);
        let is_about_key = matches!(violation.breach, Breach::MissingKey | Breach::ExtraKey);
        // The value and the subschema that the broken keyword is about.
        let owner = if is_about_key { self.value_at(pointer::parent(&violation.pointer)) } else { found };
        let subschema = pointer::parent(violation.schema_pointer.as_str());
        let wanted = if let Breach::Type(types) = violation.breach { Some(types) } else { None };
        let one_problem = |finding: Finding, cause: &Cause| finding.caused_by(cause).problem(cause.name.to_owned());

        if wanted.zip(found).is_some_and(|(wanted, found)| is_double_encoded(wanted, found)) {
            return finding.caused_by(&causes::DOUBLE_ENCODED);
        }
        if *self.root_is_wrapped.get_or_init(|| self.is_wrapped("", self.root))
            || owner.is_some_and(|owner| self.is_wrapped(subschema, owner))
        {
            return one_problem(finding, &causes::WRAPPED_RESULT);
        }
        let is_object_declared =
            violation.pointer.is_empty() && wanted == Some(JsonType::Object.into()) && !self.root.is_null();
        if self.root.kind() != JsonType::Object
            && (is_object_declared || self.call.tool.is_some_and(|tool| tool.object_root))
        {
            return one_problem(finding, &causes::NON_OBJECT_ROOT);
        }
        if let Some(hint) =
            owner.filter(|_| is_about_key).and_then(|owner| self.respelling(violation, subschema, owner))
        {
            return one_problem(
                Finding { message: format!("{}; {hint}", finding.message.raw()).into(), ..finding },
                &causes::KEY_SPELLING,
            );
        }
        let keywords = self.schema.document().pointer(subschema).unwrap_or(&Value::Null);
        let cause = match (&violation.breach, found) {
            (Breach::Type(wanted), Some(found)) if found.is_null() => {
                match wanted.contains(JsonType::Number) || wanted.contains(JsonType::Integer) {
                    true if self.text_shows_nan(&violation.pointer) => &causes::NON_FINITE_NUMBER,
                    _ if keywords["nullable"] == true => &causes::OPENAPI_NULLABLE,
                    true if wanted.contains(JsonType::Number) => &causes::NULL_FOR_NUMBER,
                    _ => &causes::NULL_NOT_ALLOWED,
                }
            }
            (Breach::Type(_), _) if keywords["items"]["maximum"] == 255 => &causes::BYTES,
            (Breach::Type(wanted), Some(found)) if is_number_as_string(*wanted, found) => &causes::NUMBER_AS_STRING,
            (Breach::Type(_), _) => &causes::WRONG_TYPE,
            (Breach::ExtraKey, _) => &causes::EXTRA_PROPERTY,
            (Breach::MissingKey, _) => &causes::REQUIRED_OMITTED,
            (Breach::NotAmong(options), Some(found)) if is_respelt_option(options, found) => &causes::ENUM_CASE,
            (Breach::NotAmong(_), _) => &causes::ENUM_VALUE,
            (Breach::Pattern(_), _) => &causes::PATTERN_MISMATCH,
            _ => return finding.fix(causes::OUT_OF_BOUNDS.fix),
        };
        finding.caused_by(cause)
    }

    fn outline(&self, subschema: &str) -> Rc<Outline<'a>> {
        let draw = || {
            let graph = self.schema.graph();
            let mut shapes = graph.find(subschema).and_then(|id| Shape::alternatives(graph, &[id])).unwrap_or_default();
            let mut spellings: HashMap<_, Vec<_>> = HashMap::new();
            shapes
                .iter()
                .flat_map(Shape::keys)
                .for_each(|key| spellings.entry(json::bare_name(key)).or_default().push(key));
            shapes.retain(|shape| shape.keys() == [WRAPPER]);
            Rc::new(Outline { spellings, wrappers: shapes })
        };
        self.outlines.borrow_mut().entry(subschema.to_owned()).or_insert_with(draw).clone()
    }

    /// Whether `value` would conform to `subschema` with a wrapper added or removed.
    fn is_wrapped(&self, subschema: &str, value: Node<'_>) -> bool {
        let conforms = |at: &str, value| self.schema.conforms_at(at, value) == Some(true);
        let fits_inside =
            |shape: &Shape<'_>| shape.property(WRAPPER).iter().all(|id| conforms(&shape.graph()[*id].pointer, value));
        match value.get(WRAPPER) {
            Some(inner) if value.count() == 1 && conforms(subschema, inner) => true,
            _ => self.outline(subschema).wrappers.iter().any(fits_inside),
        }
    }

    /// Names the other spelling, if the missing or extra key has one.
    fn respelling(&self, violation: &Violation, subschema: &str, owner: Node<'_>) -> Option<String> {
        let key = pointer::last(&violation.pointer);
        let (outline, bare) = (self.outline(subschema), json::bare_name(&key));
        let declared = outline.spellings.get(&bare)?;
        let is_respelt = |other: &str| other != key && json::bare_name(other) == bare;
        if violation.breach == Breach::MissingKey {
            let (sent, _) =
                owner.members().find(|(other, _)| is_respelt(other) && !declared.contains(&other.as_ref()))?;
            return Some(format!("the result has `{}`", json::cut(&sent, 80)));
        }
        let wanted = declared.iter().find(|other| is_respelt(other) && owner.get(other).is_none())?;
        Some(format!("the schema has `{}`", json::cut(wanted, 80)))
    }

    /// Whether a text block has NaN or Infinity: in JSON at the same place, or anywhere in prose.
    fn text_shows_nan(&self, at: &str) -> bool {
        static WORD: LazyLock<Regex> = LazyLock::new(|| json::byte_regex(r"(?-u)\b(NaN|nan|Infinity|inf)\b"));
        static BARE: LazyLock<Regex> =
            LazyLock::new(|| json::byte_regex(r#"(?s-u)("(?:[^"\\]|\\.)*")|-?(?:NaN|nan|Infinity|inf)"#));
        let quoted =
            |token: &Captures<'_>| token.get(1).map_or(br#""NaN""#.as_slice(), |string| string.as_bytes()).to_vec();
        let texts = self.texts_with_nan.get_or_init(|| {
            let texts = self.call.texts().filter(|text| text.len() <= SEARCHED_TEXT && WORD.is_match(text.as_bytes()));
            texts.map(|text| serde_json::from_slice(&BARE.replace_all(text.as_bytes(), quoted)).ok()).collect()
        });
        let is_nan =
            |value: &Value| value.as_str().is_some_and(|text| matches!(text, "NaN" | "Infinity" | "-Infinity"));
        // The text has the value without its wrapper, and a list as one block for each item.
        let places = || {
            std::iter::successors(Some(at), |at| at.get(1..).map(|rest| &rest[rest.find('/').unwrap_or(rest.len())..]))
                .take(3)
        };
        texts
            .iter()
            .any(|text| text.as_ref().is_none_or(|value| places().find_map(|at| value.pointer(at)).is_some_and(is_nan)))
    }
}

fn is_double_encoded(wanted: JsonTypeSet, found: Node<'_>) -> bool {
    let kind = found.as_str().and_then(|text| Some(Document::parse(text.as_bytes()).ok()?.root().kind()));
    kind.is_some_and(|kind| matches!(kind, JsonType::Object | JsonType::Array) && wanted.contains(kind))
}

fn is_number_as_string(wanted: JsonTypeSet, found: Node<'_>) -> bool {
    (wanted.contains(JsonType::Number) || wanted.contains(JsonType::Integer))
        && found.as_str().is_some_and(|text| text.parse::<f64>().is_ok())
}

fn is_respelt_option(options: &Value, found: Node<'_>) -> bool {
    let sent = json::bare_name(&found.as_str().map_or_else(|| found.brief(), Into::into));
    options
        .as_array()
        .into_iter()
        .flatten()
        .any(|option| json::bare_name(&option.as_str().map_or_else(|| option.to_string(), Into::into)) == sent)
}
