//! The hosts and base paths at which an OpenAPI file says that its API is served.

use indexmap::IndexSet;
use serde_json::Value;
use url::Url;

use super::template::{Slashes, Template};
use crate::upstream::message::{is_loopback, site};

const MAX_URLS_PER_SERVER: usize = 256;

#[derive(Default)]
pub struct Servers {
    hosts: IndexSet<Template>,
    bases: IndexSet<Template>,
}

impl Servers {
    /// Takes in the `servers` of the root, a path or an operation, or Swagger's `host` and `basePath`.
    pub fn add(&mut self, owner: &Value) {
        let text = |key: &str| owner[key].as_str().unwrap_or_default();
        for scheme in ["http", "https"] {
            self.add_url(&format!("{scheme}://{}/{}", text("host"), text("basePath").trim_start_matches('/')));
        }
        if let Some(host) = owner["x-ms-parameterized-host"]["hostTemplate"].as_str() {
            self.add_url(&format!("{host}/{}", text("basePath").trim_start_matches('/')));
        }
        for server in owner["servers"].as_array().into_iter().flatten() {
            urls(server).iter().for_each(|url| self.add_url(url));
        }
    }

    fn add_url(&mut self, url: &str) {
        let (authority, path) = match url.split_once("//").map_or(url, |(_, rest)| rest) {
            rest if rest.starts_with('.') => ("", rest.trim_start_matches(['.', '/'])),
            rest => rest.split_once('/').unwrap_or((rest, "")),
        };
        let local = Url::parse(url).ok().filter(|url| !authority.is_empty() && is_loopback(url));
        let host =
            local.map_or_else(|| authority.split(':').next().unwrap_or_default().to_lowercase(), |url| site(&url));
        // A host that is nothing but variables would name every host.
        let is_named = host.split('{').any(|part| part.rsplit('}').next().is_some_and(|text| text.len() > 1));
        for (known, text, is_new) in [(&mut self.hosts, host, is_named), (&mut self.bases, format!("/{path}"), true)] {
            if is_new {
                known.insert(Template::new(&text, &[]));
            }
        }
    }

    pub fn name_no_host(&self) -> bool {
        self.hosts.is_empty()
    }

    pub fn name(&self, url: &Url) -> bool {
        let host = site(url);
        self.hosts.iter().any(|template| template.matches(&host, Slashes::Separate))
    }

    /// What is left of `path` after each base path that it starts with, the shortest first, and lastly all of it.
    pub fn below_bases<'p>(&self, path: &'p str) -> Vec<&'p str> {
        let ends = self.bases.iter().flat_map(|base| base.ends(path, Slashes::Separate)).chain([0]);
        let mut rests: Vec<&str> =
            ends.filter_map(|end| path.get(end..)).filter(|rest| rest.is_empty() || rest.starts_with('/')).collect();
        rests.sort_by_key(|rest| rest.len());
        rests.dedup();
        rests
    }
}

/// The server's URL with each listed value of its variables. One with no list may also stay open.
fn urls(server: &Value) -> Vec<String> {
    let mut urls: Vec<String> = server["url"].as_str().map(str::to_owned).into_iter().collect();
    for (name, variable) in server["variables"].as_object().into_iter().flatten() {
        let slot = format!("{{{name}}}");
        let listed = variable["enum"].as_array();
        let values = variable.get("default").into_iter().chain(listed.into_iter().flatten());
        let values = values.map(crate::base::json::text_of);
        let values: Vec<String> = values.chain(listed.is_none().then(|| slot.clone())).collect();
        let filled = urls.iter().flat_map(|url| values.iter().map(|value| url.replacen(&slot, value, 4)));
        urls = filled.filter(|url| url.len() < 2048).take(MAX_URLS_PER_SERVER).collect();
    }
    urls
}
