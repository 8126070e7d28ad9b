//! The ways in which files write a path, in the one form that a template takes.

use std::sync::LazyLock;

use regex::{Captures, Regex};

const MAX_SPELLINGS: usize = 32;

/// An innermost part in brackets that is optional, as GitLab has `(-/)`. Those of OData, as in `Users({id})`, are text.
static OPTIONAL: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\(([/.][^()]*|[^()]*/)\)").expect("a valid pattern"));
/// `{name=shelves/*}` as gRPC has it, and a segment `:name` or `*name` as Rails and Express do.
static PARAMETER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{[^{}=]*=([^{}]+)\}|/([:*])([A-Za-z0-9_]*)").expect("a valid pattern"));

/// The path of a key, and its query and fragment. A `?` in braces starts a query too, as in `/a{?page}`.
pub fn split(key: &str) -> (&str, &str) {
    match key.find(['?', '#']) {
        Some(start) if key[..start].ends_with('{') => (&key[..start - 1], ""),
        Some(start) => key.split_at(start),
        None => (key, ""),
    }
}

/// The path with and without each optional part.
pub fn spellings(path: &str) -> Vec<String> {
    let (mut open, mut done) = (vec![path.to_owned()], Vec::new());
    while let Some(path) = open.pop() {
        match OPTIONAL.captures(&path) {
            Some(found) if open.len() + done.len() < MAX_SPELLINGS => {
                let (before, after) = (&path[..found.get_match().start()], &path[found.get_match().end()..]);
                open.extend([format!("{before}{after}"), format!("{before}{}{after}", &found[1])]);
            }
            _ => done.push(PARAMETER.replace_all(&path.replace('\\', ""), parameter).into_owned()),
        }
    }
    done
}

fn parameter(found: &Captures<'_>) -> String {
    match (found.get(1), found.get(2).map(|sign| sign.as_str())) {
        (Some(pattern), _) => pattern.as_str().replace("**", "{+}").replace('*', "{id}"),
        (_, Some("*")) => "/{+}".to_owned(),
        _ if found[3].is_empty() => found[0].to_owned(),
        _ => format!("/{{{}}}", &found[3]),
    }
}
