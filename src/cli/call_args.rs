//! The flags that choose generated calls.

use std::num::NonZeroUsize;
use std::time::Duration;

use globset::Glob;

use crate::base::flags;
use crate::config::{ExploreOptions, Vary};

#[derive(clap::Args)]
#[command(next_help_heading = "Generated calls")]
pub struct CallArgs {
    /// Also call the tools that match this glob, though they are not marked read-only
    #[arg(long, value_name = "TOOL")]
    allow: Vec<Glob>,
    /// Call every tool, with invented arguments: only for a server whose data may be lost
    #[arg(long)]
    allow_writes: bool,
    /// The value of each argument of this name, or of TOOL.NAME or OUTER.NAME, as JSON or text
    #[arg(long = "arg", value_name = "NAME=VALUE", value_parser = flags::pair)]
    arguments: Vec<(String, String)>,
    /// The most calls of one tool [default: 25]
    #[arg(long, value_name = "N")]
    max_calls: Option<NonZeroUsize>,
    /// Make no call after this time
    #[arg(long, value_name = "SECONDS", value_parser = flags::duration)]
    max_time: Option<Duration>,
    /// Another seed gives other values, in another order [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum VaryArg {
    None,
    /// What the OpenAPI file allows, a new key, an empty list, and the statuses 404 and 500
    Likely,
    /// Also any value null, any key absent, and an unknown string for an enum
    All,
}

impl CallArgs {
    pub fn options(self, vary: Option<VaryArg>) -> ExploreOptions {
        ExploreOptions {
            allow: Some(self.allow).filter(|globs| !globs.is_empty()),
            allow_writes: self.allow_writes.then_some(true),
            args: self.arguments,
            args_line: None,
            seed: self.seed,
            max_calls: self.max_calls,
            max_time: self.max_time,
            vary: vary.map(|vary| match vary {
                VaryArg::None => Vary::None,
                VaryArg::Likely => Vary::Likely,
                VaryArg::All => Vary::All,
            }),
        }
    }
}
