//! The server list of a host such as Claude, Codex or VS Code, as a suite with no tests.

mod entry;
mod references;

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde_json::Value;

use super::format;
use super::yaml::File;
use crate::base::json::{self, pointer};
use crate::base::{Error, Line, Result, files};
use entry::Entry;

/// Also a suite's key.
const SERVERS: &str = "/servers";
const CODEX: &str = "/mcp_servers";
/// Where hosts keep the list: most of them, and then VS Code in its settings, a workspace and a dev container.
const POINTERS: [&str; 6] =
    ["/mcpServers", CODEX, "/mcp/servers", "/settings/mcp/servers", "/customizations/vscode/mcp/servers", SERVERS];
/// The keys of the lists that are not read, and what to call them.
const UNREAD: [(&str, &str); 5] = [
    ("context_servers", "Zed's list"),
    ("mcp", "OpenCode's list"),
    ("amp.mcpServers", "Amp's list"),
    ("extensions", "Goose's list"),
    ("mcpServers", "a list in YAML, an array of servers or the path of another file"),
];

/// The hosts that read a list in a way of their own.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Host {
    Codex,
    Gemini,
    VsCode,
    Other,
}

struct List<'a> {
    host: Host,
    pointer: String,
    /// The object that holds the list, and the settings that apply to all its entries.
    owner: &'a Value,
    /// The folder of the file.
    folder: &'a Path,
    workspace: PathBuf,
    /// Those of a `.code-workspace` file, with their names.
    folders: Vec<(String, PathBuf)>,
    /// Where the host starts a server, if that is not the folder in which the host itself was started.
    cwd: Option<PathBuf>,
}

impl List<'_> {
    /// Claude Code and Gemini CLI say so beside the list. A project's word counts for the user's own servers too.
    fn disables(&self, server: &str) -> bool {
        let is_in = |names: &Value| names.as_array().map(|names| names.iter().any(|name| name == server));
        is_in(&self.owner["disabledMcpServers"]) == Some(true)
            || is_in(&self.owner["mcp"]["excluded"]) == Some(true)
            || is_in(&self.owner["mcp"]["allowed"]) == Some(false)
            || is_in(&self.owner["excludeMCPServers"]) == Some(true)
            || is_in(&self.owner["allowMCPServers"]) == Some(false)
    }
}

/// `None` if the file has no list, or was plainly meant as a suite.
pub fn read(root: &Value, file: &mut File) -> Result<Option<format::Suite>> {
    let path = file.path.clone();
    let folder = path.parent().unwrap_or(&path);
    let mut lists = Vec::new();
    lists.extend(of_project(root, folder));
    lists.extend(of_file(root, &path, folder));
    let (mut servers, mut inputs) = (IndexMap::new(), Vec::new());
    for list in &lists {
        inputs.extend(references::inputs(list, &root.pointer(&list.pointer).map(Value::to_string).unwrap_or_default()));
        for (name, written) in root.pointer(&list.pointer).and_then(Value::as_object).into_iter().flatten() {
            if !name.starts_with('$') && !servers.contains_key(name) {
                let at = file.root().pointer(&list.pointer).key(name);
                let mut server = Entry { name, written, list, at }.server();
                server.is_disabled |= lists.iter().any(|list| list.disables(name));
                servers.insert(name.clone(), server);
            }
        }
    }
    if servers.is_empty()
        && root["projects"].is_object()
        && path.extension().is_none_or(|extension| extension != "toml")
    {
        return Err(no_project_here(root, &path));
    }
    if lists.is_empty() {
        return Ok(None);
    }
    // Its lines hold secrets under keys that mean nothing here, and those of other programs.
    files::note_private(&path);
    file.keep_servers_at(lists.iter().map(|list| list.pointer.as_str()));
    Ok(Some(format::Suite { servers: Some(servers), inputs, is_host_list: true, ..Default::default() }))
}

/// Says so, if a file that is no suite is a list in a form that [`read`] does not know.
pub fn unread(root: &Value, path: &Path) -> Option<Error> {
    if root.get("servers").is_some() {
        return None;
    }
    let (key, form) = UNREAD.into_iter().find(|(key, _)| root.get(key).is_some())?;
    let error = Error::new(format!("`{key}` seems to be {form}, which mcpvouch does not read")).at(Line::new(path, 1));
    Some(error.help("name a JSON file whose `mcpServers` has each server's `command` and `args`, or its `url`"))
}

