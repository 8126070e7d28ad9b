use std::path::PathBuf;

use serde_json::Map;

use super::job;
use super::observation::{Observation, ObserveArgs, lack, say, say_of_each};
use super::server_args::TargetArgs;
use crate::base::{Exit, Result, files, json};
use crate::config::{Purpose, Settings};
use crate::report::{count, some_of};
use crate::rules;

#[derive(clap::Args)]
pub struct Args {
    /// Take the servers and the starting points from this suite [default: mcpvouch.yml, unless a server is named]
    #[arg(long, short, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The file to write [default: stdout]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    observe: ObserveArgs,
    #[command(flatten)]
    target: TargetArgs,
}

impl Args {
    pub fn run(self) -> Result<Exit> {
        let flags = self.target.flags(Purpose::Infer, self.config.as_deref(), self.observe.options());
        let settings = Settings::load(flags, rules::adjustable)?;
        let mut observation = job::with_upstreams(&settings, self.output.as_deref().as_slice(), |upstreams| {
            Observation::make(&settings, upstreams)
        })?;
        if observation.was_interrupted() {
            return Ok(observation.finish());
        }
        let (mut schemas, mut without) = (Map::new(), Vec::new());
        for (tool, samples) in std::mem::take(&mut observation.tools).into_iter().filter(|(tool, _)| tool.says_little) {
            let name = observation.name(&tool);
            let (results, with_payload, has_blocks) = (samples.results, samples.with_payload, samples.has_blocks);
            let Some(shape) = samples.into_schema() else {
                without.push((
                    name,
                    if results > 0 {
                        "no schema: it returned no JSON".into()
                    } else {
                        format!("no schema: {}", lack(&tool))
                    },
                ));
                continue;
            };
            let mut remarks = vec![format!("from {}", count(with_payload, "result"))];
            remarks.extend((results > with_payload).then(|| format!("{} more had no JSON", results - with_payload)));
            // Most clients refuse a schema whose root is no object.
            let must_wrap = has_blocks || !shape.is_object();
            remarks.extend(must_wrap.then(|| "it returned no single object, so send it as `{\"result\": …}`".into()));
            let shape = if has_blocks { shape.listed() } else { shape };
            let shape = if must_wrap { shape.wrapped() } else { shape };
            let unknowns = shape.unknowns();
            remarks.extend((!unknowns.is_empty()).then(|| format!("unknown: {}", some_of(unknowns, 12, ", "))));
            say(&format!("{name}: {}", remarks.join("; ")));
            schemas.insert(name, shape.to_value());
        }
        let is_idle = schemas.is_empty() && without.is_empty();
        say_of_each(without);
        let exit = observation.finish();
        if exit == Exit::Incomplete && schemas.is_empty() {
            return Ok(exit);
        }
        is_idle.then(|| say("no tool lacks an `outputSchema` that describes its results"));
        match self.output.as_deref().filter(|path| *path != "-") {
            Some(path) => {
                files::write_whole(path, &json::pretty(&schemas))?;
                files::print(&format!("wrote {} with {}\n", path.display(), count(schemas.len(), "schema")))?;
            }
            None => files::print(&json::pretty(&schemas))?,
        }
        Ok(exit)
    }
}
