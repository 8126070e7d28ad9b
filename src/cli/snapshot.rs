use std::path::{Path, PathBuf};

use super::job;
use super::observation::{Observation, ObserveArgs, lack, say, say_of_each};
use super::reports;
use super::server_args::TargetArgs;
use crate::base::{Error, Exit, Result, files, json, secrets};
use crate::config::{Purpose, Server, Settings, Suite};
use crate::contract::{self, Baseline, Observed, Snapshot, Tools};
use crate::judge::Collector;
use crate::model::{Command, Failure, Scope, Unchecked};
use crate::upstream::Upstreams;
use crate::{report, rules, run};

#[derive(clap::Args)]
#[command(
    mut_group("CallArgs", |calls| calls.requires("observe")),
    mut_arg("timeout", |flag| flag.requires("observe")),
    mut_arg("parallel", |flag| flag.requires("observe"))
)]
pub struct Args {
    /// Take the servers from this suite or host's list [default: mcpvouch.yml]
    #[arg(long, short, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The file to write [default: stdout]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Also call the tools as `check` does, and save which gave a result, and the shape of JSON that no schema describes
    #[arg(long)]
    observe: bool,
    #[command(flatten)]
    calls: ObserveArgs,
    #[command(flatten)]
    target: TargetArgs,
}

impl Args {
    pub fn run(self) -> Result<Exit> {
        let purpose = Purpose::Snapshot { observes: self.observe };
        let flags = self.target.flags(purpose, self.config.as_deref(), self.calls.options());
        let settings = Settings::load(flags, rules::adjustable)?;
        write(&settings, self.output.as_deref(), self.output.as_deref().as_slice())
    }
}

/// For `--accept`. It observes again if the file did.
pub fn write_anew(settings: &Settings, path: &Path) -> Result<()> {
    let observes = path.exists() && Baseline::read(path, |_| String::new())?.is_observed();
    write(&settings.for_snapshot(observes, rules::adjustable)?, Some(path), &[]).map(drop)
}

/// `outputs` must be none of the command's inputs.
fn write(settings: &Settings, output: Option<&Path>, outputs: &[&Path]) -> Result<Exit> {
    let suite = &settings.suite;
    let (mut catalogs, observation) = job::with_upstreams(settings, outputs, |upstreams| {
        let catalogs = list(suite, upstreams)?;
        let observe = || Observation::make(settings, upstreams);
        let observation = (settings.explore.is_some() && !catalogs.is_empty()).then(observe).transpose()?;
        Ok((catalogs, observation))
    })?;
    let mut exit = if catalogs.len() < suite.targets()?.len() { Exit::Incomplete } else { Exit::Success };
    if catalogs.is_empty() {
        return Ok(exit);
    }
    let mut counts = String::new();
    if let Some(mut observation) = observation {
        if observation.was_interrupted() {
            return Ok(observation.finish());
        }
        counts = enter(&mut observation, &mut catalogs);
        exit = if observation.finish() == Exit::Success { exit } else { Exit::Incomplete };
    }
    let output = output.filter(|path| *path != "-");
    keep_unlisted(suite, output, &mut catalogs)?;
    output.into_iter().for_each(|path| tell_of_lost_results(path, &catalogs));
    let tools: usize = catalogs.iter().map(|(_, catalog)| catalog.len()).sum();
    let text = json::pretty(&Snapshot::new(catalogs));
    match output {
        Some(path) => {
            files::write_whole(path, &text)?;
            files::print(&format!("wrote {} with {}{counts}\n", path.display(), report::count(tools, "tool")))?;
        }
        None => files::print(&text)?,
    }
    Ok(exit)
}

