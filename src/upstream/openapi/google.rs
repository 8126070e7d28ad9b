//! Google's resource names, such as `projects/p/secrets/s`, which fill one parameter of a path.

use std::sync::LazyLock;

use regex::bytes::Regex;
use serde_json::Value;

use crate::base::json::byte_regex;

/// The methods whose path is the resource's name and no more.
const STANDARD_METHODS: [&str; 5] = ["get", "create", "patch", "update", "delete"];
/// The collections in which an id may itself hold slashes.
const DEEP_COLLECTIONS: [&str; 4] = ["operations", "documents", "media", "metricDescriptors"];

pub fn is_provider(root: &Value) -> bool {
    let hosts = [&root["servers"][0]["url"], &root["host"]];
    hosts.iter().any(|host| host.as_str().is_some_and(|host| host.contains(".googleapis.com")))
}

/// Whether the words about a parameter show one, as in "Format: `spaces/{space}`".
pub fn tells_of_resource_name(words: &str) -> bool {
    static SIGN: LazyLock<Regex> = LazyLock::new(|| byte_regex(r#"(?i-u)(^|[\s`"'(])[a-z]+/(\*|\{|\[|<|me\b)"#));
    SIGN.is_match(words.as_bytes())
}

/// The parameter that is one, though its words may not say so. It follows the version, as in `/v1/{parent}/topics`.
pub fn resource_name(path: &str, is_googles: bool) -> Option<&str> {
    static VERSION: LazyLock<Regex> = LazyLock::new(|| byte_regex(r"(?-u)/v\d\w*/(media/)?$"));
    let (before, rest) = path.split_once('{')?;
    let (name, _) = rest.split_once('}')?;
    let is_usual = ["name", "parent", "resource", "resourceName"].contains(&name);
    (VERSION.is_match(before.as_bytes()) && (is_usual || (is_googles && !name.ends_with("Id")))).then_some(name)
}

/// The collection of the resources that the operation is for, if its path would fit those of any.
///
/// Many of Google's methods have the path `/v1/{name}`, and a file can hold only one of them.
pub fn collection(path: &str, operation: &Value) -> Option<String> {
    let mut words = operation["operationId"].as_str()?.rsplit('.');
    let (method, collection) = (words.next()?, words.next()?);
    let is_bare = path.matches('/').count() == 2 && path.starts_with("/v") && path.ends_with('}');
    (is_bare && resource_name(path, true).is_some() && STANDARD_METHODS.contains(&method) && words.next().is_some())
        .then(|| collection.to_owned())
}

pub fn is_in(collection: &str, path: &str) -> bool {
    // A name of one segment says nothing of its kind.
    let name = path.trim_matches('/').split_once('/').map_or("", |(_, name)| name);
    let depth = if DEEP_COLLECTIONS.contains(&collection) { usize::MAX } else { 2 };
    !name.contains('/') || name.rsplit('/').take(depth).any(|segment| segment.eq_ignore_ascii_case(collection))
}
