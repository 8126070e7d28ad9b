use std::io::Write as _;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::json;

use super::call_args::CallArgs;
use super::server_args::TargetArgs;
use super::{job, observation};
use crate::base::{Error, Exit, Result, files, flags};
use crate::config::{self, Options, Purpose, Settings};
use crate::locate::Repository;
use crate::model::FailureKind;
use crate::report::terminal::{self, Verbosity};
use crate::run::{self, FirstSuite};
use crate::{report, rules};

#[derive(clap::Args)]
pub struct Args {
    /// The file to write; one that exists is never overwritten
    #[arg(long, short, value_name = "FILE", default_value = config::DEFAULT_FILES[0])]
    output: PathBuf,
    /// The limit of each call [default: 60]
    #[arg(long, value_name = "SECONDS", value_parser = flags::duration)]
    timeout: Option<Duration>,
    #[command(flatten)]
    calls: CallArgs,
    #[command(flatten)]
    target: TargetArgs,
}

impl Args {
    pub fn run(self) -> Result<Exit> {
        let name = self.output.display();
        if self.output.symlink_metadata().is_ok() {
            return Err(
                Error::new(format!("{name} exists already")).help("remove it, or name another file with `--output`")
            );
        }
        let options = Options { explore: self.calls.options(None), timeout: self.timeout, ..Options::default() };
        let flags = self.target.flags(Purpose::Init, None, options);
        let settings = Settings::load(flags.clone(), rules::adjustable)?;
        let (collector, calls) = job::with_upstreams(&settings, &[&self.output], |upstreams| {
            job::with_plan(&settings, upstreams, None, |plan| run::explore(&plan))
        })?;
        let (outcome, findings) = (&collector.outcome, collector.findings().count());
        if outcome.tests.is_empty()
            || collector.findings().any(|finding| finding.kind == Some(FailureKind::Interrupted.name()))
        {
            let (outcome, _) = collector.conclude();
            let _ = anstream::stderr()
                .write_all(terminal::render(&outcome, &Repository::around(None).root, Verbosity::Quiet).as_bytes());
            return Ok(outcome.exit());
        }
        observation::tell_of(collector.findings());
        let folder = std::path::absolute(&self.output)
            .ok()
            .and_then(|path| dunce::canonicalize(path.parent()?).ok())
            .unwrap_or_default();
        let first = FirstSuite::new(
            &folder.to_string_lossy(),
            flags.server.written(&flags.variables, &folder)?,
            outcome,
            &settings,
            &collector.declarations,
            &calls,
        );
        files::write_new(&self.output, &first.text)?;

        let mut lines =
            vec![format!("wrote {name} with {}, and {} to fill in", report::count(first.tests, "test"), first.skipped)];
        lines.extend(
            first
                .secrets
                .iter()
                .map(|variable| format!("set the variable {variable} before a run: its value was not written")),
        );
        lines.extend((findings > 0).then(|| format!("the calls gave {} already", report::count(findings, "finding"))));
        let quoted = |path: &PathBuf| shlex::try_quote(&path.to_string_lossy()).map(String::from).unwrap_or_default();
        let config = (self.output.as_os_str() != config::DEFAULT_FILES[0])
            .then(|| format!(" --config {}", quoted(&self.output)));
        let env_files: String =
            flags.variables.env_files.iter().map(|file| format!(" --env-file {}", quoted(file))).collect();
        lines.push(format!("next: mcpvouch run --explore{}{env_files}", config.unwrap_or_default()));
        lines.push(format!(
            "\nin a workflow, after the steps that build the server:\n\n{}",
            workflow_step(&self.output, &first, &env_files)
        ));
        files::print(&report::inert(&lines.join("\n")))?;
        Ok(Exit::Success)
    }
}

fn workflow_step(suite: &Path, first: &FirstSuite, more_args: &str) -> String {
    let action = concat!("OWNER/mcpvouch@v", env!("CARGO_PKG_VERSION")).trim_end_matches("-dev");
    let mut step = json!({"uses": action, "with": {"config": suite, "explore": true}});
    if !more_args.is_empty() {
        step["with"]["args"] = more_args.trim_start().into();
    }
    for name in &first.secrets {
        step["env"][name] = format!("${{{{ secrets.{name} }}}}").into();
    }
    config::write::yaml(&json!([step]), 0)
}
