//! The flags that say which server to reach, and how.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::misplaced_words;
use crate::base::flags;
use crate::config::{Filter, Flags, Options, Purpose, SandboxMode, ServerOptions, Service, VariableOptions};

#[derive(clap::Args)]
pub struct TargetArgs {
    #[command(flatten)]
    server: ServerArgs,
    #[command(flatten)]
    variables: VariableArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Server")]
struct ServerArgs {
    /// The command that starts the server, or more arguments for the one that a suite has
    #[arg(last = true, value_name = "COMMAND")]
    trailing: Vec<String>,
    /// Of the servers in --config, take only this one; repeats
    #[arg(long = "server", value_name = "NAME")]
    names: Vec<String>,
    /// Reach the server at this URL
    #[arg(long, visible_alias = "server-url")]
    url: Option<String>,
    /// Start the server with this command, split as a shell would split it
    #[arg(long, visible_alias = "server-command", value_name = "STRING")]
    command: Option<String>,
    /// Send a header with every request
    #[arg(long = "header", value_name = "NAME=VALUE")]
    headers: Vec<String>,
    /// Send a header whose value is in an environment variable
    #[arg(long = "header-env", value_name = "NAME=VARIABLE", value_parser = flags::pair)]
    header_variables: Vec<(String, String)>,
    /// Send the bearer token that is in this environment variable
    #[arg(long, alias = "server-auth-bearer-env", value_name = "VARIABLE")]
    bearer_env: Option<String>,
    /// Also trust the roots in this PEM file
    #[arg(long, value_name = "FILE")]
    ca_bundle: Option<String>,
    /// Answer the server's HTTP requests from this OpenAPI or HAR file; may be repeated
    #[arg(long, value_name = "FILE")]
    upstream: Vec<PathBuf>,
    /// Let the server's HTTP requests through, and save them in this HAR file
    #[arg(long, value_name = "FILE", conflicts_with = "upstream")]
    record: Option<PathBuf>,
    /// Answer every HTTP request of the server, with or without --upstream; in a sandbox, call every tool
    #[arg(long)]
    offline: bool,
    /// Use a sandbox: `auto` where one can be made, `on` or else exit 2, or `off`; also MCPVOUCH_SANDBOX [default: auto]
    #[arg(long, value_name = "WHEN")]
    sandbox: Option<SandboxMode>,
    /// Let an offline server really reach this service; may be repeated
    #[arg(long, value_name = "HOST:PORT")]
    connect: Vec<Service>,
    /// Speak only this protocol revision, such as 2025-11-25
    #[arg(long, value_name = "REVISION")]
    protocol_version: Option<String>,
    /// The time that the server has to start [default: 120s]
    #[arg(long, value_name = "SECONDS", value_parser = flags::duration)]
    startup_timeout: Option<Duration>,
    /// Wait until the URL answers, for at most the start-up time or the time given
    #[arg(long, value_name = "SECONDS", require_equals = true, value_parser = flags::duration)]
    wait_for_ready: Option<Option<Duration>>,
    /// The largest reply to accept [default: 64]
    #[arg(long, value_name = "MIB", value_parser = clap::value_parser!(u16).range(1..))]
    max_reply_mib: Option<u16>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Variables")]
struct VariableArgs {
    /// Set a variable for the suite and the server
    #[arg(long = "var", alias = "env", value_name = "NAME=VALUE", value_parser = flags::pair)]
    variables: Vec<(String, String)>,
    /// Read variables from a dotenv file, over those of the environment
    #[arg(long = "env-file", alias = "env-files", value_name = "FILE")]
    env_files: Vec<PathBuf>,
    /// Read no dotenv file, not even .env, .env.test and .env.local
    #[arg(long)]
    no_env_file: bool,
}

impl TargetArgs {
    /// These flags, together with the subcommand's others.
    pub fn flags(self, purpose: Purpose, config: Option<&Path>, options: Options) -> Flags {
        let Self { server, variables: VariableArgs { variables, env_files, no_env_file } } = self;
        misplaced_words::warn_of_late_flags(&server.trailing);
        let server = ServerOptions {
            trailing: server.trailing,
            names: server.names,
            url: server.url,
            command: server.command,
            headers: server.headers,
            header_variables: server.header_variables,
            bearer_env: server.bearer_env,
            ca_bundle: server.ca_bundle,
            upstream: server.upstream,
            record: server.record,
            is_offline: server.offline,
            sandbox: server.sandbox,
            connect: server.connect,
            protocol_version: server.protocol_version,
            startup_timeout: server.startup_timeout.or(server.wait_for_ready.flatten()),
            waits_for_ready: server.wait_for_ready.is_some(),
            max_reply_mib: server.max_reply_mib,
        };
        let variables = VariableOptions { variables, env_files, no_env_file };
        Flags { purpose, config: config.map(Path::to_owned), server, variables, options, filter: Filter::default() }
    }
}
