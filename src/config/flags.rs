//! What the command line says, free of how it was parsed.

use std::path::PathBuf;

use super::options::Options;
use super::server_options::ServerOptions;
use super::variables::VariableOptions;

#[derive(Clone)]
pub struct Flags {
    pub purpose: Purpose,
    /// The file that is named, if one is.
    pub config: Option<PathBuf>,
    pub server: ServerOptions,
    pub variables: VariableOptions,
    pub options: Options,
    pub filter: Filter,
}

/// Which of a suite's tests are asked for.
#[derive(Clone, Default)]
pub struct Filter {
    /// A part of a test's name, or a pattern after `re:`.
    pub name: Option<String>,
    pub tags: Vec<String>,
    pub skip_tags: Vec<String>,
}

/// The subcommands that reach a server.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Run,
    Check,
    Init,
    Infer,
    Snapshot { observes: bool },
}
