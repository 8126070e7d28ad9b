use std::io::Write as _;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::json;

use super::baseline::{self, Opened};
use super::call_args::{CallArgs, VaryArg};
use super::server_args::TargetArgs;
use super::{job, observation, reports};
use crate::base::{Error, Exit, Result, files, flags};
use crate::baseline::Folder;
use crate::config::{self, Flags, Options, Purpose, ServerOptions, Settings};
use crate::judge::Collector;
use crate::locate::Repository;
use crate::model::FailureKind;
use crate::report::terminal::{self, Verbosity};
use crate::report::{count, inert, some_of};
use crate::rules;
use crate::run::{self, FirstSuite, GeneratedCall, openapi_search};

const SHORT_LIST: usize = 12;

#[derive(clap::Args)]
pub struct Args {
    /// The file to write; one that exists is never overwritten
    #[arg(long, short, value_name = "FILE", default_value = config::DEFAULT_FILES[0])]
    output: PathBuf,
    /// The limit of each call [default: 60]
    #[arg(long, value_name = "SECONDS", value_parser = flags::duration)]
    timeout: Option<Duration>,
    /// Which changed replies of the API to try [default: likely]
    #[arg(long, value_name = "WHICH")]
    vary: Option<VaryArg>,
    #[command(flatten)]
    calls: CallArgs,
    #[command(flatten)]
    target: TargetArgs,
}

/// The suite to write.
struct Output {
    path: PathBuf,
    /// Absolute.
    folder: PathBuf,
}

impl Args {
    pub fn run(self) -> Result<Exit> {
        if self.output.symlink_metadata().is_ok() {
            return Err(Error::new(format!("{} exists already", self.output.display()))
                .help("remove it, or name another file with `--output`"));
        }
        let options = Options { explore: self.calls.options(self.vary), timeout: self.timeout, ..Options::default() };
        let flags = self.target.flags(Purpose::Init, None, options);
        files::check_writable(&self.output)?;
        let folder = std::path::absolute(&self.output).ok().and_then(|path| dunce::canonicalize(path.parent()?).ok());
        let output = Output { path: self.output, folder: folder.unwrap_or_default() };
        if flags.server.command.is_some() || !flags.server.trailing.is_empty() {
            output.with_baseline(flags)
        } else {
            output.with_tests(&flags)
        }
    }
}

impl Output {
    /// The error is the exit code, if the server gave no list or the run was interrupted.
    fn explore(&self, settings: &Settings) -> Result<std::result::Result<(Collector, Vec<GeneratedCall>), Exit>> {
        let (collector, calls) = job::with_upstreams(settings, &[&self.path], |upstreams| {
            job::with_plan(settings, upstreams, None, |plan| run::explore(&plan))
        })?;
        let is_interrupted = collector.findings().any(|finding| finding.kind == Some(FailureKind::Interrupted.name()));
        if collector.outcome.tests.is_empty() || is_interrupted {
            return Ok(Err(give_up(collector)));
        }
        observation::tell_of(collector.findings());
        Ok(Ok((collector, calls)))
    }

    /// For a server that runs elsewhere, whose calls can be neither offline nor undone.
    fn with_tests(&self, flags: &Flags) -> Result<Exit> {
        let settings = Settings::load(flags.clone(), rules::adjustable)?;
        let (collector, calls) = match self.explore(&settings)? {
            Ok(explored) => explored,
            Err(exit) => return Ok(exit),
        };
        let (server, folder) = (flags.server.written(&flags.variables, &self.folder)?, self.folder.to_string_lossy());
        let first = FirstSuite::new(&folder, server, &collector.outcome, &settings, &collector.declarations, &calls);
        files::write_new(&self.path, &first.text)?;

        let (name, tests) = (self.path.display(), count(first.tests, "test"));
        let mut lines = vec![format!("wrote {name} with {tests}, and {} to fill in", first.skipped)];
        for variable in &first.secrets {
            lines.push(format!("set the variable {variable} before a run: its value was not written"));
        }
        if collector.findings().next().is_some() {
            lines.push(format!("the calls gave {} already", count(collector.findings().count(), "finding")));
        }
        lines.push(self.next_steps(flags, Some(&first)));
        files::print(&inert(&lines.join("\n")))?;
        Ok(Exit::Success)
    }

    fn with_baseline(&self, mut flags: Flags) -> Result<Exit> {
        let stem = self.path.file_stem().unwrap_or_default().to_string_lossy();
        let baseline = self.path.with_file_name(baseline::folder_for(&stem));
        Folder::read(&baseline)?;
        let mut lines = Vec::new();
        if flags.server.record.is_some() {
            if let Err(exit) = self.explore(&Settings::load(flags.clone(), rules::adjustable)?)? {
                return Ok(exit);
            }
            flags.server.upstream = Vec::from_iter(flags.server.record.take().filter(|path| path.exists()));
        }
        flags.server.is_offline = true;
        let mut candidates = Vec::new();
        if flags.server.upstream.is_empty() {
            candidates = openapi_search::candidates(&Repository::around(None).root);
        }
        let settings = Settings::load(flags.clone(), rules::adjustable)?;
        if !candidates.is_empty() {
            match self.explore(&settings)? {
                Ok((_, calls)) => flags.server.upstream = openapi_search::choose(&candidates, &calls, &settings),
                Err(exit) => return Ok(exit),
            }
            for path in &flags.server.upstream {
                lines.push(format!("{} has the server's requests, so it stands in for the API", baseline::shown(path)));
            }
        }
        let mut keys = json!({"offline": true, "baseline": baseline.file_name().unwrap_or_default().to_string_lossy()});
        if let Some(mode) = flags.server.sandbox {
            keys["sandbox"] = mode.name().into();
        }
        let first = FirstSuite::for_baseline(
            flags.server.written(&flags.variables, &self.folder)?,
            keys,
            flags.options.written(),
        );
        files::write_new(&self.path, &first.text)?;
        let made = self.make_baseline(&flags, &mut lines);
        if !matches!(made, Ok(Exit::Success)) {
            let _ = std::fs::remove_file(&self.path);
            return made;
        }
        for variable in &first.secrets {
            lines.push(format!("the value of {variable} was not written. Where it is not set, a made-up one is used"));
        }
        lines.push(self.next_steps(&flags, None));
        files::print(&inert(&lines.join("\n")))?;
        Ok(Exit::Success)
    }

