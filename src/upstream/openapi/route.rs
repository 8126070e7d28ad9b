//! The requests that an operation is for.

use std::cell::OnceCell;
use std::cmp::Reverse;

use serde_json::Value;
use url::form_urlencoded;

use super::documents::Part;
use super::template::{Slashes, Template};
use super::{google, media, paths};
use crate::upstream::message::{Request, header};

/// Azure's way to give one path several operations. No client sends it.
const OVERLOAD: &str = "overload";

pub struct Route {
    method: String,
    /// The method and the key of its path.
    pub name: String,
    templates: Vec<Template>,
    /// What its key says that a request has, as in `/#X-Amz-Target=Store.List` and `/search?type=users`.
    selectors: Vec<Field>,
    /// These only decide between operations that are otherwise equal, as does the next.
    required: Vec<Field>,
    body_types: Vec<String>,
    /// The words of its key that may only keep it apart from another, or name a parameter that the file leaves out.
    labels: Vec<Field>,
    collection: Option<String>,
}

/// A query parameter, a header or a field of a form.
struct Field {
    name: String,
    /// `None` for any.
    value: Option<String>,
}

/// A request, with its fields read once.
pub struct Asked<'a> {
    request: &'a Request,
    pairs: OnceCell<Vec<(String, String)>>,
}

/// The greater fits better.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    path: Vec<(bool, usize)>,
    selectors: usize,
    lacking: Reverse<usize>,
    takes_body: bool,
    is_plain: bool,
}

impl Route {
    pub fn new(method: &str, key: &str, item: Part<'_>, operation: Part<'_>, is_googles: bool) -> Self {
        let declared = item.get("parameters").items().chain(operation.get("parameters").items());
        let parameters: Vec<&Value> = declared.filter_map(|parameter| Some(parameter.resolved().ok()?.value)).collect();
        let key = if key.starts_with('/') { key.to_owned() } else { format!("/{key}") };
        let (path, suffix) = paths::split(&key);
        let mut path_like: Vec<&str> = parameters.iter().copied().filter_map(path_like_name).collect();
        path_like.extend(google::resource_name(path, is_googles));
        let method = method.to_uppercase();
        let mut route = Self {
            name: format!("{method} {key}"),
            method,
            templates: paths::spellings(path).iter().map(|path| Template::new(path, &path_like)).collect(),
            selectors: Vec::new(),
            required: parameters.iter().copied().filter_map(required_field).collect(),
            body_types: body_types(operation),
            labels: Vec::new(),
            collection: if is_googles { google::collection(path, operation.value) } else { None },
        };
        let (query, fragment) = suffix.split_once('#').unwrap_or((suffix, ""));
        for (part, is_query) in [(query.trim_start_matches('?'), true), (fragment, false)] {
            for (name, value) in form_urlencoded::parse(part.as_bytes()) {
                let is_declared = parameters.iter().any(|parameter| parameter["name"] == *name);
                let is_open = value.contains('{');
                let field =
                    Field { name: name.to_string(), value: (!value.is_empty() && !is_open).then(|| value.to_string()) };
                if is_open || name.starts_with('{') {
                    route.required.push(field);
                } else if is_declared || (!name.ends_with(OVERLOAD) && (is_query || field.value.is_some())) {
                    route.selectors.push(field);
                } else {
                    route.labels.push(field);
                }
            }
        }
        route
    }

    /// `None` if the request is not for it. `path` is what follows the base path.
    pub fn rank(&self, asked: &Asked<'_>, path: &str, slashes: Slashes) -> Option<Rank> {
        if !self.method.eq_ignore_ascii_case(asked.request.method.as_str()) {
            return None;
        }
        let matching = self.templates.iter().filter(|template| template.matches(path, slashes));
        let specificity = matching.map(Template::specificity).max()?;
        let is_of_collection = self.collection.as_ref().is_none_or(|collection| google::is_in(collection, path));
        if !is_of_collection || !self.selectors.iter().all(|field| asked.has(field)) {
            return None;
        }
        let sent = media::essence(header(&asked.request.headers, "content-type"));
        Some(Rank {
            path: specificity,
            selectors: self.selectors.len() + self.labels.iter().filter(|field| asked.has(field)).count(),
            lacking: Reverse(self.required.iter().filter(|field| !asked.has(field)).count()),
            takes_body: self.body_types.contains(&sent),
            is_plain: self.labels.is_empty(),
        })
    }
}

impl<'a> Asked<'a> {
    pub fn new(request: &'a Request) -> Self {
        Self { request, pairs: OnceCell::new() }
    }

    fn has(&self, field: &Field) -> bool {
        let Request { url, headers, body, .. } = self.request;
        let pairs = self.pairs.get_or_init(|| {
            let is_form = media::essence(header(headers, "content-type")) == media::FORM;
            url.query_pairs()
                .into_owned()
                .chain(form_urlencoded::parse(if is_form { body } else { &[] }).into_owned())
                .collect()
        });
        let is_wanted = |value: &[u8]| field.value.as_ref().is_none_or(|wanted| wanted.as_bytes() == value);
        pairs.iter().any(|(name, value)| *name == field.name && is_wanted(value.as_bytes()))
            || headers.get_all(&field.name).iter().any(|value| is_wanted(value.as_bytes()))
    }
}

fn required_field(parameter: &Value) -> Option<Field> {
    if parameter["required"] != true || (parameter["in"] != "query" && parameter["in"] != "header") {
        return None;
    }
    let value = match parameter.get("schema").unwrap_or(parameter)["enum"].as_array().map(Vec::as_slice) {
        Some([Value::String(only)]) => Some(only.clone()),
        _ => None,
    };
    Some(Field { name: parameter["name"].as_str()?.to_owned(), value })
}

fn body_types(operation: Part<'_>) -> Vec<String> {
    let body = operation.get("requestBody").resolved().ok();
    let of_openapi = body.into_iter().flat_map(|body| body.get("content").members()).map(|(name, _)| name);
    let of_swagger = operation.get("consumes").items().filter_map(|name| name.value.as_str());
    of_openapi.chain(of_swagger).map(media::essence).collect()
}

/// Its name, if the file shows that it holds slashes.
fn path_like_name(parameter: &Value) -> Option<&str> {
    if parameter["in"] != "path" && parameter.get("in").is_some() {
        return None;
    }
    let schema = parameter.get("schema").unwrap_or(parameter);
    let named = parameter["examples"].as_object().into_iter().flat_map(|examples| examples.values());
    let mut examples = [&parameter["example"], &schema["example"], &schema["examples"][0]]
        .into_iter()
        .chain(named.flat_map(|example| [&example["value"], &example["dataValue"]]));
    let is_path_like =
        ["x-multi-segment", "allowReserved", "x-ms-skip-url-encoding"].iter().any(|flag| parameter[flag] == true)
            || examples.any(|example| example.as_str().is_some_and(|text| text.contains('/')))
            || schema["pattern"]
                .as_str()
                .is_some_and(|pattern| pattern.replace("^/", "").replace("^\\/", "").contains('/'))
            || parameter["description"].as_str().is_some_and(google::tells_of_resource_name);
    if is_path_like { parameter["name"].as_str() } else { None }
}
