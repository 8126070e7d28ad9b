//! Reads the fields of schemas that are written as values.

use super::super::definitions::Definition;
use super::super::syntax::{Kind, Language, MAX_HEAD, Span, Syntax, alike, fold};
use super::{Field, Form, Shape};

const JSON_TYPES: [&str; 7] = ["string", "number", "integer", "boolean", "array", "object", "any"];
/// The usual names of zod, Valibot and TypeBox.
const LIBRARIES: [&str; 4] = ["z", "zod", "v", "Type"];
/// Calls, folded, that take a map of fields.
const OBJECT_CALLS: [&str; 6] = ["object", "strictobject", "looseobject", "extend", "safeextend", "typeddict"];

pub fn read(syntax: &Syntax, group: usize, defined: Option<&Definition>) -> Option<Shape> {
    if syntax.kind(group) == Kind::Open(b'<') {
        return None;
    }
    let mut shape = Shape::new(Form::Schema);
    if is_map_of_fields(syntax, group, defined) {
        map(syntax, group, &mut shape);
    } else {
        for span in syntax.children(group) {
            calls(syntax, &span, &mut shape);
            shape.fields.extend(descriptor(syntax, span));
        }
    }
    Some(shape)
}

fn is_map_of_fields(syntax: &Syntax, group: usize, defined: Option<&Definition>) -> bool {
    let entry = syntax.entry(group);
    let is_map = match syntax.kind(group) {
        Kind::Open(b'{') => true,
        Kind::Open(b'[') => syntax.language == Language::Dynamic,
        _ => matches!(syntax.callee(group), "dict" | "of" | "mapOf"),
    };
    if !is_map || is_schema_node(syntax, group) {
        return false;
    }
    if is_properties(syntax, group) {
        return true;
    }
    if syntax.kind(entry.group) == Kind::Open(b'(') && entry.span.start == group {
        let callee = fold(syntax.callee(entry.group));
        if OBJECT_CALLS.contains(&callee.as_str()) {
            return true;
        }
    }
    let key = syntax.pair(&entry.span).map(|(key, _)| key);
    let label = fold(key.or(defined.map(|defined| defined.name)).map_or("", |at| syntax.text(at)));
    if matches!(label.as_str(), "$defs" | "definitions" | "schemas") {
        return false;
    }
    let is_assigned = matches!(syntax.kind(group - 1), Kind::Mark(b':' | b'='));
    if syntax.language == Language::Script && is_assigned && (label.ends_with("schema") || label.ends_with("shape")) {
        return true;
    }
    // Inside a function, these names are more often those of values.
    if syntax.language == Language::Script
        && is_assigned
        && entry.group == 0
        && ["args", "params", "fields"].iter().any(|end| label.ends_with(end))
    {
        return true;
    }
    syntax.children(group).filter_map(|child| syntax.pair(&child)).any(|(key, value)| {
        let key = fold(syntax.text(key));
        syntax.kind(value.start - 1) != Kind::Mark(b'=')
            && !key.ends_with("schema")
            && key != "parameters"
            && is_schema(syntax, &value)
    })
}

/// Whether the group is the value of a `properties` keyword, and not of a field with that name.
fn is_properties(syntax: &Syntax, group: usize) -> bool {
    let entry = syntax.entry(group);
    let key = match syntax.pair(&entry.span) {
        Some((key, _)) => key,
        // `Map.of("properties", Map.of(…))`
        None if syntax.kind(entry.span.start - 1) == Kind::Mark(b',') => entry.span.start - 2,
        None => return false,
    };
    alike(syntax.text(key), "properties")
}

/// Whether the group has a `type` that names a JSON type.
fn is_schema_node(syntax: &Syntax, group: usize) -> bool {
    syntax.children(group).take(MAX_HEAD).any(|child| {
        let value = child.start + 2;
        let value = value + usize::from(syntax.kind(value) == Kind::Open(b'['));
        alike(syntax.text(child.start), "type")
            && JSON_TYPES.contains(&syntax.text(value))
            && syntax.kind(value + 1) != Kind::Open(b'(')
    })
}

