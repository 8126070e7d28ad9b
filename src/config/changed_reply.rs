//! A test's `upstream` key, read and written.

use serde_json::Value;

use super::format::ChangedReply;
use super::variables::Variables;
use super::write;
use super::yaml::At;
use crate::base::Result;
use crate::model::{Edit, ReplyEdit};

pub fn read(written: ChangedReply, variables: &Variables, at: At<'_>) -> Result<Vec<ReplyEdit>> {
    let request = variables.expand(&written.request, at.key("request"))?;
    let is_method = |word: &str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphabetic());
    if !request.split_once(' ').is_some_and(|(method, path)| is_method(method) && path.starts_with('/')) {
        let error = at.key("request").error(format!("`{request}` is not a method and a path"));
        return Err(error.help("write it as `GET /users/{id}`"));
    }
    let mut edits = Vec::new();
    for (pointer, mut value) in written.set.into_iter().flatten() {
        let at = at.key("set").key(&pointer);
        if !variables.expand_value(&mut value, at)?.is_empty() {
            return Err(at.error("a capture cannot stand in `upstream`"));
        }
        edits.push((Edit::Set { pointer, value }, at));
    }
    let removed = written.remove.into_iter().flatten().enumerate();
    edits.extend(removed.map(|(index, pointer)| (Edit::Remove { pointer }, at.key("remove").index(index))));
    for (pointer, at) in edits.iter().filter_map(|(edit, at)| Some((edit.pointer()?, at))) {
        if !pointer.is_empty() && !pointer.starts_with('/') {
            return Err(at.error(format!("`{pointer}` is not a JSON Pointer")).help("write it as `/items/*/name`"));
        }
    }
    let edits = match written.status {
        None if edits.is_empty() => {
            return Err(at.error("`upstream` changes nothing").help("add `set`, `remove` or `status`"));
        }
        None => edits.into_iter().map(|(edit, _)| edit).collect(),
        Some(_) if !edits.is_empty() => {
            return Err(at
                .key("status")
                .error("a failure has a body of its own, so `status` excludes `set` and `remove`"));
        }
        Some(status @ 400..600) => vec![Edit::Status(status)],
        Some(_) => return Err(at.key("status").error("`status` is a failure, from 400 to 599")),
    };
    Ok(edits.into_iter().map(|edit| ReplyEdit { request: request.clone(), edit }).collect())
}

/// The key's value for changes of one request.
pub fn written(changes: &[ReplyEdit]) -> Value {
    let mut written = ChangedReply::default();
    for ReplyEdit { request, edit } in changes.iter().cloned() {
        written.request = request;
        match edit {
            Edit::Status(status) => written.status = Some(status),
            Edit::Set { pointer, value } => _ = written.set.get_or_insert_default().insert(pointer, value),
            Edit::Remove { pointer } => written.remove.get_or_insert_default().push(pointer),
        }
    }
    write::literal(&serde_json::json!(written))
}
