//! Where `${NAME}` gets its value.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::Value;

use super::format::{Scalar, Span, Variable};
use super::yaml::At;
use crate::base::{Error, Line, Result, digest, files, secrets};
use crate::expect::template::{self, CAPTURE_PREFIX, Piece};

/// Read from the working directory, each overriding those before it.
const DOTENV_FILES: [&str; 3] = [".env", ".env.test", ".env.local"];
const MAX_DOTENV_BYTES: usize = 1 << 20;
pub(super) const SECRET_STORES: [&str; 3] = ["vault://", "awssm://", "gcpsm://"];

/// What the command line says of variables.
#[derive(Clone, Default)]
pub struct VariableOptions {
    pub variables: Vec<(String, String)>,
    pub env_files: Vec<PathBuf>,
    pub no_env_file: bool,
}

impl VariableOptions {
    /// What they give a server, as its `env` in a suite. A file's values stay in that file.
    pub(super) fn written(&self) -> Result<BTreeMap<String, String>> {
        let names = Variables::new(self, false)?.added.into_keys().filter(|name| template::is_name(name));
        let mut env: BTreeMap<_, _> = names.map(|name| (name.clone(), format!("${{{name}}}"))).collect();
        env.extend(self.variables.iter().map(|(name, value)| (name.clone(), template::escape(value))));
        Ok(env)
    }
}

#[derive(Clone)]
pub struct Variables {
    /// What the flags and dotenv files add to our environment. A server inherits it too.
    pub added: BTreeMap<String, String>,
    /// What they give for the inputs of a host's list, which only a reference passes on.
    inputs: BTreeMap<String, String>,
    declared: BTreeMap<String, String>,
    /// No real API will see a secret, so one that is not set gets a made-up value.
    pub(super) invents_secrets: bool,
}

impl Variables {
    /// The implicit dotenv files go with a suite: a bare command gets only what the user names.
    pub fn new(flags: &VariableOptions, has_suite: bool) -> Result<Self> {
        let mut added = BTreeMap::new();
        if !flags.no_env_file {
            for path in DOTENV_FILES.map(Path::new).into_iter().filter(|path| has_suite && path.is_file()) {
                added.extend(dotenv(path)?.into_iter().filter(|(name, _)| std::env::var_os(name).is_none()));
            }
            for path in &flags.env_files {
                added.extend(dotenv(path)?);
            }
        }
        added.extend(flags.variables.iter().cloned());
        // A CI job's `POSTGRES_PASSWORD=postgres` would only garble the reports.
        std::env::vars_os()
            .filter(|(_, value)| !secrets::is_common_word(&value.to_string_lossy()))
            .for_each(|(name, value)| secrets::add_named(&name.to_string_lossy(), &value.to_string_lossy()));
        added.iter().for_each(|(name, value)| secrets::add_named(name, value));
        Ok(Self { added, inputs: BTreeMap::new(), declared: BTreeMap::new(), invents_secrets: false })
    }

    pub fn keep_from_servers(&mut self, name: &str) {
        self.inputs.extend(self.added.remove_entry(name));
    }

    pub fn declare(&mut self, name: &str, variable: &Variable, at: At<'_>) -> Result<()> {
        let text = |scalar: &Scalar| match scalar {
            Scalar::Text(text) => self.expand(text, at),
            Scalar::Number(number) => Ok(number.to_string()),
            Scalar::Truth(truth) => Ok(truth.to_string()),
        };
        let value = match variable {
            _ if self.environment(name).is_some() => return Ok(()),
            Variable { value: Some(value), from_env: None, default: None } => Some(text(value)?),
            Variable { value: None, from_env: Some(source), default } => {
                self.environment(source).map(Ok).or_else(|| default.as_ref().map(text)).transpose()?
            }
            _ => return Err(at.error(format!("the variable `{name}` needs either `value` or `from_env`"))),
        };
        match value {
            Some(value) => {
                secrets::add_named(name, &value);
                self.declared.insert(name.to_owned(), value)
            }
            None => self.declared.remove(name),
        };
        Ok(())
    }

    fn environment(&self, name: &str) -> Option<String> {
        self.added.get(name).or(self.inputs.get(name)).cloned().or_else(|| std::env::var(name).ok())
    }

    fn get(&self, name: &str, at: At<'_>) -> Option<String> {
        let text = |path: &Path| path.to_string_lossy().into_owned();
        match name {
            "CONFIG_DIR" => Some(text(at.folder())),
            "MCPVOUCH" => std::env::current_exe().ok().map(|path| text(&path)),
            _ => self.environment(name).or_else(|| self.declared.get(name).cloned()),
        }
    }

    fn required(&self, name: &str, at: At<'_>) -> Result<String> {
        self.get(name, at).ok_or_else(|| {
            at.error(format!("the variable `{name}` is not set"))
                .help(format!("set it in the environment or a dotenv file, or pass `--var {name}=VALUE`"))
        })
    }

