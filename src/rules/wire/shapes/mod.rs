//! Holds a message to the shape that the protocol gives it. A sound one costs no allocation.

mod table;

use jsonschema::JsonType;

use crate::base::json::Node;
use crate::model::Revision;
use table::{Member, Shape};

pub use table::{DISCOVERED, ERROR, INITIALIZED, PAGE, RESULT, STRUCTURED, TOOL};

pub struct Breach<'a> {
    pub kind: Kind,
    /// Such as `content[].text`. It has only the protocol's own words, never the server's.
    pub place: String,
    /// What is wrong there.
    pub fault: String,
    /// The value, or the object that lacks it.
    pub found: Node<'a>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Missing,
    Null,
    WrongValue,
    UnknownType,
    Base64,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Missing => "missing-member",
            Self::Null => "null-member",
            Self::WrongValue | Self::UnknownType | Self::Base64 => "wrong-value",
        }
    }
}

/// Each way in which `value` breaks `shape`, once however many items show it.
pub fn breaches<'a>(shape: &Shape, value: Node<'a>, revision: Revision) -> Vec<Breach<'a>> {
    let mut walk = Walk { revision, breaches: Vec::new() };
    walk.check(shape, value, None);
    walk.breaches
}

/// The way to a value, from its end.
struct Path<'p> {
    /// Empty for an item.
    name: &'static str,
    outer: Option<&'p Path<'p>>,
}

fn spelt(path: Option<&Path<'_>>) -> String {
    match path {
        None => String::new(),
        Some(Path { name: "", outer }) => spelt(*outer) + "[]",
        Some(Path { name, outer: None }) => (*name).to_owned(),
        Some(Path { name, outer }) => format!("{}.{name}", spelt(*outer)),
    }
}

struct Walk<'a> {
    revision: Revision,
    breaches: Vec<Breach<'a>>,
}

impl<'a> Walk<'a> {
    fn check(&mut self, shape: &Shape, value: Node<'a>, path: Option<&Path<'_>>) {
        if !has_outer_form(shape, value) {
            let fault = match value.kind() {
                JsonType::Null if matches!(shape, Shape::NotNull) => "is null".into(),
                JsonType::String if matches!(shape, Shape::OneOf(_)) => format!("is not {}", wanted(shape)),
                JsonType::Number | JsonType::Integer
                    if matches!(shape, Shape::Integer | Shape::Count | Shape::Fraction) =>
                {
                    format!("is not {}", wanted(shape))
                }
                found => format!("is {}, not {}", with_article(found), wanted(shape)),
            };
            return self.add(if value.is_null() { Kind::Null } else { Kind::WrongValue }, path, fault, value);
        }
        match shape {
            Shape::Base64 => {
                if let Some(fault) = value.as_str().and_then(|text| base64_fault(&text)) {
                    self.add(Kind::Base64, path, format!("is not base64: {fault}"), value);
                }
            }
            Shape::List(item) => {
                value.items().for_each(|value| self.check(item, value, Some(&Path { name: "", outer: path })))
            }
            Shape::Map(member) => {
                for (_, value) in value.members() {
                    self.check(member, value, Some(&Path { name: "*", outer: path }));
                }
            }
            Shape::Object(members) => members.iter().for_each(|member| self.member(member, value, path)),
            Shape::Tagged(variants) => self.tagged(variants, value, path),
            Shape::Either(first, (key, second)) => {
                let fits = |shape| breaches(shape, value, self.revision).is_empty();
                let is_second = value.get(key).is_some() && !fits(first);
                self.check(if is_second { second } else { first }, value, path);
            }
            _ => {}
        }
    }

    fn member(&mut self, member: &Member, object: Node<'a>, outer: Option<&Path<'_>>) {
        let path = Path { name: member.name, outer };
        match object.get(member.name) {
            _ if !member.is_in(self.revision) => {}
            Some(value) => self.check(member.shape, value, Some(&path)),
            None if member.is_required => self.add(Kind::Missing, Some(&path), "is missing".into(), object),
            None => {}
        }
    }

