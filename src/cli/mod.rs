//! The command line: one file for each subcommand.

mod baseline;
mod call_args;
mod check;
mod diff;
mod explain;
mod gate;
mod infer;
mod init;
mod job;
mod log;
mod merge;
mod misplaced_words;
mod observation;
mod reports;
mod run;
mod server_args;
mod short_help;
mod snapshot;

use std::ffi::OsString;
use std::io::Write as _;
use std::process::ExitCode;

use clap::{CommandFactory as _, FromArgMatches as _, Parser, Subcommand};

use crate::base::{Error, Exit, Result, files, threads};
use crate::report::terminal;
use crate::{config, demo, sandbox};

/// The action's `args` input arrives as one string, which no shell should read.
const MORE_ARGS: &str = "--more-args";
const EXIT_CODES: &str = "Exit codes:
  0  every selected test ran, and no finding reaches --fail-on
  1  the run finished, with findings
  2  the command line or the suite is wrong, or selects no test
  3  some call got no reply; the reports are written, marked incomplete";

/// Calls an MCP server's tools, and checks that they keep to their schemas and still do what they did
#[derive(Parser)]
#[command(version, after_help = EXIT_CODES, max_term_width = 110, args_override_self = true)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// When to use colours; NO_COLOR is obeyed
    #[arg(
        long,
        global = true,
        value_name = "WHEN",
        default_value = "auto",
        help_heading = "Display",
        display_order = 900
    )]
    color: clap::ColorChoice,
    #[arg(long, global = true, hide = true)]
    no_color: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Try a server: call its tools, and check the results. It needs no file
    Check(check::Args),
    /// Write mcpvouch.yml and a baseline of what the tools do today
    Init(init::Args),
    /// Run the gate that mcpvouch.yml describes; with --accept, write its baseline again
    Run(run::Args),
    /// Print an output schema for each tool that lacks one, from what it returns
    Infer(infer::Args),
    /// Save the tools' declarations, and with --observe what they return, to compare later ones with
    Snapshot(snapshot::Args),
    /// Compare two snapshots
    Diff(diff::Args),
    /// Join the JSON reports of a run's shards
    Merge(merge::Args),
    /// Print a rule's help, or list the rules
    Explain(explain::Args),
    /// Print the JSON Schema of a suite, for editors
    SuiteSchema,
    /// Print completions for a shell
    Completions { shell: clap_complete::Shell },
    /// Serve a small weather server on stdio, to try mcpvouch on
    DemoServer {
        /// Send results that break the declared schemas
        #[arg(long)]
        drift: bool,
    },
}

pub fn main() -> ExitCode {
    if let Some(code) = sandbox::run_if_stage() {
        return code;
    }
    ExitCode::from(std::thread::scope(|scope| threads::join(threads::spawn(scope, run))) as u8)
}

fn run() -> Exit {
    let parse = |arguments| {
        let matches = short_help::apply(Cli::command()).try_get_matches_from(arguments);
        let parsed = matches.and_then(|matches| Cli::from_arg_matches(&matches));
        parsed.unwrap_or_else(|error| misplaced_words::advise(error).exit())
    };
    arguments().and_then(|arguments| parse(arguments).run()).unwrap_or_else(|error| {
        print_error(&error);
        Exit::Usage
    })
}

fn print_error(error: &Error) {
    let _ = anstream::stderr().write_all(terminal::render_error(error).as_bytes());
}

fn arguments() -> Result<Vec<OsString>> {
    let mut arguments: Vec<OsString> = std::env::args_os().collect();
    if let Some(index) =
        arguments.iter().take_while(|argument| *argument != "--").position(|argument| argument == MORE_ARGS)
    {
        let words = arguments.get(index + 1).and_then(|text| shlex::split(text.to_str()?));
        let words = words.ok_or_else(|| Error::new("the further arguments have a quote that is not closed"))?;
        arguments.splice(index..index + 2, words.into_iter().map(OsString::from));
    }
    Ok(arguments)
}

impl Cli {
    fn run(self) -> Result<Exit> {
        match self.color {
            _ if self.no_color => anstream::ColorChoice::Never.write_global(),
            clap::ColorChoice::Never => anstream::ColorChoice::Never.write_global(),
            clap::ColorChoice::Always => anstream::ColorChoice::Always.write_global(),
            clap::ColorChoice::Auto => {}
        }
        log::start()?;
        match self.command {
            Command::Check(args) => return args.run(),
            Command::Run(args) => return args.run(),
            Command::Init(args) => return args.run(),
            Command::Infer(args) => return args.run(),
            Command::Snapshot(args) => return args.run(),
            Command::Diff(args) => return args.run(),
            Command::Merge(args) => return args.run(),
            Command::Explain(args) => args.run()?,
            Command::SuiteSchema => files::print(&format!("{:#}\n", config::json_schema()))?,
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "mcpvouch", &mut script);
                files::print(&String::from_utf8_lossy(&script))?;
            }
            Command::DemoServer { drift } => demo::serve(drift).map_err(Error::new)?,
        }
        Ok(Exit::Success)
    }
}
