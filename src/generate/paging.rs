//! Turns arguments back to the first page. A later one is often empty, which hides a tool that fails on every item.

use serde_json::{Value, json};

use crate::base::json::{self, bare_name, pointer};
use crate::schema::Schema;

/// As far as the schema allows it.
pub fn rewound(schema: &Schema, mut arguments: Value) -> Value {
    let mut open = vec![String::new()];
    while let Some(at) = open.pop() {
        let members = arguments.pointer(&at).and_then(Value::as_object).cloned().unwrap_or_default();
        for (key, value) in members {
            open.push(pointer::join(&at, &key));
            let Some(first) = on_first_page(&key, &value) else { continue };
            let mut changed = arguments.clone();
            if let Some(members) = changed.pointer_mut(&at).and_then(Value::as_object_mut) {
                match first {
                    Some(first) => members.insert(key, first),
                    None => members.shift_remove(&key),
                };
            }
            if json::with_node(&changed, |node| schema.conforms(node)) == Some(Some(true)) {
                arguments = changed;
            }
        }
    }
    arguments
}

/// `None` unless the value asks for a later page. Then the value for the first, or the lack of one.
fn on_first_page(key: &str, value: &Value) -> Option<Option<Value>> {
    let first = match bare_name(key).as_str() {
        "page" | "pagenumber" | "pagenum" | "pageno" | "currentpage" => 1,
        "offset" | "pageoffset" | "pageindex" | "skip" | "startat" | "startindex" => 0,
        "cursor" | "startcursor" | "nextcursor" | "pagecursor" | "pagetoken" | "nextpagetoken" | "nexttoken"
        | "continuationtoken" | "startingafter" | "afterid" | "sinceid" => return Some(None),
        _ => return None,
    };
    let number = value.as_f64().or_else(|| value.as_str()?.parse().ok())?;
    (number > f64::from(first)).then(|| Some(if value.is_string() { json!(first.to_string()) } else { json!(first) }))
}