    fn tagged(&mut self, variants: &[Member], object: Node<'a>, outer: Option<&Path<'_>>) {
        let path = Path { name: "type", outer };
        let Some(tag) = object.get("type") else {
            return self.add(Kind::Missing, Some(&path), "is missing".into(), object);
        };
        let (name, revision) = (tag.as_str().unwrap_or_default(), self.revision);
        let fault = match variants.iter().find(|variant| variant.name == name) {
            Some(variant) if variant.is_in(revision) => return self.check(variant.shape, object, outer),
            Some(Member { name, since, .. }) => {
                format!("is `{name}`, which came with {since}, but the server speaks {revision}")
            }
            None => {
                let known = variants.iter().filter(|variant| variant.is_in(revision));
                format!("is not {}", one_of(known.map(|variant| variant.name)))
            }
        };
        self.add(Kind::UnknownType, Some(&path), fault, object);
    }

    fn add(&mut self, kind: Kind, path: Option<&Path<'_>>, fault: String, found: Node<'a>) {
        let place = spelt(path);
        if self.breaches.iter().all(|known| (&known.place, &known.fault) != (&place, &fault)) {
            self.breaches.push(Breach { kind, place, fault, found });
        }
    }
}

fn has_outer_form(shape: &Shape, value: Node<'_>) -> bool {
    let number = || value.as_number().and_then(|number| number.as_f64());
    match shape {
        Shape::NotNull => !value.is_null(),
        Shape::Boolean => value.kind() == JsonType::Boolean,
        Shape::Text | Shape::Base64 => value.kind() == JsonType::String,
        Shape::Integer => number().is_some_and(|number| number.fract() == 0.0),
        Shape::Count => number().is_some_and(|number| number.fract() == 0.0 && number >= 0.0),
        Shape::Fraction => number().is_some_and(|number| (0.0..=1.0).contains(&number)),
        Shape::OneOf(names) => value.as_str().is_some_and(|name| names.contains(&&*name)),
        Shape::List(_) => value.kind() == JsonType::Array,
        Shape::Map(_) | Shape::Object(_) | Shape::Tagged(_) | Shape::Either(..) => value.kind() == JsonType::Object,
    }
}

fn wanted(shape: &Shape) -> String {
    match shape {
        Shape::Boolean => "a boolean".into(),
        Shape::Text | Shape::Base64 => "a string".into(),
        Shape::Integer => "an integer".into(),
        Shape::Count => "an integer from 0 on".into(),
        Shape::Fraction => "a number from 0 to 1".into(),
        Shape::OneOf(names) => one_of(names.iter().copied()),
        Shape::List(_) => "an array".into(),
        Shape::NotNull | Shape::Map(_) | Shape::Object(_) | Shape::Tagged(_) | Shape::Either(..) => "an object".into(),
    }
}

fn one_of(names: impl Iterator<Item = &'static str>) -> String {
    format!("one of `{}`", names.collect::<Vec<_>>().join("`, `"))
}

fn with_article(kind: JsonType) -> String {
    match kind {
        JsonType::Null => "null".into(),
        JsonType::Array | JsonType::Integer | JsonType::Object => format!("an {kind}"),
        _ => format!("a {kind}"),
    }
}

/// Line breaks pass, since every official client skips them.
fn base64_fault(text: &str) -> Option<&'static str> {
    let digits = text.trim_end_matches(['=', '\r', '\n']);
    let padding = text[digits.len()..].matches('=').count();
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() | matches!(byte, b'+' | b'/' | b'\r' | b'\n');
    // With no early exit this is vectorised, which counts in an image of megabytes.
    if !digits.bytes().fold(true, |all, byte| all & is_allowed(byte)) {
        return Some(match digits.bytes().find(|byte| !is_allowed(*byte)) {
            _ if text.starts_with("data:") => "it is a whole `data:` URL",
            Some(b'-' | b'_') if digits.bytes().all(|byte| is_allowed(byte) || b"-_".contains(&byte)) => {
                "it has the URL-safe alphabet"
            }
            _ => "it has a character outside the alphabet",
        });
    }
    let length = digits.len() - memchr::memchr2_iter(b'\r', b'\n', digits.as_bytes()).count();
    (padding > 2 || !(length + padding).is_multiple_of(4)).then_some("its length or its `=` padding is wrong")
}

#[cfg(test)]
mod tests {
    use base64::Engine as _;
    use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn base64_is_what_a_decoder_reads(text in "[Az9+/\n]{0,9}[_ =é]?[A=\r]{0,3}") {
            let decoder = GeneralPurpose::new(&base64::alphabet::STANDARD, GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true));
            prop_assert_eq!(super::base64_fault(&text).is_none(), decoder.decode(text.replace(['\r', '\n'], "")).is_ok());
        }
    }
}
