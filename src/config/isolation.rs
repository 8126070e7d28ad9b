//! Whether a server is kept from the network and the machine, and what it may reach all the same.

use std::path::Path;
use std::str::FromStr;

use super::flags::{Flags, Purpose};
use super::format::{self, SandboxMode};
use super::server_options::ServerOptions;
use super::yaml;
use crate::base::{Error, Result};

const VARIABLE: &str = "MCPVOUCH_SANDBOX";

/// What holds for a whole run.
#[derive(Clone, Copy, Default)]
pub struct Isolation {
    /// Every server that mcpvouch starts is offline. Without it, those with upstream files are.
    pub is_offline: bool,
    pub sandbox: SandboxMode,
    /// Its calls are made offline, so it implies that.
    pub has_baseline_folder: bool,
}

/// A file is a snapshot. So is a path that does not exist yet and ends in `.json`.
pub fn is_baseline_folder(path: &Path) -> bool {
    path.is_dir() || (!path.exists() && path.extension().is_none_or(|ending| ending != "json"))
}

impl Isolation {
    /// `files` are a suite's, the importing one last. It is decided before any of their variables has a value.
    pub(super) fn of(files: &[(format::Suite, yaml::File)], flags: &Flags) -> Result<Self> {
        let (mut offline, mut sandbox, mut baseline) = (None, None, None);
        for (written, file) in files {
            (offline, sandbox) = (written.offline.or(offline), written.sandbox.or(sandbox));
            baseline = written.baseline.as_ref().map(|path| file.root().folder().join(path)).or(baseline);
        }
        let is_gate = matches!(flags.purpose, Purpose::Run | Purpose::Check);
        let has_baseline_folder = is_gate
            && flags.options.baseline.as_ref().or(baseline.as_ref()).is_some_and(|path| is_baseline_folder(path));
        let flags = &flags.server;
        let sandbox = flags.sandbox.or(mode_of_variable()?).or(sandbox).unwrap_or_default();
        if flags.record.is_some() {
            return Ok(Self { is_offline: false, sandbox: SandboxMode::Off, has_baseline_folder });
        }
        let is_implied = !flags.upstream.is_empty() || sandbox == SandboxMode::On || has_baseline_folder;
        Ok(Self { is_offline: flags.is_offline || is_implied || offline == Some(true), sandbox, has_baseline_folder })
    }

    pub(super) fn covers(self, server: &format::Server, flags: &ServerOptions) -> bool {
        server.command.is_some() && flags.record.is_none() && (self.is_offline || server.upstream.is_some())
    }
}

fn mode_of_variable() -> Result<Option<SandboxMode>> {
    let text = std::env::var_os(VARIABLE).unwrap_or_default();
    if text.is_empty() {
        return Ok(None);
    }
    let mode = text.to_string_lossy().parse().map_err(|help| Error::new(format!("{VARIABLE} is not valid")).help(help));
    mode.map(Some)
}

impl SandboxMode {
    pub fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::On => "on",
            Self::Off => "off",
        }
    }
}

impl FromStr for SandboxMode {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        [Self::Auto, Self::On, Self::Off].into_iter().find(|mode| mode.name() == text).ok_or("write auto, on or off")
    }
}
