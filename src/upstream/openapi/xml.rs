//! A value as XML, by the `xml` keywords of its schema.

use std::cell::RefCell;
use std::collections::HashMap;

use quick_xml::escape::escape;
use serde_json::{Map, Value};

use crate::generate::fit;
use crate::schema::Schema;
use crate::schema::graph::{Id, ROOT};
use crate::schema::shape::Shape;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect<'a> {
    OpenApi,
    /// Lists are wrapped, their items are called `member`, and a map is a list of entries.
    Aws,
    /// The same, inside two elements that are named after this action.
    AwsQuery(&'a str),
}

/// `name` is that of the root, unless its schema gives one.
pub fn document(value: &Value, schema: Option<&Schema>, name: &str, dialect: Dialect<'_>) -> String {
    let writer = Writer { schema, is_aws: dialect != Dialect::OpenApi, namespaces: RefCell::default() };
    let mut node = writer.node(value, &[ROOT]);
    let root = match dialect {
        Dialect::AwsQuery(action) => {
            node.keywords.remove("name");
            format!("<{0}Response>{1}</{0}Response>", legal(action), writer.element(&node, &format!("{action}Result")))
        }
        _ => writer.element(&node, name),
    };
    format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{root}")
}

struct Writer<'a> {
    schema: Option<&'a Schema>,
    is_aws: bool,
    /// By prefix, since a file often gives the namespace only on the outermost element that has it.
    namespaces: RefCell<HashMap<String, String>>,
}

struct Node<'a> {
    value: &'a Value,
    shape: Option<Shape<'a>>,
    /// The members of the `xml` keywords that apply to it.
    keywords: Map<String, Value>,
}

/// What lies between an element's name and its end tag.
#[derive(Default)]
struct Inside {
    /// By name, since none may come twice.
    attributes: indexmap::IndexMap<String, String>,
    content: String,
}

impl<'a> Writer<'a> {
    fn node(&self, value: &'a Value, ids: &[Id]) -> Node<'a> {
        let mut node = Node { value, shape: None, keywords: Map::new() };
        let Some(schema) = self.schema else { return node };
        let mut shapes = fit::shapes(schema.graph(), ids);
        node.shape = fit::closest(&shapes, value).map(|index| shapes.swap_remove(index));
        let mut members: Vec<&str> =
            node.shape.iter().flat_map(Shape::members).map(|member| member.pointer.as_str()).collect();
        // What is said where a component is used goes before what the component says.
        members.sort_by_key(|at| at.starts_with("/$defs/") && at.matches('/').count() == 2);
        for at in members {
            let keywords = schema.document().pointer(at).and_then(|member| member["xml"].as_object());
            for (keyword, setting) in keywords.into_iter().flatten() {
                node.keywords.entry(keyword).or_insert_with(|| setting.clone());
            }
        }
        node
    }

    fn element(&self, node: &Node<'a>, name: &str) -> String {
        let mut inside = Inside::default();
        let tag = self.name(node, name, &mut inside, true);
        self.fill(node, name, &mut inside);
        let attributes = inside.attributes.iter().map(|(name, value)| format!(" {name}=\"{}\"", escaped(value)));
        format!("<{tag}{}>{}</{tag}>", attributes.collect::<String>(), inside.content)
    }

    fn fill(&self, node: &Node<'a>, name: &str, inside: &mut Inside) {
        match node.value {
            Value::Object(members) => {
                let is_map = self.is_aws && node.shape.as_ref().is_some_and(|shape| shape.keys().is_empty());
                for (key, member) in members {
                    let ids = node.shape.as_ref().map(|shape| shape.property(key)).unwrap_or_default();
                    let member = self.node(member, &ids);
                    if is_map {
                        let value = self.element(&member, "value");
                        inside.content += &format!("<entry><key>{}</key>{value}</entry>", escaped(key));
                    } else {
                        self.add(&member, key, inside);
                    }
                }
            }
            Value::Array(items) => {
                let is_member = self.is_aws && node.is_wrapped(true);
                let name = if is_member { "member" } else { node.text("name").unwrap_or(name) };
                for (index, item) in items.iter().enumerate() {
                    let ids = node.shape.as_ref().map(|shape| shape.item(index)).unwrap_or_default();
                    self.add(&self.node(item, &ids), name, inside);
                }
            }
            scalar => inside.content += &escaped(&spelled(scalar)),
        }
    }

    /// Adds a member or an item to its parent.
    fn add(&self, node: &Node<'a>, name: &str, parent: &mut Inside) {
        let is_scalar = !node.value.is_object() && !node.value.is_array();
        let is_attribute = node.text("nodeType") == Some("attribute")
            || node.keywords.get("attribute") == Some(&Value::Bool(true))
            || node.text("name") == Some("xsi:type");
        match node.text("nodeType") {
            _ if node.value.is_null() => {}
            _ if is_attribute && is_scalar => {
                let name = self.name(node, name, parent, false);
                parent.attributes.insert(name, spelled(node.value));
            }
            Some("text" | "cdata" | "none") => self.fill(node, name, parent),
            _ if node.value.is_array() && !node.is_wrapped(self.is_aws) => self.fill(node, name, parent),
            _ => parent.content += &self.element(node, name),
        }
    }

    /// Its name with its prefix. The namespace is declared on `owner`, so that no prefix is ever unbound.
    fn name(&self, node: &Node<'a>, usual: &str, owner: &mut Inside, is_element: bool) -> String {
        let name = node.text("name").unwrap_or(usual);
        let (prefix, local) =
            name.split_once(':').map_or((node.text("prefix"), name), |(prefix, local)| (Some(prefix), local));
        let Some(prefix) = prefix.map(legal) else {
            if let (Some(namespace), true) = (node.text("namespace"), is_element) {
                owner.attributes.insert("xmlns".to_owned(), namespace.to_owned());
            }
            return legal(local);
        };
        let mut known = self.namespaces.borrow_mut();
        if let Some(namespace) = node.text("namespace") {
            known.insert(prefix.clone(), namespace.to_owned());
        }
        let namespace = known.get(&prefix).cloned().unwrap_or_else(|| match prefix.as_str() {
            "xsi" => "http://www.w3.org/2001/XMLSchema-instance".to_owned(),
            _ => format!("urn:{prefix}"),
        });
        if prefix != "xml" {
            owner.attributes.entry(format!("xmlns:{prefix}")).or_insert(namespace);
        }
        format!("{prefix}:{}", legal(local))
    }
}

impl Node<'_> {
    fn text(&self, keyword: &str) -> Option<&str> {
        self.keywords.get(keyword)?.as_str()
    }

    fn is_wrapped(&self, by_default: bool) -> bool {
        self.text("nodeType") == Some("element")
            || self.keywords.get("wrapped").and_then(Value::as_bool).unwrap_or(by_default)
    }
}

fn spelled(scalar: &Value) -> String {
    match scalar {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

/// XML has no way to write most control characters.
fn escaped(text: &str) -> String {
    escape(text.replace(|letter: char| letter.is_control() && !"\t\n\r".contains(letter), "")).into_owned()
}

fn legal(name: &str) -> String {
    let name = name.replace(|letter: char| !letter.is_alphanumeric() && !"._-".contains(letter), "_");
    if name.starts_with(|first: char| first.is_alphabetic() || first == '_') { name } else { format!("_{name}") }
}