    /// Does what `run --accept` would with the file, so that `run` finds the same.
    fn make_baseline(&self, given: &Flags, lines: &mut Vec<String>) -> Result<Exit> {
        let ServerOptions { ca_bundle, max_reply_mib, sandbox, .. } = given.server.clone();
        let flags = Flags {
            purpose: Purpose::Run,
            config: Some(self.path.clone()),
            server: ServerOptions { ca_bundle, max_reply_mib, sandbox, ..ServerOptions::default() },
            options: Options::default(),
            ..given.clone()
        };
        let settings = Settings::load(flags, rules::adjustable)?;
        let opened = Opened::open(&settings, true)?;
        let (collector, written, refused) = job::with_upstreams(&settings, &[], |upstreams| {
            job::with_plan(&settings, upstreams, None, |plan| {
                let (mut collector, _) = run::explore(&plan)?;
                let written = opened.finish(&plan, &mut collector)?;
                let traffic = upstreams.of(&settings.suite.servers[0]).and_then(|upstream| upstream.traffic());
                Ok((collector, written, traffic.unwrap_or_default().refused))
            })
        })?;
        let (Some(written), Some(path)) = (written, &settings.baseline) else { return Ok(give_up(collector)) };
        let gaps = baseline::gaps(&Folder::read(path)?, &collector.declarations);
        let (outcome, repository) = reports::located(collector, &settings.suite, None);
        files::print_to(anstream::stdout(), &(terminal::render(&outcome, &repository.root, Verbosity::Quiet) + "\n"))?;
        lines.extend([format!("wrote {}", self.path.display()), written]);
        for service in refused {
            lines.push(format!("the server could not reach {service}. If it needs that, add `connect: [{service}]` to it, as `--connect` does"));
        }
        let has_gaps = !gaps.tools.is_empty() || !gaps.arguments.is_empty();
        if !gaps.tools.is_empty() {
            lines.push(format!("no call succeeded of: {}", some_of(gaps.tools, SHORT_LIST, ", ")));
        }
        if !gaps.arguments.is_empty() {
            lines.push(format!("no successful call has: {}", some_of(gaps.arguments, SHORT_LIST, ", ")));
        }
        if has_gaps {
            lines.push("to cover those, give values under `explore.args`, or the server an `upstream` file, and run `mcpvouch run --accept`".into());
        }
        lines.extend(baseline::entries_to_paste(&outcome).map(|entries| format!("\n{entries}")));
        Ok(Exit::Success)
    }

    /// `tests` is the suite, if it has tests and no baseline.
    fn next_steps(&self, flags: &Flags, tests: Option<&FirstSuite>) -> String {
        let quoted = |path: &Path| shlex::try_quote(&path.to_string_lossy()).map(String::from).unwrap_or_default();
        let action = concat!("OWNER/mcpvouch@v", env!("CARGO_PKG_VERSION")).trim_end_matches("-dev");
        let (mut command, mut step) = ("mcpvouch run".to_owned(), json!({"uses": action}));
        if tests.is_some() {
            command += " --explore";
            step["with"] = json!({"config": self.path, "explore": true});
        }
        if self.path.as_os_str() != config::DEFAULT_FILES[0] {
            command += &format!(" --config {}", quoted(&self.path));
            step["with"]["config"] = json!(self.path);
        }
        let env_files: Vec<String> =
            flags.variables.env_files.iter().map(|file| format!("--env-file {}", quoted(file))).collect();
        if !env_files.is_empty() {
            command += &format!(" {}", env_files.join(" "));
            step["with"]["args"] = env_files.join(" ").into();
        }
        for name in tests.iter().flat_map(|suite| &suite.secrets) {
            step["env"][name] = format!("${{{{ secrets.{name} }}}}").into();
        }
        let commit = if tests.is_some() { "" } else { ", and commit both" };
        let step = config::write::yaml(&json!([step]), 0);
        format!("next: {command}{commit}\n\nin a workflow, after the steps that build the server:\n\n{step}")
    }
}

fn give_up(collector: Collector) -> Exit {
    let (outcome, _) = collector.conclude();
    let report = terminal::render(&outcome, &Repository::around(None).root, Verbosity::Quiet);
    let _ = anstream::stderr().write_all(report.as_bytes());
    if outcome.exit() == Exit::Success { Exit::Incomplete } else { outcome.exit() }
}