/// The tools of each server that gives its list. The others' errors are printed.
fn list(suite: &Suite, upstreams: &Upstreams) -> Result<Vec<(String, Tools)>> {
    let mut catalogs = Vec::new();
    let mut collector = Collector::new(Command::Check, suite.policy.clone(), Scope::default());
    for target in suite.targets()? {
        let server = target.server;
        match run::list_and_judge(target, upstreams, &mut collector) {
            Ok(catalog) => catalogs.push((server.name.clone(), contract::listed(&catalog))),
            Err(Failure { message, detail, .. }) => {
                let name = (suite.servers.len() > 1).then(|| format!("`{}`: ", server.name));
                super::print_error(&Error {
                    location: server.location.clone(),
                    help: detail.map(|text| format!("the server said:\n{text}")),
                    ..Error::new(name.unwrap_or_default() + &message)
                });
            }
        }
    }
    reports::print_findings(collector, suite);
    Ok(catalogs)
}

/// Adds what each tool returned to its entry, and gives the counts in words.
fn enter(observation: &mut Observation, catalogs: &mut [(String, Tools)]) -> String {
    let (mut results, mut shapes, mut without) = (0, 0, Vec::new());
    for (tool, samples) in std::mem::take(&mut observation.tools) {
        let observed = Observed::new(samples, tool.obstacle);
        results += usize::from(observed.result);
        shapes += usize::from(observed.shape.is_some());
        without.extend((!observed.result).then(|| (observation.name(&tool), lack(&tool))));
        let tools = catalogs.iter_mut().find(|(server, _)| server == tool.server.raw());
        if let Some(entry) = tools.and_then(|(_, tools)| tools.get_mut(tool.name.raw())) {
            // For want of an answer from the stand-in, it is unknown whether the tool works.
            let lacks_answer = tool.unanswered.shown().is_some() || tool.unchecked == Some(Unchecked::NeedsSecret);
            entry.observed = Some(observed).filter(|observed| observed.result || (tool.called && !lacks_answer));
        }
    }
    say_of_each(without);
    format!(
        ": {results} gave a result, and {} inferred",
        report::count(shapes, "shape") + if shapes == 1 { " was" } else { " were" }
    )
}

/// A snapshot that is written with fewer flags, or with no network, guards less than the one that it replaces.
fn tell_of_lost_results(path: &Path, catalogs: &[(String, Tools)]) {
    let Some(earlier) = path.is_file().then(|| Baseline::read(path, |_| String::new()).ok()).flatten() else { return };
    let has_result = |entry: &contract::Entry| entry.observed.as_ref().is_some_and(|observed| observed.result);
    let mut lost = Vec::new();
    for (server, tools) in catalogs {
        let had_result = |name: &str| {
            earlier.tools_of(server, catalogs.len()).and_then(|tools| tools.get(name)).is_some_and(has_result)
        };
        lost.extend(
            tools.iter().filter(|(name, entry)| had_result(name) && !has_result(entry)).map(|(name, _)| name.clone()),
        );
    }
    if !lost.is_empty() {
        let names = report::some_of(lost, 12, ", ");
        say(&format!(
            "warning: {} no longer holds a result of {names}; `--observe`, with the earlier flags, saves them",
            path.display()
        ));
    }
}

/// Gives each server that failed or was left out the entry that it has in the file to be replaced.
fn keep_unlisted(suite: &Suite, output: Option<&Path>, catalogs: &mut Vec<(String, Tools)>) -> Result<()> {
    let is_unlisted = |server: &&Server| catalogs.iter().all(|(name, _)| *name != server.name);
    let unlisted: Vec<&Server> = suite.servers.iter().filter(is_unlisted).collect();
    let earlier = output.filter(|path| !unlisted.is_empty() && path.is_file());
    let earlier = earlier.map(|path| Baseline::read(path, |_| String::new())).transpose()?;
    for server in unlisted {
        let kept = earlier.as_ref().and_then(|earlier| earlier.tools_of(&server.name, suite.servers.len()));
        let fate = if kept.is_some() { "keeps its earlier entry" } else { "is not in the snapshot" };
        let reason = if server.is_selected { "did not start" } else { "was left out" };
        let _ = files::print_to(
            anstream::stderr(),
            &report::inert(&secrets::mask(&format!("note: `{}` {reason}, and {fate}\n", server.name))),
        );
        catalogs.extend(kept.map(|tools| (server.name.clone(), tools.clone())));
    }
    Ok(())
}
