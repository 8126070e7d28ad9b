//! The server list of a host such as Claude, Cursor or VS Code, as a suite with no tests.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use super::format::{self, Header};
use super::yaml::{At, File};
use crate::base::Result;
use crate::expect::template::{self, escape};

/// Where hosts keep the list. The last is also a suite's key.
const PLACES: [&str; 3] = ["/mcpServers", "/mcp/servers", "/servers"];
/// A reference, or a `$` that starts none.
static DOLLAR: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\$(?:\{([^{}]*)\})?").expect("a valid pattern"));

/// The pointer to the list, unless the file has none or was plainly meant as a suite.
pub fn place(root: &Value) -> Option<&'static str> {
    let place = PLACES.into_iter().find(|place| root.pointer(place).is_some_and(Value::is_object))?;
    let has_only_host_keys =
        root.as_object()?.keys().all(|key| !format::json_schema()["properties"][key].is_object() || key == "servers");
    let has_word_list = root.pointer(place)?.as_object()?.values().any(|server| server["command"].is_array());
    (place != "/servers" || (has_only_host_keys && !has_word_list)).then_some(place)
}

pub fn read(root: &Value, place: &str, file: File) -> Result<(format::Suite, File)> {
    let inputs = root.pointer(&place.replace("servers", "inputs")).unwrap_or(&Value::Null);
    let folder = file.root().folder();
    // A project's list is in `.vscode`, `.cursor` or the project's own folder.
    let is_hidden = folder.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    let workspace = folder.parent().filter(|_| is_hidden).unwrap_or(folder);
    let entries = root.pointer(place).and_then(Value::as_object).into_iter().flatten();
    let servers = entries.map(|(name, written)| {
        let entry = Entry { written, inputs, workspace, at: file.root().pointer(place).key(name) };
        Ok((name.clone(), entry.server()?))
    });
    let suite =
        format::Suite { servers: Some(servers.collect::<Result<_>>()?), is_host_list: true, ..Default::default() };
    Ok((suite, file.with_servers_at(place)))
}

struct Entry<'a> {
    written: &'a Value,
    /// What VS Code would ask its user for.
    inputs: &'a Value,
    workspace: &'a Path,
    at: At<'a>,
}

impl Entry<'_> {
    fn server(&self) -> Result<format::Server> {
        let is_disabled = self.written["disabled"] == true || self.written["enabled"] == false;
        let server = format::Server { is_disabled, ..Default::default() };
        let url =
            ["url", "serverUrl", "httpUrl"].into_iter().find_map(|key| self.member(key).transpose()).transpose()?;
        let is_remote = self.written["type"].as_str().is_some_and(|kind| kind != "stdio");
        Ok(match self.member("command")?.filter(|_| !is_remote || url.is_none()) {
            Some(program) => format::Server {
                command: Some(self.command(program)?),
                cwd: self.member("cwd")?,
                env: Some(self.texts_by_name("env")?),
                env_file: self.member("envFile")?,
                ..server
            },
            None => {
                let headers = self.texts_by_name("headers")?.into_iter().map(|(name, text)| (name, Header::Text(text)));
                format::Server { url, headers: Some(headers.collect()), ..server }
            }
        })
    }

    fn command(&self, program: String) -> Result<Vec<String>> {
        let at = self.at.key("args");
        match &self.written["args"] {
            // Cursor takes a whole command line there.
            Value::Null if !program.contains(['\\', '$']) && !Path::new(&program).exists() => {
                Ok(shlex::split(&program).unwrap_or(vec![program]))
            }
            Value::Null => Ok(vec![program]),
            Value::Array(words) => {
                let words =
                    words.iter().enumerate().map(|(index, word)| self.text(word, "an argument", at.index(index)));
                [Ok(program)].into_iter().chain(words).collect()
            }
            _ => Err(at.error("`args` must be a list")),
        }
    }

    fn member(&self, key: &str) -> Result<Option<String>> {
        let value = Some(&self.written[key]).filter(|value| !value.is_null());
        value.map(|value| self.text(value, &format!("`{key}`"), self.at.key(key))).transpose()
    }

    fn texts_by_name(&self, key: &str) -> Result<BTreeMap<String, String>> {
        let at = self.at.key(key);
        match &self.written[key] {
            Value::Null => Ok(BTreeMap::new()),
            Value::Object(members) => (members.iter().filter(|(_, value)| !value.is_null()))
                .map(|(name, value)| Ok((name.clone(), self.text(value, &format!("`{name}`"), at.key(name))?)))
                .collect(),
            _ => Err(at.error(format!("`{key}` must be an object"))),
        }
    }

    /// A value as a suite would spell it.
    fn text(&self, value: &Value, what: &str, at: At<'_>) -> Result<String> {
        let respell = |found: &Captures<'_>| {
            found.get(1).and_then(|body| self.reference(body.as_str(), value)).unwrap_or_else(|| escape(&found[0]))
        };
        match value {
            Value::String(text) => Ok(DOLLAR.replace_all(text, respell).into_owned()),
            Value::Number(_) | Value::Bool(_) => Ok(value.to_string()),
            _ => Err(at.error(format!("{what} must be text"))),
        }
    }

    /// `None` if the host would leave it as it is. `within` is the value that holds it.
    fn reference(&self, body: &str, within: &Value) -> Option<String> {
        let path = |path: &Path| escape(&path.to_string_lossy());
        match body.split_once(':').unwrap_or((body, "")) {
            ("workspaceFolder" | "workspaceRoot", _) => Some(path(self.workspace)),
            ("workspaceFolderBasename", _) => Some(path(Path::new(self.workspace.file_name()?))),
            ("userHome", _) => Some(path(&std::env::home_dir()?)),
            ("pathSeparator" | "/", _) => Some(std::path::MAIN_SEPARATOR.into()),
            ("input", id) => {
                let input = self.inputs.as_array().into_iter().flatten().find(|input| input["id"] == id);
                let is_secret = input.is_none_or(|input| input["password"] == true);
                Some(match input.and_then(|input| input["default"].as_str()).filter(|text| !text.contains('}')) {
                    Some(default) if template::is_name(id) && !is_secret => format!("${{{id}:-{default}}}"),
                    _ => format!("${{{}:{id}}}", if is_secret { "secret" } else { "env" }),
                })
            }
            // A bridge such as mcp-remote fills these in itself, from the `env` of its entry.
            (name, "") if self.written["env"].get(name).is_some_and(|own| !std::ptr::eq(own, within)) => None,
            (name, rest) => (name == "env" || rest.is_empty() || rest.starts_with('-')).then(|| format!("${{{body}}}")),
        }
    }
}