    /// CI gives a fork's pull request an empty text for each secret.
    fn given_or_made_up(&self, name: &str, at: At<'_>) -> Result<String> {
        if self.invents_secrets && self.get(name, at).is_none_or(|value| value.is_empty()) {
            return Ok(format!("mcpvouch0made0up0secret0{:08x}", digest(0, name)));
        }
        self.required(name, at)
    }

    /// A credential. An empty one is an error too: it is what CI gives for a secret that is not there.
    pub fn secret(&self, name: &str, at: At<'_>) -> Result<String> {
        let value = self.required(name, at).map_err(|error| match name.contains(char::is_lowercase) {
            true => at
                .error("the credential's variable is not set")
                .help("give the variable's name, not its value; what was given is not shown, in case it is the value"),
            false => error,
        })?;
        secrets::add(&value);
        if value.trim().is_empty() { Err(at.error(format!("the variable `{name}` is empty"))) } else { Ok(value) }
    }

    pub fn expand(&self, text: &str, at: At<'_>) -> Result<String> {
        self.expand_pieces(text, at, false)
    }

    pub fn span(&self, span: Option<&Span>, at: At<'_>) -> Result<Option<Duration>> {
        let text = match span {
            Some(Span::Text(text)) => self.expand(text, at)?,
            Some(Span::Seconds(seconds)) => seconds.to_string(),
            None => return Ok(None),
        };
        crate::base::flags::duration(&text).map(Some).map_err(|reason| at.error(reason))
    }

    /// With `keep_captures`, the result is a template of its own, with only the captures left in it.
    fn expand_pieces(&self, text: &str, at: At<'_>, keep_captures: bool) -> Result<String> {
        if let Some(store) = SECRET_STORES.iter().find(|store| text.starts_with(**store)) {
            return Err(at
                .error(format!("mcptest's `{store}` values are not supported"))
                .help("put the secret in the environment, and write `${secret:NAME}`"));
        }
        let plain = |text: &str| if keep_captures { template::escape(text) } else { text.to_owned() };
        let expand = |piece| match piece {
            Piece::Literal(text) => Ok(plain(text)),
            Piece::Reference(body) if keep_captures && body.starts_with(CAPTURE_PREFIX) => Ok(format!("${{{body}}}")),
            Piece::Reference(body) => self.resolve(body, at).map(|value| plain(&value)),
        };
        template::pieces(text).map(expand).collect()
    }

    fn resolve(&self, body: &str, at: At<'_>) -> Result<String> {
        let Some((name, rest)) = body.split_once(':').map(|(name, rest)| (name.trim(), rest)) else {
            return self.required(body, at);
        };
        match (name, rest.strip_prefix('-'), rest.strip_prefix('?')) {
            (_, Some(fallback), _) => Ok(self.get(name, at).unwrap_or_else(|| fallback.to_owned())),
            (_, _, Some(advice)) => {
                self.required(name, at).map_err(|error| if advice.is_empty() { error } else { error.help(advice) })
            }
            ("env", ..) => self.required(rest.trim(), at),
            ("secret", ..) => self.given_or_made_up(rest.trim(), at).inspect(|value| secrets::add(value)),
            ("capture", ..) => Err(at.error("a capture can stand only in a test's `args` and matchers")),
            _ => Err(at
                .error(format!("`${{{body}}}` has an unknown prefix"))
                .help("the prefixes are `env`, `secret` and `capture`; write `$$` for a plain `$`")),
        }
    }

    /// Expands every string of `value`, and returns the captures that it needs. If there are any,
    /// it is left as a template for [`template::fill`].
    pub fn expand_value(&self, value: &mut Value, at: At<'_>) -> Result<Vec<String>> {
        let captures: Vec<String> = template::captures_in(value).into_iter().map(str::to_owned).collect();
        self.expand_strings(value, at, !captures.is_empty())?;
        Ok(captures)
    }

    fn expand_strings(&self, value: &mut Value, at: At<'_>, keep_captures: bool) -> Result<()> {
        match value {
            Value::String(text) => self.expand_pieces(text, at, keep_captures).map(|expanded| *text = expanded),
            Value::Array(items) => items
                .iter_mut()
                .enumerate()
                .try_for_each(|(index, item)| self.expand_strings(item, at.index(index), keep_captures)),
            Value::Object(members) => {
                members.iter_mut().try_for_each(|(key, member)| self.expand_strings(member, at.key(key), keep_captures))
            }
            _ => Ok(()),
        }
    }
}

pub fn dotenv(path: &Path) -> Result<Vec<(String, String)>> {
    let text = files::read_text(path, MAX_DOTENV_BYTES)?;
    dotenvy::from_read_iter(text.as_bytes()).collect::<std::result::Result<_, _>>().map_err(|error| {
        // The library's message quotes the line, which may be a secret.
        let culprit = if let dotenvy::Error::LineParse(culprit, _) = &error {
            culprit.lines().next().unwrap_or_default().trim()
        } else {
            ""
        };
        let line = text.lines().position(|line| line.contains(culprit)).unwrap_or(0) + 1;
        let message = format!("{} is not a dotenv line", Line::new(path, line));
        Error::new(message).help(
            "write NAME=VALUE, with quotes around a value that has spaces; `--no-env-file` skips the dotenv files",
        )
    })
}
