//! The keys by which an API's reply steers its client: whether it succeeded, and whether there is another page.

use serde_json::{Value, json};

use crate::base::json::bare_name;

const HAS_MORE: &[&str] = &[
    "more",
    "hasmore",
    "hasmoreitems",
    "hasmorepages",
    "hasmoreresults",
    "hasnext",
    "hasnextpage",
    "istruncated",
    "moreresults",
];
const IS_LAST: &[&str] = &["islast", "islastpage", "lastpage"];
const NEXT_PAGE: &[&str] = &[
    "next",
    "nextcontinuationtoken",
    "nextcursor",
    "nexthref",
    "nextlink",
    "nextmarker",
    "nextoffset",
    "nextpage",
    "nextpagecursor",
    "nextpagelink",
    "nextpagestart",
    "nextpagetoken",
    "nextpageuri",
    "nextpageurl",
    "nexttoken",
    "nexturi",
    "nexturl",
    "@odata.nextlink",
    "aftercursor",
    "continuationtoken",
    "continue",
    "cursor",
    "endcursor",
    "lastevaluatedkey",
    "lastevaluatedtablename",
    "pagetoken",
];
/// The objects in which `after` is a cursor, and not a time or a commit.
const PAGING_OBJECTS: &[&str] = &["cursors", "meta", "page", "pagination", "paging"];

/// What such a key must be for the client to take the reply as a success and the last page.
pub struct Control {
    /// The best first. `None` leaves the key out.
    pub choices: Vec<Option<Value>>,
    /// An example often shows a first page of many.
    pub overrules_example: bool,
}

/// `key` is in the object under the key `parent`, and in no list.
pub fn control(parent: &str, key: &str) -> Option<Control> {
    let name = bare_name(key);
    let is_after = name == "after" && PAGING_OBJECTS.contains(&bare_name(parent).as_str());
    let (choices, overrules_example) = match name.as_str() {
        name if HAS_MORE.contains(&name) => (vec![Some(json!(false))], true),
        name if IS_LAST.contains(&name) => (vec![Some(json!(true))], true),
        name if NEXT_PAGE.contains(&name) || is_after => {
            (vec![Some(Value::Null), Some(json!(false)), None, Some(json!("")), Some(json!(0))], true)
        }
        "ok" | "success" if parent.is_empty() => (vec![Some(json!(true))], false),
        "error" | "errors" if parent.is_empty() => (vec![Some(json!([])), Some(Value::Null), None], false),
        _ => return None,
    };
    Some(Control { choices, overrules_example })
}
