//! An OpenAPI file and the local files that it refers to. Nothing is fetched.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, OnceLock};

use percent_encoding::percent_decode_str;
use regex::bytes::Regex;
use serde_json::Value;

use crate::base::{Error, Line, Result, files, json};
use crate::config::yaml;

const MAX_REFERRED_BYTES: usize = 256 << 20;
const MAX_HOPS: usize = 32;

pub struct Documents(Vec<Document>);

struct Document {
    path: PathBuf,
    value: Value,
    /// By the path that a `$ref` here gives: the index of that file, or why it cannot be read.
    links: HashMap<String, Result<usize>>,
    /// The pointer of each schema that has an `$id` or an `$anchor`, by the reference to it.
    identified: OnceLock<HashMap<String, String>>,
}

impl Document {
    fn new(path: PathBuf, value: Value) -> Self {
        Self { path, value, links: HashMap::new(), identified: OnceLock::new() }
    }

    fn identified(&self, reference: &str) -> Option<&Value> {
        let pointers = self.identified.get_or_init(|| {
            let mut pointers = HashMap::new();
            identify(&self.value, "", &mut pointers);
            pointers
        });
        self.value.pointer(pointers.get(reference)?)
    }
}

/// A value, and the file that its references start from.
#[derive(Clone, Copy)]
pub struct Part<'a> {
    documents: &'a Documents,
    file: usize,
    pub value: &'a Value,
}

impl Documents {
    /// `None` if the text is no OpenAPI file.
    pub fn read(path: &Path, text: &str) -> Result<Option<Self>> {
        static YAML_VERSION: LazyLock<Regex> =
            LazyLock::new(|| json::byte_regex(r#"(?m-u)^[ {]*["']?(openapi|swagger)["']? *:"#));
        let is_openapi = if is_json(text) {
            let members = json::members(text.as_bytes()).map_err(|error| bad_json(path, &error))?;
            members.contains_key("openapi") || members.contains_key("swagger")
        } else {
            YAML_VERSION.is_match(text.as_bytes())
        };
        if !is_openapi {
            return Ok(None);
        }
        let root = parse(path, text)?;
        if root.get("openapi").or(root.get("swagger")).is_none() {
            return Ok(None);
        }
        Ok(Some(Self::load(path, root)))
    }

    /// A file that cannot be read is an error only once a reply needs it.
    fn load(path: &Path, value: Value) -> Self {
        let mut documents = vec![Document::new(path.to_owned(), value)];
        let mut known: HashMap<PathBuf, Result<usize>> =
            dunce::canonicalize(path).into_iter().map(|path| (path, Ok(0))).collect();
        let (mut next, mut bytes_left) = (0, MAX_REFERRED_BYTES);
        while let Some(document) = documents.get(next) {
            let folder = document.path.parent().unwrap_or(Path::new("")).to_owned();
            let mut names = Vec::new();
            referred_files(&document.value, &mut names);
            for name in names {
                let path = folder.join(&*percent_decode_str(&name).decode_utf8_lossy());
                let link = known.entry(dunce::canonicalize(&path).unwrap_or(path.clone())).or_insert_with(|| {
                    // To open a pipe would wait for its writer.
                    if !path.is_file() {
                        return Err(Error::new(format!("there is no file {}", path.display())));
                    }
                    let text = files::read_text(&path, bytes_left)?;
                    bytes_left -= text.len();
                    let value = parse(&path, &text)?;
                    documents.push(Document::new(path, value));
                    Ok(documents.len() - 1)
                });
                documents[next].links.insert(name, link.clone());
            }
            next += 1;
        }
        Self(documents)
    }

    pub fn root(&self) -> Part<'_> {
        Part { documents: self, file: 0, value: &self.0[0].value }
    }
}

impl<'a> Part<'a> {
    /// Another value of the same file.
    pub fn beside(self, value: &'a Value) -> Self {
        Self { value, ..self }
    }

    /// The member `key`, or null.
    pub fn get(self, key: &str) -> Self {
        self.beside(&self.value[key])
    }

    pub fn members(self) -> impl Iterator<Item = (&'a str, Self)> {
        self.value.as_object().into_iter().flatten().map(move |(key, value)| (key.as_str(), self.beside(value)))
    }

    pub fn items(self) -> impl Iterator<Item = Self> {
        self.value.as_array().into_iter().flatten().map(move |value| self.beside(value))
    }

    pub fn reference(self) -> Option<&'a str> {
        self.value["$ref"].as_str()
    }

