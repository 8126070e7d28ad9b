//! JSON that is read in place: a reply stays bytes, and only the parts that matter become values.

mod excerpt;
mod finder;
pub mod pointer;
mod values;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::LazyLock;

use jsonschema::JsonType;
use jsonschema::json::{
    Array as _, JsonNumber as _, JsonText, JsonTextDocument, JsonTextNode, Node as _, NodeIdentity, Object as _,
};
use regex::bytes::{Captures, Regex};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Number, Value};

pub use excerpt::{brief, cut, start_of};
pub use finder::Finder;
pub use values::{leaves, rewrite_texts, text_of};

/// The deepest nesting that the parser reads.
pub const MAX_DEPTH: usize = 127;

/// An index over JSON text.
pub struct Document<'a> {
    index: JsonTextDocument<'a>,
    size: usize,
}

impl<'a> Document<'a> {
    pub fn parse(text: &'a [u8]) -> Result<Self, serde_json::Error> {
        Ok(Self { index: JsonText::parse(text)?, size: text.len() })
    }

    /// Parses well-formed JSON, so only its depth can be at fault. `spare` may get a copy of it.
    pub fn of_well_formed(text: &'a [u8], spare: &'a mut Vec<u8>) -> Result<Self, serde_json::Error> {
        Self::parse(text).or_else(|_| {
            *spare = representable(text);
            Self::parse(spare)
        })
    }

    pub fn root(&self) -> Node<'_> {
        Node { inner: self.index.root(), document_size: self.size }
    }
}

/// An object's members, each still as text.
pub type Members<'a> = BTreeMap<String, &'a RawValue>;

/// Splits an object, and checks that all of it is well-formed, at any depth.
pub fn members(text: &[u8]) -> Result<Members<'_>, serde_json::Error> {
    serde_json::from_slice(text)
}

/// The member `key` as a `T`, if it is one.
pub fn member<'a, T: Deserialize<'a>>(members: &Members<'a>, key: &str) -> Option<T> {
    serde_json::from_str(members.get(key)?.get()).ok()
}

/// Fails only if `raw` is nested too deeply.
pub fn to_value(raw: &RawValue) -> Result<Value, serde_json::Error> {
    Ok(Document::of_well_formed(raw.get().as_bytes(), &mut Vec::new())?.root().to_value())
}

/// The object with nothing inside the members `emptied`, nor inside those that are nested too deeply.
pub fn outline(members: &Members<'_>, emptied: &[&str]) -> Value {
    let read = |key: &str, raw: &RawValue| {
        let empty = match raw.get().as_bytes()[0] {
            b'{' => Value::Object(serde_json::Map::new()),
            b'[' => Value::Array(Vec::new()),
            _ => return to_value(raw).unwrap_or_default(),
        };
        // In a list, so that it is known to fit one level further down.
        let whole = || Some(format!("[{raw}]")).filter(|_| !emptied.contains(&key));
        whole()
            .and_then(|text| {
                Some(Document::of_well_formed(text.as_bytes(), &mut Vec::new()).ok()?.root().items().next()?.to_value())
            })
            .unwrap_or(empty)
    };
    members.iter().map(|(key, raw)| (key.as_str(), read(key, raw))).collect()
}

/// The value with the keys of all its objects in order.
pub fn sorted(mut value: Value) -> Value {
    value.sort_all_objects();
    value
}

/// JSON that is also harmless in a terminal and in a CI log, which obeys `##[name]` anywhere in a line.
pub fn pretty(value: &impl serde::Serialize) -> String {
    let text = serde_json::to_string_pretty(value).expect("every key is text");
    let is_active = |letter: char| {
        matches!(letter, '\u{7f}'..='\u{9f}' | '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}')
            || matches!(letter, '\u{2066}'..='\u{2069}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
    };
    let escaped = |piece: &str| match piece.chars().next_back().filter(|last| is_active(*last)) {
        Some(last) => format!("{}\\u{:04x}", &piece[..piece.len() - last.len_utf8()], u32::from(last)),
        None => piece.to_owned(),
    };
    let is_plain = text.is_ascii() && !text.contains('\x7f');
    let text: String = if is_plain { text } else { text.split_inclusive(is_active).map(escaped).collect() };
    text.replace("##[", r"##\u005b").replace("##vso[", r"##vso\u005b") + "\n"
}

/// A key without what naming rules differ in: case, `_` and `-`.
pub fn bare_name(key: &str) -> String {
    key.chars().filter(|letter| !matches!(letter, '_' | '-')).flat_map(char::to_lowercase).collect()
}

/// Calls `read` with `value` in the form that a reply has. `None` if it is nested too deeply.
pub fn with_node<T>(value: &Value, read: impl FnOnce(Node<'_>) -> T) -> Option<T> {
    let text = value.to_string();
    Document::parse(text.as_bytes()).ok().map(|document| read(document.root()))
}

/// JSON allows lone surrogates and numbers past the range of a double; Rust's types hold neither.
/// Each becomes its nearest neighbour of the same type and length.
fn representable(text: &[u8]) -> Vec<u8> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| byte_regex(r#"(?s-u)"(?:[^"\\]|\\.)*"|[0-9][0-9.eE+-]*"#));
    static ESCAPE: LazyLock<Regex> =
        LazyLock::new(|| byte_regex(r"(?is-u)\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)|\\."));
    let mend_escape = |escape: &Captures<'_>| match escape.get(1) {
        Some(_) => br"\ufffd".to_vec(),
        None => escape[0].to_vec(),
    };
    let mend = |token: &Captures<'_>| match &token[0] {
        string @ [b'"', ..] => ESCAPE.replace_all(string, mend_escape).into_owned(),
        number if serde_json::from_slice::<f64>(number).is_ok() => number.to_vec(),
        _ => b"1e308".to_vec(),
    };
    TOKEN.replace_all(text, mend).into_owned()
}

