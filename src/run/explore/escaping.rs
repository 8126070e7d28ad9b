//! Finds the arguments that a tool puts into a request's path unescaped.

use serde_json::Value;

use super::caller::ToolCaller;
use crate::base::json::{self, pointer};
use crate::generate::{names, other_values};
use crate::model::{Finding, HttpExchange, Tool};
use crate::rules::unescaped_segment;
use crate::run::executor::Phase;

/// The probes are these two with a sign between them. No other argument is given either.
const ID: &str = "7707";
const TAIL: &str = "00";
const MAX_ARGUMENTS: usize = 8;

/// Arguments of which these last words say that they are a path.
const PATHS: &str =
    "path subpath pathname url uri href link endpoint route file filename filepath dir directory folder";
/// Those that may hold a slash, but no other sign.
const SLASHED: &str = "ref branch tag base head repo repository package model image key resource parent prefix doi";

pub async fn try_ids(caller: &mut ToolCaller<'_, '_>) {
    let tool = caller.state.tool.clone();
    for (at, arguments) in std::mem::take(&mut caller.state.in_paths).into_iter().take(MAX_ARGUMENTS) {
        if let Some(finding) = try_id(caller, &tool, &arguments, &at).await {
            caller.report(finding);
        }
    }
}

async fn try_id(caller: &mut ToolCaller<'_, '_>, tool: &Tool, arguments: &Value, at: &str) -> Option<Finding> {
    let signs = forbidden_signs(tool, arguments, at);
    if signs.is_empty() {
        return None;
    }
    let mut usual = requests(caller, arguments, at, ID).await?;
    usual.retain(|request| request.url.path().contains(ID));
    if usual.is_empty() {
        return None;
    }
    for &sign in signs {
        let value = format!("{ID}{sign}{TAIL}");
        for sent in requests(caller, arguments, at, &value).await.unwrap_or_default() {
            if let Some(before) = usual.iter().find(|before| has_left(sign, before, &sent, &usual)) {
                return Some(unescaped_segment::finding(at, &value, &shown(before, false), &shown(&sent, sign == '?')));
            }
        }
    }
    None
}

/// `None` if the tool may not have that value.
async fn requests(caller: &mut ToolCaller<'_, '_>, arguments: &Value, at: &str, id: &str) -> Option<Vec<HttpExchange>> {
    let (tool, mut arguments) = (caller.state.tool.clone(), arguments.clone());
    *arguments.pointer_mut(at)? = id.into();
    let schema = tool.input()?;
    let is_valid = json::with_node(&arguments, |node| schema.conforms(node)) == Some(Some(true));
    if !is_valid || caller.context.generator.obeying(&tool, arguments.clone()) != arguments {
        return None;
    }
    let limit = caller.patience(caller.context.progress.slowest_call.get());
    Some(caller.try_aside(Phase::Escaping, &arguments, &[], limit, |_| ()).await?.http)
}

/// Whether `sent` is what becomes of `before` if the sign after the id is taken as a part of the URL.
fn has_left(sign: char, before: &HttpExchange, sent: &HttpExchange, usual: &[HttpExchange]) -> bool {
    let Some((start, rest)) = before.url.path().split_once(ID) else { return false };
    let Some(now) = sent.url.path().strip_prefix(start).and_then(|path| path.strip_prefix(ID)) else { return false };
    // A tool that cuts the id short by itself makes the requests that it made before.
    let is_new = usual.iter().all(|known| (&known.method, known.url.path()) != (&sent.method, sent.url.path()));
    sent.method == before.method
        && match sign {
            '#' => now.is_empty() && !rest.is_empty() && is_new,
            '?' => now.is_empty() && sent.url.query().is_some_and(|query| query.starts_with(TAIL)),
            _ => now == format!("/{TAIL}{rest}"),
        }
}

fn forbidden_signs(tool: &Tool, arguments: &Value, at: &str) -> &'static [char] {
    let name = pointer::segments(at).rfind(|segment| !pointer::is_index(segment)).unwrap_or_default();
    let shapes = tool.input().map(|schema| other_values::shapes_at(schema, at, Some(arguments))).unwrap_or_default();
    let description = shapes.iter().find_map(|shape| shape.text("description")).unwrap_or_default();
    let is_id = names::ends_in(&name, "id");
    if names::ends_in(&name, PATHS) || (!is_id && names::has_any(description, &["path"])) {
        return &[];
    }
    let value = arguments.pointer(at).and_then(Value::as_str).unwrap_or_default();
    let may_hold_slash = names::ends_in(&name, SLASHED)
        || [value, description].iter().any(|text| text.contains('/'))
        || names::has_any(description, &["path", "slash", "branch", "url"]);
    if may_hold_slash { &['#', '?'] } else { &['#', '?', '/'] }
}

fn shown(request: &HttpExchange, has_query: bool) -> String {
    let query = if has_query { format!("?{}", request.url.query().unwrap_or_default()) } else { String::new() };
    json::cut(&format!("{} {}{query}", request.method, request.url.path()), 200)
}