    /// What its `$ref` points to. `None` if it has none, or one to a URL or an anchor that the file lacks.
    pub fn target(self) -> Result<Option<Self>> {
        let Some(reference) = self.reference() else { return Ok(None) };
        let (name, fragment) = reference.split_once('#').unwrap_or((reference, ""));
        let document = &self.documents.0[self.file];
        if is_url(reference) || (!fragment.is_empty() && !fragment.starts_with('/')) {
            let below = || document.identified(name)?.pointer(fragment);
            return Ok(document.identified(reference).or_else(below).map(|value| self.beside(value)));
        }
        let blamed =
            |cause: &str| format!("{} refers to `{}`, {cause}", document.path.display(), json::cut(reference, 200));
        let file = match document.links.get(name).cloned().unwrap_or(Ok(self.file)) {
            Err(error) if error.location.is_none() => {
                return Err(Error::new(blamed(&format!("but {}", error.message))));
            }
            link => link?,
        };
        let root = &self.documents.0[file].value;
        match root.pointer(&percent_decode_str(fragment).decode_utf8_lossy()) {
            Some(value) => Ok(Some(Self { file, value, ..self })),
            None => {
                Err(Error::new(blamed("which does not exist")).help("correct it, or see whether the file is cut short"))
            }
        }
    }

    /// The end of its chain of references.
    pub fn resolved(self) -> Result<Self> {
        (0..MAX_HOPS).try_fold(self, |part, _| Ok(part.target()?.unwrap_or(part)))
    }

    /// Fails if a reference leads nowhere, in this schema or in one that it needs. `seen` were checked before.
    pub fn check_references(self, seen: &mut HashSet<*const Value>) -> Result<()> {
        let mut open = vec![self];
        while let Some(part) = open.pop() {
            open.extend(part.target()?.filter(|target| seen.insert(target.value)));
            open.extend(crate::schema::walk::children(part.value, "").into_iter().map(|(_, child)| part.beside(child)));
        }
        Ok(())
    }
}

/// What to call a file that describes an API in a format that is not read.
pub fn other_format(text: &str) -> Option<&'static str> {
    const SIGNS: [(&str, &str); 9] = [
        ("\"discoveryVersion\"", "a Google Discovery document"),
        ("\"swaggerVersion\"", "a Swagger 1 file"),
        ("schema.getpostman.com", "a Postman collection"),
        ("\"__export_format\"", "an export of Insomnia"),
        ("asyncapi", "an AsyncAPI file"),
        ("#%RAML", "a RAML file"),
        ("\"smithy\"", "a Smithy model"),
        ("schemas.xmlsoap.org/wsdl", "a WSDL file"),
        ("type Query", "a GraphQL schema"),
    ];
    SIGNS.into_iter().find(|(sign, _)| text.contains(sign)).map(|(_, name)| name)
}

fn identify(value: &Value, at: &str, pointers: &mut HashMap<String, String>) {
    let anchor = value["$anchor"].as_str().map(|anchor| format!("#{anchor}"));
    for reference in anchor.into_iter().chain(value["$id"].as_str().map(str::to_owned)) {
        pointers.entry(reference).or_insert_with(|| at.to_owned());
    }
    for (key, member) in value.as_object().into_iter().flatten().filter(|(_, member)| !member.is_string()) {
        identify(member, &json::pointer::join(at, key), pointers);
    }
    for (index, item) in value.as_array().into_iter().flatten().enumerate() {
        identify(item, &format!("{at}/{index}"), pointers);
    }
}

/// YAML can start with a brace too, but need not quote its first key.
fn is_json(text: &str) -> bool {
    let inside = text.trim_start().strip_prefix('{').map(str::trim_start);
    inside.is_some_and(|inside| inside.is_empty() || inside.starts_with('"'))
}

fn is_url(reference: &str) -> bool {
    reference.starts_with("//") || reference.starts_with(r"\\") || url::Url::parse(reference).is_ok()
}

fn parse(path: &Path, text: &str) -> Result<Value> {
    if is_json(text) {
        serde_json::from_str(text).and_then(json::to_value).map_err(|error| bad_json(path, &error))
    } else {
        yaml::parse(path, text).map(|(value, _)| value)
    }
}

fn bad_json(path: &Path, error: &serde_json::Error) -> Error {
    let cause = if error.is_eof() { "is cut short" } else { "is not valid JSON" };
    Error::new(format!("{} {cause}: {error}", path.display())).at(Line::new(path, error.line().max(1)))
}

fn referred_files(value: &Value, names: &mut Vec<String>) {
    match value {
        Value::Object(members) => {
            let name = members.get("$ref").and_then(|reference| reference.as_str()?.split('#').next());
            names.extend(name.filter(|name| !name.is_empty() && !is_url(name)).map(str::to_owned));
            for member in members.values() {
                referred_files(member, names);
            }
        }
        Value::Array(items) => {
            for item in items {
                referred_files(item, names);
            }
        }
        _ => {}
    }
}
