//! The `$` references in a host's list, as a suite spells them.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::{Host, List};
use crate::base::{Error, Result};
use crate::expect::template::{self, escape};

pub const PLUGIN_ROOT: &str = "CLAUDE_PLUGIN_ROOT";
/// What the host asks its user for: VS Code's inputs, and the options of a plugin of Claude Code.
const ASKED: [&str; 2] = ["input:", "user_config."];

/// A reference with braces, one without, or a `$` that starts none.
static DOLLAR: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$(?:\{([^{}]*)\}|([A-Za-z_][A-Za-z0-9_]*))?").expect("a valid pattern"));

/// The names of the inputs that the list declares, or that its `text` uses.
pub fn inputs(list: &List<'_>, text: &str) -> Vec<String> {
    let declared = list.owner["inputs"].as_array().into_iter().flatten().filter_map(|input| input["id"].as_str());
    let used = DOLLAR.captures_iter(text).filter_map(|found| input_name(found.get(1)?.as_str()));
    declared.chain(used).map(str::to_owned).collect()
}

fn input_name(body: &str) -> Option<&str> {
    ASKED.iter().find_map(|prefix| body.strip_prefix(prefix))
}

/// The variable if the user sets it, and else the path.
fn unless_set(name: &str, path: &Path) -> String {
    let path = path.to_string_lossy();
    if path.contains('}') { escape(&path) } else { format!("${{{name}:-{path}}}") }
}

/// Those of one entry.
pub struct References<'a> {
    pub list: &'a List<'a>,
    pub written: &'a Value,
}

impl References<'_> {
    /// `within` is the value that holds the text.
    pub fn respell(&self, text: &str, within: &Value) -> Result<String> {
        if self.list.host == Host::Codex {
            return Ok(escape(text));
        }
        if text.contains(":-${") {
            return Err(Error::new("a default holds a `${…}` of its own, which mcpvouch does not read")
                .help("write the default itself"));
        }
        let (mut respelled, mut done) = (String::new(), 0);
        for found in DOLLAR.captures_iter(text) {
            let reference = match (found.get(1), found.get(2)) {
                (Some(body), _) => self.reference(body.as_str(), within)?,
                (_, Some(name)) if self.list.host == Host::Gemini => Some(self.bare(name.as_str(), within)),
                _ => None,
            };
            let whole = found.get_match();
            respelled += &text[done..whole.start()];
            respelled += &reference.unwrap_or_else(|| escape(whole.as_str()));
            done = whole.end();
        }
        Ok(respelled + &text[done..])
    }

    pub fn plugin_root(&self) -> String {
        let List { folder, workspace, .. } = self.list;
        unless_set(PLUGIN_ROOT, if folder.ends_with(".claude-plugin") { workspace } else { folder })
    }

    /// Gemini CLI's `$NAME`. One that is unset is empty in `env`, and stays as it is elsewhere.
    fn bare(&self, name: &str, within: &Value) -> String {
        let mut env = self.written["env"].as_object().into_iter().flatten();
        let is_in_env = env.any(|(_, value)| std::ptr::eq(value, within));
        if is_in_env { format!("${{{name}:-}}") } else { format!("${{{name}:-${name}}}") }
    }

    /// `None` if the host would leave it as it is.
    fn reference(&self, body: &str, within: &Value) -> Result<Option<String>> {
        if let Some(name) = input_name(body) {
            return Ok(Some(self.input(name)));
        }
        let path = |path: &Path| escape(&path.to_string_lossy());
        let is_other_value = |own: &Value, name: &str| !std::ptr::eq(own, within) && *own != format!("${{{name}}}");
        let List { host, folder, workspace, folders, .. } = self.list;
        Ok(match body.split_once(':').unwrap_or((body, "")) {
            ("workspaceFolder" | "workspaceRoot", name) => {
                Some(path(folders.iter().find(|(own, _)| own == name).map_or(workspace, |(_, folder)| folder)))
            }
            ("workspaceFolderBasename", _) => workspace.file_name().map(|name| path(name.as_ref())),
            ("userHome", _) => std::env::home_dir().map(|home| path(&home)),
            ("pathSeparator" | "/", _) => Some(std::path::MAIN_SEPARATOR.into()),
            ("extensionPath", "") => Some(path(folder)),
            (PLUGIN_ROOT, _) => Some(self.plugin_root()),
            (name @ ("CLAUDE_PROJECT_DIR" | "workspacePath"), "") => {
                let project = self.list.cwd.clone().map_or_else(std::env::current_dir, Ok).map_err(Error::new)?;
                Some(unless_set(name, &project))
            }
            ("command" | "config", rest) if *host == Host::VsCode && !rest.is_empty() => {
                return Err(Error::new(format!("only VS Code knows the value of `${{{body}}}`"))
                    .help("write the value itself, or `${input:ID}` and pass `--var ID=VALUE`"));
            }
            // A bridge such as mcp-remote fills these in itself, from the `env` of its entry.
            (name, "") if self.written["env"].get(name).is_some_and(|own| is_other_value(own, name)) => None,
            (name, rest) => (name == "env" || rest.is_empty() || rest.starts_with('-')).then(|| format!("${{{body}}}")),
        })
    }

    fn input(&self, name: &str) -> String {
        let input = self.list.owner["inputs"].as_array().into_iter().flatten().find(|input| input["id"] == name);
        let is_secret = input.is_none_or(|input| input["password"] == true);
        match input.and_then(|input| input["default"].as_str()) {
            Some(default) if template::is_name(name) && !is_secret && !default.contains('}') => {
                format!("${{{name}:-{default}}}")
            }
            _ => format!("${{{}:{name}}}", if is_secret { "secret" } else { "env" }),
        }
    }
}
