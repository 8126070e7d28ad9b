//! The commands that findings advise. Each guards as much as this run does, and may call no more.

use std::path::Path;

use super::flags::Purpose;
use super::format::{SandboxMode, Vary};
use super::settings::Settings;
use crate::base::secrets;

impl Settings {
    /// The command that records `file` again. `recorded` are the tools whose generated calls it holds.
    pub fn record_command(&self, file: &Path, recorded: &[&str]) -> String {
        let mut command = Command::new(match self.flags.purpose {
            Purpose::Run => "run",
            Purpose::Check | Purpose::Init => "check",
            Purpose::Infer => "infer",
            Purpose::Snapshot { .. } => "snapshot",
        });
        command.value("--record", shown(file));
        command.switch("--explore", self.flags.options.explores == Some(true));
        command.switch("--no-explore", self.flags.options.explores == Some(false));
        command.switch("--observe", self.flags.purpose == Purpose::Snapshot { observes: true });
        command.values("--filter", &self.flags.filter.name);
        command.values("--tag", &self.flags.filter.tags);
        command.values("--skip-tag", &self.flags.filter.skip_tags);
        // Leave to write at the stand-in is none to write at the API. Only what was done there before is done again.
        let globs =
            Vec::from_iter(self.explore.iter().flat_map(|explore| &explore.allow).map(|glob| glob.compile_matcher()));
        let allowed = recorded.iter().filter(|tool| globs.iter().any(|glob| glob.is_match(tool)));
        command.values("--allow", allowed.map(|tool| globset::escape(tool)));
        self.add_choice_of_calls(&mut command);
        self.add_server(command)
    }

    /// The command that writes the snapshot `file` again.
    pub fn snapshot_command(&self, file: &Path, observes: bool) -> String {
        let mut command = Command::new("snapshot");
        command.switch("--observe", observes);
        command.value("--output", shown(file));
        self.add_stand_in(&mut command);
        if observes {
            self.add_leave_to_write(&mut command);
            self.add_choice_of_calls(&mut command);
        }
        self.add_server(command)
    }

    /// The command that writes the baseline folder again.
    pub fn accept_command(&self) -> String {
        let mut command = Command::new(if self.flags.purpose == Purpose::Check { "check" } else { "run" });
        command.switch("--accept", true);
        command.values("--baseline", self.flags.options.baseline.iter().map(|path| shown(path)));
        command.switch("--explore", self.flags.options.explores == Some(true));
        self.add_stand_in(&mut command);
        self.add_leave_to_write(&mut command);
        self.add_choice_of_calls(&mut command);
        command.values("--vary", self.flags.options.explore.vary.map(Vary::name));
        self.add_server(command)
    }

    fn add_stand_in(&self, command: &mut Command) {
        command.values("--upstream", self.flags.server.upstream.iter().map(|path| path.display()));
        // What this run has recorded stands in for the API.
        command.values("--upstream", self.record.iter().map(|path| path.display()));
        command.switch("--offline", self.flags.server.is_offline);
        command.values("--sandbox", self.flags.server.sandbox.map(SandboxMode::name));
        command.values("--connect", &self.flags.server.connect);
    }

    fn add_leave_to_write(&self, command: &mut Command) {
        let given = &self.flags.options.explore;
        command.values("--allow", given.allow.iter().flatten());
        command.switch("--allow-writes", given.allow_writes == Some(true));
    }

    fn add_choice_of_calls(&self, command: &mut Command) {
        let given = &self.flags.options;
        command.pairs("--arg", &given.explore.args);
        command.values("--seed", given.explore.seed);
        command.values("--max-calls", given.explore.max_calls);
        command.values("--timeout", given.timeout.map(|limit| limit.as_secs_f64()));
    }

    /// Ends the command with the flags that reach the same server.
    fn add_server(&self, mut command: Command) -> String {
        let (server, variables) = (&self.flags.server, &self.flags.variables);
        command.pairs("--var", &variables.variables);
        command.values("--env-file", variables.env_files.iter().map(|path| path.display()));
        command.switch("--no-env-file", variables.no_env_file);
        command.values("--ca-bundle", &server.ca_bundle);
        command.values("--config", self.flags.config.iter().map(|path| path.display()));
        command.values("--url", &server.url);
        command.values("--command", &server.command);
        command.values("--header", &server.headers);
        command.pairs("--header-env", &server.header_variables);
        command.values("--bearer-env", &server.bearer_env);
        command.values("--protocol-version", &server.protocol_version);
        command.values("--startup-timeout", server.startup_timeout.map(|limit| limit.as_secs_f64()));
        command.switch("--wait-for-ready", server.waits_for_ready);
        command.values("--max-reply-mib", server.max_reply_mib);
        command.values("--server", &server.names);
        command.switch("--", !server.trailing.is_empty());
        for word in &server.trailing {
            command.word(word);
        }
        command.0
    }
}

/// The path from the working directory, if it lies below that.
fn shown(path: &Path) -> std::path::Display<'_> {
    let here = std::env::current_dir().and_then(dunce::canonicalize).unwrap_or_default();
    path.strip_prefix(here).unwrap_or(path).display()
}

/// A command line for a shell, with no secret in it.
struct Command(String);

impl Command {
    fn new(subcommand: &str) -> Self {
        Self(format!("mcpvouch {subcommand}"))
    }

    fn word(&mut self, word: &str) {
        self.0.push(' ');
        self.0 += &shlex::try_quote(&secrets::mask(word)).unwrap_or_default();
    }

    fn switch(&mut self, flag: &str, is_on: bool) {
        if is_on {
            self.word(flag);
        }
    }

    fn value(&mut self, flag: &str, value: impl ToString) {
        let value = value.to_string();
        // Apart from its flag, such a value would be read as another.
        if value.starts_with('-') {
            self.word(&format!("{flag}={value}"));
        } else {
            self.word(flag);
            self.word(&value);
        }
    }

    fn values(&mut self, flag: &str, values: impl IntoIterator<Item = impl ToString>) {
        for value in values {
            self.value(flag, value);
        }
    }

    fn pairs(&mut self, flag: &str, pairs: &[(String, String)]) {
        self.values(flag, pairs.iter().map(|(name, value)| format!("{name}={value}")));
    }
}
