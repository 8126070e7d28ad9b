use std::path::{Path, PathBuf};

use super::reports;
use super::target::Target;
use crate::base::{Error, Exit, Result, files, json, secrets};
use crate::config::{Server, Suite};
use crate::contract::{self, Baseline, Snapshot, Tools};
use crate::judge::Collector;
use crate::model::{Command, Failure, Scope};
use crate::{report, run};

#[derive(clap::Args)]
pub struct Args {
    /// Take the servers from this suite or host's list [default: mcpvouch.yml]
    #[arg(long, short, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The file to write [default: stdout]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    target: Target,
}

impl Args {
    pub fn run(&self) -> Result<Exit> {
        let suite = self.target.suite_or_server(self.config.as_deref())?;
let mut collector = Collector::new(Command::Check, suite.policy.clone(), Scope::default());
let (mut catalogs, mut exit) = (Vec::new(), Exit::Success);
let endpoints = suite.endpoints()?;
let listed = self.target.with_upstreams(&suite, self.config.as_deref(), |upstreams| {
Ok(Vec::from_iter(endpoints.iter().map(|(_, server, endpoint)| (server, run::list_and_judge(server, endpoint, upstreams.of(server), &mut collector)))))
})?;
reports::print_findings(collector, &suite);
for (server, listed) in listed {
match listed {
                Ok(catalog) => catalogs.push((server.name.clone(), contract::listed(&catalog))),
                Err(Failure { message, detail, .. }) => {
                    let name = (suite.servers.len() > 1).then(|| format!("`{}`: ", server.name));
                    super::print_error(&Error {
                        location: server.location.clone(),
                        help: detail.map(|text| format!("the server said:\n{text}")),
                        ..Error::new(name.unwrap_or_default() + &message)
                    });
                    exit = Exit::Incomplete;
                }
            }
        }
        if catalogs.is_empty() {
            return Ok(exit);
        }
        let output = self.output.as_deref().filter(|path| *path != "-");
        keep_unlisted(&suite, output, &mut catalogs)?;
        let tools: usize = catalogs.iter().map(|(_, catalog)| catalog.len()).sum();
        let text = json::pretty(&Snapshot::new(catalogs));
        match output {
            Some(path) => {
                files::write_whole(path, &text)?;
                files::print(&format!("wrote {} with {}\n", path.display(), report::count(tools, "tool")))?;
            }
            None => files::print(&text)?,
        }
        Ok(exit)
    }
}

/// Gives each server that failed or was left out the entry that it has in the file to be replaced.
fn keep_unlisted(suite: &Suite, output: Option<&Path>, catalogs: &mut Vec<(String, Tools)>) -> Result<()> {
    let is_unlisted = |server: &&Server| catalogs.iter().all(|(name, _)| *name != server.name);
    let unlisted: Vec<&Server> = suite.servers.iter().filter(is_unlisted).collect();
    let earlier = output.filter(|path| !unlisted.is_empty() && path.is_file());
    let earlier = earlier.map(|path| Baseline::read(path, "")).transpose()?;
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
