//! The calls that `infer` and `snapshot --observe` make, to see what the tools return.

use std::io::Write as _;
use std::time::Duration;

use super::call_args::CallArgs;
use super::job;
use crate::base::{Exit, Result, flags};
use crate::config::{Options, Settings};
use crate::infer::Samples;
use crate::locate::Repository;
use crate::model::{FailureKind, Finding, Level, Outcome, ToolFilter, ToolRecord, Unchecked};
use crate::report::terminal::{self, Verbosity};
use crate::report::{count, inline};
use crate::rules::Property;
use crate::run;
use crate::upstream::Upstreams;

#[derive(clap::Args)]
#[group(skip)]
pub struct ObserveArgs {
    /// The limit of each call [default: 60]
    #[arg(long, value_name = "SECONDS", value_parser = flags::duration)]
    timeout: Option<Duration>,
    /// Call N read-only tools at once, each on its own copy of the server; 0 is one for each processor [default: 1, or 0 in the sandbox]
    #[arg(long, value_name = "N")]
    parallel: Option<usize>,
    #[command(flatten)]
    calls: CallArgs,
}

pub struct Observation {
    outcome: Outcome,
    pub tools: Vec<(ToolRecord, Samples)>,
}

impl ObserveArgs {
    pub fn options(self) -> Options {
        Options {
            explore: self.calls.options(None),
            timeout: self.timeout,
            parallel: self.parallel,
            ..Options::default()
        }
    }
}

impl Observation {
    pub fn make(settings: &Settings, upstreams: &Upstreams) -> Result<Self> {
        let (mut collector, _) = job::with_plan(settings, upstreams, None, |plan| run::explore(&plan))?;
        let mut samples = std::mem::take(&mut collector.samples);
        let (outcome, _) = collector.conclude();
        let with_samples = |tool: &ToolRecord| {
            (tool.clone(), samples.remove(&(tool.server.clone(), tool.name.clone())).unwrap_or_default())
        };
        Ok(Self { tools: outcome.tools.iter().map(with_samples).collect(), outcome })
    }

    pub fn was_interrupted(&self) -> bool {
        self.outcome.findings.iter().any(|finding| finding.kind == Some(FailureKind::Interrupted.name()))
    }

    pub fn name(&self, tool: &ToolRecord) -> String {
        if self.outcome.servers.len() > 1 { format!("{}: {}", tool.server, tool.name) } else { tool.name.to_string() }
    }

    /// Shows the calls that got no reply, and says whether `check` would have more to show.
    pub fn finish(mut self) -> Exit {
        tell_of(self.outcome.findings.iter());
        let findings = &mut self.outcome.findings;
        findings.retain(|finding| {
            finding.level > Level::Note
                && !finding.has(Property::EnforcesFloor)
                && !finding.has(Property::ToldByEveryCommand)
        });
        if !self.outcome.complete {
            let report = terminal::render(&self.outcome, &Repository::around(None).root, Verbosity::Quiet);
            let _ = anstream::stderr().write_all(report.as_bytes());
            return Exit::Incomplete;
        }
        if !findings.is_empty() {
            say(&format!("the calls gave {}; `mcpvouch check` has the details", count(findings.len(), "finding")));
        }
        Exit::Success
    }
}

/// Says in a line each what a command with no report must not keep quiet about.
pub fn tell_of<'a>(findings: impl Iterator<Item = &'a Finding>) {
    for finding in findings.filter(|finding| finding.has(Property::ToldByEveryCommand)) {
        let tool = finding.about.tool.as_ref().map(|tool| format!("{tool}: ")).unwrap_or_default();
        say(&format!("{}[{}]: {tool}{}", finding.level, finding.rule, finding.message));
    }
}

/// Why a tool gave no result.
pub fn lack(tool: &ToolRecord) -> String {
    match (tool.unchecked, tool.obstacle) {
        (Some(Unchecked::NotReadOnly), _) => {
            "not marked read-only; `--allow TOOL` or `--allow-writes` includes such a tool".into()
        }
        (Some(Unchecked::Disabled), _) => ToolFilter::REASON.into(),
        (Some(Unchecked::Bypassed), _) => "it may write, and the server's requests do not reach the stand-in".into(),
        (Some(Unchecked::NeedsSecret), _) => "it needs a secret that the recording has masked".into(),
        (_, Some(obstacle)) => format!("{}; `--upstream` can answer for its API", obstacle.words()),
        (Some(Unchecked::RefusedConnection), _) => "the sandbox refused a connection; `--connect` allows one".into(),
        _ if tool.unanswered.shown().is_some() => "no upstream file answers its request".into(),
        (Some(Unchecked::Withheld), _) => {
            "it may write, so it got no id of existing data; `--arg` can supply one".into()
        }
        _ => "no call succeeded; `--arg NAME=VALUE` supplies values".into(),
    }
}

/// Names the tools, on one line for each thing that is said of them.
pub fn say_of_each(remarks: impl IntoIterator<Item = (String, String)>) {
    let mut groups = indexmap::IndexMap::<String, Vec<String>>::new();
    remarks.into_iter().for_each(|(tool, remark)| groups.entry(remark).or_default().push(tool));
    groups.iter().for_each(|(remark, tools)| say(&format!("{}: {remark}", tools.join(", "))));
}

pub fn say(line: &str) {
    let _ = writeln!(anstream::stderr(), "{}", inline(&crate::base::secrets::mask(line)));
}
