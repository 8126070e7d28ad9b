//! An OpenAPI or Swagger description: which operation a request is for, and what that may answer.

mod all;
mod convert;
mod documents;
mod reply;
mod response;
mod servers;
pub mod template;
#[cfg(test)]
pub mod tests;

use std::collections::HashSet;
use std::path::Path;
use std::sync::OnceLock;

use crate::base::{Error, Result, json, threads};
use crate::schema::Schema;
use documents::{Documents, Part};
use reply::{BaseReply, Replies};
use response::Response;
use servers::Servers;
use template::{Slashes, Template};

pub use all::{Described, Descriptions};

const METHODS: &[&str] = &["get", "put", "post", "delete", "options", "head", "patch", "trace", "query"];

pub struct Description {
    documents: Documents,
    /// From OpenAPI 3.1, a schema is plain JSON Schema.
    has_siblings: bool,
    servers: Servers,
    routes: Vec<Route>,
    /// The paths at which OAuth tokens are given out.
    token_paths: Vec<String>,
}

struct Route {
    method: &'static str,
    /// Such as `GET /repos/{owner}/{repo}`.
    request: String,
    /// Its key under `paths`.
    path: String,
    template: Template,
    replies: OnceLock<Replies>,
}

#[derive(Clone, Copy)]
pub struct Operation<'a> {
    description: &'a Description,
    route: &'a Route,
}

impl Description {
    /// `None` if the text is of another format. `path` is where references to other files start from.
    pub fn read(path: &Path, text: &str) -> Result<Option<Self>> {
        let Some(documents) = Documents::read(path, text)? else { return Ok(None) };
        let root = documents.root();
        let has_siblings = has_siblings(root, path)?;
        let (mut servers, mut routes, mut checked) = (Servers::default(), Vec::new(), HashSet::new());
        servers.add(root.value);
        for (key, item) in root.get("paths").resolved()?.members().filter(|(key, _)| key.starts_with('/')) {
            let item = item.resolved()?;
            servers.add(item.value);
            for method in METHODS {
                let operation = item.get(method).resolved()?;
                if !operation.value.is_object() {
                    continue;
                }
                servers.add(operation.value);
                if let Some(body) = Response::of(operation, root)?.body {
                    body.schema.check_references(&mut checked)?;
                }
                let template = Template::new(bare_path(key), &path_like_parameters(item, operation));
                let request = format!("{} {}", method.to_uppercase(), bare_path(key));
                routes.push(Route { method, request, path: key.to_owned(), template, replies: OnceLock::new() });
            }
        }
        if routes.is_empty() {
            let message = format!("{} describes no operation under `paths`", path.display());
            return Err(Error::new(message).help("see whether the file is cut short"));
        }
        let token_paths = token_paths(root);
        Ok(Some(Self { documents, has_siblings, servers, routes, token_paths }))
    }

    /// `path` is as it was sent, with its base path and without its query.
    pub fn operation(&self, method: &str, path: &str) -> Option<Operation<'_>> {
        let path = template::decoded(path);
        let rests = self.servers.below_bases(&path);
        let best = |rest: &str, slashes: Slashes| {
            let routes = self.routes.iter().filter(|route| route.method.eq_ignore_ascii_case(method));
            // Reversed, so that the first of equals wins.
            let matching = routes.filter(|route| route.template.matches(rest, slashes)).rev();
            matching.max_by_key(|route| route.template.specificity())
        };
        let mut ways = [Slashes::Separate, Slashes::Held].into_iter();
        let route = ways.find_map(|slashes| rests.iter().find_map(|rest| best(rest, slashes)))?;
        Some(Operation { description: self, route })
    }
}

impl<'a> Operation<'a> {
    pub fn request(self) -> &'a str {
        &self.route.request
    }

    /// The schema of its reply, if that is JSON. Components are under `$defs`.
    pub fn schema(self) -> Option<&'a Schema> {
        self.replies().schema.as_ref()
    }

    fn replies(self) -> &'a Replies {
        let Self { description, route } = self;
        let prepare = || {
            let root = description.documents.root();
            let item = root.get("paths").resolved()?.get(&route.path).resolved()?;
            Response::of(item.get(route.method).resolved()?, root)
                .map(|found| Replies::new(&found, description.has_siblings))
        };
        route.replies.get_or_init(|| {
            std::thread::scope(|scope| threads::join(threads::spawn(scope, prepare)))
                .expect("`read` followed these references")
        })
    }
}

fn has_siblings(root: Part<'_>, path: &Path) -> Result<bool> {
    let declared = root.value.get("openapi").unwrap_or(&root.value["swagger"]);
    // YAML reads an unquoted `2.0` as a number.
    let version = declared.as_str().map_or_else(|| declared.to_string(), str::to_owned);
    match version.split('.').collect::<Vec<_>>()[..] {
        ["2", ..] | ["3"] | ["3", "0", ..] => Ok(false),
        ["3", ..] => Ok(true),
        _ => Err(Error::new(format!("{} is a description of version {}", path.display(), json::brief(declared)))
            .help("mcpvouch reads Swagger 2.0 and OpenAPI 3")),
    }
}

fn token_paths(root: Part<'_>) -> Vec<String> {
    let schemes =
        root.get("components").get("securitySchemes").members().chain(root.get("securityDefinitions").members());
    let flows = schemes.flat_map(|(_, scheme)| scheme.get("flows").members().map(|(_, flow)| flow).chain([scheme]));
    let urls = flows.flat_map(|flow| ["tokenUrl", "refreshUrl"].map(|key| flow.value[key].as_str())).flatten();
    let paths = urls.map(|url| url::Url::parse(url).map_or_else(|_| url.to_owned(), |url| url.path().to_owned()));
    paths.filter(|path| path.len() > 1).collect()
}

/// Some descriptions tell two operations on one path apart by a query or a fragment.
fn bare_path(key: &str) -> &str {
    key.split(['?', '#']).next().unwrap_or(key)
}

/// The parameters that the description shows to hold slashes.
fn path_like_parameters<'a>(item: Part<'a>, operation: Part<'a>) -> Vec<&'a str> {
    let declared = item.get("parameters").items().chain(operation.get("parameters").items());
    let parameters = declared.filter_map(|parameter| Some(parameter.resolved().ok()?.value));
    let path_like = parameters.filter(|parameter| {
        let examples = [&parameter["example"], &parameter["schema"]["example"]];
        ["x-multi-segment", "allowReserved", "x-ms-skip-url-encoding"].iter().any(|flag| parameter[flag] == true)
            || examples.iter().any(|example| example.as_str().is_some_and(|text| text.contains('/')))
    });
    path_like.filter_map(|parameter| parameter["name"].as_str()).collect()
}
