//! An OpenAPI or Swagger file: which operation a request is for, and what that may answer.

mod aws;
mod convert;
mod documents;
mod events;
mod files;
mod google;
mod headers;
mod made;
mod media;
mod paths;
mod reply;
mod response;
mod route;
mod servers;
pub mod template;
#[cfg(test)]
pub mod tests;
mod xml;

use std::collections::HashSet;
use std::path::Path;
use std::sync::OnceLock;

use serde_json::Value;

use super::message::Request;
use crate::base::{Error, Result, json, threads};
use crate::schema::Schema;
use documents::{Documents, Part};
use reply::Replies;
use response::Response;
use route::{Asked, Route};
use servers::Servers;
use template::Slashes;

pub use documents::other_format;
pub use files::{OpenApiFiles, OpenApiSource, ends_list};
pub use reply::without_items;

const METHODS: &[&str] = &["get", "put", "post", "delete", "options", "head", "patch", "trace", "query"];
/// Azure keeps the paths that have a query under the second.
const SECTIONS: [&str; 2] = ["paths", "x-ms-paths"];
const MORE_METHODS: &str = "additionalOperations";

pub struct OpenApiFile {
    documents: Documents,
    /// From OpenAPI 3.1, a schema is plain JSON Schema.
    has_siblings: bool,
    servers: Servers,
    entries: Vec<Entry>,
    has_buckets: bool,
    /// The paths at which OAuth tokens are given out.
    token_paths: Vec<String>,
}

/// An operation of the file.
struct Entry {
    route: Route,
    /// The keys that lead to it from the root.
    keys: Vec<String>,
    /// The media types of its response, or one empty one if that has no body.
    media_types: Vec<String>,
    /// One for each of those.
    replies: Vec<OnceLock<Replies>>,
}

#[derive(Clone, Copy)]
pub struct Operation<'a> {
    file: &'a OpenApiFile,
    entry: &'a Entry,
}

impl OpenApiFile {
    /// `None` if the text is of another format. `path` is where references to other files start from.
    pub fn read(path: &Path, text: &str) -> Result<Option<Self>> {
        let Some(documents) = Documents::read(path, text)? else { return Ok(None) };
        let root = documents.root();
        let has_siblings = has_siblings(root, path)?;
        let (mut servers, mut entries, mut checked) = (Servers::default(), Vec::new(), HashSet::new());
        servers.add(root.value);
        let is_googles = google::is_provider(root.value);
        for section in SECTIONS {
            for (key, item) in root.get(section).resolved()?.members().filter(|(key, _)| !key.starts_with("x-")) {
                let item = item.resolved()?;
                servers.add(item.value);
                for keys in operation_keys(item) {
                    let operation = follow(item, &keys)?;
                    servers.add(operation.value);
                    let bodies = Response::of(operation, root)?.bodies;
                    for body in &bodies {
                        body.schema.check_references(&mut checked)?;
                    }
                    let mut media_types: Vec<String> = bodies.iter().map(|body| body.media_type.to_owned()).collect();
                    media_types.resize(bodies.len().max(1), String::new());
                    entries.push(Entry {
                        route: Route::new(keys[keys.len() - 1], key, item, operation, is_googles),
                        keys: [section, key].into_iter().chain(keys).map(str::to_owned).collect(),
                        replies: media_types.iter().map(|_| OnceLock::new()).collect(),
                        media_types,
                    });
                }
            }
        }
        if entries.is_empty() {
            let message = format!("{} describes no operation under `paths`", path.display());
            return Err(Error::new(message).help("see whether the file is cut short"));
        }
        let (token_paths, has_buckets) = (token_paths(root), aws::has_buckets(root.value));
        Ok(Some(Self { documents, has_siblings, servers, entries, has_buckets, token_paths }))
    }

    /// Whether it says that its API is at this host.
    fn names(&self, url: &url::Url) -> bool {
        self.servers.name(url) || self.bucket(url).is_some()
    }