fn of_file<'a>(root: &'a Value, path: &Path, folder: &'a Path) -> Option<List<'a>> {
    let found = POINTERS.into_iter().find(|pointer| root.pointer(pointer).is_some_and(Value::is_object));
    let pointer = match found {
        Some(SERVERS) if is_suite(root) => return None,
        Some(pointer) => pointer,
        None if is_bare_list(root) => "",
        None => return None,
    };
    let is_named = |names: &[&str]| names.iter().any(|name| path.ends_with(name));
    let host = match pointer {
        CODEX => Host::Codex,
        _ if pointer.ends_with(SERVERS) => Host::VsCode,
        _ if folder.ends_with(".claude") => Host::Other,
        _ if folder.ends_with(".gemini") || is_named(&["settings.json", "gemini-extension.json"]) => Host::Gemini,
        _ => Host::Other,
    };
    // A project's list is in a folder such as `.vscode`, or in the project's own.
    let is_hidden = folder.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    let mut workspace = if is_hidden { folder.parent().unwrap_or(folder) } else { folder }.to_owned();
    let mut folders = Vec::new();
    for listed in root["folders"].as_array().into_iter().flatten() {
        let Some(path) = listed["path"].as_str().and_then(|path| dunce::canonicalize(folder.join(path)).ok()) else {
            continue;
        };
        let own_name = path.file_name().unwrap_or_default().to_string_lossy();
        folders.push((listed["name"].as_str().unwrap_or(&own_name).to_owned(), path));
    }
    if let Some((_, first)) = folders.first() {
        workspace = first.clone();
    }
    let is_in_workspace = folder.ends_with(".vscode") || folder.ends_with(".devcontainer");
    let is_of_workspace = host == Host::VsCode && (is_in_workspace || pointer.starts_with("/settings"));
    let owner = if pointer.is_empty() { &Value::Null } else { root.pointer(pointer::parent(pointer))? };
    Some(List {
        host,
        pointer: pointer.to_owned(),
        owner,
        folder,
        cwd: is_of_workspace.then(|| workspace.clone()),
        workspace,
        folders,
    })
}

/// Claude Code's `~/.claude.json` has a list for each project, which goes before the user's own.
fn of_project<'a>(root: &'a Value, folder: &'a Path) -> Option<List<'a>> {
    let here = dunce::canonicalize(".").ok()?;
    let projects = root["projects"].as_object()?.iter().filter(|(_, project)| project["mcpServers"].is_object());
    let real = projects.filter_map(|(key, project)| Some((dunce::canonicalize(key).ok()?, key, project)));
    let around = real.filter(|(path, ..)| here.starts_with(path));
    let (workspace, key, owner) = around.max_by_key(|(path, ..)| path.as_os_str().len())?;
    let pointer = pointer::join("/projects", key) + "/mcpServers";
    Some(List {
        host: Host::Other,
        pointer,
        owner,
        folder,
        cwd: Some(workspace.clone()),
        workspace,
        folders: Vec::new(),
    })
}

fn no_project_here(root: &Value, path: &Path) -> Error {
    let mut others = Vec::new();
    for (folder, project) in root["projects"].as_object().into_iter().flatten() {
        if project["mcpServers"].as_object().is_some_and(|servers| !servers.is_empty()) {
            others.push(folder.as_str());
        }
    }
    let error = Error::new("Claude Code's list has no server for the working directory");
    let help = format!("run mcpvouch in a project that has one: {}", json::cut(&others.join(", "), 400));
    Error { help: (!others.is_empty()).then_some(help), ..error.at(Line::new(path, 1)) }
}

fn is_suite(root: &Value) -> bool {
    let schema = format::json_schema();
    let is_suite_key = |key: &String| key != "servers" && schema["properties"][key].is_object();
    root.as_object().is_some_and(|members| members.keys().any(is_suite_key))
        || root["servers"]
            .as_object()
            .is_some_and(|servers| servers.values().any(|server| server["command"].is_array()))
}

/// A plugin of Claude Code may have its servers at the top.
fn is_bare_list(root: &Value) -> bool {
    let entries = || root.as_object().into_iter().flatten().filter(|(name, _)| !name.starts_with('$'));
    entries().all(|(_, entry)| entry.is_object() || entry.is_null())
        && entries().any(|(_, entry)| entry["command"].is_string() || entry["url"].is_string())
}
