//! One entry of a host's list, as a suite's server.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value;

use super::references::{PLUGIN_ROOT, References};
use super::{Host, List};
use crate::base::Result;
use crate::config::format::{self, Header, Listed, Span};
use crate::config::yaml::At;
use crate::expect::template::escape;
use crate::model::ToolFilter;

const ONLY_TOOLS: [&str; 4] = ["includeTools", "enabled_tools", "enabledTools", "tools"];
const DISABLED_TOOLS: [&str; 3] = ["excludeTools", "disabled_tools", "disabledTools"];

pub struct Entry<'a> {
    pub name: &'a str,
    pub written: &'a Value,
    pub list: &'a List<'a>,
    pub at: At<'a>,
}

impl Entry<'_> {
    /// What is wrong with it is kept in it, since that says nothing against the other entries.
    pub fn server(&self) -> format::Server {
        let mut server = self.usable_server().unwrap_or_else(|error| format::Server {
            listed: Some(Listed { fault: Some(error), ..Listed::default() }),
            ..Default::default()
        });
        server.is_disabled = self.written["disabled"] == true || self.written["enabled"] == false;
        server
    }

    fn usable_server(&self) -> Result<format::Server> {
        let url = self.member(&["httpUrl", "url", "serverUrl"])?;
        let kind = self.written["type"].as_str();
        let is_remote = url.is_some() && kind.is_some_and(|kind| kind != "stdio");
        let server = format::Server {
            startup_timeout: self.written["startup_timeout_sec"].as_f64().map(Span::Seconds),
            listed: Some(Listed { tools: self.tools()?, ..Listed::default() }),
            ..Default::default()
        };
        match (self.member(&["command"])?, url) {
            (Some(program), _) if !is_remote => self.local(program, server),
            (_, Some(url)) if url.starts_with("ws://") || url.starts_with("wss://") || kind == Some("ws") => {
                Err(self.at.error(format!("`{}` uses WebSocket, which mcpvouch does not speak", self.name)))
            }
            (_, Some(url)) => self.remote(url, server),
            (_, None) => Err(self.at.error(format!("the server `{}` needs a `command` or a `url`", self.name))),
        }
    }

    fn local(&self, program: String, server: format::Server) -> Result<format::Server> {
        let mut env = self.texts_by_name("env")?;
        // Claude Code tells the process too.
        if self.written.to_string().contains(PLUGIN_ROOT) {
            env.entry(PLUGIN_ROOT.to_owned()).or_insert_with(|| self.references().plugin_root());
        }
        let default_cwd = self.list.cwd.as_ref().map(|folder| escape(&folder.to_string_lossy()));
        let from_cwd = |path: String| match &default_cwd {
            Some(folder) if Path::new(&path).is_relative() && !path.starts_with('$') => format!("{folder}/{path}"),
            _ => path,
        };
        Ok(format::Server {
            command: Some(self.command(program)?),
            env: Some(env),
            env_file: self.member(&["envFile"])?.map(from_cwd),
            cwd: self.member(&["cwd"])?.map(from_cwd).or(default_cwd),
            ..server
        })
    }

    fn remote(&self, url: String, mut server: format::Server) -> Result<format::Server> {
        let texts = self.texts_by_name(if self.list.host == Host::Codex { "http_headers" } else { "headers" })?;
        server.headers = Some(texts.into_iter().map(|(name, text)| (name, Header::Text(text))).collect());
        server.listed.get_or_insert_default().optional_headers = self.texts_by_name("env_http_headers")?;
        if let Some(variable) = self.member(&["bearer_token_env_var"])? {
            server.auth = Some(format::Auth { bearer_token_env: Some(variable), client_credentials: None });
        }
        Ok(format::Server { url: Some(url), ..server })
    }

    fn command(&self, program: String) -> Result<Vec<String>> {
        let at = self.at.key("args");
        let is_file = || self.list.cwd.clone().unwrap_or_default().join(&program).exists();
        match &self.written["args"] {
            // Cursor takes a whole command line there.
            Value::Null if !program.contains(['\\', '$']) && !is_file() => {
                let words = shlex::split(&program).unwrap_or(vec![program]);
                if words.is_empty() { Err(self.at.key("command").error("`command` is empty")) } else { Ok(words) }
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

    fn tools(&self) -> Result<ToolFilter> {
        let mut filter = ToolFilter::default();
        for key in ONLY_TOOLS {
            // Other hosts keep settings for each tool under that key.
            if key != "tools" || self.written[key].as_array().is_some_and(|names| names.iter().all(Value::is_string)) {
                filter.only = filter.only.or(self.names(&self.written[key], key)?);
            }
        }
        for key in DISABLED_TOOLS {
            filter.disabled.extend(self.names(&self.written[key], key)?.into_iter().flatten());
        }
        // Gemini CLI also has these for all its servers, and takes a name with or without its server's.
        for (names, key) in
            [(&self.list.owner["excludeTools"], "excludeTools"), (&self.list.owner["tools"]["exclude"], "exclude")]
        {
            for name in self.names(names, key)?.into_iter().flatten() {
                let prefixes = [format!("{}__", self.name), format!("mcp_{}_", self.name)];
                filter.disabled.extend(prefixes.iter().find_map(|prefix| name.strip_prefix(prefix)).map(str::to_owned));
                filter.disabled.push(name);
            }
        }
        Ok(filter)
    }

    fn names(&self, list: &Value, key: &str) -> Result<Option<Vec<String>>> {
        let names: Option<Vec<String>> = serde_json::from_value(list.clone())
            .map_err(|_| self.at.key(key).error(format!("`{key}` must be a list of names")))?;
        // Gemini CLI lets arguments follow in brackets.
        let bare = |name: String| name.split('(').next().unwrap_or_default().to_owned();
        Ok(names.map(|names| names.into_iter().map(bare).collect()))
    }

    /// The first of these keys that it has.
    fn member(&self, keys: &[&str]) -> Result<Option<String>> {
        let key = keys.iter().find(|key| !self.written[key].is_null());
        key.map(|key| self.text(&self.written[key], &format!("`{key}`"), self.at.key(key))).transpose()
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

    fn references(&self) -> References<'_> {
        References { list: self.list, written: self.written }
    }

    /// A value as a suite would spell it.
    fn text(&self, value: &Value, what: &str, at: At<'_>) -> Result<String> {
        match value {
            Value::String(text) => self.references().respell(text, value).map_err(|error| at.blame(error)),
            Value::Number(_) | Value::Bool(_) => Ok(value.to_string()),
            _ => Err(at.error(format!("{what} must be text"))),
        }
    }
}
