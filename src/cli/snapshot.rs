use std::path::PathBuf;

use super::target::Target;
use crate::base::{Error, Exit, Result, files, json};
use crate::contract::{self, Snapshot};
use crate::model::Failure;
use crate::run;

#[derive(clap::Args)]
pub struct Args {
    /// Take the servers from this suite [default: mcpvouch.yml]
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
        let endpoints =
            suite.servers.iter().map(|server| Ok((server, server.endpoint.as_ref().map_err(Clone::clone)?)));
        let mut catalogs = Vec::new();
        for (server, endpoint) in endpoints.collect::<Result<Vec<_>>>()? {
            match run::list_tools(endpoint) {
                Ok(catalog) => catalogs.push((server.name.clone(), contract::listed(&catalog))),
                Err(Failure { message, detail, .. }) => {
                    super::print_error(&Error {
                        location: server.location.clone(),
                        help: detail.map(|text| format!("the server said:\n{text}")),
                        ..Error::new(message)
                    });
                    return Ok(Exit::Incomplete);
                }
            }
        }
        let tools: usize = catalogs.iter().map(|(_, catalog)| catalog.len()).sum();
        let text = json::pretty(&Snapshot::new(catalogs));
        match self.output.as_deref().filter(|path| *path != "-") {
            Some(path) => {
                files::write_whole(path, &text)?;
                files::print(&format!("wrote {} with {}\n", path.display(), crate::report::count(tools, "tool")))?;
            }
            None => files::print(&text)?,
        }
        Ok(Exit::Success)
    }
}
