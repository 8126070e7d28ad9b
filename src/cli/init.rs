use std::io::Write as _;
use std::path::PathBuf;
use std::time::Duration;

use super::check::Calls;
use super::target::{self, Target};
use crate::client::FailureKind;
use crate::error::{Error, Result};
use crate::exit::Exit;
use crate::locate::Repository;
use crate::report::progress::Progress;
use crate::report::terminal::{self, Verbosity};
use crate::runner::Plan;
use crate::starter::Starter;
use crate::{files, flags, report, suite};

#[derive(clap::Args)]
pub struct Args {
    /// The file to write; one that exists is never overwritten
    #[arg(long, short, value_name = "FILE", default_value = suite::DEFAULT_FILES[0])]
    output: PathBuf,
    /// The limit of each call [default: 60]
    #[arg(long, value_name = "SECONDS", value_parser = flags::duration)]
    timeout: Option<Duration>,
    #[command(flatten)]
    calls: Calls,
    #[command(flatten)]
    target: Target,
}

impl Args {
    pub fn run(&self) -> Result<Exit> {
        let name = self.output.display();
        if self.output.symlink_metadata().is_ok() {
            return Err(
                Error::new(format!("{name} exists already")).help("remove it, or name another file with `--output`")
            );
        }
        if !self.target.names_a_server() {
            return Err(target::no_server()
                .help("put its command after `--`, as in `mcpvouch init -- npx my-server`, or give `--url URL`"));
        }
        let suite = self.target.suite_or_server(None)?;
        let progress = Progress::start(None);
        let (finished, made) = self.calls.explore(&Plan {
            suite: &suite,
            shard: None,
            timeout: self.timeout,
            baseline: None,
            progress: &|name| progress.step(name),
        })?;
        drop(progress);
        let mut outcome = finished.outcome;
        if outcome.tests.is_empty()
            || outcome.findings.iter().any(|finding| finding.kind == Some(FailureKind::Interrupted.name()))
        {
            outcome.conclude();
            outcome.conceal(false);
            let _ = anstream::stderr()
                .write_all(terminal::render(&outcome, &Repository::around(None).root, Verbosity::Quiet).as_bytes());
            return Ok(outcome.exit());
        }
        let folder = std::path::absolute(&self.output)
            .ok()
            .and_then(|path| dunce::canonicalize(path.parent()?).ok())
            .unwrap_or_default();
        let starter = Starter::new(
            &folder.to_string_lossy(),
            self.target.server.written(&self.target.trailing)?,
            &outcome,
            &finished.declarations,
            &made,
        );
        files::write_new(&self.output, &starter.text)?;

        let mut lines = vec![format!(
            "wrote {name} with {}, and {} to fill in",
            report::count(starter.tests, "test"),
            starter.skipped
        )];
        lines.extend(
            starter
                .secrets
                .iter()
                .map(|variable| format!("set the variable {variable} before a run: its value was not written")),
        );
        lines.extend(
            (!outcome.findings.is_empty())
                .then(|| format!("the calls gave {} already", report::count(outcome.findings.len(), "finding"))),
        );
        let config = if self.output.as_os_str() == suite::DEFAULT_FILES[0] {
            String::new()
        } else {
            format!(" --config {name}")
        };
        files::print(&report::inert(&format!("{}\nnext: mcpvouch run{config}\n", lines.join("\n"))));
        Ok(Exit::Success)
    }
}
