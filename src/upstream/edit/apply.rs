//! Which requests a change is for, and what it does to a reply.

use std::borrow::Cow;

use serde_json::Value;

use crate::base::json::pointer::{self, EACH};
use crate::base::secrets;
use crate::model::{Edit, ReplyEdit};
use crate::upstream::openapi::template::{Slashes, Template, decoded};

/// Whether the change is for this request. `path` is as it was sent, so a base path may come first.
pub fn names(change: &ReplyEdit, method: &str, path: &str) -> bool {
    let Some((its_method, template)) = change.request.split_once(' ') else { return false };
    let (template, path) = (Template::new(&template.trim().replace(secrets::MASK, "{secret}"), &[]), decoded(path));
    let mut starts = path.match_indices('/').map(|(start, _)| start);
    // With no literal to go by, every path would have a base after which the template matches.
    let has_literal = template.specificity().iter().any(|(_, length)| *length > 0);
    its_method.eq_ignore_ascii_case(method)
        && starts.any(|start| (has_literal || start == 0) && template.matches(&path[start..], Slashes::Held))
}

/// Whether it found its place in the body. A status is no part of it.
pub fn apply(edit: &Edit, body: &mut Value) -> bool {
    let (at, new) = match edit {
        Edit::Status(_) => return false,
        Edit::Set { pointer, value } => (pointer, Some(value)),
        Edit::Remove { pointer } => (pointer, None),
    };
    put(body, &pointer::segments(at).collect::<Vec<_>>(), new)
}

/// With no `new` value, it removes the old one.
fn put(value: &mut Value, segments: &[Cow<'_, str>], new: Option<&Value>) -> bool {
    let Some((segment, rest)) = segments.split_first() else {
        return new.map(|new| value.clone_from(new)).is_some();
    };
    let removes = rest.is_empty() && new.is_none();
    let each = |was_found: bool, inner: &mut Value| put(inner, rest, new) | was_found;
    match value {
        Value::Object(members) if segment == EACH && removes => !std::mem::take(members).is_empty(),
        Value::Array(items) if segment == EACH && removes => !std::mem::take(items).is_empty(),
        Value::Object(members) if segment == EACH => members.values_mut().fold(false, each),
        Value::Array(items) if segment == EACH => items.iter_mut().fold(false, each),
        Value::Object(members) => match new {
            _ if !rest.is_empty() => members.get_mut(&**segment).is_some_and(|inner| put(inner, rest, new)),
            Some(new) => {
                members.insert(segment.to_string(), new.clone());
                true
            }
            None => members.shift_remove(&**segment).is_some(),
        },
        Value::Array(items) => match segment.parse::<usize>().ok().filter(|index| *index < items.len()) {
            Some(index) if removes => {
                items.remove(index);
                true
            }
            index => index.is_some_and(|index| put(&mut items[index], rest, new)),
        },
        _ => false,
    }
}