    fn bucket<'u>(&self, url: &'u url::Url) -> Option<&'u str> {
        if self.has_buckets { aws::bucket(url) } else { None }
    }

    pub fn operation(&self, request: &Request) -> Option<Operation<'_>> {
        let bucket = self.bucket(&request.url).map(|bucket| format!("/{bucket}")).unwrap_or_default();
        let path = bucket + &template::decoded(request.url.path());
        let (rests, asked) = (self.servers.below_bases(&path), Asked::new(request));
        let best = |rest: &str, slashes: Slashes| {
            let ranked =
                self.entries.iter().filter_map(|entry| Some((entry.route.rank(&asked, rest, slashes)?, entry)));
            // Reversed, so that the first of equals wins.
            ranked.rev().max_by(|left, right| left.0.cmp(&right.0))
        };
        let mut ways = [Slashes::Separate, Slashes::Held].into_iter();
        let (_, entry) = ways.find_map(|slashes| rests.iter().find_map(|rest| best(rest, slashes)))?;
        Some(Operation { file: self, entry })
    }

    fn named(&self, name: &str) -> Option<Operation<'_>> {
        let entry = self.entries.iter().find(|entry| entry.route.name == name)?;
        Some(Operation { file: self, entry })
    }
}

impl<'a> Operation<'a> {
    /// Such as `GET /repos/{owner}/{repo}`.
    pub fn request(self) -> &'a str {
        &self.entry.route.name
    }

    /// The schema of the JSON reply that had this body, or else of its usual one. Components are under `$defs`.
    pub fn schema(self, body: Option<&Value>) -> Option<&'a Schema> {
        let mut prepared = self.entry.replies.iter().filter_map(OnceLock::get);
        let given = prepared.find(|replies| body.is_some_and(|body| replies.gave(body)));
        given.unwrap_or_else(|| self.replies(None)).schema.as_ref()
    }

    /// Whether its reply is the file's own example.
    pub fn gives_example(self, request: &Request) -> bool {
        self.replies(Some(request)).is_example
    }

    /// In the media type that the request asks for.
    fn replies(self, request: Option<&Request>) -> &'a Replies {
        let Self { file, entry } = self;
        let index = media::choose(&entry.media_types, request);
        let prepare = || {
            let root = file.documents.root();
            let operation = follow(root, &entry.keys)?;
            let dialect = aws::xml_dialect(root.value, operation.value);
            Response::of(operation, root).map(|found| Replies::new(&found, index, file.has_siblings, dialect))
        };
        entry.replies[index].get_or_init(|| {
            std::thread::scope(|scope| threads::join(threads::spawn(scope, prepare)))
                .expect("`read` followed these references")
        })
    }
}

/// The keys that lead from a path to each of its operations. A path that lies at a URL may have any.
fn operation_keys(item: Part<'_>) -> Vec<Vec<&str>> {
    let usual = METHODS.iter().filter(|method| item.value[method].is_object() || item.reference().is_some());
    let more = item.get(MORE_METHODS).members().map(|(method, _)| vec![MORE_METHODS, method]);
    usual.map(|method| vec![*method]).chain(more).collect()
}

/// It stops at a reference that cannot be followed.
fn follow<'a>(start: Part<'a>, keys: &[impl AsRef<str>]) -> Result<Part<'a>> {
    keys.iter().try_fold(start, |part, key| match part.get(key.as_ref()) {
        lacking if lacking.value.is_null() && part.reference().is_some() => Ok(part),
        member => member.resolved(),
    })
}

fn has_siblings(root: Part<'_>, path: &Path) -> Result<bool> {
    let declared = root.value.get("openapi").unwrap_or(&root.value["swagger"]);
    // YAML reads an unquoted `2.0` as a number.
    let version = json::text_of(declared);
    match version.split('.').collect::<Vec<_>>()[..] {
        ["2", ..] | ["3"] | ["3", "0", ..] => Ok(false),
        ["3", ..] => Ok(true),
        _ => Err(Error::new(format!("{} is an OpenAPI file of version {}", path.display(), json::brief(declared)))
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