/// Compiles a pattern that is part of this program.
pub fn byte_regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a pattern in the source compiles")
}

/// A value inside a [`Document`].
#[derive(Clone, Copy)]
pub struct Node<'a> {
    inner: JsonTextNode<'a>,
    document_size: usize,
}

impl<'a> Node<'a> {
    fn beside(self, inner: JsonTextNode<'a>) -> Self {
        Self { inner, ..self }
    }

    pub fn text_node(self) -> JsonTextNode<'a> {
        self.inner
    }

    /// The bytes of the whole document, which bound the work that a part of it should take.
    pub fn document_size(self) -> usize {
        self.document_size
    }

    pub fn kind(self) -> JsonType {
        self.inner.json_type()
    }

    pub fn is_null(self) -> bool {
        self.inner.is_null()
    }

    pub fn as_str(self) -> Option<Cow<'a, str>> {
        self.inner.as_string()
    }

    pub fn as_bool(self) -> Option<bool> {
        self.inner.as_boolean()
    }

    pub fn as_number(self) -> Option<Number> {
        self.inner.as_number().map(|number| number.to_number().into_owned())
    }

    pub fn get(self, key: &str) -> Option<Self> {
        self.members().find(|(name, _)| name == key).map(|(_, value)| value)
    }

    /// The string under `key`.
    pub fn text(self, key: &str) -> Option<Cow<'a, str>> {
        self.get(key)?.as_str()
    }

    /// An object's members; nothing for any other value.
    pub fn members(self) -> impl Iterator<Item = (Cow<'a, str>, Self)> {
        let members = self.inner.as_object().into_iter().flat_map(|object| object.members());
        members.map(move |(name, value)| (name, self.beside(value)))
    }

    /// An array's items; nothing for any other value.
    pub fn items(self) -> impl Iterator<Item = Self> {
        let items = self.inner.as_array().into_iter().flat_map(|array| array.elements());
        items.map(move |item| self.beside(item))
    }

    /// The number of members or items.
    pub fn count(self) -> usize {
        let members = self.inner.as_object().map(|object| object.len());
        members.or_else(|| self.inner.as_array().map(|array| array.len())).unwrap_or(0)
    }

    fn identity(self) -> Option<NodeIdentity> {
        self.inner.identity()
    }

    // Not through serde, which gives one particular key a meaning of its own.
    pub fn to_value(self) -> Value {
        match self.kind() {
            JsonType::Object => self.members().map(|(name, value)| (name, value.to_value())).collect(),
            JsonType::Array => self.items().map(Self::to_value).collect(),
            _ => self.inner.to_value().into_owned(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn legal_json_that_rust_cannot_hold_is_read() {
        let text = br#"["a\ud800", "\ud834\udd1e", "\\ud800", -1e400, "1e400", 2.5]"#;
        let mut spare = Vec::new();
        let value = Document::of_well_formed(text, &mut spare).unwrap().root().to_value();
        assert_eq!(value, json!(["a\u{fffd}", "\u{1d11e}", "\\ud800", -1e308, "1e400", 2.5]));
    }

    #[test]
    fn the_stated_depth_is_the_parser_s() {
        let nested = |depth| format!("{}{}", "[".repeat(depth), "]".repeat(depth));
        assert!(Document::parse(nested(MAX_DEPTH).as_bytes()).is_ok());
        assert!(Document::parse(nested(MAX_DEPTH + 1).as_bytes()).is_err());
    }
}