fn is_schema(syntax: &Syntax, value: &Span) -> bool {
    let is_call = LIBRARIES.contains(&syntax.word(value.start))
        && syntax.language == Language::Script
        && syntax.kind(syntax.path_end(value.start) + 1) == Kind::Open(b'(');
    is_call || syntax.spine(value).any(|at| syntax.kind(at) == Kind::Open(b'{') && is_schema_node(syntax, at))
}

fn map(syntax: &Syntax, group: usize, shape: &mut Shape) {
    let mut children = syntax.children(group);
    while let Some(span) = children.next() {
        match syntax.kind(span.start) {
            Kind::Spread if span.len() > 1 => shape.bases.push(span.start + 1),
            // `Map.of("key", value)`
            Kind::Text if span.len() == 1 => {
                let end = children.next().map_or(span.end, |value| value.end);
                shape.fields.push(Field::exact(syntax, span.start, span.start..end));
            }
            Kind::Word | Kind::Text if span.len() == 1 || syntax.pair(&span).is_some() => {
                shape.fields.push(Field::exact(syntax, span.start, span));
            }
            _ => {}
        }
    }
    if syntax.language == Language::Script {
        shape.bases.extend(chained_bases(syntax, syntax.entry(group).group));
    }
}

/// The other shapes in `Base.extend({…})` and `z.object({…}).merge(Other)`.
fn chained_bases(syntax: &Syntax, call: usize) -> Vec<usize> {
    let mut bases = Vec::new();
    if syntax.kind(call) != Kind::Open(b'(') {
        return bases;
    }
    let mut receiver = None;
    for at in syntax.spine(&syntax.entry(call).span).take(MAX_HEAD) {
        match syntax.word(at) {
            "" => {}
            _ if syntax.kind(at - 1) != Kind::Mark(b'.') => receiver = Some(at),
            "merge" | "and" if syntax.kind(at + 2) == Kind::Word => bases.push(at + 2),
            "extend" | "safeExtend" => bases.extend(receiver.take()),
            _ => {}
        }
    }
    bases
}

/// Calls that add one field each: `WithString("key")`, `addProperty("key")`, `properties.put("key")`.
fn calls(syntax: &Syntax, span: &Span, shape: &mut Shape) {
    for at in syntax.spine(span) {
        if !matches!(syntax.kind(at), Kind::Open(b'(' | b'['))
            || !matches!(syntax.kind(at + 1), Kind::Text | Kind::Word)
        {
            continue;
        }
        let callee = fold(syntax.callee(at));
        let holds_fields = |word: &str| word.ends_with("properties") || word.ends_with("props");
        let (adds, end) = if syntax.kind(at) == Kind::Open(b'[') {
            (holds_fields(&callee) && syntax.kind(at + 3) == Kind::Mark(b'='), span.end)
        } else {
            let receiver = fold(syntax.word(at.saturating_sub(3)));
            let adds = callee.strip_prefix("with").is_some_and(|rest| JSON_TYPES.contains(&rest))
                || (callee.starts_with("add") && callee.ends_with("property"))
                || ((callee.starts_with("put") || callee == "set") && holds_fields(&receiver));
            (adds, syntax.partner(at) + 1)
        };
        if adds {
            shape.fields.push(Field::exact(syntax, at + 1, at..end));
        }
    }
}

/// One item of a list such as `[{name: "key", type: …}, …]`.
fn descriptor(syntax: &Syntax, span: Span) -> Option<Field> {
    let last = span.end - 1;
    if syntax.kind(last) != Kind::Close || syntax.pair(&span).is_some() {
        return None;
    }
    let group = syntax.partner(last);
    let name = syntax.value(group, "name")?.start;
    syntax.value(group, "type")?;
    (syntax.kind(name) == Kind::Text).then(|| Field::exact(syntax, name, span))
}
